//! Numbers as people write them: `12,5`, `1.234,5`, `1,234.5`, `1 234`, `−3`.

use std::borrow::Cow;

use nuclet::data::table::cell;

use super::grid::{Row, tidy};

/// How one file writes its numbers.
pub(super) struct Notation {
    /// For each column, whether its first rows are all numbers in some notation. Other columns are left as they are.
    is_numeric: Vec<bool>,
    /// The decimal mark, if the first rows show one and only one.
    mark: Option<char>,
}

impl Notation {
    pub fn of(sample: &[Row], width: usize) -> Self {
        let (mut is_numeric, mut shown) = (Vec::with_capacity(width), [false; 2]);
        for column in 0..width {
            let mut shown_here = [false; 2];
            let (mut numbers, mut words) = (0, 0);
            for text in sample.iter().map(|row| tidy(row.cell(column))) {
                let [point, comma] = ['.', ','].map(|mark| read(&text, mark).is_some());
                shown_here = [shown_here[0] | (point && !comma), shown_here[1] | (comma && !point)];
                numbers += usize::from(point || comma);
                words += usize::from(!point && !comma && cell::number(&text).is_none());
            }
            // A few slips do not make it text; the library names them.
            is_numeric.push(words <= numbers / 20);
            if is_numeric[column] {
                shown = [shown[0] | shown_here[0], shown[1] | shown_here[1]];
            }
        }
        Self { is_numeric, mark: (shown[0] != shown[1]).then_some(if shown[0] { '.' } else { ',' }) }
    }

    /// Whether all cells of a row, given end to end, can be taken as they are.
    pub fn is_plain(&self, cells: &str) -> bool {
        self.mark != Some(',')
            && cells.bytes().fold(true, |plain, byte| plain & (byte > b'\'') & (byte != b',') & byte.is_ascii())
    }

    /// The cell with a number in it written plainly; `None` if a comma could part thousands or decimals.
    pub fn plain<'a>(&self, column: usize, text: &'a str) -> Option<Cow<'a, str>> {
        if !self.is_numeric[column] {
            return Some(text.into());
        }
        Some(match (read(text, '.'), read(text, ',')) {
            (Some(_), Some(comma)) if self.mark == Some(',') => comma,
            (Some(_), Some(_)) if self.mark.is_none() && text.contains(',') => return None,
            (Some(number), _) | (None, Some(number)) => number,
            (None, None) => text.into(),
        })
    }
}

/// A number in plain form, if `text` is one whose decimal mark is `mark`.
fn read(text: &str, mark: char) -> Option<Cow<'_, str>> {
    if text.parse::<f64>().is_ok_and(f64::is_finite) && (mark == '.' || !text.contains('.')) {
        return Some(text.into());
    }
    let (sign, unsigned) = text.strip_prefix(['-', '−']).map_or(("", text), |rest| ("-", rest));
    let (whole, fraction) =
        unsigned.split_once(mark).map_or((unsigned, None), |(whole, fraction)| (whole, Some(fraction)));
    let groups: Vec<&str> = whole.split([if mark == '.' { ',' } else { '.' }, ' ', '\'']).collect();
    let is_grouped = (1..=3).contains(&groups[0].len())
        && !groups[0].starts_with('0')
        && groups[1..].iter().all(|group| group.len() == 3);
    let plain = format!(
        "{sign}{}{}{}",
        groups.concat(),
        if fraction.is_some() { "." } else { "" },
        fraction.unwrap_or_default()
    );
    ((groups.len() == 1 || is_grouped) && plain.parse::<f64>().is_ok_and(f64::is_finite)).then_some(plain.into())
}
