//! Numbers that are written with a unit: `12.5%`, `-$21,494`, `1 days 02:30:00`.

const UNITS: [&str; 15] = ["%", "US$", "R$", "$", "€", "£", "¥", "₹", "₩", "₽", "USD", "EUR", "GBP", "CHF", "JPY"];

/// A percentage or a sum of money.
pub struct Amount<'a> {
    pub is_negative: bool,
    /// As they are written, without a sign.
    pub digits: &'a str,
    pub unit: &'static str,
}

impl<'a> Amount<'a> {
    /// `None` unless the text has a unit before or after its digits. Accountants' brackets are a minus sign.
    pub fn of(text: &'a str) -> Option<Self> {
        let signed = |text: &'a str| match text.strip_prefix(['-', '−']) {
            Some(rest) => (true, rest.trim_start()),
            None => (false, text.strip_prefix('+').unwrap_or(text)),
        };
        let bracketed = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
        let (outer, text) = bracketed.map_or_else(|| signed(text), |inner| (true, inner));
        let (unit, rest) =
            UNITS.into_iter().find_map(|unit| Some((unit, text.strip_prefix(unit).or(text.strip_suffix(unit))?)))?;
        let (inner, digits) = signed(rest.trim());
        (digits.ends_with(|last: char| last.is_ascii_digit()) && !(outer && inner)).then_some(Self {
            is_negative: outer || inner,
            digits,
            unit,
        })
    }

    /// With a decimal point, and commas between thousands. A percentage is a fraction, as spreadsheets store it.
    pub fn value(&self) -> Option<f64> {
        let value: f64 = ungrouped(self.digits, '.')?.parse().ok()?;
        Some(if self.is_negative { -value } else { value } / if self.unit == "%" { 100.0 } else { 1.0 })
    }
}

/// Digits without their thousands separators and with a decimal point, if they are a number whose decimal mark is `mark`.
pub fn ungrouped(digits: &str, mark: char) -> Option<String> {
    let (whole, fraction) = digits.split_once(mark).map_or((digits, None), |(whole, rest)| (whole, Some(rest)));
    let groups: Vec<&str> = whole.split([if mark == '.' { ',' } else { '.' }, ' ', '\'']).collect();
    let is_grouped = (1..=3).contains(&groups[0].len())
        && !groups[0].starts_with('0')
        && groups[1..].iter().all(|group| group.len() == 3);
    let plain = fraction.map_or_else(|| groups.concat(), |fraction| format!("{}.{fraction}", groups.concat()));
    ((groups.len() == 1 || is_grouped) && plain.parse::<f64>().is_ok_and(f64::is_finite)).then_some(plain)
}

/// The seconds of a duration or a time of day: `08:30`, `8:30:15.5`, or `2 days 08:30:00` as pandas writes it.
pub(super) fn seconds(text: &str) -> Option<f64> {
    let (days, clock) = match text.split_once(" day") {
        Some((days, rest)) => (days.parse::<i32>().ok()?, rest.trim_start_matches(['s', ',', ' ', '+'])),
        None => (0, text),
    };
    let (hours, rest) = clock.split_once(':')?;
    // A ratio such as `1:10` is no time.
    let (minutes, seconds) = rest.split_once(':').or((hours.len() == 2).then_some((rest, "00")))?;
    let sixtieths = |digits: &str| {
        let has_two = digits.split('.').next().is_some_and(|whole| whole.len() == 2);
        digits.parse::<f64>().ok().filter(|value| has_two && (0.0..60.0).contains(value))
    };
    let hours = 24.0 * f64::from(days) + f64::from(hours.parse::<u16>().ok()?);
    Some(60.0 * (60.0 * hours + sixtieths(minutes)?) + sixtieths(seconds)?)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use crate::data::table::cell::number;

    #[test]
    fn amounts_and_durations_are_numbers() {
        for (text, value) in [
            ("12.5%", 0.125),
            ("-50 %", -0.5),
            ("$21,494", 21494.0),
            ("-$1,200.50", -1200.5),
            ("$-3", -3.0),
            ("(£75)", -75.0),
            ("1 200 EUR", 1200.0),
            ("08:30", 30600.0),
            ("1 days 00:00:01.5", 86401.5),
            ("-1 days +23:00:00", -3600.0),
        ] {
            assert_eq!(number(text), Some(value), "{text}");
        }
        for text in ["$", "%", "$12,5", "5%-10%", "$5k", "--5%", "1:10", "12:75", "1:200:A", "(5)", "<5%", "$inf"] {
            assert_eq!(number(text), None, "{text}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]
        #[test]
        fn any_text_with_a_unit_is_finite_or_no_number(text in "[-−+(]?[$€%][0-9,.:e −]{0,8}\\)?") {
            prop_assert!(number(&text).is_none_or(f64::is_finite));
        }
    }
}
