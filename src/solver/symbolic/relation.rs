//! An action as a disjunction of conjunctions of BDDs.
//!
//! Interleaved modules stay apart as alternatives, each over its own variables and with no frame for the rest.
//! Modules in lock step stay apart as conjuncts. The commands of one module are united while that is small.

use std::collections::BTreeSet;

use super::Space;
use super::clusters::clustered;
use crate::ir::{Action, Command, Interval, Set, Term, Var};
use crate::solver::bits::{Algebra, Domain};
use crate::solver::cudd::{Bdd, Exhausted, Pair};

/// In nodes: the largest cluster of conjuncts, union of commands, and module in lock step with others.
pub(super) const CLUSTER_LIMIT: usize = 2_500;
const UNION_LIMIT: usize = 5_000;
const MODULE_LIMIT: usize = 20_000;

/// One way to act. Bits of `Role::State` variables outside `written` keep their values.
#[derive(Clone, Default)]
pub(super) struct Alternative {
    pub conjuncts: Vec<Bdd>,
    pub written: BTreeSet<Pair>,
}

impl Alternative {
    pub fn along_with(mut self, other: &Alternative) -> Alternative {
        self.conjuncts.extend(other.conjuncts.iter().cloned());
        self.written.extend(&other.written);
        self
    }

    /// `None` unless it is one BDD of at most `limit` nodes.
    pub fn union(&self, other: &Alternative, frames: Frames<'_>, limit: usize) -> Option<Alternative> {
        let written = &self.written | &other.written;
        let whole = |side: &Alternative| {
            let mut conjuncts = side.conjuncts.iter();
            conjuncts.try_fold(side.frame(frames, &written), |whole, conjunct| whole.and_within(conjunct, limit))
        };
        let neither = (!&whole(self)?).and_within(&!&whole(other)?, limit)?;
        Some(Alternative { conjuncts: vec![!&neither], written })
    }

    /// Says that it leaves the rest of `written` alone.
    fn frame(&self, frames: Frames<'_>, written: &BTreeSet<Pair>) -> Bdd {
        frames.space.unchanged(written.difference(&self.written).copied().filter(|_| frames.wanted))
    }
}

/// An initialisation wants none.
#[derive(Clone, Copy)]
pub(super) struct Frames<'a> {
    pub space: &'a Space,
    pub wanted: bool,
}

pub(super) struct Translator<'a> {
    pub space: &'a Space,
    /// An initialisation writes current values, and has no frame.
    pub initial: bool,
    /// The choices that only one command reads, and that can be quantified there.
    pub private: &'a Set<Var>,
    /// The other choices that some term reads.
    pub shared: &'a Set<Var>,
}

impl Translator<'_> {
    pub fn alternatives(&self, action: &Action) -> Result<Vec<Alternative>, Exhausted> {
        self.space.manager.check()?;
        match action {
            Action::Command(command) => Ok(self.command(command)?.into_iter().collect()),
            Action::OneOf { selector, options } => self.one_of(*selector, options),
            Action::All(parts) => {
                let mut parts = parts.iter().map(|part| self.alternatives(part)).collect::<Result<Vec<_>, _>>()?;
                if parts.iter().any(Vec::is_empty) {
                    return Ok(Vec::new());
                }
                // One part may keep its alternatives: with more, their number would multiply.
                parts.sort_by_key(Vec::len);
                let several = parts.iter().filter(|part| part.len() > 1).count();
                let main = parts.pop_if(|part| several == 1 || part.len() > 8);
                let mut others = Alternative::default();
                for part in parts {
                    others = others.along_with(&self.fused(part)?);
                }
                Ok(match main {
                    Some(main) => main.into_iter().map(|alternative| alternative.along_with(&others)).collect(),
                    None => vec![others],
                })
            }
        }
    }

    fn one_of(&self, selector: Var, options: &[Action]) -> Result<Vec<Alternative>, Exhausted> {
        fn owner(option: &Action) -> Option<&str> {
            let Action::Command(command) = option else { return None };
            Some(command.origin.as_ref().map_or("", |origin| &origin.owner))
        }
        let options: Vec<(usize, &Action)> = options.iter().enumerate().collect();
        let mut alternatives = Vec::new();
        for module in options.chunk_by(|(_, a), (_, b)| owner(a).is_some() && owner(a) == owner(b)) {
            let mut own = Vec::new();
            for (position, option) in module {
                for mut alternative in self.alternatives(option)? {
                    if self.shared.contains(&selector) {
                        alternative.conjuncts.push(self.space.equal(Term::var(selector), Term::number(*position)));
                    }
                    own.push(alternative);
                }
            }
            alternatives.extend(if module.len() > 1 { self.united(own, UNION_LIMIT)? } else { own });
        }
        Ok(alternatives)
    }

    fn command(&self, command: &Command) -> Result<Option<Alternative>, Exhausted> {
        let space = self.space;
        let conditions = command.guard.conjuncts().into_iter().chain(command.relation.conjuncts());
        let mut conjuncts: Vec<Bdd> = conditions.map(|condition| space.formula(condition)).collect();
        let mut written = BTreeSet::new();
        for update in command.changes() {
            let target = if self.initial { Term::var(update.var) } else { Term::next(update.var) };
            let in_type = space.well_spelt(update.var, !self.initial);
            conjuncts.push(update.value.map_or(in_type.clone(), |value| &space.equal(target, value) & &in_type));
            written.extend(&space.slot(update.var).pairs);
        }
        let mut chosen = Vec::new();
        if !self.private.is_empty() {
            let read = pairs_read(&conjuncts)?;
            chosen.extend(
                self.private.iter().filter(|var| space.slot(**var).pairs.iter().any(|pair| read.contains(pair))),
            );
            conjuncts.extend(chosen.iter().map(|var| space.well_spelt(*var, false)));
        }
        let conjuncts = quantified(space, clustered(conjuncts, CLUSTER_LIMIT)?, &space.pairs(chosen))?;
        let never = conjuncts.iter().any(|conjunct| conjunct.as_constant() == Some(false));
        Ok((!never).then_some(Alternative { conjuncts, written }))
    }

    fn frames(&self) -> Frames<'_> {
        Frames { space: self.space, wanted: !self.initial }
    }

    /// Unites neighbours for as long as the union is one BDD of at most `limit` nodes.
    fn united(&self, alternatives: Vec<Alternative>, limit: usize) -> Result<Vec<Alternative>, Exhausted> {
        let mut united: Vec<Alternative> = Vec::new();
        for alternative in alternatives {
            match united.last_mut().and_then(|last| Some((last.union(&alternative, self.frames(), limit)?, last))) {
                Some((union, last)) => *last = union,
                None => united.push(alternative),
            }
        }
        Ok(united)
    }

    /// The alternatives as one. If their union is large, new bits say which acts, and conjuncts stay small.
    fn fused(&self, alternatives: Vec<Alternative>) -> Result<Alternative, Exhausted> {
        let mut alternatives = self.united(alternatives, MODULE_LIMIT)?;
        if alternatives.len() == 1 {
            return Ok(alternatives.remove(0));
        }
        let selector = Var::integer("alternative", Interval::new(0, alternatives.len() - 1));
        self.space.declare(
            selector,
            &Domain::between(selector.sort(), 0.into(), (alternatives.len() - 1).into()),
            true,
        )?;
        let written: BTreeSet<Pair> =
            alternatives.iter().flat_map(|alternative| &alternative.written).copied().collect();
        let mut conjuncts = vec![self.space.well_spelt(selector, false)];
        for (position, alternative) in alternatives.iter().enumerate() {
            let idle = !&self.space.equal(Term::var(selector), Term::number(position));
            let frame = alternative.frame(self.frames(), &written);
            conjuncts.extend(alternative.conjuncts.iter().chain([&frame]).map(|conjunct| &idle | conjunct));
        }
        Ok(Alternative { conjuncts, written })
    }
}

fn pairs_read(conjuncts: &[Bdd]) -> Result<Set<Pair>, Exhausted> {
    Ok(conjuncts.iter().map(Bdd::pairs).collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect())
}

/// Quantifies each of the `chosen` bits that only one conjunct reads.
pub(super) fn quantified(space: &Space, mut conjuncts: Vec<Bdd>, chosen: &[Pair]) -> Result<Vec<Bdd>, Exhausted> {
    if !chosen.is_empty() {
        let reads = conjuncts.chunks(1).map(pairs_read).collect::<Result<Vec<_>, _>>()?;
        let is_local = |pair: &Pair| reads.iter().filter(|read| read.contains(pair)).count() == 1;
        let local = space.current_cube(chosen.iter().copied().filter(is_local));
        conjuncts.iter_mut().for_each(|conjunct| *conjunct = conjunct.exists(&local));
    }
    Ok(conjuncts)
}

/// The states that some alternative of an initialisation allows. `kept` are the bits of a state.
pub(super) fn allowed(space: &Space, alternatives: &[Alternative], kept: &Set<Pair>) -> Result<Bdd, Exhausted> {
    let mut allowed = space.manager.constant(false);
    for Alternative { conjuncts, .. } in alternatives {
        let chosen = space.current_cube(pairs_read(conjuncts)?.into_iter().filter(|pair| !kept.contains(pair)));
        allowed = &allowed | &space.manager.all(conjuncts).exists(&chosen);
    }
    Ok(allowed)
}
