//! Runs a comparison over many seeds, and judges one run of saltus against what the oracle expects.
//!
//! Mismatches are collected, so that the smallest failing model can be the one shown.

use std::collections::BTreeMap;
use std::ops::Range;

use serde_json::Value as Json;

use super::generate::Generator;
use super::oracle::graph::Graph;
use super::oracle::steps::System;
use super::syntax::Expr;
use super::{print, printed};
use crate::seeds::for_each_seed;
use crate::support::{Folder, Run};

/// A model with more reachable states is passed over.
pub const STATE_LIMIT: usize = 160;

/// What a result may say.
#[derive(Clone, Debug, Default)]
pub struct Expected {
    pub verdicts: Vec<&'static str>,
    /// The length of the shortest trace. A result that does not claim to be shortest may be longer.
    pub steps: Option<usize>,
    pub k: Option<usize>,
}

impl Expected {
    pub fn one_of(verdicts: &[&'static str]) -> Self {
        Self { verdicts: verdicts.to_vec(), ..Self::default() }
    }

    pub fn violated(steps: usize) -> Self {
        Self { steps: Some(steps), ..Self::one_of(&["violated"]) }
    }

    pub fn or(mut self, verdict: &'static str) -> Self {
        self.verdicts.push(verdict);
        self
    }

    fn admits(&self, result: &Json, must_be_shortest: bool) -> bool {
        let number = |field: &str| result[field].as_u64().map(|n| n as usize);
        let steps_agree = match self.steps.filter(|_| result["verdict"] == "violated") {
            Some(least) if must_be_shortest || result["shortest"] == true => number("steps") == Some(least),
            least => least <= number("steps"),
        };
        self.verdicts.iter().any(|verdict| result["verdict"] == *verdict)
            && steps_agree
            && self.k.is_none_or(|k| number("k") == Some(k))
    }
}

/// One run to make.
#[derive(Default)]
pub struct Question {
    /// The command and its options.
    pub words: String,
    pub assertions: Vec<Expr>,
    /// One for each result that is asked for, in order.
    pub expected: Vec<Expected>,
    pub must_be_shortest: bool,
    /// Each assertion is `G` of a state formula.
    pub are_invariants: bool,
    /// The depth to which faults must be found; `None` turns the search off.
    pub fault_depth: Option<usize>,
    /// Whether z3 must confirm the certificate of each proof.
    pub is_certified: bool,
}

pub struct Case<'a> {
    pub seed: u64,
    pub generator: Generator,
    pub system: &'a System<'a>,
    pub graph: &'a Graph,
    pub tally: &'a mut Tally,
}

/// How often each kind of case came up.
#[derive(Debug, Default)]
pub struct Tally(BTreeMap<String, usize>);

impl Tally {
    pub fn note(&mut self, kind: &str, happened: bool) {
        *self.0.entry(kind.into()).or_default() += usize::from(happened);
    }

    pub fn count(&self, kind: &str) -> usize {
        self.0.get(kind).copied().unwrap_or(0)
    }

    /// Each kind must have come up at least so many times in a hundred models.
    #[track_caller]
    pub fn require(&self, shares: &[(&str, usize)]) {
        for (kind, share) in shares {
            assert!(100 * self.count(kind) >= share * self.0["models"], "too few cases of `{kind}`: {self:?}");
        }
    }
}

/// Puts a question to saltus for each seed that `ask` has one for, and fails on any mismatch.
pub fn compare(default_seeds: Range<u64>, ask: impl Fn(&mut Case) -> Option<Question>) -> Tally {
    let mut tally = Tally::default();
    let mut mismatches = Vec::new();
    for_each_seed(default_seeds, |seed| {
        let mut generator = Generator::new(seed);
        let model = generator.model();
        let system = System::new(&model);
        let Some(graph) = Graph::reachable(&system, STATE_LIMIT) else { return false };
        let is_shallow = graph.depths.last().is_none_or(|depth| *depth < 2);
        if is_shallow && generator.chance(70) {
            return false;
        }
        generator.observe(&system);
        let has_readable_traces = generator.names_its_values() && !model.hazardous;
        let Some(question) = ask(&mut Case { seed, generator, system: &system, graph: &graph, tally: &mut tally })
        else {
            return false;
        };
        let text = print::context(&model, &question.assertions);
        let setting = model.parameter.map(|n| format!("--set N={n}")).unwrap_or_default();
        let faults = if question.fault_depth.is_some() { "" } else { "--no-faults" };
        let certificate = if question.is_certified { "--certificate proof.smt2" } else { "" };
        let (command, options) = question.words.split_once(' ').unwrap_or((&question.words, ""));
        // Yices may search for ever among unbounded integers.
        let limit = if options.contains("--timeout") { "" } else { "--timeout 30" };
        let line = format!("{command} m.sal {options} {limit} {setting} {faults} {certificate} --json");
        let folder = Folder::with("m.sal", &text);
        let run = folder.run(&line.split_whitespace().collect::<Vec<_>>());
        tally.note("models", true);
        tally.note("dead end", graph.shortest_deadlock().is_some());
        tally.note("wide", system.types().any(|ty| ty.is_wide()));
        let judged = judge(&question, &graph, &run, &mut tally)
            .and_then(|()| if has_readable_traces { judge_traces(&question, &system, &graph, &run) } else { Ok(()) })
            .and_then(|()| judge_certificate(&folder, &mut tally));
        if let Err(complaint) = judged {
            mismatches.push((text.len(), seed, format!("{text}\n$ {}\n{}", run.command, run.stderr), complaint));
        }
        true
    });
    mismatches.sort();
    if let Some((_, seed, details, complaint)) = mismatches.first() {
        let others = mismatches.iter().take(25).map(|(_, seed, _, complaint)| format!("seed {seed}: {complaint:.200}"));
        let (count, others) = (mismatches.len(), print::joined(others, "\n"));
        panic!("{count} mismatches, smallest model first:\n{others}\n\nseed {seed}, m.sal:\n{details}{complaint}");
    }
    println!("{tally:?}");
    tally
}

fn judge(question: &Question, graph: &Graph, run: &Run, tally: &mut Tally) -> Result<(), String> {
    let json: Json = serde_json::from_str(&run.stdout).unwrap_or_default();
    let results = json["results"].as_array().filter(|_| matches!(run.status, 0 | 1 | 3));
    let Some(results) = results.filter(|results| results.len() >= question.expected.len()) else {
        return Err(format!("exit status {}: {} {}", run.status, json["diagnostics"], run.stderr.trim()));
    };
    for (expected, result) in question.expected.iter().zip(results) {
        if !expected.admits(result, question.must_be_shortest) {
            let [name, verdict, steps, k] = ["name", "verdict", "steps", "k"].map(|field| &result[field]);
            return Err(format!("{name} is {verdict}, steps {steps}, k {k}; the oracle says {expected:?}"));
        }
        tally.note(result["verdict"].as_str().unwrap_or_default(), true);
        tally.note("deep violation", result["steps"].as_u64() >= Some(4));
    }
    let any =
        |verdicts: &[&str]| results.iter().any(|result| verdicts.iter().any(|verdict| result["verdict"] == *verdict));
    let status = if any(&["violated"]) { 1 } else { 3 * i32::from(any(&["conditional", "unknown", "vacuous"])) };
    if run.status != status {
        return Err(format!("exit status {} where the verdicts call for {status}", run.status));
    }
    question.fault_depth.map_or(Ok(()), |depth| judge_faults(question, depth, graph, results, tally))
}

fn judge_traces(question: &Question, system: &System, graph: &Graph, run: &Run) -> Result<(), String> {
    let json = run.json();
    for (position, result) in (0..question.expected.len()).map(|position| (position, &json["results"][position])) {
        let invariant = match question.assertions.get(position) {
            Some(Expr::Temporal("G", body)) if question.are_invariants => Some(&body[0]),
            _ => None,
        };
        // A trace with a stretch leaves states out.
        let states = result["trace"]["states"].as_array().filter(|states| result["steps"] == states.len() - 1);
        if states.is_some_and(|states| !printed::is_run(system, graph, states, invariant)) {
            return Err(format!("the trace of {} is no counterexample: {}", result["name"], result["trace"]));
        }
    }
    Ok(())
}

fn judge_certificate(folder: &Folder, tally: &mut Tally) -> Result<(), String> {
    let answers = if folder.path("proof.smt2").exists() { folder.answers("z3 -T:1", "proof.smt2") } else { Vec::new() };
    answers.iter().for_each(|answer| tally.note("confirmed by z3", answer == "unsat"));
    if answers.iter().all(|answer| answer == "unsat" || answer == "timeout") {
        Ok(())
    } else {
        Err(format!("z3 answers {answers:?}"))
    }
}

fn judge_faults(
    question: &Question,
    depth: usize,
    graph: &Graph,
    results: &[Json],
    tally: &mut Tally,
) -> Result<(), String> {
    let faults = || results.iter().filter(|result| result["kind"] == "fault");
    let violated = faults().filter(|fault| fault["verdict"] == "violated");
    let found = violated.filter_map(|fault| fault["steps"].as_u64()).min().map(|steps| steps as usize);
    let (floor, ceiling) = (graph.fault_floor, graph.fault_ceiling);
    tally.note("fault", found.is_some());
    tally.note("no fault", found.is_none());
    let agrees = match (found, ceiling) {
        (Some(steps), _) => {
            floor.is_some_and(|floor| floor <= steps)
                && (!question.must_be_shortest || ceiling.is_none_or(|c| steps <= c))
        }
        (None, Some(ceiling)) => ceiling > depth && faults().any(|fault| fault["verdict"] != "proved"),
        (None, None) => true,
    };
    let complaint = || format!("the nearest fault is at {found:?}; the oracle says from {floor:?} to {ceiling:?}");
    if agrees { Ok(()) } else { Err(complaint()) }
}
