//! AdamW, fused with the sum of the chunks' gradients; and Muon (Jordan and others, 2024) for local filters.

use std::ops::Range;

use nuclet_kernels::{Buffer, math, vectorised};
use rayon::prelude::*;

use super::Schedule;
use super::orthogonal::orthogonalise;
use crate::network::{Network, Stage};

const MOMENTUM: f32 = 0.9;
const SQUARES_MOMENTUM: f32 = 0.99;
/// Parameters in one piece of parallel work, whose arrays then fit the L1 cache.
const PIECE: usize = 2048;

pub(super) struct Optimiser {
    pieces: Vec<Piece>,
    weight_decay: f32,
    steps: i32,
}

struct Piece {
    range: Range<usize>,
    /// For a matrix that takes orthogonal steps, its width.
    filters: Option<usize>,
    /// 1 for a parameter that may move, else 0.
    free: Buffer,
    gradient: Buffer,
    mean: Buffer,
    squares: Buffer,
}

impl Optimiser {
    pub fn new(network: &Network, schedule: &Schedule) -> Self {
        let free: Vec<f32> = network.free_parameters().into_iter().map(f32::from).collect();
        let piece = |range: Range<usize>, filters| {
            let zeros = Buffer::zeros(range.len());
            Piece {
                filters,
                free: free[range.clone()].into(),
                gradient: zeros.clone(),
                mean: zeros.clone(),
                squares: zeros,
                range,
            }
        };
        let mut pieces = Vec::new();
        for layer in network.layers() {
            let Range { mut start, end } = layer.parameters;
            if let Stage::Local(local) = layer.stage
                && schedule.orthogonal
                && end - start > local.filters * (local.filters + 1)
            {
                pieces.push(piece(start..end - local.filters, Some(local.filters)));
                start = end - local.filters;
            }
            pieces.extend((start..end).step_by(PIECE).map(|start| piece(start..end.min(start + PIECE), None)));
        }
        Self { pieces, weight_decay: schedule.weight_decay, steps: 0 }
    }

    /// Moves the parameters against the mean of `gradients` over `examples` examples.
    pub fn step(&mut self, mut parameters: &mut [f32], gradients: &[Buffer], examples: usize, rate: f32) {
        self.steps = self.steps.saturating_add(1);
        let (steps, keep) = (self.steps, 1.0 - rate * self.weight_decay);
        let mut taken = 0;
        let mut work = Vec::with_capacity(self.pieces.len());
        for piece in &mut self.pieces {
            let own = parameters.split_off_mut(..piece.range.end - taken).expect("pieces are in order");
            let own = &mut own[piece.range.start - taken..];
            taken = piece.range.end;
            work.push((piece, own));
        }
        work.into_par_iter().for_each(|(piece, parameters)| {
            piece.gradient.copy_from_slice(&gradients[0][piece.range.clone()]);
            vectorised!(for gradient in &gradients[1..] {
                math::add_scaled(&mut piece.gradient, 1.0, &gradient[piece.range.clone()]);
            });
            match piece.filters {
                Some(filters) => piece.orthogonal_step(parameters, filters, examples, rate, keep),
                None => piece.adam_step(parameters, steps, examples, rate, keep),
            }
        });
    }
}

impl Piece {
    fn adam_step(&mut self, parameters: &mut [f32], steps: i32, examples: usize, rate: f32, keep: f32) {
        let rate = rate * (1.0 - SQUARES_MOMENTUM.powi(steps)).sqrt() / (1.0 - MOMENTUM.powi(steps));
        let share = 1.0 / examples as f32;
        let moments = self.mean.iter_mut().zip(self.squares.iter_mut());
        let gradients = self.gradient.iter().zip(self.free.iter());
        vectorised!(for ((parameter, (mean, squares)), (gradient, free)) in
            parameters.iter_mut().zip(moments).zip(gradients)
        {
            // The tiny constant keeps the moments of silent weights from decaying into slow denormals.
            let gradient = gradient * share + 1e-16;
            *mean = MOMENTUM * *mean + (1.0 - MOMENTUM) * gradient;
            *squares = SQUARES_MOMENTUM * *squares + (1.0 - SQUARES_MOMENTUM) * gradient * gradient;
            *parameter = keep * *parameter - free * rate * *mean / (squares.sqrt() + 1e-8);
        });
    }

    fn orthogonal_step(&mut self, parameters: &mut [f32], filters: usize, examples: usize, rate: f32, keep: f32) {
        let share = 1.0 / examples as f32;
        vectorised!(for (mean, gradient) in self.mean.iter_mut().zip(self.gradient.iter_mut()) {
            *mean = MOMENTUM * *mean + *gradient * share;
            *gradient = MOMENTUM * *mean + *gradient * share;
        });
        orthogonalise(&mut self.gradient, filters);
        // Scaled to the size of Adam's steps, so that one rate serves both.
        let rate = rate * 0.2 * ((parameters.len() / filters) as f32).sqrt();
        vectorised!(
            parameters
                .iter_mut()
                .zip(self.gradient.iter())
                .for_each(|(weight, step)| *weight = keep * *weight - rate * step)
        );
    }
}
