//! Variables. Each call of a constructor makes a new one: a name is for display, never for identity.

use std::cell::RefCell;
use std::fmt;

use super::{Interval, Number, Sort, Term, Value, effort};

#[derive(Clone, Copy)]
pub struct Var(&'static VarData);

struct VarData {
    id: usize,
    name: String,
    sort: Sort,
    range: Interval,
    rigid: bool,
}

super::identified_by_id!(Var);

thread_local! {
    static VARIABLES: RefCell<Vec<Var>> = const { RefCell::new(Vec::new()) };
}

impl Var {
    /// A variable with a value in each state. Its name is its access path in the source language, such as `pc[2]`.
    pub fn new(name: impl Into<String>, sort: Sort) -> Var {
        Var::create(name.into(), sort, Interval::ALL, false)
    }

    /// An integer variable. The range is part of its type, and is enforced wherever the variable is used.
    pub fn integer(name: impl Into<String>, range: Interval) -> Var {
        Var::create(name.into(), Sort::Int, range, false)
    }

    /// `rigid` is for a variable that time does not touch: an uninterpreted constant, or one bound by a quantifier.
    pub fn create(name: String, sort: Sort, range: Interval, rigid: bool) -> Var {
        assert!(sort == Sort::Int || range == Interval::ALL, "only an integer has a range");
        effort::spend(effort::STEPS_TO_MAKE + name.len() / 16);
        VARIABLES.with_borrow_mut(|all| {
            let var = Var(Box::leak(Box::new(VarData { id: all.len(), name, sort, range, rigid })));
            all.push(var);
            var
        })
    }

    /// A new variable with the same name and type.
    pub fn twin(self, rigid: bool) -> Var {
        Var::create(self.name().into(), self.sort(), self.range().clone(), rigid)
    }

    /// Counts up from zero, and means the same in a forked worker.
    pub fn id(self) -> usize {
        self.0.id
    }

    pub fn from_id(id: usize) -> Option<Var> {
        VARIABLES.with_borrow(|all| all.get(id).copied())
    }

    pub fn name(self) -> &'static str {
        &self.0.name
    }

    pub fn sort(self) -> Sort {
        self.0.sort
    }

    pub fn range(self) -> &'static Interval {
        &self.0.range
    }

    pub fn is_rigid(self) -> bool {
        self.0.rigid
    }

    /// How many values the variable can take, if finitely many.
    pub fn value_count(self) -> Option<Number> {
        match self.sort() {
            Sort::Bool => Some(2.into()),
            Sort::Enum(enumeration) => Some(enumeration.elements().len().into()),
            Sort::Int => self.range().integer_count(),
            Sort::Bits(width) => Some(Number::from(1u128 << (width - 1)) * Number::from(2)),
            _ => None,
        }
    }

    /// The values of a Boolean, an enumeration, or an integer that has at most `limit`.
    pub fn values(self, limit: usize) -> Option<Vec<Value>> {
        match self.sort() {
            Sort::Bool => Some(vec![false.into(), true.into()]),
            Sort::Enum(sort) => Some((0..sort.elements().len()).map(|position| Value::Enum(sort, position)).collect()),
            Sort::Int => Some(self.range().integers(limit)?.map(Value::Number).collect()),
            _ => None,
        }
    }

    /// Says that `value` has the variable's sort and lies in its range.
    pub fn admits(self, value: Term) -> Term {
        if self.sort() == Sort::Int { self.range().holds_of(value) & value.is_integer() } else { Term::bool(true) }
    }

    /// Whether the sorts and ranges alone say so.
    pub fn always_admits(self, value: Term) -> bool {
        self.sort() != Sort::Int || value.sort() == Sort::Int && self.range().includes(value.bounds())
    }

    pub fn admits_value(self, value: &Value) -> bool {
        value.has_sort(self.sort()) && value.as_number().is_none_or(|number| self.range().contains(number))
    }

    /// Some value that the variable admits, if it admits any.
    pub fn any_value(self) -> Value {
        match self.sort() {
            Sort::Int => self.range().clamp(Number::ZERO).into(),
            sort => Value::any(sort),
        }
    }
}

impl fmt::Debug for Var {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
