//! Running work without the interpreter's lock, while Ctrl-C, warnings and progress still reach Python.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use nuclet::{Options, Progress, Result, Workers};
use pyo3::prelude::*;

use crate::error::raise;

/// How often a waiting caller looks for signals.
const PULSE: Duration = Duration::from_millis(50);

/// Pools are kept, so that a prediction starts no threads. A forked child has none of its parent's threads, so it
/// starts its own. The lock is taken only under the interpreter's, and is therefore never held across a fork.
pub fn workers(_: Python, threads: Option<usize>) -> PyResult<&'static Workers> {
    static POOLS: Mutex<BTreeMap<(u32, Option<usize>), &Workers>> = Mutex::new(BTreeMap::new());
    Options { threads, ..Options::default() }.check().map_err(raise)?;
    Ok(lock(&POOLS).entry((std::process::id(), threads)).or_insert_with(|| Box::leak(Box::new(Workers::new(threads)))))
}

/// What passes between the work and the thread that called it.
#[derive(Default)]
pub struct Relay {
    cancelled: AtomicBool,
    notes: Mutex<Vec<String>>,
    latest: Mutex<Option<(String, usize, usize)>>,
}

impl Progress for Relay {
    fn advance(&self, phase: &str, done: usize, total: usize) {
        *lock(&self.latest) = Some((phase.into(), done, total));
    }

    fn warn(&self, message: &str) {
        lock(&self.notes).push(message.into());
    }

    fn cancelled(&self) -> bool {
        self.cancelled.load(Ordering::Relaxed)
    }
}

impl Relay {
    /// Fails if a signal handler, a warning or `progress` raises.
    fn deliver(&self, py: Python, progress: Option<&Bound<PyAny>>) -> PyResult<()> {
        py.check_signals()?;
        let (notes, latest) = (std::mem::take(&mut *lock(&self.notes)), lock(&self.latest).take());
        for note in notes {
            py.import("nuclet.errors")?.call_method1("warn", (note,))?;
        }
        progress.zip(latest).map_or(Ok(()), |(progress, latest)| progress.call1(latest).map(drop))
    }
}

/// For work that ends before anyone could press Ctrl-C.
pub fn briefly<T: Send>(py: Python, relay: &Relay, work: impl FnOnce() -> Result<T> + Send) -> PyResult<T> {
    let result = py.detach(work);
    relay.deliver(py, None)?;
    result.map_err(raise)
}

/// Python handles signals on the calling thread alone, so that one watches while another works.
pub fn watched<T: Send>(
    py: Python,
    relay: &Relay,
    progress: Option<&Bound<PyAny>>,
    work: impl FnOnce() -> Result<T> + Send,
) -> PyResult<T> {
    let (running, mut ended) = channel::<()>();
    std::thread::scope(|scope| {
        let worker = scope.spawn(move || {
            let _until_done = running;
            work()
        });
        let delivered = loop {
            let ended = &mut ended;
            let is_over = py.detach(move || ended.recv_timeout(PULSE)) != Err(RecvTimeoutError::Timeout);
            let delivered = relay.deliver(py, progress);
            if is_over || delivered.is_err() {
                break delivered;
            }
        };
        relay.cancelled.store(true, Ordering::Relaxed);
        let result = py.detach(|| worker.join()).unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        delivered.and(result.map_err(raise))
    })
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
