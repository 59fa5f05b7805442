//! Types. A value of any type is a flat list of scalar terms, its *leaves*, in the order in which they are written.

use std::fmt;
use std::rc::Rc;

use crate::ir::{Enumeration, Interval, Number, Shape, Sort, Term, Value, Var};

#[derive(Clone, Debug)]
pub enum Type {
    Bool,
    Int(Rc<Interval>),
    Real,
    Enum(Enumeration),
    Record(Rc<Record>),
    /// Never empty.
    Array(Rc<Type>, usize),
    /// Never of one part, and no part is a tuple.
    Tuple(Rc<[Type]>),
}

#[derive(Debug)]
pub struct Record {
    pub name: Rc<str>,
    pub fields: Vec<(Rc<str>, Type)>,
}

impl Type {
    pub fn int() -> Type {
        Type::Int(Rc::new(Interval::ALL))
    }

    /// Tuples do not nest: a part that is one is spliced in.
    pub fn tuple<'a>(parts: impl IntoIterator<Item = &'a Type>) -> Type {
        let flat: Vec<Type> = parts.into_iter().flat_map(Type::components).cloned().collect();
        if let [only] = &flat[..] { only.clone() } else { Type::Tuple(flat.into()) }
    }

    pub fn components(&self) -> &[Type] {
        if let Type::Tuple(parts) = self { parts } else { std::slice::from_ref(self) }
    }

    /// Ranges are left to the search for faults.
    pub fn matches(&self, other: &Type) -> bool {
        match (self, other) {
            (Type::Bool, Type::Bool) | (Type::Int(_), Type::Int(_)) | (Type::Real, Type::Real) => true,
            (Type::Enum(a), Type::Enum(b)) => a == b,
            (Type::Record(a), Type::Record(b)) => Rc::ptr_eq(a, b),
            (Type::Array(a, m), Type::Array(b, n)) => m == n && a.matches(b),
            (Type::Tuple(a), Type::Tuple(b)) => a.len() == b.len() && a.iter().zip(&b[..]).all(|(a, b)| a.matches(b)),
            _ => false,
        }
    }

    /// The number of leaves.
    pub fn size(&self) -> usize {
        match self {
            Type::Record(record) => record.fields.iter().map(|(_, ty)| ty.size()).sum(),
            Type::Array(element, length) => element.size().saturating_mul(*length),
            Type::Tuple(parts) => parts.iter().map(Type::size).sum(),
            _ => 1,
        }
    }

    pub fn depth(&self) -> usize {
        match self {
            Type::Record(record) => 1 + record.fields.iter().map(|(_, ty)| ty.depth()).max().unwrap_or(0),
            Type::Array(element, _) => 1 + element.depth(),
            _ => 0,
        }
    }

    /// Each part with the text that selects it. A scalar has none.
    fn parts(&self) -> Vec<(String, &Type)> {
        match self {
            Type::Record(record) => record.fields.iter().map(|(name, ty)| (format!(".{name}"), ty)).collect(),
            Type::Array(element, length) => (0..*length).map(|at| (format!("[{at}]"), &**element)).collect(),
            Type::Tuple(parts) => parts.iter().enumerate().map(|(at, ty)| (format!("~{at}"), ty)).collect(),
            _ => Vec::new(),
        }
    }

    /// The path, sort and range of each leaf of a value called `name`.
    pub fn leaves(&self, name: &str) -> Vec<(String, Sort, Interval)> {
        let (sort, range) = match self {
            Type::Bool => (Sort::Bool, Interval::ALL),
            Type::Int(range) => (Sort::Int, Interval::clone(range)),
            Type::Real => (Sort::Real, Interval::ALL),
            Type::Enum(enumeration) => (Sort::Enum(*enumeration), Interval::ALL),
            _ => return self.parts().iter().flat_map(|(path, ty)| ty.leaves(&format!("{name}{path}"))).collect(),
        };
        vec![(name.to_owned(), sort, range)]
    }

    pub fn variables(&self, name: &str, rigid: bool) -> Vec<Var> {
        self.leaves(name).into_iter().map(|(path, sort, range)| Var::create(path, sort, range, rigid)).collect()
    }

    /// False, the first element, or the number nearest to zero, in every leaf.
    pub fn default_value(&self) -> Vec<Term> {
        let default = |(_, sort, range): (String, Sort, Interval)| match sort {
            Sort::Int => Term::number(range.clamp(Number::ZERO)),
            _ => Term::constant(Value::any(sort)),
        };
        self.leaves("").into_iter().map(default).collect()
    }

    pub fn shape(&self, leaves: &mut impl Iterator<Item = Term>) -> Shape {
        match self.parts() {
            parts if parts.is_empty() => Shape::Scalar(leaves.next().expect("a value has all the leaves of its type")),
            parts => Shape::Parts(parts.into_iter().map(|(path, ty)| (path, ty.shape(leaves))).collect()),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Type::Bool => f.write_str("bool"),
            Type::Int(_) => f.write_str("int"),
            Type::Real => f.write_str("real"),
            Type::Enum(enumeration) => f.write_str(enumeration.name()),
            Type::Record(record) => f.write_str(&record.name),
            Type::Array(element, length) => write!(f, "{element}[{length}]"),
            Type::Tuple(parts) => write!(f, "({})", parts.iter().map(Type::to_string).collect::<Vec<_>>().join(", ")),
        }
    }
}
