//! A union of cubes over the constants, and its simplification. Only values that the types allow matter.

use crate::engine::sets::prune;
use crate::ir::{Evaluator, Op, OrderedSet, Relation, Term};
use crate::solver::{Deadline, Solver, Stop, Workload};

pub struct Pieces {
    /// Knows the types of the constants.
    solver: Solver,
    cubes: Vec<Vec<Term>>,
    /// Every literal that a piece has had.
    literals: OrderedSet<Term>,
}

fn union(cubes: &[Vec<Term>]) -> Term {
    Term::any(cubes.iter().map(|cube| Term::all(cube.iter().copied())))
}

/// A linear equation as two bounds, so that `a = b` and `a > b` can merge, and a disequality as its side in the model.
fn as_bounds(literal: Term, model: &mut Evaluator) -> Vec<Term> {
    let atom = literal.atom();
    let Op::Compare(Relation::Equal, value) = atom.op() else { return vec![literal] };
    let (subject, value) = (atom.args()[0], Term::number(value.clone()));
    let mut bounds = match subject.op() {
        Op::Mod => vec![literal],
        _ if literal == atom => vec![subject.at_most(value), value.at_most(subject)],
        _ => vec![subject.less_than(value), value.less_than(subject)],
    };
    bounds.retain(|bound| model.holds(*bound) != Ok(false));
    bounds
}

impl Pieces {
    pub fn new(types: &[Term]) -> Pieces {
        let mut solver = Solver::new(Workload::Incremental);
        solver.assert_all(types, 0);
        Pieces { solver, cubes: Vec::new(), literals: OrderedSet::default() }
    }

    /// The literals hold in the model. Returns how many pieces there are now.
    pub fn add(&mut self, literals: Vec<Term>, model: &mut Evaluator) -> usize {
        let mut cube: Vec<Term> = literals.into_iter().flat_map(|literal| as_bounds(literal, model)).collect();
        // Literals are dropped from the end, and a relation says more than a bound on one constant.
        cube.sort_by_cached_key(|literal| std::cmp::Reverse(literal.current_vars().len()));
        self.literals.extend(&cube);
        self.cubes.push(cube);
        self.cubes.len()
    }

    pub fn cubes(&self) -> impl Iterator<Item = &[Term]> {
        self.cubes.iter().map(Vec::as_slice)
    }

    pub fn union(&self) -> Term {
        union(&self.cubes)
    }

    fn implies(&mut self, premises: &[Term], conclusion: Term, deadline: Deadline) -> Result<bool, Stop> {
        let lits: Vec<_> = premises.iter().chain([&!conclusion]).map(|formula| self.solver.lit(*formula, 0)).collect();
        Ok(!self.solver.check(&lits, deadline)?)
    }

    /// Grows each cube as far as the union allows, and drops those that the others then cover.
    pub fn simplify(&mut self, deadline: Deadline) -> Result<(), Stop> {
        let (all, mut grown) = (self.union(), Vec::new());
        for mut cube in self.cubes.clone().into_iter().rev() {
            if !self.implies(&cube, union(&grown), deadline)? {
                self.grow(&mut cube, all, deadline)?;
                grown.push(cube);
            }
        }
        grown.sort_by_key(Vec::len);
        prune(&mut grown, |cube, others| self.implies(cube, union(others), deadline))?;
        self.cubes = grown;
        Ok(())
    }

    /// Drops each literal without which the cube still lies within `all`.
    pub fn grow(&mut self, cube: &mut Vec<Term>, all: Term, deadline: Deadline) -> Result<(), Stop> {
        prune(cube, |_, others| self.implies(others, all, deadline))
    }

    /// The literals that hold in all pieces, and that the types do not imply.
    pub fn shared_bounds(&mut self, deadline: Deadline) -> Result<Vec<Term>, Stop> {
        let (all, mut shared) = ([self.union()], Vec::new());
        for literal in self.literals.clone() {
            if self.implies(&all, literal, deadline)? && !self.implies(&[], literal, deadline)? {
                shared.push(literal);
            }
        }
        Ok(shared)
    }
}
