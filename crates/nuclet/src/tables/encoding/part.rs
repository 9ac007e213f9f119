//! Columns that are made of another: the parts of a date, and large numbers less their least.

use jiff::civil::{DateTime, date};
use serde::{Deserialize, Serialize};

pub(super) const WEEKDAYS: [&str; 7] = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];
const EPOCH: DateTime = date(1970, 1, 1).at(0, 0, 0, 0);
const DAY: f64 = 86_400.0;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Part {
    /// A number's excess over this one, which float32 can hold where it could not hold the number.
    Above(f64),
    /// The days since this day, which counts from 1970.
    Days(f64),
    /// From 1.
    DayOfYear,
    /// From 0 for Monday.
    Weekday,
    Hour,
}

impl Part {
    /// The parts that some dates can teach: a cycle only if they go round it.
    pub(super) fn of_dates(dates: impl Iterator<Item = DateTime> + Clone) -> Vec<Self> {
        let days = dates.clone().map(|moment| Self::Days(0.0).of_date(moment));
        let (first, last) = days.fold((f64::MAX, f64::MIN), |(first, last), day| (first.min(day), last.max(day)));
        let varies = |part: Self| {
            let mut values = dates.clone().map(|moment| part.of_date(moment));
            values.next().is_some_and(|first| values.any(|value| value != first))
        };
        let parts =
            [(Self::Days(first.floor()), 0.0), (Self::DayOfYear, 330.0), (Self::Weekday, 13.0), (Self::Hour, 1.5)];
        parts.into_iter().filter(|&(part, span)| last - first > span && varies(part)).map(|(part, _)| part).collect()
    }

    pub(super) fn of_date(self, moment: DateTime) -> f64 {
        let days = || moment.duration_since(EPOCH).as_secs_f64() / DAY;
        match self {
            Self::Above(origin) | Self::Days(origin) => days() - origin,
            Self::DayOfYear => moment.day_of_year().into(),
            Self::Weekday => moment.weekday().to_monday_zero_offset().into(),
            Self::Hour => moment.time().duration_since(jiff::civil::Time::midnight()).as_secs_f64() / 3600.0,
        }
    }

    /// The part's name, and what it is counted from.
    pub fn words(self) -> (&'static str, Option<String>) {
        let day = |days: f64| EPOCH.checked_add(jiff::SignedDuration::from_hours(24 * i64::from(days as i32)));
        match self {
            Self::Above(origin) => ("above", Some(origin.to_string())),
            Self::Days(origin) => ("days since", day(origin).ok().map(|day| day.date().to_string())),
            Self::DayOfYear => ("day of year", None),
            Self::Weekday => ("weekday", None),
            Self::Hour => ("hour", None),
        }
    }

    /// Such as `sold (weekday)`.
    pub(super) fn name(self, column: &str) -> String {
        match self.words() {
            (part, Some(origin)) => format!("{column} ({part} {origin})"),
            (part, None) => format!("{column} ({part})"),
        }
    }
}
