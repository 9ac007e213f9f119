//! Seeded random streams. Each purpose has its own, so that neither threads nor new features move another's draws.

use rand::{RngExt, SeedableRng};

/// A named generator, since `StdRng` may change between releases.
pub type Random = rand::rngs::Xoshiro256PlusPlus;

/// The stream for the `index`th piece of work of one `purpose`.
pub fn stream(seed: u64, purpose: &str, index: u64) -> Random {
    let purpose = u64::from(crc32fast::hash(purpose.as_bytes()));
    let base: u64 = Random::seed_from_u64(seed ^ (purpose << 32)).random();
    Random::seed_from_u64(base.wrapping_add(index))
}

/// Short names for the draws that the library makes most.
pub trait Draw: RngExt + Sized {
    fn uniform(&mut self, low: f32, high: f32) -> f32 {
        low + (high - low) * self.random::<f32>()
    }

    /// Uniform from `-reach` to `reach`.
    fn within(&mut self, reach: f32) -> f32 {
        self.uniform(-reach, reach)
    }

    fn log_uniform(&mut self, low: f32, high: f32) -> f32 {
        self.uniform(low.ln(), high.ln()).exp()
    }

    fn normal(&mut self) -> f32 {
        self.sample(rand_distr::StandardNormal)
    }

    fn chance(&mut self, probability: f32) -> bool {
        self.random::<f32>() < probability
    }

    fn below(&mut self, end: usize) -> usize {
        self.random_range(0..end)
    }
}

impl Draw for Random {}
