//! Operator precedence.
//!
//! A grammar reads operands and operators as a flat chain, which keeps its tables small and lets a loose prefix start
//! any operand. `Chain` folds that into a tree.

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
