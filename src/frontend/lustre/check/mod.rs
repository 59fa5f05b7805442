//! Names and types. Checking an expression also gives its value as IR terms, so a constant is just a term that folds.
//!
//! Types, constants and nodes may be used before they are declared. What has had an error is `None` from then on,
//! and its uses stay silent.

mod aggregate;
mod call;
mod expression;
mod globals;
mod node;
mod sites;

use std::rc::Rc;

use petgraph::prelude::DiGraphMap;

use super::syntax::ast::{Declarations, Expr, Ident, Node, Statement};
use super::template::{Model, Stream, Template};
use super::types::Type;
use crate::diagnostic::{Diagnostic, Span};
use crate::frontend::limits::{Allowance, MOST_HELPED_ERRORS};
use crate::frontend::recorder::Recorder;
use crate::ir::{Map, OrderedMap, Term, Var};
use globals::Globals;
use node::Scope;

#[derive(Clone, Debug)]
struct Typed {
    ty: Type,
    leaves: Vec<Term>,
}

impl Typed {
    fn scalar(ty: Type, term: Term) -> Typed {
        Typed { ty, leaves: vec![term] }
    }

    fn of_variables(ty: &Type, leaves: &[Var]) -> Typed {
        Typed { ty: ty.clone(), leaves: leaves.iter().copied().map(Term::var).collect() }
    }
}

struct Checker<'a> {
    declarations: &'a Declarations,
    globals: Globals<'a>,
    /// Each node with its template, or `None` if its inputs or outputs have an error.
    nodes: OrderedMap<Rc<str>, (&'a Node, Option<Template>)>,
    /// The node that is being checked. In a constant there is none.
    scope: Option<Scope>,
    parameters: Vec<(Rc<str>, Stream)>,
    functions: OrderedMap<usize, Vec<Var>>,
    records_visits: bool,
    recorder: Recorder,
    /// When the expression at hand is evaluated, while the recorder is on.
    reach: Term,
    diagnostics: &'a mut Vec<Diagnostic>,
    /// `None` once it is used up.
    allowance: Option<Allowance>,
}

/// `settings` replace the values of constants. The model is only of use if no error was added.
pub fn check<'a>(
    declarations: &'a Declarations,
    settings: &'a [(&'a str, Expr)],
    records_visits: bool,
    diagnostics: &'a mut Vec<Diagnostic>,
) -> Model {
    let mut checker = Checker {
        declarations,
        globals: Globals::default(),
        nodes: OrderedMap::default(),
        scope: None,
        parameters: Vec::new(),
        functions: OrderedMap::default(),
        records_visits,
        recorder: Recorder::default(),
        reach: Term::bool(true),
        diagnostics,
        allowance: Some(Allowance::default()),
    };
    checker.check_globals(settings);
    let nodes = checker.distinct(declarations.nodes.iter().map(|node| (&node.name, node)));
    let scopes: Vec<Scope> = nodes.iter().map(|node| checker.declare_node(node)).collect();
    // Properties come last, as they may read any stream of a call, even one that the source does not name.
    let scopes: Vec<Scope> =
        nodes.iter().zip(scopes).map(|(node, scope)| checker.check_equations(node, scope)).collect();
    let templates: Vec<Template> = nodes
        .iter()
        .zip(scopes)
        .map(|(node, scope)| Template { span: Some(node.name.span), ..checker.check_properties(node, scope) })
        .collect();
    checker.refuse_recursion(&nodes, &templates);
    Model {
        main: checker.main_node(&nodes),
        nodes: checker.nodes.into_keys().zip(templates).collect(),
        parameters: checker.parameters,
        functions: checker.functions.into_values().flatten().collect(),
    }
}

impl<'a> Checker<'a> {
    fn report<T>(&mut self, diagnostic: Diagnostic) -> Option<T> {
        self.diagnostics.push(diagnostic);
        None
    }

    fn error<T>(&mut self, span: Span, message: impl Into<String>) -> Option<T> {
        self.report(Diagnostic::error(span, message))
    }

    /// Past the limit, this is reported once and nothing more is checked.
    fn spend(&mut self, steps: usize, span: Span) -> Option<()> {
        if self.allowance.as_mut()?.spend(steps) {
            return Some(());
        }
        self.allowance = None;
        self.report(Allowance::refusal(span))
    }

    fn is_helping(&self) -> bool {
        self.diagnostics.len() < MOST_HELPED_ERRORS
    }

    fn unknown<T>(&mut self, what: &str, name: &Ident, known: Vec<Rc<str>>) -> Option<T> {
        if self.declarations.skipped.contains(&name.name) {
            return None;
        }
        let error = Diagnostic::unknown(what, &name.name, name.span);
        self.report(error.suggest(&name.name, known.iter().map(|name| &**name)))
    }

    /// The items, but for those whose name an earlier one has.
    fn distinct<'n, T>(&mut self, items: impl IntoIterator<Item = (&'n Ident, T)>) -> Vec<T> {
        let mut seen = Map::<&str, Span>::default();
        let mut kept = Vec::new();
        for (name, item) in items {
            match *seen.entry(&name.name).or_insert(name.span) {
                first if first == name.span => kept.push(item),
                first => self.diagnostics.push(Diagnostic::declared_twice(&name.name, name.span, first)),
            }
        }
        kept
    }

    fn refuse_recursion(&mut self, nodes: &[&Node], templates: &[Template]) {
        let calls =
            templates.iter().enumerate().flat_map(|(at, template)| template.calls.iter().map(move |call| (at, call)));
        let graph: DiGraphMap<usize, Span> = calls.map(|(caller, call)| (caller, call.node, call.span)).collect();
        for cycle in petgraph::algo::kosaraju_scc(&graph) {
            if let Some((caller, _, span)) = graph.edges(cycle[0]).find(|(_, callee, _)| cycle.contains(callee)) {
                let message = format!("this call makes `{}` call itself", nodes[caller].name.name);
                self.diagnostics.push(Diagnostic::error(*span, message).help("a node cannot be recursive"));
            }
        }
    }

    fn main_node(&mut self, nodes: &[&Node]) -> Option<usize> {
        let mark = |node: &Node| {
            node.statements()
                .find_map(|statement| if let Statement::Main(span) = statement { Some(*span) } else { None })
        };
        let marked: Vec<(usize, Span)> =
            nodes.iter().enumerate().filter_map(|(at, node)| Some((at, mark(node)?))).collect();
        match marked[..] {
            [] => nodes.iter().rposition(|node| node.body.is_some()),
            [(only, _)] => Some(only),
            [(_, first), (_, second), ..] => {
                self.report(Diagnostic::error(second, "only one node can be the main one").label(first, "this one is"))
            }
        }
    }
}
