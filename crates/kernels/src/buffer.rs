//! Floats that start on a cache line, so that no vector load straddles two.

use std::ops::{Deref, DerefMut};

use bytemuck::{Pod, Zeroable};

const LINE: usize = 16;

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(64))]
struct Line([f32; LINE]);

/// A growable, aligned slice of floats that never gives memory back.
#[derive(Clone, Debug, Default)]
pub struct Buffer {
    lines: Vec<Line>,
    len: usize,
}

impl Buffer {
    pub fn zeros(len: usize) -> Self {
        let mut buffer = Self::default();
        buffer.resize(len);
        buffer
    }

    /// Sets the length. Values left from earlier use stay, so the caller overwrites what it reads.
    pub fn resize(&mut self, len: usize) -> &mut [f32] {
        let lines = len.div_ceil(LINE) + 1;
        if self.lines.len() < lines {
            self.lines.resize(lines, Line::zeroed());
        }
        self.len = len;
        self
    }

    /// Sets the length and clears every value.
    pub fn zeroed(&mut self, len: usize) -> &mut [f32] {
        self.resize(len).fill(0.0);
        self
    }

    /// The values and at least a vector's worth more, which spares a matrix product copying its ragged last columns.
    pub fn with_slack(&self) -> &[f32] {
        bytemuck::cast_slice(&self.lines)
    }

    pub fn with_slack_mut(&mut self) -> &mut [f32] {
        bytemuck::cast_slice_mut(&mut self.lines)
    }
}

impl From<&[f32]> for Buffer {
    fn from(values: &[f32]) -> Self {
        let mut buffer = Self::default();
        buffer.resize(values.len()).copy_from_slice(values);
        buffer
    }
}

impl Deref for Buffer {
    type Target = [f32];

    #[inline]
    fn deref(&self) -> &[f32] {
        &bytemuck::cast_slice(&self.lines)[..self.len]
    }
}

impl DerefMut for Buffer {
    #[inline]
    fn deref_mut(&mut self) -> &mut [f32] {
        &mut bytemuck::cast_slice_mut(&mut self.lines)[..self.len]
    }
}
