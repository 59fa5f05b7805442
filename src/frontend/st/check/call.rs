//! Calls of functions, of instances of function blocks, and of programs.

use std::rc::Rc;

use super::standard::is_standard;
use super::temporal::is_temporal;
use super::{Checker, TypeItem};
use crate::diagnostic::Span;
use crate::frontend::st::syntax::ast::{self, Argument, ExprKind, Marking, Name, Storage, UnitKind};
use crate::frontend::st::syntax::unsupported;
use crate::frontend::st::tree::{self, Call, Expr, Place, Root};
use crate::frontend::st::types::{Field, Record, Type};
use crate::ir::Set;

impl Checker<'_> {
    pub(super) fn call(
        &mut self,
        callee: &ast::Expr,
        arguments: &[Argument],
        expected: Option<&Type>,
        span: Span,
    ) -> Expr {
        if let ExprKind::Name(name) = &callee.kind
            && !self.is_instance(name)
        {
            return self.call_function(name, arguments, expected, span);
        }
        let Some(instance) = self.instance(callee) else { return Expr::invalid(span) };
        match instance.ty.clone() {
            Type::Record(record) if record.unit.is_some() => self.bind(&record, Some(instance), arguments, span),
            other => self.error(callee.span, format!("a value of type `{other}` cannot be called")),
        }
    }

    /// A variable such as `max : INT` does not hide the function of its name.
    fn is_instance(&mut self, name: &Name) -> bool {
        let is_function = match self.type_item(&name.key()) {
            Some(TypeItem::Unit(unit)) => self.units[unit].0.kind == UnitKind::Function,
            _ => is_standard(&name.key()) || is_temporal(&name.key()),
        };
        let holds_instance = |checker: &mut Self| {
            let own = checker.scope.unit.filter(|_| !checker.scope.wants_constant);
            let place = own.and_then(|unit| checker.own_field(unit, name));
            matches!(place, Some(Place { ty: Type::Record(record), .. }) if record.unit.is_some())
        };
        name.marking == Marking::Local || (self.is_variable(name) && (!is_function || holds_instance(self)))
    }

    /// Siemens writes a call of a timer as `timer.TON(...)`.
    fn instance(&mut self, callee: &ast::Expr) -> Option<Place> {
        let ExprKind::Field(whole, name) = &callee.kind else { return self.writable(callee) };
        let whole = self.writable(whole)?;
        match &whole.ty {
            Type::Record(record) if record.unit.is_some() && !record.fields.contains_key(&name.key()) => {
                if record.name.as_deref().is_some_and(|own| own.eq_ignore_ascii_case(&name.text)) {
                    return Some(whole);
                }
                self.diagnostics.push(unsupported(name.span, "methods and actions"));
                None
            }
            _ => self.select_field(whole, name).filter(|place| !place.ty.is_invalid()),
        }
    }

    fn call_function(&mut self, name: &Name, arguments: &[Argument], expected: Option<&Type>, span: Span) -> Expr {
        match self.type_item(&name.key()) {
            Some(TypeItem::Unit(_)) if self.scope.wants_constant => self.error(span, "expected a constant"),
            Some(TypeItem::Unit(unit)) if self.units[unit].0.kind == UnitKind::Function => self
                .variables_of(unit, name.span)
                .map_or(Expr::invalid(span), |record| self.bind(&record, None, arguments, span)),
            Some(TypeItem::Unit(_)) => self.error(
                name.span,
                format!("`{}` is a function block: declare an instance of it, and call that", name.text),
            ),
            _ if is_temporal(&name.key()) => self.call_temporal(name, arguments, span).unwrap_or(Expr::invalid(span)),
            _ => self.call_standard(name, arguments, expected, span).unwrap_or(Expr::invalid(span)),
        }
    }

    fn bind(&mut self, callee: &Record, instance: Option<Place>, arguments: &[Argument], span: Span) -> Expr {
        let Some(unit) = callee.unit else { return Expr::invalid(span) };
        self.uses.units.insert(unit);
        let syntax = self.units[unit].0;
        let result = callee.fields.get(&syntax.name.key()).filter(|_| syntax.result.is_some());
        let (enable, inputs, references, outputs, enabled) = Default::default();
        let mut call = Call {
            unit,
            instance,
            enable,
            inputs,
            references,
            outputs,
            enabled,
            result: result.map(|field| field.offset),
        };
        let mut in_order =
            callee.fields.values().filter(|field| matches!(field.storage, Storage::Input | Storage::InOut));
        let mut references = vec![None; callee.stored(Storage::InOut).count()];
        let (mut given, errors) = (Set::default(), self.diagnostics.len());
        for argument in arguments {
            let field = match &argument.name {
                Some(name) if name.key() == "EN" && !argument.is_output && !callee.fields.contains_key("EN") => {
                    call.enable = Some(self.condition(&argument.value));
                    continue;
                }
                Some(name) => callee.fields.get(&name.key()).or_else(|| {
                    self.unknown("parameter", name, callee.fields.values().map(|field| &*field.name.text));
                    None
                }),
                None => in_order.next().or_else(|| {
                    self.fail(argument.value.span, format!("`{}` takes no more arguments", syntax.name.text))
                }),
            };
            match field {
                Some(field) if !given.insert(field.name.key()) => {
                    self.error(argument.value.span, format!("`{}` is given twice", field.name.text));
                }
                Some(field) if field.storage == Storage::InOut => {
                    references[field.offset] = self.reference(field, &argument.value)
                }
                Some(field) => self.pass(&mut call, field, argument),
                None => {}
            }
        }
        let is_positional = call.instance.is_none() && arguments.iter().any(|argument| argument.name.is_none());
        let is_needed =
            |field: &&Field| field.storage == Storage::InOut || (is_positional && field.storage == Storage::Input);
        if let Some(missing) = callee.fields.values().filter(is_needed).find(|field| !given.contains(&field.name.key()))
            && self.diagnostics.len() == errors
        {
            self.error(span, format!("this call gives no `{}`", missing.name.text));
        }
        let Some(references) = references.into_iter().collect() else { return Expr::invalid(span) };
        let ty = result.map_or(Type::Void, |field| field.ty.clone());
        Expr { kind: tree::ExprKind::Call(Rc::new(Call { references, ..call })), ty, span }
    }

    fn reference(&mut self, field: &Field, value: &ast::Expr) -> Option<Place> {
        if matches!(value.kind, ExprKind::Part(..)) {
            self.diagnostics.push(unsupported(value.span, "bits of a word as in-outs"));
            return None;
        }
        let place = self.writable(value)?;
        if place.ty.same(&field.ty) {
            return Some(place);
        }
        self.fail(
            value.span,
            format!("the in-out `{}` needs a variable of type `{}`, not `{}`", field.name.text, field.ty, place.ty),
        )
    }

    fn pass(&mut self, call: &mut Call, field: &Field, argument: &Argument) {
        let span = argument.name.as_ref().map_or(argument.value.span, |name| name.span);
        let is_eno = field.name.key() == "ENO";
        if field.storage == Storage::Input && !argument.is_output {
            call.inputs.push((field.offset, self.typed(&argument.value, &field.ty)));
        } else if field.storage == Storage::Input {
            self.error(span, format!("`{}` is an input, so it is set with `:=`", field.name.text));
        } else if field.storage != Storage::Output && !is_eno {
            self.error(span, format!("`{}` is neither an input nor an output", field.name.text));
        } else if !argument.is_output && call.instance.is_some() {
            self.error(span, format!("`{}` is an output, so it is read with `=>`", field.name.text));
        } else if let Some(target) = self.target(&argument.value) {
            let output = Place { offset: field.offset, ..Place::whole(Root::Own, field.ty.clone()) };
            let value = self.coerce(Checker::read(output, span), &target.ty);
            if is_eno {
                call.enabled = Some(target.clone());
            }
            call.outputs.push((target, value));
        }
    }
}
