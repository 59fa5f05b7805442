//! What a system remembers. A bit that every step overwrites and none reads, such as an input that acts in the step
//! that sets it or a copy of an old value, has no say in where a state leads. A set that keeps such bits also tells how
//! each state was entered, and is far larger.

use super::clusters::clustered;
use super::relation::{Alternative, CLUSTER_LIMIT};
use super::{Model, Part};
use crate::ir::Set;
use crate::solver::cudd::{Bdd, Exhausted, Pair};

/// The bits of `state` that each of the parts overwrites without reading.
pub(super) fn transient(state: &[Pair], parts: &[Part]) -> Set<Pair> {
    let mut transient: Set<Pair> = state.iter().copied().collect();
    parts.iter().for_each(|part| part.keep_overwritten(&mut transient));
    transient
}

impl Model {
    /// This model without the transient bits that are not `needed`, if there are any. Its runs are those of this one
    /// with these bits left out. It is for searches only: `widened` gives the states for a trace.
    pub fn narrowed(&self, needed: &[Bdd]) -> Result<Option<Model>, Exhausted> {
        let mut dropped = transient(&self.state, &self.parts);
        for pair in needed.iter().map(Bdd::pairs).collect::<Result<Vec<_>, _>>()?.concat() {
            dropped.remove(&pair);
        }
        if dropped.is_empty() {
            return Ok(None);
        }
        // A condition goes with its bits, or else they all stay.
        let mut gone =
            self.conditions.iter().map(|bdd| Ok((bdd.pairs()?, bdd.clone()))).collect::<Result<Vec<_>, _>>()?;
        let mut conditions = Vec::new();
        while let Some(at) =
            gone.iter().position(|(pairs, _)| pairs.is_empty() || pairs.iter().any(|pair| !dropped.contains(pair)))
        {
            let (pairs, condition) = gone.swap_remove(at);
            pairs.iter().for_each(|pair| _ = dropped.remove(pair));
            conditions.push(condition);
        }
        if dropped.is_empty() {
            return Ok(None);
        }
        let gone = clustered(gone.into_iter().map(|(_, condition)| condition).collect(), CLUSTER_LIMIT)?;
        let state: Vec<Pair> = self.state.iter().copied().filter(|pair| !dropped.contains(pair)).collect();
        let kept = state.iter().copied().collect();
        let mut parts = Vec::new();
        for part in &self.parts {
            let Alternative { conjuncts, mut written } = part.alternative();
            written.retain(|pair| !dropped.contains(pair));
            let mut conjuncts =
                conjuncts.iter().map(|own| self.as_choice(own, &dropped)).collect::<Result<Vec<_>, _>>()?;
            conjuncts.extend(gone.iter().cloned());
            parts.push(Part::new(&self.space, Alternative { conjuncts, written }, &kept, &[])?);
        }
        let initial = self.initial.exists(&self.space.current_cube(dropped));
        let constraints = clustered(conditions.clone(), CLUSTER_LIMIT)?;
        Ok(Some(Model {
            state,
            initial,
            parts,
            conditions,
            constraints,
            whole: Default::default(),
            unread: Default::default(),
            ..self.clone()
        }))
    }

    /// Moves the next value of each dropped bit to its current one, which nothing reads, and which is then a choice.
    fn as_choice(&self, relation: &Bdd, dropped: &Set<Pair>) -> Result<Bdd, Exhausted> {
        let (manager, mut own) = (&self.space.manager, relation.pairs()?);
        own.retain(|pair| dropped.contains(pair));
        Ok(relation.and_exists(&self.space.unchanged(own.clone()), &manager.cube(own, |pair| manager.next(pair))))
    }

    /// Whether these sets read no bit that this model lacks.
    pub fn can_tell(&self, sets: &[Bdd]) -> Result<bool, Exhausted> {
        let state: Set<Pair> = self.state.iter().copied().collect();
        sets.iter().try_fold(true, |can, set| Ok(can && set.pairs()?.iter().all(|pair| state.contains(pair))))
    }

    /// A path of this model for one that starts in an initial state of a `narrowed` one.
    pub fn widened(&self, path: &[Bdd]) -> Result<Vec<Bdd>, Exhausted> {
        let mut wide = Vec::from_iter(self.one_of(&(&self.initial & &path[0]))?);
        for step in path.windows(2) {
            let state = self.images(&step[0]).find_map(|image| self.one_of(&(&image & &step[1])).transpose());
            wide.push(state.expect("a narrow step is a step")?);
        }
        Ok(wide)
    }
}
