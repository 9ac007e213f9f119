//! Which stored values mean black and white, where a picture's type does not say.

use serde::{Deserialize, Serialize};

/// The stored values that mean black and white.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Levels {
    pub black: f32,
    pub white: f32,
}

/// The stored values of a picture, or of the array that holds it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ValueRange {
    pub low: f64,
    pub high: f64,
    /// Whether they are of an integer type, and so cannot have been scaled to 0 to 1.
    pub integers: bool,
}

impl ValueRange {
    /// The usual scale that holds these values, or their own range when none fits it well.
    pub fn levels(self) -> Levels {
        let (Self { low, high, .. }, up_to) = (self, |white| Levels { black: 0.0, white });
        match high {
            // Noise and resampling overshoot the ends of a scale.
            ..=2.0 if low >= -0.75 => Levels::UNIT,
            ..=16.0 if low >= 0.0 => up_to(16.0),
            ..=255.0 if low >= 0.0 => Levels::BYTE,
            128.0..=510.0 if (-190.0..0.0).contains(&low) || (high.fract() != 0.0 && low >= 0.0) => Levels::BYTE,
            // A sensor's few hundred levels on a high pedestal would otherwise be one flat grey.
            _ if low < 0.0 || (64.0..high / 8.0).contains(&(high - low)) => self.stretched(),
            _ => [1023.0, 4095.0, 16383.0, 65535.0]
                .into_iter()
                .find(|&white| high <= white.into())
                .map_or(self.stretched(), up_to),
        }
    }

    /// The scale for a training set with these values. One from 0 to 1 is that of ordinary pictures.
    pub(super) fn levels_of_set(self) -> Levels {
        match self.levels() {
            Levels::UNIT => Levels::BYTE,
            // Training keeps 8 bits of each value, and a pedestal would take too many of them.
            levels if levels.is_deep() && self.low > self.high / 2.0 && self.high > self.low => self.stretched(),
            levels => levels,
        }
    }

    pub(super) fn union(self, other: Self) -> Self {
        let integers = self.integers && other.integers;
        Self { low: self.low.min(other.low), high: self.high.max(other.high), integers }
    }

    fn stretched(self) -> Levels {
        let black = self.low as f32;
        Levels { black, white: (self.high.max(self.low + 1e-6) as f32).max(black.next_up()) }
    }
}

impl Levels {
    pub const BYTE: Self = Self { black: 0.0, white: 255.0 };
    pub const UNIT: Self = Self { black: 0.0, white: 1.0 };

    pub fn brightness(self, value: f32) -> f32 {
        (value - self.black) / (self.white - self.black)
    }

    /// Whether values in `range` are on this scale, and not plainly written in another convention.
    pub(super) fn applies_to(self, range: ValueRange) -> bool {
        let own = range.levels();
        let is_normalised = own == Self::UNIT || (own.black < 0.0 && own.white < 16.0);
        match self.is_deep() {
            // A sensor's values mean the same however dark or bright one picture is.
            true => range.integers || !is_normalised,
            false => !(is_normalised && self.white >= 16.0) && range.high <= 2.0 * f64::from(self.white.max(1.0)),
        }
    }

    fn is_deep(self) -> bool {
        self.white > Self::BYTE.white
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_training_scale_applies_unless_the_values_are_in_another_convention() {
        let applies =
            |black, white, low, high, integers| Levels { black, white }.applies_to(ValueRange { low, high, integers });
        // A dark frame, a faint one and an overexposed one; then the caller's own scaling.
        assert!([2.0, 200.0, 9000.0].iter().all(|&high| applies(0.0, 4095.0, 0.0, high, true)));
        assert!(applies(0.0, 4095.0, 0.0, 200.0, false) && !applies(0.0, 4095.0, 0.0, 0.9, false));
        // A dark 8-bit picture; then a mask, -1 to 1, and 12 bits.
        assert!(applies(0.0, 255.0, 0.0, 12.0, true));
        assert!(
            [(0.0, 1.0), (-1.0, 1.0), (0.0, 4000.0)].iter().all(|&(low, high)| !applies(0.0, 255.0, low, high, true))
        );
        // Standardised pictures, of which one is faint.
        assert!(applies(-0.42, 2.82, -0.42, 0.8, false) && !applies(-0.42, 2.82, 0.0, 255.0, false));
    }
}
