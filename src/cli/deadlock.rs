//! `deadlock`: is a state with no successor reachable? BDDs decide a finite model. For any other, having a
//! successor becomes an invariant for the portfolio.

use std::rc::Rc;
use std::time::{Duration, Instant};

use super::args::Checking;
use super::assertions::{Attempt, FIRST_ROUND, Method};
use super::faults::{FIRST_TURN, FaultSearch};
use super::problem::{self, Model, Problem, Safety};
use super::proofs::Proofs;
use super::session::Session;
use super::supervisor::Slot;
use super::{Failure, confirmed, discovery, symbolic, undecided};
use crate::engine::bdd::Finding;
use crate::engine::portfolio::{self, Decision, Pool};
use crate::engine::{Budget, Claim, Unrolling, has_successor};
use crate::evidence::{Obstacle, check_deadlock, check_no_deadlock, check_total, obstacles};
use crate::ir::{Command, Property, Sort, System, Term, Trace};
use crate::report::{Kind, Outcome, Verdict};
use crate::solver::symbolic::require_finite;
use crate::solver::{Deadline, Stop};

/// After this long without a formula for having a successor, single states are tried.
const PATIENCE: Duration = Duration::from_secs(1);
const SAMPLED_DEPTH: usize = 10;
const SAMPLES: usize = 8;

pub fn deadlock(session: &mut Session, options: &Checking) -> Result<(), Failure> {
    let model = Model::new(session.named_module()?.0);
    let slot = session.plan(&format!("no deadlock in {}", model.system.name), Kind::Deadlock);
    search(session, options, &model, slot)
}

pub fn search(session: &mut Session, options: &Checking, model: &Rc<Model>, slot: Slot) -> Result<(), Failure> {
    let finite = require_finite(&model.system, Term::bool(true)).is_ok();
    let method = if finite { Method::Smc { exact_depth: false } } else { Method::Prove };
    let mut faults = (!options.no_faults).then(|| FaultSearch::plan(session, model, [].into_iter(), method)).flatten();
    faults.iter_mut().try_for_each(|search| search.take_turn(session, method, FIRST_TURN))?;

    if let Some(search) = faults.as_mut().filter(|search| finite && search.is_open()) {
        let briefly = session.work_on(slot).until(Deadline::after(FIRST_ROUND));
        // What the BDDs find in that time is kept for the question below.
        if model.ask(session, Term::bool(true), &briefly, |smc| smc.deadlock(&briefly)).is_err() {
            session.suspend(slot, Outcome::unknown(""));
            search.take_turn(session, method, FIRST_ROUND / 2)?;
        }
    }

    let budget = session.work_on(slot);
    let by_bdds = finite.then(|| by_bdds(session, model, &budget)).transpose()?;
    let outcome = match by_bdds.filter(|outcome| outcome.verdict != Verdict::Unknown) {
        Some(outcome) => outcome,
        None => model.unless_vacuous(by_portfolio(session, options, model, budget)?),
    };
    session.settle(slot, outcome);
    faults.iter_mut().try_for_each(|search| search.finish(session, method))
}

fn by_bdds(session: &Session, model: &Model, budget: &Budget) -> Result<Outcome, Failure> {
    let answer = model.ask(session, Term::bool(true), budget, |smc| {
        Ok((smc.deadlock(budget)?, smc.statistics(), smc.model().clone()))
    });
    let (finding, statistics, bdds) = match answer {
        Ok(answer) => answer,
        Err(stop) => return Ok(undecided(stop)),
    };
    let outcome = match finding {
        Finding::Closed(closures) => {
            let checked = check_no_deadlock(&closures[0].model, closures[0].states.clone());
            confirmed(checked, |closure| Outcome::proved(&closure))?
        }
        Finding::Total => confirmed(check_total(&bdds), |states| Outcome::proved(&states))?,
        Finding::Fails { trace, shortest } => {
            let mut outcome = stuck(session, &model.system, trace, shortest)?;
            // Counting takes every reachable state, which only SAL's verdict line is worth.
            let count = session
                .common
                .as_sal
                .then(|| model.ask(session, Term::bool(true), budget, |smc| smc.count_deadlocks()));
            outcome
                .extra
                .extend(count.and_then(Result::ok).map(|count| ("deadlock_states".into(), count.to_string().into())));
            outcome
        }
        _ => problem::no_initial_state(),
    };
    Ok(symbolic::with_statistics(outcome, statistics).by("smc"))
}

fn by_portfolio(
    session: &mut Session,
    options: &Checking,
    model: &Rc<Model>,
    budget: Budget,
) -> Result<Outcome, Failure> {
    let start = Instant::now();
    let briefly = || budget.deadline.earlier(Deadline::after(PATIENCE));
    let mut enabled = has_successor(model.system.clone(), briefly());
    if enabled.is_err()
        && let Ok(Some(trace)) = stumble(model, briefly())
    {
        let shortest = trace.steps() == 0;
        return Ok(stuck(session, &model.system, trace, shortest)?.by("bmc"));
    }
    if enabled == Err(Stop::OutOfTime) {
        enabled = has_successor(model.system.clone(), budget.deadline);
    }
    let enabled = match enabled {
        Ok(enabled) => enabled,
        Err(stop) => return Ok(undecided(stop)),
    };
    let formula = enabled.invariantly();
    let property = Property { name: "no_deadlock".into(), span: None, formula, observer: System::default() };
    let problem = Problem::new(property.name.clone(), property, model.clone());
    let safety = Safety::new(&problem, model.clone(), enabled, true);
    let decision = portfolio::decide(&safety.goal, &mut Pool::default(), &session.portfolio(&options.engines), &budget);
    if let Decision::Claimed { engine, claim: Claim::Fails { trace, shortest } } = decision {
        return Ok(stuck(session, &model.system, trace, shortest)?.by(engine));
    }
    let mut proofs = Proofs::new(session, options)?;
    let mut attempt = Attempt { session, options, proofs: &mut proofs, problem: &problem, budget };
    discovery::settle(&mut attempt, &safety, decision, start.elapsed())
}

/// Tries a few states at each small depth. It needs no formula for having a successor, which may not exist.
fn stumble(model: &Model, deadline: Deadline) -> Result<Option<Trace>, Stop> {
    let mut unrolling = Unrolling::from_initial(&model.machine());
    for depth in 0..=SAMPLED_DEPTH {
        let mut unseen = Vec::new();
        while unseen.len() < SAMPLES && unrolling.solver.check(&unseen, deadline)? {
            // A state with an irrational number has no trace.
            let Ok(trace) = unrolling.trace() else { break };
            if check_deadlock(&model.system, trace.clone(), deadline).is_ok() {
                return Ok(Some(trace));
            }
            let scalars =
                model.system.state_vars().filter(|var| !matches!(var.sort(), Sort::Array { .. } | Sort::Opaque(_)));
            let same = Term::all(scalars.map(|var| Term::var(var).equals(Term::constant(trace.last()[&var].clone()))));
            unseen.push(!unrolling.solver.lit(same, depth));
        }
        unrolling.extend();
    }
    Ok(None)
}

fn stuck(session: &Session, system: &System, trace: Trace, shortest: bool) -> Result<Outcome, Failure> {
    confirmed(check_deadlock(system, trace, Deadline::NEVER), |trace| {
        let mut outcome = Outcome::violated(&session.sources, system, &trace, shortest);
        let obstacles = obstacles(system, trace.last(), Deadline::NEVER).unwrap_or_default();
        let worth_showing =
            |(command, obstacle): &(&Command, Obstacle)| command.origin.is_some() || *obstacle != Obstacle::Partner;
        let disabled: Vec<_> =
            obstacles.into_iter().filter(worth_showing).map(|one| describe(session, system, one)).collect();
        outcome.notes.push("no command can fire in the last state:".into());
        outcome.notes.extend(disabled.iter().map(|(command, why)| format!("  {command}: {why}")));
        let entries = disabled.iter().map(|(command, why)| serde_json::json!({ "command": command, "reason": why }));
        outcome.extra.insert("disabled".into(), entries.collect());
        outcome
    })
}

/// The command's name, and what stops it.
fn describe(session: &Session, system: &System, (command, obstacle): (&Command, Obstacle)) -> (String, String) {
    let show = |term: Term| session.program.show(system, term);
    let name = command.origin.as_ref().map_or("the assignments outside any command".into(), |origin| {
        let fixed = origin.indices.iter().filter(|(_, index)| index.as_value().is_some());
        let indices: String = fixed.map(|(name, index)| format!(", {name} = {}", show(*index))).collect();
        let label = origin.label.as_ref().map_or(String::new(), |label| format!(" {label}"));
        format!("{}{label} (line {}{indices})", origin.owner, session.sources.position(origin.span).line)
    });
    let why = match obstacle {
        Obstacle::Guard(part) if part.is_false() => "its guard is never true".into(),
        Obstacle::Guard(part) => format!("needs {}", show(part)),
        Obstacle::OutOfType(var) => format!("would put `{}` outside its type", var.name()),
        Obstacle::NoValues => "no next values meet its selections, the types and the definitions".into(),
        Obstacle::Partner => "is enabled, but what must move with it cannot".into(),
    };
    (name, why)
}
