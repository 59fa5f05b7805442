//! `smc`, `deadlock` and liveness in `prove`: what the differential tests do not look at.

use serde_json::json;

use crate::support::{Run, run, run_sal};

fn check(declarations: &str, words: &str) -> Run {
    let words: Vec<&str> = words.split(' ').chain(["--json"]).collect();
    run_sal(&format!("model : CONTEXT = BEGIN {declarations} END"), &words)
}

fn guards(settings: &[&str]) -> Run {
    run(&[&["smc", "examples/guards/consistency.sal", "--json"], settings].concat())
}

#[test]
fn guards_holds_under_its_fault_hypothesis() {
    for run in [guards(&[]), guards(&["--set", "N=3", "--set", "SIGNED=TRUE"])] {
        assert_eq!(["agreement", "validity", "termination"].map(|name| run.verdict(name)), ["proved"; 3], "{run}");
        assert_eq!(run.status, 0, "{run}");
    }
}

#[test]
fn guards_fails_without_it() {
    let outvoted = run(&["bmc", "examples/guards/consistency.sal", "--json", "--set", "FAULTY=2"]);
    for run in [guards(&["--set", "N=3"]), outvoted] {
        assert_eq!(["agreement", "validity"].map(|name| run.result(name)["steps"].clone()), [3, 3], "{run}");
    }
}

#[test]
fn states_are_counted_with_inputs_and_without_monitors() {
    let run = check(
        "m : MODULE = BEGIN INPUT i : [0..2] LOCAL x : [0..9] INITIALIZATION x = 0
           TRANSITION [up: x < 4 --> x' = x + 1 [] ELSE -->] END;
         safe : THEOREM m |- G(x < 5); live : THEOREM m |- F(G(NOT fired(up)));",
        "smc",
    );
    assert_eq!(run.result("safe")["reachable"], json!({"states": "15", "depth": 4, "exact_depth": true}));
    assert_eq!(run.result("live")["reachable"]["states"], "15");
    assert_eq!([&run.result("safe")["checked"], &run.result("live")["checked"]], [true, false]);
}

const COUNTERS: &str = "
    p[i : [1..12]] : MODULE = BEGIN LOCAL x : [0..20] INITIALIZATION x = 0 TRANSITION [x < 20 --> x' = x + 1] END;
    m : MODULE = ([] (i : [1..12]) : p[i]);
    safe : THEOREM m |- G(x[1] <= 20);
    far : THEOREM m |- G(x[1] + x[7] < 40 OR x[12] < 15);";

#[test]
fn running_ahead_keeps_the_count_and_the_shortest_trace() {
    let (fast, exact) = (check(COUNTERS, "smc"), check(COUNTERS, "smc --exact-depth"));
    let states = 21u64.pow(12).to_string();
    assert_eq!(exact.result("safe")["reachable"], json!({"states": states, "depth": 240, "exact_depth": true}));
    assert_eq!(fast.result("safe")["reachable"]["states"], states);
    assert_eq!(fast.result("safe")["reachable"]["exact_depth"], false);
    assert_eq!(fast.result("far")["steps"], 55);
}

#[test]
fn an_infinite_variable_is_named_and_an_unused_constant_is_not() {
    let module = "m : MODULE = BEGIN LOCAL b : BOOLEAN, clock : TY END; p : THEOREM m |- G(b OR NOT b);";
    let run = check(&module.replace("TY", "REAL"), "smc");
    assert_eq!(run.status, 2);
    assert!(run.stderr.contains("`clock`") && run.stderr.contains("saltus prove"), "{run}");
    let finite = module.replace("TY", "[0..3]");
    assert_eq!(check(&format!("t : {{r : REAL | r > 0}}; {finite}"), "smc").verdict("p"), "proved");
    assert_eq!(check(&format!("t : {{r : REAL | r > 0 AND r < 0}}; {finite}"), "smc").verdict("p"), "vacuous");
}

#[test]
fn a_zero_divisor_never_gives_a_wrong_proof() {
    let model = |start: u8| {
        format!(
            "m : MODULE = BEGIN LOCAL d : [0..3], big : BOOLEAN INITIALIZATION d = {start}; big = FALSE
               TRANSITION big' = (6 DIV d > 1000) END;
             p : THEOREM m |- G(NOT big);"
        )
    };
    assert_eq!(check(&model(2), "smc").status, 0);
    assert_eq!(check(&model(0), "smc --no-faults").verdict("p"), "unknown");
}

#[test]
fn outgrown_limits_give_unknown_with_advice() {
    let model = "m : MODULE = BEGIN LOCAL x, y, z : [0..4000000000] INITIALIZATION z = x * y END;
                 p : THEOREM m |- G(z /= 7919 OR x = 1 OR y = 1);";
    for (limit, reason) in [("--memory 1", "memory"), ("--timeout 0.3", "time")] {
        let run = check(model, &format!("smc --no-faults {limit}"));
        let result = run.result("p");
        assert_eq!(run.status, 3, "{run}");
        assert!(result["reason"].as_str().unwrap().contains(reason) && result["advice"].is_string(), "{run}");
    }
}

#[test]
fn a_ctl_trace_is_checked_only_if_it_refutes_the_formula() {
    let run = check(
        "m : MODULE = BEGIN LOCAL x : [0..2] INITIALIZATION x = 0 TRANSITION [x < 2 --> x' = x + 1 [] TRUE -->] END;
         inevitable : THEOREM m |- AF(x = 2); reversible : THEOREM m |- AG(EF(x = 0));",
        "smc",
    );
    assert_eq!(run.result("inevitable")["checked"], true);
    assert_eq!(run.result("reversible")["checked"], false);
    assert_eq!(run.result("reversible")["steps"], 1);
}

#[test]
fn fired_tells_apart_commands_with_one_effect() {
    let model = "m : MODULE = BEGIN LOCAL x : BOOLEAN INITIALIZATION x = FALSE
                   TRANSITION [set: NOT x --> x' = TRUE [] flip: TRUE --> x' = NOT x] END;
                 effect : THEOREM m |- G(fired(set) => x AND NOT fired(flip));
                 cause : THEOREM m |- G(x => fired(set));
                 start : THEOREM m |- NOT fired(set) AND G(F(fired(flip)));";
    for (command, holds) in [("smc", "proved"), ("prove", "proved"), ("bmc", "bounded")] {
        let run = check(model, command);
        assert_eq!(["effect", "cause", "start"].map(|name| run.verdict(name)), [holds, "violated", holds], "{run}");
    }
    let misspelt = check(&model.replace("fired(flip)", "fired(flop)"), "smc");
    assert!(misspelt.status == 2 && misspelt.stderr.contains("`flip`"), "{misspelt}");
    assert_eq!(check(&model.replace("TRUE -->", "fired(set) -->"), "smc").status, 2);
    let own = "fired(n : NATURAL) : BOOLEAN = n > 0; m : MODULE = BEGIN END; p : THEOREM m |- G(fired(1));";
    assert_eq!(check(own, "smc").verdict("p"), "proved");
}

#[test]
fn a_deadlock_says_what_stops_each_command() {
    for ty in ["[0..3]", "{n : INTEGER | n <= 3}"] {
        let model = format!(
            "a : MODULE = BEGIN LOCAL x : {ty} INITIALIZATION x = 0 TRANSITION
               [up: TRUE --> x' = x + 1 [] down: x > 5 --> x' = 0 [] pick: x = 3 --> x' IN {{n : [0..3] | n > x}}] END;
             b : MODULE = BEGIN TRANSITION [idle: TRUE -->] END; m : MODULE = a || b;"
        );
        let json = check(&model, "deadlock m").json();
        let result = &json["results"][0];
        assert_eq!(result["steps"], 3, "{json}");
        let reasons = result["disabled"].as_array().unwrap().iter().map(|one| one["reason"].as_str().unwrap());
        let expected = ["would put `x`", "needs x", "no next values", "is enabled"];
        assert!(
            reasons.clone().count() == 4 && reasons.zip(expected).all(|(why, start)| why.starts_with(start)),
            "{json}"
        );
    }
}

#[test]
fn an_infinite_model_is_proved_free_of_deadlock() {
    let run = check(
        "m : MODULE = BEGIN LOCAL now, due : REAL INITIALIZATION now = 0; due = 1 TRANSITION
           [now < due --> now' IN {t : REAL | now < t AND t <= due} [] now = due --> due' IN {t : REAL | t > now}] END;",
        "deadlock m",
    );
    assert_eq!(run.json()["results"][0]["verdict"], "proved", "{run}");
}

#[test]
fn prove_decides_bounded_response_on_an_infinite_model() {
    let model = "m : MODULE = BEGIN INPUT request : BOOLEAN LOCAL left : [0..3], total : INTEGER
                   INITIALIZATION left = 0; total = 0 TRANSITION
                   [left = 0 AND request --> left' = 3; total' = total + 1 [] left > 0 --> left' = left - 1 [] ELSE -->] END;
                 served : THEOREM m |- G(left = 3 => F(left = 0)); asked : THEOREM m |- F(total > 0);
                 ends : MODULE = BEGIN LOCAL n : INTEGER INITIALIZATION n = 0 TRANSITION [n < 2 --> n' = n + 1] END;
                 never : THEOREM ends |- F(n = 7);";
    let run = check(model, "prove --timeout 60");
    assert_eq!(["served", "asked", "never"].map(|name| run.verdict(name)), ["proved", "violated", "vacuous"], "{run}");
}

/// Its monitor has a flag for each of the steps, and goes below the model's variables.
#[test]
fn a_long_chain_of_next_is_decided_both_ways() {
    let claim = |steps: usize| format!("G(x = 0 => {}x = 40{})", "X(".repeat(steps), ")".repeat(steps));
    let text = format!(
        "m : CONTEXT = BEGIN
           counter : MODULE = BEGIN OUTPUT x : [0 .. 50] INITIALIZATION x = 0
             TRANSITION x' = IF x = 50 THEN 0 ELSE x + 1 ENDIF END;
           exact : THEOREM counter |- {};
           late : THEOREM counter |- {};
         END",
        claim(40),
        claim(41)
    );
    let run = crate::support::run_sal(&text, &["smc", "--json"]);
    assert_eq!(run.verdict("exact"), "proved", "{run}");
    assert_eq!(run.result("late")["steps"], 41, "{run}");
}

#[test]
fn a_model_that_can_always_move_needs_no_search_for_deadlocks() {
    let result = |guard: &str, last: u64| {
        let model = format!(
            "m : MODULE = BEGIN LOCAL x : [0..{last}] INITIALIZATION x = 0
               TRANSITION [{guard} --> x' = IF x = {last} THEN 0 ELSE x + 1 ENDIF] END;
             p : THEOREM m |- G(x >= 0);"
        );
        check(&model, "deadlock p --no-faults").result("no deadlock in m")
    };
    let total = result("TRUE", 4_000_000_000);
    assert!(total["verdict"] == "proved" && total["checked"] == true && total["reachable"].is_null(), "{total}");
    assert_eq!(result("TRUE", 9)["reachable"]["states"], "10");
    assert_eq!(result("x /= 3000", 4_000_000_000)["steps"], 3000);
}

/// The first order keeps each row together, and has to carry all the sums past it.
#[test]
fn a_second_order_follows_the_flow_of_data() {
    let run = check(
        "Digit : TYPE = [0..7]; Row : TYPE = ARRAY [1..7] OF Digit;
         row[i : [1..3]] : MODULE = BEGIN OUTPUT own : Row INITIALIZATION own = [[j : [1..7]] 0]
           TRANSITION own' IN {r : Row | FORALL (j, k : [1..7]) : r[j] + r[k] > 0} END;
         sums : MODULE = BEGIN INPUT cells : ARRAY [1..3] OF Row OUTPUT sum : Row INITIALIZATION sum = [[j : [1..7]] 0]
           TRANSITION sum' = [[j : [1..7]] (cells'[1][j] + cells'[2][j] + cells'[3][j]) MOD 8] END;
         m : MODULE = sums || (WITH OUTPUT cells : ARRAY [1..3] OF Row (|| (i : [1..3]) : RENAME own TO cells[i] IN row[i]));
         p : THEOREM m |- G(sum[1] <= 7);",
        "smc --no-faults --timeout 60",
    );
    assert_eq!(run.result("p")["reachable"]["states"], (7u64.pow(21) + 1).to_string(), "{run}");
}

#[test]
fn slow_bdds_do_not_hide_a_shallow_fault() {
    let model = "m : MODULE = BEGIN LOCAL x, y, z : [0..4000000000], n : [0..3]
                   INITIALIZATION x = 1; y = 1; z = 1; n = 0 TRANSITION z' = (x * y) MOD 4000000000; n' = n + 4 END;
                 p : THEOREM m |- G(z /= 7919);";
    for command in ["smc", "deadlock"] {
        let json = check(model, &format!("{command} --timeout 4")).json();
        assert_eq!([&json["results"][1]["kind"], &json["results"][1]["verdict"]], ["fault", "violated"], "{json}");
    }
}
