//! Long delays: counterexamples with stretches, huge bounds and faults behind timers, in each language.

use expect_test::expect;
use serde_json::Value;

use crate::support::{Folder, Run, run, run_sal};

/// An on-delay that counts up, one that counts down in twos, and a third timer that runs once both have.
const TIMERS: &str = "m: CONTEXT = BEGIN
  S: nznat = 1;
  s: MODULE = BEGIN
    INPUT a, b: BOOLEAN
    LOCAL up: [0 .. 7*S], down: [0 .. 10*S], both: NATURAL, trip: BOOLEAN
    INITIALIZATION up = 0; down = 10*S; both = 0; trip = FALSE
    TRANSITION
      up' = IF a THEN min(up + 1, 7*S) ELSE 0 ENDIF;
      down' = IF NOT b THEN 10*S ELSIF down > 0 THEN down - 2 ELSE down ENDIF;
      both' = IF up >= 7*S AND down = 0 THEN both + 1 ELSE 0 ENDIF;
      trip' = (both = 3*S)
  END;
  quiet: THEOREM s |- G(NOT trip);
END";

const COUNTER: &str = "m: CONTEXT = BEGIN
  s: MODULE = BEGIN
    LOCAL count: [0 .. 3000000], on: BOOLEAN
    INITIALIZATION count = 0; on = FALSE
    TRANSITION [ start: NOT on --> on' = TRUE; count' = 1 [] wait: on --> count' = count + 1 ]
  END;
  early: THEOREM s |- G(count < 2999999);
  typed: THEOREM s |- G(count >= 0);
END";

#[track_caller]
fn shortest_steps(run: &Run, position: usize) -> Value {
    let result = &run.json()["results"][position];
    assert!(result["verdict"] == "violated" && result["checked"] == true && result["shortest"] == true, "{run}");
    result["steps"].clone()
}

#[test]
fn a_stretch_is_one_line() {
    expect![[r#"
        early: violated after 2999999 steps (a shortest trace)
          at step 2999999, `count <= 2999998` is false
            with count = 2999999
          step   0 1     ... 2999999
          [s]      start     wait
          count  0 1         2999999
          on     F T         .
          steps 2 to 2999999: 2,999,998 steps: `count` rises from 1 to 2,999,999
          (. as before)
    "#]]
    .assert_eq(&run_sal(COUNTER, &["prove", "early", "--no-faults"]).stdout);
    let end = &run_sal(COUNTER, &["prove", "early", "--json"]).result("early")["trace"]["states"][2];
    assert_eq!(end["step"], 2_999_999);
    let change = serde_json::json!({"signal": "count", "from": "1", "to": "2999999", "by": "1"});
    assert_eq!(end["stretch"], serde_json::json!({"steps": 2_999_998, "period": 1, "changes": [change]}));
}

#[test]
fn timers_that_run_at_once_give_the_same_trace_at_every_scale() {
    for scale in [1, 5, 100_000] {
        let run = run_sal(TIMERS, &["bmc", "-d", "5000000", "--json", "--set", &format!("S={scale}")]);
        assert_eq!(shortest_steps(&run, 0), 10 * scale + 1);
    }
}

#[test]
fn a_huge_bound_is_exact() {
    let bmc = |depth| run_sal(TIMERS, &["bmc", "-d", depth, "--json", "--set", "S=100000"]).verdict("quiet");
    assert_eq!([bmc("1000000"), bmc("1000001")], ["bounded", "violated"]);
}

#[test]
fn the_reactor_loses_an_alarm_after_three_million_steps() {
    for model in ["examples/reactor/counter.sal", "examples/reactor/bounded.sal"] {
        let delays = ["--set", "WAIT=3000000", "--set", "HOLD=2000000"];
        let run = run(&[&["bmc", "-d", "9000000", "--json", model, "every_alarm"][..], &delays].concat());
        assert_eq!(shortest_steps(&run, 0), 3_000_002);
    }
}

#[test]
fn a_fault_behind_a_timer_is_found() {
    assert_eq!(shortest_steps(&run_sal(COUNTER, &["prove", "typed", "--json"]), 1), 3_000_001);
    assert_eq!(shortest_steps(&run_sal(COUNTER, &["bmc", "typed", "-d", "3000001", "--json"]), 1), 3_000_001);
    assert_eq!(run_sal(COUNTER, &["bmc", "typed", "-d", "3000000"]).status, 0);
}

#[test]
fn a_real_clock_that_takes_turns_with_a_job_is_accelerated() {
    let model = "m: CONTEXT = BEGIN
      s: MODULE = BEGIN
        LOCAL now: REAL, turn, late: BOOLEAN
        INITIALIZATION now = 0; turn = TRUE; late = FALSE
        TRANSITION [ turn --> now' = now + 1/10; turn' = FALSE [] ELSE --> late' = (now >= 70000); turn' = TRUE ]
      END;
      early: THEOREM s |- G(NOT late);
    END";
    assert_eq!(shortest_steps(&run_sal(model, &["bmc", "-d", "9000000", "--json"]), 0), 1_400_000);
}

#[test]
fn a_cycle_of_several_steps_repeats() {
    let model = "m: CONTEXT = BEGIN
      s: MODULE = BEGIN
        LOCAL phase: [0 .. 2], count: NATURAL
        INITIALIZATION phase = 0; count = 0
        TRANSITION [ phase < 2 --> phase' = phase + 1 [] ELSE --> phase' = 0; count' = count + 5 ]
      END;
      early: THEOREM s |- G(count < 5000000);
    END";
    assert_eq!(shortest_steps(&run_sal(model, &["bmc", "-d", "9000000", "--json"]), 0), 3_000_000);
}

#[test]
fn lustre_and_structured_text_are_accelerated() {
    let node = "node wait(go: bool) returns (ok: bool); var n: int;
      let n = 0 -> if go then pre n + 3 else 0; ok = n <> 3000000; --%PROPERTY ok;\n tel";
    assert_eq!(
        shortest_steps(&Folder::with("m.lus", node).run(&["bmc", "m.lus", "-d", "2000000", "--json"]), 0),
        1_000_000
    );
    let block = "FUNCTION_BLOCK Wait VAR_INPUT go : BOOL; END_VAR VAR timer : TON; END_VAR
      timer(IN := go, PT := T#2h); END_FUNCTION_BLOCK";
    let arguments = ["bmc", "m.st", "-d", "2000000", "--json", "--cycle-time", "10ms", "--assert", "NOT timer.Q"];
    assert_eq!(shortest_steps(&Folder::with("m.st", block).run(&arguments), 0), 720_001);
}
