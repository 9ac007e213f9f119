//! What long work needs beside its data: threads, a seed, and someone to report to.

use std::num::NonZero;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock};

use rayon::prelude::*;

use crate::random::{self, Random};
use crate::{Error, Result};

/// Hears how work is going. The library itself never prints.
pub trait Progress: Sync {
    /// `done` of `total` pieces of `phase` are finished.
    fn advance(&self, _phase: &str, _done: usize, _total: usize) {}

    /// Something that the user should know, and that is not stored in the model.
    fn warn(&self, _message: &str) {}

    /// Polled many times a second; `true` ends the work with [`Error::Cancelled`].
    fn cancelled(&self) -> bool {
        false
    }
}

/// Progress that nobody hears.
pub struct Silent;

impl Progress for Silent {}

/// An owned thread pool, started on first use. The global pool would not survive a fork.
pub struct Workers {
    threads: OnceLock<usize>,
    pool: OnceLock<rayon::ThreadPool>,
}

impl Workers {
    /// `None` uses every core.
    pub fn new(threads: Option<usize>) -> Self {
        Self { threads: threads.map_or_else(OnceLock::new, |count| count.max(1).into()), pool: OnceLock::new() }
    }

    /// For work that is already one of many parallel pieces: [`map`](Self::map) stays on the calling thread.
    pub fn serial() -> Self {
        Self::new(Some(1))
    }

    pub fn threads(&self) -> usize {
        *self.threads.get_or_init(|| std::thread::available_parallelism().map_or(1, NonZero::get))
    }

    /// Runs `work` inside the pool, where rayon's parallel iterators use these threads.
    pub fn install<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        let (mut work, mut result) = (Some(work), None);
        self.enter(&mut || result = work.take().map(|work| work()));
        result.expect("the pool ran the work")
    }

    /// `work(0)`, `work(1)` and so on, in order. A single piece runs on the calling thread.
    pub fn map<T: Send>(&self, count: usize, work: impl Fn(usize) -> T + Send + Sync) -> Vec<T> {
        if count <= 1 || self.threads() == 1 {
            return (0..count).map(work).collect();
        }
        let slots: Vec<Mutex<Option<T>>> = (0..count).map(|_| Mutex::new(None)).collect();
        self.for_each(count, &|index| *slots[index].lock().expect("each slot is locked once") = Some(work(index)));
        slots.into_iter().filter_map(|slot| slot.into_inner().ok()?).collect()
    }

    // These two are not generic, so that rayon's machinery is compiled once and not for each caller.
    fn enter(&self, work: &mut (dyn FnMut() + Send)) {
        let start = || rayon::ThreadPoolBuilder::new().num_threads(self.threads()).build();
        self.pool.get_or_init(|| start().expect("the system refused to start threads")).install(work);
    }

    fn for_each(&self, count: usize, work: &(dyn Fn(usize) + Sync)) {
        self.enter(&mut || (0..count).into_par_iter().for_each(work));
    }
}

impl Default for Workers {
    fn default() -> Self {
        Self::new(None)
    }
}

/// The surroundings of one piece of seeded work.
#[derive(Clone, Copy)]
pub struct Run<'a> {
    pub seed: u64,
    pub workers: &'a Workers,
    pub progress: &'a dyn Progress,
}

impl Run<'_> {
    /// See [`random::stream`].
    pub fn stream(&self, purpose: &str, index: u64) -> Random {
        random::stream(self.seed, purpose, index)
    }

    /// As [`Workers::map`], with progress. It counts finished pieces, since threads take them in no order.
    pub fn map<T: Send>(
        &self,
        phase: &str,
        count: usize,
        work: impl Fn(usize) -> Result<T> + Send + Sync,
    ) -> Result<Vec<T>> {
        let done = AtomicUsize::new(0);
        let counted = |index: usize| {
            self.advance(phase, done.load(Ordering::Relaxed), count)?;
            work(index).inspect(|_| _ = done.fetch_add(1, Ordering::Relaxed))
        };
        self.workers.map(count, counted).into_iter().collect()
    }

    /// Reports progress, and fails if the user asked to stop.
    pub fn advance(&self, phase: &str, done: usize, total: usize) -> Result<()> {
        self.progress.advance(phase, done, total);
        if self.progress.cancelled() { Err(Error::Cancelled) } else { Ok(()) }
    }
}
