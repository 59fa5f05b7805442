//! The search for faults in Structured Text programs that have no assertion.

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
