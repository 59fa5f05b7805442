//! A thin safe layer over the Yices C API.
//!
//! Yices keeps its terms in one global table and is not thread-safe. Everything here hangs off a `Yices` handle,
//! and a thread that holds one has the library to itself.

mod alarm;
mod context;
mod terms;
mod words;

use std::cell::RefCell;
use std::ffi::CStr;
use std::rc::{Rc, Weak};
use std::sync::{Mutex, MutexGuard, PoisonError};

use yices2::sys;

pub use context::{Context, Model, Theories};
pub use terms::{Expr, Gate};

/// Reading a model takes time in proportion to all the terms that exist, so those of finished solvers are cleared.
const MOST_STALE_TERMS: u32 = 20_000;

/// Holds whether the library has been initialised.
static LIBRARY: Mutex<bool> = Mutex::new(false);

#[derive(Clone)]
pub struct Yices {
    _lock: Rc<MutexGuard<'static, bool>>,
}

impl Yices {
    pub fn acquire() -> Yices {
        thread_local! {
            static HELD: RefCell<Weak<MutexGuard<'static, bool>>> = const { RefCell::new(Weak::new()) };
        }
        let lock = HELD.with_borrow(Weak::upgrade).unwrap_or_else(|| {
            let mut initialised = LIBRARY.lock().unwrap_or_else(PoisonError::into_inner);
            if !std::mem::replace(&mut *initialised, true) {
                // SAFETY: the lock is held, and this runs once.
                unsafe { sys::yices_init() };
            }
            // SAFETY: the lock is held and no handle exists, so neither does a context or a model.
            unsafe {
                if sys::yices_num_terms() > MOST_STALE_TERMS {
                    sys::yices_reset();
                }
            }
            let lock = Rc::new(initialised);
            HELD.set(Rc::downgrade(&lock));
            lock
        });
        Yices { _lock: lock }
    }

    /// Describes the last error and clears it, or later calls would report it again.
    fn take_error(&self) -> String {
        // SAFETY: Yices returns a fresh C string, which is copied before it is freed.
        unsafe {
            let text = sys::yices_error_string();
            let message = CStr::from_ptr(text).to_string_lossy().into_owned();
            sys::yices_free_string(text);
            sys::yices_clear_error();
            message
        }
    }
}
