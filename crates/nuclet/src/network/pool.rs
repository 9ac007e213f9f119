//! Pooling over squares of 2x2. An odd last row or column is left out.

use nuclet_kernels::{math, vectorised};
use serde::{Deserialize, Serialize};

use super::Shape;
use super::stage::{Backward, Forward, Operation};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Pool {
    Max,
    Mean,
}

#[derive(Debug)]
pub(super) struct Plan {
    pool: Pool,
    input: Shape,
    output: Shape,
    /// For each value of an output row, where its square starts in the input row.
    corners: Vec<u32>,
}

impl Pool {
    pub(super) fn plan(self, input: Shape) -> Option<Plan> {
        let output = Shape { height: input.height / 2, width: input.width / 2, ..input }.checked()?;
        let corner = |index| (index + index / input.channels * input.channels) as u32;
        Some(Plan { pool: self, input, output, corners: (0..output.width * input.channels).map(corner).collect() })
    }
}

impl Plan {
    /// Where the two input rows of output row number `row` start, counting through all the examples.
    #[inline(always)]
    fn start(&self, row: usize) -> usize {
        row / self.output.height * self.input.size() + row % self.output.height * 2 * self.line()
    }

    #[inline(always)]
    fn line(&self) -> usize {
        self.input.width * self.input.channels
    }

    /// The four members of the square that starts at each place in a row, wanted or not: long loops vectorise.
    #[inline(always)]
    fn members<'a>(&self, input: &'a [f32], row: usize) -> impl Iterator<Item = [f32; 4]> + 'a {
        let (start, line, channels) = (self.start(row), self.line(), self.input.channels);
        let run = |offset: usize| &input[start + offset..][..line - channels];
        let (a, b, c, d) = (run(0), run(channels), run(line), run(line + channels));
        a.iter().zip(b).zip(c).zip(d).map(|(((&a, &b), &c), &d)| [a, b, c, d])
    }
}

impl Operation for Plan {
    fn output(&self) -> Shape {
        self.output
    }

    fn forward(&self, step: Forward) {
        let pooled = step.memory[0].resize(self.line());
        vectorised!(for (row, outputs) in step.output.chunks_exact_mut(self.corners.len()).enumerate() {
            let squares = pooled.iter_mut().zip(self.members(step.input, row));
            match self.pool {
                Pool::Max => squares.for_each(|(out, [a, b, c, d])| *out = math::max(math::max(a, b), math::max(c, d))),
                Pool::Mean => squares.for_each(|(out, [a, b, c, d])| *out = 0.25 * ((a + b) + (c + d))),
            }
            outputs.iter_mut().zip(&self.corners).for_each(|(output, &corner)| *output = pooled[corner as usize]);
        });
    }

    fn backward(&self, step: Backward) {
        let Some(input_gradient) = step.input_gradient else { return };
        input_gradient.fill(0.0);
        let (line, channels) = (self.line() as u32, self.input.channels as u32);
        let winners: &mut [u32] = bytemuck::cast_slice_mut(step.memory[0].resize(self.line()));
        vectorised!(for (row, incoming) in step.output_gradient.chunks_exact(self.corners.len()).enumerate() {
            let outgoing = &mut input_gradient[self.start(row)..][..2 * self.line()];
            let squares = self.corners.iter().zip(incoming);
            if self.pool == Pool::Mean {
                for (corner, incoming) in squares {
                    for member in [0, channels, line, line + channels] {
                        outgoing[(corner + member) as usize] = 0.25 * incoming;
                    }
                }
                continue;
            }
            for (winner, [a, b, c, d]) in winners.iter_mut().zip(self.members(step.input, row)) {
                let (upper, lower) = (u32::from(b > a) * channels, line + u32::from(d > c) * channels);
                *winner = if math::max(c, d) > math::max(a, b) { lower } else { upper };
            }
            squares.for_each(|(&corner, &incoming)| outgoing[(corner + winners[corner as usize]) as usize] = incoming);
        });
    }
}
