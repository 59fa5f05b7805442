//! `timeouts`: the rules of timeout automata, as two derived invariants and the search for a deadlock.
//!
//! Together they make time advance: each discrete step leaves fewer timeouts due, and some step is always possible.
//! They do not rule out ever smaller advances.

use super::args::TimeoutOptions;
use super::assertions::Attempt;
use super::problem::{Model, Problem};
use super::proofs::Proofs;
use super::session::Session;
use super::{Failure, deadlock, discovery};
use crate::diagnostic::Diagnostic;
use crate::ir::{Action, Command, Property, Role, Shape, Signal, SignalKind, Sort, System, Term, Var};
use crate::report::{Kind, Verdict};

const USUAL_CLOCKS: [&str; 2] = ["now", "time"];
/// A record with this field is an event of a calendar: its timeout counts only while the field is true.
const PENDING: &str = ".pending";

/// A number in the state, by its access path.
struct Instant {
    name: String,
    time: Term,
    armed: Term,
}

pub fn check(session: &mut Session, options: &TimeoutOptions) -> Result<(), Failure> {
    let checking = options.module.checking();
    let model = Model::new(session.named_module()?.0);
    let (clock, timeouts) = find_instants(&model.system, options)?;
    let names: Vec<&str> = timeouts.iter().map(|timeout| &*timeout.name).collect();
    let note = format!("the clock is {}; the timeouts are {}", clock.name, names.join(", "));

    let punctual = Term::all(timeouts.iter().map(|timeout| timeout.armed.implies(clock.time.at_most(timeout.time))));
    let (observer, lawful) = step_observer(is_lawful_step(clock.time, &timeouts));
    let rules = [
        ("time never passes a timeout", punctual, System::default()),
        ("a discrete step moves its timeout into the future", lawful, observer),
    ];
    let slots = rules.each_ref().map(|(name, ..)| session.plan(name, Kind::Assertion));
    let stuck = session.plan("time cannot get stuck", Kind::Deadlock);
    for (position, (slot, (name, body, observer))) in slots.into_iter().zip(rules).enumerate() {
        let observed = model.observed_by(&observer);
        let formula = body.invariantly();
        let property = Property { name: name.into(), span: None, formula, observer };
        let problem = Problem { hints: vec![punctual], ..Problem::new(name.into(), property, observed) };
        let (mut proofs, budget) = (Proofs::new(session, &checking)?, session.work_on(slot));
        let mut attempt = Attempt { session, options: &checking, proofs: &mut proofs, problem: &problem, budget };
        let mut outcome = model.unless_vacuous(discovery::prove(&mut attempt)?);
        if position == 0 || outcome.verdict == Verdict::Violated {
            outcome.notes.push(note.clone());
        }
        session.settle(slot, outcome);
    }
    deadlock::search(session, &checking, &model, stuck)
}

/// Time advances, or else the step deals with a timeout that is due, and sets none to now or earlier.
fn is_lawful_step(now: Term, timeouts: &[Instant]) -> Term {
    let is_settled = |timeout: &Instant| timeout.armed.primed().implies(now.less_than(timeout.time.primed()));
    let is_kept = |timeout: &Instant| timeout.armed & timeout.time.primed().equals(timeout.time);
    let moves_one = timeouts.iter().map(|timeout| timeout.armed & timeout.time.equals(now) & is_settled(timeout));
    let spoils_none = timeouts.iter().map(|timeout| is_kept(timeout) | is_settled(timeout));
    now.less_than(now.primed()) | (now.equals(now.primed()) & Term::any(moves_one) & Term::all(spoils_none))
}

/// An observer, and its state formula that says that the last step met `condition`.
fn step_observer(condition: Term) -> (System, Term) {
    let met = Var::new("lawful_step", Sort::Bool);
    let assigning = |value| Action::Command(Command::assigning([(met, Some(value))], Term::bool(true)));
    let mut observer = System { init: assigning(Term::bool(true)), step: assigning(condition), ..System::default() };
    observer.declare(met, Role::State, None);
    (observer, Term::var(met))
}

fn find_instants(system: &System, options: &TimeoutOptions) -> Result<(Instant, Vec<Instant>), Diagnostic> {
    let mut numbers = Vec::new();
    for Signal { name, shape, .. } in system.signals.iter().filter(|signal| signal.kind != SignalKind::Constant) {
        list_numbers(name.clone(), shape, Term::bool(true), &mut numbers);
    }
    let unknown = |name: &str, numbers: &[Instant]| {
        Diagnostic::usage(format!("`{}` has no numeric variable `{name}`", system.name))
            .suggest(name, numbers.iter().map(|number| &*number.name))
    };
    let position = |name: &str| numbers.iter().position(|number| number.name == name);
    let clock = match &options.clock {
        Some(name) => position(name).ok_or_else(|| unknown(name, &numbers))?,
        None => USUAL_CLOCKS.into_iter().find_map(position).ok_or_else(|| {
            Diagnostic::usage(format!("`{}` has no clock called `now` or `time`", system.name))
                .help("name it with `--clock`")
        })?,
    };
    let clock = numbers.remove(clock);
    let is_part_of = |number: &Instant, name: &str| {
        number.name.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
    };
    if let Some(name) = options.due.iter().find(|name| !numbers.iter().any(|number| is_part_of(number, name))) {
        return Err(unknown(name, &numbers));
    }
    numbers.retain(|number| match &options.due[..] {
        [] => number.name.to_lowercase().replace('_', "").contains("timeout"),
        named => named.iter().any(|name| is_part_of(number, name)),
    });
    if numbers.is_empty() {
        let error = Diagnostic::usage(format!("`{}` has no variable with `timeout` in its name", system.name));
        return Err(error.help("name each timeout with `--due`"));
    }
    if let Some(other) = numbers.iter().chain([&clock]).find(|number| !number.time.sort().is_numeric()) {
        let error = Diagnostic::usage(format!(
            "`{}` is a datatype or an infinite array, which the rules cannot be checked on",
            other.name
        ));
        return Err(error.help("name the timeouts that are plain numbers with `--due`"));
    }
    Ok((clock, numbers))
}

fn list_numbers(name: String, shape: &Shape, armed: Term, numbers: &mut Vec<Instant>) {
    match shape {
        Shape::Scalar(time) if time.sort().is_numeric() => numbers.push(Instant { name, time: *time, armed }),
        Shape::Parts(parts) => {
            let pending = parts.iter().find_map(|(selector, part)| match part {
                Shape::Scalar(flag) if selector == PENDING && flag.sort() == Sort::Bool => Some(*flag),
                _ => None,
            });
            let armed = pending.map_or(armed, |pending| armed & pending);
            parts.iter().for_each(|(selector, part)| list_numbers(format!("{name}{selector}"), part, armed, numbers));
        }
        Shape::Scalar(term) | Shape::Noted(term, _) if matches!(term.sort(), Sort::Array { .. }) => {
            numbers.push(Instant { name, time: *term, armed })
        }
        Shape::Variant { tag, .. } => numbers.push(Instant { name, time: *tag, armed }),
        _ => {}
    }
}
