//! Cutting a proof down to what a person needs to read.
//!
//! Unsat cores give each lemma the lemmas that its induction step uses. Only those that the property reaches are
//! kept; then lemmas and their literals are dropped one at a time. Every stage leaves a valid proof, so the deadline
//! can strike anywhere.

use petgraph::prelude::DiGraphMap;

use super::premise::disjuncts;
use super::support::{Step, Supports, with_supports};
use super::{Goal, Unrolling};
use crate::ir::{Op, OrderedSet, Proof, Term};
use crate::solver::{Deadline, Stop, pieces};

/// Past this many lemmas a proof is for the checker only, and polishing it is a waste of time.
const READABLE: usize = 150;

pub struct Outline {
    pub proof: Proof,
    /// The lemmas in groups, each of which is inductive given the groups before it.
    /// The last may include the goal's invariant.
    pub stages: Vec<Vec<Term>>,
}

/// Finding the lemmas that are needed may take until `deadline`, and polishing them until `polish_deadline`.
pub fn shrink(goal: &Goal, proof: Proof, deadline: Deadline, polish_deadline: impl Fn() -> Deadline) -> Outline {
    let lemmas: OrderedSet<Term> =
        proof.lemmas.iter().filter(|lemma| **lemma != goal.invariant).map(|lemma| as_clause(*lemma)).collect();
    let depths: OrderedSet<usize> = [1, 2, proof.k].into_iter().filter(|k| (1..=proof.k).contains(k)).collect();
    for k in depths.into_iter().filter(|_| !lemmas.is_empty()) {
        let mut shrinker = Shrinker::new(goal, k, deadline);
        if let Ok(true) = shrinker.justify_all(&lemmas) {
            shrinker.deadline = polish_deadline();
            _ = shrinker.polish();
            return shrinker.outline();
        }
    }
    let stages =
        if lemmas.is_empty() { Vec::new() } else { vec![lemmas.iter().copied().chain([goal.invariant]).collect()] };
    Outline { proof: Proof { lemmas: lemmas.into_iter().collect(), ..proof }, stages }
}

struct Shrinker<'a> {
    goal: &'a Goal,
    k: usize,
    deadline: Deadline,
    step: Step,
    /// For the invariant, which is first, and each lemma that it needs.
    supports: Supports,
}

impl<'a> Shrinker<'a> {
    fn new(goal: &'a Goal, k: usize, deadline: Deadline) -> Shrinker<'a> {
        Shrinker { goal, k, deadline, step: Step::new(&goal.machine, k, &goal.known), supports: Supports::default() }
    }

    /// The part of `available` that carries `lemma` through a step, if it does.
    fn support(&mut self, lemma: Term, available: impl IntoIterator<Item = Term>) -> Result<Option<Vec<Term>>, Stop> {
        self.step.support(lemma, available.into_iter().map(|one| (one, one)), self.deadline)
    }

    fn justify_all(&mut self, lemmas: &OrderedSet<Term>) -> Result<bool, Stop> {
        let mut needed = OrderedSet::from_iter([self.goal.invariant]);
        let mut supports = Supports::default();
        while let Some(&lemma) = needed.get_index(supports.len()) {
            let mut support = OrderedSet::default();
            for piece in pieces(lemma) {
                // What is needed anyway goes first.
                let Some(used) = self.support(piece, needed.iter().chain(lemmas).copied())? else { return Ok(false) };
                needed.extend(&used);
                support.extend(used);
            }
            supports.insert(lemma, support.into_iter().collect());
        }
        self.supports = supports;
        Ok(true)
    }

    fn polish(&mut self) -> Result<(), Stop> {
        if self.supports.len() > READABLE {
            return Ok(());
        }
        self.drop_lemmas()?;
        let pieces: OrderedSet<Term> = self.lemmas().into_iter().flat_map(Term::distributed).collect();
        if pieces.len() <= READABLE && pieces.iter().any(|piece| !self.supports.contains_key(piece)) {
            self.justify_all(&pieces)?;
        }
        self.drop_literals()?;
        self.drop_lemmas()
    }

    fn lemmas(&self) -> Vec<Term> {
        self.supports.keys().skip(1).copied().collect()
    }

    fn drop_lemmas(&mut self) -> Result<(), Stop> {
        let mut lemmas = self.lemmas();
        lemmas.sort_by_cached_key(|lemma| std::cmp::Reverse(lemma.current_vars().len()));
        'lemmas: for lemma in lemmas {
            let mut rest = self.supports.clone();
            if rest.shift_remove(&lemma).is_none() {
                continue;
            }
            let available: Vec<Term> = rest.keys().copied().collect();
            for (user, support) in rest.iter_mut().filter(|(_, support)| support.contains(&lemma)) {
                let Some(other) = self.support(*user, available.iter().copied())? else { continue 'lemmas };
                *support = other;
            }
            self.keep(rest);
        }
        Ok(())
    }

    /// A shorter clause is a stronger one, so whatever used the old clause can use the new.
    fn drop_literals(&mut self) -> Result<(), Stop> {
        let mut base = Unrolling::from_initial(&self.goal.machine);
        // A longer base would need a query for each length, as runs may end.
        for mut lemma in
            self.lemmas().into_iter().filter(|lemma| *lemma.op() == Op::Or && self.k == 1).collect::<Vec<_>>()
        {
            for literal in lemma.args() {
                if *lemma.op() != Op::Or || !self.supports.contains_key(&lemma) {
                    break;
                }
                let shorter = Term::any(lemma.args().iter().copied().filter(|other| other != literal));
                let broken = !base.solver.lit(shorter, 0);
                if self.supports.contains_key(&shorter) || base.solver.check(&[broken], self.deadline)? {
                    continue;
                }
                let renamed = |term: &Term| if *term == lemma { shorter } else { *term };
                let available: Vec<Term> = self.supports.keys().map(renamed).collect();
                if let Some(support) = self.support(shorter, available)? {
                    let all =
                        self.supports.iter().map(|(user, used)| (renamed(user), used.iter().map(renamed).collect()));
                    self.keep(all.chain([(shorter, support)]).collect());
                    lemma = shorter;
                }
            }
        }
        Ok(())
    }

    /// Adopts the part of `supports` that the invariant reaches.
    fn keep(&mut self, mut supports: Supports) {
        let needed = with_supports(&supports, [self.goal.invariant]);
        supports.retain(|lemma, _| needed.contains(lemma));
        self.supports = supports;
    }

    fn outline(&self) -> Outline {
        let mut graph = DiGraphMap::<Term, (), rustc_hash::FxBuildHasher>::default();
        for (lemma, support) in &self.supports {
            graph.add_node(*lemma);
            support.iter().for_each(|used| _ = graph.add_edge(*lemma, *used, ()));
        }
        let mut stages = petgraph::algo::tarjan_scc(&graph);
        stages.retain(|stage| stage[..] != [self.goal.invariant]);
        let lemmas = stages.iter().flatten().copied().filter(|lemma| *lemma != self.goal.invariant).collect();
        Outline { proof: Proof { lemmas, k: self.k, acyclic: false }, stages }
    }
}

/// `NOT (a AND b)` as `NOT a OR NOT b`, whose literals can be dropped and which is shown as an implication.
fn as_clause(lemma: Term) -> Term {
    Term::any(disjuncts(lemma))
}
