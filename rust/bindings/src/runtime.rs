//! The one place that releases the GIL, answers Ctrl-C and turns errors into exceptions.

use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use mtsp_core::Error;
use mtsp_core::batch::Pool;
use pyo3::exceptions::PyKeyboardInterrupt;
use pyo3::prelude::*;

pyo3::import_exception!(mtsp.errors, InputError);
pyo3::import_exception!(mtsp.errors, ModelError);
pyo3::import_exception!(mtsp.errors, KnowledgeBaseError);
pyo3::import_exception!(mtsp.errors, MtspError);

/// The exception of `mtsp.errors` that stands for `error`.
pub fn exception(error: Error) -> PyErr {
    match error {
        Error::Input(message) => InputError::new_err(message),
        Error::Model(message) => ModelError::new_err(message),
        Error::KnowledgeBase(message) => KnowledgeBaseError::new_err(message),
        Error::Io { .. } => MtspError::new_err(error.to_string()),
        Error::Interrupted => PyKeyboardInterrupt::new_err(()),
    }
}

/// Fails after a signal, or on another thread than the main one after its caller has left.
fn check_wanted(py: Python<'_>) -> PyResult<()> {
    py.check_signals()?;
    py.import("mtsp.cancellation")?.call_method0("check").map(drop)
}

/// Runs `work` without the GIL on a pool of `threads`, and stops it when it is no longer wanted.
pub fn run<T: Send>(
    py: Python<'_>,
    threads: usize,
    work: impl FnOnce(&Pool) -> mtsp_core::Result<T> + Send,
) -> PyResult<T> {
    check_wanted(py)?;
    py.detach(|| {
        let pool = &Pool::new(threads).map_err(exception)?;
        let (sender, receiver) = channel();
        std::thread::scope(|scope| {
            // The receiver is gone only after a signal, when nobody wants the result.
            scope.spawn(move || sender.send(work(pool)).is_ok());
            loop {
                match receiver.recv_timeout(Duration::from_millis(100)) {
                    Ok(result) => return result.map_err(exception),
                    Err(RecvTimeoutError::Timeout) => {
                        Python::attach(check_wanted).inspect_err(|_| pool.stop())?;
                    }
                    // The worker panicked, and leaving the scope raises that panic here.
                    Err(RecvTimeoutError::Disconnected) => {
                        return Err(exception(Error::Interrupted));
                    }
                }
            }
        })
    })
}
