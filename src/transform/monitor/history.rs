//! The part of the timers that looks back.
//!
//! What it yields for a plan implies the plan, and the right guesses make it true wherever a violation needs it. It
//! need not be true wherever the plan is, so only a plan's dual, and never its negation, stands for the opposite.

use super::Unmonitorable;
use super::plan::Plan;
use super::timers::{Timers, Times, is_running};
use crate::ir::Term;

impl Timers {
    /// A state formula that implies the plan.
    pub(super) fn holds(&mut self, plan: &Plan, times: Times) -> Result<Term, Unmonitorable> {
        let mut each = |parts: &[Plan]| parts.iter().map(|part| self.holds(part, times)).collect::<Result<Vec<_>, _>>();
        Ok(match plan {
            Plan::State(formula) => *formula,
            Plan::All(parts) => Term::all(each(parts)?),
            Plan::Any(parts) => Term::any(each(parts)?),
            Plan::After(..) | Plan::Until { .. } => {
                let mut promised = self.guess()?;
                if times == Times::Once {
                    let used = self.flag("used")?;
                    self.update(used, Term::var(used) | promised);
                    promised = promised & !Term::var(used);
                }
                self.demand(plan, promised, times)?;
                promised
            }
            Plan::Lasted { start, meanwhile, steps } => {
                let counter = self.counter("elapsed", *steps)?;
                let (elapsed, is_short) = (Term::var(counter), Term::var(counter).less_than(*steps));
                let lasts = *meanwhile & (*start | is_running(elapsed));
                self.update(counter, lasts.ite(is_short.ite(elapsed + Term::number(1), elapsed), Term::number(0)));
                lasts & !is_short
            }
            Plan::Before { body, steps, weak } => {
                let body = self.holds(body, times)?;
                if times == Times::Many || *steps == Term::number(1) {
                    let stages = self.register(body.negated_if(*weak), *steps)?;
                    return Ok(stages[stages.len() - 1].negated_if(*weak));
                }
                let held = self.held_exactly_before(body, *steps)?;
                if *weak { held | self.is_younger_than(*steps)? } else { held }
            }
            Plan::Since { left, right, release, reach, clock } => {
                let (left_times, right_times) = if *release { (times, Times::Many) } else { (Times::Many, times) };
                let left = self.holds(left, left_times)?.negated_if(*release);
                let right = self.holds(right, right_times)?.negated_if(*release);
                self.since(left, right, *reach, *clock)?.negated_if(*release)
            }
        })
    }

    /// Times one state at a time, of its own choosing.
    fn held_exactly_before(&mut self, body: Term, steps: Term) -> Result<Term, Unmonitorable> {
        let counter = self.counter("delay", steps)?;
        let left = Term::var(counter);
        let starts = self.guess()? & body;
        self.update(counter, is_running(left).ite(left - Term::number(1), starts.ite(steps, Term::number(0))));
        Ok(left.equals(Term::number(1)) | (body & !is_running(steps)))
    }

    /// The run has taken fewer than `steps`.
    fn is_younger_than(&mut self, steps: Term) -> Result<Term, Unmonitorable> {
        let counter = self.counter("age", steps)?;
        let is_younger = Term::var(counter).less_than(steps);
        self.update(counter, is_younger.ite(Term::var(counter) + Term::number(1), Term::var(counter)));
        Ok(is_younger)
    }

    /// Exact, as only the latest `right` matters.
    fn since(
        &mut self,
        left: Term,
        right: Term,
        reach: Option<Term>,
        clock: Option<Term>,
    ) -> Result<Term, Unmonitorable> {
        if let (Some(steps), None) = (reach, clock) {
            let counter = self.counter("recent", steps)?;
            let lasts = left & is_running(Term::var(counter));
            self.update(counter, right.ite(steps, lasts.ite(Term::var(counter) - Term::number(1), Term::number(0))));
            return Ok(right | lasts);
        }
        let held = self.flag("since")?;
        let holds = right | (left & Term::var(held));
        self.update(held, holds);
        let (Some(time), Some(clock)) = (reach, clock) else { return Ok(holds) };
        // The least reading since `right`, which is the one at `right` unless the clock goes back.
        let least = self.stamp("latest", clock)?;
        self.update(least, (right | clock.less_than(Term::var(least))).ite(clock, Term::var(least)));
        Ok(right | (left & Term::var(held) & (clock - Term::var(least)).at_most(time)))
    }
}
