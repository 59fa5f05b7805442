//! LTL and CTL, on models with and without dead ends.

use super::harness::{Case, Expected, Question, compare};
use super::oracle::temporal::{Refutation, Tableau, ctl, has_infinite_run};
use super::syntax::Expr;

const DEPTH: usize = 6;
/// The tableau doubles with each temporal operator.
const MOST_OPERATORS: usize = 4;

struct Formula {
    expr: Expr,
    is_safety: bool,
    refutation: Refutation,
}

impl Formula {
    fn is_false(&self) -> bool {
        self.refutation.has_lasso || self.refutation.shortest_prefix.is_some()
    }

    /// The shortest counterexample of either kind, if it has at most `depth` steps.
    fn violated_within(&self, depth: usize) -> Option<Expected> {
        let lengths = [self.refutation.shortest_prefix, self.refutation.shortest_lasso.filter(|_| !self.is_safety)];
        lengths.into_iter().flatten().min().filter(|steps| *steps <= depth).map(Expected::violated)
    }
}

impl Case<'_> {
    /// Asks about four random LTL formulas that `keep` accepts.
    fn ltl(
        &mut self,
        words: &str,
        keep: fn(&Formula) -> bool,
        expect: impl Fn(&Self, &Formula) -> Expected,
    ) -> Option<Question> {
        if !self.is_specified() {
            return None;
        }
        let mut question = Question { words: words.into(), ..Question::default() };
        while question.assertions.len() < 4 {
            let expr = self.generator.ltl(self.system, self.graph);
            let tableau = Tableau::new(self.system, self.graph, &expr);
            if tableau.operator_count() > MOST_OPERATORS {
                continue;
            }
            let formula = Formula { expr, is_safety: tableau.is_safety(), refutation: tableau.refutation(DEPTH) };
            if keep(&formula) {
                let Refutation { has_lasso, shortest_prefix, .. } = formula.refutation;
                self.tally.note("only a lasso", has_lasso && shortest_prefix.is_none());
                self.tally.note("only a finite run", !has_lasso && shortest_prefix.is_some());
                question.expected.push(expect(self, &formula));
                question.assertions.push(formula.expr);
            }
        }
        Some(question)
    }

    /// `verdict`; where no run is infinite, a formula that is not plainly safety may also be called vacuous.
    fn holds_temporally(&self, verdict: &'static str, is_safety: bool) -> Expected {
        if is_safety || has_infinite_run(self.graph) { self.holds(verdict) } else { self.holds(verdict).or("vacuous") }
    }

    fn bounded_ltl(&mut self, keep: fn(&Formula) -> bool) -> Option<Question> {
        let question = self.ltl(&format!("bmc -d {DEPTH}"), keep, |case, formula| {
            formula.violated_within(DEPTH).unwrap_or_else(|| case.holds_temporally("bounded", formula.is_safety))
        })?;
        Some(Question { must_be_shortest: true, ..question })
    }

    fn truth(&self, formula: &Formula) -> Expected {
        if formula.is_false() {
            Expected::one_of(&["violated"])
        } else {
            self.holds_temporally("proved", formula.is_safety)
        }
    }
}

#[test]
fn bmc_finds_the_shortest_bad_prefix() {
    let tally = compare(100_000..100_400, |case| case.bounded_ltl(|formula| formula.is_safety));
    tally.require(&[("violated", 100), ("bounded", 60), ("only a finite run", 15)]);
}

#[test]
fn plain_induction_is_sound_on_safety() {
    let tally = compare(110_000..110_300, |case| {
        let expect = |case: &Case, formula: &Formula| match formula.violated_within(DEPTH) {
            Some(violated) => violated,
            None if formula.is_false() => Expected::one_of(&["unknown"]),
            None => case.holds("proved").or("unknown"),
        };
        let question = case.ltl(&format!("induct --plain -d {DEPTH}"), |formula| formula.is_safety, expect)?;
        Some(Question { must_be_shortest: true, ..question })
    });
    tally.require(&[("violated", 100), ("proved", 40)]);
}

#[test]
fn bmc_finds_the_shortest_lasso() {
    let tally = compare(120_000..120_400, |case| case.bounded_ltl(|formula| !formula.is_safety));
    tally.require(&[("violated", 100), ("bounded", 60), ("only a lasso", 30), ("dead end", 15)]);
}

#[test]
fn prove_decides_ltl() {
    let tally = compare(130_000..130_200, |case| {
        case.is_finite().then(|| case.ltl("prove --timeout 20", |_| true, Case::truth)).flatten()
    });
    tally.require(&[("violated", 100), ("proved", 60), ("only a lasso", 15)]);
}

#[test]
fn smc_decides_ltl() {
    let tally =
        compare(140_000..140_500, |case| case.is_finite().then(|| case.ltl("smc", |_| true, Case::truth)).flatten());
    tally.require(&[
        ("violated", 100),
        ("proved", 60),
        ("vacuous", 5),
        ("only a lasso", 15),
        ("only a finite run", 15),
    ]);
}

#[test]
fn smc_decides_ctl() {
    let tally = compare(150_000..150_500, |case| {
        (case.is_finite() && case.is_specified()).then(|| {
            let assertions: Vec<_> = (0..5).map(|_| case.generator.ctl(case.system, case.graph)).collect();
            let expect = |formula| match ctl(case.system, case.graph, formula)[case.graph.initial()].contains(&false) {
                true => Expected::one_of(&["violated"]),
                false => case.holds_temporally("proved", false),
            };
            let expected = assertions.iter().map(expect).collect();
            Question { words: "smc".into(), assertions, expected, ..Question::default() }
        })
    });
    tally.require(&[("violated", 100), ("proved", 100), ("dead end", 15)]);
}
