//! Following a file: its inputs are fed to the model, and all its other values are expected of it.
//!
//! Where the model has a choice, the one that agrees with the file is taken. A choice may show only later, so before a
//! difference is reported, the solver is asked for any run that agrees up to there.

use std::path::Path;
use std::time::Duration;

use super::Halt;
use super::subject::{Subject, find_leaf};
use crate::cli::session::Session;
use crate::diagnostic::Diagnostic;
use crate::engine::simulation::{Pin, Request, Simulation};
use crate::evidence::check_run;
use crate::ir::{Evaluator, Leaf, Map, Set, Shape, SignalKind, Sort, State, System, Term, Var};
use crate::report::{NamedScript, Script, ScriptRow};
use crate::solver::{Deadline, Stop};

const MOST_RECONSIDERED_STEPS: usize = 2000;
const RECONSIDERING: Duration = Duration::from_secs(5);
const MOST_LISTED: usize = 12;

pub struct Difference {
    pub step: usize,
    pub notes: Vec<String>,
}

/// A row in the model's terms.
struct Expectation {
    inputs: Vec<Pin>,
    values: Vec<Pin>,
    commands: Vec<Pin>,
}

pub struct Followed {
    pub difference: Option<Difference>,
    /// The inputs that the file does not give at every step.
    pub open: Vec<Var>,
}

/// The one script of a table, or those of a suite with their names.
pub fn read_scripts(session: &Session, leaves: &[Leaf], path: &Path) -> Result<Vec<NamedScript>, Diagnostic> {
    Script::read(path, session.program.first_input_step(), |name| find_leaf(leaves, name).is_some())
}

pub fn replay(subject: &mut Subject, path: &Path) -> Result<Option<Difference>, Halt> {
    let model = subject.model.clone();
    let leaves = model.system.leaves();
    match &read_scripts(subject.session, &leaves, path)?[..] {
        [(_, script)] => Ok(follow(subject, &leaves, script, path)?.difference),
        all => Err(refusal(path, format!("it holds {} tests", all.len()))
            .help("`testgen --measure` replays them all, and `testgen --output` writes a file for each")
            .into()),
    }
}

fn refusal(path: &Path, cause: String) -> Diagnostic {
    Diagnostic::usage(format!("cannot replay `{}`: {cause}", path.display()))
}

/// `path` is where the script came from.
pub fn follow(subject: &mut Subject, leaves: &[Leaf], script: &Script, path: &Path) -> Result<Followed, Halt> {
    let columns: Vec<Option<&Leaf>> = script.columns.iter().map(|name| find_leaf(leaves, name)).collect();
    check_columns(subject, script, &columns, leaves).map_err(|cause| refusal(path, cause))?;
    let first_step = subject.session.program.first_input_step();
    let rows = &script.rows[script.rows.partition_point(|row| row.step < first_step)..];
    let is_set = |(column, leaf): &(usize, &Leaf)| {
        let has_cell = |row: &ScriptRow| !row.cells[*column].is_empty();
        match leaf.kind {
            SignalKind::Constant => script.rows.iter().any(has_cell),
            _ => rows.first().is_none_or(|row| row.step == first_step) && rows.iter().all(has_cell),
        }
    };
    let named = columns.iter().enumerate().filter_map(|(column, leaf)| Some((column, (*leaf)?)));
    let set: Set<&str> = named.filter(is_set).map(|(_, leaf)| &*leaf.name).collect();
    let open = leaves.iter().filter(|leaf| leaf.kind.is_fed() && !set.contains(&*leaf.name)).flat_map(Leaf::vars);
    let open = open.filter(|var| subject.model.system.variables.contains_key(var)).collect();
    Ok(Followed { difference: first_difference(subject, script, &columns, path)?, open })
}

fn first_difference(
    subject: &mut Subject,
    script: &Script,
    columns: &[Option<&Leaf>],
    path: &Path,
) -> Result<Option<Difference>, Halt> {
    let (model, refuse) = (subject.model.clone(), |cause| refusal(path, cause));
    let room = subject.simulation.room();
    let too_long =
        || refuse(format!("a run of this model is kept only up to {room} steps, not counting regular waits"));
    let commands = commands_by_name(&subject.commands);
    let expected = script
        .rows
        .iter()
        .map(|row| expectation(row, columns, &commands))
        .collect::<Result<Vec<_>, _>>()
        .map_err(refuse)?;

    // What the file says of each step so far.
    let mut said: Vec<Vec<Pin>> = Vec::new();
    let mut has_gaps = false;
    for (position, (row, expectation)) in script.rows.iter().zip(&expected).enumerate() {
        has_gaps |= position > 0 && script.rows[position - 1].step + 1 < row.step;
        let held = |step| repeated(&script.rows, &expected, position, step);
        let request = |step| Request { demands: Vec::new(), wishes: held(step).concat() };
        if let Some(step) = bridge(&mut subject.simulation, row, request)? {
            return Ok(Some(Difference { step, notes: vec!["the model has no step here".into()] }));
        }
        if !subject.simulation.is_on_record() {
            return Err(too_long().into());
        }
        let is_searched = row.step <= MOST_RECONSIDERED_STEPS;
        if is_searched {
            said.extend((said.len()..row.step).map(|step| held(step)[0].to_vec()));
            said.push([&expectation.inputs[..], &expectation.values].concat());
        }
        let request = Request {
            demands: expectation.inputs.clone(),
            wishes: [&expectation.values[..], &expectation.commands].concat(),
        };
        let has_moved = subject.simulation.advance(&request)?;
        let compare = |subject: &Subject| {
            subject.simulation.state().map(|state| mismatches(row, columns, state)).unwrap_or_default()
        };
        let mut notes =
            if has_moved { compare(subject) } else { obstacles(&model.system, row, columns, &expectation.inputs) };
        if notes.is_empty() {
            continue;
        }
        match is_searched.then(|| subject.simulation.follow(&said, Deadline::after(RECONSIDERING))) {
            Some(Ok(true)) => notes = compare(subject),
            Some(Ok(false)) => {}
            _ => notes
                .push("if an earlier step had a choice or an open input, another one might agree for longer".into()),
        }
        if !notes.is_empty() {
            notes.extend(has_gaps.then(|| "in the steps that the file leaves out, its inputs were repeated".into()));
            return Ok(Some(Difference { step: row.step, notes }));
        }
    }
    if subject.simulation.is_on_record() { Ok(None) } else { Err(too_long().into()) }
}

/// Takes the steps that are left out before a row, in leaps where it can. Gives the one that the model lacks, if any.
fn bridge(
    simulation: &mut Simulation,
    row: &ScriptRow,
    request: impl Fn(usize) -> Request,
) -> Result<Option<usize>, Stop> {
    // A leap is tried after two rounds, and then ever more rarely for as long as it fails.
    let mut rounds_walked: usize = 0;
    loop {
        for _ in 0..row.period.max(1) {
            let step = simulation.state().map_or(0, |_| simulation.steps() + 1);
            if step >= row.step || !simulation.is_on_record() {
                return Ok(None);
            } else if !simulation.advance(&request(step))? {
                return Ok(Some(step));
            }
        }
        rounds_walked += 1;
        let (period, is_run) = (row.period.max(1), |system: &_, run| check_run(system, run).is_ok());
        let left = (row.step - 1 - simulation.steps()) / period;
        if rounds_walked > 1 && rounds_walked.is_power_of_two() && simulation.leap(period, left, is_run)? {
            rounds_walked = 0;
        }
    }
}

fn check_columns(
    subject: &mut Subject,
    script: &Script,
    columns: &[Option<&Leaf>],
    leaves: &[Leaf],
) -> Result<(), String> {
    let list = |names: Vec<&str>| {
        names[..names.len().min(MOST_LISTED)].join(", ") + if names.len() > MOST_LISTED { ", ..." } else { "" }
    };
    if columns.iter().all(Option::is_none) {
        let names = list(leaves.iter().map(|leaf| &*leaf.name).collect());
        return Err(format!("no column is named after a variable of the model, which has {names}"));
    }
    // A saved trace has a column for each watched expression.
    let unknown = script.columns.iter().zip(columns).filter(|(name, leaf)| leaf.is_none() && !name.is_empty());
    let mut is_watchable = |name: &String| subject.session.expression(&subject.model.system, name).is_ok();
    let unknown = Vec::from_iter(unknown.map(|(name, _)| name).filter(|name| !is_watchable(name)).take(MOST_LISTED));
    for name in unknown {
        let warning = Diagnostic::notice(format!("the model has no variable `{name}`, so that column is ignored"));
        subject.session.warn(warning.suggest(name, leaves.iter().map(|leaf| &*leaf.name)));
    }
    let given: Set<&str> =
        script.rows.iter().flat_map(|row| cells(row, columns)).map(|(leaf, _)| &*leaf.name).collect();
    let absent = leaves.iter().filter(|leaf| leaf.kind.is_fed() && !given.contains(&*leaf.name));
    let absent: Vec<&str> = absent.map(|leaf| &*leaf.name).collect();
    if !absent.is_empty() {
        let message = format!("the file gives no values for {}, so they are chosen at random", list(absent));
        subject.session.warn(Diagnostic::notice(message));
    }
    Ok(())
}

/// Under their whole names, and under those without the indices.
fn commands_by_name(commands: &[(String, Term)]) -> Map<&str, Term> {
    let mut by_name = Map::default();
    for (name, fires) in commands {
        for name in [name, without_indices(name)] {
            by_name.entry(name).and_modify(|known| *known = *known | *fires).or_insert(*fires);
        }
    }
    by_name
}

fn without_indices(command: &str) -> &str {
    command.split_once(" with ").map_or(command, |(name, _)| name)
}

fn expectation(row: &ScriptRow, columns: &[Option<&Leaf>], commands: &Map<&str, Term>) -> Result<Expectation, String> {
    let named = row.commands.iter().filter(|_| row.step > 0);
    let fired = named.filter_map(|name| commands.get(&**name).or_else(|| commands.get(without_indices(name))));
    let mut expectation = Expectation {
        inputs: Vec::new(),
        values: Vec::new(),
        commands: fired.map(|fires| (*fires, true.into())).collect(),
    };
    for (leaf, cell) in cells(row, columns) {
        let is_array = matches!(leaf.shape.terms()[..], [term] if matches!(term.sort(), Sort::Array { .. }));
        match leaf.shape.read(cell) {
            Some(pins) if leaf.kind.is_fed() => expectation.inputs.extend(pins),
            Some(pins) => expectation.values.extend(pins),
            None if leaf.kind.is_fed() && is_array => {
                return Err(format!("`{}` is an infinite array, which cannot be read back", leaf.name));
            }
            None if leaf.kind.is_fed() => {
                return Err(format!("{}: `{cell}` is no value of `{}`{}", row.place, leaf.name, what_it_takes(leaf)));
            }
            None => {}
        }
    }
    Ok(expectation)
}

fn what_it_takes(leaf: &Leaf) -> String {
    match leaf.shape {
        Shape::Scalar(term) => match term.sort() {
            Sort::Bool => ", which takes TRUE or FALSE".into(),
            Sort::Int => ", which takes a whole number with no thousands separator".into(),
            Sort::Enum(sort) if sort.elements().len() <= MOST_LISTED => {
                format!(", which takes {}", sort.elements().join(", "))
            }
            _ => String::new(),
        },
        _ => String::new(),
    }
}

/// Why the model has no step with the `inputs` of a row.
fn obstacles(system: &System, row: &ScriptRow, columns: &[Option<&Leaf>], inputs: &[Pin]) -> Vec<String> {
    let given: State = inputs.iter().filter_map(|(term, value)| Some((term.as_var()?, value.clone()))).collect();
    let mut evaluator = Evaluator::new(&given, None);
    let broken = system.types.iter().filter(|predicate| evaluator.holds(**predicate) == Ok(false));
    let mut strays = Vec::from_iter(broken.flat_map(|predicate| predicate.current_vars()));
    strays.extend(given.iter().filter(|(var, value)| !var.admits_value(value)).map(|(var, _)| *var));
    let outside =
        cells(row, columns).filter(|(leaf, _)| leaf.kind.is_fed() && leaf.vars().any(|var| strays.contains(&var)));
    let outside = outside.map(|(leaf, cell)| format!("{}: {cell} is outside the type of `{}`", row.place, leaf.name));
    ["the model has no step with the inputs of the file".into()].into_iter().chain(outside).collect()
}

fn cells<'a>(row: &'a ScriptRow, columns: &'a [Option<&Leaf>]) -> impl Iterator<Item = (&'a Leaf<'a>, &'a str)> {
    columns
        .iter()
        .zip(&row.cells)
        .filter_map(|(leaf, cell)| Some(((*leaf)?, cell.as_str())))
        .filter(|(_, cell)| !cell.is_empty())
}

/// For a step that is left out before the row at `position`: the inputs and commands of one period earlier.
fn repeated<'e>(rows: &[ScriptRow], expected: &'e [Expectation], position: usize, step: usize) -> [&'e [Pin]; 2] {
    let period = rows[position].period;
    let Some(first) = position.checked_sub(period).filter(|_| position > 0) else { return [&[], &[]] };
    let offset = step - rows[first].step;
    [&expected[first + offset % period].inputs, &expected[first + (offset - 1) % period + 1].commands]
}

fn mismatches(row: &ScriptRow, columns: &[Option<&Leaf>], state: &State) -> Vec<String> {
    let mut evaluator = Evaluator::new(state, None);
    let mismatch = |(leaf, cell): (&Leaf, &str)| {
        let shown = leaf.shape.show(&mut evaluator);
        let agrees = shown == cell
            || leaf
                .shape
                .read(cell)
                .is_some_and(|pins| pins.into_iter().all(|(term, value)| evaluator.value(term) == Ok(value)));
        (!agrees).then(|| format!("`{}` is {shown}, but the file has {cell}", leaf.name))
    };
    cells(row, columns).filter_map(mismatch).collect()
}
