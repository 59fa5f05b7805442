//! The frames of IC3 and the solver queries about them.
//!
//! Frame 0 is the initial states. A lemma at level `i` holds in frames 1 to `i`, and after any step from frame
//! `i - 1`. The property is a lemma like any other, so what reaches `FOREVER` is an invariant without it.

use std::rc::Rc;

use super::cube::Cube;
use super::knob;
use super::preimage::Preimages;
use crate::engine::{Goal, Unrolling};
use crate::ir::{Evaluator, State, Term};
use crate::solver::{Deadline, Lit, Stop};
use crate::transform::Machine;

pub(super) const FOREVER: usize = usize::MAX;

/// Each query leaves a clause behind in the solver. After this many, a new solver is cheaper.
const QUERIES_PER_SOLVER: usize = 1000;

/// A cube that no run reaches within `level` steps.
#[derive(Clone, Debug)]
pub(super) struct Blocked {
    pub cube: Cube,
    pub level: usize,
}

struct Lemma {
    cube: Cube,
    /// A state of the lemma's frame that steps into the cube, and how much of the history it is known to survive.
    obstacle: Option<(State, usize)>,
}

pub(super) struct Frames {
    machine: Rc<Machine>,
    pub deadline: Deadline,
    preimages: Preimages,
    /// An initial state, which may be a dead end.
    start: Unrolling,
    first_step: Unrolling,
    any_step: Unrolling,
    queries: usize,
    pub stats: [usize; 6],
    /// For each level, what turns its lemmas on.
    switches: Vec<Lit>,
    levels: Vec<Vec<Lemma>>,
    forever: Vec<Cube>,
    announced: usize,
    known: Vec<Term>,
    /// Every lemma that was added or raised, in order.
    history: Vec<Blocked>,
}

fn one_step(mut run: Unrolling) -> Unrolling {
    run.extend();
    run
}

fn contains(cube: &Cube, state: &mut Evaluator) -> bool {
    cube.literals().iter().all(|literal| state.holds(*literal) != Ok(false))
}

impl Frames {
    pub fn new(goal: &Goal) -> Frames {
        let machine = goal.machine.clone();
        let mut frames = Frames {
            deadline: Deadline::NEVER,
            preimages: Preimages::new(&machine),
            start: Unrolling::from_initial(&machine),
            first_step: one_step(Unrolling::from_initial(&machine)),
            any_step: one_step(Unrolling::from_anywhere(&machine)),
            machine,
            queries: 0,
            stats: [0; 6],
            switches: Vec::new(),
            levels: Vec::new(),
            forever: Vec::new(),
            announced: 0,
            known: Vec::new(),
            history: Vec::new(),
        };
        frames.extend();
        frames.extend();
        frames.assume(&goal.known);
        frames
    }

    pub fn top(&self) -> usize {
        self.levels.len() - 1
    }

    pub fn sizes(&self) -> Vec<usize> {
        self.levels.iter().map(Vec::len).chain([self.forever.len()]).collect()
    }

    pub fn extend(&mut self) {
        self.switches.push(self.any_step.solver.fresh_lit());
        self.levels.push(Vec::new());
    }

    pub fn assume(&mut self, invariants: &[Term]) {
        for invariant in invariants {
            self.any_step.solver.assert(*invariant, 0);
            self.known.push(*invariant);
            self.preimages.assume(*invariant);
            self.levels.iter_mut().flatten().for_each(|lemma| lemma.obstacle = None);
        }
    }

    /// The invariants that were found since the last call. Each is inductive given those before it.
    pub fn take_news(&mut self) -> Vec<Term> {
        self.forever[std::mem::replace(&mut self.announced, self.forever.len())..].iter().map(Cube::lemma).collect()
    }

    /// The lemmas at `level` and above.
    pub fn from(&self, level: usize) -> impl Iterator<Item = Blocked> {
        let finite = self.levels.iter().enumerate().skip(level);
        let finite = finite.flat_map(|(level, lemmas)| lemmas.iter().map(move |lemma| (&lemma.cube, level)));
        finite
            .chain(self.forever.iter().map(|cube| (cube, FOREVER)))
            .map(|(cube, level)| Blocked { cube: cube.clone(), level })
    }

    /// The highest level, from `level` up, with a lemma that plainly excludes the cube.
    pub fn excluding(&self, cube: &Cube, level: usize) -> Option<usize> {
        if self.forever.iter().any(|own| own.includes(cube)) {
            return Some(FOREVER);
        }
        (level..self.levels.len()).rfind(|level| self.levels[*level].iter().any(|lemma| lemma.cube.includes(cube)))
    }

    pub fn add(&mut self, blocked: Blocked) {
        let Blocked { cube, level } = &blocked;
        for lemmas in self.levels.iter_mut().take(level.saturating_add(1)) {
            lemmas.retain(|lemma| !cube.includes(&lemma.cube));
        }
        match self.levels.get_mut(*level) {
            Some(lemmas) => lemmas.push(Lemma { cube: cube.clone(), obstacle: None }),
            None => self.forever.push(cube.clone()),
        }
        self.tell_solver(&blocked);
        self.history.push(blocked);
    }

    fn tell_solver(&mut self, Blocked { cube, level }: &Blocked) {
        let solver = &mut self.any_step.solver;
        let outside = cube.literals().iter().map(|literal| !solver.lit(*literal, 0));
        let clause: Vec<Lit> = outside.chain(self.switches.get(*level).map(|switch| !*switch)).collect();
        let clause = solver.any(clause);
        solver.assert_lit(clause);
    }

    fn renew_solver(&mut self) {
        self.queries = 0;
        self.any_step = one_step(Unrolling::from_anywhere(&self.machine));
        self.any_step.solver.assert_all(&self.known, 0);
        self.switches.fill_with(|| self.any_step.solver.fresh_lit());
        self.from(1).collect::<Vec<_>>().iter().for_each(|blocked| self.tell_solver(blocked));
    }

    /// The literals of the cube that no initial state satisfies, if none satisfies them all.
    pub fn apart_from_start(&mut self, cube: &Cube) -> Result<Option<Cube>, Stop> {
        let solver = &mut self.start.solver;
        let lits: Vec<Lit> = cube.literals().iter().map(|literal| solver.lit(*literal, 0)).collect();
        if solver.check(&lits, self.deadline)? {
            return Ok(None);
        }
        let mut core: Vec<Lit> = solver.core().collect();
        // Many literals are plainly false at the start, and one of them is enough.
        let mut take = |lit: Lit| core.iter().position(|own| *own == lit).map(|at| core.swap_remove(at)).is_some();
        Ok(Some(cube.filter(|literal| take(solver.lit(literal, 0)))))
    }

    /// A part of the cube that is blocked at `level` or higher, unless a state of the frame before steps into the
    /// cube from outside. The cube has no initial state.
    pub fn try_block(&mut self, cube: &Cube, level: usize) -> Result<Option<Blocked>, Stop> {
        if self.queries >= knob("RENEW", QUERIES_PER_SOLVER) {
            self.renew_solver();
        }
        let solver = if level == 1 { &mut self.first_step.solver } else { &mut self.any_step.solver };
        let mut assumptions = Vec::new();
        if level > 1 {
            self.queries += 1;
            assumptions.extend(self.switches.iter().skip(level - 1).rev());
            let outside: Vec<Lit> = cube.literals().iter().map(|literal| !solver.lit(*literal, 0)).collect();
            assumptions.push(solver.any(outside));
        }
        assumptions.extend(cube.literals().iter().map(|literal| solver.lit(*literal, 1)));
        if solver.check(&assumptions, self.deadline)? {
            self.stats[0] += 1;
            return Ok(None);
        }
        self.stats[1] += 1;
        let mut core: Vec<Lit> = solver.core().collect();
        let lowest_used = self.switches.iter().position(|switch| core.contains(switch));
        let level =
            if level == 1 { 1 } else { lowest_used.map_or(FOREVER, |used| (self.levels.len() - 1).min(used + 1)) };
        let mut take = |lit: Lit| core.iter().position(|own| *own == lit).map(|at| core.swap_remove(at)).is_some();
        let mut needed = cube.filter(|literal| take(solver.lit(literal, 1)));
        if needed.len() < cube.len() && self.apart_from_start(&needed)?.is_none() {
            let apart = self.apart_from_start(cube)?.unwrap_or_else(|| cube.clone());
            needed = needed.replacing(&[], apart.literals().iter().copied());
        }
        Ok(Some(Blocked { cube: needed, level }))
    }

    /// Whether the frame has no state of the cube.
    pub fn excludes(&mut self, cube: &Cube, level: usize) -> Result<bool, Stop> {
        let solver = &mut self.any_step.solver;
        let mut assumptions = self.switches[level..].to_vec();
        assumptions.extend(cube.literals().iter().map(|literal| solver.lit(*literal, 0)));
        Ok(!solver.check(&assumptions, self.deadline)?)
    }

    /// Like `try_block`, for a cube that may have an initial state.
    pub fn attempt(&mut self, cube: &Cube, level: usize) -> Result<Option<Blocked>, Stop> {
        if self.apart_from_start(cube)?.is_some() { self.try_block(cube, level) } else { Ok(None) }
    }

    /// After `try_block` failed above level 1: the state that it found.
    pub fn obstacle(&mut self) -> Result<State, Stop> {
        self.preimages.source(&mut self.any_step.solver)
    }

    /// After `try_block` failed above level 1: states around the one that it found.
    pub fn predecessor(&mut self, state: &State, target: &Cube) -> Result<Cube, Stop> {
        self.stats[2] += 1;
        self.preimages.around(state, target, &mut self.any_step.solver)
    }

    /// Raises each lemma as far as it goes. Returns a level that this leaves empty: the frame above it is inductive.
    pub fn propagate(&mut self) -> Result<Option<usize>, Stop> {
        for level in 1..self.top() {
            let cubes: Vec<Cube> = self.levels[level].iter().map(|lemma| lemma.cube.clone()).collect();
            for cube in cubes {
                self.raise(&cube, level)?;
            }
            if self.levels[level].is_empty() {
                return Ok(Some(level));
            }
        }
        Ok(None)
    }

    fn raise(&mut self, cube: &Cube, level: usize) -> Result<(), Stop> {
        let Some(position) = self.levels[level].iter().position(|lemma| lemma.cube == *cube) else { return Ok(()) };
        if let Some((state, survived)) = &mut self.levels[level][position].obstacle {
            let mut state = Evaluator::new(state, None);
            let mut newer = self.history[*survived..].iter();
            if !newer.any(|blocked| blocked.level >= level && contains(&blocked.cube, &mut state)) {
                *survived = self.history.len();
                return Ok(());
            }
        }
        self.stats[3] += 1;
        match self.try_block(cube, level + 1)? {
            Some(blocked) => self.add(blocked),
            None => self.levels[level][position].obstacle = Some((self.obstacle()?, self.history.len())),
        }
        Ok(())
    }
}
