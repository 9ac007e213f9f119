//! Numbers as people write them: `12,5`, `1.234,5`, `1,234.5`, `1 234`, `−3`, `1.200,50 €`.

use std::borrow::Cow;

use nuclet::data::table::amount::{Amount, ungrouped};
use nuclet::data::table::cell;

use super::grid::{Row, tidy};

const MARKS: [char; 2] = ['.', ','];
/// Currencies that are written with a decimal point.
const POINTED: [&str; 6] = ["$", "US$", "£", "¥", "₹", "₩"];

/// What is known of a file's decimal mark before its cells are seen.
#[derive(Clone, Copy, Default)]
pub(super) struct Hints {
    /// Whether the model's training file had decimal commas.
    pub trained_on_commas: bool,
    pub delimiter: Option<u8>,
}

/// How one file writes its numbers.
pub(super) struct Notation {
    columns: Vec<Style>,
    /// Whether the file's decimal mark is the comma.
    pub has_commas: bool,
    /// Whether Rust reads every cell that has no comma as the file means it.
    is_pointed: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Style {
    /// Its cells are left as they are.
    Words,
    Numbers(char),
    /// Numbers whose mark is not shown. A comma before three digits is refused, and a point unless it is `trusted`.
    Open {
        trusted: bool,
    },
}

/// What a column's first rows show, for each of the [`MARKS`].
#[derive(Default)]
struct Evidence {
    /// A cell that only this mark can read.
    shown: [bool; 2],
    /// `1,200` beside `950`, or `$1,200`: whoever writes three decimals writes them for every number.
    suggested: [bool; 2],
}

impl Evidence {
    /// `None` for a column of words. A few slips do not make it one; the library names them.
    fn of(sample: &[Row], column: usize) -> Option<Self> {
        let (mut evidence, mut numbers, mut words, mut has_whole) = (Self::default(), 0, 0, false);
        for text in sample.iter().filter(|row| !row.is_number(column)).map(|row| tidy(row.cell(column))) {
            // Most cells of a wide table are whole numbers, which show nothing more.
            if !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit()) {
                (numbers, has_whole) = (numbers + 1, has_whole || text != "0");
                continue;
            }
            let [point, comma] = MARKS.map(|mark| read(&text, mark).is_some());
            let grouped = MARKS.iter().position(|&mark| point && comma && text.contains(mark));
            let is_pointed = Amount::of(&text).is_some_and(|amount| POINTED.contains(&amount.unit));
            if point != comma {
                evidence.shown[usize::from(comma)] = true;
            } else if let Some(separator) = grouped {
                let digits = text.trim_end_matches(|last: char| !last.is_ascii_digit());
                evidence.suggested[1 - separator] |= digits.ends_with('0') && !is_pointed;
                evidence.shown[0] |= is_pointed && separator == 1;
            }
            has_whole |= point && comma && grouped.is_none() && text != "0";
            numbers += usize::from(point || comma);
            words += usize::from(!point && !comma && cell::number(&text).is_none());
        }
        evidence.suggested = evidence.suggested.map(|suggested| suggested && has_whole);
        (words <= numbers / 20).then_some(evidence)
    }
}

fn only([point, comma]: [bool; 2]) -> Option<char> {
    (point != comma).then_some(MARKS[usize::from(comma)])
}

impl Notation {
    /// A column follows its own cells, then the file's other numbers, then the model's training file.
    pub fn of(sample: &[Row], width: usize, Hints { trained_on_commas, delimiter }: Hints) -> Self {
        let columns: Vec<Option<Evidence>> = (0..width).map(|column| Evidence::of(sample, column)).collect();
        let any = |kind: fn(&Evidence) -> [bool; 2]| {
            only([0, 1].map(|mark| columns.iter().flatten().any(|column| kind(column)[mark])))
        };
        // Commas part the cells where the mark is a point, and semicolons mostly where it is not.
        let fits = |mark: &char| !matches!((mark, delimiter), (',', Some(b',')) | ('.', Some(b';')));
        let suggested = any(|column| column.suggested);
        let is_proven = |mark: &char| fits(mark) && (*mark == '.' || delimiter == Some(b';'));
        let mark = any(|column| column.shown)
            .or(trained_on_commas.then_some(',').filter(fits))
            .or(suggested.filter(is_proven));
        let is_doubted = delimiter == Some(b';') || suggested.filter(fits) == Some(',');
        let trusted = !is_doubted && !trained_on_commas;
        let style = |column: &Option<Evidence>| match column {
            None => Style::Words,
            Some(column) => only(column.shown).or(mark).map_or(Style::Open { trusted }, Style::Numbers),
        };
        let columns: Vec<Style> = columns.iter().map(style).collect();
        let is_pointed =
            !columns.iter().any(|style| matches!(style, Style::Numbers(',') | Style::Open { trusted: false }));
        Self { columns, has_commas: mark == Some(','), is_pointed }
    }

    /// Whether all cells of a row, given end to end, can be taken as they are.
    pub fn is_plain(&self, cells: &str) -> bool {
        let is_plain =
            |byte: u8| (byte > b'\'') & (byte != b',') & (self.is_pointed | (byte != b'.')) & byte.is_ascii();
        cells.bytes().fold(true, |plain, byte| plain & is_plain(byte))
    }

    /// The cell with a number in it written plainly; or the name of a sign that could part thousands or decimals.
    pub fn plain<'a>(&self, column: usize, text: &'a str) -> Result<Cow<'a, str>, &'static str> {
        let style = self.columns[column];
        if style == Style::Words {
            return Ok(text.into());
        }
        match (read(text, '.'), read(text, ','), style) {
            (Some(_), Some(comma), Style::Numbers(',')) => Ok(comma),
            (Some(_), Some(_), Style::Open { .. }) if text.contains(',') => Err("comma"),
            (Some(_), Some(_), Style::Open { trusted: false }) if text.contains('.') => Err("point"),
            (point, comma, _) => Ok(point.or(comma).unwrap_or(text.into())),
        }
    }
}

/// A number as the library reads it, if `text` is one whose decimal mark is `mark`.
fn read(text: &str, mark: char) -> Option<Cow<'_, str>> {
    if text.parse::<f64>().is_ok_and(f64::is_finite) && (mark == '.' || !text.contains('.')) {
        return Some(text.into());
    }
    let (is_negative, digits, unit) = match Amount::of(text) {
        Some(amount) => (amount.is_negative, amount.digits, amount.unit),
        None => text.strip_prefix(['-', '−']).map_or((false, text, ""), |rest| (true, rest, "")),
    };
    let plain = ungrouped(digits, mark)?;
    Some(match !unit.is_empty() && (mark == '.' || plain == digits) {
        true => text.into(),
        false => format!("{}{plain}{unit}", if is_negative { "-" } else { "" }).into(),
    })
}
