//! The model file: a fixed header, then the model as MessagePack. `docs/model-file.md` describes it.

use std::io::Read;
use std::path::Path;

use super::{Body, FileKind, Model, write_atomically};
use crate::options::check_threshold;
use crate::{Error, Result};

pub(super) const MAGIC: &[u8; 8] = b"NUCLET\r\n";
const VERSION: u32 = 2;
/// Magic, version, checksum and length.
const HEADER: usize = 8 + 4 + 4 + 8;

impl Model {
    /// The bytes of the model file.
    pub fn to_bytes(&self) -> Vec<u8> {
        let body = rmp_serde::to_vec_named(self).expect("a model is plain data");
        let (checksum, length) = (crc32fast::hash(&body), body.len() as u64);
        [&MAGIC[..], &VERSION.to_le_bytes(), &checksum.to_le_bytes(), &length.to_le_bytes(), &body].concat()
    }

    /// Checks the bytes of a model file, so that prediction cannot fail on them later.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let damaged = |cause: &dyn std::fmt::Display| Error::ModelFile(format!("the model file is damaged: {cause}"));
        let (version, body) = checked_body(bytes)?;
        let mut model: Self = rmp_serde::from_slice(body).map_err(|error| damaged(&error))?;
        if let (1, Body::Table(table)) = (version, &mut model.body) {
            table.withdraw_p_values(&mut model.summary.notes);
        }
        model.check().map_err(|error| damaged(&error))?;
        Ok(model)
    }

    /// Writes the file atomically. It replaces an earlier model, but no other file: to force that, pass
    /// [`to_bytes`](Self::to_bytes) to [`write_atomically`].
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        FileKind::Model.check_replaceable(path.as_ref())?;
        write_atomically(path.as_ref(), &self.to_bytes())
    }

    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let read = || {
            let (mut file, mut bytes) = (std::fs::File::open(path)?, Vec::new());
            // A foreign file may be huge, so the rest is read only behind our magic.
            (&mut file).take(MAGIC.len() as u64).read_to_end(&mut bytes)?;
            if bytes == MAGIC {
                file.read_to_end(&mut bytes)?;
            }
            Ok(bytes)
        };
        Self::from_bytes(&read().map_err(Error::io(path))?)
            .map_err(|error| Error::ModelFile(format!("{}: {error}", path.display())))
    }

    fn check(&self) -> Result<()> {
        check_threshold(self.threshold)?;
        self.rendering.check()?;
        let classes = self.labels.len();
        match &self.body {
            _ if self.summary.class_counts.len() != classes => Err(Error::Data("its class counts are wrong".into())),
            Body::Table(model) if classes != 1 => model.check(classes),
            _ if classes < 2 => Err(Error::Data("it has fewer than two classes".into())),
            _ => self.reader()?.check(classes),
        }
    }
}

/// The format version and the body.
fn checked_body(bytes: &[u8]) -> Result<(u64, &[u8])> {
    let refuse = |message: &str| Err(Error::ModelFile(message.into()));
    if !bytes.iter().zip(MAGIC).all(|(a, b)| a == b) {
        return refuse("not a nuclet model file");
    }
    let Some((header, body)) = bytes.split_at_checked(HEADER) else { return refuse("the model file is cut short") };
    let number = |start: usize, end: usize| header[start..end].iter().rfold(0, |sum, &byte| sum << 8 | u64::from(byte));
    let (version, checksum, length) = (number(8, 12), number(12, 16), number(16, 24));
    if version > VERSION.into() {
        refuse(&format!("the model file has format {version}, newer than this release's {VERSION}: upgrade nuclet"))
    } else if (body.len() as u64) < length {
        refuse(&format!("the model file is cut short: {} of {length} bytes are there", body.len()))
    } else if version == 0 || checksum != u64::from(crc32fast::hash(body)) {
        refuse("the model file is damaged: its checksum is wrong")
    } else {
        Ok((version, body))
    }
}
