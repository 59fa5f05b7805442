//! Tuples, records and arrays, as runs of leaves.

use std::ops::Range;
use std::rc::Rc;

use super::expression::choose;
use super::{Checker, Typed};
use crate::diagnostic::{Diagnostic, Span};
use crate::frontend::lustre::syntax::ast::{Expr, Ident, Selector};
use crate::frontend::lustre::types::{Record, Type};
use crate::ir::{FaultKind, Interval, Map, Term};

/// Where a selector points: the leaves of each candidate, with the condition under which it is the one.
struct Place {
    ty: Type,
    candidates: Vec<(Term, Range<usize>)>,
}

fn joined(ty: Type, parts: Vec<Typed>) -> Typed {
    Typed { ty, leaves: parts.into_iter().flat_map(|part| part.leaves).collect() }
}

impl Checker<'_> {
    pub(super) fn all(&mut self, exprs: &[Expr]) -> Option<Vec<Typed>> {
        let values: Vec<Option<Typed>> = exprs.iter().map(|expr| self.expr(expr)).collect();
        values.into_iter().collect()
    }

    pub(super) fn tuple(&mut self, parts: &[Expr]) -> Option<Typed> {
        let parts = self.all(parts)?;
        Some(joined(Type::tuple(parts.iter().map(|part| &part.ty)), parts))
    }

    fn element_type(&mut self, element: &Typed, span: Span) -> Option<Type> {
        match element.ty {
            Type::Tuple(_) => self.error(span, "an array cannot hold tuples"),
            _ => Some(element.ty.clone()),
        }
    }

    pub(super) fn array(&mut self, elements: &[Expr], span: Span) -> Option<Typed> {
        let values = self.all(elements)?;
        let element = self.element_type(&values[0], elements[0].span)?;
        values.iter().zip(elements).try_for_each(|(value, expr)| self.require(value, &element, expr.span))?;
        Some(joined(self.within_limits(Type::Array(Rc::new(element), values.len()), span)?, values))
    }

    pub(super) fn repeat(&mut self, element: &Expr, length: &Expr) -> Option<Typed> {
        let value = self.expr(element)?;
        let element = self.element_type(&value, element.span)?;
        let ty = self.array_type(element, length)?;
        Some(Typed { leaves: value.leaves.repeat(ty.size() / value.leaves.len()), ty })
    }

    pub(super) fn record(&mut self, name: &Ident, fields: &[(Ident, Expr)]) -> Option<Typed> {
        let Type::Record(record) = self.named_type(name)? else {
            return self.error(name.span, format!("`{}` is not a record type", name.name));
        };
        let fields = self.distinct(fields.iter().map(|field| (&field.0, field)));
        let mut checked = |(field, value): &(Ident, Expr)| {
            let Place { ty, .. } = self.field(&record, field)?;
            Some((field.name.clone(), self.expect(value, &ty)?))
        };
        let given: Vec<_> = fields.into_iter().map(&mut checked).collect();
        let given: Map<Rc<str>, Typed> = given.into_iter().collect::<Option<_>>()?;
        let value = |(field, _): &(Rc<str>, Type)| {
            given.get(field).cloned().or_else(|| self.error(name.span, format!("the field `{field}` has no value")))
        };
        let values = record.fields.iter().map(value).collect::<Option<_>>()?;
        Some(joined(Type::Record(record), values))
    }

    fn field(&mut self, record: &Record, name: &Ident) -> Option<Place> {
        let Some(position) = record.fields.iter().position(|(field, _)| *field == name.name) else {
            let error = Diagnostic::error(name.span, format!("`{}` has no field `{}`", record.name, name.name));
            return self.report(error.suggest(&name.name, record.fields.iter().map(|(field, _)| &**field)));
        };
        let start: usize = record.fields[..position].iter().map(|(_, ty)| ty.size()).sum();
        let ty = record.fields[position].1.clone();
        Some(Place { candidates: vec![(Term::bool(true), start..start + ty.size())], ty })
    }

    fn place(&mut self, whole: &Type, span: Span, selector: &Selector) -> Option<Place> {
        match (whole, selector) {
            (Type::Record(record), Selector::Field(name)) => self.field(record, name),
            (Type::Array(element, length), Selector::Index(expr)) => {
                let index = self.expect(expr, &Type::int())?.leaves[0];
                self.hazard(FaultKind::IndexOutOfRange, !Interval::new(0, length - 1).holds_of(index), expr.span)?;
                let positions = match index.as_number().and_then(|index| index.to_usize()) {
                    Some(known) => known..(known + 1).min(*length),
                    None => 0..*length,
                };
                let size = element.size();
                let candidates = positions.map(|at| (index.equals(Term::number(at)), at * size..(at + 1) * size));
                Some(Place { ty: Type::clone(element), candidates: candidates.collect() })
            }
            (_, Selector::Field(_)) => self.error(span, format!("expected a record, found `{whole}`")),
            (_, Selector::Index(_)) => self.error(span, format!("expected an array, found `{whole}`")),
        }
    }

    pub(super) fn select(&mut self, whole: &Expr, selector: &Selector) -> Option<Typed> {
        if let Selector::Field(stream) = selector
            && let Some((node, ordinal)) = self.probed_call(whole)
        {
            return self.probe(node, ordinal, stream);
        }
        let value = self.expr(whole)?;
        let Place { ty, candidates } = self.place(&value.ty, whole.span, selector)?;
        let pick = |rest: Vec<Term>, (is, leaves): (Term, Range<usize>)| choose(is, &value.leaves[leaves], &rest);
        Some(Typed { leaves: candidates.into_iter().rfold(ty.default_value(), pick), ty })
    }

    pub(super) fn update(&mut self, whole: &Expr, selector: &Selector, part: &Expr) -> Option<Typed> {
        let mut value = self.expr(whole)?;
        let Place { ty, candidates } = self.place(&value.ty, whole.span, selector)?;
        let part = self.expect(part, &ty)?;
        for (is, leaves) in candidates {
            let updated = choose(is, &part.leaves, &value.leaves[leaves.clone()]);
            value.leaves[leaves].copy_from_slice(&updated);
        }
        Some(value)
    }
}
