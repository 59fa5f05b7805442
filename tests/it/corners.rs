//! Corners of the semantics in which a verdict could easily be wrong.

use crate::support::{Folder, run_sal};

fn module(declarations: &str, body: &str, assertion: &str) -> String {
    format!("m: CONTEXT = BEGIN {declarations} s: MODULE = BEGIN {body} END; p: THEOREM s |- {assertion}; END")
}

#[test]
fn some_run_may_not_pick_an_unspecified_value() {
    let model = "m: CONTEXT = BEGIN D: TYPE = DATATYPE nil, one(v: [0..2]) END;
        s[start: D]: MODULE = BEGIN OUTPUT d: D, x: [0..2] INITIALIZATION d = start; x = 0 TRANSITION x' = v(d) END;
        lucky: THEOREM s[nil] |- EF(x = 1); sure: THEOREM s[one(1)] |- EF(x = 1); END";
    let run = run_sal(model, &["smc", "--json"]);
    assert_eq!([run.verdict("lucky"), run.verdict("sure")], ["violated", "proved"], "{run}");
    let body = "LOCAL a: ARRAY [0..1] OF BOOLEAN, i: [0..2], b: BOOLEAN
        INITIALIZATION a = [[j: [0..1]] FALSE]; i = 2; b = FALSE TRANSITION b' = a[i]";
    assert_eq!(run_sal(&module("", body, "EF(b)"), &["smc", "--json"]).verdict("p"), "unknown");
    let later = body.replace("i = 2;", "i = 0;").replace("b' = a[i]", "i' = 2");
    assert_eq!(run_sal(&module("", &later, "i = 0 AND EF(a[i])"), &["smc", "--json"]).verdict("p"), "unknown");
    let guarded = body.replace("b' = a[i]", "b' = (i' + 2 < 2 => a[i' + 3])");
    assert_eq!(run_sal(&module("", &guarded, "EF(b)"), &["smc", "--json"]).verdict("p"), "proved");
    // Only in a state that is not reached can the new index be out of range.
    let ahead = body.replace("i = 2", "i = 0").replace("b' = a[i]", "b' = NOT a[i * i']");
    assert_eq!(run_sal(&module("", &ahead, "EF(b)"), &["smc", "--json"]).verdict("p"), "proved");
}

#[test]
fn liveness_is_proved_only_where_some_run_is_endless() {
    let model = "m: CONTEXT = BEGIN
        s[least: INTEGER]: MODULE = BEGIN OUTPUT x: INTEGER INITIALIZATION x = 3000000
          TRANSITION [ x > least OR least < 0 --> x' = x - 1 ] END;
        ends: THEOREM s[0] |- F(x < 0); goes_on: THEOREM s[-1] |- F(x < 2999999); END";
    let run = run_sal(model, &["prove", "--json", "--no-faults"]);
    assert!(["unknown", "vacuous"].contains(&&run.verdict("ends")[..]) && run.verdict("goes_on") == "proved", "{run}");
}

#[test]
fn a_timeout_that_cannot_be_checked_is_refused() {
    let model =
        "m: CONTEXT = BEGIN s: MODULE = BEGIN LOCAL now, timeout_a: REAL, timeout_b: ARRAY INTEGER OF REAL END; END";
    let run = run_sal(model, &["timeouts"]);
    assert!(run.status == 2 && run.stderr.contains("`timeout_b` is a datatype or an infinite array"), "{run}");
}

#[test]
fn an_unspecified_value_of_an_empty_type_hides_no_state() {
    let model = "m: CONTEXT = BEGIN n: NATURAL; s: MODULE = BEGIN LOCAL a: ARRAY [1..n] OF [1..n] END;
        p: THEOREM s |- G(n = 0 => a[1] > 5 AND a[1] < 5); END";
    assert_eq!(run_sal(model, &["prove", "--json"]).verdict("p"), "violated");
}

#[test]
fn a_fraction_is_a_fault_exactly_where_its_step_would_exist() {
    let cases = [
        ("INITIALIZATION x = 0 TRANSITION [ x' < 1 --> x' = x + 1/2 ]", true),
        ("INITIALIZATION x = 0 TRANSITION [ 2 * x' = 1 --> x' = x + 1/2 ]", true),
        ("INITIALIZATION x = 0 TRANSITION [ y' < 1 --> x' = x + 1/2; y' = x' ]", true),
        ("LOCAL low: BOOLEAN DEFINITION low = (x < 1) INITIALIZATION x = 0 TRANSITION [ low' --> x' = 1/2 ]", true),
        ("INITIALIZATION x = 0 TRANSITION [ x' > 0 AND x' < 1 --> x' = 1/2 ]", true),
        ("INITIALIZATION y = 1; [ x < 1 --> x = y / 2 [] TRUE --> x = 0 ]", true),
        ("INITIALIZATION x = 0 TRANSITION [ x' >= 1 --> x' = x + 1/2 ]", false),
        ("INITIALIZATION x = 0 TRANSITION [ int_pred?(x') --> x' = y / 2 ]", false),
    ];
    for (sections, is_faulty) in cases {
        for command in ["smc", "bmc", "prove"] {
            let run = run_sal(&module("", &format!("LOCAL x, y: [0..3] {sections}"), "G(x < 3)"), &[command, "--json"]);
            let found = run.stdout.contains("value out of type");
            assert!(found == is_faulty && run.status == i32::from(is_faulty), "{sections}\n{run}");
        }
    }
}

#[test]
fn an_accessor_of_another_constructor_is_a_function() {
    let verdict = |other: &str, command: &str, assertion: &str| {
        let declarations = format!("D: TYPE = DATATYPE none, one(v: [0..5]), two(w: {other}) END;");
        let model = module(&declarations, "LOCAL d, e: D, x: [0..5] INITIALIZATION x = v(d)", assertion);
        run_sal(&model, &[command, "--json"]).verdict("p")
    };
    for command in ["prove", "smc"] {
        assert_eq!(verdict("BOOLEAN", command, "G(d = e => v(d) = v(e))"), "proved");
        assert_eq!(verdict("BOOLEAN", command, "G(x = v(d))"), "proved");
        assert_eq!(verdict("BOOLEAN", command, "G(two?(d) AND two?(e) => v(d) = v(e))"), "violated");
        assert_eq!(verdict("BOOLEAN", command, "G(v(none) = v(two(TRUE)))"), "violated");
    }
    assert_eq!(verdict("INTEGER", "prove", "G(d = e => v(d) = v(e))"), "unknown");
}

/// The unreachable state 2 can idle before it breaks the assertion, so only an acyclic path rules it out.
#[test]
fn an_unspecified_value_that_nothing_reads_does_not_tell_states_apart() {
    let body = "LOCAL x: [0..3] INITIALIZATION x = 0 TRANSITION [ x = 2 --> x' = x + share(x) [] TRUE --> ]";
    let folder = Folder::with("m.sal", module("share(n: INTEGER): INTEGER = 2 DIV n;", body, "G(x < 3)"));
    let run = folder.run(&["induct", "m.sal", "--plain", "--acyclic", "--certificate", "proof.smt2", "--json"]);
    assert_eq!(run.result("p")["k"], 2, "{run}");
    assert_eq!(folder.answers("z3", "proof.smt2"), ["unsat", "unsat"]);
}

/// The two first states differ only in the quotient, which the initialisation has fixed.
#[test]
fn an_unspecified_value_that_the_start_reads_does_tell_states_apart() {
    let body = "LOCAL zero: [0..0], x: [0..1] INITIALIZATION [ 1 DIV zero = 0 --> x = 0 ]
        TRANSITION [ 1 DIV zero = 1 --> x' = 1 [] ELSE --> ]";
    let run = run_sal(&module("", body, "G(x = 0)"), &["induct", "--plain", "--acyclic", "--no-faults", "--json"]);
    assert_eq!(run.result("p")["steps"], 2, "{run}");
}

#[test]
fn a_start_that_only_a_quantifier_contradicts_is_noticed() {
    let result = |condition: &str| {
        let body =
            format!("LOCAL x: INTEGER INITIALIZATION x IN {{n: INTEGER | n > 0 AND FORALL (k: INTEGER): {condition}}}");
        run_sal(&module("", &body, "G(x > 0)"), &["prove", "--json"]).result("p")
    };
    assert_eq!(result("k < n")["verdict"], "vacuous");
    let (possible, obscure) = (result("k < n OR k > 0"), result("(k + n) MOD 1000 /= 777"));
    assert!(possible["verdict"] == "proved" && possible["notes"].is_null(), "{possible}");
    assert!(obscure["notes"].to_string().contains("could not tell whether the model has an initial"), "{obscure}");
}

#[test]
fn a_trace_shows_no_entry_outside_the_index_type() {
    let body = "LOCAL a: ARRAY NATURAL OF NATURAL, i: NATURAL
        INITIALIZATION i = 0; a = [[j: NATURAL] 0] TRANSITION a'[i] = i; i' = i + 1";
    let run = run_sal(&module("", body, "G(a[2] = 0)"), &["bmc", "--json"]);
    assert_eq!(run.result("p")["trace"]["states"][3]["values"]["a"], "[1 -> 1, 2 -> 2, _ -> 0]", "{run}");
}

#[test]
fn a_deadlock_is_found_where_having_a_successor_has_no_formula() {
    let cases = [
        ("LOCAL x: REAL INITIALIZATION x = 1 TRANSITION x' IN {n: REAL | n * n = x - 2}", 0),
        (
            "LOCAL x: REAL, k: INTEGER INITIALIZATION x = 0; k = 0
          TRANSITION x' = x + 1/4; k' IN {n: INTEGER | n >= x AND n < x + 3/4}",
            1,
        ),
    ];
    for (body, steps) in cases {
        let run = run_sal(&module("", body, "TRUE"), &["deadlock", "--json"]);
        assert_eq!(run.result("no deadlock in s")["steps"], steps, "{run}");
    }
}

#[test]
fn a_constant_multiplies_the_states_only_if_the_module_reads_it() {
    let model = module("read: BOOLEAN; unread: [1..3];", "LOCAL x: BOOLEAN INITIALIZATION x = read", "G(x = read)");
    assert_eq!(run_sal(&model, &["smc", "--json"]).result("p")["reachable"]["states"], "2");
}

#[test]
fn a_stray_value_is_found_whatever_reads_it_and_wherever_it_lands() {
    let cases = [
        ("INITIALIZATION x = 4; [ TRUE --> y = x [] TRUE --> y = x * x ]", 0),
        ("INITIALIZATION x = 0; y = 0 TRANSITION [ TRUE --> x' = x + 1; y' = x' [] x = 0 --> y' IN {1, 2} ]", 4),
        ("INITIALIZATION x = 0 TRANSITION [ x' DIV 2 = 0 --> x' = x - 1 ]", 1),
        ("INITIALIZATION [ x DIV 2 = 0 --> x = y - 1 ]", 0),
        ("DEFINITION y = x DIV 2 INITIALIZATION x = 1 TRANSITION [ y' = 0 --> x' = x - 1 ]", 2),
        ("INPUT i: [0..3] DEFINITION x = i - 1; y IN {v: [0..3] | v = x DIV 2}", 0),
        ("LOCAL a: ARRAY [0..3] OF [0..2] INITIALIZATION a[x] = x", 0),
        (
            "LOCAL a: ARRAY [0..3] OF {n: [0..2] | n /= 1} INITIALIZATION x = 0; y = 1; a[x] = x
          TRANSITION x' = 1; a'[x] = x; a'[3 - x] IN {0, 2}",
            2,
        ),
    ];
    for (sections, steps) in cases {
        for command in ["smc", "bmc", "prove"] {
            let run = run_sal(&module("", &format!("LOCAL x, y: [0..3] {sections}"), "G(TRUE)"), &[command, "--json"]);
            assert_eq!(run.result("value out of type")["steps"], steps, "{run}");
        }
    }
}

#[test]
fn an_accessor_behind_its_recognizer_adds_no_states() {
    let declarations = "D: TYPE = DATATYPE none, one(v: [0..2]) END; get(d: D): INTEGER = v(d);";
    let model = module(declarations, "INPUT d: D", "G(one?(d) => get(d) /= 3 - get(d))");
    assert_eq!(run_sal(&model, &["smc", "--json"]).result("p")["reachable"]["states"], "4");
}

#[test]
fn a_counterexample_cannot_rest_on_a_guess_that_only_a_selection_reads() {
    for section in ["INITIALIZATION", "DEFINITION"] {
        let text = format!(
            "m: CONTEXT = BEGIN T: TYPE = DATATYPE a(v: INTEGER), b(w: INTEGER) END;
             m: MODULE = BEGIN INPUT d, e: T OUTPUT same: BOOLEAN {section} same IN {{d /= e OR v(d) = v(e)}} END;
             t: THEOREM m |- G(same); END"
        );
        let run = run_sal(&text, &["bmc", "-d", "0", "--json", "--no-faults"]);
        assert_ne!(run.verdict("t"), "violated", "{run}");
    }
}

#[test]
fn a_fault_is_called_shortest_only_if_no_guess_was_left_out() {
    let body = "LOCAL x: [-3..200], y: [0..1] INITIALIZATION x = -3; y = 0
        TRANSITION [ x < 3 --> x' = x + 1 [] x < 3 --> x' = x + 1; y' = y + 2
                  [] x = 100 --> x' IN {1, 2} [] x = 101 --> x' = x / 2 ]";
    for command in ["smc", "bmc"] {
        let run = run_sal(&module("", body, "G(TRUE)"), &[command, "--json"]);
        let fault = run.result("value out of type");
        assert!(fault["verdict"] == "violated" && (fault["steps"] == 1 || fault["shortest"] == false), "{run}");
    }
}
