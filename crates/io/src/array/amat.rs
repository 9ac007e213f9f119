//! The `.amat` text format of the MNIST variations: on each line a picture's pixels, then its label.

use std::io::{BufRead, Read};

use nuclet::data::limits;
use nuclet::{Error, Result};

use super::file::damaged;
use super::{Array, ArrayFile};

/// Room for a row of the most columns, each written in full.
const LONGEST_LINE: u64 = 32 * limits::COLUMNS as u64;

pub(super) fn read(mut reader: impl BufRead) -> Result<ArrayFile> {
    let (mut pixels, mut labels, mut line) = (Vec::new(), Vec::new(), String::new());
    let (mut rows, mut width) = (0, None);
    for number in 1.. {
        let refuse = |cause: String| Error::Data(format!("line {number} {cause}"));
        line.clear();
        match (&mut reader).take(LONGEST_LINE).read_line(&mut line).map_err(damaged)? as u64 {
            0 => break,
            LONGEST_LINE => return Err(refuse(format!("is past the limit of {} columns", limits::COLUMNS))),
            _ => {}
        }
        let line = line.trim_start_matches('\u{feff}');
        let mut words = line.split_ascii_whitespace();
        let Some(label) = words.next_back().filter(|_| !line.starts_with('#')) else { continue };
        let parse = |word: &str| {
            let value = word.parse::<f32>().ok().filter(|value| value.is_finite());
            value
                .map(f32::to_le_bytes)
                .ok_or_else(|| refuse(format!("holds '{word:.40}', which is not a finite number")))
        };
        let before = pixels.len();
        for word in words {
            pixels.extend(parse(word)?);
        }
        labels.extend(parse(label)?);
        let found = (pixels.len() - before) / 4;
        let expected = *width.get_or_insert(found);
        if found != expected {
            return Err(refuse(format!(
                "has {} values, but earlier lines have {}: is it cut short?",
                found + 1,
                expected + 1
            )));
        }
        rows += 1;
        if rows > limits::ROWS || rows * found > limits::VALUES {
            return Err(refuse(format!("is past the limit of {} rows or {} values", limits::ROWS, limits::VALUES)));
        }
    }
    let element = "<f4".parse()?;
    Ok(ArrayFile {
        x: Array::new(element, &[rows, width.unwrap_or(0)], false, pixels)?,
        y: Some(Array::new(element, &[rows], false, labels)?),
        groups: None,
    })
}
