//! Operator precedence. The grammar reads operands and operators as a flat chain, which keeps its tables small and lets
//! a loose prefix such as FORALL start any operand; this file folds the chain into a tree.

use super::ast::*;
use crate::diagnostic::Span;

/// A tree with prefix and infix operators. A higher level binds tighter.
pub trait Tree: Sized {
    type Prefix;
    type Infix;
    /// The loosest operator that the operand of `prefix` takes in.
    fn prefix_level(prefix: &Self::Prefix) -> u8;
    /// The operator's level, and the loosest operator that its right operand takes in.
    fn infix_levels(infix: &Self::Infix) -> (u8, u8);
    fn prefixed(prefix: Self::Prefix, span: Span, operand: Self) -> Self;
    fn infixed(infix: Self::Infix, left: Self, right: Self) -> Self;
}

enum Waiting<T: Tree> {
    Prefix(T::Prefix, Span),
    Infix(T, T::Infix),
}

/// The operators that still wait for their right operand.
pub struct Chain<T: Tree>(Vec<(u8, Waiting<T>)>);

impl<T: Tree> Chain<T> {
    pub fn new() -> Self {
        Self(Vec::new())
    }

    pub fn prefix(mut self, prefix: T::Prefix, span: Span) -> Self {
        self.0.push((T::prefix_level(&prefix), Waiting::Prefix(prefix, span)));
        self
    }

    pub fn infix(mut self, operand: T, infix: T::Infix) -> Self {
        let (level, right_level) = T::infix_levels(&infix);
        let left = self.fold(operand, level);
        self.0.push((right_level, Waiting::Infix(left, infix)));
        self
    }

    pub fn finish(mut self, operand: T) -> T {
        self.fold(operand, 0)
    }

    fn fold(&mut self, mut operand: T, level: u8) -> T {
        while let Some((_, waiting)) = self.0.pop_if(|(takes, _)| *takes > level) {
            operand = match waiting {
                Waiting::Prefix(prefix, span) => T::prefixed(prefix, span, operand),
                Waiting::Infix(left, infix) => T::infixed(infix, left, operand),
            };
        }
        operand
    }
}

pub enum Prefix {
    Not,
    Negate,
    Bind(Binding, Vec<Typed>),
    Let(Vec<(Typed, Expr)>),
}

pub enum Infix {
    Binary(Operator),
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
        use Operator::*;
        let level = match infix {
            Infix::Binary(Iff) => 1,
            Infix::Binary(Implies) => return (2, 2),
            Infix::Binary(Xor) => 3,
            Infix::Binary(Or) => 4,
            Infix::Binary(And) => 5,
            Infix::Binary(Equal | Unequal | Less | LessOrEqual | Greater | GreaterOrEqual) => 6,
            Infix::Update(_) => 7,
            Infix::Binary(Add | Subtract) => 8,
            Infix::Binary(Multiply | Divide | Div | Mod) => 9,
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
