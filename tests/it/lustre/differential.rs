//! Random programs, decided by running the interpreter on every short sequence of inputs.

use std::cell::RefCell;

use serde_json::Value as Json;

use super::interpret::{Instance, Run, Value};
use super::syntax::{self, Node};
use super::{generate, run};
use crate::seeds::for_each_seed;
use crate::support::Folder;

const DEPTH: usize = 3;
/// With more unknown first values than this, a program takes too long to explore.
const MOST_GUESSES: usize = 3;

/// The fewest steps in which each property fails, within `DEPTH`.
fn shortest_violations(nodes: &[Node]) -> Option<Vec<Option<usize>>> {
    let guessed = RefCell::default();
    let mut shortest = vec![None; nodes[nodes.len() - 1].properties.len()];
    for guess in 0..1 << MOST_GUESSES {
        if guess < 1 << RefCell::<Vec<_>>::borrow(&guessed).len().min(MOST_GUESSES) {
            let mut run = Run { nodes, guess, guessed: &guessed, assumptions_hold: true };
            explore(&mut run, &Instance::default(), 0, &mut shortest);
        }
    }
    (guessed.into_inner().len() <= MOST_GUESSES).then_some(shortest)
}

fn explore(run: &mut Run, memory: &Instance, steps: usize, shortest: &mut [Option<usize>]) {
    for (flag, number) in [false, true].into_iter().flat_map(|flag| (-1..=1).map(move |number| (flag, number))) {
        let mut memory = memory.clone();
        run.assumptions_hold = true;
        let values = run.step(run.nodes.len() - 1, &mut memory, &[], vec![Value::Bool(flag), Value::Int(number)]);
        if !run.assumptions_hold {
            continue;
        }
        for (known, holds) in shortest.iter_mut().rev().zip(values.iter().rev()) {
            if *holds == Value::Bool(false) && known.is_none_or(|known| steps < known) {
                *known = Some(steps);
            }
        }
        if steps < DEPTH {
            explore(run, &memory, steps + 1, shortest);
        }
    }
}

fn shown(name: &str, value: &Value) -> Vec<(String, String)> {
    match value {
        Value::Bool(truth) => vec![(name.into(), truth.to_string())],
        Value::Int(number) => vec![(name.into(), number.to_string())],
        Value::Parts(parts) => {
            let paths: &[&str] = if parts.len() == 2 { &[".count", ".flag"] } else { &["[0]", "[1]", "[2]"] };
            paths.iter().zip(parts).flat_map(|(path, part)| shown(&format!("{name}{path}"), part)).collect()
        }
    }
}

/// Whether the printed inputs give the printed streams, and break the property at the end.
fn replays(nodes: &[Node], property: usize, trace: &Json) -> bool {
    let (main, guessed) = (&nodes[nodes.len() - 1], RefCell::default());
    (0..1 << MOST_GUESSES).any(|guess| {
        let mut run = Run { nodes, guess, guessed: &guessed, assumptions_hold: true };
        let (mut memory, mut values) = (Instance::default(), Vec::new());
        let agrees = trace["states"].as_array().unwrap().iter().all(|state| {
            let read = |name: &str| state["values"][name].as_str().unwrap().to_lowercase();
            let inputs = vec![Value::Bool(read("s0") == "true"), Value::Int(read("s1").parse().unwrap())];
            values = run.step(nodes.len() - 1, &mut memory, &[], inputs);
            (0..main.types.len())
                .flat_map(|at| shown(&format!("s{at}"), &values[at]))
                .all(|(name, text)| read(&name) == text)
        });
        agrees && run.assumptions_hold && values[main.types.len() + property] == Value::Bool(false)
    })
}

/// Gives how many results were violations after the first step, and how many were not violations.
fn compare(seeds: std::ops::Range<u64>, args: &[&str]) -> (usize, usize) {
    let (mut late, mut safe) = (0, 0);
    for_each_seed(seeds, |seed| {
        let mut random = fastrand::Rng::with_seed(seed);
        let nodes = generate::program(&mut random);
        let Some(expected) = shortest_violations(&nodes) else { return false };
        let text = syntax::text(&nodes, &mut random);
        let run = run(&text, args);
        if run.stdout.contains("out of time while the model was read") {
            return false;
        }
        for (property, shortest) in expected.into_iter().enumerate() {
            let result = run.result(&format!("p{property}"));
            let steps =
                result["steps"].as_u64().filter(|_| result["verdict"] == "violated").map(|steps| steps as usize);
            let agrees = match steps {
                Some(steps) if result["shortest"] == true => shortest == Some(steps).filter(|steps| *steps <= DEPTH),
                Some(steps) => shortest.is_some_and(|shortest| shortest <= steps) || steps > DEPTH,
                None => shortest.is_none() || args[0] == "prove" && result["verdict"] == "unknown",
            };
            assert!(agrees, "seed {seed}: p{property} fails after {shortest:?} steps\n{text}\n{run}");
            assert!(
                steps.is_none() || replays(&nodes, property, &result["trace"]),
                "seed {seed}: p{property}\n{text}\n{run}"
            );
            late += usize::from(steps > Some(0));
            safe += usize::from(result["verdict"] == "bounded" || result["verdict"] == "proved");
        }
        true
    });
    (late, safe)
}

#[test]
fn bmc_agrees_with_the_interpreter() {
    let (late, safe) = compare(0..120, &["bmc", "-d", &DEPTH.to_string(), "--no-faults"]);
    assert!(late > 100 && safe > 40, "{late} and {safe}");
}

/// In the portfolio the quickest engine hides the others' answers.
#[test]
fn each_engine_alone_agrees_with_the_interpreter() {
    for (engine, first) in saltus::engine::portfolio::ROSTER.iter().zip((2000..).step_by(100)) {
        compare(first..first + 4, &["prove", "--engine", engine.name, "--timeout", "0.3", "--no-faults"]);
    }
}

#[test]
fn prove_agrees_with_the_interpreter() {
    let (late, safe) = compare(1000..1030, &["prove", "--timeout", "2", "--no-faults"]);
    assert!(late > 20 && safe > 5, "{late} and {safe}");
}

/// Induction alone proves most of these programs, and would leave no lemmas to write.
#[test]
fn emitted_lemmas_replay() {
    let mut count = 0;
    for_each_seed(2000..2060, |seed| {
        let mut random = fastrand::Rng::with_seed(seed);
        let text = syntax::text(&generate::program(&mut random), &mut random);
        count +=
            Folder::with("m.lus", text).replay_proofs("m.lus", &["--engine", ["ic3", "lemmas"][seed as usize % 2]]);
        true
    });
    assert!(count >= 10, "{count}");
}
