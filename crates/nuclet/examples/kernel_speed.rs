//! Times each heavy stage of the built-in networks on one thread, beside the machine's multiply-add peak.

use std::hint::black_box;
use std::time::Instant;

use nuclet::network::{Local, Network, Nucleus, Pass, Shape, Stage};
use nuclet::random::{Draw, stream};
use nuclet::robust::{Design, local_network};
use nuclet_kernels::fearless_simd::{dispatch, prelude::*};
use nuclet_kernels::{level, level_name};

const EXAMPLES: usize = 32;

/// The least seconds of many runs.
fn time(mut work: impl FnMut()) -> f64 {
    let (start, mut best) = (Instant::now(), f64::MAX);
    while start.elapsed().as_secs_f64() < 0.2 {
        let run = Instant::now();
        work();
        best = best.min(run.elapsed().as_secs_f64());
    }
    best
}

/// Multiply-adds a second, with every operand in a register.
#[inline(always)]
fn peak<S: Simd>(simd: S) -> f64 {
    const STEPS: usize = 10_000;
    let seconds = time(|| {
        simd.vectorize(
            #[inline(always)]
            || {
                let (mut sums, factor) =
                    (black_box([S::f32s::splat(simd, 1.0); 12]), S::f32s::splat(simd, black_box(1e-3)));
                for _ in 0..STEPS {
                    for sum in &mut sums {
                        *sum = factor.mul_add(factor, *sum);
                    }
                }
                black_box(sums);
            },
        );
    });
    (STEPS * 12 * S::f32s::LEN) as f64 / seconds
}

/// Seconds for one example: forward alone, forward in a batch, and the gradients of the weights and of the inputs.
fn seconds(network: &Network) -> [f64; 4] {
    let (mut pass, mut random) = (Pass::default(), stream(0, "inputs", 0));
    let mut gradient = nuclet_kernels::Buffer::zeros(network.parameters().len());
    let [alone, forward] = [1, EXAMPLES].map(|examples| {
        pass.input(network, examples).fill_with(|| random.normal());
        time(|| _ = pass.forward(network)) / examples as f64
    });
    let mut backward = |to_inputs: bool| {
        let work = || {
            pass.output_and_gradient(network).1.fill(0.01);
            if to_inputs {
                _ = pass.input_gradient(network)
            } else {
                pass.add_parameter_gradient(network, &mut gradient)
            }
        };
        time(work) / EXAMPLES as f64
    };
    [alone, forward, backward(false), backward(true)]
}

fn main() -> nuclet::Result<()> {
    let peak = dispatch!(level(), simd => peak(simd));
    println!(
        "{}: {:.0} GFLOP/s at the peak. Microseconds an example, and the share of the peak.\n",
        level_name(level()),
        2e-9 * peak
    );
    println!(
        "| stage | multiplications done | one example | forward | weight gradient | input gradient |\n|---|---|---|---|---|---|"
    );
    let (random, digit) = (&mut stream(0, "weights", 0), Shape { height: 28, width: 28, channels: 1 });
    let default = local_network(digit, 11, Design::default(), random)?;
    let lenet = |filters, padding| Stage::Local(Local { filters, size: 5, stride: 1, padding, rectify: true });
    let others = [
        ("LeNet", digit, lenet(6, 2)),
        ("LeNet", Shape { height: 14, width: 14, channels: 6 }, lenet(16, 0)),
        ("LeNet", Shape::flat(400), Stage::Nucleus(Nucleus::dense(400, 120))),
        (
            "paper",
            digit,
            Stage::Nucleus(Nucleus::new([784, 200, 10], nuclet::network::Activation::Logistic, |_, _| true)),
        ),
    ];
    let mut stages: Vec<_> =
        default.layers().iter().map(|layer| ("default", layer.input, layer.stage.clone())).collect();
    stages.retain(|(.., stage)| !matches!(stage, Stage::Norm { .. }));
    stages.dedup();
    for (model, input, stage) in stages.into_iter().chain(others) {
        let name = format!("{stage:?}");
        let network = Network::new(input, vec![stage], random)?;
        let cell = |seconds: f64| match network.multiplications() {
            0 => format!("{:.1}", 1e6 * seconds),
            work => format!("{:.1} ({:.0}%)", 1e6 * seconds, 100.0 * work as f64 / seconds / peak),
        };
        let kind = name.split(['(', ' ']).next().unwrap_or_default().to_lowercase();
        let (output, cells) = (network.output(), seconds(&network).map(cell).join(" | "));
        let done = (100 * network.multiplications()).checked_div(network.work()).map(|share| format!("{share}%"));
        println!("| {model} {kind}, {input} to {output} | {} | {cells} |", done.unwrap_or_default());
    }
    Ok(())
}
