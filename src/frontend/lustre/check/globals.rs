//! Types and constants, each resolved when it is first needed.

use std::rc::Rc;

use super::{Checker, Typed};
use crate::diagnostic::{Diagnostic, Span};
use crate::frontend::lustre::syntax::ast::{Constant, ElementType, Expr, Group, Ident, TypeDefinition, TypeExpr};
use crate::frontend::lustre::template::Stream;
use crate::frontend::lustre::types::{Record, Type};
use crate::ir::{Enumeration, Interval, Map, Number, SignalKind, Term};

/// How many scalars one value may hold.
const MAX_LEAVES: usize = 1 << 16;
/// How deep records and arrays may nest, and how many declarations may wait for a later one.
const MAX_DEPTH: usize = 200;

#[derive(Clone)]
enum Lazy<Source, T> {
    Waiting(Source),
    Resolving,
    Done(Option<T>),
}

type Table<Source, T> = Map<Rc<str>, Lazy<Source, T>>;

#[derive(Clone, Copy)]
enum ConstantSource<'a> {
    /// With the value that the command line gives it.
    Declared(&'a Constant, Option<&'a Expr>),
    Element(&'a Ident, usize),
}

#[derive(Default)]
pub struct Globals<'a> {
    types: Table<&'a TypeDefinition, Type>,
    constants: Table<ConstantSource<'a>, Typed>,
    resolving: usize,
}

impl Globals<'_> {
    pub fn has_constant(&self, name: &str) -> bool {
        self.constants.contains_key(name)
    }

    pub fn constant_names(&self) -> impl Iterator<Item = Rc<str>> {
        self.constants.keys().cloned()
    }
}

impl<'a> Checker<'a> {
    pub(super) fn check_globals(&mut self, settings: &'a [(&'a str, Expr)]) {
        let declarations = self.declarations;
        let types = self.distinct(declarations.types.iter().map(|entry| (&entry.0, entry)));
        let mut constants = Vec::new();
        for (name, definition) in &types {
            self.globals.types.insert(name.name.clone(), Lazy::Waiting(definition));
            if let TypeDefinition::Enumeration(elements) = definition {
                constants
                    .extend(elements.iter().zip(0..).map(|(element, at)| (element, ConstantSource::Element(name, at))));
            }
        }
        for constant in &declarations.constants {
            let setting = settings.iter().rfind(|(name, _)| **name == *constant.name.name).map(|(_, value)| value);
            constants.push((&constant.name, ConstantSource::Declared(constant, setting)));
        }
        let constants = self.distinct(constants.into_iter().map(|entry| (entry.0, entry)));
        self.globals.constants =
            constants.iter().map(|(name, source)| (name.name.clone(), Lazy::Waiting(*source))).collect();
        types.iter().for_each(|(name, _)| _ = self.named_type(name));
        constants.iter().for_each(|(name, _)| _ = self.global_constant(name));

        let declared = || declarations.constants.iter().map(|constant| &*constant.name.name);
        for (name, _) in settings.iter().filter(|(name, _)| declared().all(|known| known != *name)) {
            self.diagnostics.push(Diagnostic::cannot_set(name).suggest(name, declared()));
        }
    }

    /// Runs `resolve` outside any node, unless the entry of `name` in `table` is past that.
    fn lazily<Source: Clone, T: Clone>(
        &mut self,
        name: &Ident,
        table: for<'g> fn(&'g mut Globals<'a>) -> &'g mut Table<Source, T>,
        resolve: impl FnOnce(&mut Self, Source) -> Option<T>,
    ) -> Option<T> {
        let source = match table(&mut self.globals).get(&name.name)?.clone() {
            Lazy::Done(result) => return result,
            Lazy::Resolving => return self.error(name.span, format!("`{}` is defined in terms of itself", name.name)),
            Lazy::Waiting(source) => source,
        };
        table(&mut self.globals).insert(name.name.clone(), Lazy::Resolving);
        self.globals.resolving += 1;
        let result = if self.globals.resolving > MAX_DEPTH {
            self.error(name.span, format!("more than {MAX_DEPTH} declarations in a row are used before they are made"))
        } else {
            resolve(self, source)
        };
        self.globals.resolving -= 1;
        table(&mut self.globals).insert(name.name.clone(), Lazy::Done(result.clone()));
        result
    }

    pub(super) fn global_constant(&mut self, name: &Ident) -> Option<Typed> {
        self.lazily(
            name,
            |globals| &mut globals.constants,
            |checker, source| match source {
                ConstantSource::Declared(constant, setting) => checker.constant(constant, setting),
                ConstantSource::Element(ty, position) => match checker.named_type(ty)? {
                    Type::Enum(sort) => Some(Typed::scalar(Type::Enum(sort), Term::element(sort, position))),
                    _ => None,
                },
            },
        )
    }

    pub(super) fn constant(&mut self, constant: &Constant, setting: Option<&Expr>) -> Option<Typed> {
        let Constant { name, ty, value } = constant;
        let declared = match (ty, value) {
            (Some(ty), _) => self.type_expr(ty)?,
            (None, Some(value)) if setting.is_none() => return self.constant_value(value, None),
            (None, value) => self.constant_value(value.as_ref()?, None)?.ty,
        };
        let Some(value) = setting.or(value.as_ref()) else {
            self.spend(declared.size(), name.span)?;
            let leaves = declared.variables(&name.name, true);
            let typed = Typed::of_variables(&declared, &leaves);
            let stream = Stream { kind: Some(SignalKind::Constant), ty: declared, leaves, span: name.span };
            self.parameters.push((name.name.clone(), stream));
            return Some(typed);
        };
        let leaves = self.constant_value(value, Some(&declared))?.leaves;
        if declared.leaves("").iter().zip(&leaves).any(|((_, _, range), leaf)| !range.includes(leaf.bounds())) {
            return self.error(value.span, format!("this value is outside the type of `{}`", name.name));
        }
        Some(Typed { ty: declared, leaves })
    }

    pub(super) fn constant_integer(&mut self, expr: &Expr) -> Option<Number> {
        let value = self.constant_value(expr, Some(&Type::int()))?;
        value.leaves[0].as_number().cloned().or_else(|| {
            let error = Diagnostic::error(expr.span, "this integer must have a known value");
            self.report(error.help("give the constant one, in the file or with `--set`"))
        })
    }

    pub(super) fn named_type(&mut self, name: &Ident) -> Option<Type> {
        if !self.globals.types.contains_key(&name.name) {
            let built_in = ["bool", "int", "real"].map(Rc::from);
            return self.unknown("type", name, self.globals.types.keys().cloned().chain(built_in).collect());
        }
        self.lazily(
            name,
            |globals| &mut globals.types,
            |checker, definition| match definition {
                TypeDefinition::Alias(ty) => checker.type_expr(ty),
                TypeDefinition::Enumeration(elements) => {
                    let elements = elements.iter().map(|element| element.name.to_string()).collect();
                    Some(Type::Enum(Enumeration::new(&*name.name, elements)))
                }
                TypeDefinition::Record(groups) => {
                    let fields = checker.typed_names(groups);
                    let fields = checker.distinct(fields.into_iter().map(|field| (field.0, field)));
                    let fields =
                        fields.into_iter().map(|(name, ty)| Some((name.name.clone(), ty?))).collect::<Option<_>>()?;
                    checker.within_limits(Type::Record(Rc::new(Record { name: name.name.clone(), fields })), name.span)
                }
            },
        )
    }

    pub(super) fn typed_names<'g>(&mut self, groups: &'g [Group]) -> Vec<(&'g Ident, Option<Type>)> {
        let with_type = |group: &'g Group| {
            let ty = self.type_expr(&group.ty);
            group.names.iter().map(move |name| (name, ty.clone()))
        };
        groups.iter().flat_map(with_type).collect()
    }

    fn type_expr(&mut self, ty: &TypeExpr) -> Option<Type> {
        let element = match &ty.element {
            ElementType::Bool => Type::Bool,
            ElementType::Int => Type::int(),
            ElementType::Real => Type::Real,
            ElementType::Named(name) => self.named_type(name)?,
            ElementType::Subrange(low, high) => {
                let [low, high] =
                    [low, high].map(|end| end.as_ref().map_or(Some(None), |end| self.constant_integer(end).map(Some)));
                let range = Interval { low: low?, high: high? };
                if range.ends().is_some_and(|(low, high)| low > high) {
                    return self.error(ty.span, "this subrange is empty");
                }
                Type::Int(Rc::new(range))
            }
        };
        ty.lengths.iter().try_fold(element, |element, length| self.array_type(element, length))
    }

    pub(super) fn array_type(&mut self, element: Type, length: &Expr) -> Option<Type> {
        let count = self.constant_integer(length)?;
        if !count.is_positive() {
            return self.error(length.span, format!("an array cannot have {count} elements"));
        }
        self.within_limits(Type::Array(Rc::new(element), count.to_usize().unwrap_or(usize::MAX)), length.span)
    }

    pub(super) fn within_limits(&mut self, ty: Type, span: Span) -> Option<Type> {
        if ty.size() > MAX_LEAVES {
            self.error(span, format!("a value cannot hold more than {MAX_LEAVES} scalars"))
        } else if ty.depth() > MAX_DEPTH {
            self.error(span, format!("records and arrays cannot nest more than {MAX_DEPTH} deep"))
        } else {
            Some(ty)
        }
    }
}
