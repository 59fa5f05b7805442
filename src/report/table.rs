//! A trace as a table, with a column for each step and a row for each module and each variable that changes.
//!
//! It is cut into blocks that fit the line, and each block starts with whole values so that it reads on its own.

use std::fmt::Write;

use super::TraceView;
use crate::ir::SignalKind;

const SAME: &str = ".";
const ANY: &str = "*";
/// Stands before the column that ends a stretch.
const SKIP: &str = "...";
/// A block that has room for fewer steps is not worth having.
const LEAST_COLUMNS: usize = 3;

struct Row {
    name: String,
    cells: Vec<String>,
}

/// `None` if the values are too wide for a table.
pub(super) fn render_table(trace: &TraceView, first: usize, width: usize) -> Option<String> {
    let states = &trace.states[first..];
    let mut rows =
        vec![Row { name: "step".into(), cells: states.iter().map(|state| state.step.to_string()).collect() }];
    // A command stands in the column of the state that it leads to.
    let commands =
        |module: &str| Row { name: format!("[{module}]"), cells: trace.commands_of(module).split_off(first) };
    rows.extend(trace.modules().into_iter().map(commands));
    let mut unchanged = Vec::new();
    for signal in trace.shown() {
        let (name, kind) = &trace.signals[signal];
        let cells =
            states.iter().map(|state| if state.irrelevant.contains(&signal) { ANY } else { &state.values[signal] });
        let cells: Vec<&str> = cells.collect();
        let drifts = states.iter().flat_map(|state| &state.stretch).flat_map(|s| &s.changes).any(|c| c.signal == *name);
        if *kind != SignalKind::Watched && !drifts && cells.iter().all(|cell| *cell == cells[0]) {
            unchanged.push(format!("{name} = {}", cells[0]));
        } else {
            let is_truth = cells.iter().all(|cell| ["TRUE", "FALSE", ANY].contains(cell));
            let cells = cells.into_iter().map(|cell| if is_truth { &cell[..1] } else { cell }.to_owned());
            rows.push(Row { name: name.clone(), cells: cells.collect() });
        }
    }
    let mut text = String::new();
    let mut start = 0;
    while start < states.len() {
        let (lines, end) = block(&rows, start, width, |at| states[at].stretch.is_some())?;
        text += if start == 0 { "" } else { "\n" };
        lines.iter().for_each(|line| _ = writeln!(text, "{}", line.trim_end()));
        for position in first + start..first + end {
            let (state, before) = (&trace.states[position], &trace.states[position.saturating_sub(1)]);
            if let Some(stretch) = &state.stretch {
                _ = writeln!(text, "  steps {} to {}: {}", before.step + 1, state.step, stretch.sentence());
            }
        }
        start = end;
    }
    if let Some(head) = unchanged.first_mut() {
        head.insert_str(0, "throughout: ");
    }
    super::text::write_wrapped(&mut text, "  ", unchanged.into_iter(), width);
    let has_any = trace.shown().any(|signal| states.iter().any(|state| state.irrelevant.contains(&signal)));
    _ = writeln!(text, "  ({SAME} as before{})", if has_any { "; * any value of this input fails too" } else { "" });
    Some(text)
}

/// The lines of the columns from `start` on that fit, and the first column that does not.
fn block(rows: &[Row], start: usize, width: usize, skips: impl Fn(usize) -> bool) -> Option<(Vec<String>, usize)> {
    let length = |text: &str| text.chars().count();
    let margin = rows.iter().map(|row| length(&row.name)).max()?;
    let mut lines: Vec<String> = rows.iter().map(|row| format!("  {:margin$} ", row.name)).collect();
    let mut used = margin + 3;
    for column in start..rows[0].cells.len() {
        let cells = rows.iter().map(|Row { cells, .. }| match cells[column].as_str() {
            cell if column > start && cell == cells[column - 1] && !["", ANY].contains(&cell) => SAME,
            cell => cell,
        });
        let cells: Vec<&str> = cells.collect();
        let widest = cells.iter().map(|cell| length(cell)).max()?;
        let gap = if skips(column) { SKIP.len() + 1 } else { 0 };
        used += gap + 1 + widest;
        if used > width {
            return (column - start >= LEAST_COLUMNS).then_some((lines, column));
        }
        for (position, (line, cell)) in lines.iter_mut().zip(cells).enumerate() {
            _ = write!(line, "{:>gap$} {cell:widest$}", if position == 0 && gap > 0 { SKIP } else { "" });
        }
    }
    Some((lines, rows[0].cells.len()))
}
