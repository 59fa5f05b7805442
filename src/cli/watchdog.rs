//! The reasons to end a run before its work is done: time, memory, a signal, and nobody left to read the results.
//!
//! Memory is sampled, so a process can pass its limit by what it takes within one tick.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use signal_hook::consts::{SIGINT, SIGTERM, SIGXFSZ};

use super::args::Common;
use crate::solver::{Deadline, Worker};

const TICK: Duration = Duration::from_millis(50);

pub struct Watchdog {
    deadline: Deadline,
    memory: u64,
    parent: Option<u32>,
    interrupted: Arc<AtomicBool>,
    sampled: Instant,
}

impl Watchdog {
    pub fn new(common: &Common) -> Watchdog {
        let interrupted = Arc::new(AtomicBool::new(false));
        for signal in [SIGINT, SIGTERM] {
            _ = signal_hook::flag::register(signal, interrupted.clone());
        }
        // Caught, this makes a write past `ulimit -f` fail like one to a full disk.
        _ = signal_hook::flag::register(SIGXFSZ, Arc::default());
        Watchdog {
            deadline: common.timeout.map_or(Deadline::NEVER, Deadline::after),
            memory: common.memory_bytes(),
            parent: common.parent,
            interrupted,
            sampled: Instant::now(),
        }
    }

    /// How long it may be until the next question.
    pub fn patience(&self) -> Duration {
        self.deadline.remaining().map_or(TICK, |left| left.min(TICK))
    }

    pub fn reason_to_stop(&mut self, is_unread: impl Fn() -> bool) -> Option<String> {
        if self.deadline.check().is_err() {
            return Some("out of time".into());
        } else if self.interrupted.load(Ordering::Relaxed) {
            return Some("interrupted".into());
        } else if self.sampled.elapsed() < TICK {
            return None;
        }
        self.sampled = Instant::now();
        // The portfolio stops its own workers at the limit itself, and can say which engine it was.
        Worker::kill_all_over(self.memory + self.memory / 8);
        if Worker::own_resident_bytes() > Some(self.memory) {
            Some(format!("ran out of memory (--memory {})", self.memory >> 20))
        } else if self.parent.is_some_and(|parent| parent != std::os::unix::process::parent_id()) {
            Some("the process that started this one has gone".into())
        } else {
            is_unread().then(|| "standard output was closed".into())
        }
    }
}
