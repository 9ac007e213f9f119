//! Bipolar values packed one to a bit. A set bit is -1, so that a product is an exclusive or.

use nuclet_kernels::{bits, vectorised};

/// Lines of equally many bits, each padded with zeros to whole words.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct BitMatrix {
    lines: usize,
    length: usize,
    data: Vec<u64>,
}

impl BitMatrix {
    /// No lines yet, of `length` bits each.
    pub fn new(length: usize) -> Self {
        Self { lines: 0, length, data: Vec::new() }
    }

    pub fn push(&mut self, line: &[u64]) {
        assert_eq!(line.len(), self.words());
        self.data.extend_from_slice(line);
        self.lines += 1;
    }

    pub fn lines(&self) -> usize {
        self.lines
    }

    pub fn length(&self) -> usize {
        self.length
    }

    #[inline(always)]
    pub fn words(&self) -> usize {
        self.length.div_ceil(64)
    }

    #[inline(always)]
    pub fn line(&self, line: usize) -> &[u64] {
        &self.data[line * self.words()..][..self.words()]
    }

    /// The mean of a line's bipolar values.
    pub fn mean(&self, line: usize) -> f32 {
        1.0 - 2.0 * self.line(line).iter().map(|word| word.count_ones()).sum::<u32>() as f32 / self.length as f32
    }

    /// The product of some lines.
    #[inline(always)]
    pub fn product(&self, lines: &[u32]) -> Vec<u64> {
        let mut product = vec![0; self.words()];
        lines.iter().for_each(|&line| bits::toggle(&mut product, self.line(line as usize)));
        product
    }

    /// The transpose of the matrix whose lines are `chosen`, where `None` is a line of zeros.
    pub fn transposed(&self, chosen: &[Option<u32>]) -> Self {
        let words = chosen.len().div_ceil(64);
        let mut data = vec![0; self.length * words];
        vectorised!(for (band, lines) in chosen.chunks(64).enumerate() {
            for word in 0..self.words() {
                let mut block = [0; 64];
                for (slot, line) in block.iter_mut().zip(lines) {
                    *slot = line.map_or(0, |line| self.line(line as usize)[word]);
                }
                bits::transpose(&mut block);
                (word * 64..self.length).zip(block).for_each(|(line, packed)| data[line * words + band] = packed);
            }
        });
        Self { lines: self.length, length: chosen.len(), data }
    }
}

/// A word for every 64 items, with a bit set where `is_set` holds.
#[inline(always)]
pub(crate) fn pack<T>(items: &[T], is_set: impl Fn(&T) -> bool) -> Vec<u64> {
    let half =
        |items: &[T]| items.iter().zip(0..32).fold(0_u32, |half, (item, bit)| half | u32::from(is_set(item)) << bit);
    // Plain loops over whole halves of words are inlined, and so vectorised with the caller.
    let ((whole, rest), mut words) = (items.as_chunks::<32>(), vec![0; items.len().div_ceil(64)]);
    for (index, items) in whole.iter().enumerate() {
        words[index / 2] |= u64::from(half(items)) << (index % 2 * 32);
    }
    if !rest.is_empty() {
        words[whole.len() / 2] |= u64::from(half(rest)) << (whole.len() % 2 * 32);
    }
    words
}

#[inline(always)]
pub(crate) fn is_set(words: &[u64], bit: usize) -> bool {
    words[bit / 64] >> (bit % 64) & 1 == 1
}
