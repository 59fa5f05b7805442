//! Checked nodes. A template is a node's equations as IR terms over variables of its own, which no system holds:
//! each call gets copies of them.

use std::rc::Rc;

use super::types::Type;
use crate::diagnostic::Span;
use crate::ir::{Hazard, OrderedMap, SignalKind, Term, Var, Visit};

#[derive(Debug)]
pub struct Model {
    pub nodes: OrderedMap<Rc<str>, Template>,
    /// The position of the main node.
    pub main: Option<usize>,
    /// The constants that have no value.
    pub parameters: Vec<(Rc<str>, Stream)>,
    /// The tables of the functions that have no body.
    pub functions: Vec<Var>,
}

#[derive(Clone, Debug)]
pub struct Stream {
    /// Absent for one that only names an expression.
    pub kind: Option<SignalKind>,
    pub ty: Type,
    pub leaves: Vec<Var>,
    pub span: Span,
}

#[derive(Debug, Default)]
pub struct Template {
    /// The name of the node.
    pub span: Option<Span>,
    pub streams: OrderedMap<Rc<str>, Stream>,
    /// Outputs that have none, as in an imported node, are free.
    pub definitions: OrderedMap<Var, (Term, Span)>,
    /// For a leaf of a stream or of a probe, the variable that stands for its `pre`.
    pub previous: OrderedMap<Var, Var>,
    /// The leaf that is true until the node has taken a step, and the variable that is true at its first step.
    pub first: Option<(Var, Var)>,
    pub calls: Vec<Call>,
    pub probes: Vec<Probe>,
    pub assumptions: Vec<Term>,
    pub properties: OrderedMap<Rc<str>, (Term, Span)>,
    /// By the place of an implication, its premise.
    pub premises: OrderedMap<Span, (Term, Span)>,
    pub hazards: Vec<Hazard>,
    pub visits: Vec<Visit>,
    /// The `tel`.
    pub end: Option<Span>,
}

#[derive(Debug)]
pub struct Call {
    pub node: usize,
    /// The callee takes a step when this holds.
    pub clock: Term,
    /// Whether its sites count for coverage.
    pub is_recorded: bool,
    pub arguments: Vec<(Term, Span)>,
    /// Stand for the leaves of the callee's outputs.
    pub results: Vec<Var>,
    pub span: Span,
}

/// A property's view of a stream inside a call, `node~ordinal.stream`.
#[derive(Debug)]
pub struct Probe {
    pub node: usize,
    pub ordinal: usize,
    pub stream: Rc<str>,
    /// Stand for the stream's leaves.
    pub leaves: Vec<Var>,
    pub span: Span,
}

impl Template {
    /// Of a property that is an implication, or a stream that is defined by one.
    pub fn premise(&self, (formula, span): (Term, Span)) -> Option<(Term, Span)> {
        let defined = || self.premises.get(&self.definitions.get(&formula.as_var()?)?.1);
        self.premises.get(&span).or_else(defined).copied()
    }

    pub fn streams_of(&self, kind: SignalKind) -> impl Iterator<Item = (&Rc<str>, &Stream)> {
        self.streams.iter().filter(move |(_, stream)| stream.kind == Some(kind))
    }

    pub fn leaves_of(&self, kind: SignalKind) -> impl Iterator<Item = Var> {
        self.streams_of(kind).flat_map(|(_, stream)| stream.leaves.iter().copied())
    }
}
