//! What happens when the core is refused memory, which Rust cannot turn into an exception.
//!
//! By default the process would abort, dump its core and leave its temporary files. Instead it says
//! why it ends, removes those files, and exits with the status of any other refusal.

use std::alloc::{GlobalAlloc, Layout, System};
use std::io::Write;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};
use std::{cell, fs, panic, thread};

use pyo3::prelude::*;

const MESSAGE: &str = "out of memory. Use smaller documents or fewer threads.";
const STATUS: i32 = 2;
/// How PyO3 and the standard library panic when there is no room for an object or a thread.
const PANICS: [&str; 2] = ["PyObject pointer is null", "failed to spawn"];

static UNFINISHED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

unsafe extern "C" {
    /// Unlike `exit`, it runs no library's handlers, which could wait for the failed thread.
    safe fn _exit(status: i32) -> !;
}

#[cold]
fn give_up() -> ! {
    static ENDING: AtomicBool = AtomicBool::new(false);
    thread_local!(static IS_ENDING: cell::Cell<bool> = const { cell::Cell::new(false) });
    // Removing a folder takes a little memory, which may be refused too.
    if !IS_ENDING.replace(true) {
        while ENDING.swap(true, Ordering::SeqCst) {
            thread::sleep(std::time::Duration::MAX);
        }
        let _ = writeln!(std::io::stderr(), "error: {MESSAGE}");
        for path in UNFINISHED.try_lock().iter().flat_map(|paths| paths.iter()) {
            let _ = fs::remove_file(path).or_else(|_| fs::remove_dir_all(path));
        }
    }
    _exit(STATUS)
}

fn granted(memory: *mut u8) -> *mut u8 {
    if memory.is_null() { give_up() } else { memory }
}

struct Checked;

#[global_allocator]
static ALLOCATOR: Checked = Checked;

// SAFETY: Each call goes unchanged to the system's allocator, and none unwinds.
unsafe impl GlobalAlloc for Checked {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: The caller's promises are those that `System` needs.
        granted(unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: As above.
        granted(unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: As above, and `memory` came from `System`.
        granted(unsafe { System.realloc(memory, layout, size) })
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        // SAFETY: As above, and `memory` came from `System`.
        unsafe { System.dealloc(memory, layout) }
    }
}

/// Says whether `path` is a temporary file or folder that must go if memory runs out.
#[pyfunction]
fn set_unfinished(path: PathBuf, unfinished: bool) {
    let mut paths = UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner);
    paths.retain(|other| *other != path);
    paths.extend(unfinished.then_some(path));
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    let usual = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        let owned = panic.payload().downcast_ref::<String>().map(String::as_str);
        let cause = owned.or(panic.payload().downcast_ref().copied()).unwrap_or_default();
        if PANICS.iter().any(|sign| cause.starts_with(sign)) { give_up() } else { usual(panic) }
    }));
    module.add("OUT_OF_MEMORY", MESSAGE)?;
    module.add_function(wrap_pyfunction!(set_unfinished, module)?)
}
