//! Estimating the time that a piece of work has left.

use std::time::Duration;

/// The least time over which a rate is measured.
const SPAN: Duration = Duration::from_millis(500);
/// Two spans in a row must have rates within this factor before the first estimate.
const STEADY: f64 = 1.5;
/// The weight of each new span in the rate.
const RECENT: f64 = 0.2;

/// The rate of one phase. Work often starts slowly, with cold caches and threads to wake, so no estimate is given until
/// the rate is steady, and it then follows the recent spans.
pub struct Pace {
    /// When the current span began, from the start of the phase, and what was done by then.
    mark: (Duration, usize),
    total: usize,
    /// Pieces a second.
    rate: Option<f64>,
    is_steady: bool,
}

impl Pace {
    pub fn new(done: usize, total: usize) -> Self {
        Self { mark: (Duration::ZERO, done), total, rate: None, is_steady: false }
    }

    /// Takes a report, and returns the time left if that is known.
    pub fn left(&mut self, spent: Duration, done: usize, total: usize) -> Option<Duration> {
        // The work has begun again under the same name, or its end has moved.
        if done < self.mark.1 / 2 || total != self.total {
            *self = Self { mark: (spent, done), ..Self::new(done, total) };
        }
        let span = spent - self.mark.0;
        if span >= SPAN && done > self.mark.1 {
            let latest = (done - self.mark.1) as f64 / span.as_secs_f64();
            self.is_steady |= self.rate.is_some_and(|rate| (rate / latest).max(latest / rate) <= STEADY);
            self.rate =
                Some(self.rate.filter(|_| self.is_steady).map_or(latest, |rate| rate + RECENT * (latest - rate)));
            self.mark = (spent, done);
        }
        let seconds = total.saturating_sub(done) as f64 / self.rate.filter(|_| self.is_steady)?;
        Duration::try_from_secs_f64(seconds).ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each estimate's ratio to the truth, for runs of 1,000 steps that take so many milliseconds each.
    fn ratios(runs: usize, cost: impl Fn(usize) -> u64) -> Vec<f64> {
        let (mut pace, mut spent) = (Pace::new(0, 1000), Duration::ZERO);
        let report = |step: usize| {
            spent += Duration::from_millis(cost(step));
            let truth = (step + 1..1000).map(&cost).sum::<u64>() as f64 / 1000.0;
            (truth > 0.0).then_some(pace.left(spent, step + 1, 1000)?.as_secs_f64() / truth)
        };
        (0..runs).flat_map(|_| 0..1000).filter_map(report).collect()
    }

    #[test]
    fn neither_a_slow_start_nor_a_second_run_lengthens_the_estimate() {
        for ratios in [ratios(1, |step| if step < 2 { 280 } else { 20 }), ratios(3, |_| 20)] {
            assert!(ratios.len() > 900 && ratios.iter().all(|ratio| (0.9..1.1).contains(ratio)), "{ratios:?}");
        }
    }

    #[test]
    fn work_whose_end_keeps_moving_gets_no_estimate() {
        let mut pace = Pace::new(0, 20);
        assert!((1..100).all(|step| pace.left(SPAN * step as u32, step, step + 20).is_none()));
    }
}
