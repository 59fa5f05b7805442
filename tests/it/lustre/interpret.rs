//! Runs the tests' syntax trees step by step. It shares nothing with saltus: a sleeping node simply is not run.

use std::cell::RefCell;
use std::collections::HashMap;

use super::syntax::{Expr, Node, Type};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Value {
    Bool(bool),
    Int(i64),
    Parts(Vec<Value>),
}

impl Value {
    fn truth(&self) -> bool {
        *self == Value::Bool(true)
    }

    fn int(&self) -> i64 {
        let Value::Int(number) = self else { unreachable!() };
        *number
    }

    fn parts(self) -> Vec<Value> {
        let Value::Parts(parts) = self else { unreachable!() };
        parts
    }
}

/// An expression, by its address.
type Site = *const Expr;

/// The memory of one call.
#[derive(Clone, Default)]
pub struct Instance {
    started: bool,
    kept: HashMap<Site, Value>,
    calls: HashMap<Site, Instance>,
}

pub struct Run<'a> {
    pub nodes: &'a [Node],
    /// The bits are the first values of `pre` of Boolean streams.
    pub guess: u32,
    /// Numbers those bits, by the chain of calls and the stream.
    pub guessed: &'a RefCell<Vec<(Vec<Site>, usize)>>,
    pub assumptions_hold: bool,
}

struct Step<'a, 'm> {
    memory: &'m mut Instance,
    path: &'m [Site],
    streams: Vec<Value>,
    /// Each `pre` that was read, and is yet to get its new value.
    delayed: Vec<(Site, &'a Expr)>,
}

impl<'a> Run<'a> {
    /// The values of the node's streams, and then of its properties.
    pub fn step(&mut self, node: usize, memory: &mut Instance, path: &[Site], inputs: Vec<Value>) -> Vec<Value> {
        let node = &self.nodes[node];
        let mut step = Step { memory, path, streams: inputs, delayed: Vec::new() };
        for expr in node.equations.iter().chain(&node.properties) {
            let value = self.value(expr, &mut step);
            step.streams.push(value);
        }
        let assumed = self.value(&node.assumption, &mut step).truth();
        self.assumptions_hold &= assumed;
        let mut next = Vec::new();
        while let Some((site, operand)) = step.delayed.pop() {
            next.push((site, self.value(operand, &mut step)));
        }
        step.memory.kept.extend(next);
        step.memory.started = true;
        step.streams
    }

    fn all(&mut self, exprs: &'a [Expr], step: &mut Step<'a, '_>) -> Vec<Value> {
        exprs.iter().map(|expr| self.value(expr, step)).collect()
    }

    fn call(&mut self, site: Site, node: usize, inputs: Vec<Value>, step: &mut Step) -> Value {
        let path = [step.path, &[site]].concat();
        self.step(node, step.memory.calls.entry(site).or_default(), &path, inputs).pop().unwrap()
    }

    fn first_value(&self, ty: Type, operand: &Expr, path: &[Site]) -> Value {
        match (ty, operand) {
            (Type::Bool, Expr::Stream(stream)) => {
                let (mut guessed, key) = (self.guessed.borrow_mut(), (path.to_vec(), *stream));
                let bit = guessed.iter().position(|known| *known == key).unwrap_or(guessed.len());
                if bit == guessed.len() {
                    guessed.push(key);
                }
                Value::Bool(self.guess.unbounded_shr(bit as u32) & 1 == 1)
            }
            (Type::Bool, _) => Value::Bool(false),
            (Type::Int, _) => Value::Int(0),
            (Type::Pair, _) => Value::Parts(vec![Value::Int(0), Value::Bool(false)]),
            (Type::Row, _) => Value::Parts(vec![Value::Int(0); 3]),
        }
    }

    fn value(&mut self, expr: &'a Expr, step: &mut Step<'a, '_>) -> Value {
        let site: Site = expr;
        match expr {
            Expr::Bool(truth) => Value::Bool(*truth),
            Expr::Int(number) => Value::Int(*number),
            Expr::Stream(position) => step.streams[*position].clone(),
            Expr::Not(operand) => Value::Bool(!self.value(operand, step).truth()),
            Expr::Minus(operand) => Value::Int(-self.value(operand, step).int()),
            Expr::Pre(ty, operand) => {
                step.delayed.push((site, operand));
                step.memory.kept.get(&site).cloned().unwrap_or_else(|| self.first_value(*ty, operand, step.path))
            }
            Expr::Binary("->", sides) => self.all(&sides[..], step).remove(step.memory.started.into()),
            Expr::Binary(op, sides) => binary(op, &self.all(&sides[..], step)),
            Expr::If(parts) => {
                let mut parts = self.all(&parts[..], step);
                parts.remove(if parts[0].truth() { 1 } else { 2 })
            }
            Expr::Make(_, parts) => Value::Parts(self.all(parts, step)),
            Expr::Select(_, parts) => {
                let [whole, index] = <[Value; 2]>::try_from(self.all(&parts[..], step)).unwrap();
                whole.parts().get(index.int() as usize).cloned().unwrap_or(Value::Int(0))
            }
            Expr::Update(_, parts) => {
                let [whole, index, part] = <[Value; 3]>::try_from(self.all(&parts[..], step)).unwrap();
                let mut parts = whole.parts();
                if let Some(place) = parts.get_mut(index.int() as usize) {
                    *place = part;
                }
                Value::Parts(parts)
            }
            Expr::Call(node, args) => {
                let inputs = self.all(args, step);
                self.call(site, *node, inputs, step)
            }
            Expr::Condact(node, args, parts) => {
                let inputs = self.all(args, step);
                let [clock, default] = <[Value; 2]>::try_from(self.all(&parts[..], step)).unwrap();
                if clock.truth() {
                    let output = self.call(site, *node, inputs, step);
                    step.memory.kept.insert(site, output);
                }
                step.memory.kept.entry(site).or_insert(default).clone()
            }
        }
    }
}

fn binary(op: &str, sides: &[Value]) -> Value {
    let (left, right) = (&sides[0], &sides[1]);
    Value::Bool(match op {
        "=" => left == right,
        "<>" | "xor" => left != right,
        "and" => left.truth() && right.truth(),
        "or" => left.truth() || right.truth(),
        "=>" => !left.truth() || right.truth(),
        "<" => left.int() < right.int(),
        "<=" => left.int() <= right.int(),
        ">" => left.int() > right.int(),
        ">=" => left.int() >= right.int(),
        "+" => return Value::Int(left.int() + right.int()),
        "-" => return Value::Int(left.int() - right.int()),
        "*" => return Value::Int(left.int() * right.int()),
        "div" => return Value::Int(left.int().div_euclid(right.int())),
        _ => return Value::Int(left.int().rem_euclid(right.int())),
    })
}
