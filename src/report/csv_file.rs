//! A trace as CSV: a row for each step, a column for each variable.
//!
//! A spreadsheet would run a cell that starts like a formula, so such a cell gets an apostrophe in front.

use std::borrow::Cow;

use super::TraceView;
use crate::ir::Number;

/// No language has such names for variables.
pub(super) const STEP: &str = "(step)";
pub(super) const COMMANDS: &str = "(commands)";
pub(super) const PERIOD: &str = "(period)";
/// Stands between the commands of one step.
pub(super) const AND: &str = " & ";

const UNSAFE_STARTS: [char; 7] = ['=', '+', '-', '@', '\t', '\r', '\''];

pub(super) fn render(trace: &TraceView) -> csv::Result<Vec<u8>> {
    let has_commands = trace.states.iter().any(|state| !state.commands.is_empty());
    let has_stretches = trace.states.iter().any(|state| state.stretch.is_some());
    let signals = trace.recorded();
    let mut bytes = Vec::new();
    let mut writer = csv::Writer::from_writer(&mut bytes);
    let mut write = |step: &str, commands: &str, period: &str, values: Vec<&str>| {
        let own = [Some(step), has_commands.then_some(commands), has_stretches.then_some(period)];
        for cell in own.into_iter().flatten().chain(values) {
            writer.write_field(as_text(cell).as_bytes())?;
        }
        writer.write_record(None::<&[u8]>)
    };
    write(STEP, COMMANDS, PERIOD, signals.iter().map(|signal| &*trace.signals[*signal].0).collect())?;
    for state in &trace.states {
        let commands: Vec<String> = state.commands.iter().map(ToString::to_string).collect();
        let period = state.stretch.as_ref().map_or(String::new(), |stretch| stretch.period.to_string());
        let values = signals.iter().map(|signal| &*state.values[*signal]).collect();
        write(&state.step.to_string(), &commands.join(AND), &period, values)?;
    }
    writer.flush()?;
    drop(writer);
    Ok(bytes)
}

fn as_text(cell: &str) -> Cow<'_, str> {
    let is_number = || cell.parse::<Number>().is_ok() || cell.parse::<f64>().is_ok_and(f64::is_finite);
    if cell.starts_with(UNSAFE_STARTS) && !is_number() { format!("'{cell}").into() } else { cell.into() }
}

/// Takes off the apostrophe that writing may have added.
pub(super) fn as_written(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|rest| rest.starts_with(UNSAFE_STARTS)).unwrap_or(cell)
}
