//! A run in a solver, in which any step may close a cycle of steps that is then taken n more times.
//!
//! A cycle repeats with the same inputs and choices, comes back to the same finite part, and adds a constant to each
//! counter. All of the cycles of a product are one formula, so timers that run at once cost no enumeration.
//! Every state is a set of terms over variables of its own, so that a whole path can be projected.

use std::rc::Rc;

use super::dynamics::Dynamics;
use super::slopes::over_period;
use super::steady::{Line, Steady};
use crate::ir::{
    EvalError, Evaluator, Interval, Map, Number, Op, OrderedMap, Rewriter, Sort, State, Stretch, Term, Trace, Var,
};
use crate::solver::{Deadline, Solver, Stop, Workload};

/// The value of each variable in one state.
type Frame = OrderedMap<Var, Term>;

/// The option of going round a cycle again.
struct Repeat {
    /// The frame at which the cycle starts.
    start: usize,
    taken: Term,
    /// The rounds after the first, perhaps none.
    extra: Term,
    last_round: Vec<Frame>,
}

pub struct Path {
    pub solver: Solver,
    /// All that the solver was given, but for what is asserted on it directly.
    pub conditions: Vec<Term>,
    /// The number of transitions.
    pub length: Term,
    dynamics: Rc<Dynamics>,
    frames: Vec<Frame>,
    repeats: Vec<Repeat>,
    rounds_sort: Sort,
    unknowns: Vec<Var>,
}

fn read_in(frame: &Frame) -> Rewriter {
    Rewriter::replacing(frame.iter().map(|(var, value)| (Term::var(*var), *value)))
}

/// Says that `new` equals `old`. For a Boolean it first says when `new` is a mere copy, so that a projection
/// need not split on its value.
fn same(new: Term, old: Term) -> Term {
    fn copies(new: Term, old: Term, known: &mut Map<Term, Term>) -> Term {
        if let Some(condition) = if new <= old { Some(Term::bool(new == old)) } else { known.get(&new).copied() } {
            return condition;
        }
        let args = new.args();
        let condition = match new.op() {
            Op::Ite => args[0].ite(copies(args[1], old, known), copies(args[2], old, known)),
            op @ (Op::And | Op::Or) => {
                let mut copying = args.iter().map(|arg| (*arg, copies(*arg, old, known)));
                copying.find(|(_, condition)| !condition.is_false()).map_or(Term::bool(false), |(copy, condition)| {
                    let others = args.iter().filter(|arg| **arg != copy);
                    condition & Term::all(others.map(|other| other.negated_if(*op == Op::Or)))
                })
            }
            _ => Term::bool(false),
        };
        known.insert(new, condition);
        condition
    }
    if new.sort() == Sort::Bool {
        copies(new, old, &mut Map::default()) | (new & old) | (!new & !old)
    } else {
        new.equals(old)
    }
}

impl Dynamics {
    /// The state after `from`, given the `free` values, and the conditions of that step.
    fn successor(&self, from: &Frame, mut free: impl FnMut(Var) -> Term) -> (Frame, Vec<Term>) {
        let (mut reader, mut next) = (read_in(from), Frame::default());
        for var in self.vars.iter().filter(|var| !self.functions.contains_key(*var)) {
            next.insert(*var, if var.is_rigid() { Term::var(*var) } else { free(*var) });
            reader.bind(Term::next(*var), next[var]);
        }
        for (var, function) in &self.functions {
            next.insert(*var, reader.rewrite(*function));
            reader.bind(Term::next(*var), next[var]);
        }
        (next, self.step.iter().map(|condition| reader.rewrite(*condition)).collect())
    }

    fn invariant_in(&self, frame: &Frame) -> Vec<Term> {
        let mut reader = read_in(frame);
        self.invariant.iter().map(|condition| reader.rewrite(*condition)).collect()
    }
}

impl Path {
    /// The dynamics must be whole.
    pub fn from_initial(dynamics: &Rc<Dynamics>) -> Path {
        let mut reader = Rewriter::unfolding(&dynamics.machine.initial_values, Term::var);
        let mut path = Path::new(dynamics, |var| reader.rewrite(Term::var(var)));
        path.require(dynamics.machine.init.iter().map(|condition| reader.rewrite(*condition)).collect());
        path
    }

    /// The first state is the machine's variables themselves. Among real counters the number of rounds is real too:
    /// that only adds runs, and an integer among reals could not be projected.
    pub fn from_anywhere(dynamics: &Rc<Dynamics>) -> Path {
        Path { rounds_sort: dynamics.counter_sort(), ..Path::new(dynamics, Term::var) }
    }

    fn new(dynamics: &Rc<Dynamics>, mut first: impl FnMut(Var) -> Term) -> Path {
        let mut path = Path {
            solver: Solver::new(Workload::Incremental),
            conditions: Vec::new(),
            length: Term::number(0),
            dynamics: dynamics.clone(),
            frames: vec![dynamics.vars.iter().map(|var| (*var, first(*var))).collect()],
            repeats: Vec::new(),
            rounds_sort: Sort::Int,
            unknowns: dynamics.vars.clone(),
        };
        path.require(dynamics.invariant_in(&path.frames[0]));
        path
    }

    /// The steps laid out, which is less than the length if a cycle repeats.
    pub fn depth(&self) -> usize {
        self.frames.len() - 1
    }

    /// A state formula, read in the last state.
    pub fn at_end(&self, formula: Term) -> Term {
        read_in(&self.frames[self.depth()]).rewrite(formula)
    }

    pub fn require(&mut self, conditions: Vec<Term>) {
        self.solver.assert_all(&conditions, 0);
        self.conditions.extend(conditions);
    }

    fn unknown(&mut self, name: &str, sort: Sort, range: Interval) -> Term {
        self.unknowns.push(Var::create(format!("{name}@{}", self.frames.len()), sort, range, false));
        Term::var(self.unknowns[self.unknowns.len() - 1])
    }

    fn copy(&mut self, var: Var) -> Term {
        self.unknown(var.name(), var.sort(), var.range().clone())
    }

    /// Adds a step, which may close a cycle of one of `periods` steps. Returns the formula that says that it does.
    pub fn extend(&mut self, periods: impl IntoIterator<Item = usize>) -> Term {
        let dynamics = self.dynamics.clone();
        let (second, mut conditions) = dynamics.successor(&self.frames[self.depth()].clone(), |var| self.copy(var));
        let starts: Vec<usize> =
            periods.into_iter().filter_map(|period| self.frames.len().checked_sub(period)).collect();
        let (mut arrival, mut repeats) = (second.clone(), Term::bool(false));
        if !starts.is_empty() && !dynamics.slopes.is_empty() {
            dynamics.slopes.keys().for_each(|var| arrival[var] = self.copy(*var));
            for start in starts {
                repeats = repeats | self.offer_repeat(start, &second, &arrival, &mut conditions);
            }
            conditions.extend(dynamics.slopes.keys().map(|var| repeats | arrival[var].equals(second[var])));
        }
        conditions.extend(dynamics.invariant_in(&arrival));
        self.require(conditions);
        self.frames.push(arrival);
        self.length = self.length + Term::number(1);
        repeats
    }

    /// For the cycle from the frame `start` to `second`. Returns the formula that says that it is taken.
    fn offer_repeat(&mut self, start: usize, second: &Frame, arrival: &Frame, conditions: &mut Vec<Term>) -> Term {
        let (dynamics, period) = (self.dynamics.clone(), self.frames.len() - start);
        let taken = self.unknown("repeats", Sort::Bool, Interval::ALL);
        let extra = self.unknown("rounds", self.rounds_sort, Interval::ALL);
        let line =
            |var: &Var| (*var, Line { first: self.frames[start][var], second: second[var], last: self.copy(*var) });
        let lines: OrderedMap<Var, Line> = dynamics.slopes.keys().map(line).collect();

        let overlapping = self.repeats.iter().filter(|other| other.start + other.last_round.len() > start);
        let mut needs: Vec<Term> = overlapping.map(|other| !other.taken).collect();
        needs.push(Term::any(lines.values().map(|line| !line.second.equals(line.first))));
        for (var, line) in &lines {
            needs.push(Term::any(over_period(&dynamics.slopes[var], period).into_iter().map(|slope| {
                let (step, rounds) = (Term::number(slope.clone()), extra.scaled(slope));
                line.second.equals(line.first + step)
                    & line.last.equals(line.first + rounds)
                    & arrival[var].equals(line.last + step)
            })));
        }
        let unmoved = dynamics.carried.iter().filter(|var| !lines.contains_key(*var));
        needs.extend(unmoved.map(|var| same(second[var], self.frames[start][var])));
        let last_round = self.last_round(start, &lines, arrival, &mut needs);

        conditions.extend(needs.into_iter().flat_map(Term::conjuncts).map(|need| taken.implies(need)));
        conditions.extend([Term::number(0).at_most(extra), taken | extra.at_most(Term::number(0))]);
        self.length = self.length + extra.scaled(period.into());
        self.repeats.push(Repeat { start, taken, extra, last_round });
        taken
    }

    /// Takes the cycle's steps again from the last values of its counters, and adds what makes every round like it.
    fn last_round(
        &self,
        start: usize,
        lines: &OrderedMap<Var, Line>,
        arrival: &Frame,
        needs: &mut Vec<Term>,
    ) -> Vec<Frame> {
        let dynamics = &self.dynamics;
        let mut frame = self.frames[start].clone();
        lines.iter().for_each(|(var, line)| frame[var] = line.last);
        let (mut round, mut conditions) = (Vec::new(), Vec::new());
        for position in start + 1..=self.frames.len() {
            let free = |var: Var| match (self.frames.get(position), lines.get(&var)) {
                (Some(first), Some(line)) => first[&var] + line.last - line.first,
                (None, Some(line)) => line.second + line.last - line.first,
                (first, None) => first.unwrap_or(arrival)[&var],
            };
            let (next, step) = dynamics.successor(&frame, free);
            let chosen = lines.keys().filter(|var| !dynamics.functions.contains_key(*var));
            let in_range = chosen.map(|var| var.admits(next[var]));
            conditions.extend(dynamics.invariant_in(&frame).into_iter().chain(step).chain(in_range));
            round.push(std::mem::replace(&mut frame, next));
        }
        let mut steady = Steady::new(lines.values());
        needs.extend(conditions.into_iter().map(|condition| steady.keeps(condition, true)));
        needs.extend(dynamics.carried.iter().map(|var| match lines.get(var) {
            Some(_) => steady.even(frame[var]) & frame[var].equals(arrival[var]),
            None => steady.keeps(same(frame[var], self.frames[start][var]), true),
        }));
        round
    }

    /// Leaves out the cycles that are taken for no further round. They only give runs a second form.
    pub fn forbid_empty_repeats(&mut self) {
        let depth = self.depth();
        for repeat in self.repeats.iter().filter(|repeat| repeat.start + repeat.last_round.len() == depth) {
            self.solver.assert(repeat.taken.implies(Term::number(0).less_than(repeat.extra)), 0);
        }
    }

    /// Values for the path's variables and `others` under which `formula` holds too.
    pub fn solve(&mut self, formula: Term, others: &[Var], deadline: Deadline) -> Result<Option<State>, Stop> {
        self.solver.push();
        self.solver.assert(formula, 0);
        let model = self.solver.check(&[], deadline).and_then(|found| {
            found.then(|| self.solver.state(self.unknowns.iter().chain(others).copied(), 0)).transpose()
        });
        self.solver.pop();
        model
    }

    /// The run in a model of a path from the initial state.
    pub fn trace(&self, model: &State) -> Result<Trace, Stop> {
        let mut model = Evaluator::new(model, None);
        let total = model.number(self.length)?;
        if total.to_usize().is_none() {
            return Err(Stop::GaveUp(format!("a counterexample of {total} steps is too long to show")));
        }
        let mut trace = Trace::default();
        for frame in &self.frames {
            let values = frame.iter().map(|(var, term)| Ok((*var, model.value(*term)?)));
            let mut state = values.collect::<Result<State, EvalError>>()?;
            self.dynamics.machine.complete(std::slice::from_mut(&mut state), false)?;
            trace.states.push(state);
        }
        for repeat in &self.repeats {
            let extra = model.number(repeat.extra)?;
            let Some(rounds) = extra.to_usize().filter(|extra| *extra > 0).map(|extra| extra + 1) else { continue };
            let mut drift = vec![Vec::new(); repeat.last_round.len()];
            for ((first, last), drift) in self.frames[repeat.start..].iter().zip(&repeat.last_round).zip(&mut drift) {
                for (var, value) in first.iter().filter(|(var, _)| var.sort().is_numeric()) {
                    drift.push((*var, (model.number(last[var])? - model.number(*value)?) / &extra));
                }
                drift.retain(|(_, slope)| !slope.is_zero());
            }
            trace.stretches.push(Stretch { start: repeat.start, rounds, drift });
        }
        Ok(trace)
    }

    /// The shortest run on this path on which `formula` holds, or a short one if time runs out. `model` is some run.
    pub fn shorten(&mut self, formula: Term, mut model: State, deadline: Deadline) -> Result<Trace, Stop> {
        let length = self.length;
        let length_in = |model: &State| Evaluator::new(model, None).number(length);
        let (mut least, mut best) = (Number::from(self.depth()), length_in(&model)?);
        // The solver's answer is often the best already, so every other question asks just that.
        let mut halves = false;
        while least < best {
            let most = if halves { ((&least + &best) / Number::from(2)).floor() } else { &best - Number::ONE };
            match self.solve(formula & length.at_most(Term::number(most.clone())), &[], deadline) {
                Ok(Some(shorter)) => (best, model) = (length_in(&shorter)?, shorter),
                Ok(None) => least = most + Number::ONE,
                Err(_) => break,
            }
            halves = !halves;
        }
        self.trace(&model)
    }
}
