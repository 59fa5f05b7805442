//! `testgen`: a small suite that meets a coverage criterion, and an answer for every goal that it does not.
//!
//! The suite so far is published as the search goes on, for a time-out or Ctrl-C. Only a whole one replaces old tests.

mod generator;
mod given;
mod goals;
mod prover;
mod selection;
mod view;

use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;

use clap::{Args, ValueEnum};

use super::args::Inputs;
use super::problem::{self, Model};
use super::session::Session;
use super::{Failure, Halt};
use crate::diagnostic::{Diagnostic, Span};
use crate::evidence::{Checked, Gauge, Measured, Reading, has_initial_state};
use crate::ir::{Point, Set, SiteKind, Stage, System, Visit};
use crate::report::{Kind, Outcome, Suite, TestFiles, TraceFormat};
use crate::solver::Deadline;
use generator::{Draft, Generator, Progress};
use goals::Goals;
use prover::Prover;
use view::Viewer;

/// Stands in for `--timeout`, so that the search ends after 60 s.
const PATIENCE: Duration = Duration::from_secs(75);

#[derive(Args, Clone)]
pub struct TestOptions {
    #[command(flatten)]
    pub inputs: Inputs,
    /// What the tests must cover [default: branches, or nothing but the --goal conditions if there are any]
    #[arg(long, value_name = "CRITERION")]
    cover: Option<Criterion>,
    /// Some test must reach a state in which this holds; may be repeated
    #[arg(long = "goal", value_name = "EXPR", allow_hyphen_values = true)]
    goals: Vec<String>,
    /// Score the tests in this .csv or .json file or folder, and generate only what they lack; may be repeated
    #[arg(long, value_name = "TESTS")]
    measure: Vec<PathBuf>,
    /// Write each new test to a file in this folder, instead of printing it
    #[arg(short, long, value_name = "FOLDER")]
    output: Option<PathBuf>,
    /// The format of those files
    #[arg(long, value_enum, default_value_t = TableFormat::Csv, requires = "output")]
    format: TableFormat,
    /// Delete the tests of an earlier run from that folder
    #[arg(long, requires = "output")]
    replace: bool,
}

impl TestOptions {
    /// This comes first, so that other outputs can go there too.
    pub fn make_folder(&self) -> Result<(), Diagnostic> {
        self.output.as_deref().map_or(Ok(()), TestFiles::make_folder)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Criterion {
    /// Every statement, equation or guarded command
    Statements,
    /// Every way out of every test
    Branches,
    /// The branches, and each condition of each decision shown to decide it
    Mcdc,
}

#[derive(Clone, Copy, ValueEnum)]
enum TableFormat {
    Csv,
    Json,
}

struct Test {
    name: String,
    measured: Checked<Measured>,
    is_given: bool,
}

/// What stays the same from one publication of the suite to the next.
struct Job<'a> {
    model: &'a Rc<Model>,
    gauge: &'a Gauge<'a>,
    given: &'a [Test],
    /// How many more were given, which the model does not pass.
    failed: usize,
    criterion: Option<Criterion>,
    files: Option<TestFiles>,
}

pub fn testgen(session: &mut Session, options: &TestOptions) -> Result<(), Failure> {
    let inputs = given::files(&options.measure)?;
    let format = match options.format {
        TableFormat::Csv => TraceFormat::Csv,
        TableFormat::Json => TraceFormat::Json,
    };
    let files =
        options.output.as_ref().map(|folder| TestFiles::new(folder, format, &inputs, options.replace)).transpose()?;
    files.iter().for_each(|_| session.will_write());
    // No output may replace them.
    inputs.iter().for_each(|path| _ = session.sources.add(path, ""));
    let model = Model::new(session.named_module()?.0);
    let slot = session.plan(&model.system.name, Kind::Coverage);
    session.work_on(slot);
    let criterion = options.cover.or(options.goals.is_empty().then_some(Criterion::Branches));
    let points = points(session, &model.system, &options.goals)?;
    let (given, failed) = given::measure(session, &model, &points, &inputs)?;
    if has_initial_state(&model.system, session.deadline) == Ok(false) {
        session.settle(slot, problem::no_initial_state());
        return Ok(());
    }

    // The rest of the time is for checks, and for the last measurement.
    let (left, gauge) = (session.deadline.remaining(), Gauge::new(&model.system, &points, []));
    let [search, checks] = [0.8, 0.9].map(|share| Deadline::after(left.unwrap_or(PATIENCE).mul_f32(share)));
    let prover =
        Prover { settings: session.portfolio(&[]), deadline: checks, known: Vec::new(), has_lost_worker: false };
    let goals = Goals::new(&points, asked(&points, criterion));
    let job = Job { model: &model, gauge: &gauge, given: &given, failed, criterion, files };
    let machine = model.machine();
    let mut publish = |goals: &Goals, drafts: &[Draft], progress| {
        let outcome = job.publish(session, goals, drafts, progress == Progress::Whole)?;
        if progress == Progress::Underway {
            session.suspend(slot, outcome);
            session.work_on(slot);
        } else {
            // At once, or a signal could have a whole suite reported as cut short.
            session.settle(slot, outcome);
        }
        Ok(())
    };
    Generator::new(&machine, (goals, &gauge), job.readings(), prover, search, &mut publish).run()
}

/// Those of the user's own files, and one for each of the `wishes`.
fn points(session: &mut Session, system: &System, wishes: &[String]) -> Result<Vec<Point>, Failure> {
    let mut points = system.points();
    points.retain(|point| session.sources.is_read(point.site.span.file));
    for text in wishes {
        let (holds, span) =
            (session.condition(system, text)?, Span::new(session.sources.add("--goal", &**text), 0..text.len()));
        // A state before the first inputs is no part of a test.
        let (stage, holds) =
            if session.program.first_input_step() > 0 { (Stage::Step, holds.primed()) } else { (Stage::State, holds) };
        let visit = Visit::new(span, SiteKind::Wish, None, holds);
        points.push(Point { site: visit.site.clone(), visits: vec![(stage, visit)] });
    }
    session.share_sources();
    Ok(points)
}

/// The positions of the points that are goals. Code with no branch and no decision still has to run.
fn asked(points: &[Point], criterion: Option<Criterion>) -> Vec<usize> {
    let of_kind =
        |is_wanted: &dyn Fn(&Point) -> bool| Vec::from_iter((0..points.len()).filter(|at| is_wanted(&points[*at])));
    let is_branch = |point: &Point| matches!(point.site.kind, SiteKind::Branch(_));
    let tests: Set<Span> = points.iter().filter(|point| is_branch(point)).map(|point| point.site.span).collect();
    // The branches of a test with one condition already are its pair.
    let is_decision =
        |point: &Point| point.decision().is_some_and(|it| it.conditions.len() > 1 || !tests.contains(&point.site.span));
    let mut asked = match criterion {
        Some(Criterion::Branches) => of_kind(&is_branch),
        Some(Criterion::Mcdc) => of_kind(&|point| is_branch(point) || is_decision(point)),
        _ => Vec::new(),
    };
    if asked.is_empty() && criterion.is_some() {
        asked = of_kind(&|point| matches!(point.site.kind, SiteKind::Statement));
    }
    asked.extend(of_kind(&|point| matches!(point.site.kind, SiteKind::Wish)));
    asked
}

impl<'a> Job<'a> {
    fn readings(&self) -> Vec<&'a Reading> {
        self.given.iter().map(|test| &test.measured.reading).collect()
    }

    /// Selects, cuts and measures the tests. Gives the result that goes with them.
    fn publish(&self, session: &Session, goals: &Goals, drafts: &[Draft], is_whole: bool) -> Result<Outcome, Failure> {
        let files = self.files.clone().map(|files| if is_whole { files } else { files.replacing_none() });
        let (mut new, mut reason) = (Vec::new(), "out of time".to_owned());
        let mut names = (1..).map(|number| format!("test{number}"));
        for (at, items) in selection::select(goals, &self.readings(), drafts) {
            let draft = &drafts[at];
            let trace =
                draft.trace.clone().truncated(items.iter().map(|item| draft.reading.seen[item]).max().unwrap_or(0));
            match self.gauge.measure(trace).map_err(Halt::from) {
                Ok(measured) => {
                    let name = names.find(|name| files.as_ref().is_none_or(|files| files.is_free(name)));
                    new.push(Test { name: name.unwrap_or_default(), measured, is_given: false });
                }
                Err(Halt::Stopped(stop)) => reason = super::undecided(stop).reason.unwrap_or_default(),
                Err(Halt::Failed(failure)) => return Err(failure),
            }
        }
        let viewer = Viewer {
            sources: &session.sources,
            machine: &self.model.machine(),
            goals,
            tests: self.given.iter().chain(&new).collect(),
            first_step: session.program.first_input_step(),
            reason: &reason,
        };
        let criterion = self.criterion.map(|criterion| match criterion {
            Criterion::Statements => "statements",
            Criterion::Branches => "branches",
            Criterion::Mcdc => "mcdc",
        });
        let suite = Suite { files, ..viewer.suite(criterion) };
        let (mut outcome, failed) = (Outcome::of_suite(&suite), self.failed);
        if failed > 0 {
            outcome.notes.push(format!("the model does not pass {failed} of your tests, as shown above"));
        }
        if !is_whole && self.files.as_ref().is_some_and(TestFiles::replaces_any) {
            outcome.notes.push("the earlier tests are not replaced, since the search was cut short".into());
        }
        session.offer(suite);
        Ok(outcome)
    }
}
