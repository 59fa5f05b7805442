//! `simulate`: random, replayed and interactive runs of one module, with its assertions and faults checked on the way.

mod interactive;
mod replay;
mod subject;

use std::path::PathBuf;
use std::time::Instant;

use clap::Args;

use super::args::Inputs;
use super::session::Session;
use super::{Failure, Halt, confirmed, problem, undecided};
use crate::engine::simulation::{Ending, Request};
use crate::evidence::check_run;
use crate::ir::Term;
use crate::report::{Kind, Outcome, TraceView};
use crate::solver::{Deadline, Stop};
pub use replay::{Followed, follow, read_scripts};
pub use subject::Subject;

const USUAL_STEPS: usize = 20;
/// How far a run goes to meet a condition, unless `--steps` says.
const SEARCH_STEPS: usize = 100_000;
/// A longer run is only counted, unless a file is to hold it.
const SHOWN_STEPS: usize = 500;

#[derive(Args, Clone)]
pub struct SimulateOptions {
    #[command(flatten)]
    pub inputs: Inputs,
    /// The most steps of a random run [default: 20, or 100000 with --until]
    #[arg(long, short = 'n', value_name = "N")]
    steps: Option<usize>,
    /// How many random runs to make
    #[arg(long, value_name = "N", default_value = "1", conflicts_with_all = ["replay", "interactive"])]
    runs: std::num::NonZeroUsize,
    /// The same seed gives the same runs
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// Stop in the first state in which this holds
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true, conflicts_with_all = ["replay", "interactive"])]
    until: Option<String>,
    /// Follow a saved trace or a table of inputs (.json or .csv), and report the first difference
    #[arg(long, value_name = "FILE")]
    pub replay: Option<PathBuf>,
    /// Choose the steps yourself, after the replay if there is one
    #[arg(long, short, conflicts_with = "json")]
    interactive: bool,
    /// Skip the search for values outside their types, bad indices and zero divisors
    #[arg(long)]
    no_faults: bool,
}

pub fn simulate(session: &mut Session, options: &SimulateOptions) -> Result<(), Failure> {
    let mut subject = Subject::new(session, options)?;
    let slot = subject.session.plan(&subject.model.system.name.clone(), Kind::Run);
    // A progress line would write over the prompt.
    if !options.interactive {
        subject.session.work_on(slot);
    }
    let outcome = match run(&mut subject, options) {
        Ok(outcome) => outcome,
        Err(Halt::Failed(failure)) => return Err(failure),
        Err(Halt::Stopped(stop)) => {
            subject.report_findings()?;
            Outcome {
                notes: vec![format!("the run had taken {} steps", subject.simulation.steps())],
                ..undecided(stop)
            }
        }
    };
    subject.session.settle(slot, outcome.by("simulation"));
    Ok(())
}

fn run(subject: &mut Subject, options: &SimulateOptions) -> Result<Outcome, Halt> {
    if options.replay.is_none() && !options.interactive {
        return at_random(subject, options);
    }
    let difference = options.replay.as_ref().map(|path| replay::replay(subject, path)).transpose()?.flatten();
    subject.report_findings()?;
    if options.interactive {
        difference
            .iter()
            .for_each(|found| subject.session.say(format!("at step {}: {}\n", found.step, found.notes.join("; "))));
        if subject.simulation.state().is_none() && !subject.simulation.advance(&Request::default())? {
            return Ok(problem::no_initial_state());
        }
        interactive::converse(subject, options.steps.unwrap_or(SEARCH_STEPS))?;
    }
    subject.end_run()?;
    let mut outcome = summarise(subject, difference.is_some(), true)?;
    match difference {
        Some(difference) => (outcome.steps, outcome.notes) = (Some(difference.step), difference.notes),
        None if !options.interactive => outcome.notes.insert(0, "the model agrees with every value in the file".into()),
        None => {}
    }
    Ok(outcome)
}

fn at_random(subject: &mut Subject, options: &SimulateOptions) -> Result<Outcome, Halt> {
    let until =
        options.until.as_ref().map(|text| subject.session.condition(&subject.model.system, text)).transpose()?;
    let steps = options.steps.unwrap_or(if until.is_some() { SEARCH_STEPS } else { USUAL_STEPS });
    let condition = until.unwrap_or(Term::bool(false));
    // Some time is kept back to say how far the runs got.
    let deadline =
        subject.session.deadline.remaining().map_or(Deadline::NEVER, |left| Deadline::after(left.mul_f32(0.8)));
    let (start, mut total, mut runs, mut dead_ends) = (Instant::now(), 0, 0, 0);
    let mut ending = Ok(Ending::AllSteps);
    while runs < options.runs.get() && matches!(ending, Ok(Ending::AllSteps | Ending::DeadEnd)) {
        let simulation = &mut subject.simulation;
        simulation.restart();
        if !simulation.advance(&Request::default())? {
            subject.report_findings()?;
            return Ok(problem::no_initial_state());
        }
        ending = if simulation.holds(condition)? {
            Ok(Ending::ConditionHolds)
        } else {
            simulation.roam(steps, condition, deadline)
        };
        (total, runs, dead_ends) =
            (total + simulation.steps(), runs + 1, dead_ends + usize::from(ending == Ok(Ending::DeadEnd)));
        subject.end_run()?;
    }
    let (rate, last) = (total as f64 / start.elapsed().as_secs_f64().max(1e-9), subject.simulation.steps());
    let is_wanted = ending == Ok(Ending::ConditionHolds) || (subject.violations == 0 && ending.is_ok());
    let mut outcome = Outcome { steps: Some(total), ..summarise(subject, false, is_wanted)? };
    let how = match ending {
        Ok(Ending::ConditionHolds) => Some(format!("the condition holds at step {last}")),
        Ok(Ending::DeadEnd) => Some(format!("no step can follow step {last}; `saltus deadlock` says why")),
        Ok(Ending::AllSteps) => until.map(|_| "the condition never held".into()),
        Err(Stop::OutOfTime) => Some("the time ran out".into()),
        Err(stop) => return Err(stop.into()),
    };
    let several =
        (runs > 1).then(|| format!("{runs} runs, of which {dead_ends} came to a dead end; the rest is about the last"));
    outcome.notes.splice(0..0, several.into_iter().chain(how));
    outcome.reason = Some(format!("seed {}", options.seed));
    outcome.extra.extend([("seed".into(), options.seed.into()), ("steps_per_second".into(), rate.round().into())]);
    outcome.extra.extend([("runs".into(), runs.into()), ("dead_ends".into(), dead_ends.into())]);
    outcome.extra.extend(until.map(|_| ("reached".into(), (ending == Ok(Ending::ConditionHolds)).into())));
    Ok(outcome)
}

/// The result on the run itself. A trace that is shown has been replayed.
fn summarise(subject: &Subject, differs: bool, with_trace: bool) -> Result<Outcome, Halt> {
    let (session, system, steps) = (&*subject.session, &*subject.model.system, subject.simulation.steps());
    let is_wanted = with_trace && (steps <= SHOWN_STEPS || session.common.views.paths().next().is_some());
    let mut outcome = match if is_wanted { subject.simulation.trace()? } else { None } {
        Some(trace) => confirmed(check_run(system, trace), |trace| Outcome {
            checked: true,
            ..Outcome::of_run(differs, steps, Some(TraceView::new(&session.sources, system, &trace)))
        })?,
        None => Outcome::of_run(differs, steps, None),
    };
    outcome.notes.extend(subject.remarks());
    if is_wanted && !subject.simulation.is_on_record() {
        outcome.notes.push(format!("a run of this model is kept only up to {} steps", subject.simulation.room()));
    }
    Ok(outcome)
}
