//! Finished runs on disk, so that an interrupted reproduction resumes.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use nuclet::model::write_atomically;
use nuclet::{Error, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub struct Ledger {
    folder: PathBuf,
    /// Of the release and the data, so that a run on other data is never taken for this one.
    fingerprint: DefaultHasher,
}

impl Ledger {
    pub fn open(output: &Path, data: impl Hash) -> Result<Self> {
        let folder = output.join("runs");
        std::fs::create_dir_all(&folder).map_err(Error::io(&folder))?;
        let mut fingerprint = DefaultHasher::new();
        (env!("CARGO_PKG_VERSION"), data).hash(&mut fingerprint);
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
    fn a_run_is_recalled_only_for_the_same_data_and_settings() {
        let folder = tempfile::tempdir().unwrap();
        let recall = |data: &str, settings, fresh: u32| {
            Ledger::open(folder.path(), data).unwrap().recall(settings, || Ok(fresh))
        };
        let results = [recall("a", "x", 1), recall("a", "x", 2), recall("b", "x", 3), recall("a", "y", 4)];
        assert_eq!(results.map(Result::unwrap), [1, 1, 3, 4]);
    }
}
