//! Variables and their parts. A plain name is a local, then a global, then a value of an enumeration.

use std::rc::Rc;

use super::{Checker, GlobalItem, TypeItem};
use crate::diagnostic::{Diagnostic, Span};
use crate::frontend::limits::MOST_HELPED_ERRORS;
use crate::frontend::st::syntax::ast::{self, ExprKind, Marking, Name, Storage};
use crate::frontend::st::tree::{self, Expr, Index, Place, Root, Target};
use crate::frontend::st::types::{Enumerated, Field, Integer, Record, Type};
use crate::ir::Term;

impl Checker<'_> {
    /// Whether `name` is a variable or a constant here.
    pub(super) fn is_variable(&self, name: &Name) -> bool {
        name.text.starts_with('%') || self.is_local(name) || self.is_global(name)
    }

    pub(super) fn is_local(&self, name: &Name) -> bool {
        let key = name.key();
        self.scope.unit.is_some_and(|unit| {
            let syntax = self.units[unit].0;
            self.locals[unit].contains_key(&key)
                || key == "ENO"
                || (syntax.result.is_some() && key == syntax.name.key())
        })
    }

    fn is_global(&self, name: &Name) -> bool {
        name.marking != Marking::Local && !self.scope.is_standard && self.globals.contains_key(&name.key())
    }

    fn variable(&mut self, name: &Name) -> Option<Place> {
        let key = name.key();
        let is_global = self.is_global(name) && (name.marking == Marking::Quoted || !self.is_local(name));
        let local = self.scope.unit.filter(|_| !is_global).and_then(|unit| self.locals[unit].get(&key).copied());
        let is_constant = match (local, self.globals.get(&key)) {
            (Some(local), _) if local.storage != Storage::External => local.is_constant,
            (_, Some(GlobalItem::Variable(global))) => global.is_constant,
            _ => false,
        };
        match (self.scope.unit, local) {
            _ if !self.is_variable(name) => {
                let locals = self.scope.unit.iter().flat_map(|unit| self.locals[*unit].values());
                let globals = self.globals.values().map(|item| self.name_of(*item));
                let known: Vec<&str> = locals
                    .map(|local| &local.declaration.name)
                    .chain(globals)
                    .map(|name| &*name.text)
                    .take_while(|_| self.diagnostics.len() < MOST_HELPED_ERRORS)
                    .collect();
                self.unknown("name", name, known);
                None
            }
            _ if self.scope.wants_constant && !is_constant => {
                self.fail(name.span, format!("`{}` is not a constant", name.text))
            }
            (Some(unit), Some(local)) => self.local(unit, local),
            _ if is_global => self.global(self.globals[&key]),
            (Some(unit), None) if self.is_local(name) => {
                self.variables_of(unit, name.span)?;
                self.own_field(unit, name).or_else(|| self.fail(name.span, format!("`{}` has no result", name.text)))
            }
            _ => self.located(name, None),
        }
    }

    pub(super) fn place(&mut self, syntax: &ast::Expr) -> Option<Place> {
        let place = match &syntax.kind {
            ExprKind::Name(name) => self.variable(name),
            ExprKind::Field(whole, name) => self.place(whole).and_then(|whole| self.select_field(whole, name)),
            ExprKind::Index(whole, indices) => self.place(whole).and_then(|whole| self.select_element(whole, indices)),
            ExprKind::Invalid => None,
            _ => self.fail(syntax.span, "expected a variable"),
        };
        place.filter(|place| !place.ty.is_invalid())
    }

    pub(super) fn writable(&mut self, syntax: &ast::Expr) -> Option<Place> {
        let place = self.place(syntax)?;
        if matches!(place.root, Root::Constant(_)) {
            self.fail(syntax.span, "a constant cannot be changed")
        } else {
            Some(place)
        }
    }

    pub(super) fn target(&mut self, syntax: &ast::Expr) -> Option<Target> {
        let ExprKind::Part(whole, width, number) = &syntax.kind else {
            return self.writable(syntax).map(|place| Target { ty: place.ty.clone(), place, part: None });
        };
        let whole = self.target(whole)?;
        let (low, ty) = self.part(&whole.ty, *width, *number, syntax.span)?;
        Some(Target { part: Some(whole.part.unwrap_or(0) + low), ty, ..whole })
    }

    /// The lowest bit and the type of a part of a value of type `whole`.
    pub(super) fn part(&mut self, whole: &Type, width: u32, number: u32, span: Span) -> Option<(u32, Type)> {
        match whole.integer() {
            Some(integer) if number < integer.width / width => {
                Some((number * width, if width == 1 { Type::BOOL } else { Integer::bit_string(width).into() }))
            }
            Some(integer) => self.fail(span, format!("`{whole}` has only {} bits", integer.width)),
            None if whole.is_invalid() => None,
            None => self.fail(span, format!("`{whole}` has no bits to select")),
        }
    }

    pub(super) fn field<'r>(&mut self, record: &'r Record, name: &Name) -> Option<&'r Field> {
        match record.fields.get(&name.key()) {
            Some(field) if field.storage == Storage::InOut => {
                self.fail(name.span, format!("the in-out `{}` exists only during a call", name.text))
            }
            Some(field) => Some(field),
            None => {
                self.unknown("field", name, record.fields.values().map(|field| &*field.name.text));
                None
            }
        }
    }

    pub(super) fn select_field(&mut self, whole: Place, name: &Name) -> Option<Place> {
        match whole.ty.clone() {
            Type::Record(record) => {
                let field = self.field(&record, name)?;
                Some(Place { offset: whole.offset + field.offset, ty: field.ty.clone(), ..whole })
            }
            Type::Invalid => None,
            other => self.fail(name.span, format!("expected a record, found `{other}`")),
        }
    }

    pub(super) fn select_element(&mut self, mut place: Place, indices: &[ast::Expr]) -> Option<Place> {
        for index in indices {
            let value = self.settled(index);
            let array = match place.ty.clone() {
                Type::Array(array) => array,
                Type::Invalid => return None,
                other => return self.fail(index.span, format!("expected an array, found `{other}`")),
            };
            if value.ty.integer().is_none() {
                return if value.ty.is_invalid() {
                    None
                } else {
                    self.fail(index.span, format!("an index is an integer, not `{}`", value.ty))
                };
            }
            let (low, length, stride) = (array.low, array.length, array.element.size());
            let position = value.as_constant().and_then(|index| (index - Term::number(low)).as_number()?.to_usize());
            match position.filter(|position| *position < length) {
                Some(position) => place.offset += position * stride,
                None => place.indices.push(Index { value, low, length, stride }),
            }
            place.ty = array.element.clone();
        }
        Some(place)
    }

    pub(super) fn read(place: Place, span: Span) -> Expr {
        match &place.root {
            Root::Constant(cells) if place.indices.is_empty() && place.ty.scalar().is_some() => {
                Expr::constant(cells[place.offset], place.ty, span)
            }
            _ => Expr { ty: place.ty.clone(), kind: tree::ExprKind::Read(place), span },
        }
    }

    /// A value of an enumeration by its bare name, if there is one. `expected` decides between several.
    pub(super) fn enumerator(&mut self, name: &Name, expected: Option<&Type>) -> Option<Expr> {
        let key = name.key();
        if let Some(Type::Enumeration(enumerated)) = expected
            && enumerated.values.contains_key(&key)
        {
            return Some(self.value_of(enumerated, name, name.span));
        }
        let mut owners = self.enumerators.get(&key)?.clone();
        owners.retain(|(.., scope)| scope.unit.is_none() || scope.unit == self.scope.unit);
        owners.dedup_by_key(|(ty, ..)| std::ptr::from_ref(*ty));
        let (ty, owner, scope) = *owners.first()?;
        if owners.len() > 1 {
            let error = Diagnostic::error(name.span, format!("several enumerations have a value `{}`", name.text));
            return Some(
                self.report(error.help(format!("name the type, as in `{}#{}`", owner.name.text, name.text)), name.span),
            );
        }
        Some(match self.type_of(ty, &owner.name, scope).ty {
            Type::Enumeration(enumerated) => self.value_of(&enumerated, name, name.span),
            _ => Expr::invalid(name.span),
        })
    }

    pub(super) fn value_of(&mut self, enumerated: &Rc<Enumerated>, name: &Name, span: Span) -> Expr {
        match enumerated.values.get(&name.key()) {
            Some((_, number)) => Expr::constant(Term::number(*number), Type::Enumeration(enumerated.clone()), span),
            None => self.unknown("value", name, enumerated.values.values().map(|(name, _)| &**name)),
        }
    }

    /// The type's name in `Type.Value`.
    pub(super) fn qualifier<'e>(&self, whole: &'e ast::Expr) -> Option<&'e Name> {
        let ExprKind::Name(name) = &whole.kind else { return None };
        (!self.is_variable(name) && matches!(self.type_item(&name.key()), Some(TypeItem::Declared(_)))).then_some(name)
    }
}
