//! SAL as it was written. Types are expressions here, because only the checker can tell which of the two a context's
//! actual parameter is.

use std::rc::Rc;

use crate::diagnostic::Span;
pub use crate::frontend::operator::Binary;
pub use crate::frontend::parsing::Ident;
use crate::ir::{Number, Set};

pub type Symbol = Rc<str>;

#[derive(Debug, Default)]
pub struct Context {
    pub name: Option<Ident>,
    pub parameters: Vec<Parameter>,
    pub declarations: Vec<Declaration>,
    /// The closing `END`.
    pub end: Option<Span>,
    /// Names in text that did not parse. It may have declared them, so they are never reported as unknown.
    pub skipped: Set<Symbol>,
}

#[derive(Debug)]
pub struct Parameter {
    pub name: Ident,
    /// Absent for a type parameter.
    pub ty: Option<Rc<Expr>>,
}

/// `a, b : T`
#[derive(Debug)]
pub struct Typed {
    pub names: Vec<Ident>,
    pub ty: Expr,
}

#[derive(Debug)]
pub enum Declaration {
    Type(Ident, TypeDefinition),
    Constant { name: Ident, parameters: Vec<Typed>, ty: Expr, value: Option<Expr> },
    Module { name: Ident, parameters: Vec<Typed>, body: Module },
    Context(Ident, Instance),
    Assertion { name: Ident, module: Module, claim: Claim },
    Import(Instance, Vec<(Ident, Ident)>),
}

#[derive(Debug)]
pub enum Claim {
    Formula(Expr),
    Implements(Module),
}

#[derive(Debug)]
pub enum TypeDefinition {
    Uninterpreted,
    /// An enumeration is a `SetOf` expression.
    Type(Expr),
    Datatype(Vec<(Ident, Vec<Typed>)>),
    Symmetric {
        size: Expr,
        ring: bool,
    },
}

#[derive(Debug)]
pub struct Instance {
    pub context: Ident,
    pub actuals: Vec<Expr>,
    pub span: Span,
}

#[derive(Debug)]
pub struct Name {
    pub instance: Option<Box<Instance>>,
    pub ident: Ident,
}

#[derive(Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Debug)]
pub enum ExprKind {
    Name(Name),
    Next(Ident),
    Numeral(Number),
    Decimal(Number),
    String,
    Tuple(Vec<Expr>),
    Record(Vec<(Ident, Expr)>),
    /// `{x : T | p}`, a set or a subtype.
    Comprehension(Box<Typed>, Box<Expr>),
    SetOf(Vec<Expr>),
    If(Vec<(Expr, Expr)>, Box<Expr>),
    Bind(Binding, Vec<Typed>, Box<Expr>),
    Let(Vec<(Typed, Expr)>, Box<Expr>),
    Access(Box<Expr>, Step),
    Update(Box<Expr>, Vec<Step>, Box<Expr>),
    Not(Box<Expr>),
    Negate(Box<Expr>),
    Binary(Binary, Box<Expr>, Box<Expr>),
    /// `INIT_PRED` speaks of one state and `TRANS_PRED` of two.
    ModulePredicate {
        states: usize,
        module: Box<Module>,
    },
    RangeType(Box<Expr>, Box<Expr>),
    FunctionType(Box<Expr>, Box<Expr>),
    TupleType(Vec<Expr>),
    RecordType(Vec<(Ident, Expr)>),
    StateType(Box<Module>),
    /// Text that did not parse, which has been reported.
    Invalid,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binding {
    Forall,
    Exists,
    Lambda,
    Array,
}

#[derive(Debug)]
pub struct Step {
    pub kind: StepKind,
    pub span: Span,
}

#[derive(Debug)]
pub enum StepKind {
    /// `[i]` or `(x, y)`
    Apply(Vec<Expr>),
    /// `[a, b]`, which only a temporal operator takes.
    Bounds(Vec<Expr>),
    Field(Symbol),
    Position(usize),
}

#[derive(Debug)]
pub struct Module {
    pub kind: ModuleKind,
    pub span: Span,
}

#[derive(Debug)]
pub enum ModuleKind {
    Base(Vec<Section>),
    Instance(Name, Vec<Expr>),
    Compose(Composition, Box<Module>, Box<Module>),
    Indexed(Composition, Box<Typed>, Box<Module>),
    /// `LOCAL x IN m` or `OUTPUT x IN m`
    Hide(Access, Vec<Ident>, Box<Module>),
    Rename(Vec<Renaming>, Box<Module>),
    With(Vec<(Access, Vec<Typed>)>, Box<Module>),
    Observe(Box<Module>, Box<Module>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Composition {
    Synchronous,
    Asynchronous,
}

/// Who may write a state variable, and who sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Input,
    Output,
    Global,
    Local,
}

#[derive(Debug)]
pub struct Renaming {
    pub from: Ident,
    pub to: Ident,
    pub path: Vec<Step>,
}

#[derive(Debug)]
pub enum Section {
    Variables(Access, Vec<Typed>),
    Definition(Vec<Definition>),
    Initialization(Vec<Item>),
    Transition(Vec<Item>),
    Invalid,
}

#[derive(Debug)]
pub enum Item {
    Definition(Definition),
    Commands(Vec<Command>),
}

#[derive(Debug)]
pub enum Definition {
    Assign { variable: Ident, primed: bool, path: Vec<Step>, chooses: bool, value: Expr, span: Span },
    Forall(Vec<Typed>, Vec<Definition>),
}

#[derive(Debug)]
pub enum Command {
    /// ELSE has no guard.
    Guarded {
        label: Option<Ident>,
        guard: Option<Expr>,
        assignments: Vec<Definition>,
        span: Span,
    },
    Indexed(Vec<Typed>, Box<Command>),
}
