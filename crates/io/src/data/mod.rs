//! Opening labelled examples of any kind.

mod arrays;
mod folders;
mod label_columns;
mod matching;
mod options;
mod parts;
mod sheet;
mod spelling;

use std::path::{Path, PathBuf};

use nuclet::data::{Chain, Dataset};
use nuclet::{Error, Inputs, Labels, PictureSource, Progress, Result, Table, Target, Workers};
pub use options::{ArrayOptions, DataOptions, Purpose, TrainingData};
pub(crate) use spelling::merged;
pub use spelling::respelled;

use crate::array::{ArrayFile, is_array_file};
use crate::picture::PictureFiles;
use crate::table::{Labelled, SampleFiles};
use crate::{Naming, table};

/// Examples without their labels.
pub enum Examples {
    Pictures(Box<dyn PictureSource + Send>),
    Table(Table),
}

impl Examples {
    pub fn inputs(&self) -> Inputs<'_> {
        match self {
            Self::Pictures(pictures) => Inputs::Pictures(&**pictures),
            Self::Table(table) => Inputs::Table(table),
        }
    }
}

/// Labelled examples. Picture files are decoded only when a model asks for them.
pub struct Data {
    pub examples: Examples,
    pub target: Target,
    pub groups: Option<Labels>,
}

/// The reader that a path needs.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Holding {
    PictureFiles,
    Array,
    Table,
}

impl Holding {
    pub(crate) fn of(path: &Path) -> Result<Self> {
        let is_file = path.metadata().map_err(Error::io(path))?.is_file();
        Ok(match is_file {
            true if is_array_file(path) => Self::Array,
            _ if table::is_table(path) => Self::Table,
            _ => Self::PictureFiles,
        })
    }
}

impl Data {
    /// Opens folders and picture files, array files, or one table. Choices made for the user go to `progress`.
    pub fn open(
        paths: &[PathBuf],
        options: &DataOptions,
        purpose: Purpose,
        workers: &Workers,
        progress: &dyn Progress,
    ) -> Result<Self> {
        let (mut parts, mut picture_paths) = (Vec::new(), Vec::new());
        for path in paths {
            match Holding::of(path)? {
                Holding::PictureFiles | Holding::Array if options.samples.any() => return Err(SampleFiles::misplaced()),
                Holding::PictureFiles => picture_paths.push(path.as_path()),
                _ if options.labels.is_some() && paths.len() > 1 => {
                    return Err(Error::Options("--labels goes with picture files, or with a single array".into()));
                }
                Holding::Array => parts.push(arrays::open(path, options, purpose, progress)?),
                Holding::Table if options.labels.is_some() => {
                    return Err(Error::Options("a table holds its own labels: name their column with --target".into()));
                }
                Holding::Table => {
                    let labelled = table::read_labelled(path, &options.samples, &options.roles(), purpose.model())?;
                    parts.push(Self::of_table(labelled, progress));
                }
            }
        }
        if options.array.any() && parts.is_empty() {
            return Err(Error::Options("--shape and --transpose are for arrays, but the data is picture files".into()));
        }
        if !picture_paths.is_empty() {
            parts.push(folders::open(&picture_paths, options, purpose, progress)?);
        }
        let mut data = Self::join(parts)?;
        if let (Target::Classes(labels), Examples::Pictures(_)) = (&mut data.target, &data.examples) {
            let mut notes = Vec::new();
            *labels =
                purpose.model().map_or_else(|| merged(labels, &mut notes), |model| respelled(labels, model.labels()));
            notes.iter().for_each(|note| progress.warn(note));
        }
        match &data.examples {
            Examples::Pictures(_) if options.asks_for_table() => Err(Error::Options(
                "--columns, --drop, --task and --as-table are for tables, but the data is pictures".into(),
            )),
            Examples::Pictures(_) if options.skip_unreadable => data.readable(workers, progress),
            _ => Ok(data),
        }
    }

    pub fn of_pictures(pictures: Box<dyn PictureSource + Send>, labels: Labels, groups: Option<Labels>) -> Self {
        Self { examples: Examples::Pictures(pictures), target: Target::Classes(labels), groups }
    }

    fn of_table(labelled: Labelled, progress: &dyn Progress) -> Self {
        labelled.notes.iter().for_each(|note| progress.warn(note));
        Self { examples: Examples::Table(labelled.inputs), target: labelled.target, groups: labelled.groups }
    }

    pub fn dataset(&self) -> Dataset<'_> {
        Dataset { inputs: self.examples.inputs(), target: &self.target, groups: self.groups.as_ref() }
    }

    /// The pictures and their classes, unless the data is a table.
    pub fn pictures(&self) -> Result<(&dyn PictureSource, &Labels)> {
        match (&self.examples, &self.target) {
            (Examples::Pictures(pictures), Target::Classes(labels)) => Ok((&**pictures, labels)),
            _ => Err(not_pictures()),
        }
    }

    /// Several sets of pictures as one. Where only some have groups, each other picture is a group of its own.
    pub fn join(mut parts: Vec<Self>) -> Result<Self> {
        if parts.len() <= 1 {
            return parts.pop().ok_or_else(|| Error::Data("there is no data".into()));
        }
        let grouped = parts.iter().any(|part| part.groups.is_some());
        let (mut chain, mut labels, mut groups) = (Chain::default(), Vec::new(), Vec::new());
        for part in parts {
            let (Examples::Pictures(pictures), Target::Classes(classes)) = (part.examples, part.target) else {
                return Err(Error::Data("a table must be the only data: join tables into one file first".into()));
            };
            for example in 0..classes.len() {
                let alone = || format!("picture {}", labels.len());
                groups.push(part.groups.as_ref().map_or_else(alone, |named| named.name_of(example).to_owned()));
                labels.push(classes.name_of(example).to_owned());
            }
            chain.push(pictures);
        }
        Ok(Self::of_pictures(Box::new(chain), Labels::new(&labels), grouped.then(|| Labels::new(&groups))))
    }

    /// Decodes every picture once, and leaves out those that fail.
    fn readable(self, workers: &Workers, progress: &dyn Progress) -> Result<Self> {
        let (Examples::Pictures(pictures), Target::Classes(labels)) = (self.examples, self.target) else {
            unreachable!("only pictures are checked");
        };
        let mut kept = Vec::new();
        for start in (0..pictures.len()).step_by(256) {
            progress.advance("checking pictures", start, pictures.len());
            if progress.cancelled() {
                return Err(Error::Cancelled);
            }
            let failures = workers.map(256.min(pictures.len() - start), |step| pictures.get(start + step).err());
            for (index, failure) in (start..).zip(failures) {
                failure.map_or_else(|| kept.push(index), |error| progress.warn(&format!("skipped {error}")));
            }
        }
        progress.warn(&format!(
            "{} of {} pictures were unreadable and skipped",
            pictures.len() - kept.len(),
            pictures.len()
        ));
        let select =
            |labels: &Labels| Labels::new(&kept.iter().map(|&index| labels.name_of(index)).collect::<Vec<_>>());
        let (labels, groups) = (select(&labels), self.groups.as_ref().map(select));
        Ok(Self::of_pictures(Box::new(Kept { pictures, kept }), labels, groups))
    }
}

/// Opens picture files, folders and arrays as one set, without labels.
pub fn open_pictures(paths: &[PathBuf], options: &ArrayOptions, progress: &dyn Progress) -> Result<Chain<'static>> {
    let mut chain = Chain::default();
    for path in paths {
        chain.push(match Holding::of(path)? {
            Holding::PictureFiles => Box::new(PictureFiles::find(path, progress)?),
            Holding::Array => options.pictures(ArrayFile::read(path)?.x).naming(path)?,
            Holding::Table => return Err(not_pictures()).naming(path),
        });
    }
    Ok(chain)
}

fn not_pictures() -> Error {
    Error::Data("pictures are needed here, but the data is a table".into())
}

/// Some pictures of a set that it owns.
struct Kept {
    pictures: Box<dyn PictureSource + Send>,
    kept: Vec<usize>,
}

impl PictureSource for Kept {
    fn len(&self) -> usize {
        self.kept.len()
    }

    fn get(&self, index: usize) -> Result<nuclet::Picture<'_>> {
        self.pictures.get(self.kept[index])
    }

    fn name(&self, index: usize) -> String {
        self.pictures.name(self.kept[index])
    }
}
