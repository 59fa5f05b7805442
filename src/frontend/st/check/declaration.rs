//! Types and variables. A unit's variables form one record; its constants and located variables stand apart.

use std::rc::Rc;

use super::{Checker, Declared, GlobalItem, Scope, TypeItem, Variable};
use crate::diagnostic::Span;
use crate::frontend::st::syntax::ast::{self, Declaration, Marking, Name, Storage, TypeKind, UnitKind};
use crate::frontend::st::syntax::{features_of, unsupported};
use crate::frontend::st::tree::{GlobalKind, Place, Root};
use crate::frontend::st::types::{Array, Enumerated, Field, Integer, MAX_CELLS, Record, Scalar, Type};
use crate::ir::{OrderedMap, Term};

const UNSUPPORTED_TYPES: [(&str, &str); 5] = [
    ("strings and characters", "STRING WSTRING CHAR WCHAR"),
    ("dates and times of day", "DATE LDATE DT LDT DTL DATE_AND_TIME TOD LTOD TIME_OF_DAY LTIME_OF_DAY"),
    ("`LTIME` and `S5TIME` durations", "LTIME S5TIME"),
    ("pointers and references", "POINTER ANY VARIANT PVOID REF_TO DB_ANY BLOCK_DB"),
    ("Siemens' untyped timers and counters", "TIMER COUNTER IEC_TIMER IEC_COUNTER"),
];

impl<'a> Checker<'a> {
    pub(super) fn declaration(&mut self, declaration: &Declaration, scope: Scope, is_constant: bool) -> Declared {
        self.once(
            |checker| &mut checker.declarations,
            declaration,
            (scope, declaration.name.span),
            |checker| {
                let setting = checker.settings.get_mut(&declaration.name.key()).filter(|_| is_constant);
                let initial = match setting {
                    Some((value, is_used)) => {
                        *is_used = true;
                        Some(*value)
                    }
                    None => declaration.initial.as_deref(),
                };
                if let (TypeKind::OfValue, Some(value)) = (&declaration.ty.kind, initial) {
                    let value = checker.settled(value);
                    return Some(Declared { initial: Rc::new([checker.constant(&value)?]), ty: value.ty });
                }
                let declared = checker.type_of(&declaration.ty, &declaration.name, scope);
                let Some(value) = initial else { return Some(declared) };
                let mut cells = declared.initial.to_vec();
                checker.initialise(&mut cells, &declared.ty, value);
                Some(Declared { initial: cells.into(), ..declared })
            },
        )
    }

    /// `owner` is the declaration that the type stands in, which names it if it declares a type.
    pub(super) fn type_of(&mut self, ty: &ast::Type, owner: &Name, scope: Scope) -> Declared {
        let resolve = |checker: &mut Self| checker.resolve_type(ty, owner, scope);
        self.once(|checker| &mut checker.type_expressions, ty, (scope, ty.span), resolve)
    }

    fn resolve_type(&mut self, ty: &ast::Type, owner: &Name, scope: Scope) -> Option<Declared> {
        let name = match self.type_item(&owner.key()) {
            Some(TypeItem::Declared(declaration)) if std::ptr::eq(&*declaration.ty, ty) => Some(owner.text.clone()),
            _ => None,
        };
        match &ty.kind {
            TypeKind::Named(name) => self.named_type(name),
            TypeKind::Subrange(base, range) => self.subrange(base, range),
            TypeKind::Array(ranges, element) => {
                let element = self.type_of(element, owner, scope);
                ranges.iter().rev().try_fold(element, |element, range| self.array(range, element, ty.span))
            }
            TypeKind::Struct(fields) => {
                let mut record = Record { name, ..Record::default() };
                for field in fields {
                    if let Some(location) = &field.location {
                        self.diagnostics.push(unsupported(location.span, "addresses and overlays in a structure"));
                    }
                    let declared = self.declaration(field, scope, false);
                    self.add_field(&mut record, &field.name, Storage::Static, declared)?;
                }
                Some(Declared::of_record(record))
            }
            TypeKind::Enumeration(values, base) => self.enumeration(name, values, base.as_ref()),
            TypeKind::OfValue | TypeKind::Invalid => None,
        }
    }

    pub(super) fn named_type(&mut self, name: &Name) -> Option<Declared> {
        let key = name.key();
        let scalar = |ty: Type, zero: Term| Some(Declared { ty, initial: Rc::new([zero]) });
        match (self.type_item(&key), Scalar::named(&key)) {
            (Some(TypeItem::Declared(declaration)), _) => {
                let is_standard = !self.types[0].contains_key(&key) || self.scope.is_standard;
                Some(self.declaration(declaration, Scope { is_standard, ..Scope::default() }, false))
            }
            (Some(TypeItem::Unit(unit)), _) if self.units[unit].0.kind == UnitKind::Block => {
                Some(self.record(unit, name.span))
            }
            (_, Some(elementary)) => scalar(Type::Scalar(elementary), elementary.zero()),
            (Some(TypeItem::Unit(_)), _) => {
                self.fail(name.span, format!("`{}` is not a function block, so it has no instances", name.text))
            }
            _ if key == "STOPWATCH" && self.scope.is_standard => scalar(Type::Stopwatch, Term::number(0)),
            _ => {
                if let Some(features) = features_of(&key, &UNSUPPORTED_TYPES) {
                    self.diagnostics.push(unsupported(name.span, features));
                } else {
                    let known: Vec<String> = self.types.iter().flat_map(|types| types.keys().cloned()).collect();
                    self.unknown(
                        "type",
                        name,
                        known.iter().map(String::as_str).chain(Scalar::names().map(|name| name as &str)),
                    );
                }
                None
            }
        }
    }

    fn integer_type(&mut self, name: &Name) -> Option<Integer> {
        let ty = self.named_type(name).filter(|declared| !declared.ty.is_invalid())?.ty;
        ty.integer().or_else(|| self.fail(name.span, format!("expected an integer type, found `{ty}`")))
    }

    fn bounds(&mut self, range: &ast::Range) -> Option<(i128, i128)> {
        let Some(high) = &range.high else { return self.fail(range.low.span, "expected a range, such as `1..10`") };
        let (span, low, high) = (range.low.span.to(high.span), self.whole_number(&range.low), self.whole_number(high));
        let (low, high) = low.zip(high)?;
        if low > high { self.fail(span, format!("the range from {low} to {high} is empty")) } else { Some((low, high)) }
    }

    fn subrange(&mut self, base: &Name, range: &ast::Range) -> Option<Declared> {
        let (integer, (low, high)) = (self.integer_type(base)?, self.bounds(range)?);
        if !integer.holds(low) || !integer.holds(high) {
            return self.fail(base.span, format!("`{}` cannot hold the range from {low} to {high}", base.text));
        }
        Some(Declared { ty: Type::Subrange(integer, low, high), initial: Rc::new([Term::number(low)]) })
    }

    fn array(&mut self, range: &ast::Range, element: Declared, span: Span) -> Option<Declared> {
        let (low, high) = self.bounds(range)?;
        let length = usize::try_from(high - low + 1).unwrap_or(usize::MAX);
        self.limit_size(length.saturating_mul(element.initial.len().max(1)), span)?;
        let initial: Rc<[Term]> = element.initial.repeat(length).into();
        let array = Array { low, length, size: initial.len(), element: element.ty };
        (!array.element.is_invalid()).then(|| Declared { ty: Type::Array(Rc::new(array)), initial })
    }

    fn limit_size(&mut self, cells: usize, span: Span) -> Option<()> {
        if cells > MAX_CELLS { self.fail(span, format!("this holds more than {MAX_CELLS} values")) } else { Some(()) }
    }

    fn enumeration(
        &mut self,
        name: Option<Rc<str>>,
        values: &[(Name, Option<ast::Expr>)],
        base: Option<&Name>,
    ) -> Option<Declared> {
        let base = base.map_or(Some(Integer::INT), |base| self.integer_type(base))?;
        let mut enumerated = Enumerated { name, base, values: OrderedMap::default() };
        let mut number = -1;
        for (name, value) in values {
            number = match value {
                Some(value) => self.integer_of_type(value, &base.into())?,
                None if base.holds(number + 1) => number + 1,
                None => {
                    return self.fail(name.span, format!("`{}` has no number left for this value", Type::from(base)));
                }
            };
            if enumerated.values.insert(name.key(), (name.text.clone(), number)).is_some() {
                self.error(name.span, format!("`{}` is declared twice", name.text));
            }
        }
        let initial = Rc::new([Term::number(enumerated.values[0].1)]);
        Some(Declared { ty: Type::Enumeration(Rc::new(enumerated)), initial })
    }

    fn add_field<'r>(
        &mut self,
        record: &'r mut Record,
        name: &Name,
        storage: Storage,
        declared: Declared,
    ) -> Option<&'r mut Field> {
        let mut offset = record.initial.len();
        if storage == Storage::InOut {
            offset = record.stored(storage).count();
        } else {
            self.limit_size(offset + declared.initial.len(), name.span)?;
            record.initial.extend(declared.initial.iter());
        }
        if let Some(first) = record.fields.get(&name.key()) {
            self.declared_twice(name, &first.name);
        }
        let field = Field {
            name: name.clone(),
            ty: declared.ty,
            storage,
            offset,
            edge: None,
            is_implicit: false,
            is_process_input: false,
        };
        Some(record.fields.entry(name.key()).or_insert(field))
    }

    /// The variables of a unit, for a use of it at `span`.
    pub(super) fn variables_of(&mut self, unit: usize, span: Span) -> Option<Rc<Record>> {
        match self.record(unit, span).ty {
            Type::Record(record) => Some(record),
            _ => None,
        }
    }

    fn scope_of(&self, unit: usize) -> Scope {
        Scope { unit: Some(unit), is_standard: self.units[unit].1, wants_constant: true }
    }

    fn record(&mut self, index: usize, span: Span) -> Declared {
        let (unit, scope) = (self.units[index].0, self.scope_of(index));
        self.once(
            |checker| &mut checker.records,
            unit,
            (scope, span),
            |checker| {
                let mut record = Record { name: Some(unit.name.text.clone()), unit: Some(index), ..Record::default() };
                let is_void = |ty: &ast::Type| matches!(&ty.kind, TypeKind::Named(name) if name.key() == "VOID");
                match unit.result.as_ref().filter(|ty| !is_void(ty)) {
                    Some(ty) if unit.kind != UnitKind::Function => {
                        _ = checker.error(ty.span, "only a function has a result")
                    }
                    Some(ty) => {
                        let declared = checker.type_of(ty, &unit.name, scope);
                        checker.add_field(&mut record, &unit.name, Storage::Output, declared)?;
                    }
                    None => {}
                }
                for position in 0..checker.locals[index].len() {
                    let variable = checker.locals[index][position];
                    if is_in_record(variable) {
                        checker.add_variable(&mut record, variable)?;
                    }
                }
                if !checker.locals[index].contains_key("ENO") {
                    checker.add_implicit(&mut record, "ENO", unit.name.span, Storage::Temporary, true)?;
                }
                Some(Declared::of_record(record))
            },
        )
    }

    fn add_variable(&mut self, record: &mut Record, Variable { declaration, storage, .. }: Variable) -> Option<()> {
        let (name, declared) = (&declaration.name, self.declaration(declaration, self.scope, false));
        let is_edge = declaration.edge.is_some() && storage == Storage::Input && declared.ty.is_bool();
        let field = self.add_field(record, name, storage, declared)?;
        field.is_process_input = declaration.location.as_ref().is_some_and(|address| address.key().starts_with("%I"));
        if is_edge {
            field.edge = declaration.edge;
            self.add_implicit(record, &format!("last {}", name.text), name.span, Storage::Static, false)?;
        } else if declaration.edge.is_some() {
            self.error(name.span, "only a `BOOL` input can have `R_EDGE` or `F_EDGE`");
        }
        Some(())
    }

    fn add_implicit(
        &mut self,
        record: &mut Record,
        name: &str,
        span: Span,
        storage: Storage,
        initial: bool,
    ) -> Option<()> {
        let name = Name { text: name.into(), marking: Marking::Plain, span };
        let declared = Declared { ty: Type::BOOL, initial: Rc::new([Term::bool(initial)]) };
        self.add_field(record, &name, storage, declared).map(|field| field.is_implicit = true)
    }

    /// Where a variable that a unit declares is kept.
    pub(super) fn local(&mut self, unit: usize, variable: Variable<'a>) -> Option<Place> {
        let name = &variable.declaration.name;
        if is_in_record(variable) {
            return self.own_field(unit, name);
        }
        if variable.storage != Storage::External {
            return self.apart(variable, self.scope_of(unit), format!("{unit} {}", name.key()));
        }
        let declared = self.declaration(variable.declaration, self.scope_of(unit), false);
        let Some(global) = self.globals.get(&name.key()).copied() else {
            let known: Vec<&str> = self.globals.values().map(|item| &*self.name_of(*item).text).collect();
            self.unknown("global variable", name, known);
            return None;
        };
        let place = self.global(global)?;
        if !place.ty.same(&declared.ty) {
            return self.fail(name.span, format!("the global `{}` has the type `{}`", name.text, place.ty));
        }
        Some(place)
    }

    pub(super) fn own_field(&mut self, unit: usize, name: &Name) -> Option<Place> {
        let record = self.variables_of(unit, name.span)?;
        let field = record.fields.get(&name.key())?;
        Some(match field.storage {
            Storage::InOut => Place::whole(Root::Reference(field.offset), field.ty.clone()),
            _ => Place { offset: field.offset, ..Place::whole(Root::Own, field.ty.clone()) },
        })
    }

    pub(super) fn global(&mut self, item: GlobalItem<'a>) -> Option<Place> {
        let name = self.name_of(item);
        let declared = match item {
            GlobalItem::Variable(variable) => return self.apart(variable, Scope::default(), name.key()),
            GlobalItem::Program(unit) => self.record(unit, name.span),
            GlobalItem::DataBlock(block) => self.data_block(block),
        };
        Some(self.in_global(name.key(), name, declared, GlobalKind::Memory))
    }

    /// A constant, a located variable or a global.
    fn apart(&mut self, variable: Variable, scope: Scope, key: String) -> Option<Place> {
        let declaration = variable.declaration;
        let declared = self.declaration(declaration, scope, variable.is_constant);
        match &declaration.location {
            _ if declared.ty.is_invalid() => None,
            _ if variable.is_constant => Some(Place::whole(Root::Constant(declared.initial), declared.ty)),
            Some(address) => self.located(address, Some((&declaration.name, key, declared))),
            None => Some(self.in_global(key, &declaration.name, declared, GlobalKind::Memory)),
        }
    }

    pub(super) fn in_global(&mut self, key: String, name: &Name, declared: Declared, kind: GlobalKind) -> Place {
        let ty = declared.ty.clone();
        let index = self.allocate(key, name, declared, kind);
        self.uses.globals.insert(index);
        Place::whole(Root::Global(index), ty)
    }
}

/// `AT %I*` in a function block leaves the address open, so each instance has a variable of its own.
fn is_in_record(variable: Variable) -> bool {
    let has_address = variable.declaration.location.as_ref().is_some_and(|address| !address.text.ends_with('*'));
    !variable.is_constant && variable.storage != Storage::External && !has_address
}
