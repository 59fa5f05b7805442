//! A checked program: names are cells, every conversion is explicit, and constants are folded.

use std::rc::Rc;

use super::syntax::ast::{Binary, Jump, Literal, Name, UnitKind};
use super::types::{Record, Type};
use crate::diagnostic::Span;
use crate::ir::{OrderedSet, Term};

#[derive(Debug, Default)]
pub struct Project {
    pub units: Vec<Unit>,
    pub globals: Vec<Global>,
    /// The `//#ASSERT` comments, in the order of the source.
    pub assertions: Vec<Assertion>,
}

#[derive(Debug)]
pub struct Unit {
    pub kind: UnitKind,
    pub name: Name,
    pub variables: Rc<Record>,
    pub body: Vec<Statement>,
    pub uses: Uses,
    /// A program has one instance, which is this global.
    pub instance: Option<usize>,
    pub is_standard: bool,
    /// The closing keyword.
    pub end: Span,
}

/// What a body names directly, by index.
#[derive(Debug, Default)]
pub struct Uses {
    pub units: OrderedSet<usize>,
    pub globals: OrderedSet<usize>,
}

#[derive(Clone, Debug)]
pub struct Global {
    pub name: Name,
    pub ty: Type,
    pub initial: Rc<[Term]>,
    pub kind: GlobalKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GlobalKind {
    Memory,
    /// At a `%I` address.
    Input,
    /// At a `%Q` address.
    Output,
    /// What `TIME()` reads.
    Clock,
}

#[derive(Debug)]
pub struct Assertion {
    pub name: String,
    pub span: Span,
    pub unit: usize,
    /// An `//#ASSERT_AT_END`, which no `RETURN` skips.
    pub is_at_end: bool,
}

/// A property of the entry, read at the end of each scan.
#[derive(Debug)]
pub struct Requirement {
    pub name: String,
    pub formula: Expr,
    pub uses: Uses,
}

#[derive(Debug)]
pub struct Statement {
    pub kind: StatementKind,
    pub span: Span,
}

#[derive(Debug)]
pub enum StatementKind {
    Assign(Target, Expr),
    /// Evaluates the indices, for `Root::Located`.
    Locate(Place),
    /// Runs for its effects.
    Evaluate(Expr),
    If(Vec<(Expr, Vec<Statement>)>, Vec<Statement>),
    Case(Expr, Vec<Arm>, Vec<Statement>),
    For(Box<Count>, Vec<Statement>),
    While(Expr, Vec<Statement>),
    Repeat(Vec<Statement>, Expr),
    Jump(Jump),
    /// With its index in `Project::assertions`.
    Assert(usize, Expr),
}

#[derive(Debug)]
pub struct Arm {
    /// Closed ranges of constants.
    pub labels: Vec<(i128, i128)>,
    /// Of the labels.
    pub span: Span,
    pub body: Vec<Statement>,
}

/// All four have the counter's type.
#[derive(Debug)]
pub struct Count {
    pub counter: Place,
    pub from: Expr,
    pub to: Expr,
    pub by: Expr,
}

#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub ty: Type,
    pub span: Span,
}

impl Expr {
    /// The left side, if this is an implication.
    pub fn premise(&self) -> Option<&Expr> {
        match &self.kind {
            ExprKind::Apply(Operation::Binary(Binary::Implies), operands) => operands.first(),
            _ => None,
        }
    }
}

#[derive(Clone, Debug)]
pub enum ExprKind {
    Constant(Term),
    /// Only while it is being checked.
    Literal(Literal),
    Read(Place),
    Apply(Operation, Vec<Expr>),
    Call(Rc<Call>),
    Temporal(Tense, Option<Bounds>, Vec<Expr>),
    Invalid,
}

#[derive(Clone, Copy, Debug)]
pub enum Tense {
    Next,
    Eventually,
    Always,
    Until,
    Previous,
    Once,
    Historically,
    Since,
}

/// In milliseconds, or else in scans.
#[derive(Clone, Copy, Debug)]
pub struct Bounds {
    pub low: i128,
    pub high: i128,
    pub is_time: bool,
}

/// Operands that stand side by side have one type.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Operation {
    Binary(Binary),
    Negate,
    Not,
    /// To the type of the result.
    Convert,
    Truncate,
    /// The same bits, as a real or a bit string.
    Reinterpret,
    /// The operand, with a fault if it is outside these bounds of the named variable.
    Confine(i128, i128, Rc<str>),
    /// As many bits as the result has, from this one on.
    Part(u32),
    Abs,
    Square,
    Sqrt,
    Min,
    Max,
    /// The first operand, a Boolean or an integer from 0, picks one of the others.
    Select,
    ShiftLeft,
    ShiftRight,
    RotateLeft,
    RotateRight,
    /// A function of reals whose rounding is the vendor's, by name.
    Inexact(&'static str),
}

/// Cells in memory: those from `offset` on in the root, moved on by each index.
#[derive(Clone, Debug)]
pub struct Place {
    pub root: Root,
    pub offset: usize,
    pub indices: Vec<Index>,
    pub ty: Type,
}

#[derive(Clone, Debug)]
pub enum Root {
    /// The variables of the unit that is running.
    Own,
    /// An in-out of that unit, by its number.
    Reference(usize),
    Global(usize),
    /// The place that the last statement located or assigned to, so that its indices are not evaluated again.
    Located,
    Constant(Rc<[Term]>),
}

#[derive(Clone, Debug)]
pub struct Index {
    pub value: Expr,
    pub low: i128,
    pub length: usize,
    pub stride: usize,
}

/// What an assignment writes.
#[derive(Clone, Debug)]
pub struct Target {
    pub place: Place,
    /// The lowest bit, if only some bits are written.
    pub part: Option<u32>,
    pub ty: Type,
}

#[derive(Debug)]
pub struct Call {
    pub unit: usize,
    /// Absent for a function.
    pub instance: Option<Place>,
    /// The `EN` input.
    pub enable: Option<Expr>,
    /// Each with its offset in the callee.
    pub inputs: Vec<(usize, Expr)>,
    /// In the order of the callee's in-outs.
    pub references: Vec<Place>,
    /// Each value is read in the callee, and each target is the caller's.
    pub outputs: Vec<(Target, Expr)>,
    /// Where `ENO` goes if the call is not enabled.
    pub enabled: Option<Target>,
    /// The offset of a function's result.
    pub result: Option<usize>,
}

impl Place {
    pub fn whole(root: Root, ty: Type) -> Place {
        Place { root, offset: 0, indices: Vec::new(), ty }
    }
}

impl Expr {
    pub fn constant(value: Term, ty: Type, span: Span) -> Expr {
        Expr { kind: ExprKind::Constant(value), ty, span }
    }

    pub fn invalid(span: Span) -> Expr {
        Expr { kind: ExprKind::Invalid, ty: Type::Invalid, span }
    }

    pub fn as_constant(&self) -> Option<Term> {
        match self.kind {
            ExprKind::Constant(value) => Some(value),
            _ => None,
        }
    }
}
