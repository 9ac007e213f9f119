//! The networks of the default model.

use crate::Result;
use crate::network::{Local, Network, Nucleus, Polar, Shape, Stage};
use crate::prepare::harmonics::{HARMONICS, RINGS};
use crate::random::Random;

/// The choices that the ablation varies.
#[derive(Clone, Copy, Debug)]
pub struct Design {
    /// Whether the first stage's units are products, or first-order.
    pub products: bool,
    /// How many tiers the nucleus's neurons form; with one, none hears another.
    pub tiers: usize,
}

impl Default for Design {
    fn default() -> Self {
        Self { products: true, tiers: 2 }
    }
}

/// The first stage's filters, which halve the picture's sides.
fn first_filters(filters: usize, rectify: bool) -> Stage {
    Stage::Local(Local { filters, size: 4, stride: 2, padding: 1, rectify })
}

/// Product units whose factors are normalised, for inputs of little contrast or very short training.
fn normalised_products(units: usize) -> [Stage; 3] {
    [first_filters(2 * units, false), Stage::Norm { rectify: false }, Stage::Product]
}

/// Each pair is the filters and the stride of a 3x3 stage.
fn first_order(stages: &[(usize, usize)]) -> impl Iterator<Item = Stage> {
    let local = |filters, stride| Stage::Local(Local { filters, size: 3, stride, padding: 1, rectify: false });
    stages.iter().flat_map(move |&(filters, stride)| [local(filters, stride), Stage::Norm { rectify: true }])
}

fn with_nucleus(
    input: Shape,
    mut stages: Vec<Stage>,
    [neurons, tiers, outputs]: [usize; 3],
    random: &mut Random,
) -> Result<Network> {
    let features = Network::new(input, stages.clone(), &mut random.clone())?.output().size();
    stages.push(Stage::Nucleus(Nucleus::tiered([features, neurons, outputs], neurons / tiers)));
    Network::new(input, stages, random)
}

/// The default network over a frame, before training.
pub fn local_network(frame: Shape, outputs: usize, design: Design, random: &mut Random) -> Result<Network> {
    const UNITS: usize = 24;
    let mut stages = if design.products {
        vec![first_filters(2 * UNITS, false), Stage::Product]
    } else {
        vec![first_filters(UNITS, true)]
    };
    // Stages of stride 1 cost half or less, by Winograd's method.
    stages.extend(first_order(&[(48, 2), (48, 1), (48, 1), (64, 2), (64, 1)]));
    let neurons = if outputs > 64 { 256 } else { 128 };
    with_nucleus(frame, stages, [neurons, design.tiers, outputs], random)
}

/// A network small enough to learn two classes in a fraction of a second.
pub(super) fn probe_network(frame: Shape, random: &mut Random) -> Result<Network> {
    with_nucleus(
        frame,
        normalised_products(8).into_iter().chain(first_order(&[(16, 2), (16, 2)])).collect(),
        [32, 1, 3],
        random,
    )
}

/// Rotation-invariant products of an object's harmonics, before a nucleus.
pub(super) fn polar_network(inputs: usize, outputs: usize, random: &mut Random) -> Result<Network> {
    let polar = Polar { harmonics: HARMONICS, rings: RINGS, filters: 8 };
    let neurons = if outputs > 64 { 256 } else { 144 };
    with_nucleus(
        Shape::flat(inputs),
        vec![Stage::Polar(polar), Stage::Norm { rectify: false }],
        [neurons, 3, outputs],
        random,
    )
}

/// Local stages alone, so that they run over a picture of any size. Each cell sees 40x40 pixels, and cells are 8 apart.
pub(super) fn finder_network(scene: Shape, outputs: usize, random: &mut Random) -> Result<Network> {
    let last = Stage::Local(Local { filters: outputs, size: 1, stride: 1, padding: 0, rectify: false });
    let stages =
        normalised_products(16).into_iter().chain(first_order(&[(24, 2), (24, 1), (48, 2), (32, 1)])).chain([last]);
    Network::new(scene, stages.collect(), random)
}
