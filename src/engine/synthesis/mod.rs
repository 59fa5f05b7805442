//! The values of the symbolic constants under which an invariant fails, gathered piece by piece.
//!
//! A *piece* is the projection of one path to a violation onto the constants, so every point of it is really bad.
//! Paths may repeat loops, or a counter would give one piece for each value of its delay.

mod region;

use std::rc::Rc;

use super::Goal;
use super::acceleration::{Dynamics, PERIODS, Path};
use super::cone::Cone;
use super::projection::Projector;
use crate::ir::{Evaluator, Role, Sort, State, Stretch, System, Term, Trace, Var};
use crate::solver::{Deadline, Stop};
use region::Pieces;

/// After this many counterexamples longer cycles are tried, and after the longest the pieces count as endless.
const ROUNDS_PER_PERIOD: usize = 6;
const MOST_PIECES: usize = 500;
/// More counters than this outside the cone are held still, until a path has this many steps or the cycles get longer.
const FEW_COUNTERS: usize = 16;
const STILL_DEPTH: usize = 24;

/// The constants that the source names, and that a linear formula can speak of.
pub fn parameters(system: &System) -> Vec<Var> {
    let is_scalar = |var: &Var| !matches!(var.sort(), Sort::Array { .. } | Sort::Opaque(_));
    system.with_role(Role::Constant).filter(|var| system.variables[var].span.is_some() && is_scalar(var)).collect()
}

pub struct Synthesis {
    dynamics: Rc<Dynamics>,
    /// Present while `dynamics` holds the counters outside the cone still.
    whole: Option<Rc<Dynamics>>,
    bad: Term,
    path: Path,
    /// The longest cycle that the path may repeat.
    period: usize,
    rounds: usize,
    projector: Projector,
    pieces: Pieces,
}

impl Synthesis {
    pub fn new(goal: &Goal) -> Synthesis {
        let (whole, system) = (Dynamics::whole(&goal.machine), goal.machine.system.clone());
        let still = whole.moving_only(&Cone::of(goal).vars);
        let (dynamics, whole) =
            if whole.slopes.len() > still.slopes.len() + FEW_COUNTERS { (still, Some(whole)) } else { (whole, None) };
        let parameters = parameters(&system);
        let limits_them = |condition: &Term| condition.current_vars().iter().all(|var| parameters.contains(var));
        let pieces = Pieces::new(&Vec::from_iter(goal.machine.invariant.iter().copied().filter(limits_them)));
        let is_bound = move |var: Var| var.is_rigid() && !system.variables.contains_key(&var);
        let projector =
            Projector::new(move |leaf| leaf.as_var().is_none_or(|var| !parameters.contains(&var) && !is_bound(var)));
        let path = Path::from_initial(&dynamics);
        Synthesis { dynamics, whole, bad: !goal.invariant, path, period: 1, rounds: 0, projector, pieces }
    }

    /// Adds the pieces of ever longer paths, until the constants of `counterexample` are in one.
    /// `witnesses` gets a violating run from each.
    pub fn exclude(
        &mut self,
        counterexample: &Trace,
        witnesses: &mut Vec<Trace>,
        deadline: Deadline,
    ) -> Result<(), Stop> {
        let endless = || Stop::GaveUp("the bad values fall into ever more pieces".into());
        let (period, _) = PERIODS.get(self.rounds / ROUNDS_PER_PERIOD).ok_or_else(endless)?;
        let period = counterexample.stretches.iter().map(Stretch::period).fold(*period, usize::max);
        self.rounds += 1;
        if period > self.period && !self.dynamics.slopes.is_empty() {
            (self.period, self.path) = (period, Path::from_initial(&self.dynamics));
        }
        loop {
            if let Some(whole) =
                self.whole.take_if(|_| self.rounds > ROUNDS_PER_PERIOD || self.path.depth() > STILL_DEPTH)
            {
                (self.path, self.dynamics) = (Path::from_initial(&whole), whole);
            }
            let violates = self.path.at_end(self.bad);
            while let Some(model) = self.path.solve(violates & !self.pieces.union(), &[], deadline)? {
                let formulas = [&self.path.conditions[..], &[violates]].concat();
                let mut evaluator = Evaluator::new(&model, None);
                let piece = self.projector.project(&formulas, &mut evaluator)?;
                witnesses.push(self.path.trace(&model)?);
                if self.pieces.add(piece, &mut evaluator) > MOST_PIECES {
                    return Err(endless());
                }
            }
            if Evaluator::new(&counterexample.states[0], None).holds(self.pieces.union())? {
                return Ok(());
            }
            if self.path.depth() >= counterexample.steps() {
                return Err(Stop::GaveUp("a counterexample could not be found again".into()));
            }
            self.path.extend(1..=self.period);
        }
    }

    /// All values that the types allow and that are not known to be bad.
    pub fn region(&mut self, deadline: Deadline) -> Result<Term, Stop> {
        self.pieces.simplify(deadline)?;
        Ok(Term::all(self.pieces.cubes().map(|cube| Term::any(cube.iter().map(|literal| !*literal)))))
    }

    /// A guess at a safe region, when the pieces do not end: what lies outside a bound that they all share.
    pub fn cautious_region(&mut self, deadline: Deadline) -> Result<CautiousRegion, Stop> {
        self.pieces.shared_bounds(deadline).map(|bounds| CautiousRegion { bounds })
    }

    /// The region, without the bounds that the others imply.
    pub fn formula(&mut self, region: &CautiousRegion, deadline: Deadline) -> Result<Term, Stop> {
        let mut bounds = region.bounds.clone();
        self.pieces.grow(&mut bounds, Term::all(region.bounds.iter().copied()), deadline)?;
        Ok(Term::any(bounds.into_iter().map(|bound| !bound)))
    }
}

pub struct CautiousRegion {
    bounds: Vec<Term>,
}

impl CautiousRegion {
    /// Gives up each bound beyond which these bad values lie.
    pub fn exclude(&mut self, constants: &State) {
        let mut evaluator = Evaluator::new(constants, None);
        self.bounds.retain(|bound| evaluator.holds(*bound) == Ok(true));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::transform::Machine;

    #[test]
    fn a_cautious_region_has_no_bound_that_another_covers() {
        let mut synthesis = Synthesis::new(&Goal::new(Rc::new(Machine::new(Rc::default())), Term::bool(true), &[]));
        let (delay, three) = (Term::var(Var::new("delay", Sort::Real)), Term::number(3));
        let region = CautiousRegion { bounds: vec![delay.less_than(three), delay.at_most(three)] };
        assert_eq!(synthesis.formula(&region, Deadline::NEVER), Ok(three.at_most(delay)));
    }
}
