//! A trace as it was printed, followed through the oracle's graph. Every variable must be there with its true value.

use serde_json::Value as Json;

use super::oracle::graph::Graph;
use super::oracle::steps::System;
use super::print::joined;
use super::syntax::{Expr, Step};
use super::value::{Shape, Ty, Value};

/// Whether the printed states are a run, which ends in a state that breaks the `invariant` if there is one.
pub fn is_run(system: &System, graph: &Graph, states: &[Json], invariant: Option<&Expr>) -> bool {
    let places = system.parts.scope.iter().flat_map(|(name, view)| system.parts.layout.places(Expr::Name(*name), view));
    let leaves: Vec<Expr> = places.flat_map(|(whole, ty)| leaves(whole, &ty)).collect();
    let mut candidates: Vec<usize> = graph.initial().collect();
    for (step, printed) in states.iter().enumerate() {
        if step > 0 {
            candidates = candidates.iter().flat_map(|state| graph.successors[*state].clone()).collect();
        }
        candidates.retain(|state| {
            let is_printed =
                |leaf: &Expr| printed["values"][leaf.to_string()] == shown(&system.value(leaf, &graph.states[*state]));
            leaves.iter().all(is_printed)
        });
    }
    candidates
        .iter()
        .any(|last| invariant.is_none_or(|invariant| !system.value(invariant, &graph.states[*last]).is_true()))
}

fn leaves(whole: Expr, ty: &Ty) -> Vec<Expr> {
    let step =
        |key| if matches!(ty.shape, Shape::Array(..)) { Step::Index(Expr::Literal(key)) } else { Step::Dot(key) };
    match ty.parts() {
        parts if parts.is_empty() => vec![whole],
        parts => parts.into_iter().flat_map(|(key, part)| leaves(whole.clone().select(step(key)), &part)).collect(),
    }
}

fn shown(value: &Value) -> String {
    match value {
        Value::Number(number) => number.to_string(),
        Value::Term(name, arguments) if !arguments.is_empty() => {
            format!("{name}({})", joined(arguments.iter().map(shown), ", "))
        }
        _ => value.to_string(),
    }
}
