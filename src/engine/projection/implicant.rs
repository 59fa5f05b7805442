//! Literals that hold in a model and imply the formulas, with each `Ite` and each read of a `Store` resolved.
//!
//! Disjunctions wait until all that is forced is known, so that they can reuse a literal instead of adding one.

use smallvec::SmallVec;

use super::Projector;
use super::words::{self, Reason};
use crate::ir::{EvalError, Evaluator, Map, Op, Set, Sort, Term};

pub(super) fn implicant(
    projector: &mut Projector,
    formulas: &[Term],
    model: &mut Evaluator,
) -> Result<Vec<Term>, EvalError> {
    let mut search = Search {
        projector,
        model,
        justified: Set::default(),
        resolved: Map::default(),
        choices: Vec::new(),
        literals: Vec::new(),
    };
    formulas.iter().try_for_each(|formula| search.justify(*formula, true))?;
    while let Some((junction, truth)) = search.choices.pop() {
        search.choose(junction, truth)?;
    }
    Ok(search.literals)
}

struct Search<'a, 'm> {
    projector: &'a mut Projector,
    model: &'a mut Evaluator<'m>,
    /// Formulas, never negations, whose value in the model follows from the literals and the pending choices.
    justified: Set<Term>,
    resolved: Map<Term, Term>,
    /// Junctions for which one argument with this truth value is enough.
    choices: Vec<(Term, bool)>,
    literals: Vec<Term>,
}

impl Search<'_, '_> {
    fn justify(&mut self, formula: Term, truth: bool) -> Result<(), EvalError> {
        let args = formula.args();
        if truth && self.projector.given.contains(&formula) {
            return Ok(());
        }
        match formula.op() {
            Op::Const(_) => {}
            Op::Not => self.justify(args[0], !truth)?,
            _ if !self.justified.insert(formula) => {}
            op @ (Op::And | Op::Or) if (*op == Op::And) == truth => {
                args.iter().try_for_each(|arg| self.justify(*arg, truth))?;
            }
            Op::And | Op::Or => self.choices.push((formula, truth)),
            Op::Ite => {
                let branch = if self.decide(args[0])? { args[1] } else { args[2] };
                self.justify(branch, truth)?;
            }
            Op::Eq if args[0].sort() == Sort::Bool => {
                self.decide(args[0])?;
                self.decide(args[1])?;
            }
            Op::Forall(_) => self.literals.push(formula.negated_if(!truth)),
            _ => match self.resolve_arguments(formula)? {
                atom if atom == formula => match words::reason(atom) {
                    None => self.literals.push(atom.negated_if(!truth)),
                    Some(Reason::Formula(of_bits)) => self.justify(of_bits, truth)?,
                    Some(Reason::Bits(bits)) => bits.into_iter().try_for_each(|bit| self.decide(bit).map(drop))?,
                },
                simpler => self.justify(simpler, truth)?,
            },
        }
        Ok(())
    }

    fn decide(&mut self, formula: Term) -> Result<bool, EvalError> {
        let truth = self.model.holds(formula)?;
        self.justify(formula, truth)?;
        Ok(truth)
    }

    /// Justifies a junction by the argument that says least about the kept variables.
    fn choose(&mut self, junction: Term, truth: bool) -> Result<(), EvalError> {
        let mut ranked: SmallVec<[(u8, Term); 8]> = junction.args().iter().map(|arg| (self.cost(*arg), *arg)).collect();
        ranked.sort_unstable();
        let mut failure = None;
        for (_, arg) in ranked {
            match self.model.holds(arg) {
                Ok(value) if value == truth => return self.justify(arg, truth),
                Ok(_) => {}
                Err(error) => failure = Some(error),
            }
        }
        Err(failure.unwrap_or(EvalError::Quantifier))
    }

    fn cost(&mut self, formula: Term) -> u8 {
        let atom = formula.atom();
        match atom.op() {
            _ if self.justified.contains(&atom) => 0,
            _ if !self.projector.reads(atom).kept => 1,
            Op::Var(_) | Op::Eq | Op::Bits(_) => 2,
            Op::Compare(..) => 3,
            _ => 4,
        }
    }

    /// A term with the same value wherever the literals hold.
    fn resolve(&mut self, term: Term) -> Result<Term, EvalError> {
        if term.sort() == Sort::Bool {
            return self.decide(term).map(Term::bool);
        }
        let args = term.args();
        if args.is_empty() {
            return Ok(term);
        }
        if let Some(resolved) = self.resolved.get(&term) {
            return Ok(*resolved);
        }
        let resolved = match term.op() {
            Op::Ite => {
                let branch = if self.decide(args[0])? { args[1] } else { args[2] };
                self.resolve(branch)?
            }
            _ => self.resolve_arguments(term)?,
        };
        self.resolved.insert(term, resolved);
        Ok(resolved)
    }

    fn resolve_arguments(&mut self, term: Term) -> Result<Term, EvalError> {
        let mut args = term.args().iter().map(|arg| self.resolve(*arg)).collect::<Result<SmallVec<[Term; 4]>, _>>()?;
        while *term.op() == Op::Select
            && let (Op::Store, &[array, index, element]) = (args[0].op(), args[0].args())
        {
            if self.decide(index.equals(args[1]))? {
                return Ok(element);
            }
            args[0] = array;
        }
        Ok(if args[..] == *term.args() { term } else { Term::apply(term.op(), &args) })
    }
}
