//! The search for faults in Structured Text programs: alone, beside hard assertions, and cut short.

use crate::support::{Folder, Run};

fn prove(body: &str) -> Run {
    let declarations = "VAR_INPUT go : BOOL; n : INT; END_VAR VAR i, j, x : INT; a : ARRAY[0..3] OF INT; END_VAR";
    Folder::with("m.st", format!("PROGRAM P {declarations}\n{body}\nEND_PROGRAM")).run(&["prove", "m.st", "--json"])
}

#[test]
fn a_fault_needs_no_assertion() {
    let run = prove("x := 100 / n;");
    assert_eq!((run.verdict("division by zero").as_str(), run.status), ("violated", 1), "{run}");
    assert!(run.stderr.contains("searched only for faults"), "{run}");
}

#[test]
fn a_program_with_nothing_to_check_is_refused() {
    let run = prove("x := n;");
    assert!(run.status == 2 && run.stderr.contains("nothing in it can fault"), "{run}");
}

#[test]
fn lemmas_rule_a_fault_out() {
    let run = prove("IF go AND i < 30 THEN i := i + 1; j := j + 2; END_IF; IF n = 3 THEN x := 100 / (j - 71); END_IF;");
    assert_eq!(run.verdict("faults in P"), "proved", "{run}");
}

#[test]
fn a_fault_past_the_usual_depth_is_found() {
    let run = prove("IF go THEN i := i + 1; j := j + i; END_IF; IF n = 3 THEN x := 100 / (j - 120); END_IF;");
    assert_eq!(run.result("division by zero")["steps"], 15, "{run}");
}

#[test]
fn a_trace_ends_its_loops_or_says_that_it_does_not() {
    let last = |bound: &str| {
        let run = prove(&format!("i := 0; WHILE {bound} AND i < 10 DO x := a[i]; i := i + 1; END_WHILE;"));
        let result = run.result("index out of range");
        (result["trace"]["states"][1]["values"].clone(), result.to_string().contains("gave up a loop"))
    };
    let (values, is_cut_off) = last("i < n");
    assert!(values["n"] == "5" && values["i"] == "5" && !is_cut_off, "{values}");
    assert!(last("go").1);
}

/// The product is never this prime, which no engine can show.
const HARD: &str = "(UDINT_TO_ULINT(a) * UDINT_TO_ULINT(b) - 9223372036854775783)";

fn cut_short(body: &str, command: &[&str]) -> Run {
    let text = format!(
        "PROGRAM P VAR_INPUT a, b : UDINT; d : INT; END_VAR VAR p : ULINT; r, i : INT; END_VAR\n{body}\nEND_PROGRAM"
    );
    Folder::with("m.st", text).run(&[command, &["m.st", "--timeout", "3", "--jobs", "1", "--json"]].concat())
}

#[test]
fn a_search_that_is_cut_short_of_its_depth_is_unknown() {
    for command in [&["prove"][..], &["bmc", "-d", "5"]] {
        let run = cut_short(&format!("p := 100 / {HARD};"), command);
        let result = run.result("faults in P");
        assert!(run.status == 3 && result["verdict"] == "unknown" && result["depth"] == 0, "{run}");
    }
}

#[test]
fn a_search_that_has_reached_its_depth_stays_bounded() {
    let body = format!("IF i < 50 THEN i := i + 1; END_IF; r := 100 / (i - 40);\n//#ASSERT {HARD} <> 0 : hard");
    let run = cut_short(&body, &["bmc", "-d", "2"]);
    assert_eq!([run.verdict("hard"), run.verdict("faults in P")], ["unknown", "bounded"], "{run}");
    assert_eq!(run.result("faults in P")["depth"], 2, "{run}");
}

#[test]
fn a_hard_assertion_hides_no_shallow_fault() {
    for command in ["prove", "bmc"] {
        let run = cut_short(&format!("//#ASSERT {HARD} <> 0 : hard\nr := 100 / d;"), &[command]);
        assert!(run.status == 1 && run.result("division by zero")["steps"] == 1, "{run}");
    }
}

#[test]
fn runs_that_avoid_a_guess_give_no_depth() {
    let text = "PROGRAM P VAR_INPUT x : REAL; END_VAR VAR s : REAL; END_VAR s := EXP(x);\n//#ASSERT NOT (s > 2.0) : a\nEND_PROGRAM";
    let result = Folder::with("m.st", text).run(&["bmc", "m.st", "-d", "3", "--json"]).result("a");
    assert!(result["verdict"] == "unknown" && result["depth"].as_u64().is_none_or(|depth| depth == 0), "{result}");
}
