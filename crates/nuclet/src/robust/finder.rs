//! Finding an object on any background, at any position and size.
//!
//! A local network looks for objects of one small range of sizes, in each of several shrunk copies of the picture.
//! Every cell of its output holds a score, the offset to the object's centre and the logarithm of its radius.

use nuclet_kernels::math;
use serde::{Deserialize, Serialize};

use super::SceneViews;
use super::networks::finder_network;
use super::training::{sample, schedule};
use crate::network::{Network, Pass, Shape};
use crate::nuisance::{Plane, Ranges, Shot, Studio};
use crate::prepare::{Framing, Grey, Object, Window};
use crate::random::{Draw, Random};
use crate::run::Run;
use crate::train::{Chunk, Examples, Lesson, fit};
use crate::{Error, Picture, Result};

/// The sides of the copies. A picture is searched in those that would not enlarge it by much.
pub(crate) const SIDES: [usize; 8] = [16, 24, 32, 48, 64, 88, 128, 176];
/// The pixels between cells, and the centre of the first cell.
pub(crate) const STRIDE: f32 = 8.0;
pub(crate) const FIRST_CELL: f32 = 1.0;
/// The radius of gyration, in a copy's pixels, that the network looks for; and the ratio by which it may differ.
pub(crate) const RADIUS: f32 = 5.6;
const TOLERANCE: f32 = 1.33;
/// A window reaches this many radii each way.
pub(crate) const REACH: f32 = 2.25;
/// How many of the best cells are classified.
pub(crate) const CANDIDATES: usize = 10;
/// People tend to frame their object, so the usual window is always one more candidate, with this share.
pub(crate) const USUAL_SHARE: f32 = 0.3;
const SCENE: Shape = Shape { height: 40, width: 40, channels: 1 };
const OUTPUTS: usize = 4;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Finder {
    pub network: Network,
    /// Unless size is ignored, every window is for an object of this radius, in pixels.
    pub fixed_radius: Option<f32>,
    /// The training objects' radius, as a share of their pictures' side.
    pub usual_radius: f32,
    /// The network, laid over each of [`SIDES`].
    #[serde(skip)]
    laid: std::sync::OnceLock<Vec<Network>>,
}

/// The window round an object.
pub(super) fn window(centre: [f32; 2], radius: f32) -> Window {
    Window { centre, size: [2.0 * REACH * radius; 2] }
}

/// The copies that a picture with this longer side is searched in.
pub(crate) fn sides(longer: usize) -> impl Iterator<Item = usize> {
    SIDES.into_iter().take_while(move |&side| side <= 32.max(longer + longer / 4))
}

/// Centres the values on their mean and scales their range to one, which depends little on how much is background.
fn level(copy: &mut Plane) {
    copy.stretch();
    let mean = math::sum(&copy.values) / copy.values.len() as f32;
    copy.update(|value| value - mean);
}

impl Finder {
    /// The likeliest windows, the best first, with shares that sum to one.
    pub(super) fn find(&self, picture: &Picture) -> Vec<(Window, f32)> {
        let longer = picture.width().max(picture.height());
        let whole = Window { size: [longer as f32; 2], ..Window::whole(picture) };
        let mut cells: Vec<(f32, Window)> = Vec::new();
        for (side, network) in sides(longer).zip(self.laid.get_or_init(|| self.lay().expect("checked on loading"))) {
            let mut copy = Plane::filled([side; 2], 0.0);
            Framing { frame: network.input(), grey: Grey::Contrast, source: SCENE, stretch: false }.crop(
                picture,
                whole,
                &mut copy.values,
            );
            level(&mut copy);
            let (scale, across) = (longer as f32 / side as f32, network.output().width);
            for (cell, &[score, x, y, size]) in network.run(&copy.values).as_chunks().0.iter().enumerate() {
                let place = [(cell % across) as f32 + x, (cell / across) as f32 + y];
                let centre = [0, 1]
                    .map(|axis| whole.centre[axis] + (FIRST_CELL + STRIDE * place[axis] - side as f32 / 2.0) * scale);
                cells.push((
                    score,
                    window(centre, self.fixed_radius.unwrap_or(RADIUS * scale * size.clamp(-1.0, 1.0).exp())),
                ));
            }
        }
        cells.sort_by(|a, b| b.0.total_cmp(&a.0));
        let (mut shares, windows): (Vec<f32>, Vec<Window>) = cells.into_iter().take(CANDIDATES).unzip();
        shares.iter_mut().for_each(|score| *score = math::logistic(*score));
        let gain = (1.0 - USUAL_SHARE) / shares.iter().sum::<f32>();
        let found = windows.into_iter().zip(shares).map(|(window, share)| (window, gain * share));
        found.chain([(self.usual_window([picture.width(), picture.height()]), USUAL_SHARE)]).collect()
    }

    /// Where the object would be if a picture of this size were framed as the training pictures were.
    pub fn usual_window(&self, size: [usize; 2]) -> Window {
        let [width, height] = size.map(|side| side as f32);
        window([width / 2.0, height / 2.0], self.fixed_radius.unwrap_or(self.usual_radius * (width * height).sqrt()))
    }

    fn lay(&self) -> Result<Vec<Network>> {
        let over = |side| {
            let network = self.network.over(Shape { height: side, width: side, channels: 1 })?;
            network.check(side * side, (side / STRIDE as usize).pow(2) * OUTPUTS).map(|()| network)
        };
        SIDES.into_iter().map(over).collect()
    }

    pub(super) fn check(&self) -> Result<()> {
        if self.fixed_radius.into_iter().chain([self.usual_radius]).any(|radius| !(1e-9..1e9).contains(&radius)) {
            return Err(Error::Data("its window's size is out of range".into()));
        }
        self.lay().map(drop)
    }

    /// Learns from scenes made of the classifier's frames. `visits` is the classifier's budget.
    pub(super) fn train(
        views: SceneViews,
        examples: &[usize],
        fixed_radius: Option<f32>,
        usual_radius: f32,
        visits: usize,
        run: Run,
    ) -> Result<Self> {
        let studio = Studio::new([SCENE.width, SCENE.height], run);
        let scenes = Scenes { views: SceneViews { colour: false, ..views }, studio };
        let mut network = finder_network(SCENE, OUTPUTS, &mut run.stream("finder", 0))?;
        fit(&mut network, &scenes, examples, &schedule(visits.div_ceil(2)), "learning to find the object", run)?;
        let network = network.folded(sample(&scenes, examples, &network, 1024, run));
        Ok(Self { network, fixed_radius, usual_radius, laid: Default::default() })
    }
}

/// An object somewhere in a scene, at the size sought or a wrong one.
struct Scenes<'a> {
    views: SceneViews<'a>,
    studio: Studio,
}

impl Examples for Scenes<'_> {
    /// A cell's target is how well the object suits it, from 0 to 1, and then the three values to regress.
    fn draw(&self, example: usize, random: &mut Random, input: &mut [f32], target: &mut [f32]) {
        let subject = self.views.subject(example);
        let ink = &subject.ink[0];
        let object = Object::of_ink(ink.values.iter().map(|ink| ink.abs()).collect(), ink.size());
        let log_size = match random.below(20) {
            0..16 => random.within(TOLERANCE.ln()),
            16..19 => random.uniform(TOLERANCE.ln(), 1.3),
            _ => random.uniform(-1.0, -TOLERANCE.ln()),
        };
        let radius = RADIUS * log_size.exp();
        let mut pose =
            self.studio.pose(&subject, &Ranges { size: 0.0, slack: false, ..self.views.ranges }, 1.0, random);
        let margin = if log_size > 0.7 { 0.0 } else { 1.2 * RADIUS };
        pose.angle += if self.views.ranges.any_angle { random.within(std::f32::consts::PI) } else { 0.0 };
        pose.anchor = object.centre().map(|at| at - 0.5);
        pose.target = [(); 2].map(|()| random.uniform(margin, SCENE.width as f32 - 1.0 - margin));
        pose.zoom = pose.zoom.map(|zoom| zoom * radius / object.radius());
        let ranges = Ranges { lighting: true, ..self.views.ranges };
        let mut scene = Plane::filled([SCENE.width, SCENE.height], 0.0);
        // A neighbour would be an object that nothing asks for, so lumps and scribbles stand in.
        let others = &|random: &mut Random| self.studio.foreign(1, random);
        let shot = Shot { subject: &subject, others, pose, busy: ranges.background && random.chance(0.85) };
        self.studio.stage(shot, &ranges, random, &mut scene.values);
        level(&mut scene);
        // In a larger picture, a part has less than the full range and not quite the mean.
        let (gain, shift) = (random.uniform(0.5, 1.4).min(1.0), random.within(1.0).powi(3) * 0.3);
        input.iter_mut().zip(&scene.values).for_each(|(input, value)| *input = gain * value + shift);

        let across = SCENE.width / STRIDE as usize;
        for (cell, target) in target.as_chunks_mut::<OUTPUTS>().0.iter_mut().enumerate() {
            let [x, y] = [(cell % across, 0), (cell / across, 1)]
                .map(|(cell, axis)| (pose.target[axis] + 0.5 - FIRST_CELL) / STRIDE - cell as f32);
            let ramp = |distance: f32, full: f32, none: f32| ((none - distance) / (none - full)).clamp(0.0, 1.0);
            *target = [ramp(x.abs().max(y.abs()), 0.5, 0.9) * ramp(log_size.abs(), 0.22, 0.45), x, y, log_size];
        }
    }
}

/// One cell's loss: logistic on the score, and a smooth absolute error on the rest where the object suits the cell.
fn cell_loss(outputs: [f32; OUTPUTS], targets: [f32; OUTPUTS], gradient: &mut [f32; OUTPUTS]) -> f32 {
    const WEIGHT: f32 = 3.0;
    const KNEE: f32 = 0.1;
    let (score, suits) = (outputs[0], targets[0]);
    gradient[0] = math::logistic(score) - suits;
    let mut loss = score.max(0.0) + (-score.abs()).exp().ln_1p() - suits * score;
    for value in 1..OUTPUTS {
        let error = outputs[value] - targets[value];
        let distance = (error * error + KNEE * KNEE).sqrt();
        gradient[value] = WEIGHT * suits * error / distance;
        loss += WEIGHT * suits * distance;
    }
    loss
}

impl Lesson for Scenes<'_> {
    fn learn(&self, network: &Network, chunk: Chunk, pass: &mut Pass, gradient: &mut [f32]) -> f32 {
        let targets = self.load(network, chunk, pass);
        pass.forward(network);
        let (outputs, slopes) = pass.output_and_gradient(network);
        let cells = outputs.as_chunks().0.iter().zip(targets.as_chunks().0).zip(slopes.as_chunks_mut().0);
        let loss = cells.map(|((&outputs, &targets), slopes)| cell_loss(outputs, targets, slopes)).sum();
        pass.add_parameter_gradient(network, gradient);
        loss
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_loss_has_its_numerical_gradient() {
        let (outputs, targets, mut gradient) = ([-0.7, 0.3, -0.2, 0.05], [0.6, 0.1, 0.4, 0.0], [0.0; OUTPUTS]);
        cell_loss(outputs, targets, &mut gradient);
        for (index, exact) in gradient.into_iter().enumerate() {
            let loss = |step: f32| {
                cell_loss(
                    std::array::from_fn(|at| outputs[at] + if at == index { step } else { 0.0 }),
                    targets,
                    &mut [0.0; OUTPUTS],
                )
            };
            assert!(((loss(0.002) - loss(-0.002)) / 0.004 - exact).abs() < 2e-3);
        }
    }
}
