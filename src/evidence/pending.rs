//! The proof checker's queries, shared out among worker processes. Each has solver contexts of its own.

use std::fs::File;
use std::io::Write;
use std::time::Duration;

use super::induction::Queries;
use super::{Checked, Obligation, Rejection};
use crate::ir::{Proof, Term};
use crate::solver::{Deadline, Worker, shared_log};

pub struct PendingCheck {
    proof: Proof,
    /// Each with the file in which it leaves a byte if its part holds.
    workers: Vec<(Worker, File)>,
}

impl PendingCheck {
    /// `None` if the workers cannot be started.
    pub fn start(obligation: Obligation, proof: Proof, jobs: usize) -> Option<PendingCheck> {
        let queries = Queries::new(obligation, &proof).ok()?;
        let fork = |part: &dyn Fn() -> Result<(), Rejection>| {
            let receipt = shared_log().ok()?;
            let worker = Worker::fork(|| _ = part().map(|()| (&receipt).write_all(&[1])));
            Some((worker.ok()?, receipt))
        };
        let mut workers = vec![fork(&|| queries.base(Deadline::NEVER))?];
        let shares = jobs.clamp(1, queries.pieces.len().max(1));
        for share in 0..shares {
            let pieces: Vec<Term> = queries.pieces.iter().copied().skip(share).step_by(shares).collect();
            workers.push(fork(&|| queries.step(&pieces, Deadline::NEVER))?);
        }
        Some(PendingCheck { proof, workers })
    }

    /// For a proof that may turn out not to be needed.
    pub fn lower_priority(&self) {
        self.workers.iter().for_each(|(worker, _)| worker.lower_priority());
    }

    /// `None` if any part fails, for whatever reason; `check_proof` can tell which.
    pub fn wait(mut self) -> Option<Checked<Proof>> {
        while !self.workers.is_empty() {
            let ended = Worker::wait_for_any(self.workers.iter().map(|(worker, _)| worker), Duration::MAX);
            if let Some(position) = ended.iter().position(|ended| *ended) {
                self.workers.swap_remove(position).1.metadata().ok().filter(|receipt| receipt.len() == 1)?;
            }
        }
        Some(Checked(self.proof))
    }
}
