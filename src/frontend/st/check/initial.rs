//! Constant values: bounds, labels and initial values. What an initial value leaves out keeps its type's.

use super::{Checker, Declared, Scope};
use crate::frontend::st::syntax::ast::{self, ExprKind, Literal, StatementKind};
use crate::frontend::st::tree::{self, Expr, Place, Root};
use crate::frontend::st::types::{Array, Type};
use crate::ir::Term;

impl Checker<'_> {
    pub(super) fn constant(&mut self, value: &Expr) -> Option<Term> {
        if value.ty.is_invalid() {
            return None;
        }
        value.as_constant().or_else(|| self.fail(value.span, "expected a constant"))
    }

    pub(super) fn whole_number(&mut self, syntax: &ast::Expr) -> Option<i128> {
        let value = self.expression(syntax, None);
        match (&value.kind, value.ty.integer()) {
            (tree::ExprKind::Literal(Literal::Decimal(number) | Literal::Pattern(number)), _) => Some(*number),
            (_, None) if !value.ty.is_invalid() => self.fail(value.span, "expected an integer"),
            _ => self.constant(&value).and_then(integer),
        }
    }

    pub(super) fn integer_of_type(&mut self, syntax: &ast::Expr, ty: &Type) -> Option<i128> {
        let value = self.typed(syntax, ty);
        self.constant(&value).and_then(integer)
    }

    pub(super) fn initialise(&mut self, cells: &mut [Term], ty: &Type, syntax: &ast::Expr) {
        match (&syntax.kind, ty) {
            (_, Type::Invalid) => {}
            (ExprKind::Elements(values), Type::Array(array)) => _ = self.fill(cells, array, values, 0),
            (ExprKind::Fields(values), Type::Record(record)) => {
                for ast::Argument { name, value, .. } in values {
                    let Some(name) = name else {
                        self.error(value.span, "expected `field := value`");
                        continue;
                    };
                    if let Some(field) = self.field(record, name) {
                        self.initialise(&mut cells[field.cells()], &field.ty, value);
                    }
                }
            }
            _ => {
                let value = self.typed(syntax, ty);
                if let tree::ExprKind::Read(Place { root: Root::Constant(values), offset, indices, .. }) = &value.kind
                    && indices.is_empty()
                {
                    cells.iter_mut().zip(&values[*offset..]).for_each(|(cell, value)| *cell = *value);
                } else if let Some(value) = self.constant(&value) {
                    cells[0] = value;
                }
            }
        }
    }

    /// Sets elements from the cell `start` on, and gives the next cell. A list may run through several dimensions.
    fn fill(&mut self, cells: &mut [Term], array: &Array, values: &[ast::Expr], mut start: usize) -> Option<usize> {
        for value in values {
            if let ExprKind::Repeated(count, values) = &value.kind {
                for _ in 0..self.whole_number(count)?.min(cells.len() as i128 + 1) {
                    start = self.fill(cells, array, values, start)?;
                }
                continue;
            }
            let mut element = &array.element;
            while let (Type::Array(inner), false) = (element, matches!(value.kind, ExprKind::Elements(_))) {
                element = &inner.element;
            }
            let Some(part) = cells.get_mut(start..start + element.size()) else {
                return self.fail(value.span, "the array has no element left for this value");
            };
            let errors = self.diagnostics.len();
            self.initialise(part, element, value);
            start = Some(start + element.size()).filter(|_| self.diagnostics.len() == errors)?;
        }
        Some(start)
    }

    pub(super) fn data_block(&mut self, block: &ast::DataBlock) -> Declared {
        self.once(
            |checker| &mut checker.declarations,
            block,
            (Scope::default(), block.name.span),
            |checker| {
                let declared = checker.type_of(&block.ty, &block.name, Scope::default());
                let mut cells = declared.initial.to_vec();
                for statement in &block.body {
                    let StatementKind::Assign(targets, value) = &statement.kind else {
                        return checker.fail(statement.span, "a data block holds only assignments of initial values");
                    };
                    for target in targets {
                        if let Some(place) = checker.in_data_block(&declared.ty, target) {
                            checker.initialise(&mut cells[place.offset..][..place.ty.size()], &place.ty, value);
                        }
                    }
                }
                Some(Declared { initial: cells.into(), ..declared })
            },
        )
    }

    fn in_data_block(&mut self, block: &Type, target: &ast::Expr) -> Option<Place> {
        let place = match &target.kind {
            ExprKind::Name(name) => self.select_field(Place::whole(Root::Own, block.clone()), name),
            ExprKind::Field(whole, name) => {
                self.in_data_block(block, whole).and_then(|whole| self.select_field(whole, name))
            }
            ExprKind::Index(whole, indices) => {
                self.in_data_block(block, whole).and_then(|whole| self.select_element(whole, indices))
            }
            _ => self.fail(target.span, "expected a variable of the data block"),
        }?;
        if place.indices.is_empty() {
            Some(place)
        } else {
            self.fail(target.span, "expected an index within the array")
        }
    }
}

fn integer(constant: Term) -> Option<i128> {
    num_traits::ToPrimitive::to_i128(&constant.as_number()?.to_big().to_integer())
}
