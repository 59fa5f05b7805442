//! The frames of IC3 and the solver queries about them.
//!
//! Frame 0 is the initial states. A lemma at level `i` holds in frames 1 to `i`, and after any step from frame
//! `i - 1`. The property is a lemma like any other, so what reaches `FOREVER` is an invariant without it.

use std::rc::Rc;

use super::cube::Cube;

use super::preimage::Preimages;
use crate::engine::{Goal, Unrolling};
use crate::ir::{Evaluator, Set, State, Term};
use crate::solver::{Deadline, Lit, Solver, Stop};
use crate::transform::Machine;

pub(super) const FOREVER: usize = usize::MAX;

/// Each query leaves a clause behind in the solver. After this many, or more with many lemmas, a new one is cheaper.
const QUERIES_PER_SOLVER: usize = 250;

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
    /// Demanded of every state.
    premise: Term,
    pub deadline: Deadline,
    preimages: Preimages,
    /// An initial state, which may be a dead end.
    start: Unrolling,
    first_step: Unrolling,
    any_step: Unrolling,
    queries: usize,
    /// For each level, what turns its lemmas on.
    switches: Vec<Lit>,
    levels: Vec<Vec<Lemma>>,
    forever: Vec<Cube>,
    announced: usize,
    known: Vec<Term>,
    /// Every lemma that was added or raised, in order.
    history: Vec<Blocked>,
}

fn encode(cube: &Cube, solver: &mut Solver, frame: usize) -> Vec<Lit> {
    cube.literals().iter().map(|literal| solver.lit(*literal, frame)).collect()
}

/// The literals of the cube that the solver's last refutation needed.
fn in_core(cube: &Cube, solver: &mut Solver, frame: usize) -> Cube {
    let mut core: Set<Lit> = solver.core().collect();
    // Of the literals that share an encoding, such as `FALSE`, one is enough.
    cube.filter(|literal| core.remove(&solver.lit(literal, frame)))
}

fn contains(cube: &Cube, state: &mut Evaluator) -> bool {
    cube.literals().iter().all(|literal| state.holds(*literal) != Ok(false))
}

impl Frames {
    pub fn new(goal: &Goal, premise: Term) -> Frames {
        let machine = goal.machine.clone();
        let mut frames = Frames {
            deadline: Deadline::NEVER,
            preimages: Preimages::new(&machine, premise),
            premise,
            start: Unrolling::from_initial(&machine).assuming(&[premise]),
            first_step: Unrolling::from_initial(&machine).extended(1).assuming(&[premise]),
            any_step: Unrolling::from_anywhere(&machine).extended(1).assuming(&[premise]),
            machine,
            queries: 0,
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

    /// What was blocked for ever since the last call. Each lemma is inductive given those before it.
    pub fn take_news(&mut self) -> Vec<Cube> {
        self.forever[std::mem::replace(&mut self.announced, self.forever.len())..].to_vec()
    }

    /// The lemmas at `level` and above.
    pub fn lemmas_from(&self, level: usize) -> impl Iterator<Item = Blocked> {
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

    /// Whether a lemma of the same level differs from this one only by a tighter bound.
    pub fn has_tighter_variant(&self, Blocked { cube, level }: &Blocked) -> bool {
        let is_variant = |lemma: &Lemma| lemma.cube.len() == cube.len() && cube.includes(&lemma.cube);
        self.levels.get(*level).is_some_and(|lemmas| lemmas.iter().any(is_variant))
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
        self.any_step = Unrolling::from_anywhere(&self.machine).extended(1).assuming(&[self.premise]);
        self.any_step.solver.assert_all(&self.known, 0);
        self.switches.fill_with(|| self.any_step.solver.fresh_lit());
        self.lemmas_from(1).collect::<Vec<_>>().iter().for_each(|blocked| self.tell_solver(blocked));
    }

    pub fn has_initial_state(&mut self, cube: &Cube) -> Result<bool, Stop> {
        let lits = encode(cube, &mut self.start.solver, 0);
        self.start.solver.check(&lits, self.deadline)
    }

    /// A part of the cube that is blocked at `level` or higher, unless a state of the frame before steps into the
    /// cube from outside. The cube has no initial state.
    pub fn try_block(&mut self, cube: &Cube, level: usize) -> Result<Option<Blocked>, Stop> {
        if self.queries >= QUERIES_PER_SOLVER + self.levels.iter().map(Vec::len).sum::<usize>() / 2 {
            self.renew_solver();
        }
        let solver = if level == 1 { &mut self.first_step.solver } else { &mut self.any_step.solver };
        let mut assumptions = Vec::new();
        if level > 1 {
            self.queries += 1;
            assumptions.extend(self.switches.iter().skip(level - 1).rev());
            let inside = encode(cube, solver, 0);
            assumptions.push(!solver.all(inside));
        }
        assumptions.extend(encode(cube, solver, 1));
        if solver.check(&assumptions, self.deadline)? {
            return Ok(None);
        }
        let core: Vec<Lit> = solver.core().collect();
        let lowest_used = self.switches.iter().position(|switch| core.contains(switch));
        let level =
            if level == 1 { 1 } else { lowest_used.map_or(FOREVER, |used| (self.levels.len() - 1).min(used + 1)) };
        let mut needed = in_core(cube, solver, 1);
        if needed.len() < cube.len() && self.has_initial_state(&needed)? {
            let is_initial = self.has_initial_state(cube)?;
            let apart = if is_initial { cube.clone() } else { in_core(cube, &mut self.start.solver, 0) };
            needed = needed.replacing(&[], apart.literals().iter().copied());
        }
        Ok(Some(Blocked { cube: needed, level }))
    }

    /// Whether the frame has no state of the cube, dead ends aside.
    pub fn excludes(&mut self, cube: &Cube, level: usize) -> Result<bool, Stop> {
        let solver = &mut self.any_step.solver;
        let assumptions = [&self.switches[level..], &encode(cube, solver, 0)].concat();
        Ok(!solver.check(&assumptions, self.deadline)?)
    }

    /// Like `try_block`, for a cube that may have an initial state.
    pub fn attempt(&mut self, cube: &Cube, level: usize) -> Result<Option<Blocked>, Stop> {
        if self.has_initial_state(cube)? { Ok(None) } else { self.try_block(cube, level) }
    }

    /// After `try_block` failed above level 1: states around the one that it found.
    pub fn predecessor(&mut self, target: &Cube) -> Result<Cube, Stop> {
        self.preimages.around(target, &mut self.any_step.solver)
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
        match self.try_block(cube, level + 1)? {
            Some(blocked) => self.add(blocked),
            None => {
                let state = self.preimages.source(&mut self.any_step.solver)?;
                self.levels[level][position].obstacle = Some((state, self.history.len()));
            }
        }
        Ok(())
    }
}
