//! The library's timers do what their comments say, and `timeouts` finds each broken rule.

use crate::support::{Run, run_sal};

pub const RULES: [&str; 3] =
    ["time never passes a timeout", "a discrete step moves its timeout into the future", "time cannot get stuck"];

#[test]
fn discrete_timers_are_the_past_operators() {
    let model = "m : CONTEXT = BEGIN D : NATURAL = 3;
        on : THEOREM timers!on_delay[D] |- G(delayed <=> H[0, D](signal) AND Y[D](TRUE));
        off : THEOREM timers!off_delay[D] |- G(delayed <=> O[0, D](signal));
        END";
    for delay in ["D=0", "D=1", "D=7"] {
        let run = run_sal(model, &["prove", "--json", "--set", delay]);
        assert_eq!([run.verdict("on"), run.verdict("off")], ["proved"; 2], "{run}");
    }
}

#[test]
fn dense_timers_switch_exactly_on_time() {
    let model = "m : CONTEXT = BEGIN
        Owner : TYPE = {switch, rise, fall};
        IMPORTING timeouts{Owner};
        contact : MODULE = BEGIN
          INPUT now : REAL OUTPUT signal : BOOLEAN, due : REAL, changed : REAL
          INITIALIZATION signal = FALSE; changed = -10; due IN later_than(0)
          TRANSITION [ now = due --> signal' = NOT signal; changed' = now; due' IN delayed_by(now, 1/2, 9) ]
        END;
        s : MODULE = WITH OUTPUT timeouts : Timeouts
             ((RENAME timeout TO timeouts IN clock) [] (RENAME due TO timeouts[switch] IN contact))
          || (RENAME timeout TO timeouts[rise], delayed TO late IN on_delay[3])
          || (RENAME timeout TO timeouts[fall], delayed TO long IN off_delay[5/2]);
        on : THEOREM s |- G(late <=> signal AND now >= changed + 3);
        off : THEOREM s |- G(long <=> signal OR now < changed + 5/2);
        in_time : THEOREM s |- G(signal => F[0, 3, now](late OR NOT signal));
        sooner : THEOREM s |- G(signal => F[0, 2.9, now](late OR NOT signal));
        END";
    let run = run_sal(model, &["prove", "--json", "--timeout", "120"]);
    let verdicts = ["on", "off", "in_time", "sooner"].map(|name| run.verdict(name));
    assert_eq!(verdicts, ["proved", "proved", "proved", "violated"], "{run}");
    let run = run_sal(model, &["timeouts", "--json", "--timeout", "120"]);
    assert_eq!(RULES.map(|rule| run.verdict(rule)), ["proved"; 3], "{run}");
}

fn ticker(jump: &str, ring: &str, options: &[&str]) -> Run {
    let model = format!(
        "m : CONTEXT = BEGIN s : MODULE = BEGIN
           LOCAL t, bell : REAL, rung : BOOLEAN
           INITIALIZATION t = 0; bell = 1; rung = FALSE
           TRANSITION [ t < bell --> t' = {jump} [] {ring} ]
         END; END"
    );
    run_sal(&model, &[&["timeouts", "--json"], options].concat())
}

#[test]
fn each_broken_rule_comes_with_a_trace() {
    let cases = [
        ("bell", "t = bell --> bell' = t + 1", None),
        ("bell + 1", "t >= bell --> bell' = t + 1; t' = t + 1/2", Some((0, 1))),
        ("bell", "t = bell --> rung' = TRUE", Some((1, 2))),
        ("bell", "TRUE --> bell' = bell + 1", Some((1, 1))),
        ("bell", "t = bell --> bell' = t + 1; t' = t - 1", Some((1, 2))),
        ("bell", "t = bell AND NOT rung --> bell' = t + 1; rung' = TRUE", Some((2, 3))),
    ];
    for (jump, ring, broken) in cases {
        let run = ticker(jump, ring, &["--clock", "t", "--due", "bell"]);
        for (position, rule) in RULES.into_iter().enumerate() {
            let steps = broken.filter(|(rule, _)| *rule == position).map(|(_, steps)| steps);
            assert_eq!(run.verdict(rule), if steps.is_some() { "violated" } else { "proved" }, "{rule}: {run}");
            assert_eq!(run.result(rule)["steps"].as_u64(), steps, "{rule}: {run}");
        }
    }
}

#[test]
fn a_model_with_other_names_is_asked_for_them() {
    let cases: [(&[&str], &str); 4] = [
        (&[], "no clock called `now` or `time`"),
        (&["--clock", "t"], "no variable with `timeout` in its name"),
        (&["--clock", "rung"], "no numeric variable `rung`"),
        (&["--clock", "t", "--due", "bel"], "no numeric variable `bel`"),
    ];
    for (options, message) in cases {
        let run = ticker("bell", "t = bell --> bell' = t + 1", options);
        assert!(run.status == 2 && run.stdout.contains(message), "{run}");
    }
}
