//! Dates and times, in the ways that files and data frames write them.

use jiff::SignedDuration;
use jiff::civil::DateTime;
use jiff::fmt::strtime::BrokenDownTime;

use super::{Cells, Column, cell};
use crate::{Error, Result};

/// Formats with one reading, and then those that start with the day, each with its twin that starts with the month.
const PLAIN: [&str; 11] = [
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%d.%m.%Y",
    "%d %b %Y",
    "%d %B %Y",
    "%d-%b-%Y",
    "%d-%b-%y",
    "%b %d, %Y",
    "%B %d, %Y",
    "%d.%m.%y",
];
const TWINS: [[&str; 2]; 3] = [["%m/%d/%Y", "%d/%m/%Y"], ["%m-%d-%Y", "%d-%m-%Y"], ["%m/%d/%y", "%d/%m/%y"]];
/// Shorter texts, such as `1.2.3`, are more often versions and codes.
const SHORTEST: usize = 6;
const CLOCKS: [&str; 4] = ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S%.f %p", "%I:%M %p"];
const OFFSETS: [&str; 3] = ["%:z", "%z", "%:::z"];

/// A column's dates. One that names its time zone is in UTC, as Parquet stores it.
pub(crate) struct Dates {
    /// For each of the column's texts; `None` for a missing cell.
    pub by_code: Vec<Option<DateTime>>,
    /// How the column writes `03/04/2024`, if it has such dates.
    pub day_first: Option<bool>,
}

impl Dates {
    /// Whether a column is meant to hold dates, though a few cells may hold other words.
    pub fn fill(column: &Column) -> bool {
        const ASKED: usize = 30;
        if column.texts().iter().all(|text| text.len() < SHORTEST) {
            return false;
        }
        let texts = column.counted_texts().map(|(text, _)| text).filter(|text| !is_gap(text)).take(ASKED);
        let (dates, others): (Vec<&str>, Vec<&str>) =
            texts.partition(|text| [false, true].into_iter().any(|day_first| parse(text, day_first).is_some()));
        dates.len() > 5 * others.len()
    }

    /// `day_first` decides where the column itself does not. Fails on a cell that is no date.
    pub fn read(name: &str, column: &Column, day_first: Option<bool>) -> Result<Self> {
        let misfit = |row: usize, cause: &str| {
            Error::Data(format!(
                "column '{name}' holds dates, but data row {} has '{:.60}'{cause}: write dates like 2024-12-31, or leave \
                 the cell empty",
                row + 1,
                column.text(row)
            ))
        };
        let Cells::Coded(texts, codes) = &column.0 else {
            let first = (0..column.len()).find(|&row| !column.text(row).is_empty());
            return first.map_or(Ok(Self { by_code: Vec::new(), day_first }), |row| Err(misfit(row, "")));
        };
        let all = |day_first| texts.iter().map(|text| parse(text, day_first)).collect::<Vec<_>>();
        let unread =
            |dates: &[Option<DateTime>]| codes.iter().position(|code| dates[code].is_none() && !is_gap(&texts[code]));
        let has_twins = texts.iter().any(|text| text.bytes().take(3).any(|byte| b"/-".contains(&byte)));
        let by_month = all(false);
        let by_day = if has_twins { all(true) } else { by_month.clone() };
        let day_first = match (unread(&by_month), unread(&by_day)) {
            (Some(one), Some(other)) => return Err(misfit(one.max(other), "")),
            (None, None) => match codes.iter().position(|code| by_month[code] != by_day[code]) {
                Some(row) if day_first.is_none() => {
                    return Err(misfit(row, ", which may start with the day or the month"));
                }
                _ => day_first,
            },
            (month_fails, _) => Some(month_fails.is_some()),
        };
        Ok(Self { by_code: if day_first == Some(true) { by_day } else { by_month }, day_first })
    }
}

fn is_gap(text: &str) -> bool {
    cell::number(text).is_some_and(f64::is_nan)
}

fn parse(text: &str, day_first: bool) -> Option<DateTime> {
    if text.len() < SHORTEST || !text.ends_with(|last: char| last.is_ascii_digit() || "MCZmz".contains(last)) {
        return None;
    }
    let read = |format: &str| {
        let (parts, length) = BrokenDownTime::parse_prefix(format, text).ok()?;
        let date = parts.to_date().ok().filter(|date| date.year() >= 1000 && (format != "%d.%m.%y" || length == 8))?;
        match text.get(length..)? {
            "" => Some(date.at(0, 0, 0, 0)),
            rest => {
                let (clock, offset) = time(rest.strip_prefix(['T', ' ', ','])?.trim_start())?;
                date.to_datetime(clock).checked_sub(offset).ok()
            }
        }
    };
    PLAIN.into_iter().chain(TWINS.map(|twins| twins[usize::from(day_first)])).find_map(read)
}

/// A time of day, and how far its zone is ahead of UTC.
fn time(text: &str) -> Option<(jiff::civil::Time, SignedDuration)> {
    CLOCKS.into_iter().find_map(|format| {
        let (parts, length) = BrokenDownTime::parse_prefix(format, text).ok()?;
        let seconds = match text.get(length..)?.trim_start() {
            "" | "Z" | "UTC" => 0,
            zone => {
                OFFSETS.into_iter().find_map(|format| BrokenDownTime::parse(format, zone).ok()?.offset())?.seconds()
            }
        };
        Some((parts.to_time().ok()?, SignedDuration::from_secs(seconds.into())))
    })
}

#[cfg(test)]
mod tests {
    use jiff::civil::date;
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn every_spelling_is_one_date() {
        let days =
            ["2024-03-04", "2024/3/4", "04.03.2024", "04.03.24", "3/4/2024", "3/4/24", "4 Mar 2024", "04-Mar-24"];
        let midnights = ["March 4, 2024", "2024-03-04 00:00:00.000 +00:00", "2024-03-04T00:00:00.000000000"];
        for text in days.into_iter().chain(midnights) {
            assert_eq!(parse(text, false), Some(date(2024, 3, 4).at(0, 0, 0, 0)), "{text}");
        }
        for text in ["2024-03-04 13:05", "2024-03-04T13:05:00Z", "2024-03-04 14:05:00+01:00", "3/4/2024 1:05 PM"] {
            assert_eq!(parse(text, false), Some(date(2024, 3, 4).at(13, 5, 0, 0)), "{text}");
        }
        for text in ["1.2.3", "1.10.12", "2024-02-30", "12-34-56", "2024-03", "2024-03-04-7", "10.0.0.1"] {
            assert_eq!(parse(text, false), None, "{text}");
        }
    }

    #[test]
    fn the_order_of_day_and_month_is_shown_remembered_or_refused() {
        let first =
            |texts: &[&str], known| Dates::read("day", &Column::from_texts(texts), known).map(|all| all.by_code[0]);
        let [march, april] = [date(2024, 3, 4), date(2024, 4, 3)].map(|day| Some(day.at(0, 0, 0, 0)));
        assert_eq!(first(&["03/04/2024", "25/04/2024", ""], Some(false)).unwrap(), april);
        assert_eq!(first(&["03/04/2024", "04/25/2024"], None).unwrap(), march);
        assert_eq!(first(&["03/04/2024"], Some(true)).unwrap(), april);
        assert!(first(&["03/04/2024"], None).unwrap_err().to_string().contains("the day or the month"));
        assert!(first(&["25/04/2024", "04/25/2024"], None).unwrap_err().to_string().contains("data row 2"));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]
        #[test]
        fn any_text_is_a_date_of_four_digits_or_none(text in "[0-9]{1,4}[-/.é][0-9]{1,2}[-/.][0-9]{1,4}[T 0-9:+éZ-]{0,14}") {
            prop_assert!(parse(&text, true).is_none_or(|moment| moment.year() >= 999));
        }
    }
}
