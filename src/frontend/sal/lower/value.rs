//! Symbolic values and environments. One function type has several representations, and any two of them may meet.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use smallvec::SmallVec;

use super::Memo;
use super::domain::{Datatype, Domain};
use super::listing::Listing;
use crate::frontend::sal::tree::{ConstantId, Function, LocalId};
use crate::ir::{Map, Op, Term, Visit};

#[derive(Clone)]
pub enum Value {
    Scalar(Term),
    /// A tuple or a record.
    Parts(Rc<[Value]>),
    Variant(Rc<Variant>),
    Function(Rc<Callable>),
}

pub struct Variant {
    pub datatype: Rc<Datatype>,
    pub tag: Term,
    /// The fields of each constructor as `Parts`, unless it is known not to be the one.
    pub fields: Vec<Option<Value>>,
    /// The fields of the other constructors are there, and have their default values.
    pub pinned: bool,
}

pub enum Callable {
    /// One element for each value of a finite domain.
    Table {
        domain: Domain,
        keys: Rc<Listing>,
        elements: Vec<Value>,
    },
    /// Over an infinite domain: a value of the range whose scalars are arrays, curried over the scalars of the domain.
    Stored {
        domain: Domain,
        range: Domain,
        arrays: Value,
    },
    Closure(Closure),
    /// `{a, b}`
    Members(Vec<Value>),
    Updated {
        base: Value,
        when: Term,
        index: Value,
        element: Value,
    },
    Either {
        test: Term,
        then: Value,
        otherwise: Value,
    },
    /// A constructor, recognizer, accessor or built-in function.
    Primitive(ConstantId, Env),
}

/// The result, the visits on the way, and the argument.
type Application = (Memo, Vec<Visit>, Value);

pub struct Closure {
    pub function: Rc<Function>,
    pub env: Env,
    pub is_array: bool,
    pub domain: OnceCell<Domain>,
    /// Each entry keeps its argument alive, since the key may hold its address.
    pub results: RefCell<Map<Key, Application>>,
}

/// Equal for two values of one type only if they are the same.
pub type Key = SmallVec<[usize; 4]>;

impl Variant {
    pub fn of(datatype: &Rc<Datatype>, constructor: usize, given: Value) -> Value {
        let mut fields = vec![None; datatype.tags.elements().len()];
        fields[constructor] = Some(given);
        let tag = Term::element(datatype.tags, constructor);
        Value::Variant(Variant { datatype: datatype.clone(), tag, fields, pinned: false }.into())
    }

    pub fn is(&self, constructor: usize) -> Term {
        self.tag.equals(Term::element(self.datatype.tags, constructor))
    }
}

impl From<Term> for Value {
    fn from(term: Term) -> Value {
        Value::Scalar(term)
    }
}

impl From<Callable> for Value {
    fn from(callable: Callable) -> Value {
        Value::Function(Rc::new(callable))
    }
}

impl Value {
    pub fn closure(function: &Rc<Function>, env: &Env, is_array: bool) -> Value {
        let (function, env) = (function.clone(), env.clone());
        Callable::Closure(Closure { function, env, is_array, domain: OnceCell::new(), results: RefCell::default() })
            .into()
    }

    pub fn key(&self, key: &mut Key) {
        match self {
            Value::Scalar(term) => key.push(term.id()),
            Value::Parts(parts) => parts.iter().for_each(|part| part.key(key)),
            Value::Variant(variant) => key.push(Rc::as_ptr(variant).addr()),
            Value::Function(callable) => key.push(Rc::as_ptr(callable).addr()),
        }
    }

    /// The scalars of a value that is laid out as a variable is.
    pub fn scalars(&self) -> Vec<Term> {
        let mut scalars = Vec::new();
        self.visit(&mut |term| scalars.push(term));
        scalars
    }

    pub fn visit(&self, visit: &mut impl FnMut(Term)) {
        match self {
            Value::Scalar(term) => visit(*term),
            Value::Parts(parts) => parts.iter().for_each(|part| part.visit(visit)),
            Value::Variant(variant) => {
                visit(variant.tag);
                variant.fields.iter().flatten().for_each(|fields| fields.visit(visit));
            }
            Value::Function(callable) => match &**callable {
                Callable::Table { elements, .. } => elements.iter().for_each(|element| element.visit(visit)),
                Callable::Stored { arrays, .. } => arrays.visit(visit),
                _ => {}
            },
        }
    }

    /// Replaces each scalar of a value that is laid out as a variable is, in the order of `visit`.
    pub fn map(&self, change: &mut impl FnMut(Term) -> Term) -> Value {
        match self {
            Value::Scalar(term) => change(*term).into(),
            Value::Parts(parts) => Value::Parts(parts.iter().map(|part| part.map(change)).collect()),
            Value::Variant(variant) => {
                let tag = change(variant.tag);
                let fields = variant.fields.iter().map(|fields| fields.as_ref().map(|f| f.map(change))).collect();
                Value::Variant(Variant { datatype: variant.datatype.clone(), tag, fields, ..**variant }.into())
            }
            Value::Function(callable) => match &**callable {
                Callable::Table { domain, keys, elements } => {
                    let elements = elements.iter().map(|element| element.map(change)).collect();
                    Callable::Table { domain: domain.clone(), keys: keys.clone(), elements }.into()
                }
                Callable::Stored { domain, range, arrays } => {
                    Callable::Stored { domain: domain.clone(), range: range.clone(), arrays: arrays.map(change) }.into()
                }
                _ => self.clone(),
            },
        }
    }

    /// The same place in the next state.
    pub fn primed(&self) -> Value {
        self.map(&mut |term| if let Op::Var(var) = term.op() { Term::next(*var) } else { term.primed() })
    }

    /// `IF test THEN self ELSE otherwise`
    pub fn or_else(&self, test: Term, otherwise: &Value) -> Value {
        let zip = |a: &[Value], b: &[Value]| a.iter().zip(b).map(|(a, b)| a.or_else(test, b)).collect::<Vec<_>>();
        match (self, otherwise) {
            _ if test.is_true() => self.clone(),
            _ if test.is_false() => otherwise.clone(),
            (Value::Scalar(a), Value::Scalar(b)) => test.ite(*a, *b).into(),
            (Value::Parts(a), Value::Parts(b)) if Rc::ptr_eq(a, b) => self.clone(),
            (Value::Parts(a), Value::Parts(b)) => Value::Parts(zip(a, b).into()),
            (Value::Variant(a), Value::Variant(b)) => {
                let merge = |pair: (&Option<Value>, &Option<Value>)| match pair {
                    (Some(a), Some(b)) => Some(a.or_else(test, b)),
                    (a, b) => a.as_ref().or(b.as_ref()).cloned(),
                };
                let fields = a.fields.iter().zip(&b.fields).map(merge).collect();
                let (tag, pinned) = (test.ite(a.tag, b.tag), a.pinned && b.pinned);
                Value::Variant(Variant { datatype: a.datatype.clone(), tag, fields, pinned }.into())
            }
            (Value::Function(a), Value::Function(b)) if Rc::ptr_eq(a, b) => self.clone(),
            _ => match (self.callable(), otherwise.callable()) {
                (
                    Some(Callable::Table { domain, keys, elements: a }),
                    Some(Callable::Table { keys: other, elements: b, .. }),
                ) if keys.same_as(other) => {
                    Callable::Table { domain: domain.clone(), keys: keys.clone(), elements: zip(a, b) }.into()
                }
                (Some(Callable::Stored { domain, range, arrays: a }), Some(Callable::Stored { arrays: b, .. }))
                    if a.same_sorts(b) =>
                {
                    Callable::Stored { domain: domain.clone(), range: range.clone(), arrays: a.or_else(test, b) }.into()
                }
                _ => Callable::Either { test, then: self.clone(), otherwise: otherwise.clone() }.into(),
            },
        }
    }

    pub fn same_sorts(&self, other: &Value) -> bool {
        self.scalars().into_iter().map(Term::sort).eq(other.scalars().into_iter().map(Term::sort))
    }

    pub fn callable(&self) -> Option<&Callable> {
        if let Value::Function(callable) = self { Some(callable) } else { None }
    }
}

/// The values of the bound names, and of the state variables in sight.
#[derive(Clone, Default)]
pub struct Env {
    locals: Option<Rc<Binding>>,
    state: Option<Rc<[Slot]>>,
}

struct Binding {
    id: LocalId,
    value: Value,
    outer: Option<Rc<Binding>>,
}

struct Slot {
    current: Value,
    next: OnceCell<Value>,
}

impl Env {
    pub fn with(&self, id: LocalId, value: Value) -> Env {
        Env { locals: Some(Rc::new(Binding { id, value, outer: self.locals.clone() })), state: self.state.clone() }
    }

    pub fn with_state(&self, places: impl Iterator<Item = Value>) -> Env {
        let slots = places.map(|current| Slot { current, next: OnceCell::new() });
        Env { locals: self.locals.clone(), state: Some(slots.collect()) }
    }

    /// What a declaration sees: nothing of its user's, unless it is part of an open instance.
    pub fn for_declaration(&self, open: bool) -> Env {
        if open { self.clone() } else { Env::default() }
    }

    pub fn local(&self, id: LocalId) -> Option<&Value> {
        let mut bindings = std::iter::successors(self.locals.as_deref(), |binding| binding.outer.as_deref());
        bindings.find(|binding| binding.id == id).map(|binding| &binding.value)
    }

    pub fn state(&self, slot: usize, primed: bool) -> Option<&Value> {
        let slot = self.state.as_ref()?.get(slot)?;
        Some(if primed { slot.next.get_or_init(|| slot.current.primed()) } else { &slot.current })
    }
}
