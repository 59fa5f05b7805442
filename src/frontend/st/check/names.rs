//! Enters every declared name in its table. Nothing is resolved yet, since a use may come before its declaration.

use super::{Checker, GlobalItem, Scope, TypeItem, Variable};
use crate::diagnostic::Diagnostic;
use crate::frontend::st::syntax::ast::{self, Declaration, Name, Storage, UnitKind};
use crate::ir::OrderedMap;

impl<'a> Checker<'a> {
    pub(super) fn collect(&mut self, file: &'a ast::File, is_standard: bool) {
        let outside = Scope { is_standard, ..Scope::default() };
        for declaration in &file.types {
            self.declare_type(&declaration.name, TypeItem::Declared(declaration), is_standard);
            self.collect_enumerators(&declaration.ty, declaration, outside);
        }
        for variable in file.globals.iter().flat_map(variables) {
            self.declare_global(&variable.declaration.name, GlobalItem::Variable(variable));
        }
        for block in &file.data_blocks {
            self.declare_global(&block.name, GlobalItem::DataBlock(block));
        }
        for unit in &file.units {
            let index = self.units.len();
            self.units.push((unit, is_standard));
            if self.declare_type(&unit.name, TypeItem::Unit(index), is_standard) && unit.kind == UnitKind::Program {
                self.declare_global(&unit.name, GlobalItem::Program(index));
            }
            let mut locals = OrderedMap::<String, Variable>::default();
            for variable in unit.sections.iter().flat_map(variables) {
                let name = &variable.declaration.name;
                if variable.storage == Storage::Global {
                    self.declare_global(name, GlobalItem::Variable(variable));
                } else if let Some(first) = locals.get(&name.key()) {
                    self.declared_twice(name, &first.declaration.name);
                } else {
                    let scope = Scope { unit: Some(index), ..outside };
                    self.collect_enumerators(&variable.declaration.ty, variable.declaration, scope);
                    locals.insert(name.key(), variable);
                }
            }
            self.locals.push(locals);
        }
    }

    fn collect_enumerators(&mut self, ty: &'a ast::Type, owner: &'a Declaration, scope: Scope) {
        match &ty.kind {
            ast::TypeKind::Enumeration(values, _) => {
                for (name, _) in values {
                    self.enumerators.entry(name.key()).or_default().push((ty, owner, scope));
                }
            }
            ast::TypeKind::Array(_, element) => self.collect_enumerators(element, owner, scope),
            ast::TypeKind::Struct(fields) => {
                fields.iter().for_each(|field| self.collect_enumerators(&field.ty, field, scope));
            }
            _ => {}
        }
    }

    fn declare_type(&mut self, name: &Name, item: TypeItem<'a>, is_standard: bool) -> bool {
        let first = match self.types[usize::from(is_standard)].get(&name.key()) {
            None => return self.types[usize::from(is_standard)].insert(name.key(), item).is_none(),
            Some(TypeItem::Declared(first)) => &first.name,
            Some(TypeItem::Unit(first)) => &self.units[*first].0.name,
        };
        self.declared_twice(name, first);
        false
    }

    fn declare_global(&mut self, name: &Name, item: GlobalItem<'a>) {
        if let Some(first) = self.globals.get(&name.key()) {
            return self.declared_twice(name, self.name_of(*first));
        }
        if let GlobalItem::Variable(Variable { declaration, .. }) = item {
            self.collect_enumerators(&declaration.ty, declaration, Scope::default());
        }
        self.globals.insert(name.key(), item);
    }

    pub(super) fn name_of(&self, item: GlobalItem<'a>) -> &'a Name {
        match item {
            GlobalItem::Variable(variable) => &variable.declaration.name,
            GlobalItem::DataBlock(block) => &block.name,
            GlobalItem::Program(unit) => &self.units[unit].0.name,
        }
    }

    pub(super) fn declared_twice(&mut self, name: &Name, first: &Name) {
        self.diagnostics.push(Diagnostic::declared_twice(&name.text, name.span, first.span));
    }

    pub(super) fn type_item(&self, key: &str) -> Option<TypeItem<'a>> {
        self.types[usize::from(self.scope.is_standard)..].iter().find_map(|types| types.get(key)).copied()
    }
}

fn variables(section: &ast::Section) -> impl Iterator<Item = Variable<'_>> {
    // A constant input is a parameter, which each call may set.
    let is_constant = section.constant && !matches!(section.storage, Storage::Input | Storage::InOut);
    section.declarations.iter().map(move |declaration| Variable { declaration, storage: section.storage, is_constant })
}
