//! A JPEG picture at an eighth of its size. Each 8x8 block's first coefficient is its mean, so no transform is needed.

use super::huffman::{Bits, Codes, Skipper};
use super::{Header, to_rgb};

const BASELINE: u8 = 0xc0;
const PROGRESSIVE: u8 = 0xc2;

/// One component, and the means of its blocks.
struct Plane {
    /// Blocks across and down each unit.
    blocks: [usize; 2],
    /// Levels of brightness for each step of the coefficient.
    gain: f32,
    differences: Codes,
    /// The index of its skipper. A progressive file's first scan has no detail to skip.
    detail: Option<usize>,
    /// Unit after unit.
    means: Vec<f32>,
}

/// The size and the grey or RGB samples. `None` for anything unusual or damaged, which the full decoder then judges.
pub(super) fn decode(header: &Header) -> Option<([usize; 2], Vec<u8>)> {
    let (mut planes, skippers) = planes(header)?;
    let most = [0, 1].map(|axis| planes.iter().map(|plane| plane.blocks[axis]).max().unwrap_or(1));
    let across = header.width.div_ceil(8 * most[0]);
    let mut left = across * header.height.div_ceil(8 * most[1]);
    let (mut scan, mut run) = (header.scan, Vec::new());
    while left > 0 {
        let units = if header.restart_interval > 0 { left.min(header.restart_interval) } else { left };
        scan = unstuff(scan, &mut run)?;
        read_units(&run, units, &mut planes, &skippers)?;
        left -= units;
    }

    let (width, height) = ((header.width + 4) / 8, (header.height + 4) / 8);
    // A block's place among a plane's means is the sum of a part for its column and one for its row.
    let places = |plane: &Plane| {
        let ([wide, high], unit) = (plane.blocks, plane.blocks[0] * plane.blocks[1]);
        let columns: Vec<usize> = (0..width).map(|x| x / most[0] * unit + x % most[0] * wide / most[0]).collect();
        let rows: Vec<usize> =
            (0..height).map(|y| y / most[1] * across * unit + y % most[1] * high / most[1] * wide).collect();
        (columns, rows)
    };
    let places: Vec<_> = planes.iter().map(places).collect();
    let mean = |plane: usize, x: usize, y: usize| planes[plane].means[places[plane].0[x] + places[plane].1[y]];
    let mut samples = Vec::with_capacity(width * height * planes.len());
    for y in 0..height {
        match planes.len() {
            1 => samples.extend((0..width).map(|x| (mean(0, x, y) + 0.5) as u8)),
            _ => (0..width).for_each(|x| samples.extend(to_rgb([0, 1, 2].map(|plane| mean(plane, x, y))))),
        }
    }
    Some(([width, height], samples))
}

/// `None` unless the first scan holds the means of grey, or of luma and both chromas.
fn planes(header: &Header) -> Option<(Vec<Plane>, [Option<Skipper>; 4])> {
    let (selectors, &[0, last, approximation]) = header.scan_header.get(1..)?.split_last_chunk()? else { return None };
    let (selectors, count) = (selectors.as_chunks().0, header.components.len());
    let is_usual = matches!((header.coding, last), (BASELINE..PROGRESSIVE, 63) | (PROGRESSIVE, 0))
        && header.precision == 8
        && approximation < 3
        && selectors.len() == count
        && (count == 1 || (count == 3 && !header.untransformed && header.components[0][0] != b'R'));
    if !is_usual {
        return None;
    }
    let (mut planes, mut skippers) = (Vec::new(), [const { None }; 4]);
    for (&[name, blocks, steps], &[selected, tables]) in header.components.iter().zip(selectors) {
        let blocks = if count == 1 { [1, 1] } else { [blocks >> 4, blocks & 15].map(usize::from) };
        let step = *header.mean_steps.get(usize::from(steps))?;
        if name != selected || step == 0 || !blocks.iter().all(|count| (1..=4).contains(count)) {
            return None;
        }
        let detail = (last > 0).then_some(usize::from(tables & 15));
        if let Some(table) = detail
            && skippers.get(table)?.is_none()
        {
            skippers[table] = Some(Skipper::new(Codes::new(header.huffman[1][table])?));
        }
        let differences = Codes::new(header.huffman[0].get(usize::from(tables >> 4))?)?;
        let gain = f32::from(step) * f32::from(1_u8 << approximation) / 8.0;
        planes.push(Plane { blocks, gain, differences, detail, means: Vec::new() });
    }
    Some((planes, skippers))
}

/// Fills `run` with the bytes up to the next marker, less the zero after each 0xff, and returns what follows it.
fn unstuff<'a>(mut scan: &'a [u8], run: &mut Vec<u8>) -> Option<&'a [u8]> {
    run.clear();
    loop {
        let end = memchr::memchr(0xff, scan)?;
        let is_stuffed = *scan.get(end + 1)? == 0;
        run.extend_from_slice(&scan[..end + usize::from(is_stuffed)]);
        scan = &scan[end + 2..];
        if !is_stuffed {
            return Some(scan);
        }
    }
}

fn read_units(run: &[u8], units: usize, planes: &mut [Plane], skippers: &[Option<Skipper>; 4]) -> Option<()> {
    let (mut bits, mut coefficients) = (Bits::new(run), [0_i32; 3]);
    for _ in 0..units {
        for (plane, coefficient) in planes.iter_mut().zip(&mut coefficients) {
            let skipper = plane.detail.and_then(|table| skippers[table].as_ref());
            for _ in 0..plane.blocks[0] * plane.blocks[1] {
                *coefficient = coefficient.wrapping_add(plane.differences.difference(&mut bits)?);
                plane.means.push(128.0 + plane.gain * *coefficient as f32);
                if let Some(skipper) = skipper {
                    skipper.skip_block(&mut bits)?;
                }
            }
        }
    }
    bits.ends_exactly().then_some(())
}
