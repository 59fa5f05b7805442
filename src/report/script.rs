//! A saved trace or a table of inputs, read back as text. What the text means is for the model to say.

use std::path::Path;

use serde::Deserialize;

use super::csv_file::{AND, COMMANDS, PERIOD, STEP, as_written};
use super::{FiredCommand, TraceFormat};
use crate::diagnostic::{Diagnostic, Sources};
use crate::ir::OrderedSet;

/// The header is sought this far down.
const MOST_TITLE_LINES: usize = 20;

#[derive(Debug, Default)]
pub struct Script {
    pub columns: Vec<String>,
    /// In the order of their steps, which may leave gaps.
    pub rows: Vec<ScriptRow>,
}

#[derive(Debug, Default)]
pub struct ScriptRow {
    pub step: usize,
    /// The steps that are left out before this one go round this many of the rows before it.
    pub period: usize,
    /// As `FiredCommand` displays them.
    pub commands: Vec<String>,
    /// One for each column. An empty one says nothing.
    pub cells: Vec<String>,
    /// Where it is in the file, for messages.
    pub place: String,
}

pub type NamedScript = (Option<String>, Script);

impl Script {
    /// A table with no column of steps starts at `first_step`. A column named plainly `step` is one, unless `is_variable`.
    /// Gives the one script of a table, or those of the tests in what `testgen --json` prints.
    pub fn read(
        path: &Path,
        first_step: usize,
        is_variable: impl Fn(&str) -> bool,
    ) -> Result<Vec<NamedScript>, Diagnostic> {
        let mut sources = Sources::default();
        let file = sources.read(path)?;
        let text = &*sources.file(file).text;
        let scripts = match TraceFormat::of(path) {
            Some(TraceFormat::Json) => from_json(text),
            Some(TraceFormat::Csv) => from_csv(text, first_step, is_variable).map(|script| vec![(None, script)]),
            _ => Err("only .csv and .json files can be replayed".into()),
        };
        scripts
            .and_then(|all| all.into_iter().map(|(name, script)| Ok((name, script.validated()?))).collect())
            .map_err(|cause| Diagnostic::usage(format!("cannot replay `{}`: {cause}", path.display())))
    }

    fn validated(self) -> Result<Script, String> {
        let mut names = OrderedSet::default();
        if let Some(repeated) = self.columns.iter().find(|name| !name.is_empty() && !names.insert(*name)) {
            return Err(format!("two columns are named `{repeated}`"));
        }
        for (position, row) in self.rows.iter().enumerate().skip(1) {
            if row.step <= self.rows[position - 1].step {
                return Err(format!("{}: the steps must rise", row.place));
            }
            if !(1..=position).contains(&row.period) {
                return Err(format!("{}: the period must lie between 1 and the number of rows before", row.place));
            }
        }
        if self.rows.is_empty() { Err("it has no steps".into()) } else { Ok(self) }
    }
}

fn from_json(text: &str) -> Result<Vec<NamedScript>, String> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u64,
    }
    #[derive(Deserialize)]
    struct Saved {
        name: Option<String>,
        states: Option<Vec<Step>>,
        tests: Option<Vec<Saved>>,
    }
    #[derive(Deserialize)]
    struct Step {
        step: usize,
        #[serde(default)]
        commands: Vec<FiredCommand>,
        values: serde_json::Map<String, serde_json::Value>,
        stretch: Option<Stretch>,
    }
    #[derive(Deserialize)]
    struct Stretch {
        period: usize,
    }
    let Versioned { version } = serde_json::from_str(text).map_err(|error| error.to_string())?;
    if version != 1 {
        return Err(format!("it has version {version}, and this saltus reads version 1"));
    }
    let script = |states: Vec<Step>| {
        let columns: OrderedSet<&String> = states.iter().flat_map(|state| state.values.keys()).collect();
        let cell = |value: &serde_json::Value| value.as_str().map_or_else(|| value.to_string(), String::from);
        let row = |state: &Step| ScriptRow {
            step: state.step,
            period: state.stretch.as_ref().map_or(1, |stretch| stretch.period),
            commands: state.commands.iter().map(ToString::to_string).collect(),
            cells: columns.iter().map(|name| state.values.get(*name).map(cell).unwrap_or_default()).collect(),
            place: format!("step {}", state.step),
        };
        Script { rows: states.iter().map(row).collect(), columns: columns.into_iter().cloned().collect() }
    };
    match serde_json::from_str(text).map_err(|error| error.to_string())? {
        Saved { states: Some(states), .. } => Ok(vec![(None, script(states))]),
        Saved { tests: Some(tests), .. } => {
            Ok(tests.into_iter().filter_map(|test| Some((test.name, script(test.states?)))).collect())
        }
        _ => Err("it has no `states`".into()),
    }
}

/// A name may hold a bare comma only where something else parts the columns, so a comma comes last.
fn delimiter(header: &str) -> u8 {
    let unquoted: String = header.split('"').step_by(2).collect();
    [b';', b'\t'].into_iter().find(|delimiter| unquoted.contains(char::from(*delimiter))).unwrap_or(b',')
}

/// The header, and how many lines stand above it: a title, notes, or a spreadsheet's `sep=;`.
fn find_header(text: &str, is_variable: impl Fn(&str) -> bool) -> (usize, &str) {
    let names_variable =
        |line: &str| line.split(char::from(delimiter(line))).any(|name| is_variable(name.trim().trim_matches('"')));
    let lines = || text.lines().enumerate().filter(|(_, line)| !line.trim().is_empty()).take(MOST_TITLE_LINES);
    lines().find(|(_, line)| names_variable(line) || line.contains(STEP)).or_else(|| lines().next()).unwrap_or_default()
}

/// Whether the cell is a number such as `1,200`, whose mark may as well part the thousands in a file with this delimiter.
fn is_ambiguous(cell: &str, delimiter: u8) -> bool {
    let is_digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
    cell.trim_start_matches(['-', '+']).split_once(if delimiter == b';' { '.' } else { ',' }).is_some_and(
        |(whole, rest)| {
            (1..=3).contains(&whole.len())
                && rest.len() == 3
                && !whole.starts_with('0')
                && is_digits(whole)
                && is_digits(rest)
        },
    )
}

fn from_csv(text: &str, first_step: usize, is_variable: impl Fn(&str) -> bool) -> Result<Script, String> {
    if text.contains('\0') {
        return Err("it is not text in UTF-8, or in UTF-16 with a byte order mark".into());
    }
    let (title_lines, header) = find_header(text, &is_variable);
    let text = &text[text.split_inclusive('\n').take(title_lines).map(str::len).sum()..];
    let delimiter = delimiter(header);
    let mut reader =
        csv::ReaderBuilder::new().delimiter(delimiter).trim(csv::Trim::All).flexible(true).from_reader(text.as_bytes());
    let header: Vec<String> =
        reader.headers().map_err(|error| error.to_string())?.iter().map(|name| as_written(name).into()).collect();
    let find = |name: &str| header.iter().position(|column| column.eq_ignore_ascii_case(name));
    let own =
        [find(STEP).or_else(|| find("step").filter(|at| !is_variable(&header[*at]))), find(COMMANDS), find(PERIOD)];
    let others: Vec<usize> = (0..header.len()).filter(|column| !own.contains(&Some(*column))).collect();
    let mut rows = Vec::new();
    for record in reader.records() {
        let record = record.map_err(|error| error.to_string())?;
        // The reader gives the place where it began to look, which may be the end of the line before.
        let start = record.position().map_or(0, |position| position.byte() as usize);
        let skipped =
            text.as_bytes()[start..].iter().take_while(|byte| b"\r\n".contains(byte)).filter(|byte| **byte == b'\n');
        let place = format!(
            "line {}",
            record.position().map_or(0, |position| position.line() as usize) + skipped.count() + title_lines
        );
        if record.iter().all(str::is_empty) {
            continue;
        }
        if record.len() != header.len() {
            return Err(format!("{place} has {} cells, but the header has {}", record.len(), header.len()));
        }
        if let Some((name, cell)) =
            header.iter().zip(&record).find(|(name, cell)| is_ambiguous(cell, delimiter) && is_variable(name))
        {
            let (whole, fraction) = (cell.replace(['.', ','], ""), format!("{cell}0"));
            return Err(format!(
                "{place}: `{cell}` for `{name}` may have thousands or decimals; write {whole} or {fraction}"
            ));
        }
        let [step, commands, period] = own.map(|column| column.map(|column| as_written(&record[column])));
        let count = |text: &str| text.parse().map_err(|_| format!("{place}: `{text}` is not a number of steps"));
        rows.push(ScriptRow {
            step: step.map_or(Ok(first_step + rows.len()), count)?,
            period: period.filter(|period| !period.is_empty()).map_or(Ok(1), count)?,
            commands: commands.into_iter().flat_map(|commands| commands.split(AND)).map(String::from).collect(),
            cells: others.iter().map(|column| as_written(&record[*column]).into()).collect(),
            place,
        });
    }
    Ok(Script { columns: others.into_iter().map(|column| header[column].clone()).collect(), rows })
}
