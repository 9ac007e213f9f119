//! The far tail of a weighted sum of coin flips, which a rare class or a rare level makes much heavier than a normal one.

use nuclet_kernels::{math, vectorised};

use super::dot;
use super::outcome::REACH;

const MOST_STEPS: usize = 12;

/// The gain whose normal tail is that of the `score` Σ direction (y - p) / root, where p is the logistic of `sums`.
///
/// It is the Legendre transform of the score's cumulant generating function: the likelihood ratio along the direction.
pub(super) fn gain(sums: &[f32], roots: &[f32], direction: &[f32], score: f64) -> f64 {
    let slopes: Vec<f32> = vectorised!(
        direction.iter().zip(roots).map(|(value, &root)| if root > 0.0 { value / root } else { 0.0 }).collect()
    );
    let at = |tilt: f32, chances: &mut [f32], others: &mut [f32]| {
        vectorised!(for (((chance, other), sum), slope) in chances.iter_mut().zip(others).zip(sums).zip(&slopes) {
            let odds =
                math::exp(math::max(-30.0, math::min(30.0, math::max(-REACH, math::min(REACH, *sum)) + tilt * slope)));
            (*chance, *other) = (odds / (1.0 + odds), 1.0 / (1.0 + odds));
        });
    };
    let [mut before, mut others_before, mut chances, mut others] = std::array::from_fn(|_| vec![0.0; sums.len()]);
    at(0.0, &mut before, &mut others_before);
    let wanted = score + dot(&slopes, &before);

    // Newton's method on the tilted mean, which rises with the tilt, kept between what is known to be too little and too much.
    let (mut tilt, mut short, mut long) = (score / dot(direction, direction), 0.0, score * f64::INFINITY);
    for _ in 0..MOST_STEPS {
        at(tilt as f32, &mut chances, &mut others);
        let excess = dot(&slopes, &chances) - wanted;
        let variance: f64 = vectorised!({
            let spreads: Vec<f32> =
                chances.iter().zip(&others).zip(&slopes).map(|((a, b), slope)| a * b * slope).collect();
            math::dot(&spreads, &slopes).into()
        });
        if excess * excess < 0.002 * variance {
            break;
        }
        (short, long) = if excess * score < 0.0 { (tilt, long) } else { (short, tilt) };
        let next = tilt - excess / variance;
        tilt = match long.is_finite() {
            true if (next - short) * (next - long) < 0.0 => next,
            true => 0.5 * (short + long),
            false => tilt * (next / tilt).min(3.0),
        };
    }
    // Any tilt gives a lower bound. Each row's cumulant is ln(1 - p + p e^(tilt slope)) - tilt slope p.
    let terms: Vec<f32> = vectorised!(
        before
            .iter()
            .zip(&others_before)
            .zip(&slopes)
            .map(|((chance, other), slope)| other + chance * math::exp(tilt as f32 * slope))
            .collect()
    );
    // The exponential is flat beyond 60, and the logarithm of the rest is added here.
    let beyond: f64 = slopes.iter().map(|slope| (tilt * f64::from(*slope) - 60.0).max(0.0)).sum();
    let cumulant: f64 =
        terms.chunks(8).map(|rows| rows.iter().map(|&term| f64::from(term)).product::<f64>().ln()).sum();
    tilt * wanted - cumulant - beyond
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_coins_give_the_binomial_likelihood_ratio() {
        for (chance, rows, heads) in [(0.01_f64, 200, 12.0), (0.5, 1000, 400.0), (0.9, 50, 30.0), (0.002, 30, 6.0)] {
            let (sum, root) = ((chance / (1.0 - chance)).ln() as f32, (chance * (1.0 - chance)).sqrt() as f32);
            let found = gain(&vec![sum; rows], &vec![root; rows], &vec![root; rows], heads - chance * rows as f64);
            let share = heads / rows as f64;
            let wanted =
                rows as f64 * (share * (share / chance).ln() + (1.0 - share) * ((1.0 - share) / (1.0 - chance)).ln());
            assert!((found - wanted).abs() < 0.01, "{found} for {wanted}");
        }
    }
}
