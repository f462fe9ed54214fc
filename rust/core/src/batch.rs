//! Runs documents in parallel, in a pool of explicit size, with results in document order.

use std::sync::atomic::{AtomicBool, Ordering};

use rayon::prelude::*;

use crate::{Error, Result};

/// A pool of threads and the flag that stops its work.
pub struct Pool {
    threads: rayon::ThreadPool,
    stopped: AtomicBool,
}

impl Pool {
    /// Starts `threads` threads; 0 means one for each core.
    pub fn new(threads: usize) -> Result<Self> {
        let threads = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .map_err(|error| Error::Input(format!("cannot start {threads} threads: {error}")))?;
        Ok(Self { threads, stopped: AtomicBool::new(false) })
    }

    /// Makes running and later work end with [`Error::Interrupted`].
    pub fn stop(&self) {
        self.stopped.store(true, Ordering::Relaxed);
    }

    /// Fails once [`Pool::stop`] was called. Long loops call this every so often.
    pub fn check(&self) -> Result<()> {
        if self.stopped.load(Ordering::Relaxed) { Err(Error::Interrupted) } else { Ok(()) }
    }

    /// Runs `work` on one of the pool's threads.
    pub fn install<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        self.threads.install(work)
    }

    /// Calls `work` with each of `0..count`, and returns the results in that order.
    pub fn map<T: Send>(
        &self,
        count: usize,
        work: impl Fn(usize) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        self.install(|| {
            let items = (0..count).into_par_iter().with_max_len(1);
            items.map(|item| self.check().and_then(|()| work(item))).collect()
        })
    }
}
