//! Stops a Yices search at a deadline, from a thread that polls. A search with no deadline costs nothing.

use std::cell::RefCell;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use yices2::sys;

use crate::solver::Deadline;

const POLL: Duration = Duration::from_millis(3);

struct Search {
    context: *mut sys::context_t,
    deadline: Deadline,
}

// SAFETY: the other thread only calls `yices_stop_search`, which sets a flag and is made for this.
unsafe impl Send for Search {}

type Slot = Arc<Mutex<Option<Search>>>;

/// Runs `search`, which must be a check of `context`.
pub(super) fn interrupting<T>(context: *mut sys::context_t, deadline: Deadline, search: impl FnOnce() -> T) -> T {
    if deadline.remaining().is_none() {
        return search();
    }
    let slot = watched_slot();
    let set = |search| *slot.lock().expect("the alarm thread does not panic") = search;
    set(Some(Search { context, deadline }));
    let outcome = search();
    set(None);
    outcome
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
            if let Ok(Some(search)) = slot.lock().as_deref()
                && search.deadline.check().is_err()
            {
                // SAFETY: the context is alive for as long as it is in the slot, whose lock is held.
                unsafe { sys::yices_stop_search(search.context) };
            }
            drop(slot);
            std::thread::sleep(POLL);
        }
    });
    slot
}
