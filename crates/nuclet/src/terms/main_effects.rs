//! Growing the main effects, which interactions are tested beside.
//!
//! The bar is low, since leaving out a real effect could fake an interaction. What is listed must pass a test of its own.

use super::factor::{Product, Test};
use super::screen::Screen;
use super::selection::Selection;
use super::{Choice, effects, shapes};

/// The gain that one more piece of a column's effect needs, and one whose threshold was chosen freely.
const PIECE: f64 = 3.3;
const STEP: f64 = 6.0;
/// What each piece of a curve costs beyond its chance gain, so that a smooth effect is drawn smooth.
const WIGGLE: f64 = 0.4;
/// Rough gains below which a column or a shape gets no second look.
const FAINT_COLUMN: f32 = 1.5;
const FAINT_SHAPE: f64 = 3.0;
/// Columns that compete in one round.
const COLUMNS_A_ROUND: usize = 32;
/// How often a column's shape may change, so that no two moves can undo each other for ever.
const MOST_CHANGES: u8 = 12;
/// A column with more levels may get them all at once.
const SINGLY_ADDED_LEVELS: usize = 4;

impl Selection<'_> {
    /// Adds main effects and refines their shapes until nothing changes or the model is full; false if nothing changed.
    pub fn grow_main_effects(&mut self) -> bool {
        let mut has_grown = false;
        while self.has_room() && !self.progress.cancelled() && (self.add_columns() || self.refine_shapes()) {
            has_grown = true;
        }
        has_grown
    }

    /// Grows the main effects of all columns but those that yield, if there are any such.
    pub fn grow_before_yielding(&mut self) {
        let inputs = self.study.inputs;
        let waiting = || inputs.searched.iter().copied().filter(|&column| inputs.variable(column).description.yields);
        if waiting().next().is_some() {
            self.changes.extend(waiting().map(|column| (column, MOST_CHANGES)));
            self.grow_main_effects();
            self.changes.extend(waiting().map(|column| (column, 0)));
        }
    }

    /// Gives a column these pieces too.
    pub fn add_pieces(&mut self, column: u32, pieces: impl IntoIterator<Item = Product>) {
        let gap = self.study.inputs.variable(column).gap.iter().map(|gap| vec![gap.0]);
        effects::extend(self.effects.mains.entry(column).or_default(), pieces.into_iter().chain(gap));
        *self.changes.entry(column).or_default() += 1;
    }

    fn add_columns(&mut self) -> bool {
        let (inputs, slopes) = (self.study.inputs, self.null.slopes(&self.study));
        let screen = Screen::new(&self.study, &slopes, &[]);
        let is_active = |column: &u32| self.effects.mains.contains_key(column);
        // An active number grows by its shape.
        let is_open =
            |column: &u32| !(is_active(column) && inputs.variable(*column).is_continuous()) && self.may_change(*column);
        let open: Vec<u32> = inputs.searched.iter().copied().filter(is_open).collect();
        let entry =
            |column: &u32| if is_active(column) { PIECE } else { PIECE.max((inputs.choices.len() as f64).ln()) };

        let mut best = screen.best(&open, FAINT_COLUMN);
        best.extend(open.iter().filter_map(|&column| screen.gap(column)).filter(|gap| gap.0 > FAINT_COLUMN));
        best.retain(|(gain, choice)| 3.0 * f64::from(*gain) > entry(&choice.column));
        best.sort_by(|a, b| b.0.total_cmp(&a.0));
        let with_number = |&(_, choice): &(f32, Choice)| {
            let number =
                inputs.variable(choice.column).number().map(|factor| Choice { factor: factor as u32, ..choice });
            number.filter(|&number| number != choice).into_iter().chain([choice])
        };
        let candidates: Vec<Choice> = best.iter().take(COLUMNS_A_ROUND).flat_map(with_number).collect();
        let products: Vec<Product> = candidates.iter().map(|&choice| vec![inputs.factor(choice)]).collect();
        // Of two that explain the same, the line is the likelier.
        let cost = |choice: &Choice| entry(&choice.column) + f64::from(inputs.factor(*choice).test().is_some());
        let costs: Vec<f64> = candidates.iter().map(cost).collect();
        let chosen = self.null.select(&self.study, self.null.directions(&self.study, &products), &costs);

        let mut added: Vec<(u32, Vec<Product>)> = Vec::new();
        for index in chosen {
            let (column, variable) = (candidates[index].column, inputs.variable(candidates[index].column));
            let is_cut = variable.is_continuous() && (candidates[index].factor as usize) < variable.factors.len() - 1;
            if !variable.is_continuous() || added.iter().all(|other| other.0 != column) {
                let step = is_cut.then(|| shapes::step(inputs, column, &slopes)).flatten();
                added.push((column, vec![step.map_or_else(|| products[index].clone(), |step| step.0)]));
            }
        }
        let differs = |&&column: &&u32| {
            let levels = inputs.variable(column).description.levels.len();
            levels > SINGLY_ADDED_LEVELS && screen.spread(column) > block_cost(levels - 1) + entry(&column) - PIECE
        };
        if added.is_empty() {
            added.extend(open.iter().filter(differs).take(1).map(|&column| (column, shapes::levels(inputs, column))));
        }
        let has_added = !added.is_empty();
        added.into_iter().for_each(|(column, pieces)| self.add_pieces(column, pieces));
        if has_added {
            self.refit();
        }
        has_added
    }

    /// Gives each number a finer curve or one more step, where that pays.
    pub fn refine_shapes(&mut self) -> bool {
        let inputs = self.study.inputs;
        let numbers: Vec<u32> =
            self.effects.mains.keys().copied().filter(|&column| inputs.variable(column).is_continuous()).collect();
        // Where a fit is costly, several columns are shaped against the same one.
        let at_once = if self.null.fit.is_costly() { 8 } else { 1 };
        let mut has_changed = false;
        for columns in numbers.chunks(at_once) {
            if self.progress.cancelled() {
                break;
            }
            let slopes = self.null.slopes(&self.study);
            let shapes: Vec<_> =
                columns.iter().filter_map(|&column| Some((column, self.better_shape(column, &slopes)?))).collect();
            if !shapes.is_empty() {
                shapes.iter().for_each(|(column, pieces)| self.add_pieces(*column, pieces.iter().cloned()));
                self.refit();
                self.prune_steps(shapes.iter().map(|shape| shape.0));
                has_changed = true;
            }
        }
        has_changed
    }

    fn better_shape(&self, column: u32, slopes: &[f32]) -> Option<Vec<Product>> {
        let (study, inputs) = (&self.study, self.study.inputs);
        study.charge(100 * inputs.rows);
        let step = shapes::step(inputs, column, slopes).filter(|_| self.may_change(column) && self.has_room());
        let (step, _) = step.filter(|step| step.1 > FAINT_SHAPE)?;
        // The line alone is a shape too.
        let mut depths = shapes::curve(inputs, column, shapes::DEEPEST);
        depths.insert(0, shapes::line(inputs, column).into_iter().collect());
        let (mut pieces, mut ends) = (self.effects.mains[&column].clone(), Vec::new());
        let known = pieces.len();
        for depth in depths {
            effects::extend(&mut pieces, depth);
            ends.push(pieces.len() - known);
        }
        let pieces = &pieces[known..];
        let mut directions = self.null.directions(study, &[pieces, std::slice::from_ref(&step)].concat());
        let step_merit = self.null.score(study, &directions.pop()?).gain(study) - STEP;
        let gains = self.null.successive_gains(study, &directions);
        let curve = |&end: &usize| {
            let useful =
                pieces.iter().zip(&gains).take(end).filter_map(|(piece, gain)| Some((piece.clone(), (*gain)?)));
            let (pieces, gains): (Vec<Product>, Vec<f64>) = useful.unzip();
            (gains.iter().sum::<f64>() - block_cost(pieces.len()) - WIGGLE * pieces.len() as f64, pieces)
        };
        let shapes = ends.iter().map(curve).chain([(step_merit, vec![step])]);
        shapes.filter(|shape| shape.0 > 0.0).max_by(|a, b| a.0.total_cmp(&b.0)).map(|shape| shape.1)
    }

    /// Drops from each column an earlier step that its new pieces have made needless.
    fn prune_steps(&mut self, columns: impl Iterator<Item = u32>) {
        let is_needless = |piece: &Product| {
            matches!(piece[0].test(), Some(Test::Within(..))) && self.null.estimate(&self.study, piece).gain() < PIECE
        };
        let mut has_dropped = false;
        for column in columns {
            let pieces = self.effects.mains.entry(column).or_default();
            if let Some(place) = pieces[..pieces.len() - 1].iter().position(is_needless) {
                pieces.remove(place);
                has_dropped = true;
            }
        }
        if has_dropped {
            self.refit();
        }
    }

    fn may_change(&self, column: u32) -> bool {
        self.changes.get(&column).is_none_or(|&changes| changes < MOST_CHANGES)
    }
}

/// The gain that so many pieces together reach by chance less than once in a hundred times.
pub(super) fn block_cost(pieces: usize) -> f64 {
    0.5 * pieces as f64 + 1.7 * (pieces as f64).sqrt() + 1.5
}
