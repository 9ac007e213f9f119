use nuclet::data::Dataset;
use nuclet::nuisance::Plane;
use nuclet::random::{Draw, Random, stream};
use nuclet::{Inputs, Labels, Model, Options, Picture, Probabilities, Silent, Target, Workers};

#[derive(Default)]
pub struct Set {
    pub pictures: Vec<Picture<'static>>,
    pub labels: Vec<String>,
}

impl Set {
    /// `draw` gets each class in turn.
    pub fn new(classes: usize, each: usize, seed: u64, draw: impl Fn(usize, &mut Random) -> Picture<'static>) -> Self {
        let random = &mut stream(seed, "drawing", 0);
        let (pictures, labels) =
            (0..classes * each).map(|index| (draw(index % classes, random), (index % classes).to_string())).unzip();
        Self { pictures, labels }
    }

    pub fn train(&self, options: &Options) -> Model {
        let target = Target::Classes(Labels::new(&self.labels));
        Model::train(Dataset::new(Inputs::Pictures(&self.pictures), &target), options, &Silent).unwrap()
    }

    pub fn read(&self, model: &Model) -> Probabilities {
        model.predict_readable(&self.pictures, &Workers::default()).unwrap().0
    }

    pub fn accuracy(&self, model: &Model) -> f32 {
        let right = self
            .read(model)
            .verdicts()
            .zip(&self.labels)
            .filter(|(verdict, label)| model.labels()[verdict.class] == **label)
            .count();
        right as f32 / self.labels.len() as f32
    }
}

pub fn ignoring(list: &str, epochs: Option<usize>) -> Options {
    Options { ignore: list.parse().unwrap(), epochs, ..Options::default() }
}

pub fn grey(plane: Plane) -> Picture<'static> {
    Picture::new(plane.width, plane.height, 1, plane.values).unwrap()
}

pub fn coloured(mask: &Plane, paper: [f32; 3], ink: [f32; 3]) -> Picture<'static> {
    let pixels = mask.values.iter().flat_map(|share| [0, 1, 2].map(|c| paper[c] + share * (ink[c] - paper[c])));
    Picture::new(mask.width, mask.height, 3, pixels.collect::<Vec<f32>>()).unwrap()
}

/// Class number `class` of an alphabet of three-stroke signs, in an unsteady hand, on a 28x28 plane.
pub fn sign(class: usize, random: &mut Random) -> Plane {
    let (alphabet, mut plane) = (&mut stream(7, "alphabet", class as u64), Plane::filled([28; 2], 0.0));
    for _ in 0..3 {
        let points = [(); 3].map(|()| [(); 2].map(|()| alphabet.uniform(5.0, 22.0) + random.within(0.8)));
        plane.curve(points, random.uniform(1.8, 2.6), 1.0);
    }
    plane
}

/// Class number `class` of a family of filled shapes: polygons, stars and lobed blobs. `radius` is in pixels.
pub fn silhouette(class: usize, side: usize, centre: [f32; 2], radius: f32, angle: f32) -> Plane {
    use std::f32::consts::{PI, TAU};
    let family = &mut stream(3, "shapes", class as u64);
    let lobes = [2.0, 3.0, 4.0, 5.0].map(|order: f32| (order, family.uniform(0.0, 0.26), family.uniform(0.0, TAU)));
    let edge = |theta: f32| match class {
        0..4 => {
            let wedge = TAU / (class + 3) as f32;
            (wedge / 2.0).cos() / (theta.rem_euclid(wedge) - wedge / 2.0).cos()
        }
        4..10 => 1.0 - 0.55 * ((theta * (class - 1) as f32).rem_euclid(TAU) / PI - 1.0).abs(),
        10 => 1.0,
        _ => {
            0.62 * (1.0 + lobes.iter().map(|(order, depth, phase)| depth * (order * theta + phase).cos()).sum::<f32>())
        }
    };
    let inside = |x: f32, y: f32| f32::from(x.hypot(y) < radius * edge(y.atan2(x) - angle));
    Plane::from_fn([side; 2], |x, y| {
        let (x, y) = (x - centre[0], y - centre[1]);
        let corners = [[-0.25, -0.25], [-0.25, 0.25], [0.25, -0.25], [0.25, 0.25]];
        if x.abs().max(y.abs()) > 1.3 * radius {
            0.0
        } else {
            corners.iter().map(|[dx, dy]| inside(x + dx, y + dy)).sum::<f32>() / 4.0
        }
    })
}
