//! The examples give the verdicts that their comments promise.

use crate::support::{Run, run};

const COUNTER: &str = "examples/reactor/counter.sal";
const TIMEOUT: &str = "examples/reactor/timeout.sal";
const TIMEOUT_LEMMAS: [&str; 5] = ["punctual", "vigilant", "blank_before", "waits_in_step", "holds_in_step"];

fn saltus(line: &str) -> Run {
    run(&line.split_whitespace().chain(["--json"]).collect::<Vec<_>>())
}

#[test]
fn the_counter_model_loses_an_alarm_two_steps_after_the_wait() {
    for (delays, steps) in [("", 32), ("--set WAIT=5 --set HOLD=3", 7)] {
        let run = saltus(&format!("bmc -d 40 {COUNTER} every_alarm {delays}"));
        assert_eq!(run.verdict("every_alarm"), "violated", "{run}");
        assert_eq!(run.result("every_alarm")["steps"], steps, "{run}");
    }
}

#[test]
fn the_counter_model_needs_its_lemma_or_a_deep_induction() {
    let verdict = |options| saltus(&format!("induct --plain {COUNTER} heard_alarm {options}")).verdict("heard_alarm");
    assert_eq!(verdict("-d 10"), "unknown");
    assert_eq!(verdict("-d 1 -l lockstep"), "proved");
    assert_eq!(verdict("-d 10 --set WAIT=5 --set HOLD=3"), "proved");
}

#[test]
fn the_timeout_model_loses_an_alarm_in_as_many_steps_whatever_the_delays() {
    for delays in ["", "--set WAIT=3000 --set HOLD=2000"] {
        let run = saltus(&format!("bmc -d 15 {TIMEOUT} every_alarm {delays}"));
        assert_eq!(run.verdict("every_alarm"), "violated", "{run}");
        assert_eq!(run.result("every_alarm")["steps"], 7, "{run}");
    }
}

#[test]
fn each_timeout_lemma_is_inductive_given_those_before_it() {
    assert_eq!(saltus(&format!("induct --plain {TIMEOUT} heard_alarm")).verdict("heard_alarm"), "unknown");
    let mut earlier = String::new();
    for name in TIMEOUT_LEMMAS.into_iter().chain(["heard_alarm"]) {
        let run = saltus(&format!("induct --plain -d 1 {TIMEOUT} {name} {earlier}"));
        assert_eq!((run.verdict(name).as_str(), run.status), ("proved", 0), "{run}");
        earlier += &format!(" -l {name}");
    }
}

#[test]
fn neither_model_has_a_fault() {
    for (model, depth) in [(COUNTER, "-d 20 --set WAIT=5 --set HOLD=3"), (TIMEOUT, "-d 10")] {
        let run = saltus(&format!("bmc {model} heard_alarm {depth}"));
        assert_eq!((run.verdict("heard_alarm").as_str(), run.status), ("bounded", 0), "{run}");
    }
}
