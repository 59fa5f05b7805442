//! The syntax tree of the random models. It shares nothing with saltus's own: only printed text passes between them.

use std::rc::Rc;

use super::value::{Name, Shape, Ty, Type, Value};

#[derive(Clone)]
pub enum Expr {
    /// A Boolean, a number or an enumeration element.
    Literal(Value),
    Name(Name),
    Next(Name),
    /// Text that means the same as the expression, such as a defined constant or a library call.
    Spelled(String, Box<Expr>),
    Not(Box<Expr>),
    Negate(Box<Expr>),
    Binary(Op, Box<[Expr; 2]>),
    If(Box<[Expr; 3]>),
    Bind(Binder, Name, Ty, Box<Expr>),
    Let(Vec<(Name, Ty, Expr)>, Box<Expr>),
    Tuple(Vec<Expr>),
    Record(Vec<(Name, Expr)>),
    List(Vec<Expr>),
    /// A set and a candidate.
    Member(Box<[Expr; 2]>),
    Select(Box<Expr>, Box<Step>),
    Update(Box<Expr>, Vec<Step>, Box<Expr>),
    Call(Name, Vec<Expr>),
    Construct(Name, Vec<Expr>),
    Is(Name, Box<Expr>),
    /// An accessor and the position of its field.
    Access(Name, usize, Box<Expr>),
    Temporal(&'static str, Vec<Expr>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Op {
    Iff,
    Implies,
    Xor,
    Or,
    And,
    Equal,
    Differ,
    Less,
    AtMost,
    Greater,
    AtLeast,
    Add,
    Subtract,
    Multiply,
    Divide,
    Div,
    Mod,
    Min,
    Max,
}

#[derive(Clone, Copy)]
pub enum Binder {
    Forall,
    Exists,
    Lambda,
    Array,
    Set,
}

#[derive(Clone)]
pub enum Step {
    /// A record's field or a tuple's position.
    Dot(Value),
    Index(Expr),
    Apply(Expr),
}

impl Expr {
    pub fn integer(n: i64) -> Self {
        Self::Literal(Value::integer(n))
    }

    pub fn op(self, op: Op, right: Self) -> Self {
        Self::Binary(op, Box::new([self, right]))
    }

    pub fn negated(self) -> Self {
        Self::Not(Box::new(self))
    }

    pub fn choose(self, then: Self, otherwise: Self) -> Self {
        Self::If(Box::new([self, then, otherwise]))
    }

    pub fn select(self, step: Step) -> Self {
        Self::Select(Box::new(self), Box::new(step))
    }

    pub fn between(self, low: i64, high: i64) -> Self {
        Self::integer(low).op(Op::AtMost, self.clone()).op(Op::And, self.op(Op::AtMost, Self::integer(high)))
    }

    /// `IF self = key THEN value ELSIF ...`; the last case takes whatever is left.
    pub fn cases(self, cases: impl DoubleEndedIterator<Item = (Expr, Expr)>) -> Self {
        let mut cases = cases.rev();
        let (_, last) = cases.next().expect("at least one case");
        cases.fold(last, |rest, (key, value)| self.clone().op(Op::Equal, key).choose(value, rest))
    }

    /// An expression that denotes `value`.
    pub fn constant(ty: &Type, value: &Value) -> Self {
        let parts = ty.parts().into_iter().map(|(key, part)| {
            let part = Self::constant(&part, &value.entries()[&key]);
            (Self::Literal(key), part)
        });
        match (&ty.shape, value) {
            (Shape::Tuple(_), _) => Self::Tuple(parts.map(|(_, part)| part).collect()),
            (Shape::Record(fields), _) => {
                Self::Record(fields.iter().zip(parts).map(|(f, part)| (f.0, part.1)).collect())
            }
            (Shape::Array(index, _), _) => {
                let key = Name('j', 0);
                Self::Bind(Binder::Array, key, index.clone(), Box::new(Self::Name(key).cases(parts)))
            }
            (_, Value::Term(name, args)) => Self::Construct(*name, args.iter().cloned().map(Self::Literal).collect()),
            _ => Self::Literal(value.clone()),
        }
    }
}

pub struct Function {
    pub name: Name,
    pub parameters: Vec<(Name, Ty)>,
    pub result: Ty,
    pub body: Expr,
}

/// `target path = value`, or `target IN value`, under an optional `FORALL`.
pub struct Definition {
    pub forall: Option<(Name, Ty)>,
    pub target: Name,
    pub path: Vec<Step>,
    pub chooses: bool,
    pub value: Expr,
}

pub struct Command {
    pub multi: Option<(Name, Ty)>,
    pub label: Option<Name>,
    /// `None` is `ELSE`.
    pub guard: Option<Expr>,
    pub assignments: Vec<Definition>,
}

#[derive(Default)]
pub struct Section {
    pub definitions: Vec<Definition>,
    pub commands: Vec<Command>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Input,
    Output,
    Global,
    Local,
}

pub struct Base {
    pub name: Name,
    pub parameter: Option<(Name, Ty)>,
    pub variables: Vec<(Kind, Name, Ty)>,
    pub definitions: Vec<Definition>,
    pub initialization: Section,
    pub transition: Section,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Join {
    Together,
    Interleaved,
}

pub enum Module {
    Base(Rc<Base>, Option<Expr>),
    Compose(Join, Box<[Module; 2]>),
    Observe(Box<[Module; 2]>),
    Indexed(Join, Name, Ty, Box<Module>),
    /// From a name to a name, or to an element of an array that `With` declares.
    Rename(Vec<(Name, Name, Option<Expr>)>, Box<Module>),
    With(Vec<(Name, Ty)>, Box<Module>),
    /// `LOCAL x IN m` or `OUTPUT x IN m`.
    Restrict(Kind, Name, Box<Module>),
}

/// A context whose last module is called `system`.
pub struct Model {
    /// The value of the context's parameter `N`, if it has one.
    pub parameter: Option<i64>,
    /// Type declarations and defined constants, as text.
    pub declarations: Vec<String>,
    pub uninterpreted: Vec<(Name, Ty)>,
    pub functions: Vec<Rc<Function>>,
    pub bases: Vec<Rc<Base>>,
    pub system: Module,
    /// Whether it may read out of range or divide by zero, which leaves everything but its faults unspecified.
    pub hazardous: bool,
}
