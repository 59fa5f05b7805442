//! The syntax tree of a Lustre file.

use std::rc::Rc;

use crate::diagnostic::Span;
pub use crate::frontend::operator::Binary;
pub use crate::frontend::parsing::Ident;
use crate::ir::{Number, Set};

#[derive(Debug, Default)]
pub struct Declarations {
    pub types: Vec<(Ident, TypeDefinition)>,
    pub constants: Vec<Constant>,
    pub nodes: Vec<Node>,
    /// Names in text that a syntax error hid. They may well be declared or defined there.
    pub skipped: Set<Rc<str>>,
}

#[derive(Debug)]
pub enum TypeDefinition {
    Alias(TypeExpr),
    Record(Vec<Group>),
    Enumeration(Vec<Ident>),
}

#[derive(Debug)]
pub struct TypeExpr {
    pub element: ElementType,
    /// Of the arrays around the element, the innermost first.
    pub lengths: Vec<Expr>,
    pub span: Span,
}

#[derive(Debug)]
pub enum ElementType {
    Bool,
    Int,
    Real,
    /// An end that is absent is written `*`.
    Subrange(Option<Expr>, Option<Expr>),
    Named(Ident),
}

/// Names of one type.
#[derive(Debug)]
pub struct Group {
    pub names: Vec<Ident>,
    pub ty: TypeExpr,
}

/// It has a type, a value or both.
#[derive(Debug)]
pub struct Constant {
    pub name: Ident,
    pub ty: Option<TypeExpr>,
    pub value: Option<Expr>,
}

#[derive(Debug)]
pub struct Node {
    pub name: Ident,
    pub is_function: bool,
    pub inputs: Vec<Group>,
    pub outputs: Vec<Group>,
    pub body: Option<Body>,
}

#[derive(Debug)]
pub struct Body {
    pub locals: Locals,
    pub statements: Vec<Statement>,
    /// The `tel`.
    pub end: Span,
}

#[derive(Debug, Default)]
pub struct Locals {
    pub streams: Vec<Group>,
    pub constants: Vec<Constant>,
}

#[derive(Debug)]
pub enum Statement {
    Equation(Vec<Ident>, Expr),
    Assert(Expr),
    Property(Ident, Expr),
    Main(Span),
}

#[derive(Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
    /// The height of the tree, which the parser keeps within `MAX_NESTING`.
    pub depth: usize,
}

#[derive(Debug)]
pub enum ExprKind {
    /// An error has been reported for it.
    Invalid,
    Name(Ident),
    Bool(bool),
    Integer(Number),
    Real(Number),
    Unary(Unary, Box<Expr>),
    Binary(Binary, Box<[Expr; 2]>),
    If(Box<[Expr; 3]>),
    Call(Ident, Vec<Expr>),
    /// Never of one part.
    Tuple(Vec<Expr>),
    Array(Vec<Expr>),
    Record(Ident, Vec<(Ident, Expr)>),
    Select(Box<Expr>, Selector),
    Update(Box<Expr>, Selector, Box<Expr>),
}

#[derive(Debug)]
pub enum Selector {
    Field(Ident),
    Index(Box<Expr>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unary {
    Not,
    Minus,
    Pre,
}

impl Node {
    pub fn statements(&self) -> impl Iterator<Item = &Statement> {
        self.body.iter().flat_map(|body| &body.statements)
    }
}

impl ExprKind {
    /// The greatest depth among the operands.
    pub fn inner_depth(&self) -> usize {
        let deepest = |parts: &[Expr]| parts.iter().map(|part| part.depth).max().unwrap_or(0);
        let of_selector = |selector: &Selector| if let Selector::Index(index) = selector { index.depth } else { 0 };
        match self {
            Self::Invalid | Self::Name(_) | Self::Bool(_) | Self::Integer(_) | Self::Real(_) => 0,
            Self::Unary(_, operand) => operand.depth,
            Self::Binary(_, operands) => deepest(&operands[..]),
            Self::If(parts) => deepest(&parts[..]),
            Self::Call(_, parts) | Self::Tuple(parts) | Self::Array(parts) => deepest(parts),
            Self::Record(_, fields) => fields.iter().map(|(_, value)| value.depth).max().unwrap_or(0),
            Self::Select(whole, selector) => whole.depth.max(of_selector(selector)),
            Self::Update(whole, selector, part) => whole.depth.max(of_selector(selector)).max(part.depth),
        }
    }
}
