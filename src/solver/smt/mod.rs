//! An incremental SMT solver over IR terms.
//!
//! A term is read at a *frame*, a position in a run: `Op::Var` is the variable at that frame, `Op::Next` at the one
//! after, and a rigid variable is the same at all. Each variable lies in its range at every frame.

mod arithmetic;
mod arrays;
mod cases;
mod conditionals;
mod encoder;
mod propositional;
mod queries;
#[cfg(test)]
mod sabotage;
mod stack;
mod tallies;
#[cfg(test)]
mod tests;
mod words;

use std::rc::Rc;

use super::yices::{Expr, Model};
use super::{Deadline, Stop};
use crate::ir::{OrderedMap, Set, Sort, State, Term, Value, Var};
use encoder::Encoder;
pub use queries::pieces;
#[cfg(test)]
pub use sabotage::sabotaged;
use stack::{Query, Stack};

/// A formula as one solver has encoded it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Lit(Expr);

impl std::ops::Not for Lit {
    type Output = Lit;
    fn not(self) -> Lit {
        Lit(!self.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Workload {
    /// Each check gets a new context with all of Yices's preprocessing. Cores are not minimised.
    Fresh,
    Incremental,
}

/// Equations that the solver applies instead of asserting, and only where a value is needed. None is cyclic.
/// The caller must assert that their right sides lie in the variables' ranges.
#[derive(Clone, Debug, Default)]
pub struct Substitution {
    /// Hold at every frame.
    pub definitions: Rc<OrderedMap<Var, Term>>,
    /// Hold at frame 0.
    pub initial: Rc<OrderedMap<Var, Term>>,
    /// Give the variable at each later frame, when read at the frame before.
    pub next: Rc<OrderedMap<Var, Term>>,
    /// Variables that become numbers, however few their values.
    pub data: Rc<Set<Var>>,
}

pub struct Solver {
    encoder: Encoder,
    stack: Stack,
    model: Option<Model>,
    /// The pairs of frames that are asserted to differ.
    separated: Set<(usize, usize)>,
}

impl Solver {
    pub fn new(workload: Workload) -> Solver {
        Solver::substituting(workload, Substitution::default())
    }

    pub fn substituting(workload: Workload, substitution: Substitution) -> Solver {
        let encoder = Encoder::new(substitution);
        Solver { stack: Stack::new(encoder.yices.clone(), workload), encoder, model: None, separated: Set::default() }
    }

    pub fn lit(&mut self, formula: Term, frame: usize) -> Lit {
        Lit(self.encoder.formula(formula, frame))
    }

    /// A new Boolean that nothing constrains, to switch assertions on and off.
    pub fn fresh_lit(&mut self) -> Lit {
        Lit(self.encoder.yices.unknown(Sort::Bool))
    }

    pub fn any(&mut self, lits: impl IntoIterator<Item = Lit>) -> Lit {
        Lit(self.encoder.yices.or(lits.into_iter().map(|lit| lit.0)))
    }

    pub fn all(&mut self, lits: impl IntoIterator<Item = Lit>) -> Lit {
        !self.any(lits.into_iter().map(|lit| !lit))
    }

    /// Says that each of `vars` has the same value at two frames.
    pub fn same(&mut self, vars: impl IntoIterator<Item = Var>, first: usize, second: usize) -> Lit {
        let equalities: Vec<Lit> = vars.into_iter().map(|var| Lit(self.encoder.same(var, first, second))).collect();
        self.all(equalities)
    }

    pub fn assert(&mut self, formula: Term, frame: usize) {
        let lit = self.lit(formula, frame);
        self.assert_lit(lit);
    }

    pub fn assert_all<'a>(&mut self, formulas: impl IntoIterator<Item = &'a Term>, frame: usize) {
        formulas.into_iter().for_each(|formula| self.assert(*formula, frame));
    }

    pub fn assert_lit(&mut self, lit: Lit) {
        self.stack.assert(lit.0);
    }

    /// Literals stay valid across `pop`.
    pub fn push(&mut self) {
        self.stack.push(self.encoder.axioms.len());
    }

    pub fn pop(&mut self) {
        self.stack.pop();
    }

    /// Whether the assertions and `assumptions` can hold together. The solver stays usable after an error.
    pub fn check(&mut self, assumptions: &[Lit], deadline: Deadline) -> Result<bool, Stop> {
        self.model = None;
        deadline.check()?;
        #[cfg(test)]
        sabotage::strike()?;
        self.encoder.instantiate_quantifiers();
        let assumptions: Vec<Expr> = assumptions.iter().map(|lit| lit.0).collect();
        self.stack.check(Query {
            axioms: &self.encoder.axioms,
            theories: self.encoder.theories,
            assumed: &assumptions,
            deadline,
        })
    }

    /// After `check` said no: assumptions that suffice for that.
    pub fn core(&self) -> impl Iterator<Item = Lit> {
        self.stack.core().iter().map(|expr| Lit(*expr))
    }

    fn read<T>(&mut self, read: impl FnOnce(&Encoder, &Model) -> Result<T, Stop>) -> Result<T, Stop> {
        let model = match self.model.take() {
            Some(model) => model,
            None => self.stack.model()?,
        };
        read(&self.encoder, self.model.insert(model))
    }

    /// After `check` said yes. The literal must be older than that check.
    pub fn is_true(&mut self, lit: Lit) -> Result<bool, Stop> {
        self.read(|_, model| model.truth(lit.0))
    }

    /// After `check` said yes. A variable that no formula has read gets any value, even a substituted one.
    pub fn value(&mut self, var: Var, frame: usize) -> Result<Value, Stop> {
        self.read(|encoder, model| encoder.value(model, var, frame))
    }

    pub fn state(&mut self, vars: impl IntoIterator<Item = Var>, frame: usize) -> Result<State, Stop> {
        vars.into_iter().map(|var| Ok((var, self.value(var, frame)?))).collect()
    }
}
