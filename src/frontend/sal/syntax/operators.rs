//! Operator precedence, by which `precedence::Chain` folds expressions and modules.

use super::ast::*;
use crate::diagnostic::Span;
use crate::frontend::precedence::Tree;

pub enum Prefix {
    Not,
    Negate,
    Bind(Binding, Vec<Typed>),
    Let(Vec<(Typed, Expr)>),
}

pub enum Infix {
    Binary(Binary),
    Update(Vec<Step>),
}

impl Tree for Expr {
    type Prefix = Prefix;
    type Infix = Infix;

    fn prefix_level(prefix: &Prefix) -> u8 {
        match prefix {
            Prefix::Bind(..) | Prefix::Let(_) => 1,
            Prefix::Not => 6,
            Prefix::Negate => 10,
        }
    }

    fn infix_levels(infix: &Infix) -> (u8, u8) {
        use Binary::*;
        let level = match infix {
            Infix::Binary(Iff) => 1,
            Infix::Binary(Implies) => return (2, 2),
            Infix::Binary(Xor) => 3,
            Infix::Binary(Or) => 4,
            Infix::Binary(And) => 5,
            Infix::Binary(Equal | Unequal | Less | AtMost | Greater | AtLeast) => 6,
            Infix::Update(_) => 7,
            Infix::Binary(Add | Subtract) => 8,
            Infix::Binary(_) => 9,
        };
        (level, level + 1)
    }

    fn prefixed(prefix: Prefix, span: Span, operand: Expr) -> Expr {
        let (span, operand) = (span.to(operand.span), Box::new(operand));
        let kind = match prefix {
            Prefix::Not => ExprKind::Not(operand),
            Prefix::Negate => ExprKind::Negate(operand),
            Prefix::Bind(binding, variables) => ExprKind::Bind(binding, variables, operand),
            Prefix::Let(bindings) => ExprKind::Let(bindings, operand),
        };
        Expr { kind, span }
    }

    fn infixed(infix: Infix, left: Expr, right: Expr) -> Expr {
        let span = left.span.to(right.span);
        let kind = match infix {
            Infix::Binary(operator) => ExprKind::Binary(operator, left.into(), right.into()),
            Infix::Update(path) => ExprKind::Update(left.into(), path, right.into()),
        };
        Expr { kind, span }
    }
}

pub enum ModulePrefix {
    Hide(Access, Vec<Ident>),
    Rename(Vec<Renaming>),
    With(Vec<(Access, Vec<Typed>)>),
    Observe(Module),
}

impl Tree for Module {
    type Prefix = ModulePrefix;
    type Infix = Composition;

    fn prefix_level(prefix: &ModulePrefix) -> u8 {
        if matches!(prefix, ModulePrefix::Observe(_)) { 3 } else { 1 }
    }

    fn infix_levels(infix: &Composition) -> (u8, u8) {
        match infix {
            Composition::Asynchronous => (1, 2),
            Composition::Synchronous => (2, 3),
        }
    }

    fn prefixed(prefix: ModulePrefix, span: Span, operand: Module) -> Module {
        let (span, operand) = (span.to(operand.span), Box::new(operand));
        let kind = match prefix {
            ModulePrefix::Hide(access, names) => ModuleKind::Hide(access, names, operand),
            ModulePrefix::Rename(renamings) => ModuleKind::Rename(renamings, operand),
            ModulePrefix::With(variables) => ModuleKind::With(variables, operand),
            ModulePrefix::Observe(observed) => ModuleKind::Observe(observed.into(), operand),
        };
        Module { kind, span }
    }

    fn infixed(infix: Composition, left: Module, right: Module) -> Module {
        Module { span: left.span.to(right.span), kind: ModuleKind::Compose(infix, left.into(), right.into()) }
    }
}
