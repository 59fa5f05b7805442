//! Turns a scan into a system and its properties. No property is read in the initial state.
//!
//! Once a loop has gone on past where it was given up, every property and fault is a guess. So nothing is proved
//! unless the loop's bound is, and no such run counts as a counterexample.

use std::rc::Rc;

use super::Module;
use super::encoding::{Holder, Sorts};
use super::execute::Findings;
use super::layout::{Cell, Source, reachable};
use super::scan::{Scan, Task};
use super::sites;
use crate::diagnostic::Span;
use crate::frontend::st::arithmetic::Arithmetic;
use crate::frontend::st::types::Scalar;
use crate::ir::{
    Action, Command, FaultKind, Guess, Hazard, Map, Notation, OrderedMap, Property, Role, Shape, Signal, SignalKind,
    Sort, Stage, System, Term, Var,
};

#[derive(Default)]
struct Assembly {
    system: System,
    initial: OrderedMap<Var, Option<Term>>,
    /// Inputs have their initial values before the first scan, so that traces start tidily.
    initial_inputs: Vec<Term>,
    updates: Vec<(Var, Option<Term>)>,
    hazards: Vec<Hazard>,
    types: Map<Var, Scalar>,
    words: Map<Term, String>,
    /// For each loop that may be given up: whether it has been, and the guess that something then goes wrong.
    doubts: Vec<(Term, Term)>,
}

pub fn assemble(task: &Task, scan: Scan, sorts: &mut Sorts, arithmetic: &mut Arithmetic) -> Module {
    let mut assembly = Assembly::default();
    assembly.system.name = task.project.units[task.entry].name.text.to_string();
    assembly.cells(task, &scan, sorts, arithmetic);
    let started = scan.timeline.started;
    assembly.state(started, None, Term::bool(false), Term::bool(true));
    assembly.during_scan(&scan.during);
    if task.settings.records_visits {
        let visits = sites::list(task.project, task.entry).into_iter().chain(scan.visits.iter().cloned());
        assembly.system.visits = visits.map(|visit| (Stage::Step, visit)).collect();
        assembly.system.astray = Some(assembly.is_in_doubt());
    }
    assembly.after_scan(&scan.after, Term::var(started));

    let on_state = |formula: Term| Term::var(started).implies(formula);
    let required = task.requirements.iter().zip(&scan.required);
    let mut properties: Vec<Property> =
        required.map(|(one, formula)| assembly.invariant(&one.name, one.formula.span, on_state(*formula))).collect();
    let (units, _) = reachable(task.project, task.entry, &[]);
    for (index, assertion) in task.project.assertions.iter().enumerate().filter(|(_, one)| units.contains(&one.unit)) {
        let closing = scan.closing.iter().find(|(other, _)| *other == index).map(|(_, formula)| {
            // A lemma that said nothing before the first scan would let an induction step start anywhere.
            let may_be_lemma = task.project.assertions.len() > 1 && !formula.is_temporal();
            if may_be_lemma {
                Term::var(started).ite(*formula, assembly.at_first(*formula))
            } else {
                on_state(*formula)
            }
        });
        let formula = closing.unwrap_or_else(|| {
            let fails = Term::any(scan.during.failures.get(&index).into_iter().flatten().copied());
            Term::var(assembly.latch(format!("\"{} held\"", assertion.name), true, !fails))
        });
        properties.push(assembly.invariant(&assertion.name, assertion.span, formula));
    }
    // The clock has no bound, so only the properties that read it get it.
    for property in properties.iter_mut().filter(|property| reads_clock(&scan, property.formula)) {
        let (now, observer) = (scan.timeline.now, &mut property.observer);
        let later = scan.cycle_time.map(|cycle| Term::var(now) + Term::next(cycle));
        observer.declare(now, Role::State, None);
        observer.init = Action::Command(Command::assigning([(now, Some(Term::number(0)))], Term::bool(true)));
        observer.step = Action::Command(Command::assigning([(now, later)], Term::bool(true)));
    }
    let Assembly { mut system, initial, initial_inputs, updates, hazards, types, words, .. } = assembly;
    system.init = Action::Command(Command::assigning(initial, Term::all(initial_inputs)));
    system.step = Action::Command(Command { hazards, ..Command::assigning(updates, Term::bool(true)) });
    Module { system: Rc::new(system.finish()), properties, premises: scan.premises, types, words, started }
}

impl Assembly {
    fn cells(&mut self, task: &Task, scan: &Scan, sorts: &mut Sorts, arithmetic: &mut Arithmetic) {
        let cells = &task.layout.cells;
        let mut formulas = scan.required.iter().chain(scan.closing.iter().map(|(_, formula)| formula));
        let is_timed = cells.iter().any(|cell| matches!(cell.source, Source::Stopwatch | Source::Clock))
            || formulas.any(|formula| reads_clock(scan, *formula));
        self.system.elapsed =
            is_timed.then(|| scan.cycle_time.map_or(Term::number(task.settings.cycle_time.0), Term::var));
        if let Some(var) = scan.cycle_time.filter(|_| is_timed) {
            let shape = Shape::Noted(Term::var(var), Notation::Duration);
            self.system.declare(var, Role::Input, None);
            self.system.signals.push(Signal { name: "cycle time".into(), kind: SignalKind::Input, shape });
            self.initial_inputs.push(Term::var(var).equals(Term::number(task.settings.cycle_time.0)));
        }
        let overwritten: Map<usize, &Holder> = scan.overwritten.iter().map(|(index, input)| (*index, input)).collect();
        for (index, (cell, state)) in cells.iter().zip(&scan.states).enumerate() {
            let mut signal = cell.signal.map(|kind| (cell.name.clone(), kind));
            if let Some(input) = overwritten.get(&index) {
                self.input(cell, input, arithmetic);
                self.signal(cell, input, signal.clone(), sorts);
                signal = signal.map(|(name, _)| (format!("{name} (after)"), SignalKind::Output));
            }
            if cell.source == Source::Input && !overwritten.contains_key(&index) {
                self.input(cell, state, arithmetic);
            } else {
                let initial = state.encode(cell.initial, cell.scalar, arithmetic);
                for ((var, first), (_, next)) in
                    initial.into_iter().zip(state.encode(scan.ends[index], cell.scalar, arithmetic))
                {
                    self.state(var, Some(cell.span), first, next);
                }
            }
            self.signal(cell, state, signal, sorts);
            self.words.extend((state.vars.len() > 1).then(|| (state.value, cell.name.clone())));
            let type_of = |var: &Var| if var.sort() == Sort::Bool { Scalar::Bool } else { cell.scalar };
            self.types.extend(state.vars.iter().map(|var| (*var, type_of(var))));
        }
    }

    fn input(&mut self, cell: &Cell, holder: &Holder, arithmetic: &mut Arithmetic) {
        for (var, value) in holder.encode(cell.initial, cell.scalar, arithmetic) {
            self.system.declare(var, Role::Input, Some(cell.span));
            self.initial_inputs
                .extend(value.as_value().filter(|value| var.admits_value(value)).map(|_| Term::var(var).equals(value)));
        }
    }

    fn signal(&mut self, cell: &Cell, holder: &Holder, signal: Option<(String, SignalKind)>, sorts: &mut Sorts) {
        let signal = signal.map(|(name, kind)| Signal { name, kind, shape: holder.shape(cell, sorts) });
        self.system.signals.extend(signal);
    }

    fn state(&mut self, var: Var, span: Option<Span>, initial: Term, next: Term) {
        self.system.declare(var, Role::State, span);
        self.initial.insert(var, Some(initial));
        self.updates.push((var, Some(next)));
    }

    fn latch(&mut self, name: String, initial: bool, next: Term) -> Var {
        let var = Var::new(name, Sort::Bool);
        self.state(var, None, Term::bool(initial), next);
        var
    }

    /// That the state variables of `formula` have their initial values.
    fn at_first(&self, formula: Term) -> Term {
        let is_initial = |var: Var| Some(Term::var(var).equals((*self.initial.get(&var)?)?));
        Term::all(formula.current_vars().into_iter().filter_map(is_initial))
    }

    fn guess(&mut self, guess: Guess) {
        self.system.declare(guess.var, Role::Input, None);
        self.system.guesses.push(guess);
    }

    /// Gives the guess that something goes wrong in the rounds that were not run.
    fn doubt(&mut self, span: Span, has_overrun: Term) -> Term {
        let var = Var::new("\"a loop goes wrong\"", Sort::Bool);
        let reason = "a loop whose bound could not be proved; `--unroll` sets how many rounds are tried".into();
        self.guess(Guess { var, reason, span, avoided: !Term::next(var) });
        self.doubts.push((has_overrun, Term::var(var)));
        has_overrun & Term::var(var)
    }

    fn during_scan(&mut self, findings: &Findings) {
        findings.guesses.iter().for_each(|guess| self.guess(guess.clone()));
        for (span, conditions) in &findings.overruns {
            let flag = Var::new("\"a loop was given up\"", Sort::Bool);
            self.state(flag, None, Term::bool(false), Term::var(flag) | Term::any(conditions.iter().copied()));
            let condition = self.doubt(*span, Term::var(flag)).primed();
            self.hazards.push(Hazard { kind: FaultKind::UnboundedLoop, span: *span, condition });
        }
        self.hazards.extend(hazards(findings, !self.is_in_doubt()));
    }

    fn after_scan(&mut self, findings: &Findings, started: Term) {
        findings
            .guesses
            .iter()
            .for_each(|guess| self.guess(Guess { avoided: guess.avoided.primed(), ..guess.clone() }));
        self.system.hazards.extend(hazards(findings, started & !self.is_in_doubt()));
        for (span, conditions) in &findings.overruns {
            self.doubt(*span, started & Term::any(conditions.iter().copied()));
        }
    }

    fn is_in_doubt(&self) -> Term {
        Term::any(self.doubts.iter().map(|(has_overrun, _)| *has_overrun))
    }

    fn invariant(&self, name: &str, span: Span, holds: Term) -> Property {
        let goes_wrong = Term::any(self.doubts.iter().map(|(has_overrun, guess)| *has_overrun & *guess));
        let body = (holds | self.is_in_doubt()) & !goes_wrong;
        let formula = body.invariantly();
        Property { name: name.into(), span: Some(span), formula, observer: System::default() }
    }
}

fn reads_clock(scan: &Scan, formula: Term) -> bool {
    formula.is_temporal() && formula.current_vars().contains(&scan.timeline.now)
}

fn hazards(findings: &Findings, applies: Term) -> impl Iterator<Item = Hazard> {
    findings.faults.iter().map(move |((kind, span), conditions)| Hazard {
        kind: kind.clone(),
        span: *span,
        condition: applies & Term::any(conditions.iter().copied()),
    })
}
