//! The declarations and statements of a node, and its memory.

use std::rc::Rc;

use super::{Checker, Typed};
use crate::diagnostic::{Diagnostic, Span};
use crate::frontend::lustre::syntax::ast::{Expr, Ident, Node, Statement};
use crate::frontend::lustre::template::{Stream, Template};
use crate::frontend::lustre::types::Type;
use crate::ir::{Hazard, Interval, Map, Set, SignalKind, Sort, Term, Var};

#[derive(Default)]
pub struct Scope {
    pub template: Template,
    pub is_function: bool,
    /// The local constants, and `None` for any name whose declaration has an error.
    pub constants: Map<Rc<str>, Option<Typed>>,
    /// Streams cannot be read in a local constant or in the length of an array.
    pub in_constant: bool,
    pub in_property: bool,
    /// Those that an enclosing condition may still make harmless.
    pub hazards: Vec<Hazard>,
    /// Where each stream got its equation.
    defined: Map<Rc<str>, Span>,
    /// Those of the streams, and of the probes.
    pub leaves: Set<Var>,
    /// The stream that was made for an expression under `pre`.
    named: Map<(Term, Sort), Var>,
}

/// Beyond the making of its variable.
const STEPS_A_LEAF: usize = 8;

impl Scope {
    pub fn add_stream(&mut self, name: Rc<str>, kind: Option<SignalKind>, ty: Type, span: Span) -> Vec<Var> {
        let leaves = ty.variables(&name, false);
        self.leaves.extend(&leaves);
        self.template.streams.insert(name, Stream { kind, ty, leaves: leaves.clone(), span });
        leaves
    }

    /// A stream that the source does not name, with no range.
    pub fn add_hidden(&mut self, sort: Sort, span: Span) -> Var {
        let ty = match sort {
            Sort::Bool => Type::Bool,
            Sort::Real => Type::Real,
            Sort::Enum(enumeration) => Type::Enum(enumeration),
            _ => Type::int(),
        };
        self.add_unnamed(ty, span)
    }

    fn add_unnamed(&mut self, ty: Type, span: Span) -> Var {
        self.add_stream(format!("~{}", self.template.streams.len()).into(), None, ty, span)[0]
    }

    pub fn first(&mut self, span: Span) -> Term {
        if self.template.first.is_none() {
            self.template.first = Some((self.add_hidden(Sort::Bool, span), Var::new("", Sort::Bool)));
        }
        Term::all(self.template.first.map(|(_, first)| Term::var(first)))
    }

    /// `pre` of one leaf. The same leaf always gives the same variable, and so the same value at the first step.
    pub fn previous(&mut self, leaf: Term, sort: Sort, span: Span) -> Term {
        let known = leaf.as_var().filter(|var| self.leaves.contains(var)).or(self.named.get(&(leaf, sort)).copied());
        // The `pre` of a stream and the result of a call keep their subrange, unless read as a real.
        let range = leaf.as_var().filter(|_| sort == Sort::Int).map_or(Interval::ALL, |var| var.range().clone());
        let stream = known.unwrap_or_else(|| {
            let stream = match sort {
                Sort::Int => self.add_unnamed(Type::Int(Rc::new(range.clone())), span),
                _ => self.add_hidden(sort, span),
            };
            self.template.definitions.insert(stream, (leaf, span));
            self.named.insert((leaf, sort), stream);
            stream
        });
        Term::var(
            *self.template.previous.entry(stream).or_insert_with(|| Var::create(String::new(), sort, range, false)),
        )
    }
}

impl<'a> Checker<'a> {
    /// Declares the node's streams and constants, and gives the scope in which its statements are checked.
    pub(super) fn declare_node(&mut self, node: &'a Node) -> Scope {
        self.scope = Some(Scope { is_function: node.is_function, ..Scope::default() });
        let locals = node.body.as_ref().map(|body| &body.locals);
        let constants = locals.map_or(&[][..], |locals| &locals.constants);
        for constant in constants {
            let value = match constant.value {
                Some(_) => self.constant(constant, None),
                None => self.error(constant.name.span, "a constant of a node needs a value"),
            };
            self.scope
                .iter_mut()
                .for_each(|scope| _ = scope.constants.insert(constant.name.name.clone(), value.clone()));
        }
        let sections = [
            (SignalKind::Input, &node.inputs[..]),
            (SignalKind::Output, &node.outputs),
            (SignalKind::Local, locals.map_or(&[], |locals| &locals.streams)),
        ];
        let mut names: Vec<_> = constants.iter().map(|constant| (&constant.name, None)).collect();
        for (kind, groups) in sections {
            names.extend(self.typed_names(groups).into_iter().map(|(name, ty)| (name, Some((kind, name, ty)))));
        }
        let mut scope = self.scope.take().unwrap_or_default();
        let errors = self.diagnostics.len();
        let streams = self.distinct(names);
        let mut callable = self.diagnostics.len() == errors;
        for (kind, name, ty) in streams.into_iter().flatten() {
            let ty = ty.filter(|ty| self.spend(ty.size() * STEPS_A_LEAF, name.span).is_some());
            callable &= ty.is_some() || kind == SignalKind::Local;
            match ty {
                Some(ty) => _ = scope.add_stream(name.name.clone(), Some(kind), ty, name.span),
                None => _ = scope.constants.insert(name.name.clone(), None),
            }
        }
        let interface = Template { streams: scope.template.streams.clone(), ..Template::default() };
        self.nodes.insert(node.name.name.clone(), (node, callable.then_some(interface)));
        scope
    }

    pub(super) fn check_equations(&mut self, node: &Node, scope: Scope) -> Scope {
        self.scope = Some(scope);
        for statement in node.statements() {
            match statement {
                Statement::Equation(targets, value) => {
                    self.recording(node, targets, value, |checker| _ = checker.equation(targets, value))
                }
                Statement::Assert(formula) => {
                    let assumed = self.formula(formula);
                    self.node_scope().template.assumptions.extend(assumed);
                }
                Statement::Property(..) | Statement::Main(_) => {}
            }
        }
        let scope = self.scope.take().unwrap_or_default();
        let Scope { template, defined, .. } = &scope;
        for (name, stream) in template.streams_of(SignalKind::Output).chain(template.streams_of(SignalKind::Local)) {
            if node.body.is_some() && !defined.contains_key(name) && !self.declarations.skipped.contains(name) {
                let error = Diagnostic::error(stream.span, format!("`{name}` has no equation"));
                self.diagnostics.push(error.help("define it between `let` and `tel`, or make it an input"));
            }
        }
        self.nodes[&node.name.name].1.iter_mut().for_each(|interface| interface.streams = template.streams.clone());
        scope
    }

    pub(super) fn check_properties(&mut self, node: &Node, scope: Scope) -> Template {
        self.scope = Some(Scope { in_property: true, ..scope });
        for statement in node.statements() {
            if let Statement::Property(name, formula) = statement {
                self.property(name, formula);
            }
        }
        self.settle_hazards(0);
        Template { end: node.body.as_ref().map(|body| body.end), ..self.scope.take().unwrap_or_default().template }
    }

    pub(super) fn node_scope(&mut self) -> &mut Scope {
        self.scope.as_mut().expect("statements stand in nodes")
    }

    /// The scope, if what has a memory may stand here.
    pub(super) fn memory(&mut self, what: &str, span: Span) -> Option<&mut Scope> {
        match &self.scope {
            Some(Scope { in_constant: false, is_function: false, .. }) => self.scope.as_mut(),
            Some(Scope { in_constant: false, .. }) => {
                let error = Diagnostic::error(span, format!("a function cannot use {what}"));
                self.report(error.help("a function has no memory; make it a `node`"))
            }
            _ => self.error(span, format!("a constant cannot use {what}")),
        }
    }

    pub(super) fn constant_value(&mut self, expr: &Expr, expected: Option<&Type>) -> Option<Typed> {
        let was = self.scope.as_mut().is_some_and(|scope| std::mem::replace(&mut scope.in_constant, true));
        let recorder = std::mem::take(&mut self.recorder);
        let value = match expected {
            Some(ty) => self.expect(expr, ty),
            None => self.expr(expr),
        };
        self.recorder = recorder;
        self.scope.iter_mut().for_each(|scope| scope.in_constant = was);
        value
    }

    fn property(&mut self, name: &Ident, formula: &Expr) {
        let Some(property) = self.formula(formula).map(|holds| (holds, formula.span)) else { return };
        let (known, span) = *self.node_scope().template.properties.entry(name.name.clone()).or_insert(property);
        if known != property.0 {
            let error = Diagnostic::error(name.span, format!("two properties are named `{}`", name.name));
            self.diagnostics.push(error.label(span, "the other one"));
        }
    }

    fn equation(&mut self, targets: &[Ident], value: &Expr) -> Option<()> {
        let streams: Vec<Option<Stream>> = targets.iter().map(|target| self.target(target)).collect();
        let found = self.expr(value)?;
        let streams: Vec<Stream> = streams.into_iter().collect::<Option<_>>()?;
        self.require(&found, &Type::tuple(streams.iter().map(|stream| &stream.ty)), value.span)?;
        let leaves = streams.iter().flat_map(|stream| stream.leaves.iter().copied());
        self.node_scope().template.definitions.extend(leaves.zip(found.leaves.iter().map(|term| (*term, value.span))));
        Some(())
    }

    fn target(&mut self, target: &Ident) -> Option<Stream> {
        let (name, scope) = (&target.name, self.node_scope());
        let Some(stream) = scope.template.streams.get(name).filter(|stream| stream.kind.is_some()).cloned() else {
            self.name(target)?;
            return self.error(target.span, format!("cannot define the constant `{name}` again"));
        };
        if stream.kind == Some(SignalKind::Input) {
            let error = Diagnostic::error(target.span, format!("cannot define the input `{name}`"));
            return self.report(error.label(stream.span, "declared as an input here"));
        }
        match scope.defined.insert(name.clone(), target.span) {
            Some(first) => self.report(
                Diagnostic::error(target.span, format!("`{name}` has two equations")).label(first, "the other one"),
            ),
            None => Some(stream),
        }
    }
}
