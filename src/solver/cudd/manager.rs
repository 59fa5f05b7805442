//! The manager: variables, limits, and when to collect garbage and to sift.
//!
//! Tables start tiny, since most models need less time than it takes to clear large ones. Both policies count
//! operations and not seconds, so a run is repeatable.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::rc::Rc;

use super::{Bdd, sys};
use crate::solver::Stop;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exhausted {
    Memory,
    /// The caller's `stop` said so.
    Stopped,
}

impl From<Exhausted> for Stop {
    fn from(exhausted: Exhausted) -> Stop {
        match exhausted {
            Exhausted::Stopped => Stop::OutOfTime,
            Exhausted::Memory => Stop::GaveUp("the BDDs outgrew the memory limit".into()),
        }
    }
}

/// A bit of the state with its next value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Pair(pub(super) u32);

impl Pair {
    /// Counts up from zero.
    pub fn id(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone)]
pub struct Manager(pub(super) Rc<Shared>);

pub(super) struct Shared {
    pub dd: sys::Dd,
    pub one: sys::Edge,
    pub failure: Cell<Option<Exhausted>>,
    stop: Box<dyn Fn() -> bool>,
    /// The number of siftings so far, with the work done and the live nodes after the last.
    sifted: Cell<(u32, f64, u32)>,
    eager_from: Cell<u32>,
    /// The most live nodes, for as long as the work is below a bound.
    trial: Cell<Option<(u32, u64)>>,
    /// Sifting must not come between the two variables of a new pair.
    half_made_pair: Cell<bool>,
}

/// Dead nodes are often wanted again, so they stay until there are this many, and more than live ones.
const TOLERATED_GARBAGE: u32 = 30_000;
/// Below this many live nodes, no order is bad enough to repair.
const SMALLEST_SIFTED: u32 = 4_000;
/// Above this many, sifting takes too long to be tried on the off chance.
const LARGEST_EAGERLY_SIFTED: u32 = 600_000;
/// A model with very many variables is large in any order.
const NODES_A_VARIABLE: u32 = 100;
/// In steps of an operation, for each node and variable.
const SIFTING_COST: f64 = 8.0;
const TRIAL_GROWTH: u32 = 6;

impl Manager {
    /// `stop` is polled during long operations.
    pub fn new(memory_limit: usize, stop: impl Fn() -> bool + 'static) -> Result<Manager, Exhausted> {
        extern "C" fn return_null(_bytes: usize) {}
        // SAFETY: `dd` is checked, and the callback's data lives until `Cudd_Quit`.
        unsafe {
            // CUDD clears a table in proportion to the memory that it is promised, so the real limit comes later.
            let dd = sys::Cudd_Init(0, 0, 32, 1 << 11, 1 << 20);
            if dd.is_null() {
                return Err(Exhausted::Memory);
            }
            sys::Cudd_SetMaxMemory(dd, memory_limit);
            sys::Cudd_SetMaxCacheHard(dd, (memory_limit / 256).min(1 << 22) as u32);
            sys::Cudd_SetMinHit(dd, 5);
            sys::Cudd_SetMaxGrowth(dd, 1.1);
            sys::Cudd_DisableGarbageCollection(dd);
            sys::Cudd_RegisterOutOfMemoryCallback(dd, return_null);
            let shared = Rc::new(Shared {
                dd,
                one: sys::Cudd_ReadOne(dd),
                failure: Cell::new(None),
                stop: Box::new(stop),
                sifted: Cell::new((0, 0.0, 0)),
                eager_from: Cell::new(u32::MAX),
                trial: Cell::new(None),
                half_made_pair: Cell::new(false),
            });
            sys::Cudd_RegisterTerminationCallback(dd, poll, Rc::as_ptr(&shared).cast());
            Ok(Manager(shared))
        }
    }

    /// From this many live nodes on, every doubling is sifted.
    pub fn sift_eagerly_from(&self, nodes: u32) {
        self.0.eager_from.set(nodes);
    }

    /// With a number of nodes and an amount of work: to grow by the first before the second counts as a lack of memory.
    /// A model that is large already may grow in proportion.
    pub fn set_trial(&self, trial: Option<(u32, u64)>) {
        let room = self.0.live_nodes().saturating_mul(TRIAL_GROWTH);
        self.0.trial.set(trial.map(|(nodes, work)| (nodes.saturating_add(room), work)));
    }

    pub fn is_on_trial(&self) -> bool {
        self.0.trial.get().is_some_and(|(_, work)| self.work() < work)
    }

    /// Fails once memory has run out or `stop` says so.
    pub fn check(&self) -> Result<(), Exhausted> {
        if self.0.failure.get().is_none() && (self.0.stop)() {
            self.0.failure.set(Some(Exhausted::Stopped));
        }
        self.0.failure.get().map_or(Ok(()), Err)
    }

    /// A new pair of variables, first or last in the order.
    pub fn new_pair(&self, first: bool) -> Result<Pair, Exhausted> {
        Ok(self.new_pairs(1, first)?[0])
    }

    pub fn new_pairs(&self, count: usize, first: bool) -> Result<Vec<Pair>, Exhausted> {
        let dd = self.0.dd;
        let pairs: Vec<Pair> = (self.pair_count()..).take(count).map(|id| Pair(id as u32)).collect();
        self.0.half_made_pair.set(true);
        self.0.steer();
        // SAFETY: the manager is live, and each group is of two variables just made.
        let made = self.0.failure.get().is_none()
            && unsafe {
                let make = |level| if first { sys::Cudd_bddNewVarAtLevel(dd, level) } else { sys::Cudd_bddNewVar(dd) };
                // CUDD seeks a group's place from the top, so the lowest is made first.
                let group = |pair: &Pair| !sys::Cudd_MakeTreeNode(dd, 2 * pair.0, 2, sys::GROUP_FIXED).is_null();
                pairs.iter().all(|_| !make(0).is_null() && !make(1).is_null()) && pairs.iter().rev().all(group)
            };
        self.0.half_made_pair.set(false);
        if made { Ok(pairs) } else { Err(self.0.fail()) }
    }

    pub fn pair_count(&self) -> usize {
        // SAFETY: the manager is live.
        unsafe { sys::Cudd_ReadSize(self.0.dd) as usize / 2 }
    }

    /// The pair's place in the order, from the top.
    pub fn level(&self, pair: Pair) -> usize {
        // SAFETY: the manager is live.
        unsafe { sys::Cudd_ReadPerm(self.0.dd, 2 * pair.0 as c_int) as usize / 2 }
    }

    /// The steps that all operations have taken so far.
    pub fn work(&self) -> u64 {
        // SAFETY: the manager is live.
        unsafe { sys::Cudd_ReadCacheLookUps(self.0.dd) as u64 }
    }

    pub fn constant(&self, truth: bool) -> Bdd {
        Bdd::adopt(self, if truth { self.0.one } else { sys::complement(self.0.one) })
    }

    pub fn current(&self, pair: Pair) -> Bdd {
        self.variable(2 * pair.0)
    }

    pub fn next(&self, pair: Pair) -> Bdd {
        self.variable(2 * pair.0 + 1)
    }

    fn variable(&self, index: u32) -> Bdd {
        // SAFETY: the manager is live.
        Bdd::adopt(self, unsafe { sys::Cudd_bddIthVar(self.0.dd, index as c_int) })
    }

    /// The conjunction of one literal for each pair, or one for each variable of a pair.
    pub fn cube(&self, pairs: impl IntoIterator<Item = Pair>, literal: impl Fn(Pair) -> Bdd) -> Bdd {
        let mut pairs: Vec<Pair> = pairs.into_iter().collect();
        pairs.sort_by_cached_key(|pair| self.level(*pair));
        pairs.iter().rev().fold(self.constant(true), |below, pair| &literal(*pair) & &below)
    }
}

impl Shared {
    /// Records why CUDD returned null.
    pub fn fail(&self) -> Exhausted {
        // SAFETY: the manager is live.
        let stopped = unsafe { sys::Cudd_ReadErrorCode(self.dd) } == sys::TERMINATION;
        let failure = self.failure.get().unwrap_or(if stopped { Exhausted::Stopped } else { Exhausted::Memory });
        self.failure.set(Some(failure));
        failure
    }

    fn live_nodes(&self) -> u32 {
        // SAFETY: these calls only read counters.
        unsafe { sys::Cudd_ReadKeys(self.dd) - sys::Cudd_ReadDead(self.dd) }
    }

    fn fails_trial(&self) -> bool {
        // SAFETY: likewise.
        let work = unsafe { sys::Cudd_ReadCacheLookUps(self.dd) as u64 };
        self.trial.get().is_some_and(|(most_nodes, end)| self.live_nodes() > most_nodes && work < end)
    }

    /// Sifting costs several visits to every node for every variable. It is allowed when as much work has been done
    /// since the last time, so it never takes over, or when the caller has asked for more.
    fn steer(&self) {
        let dd = self.dd;
        // SAFETY: these calls only read and set counters and flags, which CUDD allows at any time.
        unsafe {
            let (dead, live) = (sys::Cudd_ReadDead(dd), self.live_nodes());
            if dead > live.max(TOLERATED_GARBAGE) {
                sys::Cudd_EnableGarbageCollection(dd);
            } else {
                sys::Cudd_DisableGarbageCollection(dd);
            }
            let (siftings, work) = (sys::Cudd_ReadReorderings(dd), sys::Cudd_ReadCacheLookUps(dd));
            // CUDD also polls while it sifts, which counts as no work.
            if siftings != self.sifted.get().0 || work == self.sifted.get().1 {
                self.sifted.set((siftings, work, live));
            }
            let (_, work_then, live_then) = self.sifted.get();
            let cost = f64::from(live) * f64::from(sys::Cudd_ReadSize(dd)) * SIFTING_COST;
            let eager_from = match self.eager_from.get() {
                0 => 0,
                nodes => nodes.max(sys::Cudd_ReadSize(dd).cast_unsigned().saturating_mul(NODES_A_VARIABLE)),
            };
            let grown = live > SMALLEST_SIFTED.max(live_then.saturating_mul(2));
            if grown
                && !self.half_made_pair.get()
                && (work - work_then > cost || (eager_from..LARGEST_EAGERLY_SIFTED).contains(&live))
            {
                sys::Cudd_SetNextReordering(dd, 0);
                sys::Cudd_AutodynEnable(dd, sys::REORDER_SIFT);
            } else {
                sys::Cudd_AutodynDisable(dd);
            }
        }
    }
}

extern "C" fn poll(shared: *const c_void) -> c_int {
    // SAFETY: this is the pointer that `Manager::new` registered.
    let shared = unsafe { &*shared.cast::<Shared>() };
    shared.steer();
    if shared.fails_trial() {
        shared.failure.set(Some(Exhausted::Memory));
    }
    c_int::from(shared.failure.get().is_some() || (shared.stop)())
}

impl Drop for Shared {
    fn drop(&mut self) {
        // SAFETY: every diagram holds the manager, so none is left.
        unsafe { sys::Cudd_Quit(self.dd) }
    }
}
