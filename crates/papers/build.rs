//! Fingerprints the code that a run's result depends on, so that no finished run outlives a change to it.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

/// A crate from a registry has only the first, but there its version says which the others are.
const SOURCES: [&str; 5] = ["src", "../io/src", "../kernels/src", "../nuclet/src", "../../Cargo.lock"];

fn main() -> std::io::Result<()> {
    let mut fingerprint = DefaultHasher::new();
    env!("CARGO_PKG_VERSION").hash(&mut fingerprint);
    for source in SOURCES.into_iter().filter(|source| Path::new(source).exists()) {
        println!("cargo::rerun-if-changed={source}");
        for entry in walkdir::WalkDir::new(source).sort_by_file_name() {
            let entry = entry?;
            if entry.file_type().is_file() {
                std::fs::read(entry.path())?.hash(&mut fingerprint);
            }
        }
    }
    println!("cargo::rustc-env=NUCLET_ENGINE={:016x}", fingerprint.finish());
    Ok(())
}
