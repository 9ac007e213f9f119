//! The functions of one column that terms multiply.

use nuclet_kernels::math;
use serde::{Deserialize, Serialize};

/// A question about one value. NaN is within no interval.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Test {
    /// Above the first bound, and at most the second. Either may be infinite.
    Within(f32, f32),
    Missing,
}

impl Test {
    #[inline(always)]
    pub fn holds(self, value: f32) -> bool {
        match self {
            Self::Within(low, high) => (value > low) & (value <= high),
            Self::Missing => value.is_nan(),
        }
    }

    /// The intervals that rising `cuts` part the numbers into.
    pub fn between(cuts: &[f32]) -> Vec<Self> {
        let bounds = [&[f32::NEG_INFINITY], cuts, &[f32::INFINITY]].concat();
        bounds.windows(2).map(|pair| Self::Within(pair[0], pair[1])).collect()
    }
}

/// A centred function of one column. It is 0 where the cell is missing, unless that is what it asks.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Factor {
    pub column: u32,
    pub form: Form,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Form {
    /// +1 where the test holds and -1 elsewhere, less `mean`.
    Condition { test: Test, mean: f32 },
    /// (value - mean) / deviation, cut off at `low` and `high`.
    Number { mean: f32, deviation: f32, low: f32, high: f32 },
}

/// A product of factors: one column of a regression. The empty one is the intercept.
pub(crate) type Product = Vec<Factor>;

impl Factor {
    /// The condition, centred on `values`; `None` if it is the same in all of them.
    #[inline(always)]
    pub fn condition(column: u32, test: Test, values: &[f32]) -> Option<Self> {
        let holding = values.iter().filter(|&&value| test.holds(value)).count();
        let known = values.iter().filter(|value| test == Test::Missing || !value.is_nan()).count();
        let form = Form::Condition { test, mean: 2.0 * holding as f32 / known as f32 - 1.0 };
        (0 < holding && holding < known).then_some(Self { column, form })
    }

    /// The number held between two bounds and then standardised on `values`; `None` if that is constant.
    #[inline(always)]
    pub fn ramp(column: u32, [low, high]: [f32; 2], values: &[f32]) -> Option<Self> {
        /// Standard deviations at which any number is cut off, so that products stay finite.
        const REACH: f64 = 1000.0;
        let mut held = values.iter().filter(|value| !value.is_nan()).map(|value| f64::from(value.clamp(low, high)));
        // Sums about the first value lose no digits to a large mean.
        let first = held.next()?;
        let [count, sum, squares] = held
            .map(|value| value - first)
            .fold([1.0, 0.0, 0.0], |[count, sum, squares], value| [count + 1.0, sum + value, squares + value * value]);
        let (mean, deviation) = ((first + sum / count) as f32, (squares / count - (sum / count).powi(2)).sqrt() as f32);
        let bound =
            |bound: f32| ((f64::from(bound) - f64::from(mean)) / f64::from(deviation)).clamp(-REACH, REACH) as f32;
        let form = Form::Number { mean, deviation, low: bound(low), high: bound(high) };
        deviation.is_normal().then_some(Self { column, form })
    }

    /// The test of a condition.
    pub fn test(self) -> Option<Test> {
        if let Form::Condition { test, .. } = self.form { Some(test) } else { None }
    }

    /// One unit of the factor in the units of its column; 1 for a condition.
    pub fn unit(self) -> f64 {
        if let Form::Number { deviation, .. } = self.form { deviation.into() } else { 1.0 }
    }

    /// A condition as plain ±1. A number stays as it is.
    pub fn uncentred(self) -> Self {
        self.test().map_or(self, |test| Self { form: Form::Condition { test, mean: 0.0 }, ..self })
    }

    /// Multiplies each of `out` by the factor of the matching value.
    #[inline(always)]
    pub fn multiply(self, values: &[f32], out: &mut [f32]) {
        let pairs = out.iter_mut().zip(values);
        match self.form {
            Form::Condition { test, mean } => {
                let missing = if test == Test::Missing { 1.0 - mean } else { 0.0 };
                for (out, &value) in pairs {
                    let known = if test.holds(value) { 1.0 - mean } else { -1.0 - mean };
                    *out *= if value.is_nan() { missing } else { known };
                }
            }
            Form::Number { mean, deviation, low, high } => {
                for (out, &value) in pairs {
                    let scaled = (value - mean) / deviation;
                    *out *= if scaled.is_nan() { 0.0 } else { math::max(low, math::min(high, scaled)) };
                }
            }
        }
    }

    /// For a factor that was read from a file: whether it is finite for any value.
    pub fn is_bounded(self) -> bool {
        match self.form {
            Form::Condition { mean, .. } => mean.abs() <= 1.0,
            Form::Number { low, high, .. } => low.is_finite() && high.is_finite(),
        }
    }
}

/// A number of few digits in the middle third from `low` to `high`, which it parts.
pub(crate) fn round_between(low: f32, high: f32) -> f32 {
    let (middle, width) = (f64::from(low).midpoint(high.into()), f64::from(high) - f64::from(low));
    let coarsest = width.log10().ceil() as i32;
    let rounded = (0..3).map(|finer| 10_f64.powi(coarsest - finer)).map(|unit| (middle / unit).round() * unit + 0.0);
    let mut fitting = rounded.filter(|cut| (cut - middle).abs() <= width / 6.0).map(|cut| cut as f32);
    fitting.find(|&cut| low <= cut && cut < high).unwrap_or(low)
}
