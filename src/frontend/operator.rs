//! The operators between two operands, of which each language has some, and what they mean on exact values.
//!
//! Where a language differs, as in rounding a quotient or wrapping a sum, its own lowering says so.

use crate::ir::Term;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[rustfmt::skip]
pub enum Binary {
    Iff, Implies, Xor, Or, OrElse, And, AndThen,
    Equal, Unequal, Less, AtMost, Greater, AtLeast,
    Add, Subtract, Multiply, Divide, Div, Mod, Power,
    /// Lustre's `->`.
    Arrow,
    /// Lustre's `^`, which makes an array.
    Repeat,
}

use Binary::*;

impl Binary {
    pub fn is_logical(self) -> bool {
        matches!(self, Iff | Implies | Xor | Or | OrElse | And | AndThen)
    }

    pub fn is_comparison(self) -> bool {
        matches!(self, Equal | Unequal | Less | AtMost | Greater | AtLeast)
    }

    pub fn divides(self) -> bool {
        matches!(self, Divide | Div | Mod)
    }

    pub fn exactly(self, a: Term, b: Term) -> Term {
        match self {
            Iff | Equal => a.equals(b),
            Xor | Unequal => !a.equals(b),
            Implies => a.implies(b),
            Or | OrElse => a | b,
            And | AndThen => a & b,
            Less => a.less_than(b),
            AtMost => a.at_most(b),
            Greater => b.less_than(a),
            AtLeast => b.at_most(a),
            Add => a + b,
            Subtract => a - b,
            Multiply => a * b,
            Divide => a.quotient(b),
            Div => a.div_euclid(b),
            Mod => a.rem_euclid(b),
            Power | Arrow | Repeat => unreachable!("{self:?} is no term of its own"),
        }
    }
}
