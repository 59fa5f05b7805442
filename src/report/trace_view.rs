//! A trace in the source's names: the value of each signal in each state, and the commands in between.

use serde::ser::{Serialize, SerializeMap, Serializer};

use super::{Change, StretchView};
use crate::diagnostic::Sources;
use crate::ir::{Evaluator, Number, Origin, Set, Shape, SignalKind, State, Stretch, System, Term, Trace, Value, Var};

/// A stretch of at most this many rounds is shown step by step.
const LISTED_ROUNDS: usize = 4;

#[derive(Clone, Debug)]
pub struct TraceView {
    /// Records and finite arrays are split into their parts.
    pub signals: Vec<(String, SignalKind)>,
    pub states: Vec<StepView>,
    /// A position in `states`.
    pub loop_start: Option<usize>,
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
}

#[derive(Clone, Debug, serde::Serialize)]
pub struct FiredCommand {
    pub module: String,
    pub label: Option<String>,
    /// Such as `i = 2`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub indices: Vec<String>,
    pub line: usize,
}

struct Leaf<'a> {
    name: String,
    kind: SignalKind,
    shape: &'a Shape,
}

impl TraceView {
    pub fn new(sources: &Sources, system: &System, trace: &Trace) -> TraceView {
        TraceView::of_leaves(sources, system, trace, leaves(system))
    }

    /// Shows only the signals that read one of `vars`.
    pub fn restricted(sources: &Sources, system: &System, trace: &Trace, vars: &Set<Var>) -> TraceView {
        let mut leaves = leaves(system);
        leaves.retain(|leaf| terms(leaf.shape).into_iter().flat_map(Term::current_vars).any(|var| vars.contains(&var)));
        TraceView::of_leaves(sources, system, trace, leaves)
    }

    fn of_leaves(sources: &Sources, system: &System, trace: &Trace, leaves: Vec<Leaf>) -> TraceView {
        // Cut where a signal changes its course, so that no stretch hides a pulse.
        let shown: Vec<Term> = leaves.iter().flat_map(|leaf| terms(leaf.shape)).collect();
        let cut = (!trace.stretches.is_empty()).then(|| trace.cut_evenly(system, &shown, LISTED_ROUNDS).ok()).flatten();
        let trace = cut.as_ref().unwrap_or(trace);
        let (init, step) = (system.init.commands(), system.step.commands());
        let mut lines = crate::ir::Map::default();
        let mut view = |position: usize, state: &State| {
            let (commands, chooser) = position.checked_sub(1).map_or((&init, state), |at| (&step, &trace.states[at]));
            let mut choices = Evaluator::new(chooser, None);
            let mut fired = Vec::new();
            for (fires, command) in commands {
                if let Some(origin) = command.origin.as_ref().filter(|_| choices.holds(*fires) == Ok(true)) {
                    let line = *lines.entry(origin.span).or_insert_with(|| sources.position(origin.span).line);
                    fired.push(describe(origin, line, &mut choices));
                }
            }
            let mut evaluator = Evaluator::new(state, None);
            let values = leaves.iter().map(|leaf| show(leaf.shape, &mut evaluator)).collect();
            let stretch = trace.stretch_ending_at(position).map(|stretch| summarise(system, trace, stretch, &leaves));
            StepView { step: trace.step_of(position), stretch, commands: fired, values }
        };
        let states = trace.states.iter().enumerate().map(|(position, state)| view(position, state)).collect();
        let signals = leaves.into_iter().map(|leaf| (leaf.name, leaf.kind)).collect();
        TraceView { signals, states, loop_start: trace.loop_start }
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
    let [from, second, last, end] = rounds.each_mut().map(|round| show(leaf.shape, round));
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

fn describe(origin: &Origin, line: usize, choices: &mut Evaluator) -> FiredCommand {
    let index = |(name, term): &(String, Term)| format!("{name} = {}", show(&Shape::Scalar(*term), choices));
    FiredCommand {
        module: origin.owner.clone(),
        label: origin.label.clone(),
        indices: origin.indices.iter().map(index).collect(),
        line,
    }
}

fn leaves(system: &System) -> Vec<Leaf<'_>> {
    fn collect<'a>(name: String, kind: SignalKind, shape: &'a Shape, leaves: &mut Vec<Leaf<'a>>) {
        match shape {
            Shape::Parts(parts) => {
                parts.iter().for_each(|(step, part)| collect(format!("{name}{step}"), kind, part, leaves))
            }
            _ => leaves.push(Leaf { name, kind, shape }),
        }
    }
    let mut leaves = Vec::new();
    system.signals.iter().for_each(|signal| collect(signal.name.clone(), signal.kind, &signal.shape, &mut leaves));
    leaves
}

fn terms(shape: &Shape) -> Vec<Term> {
    match shape {
        Shape::Scalar(term) | Shape::Noted(term, _) => vec![*term],
        Shape::Parts(parts) => parts.iter().flat_map(|(_, part)| terms(part)).collect(),
        Shape::Variant { tag, fields } => fields.iter().flatten().flat_map(terms).chain([*tag]).collect(),
    }
}

fn show(shape: &Shape, evaluator: &mut Evaluator) -> String {
    match shape {
        Shape::Scalar(term) => match (evaluator.value(*term), term.sort()) {
            (Ok(value), crate::ir::Sort::Opaque(sort)) => format!("{sort}#{value}"),
            (Ok(value), _) => value.to_string(),
            (Err(_), _) => "?".into(),
        },
        Shape::Noted(term, notation) => evaluator.value(*term).map_or("?".into(), |value| notation.show(&value)),
        Shape::Parts(parts) => {
            let parts: Vec<String> =
                parts.iter().map(|(step, part)| format!("{step} = {}", show(part, evaluator))).collect();
            format!("({})", parts.join(", "))
        }
        Shape::Variant { tag, fields } => match evaluator.value(*tag) {
            Ok(constructor @ Value::Enum(_, position)) if !fields[position].is_empty() => {
                let arguments: Vec<String> = fields[position].iter().map(|field| show(field, evaluator)).collect();
                format!("{constructor}({})", arguments.join(", "))
            }
            _ => show(&Shape::Scalar(*tag), evaluator),
        },
    }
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
        }
        struct Values<'a>(&'a [(String, SignalKind)], &'a [String]);
        impl Serialize for Values<'_> {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_map(self.0.iter().map(|(name, _)| name).zip(self.1))
            }
        }
        let states = self.states.iter().map(|state| Step {
            step: state.step,
            commands: &state.commands,
            values: Values(&self.signals, &state.values),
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
