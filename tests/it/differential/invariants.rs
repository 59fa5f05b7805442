//! Invariants, faults and deadlocks, by each command.

use super::harness::{Case, Expected, Question, compare};
use super::oracle::graph::Graph;
use super::syntax::Expr;

const INDUCTION_DEPTH: usize = 4;

impl Case<'_> {
    pub fn is_specified(&self) -> bool {
        !self.system.parts.model.hazardous
    }

    pub fn is_finite(&self) -> bool {
        self.system.types().all(|ty| ty.is_finite())
    }

    /// `verdict`, unless the model has no initial state.
    pub fn holds(&self, verdict: &'static str) -> Expected {
        Expected::one_of(&[if self.graph.states.is_empty() { "vacuous" } else { verdict }])
    }

    fn invariants(&mut self) -> Vec<Expr> {
        (0..5).map(|_| self.generator.invariant(self.system, self.graph)).collect()
    }

    /// Asks about `invariants`; `expect` is given each with the depth of its violation. Of a hazardous model only the
    /// faults are compared.
    fn question(
        &self,
        words: String,
        invariants: &[Expr],
        expect: impl Fn(&Expr, Option<usize>) -> Expected,
    ) -> Question {
        let compared = invariants.iter().filter(|_| self.is_specified());
        Question {
            words,
            assertions: invariants.iter().map(|invariant| Expr::Temporal("G", vec![invariant.clone()])).collect(),
            expected: compared.map(|p| expect(p, self.graph.shortest_violation(self.system, p))).collect(),
            must_be_shortest: true,
            are_invariants: true,
            ..Question::default()
        }
    }

    /// Asks for the truth about each invariant. With `may_give_up`, `unknown` is no mismatch.
    fn decide(&mut self, words: &str, may_give_up: bool) -> Question {
        let invariants = self.invariants();
        self.question(words.into(), &invariants, |_, violation| {
            let truth = violation.map_or(self.holds("proved"), Expected::violated);
            if may_give_up { truth.or("unknown") } else { truth }
        })
    }

    /// Asks for textbook induction. A `lemma` is a true invariant, and the verdict that a proof with it gets.
    fn induct(&mut self, options: &str, lemma: Option<(Expr, &'static str)>) -> Question {
        let invariants = self.invariants();
        let complete = Graph::complete(self.system).filter(|_| self.is_specified());
        let verdict = lemma.as_ref().map_or("proved", |(_, verdict)| verdict);
        let least_k = |invariant: &Expr, all: &Graph| {
            let good = all.truth(self.system, invariant);
            let assumed = lemma.as_ref().map_or(vec![true; good.len()], |(lemma, _)| all.truth(self.system, lemma));
            all.least_k(&good, &assumed, options.contains("--acyclic"), INDUCTION_DEPTH)
        };
        let words = format!("induct --plain -d {INDUCTION_DEPTH} {options}");
        let mut question = self.question(words, &invariants, |invariant, violation| match (violation, &complete) {
            (Some(steps), _) if steps <= INDUCTION_DEPTH => Expected::violated(steps),
            (Some(_), _) => Expected::one_of(&["unknown"]),
            (None, None) => self.holds(verdict).or("unknown"),
            (None, Some(all)) => match least_k(invariant, all) {
                // With no initial state, a failed step may be reported as well as the vacuity.
                None => self.holds("unknown").or("unknown"),
                _ if self.graph.states.is_empty() => self.holds(verdict),
                k => Expected { k, ..self.holds(verdict) },
            },
        });
        question.expected.iter().for_each(|expected| self.tally.note("k above 1", expected.k > Some(1)));
        question.assertions.extend(lemma.map(|(lemma, _)| Expr::Temporal("G", vec![lemma])));
        question
    }
}

#[test]
fn bmc_finds_the_shortest_violations_and_faults() {
    let tally = compare(0..1500, |case| {
        let depth = [8, 8, 5, 2][case.seed as usize % 4];
        let invariants = case.invariants();
        let question = case.question(format!("bmc -d {depth}"), &invariants, |_, violation| {
            violation.filter(|steps| *steps <= depth).map_or(case.holds("bounded"), Expected::violated)
        });
        case.tally.note("hazard", !case.is_specified() && case.graph.fault_ceiling.is_some());
        Some(Question { fault_depth: Some(depth), ..question })
    });
    tally.require(&[("violated", 80), ("bounded", 100), ("vacuous", 5), ("deep violation", 10)]);
    tally.require(&[("dead end", 15), ("wide", 10), ("fault", 10), ("no fault", 40), ("hazard", 2)]);
}

#[test]
fn plain_induction_finds_the_least_k() {
    let tally = compare(10_000..10_800, |case| {
        let options = if case.seed % 2 == 0 { "--acyclic" } else { "" };
        Some(Question { fault_depth: Some(INDUCTION_DEPTH), ..case.induct(options, None) })
    });
    tally.require(&[("violated", 80), ("proved", 80), ("unknown", 20), ("k above 1", 15), ("dead end", 15)]);
}

#[test]
fn plain_induction_uses_a_lemma() {
    let tally = compare(20_000..20_400, |case| {
        let is_true = |lemma: &Expr| case.graph.shortest_violation(case.system, lemma).is_none();
        let lemma = case.invariants().into_iter().find(is_true).filter(|_| case.is_specified())?;
        Some(case.induct("--assume p5 p0 p1 p2 p3 p4", Some((lemma, "conditional"))))
    });
    tally.require(&[("violated", 80), ("conditional", 80), ("unknown", 15), ("k above 1", 8)]);
}

#[test]
fn induction_with_discovered_lemmas_is_sound() {
    let tally = compare(30_000..30_300, |case| {
        Some(Question { must_be_shortest: false, fault_depth: Some(10), ..case.decide("induct --timeout 20", true) })
    });
    tally.require(&[("violated", 80), ("proved", 150), ("wide", 10)]);
}

#[test]
fn prove_decides_invariants() {
    let tally = compare(40_000..40_300, |case| {
        let words = if case.seed % 2 == 0 { "prove --timeout 5 --alone" } else { "prove --timeout 5" };
        let question = case.decide(words, !case.is_finite());
        Some(Question { must_be_shortest: false, fault_depth: Some(10), ..question })
    });
    tally.require(&[("violated", 80), ("proved", 150), ("wide", 10)]);
}

/// In the portfolio the quickest engine hides the others' answers.
#[test]
fn each_engine_alone_is_sound() {
    for (engine, first_seed) in saltus::engine::portfolio::ROSTER.iter().zip((400_000..).step_by(1000)) {
        let tally = compare(first_seed..first_seed + 100, |case| {
            let words = format!("prove --alone --engine {} --timeout 0.3", engine.name);
            Some(Question { must_be_shortest: false, ..case.decide(&words, true) })
        });
        assert!(tally.count("proved") + tally.count("violated") >= 10, "`{}` decides nothing: {tally:?}", engine.name);
    }
}

/// Yices is trusted for each proof, so here another solver has the last word.
#[test]
fn z3_confirms_the_certificates() {
    let tally = compare(70_000..70_060, |case| {
        let question = match case.seed % 2 {
            0 => case.induct("--acyclic", None),
            _ => Question { must_be_shortest: false, ..case.decide("prove --timeout 5", true) },
        };
        case.is_finite().then_some(Question { is_certified: true, ..question })
    });
    tally.require(&[("confirmed by z3", 100)]);
}

/// The engines keep lemmas, contexts and BDDs from one assertion to the next.
#[test]
fn an_assertion_gets_its_answer_alone_twice_and_in_any_place() {
    let tally = compare(80_000..80_150, |case| {
        let (drawn, bmc) = (case.invariants(), format!("bmc -d {}", case.graph.depths.last().unwrap_or(&0)));
        let words = ["smc", "prove --timeout 20", &bmc][case.seed as usize % 3];
        let order: &[usize] = if case.generator.chance(30) { &[0] } else { &[0, 1, 0, 2, 2, 1] };
        let invariants = Vec::from_iter(order.iter().map(|at| drawn[*at].clone()));
        let holds = case.holds(if words.starts_with("bmc") { "bounded" } else { "proved" });
        let question = case
            .question(words.into(), &invariants, |_, violation| violation.map_or(holds.clone(), Expected::violated));
        case.is_finite().then(|| Question { must_be_shortest: !words.starts_with("prove"), ..question })
    });
    tally.require(&[("violated", 50), ("proved", 50)]);
}

#[test]
fn smc_decides_invariants_and_faults() {
    let tally = compare(50_000..50_600, |case| {
        case.is_finite().then(|| Question { fault_depth: Some(usize::MAX), ..case.decide("smc", false) })
    });
    tally.require(&[("violated", 80), ("proved", 150), ("vacuous", 5), ("deep violation", 10), ("fault", 10)]);
}

#[test]
fn deadlock_finds_stuck_states() {
    let tally = compare(60_000..60_400, |case| {
        let truth = case.graph.shortest_deadlock().map_or(case.holds("proved"), Expected::violated);
        let expected = vec![if case.is_finite() { truth } else { truth.or("unknown") }];
        case.is_specified().then(|| Question {
            words: "deadlock system --timeout 20".into(),
            expected,
            ..Question::default()
        })
    });
    tally.require(&[("violated", 15), ("proved", 30), ("wide", 10)]);
}
