//! The data of a timing diagram. Only changes are listed, so a long trace makes a small page.

use serde::Serialize;

use crate::report::{TimeAxis, TraceView};

#[derive(Serialize)]
pub struct Diagram<'a> {
    /// The step of each listed state. All other numbers are positions in this list.
    steps: Vec<usize>,
    time: Option<&'a TimeAxis>,
    lanes: Vec<Lane>,
    /// The end of each stretch, and what happens in it.
    stretches: Vec<(usize, String)>,
    loop_start: Option<usize>,
    failure: Option<usize>,
}

#[derive(Serialize)]
struct Lane {
    name: String,
    is_module: bool,
    /// From where on, which value, and whether any other would do as well.
    changes: Vec<(usize, String, bool)>,
}

impl Lane {
    fn new<'a>(name: &str, is_module: bool, cells: impl Iterator<Item = (&'a String, bool)>) -> Lane {
        let mut changes: Vec<(usize, String, bool)> = Vec::new();
        for (position, (value, is_free)) in cells.enumerate() {
            if changes.last().is_none_or(|(_, old, was_free)| (old, *was_free) != (value, is_free)) {
                changes.push((position, value.clone(), is_free));
            }
        }
        Lane { name: name.into(), is_module, changes }
    }
}

impl<'a> Diagram<'a> {
    pub fn new(trace: &'a TraceView, failing_step: Option<u64>) -> Diagram<'a> {
        let modules = trace.modules().into_iter();
        let commands =
            modules.map(|module| Lane::new(module, true, trace.commands_of(module).iter().map(|name| (name, false))));
        let signals = trace.shown().map(|signal| {
            let cells = trace.states.iter().map(|state| (&state.values[signal], state.irrelevant.contains(&signal)));
            Lane::new(&trace.signals[signal].0, false, cells)
        });
        let stretches =
            trace.states.iter().enumerate().filter_map(|(at, state)| Some((at, state.stretch.as_ref()?.sentence())));
        Diagram {
            steps: trace.states.iter().map(|state| state.step).collect(),
            time: trace.time.as_ref(),
            lanes: commands.chain(signals).collect(),
            stretches: stretches.collect(),
            loop_start: trace.loop_start,
            failure: failing_step.and_then(|step| trace.states.iter().rposition(|state| state.step as u64 <= step)),
        }
    }
}
