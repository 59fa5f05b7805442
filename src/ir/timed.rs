//! Bounded and past operators. A bound is a term that reads no state, so it may be a symbolic constant.
//!
//! Those that count steps mean what their unrolling by `X` means, on a run that ends too. Those that read a clock are
//! neither true nor false until the clock has decided them.

use super::{Modality, Op, Path, Term};

/// The states from `low` to `high` steps away, or that much of the clock's time. A negative `low` counts as zero.
#[derive(Clone, Copy, Debug)]
pub struct Window {
    pub low: Term,
    pub high: Term,
    pub clock: Option<Term>,
}

/// The operators to which all bounded and past ones reduce. No bound is negative.
#[derive(Clone, Copy, Debug)]
pub enum Timed {
    /// `body` holds `steps` from now.
    After { body: Term, steps: Term },
    /// `right` holds within `steps`, and `left` in each state before that one.
    Within { left: Term, right: Term, steps: Term },
    /// The same for a window that opens in the first state in which `clock` has gained `low`.
    /// It includes the states that follow for as long as the gain is at most `high`, and none if there is no `high`.
    Elapsed { left: Term, right: Term, low: Term, high: Option<Term>, clock: Term },
    /// There was a state `steps` ago, and `body` held in it.
    Before { body: Term, steps: Term },
    /// `right` has held, and `left` in each state after that one. `reach` limits how far back to look, in steps or,
    /// with a `clock`, in time.
    Since { left: Term, right: Term, reach: Option<Term>, clock: Option<Term> },
}

impl Term {
    pub fn as_timed(self) -> Option<Timed> {
        let Op::Temporal(_, modality) = self.op() else { return None };
        Some(match (modality, self.args()) {
            (Modality::After, &[body, steps]) => Timed::After { body, steps },
            (Modality::Within, &[left, right, steps]) => Timed::Within { left, right, steps },
            (Modality::Elapsed, &[left, right, clock, low, ref rest @ ..]) => {
                Timed::Elapsed { left, right, low, high: rest.first().copied(), clock }
            }
            (Modality::Before, &[body, steps]) => Timed::Before { body, steps },
            (Modality::Since, &[left, right, ref rest @ ..]) => {
                Timed::Since { left, right, reach: rest.first().copied(), clock: rest.get(1).copied() }
            }
            _ => return None,
        })
    }

    /// `X[delay](self)`.
    pub fn after(self, delay: Term, clock: Option<Term>) -> Term {
        match (at_least_zero(delay), clock) {
            (delay, _) if is_zero(delay) => self,
            (steps, None) => operator(Modality::After, &[self, steps]),
            (time, Some(clock)) => operator(Modality::Elapsed, &[Term::bool(true), self, clock, time]),
        }
    }

    /// `U[low, high](self, goal)`.
    pub fn until_within(self, goal: Term, window: Window) -> Term {
        let (low, high) = (at_least_zero(window.low), window.high);
        let within = |left: Term, right: Term, steps: Term| match at_least_zero(steps) {
            steps if is_zero(steps) => right,
            steps => operator(Modality::Within, &[left, right, steps]),
        };
        let holds = match window.clock {
            Some(clock) => operator(Modality::Elapsed, &[self, goal, clock, low, at_least_zero(high)]),
            None => self.leading_up_to(low, within) & within(self, goal, high - low).after(low, None),
        };
        at_most(low, high) & holds
    }

    /// `F[low, high](self)`.
    pub fn eventually_within(self, window: Window) -> Term {
        Term::bool(true).until_within(self, window)
    }

    /// `G[low, high](self)`.
    pub fn always_within(self, window: Window) -> Term {
        !(!self).eventually_within(window)
    }

    /// `Y[steps](self)`, which is false in the first `steps` states.
    pub fn before(self, steps: Term) -> Term {
        let steps = at_least_zero(steps);
        if is_zero(steps) { self } else { operator(Modality::Before, &[self, steps]) }
    }

    /// `S[low, high](self, origin)`, or `S(self, origin)` with no window. A window with a clock must begin at zero.
    pub fn since(self, origin: Term, window: Option<Window>) -> Term {
        let Some(Window { low, high, clock }) = window else { return operator(Modality::Since, &[self, origin]) };
        let low = at_least_zero(low);
        let within = |left: Term, right: Term, steps: Term| match at_least_zero(steps) {
            steps if is_zero(steps) => right,
            steps => operator(Modality::Since, &[left, right, steps]),
        };
        let holds = match clock {
            Some(clock) => {
                assert!(is_zero(low), "a past window on a clock begins now");
                operator(Modality::Since, &[self, origin, at_least_zero(high), clock])
            }
            None => self.leading_up_to(low, within) & within(self, origin, high - low).before(low),
        };
        at_most(low, high) & holds
    }

    /// `O[low, high](self)`.
    pub fn once(self, window: Option<Window>) -> Term {
        Term::bool(true).since(self, window)
    }

    /// `H[low, high](self)`.
    pub fn historically(self, window: Option<Window>) -> Term {
        !(!self).once(window)
    }

    /// Holds in the `count` nearest states, in the direction of `within`.
    fn leading_up_to(self, count: Term, within: impl Fn(Term, Term, Term) -> Term) -> Term {
        if self.is_true() {
            return self;
        }
        at_most(count, Term::number(0)) | !within(Term::bool(true), !self, count - Term::number(1))
    }
}

fn operator(modality: Modality, args: &[Term]) -> Term {
    Term::temporal(Path::This, modality, args)
}

fn is_zero(bound: Term) -> bool {
    bound == Term::number(0)
}

/// Folds to `TRUE` where the ranges of the constants settle it.
fn at_most(low: Term, high: Term) -> Term {
    let is_certain = (high - low).bounds().low.as_ref().is_some_and(|least| !least.is_negative());
    if is_certain { Term::bool(true) } else { low.at_most(high) }
}

fn at_least_zero(bound: Term) -> Term {
    at_most(Term::number(0), bound).ite(bound, Term::number(0))
}
