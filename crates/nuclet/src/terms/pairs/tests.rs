//! The scan against one pair at a time, and its gains against plain sums.

use nuclet_kernels::{available_levels, with_level};

use super::*;
use crate::Workers;
use crate::random::{Draw, stream};
use crate::terms::tests::{run, with_inputs};

const ROWS: usize = 1500;

/// Flags, genotypes, categories and numbers, with residuals that hold a product of two genotypes.
fn table() -> (Vec<Vec<f32>>, Vec<f32>) {
    let random = &mut stream(3, "pairs", 0);
    let levels = |column: usize| [3, 3, 3, 2, 6, 50][column % 6];
    let columns: Vec<Vec<f32>> =
        (0..420).map(|column| (0..ROWS).map(|_| random.below(levels(column)) as f32).collect()).collect();
    let mut slopes: Vec<f32> =
        (0..ROWS).map(|row| random.normal() + 0.4 * (columns[1][row] - 1.0) * (columns[300][row] - 1.0)).collect();
    let mean = slopes.iter().sum::<f32>() / ROWS as f32;
    slopes.iter_mut().for_each(|slope| *slope -= mean);
    (columns, slopes)
}

#[test]
fn screening_loses_no_best_partner_at_any_level() {
    let ((columns, slopes), workers) = (table(), Workers::serial());
    with_inputs(&columns, |inputs| {
        let layout = Layout::new(inputs, &slopes, 5.0);
        let tiles = Tile::all(&layout, &workers);
        let bands = Band::all(&tiles, &layout, &workers);
        let order: Vec<u32> = tiles.iter().flat_map(|tile| tile.columns.clone()).collect();
        let best = |own: usize| {
            order[..own]
                .iter()
                .filter_map(|&other| layout.best_product(order[own], other))
                .max_by(|a, b| a.0.total_cmp(&b.0))
        };
        let wanted: Vec<Pair> = (0..order.len()).filter_map(best).filter(|pair| pair.0 > 5.0).collect();
        assert!(wanted.len() > 200);
        for level in available_levels() {
            assert_eq!(with_level(level, || best_partners(&layout, &tiles, &bands, &places(&tiles), 1)), wanted);
        }
    });
}

#[test]
fn the_best_pair_has_its_plain_gain_and_parts_merge_to_the_whole() {
    let ((columns, slopes), workers) = (table(), Workers::default());
    with_inputs(&columns, |inputs| {
        let whole = scan(inputs, &slopes, [0, 1], run(&workers)).unwrap();
        let (gain, pair) = whole[0];
        assert_eq!(pair.map(|choice| (choice.column, inputs.factor(choice).test())), [(1, None), (300, None)]);
        let parts: Vec<f32> = inputs.evaluate(&inputs.factors(&pair)).iter().zip(&slopes).map(|(a, b)| a * b).collect();
        let plain = 0.5 * parts.iter().sum::<f32>().powi(2) / parts.iter().map(|part| part * part).sum::<f32>();
        assert!((gain / plain - 1.0).abs() < 0.1, "{gain} for {plain}");

        for parts in [2, 7, 100] {
            let each = (0..parts).rev().flat_map(|part| scan(inputs, &slopes, [part, parts], run(&workers)).unwrap());
            assert_eq!(merge(each.collect()), whole);
        }
    });
}
