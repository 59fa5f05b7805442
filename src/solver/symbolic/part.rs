//! One alternative of the step, ready for images: its conjuncts in an order that lets bits be quantified early.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use super::Space;
use super::clusters::clustered;
use super::relation::{Alternative, CLUSTER_LIMIT, quantified};
use crate::ir::{Map, Set};
use crate::solver::cudd::{Bdd, Exhausted, Manager, Pair};

#[derive(Clone)]
pub struct Part {
    manager: Manager,
    clusters: Vec<Cluster>,
    /// The bits that get new values: those written, and the inputs.
    moved: BTreeSet<Pair>,
    /// The bits that are no part of a state.
    chosen: BTreeSet<Pair>,
    forward: OnceCell<Vec<Stage>>,
    backward: OnceCell<Vec<Stage>>,
}

#[derive(Clone)]
struct Cluster {
    relation: Bdd,
    support: Vec<Bit>,
}

/// A pair, and whether its next value is meant.
type Bit = (Pair, bool);

#[derive(Clone)]
struct Stage {
    relation: Bdd,
    cube: Bdd,
}

impl Part {
    pub(super) fn new(
        space: &Space,
        alternative: Alternative,
        state: &Set<Pair>,
        inputs: &[Pair],
    ) -> Result<Part, Exhausted> {
        let Alternative { mut conjuncts, written: mut moved } = alternative;
        moved.extend(inputs);
        let read = conjuncts.iter().map(Bdd::support).collect::<Result<Vec<_>, _>>()?.concat();
        // A next value that is read but not written is the current one.
        for (pair, _) in read.iter().filter(|(_, next)| *next) {
            if moved.insert(*pair) {
                conjuncts.push(space.unchanged([*pair]));
            }
        }
        let chosen: BTreeSet<Pair> = read.iter().map(|(pair, _)| *pair).filter(|pair| !state.contains(pair)).collect();
        let mut relations = quantified(space, clustered(conjuncts, CLUSTER_LIMIT)?, &Vec::from_iter(chosen.clone()))?;
        if relations.is_empty() {
            relations.push(space.manager.constant(true));
        }
        let clusters = relations.into_iter().map(|relation| Ok(Cluster { support: relation.support()?, relation }));
        let clusters = clusters.collect::<Result<_, _>>()?;
        let (forward, backward) = Default::default();
        Ok(Part { manager: space.manager.clone(), clusters, moved, chosen, forward, backward })
    }

    pub(super) fn alternative(&self) -> Alternative {
        let conjuncts = self.clusters.iter().map(|cluster| cluster.relation.clone()).collect();
        Alternative { conjuncts, written: self.moved.clone() }
    }

    /// Keeps those of the bits that get a new value, and whose old value is not read.
    pub(super) fn keep_overwritten(&self, pairs: &mut Set<Pair>) {
        pairs.retain(|pair| self.moved.contains(pair));
        for (pair, _) in self.clusters.iter().flat_map(|cluster| &cluster.support).filter(|(_, next)| !next) {
            pairs.remove(pair);
        }
    }

    /// The successors, which may still break what holds in every state.
    pub(super) fn image(&self, states: &Bdd) -> Bdd {
        let stages = self.forward.get_or_init(|| self.plan_forward());
        let (last, others) = stages.split_last().expect("a part has a cluster");
        let partial =
            others.iter().fold(states.clone(), |partial, stage| partial.and_exists(&stage.relation, &stage.cube));
        partial.forward(&last.relation, &last.cube)
    }

    /// The predecessors, which may be no states at all.
    pub fn preimage(&self, states: &Bdd) -> Bdd {
        let stages = self.backward.get_or_init(|| self.plan_backward());
        let partial = states.backward(&stages[0].relation, &stages[0].cube);
        stages[1..].iter().fold(partial, |partial, stage| partial.and_exists(&stage.relation, &stage.cube))
    }

    fn plan_forward(&self) -> Vec<Stage> {
        let mut plan = self.plan(false);
        if let Some((_, bits)) = plan.last_mut() {
            bits.extend(self.moved.iter().map(|pair| (*pair, false)));
        }
        self.stages(plan)
    }

    fn plan_backward(&self) -> Vec<Stage> {
        let mut plan = self.plan(true);
        // The first stage renames: see `Bdd::backward`. It has no choice to quantify, as none is local to it.
        let (_, first) = &mut plan[0];
        first.retain(|(_, next)| *next);
        let later: Vec<Pair> = self.moved.iter().copied().filter(|pair| !first.contains(&(*pair, true))).collect();
        first.extend(later.into_iter().flat_map(|pair| [(pair, false), (pair, true)]));
        self.stages(plan)
    }

    /// Orders the clusters, each with the bits that no later one reads. The next one is that which frees the most
    /// bits and brings in the fewest.
    fn plan(&self, backward: bool) -> Vec<(&Cluster, BTreeSet<Bit>)> {
        let moved = self.moved.iter().map(|pair| (*pair, backward));
        let mut readers: Map<Bit, usize> =
            moved.chain(self.chosen.iter().map(|pair| (*pair, false))).map(|bit| (bit, 0)).collect();
        for bit in self.clusters.iter().flat_map(|cluster| &cluster.support) {
            readers.entry(*bit).and_modify(|count| *count += 1);
        }
        let mut waiting: Vec<&Cluster> = self.clusters.iter().collect();
        let mut plan = Vec::new();
        let mut present = Set::<Bit>::default();
        while !waiting.is_empty() {
            let gain = |bit: &Bit| match readers.get(bit) {
                Some(count) => 1.0 / *count as f64,
                None if self.moved.contains(&bit.0) && !present.contains(bit) => -1.0,
                None => 0.0,
            };
            let gains: Vec<f64> = waiting.iter().map(|cluster| cluster.support.iter().map(gain).sum()).collect();
            let cluster = waiting.remove((0..gains.len()).max_by(|a, b| gains[*a].total_cmp(&gains[*b])).unwrap_or(0));
            for bit in &cluster.support {
                readers.entry(*bit).and_modify(|count| *count -= 1);
                present.insert(*bit);
            }
            plan.push((cluster, readers.extract_if(|_, count| *count == 0).map(|(bit, _)| bit).collect()));
        }
        plan
    }

    fn stages(&self, plan: Vec<(&Cluster, BTreeSet<Bit>)>) -> Vec<Stage> {
        let manager = &self.manager;
        let stage = |(cluster, bits): (&Cluster, BTreeSet<Bit>)| {
            let side = |next: bool| bits.iter().filter(move |bit| bit.1 == next).map(|bit| bit.0);
            let cube = &manager.cube(side(false), |pair| manager.current(pair))
                & &manager.cube(side(true), |pair| manager.next(pair));
            Stage { relation: cluster.relation.clone(), cube }
        };
        plan.into_iter().map(stage).collect()
    }
}
