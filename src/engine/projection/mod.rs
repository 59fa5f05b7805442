//! Model-based projection, and quantifier elimination on top of it.
//!
//! Given formulas and a model of them, a projection is a conjunction of literals over the kept variables that holds
//! in the model and implies that the other variables have values, within their ranges, that satisfy the formulas.
//! Linear formulas have finitely many projections. Nonlinear terms and array indices are fixed to their values,
//! which is sound but may need infinitely many.

mod arithmetic;
mod implicant;
mod substitution;
#[cfg(test)]
mod tests;
mod words;

use crate::ir::{Evaluator, Map, Op, Set, Term};
use crate::solver::{Deadline, Solver, Stop, Workload};

/// Which kinds of variable a term reads.
#[derive(Clone, Copy, Default)]
struct Reads {
    kept: bool,
    eliminated: bool,
}

pub struct Projector {
    eliminates: Box<dyn Fn(Term) -> bool>,
    reads: Map<Term, Reads>,
    given: Set<Term>,
}

impl Projector {
    /// `eliminates` is asked about `Op::Var` and `Op::Next` terms. It must keep the variables of quantifiers.
    pub fn new(eliminates: impl Fn(Term) -> bool + 'static) -> Projector {
        Projector { eliminates: Box::new(eliminates), reads: Map::default(), given: Set::default() }
    }

    /// Projections need only be right where these formulas over the kept variables hold, and do not repeat them.
    pub fn assume(&mut self, facts: impl IntoIterator<Item = Term>) {
        self.given.extend(facts);
    }

    /// The formulas must hold in the model. The literals have no `Ite`.
    pub fn project(&mut self, formulas: &[Term], model: &mut Evaluator) -> Result<Vec<Term>, Stop> {
        let mut literals = implicant::implicant(self, formulas, model)?;
        while let Some(simpler) = substitution::substitute(self, &literals, model)? {
            literals = implicant::implicant(self, &simpler, model)?;
        }
        let (open, mut done): (Vec<Term>, Vec<Term>) =
            literals.into_iter().partition(|literal| self.reads_eliminated(*literal));
        done.extend(arithmetic::eliminate(self, &open, model)?);
        done.retain(|literal| !literal.is_true() && !self.given.contains(literal));
        done.sort_unstable();
        done.dedup();
        Ok(done)
    }

    fn reads(&mut self, term: Term) -> Reads {
        if let Some(reads) = self.reads.get(&term) {
            return *reads;
        }
        let mut reads = Reads::default();
        if let Op::Var(_) | Op::Next(_) = term.op() {
            reads.eliminated = (self.eliminates)(term);
            reads.kept = !reads.eliminated;
        }
        for arg in term.args() {
            let below = self.reads(*arg);
            reads = Reads { kept: reads.kept || below.kept, eliminated: reads.eliminated || below.eliminated };
        }
        self.reads.insert(term, reads);
        reads
    }

    fn reads_eliminated(&mut self, term: Term) -> bool {
        self.reads(term).eliminated
    }
}

/// A disjunction of projections that says exactly when the eliminated variables have values that satisfy `formula`.
/// It is exact within the ranges of the kept variables.
pub fn eliminate(formula: Term, eliminates: impl Fn(Term) -> bool + 'static, deadline: Deadline) -> Result<Term, Stop> {
    let mut projector = Projector::new(eliminates);
    let (current_vars, next_vars) = (formula.current_vars(), formula.next_vars());
    let mut solver = Solver::new(Workload::Incremental);
    solver.assert(formula, 0);
    let mut cases = Vec::new();
    while solver.check(&[], deadline)? {
        let current = solver.state(current_vars.iter().copied(), 0)?;
        let next = solver.state(next_vars.iter().copied(), 1)?;
        let case = Term::all(projector.project(&[formula], &mut Evaluator::new(&current, Some(&next)))?);
        solver.assert(!case, 0);
        cases.push(case);
    }
    Ok(Term::any(cases))
}

fn unsupported() -> Stop {
    Stop::GaveUp("an array or a quantifier cannot be eliminated".into())
}
