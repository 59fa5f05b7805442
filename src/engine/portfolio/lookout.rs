//! Bounded model checking in the background, on cores that nothing else wants, for as long as other work takes.

use super::log::{Entry, Link};
use crate::engine::{Bmc, Budget, Goal};
use crate::solver::{Deadline, Worker};

pub struct Lookout {
    worker: Worker,
    log: Link,
}

#[derive(Clone, Copy, Default)]
pub struct Sighting {
    pub safe_up_to: Option<usize>,
    /// The steps of a shortest violation.
    pub fault_at: Option<usize>,
}

impl Lookout {
    /// It stops by itself once it holds half of `memory`, which is in bytes.
    pub fn start(goal: &Goal, memory: u64) -> Option<Lookout> {
        let log = Link::open().ok()?;
        let link = log.join(0);
        let worker = Worker::fork(|| {
            let mut bmc = Bmc::new(goal);
            let budget = Budget::new(Deadline::NEVER, log.join(0));
            for depth in (0..).take_while(|_| Worker::own_resident_bytes() < Some(memory / 2)) {
                match bmc.search(depth, &budget) {
                    Ok(None) => {}
                    Ok(Some(trace)) => return link.append(&Entry::Fails { trace, shortest: true }),
                    Err(_) => return,
                }
            }
        });
        worker.ok().inspect(Worker::lower_priority).map(|worker| Lookout { worker, log })
    }

    pub fn stop(self) -> Sighting {
        drop(self.worker);
        let mut sighting = Sighting::default();
        for (_, entry) in self.log.news() {
            match entry {
                Entry::SafeUpTo(depth) => sighting.safe_up_to = Some(depth),
                Entry::Fails { trace, .. } => sighting.fault_at = Some(trace.steps()),
                _ => {}
            }
        }
        sighting
    }
}
