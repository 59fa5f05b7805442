//! Random assertions. They are drawn with the reachable states in hand, since a blind one mostly fails at once.

use indexmap::IndexSet;

use super::Generator;
use super::expressions::CONNECTIVES;
use crate::differential::oracle::graph::Graph;
use crate::differential::oracle::steps::System;
use crate::differential::syntax::{Binder, Expr, Op};
use crate::differential::value::{Name, Shape, Ty, Type, Value};

const LTL: [&str; 11] = ["X", "X", "G", "G", "F", "F", "U", "U", "W", "R", "M"];
const CTL: [&str; 10] = ["AX", "EX", "AG", "EG", "AF", "EF", "AU", "EU", "AR", "ER"];

fn temporal<const N: usize>(operator: &'static str, args: [Expr; N]) -> Expr {
    Expr::Temporal(operator, args.into())
}

fn repeats_itself(formula: &Expr, seen: &mut IndexSet<String>) -> bool {
    match formula {
        Expr::Not(inner) => repeats_itself(inner, seen),
        Expr::Binary(_, sides) => sides.iter().any(|side| repeats_itself(side, seen)),
        Expr::Temporal(_, args) => {
            !seen.insert(formula.to_string()) || args.iter().any(|arg| repeats_itself(arg, seen))
        }
        _ => false,
    }
}

impl Generator {
    /// Brings the composed system's variables into scope.
    pub fn observe(&mut self, system: &System) {
        let parts = &system.parts;
        let places = parts.scope.iter().flat_map(|(name, view)| parts.layout.places(Expr::Name(*name), view));
        self.scope.clear();
        places.for_each(|(expr, ty)| self.offer(expr, &ty, true));
    }

    /// A state predicate that holds in every reachable state, or in all those near the start.
    pub fn invariant(&mut self, system: &System, graph: &Graph) -> Expr {
        let (observed, ty) = self.observation();
        let seen: IndexSet<_> = graph.states.iter().map(|state| system.value(&observed, state)).collect();
        let unseen: Vec<_> = ty.values.iter().filter(|value| !seen.contains(*value)).collect();
        let avoids = |value| observed.clone().op(Op::Differ, Expr::constant(&ty, value));
        match (self.rng.u32(0..100), seen.last()) {
            (0..45, _) if !unseen.is_empty() => avoids(self.pick(&unseen)),
            (0..60, Some(_)) if seen.len() < 12 => {
                let members = Expr::List(seen.iter().map(|value| Expr::constant(&ty, value)).collect());
                Expr::Member(Box::new([members, observed]))
            }
            (0..90, Some(latest)) => avoids(latest),
            _ => {
                let lasting = |predicate: &Expr| graph.shortest_violation(system, predicate).unwrap_or(usize::MAX);
                (0..3).map(|_| self.condition(3)).max_by_key(lasting).expect("three candidates")
            }
        }
    }

    /// A variable, a tuple of variables, or an expression over them.
    fn observation(&mut self) -> (Expr, Ty) {
        let mut places = self.scope.clone();
        self.rng.shuffle(&mut places);
        places.truncate(self.rng.usize(1..=3));
        let (mut exprs, mut types): (Vec<_>, Vec<_>) = places.into_iter().map(|place| (place.expr, place.ty)).unzip();
        if self.chance(30) {
            types[0] = if self.chance(50) { Type::integer() } else { self.any_type() };
            exprs[0] = self.expr(&types[0], 3);
        }
        while types.iter().map(|ty| ty.values.len()).product::<usize>() > 500 && types.len() > 1 {
            types.pop();
            exprs.pop();
        }
        match types.len() {
            1 => (exprs.remove(0), types.remove(0)),
            _ => (Expr::Tuple(exprs), Type::compound(String::new(), Shape::Tuple(types))),
        }
    }

    /// Four state predicates. As far as a few tries allow, each varies over the reachable states.
    fn atoms(&mut self, system: &System, graph: &Graph) -> Vec<Expr> {
        let mut atoms: Vec<_> = (0..8).map(|n| if n % 4 == 3 { self.condition(1) } else { self.test() }).collect();
        atoms.sort_by_cached_key(|atom| graph.truth(system, atom).windows(2).all(|pair| pair[0] == pair[1]));
        atoms.truncate(4);
        atoms
    }

    /// No temporal subformula comes twice: saltus may fold `X(p) XOR X(p)`, and so rightly refute it a step early.
    pub fn ltl(&mut self, system: &System, graph: &Graph) -> Expr {
        loop {
            let atoms = self.atoms(system, graph);
            let formula = self.ltl_over(&atoms);
            if !repeats_itself(&formula, &mut IndexSet::new()) {
                return formula;
            }
        }
    }

    fn ltl_over(&mut self, atoms: &[Expr]) -> Expr {
        let [p, q] = [0, 1].map(|n| atoms[n].clone());
        let often = |p| temporal("G", [temporal("F", [p])]);
        let library = |call: String, meaning| Expr::Spelled(format!("ltllib!{call}"), Box::new(meaning));
        match self.rng.u32(0..100) {
            0..6 => often(p).op(Op::Implies, often(q)),
            6..10 => library(format!("responds_to({q}, {p})"), temporal("G", [p.op(Op::Implies, temporal("F", [q]))])),
            10..13 => library(format!("precedes({q}, {p})"), temporal("W", [p.negated(), q])),
            13..16 => library(format!("BF({p}, 2)"), p.clone().op(Op::Or, temporal("X", [p]))),
            16..22 => self.quantified(atoms),
            22..48 => temporal("G", [p.op(Op::Implies, self.modal(&LTL, atoms, 1))]),
            _ => self.modal(&LTL, atoms, 2),
        }
    }

    /// A temporal formula under a quantifier over the Booleans, with its expansion as its meaning.
    fn quantified(&mut self, atoms: &[Expr]) -> Expr {
        let (binder, op) = self.pick(&[(Binder::Forall, Op::And), (Binder::Exists, Op::Or)]);
        let (outer, inner) = (self.pick(&["G", "F", "X"]), self.pick(&["G", "F", "X"]));
        let body = |truth: Expr| {
            let [p, q] = [0, 1].map(|n| atoms[n].clone().op(Op::Equal, truth.clone()));
            temporal(outer, [p.op(Op::Implies, temporal(inner, [q]))])
        };
        let name = Name('t', 0);
        let text = Expr::Bind(binder, name, Type::boolean(), Box::new(body(Expr::Name(name)))).to_string();
        let [when_false, when_true] = [false, true].map(|truth| body(Expr::Literal(Value::Bool(truth))));
        Expr::Spelled(text, Box::new(when_false.op(op, when_true)))
    }

    pub fn ctl(&mut self, system: &System, graph: &Graph) -> Expr {
        let atoms = self.atoms(system, graph);
        self.modal(&CTL, &atoms, 2)
    }

    /// A formula with at least one of the `operators`.
    fn modal(&mut self, operators: &[&'static str], atoms: &[Expr], depth: u32) -> Expr {
        let operand = |this: &mut Self| {
            if depth == 0 || this.chance(45) { this.pick(atoms) } else { this.modal(operators, atoms, depth - 1) }
        };
        match self.rng.u32(0..100) {
            0..10 if depth > 0 => self.modal(operators, atoms, depth - 1).negated(),
            10..30 if depth > 0 => operand(self).op(self.pick(&CONNECTIVES), self.modal(operators, atoms, depth - 1)),
            _ => {
                let operator = self.pick(operators);
                let arity = if operator.ends_with(['X', 'G', 'F']) { 1 } else { 2 };
                Expr::Temporal(operator, (0..arity).map(|_| operand(self)).collect())
            }
        }
    }
}
