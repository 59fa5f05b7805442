//! The monitor of a formula with bounded or past operators: a timer for each, which runs only while it is needed.
//!
//! Demands flow down the plan, and every variable is a function of the last state and a few guessed Booleans. So a
//! timer runs in step with the counter of the model that it times, and a linear lemma ties the two.
//! One timer serves overlapping demands only if meeting one of them meets all: the earliest `F`, or the latest `G`.

use std::cmp::Reverse;

use super::Unmonitorable;
use super::plan::{Extent, Plan};
use crate::ir::{Action, Command, Interval, Map, Role, Sort, System, Term, Var};

/// The longest delay that may be needed in several states at once, which takes a Boolean for each step.
const LONGEST_REGISTER: usize = 1_000;
const MOST_VARIABLES: usize = 20_000;

type Built<T> = Result<T, Unmonitorable>;

/// In how many states of one violation a part of the plan is needed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Times {
    Once,
    Many,
}

#[derive(Default)]
pub struct Timers {
    observer: System,
    initial: Vec<(Var, Option<Term>)>,
    updates: Vec<(Var, Option<Term>)>,
    /// What the guesses so far require of this state.
    required: Vec<Term>,
    /// Each says that something is left to later states.
    owed: Vec<Term>,
    /// By what starts them: each one's length and its counter.
    countdowns: Map<Term, Vec<(Term, Term)>>,
    pub fairness: Vec<Term>,
    pub may_wait_for_ever: bool,
    reads_clock: bool,
}

impl Timers {
    /// For the runs that violate `formula`.
    pub fn new(formula: Term) -> Built<Timers> {
        let mut timers = Timers::default();
        timers.start(&Plan::against(formula)?)?;
        if timers.reads_clock && timers.may_wait_for_ever {
            return Err(Unmonitorable {
                message: "bounds on elapsed time need a formula that only finite runs can violate".into(),
                help: "bound each `F` and `U`, and state assumptions in the model",
            });
        }
        Ok(timers)
    }

    pub fn observer(&self) -> System {
        let init = Action::Command(Command::assigning(self.initial.clone(), Term::bool(true)));
        let step = Action::Command(Command::assigning(self.updates.clone(), Term::all(self.required.clone())));
        System { init, step, ..self.observer.clone() }
    }

    /// The run up to this state is a violation.
    pub fn violated(&self) -> Term {
        Term::all(self.required.iter().copied().chain(self.owed.iter().map(|owed| !*owed)))
    }

    /// Demands the plan of the first state. An until needs no flag for that: it starts out pending.
    fn start(&mut self, plan: &Plan) -> Built<()> {
        if let Plan::Until { left, right, extent: Extent::Ever { strong }, .. } = plan {
            let pending = self.variable("watching", Sort::Bool, Interval::ALL, Term::bool(true))?;
            return self.unbounded([left, right], *strong, pending, Term::bool(false), Times::Once);
        }
        let first = self.variable("first", Sort::Bool, Interval::ALL, Term::bool(true))?;
        self.update(first, Term::bool(false));
        self.demand(plan, Term::var(first), Times::Once)
    }

    /// Makes the plan hold in each state in which `when` does.
    pub(super) fn demand(&mut self, plan: &Plan, when: Term, times: Times) -> Built<()> {
        match plan {
            _ if when.is_false() => {}
            Plan::All(parts) => {
                // The longest countdown goes first, so that the others can read it.
                let mut parts = Vec::from_iter(parts);
                parts.sort_by_key(|part| Reverse(part.countdown().and_then(Term::as_number)));
                parts.into_iter().try_for_each(|part| self.demand(part, when, times))?
            }
            Plan::Any(parts) => {
                let mut open = when;
                for part in &parts[..parts.len() - 1] {
                    open = open & !self.offer(part, open, times)?;
                }
                self.demand(&parts[parts.len() - 1], open, times)?;
            }
            Plan::After(steps, body) => self.after(*steps, body, when, times)?,
            Plan::Until { left, right, release, extent } => match *extent {
                Extent::Ever { strong } => {
                    let pending = self.flag("pending")?;
                    self.unbounded([left, right], strong, pending, when, times)?
                }
                Extent::Steps(steps) if plan.countdown().is_some() => {
                    let left = self.countdown(when, steps)?;
                    self.demand(right, when | is_running(left), Times::Many)?
                }
                Extent::Steps(steps) => self.within([left, right], *release, steps, when, times)?,
                Extent::Elapsed { low, high, clock } => {
                    self.elapsed([left, right], *release, (low, high, clock), when, times)?
                }
            },
            Plan::State(_) | Plan::Before { .. } | Plan::Since { .. } | Plan::Lasted { .. } => {
                let holds = self.holds(plan, times)?;
                self.required.push(when.implies(holds));
            }
        }
        Ok(())
    }

    /// Lets the monitor take on the plan in a state in which `when` holds. The result says that it does.
    fn offer(&mut self, plan: &Plan, when: Term, times: Times) -> Built<Term> {
        if !plan.looks_ahead() {
            return self.holds(plan, times);
        }
        let taken = self.guess()? & plan.precondition();
        self.demand(plan, when & taken, times)?;
        Ok(taken)
    }

    fn after(&mut self, steps: Term, body: &Plan, when: Term, times: Times) -> Built<()> {
        let due = if times == Times::Many || steps == Term::number(1) {
            let stages = self.register(when, steps)?;
            self.owed.extend(&stages[..stages.len() - 1]);
            stages[stages.len() - 1]
        } else {
            self.countdown(when, steps)?.equals(Term::number(1)) | (when & !is_running(steps))
        };
        self.demand(body, due, times)
    }

    /// Is `steps` in the state after the latest `when`, and then falls to zero or below. Until then it is owed.
    fn countdown(&mut self, when: Term, steps: Term) -> Built<Term> {
        let shared = self.countdowns.get(&when).into_iter().flatten().find_map(|&(longer, left)| {
            (longer - steps).as_number().is_some_and(|lead| !lead.is_negative()).then(|| left - (longer - steps))
        });
        if let Some(left) = shared {
            return Ok(left);
        }
        let counter = self.counter("countdown", steps)?;
        let left = Term::var(counter);
        self.update(counter, when.ite(steps, is_running(left).ite(left - Term::number(1), Term::number(0))));
        self.owed.push(when.ite(is_running(steps), Term::number(1).less_than(left)));
        self.countdowns.entry(when).or_default().push((steps, left));
        Ok(left)
    }

    fn unbounded(
        &mut self,
        [left, right]: [&Plan; 2],
        strong: bool,
        pending: Var,
        when: Term,
        times: Times,
    ) -> Built<()> {
        let active = when | Term::var(pending);
        let goes_on = active & !self.offer(right, active, times)?;
        self.update(pending, goes_on);
        self.owed.push(goes_on);
        if strong {
            self.fairness.push(!goes_on);
        } else {
            self.may_wait_for_ever = true;
        }
        self.demand(left, goes_on, Times::Many)
    }

    /// The counter holds how many states of the window are left, this one included, or zero.
    fn within(&mut self, [left, right]: [&Plan; 2], release: bool, steps: Term, when: Term, times: Times) -> Built<()> {
        let counter = self.counter(if release { "window" } else { "deadline" }, steps)?;
        let (running, fewer) = (is_running(Term::var(counter)), Term::var(counter) - Term::number(1));
        let active = when | running;
        let remaining = if release { when.ite(steps, fewer) } else { running.ite(fewer, steps) };
        let has_more = if release {
            when.ite(is_running(steps), is_running(fewer))
        } else {
            running.ite(is_running(fewer), is_running(steps))
        };
        let goes_on = if release {
            self.demand(right, active, Times::Many)?;
            active & !self.offer(left, active, times)?
        } else {
            let goes_on = active & !self.offer(right, active, times)?;
            self.required.push(goes_on.implies(has_more));
            self.demand(left, goes_on, Times::Many)?;
            goes_on
        };
        self.update(counter, goes_on.ite(remaining, Term::number(0)));
        self.owed.push(if release { goes_on & has_more } else { goes_on });
        Ok(())
    }

    fn elapsed(
        &mut self,
        [left, right]: [&Plan; 2],
        release: bool,
        (low, high, clock): (Term, Option<Term>, Term),
        when: Term,
        times: Times,
    ) -> Built<()> {
        let opens_at_once = low == Term::number(0);
        if times == Times::Many && !opens_at_once {
            return Err(Unmonitorable {
                message: "a time window that begins later cannot be followed from many states at once".into(),
                help: "begin it at 0, or move it out of the assumption, `F` or `U` that holds it",
            });
        }
        let started = self.stamp("started", clock)?;
        let waiting = if opens_at_once { None } else { Some(self.flag("waiting")?) };
        let open = if high.is_some() { Some(self.flag("timing")?) } else { None };
        let [was_waiting, was_open] = [waiting, open].map(|flag| flag.map_or(Term::bool(false), Term::var));
        let (stamp, gain) = (Term::var(started), clock - Term::var(started));
        let in_time = high.map_or(Term::bool(false), |high| gain.at_most(high));
        let early = (when & Term::number(0).less_than(low)) | (was_waiting & gain.less_than(low));
        let inside = ((when | was_waiting) & !early) | (was_open & in_time);
        let (still_early, still_open) = if release {
            self.demand(right, inside, if high.is_some() { Times::Many } else { times })?;
            let released = self.offer(left, early | inside, times)?;
            (early & !released, inside & !released)
        } else {
            let still_open = inside & !self.offer(right, inside, times)?;
            self.required.push(if high.is_some() { was_open.implies(in_time) } else { !still_open });
            self.demand(left, early | still_open, Times::Many)?;
            (early, still_open)
        };
        // A clock may go back, so the strictest window need not be the first or the last to open.
        let is_stricter = if release { stamp.less_than(clock) } else { clock.less_than(stamp) };
        let restarts = if times == Times::Once { when } else { when & (!was_open | is_stricter) };
        self.update(started, restarts.ite(clock, stamp));
        for (flag, value) in [(waiting, still_early), (open, still_open)] {
            if let Some(flag) = flag {
                self.update(flag, value);
                self.owed.push(value);
            }
        }
        Ok(())
    }

    /// `input`, and what it was one step ago, and so on up to `steps`.
    pub(super) fn register(&mut self, input: Term, steps: Term) -> Built<Vec<Term>> {
        let length = steps.as_number().and_then(|steps| steps.to_usize()).filter(|steps| *steps <= LONGEST_REGISTER);
        let Some(length) = length else {
            return Err(Unmonitorable {
                message: format!(
                    "a delay that is followed from many states at once must be a number up to {LONGEST_REGISTER}"
                ),
                help: "begin the window at 0, or move it out of the assumption, `F` or `U` that holds it",
            });
        };
        let mut stages = vec![input];
        for at in 0..length {
            let stage = self.flag("earlier")?;
            self.update(stage, stages[at]);
            stages.push(Term::var(stage));
        }
        Ok(stages)
    }

    fn declare(&mut self, purpose: &str, sort: Sort, range: Interval, role: Role) -> Built<Var> {
        let count = self.observer.variables.len();
        if count >= MOST_VARIABLES {
            return Err(Unmonitorable::too_large(format!("it needs more than {MOST_VARIABLES} variables")));
        }
        let var = Var::create(format!("monitor_{purpose}_{count}"), sort, range, false);
        self.observer.declare(var, role, None);
        Ok(var)
    }

    fn variable(&mut self, purpose: &str, sort: Sort, range: Interval, initial: Term) -> Built<Var> {
        let var = self.declare(purpose, sort, range, Role::State)?;
        self.initial.push((var, Some(initial)));
        Ok(var)
    }

    pub(super) fn guess(&mut self) -> Built<Term> {
        self.declare("guess", Sort::Bool, Interval::ALL, Role::Input).map(Term::var)
    }

    pub(super) fn flag(&mut self, purpose: &str) -> Built<Var> {
        self.variable(purpose, Sort::Bool, Interval::ALL, Term::bool(false))
    }

    /// Starts at zero, and never passes `most`.
    pub(super) fn counter(&mut self, purpose: &str, most: Term) -> Built<Var> {
        let high = most.bounds().high.clone().map(|high| high.max(0.into()));
        self.variable(purpose, Sort::Int, Interval { low: Some(0.into()), high }, Term::number(0))
    }

    /// Holds a reading of the clock.
    pub(super) fn stamp(&mut self, purpose: &str, clock: Term) -> Built<Var> {
        self.reads_clock = true;
        let range = if clock.sort() == Sort::Int { clock.bounds().hull(&Interval::new(0, 0)) } else { Interval::ALL };
        self.variable(purpose, clock.sort(), range, Term::number(0))
    }

    pub(super) fn update(&mut self, var: Var, value: Term) {
        self.updates.push((var, Some(value)));
    }
}

pub(super) fn is_running(count: Term) -> Term {
    Term::number(0).less_than(count)
}
