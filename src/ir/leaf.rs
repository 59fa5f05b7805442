//! The source's variables as traces show them: records and finite arrays split into their parts, values as text.

use super::{Evaluator, Notation, Shape, Signal, SignalKind, Sort, System, Table, Term, Value, Var};

pub struct Leaf<'a> {
    pub name: String,
    pub kind: SignalKind,
    /// Never `Shape::Parts`.
    pub shape: &'a Shape,
}

impl System {
    pub fn leaves(&self) -> Vec<Leaf<'_>> {
        self.signals.iter().flat_map(Signal::leaves).collect()
    }
}

impl Signal {
    pub fn leaves(&self) -> Vec<Leaf<'_>> {
        fn collect<'a>(name: String, kind: SignalKind, shape: &'a Shape, leaves: &mut Vec<Leaf<'a>>) {
            match shape {
                Shape::Parts(parts) => {
                    parts.iter().for_each(|(step, part)| collect(format!("{name}{step}"), kind, part, leaves))
                }
                _ => leaves.push(Leaf { name, kind, shape }),
            }
        }
        let mut leaves = Vec::new();
        collect(self.name.clone(), self.kind, &self.shape, &mut leaves);
        leaves
    }
}

impl Leaf<'_> {
    pub fn vars(&self) -> impl Iterator<Item = Var> + use<> {
        self.shape.terms().into_iter().flat_map(Term::current_vars)
    }
}

impl Shape {
    pub fn terms(&self) -> Vec<Term> {
        match self {
            Shape::Scalar(term) | Shape::Noted(term, _) => vec![*term],
            Shape::Parts(parts) => parts.iter().flat_map(|(_, part)| part.terms()).collect(),
            Shape::Variant { tag, fields } => fields.iter().flatten().flat_map(Shape::terms).chain([*tag]).collect(),
        }
    }

    pub fn show(&self, evaluator: &mut Evaluator) -> String {
        match self {
            Shape::Scalar(term) => match (evaluator.value(*term), term.sort()) {
                (Ok(value), Sort::Opaque(sort)) => format!("{sort}#{value}"),
                (Ok(value), _) => value.to_string(),
                (Err(_), _) => "?".into(),
            },
            Shape::Noted(term, Notation::Entries { indices, belong }) => evaluator
                .value(*term)
                .map_or("?".into(), |array| within(array, indices, *belong, evaluator).to_string()),
            Shape::Noted(term, notation) => evaluator.value(*term).map_or("?".into(), |value| notation.show(&value)),
            Shape::Parts(parts) => {
                let parts: Vec<String> =
                    parts.iter().map(|(step, part)| format!("{step} = {}", part.show(evaluator))).collect();
                format!("({})", parts.join(", "))
            }
            Shape::Variant { tag, fields } => match evaluator.value(*tag) {
                Ok(constructor @ Value::Enum(_, position)) if !fields[position].is_empty() => {
                    let arguments: Vec<String> = fields[position].iter().map(|field| field.show(evaluator)).collect();
                    format!("{constructor}({})", arguments.join(", "))
                }
                _ => Shape::Scalar(*tag).show(evaluator),
            },
        }
    }

    /// The inverse of `show`: the value that the text gives each term. An infinite array cannot be read.
    pub fn read(&self, text: &str) -> Option<Vec<(Term, Value)>> {
        fn inner(text: &str) -> Option<Vec<&str>> {
            Some(split_list(text.split_once('(')?.1.strip_suffix(')')?))
        }
        fn all<'a>(parts: impl Iterator<Item = (&'a Shape, Option<&'a str>)>) -> Option<Vec<(Term, Value)>> {
            Some(parts.map(|(shape, text)| shape.read(text?)).collect::<Option<Vec<_>>>()?.concat())
        }
        match self {
            Shape::Scalar(term) => Some(vec![(*term, Value::read(text, term.sort(), None)?)]),
            Shape::Noted(term, notation) => Some(vec![(*term, Value::read(text, term.sort(), Some(*notation))?)]),
            Shape::Parts(parts) => {
                let texts = inner(text).filter(|texts| texts.len() == parts.len())?;
                all(parts
                    .iter()
                    .zip(texts)
                    .map(|((step, part), text)| (part, text.strip_prefix(&format!("{step} = ")))))
            }
            Shape::Variant { tag, fields } => {
                let constructor = Value::read(text.split('(').next()?.trim(), tag.sort(), None)?;
                let Value::Enum(_, position) = constructor else { return None };
                let texts =
                    Some(inner(text).unwrap_or_default()).filter(|texts| texts.len() == fields[position].len())?;
                Some(
                    [vec![(*tag, constructor)], all(fields[position].iter().zip(texts.into_iter().map(Some)))?]
                        .concat(),
                )
            }
        }
    }
}

/// The array without the entries that lie outside its index type, where the solver may have put anything.
fn within(array: Value, indices: &[Var], belong: Term, evaluator: &mut Evaluator) -> Value {
    let (Value::Array(table), [index, inner @ ..]) = (&array, indices) else { return array };
    let mut kept = Table::filled(within(table.default_element().clone(), inner, belong, evaluator));
    for (key, element) in table.entries() {
        let belong = belong.replace(Term::var(*index), Term::constant(key.clone()));
        if belong.conjuncts().into_iter().all(|part| evaluator.holds(part) != Ok(false)) {
            kept.set(key.clone(), within(element.clone(), inner, belong, evaluator));
        }
    }
    kept.into()
}

/// The items between the commas that stand outside brackets and double quotes.
pub fn split_list(list: &str) -> Vec<&str> {
    let (mut depth, mut quoted) = (0_usize, false);
    let items = list.split(|c| {
        match c {
            '"' => quoted = !quoted,
            '(' | '[' | '{' if !quoted => depth += 1,
            ')' | ']' | '}' if !quoted => depth = depth.saturating_sub(1),
            _ => {}
        }
        c == ',' && depth == 0 && !quoted
    });
    items.map(str::trim).filter(|item| !item.is_empty()).collect()
}
