use nuclet_kernels::{available_levels, math, with_level};

use super::*;
use crate::random::stream;

fn noise(count: usize, index: u64) -> Vec<f32> {
    let mut random = stream(1, "noise", index);
    (0..count).map(|_| random.normal()).collect()
}

/// Every free parameter random, biases too.
fn network(input: Shape, stages: Vec<Stage>) -> Network {
    let mut network = Network::new(input, stages, &mut stream(1, "weights", 0)).unwrap();
    let (free, jitter) = (network.free_parameters(), noise(network.parameters.len(), 1));
    for ((parameter, free), jitter) in network.parameters_mut().iter_mut().zip(free).zip(jitter) {
        *parameter += if free { 0.1 * jitter } else { 0.0 };
    }
    network
}

fn local(filters: usize, size: usize, stride: usize, padding: usize, rectify: bool) -> Stage {
    Stage::Local(Local { filters, size, stride, padding, rectify })
}

fn ragged_nucleus(inputs: usize, activation: Activation) -> Stage {
    Stage::Nucleus(Nucleus::new([inputs, 37, 5], activation, |source, target| (source * 7 + target * 3) % 5 != 0))
}

fn cases() -> Vec<Network> {
    let picture = Shape { height: 7, width: 6, channels: 3 };
    let mut cases: Vec<Vec<Stage>> = vec![
        vec![local(6, 5, 1, 2, true), Stage::Pool(Pool::Max)],
        vec![local(16, 4, 2, 1, false), Stage::Product],
        vec![local(24, 3, 2, 0, false), Stage::Norm { rectify: true }],
        vec![
            Stage::Pool(Pool::Mean),
            Stage::Activate(Activation::Tanh),
            Stage::Norm { rectify: false },
            Stage::Nucleus(Nucleus::dense(27, 3)),
        ],
        // Winograd's method, on four tiles and on one.
        vec![local(8, 1, 1, 0, false), local(24, 3, 1, 1, true)],
        vec![local(16, 3, 2, 1, false), local(8, 3, 1, 1, false), Stage::Nucleus(Nucleus::dense(96, 60))],
        // Neighbours as one wider bank; and a map large enough to be passed in groups.
        vec![local(6, 5, 1, 3, false)],
        vec![local(400, 2, 1, 0, false), local(3, 5, 1, 0, false)],
        vec![Stage::Activate(Activation::Relu), Stage::Nucleus(Nucleus::dense(126, 100))],
        vec![Stage::Polar(Polar { harmonics: 5, rings: 12, filters: 16 })],
        vec![Stage::Nucleus(Nucleus::tiered([126, 52, 3], 20))],
    ];
    cases
        .extend([Activation::Relu, Activation::Logistic, Activation::Tanh].map(|kind| vec![ragged_nucleus(126, kind)]));
    cases.into_iter().map(|stages| network(picture, stages)).collect()
}

#[test]
fn gradients_match_numerical_ones_at_every_level() {
    const EXAMPLES: usize = 19;
    for (network, level) in
        cases().into_iter().flat_map(|case| available_levels().into_iter().map(move |level| (case.clone(), level)))
    {
        let (inputs, weights) =
            (noise(EXAMPLES * network.input.size(), 2), noise(EXAMPLES * network.output().size(), 3));
        let mut pass = Pass::default();
        let mut of_parameters = vec![0.0; network.parameters.len()];
        let of_inputs = with_level(level, || {
            pass.input(&network, EXAMPLES).copy_from_slice(&inputs);
            pass.forward(&network);
            pass.output_and_gradient(&network).1.copy_from_slice(&weights);
            pass.add_parameter_gradient(&network, &mut of_parameters);
            pass.output_and_gradient(&network).1.copy_from_slice(&weights);
            pass.input_gradient(&network).1.to_vec()
        });
        let loss = |parameter: usize, input: usize, [by_parameter, by_input]: [f32; 2]| {
            let (mut network, mut inputs) = (network.clone(), inputs.clone());
            network.parameters_mut()[parameter] += by_parameter;
            inputs[input] += by_input;
            network.run(&inputs).into_iter().zip(&weights).map(|(y, &w)| f64::from(y) * f64::from(w)).sum::<f64>()
        };
        let free: Vec<usize> =
            network.free_parameters().into_iter().enumerate().filter(|pair| pair.1).map(|pair| pair.0).collect();
        let mut random = stream(1, "probes", 0);
        for probe in 0..40 {
            let parameter = free[if probe == 0 { free.len() - 1 } else { random.below(free.len()) }];
            let input = random.below(inputs.len());
            for (direction, exact) in [([1.0, 0.0], of_parameters[parameter]), ([0.0, 1.0], of_inputs[input])] {
                // Some step is small enough to cross no kink and large enough to stand above rounding.
                let errors = [1e-2, 2e-3, 3e-4, 5e-5].map(|step: f32| {
                    let rise = loss(parameter, input, direction.map(|d| d * step))
                        - loss(parameter, input, direction.map(|d| -d * step));
                    (rise as f32 / (2.0 * step) - exact).abs() / (exact.abs() + 1.0)
                });
                assert!(
                    errors.iter().any(|&error| error < 0.02),
                    "{:?} {direction:?}: {errors:?}",
                    network.layers[0].stage
                );
            }
        }
    }
}

/// A stage by its definition, for one example.
fn plain(layer: &Layer, weights: &[f32], x: &[f32]) -> Vec<f32> {
    let (input, output) = (layer.input, layer.output);
    let at = |y: usize, x_at: usize, c: usize| {
        if y < input.height && x_at < input.width { x[(y * input.width + x_at) * input.channels + c] } else { 0.0 }
    };
    let each = |value: &dyn Fn(usize, usize, usize) -> f32| -> Vec<f32> {
        (0..output.size())
            .map(|i| value(i / output.channels / output.width, i / output.channels % output.width, i % output.channels))
            .collect()
    };
    let activate = |activation, v: f32| match activation {
        Activation::Relu => v.max(0.0),
        Activation::Logistic => 1.0 / (1.0 + (-v).exp()),
        Activation::Tanh => v.tanh(),
    };
    match &layer.stage {
        &Stage::Local(Local { filters, size, stride, padding, rectify }) => each(&|y, x, f| {
            let taps = size * size * input.channels;
            let term = |tap: usize| {
                let (dy, dx) = (tap / input.channels / size, tap / input.channels % size);
                weights[tap * filters + f]
                    * at(
                        (y * stride + dy).wrapping_sub(padding),
                        (x * stride + dx).wrapping_sub(padding),
                        tap % input.channels,
                    )
            };
            (weights[taps * filters + f] + (0..taps).map(term).sum::<f32>()).max(if rectify { 0.0 } else { f32::MIN })
        }),
        Stage::Product => each(&|y, x, c| {
            let product = at(y, x, c) * at(y, x, c + output.channels);
            product / (product.abs() + 0.1).sqrt()
        }),
        &Stage::Activate(activation) => each(&|y, x, c| activate(activation, at(y, x, c))),
        Stage::Pool(pool) => each(&|y, x, c| {
            let square = (0..4).map(|member| at(2 * y + member / 2, 2 * x + member % 2, c));
            if *pool == Pool::Max { square.fold(f32::MIN, f32::max) } else { square.sum::<f32>() / 4.0 }
        }),
        Stage::Polar(polar) => {
            let times = |[a, b]: [f32; 2], [c, d]: [f32; 2]| [a * c - b * d, a * d + b * c];
            let z = |m: usize, k: usize, shift: usize| {
                let (k, rings, filters) = (k / 8 * 8 + (k + shift) % 8, polar.rings, polar.filters);
                (0..rings).fold([0.0; 2], |sum, ring| {
                    let weight = [0, filters].map(|part| weights[(m * rings + ring) * 2 * filters + part + k]);
                    let term = times([0, rings].map(|part| x[m * 2 * rings + part + ring]), weight);
                    [sum[0] + term[0], sum[1] + term[1]]
                })
            };
            let invariant = |index: usize, k: usize| match index.checked_sub(1).map(|index| polar.products()[index]) {
                None => z(0, k, 0),
                Some([p, q]) => times(
                    times(if p == 0 { [1.0, 0.0] } else { z(p, k, 0) }, z(q, k, 1)),
                    [z(p + q, k, 2)[0], -z(p + q, k, 2)[1]],
                ),
            };
            let invariants = (0..polar.invariants())
                .map(|i| invariant(i / polar.filters / 2, i % polar.filters)[i / polar.filters % 2]);
            invariants.chain(x[polar.coefficients()..].iter().copied()).collect()
        }
        Stage::Nucleus(nucleus) => {
            let mut state = x.to_vec();
            for target in 0..nucleus.targets() {
                let heard = (0..nucleus.sources()).filter(|&source| nucleus.connects(source, target));
                let sum: f32 = heard.map(|source| state[source] * weights[source * nucleus.step() + target]).sum();
                let potential = sum + weights[nucleus.sources() * nucleus.step() + target];
                state.push(if target < nucleus.neurons() {
                    activate(nucleus.activation(), potential)
                } else {
                    potential
                });
            }
            state.split_off(nucleus.sources())
        }
        Stage::Norm { .. } => unreachable!("folded away"),
    }
}

#[test]
fn every_level_agrees_with_the_plain_definition_in_any_batch() {
    for trained in cases() {
        let inputs = noise(21 * trained.input.size(), 4);
        let network = trained.folded([inputs.clone()].into_iter());
        let by_definition = |example: &[f32]| {
            network
                .layers
                .iter()
                .fold(example.to_vec(), |x, layer| plain(layer, &network.parameters[layer.parameters.clone()], &x))
        };
        let expected: Vec<f32> = inputs.chunks(network.input.size()).flat_map(by_definition).collect();
        for level in available_levels() {
            with_level(level, || {
                let together = network.run(&inputs);
                let alone: Vec<f32> =
                    inputs.chunks(network.input.size()).flat_map(|example| network.run(example)).collect();
                assert_eq!(together, alone);
                let mut pass = Pass::default();
                pass.input(&network, 21).copy_from_slice(&inputs);
                assert_eq!(together, pass.forward(&network));
                for results in [together, trained.run(&inputs)] {
                    let error = results
                        .iter()
                        .zip(&expected)
                        .map(|(a, b)| (a - b).abs() / (1.0 + b.abs()))
                        .fold(0.0, math::max);
                    assert!(error < 1e-4, "{:?} at {level:?}: {error}", network.layers[0].stage);
                }
            });
        }
    }
}

#[test]
fn both_methods_of_convolution_multiply_less_than_the_definition() {
    let share = |side: usize, stride: usize| {
        let network = network(Shape { height: side, width: side, channels: 8 }, vec![local(8, 3, stride, 1, false)]);
        [network.multiplications(), network.work()].map(|count| count / 64)
    };
    assert_eq!([share(8, 1), share(7, 2), share(2, 1)], [[4 * 36, 64 * 9], [100, 16 * 9], [16, 4 * 9]]);
}

#[test]
fn changed_weights_are_never_read_from_a_stale_copy() {
    for mut network in cases().into_iter().filter(|case| !case.parameters.is_empty()) {
        let inputs = noise(3 * network.input.size(), 6);
        let before = network.run(&inputs);
        network.parameters_mut().iter_mut().for_each(|parameter| *parameter *= 0.5);
        assert_ne!(network.run(&inputs), before);
        assert_eq!(network.run(&inputs), network.clone().run(&inputs));
    }
}

#[test]
fn splitting_and_joining_change_nothing() {
    let network = cases().remove(0);
    let inputs = noise(2 * network.input.size(), 5);
    let (first, second) = network.split_at(1);
    assert_eq!(second.run(&first.run(&inputs)), network.run(&inputs));
    assert_eq!(first.followed_by(&second).unwrap().parameters(), network.parameters());
}

#[test]
fn stages_that_do_not_fit_are_refused() {
    let input = Shape { height: 3, width: 3, channels: 1 };
    for stage in [
        local(4, 5, 1, 0, false),
        local(usize::MAX, 3, 1, 1, false),
        Stage::Product,
        ragged_nucleus(8, Activation::Relu),
    ] {
        assert!(Network::new(input, vec![stage], &mut stream(0, "weights", 0)).is_err());
    }
}
