//! Predicting on files, a batch at a time, so that rows flow and memory stays flat.

mod display;
mod reading;
mod writer;

use std::borrow::Cow;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

pub use display::{Display, Region};
use nuclet::data::Selection;
use nuclet::model::Request;
use nuclet::{Error, Inputs, Model, Picture, PictureSource, Predictions, Progress, Result, Table, Workers};
pub use reading::Reading;
use writer::RowWriter;

use crate::array::ArrayFile;
use crate::data::Holding;
use crate::picture::{PictureFiles, Walk, is_picture_file, read_picture};
use crate::table::SampleFiles;
use crate::{ArrayOptions, Naming, table};

/// Batches grow to this many probabilities or pictures, unless they already take `PATIENCE`. Results do not depend on them.
const BATCH_VALUES: usize = 1 << 20;
const BATCH_PICTURES: usize = 3072;
const PATIENCE: Duration = Duration::from_millis(200);

#[derive(Clone, Debug, Default, clap::Args)]
pub struct PredictOptions {
    /// Add a column p_LABEL with each class's probability
    #[arg(long, conflicts_with_all = ["cells", "rows"])]
    pub probabilities: bool,

    /// The covariates that the model was trained with, joined to the genotypes by FID and IID
    #[arg(long, value_name = "FILE")]
    pub covar: Option<PathBuf>,

    #[command(flatten)]
    pub display: Display,

    #[command(flatten)]
    pub array: ArrayOptions,
}

/// Writes one row for each input under `paths`, and returns how many pictures could not be read.
///
/// An unreadable picture is reported to `progress`, and gets a row with an empty label.
pub fn write_csv(
    model: &Model,
    paths: &[PathBuf],
    options: &PredictOptions,
    out: impl Write,
    workers: &Workers,
    progress: &dyn Progress,
) -> Result<usize> {
    if model.table_model().is_some() && options.display != Display::default() {
        return Err(Error::Options(
            "--crop, --cells, --rows and --blank are for pictures, but this model reads tables".into(),
        ));
    }
    let reads_tables = model.table_model().is_some();
    if options.covar.is_some() && !(reads_tables && paths.iter().all(|path| table::is_table(path))) {
        return Err(SampleFiles::misplaced());
    }
    let with_ids = reads_tables && paths.iter().any(|path| table::is_genotypes(path));
    let id_headings = if with_ids { vec!["fid".into(), "iid".into()] } else { Vec::new() };
    let rows = RowWriter::new(out, model, options.probabilities, id_headings);
    let mut stream =
        Stream { model, options, workers, progress, rows, files: PictureFiles::default(), batch: 2, unreadable: 0 };
    // Among several pictures, as from a shell's `*`, anything else is just another file that cannot be read.
    let goes_on = paths.len() > 1 && !reads_tables;
    for path in paths {
        match Holding::of(path) {
            Ok(Holding::PictureFiles) if path.is_dir() => stream.folder(path)?,
            Ok(Holding::Array) => stream.array(path)?,
            Ok(Holding::Table) if !goes_on => stream.table_file(path)?,
            Err(error) if !goes_on => return Err(error),
            _ => stream.file(path.clone())?,
        }
    }
    stream.finish_files()?;
    if stream.unreadable == 0 {
        stream.rows.start()?;
    }
    stream.rows.flush()?;
    Ok(stream.unreadable)
}

/// Picture files at their full size, which a region's coordinates refer to.
struct InFull(PictureFiles);

impl PictureSource for InFull {
    fn len(&self) -> usize {
        self.0.len()
    }

    fn get(&self, index: usize) -> Result<Picture<'_>> {
        read_picture(&self.0.paths[index])
    }

    fn name(&self, index: usize) -> String {
        self.0.name(index)
    }
}

struct Stream<'a, W: Write> {
    model: &'a Model,
    options: &'a PredictOptions,
    workers: &'a Workers,
    progress: &'a dyn Progress,
    rows: RowWriter<'a, W>,
    /// Waiting to fill a batch.
    files: PictureFiles,
    batch: usize,
    unreadable: usize,
}

impl<W: Write> Stream<'_, W> {
    fn folder(&mut self, folder: &Path) -> Result<()> {
        let mut found = false;
        for file in Walk::new(folder)?.filter(|file| file.as_ref().map_or(true, |file| is_picture_file(file))) {
            found = true;
            match file {
                Ok(file) => self.file(file)?,
                Err(error) => self.report(&error),
            }
        }
        if !found {
            self.report(&PictureFiles::none_in(folder));
        }
        Ok(())
    }

    fn file(&mut self, path: PathBuf) -> Result<()> {
        self.files.paths.push(path);
        if self.files.len() >= self.batch { self.finish_files() } else { Ok(()) }
    }

    fn finish_files(&mut self) -> Result<()> {
        let files = std::mem::take(&mut self.files);
        match self.options.display {
            _ if files.is_empty() => Ok(()),
            display if display == Display::default() => self.pictures(&files),
            _ => self.pictures(&InFull(files)),
        }
    }

    fn array(&mut self, path: &Path) -> Result<()> {
        self.finish_files()?;
        let array = ArrayFile::read(path)?.x;
        if self.model.table_model().is_some() {
            return match array.as_numbers() {
                Some(numbers) => self
                    .model
                    .predict_array_with(&numbers, self.request())
                    .and_then(|rows| self.write_rows(rows, |_| Vec::new())),
                None => array.to_table().and_then(|table| self.table(&table)),
            }
            .naming(path);
        }
        let pictures = self.options.array.pictures(array).naming(path)?;
        let mut done = 0;
        while done < pictures.len() {
            let indices: Vec<usize> = (done..pictures.len()).take(self.batch).collect();
            self.pictures(&Selection { pictures: &*pictures, indices: &indices })?;
            done += indices.len();
        }
        Ok(())
    }

    fn request(&self) -> Request<'_> {
        Request { progress: self.progress, ..Request::new(self.workers) }
    }

    fn table_file(&mut self, path: &Path) -> Result<()> {
        let (model, covar) = (self.model.table_model(), self.options.covar.as_deref());
        self.table(&table::read_inputs(path, covar, model, self.progress)?).naming(path)
    }

    fn table(&mut self, table: &Table) -> Result<()> {
        self.finish_files()?;
        let predictions = self.model.predict_with(Inputs::Table(table), self.request())?;
        let identifier = self.model.table_model().and_then(|model| model.identifier(table));
        let identifier = identifier.filter(|&column| self.rows.carry(&table.names()[column]));
        self.write_rows(predictions, |row| match table.sample_ids() {
            Some(ids) => vec![ids[row].fid.as_deref().unwrap_or_default().into(), Cow::from(&ids[row].iid)],
            None => Vec::from_iter(identifier.map(|column| table.columns()[column].text(row))),
        })
    }

    fn write_rows<'t>(&mut self, predictions: Predictions, ids: impl Fn(usize) -> Vec<Cow<'t, str>>) -> Result<()> {
        match predictions {
            Predictions::Values(values) => {
                (0..).zip(values).try_for_each(|(row, value)| self.rows.value(&format!("{row}"), value, &ids(row)))
            }
            Predictions::Classes(probabilities) => (0..probabilities.len()).try_for_each(|row| {
                let reading = Reading::of(self.model.labels(), probabilities.verdict(row));
                self.rows.reading(&row.to_string(), &reading, probabilities.row(row), &ids(row))
            }),
        }
    }

    /// Predicts and writes one batch.
    fn pictures(&mut self, pictures: &dyn PictureSource) -> Result<()> {
        if self.progress.cancelled() {
            return Err(Error::Cancelled);
        }
        let (model, display, started) = (self.model, self.options.display, Instant::now());
        if display == Display::default() {
            let (probabilities, unreadable) = model.predict_readable(pictures, self.workers)?;
            let mut unreadable = unreadable.into_iter().peekable();
            for index in 0..pictures.len() {
                let outcome = unreadable.next_if(|failure| failure.0 == index).map_or_else(
                    || Ok((Reading::of(model.labels(), probabilities.verdict(index)), probabilities.row(index))),
                    |failure| Err(failure.1),
                );
                self.write(&pictures.name(index), outcome)?;
            }
        } else {
            let read = |index| display.read(model, &pictures.get(index)?).naming(pictures.name(index).as_ref());
            for (index, cells) in self.workers.map(pictures.len(), read).into_iter().enumerate() {
                match cells {
                    Ok((reading, cells)) => self.write(&pictures.name(index), Ok((reading, cells.row(0))))?,
                    Err(error) => self.write(&pictures.name(index), Err(error))?,
                }
            }
        }
        if pictures.len() == self.batch {
            let most = (BATCH_VALUES / model.labels().len()).min(BATCH_PICTURES);
            let wanted = if started.elapsed() < PATIENCE { most.min(2 * self.batch) } else { self.batch };
            self.batch = wanted.max(4 * self.workers.threads());
        }
        self.rows.flush()
    }

    fn write(&mut self, input: &str, outcome: Result<(Reading, &[f32])>) -> Result<()> {
        let (reading, probabilities) = outcome.inspect_err(|error| self.report(error)).unwrap_or_default();
        self.rows.reading(input, &reading, probabilities, &[])
    }

    fn report(&mut self, error: &Error) {
        self.unreadable += 1;
        self.progress.warn(&error.to_string());
    }
}
