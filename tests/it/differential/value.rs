//! The values and types of the random models.
//!
//! Tuples, records, arrays, functions and sets are all finite maps, so one rule selects from and updates them all.

use std::collections::BTreeMap;
use std::rc::Rc;

use num_rational::Rational64;

/// An identifier such as `v3`. A state variable's equations read new values only of variables with a lower number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Name(pub char, pub usize);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Value {
    Bool(bool),
    Number(Rational64),
    /// An enumeration element, a constructor with its arguments, or the key of a record field.
    Term(Name, Rc<[Value]>),
    Map(Rc<BTreeMap<Value, Value>>),
}

impl Value {
    pub fn integer(n: i64) -> Self {
        Self::Number(n.into())
    }

    pub fn symbol(name: Name) -> Self {
        Self::Term(name, [].into())
    }

    pub fn map(entries: impl IntoIterator<Item = (Value, Value)>) -> Self {
        Self::Map(Rc::new(entries.into_iter().collect()))
    }

    pub fn is_true(&self) -> bool {
        let Self::Bool(truth) = self else { panic!("{self:?} is not a Boolean") };
        *truth
    }

    pub fn number(&self) -> Rational64 {
        let Self::Number(number) = self else { panic!("{self:?} is not a number") };
        *number
    }

    pub fn entries(&self) -> &BTreeMap<Value, Value> {
        let Self::Map(entries) = self else { panic!("{self:?} is not a map") };
        entries
    }

    /// Whether the oracle's 64-bit arithmetic can go on from this value without overflow.
    pub fn is_small(&self) -> bool {
        match self {
            Self::Number(number) => number.numer().abs() <= 200 && *number.denom() <= 8,
            Self::Map(entries) => entries.values().all(Self::is_small),
            Self::Bool(_) | Self::Term(..) => true,
        }
    }
}

pub type Ty = Rc<Type>;

#[derive(Clone)]
pub struct Type {
    pub text: String,
    pub shape: Shape,
    pub extent: Extent,
    /// Every value; for a wide type, only the few that the generator aims at.
    pub values: Vec<Value>,
}

#[derive(Clone)]
pub enum Shape {
    Bool,
    Integer,
    Real,
    /// An enumeration or a datatype: each constructor with its accessors.
    Data(Vec<(Name, Vec<(Name, Ty)>)>),
    Tuple(Vec<Ty>),
    Record(Vec<(Name, Ty)>),
    Array(Ty, Ty),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    /// All the values of the shape, or of a range.
    Whole,
    /// Those that satisfy a predicate.
    Filtered,
    /// Too many to list. A number lies within the bounds; a compound value is judged by its parts.
    Wide(Option<i64>, Option<i64>),
}

impl Type {
    pub fn boolean() -> Ty {
        let values = vec![Value::Bool(false), Value::Bool(true)];
        Rc::new(Self { text: "BOOLEAN".into(), shape: Shape::Bool, extent: Extent::Whole, values })
    }

    pub fn range(low: i64, high: i64) -> Ty {
        let values = (low..=high).map(Value::integer).collect();
        Rc::new(Self { text: format!("[{low}..{high}]"), shape: Shape::Integer, extent: Extent::Whole, values })
    }

    pub fn wide(text: &str, low: Option<i64>, high: Option<i64>) -> Ty {
        let first = low.unwrap_or(-1).max(-1);
        Rc::new(Self { text: text.into(), extent: Extent::Wide(low, high), ..(*Self::range(first, first + 4)).clone() })
    }

    pub fn integer() -> Ty {
        Self::wide("INTEGER", None, None)
    }

    pub fn real() -> Ty {
        let values = (-1..=3).map(|halves| Value::Number(Rational64::new(halves, 2))).collect();
        Rc::new(Self { text: "REAL".into(), shape: Shape::Real, extent: Extent::Wide(None, None), values })
    }

    pub fn data(text: String, constructors: Vec<(Name, Vec<(Name, Ty)>)>) -> Ty {
        let terms = constructors.iter().flat_map(|(name, fields)| {
            product(fields.iter().map(|(_, ty)| &ty.values[..])).into_iter().map(|args| Value::Term(*name, args.into()))
        });
        Rc::new(Self { text, values: terms.collect(), shape: Shape::Data(constructors), extent: Extent::Whole })
    }

    /// A tuple, record or array type.
    pub fn compound(text: String, shape: Shape) -> Ty {
        let mut ty = Self { text, shape, extent: Extent::Whole, values: Vec::new() };
        let parts = ty.parts();
        let keys = || parts.iter().map(|(key, _)| key.clone());
        let rows = product(parts.iter().map(|(_, part)| &part.values[..]));
        ty.values = rows.into_iter().map(|row| Value::map(keys().zip(row))).collect();
        if parts.iter().any(|(_, part)| part.is_wide()) {
            ty.extent = Extent::Wide(None, None);
        }
        Rc::new(ty)
    }

    pub fn array(index: &Ty, element: &Ty) -> Ty {
        let text = format!("ARRAY {} OF {}", index.text, element.text);
        Self::compound(text, Shape::Array(index.clone(), element.clone()))
    }

    /// The same type under another spelling.
    pub fn spelled(&self, text: String) -> Ty {
        Rc::new(Self { text, ..self.clone() })
    }

    /// The key and type of each part of a compound type.
    pub fn parts(&self) -> Vec<(Value, Ty)> {
        match &self.shape {
            Shape::Tuple(parts) => (1..).map(Value::integer).zip(parts.iter().cloned()).collect(),
            Shape::Record(fields) => fields.iter().map(|(name, ty)| (Value::symbol(*name), ty.clone())).collect(),
            Shape::Array(index, element) => index.values.iter().map(|key| (key.clone(), element.clone())).collect(),
            _ => Vec::new(),
        }
    }

    pub fn is_wide(&self) -> bool {
        matches!(self.extent, Extent::Wide(..))
    }

    pub fn is_finite(&self) -> bool {
        match (self.extent, &self.shape) {
            (Extent::Wide(low, high), Shape::Integer | Shape::Real) => low.is_some() && high.is_some(),
            _ => self.parts().iter().all(|(_, part)| part.is_finite()),
        }
    }

    /// The first and last listed value of an integer type with no predicate.
    pub fn bounds(&self) -> Option<(i64, i64)> {
        let end = |value: Option<&Value>| value.map(|value| value.number().to_integer());
        let contiguous = matches!(self.shape, Shape::Integer) && self.extent != Extent::Filtered;
        contiguous.then(|| end(self.values.first()).zip(end(self.values.last()))).flatten()
    }

    pub fn contains(&self, value: &Value) -> bool {
        match (self.extent, value) {
            (Extent::Wide(low, high), Value::Number(n)) => {
                (n.is_integer() || matches!(self.shape, Shape::Real))
                    && low.is_none_or(|low| *n >= low.into())
                    && high.is_none_or(|high| *n <= high.into())
            }
            (Extent::Wide(..), _) => self.parts().iter().all(|(key, part)| part.contains(&value.entries()[key])),
            _ => self.values.contains(value),
        }
    }

    /// Whether an expression of this type may stand where `wanted` is expected. A real never stands for an
    /// integer, since `DIV` and `MOD` refuse it.
    pub fn fits(&self, wanted: &Type) -> bool {
        match (&self.shape, &wanted.shape) {
            (Shape::Bool, Shape::Bool) | (Shape::Integer, Shape::Integer | Shape::Real) => true,
            (Shape::Real, Shape::Real) => true,
            (Shape::Data(mine), Shape::Data(theirs)) => mine[0].0 == theirs[0].0,
            (Shape::Tuple(_), Shape::Tuple(_))
            | (Shape::Record(_), Shape::Record(_))
            | (Shape::Array(..), Shape::Array(..)) => {
                let (mine, theirs) = (self.parts(), wanted.parts());
                mine.len() == theirs.len() && mine.iter().zip(&theirs).all(|(a, b)| a.0 == b.0 && a.1.fits(&b.1))
            }
            _ => false,
        }
    }
}

/// Every way to take one item from each list.
pub fn product<'a, T: Clone + 'a>(lists: impl IntoIterator<Item = &'a [T]>) -> Vec<Vec<T>> {
    lists.into_iter().fold(vec![Vec::new()], |rows, list| {
        rows.iter()
            .flat_map(|row| list.iter().map(move |item| [&row[..], std::slice::from_ref(item)].concat()))
            .collect()
    })
}
