//! The test's own syntax tree of a function block, and its text. Every operand has its operator's type.

use std::fmt::{self, Display, Formatter};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Type {
    pub name: &'static str,
    pub width: u32,
    pub signed: bool,
}

const fn ty(name: &'static str, width: u32, signed: bool) -> Type {
    Type { name, width, signed }
}

pub const BOOL: Type = ty("BOOL", 1, false);
pub const INT: Type = ty("INT", 16, true);
pub const TIME: Type = ty("TIME", 32, true);
/// A value of this type is its bit pattern.
pub const REAL: Type = ty("REAL", 32, false);
#[rustfmt::skip]
pub const INTEGERS: [Type; 12] = [
    ty("SINT", 8, true), INT, ty("DINT", 32, true), ty("LINT", 64, true),
    ty("USINT", 8, false), ty("UINT", 16, false), ty("UDINT", 32, false), ty("ULINT", 64, false),
    ty("BYTE", 8, false), ty("WORD", 16, false), ty("DWORD", 32, false), ty("LWORD", 64, false),
];
pub const TIMERS: [&str; 3] = ["TON", "TOF", "TP"];
/// The array `a` has this many elements, from the index -1.
pub const ELEMENTS: usize = 4;

impl Type {
    pub fn wrap(self, value: i128) -> i128 {
        let unused = 128 - self.width;
        if self.signed { (value << unused) >> unused } else { ((value as u128) << unused >> unused) as i128 }
    }

    pub fn is_integer(self) -> bool {
        INTEGERS.contains(&self)
    }
}

#[derive(Clone, Debug)]
pub enum Place {
    Variable(usize),
    Element(Box<Expr>),
    Bit(Box<Place>, u32),
}

#[derive(Clone, Debug)]
pub enum Expr {
    Constant(Type, i128),
    Read(Place),
    /// By its spelling, with the type of its operands. A comparison may have two different integer types.
    Infix(&'static str, Type, Box<[Expr; 2]>),
    /// `NOT`, `-` and the standard functions, with the type of the result.
    Function(&'static str, Type, Vec<Expr>),
    Convert(Type, Type, Box<Expr>),
}

#[derive(Clone, Debug)]
pub enum Statement {
    Assign(Place, Expr),
    If(Vec<(Expr, Vec<Statement>)>, Vec<Statement>),
    Case(Type, Expr, Vec<(i128, i128, Vec<Statement>)>, Vec<Statement>),
    /// The counter, the start, the end and the step.
    For(usize, Expr, Expr, i128, Vec<Statement>),
    /// Counts its rounds in the counter, and makes at most three. True for `REPEAT`, false for `WHILE`.
    Loop(bool, usize, Expr, Vec<Statement>),
    Jump(&'static str),
    /// Calls one of `TIMERS` with `IN` and `PT`, and writes `Q` and `ET` to these variables.
    Timer(usize, [Expr; 2], [usize; 2]),
    /// Calls the inner block: sets one of its inputs, and copies one of its outputs to the variable of that number.
    Call(usize, Expr, usize),
}

/// `Outer` has an instance of `Inner`. Both have the same variables: `v0`, `v1` and so on, the inputs first.
pub struct Program {
    pub variables: Vec<(Type, i128)>,
    pub inputs: usize,
    pub element: Type,
    pub outer: Vec<Statement>,
    pub inner: Vec<Statement>,
}

impl Display for Place {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Place::Variable(number) => write!(f, "v{number}"),
            Place::Element(index) => write!(f, "a[{index}]"),
            Place::Bit(whole, bit) => write!(f, "{whole}.%X{bit}"),
        }
    }
}

impl Display for Expr {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Expr::Constant(TIME, value) => write!(f, "T#{value}ms"),
            Expr::Constant(REAL, bits) => write!(f, "REAL#{:e}", f32::from_bits(*bits as u32)),
            Expr::Constant(ty, value) => write!(f, "{}#{value}", ty.name),
            Expr::Read(place) => place.fmt(f),
            Expr::Infix(operator, _, operands) => write!(f, "({} {operator} {})", operands[0], operands[1]),
            Expr::Function(name, _, operands) => {
                write!(f, "{name}({})", operands.iter().map(Expr::to_string).collect::<Vec<_>>().join(", "))
            }
            Expr::Convert(from, to, value) => write!(f, "{}_TO_{}({value})", from.name, to.name),
        }
    }
}

fn block(statements: &[Statement]) -> String {
    statements.iter().map(|statement| format!("{statement};\n")).collect()
}

impl Display for Statement {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Statement::Assign(place, value) => write!(f, "{place} := {value}"),
            Statement::If(arms, otherwise) => {
                let arms: Vec<String> =
                    arms.iter().map(|(test, body)| format!("IF {test} THEN\n{}", block(body))).collect();
                write!(f, "{}ELSE\n{}END_IF", arms.join("ELS"), block(otherwise))
            }
            Statement::Case(ty, selector, arms, otherwise) => {
                let label = |value: &i128| Expr::Constant(*ty, *value);
                let arms =
                    arms.iter().map(|(low, high, body)| format!("{}..{}:\n{}", label(low), label(high), block(body)));
                write!(f, "CASE {selector} OF\n{}ELSE\n{}END_CASE", arms.collect::<String>(), block(otherwise))
            }
            Statement::For(counter, from, to, by, body) => {
                write!(f, "FOR v{counter} := {from} TO {to} BY {by} DO\n{}END_FOR", block(body))
            }
            Statement::Loop(is_repeat, counter, test, body) => {
                let (count, test) =
                    (format!("v{counter} += 1;\n{}", block(body)), format!("{test} AND v{counter} < 3"));
                write!(f, "v{counter} := 0; ")?;
                if *is_repeat {
                    write!(f, "REPEAT {count}UNTIL NOT ({test}) END_REPEAT")
                } else {
                    write!(f, "WHILE {test} DO {count}END_WHILE")
                }
            }
            Statement::Jump(keyword) => f.write_str(keyword),
            Statement::Timer(kind, [on, preset], [q, et]) => {
                write!(f, "t{kind}(IN := {on}, PT := {preset}, Q => v{q}, ET => v{et})")
            }
            Statement::Call(input, value, output) => write!(f, "inner(v{input} := {value}, v{output} => v{output})"),
        }
    }
}

impl Display for Program {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (name, body, instance) in [("Inner", &self.inner, ""), ("Outer", &self.outer, "inner : Inner;")] {
            writeln!(f, "FUNCTION_BLOCK {name}")?;
            for (number, (ty, initial)) in self.variables.iter().enumerate() {
                let section = if number < self.inputs { "VAR_INPUT" } else { "VAR_OUTPUT" };
                writeln!(f, "{section} v{number} : {} := {}; END_VAR", ty.name, Expr::Constant(*ty, *initial))?;
            }
            writeln!(
                f,
                "VAR a : ARRAY[-1..2] OF {}; t0 : TON; t1 : TOF; t2 : TP; {instance} END_VAR",
                self.element.name
            )?;
            writeln!(f, "{}END_FUNCTION_BLOCK", block(body))?;
        }
        Ok(())
    }
}
