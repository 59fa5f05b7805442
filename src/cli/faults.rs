//! The search for faults in one module. Each place in the source is reported once, with a shortest trace.

use std::rc::Rc;
use std::time::{Duration, Instant};

use super::assertions::Method;
use super::discovery::{SHORTENING, shorten};
use super::problem::Model;
use super::session::Session;
use super::supervisor::Slot;
use super::{Failure, Halt, confirmed};
use crate::engine::bdd::Smc;
use crate::engine::portfolio::{self, ACCELERATOR, Decision, Lookout, Pool, UNROLLER};
use crate::engine::{Acceleration, Bmc, Budget, Claim, Engine, Goal, Induction};
use crate::evidence::{Obligation, check_fault, check_no_fault, check_proof};
use crate::ir::{Evaluator, Fault, FaultKind, Proof, Role, Set, Stage, System, Term, Trace};
use crate::report::{Kind, Location, Outcome};
use crate::solver::{Deadline, Solver, Stop, Workload};
use crate::transform::FaultProbe;

/// `prove` looks at least this far.
const LEAST_DEPTH: usize = 10;
/// In a turn before or between the assertions, faults within so many steps get this long, whatever the turn's length.
const NEAR_DEPTH: usize = 2;
const NEAR_PATIENCE: Duration = Duration::from_secs(1);
/// The turn before the assertions. It is lost time if the faults are ruled out later.
pub const FIRST_TURN: Duration = Duration::from_millis(100);
/// Ruling faults out only saves time and improves `bounded`, so little is spent on it.
const PROOF_DEPTH: usize = 2;
const PROOF_PATIENCE: Duration = Duration::from_millis(300);
/// For one fault and its guard. The attempts end with the first that takes longer, or after so many that fail.
const GUARD_PATIENCE: Duration = Duration::from_millis(50);
const MOST_MISSES: usize = 32;
const FAR_PATIENCE: Duration = Duration::from_millis(500);
/// For a proof that needs lemmas, unless the assertions took longer; and if there are no assertions.
const LEMMA_PATIENCE: Duration = Duration::from_secs(1);
const SOLE_PATIENCE: Duration = Duration::from_secs(20);

pub struct FaultSearch {
    /// The module alone, for the invariants found while its assertions were checked.
    module: Rc<Model>,
    /// With the observers of the assertions, whose formulas can fault too.
    system: Rc<System>,
    /// Taken by the first result.
    slot: Option<Slot>,
    starting: FaultProbe,
    running: FaultProbe,
    /// `system` with the running probe's inputs.
    probed: Rc<Model>,
    /// The verdict, if their guards alone rule out all the faults of runs.
    guarded: Option<Outcome>,
    lookout: Option<Lookout>,
    /// Where the last turn left off.
    unrolled: Option<Bmc>,
    /// The assertions are not all settled.
    is_early: bool,
    planned: Instant,
    lemma_patience: Duration,
}

impl FaultSearch {
    /// `None` if nothing in the module can fault.
    pub fn plan<'a>(
        session: &mut Session,
        module: &Rc<Model>,
        observers: impl Iterator<Item = &'a System>,
        method: Method,
    ) -> Option<FaultSearch> {
        let with_hazards = observers.filter(|observer| !observer.hazards.is_empty());
        let system = with_hazards.fold(module.system.clone(), |system, observer| Rc::new(system.observed_by(observer)));
        let faults = Some(system.faults()).filter(|faults| !faults.is_empty())?;
        let (starting, mut running) = (FaultProbe::starting(&system, &faults), FaultProbe::running(&system, &faults));
        let guarded = drop_guarded(&mut running);
        let probed = Model::new(Rc::new(system.observed_by(&running.observer)));
        let slot = session.plan(&format!("faults in {}", system.name), Kind::Fault);
        if !matches!(method, Method::Smc { .. }) {
            session.promise(slot, least_depth(method));
        }
        let (module, planned, lemma_patience) = (module.clone(), Instant::now(), LEMMA_PATIENCE);
        let mut search = FaultSearch {
            module,
            system,
            slot: Some(slot),
            starting,
            running,
            probed,
            guarded,
            lookout: None,
            unrolled: None,
            is_early: true,
            planned,
            lemma_patience,
        };
        if method == Method::Prove && !search.running.faults.is_empty() {
            search.lookout = Lookout::start(&search.goal(), session.common.memory_bytes());
        }
        Some(search)
    }

    /// For a run that has nothing else to decide.
    pub fn be_patient(&mut self) {
        self.lemma_patience = SOLE_PATIENCE;
    }

    fn invariant(&self) -> Term {
        !self.running.any_strikes()
    }

    fn goal(&self) -> Goal {
        Goal::new(self.probed.machine(), self.invariant(), &[])
    }

    /// Looks for shallow faults while assertions are open, so that a hard one cannot hide them.
    pub fn take_turn(&mut self, session: &mut Session, method: Method, length: Duration) -> Result<(), Failure> {
        let budget = self.slot.map_or_else(Budget::default, |slot| session.work_on(slot));
        let most = session.deadline.remaining().map_or(Duration::MAX, |left| left / 4);
        let budget = budget.until(Deadline::after(NEAR_PATIENCE.max(length).min(most)));
        let mut so_far = Outcome::unknown("");
        let searched = self.search_start(session, budget.deadline).and_then(|()| match (&self.guarded, method) {
            (Some(proved), _) => {
                so_far = proved.clone();
                Ok(())
            }
            // The BDDs that the assertions build serve the faults too, unless they are slow to come.
            (None, Method::Smc { .. }) if length == FIRST_TURN => Ok(()),
            (None, _) => self.search_near(session, least_depth(method).min(LEAST_DEPTH), length, &budget),
        });
        match searched {
            Err(Halt::Failed(failure)) => return Err(failure),
            Err(Halt::Stopped(Stop::GaveUp(_))) => self.unrolled = None,
            Ok(()) | Err(Halt::Stopped(Stop::OutOfTime)) => {}
        }
        self.slot.into_iter().for_each(|slot| session.suspend(slot, so_far.clone()));
        Ok(())
    }

    pub fn is_open(&self) -> bool {
        self.guarded.is_none() && !self.running.faults.is_empty()
    }

    /// Whether all the faults are of steps. Those are found in the state before the step.
    fn looks_ahead(&self) -> bool {
        self.running.faults.iter().all(|(fault, _)| fault.stage != Stage::State)
    }

    fn search_near(
        &mut self,
        session: &mut Session,
        depth: usize,
        length: Duration,
        budget: &Budget,
    ) -> Result<(), Halt> {
        let (brief, mut reach) = (budget.until(Deadline::after(length)), 0);
        while !self.running.faults.is_empty() {
            if self.looks_ahead() {
                budget.safe_up_to(reach);
            }
            if reach + usize::from(self.looks_ahead()) > depth {
                break;
            }
            let (goal, budget) = (self.goal(), if reach < NEAR_DEPTH { budget } else { &brief });
            budget.deadline.check()?;
            let bmc = self.unrolled.get_or_insert_with(|| Bmc::new(&goal));
            bmc.weaken(goal.invariant);
            match bmc.search(reach, budget)? {
                None => reach += 1,
                // It may be the fault of a step past the depth.
                Some(_) if reach == depth => break,
                Some(trace) => self.report(session, false, trace, (UNROLLER, true))?,
            }
        }
        Ok(())
    }

    pub fn finish(&mut self, session: &mut Session, method: Method) -> Result<(), Failure> {
        self.is_early = false;
        let depth = least_depth(method);
        let budget = self.slot.map_or_else(Budget::default, |slot| session.work_on(slot));
        let searched = self.search_start(session, Deadline::NEVER).and_then(|()| {
            if let Some(proved) = self.guarded.take() {
                return Ok(proved);
            }
            if self.looks_ahead() {
                budget.safe_up_to(0);
            }
            let exhaustive =
                matches!(method, Method::Smc { .. }).then(|| self.search_all(session, &budget)).transpose()?;
            exhaustive.flatten().map_or_else(|| self.search_runs(session, depth, method == Method::Prove, &budget), Ok)
        });
        let summary = match searched {
            Ok(summary) => summary,
            Err(Halt::Failed(failure)) => return Err(failure),
            Err(Halt::Stopped(stop)) => Outcome { reason: super::undecided(stop).reason, ..Outcome::bounded(None) },
        };
        if let Some(slot) = self.slot.take() {
            session.settle(slot, summary);
        }
        Ok(())
    }

    fn search_start(&mut self, session: &mut Session, deadline: Deadline) -> Result<(), Halt> {
        while !self.starting.faults.is_empty() {
            let mut solver = Solver::new(Workload::Fresh);
            solver.assert(self.starting.any_strikes(), 0);
            if !solver.check(&[], deadline)? {
                self.starting.faults.clear();
                break;
            }
            let vars = self.starting.observer.variables.keys().copied().chain(self.system.with_role(Role::Constant));
            let trace = Trace { states: vec![solver.state(vars, 0)?], ..Trace::default() };
            self.report(session, true, trace, ("bmc", true))?;
        }
        Ok(())
    }

    /// Returns what to say if no fault has been reported. With `beyond`, counting loops are followed past `depth`.
    fn search_runs(
        &mut self,
        session: &mut Session,
        depth: usize,
        beyond: bool,
        budget: &Budget,
    ) -> Result<Outcome, Halt> {
        let sighting = self.lookout.take().map(Lookout::stop).unwrap_or_default();
        sighting.safe_up_to.into_iter().for_each(|depth| budget.safe_up_to(depth));
        if let Some(proved) = self.rule_out()? {
            return Ok(proved);
        }
        if beyond && let Some(proved) = self.search_far(session)? {
            return Ok(proved);
        }
        if beyond
            && sighting.fault_at.is_none()
            && let Some(proved) = self.search_with_lemmas(session, budget)?
        {
            return Ok(proved);
        }
        // A fault of a step is found in the state before it, so the last state is searched for the others only.
        let last = depth.max(sighting.fault_at.map_or(0, |at| at + 1));
        if sighting.fault_at.is_none() && sighting.safe_up_to >= Some(last) {
            return Ok(Outcome::bounded(sighting.safe_up_to).by("bmc"));
        }
        let mut bmc = self.unrolled.take().unwrap_or_else(|| Bmc::new(&self.goal()));
        for reach in last.checked_sub(1).into_iter().chain([last]) {
            self.running.faults.retain(|(fault, _)| reach < last || fault.stage == Stage::State);
            while !self.running.faults.is_empty() {
                let Some((trace, engine)) = self.shortest(session, &mut bmc, reach, budget)? else { break };
                self.report(session, false, trace, (engine, true))?;
            }
        }
        Ok(Outcome::bounded(Some(last)).by("bmc"))
    }

    /// A shortest run of at most `depth` steps to a state in which a fault strikes, and the engine that found it.
    fn shortest(
        &self,
        session: &Session,
        bmc: &mut Bmc,
        depth: usize,
        budget: &Budget,
    ) -> Result<Option<(Trace, &'static str)>, Halt> {
        let goal = Goal { max_depth: depth, bounded: true, ..self.goal() };
        if Acceleration::new(&goal).is_none() {
            bmc.weaken(goal.invariant);
            return Ok(bmc.search(depth, budget)?.map(|trace| (trace, UNROLLER)));
        }
        let settings = session.portfolio(&[ACCELERATOR.into(), UNROLLER.into()]);
        match portfolio::decide(&goal, &mut Pool::default(), &settings, budget) {
            Decision::Claimed { engine, claim: Claim::Fails { trace, .. } } => Ok(Some((trace, engine))),
            Decision::Claimed { .. } => Ok(None),
            Decision::Open(stop) => Err(stop.into()),
            Decision::Crashed(message) => Err(Failure::Internal(message).into()),
        }
    }

    /// Looks briefly for faults behind long delays. Returns a summary if it rules them out.
    fn search_far(&mut self, session: &mut Session) -> Result<Option<Outcome>, Halt> {
        loop {
            let goal = Goal { known: self.module.pool().lemmas.into_iter().collect(), ..self.goal() };
            let Some(mut engine) = Acceleration::new(&goal) else { return Ok(None) };
            let (trace, shortest) = match engine.run(&Budget::default().until(Deadline::after(FAR_PATIENCE))) {
                Ok(Claim::Holds(proof)) => return Ok(self.confirm(proof, ACCELERATOR, PROOF_PATIENCE)?),
                Ok(Claim::Fails { trace, shortest }) => (trace, shortest),
                _ => match engine.into_trace() {
                    Some(trace) => (trace, false),
                    None => return Ok(None),
                },
            };
            // Unrolling comes next, and gives a shortest trace to a fault that is near.
            if !shortest && trace.steps() < LEAST_DEPTH {
                return Ok(None);
            }
            self.report(session, false, trace, (ACCELERATOR, shortest))?;
        }
    }

    /// Gives all the engines a while. Returns a summary if they rule the faults out.
    fn search_with_lemmas(&mut self, session: &mut Session, budget: &Budget) -> Result<Option<Outcome>, Halt> {
        // The bounded search comes next, and has to fit before the time-out.
        let most = session.deadline.remaining().map_or(Duration::MAX, |left| left / 2);
        let patience = self.lemma_patience.max(self.planned.elapsed() / 2).min(most);
        let (budget, mut pool) = (budget.until(Deadline::after(patience)), self.module.pool());
        while self.slot.is_some() && !self.running.faults.is_empty() {
            match portfolio::decide(&self.goal(), &mut pool, &session.portfolio(&[]), &budget) {
                Decision::Claimed { engine, claim: Claim::Holds(proof) } => {
                    return Ok(self.confirm(proof, engine, patience)?);
                }
                Decision::Claimed { claim: Claim::Exhausted, .. } => {
                    return self.search_all(session, &budget.until(Deadline::after(patience)));
                }
                // Unrolling gives a shortest trace to a fault that is near.
                Decision::Claimed { engine, claim: Claim::Fails { trace, shortest } }
                    if trace.steps() >= LEAST_DEPTH =>
                {
                    let (trace, shortest) =
                        if shortest { (trace, true) } else { shorten(&self.goal(), trace, SHORTENING) };
                    if trace.steps() < LEAST_DEPTH {
                        break;
                    }
                    self.report(session, false, trace, (engine, shortest))?;
                }
                Decision::Crashed(message) => return Err(Failure::Internal(message).into()),
                _ => break,
            }
        }
        Ok(None)
    }

    /// Searches all reachable states of a finite model. Returns a summary, unless the BDDs fall short.
    fn search_all(&mut self, session: &mut Session, budget: &Budget) -> Result<Option<Outcome>, Halt> {
        let model = if Rc::ptr_eq(&self.system, &self.module.system) {
            self.module.clone()
        } else {
            Model::new(self.system.clone())
        };
        let ask = |smc: &mut Smc| Ok((smc.faults(&self.running)?, smc.model().clone()));
        let conditions = Term::any(self.running.faults.iter().map(|(fault, _)| fault.hazard.condition));
        let Ok((found, bdds)) = model.ask(session, conditions, budget, ask) else { return Ok(None) };
        for trace in found.traces {
            let mut last = Evaluator::new(trace.last(), None);
            while self.running.faults.iter().any(|(_, strikes)| last.holds(*strikes) == Ok(true)) {
                self.report(session, false, trace.clone(), ("smc", found.are_shortest))?;
            }
        }
        let checked = found.complete.then(|| check_no_fault(&bdds, found.reached, &found.ruled_out));
        Ok(checked.map(|checked| confirmed(checked, |states| Outcome::proved(&states).by("smc"))).transpose()?)
    }

    fn rule_out(&self) -> Result<Option<Outcome>, Failure> {
        let known = self.module.pool().lemmas.into_iter().collect();
        let goal = Goal { known, max_depth: PROOF_DEPTH, ..self.goal() };
        let budget = Budget::default().until(Deadline::after(PROOF_PATIENCE));
        let Ok(Claim::Holds(proof)) = Induction::new(&goal, None).run(&budget) else { return Ok(None) };
        self.confirm(proof, "induction", PROOF_PATIENCE)
    }

    /// Checks a proof that no fault strikes, which may rest on the module's pool.
    fn confirm(&self, proof: Proof, engine: &'static str, patience: Duration) -> Result<Option<Outcome>, Failure> {
        let mut pool = self.module.pool();
        pool.add(proof.lemmas, proof.k);
        let proof = Proof { lemmas: pool.lemmas.into_iter().collect(), k: pool.k, acyclic: false };
        let obligation = Obligation { system: &self.probed.system, invariant: self.invariant(), known: &[] };
        let checked = check_proof(obligation, proof, Deadline::after(patience));
        let outcome = confirmed(checked, |proof| Outcome::proved(&proof).by(engine))?;
        Ok(Some(outcome).filter(|outcome| outcome.checked))
    }

    /// A run as short in whose last step the fault strikes and every loop ends, if one is quickly found. Otherwise
    /// `trace`, and whether it gives up a loop.
    fn with_whole_loops(&self, trace: Trace, strikes: Term) -> (Trace, bool) {
        let hazards = self.system.step.commands().into_iter().flat_map(|(_, command)| &command.hazards);
        let overruns = hazards.filter(|hazard| hazard.kind == FaultKind::UnboundedLoop).map(|hazard| hazard.condition);
        // Such a hazard also asks for the guess that something then goes wrong.
        let guessed: Set<Term> = self.system.guesses.iter().map(|guess| !guess.avoided).collect();
        let overrun = Term::any(overruns).rewrite(|term| guessed.contains(&term).then(|| Term::bool(true)));
        let overrun = self.running.on_guess(Stage::Step, overrun);
        if Evaluator::new(trace.last(), None).holds(overrun) != Ok(true) {
            return (trace, false);
        }
        let goal = Goal::new(self.probed.machine(), strikes.implies(overrun), &[]);
        let whole = Bmc::new(&goal).search(trace.steps(), &Budget::default().until(Deadline::after(FAR_PATIENCE)));
        whole.ok().flatten().map_or((trace, true), |whole| (whole, false))
    }

    /// Reports a fault that strikes at the end of `trace`, and stops looking for others at its place.
    fn report(
        &mut self,
        session: &mut Session,
        initial: bool,
        trace: Trace,
        (engine, shortest): (&'static str, bool),
    ) -> Result<(), Halt> {
        let probe = if initial { &self.starting } else { &self.running };
        let mut evaluator = Evaluator::new(trace.last(), None);
        let striking = probe.faults.iter().filter(|(_, strikes)| evaluator.holds(*strikes) == Ok(true));
        // A bad index or divisor gives an arbitrary value, whose being out of type is only a consequence.
        let is_consequence = |fault: &Fault| matches!(fault.hazard.kind, FaultKind::OutOfType(_));
        let Some((fault, strikes)) = striking.min_by_key(|(fault, _)| is_consequence(fault)).cloned() else {
            return Err(Stop::GaveUp("a possible fault could not be confirmed".into()).into());
        };
        let is_exact = fault.stage != Stage::Step || fault.hazard.kind == FaultKind::UnboundedLoop;
        let (trace, is_cut_off) = if is_exact { (trace, false) } else { self.with_whole_loops(trace, strikes) };
        let trace = probe.explain(fault.stage, trace).map_err(Stop::from)?;
        let mut outcome = fault_outcome(session, &self.system, &fault, trace)?;
        let warning =
            "the last step gave up a loop after the fault, so its values are from there; `--unroll` goes further";
        outcome.notes.extend(is_cut_off.then(|| warning.into()));
        // What rests on a guess is reported as `unknown`, and the search goes on.
        if !outcome.checked && outcome.culprit.is_none() {
            return Err(Stop::GaveUp(outcome.reason.unwrap_or_default()).into());
        }
        let slot = self.slot.take().unwrap_or_else(|| session.plan("", Kind::Fault));
        if self.is_early {
            session.hold_back(slot);
        }
        session.settle(slot, Outcome { shortest: outcome.checked.then_some(shortest), ..outcome.by(engine) });
        for probe in [&mut self.starting, &mut self.running] {
            probe.faults.retain(|(other, _)| other.hazard.span != fault.hazard.span);
        }
        Ok(())
    }
}

/// How far runs are unrolled. `smc` does that only where the BDDs fall short.
fn least_depth(method: Method) -> usize {
    match method {
        Method::Bmc { depth } | Method::Induct { depth, .. } => depth,
        Method::Prove | Method::Smc { .. } => LEAST_DEPTH,
    }
}

/// Drops the faults that cannot strike in any state, reachable or not, such as that of `n < 5 --> n' = n + 1`. Most are of
/// this kind, and each takes a query that is small however large the model. Returns the verdict if they were all.
fn drop_guarded(probe: &mut FaultProbe) -> Option<Outcome> {
    let (mut proof, mut misses) = (None, 0);
    let mut conditions = probe.local_conditions().into_iter();
    probe.faults.retain(|_| {
        let Some(condition) = conditions.next().filter(|_| misses < MOST_MISSES) else { return true };
        let (mut free, start) = (System::default(), std::time::Instant::now());
        for var in condition.current_vars() {
            free.declare(var, if var.is_rigid() { Role::Constant } else { Role::Input }, None);
        }
        let obligation = Obligation { system: &free, invariant: !condition, known: &[] };
        let checked = check_proof(obligation, Proof::default(), Deadline::after(GUARD_PATIENCE));
        misses += usize::from(checked.is_err()) * if start.elapsed() < GUARD_PATIENCE { 1 } else { MOST_MISSES };
        checked.map(|checked| proof = Some(checked)).is_err()
    });
    proof.filter(|_| probe.faults.is_empty()).map(|proof| Outcome::proved(&proof).by("induction"))
}

/// Replays a shortest trace to a fault.
pub fn fault_outcome(session: &Session, system: &System, fault: &Fault, trace: Trace) -> Result<Outcome, Failure> {
    let (name, reason) = fault.hazard.kind.describe();
    let outcome = confirmed(check_fault(system, fault, trace), |trace| Outcome {
        reason: Some(reason),
        culprit: Some(fault.hazard.span),
        ..Outcome::violated(&session.sources, system, &trace, true)
    })?;
    Ok(Outcome { name: name.into(), location: Some(Location::of(&session.sources, fault.hazard.span)), ..outcome })
}
