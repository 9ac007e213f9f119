//! The scan of all pairs in parts, which may run on several machines.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{TableJob, discovery};
use crate::options::require;
use crate::terms::{self, Pair, Task};
use crate::{Error, Kind, Result};

/// Parts beyond this would each spend all their time on reading the table.
const MOST_PARTS: usize = 100_000;

/// The best pairs of columns in one part of a table's pairs.
///
/// [`Model::train_with_scans`](crate::Model::train_with_scans) takes every part, and gives the model that one run gives.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PairScan {
    /// From 1.
    part: usize,
    parts: usize,
    /// A checksum of the data.
    table: u32,
    /// For each outcome.
    pairs: Vec<Vec<Pair>>,
}

impl PairScan {
    /// For a file or a message. It holds column numbers and gains, and no cell.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a scan is plain data")
    }

    pub fn from_json(json: &str) -> Result<Self> {
        serde_json::from_str(json).map_err(|error| Error::Data(not_a_scan(error)))
    }

    /// Reads a file that holds [`to_json`](Self::to_json).
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let file = BufReader::new(File::open(path).map_err(Error::io(path))?);
        serde_json::from_reader(file).map_err(|error| Error::Data(format!("{}: {}", path.display(), not_a_scan(error))))
    }
}

fn not_a_scan(cause: serde_json::Error) -> String {
    format!("this is no scan of pairs, or it is cut short: {cause}")
}

impl TableJob<'_> {
    pub(crate) fn scan(self, part: usize, parts: usize) -> Result<PairScan> {
        require(
            (1..=parts).contains(&part) && parts <= MOST_PARTS,
            "the part must be from 1 to the number of parts, which is at most 100,000",
        )?;
        require(matches!(self.options.model, Kind::Auto | Kind::Terms), "scans need --model auto or terms")?;
        self.prepare(|training, _, mut notes| {
            discovery::prepare(training, &mut notes, |prepared, _| {
                Ok(PairScan {
                    part,
                    parts,
                    table: prepared.task.fingerprint(),
                    pairs: prepared.task.scan([part - 1, parts])?,
                })
            })
        })
    }
}

/// Each outcome's pairs, if the scans are every part of this task's.
pub(super) fn merged(scans: &[PairScan], task: Task) -> Result<Vec<Vec<Pair>>> {
    let (parts, table) = (scans[0].parts, task.fingerprint());
    let mut given: Vec<usize> = scans.iter().map(|scan| scan.part).collect();
    given.sort_unstable();
    let problem = if let Some(other) =
        scans.iter().find(|scan| scan.table != table || scan.pairs.len() != task.outcomes.len())
    {
        format!("part {} was scanned with other data or options than these: scan it again", other.part)
    } else if scans.iter().any(|scan| scan.parts != parts) {
        "the scans were cut into different numbers of parts".into()
    } else if let Some(twice) = given.windows(2).find(|pair| pair[0] == pair[1]) {
        format!("part {} of the scan is there twice", twice[0])
    } else if let Some(absent) = (1..=parts).find(|part| given.binary_search(part).is_err()) {
        format!("part {absent} of {parts} of the scan is missing")
    } else {
        let of = |outcome: usize| terms::merge(scans.iter().flat_map(|scan| &scan.pairs[outcome]).copied().collect());
        return Ok((0..task.outcomes.len()).map(of).collect());
    };
    Err(Error::Data(problem))
}
