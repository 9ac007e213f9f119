//! Export to ONNX, preparation included. `docs/export.md` describes the graphs.
//!
//! Each file restates one part of prediction in standard operators; `python/tests/test_export.py` holds the two together.

mod features;
mod graph;
mod implicit;
mod network;
mod object;
mod pictures;
mod polar;
mod prepare;
mod proto;
mod scene;
mod tables;

use graph::{Graph, MACHINE_LEARNING};
use prost::Message;
use proto::{ModelProto, OperatorSetIdProto, StringStringEntryProto};
use serde_json::json;

use crate::data::{Levels, Rendering};
use crate::model::Body;
use crate::{Error, Model, Result};

/// The versions of ONNX 1.13, the first in which every reduction takes its axes alike.
const IR_VERSION: i64 = 8;
const OPERATOR_SETS: [(&str, i64); 2] = [("", 18), (MACHINE_LEARNING, 3)];

impl Model {
    /// The bytes of an ONNX file that maps a float32 batch to this model's probabilities, or to a regressor's values.
    ///
    /// Fails with [`Error::Unsupported`] for a higher-order network.
    pub fn to_onnx(&self) -> Result<Vec<u8>> {
        let (graph, classes) = (Graph::default(), self.labels().len());
        let mut metadata = vec![("labels", json!(self.labels()).to_string())];
        metadata.extend((classes > 0).then(|| ("threshold", self.threshold().to_string())));
        let Rendering { levels, backdrop } = self.rendering();
        if self.table_model().is_none() {
            let Levels { black, white } = levels.unwrap_or(Levels::BYTE);
            metadata.extend([("black", black.to_string()), ("white", white.to_string())]);
            metadata.extend(backdrop.map(|grey| ("backdrop", grey.to_string())));
        }
        let result = match &self.body {
            Body::Robust(model) => pictures::robust(&graph, model, classes)?,
            Body::Classic(model) => pictures::classic(&graph, model, classes)?,
            Body::Table(model) => {
                metadata.extend(tables::metadata(model));
                tables::predict(&graph, model, classes)?
            }
            Body::HigherOrder(_) => return Err(higher_order()),
        };
        let graph = graph.finish(result, if classes > 0 { "probabilities" } else { "values" }, classes.max(1));
        let used = OPERATOR_SETS.into_iter().filter(|set| graph.node.iter().any(|node| node.domain == set.0));
        let entry = |(key, value): (&str, String)| StringStringEntryProto { key: key.into(), value };
        let model = ModelProto {
            ir_version: IR_VERSION,
            producer_name: "nuclet".into(),
            producer_version: env!("CARGO_PKG_VERSION").into(),
            opset_import: used.map(|(domain, version)| OperatorSetIdProto { domain: domain.into(), version }).collect(),
            graph: Some(graph),
            metadata_props: metadata.into_iter().map(entry).collect(),
        };
        if model.encoded_len() > i32::MAX as usize {
            return Err(refusal("it would pass the 2 GB that an ONNX file can hold"));
        }
        Ok(model.encode_to_vec())
    }
}

fn refusal(reason: &str) -> Error {
    Error::Unsupported(format!("this model cannot be exported: {reason}"))
}

fn higher_order() -> Error {
    refusal(
        "a higher-order network enumerates products of its inputs, which ONNX has no operator for; train the default \
         model, with the same --ignore for pictures",
    )
}
