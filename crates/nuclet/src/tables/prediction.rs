//! Running a table model on rows.

use super::doubt::{Doubts, Tally};
use super::encoding::{Block, Feature, Values};
use super::{Predictor, TableModel};
use crate::data::table::{Numbers, listed};
use crate::model::Request;
use crate::{Error, Result, Table, Workers};

/// What a table model gives for some rows.
#[derive(Default)]
pub(crate) struct Predicted {
    /// Rows by classes; one value a row for a regressor.
    pub values: Vec<f64>,
    /// If rows were judged, whether each must not be sure, whatever its confidence.
    pub unsure: Vec<bool>,
    strange: Tally,
}

impl TableModel {
    /// Rows are judged only if a `threshold` for being sure is given.
    pub(crate) fn predict(&self, table: &Table, threshold: Option<f32>, request: Request) -> Result<Predicted> {
        // A genotype file has a `sex` of its own, which may be coded otherwise than the covariate was.
        let is_absent = |name: &&String| {
            table.sample_ids().is_some() && !table.covariates().any(|given| given.eq_ignore_ascii_case(name))
        };
        let absent: Vec<&String> = self.joined.iter().filter(is_absent).collect();
        if !absent.is_empty() {
            return Err(Error::Data(format!(
                "the model was trained with the covariates {}: give them with --covar",
                listed(&absent)
            )));
        }
        let values = self.schema.bind_some(table, &self.used_columns())?;
        let predicted = self.predict_rows(&values, &(0..table.rows()).collect::<Vec<_>>(), threshold, request.workers);
        predicted.strange.report(&self.schema, table, request.progress)?;
        Ok(predicted)
    }

    /// As [`predict`](Self::predict) on a copy of the array, which is made only if there may be something to report.
    pub(crate) fn predict_array(
        &self,
        numbers: &dyn Numbers,
        threshold: Option<f32>,
        request: Request,
    ) -> Result<Predicted> {
        let [rows, columns] = numbers.size();
        if columns == self.schema.fields.len() && columns == self.schema.width() {
            Table::check_size(rows, columns)?;
            let values = self.schema.bind_array(numbers, &self.used_columns());
            let predicted = self.predict_rows(&values, &(0..rows).collect::<Vec<_>>(), threshold, request.workers);
            if predicted.strange.is_slight(rows) {
                return Ok(predicted);
            }
        }
        self.predict(&Table::from_numbers(numbers)?, threshold, request)
    }

    /// For each column, whether a feature or a tree looks at it.
    pub(super) fn used_columns(&self) -> Vec<bool> {
        let trees = if let Predictor::Sum(sum) = &self.predictor { &sum.trees[..] } else { &[] };
        let branches = trees.iter().flat_map(|tree| &tree.nodes).filter(|node| node.left != 0);
        let mut used = vec![false; self.schema.fields.len() + self.features.len()];
        let inputs = self.features.iter().flat_map(Feature::columns).chain(branches.map(|node| node.input as usize));
        inputs.for_each(|input| used[input] = true);
        used.truncate(self.schema.fields.len());
        used
    }

    pub(super) fn predict_rows(
        &self,
        values: &Values,
        rows: &[usize],
        threshold: Option<f32>,
        workers: &Workers,
    ) -> Predicted {
        let blocks: Vec<&[usize]> = rows.chunks(values.block_rows()).collect();
        let predict = |block: usize| {
            let mut block = values.unfilled_block(blocks[block]);
            let mut doubts = Doubts::new(&self.schema, &block);
            if let Some(novelty) = self.novelty.as_ref().filter(|_| threshold.is_some()) {
                doubts.rule_out(novelty.are_novel(&block));
            }
            values.fill(&mut block);
            let (values, strange) = (self.predict_block(&mut block), doubts.tally());
            let unsure =
                |threshold| doubts.unsure(&self.schema, &block, &values, threshold, |block| self.predict_block(block));
            Predicted { unsure: threshold.map(unsure).unwrap_or_default(), values, strange }
        };
        let mut all = Predicted::default();
        for Predicted { values, unsure, strange } in workers.map(blocks.len(), predict) {
            all.values.extend(values);
            all.unsure.extend(unsure);
            all.strange.add(strange);
        }
        all
    }

    fn predict_block(&self, block: &mut Block) -> Vec<f64> {
        block.compute(&self.features);
        let by_row = || {
            let mut values = vec![0.0; block.features.len()];
            block.features_by_row(&mut values);
            values
        };
        let scores = match &self.predictor {
            Predictor::Sum(sum) => sum.scores(block),
            Predictor::Implicit(model) => model.outputs(&by_row()),
            Predictor::Network(network, _) => network.predict(&by_row()),
            Predictor::Polynomial(network) => network.predict(&by_row()),
        };
        self.link.apply(scores, block.rows)
    }
}
