//! Standard output and the files that commands write.

use std::io::Write;
use std::path::{Path, PathBuf};

use nuclet::model::{FileKind, check_writable, write_atomically};
use nuclet::{Error, Result};
use nuclet_io::table::companions;
use serde::Serialize;

use crate::console::{Console, WRITING};

/// The forms that a command's results can take.
#[derive(clap::Args)]
pub struct Results {
    /// Print every figure as JSON
    #[arg(long)]
    json: bool,

    /// Also write a self-contained HTML report
    #[arg(long, value_name = "FILE.html")]
    pub report: Option<PathBuf>,

    #[command(flatten)]
    replacing: Replacing,
}

impl Results {
    /// See [`Replacing::check`].
    pub fn check<'a>(&self, inputs: impl IntoIterator<Item = &'a Path>) -> Result<()> {
        self.report.as_ref().map_or(Ok(()), |report| self.replacing.check(report, FileKind::Report, inputs))
    }

    /// Writes the report if one is wanted, and prints the JSON or the text.
    pub fn deliver(
        &self,
        value: &impl Serialize,
        text: impl FnOnce() -> String,
        page: impl FnOnce() -> Result<String>,
        console: &Console,
    ) -> Result<()> {
        console.clear();
        if let Some(report) = &self.report {
            write(report, page()?.as_bytes())?;
            console.say(&format!("wrote {}", report.display()));
        }
        if self.json { print_json(value) } else { print(&text()) }
    }
}

pub fn print(text: &str) -> Result<()> {
    let mut out = std::io::stdout().lock();
    writeln!(out, "{}", text.trim_end()).and_then(|()| out.flush()).map_err(Error::io("the output".as_ref()))
}

pub fn print_json(value: &impl Serialize) -> Result<()> {
    print(&serde_json::to_string_pretty(value).expect("results are plain data"))
}

/// What an output may replace.
#[derive(Clone, Copy, clap::Args)]
pub struct Replacing {
    /// Let an output replace a file of another kind; an input is never replaced
    #[arg(long, global = true)]
    force: bool,
}

impl Replacing {
    /// Finds out before any long work that `output` can be written, and that this would destroy nothing.
    pub fn check<'a>(self, output: &Path, kind: FileKind, inputs: impl IntoIterator<Item = &'a Path>) -> Result<()> {
        check_writable(output)?;
        check_no_input(output, inputs)?;
        match kind.check_replaceable(output) {
            Err(error) if !self.force => Err(Error::Data(format!("{error} with --force"))),
            _ => Ok(()),
        }
    }
}

fn check_no_input<'a>(output: &Path, inputs: impl IntoIterator<Item = &'a Path>) -> Result<()> {
    let Ok(real) = output.canonicalize() else { return Ok(()) };
    let reads = |input: &Path| {
        let is_part = companions(input).iter().any(|part| part.canonicalize().is_ok_and(|part| part == real));
        let holds = |input: PathBuf| input == real || (real.starts_with(&input) && is_example(&real));
        is_part || input.canonicalize().is_ok_and(holds)
    };
    match inputs.into_iter().find(|input| reads(input)) {
        Some(input) => Err(Error::Data(format!(
            "{}: writing here would overwrite the input {}; choose another path",
            output.display(),
            input.display()
        ))),
        None => Ok(()),
    }
}

/// Whether two paths, which need not exist yet, name one file.
pub fn is_same(a: &Path, b: &Path) -> bool {
    let place =
        |path: &Path| Some(std::path::absolute(path).ok()?.parent()?.canonicalize().ok()?.join(path.file_name()?));
    a.canonicalize().ok().or_else(|| place(a)) == b.canonicalize().ok().or_else(|| place(b))
}

/// Whether a file inside an input folder is anything but an earlier model or report, which may be replaced.
fn is_example(file: &Path) -> bool {
    !FileKind::Model.is_at(file) && !FileKind::Report.is_at(file)
}

/// Replaces a file atomically.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    let _until_written = WRITING.lock();
    write_atomically(path, bytes)
}
