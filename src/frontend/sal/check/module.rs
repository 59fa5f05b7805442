//! Module expressions, and the interface of each. The types in an interface are closed over the parameters and indices
//! inside it, so lowering can make all the variables of a system from the outermost interface alone.

use std::rc::Rc;

use super::{Checker, Space};
use crate::diagnostic::{Diagnostic, Span, counted};
use crate::frontend::sal::syntax::ast;
use crate::frontend::sal::tree::*;
use crate::frontend::sal::types::{Type, TypeKind};
use crate::ir::OrderedSet;

impl Checker {
    pub fn module(&mut self, written: &ast::Module) -> Rc<Module> {
        use ast::ModuleKind as Written;
        let span = written.span;
        Rc::new(match &written.kind {
            Written::Base(sections) => self.base_module(sections, span),
            Written::Instance(name, arguments) => self.module_instance(name, arguments, span),
            Written::Compose(how, ..) => {
                let (mut first, mut later) = (written, Vec::new());
                while let Written::Compose(inner, left, right) = &first.kind
                    && inner == how
                {
                    later.push(&**right);
                    first = left;
                }
                let parts = [first].into_iter().chain(later.into_iter().rev()).map(|part| self.module(part)).collect();
                self.compose(*how, parts, span)
            }
            Written::Observe(observed, observer) => {
                let (observed, observer) = (self.module(observed), self.module(observer));
                if !self.only_defines(&observer) {
                    self.error(observer.span, "an observer may have only DEFINITION sections");
                }
                self.compose(Composition::Synchronous, vec![observed, observer], span)
            }
            Written::Indexed(how, index, body) => self.indexed(*how, index, body, span),
            Written::Hide(access, names, body) => self.hide(*access, names, body, span),
            Written::Rename(renamings, body) => self.rename(renamings, body, span),
            Written::With(sections, body) => self.with(sections, body, span),
        })
    }

    fn module_instance(&mut self, name: &ast::Name, arguments: &[ast::Expr], span: Span) -> Module {
        let id = self.resolve(Space::Module, name).map(ModuleId);
        let arguments: Vec<_> = arguments.iter().map(|argument| self.expr(argument)).collect();
        let Some(id) = id else {
            return Module { kind: ModuleKind::Invalid, interface: Interface::default(), complete: false, span };
        };
        let (parameters, body) = (self.tables[id].parameters.clone(), self.tables[id].body.clone());
        if parameters.len() == arguments.len() {
            for (parameter, argument) in parameters.iter().zip(&arguments) {
                let (ty, declared) = (self.tables[*parameter].ty.clone(), self.tables[*parameter].name.span);
                self.require(argument.span, &argument.ty, &ty, Some((declared, "the parameter")));
            }
        } else {
            let message = format!(
                "`{}` takes {}, not {}",
                name.ident.name,
                counted(parameters.len(), "parameter"),
                arguments.len()
            );
            self.report(Diagnostic::error(span, message).label(self.tables[id].name.span, "declared here"));
        }
        let mut interface = body.interface.clone();
        if !arguments.is_empty() {
            let bindings: Rc<[_]> = parameters.into_iter().zip(arguments.iter().cloned()).collect();
            for variable in interface.values_mut().filter(|variable| !self.is_closed(&variable.ty)) {
                variable.ty = TypeKind::Let(bindings.clone(), variable.ty.clone()).into();
            }
        }
        Module { kind: ModuleKind::Instance(id, arguments), interface, complete: body.complete, span }
    }

    /// Whether `ty` certainly mentions no bound name.
    fn is_closed(&self, ty: &Type) -> bool {
        match &*ty.0 {
            TypeKind::Named { id, .. } => !self.tables[*id].open,
            TypeKind::Function { domain, range, .. } => self.is_closed(domain) && self.is_closed(range),
            TypeKind::Integer { low, high } => {
                [low, high].into_iter().flatten().all(|b| matches!(*b.kind, ExprKind::Number(_)))
            }
            _ => false,
        }
    }

    fn compose(&mut self, how: Composition, parts: Vec<Rc<Module>>, span: Span) -> Module {
        let (mut interface, mut joined) = (Interface::default(), OrderedSet::default());
        for part in &parts {
            for (name, second) in &part.interface {
                match interface.get_full_mut(name) {
                    Some((position, _, first)) => {
                        *first = self.join(how, name, first, second, part.span);
                        joined.insert(position);
                    }
                    None => drop(interface.insert(name.clone(), second.clone())),
                }
            }
        }
        for position in joined {
            interface[position].ty = self.within_limits(interface[position].ty.clone(), span);
        }
        let complete = parts.iter().all(|part| part.complete);
        Module { interface, complete, kind: ModuleKind::Compose(how, parts), span }
    }

    /// The one variable that `left` and `right` become.
    fn join(&mut self, how: Composition, name: &str, left: &Variable, right: &Variable, span: Span) -> Variable {
        use Access::*;
        let conflict = match (left.access, right.access) {
            (Local, Local) => {
                return Variable { ty: TypeKind::Tuple(vec![left.ty.clone(), right.ty.clone()]).into(), ..*left };
            }
            (Local, _) | (_, Local) => {
                Some(format!("`{name}` is LOCAL to one of these modules, but visible in the other"))
            }
            (Output, Output | Global) | (Global, Output) => Some(format!("both modules write the output `{name}`")),
            (Global, Global) if how == Composition::Synchronous => {
                Some(format!("synchronous modules cannot share the global `{name}`"))
            }
            _ if !self.tables.compatible(&left.ty, &right.ty) => {
                let (left, right) = (self.tables.show(&left.ty), self.tables.show(&right.ty));
                Some(format!("`{name}` is `{left}` in one module, but `{right}` in the other"))
            }
            _ => None,
        };
        let joined = if right.access == Input { left } else { right };
        let Some(message) = conflict else { return joined.clone() };
        let mut error = Diagnostic::error(span, message).label(left.span, "declared here");
        if right.span != left.span {
            error = error.label(right.span, "and here");
        }
        self.report(error);
        Variable { ty: self.basic.any.clone(), ..*joined }
    }

    fn indexed(&mut self, how: Composition, index: &ast::Typed, body: &ast::Module, span: Span) -> Module {
        let index = self.bind(std::slice::from_ref(index), false)[0];
        let body = self.module(body);
        self.unbind(1);
        let mut interface = body.interface.clone();
        for (name, variable) in &mut interface {
            let (ty, closed) = (variable.ty.clone(), self.is_closed(&variable.ty));
            let error = |message: String| Diagnostic::error(span, message).label(variable.span, "declared here");
            match variable.access {
                Access::Local => {
                    let (domain, index) = (self.tables[index].ty.clone(), (!closed).then_some(index));
                    variable.ty = TypeKind::Function { domain, range: ty, index }.into();
                }
                Access::Output => self.report(
                    error(format!("every instance would write the output `{name}`"))
                        .help("rename it to an element of an array that a WITH declares, or hide it with LOCAL"),
                ),
                Access::Global if how == Composition::Synchronous => {
                    self.report(error(format!("synchronous modules cannot share the global `{name}`")))
                }
                _ if closed => {}
                access => variable.ty = TypeKind::Shared { index, last: access == Access::Global, ty }.into(),
            }
        }
        Module { interface, complete: body.complete, kind: ModuleKind::Indexed(how, index, body), span }
    }

    /// `None` has been reported.
    fn variable_of<'m>(&mut self, module: &'m Module, name: &Ident) -> Option<&'m Variable> {
        let variable = module.interface.get(&name.name);
        match variable {
            Some(variable) => self.tables.references.push((name.span, variable.span)),
            None if module.complete => {
                let error = Diagnostic::error(name.span, format!("the module has no variable `{}`", name.name));
                self.report(error.suggest(&name.name, module.interface.keys().map(|name| &**name)));
            }
            None => {}
        }
        variable
    }

    fn hide(&mut self, access: Access, names: &[Ident], body: &ast::Module, span: Span) -> Module {
        let body = self.module(body);
        let mut interface = body.interface.clone();
        for name in names {
            let Some(variable) = self.variable_of(&body, name) else { continue };
            let message = match (access, variable.access) {
                (Access::Local, Access::Output | Access::Global) | (Access::Output, Access::Global) => None,
                (Access::Local, _) => Some("only an OUTPUT or a GLOBAL can be made LOCAL"),
                _ => Some("only a GLOBAL can be made an OUTPUT"),
            };
            if let Some(message) = message {
                self.report(Diagnostic::error(name.span, message).label(variable.span, "declared here"));
            }
            interface[&name.name].access = access;
        }
        Module { interface, complete: body.complete, kind: ModuleKind::Hide(body), span }
    }

    fn rename(&mut self, written: &[ast::Renaming], body: &ast::Module, span: Span) -> Module {
        let body = self.module(body);
        let mut complete = body.complete;
        let mut targets: Vec<(Symbol, Target)> = Vec::new();
        for (at, renaming) in written.iter().enumerate() {
            if let Some(first) = written[..at].iter().find(|first| first.from.name == renaming.from.name) {
                let error = Diagnostic::error(renaming.from.span, format!("`{}` is renamed twice", first.from.name));
                self.report(error.label(first.from.span, "also here"));
                continue;
            }
            match self.variable_of(&body, &renaming.from) {
                Some(variable) => targets.push((renaming.from.name.clone(), self.target(renaming, variable))),
                None => complete = false,
            }
        }
        let mut interface = Interface::default();
        for (name, variable) in &body.interface {
            let name = match targets.iter().find(|(from, _)| from == name) {
                Some((_, Target::Place(_))) => continue,
                Some((_, Target::Variable(new))) => new,
                None => name,
            };
            if let Some(first) = interface.insert(name.clone(), variable.clone()) {
                let at = written.iter().rfind(|renaming| renaming.to.name == *name).map_or(span, |r| r.to.span);
                let error = Diagnostic::error(at, format!("two variables would be named `{name}`"));
                self.report(error.label(first.span, "this one").label(variable.span, "and this one"));
            }
        }
        Module { interface, complete, kind: ModuleKind::Rename(targets, body), span }
    }

    fn target(&mut self, renaming: &ast::Renaming, variable: &Variable) -> Target {
        let ast::Renaming { from, to, path } = renaming;
        let Some(&id) = self.frame.shared.iter().rfind(|id| self.tables[**id].name.name == to.name) else {
            if path.is_empty() {
                return Target::Variable(to.name.clone());
            }
            let error = Diagnostic::error(to.span, format!("no enclosing WITH declares `{}`", to.name));
            self.report(error.suggest(&to.name, self.frame.shared.iter().map(|id| &*self.tables[*id].name.name)));
            return Target::Place(self.invalid(to.span));
        };
        self.tables.references.push((to.span, self.tables[id].name.span));
        let mut place = Expr { kind: ExprKind::Local(id).into(), ty: self.tables[id].ty.clone(), span: to.span };
        for step in path {
            let span = place.span.to(step.span);
            place = match self.step(&place.ty, place.span, step) {
                Some((step, ty)) => Expr { kind: ExprKind::Access(place, step).into(), ty, span },
                None => self.invalid(span),
            };
        }
        if variable.access == Access::Global && !path.is_empty() {
            self.error(place.span, format!("the global `{}` can be renamed only to a whole variable", from.name));
        }
        self.require(place.span, &place.ty, &variable.ty, Some((variable.span, "the variable that is renamed")));
        Target::Place(place)
    }

    fn with(&mut self, sections: &[(Access, Vec<ast::Typed>)], body: &ast::Module, span: Span) -> Module {
        let mut interface = Interface::default();
        let mut ids = Vec::new();
        for (access, groups) in sections {
            for group in groups {
                let ty = self.ty(&group.ty);
                for name in &group.names {
                    self.add_variable(&mut interface, name, *access, ty.clone());
                    ids.push(self.new_local(name, ty.clone()));
                }
            }
        }
        self.frame.shared.extend(&ids);
        let body = self.module(body);
        self.frame.shared.truncate(self.frame.shared.len() - ids.len());
        for (name, variable) in &body.interface {
            if let Some(added) = interface.insert(name.clone(), variable.clone()) {
                let error = Diagnostic::error(added.span, format!("the module already has a variable `{name}`"));
                self.report(error.label(variable.span, "declared here"));
            }
        }
        Module { interface, complete: body.complete, kind: ModuleKind::With(ids, body), span }
    }

    fn only_defines(&self, module: &Module) -> bool {
        match &module.kind {
            ModuleKind::Base(base) => [&base.initialization, &base.transition]
                .iter()
                .all(|rules| rules.definitions.is_empty() && rules.commands.is_empty()),
            ModuleKind::Instance(id, _) => self.only_defines(&self.tables[*id].body),
            ModuleKind::Compose(_, parts) => parts.iter().all(|part| self.only_defines(part)),
            ModuleKind::Indexed(_, _, body)
            | ModuleKind::Hide(body)
            | ModuleKind::Rename(_, body)
            | ModuleKind::With(_, body) => self.only_defines(body),
            ModuleKind::Invalid => true,
        }
    }
}
