//! A trace in the source's names: the value of each signal in each state, and the commands in between.

use serde::ser::{Serialize, SerializeMap, Serializer};

use crate::diagnostic::Sources;
use crate::ir::{Evaluator, Origin, Set, Shape, SignalKind, State, System, Term, Trace, Value, Var};

#[derive(Clone, Debug)]
pub struct TraceView {
    /// Records and finite arrays are split into their parts.
    pub signals: Vec<(String, SignalKind)>,
    pub states: Vec<StepView>,
    pub loop_start: Option<usize>,
}

#[derive(Clone, Debug)]
pub struct StepView {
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
            StepView { commands: fired, values: leaves.iter().map(|leaf| show(leaf.shape, &mut evaluator)).collect() }
        };
        let states = trace.states.iter().enumerate().map(|(position, state)| view(position, state)).collect();
        let signals = leaves.into_iter().map(|leaf| (leaf.name, leaf.kind)).collect();
        TraceView { signals, states, loop_start: trace.loop_start }
    }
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
        }
        struct Values<'a>(&'a [(String, SignalKind)], &'a [String]);
        impl Serialize for Values<'_> {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_map(self.0.iter().map(|(name, _)| name).zip(self.1))
            }
        }
        let states = self.states.iter().enumerate();
        let states: Vec<Step> = states
            .map(|(step, state)| Step { step, commands: &state.commands, values: Values(&self.signals, &state.values) })
            .collect();
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("version", &1)?;
        map.serialize_entry("states", &states)?;
        map.serialize_entry("loop_start", &self.loop_start)?;
        map.end()
    }
}
