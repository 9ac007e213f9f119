//! Finished runs on disk, so that an interrupted reproduction resumes.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use nuclet::model::write_atomically;
use nuclet::{Error, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// A fingerprint of the source code, from `build.rs`.
pub const ENGINE: &str = env!("NUCLET_ENGINE");

pub struct Ledger {
    folder: PathBuf,
    /// Of the engine and the data, so that a run of other code or on other data is never taken for this one.
    fingerprint: DefaultHasher,
}

impl Ledger {
    pub fn open(output: &Path, engine: &str, data: impl Hash) -> Result<Self> {
        let folder = output.join("runs");
        std::fs::create_dir_all(&folder).map_err(Error::io(&folder))?;
        let mut fingerprint = DefaultHasher::new();
        (engine, data).hash(&mut fingerprint);
        Ok(Self { folder, fingerprint })
    }

    /// The stored result for these `settings`, or else that of `work`, which is then stored.
    pub fn recall<T: Serialize + DeserializeOwned>(
        &self,
        settings: &str,
        work: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let mut fingerprint = self.fingerprint.clone();
        settings.hash(&mut fingerprint);
        let path = self.folder.join(format!("{:016x}.json", fingerprint.finish()));
        if let Some(stored) = std::fs::read(&path).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()) {
            return Ok(stored);
        }
        let result = work()?;
        write_atomically(&path, &serde_json::to_vec(&result).expect("results are plain data"))?;
        Ok(result)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_is_recalled_only_for_the_same_engine_data_and_settings() {
        let folder = tempfile::tempdir().unwrap();
        let recall = |engine, data: &str, settings, fresh: u32| {
            Ledger::open(folder.path(), engine, data).unwrap().recall(settings, || Ok(fresh))
        };
        let runs = [
            (ENGINE, "a", "x", 1),
            (ENGINE, "a", "x", 2),
            (ENGINE, "b", "x", 3),
            (ENGINE, "a", "y", 4),
            ("changed", "a", "x", 5),
        ];
        assert_eq!(
            runs.map(|(engine, data, settings, fresh)| recall(engine, data, settings, fresh).unwrap()),
            [1, 1, 3, 4, 5]
        );
    }
}
