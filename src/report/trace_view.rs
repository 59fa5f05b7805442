//! A trace in the source's names: the value of each signal in each state, and the commands in between.

use serde::ser::{Serialize, SerializeMap, Serializer};

use super::{Change, StretchView, TimeAxis};
use crate::diagnostic::Sources;
use crate::ir::{
    Evaluator, Leaf, Map, Number, OrderedSet, Origin, Set, Shape, Signal, SignalKind, State, Stretch, System, Term,
    Trace, Var,
};

/// A stretch of at most this many rounds is shown step by step.
const LISTED_ROUNDS: usize = 4;

#[derive(Clone, Debug)]
pub struct TraceView {
    /// Records and finite arrays are split into their parts.
    pub signals: Vec<(String, SignalKind)>,
    pub states: Vec<StepView>,
    /// A position in `states`.
    pub loop_start: Option<usize>,
    pub time: Option<TimeAxis>,
}

#[derive(Clone, Debug)]
pub struct StepView {
    /// How many transitions lead here. After a stretch that is more than the position in the list.
    pub step: usize,
    /// The stretch that ends here. Its first round starts at the state `period` places earlier in the list.
    pub stretch: Option<StretchView>,
    /// The commands that led to this state.
    pub commands: Vec<FiredCommand>,
    /// One for each signal.
    pub values: Vec<String>,
    /// The positions of the inputs that could have any values here, all at once, and the trace would still fail.
    pub irrelevant: Vec<usize>,
}

#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct FiredCommand {
    pub module: String,
    pub label: Option<String>,
    /// Such as `i = 2`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub indices: Vec<String>,
    pub line: usize,
}

impl FiredCommand {
    pub fn unindexed(origin: &Origin, line: usize) -> FiredCommand {
        FiredCommand { module: origin.owner.clone(), label: origin.label.clone(), indices: Vec::new(), line }
    }

    /// With the indices that have a value in `choices`.
    pub fn new(origin: &Origin, line: usize, choices: &mut Evaluator) -> FiredCommand {
        let index = |(name, term): &(String, Term)| {
            choices.value(*term).is_ok().then(|| format!("{name} = {}", Shape::Scalar(*term).show(choices)))
        };
        FiredCommand { indices: origin.indices.iter().filter_map(index).collect(), ..Self::unindexed(origin, line) }
    }

    /// For where the module is known.
    pub fn short_name(&self) -> String {
        let name = self.label.clone().unwrap_or_else(|| format!("line {}", self.line));
        if self.indices.is_empty() { name } else { format!("{name}({})", self.indices.join(", ")) }
    }
}

impl std::fmt::Display for FiredCommand {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.label {
            Some(label) => write!(f, "{}.{label}", self.module)?,
            None => write!(f, "{} (line {})", self.module, self.line)?,
        }
        if self.indices.is_empty() { Ok(()) } else { write!(f, " with {}", self.indices.join(", ")) }
    }
}

impl TraceView {
    pub fn new(sources: &Sources, system: &System, trace: &Trace) -> TraceView {
        TraceView::of_leaves(sources, system, trace, system.leaves())
    }

    /// Shows only the signals that read one of `vars`.
    pub fn restricted(sources: &Sources, system: &System, trace: &Trace, vars: &Set<Var>) -> TraceView {
        let mut leaves = system.leaves();
        leaves.retain(|leaf| leaf.vars().any(|var| vars.contains(&var)));
        TraceView::of_leaves(sources, system, trace, leaves)
    }

    /// The positions of the signals for the eye: the watched ones, or else all.
    pub fn shown(&self) -> impl Iterator<Item = usize> + use<> {
        self.signals.iter().position(|(_, kind)| *kind == SignalKind::Watched).unwrap_or(0)..self.signals.len()
    }

    /// The positions of the signals for a file: all, but each name once.
    pub fn recorded(&self) -> Vec<usize> {
        let mut names = Set::default();
        (0..self.signals.len()).filter(|signal| names.insert(&self.signals[*signal].0)).collect()
    }

    /// Those whose commands fire.
    pub fn modules(&self) -> OrderedSet<&str> {
        self.states.iter().flat_map(|state| &state.commands).map(|fired| fired.module.as_str()).collect()
    }

    /// For each state, what the module did to get there.
    pub fn commands_of(&self, module: &str) -> Vec<String> {
        let names = |state: &StepView| {
            let own = state.commands.iter().filter(|fired| fired.module == module);
            own.map(FiredCommand::short_name).collect::<Vec<_>>().join(",")
        };
        self.states.iter().map(names).collect()
    }

    /// `irrelevant` gives, by step, the input variables that do not matter.
    pub fn mark_irrelevant(&mut self, system: &System, irrelevant: &Map<usize, Set<Var>>) {
        let inputs = system.leaves().into_iter().filter(|leaf| leaf.kind == SignalKind::Input);
        let inputs: Map<String, Vec<Var>> = inputs.map(|leaf| (leaf.name.clone(), leaf.vars().collect())).collect();
        let marked =
            self.signals.iter().enumerate().filter_map(|(signal, (name, _))| Some((signal, inputs.get(name)?)));
        let marked: Vec<_> = marked.filter(|(_, vars)| !vars.is_empty()).collect();
        for state in &mut self.states {
            let is_free = |var| irrelevant.get(&state.step).is_some_and(|free| free.contains(var));
            state.irrelevant =
                marked.iter().filter(|(_, vars)| vars.iter().all(is_free)).map(|(signal, _)| *signal).collect();
        }
    }

    pub fn of_leaves<'a>(sources: &Sources, system: &'a System, trace: &Trace, mut leaves: Vec<Leaf<'a>>) -> TraceView {
        leaves.extend(system.watched.iter().flat_map(Signal::leaves));
        // Cut where a signal changes its course, so that no stretch hides a pulse.
        let shown: Vec<Term> = leaves.iter().flat_map(|leaf| leaf.shape.terms()).collect();
        let cut = (!trace.stretches.is_empty()).then(|| trace.cut_evenly(system, &shown, LISTED_ROUNDS).ok()).flatten();
        let trace = cut.as_ref().unwrap_or(trace);
        let (init, step) = (system.init.commands(), system.step.commands());
        let mut lines = Map::default();
        let mut view = |position: usize, state: &State| {
            let (commands, chooser) = position.checked_sub(1).map_or((&init, state), |at| (&step, &trace.states[at]));
            let mut choices = Evaluator::new(chooser, None);
            let mut fired = Vec::new();
            for (fires, command) in commands {
                if let Some(origin) = command.origin.as_ref().filter(|_| choices.holds(*fires) == Ok(true)) {
                    let line = *lines.entry(origin.span).or_insert_with(|| sources.position(origin.span).line);
                    fired.push(FiredCommand::new(origin, line, &mut choices));
                }
            }
            let mut evaluator = Evaluator::new(state, None);
            let values = leaves.iter().map(|leaf| leaf.shape.show(&mut evaluator)).collect();
            let stretch = trace.stretch_ending_at(position).map(|stretch| summarise(system, trace, stretch, &leaves));
            StepView { step: trace.step_of(position), stretch, commands: fired, values, irrelevant: Vec::new() }
        };
        let states = trace.states.iter().enumerate().map(|(position, state)| view(position, state)).collect();
        let time = TimeAxis::find(system, trace, &leaves);
        let signals = leaves.into_iter().map(|leaf| (leaf.name, leaf.kind)).collect();
        TraceView { signals, states, loop_start: trace.loop_start, time }
    }
}

fn summarise(system: &System, trace: &Trace, stretch: &Stretch, leaves: &[Leaf]) -> StretchView {
    let period = stretch.period();
    let mut changes = crate::ir::OrderedMap::default();
    for phase in 0..period {
        let offsets = [phase, period + phase, stretch.steps() - period + phase, stretch.steps()];
        let [Ok(first), Ok(second), Ok(last), Ok(end)] = offsets.map(|offset| trace.state_in(system, stretch, offset))
        else {
            continue;
        };
        let mut rounds = [&first, &second, &last, &end].map(|state| Evaluator::new(state, None));
        for leaf in leaves {
            if let Some(change) = change(leaf, stretch.rounds, &mut rounds) {
                changes.entry(&leaf.name).or_insert(change);
            }
        }
    }
    StretchView { steps: stretch.steps(), period, changes: changes.into_values().collect() }
}

/// From the first, the second and the last of `count` rounds, and the state after them.
fn change(leaf: &Leaf, count: usize, rounds: &mut [Evaluator; 4]) -> Option<Change> {
    let [from, second, last, end] = rounds.each_mut().map(|round| leaf.shape.show(round));
    if from == second && from == last {
        return None;
    }
    let mut change = Change { signal: leaf.name.clone(), from, to: last, by: None };
    if let Shape::Scalar(term) | Shape::Noted(term, _) = leaf.shape
        && term.sort().is_numeric()
        && let [Ok(first), Ok(second), Ok(last), Ok(after)] = rounds.each_mut().map(|round| round.number(*term))
        && let by = second - &first
        && last == first + &by * Number::from(count - 1)
    {
        if after == last + &by {
            change.to = end;
        }
        change.by = Some(by.to_string());
    }
    Some(change)
}

/// The nearest float to a number that a trace shows.
pub(super) fn approximate(value: &str) -> Option<f64> {
    let exact = || num_traits::ToPrimitive::to_f64(&value.parse::<Number>().ok()?.to_big());
    value.parse().ok().or_else(exact).filter(|real| real.is_finite())
}

/// Every value is a string, so that numbers stay exact.
impl Serialize for TraceView {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(serde::Serialize)]
        struct Step<'a> {
            step: usize,
            commands: &'a [FiredCommand],
            values: Values<'a>,
            #[serde(skip_serializing_if = "Option::is_none")]
            stretch: Option<&'a StretchView>,
            #[serde(skip_serializing_if = "Vec::is_empty")]
            irrelevant: Vec<&'a str>,
        }
        struct Values<'a>(&'a [(usize, &'a str)], &'a [String]);
        impl Serialize for Values<'_> {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_map(self.0.iter().map(|(signal, name)| (name, &self.1[*signal])))
            }
        }
        let names: Vec<_> =
            self.recorded().into_iter().map(|signal| (signal, self.signals[signal].0.as_str())).collect();
        let states = self.states.iter().map(|state| Step {
            step: state.step,
            commands: &state.commands,
            values: Values(&names, &state.values),
            irrelevant: names
                .iter()
                .filter(|(signal, _)| state.irrelevant.contains(signal))
                .map(|(_, name)| *name)
                .collect(),
            stretch: state.stretch.as_ref(),
        });
        let states: Vec<Step> = states.collect();
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("version", &1)?;
        map.serialize_entry("states", &states)?;
        map.serialize_entry("loop_start", &self.loop_start)?;
        map.end()
    }
}
