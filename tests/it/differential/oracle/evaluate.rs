//! Evaluates an expression in a pair of states.
//!
//! Evaluation is as lazy as the rule on faults: only the branch taken and the right operand that is needed.

use std::rc::Rc;

use num_rational::Rational64;

use super::instances::{Layout, View};
use crate::differential::syntax::{Binder, Expr, Function, Op, Step};
use crate::differential::value::{Name, Value};

pub struct Evaluator<'a> {
    pub functions: &'a [Rc<Function>],
    pub layout: &'a Layout,
    pub scope: &'a [(Name, View)],
    pub now: &'a [Value],
    pub next: &'a [Value],
    /// Bound names, innermost last. A function's body names only its own parameters, so one stack serves all.
    pub bound: Vec<(Name, Value)>,
    pub read_next: bool,
    /// An index was out of range or a divisor zero. The result then rests on one of the values that it may have.
    pub faulted: bool,
}

impl<'a> Evaluator<'a> {
    pub fn new(functions: &'a [Rc<Function>], layout: &'a Layout, scope: &'a [(Name, View)], now: &'a [Value]) -> Self {
        Self { functions, layout, scope, now, next: now, bound: Vec::new(), read_next: false, faulted: false }
    }

    pub fn holds(&mut self, expr: &Expr) -> bool {
        self.value(expr).is_true()
    }

    pub fn value(&mut self, expr: &Expr) -> Value {
        match expr {
            Expr::Literal(value) => value.clone(),
            Expr::Name(name) => match self.bound.iter().rfind(|(bound, _)| bound == name) {
                Some((_, value)) => value.clone(),
                None => self.layout.read(View::of(self.scope, *name), self.now),
            },
            Expr::Next(name) => {
                self.read_next = true;
                self.layout.read(View::of(self.scope, *name), self.next)
            }
            Expr::Spelled(_, meaning) => self.value(meaning),
            Expr::Not(inner) => Value::Bool(!self.holds(inner)),
            Expr::Negate(inner) => Value::Number(-self.value(inner).number()),
            Expr::Binary(op, sides) => self.binary(*op, sides),
            Expr::If(parts) => {
                let taken = if self.holds(&parts[0]) { 1 } else { 2 };
                self.value(&parts[taken])
            }
            Expr::Bind(binder, name, ty, body) => {
                let mut table = ty.values.iter().map(|key| (key.clone(), self.under([(*name, key.clone())], body)));
                match binder {
                    Binder::Forall => Value::Bool(table.all(|(_, value)| value.is_true())),
                    Binder::Exists => Value::Bool(table.any(|(_, value)| value.is_true())),
                    Binder::Lambda | Binder::Array | Binder::Set => Value::map(table),
                }
            }
            Expr::Let(bindings, body) => {
                let values: Vec<_> = bindings.iter().map(|(name, _, value)| (*name, self.value(value))).collect();
                self.under(values, body)
            }
            Expr::Tuple(parts) => Value::map((1..).map(Value::integer).zip(self.values(parts))),
            Expr::Record(fields) => Value::map(fields.iter().map(|(name, e)| (Value::symbol(*name), self.value(e)))),
            Expr::List(members) => Value::map(members.iter().map(|member| (self.value(member), Value::Bool(true)))),
            Expr::Member(sides) => {
                let set = self.value(&sides[0]);
                Value::Bool(set.entries().get(&self.value(&sides[1])).is_some_and(Value::is_true))
            }
            Expr::Select(whole, step) => {
                let whole = self.value(whole);
                let part = whole.entries().get(&self.key(step));
                self.faulted |= part.is_none();
                part.or(whole.entries().values().next()).expect("no type is empty").clone()
            }
            Expr::Update(whole, path, part) => {
                let (whole, part) = (self.value(whole), self.value(part));
                self.update(&whole, path, part)
            }
            Expr::Call(name, args) => {
                let function = self.functions.iter().find(|function| function.name == *name).expect("a function");
                let args = self.values(args);
                self.under(function.parameters.iter().map(|(name, _)| *name).zip(args), &function.body)
            }
            Expr::Construct(name, args) => Value::Term(*name, self.values(args).into()),
            Expr::Is(wanted, term) => Value::Bool(matches!(self.value(term), Value::Term(name, _) if name == *wanted)),
            Expr::Access(_, position, term) => match self.value(term) {
                Value::Term(_, args) => args[*position].clone(),
                other => panic!("{other:?} has no accessor"),
            },
            Expr::Temporal(operator, _) => panic!("{operator} has no value in one state"),
        }
    }

    /// `whole` with the place at `path` replaced. An index out of range changes nothing.
    pub fn update(&mut self, whole: &Value, path: &[Step], part: Value) -> Value {
        let Some((step, rest)) = path.split_first() else { return part };
        let mut entries = whole.entries().clone();
        match entries.get_mut(&self.key(step)) {
            Some(old) => *old = self.update(old, rest, part),
            None => self.faulted = true,
        }
        Value::map(entries)
    }

    fn values(&mut self, exprs: &[Expr]) -> Vec<Value> {
        exprs.iter().map(|expr| self.value(expr)).collect()
    }

    fn key(&mut self, step: &Step) -> Value {
        match step {
            Step::Dot(key) => key.clone(),
            Step::Index(index) | Step::Apply(index) => self.value(index),
        }
    }

    fn under(&mut self, bindings: impl IntoIterator<Item = (Name, Value)>, body: &Expr) -> Value {
        let outer = self.bound.len();
        self.bound.extend(bindings);
        let value = self.value(body);
        self.bound.truncate(outer);
        value
    }

    fn binary(&mut self, op: Op, [left, right]: &[Expr; 2]) -> Value {
        let left = self.value(left);
        Value::Bool(match op {
            Op::And => left.is_true() && self.holds(right),
            Op::Or => left.is_true() || self.holds(right),
            Op::Implies => !left.is_true() || self.holds(right),
            Op::Equal | Op::Iff => left == self.value(right),
            Op::Differ | Op::Xor => left != self.value(right),
            Op::Less => left < self.value(right),
            Op::AtMost => left <= self.value(right),
            Op::Greater => left > self.value(right),
            Op::AtLeast => left >= self.value(right),
            _ => {
                let right = self.value(right).number();
                return Value::Number(self.arithmetic(op, left.number(), right));
            }
        })
    }

    fn arithmetic(&mut self, op: Op, a: Rational64, b: Rational64) -> Rational64 {
        // Only a step that is a fault anyway gives these two a fraction.
        let (a, b) = if matches!(op, Op::Div | Op::Mod) { (a.floor(), b.floor()) } else { (a, b) };
        match op {
            Op::Add => a + b,
            Op::Subtract => a - b,
            Op::Multiply => a * b,
            Op::Min => a.min(b),
            Op::Max => a.max(b),
            _ if b == 0.into() => {
                self.faulted = true;
                b
            }
            Op::Div => (a / b).trunc(),
            Op::Mod => a.to_integer().rem_euclid(b.to_integer()).into(),
            _ => a / b,
        }
    }
}
