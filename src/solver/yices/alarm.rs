//! Stops a Yices search at a deadline, from a thread that polls. A search with no deadline costs nothing.

use std::cell::RefCell;
use std::ffi::c_void;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use yices2::sys;

use crate::solver::Deadline;

const POLL: Duration = Duration::from_millis(3);

struct Search {
    context: *mut sys::context_t,
    deadline: Deadline,
    is_mcsat: bool,
    stopped: bool,
}

/// How `context_t` starts in Yices 2.6.4.
#[repr(C)]
struct ContextHead {
    settings: [u32; 6],
    core: *mut c_void,
}

unsafe extern "C" {
    fn stop_search(core: *mut c_void);
}

impl Search {
    /// `yices_stop_search` also breaks off the simplex solver, whose integer reasoning then aborts the process.
    /// So only the Boolean search is told, and stops at its next decision.
    fn stop(&mut self) {
        self.stopped = true;
        // SAFETY: the context is alive for as long as it is in the slot, whose lock the caller holds.
        unsafe {
            if self.is_mcsat {
                sys::yices_stop_search(self.context);
            } else {
                stop_search((*self.context.cast::<ContextHead>()).core);
            }
        }
    }
}

// SAFETY: the other thread only calls `stop`, which sets flags that are made for this.
unsafe impl Send for Search {}

type Slot = Arc<Mutex<Option<Search>>>;

/// Runs `search`, which must be a check of `context`. `None` if it was told to stop, whatever it then answered.
pub(super) fn interrupting<T>(
    context: *mut sys::context_t,
    is_mcsat: bool,
    deadline: Deadline,
    search: impl FnOnce() -> T,
) -> Option<T> {
    if deadline.remaining().is_none() {
        return Some(search());
    }
    let slot = watched_slot();
    let swap = |search| std::mem::replace(&mut *slot.lock().expect("the alarm thread does not panic"), search);
    swap(Some(Search { context, deadline, is_mcsat, stopped: false }));
    let outcome = search();
    swap(None).filter(|search| !search.stopped).map(|_| outcome)
}

fn watched_slot() -> Slot {
    thread_local! {
        // A forked worker inherits the slot but not its thread, hence the process id.
        static SLOT: RefCell<Option<(u32, Slot)>> = const { RefCell::new(None) };
    }
    let process = std::process::id();
    SLOT.with_borrow_mut(|known| {
        known.take_if(|(owner, _)| *owner != process);
        known.get_or_insert_with(|| (process, spawn_watcher())).1.clone()
    })
}

fn spawn_watcher() -> Slot {
    let slot = Slot::default();
    let watched = Arc::downgrade(&slot);
    std::thread::spawn(move || {
        while let Some(slot) = watched.upgrade() {
            if let Ok(Some(search)) = slot.lock().as_deref_mut()
                && search.deadline.check().is_err()
            {
                search.stop();
            }
            drop(slot);
            std::thread::sleep(POLL);
        }
    });
    slot
}
