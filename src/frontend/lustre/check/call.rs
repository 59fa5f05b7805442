//! Calls: of nodes, on a clock or not, of functions that have no body, and of the conversions.

use super::expression::choose;
use super::{Checker, Typed};
use crate::diagnostic::{Diagnostic, Span, counted};
use crate::frontend::lustre::syntax::ast::{Expr, ExprKind, Ident, Node};
use crate::frontend::lustre::template::{Call, Probe, Template};
use crate::frontend::lustre::types::Type;
use crate::ir::{Interval, SignalKind, Sort, Term, Var};

const BUILT_IN: [&str; 4] = ["condact", "floor", "int", "real"];

fn type_of(template: &Template, kind: SignalKind) -> Type {
    Type::tuple(template.streams_of(kind).map(|(_, stream)| &stream.ty))
}

impl<'a> Checker<'a> {
    pub(super) fn call(&mut self, callee: &Ident, args: &[Expr], span: Span) -> Option<Typed> {
        match (&*callee.name, args) {
            (name, _) if self.nodes.contains_key(name) || !BUILT_IN.contains(&name) => {
                self.node_call(callee, args, Term::bool(true), span)
            }
            ("condact", [clock, call, defaults @ ..]) => self.condact(clock, call, defaults, span),
            ("condact", _) => self.error(span, "`condact` takes a clock, a call, and a first value for each output"),
            ("real", [value]) => Some(Typed { ty: Type::Real, ..self.number(value)? }),
            (_, [value]) => Some(Typed::scalar(Type::int(), self.number(value)?.leaves[0].floor())),
            (name, _) => self.error(span, format!("`{name}` takes one number")),
        }
    }

    fn node_call(&mut self, callee: &Ident, args: &[Expr], clock: Term, span: Span) -> Option<Typed> {
        if self.scope.as_ref().is_none_or(|scope| scope.in_constant) {
            return self.error(span, "a constant cannot call a node or a function");
        }
        let known = self.hazard_count();
        let values = self.used_if(Some(clock), |checker| checker.reached(|_| clock, |checker| checker.all(args)));
        let Some((position, _, (node, template))) = self.nodes.get_full(&callee.name) else {
            return self.unknown("node", callee, self.nodes.keys().cloned().chain(BUILT_IN.map(Into::into)).collect());
        };
        let (node, [inputs, outputs]): (&Node, _) =
            (node, [SignalKind::Input, SignalKind::Output].map(|kind| Some(type_of(template.as_ref()?, kind))));
        let (inputs, outputs) = (inputs?, outputs?);
        let arguments = self.arguments(node, &inputs, args, values?, span)?;
        if !node.is_function {
            self.memory("a node", callee.span)?;
            self.settle_hazards(known);
        } else if node.body.is_none() {
            return Some(self.application(position, node, &inputs, outputs, &arguments));
        }
        let results = outputs.variables("", false);
        let value = Typed::of_variables(&outputs, &results);
        let is_recorded = self.recorder.is_on;
        self.node_scope().template.calls.push(Call { node: position, clock, is_recorded, arguments, results, span });
        Some(value)
    }

    /// The leaves of the arguments, each with the place that it comes from.
    fn arguments(
        &mut self,
        node: &Node,
        inputs: &Type,
        args: &[Expr],
        values: Vec<Typed>,
        span: Span,
    ) -> Option<Vec<(Term, Span)>> {
        let (wanted, given) =
            (inputs.components(), values.iter().map(|value| value.ty.components().len()).sum::<usize>());
        if given != wanted.len() {
            let message = format!("`{}` takes {}, not {given}", node.name.name, counted(wanted.len(), "argument"));
            return self.report(Diagnostic::error(span, message).label(node.name.span, "declared here"));
        }
        let mut wanted = wanted.iter();
        let mut leaves = Some(Vec::new());
        for (value, arg) in values.into_iter().zip(args) {
            let fits = self.require(&value, &Type::tuple(wanted.by_ref().take(value.ty.components().len())), arg.span);
            leaves = leaves.filter(|_| fits.is_some());
            leaves.iter_mut().for_each(|leaves| leaves.extend(value.leaves.iter().map(|leaf| (*leaf, arg.span))));
        }
        leaves
    }

    /// A function with no body is any function, the same at every call and step: a rigid table for each result.
    fn application(&mut self, position: usize, node: &Node, inputs: &Type, ty: Type, args: &[(Term, Span)]) -> Typed {
        let results = ty.leaves(&node.name.name);
        let table = |(name, sort, _): &(String, Sort, Interval)| {
            let sort = inputs.leaves("").iter().rfold(*sort, |element, (_, index, _)| Sort::array(*index, element));
            Var::create(name.clone(), sort, Interval::ALL, true)
        };
        let tables = self.functions.entry(position).or_insert_with(|| results.iter().map(table).collect());
        let applied = |table: &Var| args.iter().fold(Term::var(*table), |table, (arg, _)| table.select(*arg));
        let leaves: Vec<Term> = tables.iter().map(applied).collect();
        let in_range = results.iter().zip(&leaves).map(|((_, _, range), leaf)| range.holds_of(*leaf));
        self.node_scope().template.assumptions.push(Term::all(in_range));
        Typed { ty, leaves }
    }

    /// `if clock then call else (defaults -> pre itself)`, where the callee steps only when the clock holds.
    fn condact(&mut self, clock: &Expr, call: &Expr, defaults: &[Expr], span: Span) -> Option<Typed> {
        let ExprKind::Call(callee, args) = &call.kind else {
            return self.error(call.span, "expected the call that `condact` is to run");
        };
        let active = self.reached(|_| Term::bool(true), |checker| checker.formula(clock));
        let first = self.scope.as_mut().filter(|_| self.recorder.is_on).map(|scope| scope.first(span));
        let initial = self.reached(|_| Term::all(first) & !Term::all(active), |checker| checker.tuple(defaults));
        self.recorder.test(clock.span, Term::bool(true), Term::all(active), [Some(call.span), None]);
        let value = self.node_call(callee, args, active.unwrap_or(Term::bool(true)), call.span)?;
        let (active, initial) = active.zip(initial)?;
        let place = defaults.first().zip(defaults.last()).map_or(span, |(first, last)| first.span.to(last.span));
        self.require(&initial, &value.ty, place)?;
        let scope = self.memory("`condact`", span)?;
        let held: Vec<Var> = value.ty.leaves("").iter().map(|(_, sort, _)| scope.add_hidden(*sort, span)).collect();
        let before: Vec<Term> = held.iter().map(|var| scope.previous(Term::var(*var), var.sort(), span)).collect();
        let values = choose(active, &value.leaves, &choose(scope.first(span), &initial.leaves, &before));
        scope.template.definitions.extend(held.iter().zip(values).map(|(var, value)| (*var, (value, span))));
        Some(Typed::of_variables(&value.ty, &held))
    }

    /// The node and the ordinal, if this is the `node~ordinal` of a property.
    pub(super) fn probed_call(&self, expr: &Expr) -> Option<(usize, usize)> {
        let ExprKind::Name(Ident { name, .. }) = &expr.kind else { return None };
        self.scope.as_ref().filter(|scope| scope.in_property && !scope.template.streams.contains_key(name))?;
        let (node, ordinal) = name.rsplit_once('~')?;
        self.nodes.get_index_of(node).zip(ordinal.parse().ok())
    }

    pub(super) fn probe(&mut self, node: usize, ordinal: usize, stream: &Ident) -> Option<Typed> {
        let streams = &self.nodes[node].1.as_ref()?.streams;
        let ty = match streams.get(&stream.name) {
            Some(found) => found.ty.clone(),
            None => return self.unknown("stream", stream, streams.keys().cloned().collect()),
        };
        let leaves = ty.variables("", false);
        let value = Typed::of_variables(&ty, &leaves);
        self.node_scope().leaves.extend(&leaves);
        let probe = Probe { node, ordinal, stream: stream.name.clone(), leaves, span: stream.span };
        self.node_scope().template.probes.push(probe);
        Some(value)
    }
}
