//! The types of terms. Records, tuples and finite arrays have none: front ends flatten them to scalars.

use std::sync::{Mutex, PoisonError};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sort {
    Bool,
    Int,
    Real,
    Enum(Enumeration),
    /// A word of this many bits, from 1 to `Word::MAX_WIDTH`. It has no sign: operators do.
    Bits(u32),
    /// An uninterpreted type, by name. It has equality only; integers stand for its values.
    Opaque(&'static str),
    /// A total function from a scalar sort. Functions of several arguments are curried.
    Array {
        index: &'static Sort,
        element: &'static Sort,
    },
}

impl Sort {
    pub fn opaque(name: &str) -> Sort {
        Sort::Opaque(name.to_owned().leak())
    }

    pub fn array(index: Sort, element: Sort) -> Sort {
        let [index, element] = Box::leak(Box::new([index, element]));
        Sort::Array { index, element }
    }

    pub fn is_numeric(self) -> bool {
        matches!(self, Sort::Int | Sort::Real)
    }

    /// The sort that holds the values of two compatible sorts.
    pub fn join(self, other: Sort) -> Sort {
        match (self, other) {
            _ if self == other => self,
            (Sort::Array { index, element }, Sort::Array { element: other, .. }) => {
                Sort::array(*index, element.join(*other))
            }
            _ => {
                assert!(self.is_numeric() && other.is_numeric(), "{self:?} and {other:?} are not compatible");
                Sort::Real
            }
        }
    }
}

/// A finite sort of named elements. Two are the same only if they come from one call of `new`.
#[derive(Clone, Copy)]
pub struct Enumeration(&'static EnumerationData);

struct EnumerationData {
    id: usize,
    name: String,
    elements: Vec<String>,
}

super::identified_by_id!(Enumeration);

static ENUMERATIONS: Mutex<Vec<Enumeration>> = Mutex::new(Vec::new());

impl Enumeration {
    pub fn new(name: impl Into<String>, elements: Vec<String>) -> Enumeration {
        let mut all = ENUMERATIONS.lock().unwrap_or_else(PoisonError::into_inner);
        let created = Enumeration(Box::leak(Box::new(EnumerationData { id: all.len(), name: name.into(), elements })));
        all.push(created);
        created
    }

    /// Counts up from zero, and means the same in a forked worker.
    pub(super) fn id(self) -> usize {
        self.0.id
    }

    pub(super) fn from_id(id: usize) -> Option<Enumeration> {
        ENUMERATIONS.lock().unwrap_or_else(PoisonError::into_inner).get(id).copied()
    }

    pub fn name(self) -> &'static str {
        &self.0.name
    }

    pub fn elements(self) -> &'static [String] {
        &self.0.elements
    }
}

impl std::fmt::Debug for Enumeration {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name())
    }
}
