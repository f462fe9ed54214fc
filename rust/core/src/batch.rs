//! Runs documents in parallel, in a pool of explicit size, with results in document order.

use std::cell::OnceCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rayon::prelude::*;

use crate::{Error, Result};

thread_local! {
    /// The flag of the pool that this thread belongs to.
    static STOPPED: OnceCell<Arc<AtomicBool>> = const { OnceCell::new() };
}

/// Whether this thread's pool was stopped. Work under [`Pool::map`] may then return anything.
pub fn is_stopped() -> bool {
    STOPPED.with(|flag| flag.get().is_some_and(|flag| flag.load(Ordering::Relaxed)))
}

/// A pool of threads and the flag that stops its work.
pub struct Pool {
    threads: Option<rayon::ThreadPool>,
    stopped: Arc<AtomicBool>,
}

impl Pool {
    /// Starts `threads` threads; 0 means one for each core.
    pub fn new(threads: usize) -> Result<Self> {
        let stopped = Arc::new(AtomicBool::new(false));
        let flag = stopped.clone();
        let threads = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .start_handler(move |_| STOPPED.with(|own| drop(own.set(flag.clone()))))
            .build()
            .map_err(|error| Error::Input(format!("cannot start {threads} threads: {error}")))?;
        Ok(Self { threads: Some(threads), stopped })
    }

    /// A pool of the calling thread alone, for work that is shorter than starting another.
    pub fn inline() -> Self {
        Self { threads: None, stopped: Arc::default() }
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
        match &self.threads {
            Some(threads) => threads.install(work),
            None => work(),
        }
    }

    /// Calls `work` with each of `0..count`, and returns the results in that order.
    pub fn map<T: Send>(
        &self,
        count: usize,
        work: impl Fn(usize) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        self.consume((0..count).collect(), work)
    }

    /// Calls `work` with each of `items`, and returns the results in that order.
    pub fn consume<I: Send, T: Send>(
        &self,
        items: Vec<I>,
        work: impl Fn(I) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let checked = |item| self.check().and_then(|()| work(item));
        if self.threads.is_none() {
            return items.into_iter().map(checked).collect();
        }
        let results = self.install(|| items.into_par_iter().with_max_len(1).map(checked).collect());
        self.check().and(results)
    }
}
