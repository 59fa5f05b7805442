//! Faults as a property of states, so that any engine can look for them.
//!
//! New inputs guess a relaxed step (see `ir::fault`) out of the current state, and a fault's formula says that the
//! guess is such a step and goes wrong. The guess never assumes the range that it checks.

use super::equations::{Equations, fits, inliner};
use crate::ir::{
    EvalError, Evaluator, Fault, Interval, Map, Op, OrderedMap, Rewriter, Role, Sort, Stage, State, System, Term,
    Trace, Update, Var,
};

/// A test that more clauses depend on is not that of one command.
const MOST_GUARDS: usize = 16;

pub struct FaultProbe {
    /// Declares the inputs that hold the guess.
    pub observer: System,
    /// Each fault, with the state formula that is true where it strikes.
    pub faults: Vec<(Fault, Term)>,
    /// That the guess is a relaxed step, and for each fault the rest of its formula.
    possible: Term,
    conditions: Map<Term, Term>,
    /// The guessed state.
    outcome: Vec<(Var, Term)>,
    /// The guessed choices.
    choices: Vec<(Var, Term)>,
}

/// Finds how far a variable can leave its range. Its value may read another new value that has left its own.
struct Reach<'a> {
    writers: &'a OrderedMap<Var, Vec<(Term, &'a Update)>>,
    inliner: &'a mut Rewriter,
    target: fn(Var) -> Term,
    known: Map<Var, (Var, Term)>,
}

impl Reach<'_> {
    /// A variable that has all the values, and the condition under which one outside the range may be assigned.
    fn of(&mut self, var: Var) -> (Var, Term) {
        if let Some(known) = self.known.get(&var) {
            return *known;
        }
        // A cycle of equations adds nothing.
        self.known.insert(var, (var, Term::bool(false)));
        let (mut sort, mut range, mut strays) = (var.sort(), var.range().clone(), Vec::new());
        let updates = self.writers.get(&var).into_iter().flatten().filter(|_| var.sort() == Sort::Int);
        for (fires, value) in updates.filter_map(|(fires, update)| Some((*fires, update.value?))) {
            let value = self.inliner.rewrite(value).rewrite(|term| match *term.op() {
                Op::Var(read) | Op::Next(read) if term == (self.target)(read) => Some((self.target)(self.of(read).0)),
                _ => None,
            });
            if !fits(var, value).is_true() {
                (sort, range) = (sort.join(value.sort()), range.hull(value.bounds()));
                strays.push(fires);
            }
        }
        if !strays.is_empty() {
            let widest =
                Var::create(var.name().into(), sort, if sort == Sort::Int { range } else { Interval::ALL }, false);
            self.known.insert(var, (widest, Term::any(strays)));
        }
        self.known[&var]
    }
}

impl FaultProbe {
    /// For the faults of reachable states and of the steps out of them.
    pub fn running(system: &System, faults: &[Fault]) -> FaultProbe {
        FaultProbe::new(system, Stage::Step, faults.iter().filter(|fault| fault.stage != Stage::Initial).collect())
    }

    /// For the faults of the initialisation. The formulas read only the guess and the constants: no run is needed.
    pub fn starting(system: &System, faults: &[Fault]) -> FaultProbe {
        FaultProbe::new(system, Stage::Initial, faults.iter().filter(|fault| fault.stage == Stage::Initial).collect())
    }

    fn new(system: &System, stage: Stage, faults: Vec<&Fault>) -> FaultProbe {
        let mut probe = FaultProbe {
            observer: System::default(),
            faults: Vec::new(),
            possible: Term::bool(true),
            conditions: Map::default(),
            outcome: Vec::new(),
            choices: Vec::new(),
        };
        let mut inliner = inliner(system, |_, value| value);
        let mut guess = Rewriter::substitution();
        let needs_guess = faults.iter().any(|fault| fault.stage == stage);
        let possible =
            if needs_guess { probe.guess(system, stage, &mut inliner, &mut guess) } else { Term::bool(true) };
        for fault in faults {
            let condition = inliner.rewrite(fault.hazard.condition);
            let strikes = if fault.stage == stage { possible & guess.rewrite(condition) } else { condition };
            probe.conditions.extend((fault.stage == stage).then(|| (strikes, guess.rewrite(condition))));
            probe.faults.push((fault.clone(), strikes));
        }
        FaultProbe { possible, ..probe }
    }

    /// That some fault strikes. The step stands in it once, and not once for each fault.
    pub fn any_strikes(&self) -> Term {
        let (guessed, others): (Vec<Term>, Vec<Term>) =
            self.faults.iter().map(|(_, strikes)| *strikes).partition(|strikes| self.conditions.contains_key(strikes));
        Term::any(others) | (self.possible & Term::any(guessed.iter().map(|strikes| self.conditions[strikes])))
    }

    /// For each fault, a small part of the conjuncts of its formula: its own condition, and the guard of its command.
    pub fn local_conditions(&self) -> Vec<Term> {
        let mut entailed = Map::<Term, Vec<Term>>::default();
        for clause in self.possible.conjuncts().into_iter().filter(|clause| *clause.op() == Op::Or) {
            let premises = clause.args().iter().filter(|arg| *arg.op() == Op::Not).flat_map(|arg| (!*arg).conjuncts());
            premises.for_each(|premise| entailed.entry(premise).or_default().push(clause));
        }
        let local = |(_, strikes): &(Fault, Term)| {
            let Some(condition) = self.conditions.get(strikes) else { return *strikes };
            let own = condition.conjuncts();
            let guards = own.iter().filter_map(|part| entailed.get(part)).filter(|all| all.len() <= MOST_GUARDS);
            Term::all(guards.flatten().chain(&own).copied())
        };
        self.faults.iter().map(local).collect()
    }

    /// Makes `guess` replace the new state and the choices, and says when they form a relaxed step.
    fn guess(&mut self, system: &System, stage: Stage, inliner: &mut Rewriter, guess: &mut Rewriter) -> Term {
        let target = if stage == Stage::Initial { Term::var } else { Term::next };
        let Equations { functions, mut constraints, writers } =
            Equations::new(system, stage, inliner, |_, value| value);
        // The first state holds the choices of both the initialisation and the first step.
        let of_init = system.initial_choices();
        for var in system.with_role(Role::Choice).filter(|var| of_init.contains(var) == (stage == Stage::Initial)) {
            let copy = self.input(var, var.sort(), var.range().clone());
            guess.bind(Term::var(var), copy);
            self.choices.push((var, copy));
        }
        let mut reach = Reach { writers: &writers, inliner, target, known: Map::default() };
        for var in system.state_vars().filter(|var| !functions.contains_key(var)) {
            let (widest, strays) = reach.of(var);
            let copy = self.input(var, widest.sort(), widest.range().clone());
            if !strays.is_false() {
                constraints.push(strays | var.admits(copy));
            }
            guess.bind(target(var), copy);
        }
        for (var, function) in &functions {
            let value = guess.rewrite(*function);
            guess.bind(target(*var), value);
        }
        let held = system.variables.iter().filter(|(_, variable)| variable.role != Role::Choice);
        self.outcome = held.map(|(var, _)| (*var, guess.rewrite(inliner.rewrite(target(*var))))).collect();

        let read = |constraint: &Term| if stage == Stage::Initial { *constraint } else { constraint.primed() };
        let on_outcome = system.constraints.iter().map(read).chain(system.relaxed_types(stage));
        constraints.extend(on_outcome.map(|constraint| inliner.rewrite(constraint)));
        guess.rewrite(Term::all(constraints))
    }

    fn input(&mut self, original: Var, sort: Sort, range: Interval) -> Term {
        let copy = Var::create(format!("{}'", original.name()), sort, range, false);
        self.observer.declare(copy, Role::Input, None);
        Term::var(copy)
    }

    /// A formula on the step or on the initial state, as one on the guess.
    pub fn on_guess(&self, stage: Stage, formula: Term) -> Term {
        let target = if stage == Stage::Initial { Term::var } else { Term::next };
        let outcome = self.outcome.iter().map(|(var, value)| (target(*var), *value));
        let choices = self.choices.iter().map(|(var, value)| (Term::var(*var), *value));
        Rewriter::replacing(outcome.chain(choices)).rewrite(formula)
    }

    /// Turns a run whose last state satisfies the formula of a fault at `stage` into that fault's trace.
    pub fn explain(&self, stage: Stage, mut trace: Trace) -> Result<Trace, EvalError> {
        let Some(last) = trace.states.last_mut().filter(|_| stage != Stage::State) else { return Ok(trace) };
        let mut evaluator = Evaluator::new(last, None);
        let mut read = |guessed: &[(Var, Term)]| -> Result<State, EvalError> {
            guessed.iter().map(|(var, term)| Ok((*var, evaluator.value(*term)?))).collect()
        };
        let (choices, outcome) = (read(&self.choices)?, read(&self.outcome)?);
        last.extend(choices);
        if stage == Stage::Initial {
            last.extend(outcome)
        } else {
            trace.states.push(outcome)
        }
        Ok(trace)
    }
}
