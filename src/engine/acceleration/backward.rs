//! Backward reachability in which a preimage may take a loop any number of times.
//!
//! It gathers cubes of states that lead to a violation until no step leads into them from outside. Their complement is
//! then inductive. That last question is about single steps, so it does not rest on acceleration or projection.
//!
//! To show that no violation is within a limit, cubes also read an *allowance*: the steps that may still be taken.

use std::rc::Rc;

use super::dynamics::Dynamics;
use super::path::Path;
use super::pruning::{confirmed, exclusions, fitted_limits, speed_limits};
use super::{Progress, shortening};
use crate::engine::projection::Projector;
use crate::ir::{Evaluator, Interval, Op, OrderedSet, Role, Term, Trace, Var};
use crate::solver::{Deadline, Stop};

/// Past this the invariant could not be checked or read anyway.
const MOST_CUBES: usize = 4000;

struct Node {
    cube: Term,
    /// The node that it leads to, and the move that does. Absent for states that break the invariant.
    towards: Option<(usize, usize)>,
    /// Other cubes have come to cover it, so it needs no preimage and no lemma.
    covered: bool,
}

/// A way from one state to another, in a solver that knows the first `blocked` cubes.
struct Move {
    path: Path,
    /// The steps of the cycle that it repeats. Absent for a single step, and for staying put.
    period: Option<usize>,
    blocked: usize,
}

pub struct Backward {
    whole: Rc<Dynamics>,
    part: Rc<Dynamics>,
    bad: Term,
    /// With the limit that the solvers have been told.
    allowance: Option<(Var, usize)>,
    /// First staying put, which finds the bad states. The single step comes last, when loops have covered all they can.
    moves: Vec<Move>,
    initial: Path,
    /// Any state, to find the literals of a cube that say nothing.
    anywhere: Path,
    projector: Projector,
    /// Lemmas that are yet to be confirmed.
    hearsay: Vec<Term>,
    nodes: Vec<Node>,
    /// How many nodes are known to hold no initial state.
    cleared: usize,
    /// The node, or for `None` the bad states, and the move whose preimage is being gathered.
    turn: (Option<usize>, usize),
}

fn lay_out(path: &mut Path, period: Option<usize>) -> Term {
    (1..period.unwrap_or(1)).for_each(|_| _ = path.extend([]));
    path.extend(period)
}

impl Backward {
    /// Follows `part` of the `whole`. With a `limit`, only violations within that many steps count.
    pub fn new(whole: &Rc<Dynamics>, part: &Rc<Dynamics>, bad: Term, longest: usize, limit: Option<usize>) -> Backward {
        let mut moves = vec![Move { path: Path::from_anywhere(part), period: None, blocked: 0 }];
        for period in (1..=longest).map(Some).chain([None]) {
            let mut path = Path::from_anywhere(part);
            let repeats = lay_out(&mut path, period);
            path.require(period.map(|_| repeats).into_iter().collect());
            moves.push(Move { path, period, blocked: 0 });
        }
        let allowance = limit.map(|_| Var::new("allowance", part.counter_sort()));
        let machine = &whole.machine;
        let read_at_first =
            machine.init.iter().chain(machine.initial_values.values()).flat_map(|term| term.current_vars());
        let inputs = read_at_first.filter(|var| machine.system.role(*var) == Some(Role::Input));
        let kept: OrderedSet<Var> = part.carried.iter().copied().chain(inputs).chain(allowance).collect();
        Backward {
            whole: whole.clone(),
            part: part.clone(),
            bad,
            allowance: allowance.map(|var| (var, usize::MAX)),
            moves,
            initial: Path::from_initial(whole),
            anywhere: Path::from_anywhere(part),
            projector: Projector::new(move |leaf| {
                leaf.as_var().is_none_or(|var| !var.is_rigid() && !kept.contains(&var))
            }),
            hearsay: Vec::new(),
            nodes: Vec::new(),
            cleared: 0,
            turn: (None, 0),
        }
    }

    /// Looks only at states that meet these invariants.
    /// Nothing rechecks a search with a limit, so that one confirms them first.
    pub fn assume(&mut self, lemmas: &[Term]) {
        if self.allowance.is_some() { self.hearsay.extend(lemmas) } else { self.assert(lemmas) }
    }

    fn assert(&mut self, lemmas: &[Term]) {
        let paths = self.moves.iter_mut().map(|one| &mut one.path).chain([&mut self.anywhere]);
        paths.for_each(|path| path.solver.assert_all(lemmas, 0));
    }

    /// Together they are inductive and imply the invariant, once the search has closed.
    pub fn lemmas(&self) -> Vec<Term> {
        self.nodes.iter().filter(|node| !node.covered).map(|node| !node.cube).collect()
    }

    /// Asks one question. The limit never rises. `best` is the shortest violation that is known.
    pub fn advance(
        &mut self,
        limit: Option<usize>,
        best: Option<&Trace>,
        deadline: Deadline,
    ) -> Result<Progress, Stop> {
        if let (Some((var, told)), Some(limit)) = (self.allowance, limit)
            && (limit < told || !self.hearsay.is_empty())
        {
            let elapsed = Term::number(limit) - Term::var(var);
            let fitted = best.map_or(Vec::new(), |trace| {
                [fitted_limits(&self.part, trace, elapsed), exclusions(&self.part, trace)].concat()
            });
            let guesses = [speed_limits(&self.whole, elapsed), fitted, self.hearsay.clone()].concat();
            let facts = confirmed(&self.whole, guesses, var, limit, deadline)?;
            self.allowance = Some((var, limit));
            self.hearsay.clear();
            self.assert(&[self.within_limit(), facts]);
        }
        if let Some(node) = self.nodes.get(self.cleared) {
            let starts_there = self.initial.at_end(node.cube) & self.within_limit();
            if self.initial.solve(starts_there, &[], deadline)?.is_some() {
                return self.follow(self.cleared);
            }
            self.cleared += 1;
        }
        let (target, position) = self.turn;
        if target >= Some(self.nodes.len()) {
            return Ok(Progress::Closed);
        }
        if self.nodes.len() > MOST_CUBES {
            return Err(Stop::GaveUp(String::new()));
        }
        match self.preimage(target.map_or(self.bad, |node| self.nodes[node].cube), position, deadline)? {
            Some(cube) => self.nodes.push(Node { cube, towards: target.map(|node| (node, position)), covered: false }),
            None if target.is_some() && position + 1 < self.moves.len() => self.turn.1 += 1,
            None => {
                let mut next = target.map_or(0, |node| node + 1);
                while next < self.nodes.len() && self.is_covered(next, deadline)? {
                    self.nodes[next].covered = true;
                    next += 1;
                }
                self.turn = (Some(next), 1);
            }
        }
        Ok(Progress::Going)
    }

    fn is_covered(&mut self, node: usize, deadline: Deadline) -> Result<bool, Stop> {
        let solver = &mut self.anywhere.solver;
        let others = self.nodes.iter().enumerate().filter(|(at, other)| *at != node && !other.covered);
        let formulas = others.map(|(_, other)| !other.cube).chain([self.nodes[node].cube]);
        let lits: Vec<_> = formulas.map(|formula| solver.lit(formula, 0)).collect();
        Ok(!solver.check(&lits, deadline)?)
    }

    fn within_limit(&self) -> Term {
        Term::all(self.allowance.map(|(var, limit)| Interval::new(0, limit).holds_of(Term::var(var))))
    }

    /// Says that the path ends in `states`, with what its length leaves of the allowance.
    fn ends_in(&self, path: &Path, states: Term) -> Term {
        let reached = path.at_end(states);
        let Some(allowance) = self.allowance.map(|(var, _)| Term::var(var)) else { return reached };
        reached.replace(allowance, allowance - path.length) & path.length.at_most(allowance)
    }

    /// A cube from which a move leads into `states`, and that has a state outside all known cubes.
    fn preimage(&mut self, states: Term, position: usize, deadline: Deadline) -> Result<Option<Term>, Stop> {
        let arrives = self.ends_in(&self.moves[position].path, states);
        let Move { path, period, blocked } = &mut self.moves[position];
        self.nodes[std::mem::replace(blocked, self.nodes.len())..]
            .iter()
            .for_each(|node| path.solver.assert(!node.cube, 0));
        let allowance = Vec::from_iter(self.allowance.map(|(var, _)| var));
        let Some(mut model) = path.solve(arrives, &allowance, deadline)? else { return Ok(None) };
        // In a model with few rounds bounds coincide, and the projection would keep to that special case.
        let long = Term::number(4 * path.depth()).less_than(path.length);
        if period.is_some() && !Evaluator::new(&model, None).holds(long)? {
            model = path.solve(arrives & long, &allowance, deadline)?.unwrap_or(model);
        }
        let formulas = [&path.conditions[..], &[arrives]].concat();
        let literals = self.projector.project(&formulas, &mut Evaluator::new(&model, None))?;
        self.without_implied(literals, deadline).map(Some)
    }

    /// Projection leaves many bounds that others imply, and each preimage would multiply them.
    fn without_implied(&mut self, mut literals: Vec<Term>, deadline: Deadline) -> Result<Term, Stop> {
        let solver = &mut self.anywhere.solver;
        solver.push();
        let mut drop_implied = || {
            for position in (0..literals.len()).rev() {
                let literal = literals[position];
                if matches!(literal.atom().op(), Op::Compare(..)) {
                    let lits: Vec<_> =
                        literals.iter().map(|one| solver.lit(one.negated_if(*one == literal), 0)).collect();
                    if !solver.check(&lits, deadline)? {
                        literals.remove(position);
                    }
                }
            }
            Ok(())
        };
        let dropped = drop_implied();
        solver.pop();
        dropped.map(|()| Term::all(literals))
    }

    /// Runs the whole machine through the cubes, from one that holds an initial state.
    fn follow(&self, mut node: usize) -> Result<Progress, Stop> {
        let mut path = Path::from_initial(&self.whole);
        path.require(vec![self.within_limit()]);
        loop {
            path.require(vec![self.ends_in(&path, self.nodes[node].cube)]);
            let Some((next, position)) = self.nodes[node].towards else { break };
            lay_out(&mut path, self.moves[position].period);
            node = next;
        }
        let (violates, deadline) = (self.ends_in(&path, self.bad), shortening());
        match path.solve(violates, &[], deadline) {
            Ok(Some(model)) => path.shorten(violates, model, deadline).map(Progress::Found),
            _ => Ok(Progress::Spurious),
        }
    }
}
