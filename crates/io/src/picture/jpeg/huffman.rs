//! A scan's bits and its Huffman codes (ITU-T T.81, annexes C and F), made for passing over a block's detail quickly.

/// Bits that one look-up takes in. Two tables of skips then still fit the L1 cache.
const WINDOW: u32 = 12;
const END_OF_BLOCK: u8 = 0;
const COEFFICIENTS: u8 = 64;

/// Reads bytes that have no stuffing. Past their end it gives zeros.
pub(super) struct Bits<'a> {
    bytes: &'a [u8],
    /// The next byte to load.
    next: usize,
    /// From the highest bit down.
    buffer: u64,
    held: u32,
}

impl<'a> Bits<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, next: 0, buffer: 0, held: 0 }
    }

    /// Whether every byte was used, and no more. Damage that upsets the codes nearly always upsets this.
    pub fn ends_exactly(&self) -> bool {
        (8 * self.next - self.held as usize).div_ceil(8) == self.bytes.len()
    }

    /// Makes at least 56 bits ready, without a branch on how many there were.
    #[inline(always)]
    fn refill(&mut self) {
        let rest = self.bytes.get(self.next..).unwrap_or_default();
        let word = rest.first_chunk().copied().unwrap_or_else(|| std::array::from_fn(|at| *rest.get(at).unwrap_or(&0)));
        self.buffer |= u64::from_be_bytes(word) >> self.held;
        self.next += (63 - self.held as usize) / 8;
        self.held |= 56;
    }

    #[inline(always)]
    fn peek(&self, count: u32) -> usize {
        (self.buffer >> 1 >> (63 - count)) as usize
    }

    #[inline(always)]
    fn consume(&mut self, count: u8) {
        self.buffer <<= count;
        self.held -= u32::from(count);
    }
}

pub(super) struct Codes {
    /// For each window, the length and symbol of the code that starts it; a length of 0 if that code is longer.
    short: Box<[(u8, u8); 1 << WINDOW]>,
    /// The longer codes, by rising value: the first 16-bit window after each, its length and its symbol.
    long: Vec<(usize, u8, u8)>,
}

impl Codes {
    /// `None` unless `table`, as the file stores it, is a prefix code.
    pub fn new(table: &[u8]) -> Option<Self> {
        let (counts, symbols) = table.split_at_checked(16)?;
        let lengths = (1..).zip(counts).flat_map(|(length, &count)| std::iter::repeat_n(length, count.into()));
        let (mut codes, mut start) = (Self { short: Box::new([(0, 0); _]), long: Vec::new() }, 0);
        for (length, &symbol) in lengths.zip(symbols) {
            let end = start + (1_usize << (16 - length));
            if u32::from(length) <= WINDOW {
                codes.short.get_mut(start >> (16 - WINDOW)..end >> (16 - WINDOW))?.fill((length, symbol));
            } else {
                codes.long.push((end, length, symbol));
            }
            start = end;
        }
        Some(codes)
    }

    #[inline(always)]
    fn symbol(&self, bits: &mut Bits) -> Option<u8> {
        bits.refill();
        let (mut length, mut symbol) = self.short[bits.peek(WINDOW)];
        if length == 0 {
            (_, length, symbol) = *self.long.get(self.long.partition_point(|code| code.0 <= bits.peek(16)))?;
        }
        bits.consume(length);
        Some(symbol)
    }

    /// How far this block's first coefficient is from the previous block's.
    #[inline(always)]
    pub fn difference(&self, bits: &mut Bits) -> Option<i32> {
        let size = self.symbol(bits).filter(|&size| size < 16)?;
        let value = bits.peek(size.into()) as i32;
        bits.consume(size);
        Some(if 2 * value < 1 << size { value + 1 - (1 << size) } else { value })
    }
}

/// What the whole codes in one window come to, with the values that follow them.
#[derive(Clone, Copy, Default)]
#[repr(align(4))]
struct Skip {
    bits: u8,
    coefficients: u8,
    ends_block: bool,
}

/// Passes over the other 63 coefficients of a block, several at a time.
pub(super) struct Skipper {
    codes: Codes,
    skips: Box<[Skip; 1 << WINDOW]>,
}

impl Skipper {
    pub fn new(codes: Codes) -> Self {
        let skip = |window: usize| {
            let mut skip = Skip::default();
            while !skip.ends_block && skip.coefficients < COEFFICIENTS && u32::from(skip.bits) < WINDOW {
                let (length, symbol) = codes.short[(window << skip.bits) % (1 << WINDOW)];
                if length == 0 || u32::from(skip.bits + length) > WINDOW {
                    break;
                }
                skip.bits += length + (symbol & 15);
                skip.ends_block = symbol == END_OF_BLOCK;
                skip.coefficients += if skip.ends_block { 0 } else { (symbol >> 4) + 1 };
            }
            // A long code never fits what is left of a block, which sends it the slow way.
            if skip.bits == 0 { Skip { coefficients: COEFFICIENTS, ..skip } } else { skip }
        };
        Self { skips: Box::new(std::array::from_fn(skip)), codes }
    }

    #[inline(always)]
    pub fn skip_block(&self, bits: &mut Bits) -> Option<()> {
        let mut done = 1;
        while done < COEFFICIENTS {
            bits.refill();
            // A skip takes at most 27 bits, so one refill serves two.
            for _ in 0..2 {
                let skip = self.skips[bits.peek(WINDOW)];
                if done + skip.coefficients >= COEFFICIENTS {
                    // A full block has no end code, so the window may reach into the next block.
                    let symbol = self.codes.symbol(bits)?;
                    bits.consume(symbol & 15);
                    done += if symbol == END_OF_BLOCK { COEFFICIENTS } else { (symbol >> 4) + 1 };
                    break;
                }
                bits.consume(skip.bits);
                if skip.ends_block {
                    return Some(());
                }
                done += skip.coefficients;
            }
        }
        Some(())
    }
}
