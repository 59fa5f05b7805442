//! Types, and how each is laid out as a row of cells. A cell holds one scalar.

use std::fmt;
use std::rc::Rc;

use super::syntax::ast::{Name, Storage};
use crate::ir::{Float, Interval, Notation, OrderedMap, Sign, Term};

/// Cells in one type, and in all of a program's variables.
pub const MAX_CELLS: usize = 1 << 18;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Family {
    Number,
    BitString,
    /// Milliseconds.
    Time,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Integer {
    pub width: u32,
    pub sign: Sign,
    pub family: Family,
}

impl Integer {
    pub const INT: Integer = Integer::signed(16);
    pub const DINT: Integer = Integer::signed(32);
    pub const TIME: Integer = Integer { family: Family::Time, ..Integer::DINT };

    pub const fn signed(width: u32) -> Integer {
        Integer { width, sign: Sign::Signed, family: Family::Number }
    }

    pub const fn unsigned(width: u32) -> Integer {
        Integer { width, sign: Sign::Unsigned, family: Family::Number }
    }

    pub const fn bit_string(width: u32) -> Integer {
        Integer { width, sign: Sign::Unsigned, family: Family::BitString }
    }

    pub fn is_signed(self) -> bool {
        self.sign == Sign::Signed
    }

    pub fn least(self) -> i128 {
        if self.is_signed() { -(1 << (self.width - 1)) } else { 0 }
    }

    pub fn greatest(self) -> i128 {
        self.least() + (1 << self.width) - 1
    }

    pub fn range(self) -> Interval {
        Interval::new(self.least(), self.greatest())
    }

    pub fn holds(self, value: i128) -> bool {
        (self.least()..=self.greatest()).contains(&value)
    }

    pub fn includes(self, other: Integer) -> bool {
        self.holds(other.least()) && self.holds(other.greatest())
    }

    pub fn wrap(self, value: i128) -> i128 {
        (value - self.least()).rem_euclid(1 << self.width) + self.least()
    }
}

/// What arithmetic knows of a type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    Bool,
    Integer(Integer),
    Real(Float),
}

#[rustfmt::skip]
const ELEMENTARY: [(&str, Scalar); 16] = [
    ("BOOL", Scalar::Bool), ("REAL", Scalar::Real(Float::SINGLE)), ("LREAL", Scalar::Real(Float::DOUBLE)),
    ("SINT", Scalar::Integer(Integer::signed(8))), ("INT", Scalar::Integer(Integer::INT)),
    ("DINT", Scalar::Integer(Integer::DINT)), ("LINT", Scalar::Integer(Integer::signed(64))),
    ("USINT", Scalar::Integer(Integer::unsigned(8))), ("UINT", Scalar::Integer(Integer::unsigned(16))),
    ("UDINT", Scalar::Integer(Integer::unsigned(32))), ("ULINT", Scalar::Integer(Integer::unsigned(64))),
    ("BYTE", Scalar::Integer(Integer::bit_string(8))), ("WORD", Scalar::Integer(Integer::bit_string(16))),
    ("DWORD", Scalar::Integer(Integer::bit_string(32))), ("LWORD", Scalar::Integer(Integer::bit_string(64))),
    ("TIME", Scalar::Integer(Integer::TIME)),
];

impl Scalar {
    /// By its name in capitals. `SAFEBOOL` and its kin are the plain types.
    pub fn named(key: &str) -> Option<Scalar> {
        let key = key.strip_prefix("SAFE").unwrap_or(key);
        ELEMENTARY.iter().find(|(name, _)| *name == key).map(|(_, scalar)| *scalar)
    }

    pub fn names() -> impl Iterator<Item = &'static str> {
        ELEMENTARY.iter().map(|(name, _)| *name)
    }

    pub fn name(self) -> &'static str {
        ELEMENTARY.iter().find(|(_, scalar)| *scalar == self).map_or("an integer", |(name, _)| name)
    }

    pub fn zero(self) -> Term {
        match self {
            Scalar::Bool => Term::bool(false),
            Scalar::Integer(_) => Term::number(0),
            Scalar::Real(float) => float.constant(0.0),
        }
    }

    pub fn notation(self) -> Option<Notation> {
        match self {
            Scalar::Bool => None,
            Scalar::Real(_) => Some(Notation::Float),
            Scalar::Integer(Integer { family: Family::BitString, .. }) => Some(Notation::Hex),
            Scalar::Integer(Integer { family: Family::Time, .. }) => Some(Notation::Duration),
            Scalar::Integer(Integer { sign, .. }) => Some(Notation::Decimal(sign)),
        }
    }
}

#[derive(Clone, Debug)]
pub enum Type {
    Scalar(Scalar),
    Subrange(Integer, i128, i128),
    Enumeration(Rc<Enumerated>),
    /// A `TIME` that grows by the cycle time before each scan, up to its greatest value. Only timers have one.
    Stopwatch,
    /// Of one dimension; further ones are in the element.
    Array(Rc<Array>),
    /// A structure, or an instance of a unit.
    Record(Rc<Record>),
    /// Of a number that has not yet been given a type.
    Literal,
    /// Of a formula that speaks of other scans.
    Temporal,
    Void,
    /// Already reported.
    Invalid,
}

#[derive(Debug)]
pub struct Enumerated {
    pub name: Option<Rc<str>>,
    pub base: Integer,
    /// By key.
    pub values: OrderedMap<String, (Rc<str>, i128)>,
}

#[derive(Debug)]
pub struct Array {
    pub low: i128,
    pub length: usize,
    pub element: Type,
    pub size: usize,
}

#[derive(Debug, Default)]
pub struct Record {
    pub name: Option<Rc<str>>,
    /// The index of the unit whose variables these are.
    pub unit: Option<usize>,
    /// By key.
    pub fields: OrderedMap<String, Field>,
    pub initial: Vec<Term>,
}

#[derive(Clone, Debug)]
pub struct Field {
    pub name: Name,
    pub ty: Type,
    pub storage: Storage,
    /// The first cell. An in-out has no cells: this is its number among the in-outs.
    pub offset: usize,
    /// For an input with `R_EDGE` (true) or `F_EDGE`. The next cell holds its value at the last call.
    pub edge: Option<bool>,
    /// Not in the source, so not in traces.
    pub is_implicit: bool,
    /// Declared `AT %I*`.
    pub is_process_input: bool,
}

impl Field {
    pub fn cells(&self) -> std::ops::Range<usize> {
        self.offset..self.offset + self.ty.size()
    }
}

impl Record {
    pub fn stored(&self, storage: Storage) -> impl Iterator<Item = &Field> {
        self.fields.values().filter(move |field| field.storage == storage)
    }
}

impl From<Integer> for Type {
    fn from(integer: Integer) -> Type {
        Type::Scalar(Scalar::Integer(integer))
    }
}

impl Type {
    pub const BOOL: Type = Type::Scalar(Scalar::Bool);

    pub fn scalar(&self) -> Option<Scalar> {
        match self {
            Type::Scalar(scalar) => Some(*scalar),
            Type::Subrange(base, ..) => Some(Scalar::Integer(*base)),
            Type::Enumeration(enumerated) => Some(Scalar::Integer(enumerated.base)),
            Type::Stopwatch => Some(Scalar::Integer(Integer::TIME)),
            _ => None,
        }
    }

    pub fn integer(&self) -> Option<Integer> {
        match self.scalar()? {
            Scalar::Integer(integer) => Some(integer),
            _ => None,
        }
    }

    pub fn is_bool(&self) -> bool {
        self.scalar() == Some(Scalar::Bool)
    }

    pub fn is_invalid(&self) -> bool {
        matches!(self, Type::Invalid)
    }

    pub fn size(&self) -> usize {
        match self {
            Type::Array(array) => array.size,
            Type::Record(record) => record.initial.len(),
            Type::Void => 0,
            _ => 1,
        }
    }

    /// Whether a value of one can be copied, cell by cell, into the other.
    pub fn same(&self, other: &Type) -> bool {
        match (self, other) {
            (Type::Invalid, _) | (_, Type::Invalid) => true,
            (Type::Scalar(left), Type::Scalar(right)) => left == right,
            (Type::Subrange(a, b, c), Type::Subrange(x, y, z)) => (a, b, c) == (x, y, z),
            (Type::Enumeration(left), Type::Enumeration(right)) => Rc::ptr_eq(left, right),
            (Type::Array(left), Type::Array(right)) => left.length == right.length && left.element.same(&right.element),
            (Type::Record(left), Type::Record(right)) if Rc::ptr_eq(left, right) => true,
            (Type::Record(left), Type::Record(right)) => {
                (left.name.is_none() || right.name.is_none())
                    && left.unit == right.unit
                    && left.fields.len() == right.fields.len()
                    && left.fields.values().zip(right.fields.values()).all(|(a, b)| a.ty.same(&b.ty))
            }
            _ => false,
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Type::Scalar(scalar) => f.write_str(scalar.name()),
            Type::Subrange(base, low, high) => write!(f, "{}({low}..{high})", Type::from(*base)),
            Type::Enumeration(enumerated) => f.write_str(enumerated.name.as_deref().unwrap_or("(...)")),
            Type::Stopwatch => f.write_str("TIME"),
            Type::Array(array) => {
                write!(f, "ARRAY[{}..{}] OF {}", array.low, array.low + array.length as i128 - 1, array.element)
            }
            Type::Record(record) => f.write_str(record.name.as_deref().unwrap_or("STRUCT")),
            Type::Literal => f.write_str("ANY_NUM"),
            Type::Temporal => f.write_str("temporal formula"),
            Type::Void | Type::Invalid => f.write_str("VOID"),
        }
    }
}
