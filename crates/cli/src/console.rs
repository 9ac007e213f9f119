//! Standard error: messages, the progress bar, and Ctrl-C.

use std::io::{IsTerminal, Write};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressStyle};
use nuclet::{Picture, PictureSource, Progress, Result};

use crate::pace::Pace;

/// Work shorter than this shows no progress.
const QUIET: Duration = Duration::from_millis(300);
/// The time between lines of progress in a log, which cannot redraw a bar.
const LOG_EVERY: Duration = Duration::from_secs(10);
/// The time that work gets to stop by itself after Ctrl-C.
const GRACE: Duration = Duration::from_secs(1);

static INTERRUPTED: AtomicBool = AtomicBool::new(false);
/// Held while a file is being replaced, so that Ctrl-C leaves no temporary one behind.
pub static WRITING: Mutex<()> = Mutex::new(());

pub struct Console {
    is_terminal: bool,
    phase: Mutex<Option<Phase>>,
}

struct Phase {
    name: String,
    started: Instant,
    logged: Instant,
    pace: Pace,
    bar: Option<ProgressBar>,
}

impl Drop for Phase {
    fn drop(&mut self) {
        self.bar.iter().for_each(ProgressBar::finish_and_clear);
    }
}

impl Console {
    pub fn new() -> Self {
        Self { is_terminal: std::io::stderr().is_terminal(), phase: Mutex::new(None) }
    }

    /// From here on Ctrl-C asks the work to stop, and ends the process if it does not.
    pub fn catch_interrupts(&self) {
        // This fails only when a handler is already set, and that one serves as well.
        let _ = ctrlc::set_handler(|| {
            INTERRUPTED.store(true, Ordering::Relaxed);
            std::thread::sleep(GRACE);
            let _no_file_is_open = WRITING.lock();
            line("error: interrupted");
            std::process::exit(130);
        });
    }

    /// Takes the bar away, before results are printed.
    pub fn clear(&self) {
        *self.phase.lock().expect("printing does not panic") = None;
    }

    pub fn say(&self, message: &str) {
        self.clear();
        line(message);
    }
}

/// Pictures that report progress as they are read.
pub struct Watched<'a> {
    pictures: &'a dyn PictureSource,
    console: &'a Console,
    read: AtomicUsize,
}

impl<'a> Watched<'a> {
    pub fn new(pictures: &'a dyn PictureSource, console: &'a Console) -> Self {
        Self { pictures, console, read: AtomicUsize::new(0) }
    }

    fn count(&self) {
        let read = self.read.fetch_add(1, Ordering::Relaxed);
        if read.is_multiple_of(self.len().div_ceil(200)) {
            self.console.advance("predicting", read, self.len());
        }
    }
}

impl PictureSource for Watched<'_> {
    fn len(&self) -> usize {
        self.pictures.len()
    }

    fn get(&self, index: usize) -> Result<Picture<'_>> {
        self.count();
        self.pictures.get(index)
    }

    fn name(&self, index: usize) -> String {
        self.pictures.name(index)
    }
}

fn line(message: &str) {
    // A closed standard error is no reason to stop.
    let _ = writeln!(std::io::stderr(), "{}", crate::text::printable(message));
}

impl Progress for Console {
    fn advance(&self, name: &str, done: usize, total: usize) {
        let mut current = self.phase.lock().expect("printing does not panic");
        current.take_if(|phase| phase.name != name);
        let now = Instant::now();
        let phase = current.get_or_insert_with(|| Phase {
            name: name.into(),
            started: now,
            logged: now,
            pace: Pace::new(done, total),
            bar: None,
        });
        let spent = now - phase.started;
        let left = phase.pace.left(spent, done, total);
        if spent < QUIET || done == 0 {
            return;
        }
        let status = || {
            let left = left.map(|left| format!(", {} left", HumanDuration(left)));
            format!("{}%{}", 100 * done / total.max(1), left.unwrap_or_default())
        };
        if self.is_terminal {
            let bar = phase.bar.get_or_insert_with(|| {
                let style =
                    ProgressStyle::with_template("{prefix} {bar:30.cyan} {msg}").expect("the template is valid");
                ProgressBar::new(total as u64).with_style(style).with_prefix(name.to_owned())
            });
            bar.set_length(total as u64);
            bar.set_position(done as u64);
            bar.set_message(status());
        } else if now - phase.logged >= LOG_EVERY {
            phase.logged = now;
            line(&format!("{name}: {}", status()));
        }
    }

    fn warn(&self, message: &str) {
        let current = self.phase.lock().expect("printing does not panic");
        let say = || line(&format!("note: {message}"));
        current.as_ref().and_then(|phase| phase.bar.as_ref()).map_or_else(say, |bar| bar.suspend(say));
    }

    fn cancelled(&self) -> bool {
        INTERRUPTED.load(Ordering::Relaxed)
    }
}
