//! Corners of the semantics in which a verdict could easily be wrong.

use crate::support::run_sal;

#[test]
fn some_run_may_not_pick_an_unspecified_value() {
    let model = "m: CONTEXT = BEGIN D: TYPE = DATATYPE nil, one(v: [0..2]) END;
        s[start: D]: MODULE = BEGIN OUTPUT d: D, x: [0..2] INITIALIZATION d = start; x = 0 TRANSITION x' = v(d) END;
        lucky: THEOREM s[nil] |- EF(x = 1); sure: THEOREM s[one(1)] |- EF(x = 1); END";
    let run = run_sal(model, &["smc", "--json"]);
    assert_eq!([run.verdict("lucky"), run.verdict("sure")], ["unknown", "proved"], "{run}");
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
