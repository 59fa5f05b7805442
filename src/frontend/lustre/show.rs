//! Writes IR formulas as Lustre that means the same in a property of the main node.
//!
//! The IR's integers are also reals, and Lustre's are not: every number is written for the type that its place wants.

use super::expansion::{Expansion, preference};
use crate::frontend::printing::{Level, Text, enclose, implication, sides, signed_sum};
use crate::ir::{Linear, Map, Number, Op, Relation, Role, Sort, Term, Value, Var};

pub struct Printer {
    /// The best stream for what one is defined as, once all definitions are written out.
    names: Map<Term, Var>,
    unnamed: Map<Var, Term>,
}

impl Printer {
    /// What an unnamed part of the state was computed from says the same only in reachable states. An induction step
    /// starts anywhere, so a lemma for one needs `names_state`.
    pub fn new(Expansion { system, unnamed, .. }: &Expansion, names_state: bool) -> Printer {
        let mut unnamed = unnamed.clone();
        unnamed.retain(|var, _| !(names_state && system.variables[var].role == Role::State));
        let mut values = system.inlined_definitions();
        values.retain(|var, value| matches!(value.op(), Op::Ite | Op::And | Op::Or) && !unnamed.contains_key(var));
        values.sort_by_cached_key(|var, _| std::cmp::Reverse(preference(*var)));
        Printer { names: values.into_iter().map(|(var, value)| (value, var)).collect(), unnamed }
    }

    pub fn show(&self, formula: Term) -> String {
        self.text(formula, formula.sort()).0
    }

    /// `wanted` matters only for a number.
    fn text(&self, term: Term, wanted: Sort) -> Text {
        let args = term.args();
        let call = |name: &str, arg: Term| (format!("{name}({})", self.show(arg)), Level::Negation);
        match (term.op(), self.names.get(&term)) {
            (Op::Const(value), _) => constant(value, wanted),
            (Op::Var(var), _) if self.is_spelled_out(*var, wanted) => self.text(self.unnamed[var], wanted),
            (_, Some(var)) | (Op::Var(var), _) => match (var.sort(), wanted) {
                (Sort::Int, Sort::Real) => (format!("real({})", var.name()), Level::Negation),
                (Sort::Real, Sort::Int) => (format!("floor({})", var.name()), Level::Negation),
                _ => (var.name().to_owned(), Level::Negation),
            },
            (Op::Div | Op::Mod | Op::Floor | Op::Select, _) if term.sort() == Sort::Int && wanted == Sort::Real => {
                call("real", term)
            }
            (Op::Not, _) => self.negation(args[0]),
            (Op::And, _) => self.junction(args, "and", Level::And),
            (Op::Or, _) => self.clause(args),
            (Op::Ite, _) => {
                let [then, otherwise] = [args[1], args[2]].map(|branch| self.text(branch, wanted).0);
                (format!("if {} then {then} else {otherwise}", self.show(args[0])), Level::Binder)
            }
            (Op::Eq, _) => self.infix(args, "=", Level::Comparison, args[0].sort()),
            (Op::Compare(relation, bound), _) => self.comparison(args[0], *relation, bound, true),
            (Op::Sum { constant, .. }, _) => self.sum(Linear::from(term).monomials(), constant, wanted),
            (Op::Product, _) => self.infix(args, "*", Level::Product, wanted),
            (Op::Quotient, _) => self.infix(args, "/", Level::Product, Sort::Real),
            (Op::Div, _) => self.infix(args, "div", Level::Product, Sort::Int),
            (Op::Mod, _) => self.infix(args, "mod", Level::Product, Sort::Int),
            (Op::Floor, _) => call("floor", args[0]),
            (Op::Select, _) => self.application(term),
            // No property has the rest, which only the formulas of tests and deadlocks may hold.
            (Op::Next(var), _) => (format!("next({})", var.name()), Level::Negation),
            (Op::Temporal(..), _) => call("always", args[0]),
            (Op::Store | Op::Forall(_) | Op::Bits(_), _) => unreachable!("Lustre has no {:?}", term.op()),
        }
    }

    fn is_spelled_out(&self, var: Var, wanted: Sort) -> bool {
        self.unnamed.contains_key(&var) && var.sort() == wanted
    }

    fn infix(&self, args: &[Term], symbol: &str, level: Level, sort: Sort) -> Text {
        let operands: Vec<String> = args.iter().map(|arg| enclose(self.text(*arg, sort), level)).collect();
        (operands.join(&format!(" {symbol} ")), level)
    }

    fn junction(&self, parts: &[Term], symbol: &str, level: Level) -> Text {
        if let [only] = parts { self.text(*only, Sort::Bool) } else { self.infix(parts, symbol, level, Sort::Bool) }
    }

    fn negation(&self, term: Term) -> Text {
        match (term.op(), term.args()) {
            (Op::Eq, args) => self.infix(args, "<>", Level::Comparison, args[0].sort()),
            (Op::Compare(relation, bound), &[argument]) => self.comparison(argument, *relation, bound, false),
            _ => (format!("not {}", enclose(self.text(term, Sort::Bool), Level::Product)), Level::Negation),
        }
    }

    /// Negated streams become the premises of an implication.
    fn clause(&self, literals: &[Term]) -> Text {
        let is_premise =
            |literal: &Term| *literal.op() == Op::Not && !matches!(literal.args()[0].op(), Op::Compare(..));
        let (premises, conclusions) = implication(literals, is_premise);
        let conclusion = self.junction(&conclusions, "or", Level::Or);
        if premises.is_empty() {
            return conclusion;
        }
        let premise = self.junction(&premises, "and", Level::And);
        (format!("{} => {}", enclose(premise, Level::Implies), enclose(conclusion, Level::Implies)), Level::Implies)
    }

    fn comparison(&self, argument: Term, relation: Relation, bound: &Number, holds: bool) -> Text {
        let (left, right) = sides(argument);
        let strict = argument.sort() == Sort::Int && relation == Relation::AtMost && *bound == -Number::ONE;
        let (relation, bound) = if strict { (Relation::Less, &Number::ZERO) } else { (relation, bound) };
        let symbol = match relation {
            Relation::Less => ["<", ">="],
            Relation::AtMost => ["<=", ">"],
            Relation::Equal => ["=", "<>"],
        }[usize::from(!holds)];
        let [left, right] = [(left, &Number::ZERO), (right, bound)]
            .map(|(side, constant)| enclose(self.sum(&side, constant, argument.sort()), Level::Comparison));
        (format!("{left} {symbol} {right}"), Level::Comparison)
    }

    fn sum(&self, monomials: &[(Term, Number)], offset: &Number, sort: Sort) -> Text {
        let number = |size: Number| enclose(constant(&size.into(), sort), Level::Product);
        let multiple = |(term, factor): &(Term, Number)| {
            let term = enclose(self.text(*term, sort), Level::Product);
            (
                factor.is_negative(),
                if factor.abs().is_one() { term } else { format!("{} * {term}", number(factor.abs())) },
            )
        };
        let last = (!offset.is_zero() || monomials.is_empty()).then(|| (offset.is_negative(), number(offset.abs())));
        (signed_sum(monomials.iter().map(multiple).chain(last)), Level::Sum)
    }

    fn application(&self, mut table: Term) -> Text {
        let mut arguments = Vec::new();
        while let (Op::Select, &[inner, argument]) = (table.op(), table.args()) {
            let Sort::Array { index, .. } = inner.sort() else { break };
            arguments.insert(0, self.text(argument, *index).0);
            table = inner;
        }
        (format!("{}({})", self.show(table), arguments.join(", ")), Level::Negation)
    }
}

fn constant(value: &Value, wanted: Sort) -> Text {
    match value {
        Value::Bool(truth) => (truth.to_string(), Level::Negation),
        Value::Number(number) if wanted == Sort::Real => {
            let text = number.to_string().replace('/', ".0 / ") + ".0";
            (text, if number.is_integer() { Level::Negation } else { Level::Product })
        }
        _ => (value.to_string(), Level::Negation),
    }
}
