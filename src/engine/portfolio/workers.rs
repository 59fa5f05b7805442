//! One worker for each engine, of which `jobs` run at any moment while the others are paused.
//!
//! Pausing costs an engine nothing, where interrupting its solver would lose what it has learnt. And a crash or
//! a lack of memory takes only that engine.

use std::time::{Duration, Instant};

use super::{Runner, Settings};
use crate::engine::Goal;
use crate::solver::{Deadline, Worker};

const TURN: Duration = Duration::from_millis(15);

const EARLY: Duration = Duration::from_millis(500);
const EARLY_WEIGHT: u32 = 5;

struct Seat {
    runner: Runner,
    /// Forked at its first turn.
    worker: Option<Worker>,
    served: Duration,
}

impl Seat {
    /// The lowest goes next. An engine that wins at all often wins early, so at first the weights count for little.
    fn standing(&self) -> Duration {
        let (served, weight) = (self.served + TURN, self.runner.weight);
        served.min(EARLY) / weight.max(EARLY_WEIGHT) + served.saturating_sub(EARLY) / weight
    }
}

pub(super) struct Crew<'a> {
    settings: &'a Settings,
    seats: Vec<Seat>,
}

impl<'a> Crew<'a> {
    pub fn new(settings: &'a Settings, runners: Vec<Runner>) -> Crew<'a> {
        let seat = |runner: Runner| Seat { served: Duration::from_millis(runner.member.warm_up), runner, worker: None };
        Crew { settings, seats: runners.into_iter().map(seat).collect() }
    }

    pub fn has_work(&self) -> bool {
        !self.seats.is_empty()
    }

    pub fn dismiss(&mut self, is_done: impl Fn(u8) -> bool) {
        self.seats.retain(|seat| !is_done(seat.runner.number));
    }

    /// Gives a turn to those who have had the least for their weight. Returns the engines that are gone,
    /// each with what to tell the user unless it left word in the log.
    pub fn work(&mut self, goal: &Goal) -> Vec<(u8, String)> {
        self.seats.sort_by_key(Seat::standing);
        let turns = self.settings.jobs.min(self.seats.len());
        let (active, waiting) = self.seats.split_at_mut(turns);
        waiting.iter_mut().filter_map(|seat| seat.worker.as_mut()).for_each(|worker| worker.set_paused(true));
        let loss =
            |seat: &Seat, what: &str| (seat.runner.number, format!("the engine `{}` {what}", seat.runner.member.name));
        for seat in active.iter_mut() {
            match &mut seat.worker {
                Some(worker) => worker.set_paused(false),
                None => match Worker::fork(|| seat.runner.run(goal, Deadline::NEVER)) {
                    Ok(worker) => seat.worker = Some(worker),
                    Err(error) => return vec![loss(seat, &format!("could not start: {error}"))],
                },
            }
        }
        let start = Instant::now();
        let ended = Worker::wait_for_any(active.iter().filter_map(|seat| seat.worker.as_ref()), TURN);
        let mut losses = Vec::new();
        for (seat, ended) in active.iter_mut().zip(ended) {
            seat.served += start.elapsed();
            if ended {
                losses.push(loss(seat, "was killed"));
            } else if seat.worker.as_ref().and_then(Worker::resident_bytes) > Some(self.settings.memory) {
                losses.push(loss(seat, "ran out of memory"));
            }
        }
        losses
    }
}
