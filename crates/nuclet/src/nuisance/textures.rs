//! A bank of synthetic textures, made once and cropped for every example.

use std::f32::consts::{PI, TAU};

use nuclet_kernels::math;

use super::Plane;
use crate::random::{Draw, Random};
use crate::run::Run;

const TEXTURES: usize = 128;
const NOISE_SAMPLES: usize = 1 << 16;

/// Clouds with every slope of spectrum, overlapping shapes, and gratings: the statistics of photographs.
pub struct Textures {
    bank: Vec<Plane>,
    normal: Vec<f32>,
    uniform: Vec<f32>,
}

impl Textures {
    /// For fields of up to `size`.
    pub fn new(size: [usize; 2], run: Run) -> Self {
        let bank_size = size.map(|side| side + 64);
        let make = |index: usize| {
            let random = &mut run.stream("textures", index as u64);
            match index % 8 {
                0..4 => clouds(bank_size, random),
                4..7 => leaves(bank_size, random),
                _ => grating(bank_size, random),
            }
        };
        let (random, samples) = (&mut run.stream("noise", 0), NOISE_SAMPLES + size[0] * size[1]);
        let normal = (0..samples).map(|_| random.normal()).collect();
        Self {
            bank: run.workers.map(TEXTURES, make),
            normal,
            uniform: (0..samples).map(|_| random.uniform(0.0, 1.0)).collect(),
        }
    }

    /// A random field that runs from 0 to 1.
    pub fn field(&self, size: [usize; 2], random: &mut Random) -> Plane {
        let mut field = self.crop(size, random);
        if random.chance(0.3) {
            let share = random.uniform(0.1, 1.0);
            field.combine(&self.crop(size, random).values, |a, b| a + share * b);
            field.stretch();
        }
        // A tone curve, from mostly dark to mostly light.
        let bend = random.log_uniform(0.4, 2.5);
        field.update(|value| value / (value + bend * (1.0 - value)));
        field
    }

    /// Independent normal values, one for each pixel of a field.
    pub fn normal_noise(&self, random: &mut Random) -> &[f32] {
        &self.normal[random.below(NOISE_SAMPLES)..]
    }

    /// Independent values from 0 to 1, one for each pixel of a field.
    pub fn uniform_noise(&self, random: &mut Random) -> &[f32] {
        &self.uniform[random.below(NOISE_SAMPLES)..]
    }

    fn crop(&self, [width, height]: [usize; 2], random: &mut Random) -> Plane {
        let texture = &self.bank[random.below(self.bank.len())];
        let (left, top) = (random.below(texture.width - width + 1), random.below(texture.height - height + 1));
        let upside_down = random.chance(0.5);
        let mut values = Vec::with_capacity(width * height);
        for y in (0..height).map(|y| top + if upside_down { height - 1 - y } else { y }) {
            values.extend_from_slice(&texture.values[y * texture.width + left..][..width]);
        }
        if random.chance(0.5) {
            values.reverse();
        }
        let mut field = Plane { width, height, values };
        let ([low, high], inverted) = (field.range(), random.chance(0.5));
        let (zero, gain) = if inverted { (high, -1.0 / (high - low + 1e-6)) } else { (low, 1.0 / (high - low + 1e-6)) };
        field.update(|value| (value - zero) * gain);
        field
    }
}

/// Octaves of interpolated noise, stretched along a random direction; a third are hard-edged.
fn clouds(size: [usize; 2], random: &mut Random) -> Plane {
    let (slope, squeeze) =
        (random.uniform(-0.2, 1.2), if random.chance(0.4) { random.log_uniform(0.15, 1.0) } else { 1.0 });
    let (sine, cosine) = random.uniform(0.0, PI).sin_cos();
    let reach = (size[0] as f32).hypot(size[1] as f32);
    let [middle_x, middle_y] = size.map(|side| side as f32 / 2.0);
    let mut sum = Plane::filled(size, 0.0);
    for cell in [1.0_f32, 2.0, 4.0, 8.0, 16.0, 32.0] {
        let side = (reach / cell) as usize + 2;
        let noise = Plane::from_fn([side; 2], |_, _| random.within(1.0));
        let along = |a: f32, b: f32| {
            Plane::from_fn(size, |x, y| ((x - middle_x) * a + (y - middle_y) * b + reach / 2.0) / cell)
        };
        let octave = noise.sample(&along(cosine * squeeze, sine * squeeze).values, &along(-sine, cosine).values, None);
        let weight = cell.powf(slope) * random.uniform(0.3, 1.0);
        sum.combine(&octave, |sum, octave| sum + weight * octave);
    }
    sum.stretch();
    if random.chance(0.33) {
        let steepness = random.log_uniform(8.0, 40.0);
        sum.update(|value| math::tanh(steepness * (value - 0.5)) + value);
    }
    sum
}

/// The "dead leaves" model: shapes of every size that hide each other.
fn leaves(size: [usize; 2], random: &mut Random) -> Plane {
    let mut plane = Plane::filled(size, 0.5);
    let (smallest, aligned) = (random.log_uniform(1.2, 7.0), random.chance(0.4).then(|| random.within(0.3)));
    for _ in 0..((size[0] * size[1]) as f32 / (smallest * smallest * 8.0)) as usize {
        let radius = (smallest / random.uniform(0.0, 1.0).sqrt()).min(30.0);
        let angle = aligned.map_or(random.uniform(0.0, PI), |tilt| tilt + PI / 2.0 * random.below(2) as f32);
        let (centre, long) = (size.map(|side| random.uniform(0.0, side as f32)), random.log_uniform(1.0, 3.5));
        plane.patch(centre, [radius * long, radius / long], angle, random.uniform(0.0, 1.0), random.uniform(0.0, 1.0));
    }
    let grain = random.log_uniform(0.05, 0.6);
    let mut clouds = clouds(size, random);
    clouds.stretch();
    plane.combine(&clouds.values, |leaf, cloud| leaf + grain * cloud);
    plane.blur([random.uniform(0.0, 0.8); 2]);
    plane
}

/// Stripes or a grid, as on ruled paper, brick and cloth.
fn grating(size: [usize; 2], random: &mut Random) -> Plane {
    let mut plane = clouds(size, random);
    plane.stretch();
    let angle = if random.chance(0.5) {
        random.within(0.1) + PI / 2.0 * random.below(2) as f32
    } else {
        random.uniform(0.0, PI)
    };
    for direction in 0..1 + random.below(2) {
        let (sine, cosine) = (angle + direction as f32 * PI / 2.0).sin_cos();
        let (pace, sharpness, weight) =
            (TAU / random.log_uniform(2.5, 16.0), random.log_uniform(0.5, 8.0), random.log_uniform(0.5, 4.0));
        let stripes =
            Plane::from_fn(size, |x, y| math::exp(sharpness * (((x * cosine + y * sine) * pace).cos() - 1.0)));
        plane.combine(&stripes.values, |value, stripe| value + weight * stripe);
    }
    plane
}
