use proptest::prelude::*;

use super::*;
use crate::{available_levels, with_level};

/// Small whole numbers, so that every order of summing is exact.
fn values(count: usize, salt: usize) -> Vec<f32> {
    (0..count).map(|index| ((index * 7 + salt) * (index + salt) % 9) as f32 - 4.0).collect()
}

fn offsets(axis: Axis) -> Vec<usize> {
    (0..axis.repeats).flat_map(|repeat| axis.pattern.iter().map(move |&at| at as usize + repeat * axis.step)).collect()
}

fn reach(axis: Axis) -> usize {
    offsets(axis).into_iter().max().unwrap_or(0)
}

fn reference(left: Matrix, right: Rows, out: &mut [f32], out_rows: Axis, finish: Finish) {
    let (columns, starts) = (offsets(left.columns), offsets(right.starts));
    for (row, out_row) in offsets(left.rows).into_iter().zip(offsets(out_rows)) {
        for n in 0..right.width {
            let terms = columns.iter().enumerate().map(|(k, at)| left.values[row + at] * right.values[starts[k] + n]);
            let sum: f32 = terms.sum();
            out[out_row + n] = match finish {
                Finish::Replace => sum,
                Finish::Add => sum + out[out_row + n],
                Finish::Bias { bias, rectify: false } => sum + bias[n],
                Finish::Bias { bias, rectify: true } => (sum + bias[n]).max(0.0),
            };
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]
    #[test]
    fn every_level_agrees_with_the_plain_product(
        pattern in prop::collection::vec(0..40u32, 1..5),
        repeats in prop_oneof![1..3usize, 1..60usize],
        depth in prop_oneof![0..20usize, 380..900usize],
        width in prop_oneof![1..35usize, 1..150usize, Just(127)],
        mode in 0..4,
    ) {
        let rows = Axis::repeat(&pattern, repeats, 3);
        let left = values(reach(rows) + 2 * depth + 1, 1);
        let left = Matrix { values: &left, rows, columns: Axis::even(depth, 2) };
        let starts = Axis::repeat(&pattern, depth.div_ceil(pattern.len()), width + 1);
        let right = values(reach(starts) + width, 2);
        let right = Rows { values: &right, width, starts };
        let bias = values(width, 3);
        let finish = match mode {
            0 => Finish::Replace,
            1 => Finish::Add,
            _ => Finish::Bias { bias: &bias, rectify: mode == 3 },
        };
        let out_rows = Axis::even(rows.len(), if mode == 1 { 5 } else { width + depth % 2 });
        let before = values(reach(out_rows) + width, 4);
        let mut expected = before.clone();
        reference(left, right, &mut expected, out_rows, finish);
        for level in available_levels() {
            let mut out = before.clone();
            with_level(level, || matmul_into(left, right, &mut out, out_rows, finish));
            prop_assert_eq!(&out, &expected, "{:?}", level);
        }
    }

    #[test]
    fn a_stack_is_its_products(count in 1..5usize, rows in 1..9usize, depth in 1..9usize, width in 1..70usize) {
        let stack = Stack { count, left_step: 90, right_step: 600, out_step: 700 };
        let (left, right) = (values(count * 90, 1), values((count - 1) * 600 + depth * width, 2));
        let (mut together, mut apart) = (vec![0.0; count * 700], vec![0.0; count * 700]);
        matmul_stack(Matrix::new(&left, rows, depth), Rows::new(&right, width), &mut together, stack, Finish::Replace);
        for (index, out) in apart.chunks_mut(700).enumerate() {
            let (left, right) = (Matrix::new(&left[index * 90..], rows, depth), Rows::new(&right[index * 600..], width));
            matmul(left, right, out, Finish::Replace);
        }
        prop_assert_eq!(together, apart);
    }
}

#[test]
#[should_panic(expected = "left factor too short")]
fn a_short_slice_is_caught_before_it_is_read() {
    matmul(Matrix::new(&[0.0; 5], 2, 3), Rows::new(&[0.0; 6], 2), &mut [0.0; 4], Finish::Replace);
}
