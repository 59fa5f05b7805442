//! The invariants of one model that prove themselves and one another, found and rechecked in a few batches.
//!
//! A solver pays in each query for all that it has been told, and a new one pays for the whole model. So the number of
//! batches is fixed, whatever the number of assertions. What they leave open is tried as one, and then each by itself.

use std::time::{Duration, Instant};

use super::problem::Problem;
use super::session::Session;
use super::supervisor::Slot;
use super::{Failure, premise, rejected};
use crate::engine::{Houdini, Supports, with_supports};
use crate::evidence::{Obligation, check_proof};
use crate::ir::{Logic, Map, OrderedSet, Proof, Set, Term};
use crate::report::{Outcome, Verdict};
use crate::solver::Deadline;

const BATCHES: usize = 16;
/// Within a batch, one solver is asked about at most this many.
pub const NEIGHBOURS: usize = 48;
const MOST_K: usize = 2;

#[derive(Clone, Copy)]
struct Member<'a> {
    slot: Slot,
    problem: &'a Problem,
    body: Term,
    /// The body, over the machine.
    formula: Term,
}

struct Group<'a> {
    session: &'a mut Session,
    houdini: Houdini<'a>,
    /// The body of each formula.
    as_written: Map<Term, Term>,
    settled: Set<Slot>,
}

/// The problems have one model and the same lemmas. Returns the slots that it settles.
pub fn prove(
    session: &mut Session,
    problems: &[(Slot, &Problem)],
    max_depth: usize,
    patience: Duration,
) -> Result<Set<Slot>, Failure> {
    let (model, machine) = (&problems[0].1.model, problems[0].1.model.machine());
    let known = machine.inline_all(&problems[0].1.known());
    let bodies: Vec<Term> = problems.iter().map(|(_, problem)| body(problem)).collect();
    let formulas = machine.inline_all(&bodies);
    let stated: Set<Term> = formulas.iter().flat_map(|formula| formula.conjuncts()).collect();
    let member = |(at, &(slot, problem)): (usize, _)| Member { slot, problem, body: bodies[at], formula: formulas[at] };
    let mut open: Vec<Member> = problems.iter().enumerate().map(member).collect();
    let houdini = Houdini { machine: &machine, known: &known, patience, slow: Set::default() };
    let as_written = open.iter().map(|member| (member.formula, member.body)).collect();
    let mut group = Group { session, houdini, as_written, settled: Set::default() };
    for k in 1..=MOST_K.min(max_depth) {
        // Those that 1-induction has left are seldom many, or else are not inductive at all.
        for batch in open.chunks(open.len().div_ceil(BATCHES).max(1)).filter(|_| k == 1) {
            group.attempt(batch, None, k)?;
        }
        open.retain(|member| !group.settled.contains(&member.slot));
        let found = model.pool().lemmas.into_iter().filter(|lemma| !stated.contains(lemma));
        let helpers: Vec<Term> = formulas.iter().copied().chain(found).collect();
        group.attempt(&open, Some(&helpers), k)?;
        open.retain(|member| !group.settled.contains(&member.slot));
    }
    Ok(group.settled)
}

fn body(problem: &Problem) -> Term {
    let Logic::Invariant(body) = problem.property.logic() else { unreachable!("only invariants are proved together") };
    body
}

impl Group<'_> {
    /// Without `helpers`, only neighbours help one another.
    fn attempt(&mut self, batch: &[Member], helpers: Option<&[Term]>, k: usize) -> Result<(), Failure> {
        let (start, mut supports) = (Instant::now(), Supports::default());
        let wanted: Vec<Term> = batch.iter().map(|member| member.formula).collect();
        for neighbours in wanted.chunks(if helpers.is_some() { usize::MAX } else { NEIGHBOURS }) {
            supports.extend(self.houdini.prove(neighbours, helpers.unwrap_or_default(), k));
        }
        let proved: Vec<Member> =
            batch.iter().copied().filter(|member| supports.contains_key(&member.formula)).collect();
        if proved.is_empty() { Ok(()) } else { self.conclude(&proved, &supports, k, start) }
    }

    fn conclude(&mut self, proved: &[Member], supports: &Supports, k: usize, start: Instant) -> Result<(), Failure> {
        let (first, session) = (proved[0].problem, &mut *self.session);
        let own: OrderedSet<Term> = proved.iter().map(|member| member.formula).collect();
        let needed = with_supports(supports, own.iter().copied());
        let lemmas = needed.difference(&own).copied().collect();
        let invariant = Term::all(proved.iter().map(|member| member.body));
        let obligation = Obligation { system: &first.model.system, invariant, known: &first.known() };
        let proof = match check_proof(obligation, Proof { lemmas, k, acyclic: false }, Deadline::NEVER) {
            Ok(proof) => proof,
            Err(rejection) => return rejected(rejection).map(drop),
        };
        // What rests on a named lemma may not be true of the model as such.
        if first.lemmas.is_empty() {
            first.model.pool.borrow_mut().add(needed, k);
        }
        let (model, spent) = (&first.model, start.elapsed());
        let mut plainly_proved = Vec::new();
        for member in proved {
            let show = |lemma: &Term| session.program.show(&model.system, *self.as_written.get(lemma).unwrap_or(lemma));
            let lemmas = with_supports(supports, [member.formula]).iter().skip(1).map(show).collect();
            let outcome = Outcome { k: Some(k), lemmas, ..Outcome::proved(&proof) }.by("induction");
            session.charge(member.slot, spent / proved.len() as u32);
            let outcome = model.unless_vacuous(outcome).assuming(first.assumed.clone());
            plainly_proved.extend((outcome.verdict == Verdict::Proved).then_some(member.problem));
            session.settle(member.slot, outcome);
            self.settled.insert(member.slot);
        }
        if !plainly_proved.is_empty() {
            premise::warn_if_unreachable(session, &plainly_proved, spent);
        }
        Ok(())
    }
}
