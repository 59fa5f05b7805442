//! What `bmc`, `induct`, `smc` and `prove` have in common: a short turn for the faults, then the lemmas, the
//! assertions, and the rest of the faults.

use std::collections::VecDeque;
use std::rc::Rc;
use std::time::Duration;

use super::args::Checking;
use super::faults::{FIRST_TURN, FaultSearch};
use super::problem::{Model, Problem};
use super::proofs::Proofs;
use super::session::Session;
use super::supervisor::Slot;
use super::{Failure, bounded, discovery, explain, plain, premise, sal_tools, symbolic, together};
use crate::diagnostic::Diagnostic;
use crate::engine::Budget;
use crate::ir::{Assertion, Logic, Map, OrderedMap, Set, System, Term};
use crate::report::{Kind, Outcome, Verdict};
use crate::solver::Deadline;

/// While several assertions are open, each gets this long, then four times as long, and so on.
pub const FIRST_ROUND: Duration = Duration::from_millis(500);
const BATCH_GROWTH: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Method {
    Bmc { depth: usize },
    Induct { depth: usize, plain: bool, acyclic: bool, explain: bool },
    Smc { exact_depth: bool },
    Prove,
}

impl Method {
    fn discovers(self) -> bool {
        matches!(self, Method::Prove | Method::Induct { plain: false, .. })
    }

    /// Whether an assertion that is slow may be put aside for the others. A walk-through is told only once.
    fn takes_turns(self) -> bool {
        self.discovers() && !matches!(self, Method::Induct { explain: true, .. })
    }
}

/// An attempt on a problem, and all that it may use and produce.
pub struct Attempt<'a> {
    pub session: &'a mut Session,
    pub options: &'a Checking,
    pub proofs: &'a mut Proofs,
    pub problem: &'a Problem,
    pub budget: Budget,
}

impl Attempt<'_> {
    fn run(&mut self, method: Method) -> Result<Outcome, Failure> {
        match method {
            Method::Bmc { depth } => bounded::bmc(self, depth),
            Method::Induct { depth, plain: true, acyclic, .. } => plain::induct(self, depth, acyclic),
            Method::Induct { depth, acyclic, .. } => discovery::induct(self, depth, acyclic),
            Method::Smc { exact_depth } => symbolic::smc(self, exact_depth),
            Method::Prove => discovery::prove(self),
        }
    }
}

type Open = VecDeque<(Slot, Problem)>;

struct Lemma {
    assertion: Assertion,
    body: Term,
    /// Absent if it is assumed.
    slot: Option<Slot>,
    /// The unproved lemmas that it rests on, once it may be used.
    assumed: Option<Vec<String>>,
}

struct Checker<'a> {
    session: &'a mut Session,
    options: &'a Checking,
    proofs: Proofs,
    models: Vec<Rc<Model>>,
    /// By target, in the order of the command line.
    lemmas: OrderedMap<String, Lemma>,
    /// By target, what has been lowered for hints.
    siblings: Map<String, Option<Assertion>>,
}

pub fn check(session: &mut Session, options: &Checking, method: Method) -> Result<(), Failure> {
    let targets = if session.names.is_empty() { session.program.assertions() } else { session.names.clone() };
    if targets.is_empty() {
        return check_faults_only(session, options, method);
    }
    let proofs = Proofs::new(session, options)?;
    let assertions = lower_all(session, &targets)?;
    if matches!(method, Method::Smc { .. }) {
        assertions.iter().try_for_each(symbolic::refuse_infinite)?;
    }
    let slots: Vec<Slot> = assertions.iter().map(|one| session.plan(&one.property.name, Kind::Assertion)).collect();
    let (models, lemmas, siblings) = Default::default();
    let mut checker = Checker { session, options, proofs, models, lemmas, siblings };
    checker.plan_lemmas(&targets, &assertions)?;
    let mut searches = checker.plan_faults(&assertions, method);
    searches.iter_mut().try_for_each(|search| search.take_turn(checker.session, method, FIRST_TURN))?;

    checker.prove_lemmas()?;
    let problems = targets.iter().zip(&assertions).map(|(target, one)| checker.problem(target, one));
    let mut open: Open = slots.into_iter().zip(problems).collect();
    let mut allowance = FIRST_ROUND;
    while !open.is_empty() {
        // BDDs cannot resume, so they make way for the faults only once.
        let is_first_for_bdds = matches!(method, Method::Smc { .. }) && allowance == FIRST_ROUND;
        let makes_way = is_first_for_bdds && searches.iter().any(FaultSearch::is_open);
        open = checker.round(open, method, allowance, makes_way)?;
        for search in searches.iter_mut().filter(|_| !open.is_empty()) {
            search.take_turn(checker.session, method, allowance / 2)?;
        }
        allowance *= 4;
    }
    checker.proofs.finish(checker.session);
    searches.iter_mut().try_for_each(|search| search.finish(checker.session, method))
}

/// A program that runs by itself can go wrong without breaking any assertion.
fn check_faults_only(session: &mut Session, options: &Checking, method: Method) -> Result<(), Failure> {
    let complaint = format!("`{}` has no assertion to check", session.files[0].display());
    if options.no_faults || !session.program.has_entry() {
        return Err(Diagnostic::usage(complaint).into());
    }
    let (proofs, model) = (Proofs::new(session, options)?, Model::new(session.module(None)?));
    let Some(mut search) = FaultSearch::plan(session, &model, [].into_iter(), method) else {
        return Err(Diagnostic::usage(format!("{complaint}, and nothing in it can fault")).into());
    };
    session.warn(Diagnostic::notice(format!("{complaint}, so it is searched only for faults")));
    proofs.finish(session);
    search.be_patient();
    search.finish(session, method)
}

/// Reports the errors of all the targets at once.
fn lower_all(session: &mut Session, targets: &[String]) -> Result<Vec<Assertion>, Failure> {
    let (mut assertions, mut errors) = (Vec::new(), Vec::new());
    for target in targets {
        match session.assertion(target) {
            Ok(assertion) => assertions.push(assertion),
            Err(diagnostics) => errors.extend(diagnostics),
        }
    }
    if errors.is_empty() { Ok(assertions) } else { Err(Failure::Input(errors)) }
}

impl Checker<'_> {
    fn model(&mut self, system: &Rc<System>) -> Rc<Model> {
        self.models.iter().find(|model| Rc::ptr_eq(&model.system, system)).cloned().unwrap_or_else(|| {
            self.models.push(Model::new(system.clone()));
            self.models[self.models.len() - 1].clone()
        })
    }

    fn plan_lemmas(&mut self, targets: &[String], assertions: &[Assertion]) -> Result<(), Failure> {
        for (named, target) in
            self.options.lemmas.iter().flat_map(|named| targets.iter().map(move |target| (named, target)))
        {
            let target = self.session.program.sibling(target, &named.name);
            if self.lemmas.contains_key(&target) {
                continue;
            }
            let assertion = self.session.assertion(&target)?;
            let refuse = |cause: &str| {
                let message = format!("`{}` cannot serve as a lemma: {cause}", named.name);
                Err(Diagnostic { span: assertion.property.span, ..Diagnostic::usage(message) }.into())
            };
            let Logic::Invariant(body) = assertion.property.logic() else {
                return refuse("it is not an invariant, `G(p)`");
            };
            if !assertions.iter().any(|other| Rc::ptr_eq(&other.system, &assertion.system)) {
                return refuse("it is about another module");
            }
            let slot = (!named.assumed).then(|| self.session.plan(&assertion.property.name, Kind::Assertion));
            self.lemmas.insert(target, Lemma { assertion, body, slot, assumed: None });
        }
        Ok(())
    }

    fn plan_faults(&mut self, assertions: &[Assertion], method: Method) -> Vec<FaultSearch> {
        if self.options.no_faults {
            return Vec::new();
        }
        assertions.iter().for_each(|assertion| _ = self.model(&assertion.system));
        let search = |model: &Rc<Model>| {
            let own = assertions.iter().filter(|assertion| Rc::ptr_eq(&assertion.system, &model.system));
            FaultSearch::plan(self.session, model, own.map(|assertion| &assertion.property.observer), method)
        };
        self.models.iter().filter_map(search).collect()
    }

    fn prove_lemmas(&mut self) -> Result<(), Failure> {
        for position in 0..self.lemmas.len() {
            let (target, lemma) = self.lemmas.get_index(position).expect("the position is in range");
            let (target, assertion) = (target.clone(), lemma.assertion.clone());
            self.lemmas[position].assumed = match lemma.slot {
                None if self.session.common.as_sal => {
                    sal_tools::refuse_false_lemma(&self.problem(&target, &assertion))?;
                    Some(vec![assertion.property.name])
                }
                None => Some(vec![assertion.property.name]),
                Some(slot) => {
                    let mut problem = self.problem(&target, &assertion);
                    problem.hints = self.hints(&problem, Method::Prove)?;
                    let verdict = self.attempt(slot, &problem, Method::Prove, Deadline::NEVER)?;
                    matches!(verdict, Some(Verdict::Proved | Verdict::Conditional)).then_some(problem.assumed)
                }
            };
        }
        Ok(())
    }

    /// With the lemmas that may be used by now.
    fn problem(&mut self, target: &str, assertion: &Assertion) -> Problem {
        let mut model = self.model(&assertion.system).observed_by(&assertion.property.observer);
        let (mut lemmas, mut assumed) = (Vec::new(), Vec::new());
        for lemma in self.lemmas.values().filter(|lemma| Rc::ptr_eq(&lemma.assertion.system, &assertion.system)) {
            let Some(rests_on) = &lemma.assumed else { continue };
            model = model.observed_by(&lemma.assertion.property.observer);
            lemmas.push((lemma.assertion.property.name.clone(), lemma.body));
            assumed.extend(rests_on.iter().filter(|name| !assumed.contains(*name)).cloned().collect::<Vec<_>>());
        }
        Problem { lemmas, assumed, ..Problem::new(target.into(), assertion.property.clone(), model) }
    }

    /// The file's other invariants on the same module. One that cannot be lowered is no hint, and no error.
    fn hints(&mut self, problem: &Problem, method: Method) -> Result<Vec<Term>, Failure> {
        if !method.discovers() || self.options.alone {
            return Ok(Vec::new());
        }
        let (names, own) = (self.session.program.assertions(), self.session.assertion(&problem.target)?);
        let hint = |name: String| {
            let sibling = self.session.program.sibling(&problem.target, &name);
            let lower = |sibling: &String| self.session.assertion(sibling).ok();
            let other = self.siblings.entry(sibling).or_insert_with_key(lower).as_ref()?;
            let usable = Rc::ptr_eq(&other.system, &own.system)
                && other.property.name != own.property.name
                && other.property.observer.variables.keys().all(|var| problem.model.system.variables.contains_key(var));
            if let (true, Logic::Invariant(body)) = (usable, other.property.logic()) { Some(body) } else { None }
        };
        Ok(names.into_iter().filter_map(hint).collect())
    }

    /// Gives each problem a turn, and returns those that need more than `allowance`, or that are left after that long
    /// if the whole round `makes_way` for other work.
    ///
    /// The lemmas of one proof often serve many, so the rest are tried together again after 4 proofs, 16, and so on.
    fn round(
        &mut self,
        mut waiting: Open,
        method: Method,
        allowance: Duration,
        makes_way: bool,
    ) -> Result<Open, Failure> {
        let end = if makes_way { Deadline::after(allowance) } else { Deadline::NEVER };
        self.prove_together(&mut waiting, method, allowance)?;
        let (mut put_aside, mut proofs, mut next_batch) = (Open::new(), 0, BATCH_GROWTH);
        while end.check().is_ok()
            && let Some((slot, mut problem)) = waiting.pop_front()
        {
            problem.hints = self.hints(&problem, method)?;
            let has_rivals = method.takes_turns() && waiting.len() + put_aside.len() > 0;
            let deadline = if has_rivals { Deadline::after(allowance) } else { end };
            match self.attempt(slot, &problem, method, deadline)? {
                None => put_aside.push_back((slot, problem)),
                Some(verdict) => proofs += usize::from(matches!(verdict, Verdict::Proved | Verdict::Conditional)),
            }
            if proofs == next_batch && waiting.len() > BATCH_GROWTH * proofs {
                next_batch *= BATCH_GROWTH;
                self.prove_together(&mut waiting, method, allowance)?;
            }
        }
        put_aside.append(&mut waiting);
        Ok(put_aside)
    }

    /// Takes from `open` the invariants that are inductive together. A proof that goes into a file stands alone.
    fn prove_together(&mut self, open: &mut Open, method: Method, allowance: Duration) -> Result<(), Failure> {
        let Checking { alone, engines, certificate, emit_lemmas, .. } = self.options;
        if !method.takes_turns() || *alone || !engines.is_empty() || certificate.is_some() || emit_lemmas.is_some() {
            return Ok(());
        }
        let max_depth = if let Method::Induct { depth, .. } = method { depth } else { usize::MAX };
        // A slow query must leave time for the assertions that are false.
        let most = self.session.deadline.remaining().map_or(Duration::MAX, |left| left / 4);
        let patience = (allowance * 10).min(most);
        let mut groups = OrderedMap::<_, Vec<(Slot, &Problem)>>::default();
        for (slot, problem) in
            open.iter().filter(|(_, problem)| matches!(problem.property.logic(), Logic::Invariant(_)))
        {
            groups.entry(Rc::as_ptr(&problem.model)).or_default().push((*slot, problem));
        }
        let mut settled = Set::default();
        for group in groups.values().filter(|group| group.len() > 1) {
            settled.extend(together::prove(self.session, group, max_depth, patience)?);
        }
        open.retain(|(slot, _)| !settled.contains(slot));
        Ok(())
    }

    /// Settles the slot and gives its verdict, unless `deadline` comes first.
    fn attempt(
        &mut self,
        slot: Slot,
        problem: &Problem,
        method: Method,
        deadline: Deadline,
    ) -> Result<Option<Verdict>, Failure> {
        if matches!(method, Method::Smc { .. }) {
            self.session.suspend(slot, Outcome::unknown("").advising(symbolic::TOO_LARGE));
        }
        let (start, budget) = (std::time::Instant::now(), self.session.work_on(slot).until(deadline));
        let mut attempt =
            Attempt { session: self.session, options: self.options, proofs: &mut self.proofs, problem, budget };
        if let Method::Induct { depth, acyclic, explain: true, .. } = method {
            explain::explain(&attempt, depth, acyclic);
        }
        let mut outcome = attempt.run(method)?;
        // The counterexample rested on a guess. One that avoids them all would stand.
        if outcome.verdict == Verdict::Unknown && outcome.culprit.is_some() {
            attempt.session.suspend(slot, outcome.clone());
            let model = Model::new(Rc::new(problem.model.system.without_guessing()));
            let exact = Problem::new(problem.target.clone(), problem.property.clone(), model);
            attempt.session.work_on(slot);
            // Its depths are those of only some runs, so they are not passed on.
            let budget = Budget::default().until(deadline);
            let mut unwritten = Proofs::default();
            let second = Attempt { problem: &exact, proofs: &mut unwritten, budget, ..attempt }.run(method)?;
            if second.verdict == Verdict::Violated {
                outcome = Outcome { shortest: Some(false), ..second };
            }
        }
        if outcome.verdict == Verdict::Unknown && deadline.check().is_err() {
            self.session.suspend(slot, outcome);
            return Ok(None);
        }
        let outcome = problem.model.unless_vacuous(outcome).assuming(problem.assumed.clone());
        let verdict = outcome.verdict;
        self.session.settle(slot, outcome);
        if verdict == Verdict::Proved {
            premise::warn_if_unreachable(self.session, &[problem], start.elapsed());
        }
        Ok(Some(verdict))
    }
}
