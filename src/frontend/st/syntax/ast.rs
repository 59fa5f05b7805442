//! The syntax tree. It keeps names as they are written; `Name::key` is what makes letter case irrelevant.

use std::rc::Rc;

use crate::diagnostic::Span;
pub use crate::frontend::operator::Binary;
use crate::ir::Set;

#[derive(Clone, Debug)]
pub struct Name {
    /// Without `#` and quotes.
    pub text: Rc<str>,
    pub marking: Marking,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Marking {
    Plain,
    /// `#name`, which is never global.
    Local,
    /// `"name"`, which is global if there is such a global.
    Quoted,
}

impl Name {
    pub fn key(&self) -> String {
        self.text.to_uppercase()
    }
}

#[derive(Debug, Default)]
pub struct File {
    pub units: Vec<Unit>,
    pub types: Vec<Declaration>,
    pub globals: Vec<Section>,
    pub data_blocks: Vec<DataBlock>,
    /// The keys of names in text that a syntax error made the parser skip. They may have been declared there.
    pub skipped: Set<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnitKind {
    Function,
    Block,
    Program,
}

#[derive(Debug)]
pub struct Unit {
    pub kind: UnitKind,
    pub name: Name,
    pub result: Option<Type>,
    pub sections: Vec<Section>,
    pub body: Vec<Statement>,
    /// The closing keyword.
    pub end: Span,
}

#[derive(Debug)]
pub struct DataBlock {
    pub name: Name,
    pub ty: Type,
    /// Assignments that override initial values.
    pub body: Vec<Statement>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    Input,
    Output,
    InOut,
    Static,
    Temporary,
    External,
    Global,
}

#[derive(Debug)]
pub struct Section {
    pub storage: Storage,
    pub constant: bool,
    pub declarations: Vec<Declaration>,
}

#[derive(Clone, Debug)]
pub struct Declaration {
    pub name: Name,
    /// What follows `AT`.
    pub location: Option<Name>,
    pub ty: Rc<Type>,
    /// True for `R_EDGE`, false for `F_EDGE`.
    pub edge: Option<bool>,
    pub initial: Option<Rc<Expr>>,
}

#[derive(Debug)]
pub struct Type {
    pub kind: TypeKind,
    pub span: Span,
}

#[derive(Debug)]
pub enum TypeKind {
    Named(Name),
    Subrange(Name, Range),
    Array(Vec<Range>, Box<Type>),
    Struct(Vec<Declaration>),
    /// The values, and the integer type that holds them.
    Enumeration(Vec<(Name, Option<Expr>)>, Option<Name>),
    /// The type of a constant's value.
    OfValue,
    /// Already reported.
    Invalid,
}

/// `low..high`, or one value.
#[derive(Debug)]
pub struct Range {
    pub low: Expr,
    pub high: Option<Expr>,
}

#[derive(Debug)]
pub struct Statement {
    pub kind: StatementKind,
    pub span: Span,
}

#[derive(Debug)]
pub enum StatementKind {
    /// `a := b := value`, with the targets from right to left.
    Assign(Vec<Expr>, Expr),
    /// `target += value`.
    Update(Expr, Binary, Expr),
    Call(Expr),
    If(Vec<(Expr, Vec<Statement>)>, Vec<Statement>),
    Case(Expr, Vec<(Vec<Range>, Vec<Statement>)>, Vec<Statement>),
    For(Box<Count>, Vec<Statement>),
    While(Expr, Vec<Statement>),
    Repeat(Vec<Statement>, Expr),
    Jump(Jump),
    /// With whether it is an `//#ASSERT_AT_END`.
    Assert(Expr, Option<Name>, bool),
}

#[derive(Debug)]
pub struct Count {
    pub counter: Expr,
    pub from: Expr,
    pub to: Expr,
    pub by: Option<Expr>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Jump {
    Exit,
    Continue,
    Return,
}

#[derive(Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Debug)]
pub enum ExprKind {
    Literal(Literal),
    Bool(bool),
    Milliseconds(i128),
    /// `INT#5` or `Colour#Red`.
    Typed(Name, Box<Expr>),
    /// Also a direct address, such as `%IX0.1`.
    Name(Name),
    Field(Box<Expr>, Name),
    /// `w.3` or `w.%B1`: the part of this many bits with this number.
    Part(Box<Expr>, u32, u32),
    Index(Box<Expr>, Vec<Expr>),
    Call(Box<Expr>, Vec<Argument>),
    Negate(Box<Expr>),
    Not(Box<Expr>),
    Binary(Binary, Box<Expr>, Box<Expr>),
    /// `[a, b]`, only as an initial value.
    Elements(Vec<Expr>),
    /// `3(a, b)`, only among elements.
    Repeated(Box<Expr>, Vec<Expr>),
    /// `(f := a, g := b)`, only as an initial value.
    Fields(Vec<Argument>),
    /// Already reported.
    Invalid,
}

/// A number that takes its type from where it stands.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Literal {
    Decimal(i128),
    /// Written in base 2, 8 or 16, so it may stand for a negative number of a signed type.
    Pattern(i128),
    /// Rounded once to each precision.
    Real(f32, f64),
}

#[derive(Debug)]
pub struct Argument {
    pub name: Option<Name>,
    /// `name => value`.
    pub is_output: bool,
    pub value: Expr,
}
