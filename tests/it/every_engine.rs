//! Small models on which a shortcut would change the answer, put to each command and to each engine alone.

use saltus::engine::portfolio::ROSTER;
use serde_json::Value;

use crate::support::{Run, run_sal};

const COMMANDS: [&str; 5] = ["bmc", "induct --plain", "induct", "prove", "smc"];

fn run(command: &str, modules: &str, formula: &str) -> Run {
    let text = format!("m: CONTEXT = BEGIN {modules}; p: THEOREM s |- {formula}; END");
    run_sal(&text, &Vec::from_iter(command.split(' ').chain(["--json"])))
}

/// `steps` is the length of the only violation. An engine alone may give up.
#[track_caller]
fn expect(modules: &str, formula: &str, steps: Option<u64>) {
    let alone = ROSTER.iter().map(|engine| format!("prove --timeout 0.3 --engine {}", engine.name));
    for command in COMMANDS.map(String::from).into_iter().chain(alone) {
        let run = run(&command, modules, formula);
        let agrees = match &run.verdict("p")[..] {
            "violated" => run.result("p")["steps"].as_u64() == steps,
            "proved" | "bounded" => steps.is_none(),
            verdict => verdict == "unknown" && command.contains("--engine"),
        };
        assert!(agrees, "{modules} |- {formula}\n{run}");
    }
}

fn counter(name: &str, variable: &str, last: u64) -> String {
    format!(
        "{name}: MODULE = BEGIN OUTPUT {variable}: [0..9] INITIALIZATION {variable} = 0
           TRANSITION [ {variable} < {last} --> {variable}' = {variable} + 1 ] END"
    )
}

#[test]
fn a_violation_in_a_dead_end_counts() {
    for last in [0, 1, 4] {
        expect(&counter("s", "x", last), &format!("G(x /= {last})"), Some(last));
    }
}

#[test]
fn a_formula_that_reads_no_variable_is_still_checked() {
    expect(&counter("s", "x", 3), "G(FALSE)", Some(0));
    expect(&counter("s", "x", 3), "G(1 < 2)", None);
    expect(&format!("limit: [1..2]; {}", counter("s", "x", 3)), "G(limit = 1)", Some(0));
}

#[test]
fn a_part_that_the_formula_never_reads_can_still_stop_the_run() {
    let by_type = "brake: MODULE = BEGIN LOCAL y: [0..2] INITIALIZATION y = 0 TRANSITION y' IN {y + 1} END";
    for brake in [&counter("brake", "y", 2), by_type] {
        let modules = format!("{}; {brake}; s: MODULE = engine || brake", counter("engine", "x", 9));
        expect(&modules, "G(x < 3)", None);
        expect(&modules, "G(x < 2)", Some(2));
    }
}

#[test]
fn leaving_a_range_by_one_is_the_same_fault_for_every_command() {
    let places = [("T", ""), ("[# f: T #]", ".f"), ("ARRAY BOOLEAN OF T", "[TRUE]")];
    for ((ty, path), size) in places.into_iter().flat_map(|place| [(place, 4), (place, 5)]) {
        for (first, change) in [(1, "+ 1"), (size, "- 1")] {
            let modules = format!(
                "T: TYPE = [1..{size}]; same(n: T): T = n; s: MODULE = BEGIN LOCAL x: {ty}
                 INITIALIZATION x{path} = {first} TRANSITION x'{path} = same(x{path} {change}) END"
            );
            for command in COMMANDS {
                let run = run(command, &modules, "G(TRUE)");
                assert_eq!(run.result("value out of type")["steps"], Value::from(size), "{modules}\n{run}");
            }
        }
    }
}

#[test]
fn a_formula_and_its_negation_are_never_both_proved() {
    let never_starts = "s: MODULE = BEGIN LOCAL x: [0..9] INITIALIZATION x IN {n: [0..9] | FALSE} END";
    for (modules, formula) in [(never_starts, "G(x = 0)"), (&counter("s", "x", 3), "F(x = 7)")] {
        for command in ["prove", "smc"] {
            let verdicts = [formula, &format!("NOT {formula}")].map(|one| run(command, modules, one).verdict("p"));
            assert!(verdicts.contains(&"vacuous".into()), "{command} {formula}: {verdicts:?}");
        }
    }
}

#[test]
fn names_order_and_calls_do_not_matter_and_instances_share_nothing() {
    let forms = [
        "c: MODULE = BEGIN LOCAL n: [0..2] INITIALIZATION n = 0 TRANSITION [ n < 2 --> n' = n + 1 ] END;
         s: MODULE = c [] c",
        "up(n: INTEGER): INTEGER = n + 1;
         s: MODULE = BEGIN TRANSITION [ n < 2 --> n' = up(n) ] INITIALIZATION n = 0 LOCAL n: [0..2] END
           [] BEGIN LOCAL n: [0..2] INITIALIZATION n = 0 TRANSITION [ LET up: INTEGER = n IN up < 2 --> n' = n + 1 ] END",
        "c[n: INTEGER]: MODULE = BEGIN OUTPUT c: [0..2] INITIALIZATION c = 0 TRANSITION [ c < n --> c' = c + 1 ] END;
         s: MODULE = (LOCAL n IN RENAME c TO n IN c[2]) [] (RENAME c TO n IN LOCAL c IN c[2])",
    ];
    forms.into_iter().for_each(|modules| expect(modules, "G(n.1 + n.2 < 4)", Some(4)));
}
