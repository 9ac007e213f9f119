//! Running any picture model over a set of pictures.

use super::Probabilities;
use crate::{Error, Picture, PictureSource, Result, Workers};

/// Pictures that one thread takes at a time: whole passes for most networks.
const CHUNK: usize = 96;

/// A model that turns pictures into probabilities.
pub(crate) trait Reader: Sync {
    /// One row of probabilities for each picture. Each is dropped before the next is taken, since it may be huge.
    ///
    /// A model that takes many views of a picture may share them among `workers`.
    fn read(&self, pictures: &mut dyn Iterator<Item = Picture>, workers: &Workers) -> Vec<f32>;

    fn inspect(&self, picture: &Picture) -> Inspection;

    /// Whether it learned a class of pictures of one flat colour, such as an empty tray.
    fn knows_blank(&self) -> bool;

    /// After loading: whether the parts fit together, so that reading cannot panic.
    fn check(&self, classes: usize) -> Result<()>;
}

/// A look inside one prediction.
#[derive(Clone, Debug)]
pub struct Inspection {
    /// The picture after the model's preparation.
    pub seen: Picture<'static>,
    /// For each pixel of `seen`, from 0 to 1, how much it moves the chosen class; absent for models without gradients.
    pub influence: Option<Vec<f32>>,
}

/// Unreadable pictures get even probabilities, as do blank ones unless they are a class; the unreadable ones are listed.
pub(crate) fn read_all(
    reader: &dyn Reader,
    classes: usize,
    pictures: &dyn PictureSource,
    workers: &Workers,
) -> (Vec<f32>, Vec<(usize, Error)>) {
    let count = pictures.len();
    // A few pictures may be large ones, and are then worth spreading over the threads.
    let chunk = if count > 1 { count.div_ceil(2 * workers.threads()).min(CHUNK) } else { 1 };
    let spare = if count > 1 { &Workers::serial() } else { workers };
    let chunks = workers.map(count.div_ceil(chunk), |piece| {
        let indices = piece * chunk..count.min((piece + 1) * chunk);
        let mut unreadable = Vec::new();
        let mut rows = Vec::with_capacity(chunk);
        let mut shown = indices.clone().filter_map(|index| {
            let picture = pictures.get(index).map_err(|error| unreadable.push((index, error))).ok()?;
            (reader.knows_blank() || !picture.is_blank()).then(|| rows.push(index - indices.start)).map(|()| picture)
        });
        let read = reader.read(&mut shown, spare);
        let mut values = vec![Probabilities::even(classes); indices.len() * classes];
        for (row, read) in rows.into_iter().zip(read.chunks_exact(classes)) {
            values[row * classes..][..classes].copy_from_slice(read);
        }
        (values, unreadable)
    });
    let (values, unreadable): (Vec<_>, Vec<_>) = chunks.into_iter().unzip();
    (values.concat(), unreadable.into_iter().flatten().collect())
}
