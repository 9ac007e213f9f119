//! The best few candidates that a search has met.

use super::Parity;

const LENGTH: usize = 32;

/// Terms by falling merit, which is the estimated gain less the cost.
#[derive(Clone, Default)]
pub(super) struct Shortlist(Vec<(f32, Parity)>);

impl Shortlist {
    /// The merit that a newcomer must beat.
    pub fn bar(&self) -> f32 {
        self.0.get(LENGTH - 1).map_or(f32::NEG_INFINITY, |last| last.0)
    }

    pub fn offer(&mut self, merit: f32, term: Parity) {
        if merit > self.bar() && !term.is_empty() && self.0.iter().all(|(_, known)| *known != term) {
            self.0.insert(self.0.partition_point(|(other, _)| *other >= merit), (merit, term));
            self.0.truncate(LENGTH);
        }
    }

    pub fn merge(&mut self, other: Self) {
        other.0.into_iter().for_each(|(merit, term)| self.offer(merit, term));
    }

    /// The terms whose merit is above their own `bar`.
    pub fn above(&self, bar: impl Fn(&Parity) -> f32) -> impl Iterator<Item = &Parity> {
        self.0.iter().filter(move |(merit, term)| *merit > bar(term)).map(|(_, term)| term)
    }

    pub fn terms(&self) -> impl Iterator<Item = &Parity> {
        self.0.iter().map(|(_, term)| term)
    }
}
