//! The binary particle swarm (Eqs. 7-8). The paper gives none of its settings; these are the usual ones.

use nuclet_kernels::{math, vectorised};
use rand::Rng;
use rayon::prelude::*;

use super::{Layout, Objective};
use crate::Result;
use crate::random::Random;
use crate::run::Run;

pub(super) const PARTICLES: usize = 20;
/// c1 and c2 of Eq. 7.
const PULL: f32 = 2.0;
/// Without a bound, Eq. 8 soon freezes every connection.
const MOST_VELOCITY: f32 = 6.0;

/// Wirings are kept as bytes, since a generation is limited by memory traffic.
struct Particle {
    velocities: Vec<f32>,
    wiring: Vec<u8>,
    best: Vec<u8>,
    best_value: f32,
}

/// Returns the best mask, and its J after each generation.
pub(super) fn search(objective: &Objective, generations: usize, run: Run) -> Result<(Vec<f32>, Vec<f32>)> {
    let (layout, len) = (objective.layout, objective.layout.len());
    let at_rest =
        || Particle { velocities: vec![0.0; len], wiring: vec![0; len], best: vec![0; len], best_value: f32::MIN };
    let mut particles: Vec<Particle> = std::iter::repeat_with(at_rest).take(PARTICLES).collect();
    let (mut leader, mut history) = (vec![0; len], Vec::new());
    run.workers.install(|| {
        // Nothing pulls in the first round, so it draws each connection with probability one half.
        for generation in 0..=generations {
            run.advance("searching the wiring", generation, generations)?;
            let fly = |mask: &mut Vec<f32>, (index, particle): (usize, &mut Particle)| {
                particle.fly(layout, &leader, &mut run.stream("swarm", (generation * PARTICLES + index) as u64));
                vectorised!(mask.iter_mut().zip(&particle.wiring).for_each(|(mask, &wired)| *mask = wired.into()));
                let value = objective.of(mask, run.workers);
                if value > particle.best_value {
                    particle.best_value = value;
                    particle.best.copy_from_slice(&particle.wiring);
                }
            };
            let share = PARTICLES.div_ceil(2 * run.workers.threads());
            particles.par_iter_mut().enumerate().with_min_len(share).for_each_init(|| vec![0.0; len], fly);
            let best =
                particles.iter().max_by(|a, b| a.best_value.total_cmp(&b.best_value)).expect("there are particles");
            leader.copy_from_slice(&best.best);
            history.push(best.best_value);
        }
        Ok((leader.into_iter().map(f32::from).collect(), history.split_off(1)))
    })
}

impl Particle {
    fn fly(&mut self, layout: Layout, leader: &[u8], random: &mut Random) {
        let mut draws = vec![0_u32; layout.step()];
        for places in layout.possible() {
            random.fill_bytes(bytemuck::cast_slice_mut(&mut draws[..places.len()]));
            let state = self.velocities[places.clone()].iter_mut().zip(&mut self.wiring[places.clone()]);
            let bests = self.best[places.clone()].iter().zip(&leader[places]);
            vectorised!(for (((velocity, wired), (&own, &swarm)), &draw) in state.zip(bests).zip(&draws) {
                // One draw gives all three random numbers: 8 bits for each pull, and 16 for the connection.
                let pulls = [draw >> 24, draw >> 16 & 255].map(|byte| (byte as f32 + 0.5) / 256.0);
                *velocity = accelerated(*velocity, [*wired, own, swarm].map(f32::from), pulls);
                *wired = u8::from(((draw & 0xffff) as f32) < 65536.0 * math::logistic(*velocity));
            });
        }
    }
}

/// Eq. 7, for one connection's state now, in the particle's best wiring and in the swarm's.
#[inline(always)]
pub(super) fn accelerated(velocity: f32, [now, own, swarm]: [f32; 3], draws: [f32; 2]) -> f32 {
    let velocity = velocity + PULL * (draws[0] * (own - now) + draws[1] * (swarm - now));
    math::min(math::max(velocity, -MOST_VELOCITY), MOST_VELOCITY)
}
