//! The values of terms.

use std::collections::BTreeMap;
use std::fmt;
use std::rc::Rc;

use super::{Enumeration, Number, Sort, Word};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
pub enum Value {
    Bool(bool),
    /// Also the values of an opaque sort.
    Number(Number),
    /// An element, by its position.
    Enum(Enumeration, usize),
    Bits(Word),
    Array(Rc<Table>),
}

impl Value {
    /// Some value of the sort.
    pub fn any(sort: Sort) -> Value {
        match sort {
            Sort::Bool => Value::Bool(false),
            Sort::Int | Sort::Real | Sort::Opaque(_) => Value::Number(Number::ZERO),
            Sort::Enum(enumeration) => Value::Enum(enumeration, 0),
            Sort::Bits(width) => Word::new(width, 0).into(),
            Sort::Array { element, .. } => Table::filled(Value::any(*element)).into(),
        }
    }

    pub fn is_true(&self) -> bool {
        *self == Value::Bool(true)
    }

    pub fn as_number(&self) -> Option<&Number> {
        match self {
            Value::Number(number) => Some(number),
            _ => None,
        }
    }

    pub fn as_word(&self) -> Option<Word> {
        match self {
            Value::Bits(word) => Some(*word),
            _ => None,
        }
    }

    pub fn has_sort(&self, sort: Sort) -> bool {
        match (self, sort) {
            (Value::Bool(_), Sort::Bool) | (Value::Number(_), Sort::Real) => true,
            (Value::Number(number), Sort::Int | Sort::Opaque(_)) => number.is_integer(),
            (Value::Enum(own, position), Sort::Enum(wanted)) => *own == wanted && *position < own.elements().len(),
            (Value::Bits(word), Sort::Bits(width)) => word.width() == width,
            (Value::Array(table), Sort::Array { element, .. }) => {
                table.entries.values().chain([&table.default]).all(|value| value.has_sort(*element))
            }
            _ => false,
        }
    }
}

impl From<bool> for Value {
    fn from(truth: bool) -> Value {
        Value::Bool(truth)
    }
}

impl From<Number> for Value {
    fn from(number: Number) -> Value {
        Value::Number(number)
    }
}

impl From<Word> for Value {
    fn from(word: Word) -> Value {
        Value::Bits(word)
    }
}

impl From<Table> for Value {
    fn from(table: Table) -> Value {
        Value::Array(Rc::new(table))
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Value::Bool(truth) => f.write_str(if *truth { "TRUE" } else { "FALSE" }),
            Value::Number(number) => number.fmt(f),
            Value::Enum(enumeration, position) => f.write_str(&enumeration.elements()[*position]),
            Value::Bits(word) => word.fmt(f),
            Value::Array(table) => {
                f.write_str("[")?;
                for (index, element) in &table.entries {
                    write!(f, "{index} -> {element}, ")?;
                }
                write!(f, "_ -> {}]", table.default)
            }
        }
    }
}

/// An array that has one value at all but finitely many indices. No entry equals the default.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
pub struct Table {
    entries: BTreeMap<Value, Value>,
    default: Value,
}

impl Table {
    pub fn filled(default: Value) -> Table {
        Table { entries: BTreeMap::new(), default }
    }

    pub fn get(&self, index: &Value) -> &Value {
        self.entries.get(index).unwrap_or(&self.default)
    }

    pub fn set(&mut self, index: Value, element: Value) {
        if element == self.default {
            self.entries.remove(&index);
        } else {
            self.entries.insert(index, element);
        }
    }

    pub fn entries(&self) -> &BTreeMap<Value, Value> {
        &self.entries
    }

    pub fn default_element(&self) -> &Value {
        &self.default
    }
}
