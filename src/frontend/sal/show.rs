//! Writes IR formulas as SAL that a person would write, and that means the same when it is read back.
//!
//! The IR's normal forms are undone: a clause becomes an implication, and a sum is spread over both sides.

use super::check::{Checker, MODALITIES};
use super::lower::{Cache, HOLE, QUALIFIER};
use super::tree::{ScopeId, TypeDefinition};
use crate::frontend::printing::{Level, Text, enclose, implication, signed_sum};
use crate::ir::{Enumeration, Linear, Modality, Number, Op, Path, Relation, Sort, Term, Value, Var};

pub struct Printer<'a> {
    checker: &'a Checker,
    cache: &'a Cache,
    scope: ScopeId,
    /// What is known to hold wherever the current subformula matters.
    known: Vec<Term>,
    bound: Vec<Var>,
}

impl<'a> Printer<'a> {
    pub fn show(checker: &'a Checker, cache: &'a Cache, scope: ScopeId, formula: Term) -> String {
        Printer { checker, cache, scope, known: Vec::new(), bound: Vec::new() }.text(formula).0
    }

    /// `term` as an operand that must bind tighter than `level`.
    fn above(&mut self, term: Term, level: Level) -> String {
        enclose(self.text(term), level)
    }

    fn text(&mut self, term: Term) -> Text {
        let args = term.args();
        match term.op() {
            Op::Const(Value::Bool(truth)) => (truth.to_string().to_uppercase(), Level::Atom),
            Op::Const(Value::Enum(sort, at)) => (self.element(*sort, *at), Level::Atom),
            Op::Const(value) => number(value.as_number().unwrap_or(&Number::ZERO)),
            Op::Var(var) => self.variable(*var, &[]),
            Op::Next(var) => (format!("{}'", var.name()), Level::Atom),
            Op::Not => self.negation(args[0]),
            Op::And => self.conjunction(args),
            Op::Or => self.clause(args),
            Op::Ite => self.conditional(term, |this, branch| this.text(branch).0),
            Op::Eq => self.equality(args[0], args[1], true),
            Op::Compare(relation, bound) => self.comparison(args[0], *relation, bound, true),
            Op::Sum { .. } => {
                let sum = Linear::from(term);
                self.sum(sum.monomials().to_vec(), sum.constant().clone())
            }
            Op::Product => self.infix(args[0], "*", args[1]),
            Op::Quotient => self.partial(args, "/", Term::number(0)),
            Op::Mod => self.partial(args, "MOD", args[0]),
            Op::Div => {
                // DIV rounds toward zero, so a dividend that may be negative is made a multiple first.
                let natural = args[0].bounds().low.as_ref().is_some_and(|low| !low.is_negative());
                let dividend = if natural { args[0] } else { args[0] - args[0].rem_euclid(args[1]) };
                self.partial(&[dividend, args[1]], "DIV", Term::number(0))
            }
            Op::Bits(_) => unreachable!("SAL has no words"),
            Op::Floor => (format!("floor({})", self.text(args[0]).0), Level::Atom),
            Op::Select => self.selection(args[0], vec![args[1]]),
            Op::Store => {
                let [array, index, element] = [0, 1, 2].map(|at| self.above(args[at], Level::Comparison));
                (format!("({array} WITH [{index}] := {element})"), Level::Atom)
            }
            Op::Forall(var) => self.quantifier("FORALL", *var, args[0]),
            Op::Temporal(path, modality) => {
                let operands: Vec<_> = args
                    .iter()
                    .map(|arg| Printer { known: Vec::new(), bound: self.bound.clone(), ..*self }.text(*arg).0)
                    .collect();
                (format!("{}({})", temporal(*path, *modality), operands.join(", ")), Level::Atom)
            }
        }
    }

    fn negation(&mut self, term: Term) -> Text {
        match (term.op(), term.args()) {
            (Op::Eq, &[left, right]) => self.equality(left, right, false),
            (Op::Compare(relation, bound), &[argument]) => self.comparison(argument, *relation, bound, false),
            (Op::Forall(var), &[body]) => self.quantifier("EXISTS", *var, !body),
            (Op::And, parts) if parts.iter().all(|part| *part.op() == Op::Not) => {
                self.clause(&parts.iter().map(|part| !*part).collect::<Vec<_>>())
            }
            (Op::Or, parts) => self.conjunction(&parts.iter().map(|part| !*part).collect::<Vec<_>>()),
            _ => (format!("NOT {}", self.above(term, Level::Comparison)), Level::Not),
        }
    }

    /// Tests of constructors come first, and the conjuncts after them may rely on them.
    fn conjunction(&mut self, conjuncts: &[Term]) -> Text {
        if let [only] = conjuncts {
            return self.text(*only);
        }
        let (tests, others): (Vec<Term>, Vec<Term>) = conjuncts.iter().partition(|part| self.tests_constructor(**part));
        let before = self.known.len();
        let mut parts = Vec::new();
        for part in tests.into_iter().chain(others) {
            parts.push(self.above(part, Level::And));
            self.known.push(part);
        }
        self.known.truncate(before);
        (parts.join(" AND "), Level::And)
    }

    /// Literals that read best negated become the premises of an implication.
    fn clause(&mut self, literals: &[Term]) -> Text {
        let is_premise = |literal: &Term| match (literal.op(), literal.args()) {
            (Op::Not, [inner]) => !matches!(inner.op(), Op::Compare(Relation::Less | Relation::AtMost, _)),
            _ => false,
        };
        let (premises, conclusions) = implication(literals, is_premise);
        let premises: Vec<Term> = premises.into_iter().flat_map(Term::conjuncts).collect();
        let before = self.known.len();
        let premise = (!premises.is_empty()).then(|| enclose(self.conjunction(&premises), Level::Implies));
        self.known.extend(premises);
        let level = if conclusions.len() == 1 { Level::Implies } else { Level::And };
        let conclusion = conclusions.iter().map(|part| self.above(*part, level)).collect::<Vec<_>>().join(" OR ");
        self.known.truncate(before);
        match premise {
            Some(premise) => (format!("{premise} => {conclusion}"), Level::Implies),
            None => (conclusion, Level::Or),
        }
    }

    fn conditional(&mut self, mut term: Term, mut branch: impl FnMut(&mut Self, Term) -> String) -> Text {
        let mut arms = Vec::new();
        while let (Op::Ite, &[test, then, otherwise]) = (term.op(), term.args()) {
            let (before, written) = (self.known.len(), self.text(test).0);
            self.known.extend(test.conjuncts());
            arms.push(format!("{written} THEN {}", branch(self, then)));
            self.known.truncate(before);
            term = otherwise;
        }
        (format!("IF {} ELSE {} ENDIF", arms.join(" ELSIF "), branch(self, term)), Level::Atom)
    }

    fn definition(&self, sort: Enumeration) -> Option<&'a TypeDefinition> {
        self.cache.enumerations.get(&sort).map(|id| &self.checker.tables[*id].definition)
    }

    fn tags(&self, term: Term) -> Option<Enumeration> {
        let Sort::Enum(sort) = term.sort() else { return None };
        matches!(self.definition(sort), Some(TypeDefinition::Datatype(_))).then_some(sort)
    }

    fn tests_constructor(&self, term: Term) -> bool {
        *term.op() == Op::Eq && self.tags(term.args()[0]).is_some()
    }

    fn element(&self, sort: Enumeration, at: usize) -> String {
        let name = &sort.elements()[at];
        let owner = self.cache.enumerations.get(&sort).map_or(self.scope, |id| self.checker.tables[*id].scope);
        format!("{}{name}", self.checker.qualifier(self.scope, owner, name))
    }

    fn equality(&mut self, left: Term, right: Term, holds: bool) -> Text {
        if let Some(tags) = self.tags(left) {
            let is = |term: Term, at| term.equals(Term::element(tags, at));
            let text = match (left.op(), left.args(), right.op()) {
                (Op::Ite, &[test, then, otherwise], _) => {
                    self.text(test.ite(then.equals(right), otherwise.equals(right)))
                }
                (_, _, Op::Const(Value::Enum(_, at))) => self.recognizer(left, tags, *at),
                _ => self.text(Term::any((0..tags.elements().len()).map(|at| is(left, at) & is(right, at)))),
            };
            return if holds { text } else { (format!("NOT {}", enclose(text, Level::Comparison)), Level::Not) };
        }
        if left.sort() == Sort::Bool && holds {
            return (
                format!("{} <=> {}", self.above(left, Level::Implies), self.above(right, Level::Implies)),
                Level::Iff,
            );
        }
        let [left, right] = [left, right].map(|side| self.above(side, Level::Comparison));
        (format!("{left} {} {right}", if holds { "=" } else { "/=" }), Level::Comparison)
    }

    fn recognizer(&mut self, tag: Term, tags: Enumeration, at: usize) -> Text {
        let in_use = tag.as_var().and_then(|var| self.unproven_use(var));
        let before = self.known.len();
        self.known.extend(in_use.into_iter().flat_map(Term::conjuncts));
        let test = format!("{}?({})", self.element(tags, at), self.text(tag).0);
        self.known.truncate(before);
        match in_use {
            // An unused tag is pinned to the first constructor.
            Some(in_use) if at == 0 => (format!("{} => {test}", self.above(in_use, Level::Implies)), Level::Implies),
            Some(in_use) => (format!("{} AND {test}", self.above(in_use, Level::Or)), Level::And),
            None => (test, Level::Atom),
        }
    }

    fn comparison(&mut self, argument: Term, relation: Relation, bound: &Number, holds: bool) -> Text {
        if let (Relation::Equal, Some(floor)) = (relation, argument.args().iter().find(|arg| *arg.op() == Op::Floor))
            && floor.args()[0].is_integer() == argument.equals(Term::number(bound.clone()))
        {
            let test = format!("int_pred?({})", self.text(floor.args()[0]).0);
            return if holds { (test, Level::Atom) } else { (format!("NOT {test}"), Level::Not) };
        }
        let (mut left, mut right): (Vec<_>, Vec<_>) = (Linear::from(argument).monomials().iter().cloned())
            .partition(|(term, _)| varies(*term) || !varies(argument));
        let (mut relation, mut bound) = (relation, bound.clone());
        let is_mixed =
            |sum: &[(Term, Number)]| sum.iter().any(|(_, factor)| factor.is_negative() != sum[0].1.is_negative());
        // On integers, `x < y` is `x - y <= -1`, and `x >= 0` is `NOT x <= -1`.
        let is_strict = argument.sort() == Sort::Int && relation == Relation::AtMost && bound == -Number::ONE;
        if is_strict && (is_mixed(&left) || !right.is_empty() || !holds) {
            (relation, bound) = (Relation::Less, Number::ZERO);
        }
        if right.is_empty() && bound.is_zero() {
            (left, right) = left.into_iter().partition(|(_, factor)| factor.is_positive());
        }
        // Each side should start with a positive term.
        let right_is_negative = right.first().map_or(bound.is_negative(), |(_, factor)| factor.is_positive());
        let flipped = if is_mixed(&left) { right_is_negative } else { left[0].1.is_negative() };
        let signed = |number: Number, negate: bool| if negate { -number } else { number };
        let side = |sum: Vec<(Term, Number)>, negate| {
            sum.into_iter().map(|(term, factor)| (term, signed(factor, negate))).collect()
        };
        let symbols = match (relation, holds) {
            (Relation::Less, true) => ["<", ">"],
            (Relation::Less, false) => [">=", "<="],
            (Relation::AtMost, true) => ["<=", ">="],
            (Relation::AtMost, false) => [">", "<"],
            (Relation::Equal, true) => ["=", "="],
            (Relation::Equal, false) => ["/=", "/="],
        };
        let left = self.sum(side(left, flipped), Number::ZERO).0;
        let right = self.sum(side(right, !flipped), signed(bound, flipped)).0;
        (format!("{left} {} {right}", symbols[usize::from(flipped)]), Level::Comparison)
    }

    fn sum(&mut self, mut monomials: Vec<(Term, Number)>, constant: Number) -> Text {
        monomials.sort_by_key(|(_, factor)| factor.is_negative());
        let mut parts: Vec<(bool, String)> = Vec::new();
        for (term, factor) in &monomials {
            parts.push((
                factor.is_negative(),
                match factor.abs() {
                    one if one.is_one() && factor.is_positive() => self.above(*term, Level::Sum),
                    one if one.is_one() => self.above(*term, Level::Product),
                    size => format!("{size} * {}", self.above(*term, Level::Product)),
                },
            ));
        }
        if !constant.is_zero() || parts.is_empty() {
            let at = if parts.first().is_some_and(|first| first.0) && constant.is_positive() { 0 } else { parts.len() };
            parts.insert(at, (constant.is_negative(), constant.abs().to_string()));
        }
        (signed_sum(parts), Level::Sum)
    }

    fn infix(&mut self, left: Term, operator: &str, right: Term) -> Text {
        (format!("{} {operator} {}", self.above(left, Level::Sum), self.above(right, Level::Product)), Level::Product)
    }

    /// A division, which in the IR has the value `at_zero` where SAL leaves it unspecified.
    fn partial(&mut self, args: &[Term], operator: &str, at_zero: Term) -> Text {
        let (text, zero) = (self.infix(args[0], operator, args[1]), args[1].equals(Term::number(0)));
        if !args[1].bounds().contains(&Number::ZERO) || self.known.contains(&!zero) {
            return text;
        }
        (format!("IF {} THEN {} ELSE {} ENDIF", self.text(zero).0, self.text(at_zero).0, text.0), Level::Atom)
    }

    fn selection(&mut self, array: Term, mut indices: Vec<Term>) -> Text {
        match (array.op(), array.args()) {
            (Op::Select, &[inner, index]) => {
                indices.insert(0, index);
                self.selection(inner, indices)
            }
            (Op::Store, &[inner, index, element]) => {
                self.text(index.equals(indices[0]).ite(element.select_all(&indices[1..]), inner.select_all(&indices)))
            }
            (Op::Var(var) | Op::Next(var), _) => self.variable(*var, &indices),
            _ => self.conditional(array, |this, branch| this.text(branch.select_all(&indices)).0),
        }
    }

    /// The condition under which SAL gives this field a value, unless it is known to hold.
    fn unproven_use(&self, var: Var) -> Option<Term> {
        let in_use = self.cache.leaves.get(&var)?.in_use;
        in_use.conjuncts().iter().any(|test| !self.known.contains(test)).then_some(in_use)
    }

    fn variable(&mut self, var: Var, indices: &[Term]) -> Text {
        if let Some(at) = self.bound.iter().position(|bound| *bound == var) {
            return (format!("i_{}", at + 1), Level::Atom);
        }
        let Some(leaf) = self.cache.leaves.get(&var) else { return (var.name().to_string(), Level::Atom) };
        let constant = leaf.constant.map(|id| &self.checker.tables[id]);
        let qualifier =
            constant.map(|constant| self.checker.qualifier(self.scope, constant.scope, &constant.name.name));
        let mut text = leaf.text.replace(QUALIFIER, &qualifier.unwrap_or_default());
        for index in indices {
            text = text.replacen(HOLE, &self.text(*index).0, 1);
        }
        if let Some(hole) = text.find(HOLE) {
            text.truncate(hole.saturating_sub(1));
        }
        match self
            .unproven_use(var)
            .filter(|_| indices.is_empty() && !matches!(var.sort(), Sort::Array { .. } | Sort::Opaque(_)))
        {
            Some(in_use) => {
                let (in_use, default) = (self.text(in_use).0, self.text(Term::constant(var.any_value())).0);
                (format!("IF {in_use} THEN {text} ELSE {default} ENDIF"), Level::Atom)
            }
            None => (text, Level::Atom),
        }
    }

    fn quantifier(&mut self, word: &str, var: Var, body: Term) -> Text {
        let ty = match var.sort() {
            Sort::Bool => "BOOLEAN",
            Sort::Int | Sort::Bits(_) => "INTEGER",
            Sort::Real | Sort::Array { .. } => "REAL",
            Sort::Enum(sort) => sort.name(),
            Sort::Opaque(name) => name,
        };
        self.bound.push(var);
        let text = format!("{word} (i_{} : {ty}) : {}", self.bound.len(), self.text(body).0);
        self.bound.pop();
        (text, Level::Binder)
    }
}

fn varies(term: Term) -> bool {
    term.has_current() || term.has_next()
}

fn number(number: &Number) -> Text {
    let whole = if number.is_negative() { Level::Negation } else { Level::Atom };
    (number.to_string(), if number.is_integer() { whole } else { Level::Product })
}

fn temporal(path: Path, modality: Modality) -> String {
    let path = match path {
        Path::This => "",
        Path::All => "A",
        Path::Exists => "E",
    };
    let letter = MODALITIES.iter().find(|(_, own)| *own == modality).map_or("", |(letter, _)| letter);
    format!("{path}{letter}")
}
