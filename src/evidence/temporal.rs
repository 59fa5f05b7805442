//! The truth of an LTL formula on a trace, read off its definition with no monitor.
//!
//! On a lasso every formula is true or false. On a finite trace it may be neither: only what the trace shows counts.

use super::signal::Signal;
use crate::ir::{EvalError, Evaluator, Map, Modality, Number, Op, Path, System, Term, Timed, Trace};

/// A clock is read in each state, so a trace for a bound on elapsed time may have at most this many steps.
const MOST_READINGS: usize = 1 << 14;

type Read<T> = Result<T, EvalError>;

pub(super) fn refutes(system: &System, trace: &Trace, formula: Term) -> Read<bool> {
    Ok(first_refutation(system, trace, formula, 0)? == Some(0))
}

/// The first step, from `from` on, at which the trace shows that `formula` is false.
pub fn first_refutation(system: &System, trace: &Trace, formula: Term, from: usize) -> Read<Option<usize>> {
    // A lasso's last state is its loop's first.
    let stem = trace.loop_start.map_or(trace.steps() + 1, |start| trace.step_of(start));
    let period = trace.steps().saturating_sub(stem);
    Ok(Reader { system, trace, stem, period, known: Map::default() }.shown(formula, false)?.first_from(from))
}

struct Reader<'a> {
    system: &'a System,
    trace: &'a Trace,
    stem: usize,
    period: usize,
    known: Map<(Term, bool), Signal>,
}

impl Reader<'_> {
    /// The steps at which the trace shows that `formula` has the value `truth`.
    fn shown(&mut self, formula: Term, truth: bool) -> Read<Signal> {
        if let Some(known) = self.known.get(&(formula, truth)) {
            return Ok(known.clone());
        }
        let shown = match formula.as_timed() {
            Some(timed) => self.timed(timed, truth)?,
            None => self.untimed(formula, truth)?,
        };
        self.known.insert((formula, truth), shown.clone());
        Ok(shown)
    }

    fn untimed(&mut self, formula: Term, truth: bool) -> Read<Signal> {
        let args = formula.args();
        match formula.op() {
            _ if !formula.is_temporal() => Ok(Signal::new(
                self.trace.steps_where(self.system, formula.negated_if(!truth))?,
                self.stem,
                self.period,
            )),
            Op::Not => self.shown(args[0], !truth),
            op @ (Op::And | Op::Or) => {
                let join = if (*op == Op::And) == truth { Signal::and } else { Signal::or };
                let first = self.shown(args[0], truth)?;
                args[1..].iter().try_fold(first, |joined, arg| join(&joined, &self.shown(*arg, truth)?))
            }
            // One run cannot show what all runs do.
            Op::Temporal(path, _) if *path == if truth { Path::All } else { Path::Exists } => {
                self.shown(Term::bool(false), true)
            }
            Op::Temporal(_, Modality::Next) => self.shown(args[0], truth)?.earlier(1),
            Op::Temporal(..) => {
                let until = formula.as_until(truth);
                let meanwhile = self.shown(until.meanwhile, true)?;
                let reached = meanwhile.until(&self.shown(until.goal, true)?, None)?;
                if until.strong { Ok(reached) } else { reached.or(&meanwhile.lasting(None)?) }
            }
            _ => {
                let (condition, then, otherwise) = formula.split_on_temporal();
                let (yes, no) = (self.shown(condition, true)?, self.shown(condition, false)?);
                let (then, otherwise) = (self.shown(then, truth)?, self.shown(otherwise, truth)?);
                then.and(&yes.or(&otherwise)?)?.or(&no.and(&otherwise)?)
            }
        }
    }

    fn timed(&mut self, timed: Timed, truth: bool) -> Read<Signal> {
        // Looking back, what is not shown to be false is taken as true, and the result is read the other way round.
        let dual = |signal: Signal| if truth { signal } else { signal.complement() };
        match timed {
            Timed::After { body, steps } => self.shown(body, truth)?.earlier(self.count(steps)?),
            Timed::Within { left, right, steps } => {
                let (left, right, steps) =
                    (self.shown(left, truth)?, self.shown(right, truth)?, Some(self.count(steps)?));
                if truth {
                    return left.until(&right, steps);
                }
                right.until(&left.and(&right)?, steps)?.or(&right.lasting(steps)?)
            }
            Timed::Elapsed { left, right, low, high, clock } => {
                let operands = [self.shown(left, truth)?, self.shown(right, truth)?];
                let (low, high) = (self.amount(low)?, high.map(|high| self.amount(high)).transpose()?);
                self.at_each_reading(clock, |times, step| until_in_time(&operands, truth, times, step, &low, &high))
            }
            Timed::Before { body, steps } => dual(self.shown(body, truth)?).later(self.count(steps)?).map(dual),
            Timed::Since { left, right, reach, clock } => {
                let (left, right) = (dual(self.shown(left, truth)?), dual(self.shown(right, truth)?));
                let (Some(time), Some(clock)) = (reach, clock) else {
                    return left.since(&right, reach.map(|steps| self.count(steps)).transpose()?).map(dual);
                };
                let time = self.amount(time)?;
                self.at_each_reading(clock, |times, step| {
                    let mut window = (0..=step).rev().take_while(|past| &times[step] - &times[*past] <= time);
                    let decides = window.find(|past| right.contains(*past) || !left.contains(*past));
                    decides.is_some_and(|past| right.contains(past)) == truth
                })
            }
        }
    }

    fn amount(&self, bound: Term) -> Read<Number> {
        Evaluator::new(self.trace.last(), None).number(bound)
    }

    /// No trace is as long as a count that does not fit, but the count's remainder by the loop still matters.
    fn count(&self, steps: Term) -> Read<usize> {
        match self.amount(steps)?.to_usize() {
            None if self.period > 0 => Err(EvalError::Irregular),
            count => Ok(count.unwrap_or(usize::MAX)),
        }
    }

    /// The steps that pass a test on the readings of the clock. Only a finite trace can violate such a formula.
    fn at_each_reading(&self, clock: Term, test: impl Fn(&[Number], usize) -> bool) -> Read<Signal> {
        if self.period > 0 || self.trace.steps() > MOST_READINGS {
            return Err(EvalError::Irregular);
        }
        let listed = self.trace.cut_evenly(self.system, &[], usize::MAX)?;
        let times = listed.states.iter().map(|state| Evaluator::new(state, None).number(clock));
        let times = times.collect::<Read<Vec<_>>>()?;
        Ok(Signal::new((0..times.len()).filter(|step| test(&times, *step)).map(|step| step..step + 1), self.stem, 0))
    }
}

/// Whether `Timed::Elapsed` is shown to have the value `truth` at `start`. The operands say where they have that value.
fn until_in_time(
    [left, right]: &[Signal; 2],
    truth: bool,
    times: &[Number],
    start: usize,
    low: &Number,
    high: &Option<Number>,
) -> bool {
    let mut is_open = false;
    for step in start..times.len() {
        let gain = &times[step] - &times[start];
        if is_open && high.as_ref().is_none_or(|high| gain > *high) {
            return !truth;
        }
        is_open |= gain >= *low;
        if is_open && (right.contains(step) == truth || high.is_none()) {
            return right.contains(step);
        }
        if left.contains(step) != truth {
            return !truth;
        }
    }
    false
}
