//! A union of locations with their regions, as a conjunction of short lemmas `location => constraint`.
//!
//! The control variables split the union like a decision tree, and each leaf gives lemmas about one location. Each
//! lemma then loses every part of its premise that it can, and so stands for many others. The meaning stays the same.

use super::polyhedron::{Constraint, Polyhedron};
use crate::ir::{Map, Op, OrderedMap, OrderedSet, Term, Value, Var};

/// The states with these values of the control variables, where given, and numbers in the zone.
pub(super) struct Part<'a> {
    pub values: &'a [Option<Value>],
    pub zone: &'a Polyhedron,
    pub constraints: Vec<(Term, Constraint)>,
}

/// For each control variable, the values that a premise allows, or none if it allows all.
type Premise = Vec<Option<Vec<Value>>>;

/// Formulas whose conjunction is the union of the parts.
pub(super) fn lemmas(vars: &[Var], parts: &[Part]) -> Vec<Term> {
    let constraints = parts.iter().flat_map(|part| &part.constraints).map(|(term, own)| (*term, own)).collect();
    let domains = vars.iter().map(|var| var.values(usize::MAX).unwrap_or_default()).collect();
    let mut writer = Writer { domains, parts, constraints, premises: OrderedMap::default() };
    writer.split(&mut Vec::new(), &parts.iter().collect::<Vec<_>>());
    let mut lemmas = Vec::new();
    for (conclusion, premises) in &writer.premises {
        for premise in premises {
            let tests = premise.iter().zip(vars).zip(&writer.domains);
            let tests = tests.filter_map(|((allowed, var), domain)| Some(is_outside(*var, allowed.as_ref()?, domain)));
            lemmas.push(Term::any(tests) | *conclusion);
        }
    }
    lemmas
}

fn is_outside(var: Var, allowed: &[Value], domain: &[Value]) -> Term {
    let is = |value: &Value| Term::var(var).equals(Term::constant(value.clone()));
    if 2 * allowed.len() <= domain.len() {
        !Term::any(allowed.iter().map(is))
    } else {
        Term::any(domain.iter().filter(|value| !allowed.contains(value)).map(is))
    }
}

struct Writer<'a> {
    domains: Vec<Vec<Value>>,
    parts: &'a [Part<'a>],
    constraints: Map<Term, &'a Constraint>,
    /// By conclusion.
    premises: OrderedMap<Term, Vec<Premise>>,
}

impl Writer<'_> {
    /// `parts` are those that agree with the values on `path`.
    fn split(&mut self, path: &mut Vec<Option<Value>>, parts: &[&Part]) {
        let at = path.len();
        if parts.is_empty() || at == self.domains.len() {
            return union(parts).into_iter().for_each(|conclusion| self.state(path, conclusion));
        }
        let matters = parts.iter().any(|part| part.values[at].is_some());
        let values = if matters { self.domains[at].iter().cloned().map(Some).collect() } else { vec![None] };
        for value in values {
            let agrees = |part: &&Part| part.values[at].is_none() || part.values[at] == value;
            let parts: Vec<&Part> = parts.iter().copied().filter(agrees).collect();
            path.push(value);
            self.split(path, &parts);
            path.pop();
        }
    }

    fn state(&mut self, path: &[Option<Value>], conclusion: Term) {
        let covers = |premise: &Premise| {
            let value = |at: usize| path.get(at).and_then(Option::as_ref);
            let mut tests = premise.iter().enumerate();
            tests.all(|(at, allowed)| allowed.as_ref().is_none_or(|own| value(at).is_some_and(|v| own.contains(v))))
        };
        if !self.premises.get(&conclusion).is_some_and(|premises| premises.iter().any(covers)) {
            let premise = self.weakest(path, conclusion);
            self.premises.entry(conclusion).or_default().push(premise);
        }
    }

    /// A premise that includes the path, and still excludes every part in which the conclusion may fail.
    fn weakest(&self, path: &[Option<Value>], conclusion: Term) -> Premise {
        let mut premise: Premise = path.iter().map(|value| value.clone().map(|value| vec![value])).collect();
        let differs =
            |part: &Part, at: usize| path[at].is_some() && part.values[at].is_some() && path[at] != part.values[at];
        // Each with the number of variables that keep it out.
        let others = self.parts.iter().filter(|part| !self.entails(part.zone, conclusion));
        let mut others: Vec<_> =
            others.map(|part| (part, (0..path.len()).filter(|at| differs(part, *at)).count())).collect();
        for whole in [true, false] {
            for at in (0..path.len()).rev() {
                let Some(allowed) = &mut premise[at] else { continue };
                let barred = others.iter().filter(|(part, reasons)| *reasons == 1 && differs(part, at));
                let barred: OrderedSet<&Value> = barred.filter_map(|(part, _)| part.values[at].as_ref()).collect();
                if whole && !barred.is_empty() {
                    continue;
                }
                *allowed = self.domains[at].iter().filter(|value| !barred.contains(value)).cloned().collect();
                for (part, reasons) in &mut others {
                    *reasons -=
                        usize::from(differs(part, at) && part.values[at].as_ref().is_some_and(|v| allowed.contains(v)));
                }
                premise[at].take_if(|_| barred.is_empty());
            }
        }
        premise
    }

    fn entails(&self, zone: &Polyhedron, formula: Term) -> bool {
        match formula.op() {
            Op::And => formula.args().iter().all(|part| self.entails(zone, *part)),
            Op::Or => formula.args().iter().any(|part| self.entails(zone, *part)),
            _ => self.constraints.get(&formula).is_some_and(|constraint| zone.entails(constraint)),
        }
    }
}

/// What all the parts say, and then that one of them holds.
fn union(parts: &[&Part]) -> OrderedSet<Term> {
    let says = |part: &Part| part.constraints.iter().map(|(term, _)| *term).collect::<OrderedSet<Term>>();
    let mut lemmas = parts.iter().map(|part| says(part)).reduce(|common, own| &common & &own).unwrap_or_default();
    let some_part = Term::any(parts.iter().map(|part| Term::all(&says(part) - &lemmas)));
    lemmas.extend(some_part.conjuncts());
    lemmas
}
