//! The explicit state graph, and the questions that need no temporal logic: violations, deadlocks, faults, induction.
//!
//! A state may have no successor, so nothing here assumes that a path can be extended.

use indexmap::IndexSet;

use super::steps::{State, System};
use crate::differential::syntax::Expr;
use crate::differential::value::Value;

/// The states are in breadth-first order, so the first state of a kind is also the nearest.
pub struct Graph {
    pub states: IndexSet<State>,
    pub successors: Vec<Vec<usize>>,
    pub depths: Vec<usize>,
    /// No trace to a fault is shorter than this; `None` if there is no fault.
    pub fault_floor: Option<usize>,
    /// Some trace to a fault is no longer than this. It equals the floor when only types are broken.
    pub fault_ceiling: Option<usize>,
}

impl Graph {
    /// The reachable states, unless there are more than `limit` or their numbers run away.
    pub fn reachable(system: &System, limit: usize) -> Option<Self> {
        let initial = system.initial_states();
        let floor = (initial.surely_faults || initial.may_fault).then_some(0);
        let graph = Self::explore(system, initial.states.into_iter().collect(), limit)?;
        let fault_ceiling = initial.surely_faults.then_some(0).or(graph.fault_ceiling);
        Some(Self { fault_floor: floor.or(graph.fault_floor), fault_ceiling, ..graph })
    }

    /// Every state, reachable or not, unless a type is too wide.
    pub fn complete(system: &System) -> Option<Self> {
        Self::explore(system, system.all_states()?.into_iter().collect(), usize::MAX)
    }

    fn explore(system: &System, states: IndexSet<State>, limit: usize) -> Option<Self> {
        let depths = vec![0; states.len()];
        let mut graph = Self { states, depths, successors: Vec::new(), fault_floor: None, fault_ceiling: None };
        while let Some(state) = graph.states.get_index(graph.successors.len()) {
            if graph.states.len() > limit || !state.iter().all(Value::is_small) {
                return None;
            }
            let depth = graph.depths[graph.successors.len()];
            let found = system.successors(state);
            let ceiling = found.surely_faults.then_some(depth + 1);
            let floors = [graph.fault_floor, ceiling, found.may_fault.then_some(depth)];
            graph.fault_floor = floors.into_iter().flatten().min();
            graph.fault_ceiling = graph.fault_ceiling.or(ceiling);
            graph.successors.push(found.states.into_iter().map(|next| graph.states.insert_full(next).0).collect());
            graph.depths.resize(graph.states.len(), depth + 1);
        }
        Some(graph)
    }

    pub fn initial(&self) -> std::ops::Range<usize> {
        0..self.depths.partition_point(|depth| *depth == 0)
    }

    /// Whether `predicate` holds, for each state.
    pub fn truth(&self, system: &System, predicate: &Expr) -> Vec<bool> {
        self.states.iter().map(|state| system.value(predicate, state).is_true()).collect()
    }

    pub fn shortest_violation(&self, system: &System, invariant: &Expr) -> Option<usize> {
        self.states.iter().position(|state| !system.value(invariant, state).is_true()).map(|state| self.depths[state])
    }

    pub fn shortest_deadlock(&self) -> Option<usize> {
        self.successors.iter().position(Vec::is_empty).map(|state| self.depths[state])
    }

    /// The least k up to `limit` for which no path has k `good` states and then a bad one. Paths keep to the `assumed`
    /// states and, if `acyclic`, repeat none.
    pub fn least_k(&self, good: &[bool], assumed: &[bool], acyclic: bool, limit: usize) -> Option<usize> {
        let mut sources = vec![Vec::new(); self.states.len()];
        for state in (0..self.states.len()).filter(|state| good[*state] && assumed[*state]) {
            self.successors[state].iter().for_each(|next| sources[*next].push(state));
        }
        let bad = || (0..self.states.len()).filter(|state| !good[*state] && assumed[*state]);
        (0..=limit).find(|k| !bad().any(|state| extends_back(&sources, &mut vec![state], *k, acyclic)))
    }
}

fn extends_back(sources: &[Vec<usize>], path: &mut Vec<usize>, steps: usize, acyclic: bool) -> bool {
    steps == 0
        || sources[path[path.len() - 1]].iter().any(|source| {
            if acyclic && path.contains(source) {
                return false;
            }
            path.push(*source);
            let found = extends_back(sources, path, steps - 1, acyclic);
            path.pop();
            found
        })
}
