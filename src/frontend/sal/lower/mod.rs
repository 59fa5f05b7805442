//! Lowering: a symbolic evaluator from the checked tree to `ir` terms, which takes every compound value apart.
//!
//! Hazards are collected relative to the expression being evaluated, and each enclosing test adds its condition on the
//! way out. So a memoised result can replay its hazards under any other conditions.

mod assignment;
mod command;
mod compare;
mod domain;
mod expression;
mod fractions;
mod function;
mod history;
mod listing;
mod module;
mod primitive;
mod sites;
mod system;
mod timing;
mod unspecified;
mod value;
mod variable;

use std::rc::Rc;

use super::check::Checker;
use super::tree::{ConstantId, Tables, TypeId};
use crate::diagnostic::{Diagnostic, Span};
use crate::frontend::limits::Allowance;
use crate::frontend::recorder::Recorder;
use crate::ir::{Enumeration, FaultKind, Hazard, Map, OrderedMap, Set, Sort, Term, Var, Visit};
use domain::{Domain, bounded_by};
pub use system::Built;
use value::Value;
pub use variable::{HOLE, Leaf, QUALIFIER};

/// Function applications inside one another.
const MAX_CALLS: usize = 10_000;
/// Expressions and types being evaluated inside one another, through all applications.
const MAX_DEPTH: usize = 200_000;
/// Values of a type that is listed, and scalars in one variable.
const MAX_ELEMENTS: usize = 250_000;

type Fallible<T> = Result<T, Box<Diagnostic>>;

/// A result, with what can go wrong in computing it.
type Memo = (Value, Vec<Hazard>);

/// What outlives the lowering of one module or assertion.
#[derive(Default)]
pub struct Cache {
    records_visits: bool,
    constants: Map<ConstantId, Memo>,
    domains: Map<TypeId, Domain>,
    sorts: Map<TypeId, Sort>,
    /// The variables of each uninterpreted constant, with its type as a constraint.
    uninterpreted: Map<ConstantId, variable::Free>,
    /// By the operation and its operands.
    unspecified: OrderedMap<(u8, value::Key), (variable::Free, Vec<Value>)>,
    /// The unspecified values that only approximate a function, each with its place.
    guessed: Map<Var, Span>,
    /// By the fingerprint of the module.
    pub systems: Map<String, Rc<Built>>,
    /// How to write each variable whose name alone is not SAL for its value.
    pub leaves: Map<Var, Leaf>,
    pub enumerations: Map<Enumeration, TypeId>,
}

impl Cache {
    pub fn new(records_visits: bool) -> Cache {
        Cache { records_visits, ..Cache::default() }
    }
}

pub struct Lowerer<'a> {
    checker: &'a Checker,
    tables: &'a Tables,
    cache: &'a mut Cache,
    hazards: Vec<Hazard>,
    recorder: Recorder,
    /// Present while the formula of an assertion is lowered.
    history: Option<history::History>,
    /// Tests that hold wherever the value being computed is used. They spare most guarded reads an unspecified value.
    known: Vec<Term>,
    /// A temporal operator may move a value to a state where the tests around it are not known.
    trusts_known: bool,
    /// An unprimed variable stands for a new value, as in a definition. A fault may put that outside its range.
    reads_new_state: bool,
    /// The latest construct that can be large, to blame when a limit is passed.
    place: Span,
    allowance: Allowance,
    calls: usize,
    depth: usize,
    /// The datatypes being taken apart, to notice a recursive one.
    expanding: Vec<TypeId>,
    /// The integer variables that are laid out as reals; see `fractions`.
    widened: Set<&'static str>,
    /// Those that get a fraction in a command whose guard has folded to `FALSE`.
    hidden_fractions: Set<&'static str>,
}

impl<'a> Lowerer<'a> {
    pub fn new(checker: &'a Checker, cache: &'a mut Cache, place: Span) -> Self {
        Lowerer {
            checker,
            tables: &checker.tables,
            recorder: Recorder::new(cache.records_visits),
            cache,
            hazards: Vec::new(),
            history: None,
            known: Vec::new(),
            trusts_known: true,
            reads_new_state: false,
            place,
            allowance: Allowance::default(),
            calls: 0,
            depth: 0,
            expanding: Vec::new(),
            widened: Set::default(),
            hidden_fractions: Set::default(),
        }
    }

    fn refuse<T>(&self, message: impl Into<String>) -> Fallible<T> {
        Err(Diagnostic::error(self.place, message).into())
    }

    fn spend(&mut self, work: usize) -> Fallible<()> {
        if self.allowance.spend(work) { Ok(()) } else { Err(Allowance::refusal(self.place).into()) }
    }

    fn nested<T>(&mut self, evaluate: impl FnOnce(&mut Self) -> Fallible<T>) -> Fallible<T> {
        self.spend(1)?;
        if self.depth >= MAX_DEPTH {
            return self.refuse(format!("evaluation is nested more than {MAX_DEPTH} levels deep"));
        }
        self.depth += 1;
        let result = evaluate(self);
        self.depth -= 1;
        result
    }

    fn hazard(&mut self, kind: FaultKind, span: Span, condition: Term) {
        if !condition.is_false() {
            self.hazards.push(Hazard { kind, span, condition });
        }
    }

    /// Evaluates what is reached only when `condition` holds.
    fn when<T>(
        &mut self,
        condition: impl FnOnce() -> Term,
        evaluate: impl FnOnce(&mut Self) -> Fallible<T>,
    ) -> Fallible<T> {
        let (mark, visited) = (self.hazards.len(), self.recorder.visits.len());
        let result = evaluate(self)?;
        if self.hazards.len() > mark || self.recorder.visits.len() > visited {
            // A temporal formula says nothing of what one state evaluates.
            let condition = Some(condition()).filter(|test| !test.is_temporal()).unwrap_or(Term::bool(true));
            self.spend(self.recorder.visits.len() - visited)?;
            self.recorder.visits[visited..].iter_mut().for_each(|visit| visit.reach = condition & visit.reach);
            for hazard in self.hazards.split_off(mark) {
                self.spend(condition.args().len() + hazard.condition.args().len())?;
                self.hazard(hazard.kind, hazard.span, condition & hazard.condition);
            }
        }
        Ok(result)
    }

    /// Evaluates, and takes out the hazards: one for each place and kind.
    fn collecting<T>(&mut self, evaluate: impl FnOnce(&mut Self) -> Fallible<T>) -> Fallible<(T, Vec<Hazard>)> {
        let mark = self.hazards.len();
        let result = evaluate(self);
        let hazards = self.hazards.split_off(mark);
        if hazards.len() < 2 {
            return Ok((result?, hazards));
        }
        let mut merged = OrderedMap::<_, Vec<Term>>::default();
        for Hazard { kind, span, condition } in hazards {
            merged.entry((span, kind)).or_default().push(condition);
        }
        let merge = |((span, kind), conditions)| Hazard { kind, span, condition: Term::any(conditions) };
        Ok((result?, merged.into_iter().map(merge).collect()))
    }

    /// Evaluates, and takes out both the hazards and the visits.
    fn observing<T>(
        &mut self,
        evaluate: impl FnOnce(&mut Self) -> Fallible<T>,
    ) -> Fallible<(T, Vec<Hazard>, Vec<Visit>)> {
        let ((result, hazards), visits) = self.visiting(|this| this.collecting(evaluate))?;
        Ok((result, hazards, visits))
    }

    /// Evaluates what is no operation of the model, and so cannot fault.
    fn quietly<T>(&mut self, evaluate: impl FnOnce(&mut Self) -> Fallible<T>) -> Fallible<T> {
        let mark = self.hazards.len();
        let result = self.unrecorded(evaluate);
        self.hazards.truncate(mark);
        result
    }

    /// Evaluates what may be kept, and used again under other tests.
    fn unconditionally<T>(&mut self, evaluate: impl FnOnce(&mut Self) -> T) -> T {
        let known = std::mem::take(&mut self.known);
        let result = evaluate(self);
        self.known = known;
        result
    }

    /// Evaluates, and then forgets the tests that became known on the way.
    fn locally<T>(&mut self, evaluate: impl FnOnce(&mut Self) -> T) -> T {
        let before = self.known.len();
        let result = evaluate(self);
        self.known.truncate(before);
        result
    }

    /// `condition` without the conjuncts that the known tests imply.
    fn unsettled(&mut self, condition: Term) -> Fallible<Term> {
        if condition.as_bool().is_some() || !self.trusts_known {
            return Ok(condition);
        }
        let facts: Vec<Term> = self.known.iter().flat_map(|test| test.conjuncts()).collect();
        self.spend(facts.len())?;
        let is_open = |goal: &Term| !facts.iter().any(|fact| fact == goal) && !bounded_by(&facts, *goal);
        Ok(Term::all(condition.conjuncts().into_iter().filter(is_open)))
    }

    fn replay(&mut self, (value, hazards): Memo) -> Value {
        self.hazards.extend(hazards);
        value
    }
}
