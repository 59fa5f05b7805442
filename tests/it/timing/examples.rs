//! The timed examples give the verdicts that their comments promise, whatever the size of their delays.

use crate::support::{Run, run};

const SCALES: [u64; 2] = [1, 100_000];

/// Runs `words` on an example with each delay multiplied by `scale`.
fn saltus(words: &str, example: &str, delays: &[(&str, u64)], scale: u64) -> Run {
    let settings: String = delays.iter().map(|(name, delay)| format!(" --set {name}={}", delay * scale)).collect();
    let line = format!("{words} examples/{example}.sal --json --timeout 120{settings}");
    let mut words: Vec<&str> = line.split(' ').collect();
    let file = words.iter().position(|word| word.ends_with(".sal")).unwrap();
    words[1..=file].rotate_right(1);
    run(&words)
}

#[track_caller]
fn expect(run: &Run, verdict: &str, names: &[&str]) {
    names.iter().for_each(|name| assert_eq!(run.verdict(name), verdict, "{name}: {run}"));
}

#[test]
fn the_reactor_needs_no_observer() {
    for scale in SCALES {
        let run = saltus("prove", "reactor/bounded", &[("WAIT", 30), ("HOLD", 20)], scale);
        expect(&run, "proved", &["heard_alarm"]);
        expect(&run, "violated", &["every_alarm"]);
        assert!(run.result("every_alarm")["steps"].as_u64() >= Some(30 * scale + 2), "{run}");
    }
    let run = saltus("bmc every_alarm -d 40", "reactor/bounded", &[], 1);
    assert_eq!(run.result("every_alarm")["steps"], 32, "{run}");
}

#[test]
fn voting_needs_the_same_two_sensors() {
    for scale in SCALES {
        let run = saltus("prove", "timed/voting", &[("DEBOUNCE", 5), ("HOLD", 20)], scale);
        expect(&run, "proved", &["responds", "no_glitch", "releases"]);
        expect(&run, "violated", &["any_two"]);
    }
}

#[test]
fn the_watchdog_resets_a_hung_task_and_a_slow_boot() {
    let delays = |boot| [("PERIOD", 10), ("BOOT", boot), ("LIMIT", 30)];
    for scale in SCALES {
        let run = saltus("prove", "timed/watchdog", &delays(15), scale);
        expect(&run, "proved", &["spares_healthy", "detects", "recovers"]);
        expect(&run, "violated", &["never_resets"]);
    }
    for (boot, verdict) in [(20, "proved"), (21, "violated")] {
        expect(&saltus("prove spares_healthy", "timed/watchdog", &delays(boot), 1), verdict, &["spares_healthy"]);
    }
}

#[test]
fn graded_relays_need_more_than_the_breaker_time_between_them() {
    let delays = |bus, source| [("FEEDER", 10), ("BUS", bus), ("SOURCE", source), ("BREAKER", 8)];
    for scale in SCALES {
        let run = saltus("prove", "timed/overcurrent", &delays(40, 70), scale);
        expect(&run, "proved", &["selective", "clears_feeder", "clears_any"]);
    }
    for (bus, source, verdict) in [(18, 26, "proved"), (17, 26, "violated"), (18, 25, "violated")] {
        expect(&saltus("prove selective", "timed/overcurrent", &delays(bus, source), 1), verdict, &["selective"]);
    }
}

#[test]
fn the_heartbeat_needs_patience_for_a_period_and_the_latency() {
    expect(&saltus("prove", "timed/heartbeat", &[], 1), "proved", &["no_false_alarm", "detects"]);
    let run = saltus("prove no_false_alarm", "timed/heartbeat", &[("PATIENCE", 13)], 1);
    expect(&run, "violated", &["no_false_alarm"]);
}

#[test]
fn the_dense_examples_obey_the_rules_of_time() {
    for example in ["reactor/timeout", "timed/heartbeat"] {
        let run = saltus("timeouts", example, &[], 1);
        assert_eq!(run.status, 0, "{run}");
        expect(&run, "proved", &super::library::RULES);
    }
}
