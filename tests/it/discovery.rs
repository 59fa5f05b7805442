//! The engines that find lemmas from a model's structure, each alone, on timed models.

use crate::support::run_sal;

/// A sender that repeats every `period`, and a watchdog that trips after `patience` of silence.
fn watchdog(patience: &str) -> String {
    format!(
        "m: CONTEXT = BEGIN
          period: {{d: REAL | d > 0}};
          lag: {{d: REAL | d > 0 AND d < period}};
          Wire: TYPE = {{empty, busy}};
          s: MODULE = BEGIN
            LOCAL now, send_at, arrive_at, trip_at: REAL, wire: Wire, tripped: BOOLEAN
            INITIALIZATION now = 0; send_at = 0; arrive_at = 0; trip_at = {patience}; wire = empty; tripped = FALSE
            TRANSITION
            [  TRUE --> now' IN {{t: REAL | now < t AND t <= send_at AND t <= trip_at AND (wire = busy => t <= arrive_at)}}
            [] now = send_at --> wire' = busy; send_at' = now + period; arrive_at' IN {{t: REAL | now <= t AND t <= now + lag}}
            [] wire = busy AND now = arrive_at --> wire' = empty; trip_at' = now + {patience}
            [] now = trip_at --> tripped' = TRUE ]
          END;
          quiet: THEOREM s |- G(NOT tripped);
        END"
    )
}

fn verdict(model: &str, engine: &str, theorem: &str) -> String {
    run_sal(model, &["prove", "--engine", engine, "--alone", "--no-faults", "--timeout", "60", "--json"])
        .verdict(theorem)
}

#[test]
fn zones_tell_a_safe_margin_from_none_for_all_delays() {
    assert_eq!(verdict(&watchdog("period + 2 * lag"), "zones", "quiet"), "proved");
    assert_eq!(verdict(&watchdog("period + lag"), "zones", "quiet"), "unknown");
}

#[test]
fn random_runs_stumble_on_the_missing_margin() {
    assert_eq!(verdict(&watchdog("period"), "lemmas", "quiet"), "violated");
}

#[test]
fn data_is_followed_through_a_pipeline_under_a_fault_assumption() {
    let model = "m: CONTEXT = BEGIN
          datum: NATURAL;
          s: MODULE = BEGIN
            INPUT noise: NATURAL
            LOCAL faulty: ARRAY [1..3] OF BOOLEAN, sent, got: ARRAY [1..3] OF INTEGER, vote: INTEGER
            INITIALIZATION sent = [[i: [1..3]] -1]; got = [[i: [1..3]] -1]; vote = -1
            TRANSITION
            [  ([] (i: [1..3]): sent[i] = -1 --> sent'[i] = IF faulty[i] THEN noise ELSE datum ENDIF)
            [] ([] (i: [1..3]): sent[i] /= -1 --> got'[i] = sent[i])
            [] (FORALL (i: [1..3]): got[i] /= -1) --> vote' = IF got[1] = got[2] THEN got[1] ELSE got[3] ENDIF ]
          END;
          valid: THEOREM s |- G((FORALL (i, j: [1..3]): faulty[i] AND faulty[j] => i = j) => vote = -1 OR vote = datum);
        END";
    assert_eq!(verdict(model, "lemmas", "valid"), "proved");
}

/// Clients that ask, take `enter` and give back by `leave`. They share `shared`, which starts as `first`.
fn clients(count: usize, first: usize, [enter, leave]: [&str; 2], claim: &str) -> String {
    format!(
        "m: CONTEXT = BEGIN
          Id: TYPE = [1..{count}];
          Phase: TYPE = {{idle, waiting, working}};
          client[i: Id]: MODULE = BEGIN
            GLOBAL shared: [0..{count}] OUTPUT own: Phase
            INITIALIZATION own = idle; shared = {first}
            TRANSITION
            [  own = idle --> own' = waiting
            [] own = waiting AND {enter}; own' = working
            [] own = working --> {leave}; own' = idle ]
          END;
          s: MODULE = WITH OUTPUT phase: ARRAY Id OF Phase ([] (i: Id): RENAME own TO phase[i] IN client[i]);
          few: THEOREM s |- G(NOT FORALL (i: {claim}): phase[i] = working);
        END"
    )
}

fn lemmas_of(model: &str) -> Vec<String> {
    let run = run_sal(model, &["prove", "--engine", "lemmas", "--no-faults", "--timeout", "60", "--json"]);
    assert_eq!(run.verdict("few"), "proved");
    serde_json::from_value(run.result("few")["lemmas"].clone()).unwrap()
}

#[test]
fn a_semaphore_is_found_to_count_its_holders() {
    let semaphore = |claim| clients(24, 5, ["shared > 0 --> shared' = shared - 1", "shared' = shared + 1"], claim);
    let lemmas = lemmas_of(&semaphore("[1..6]"));
    assert!(matches!(&lemmas[..], [tally] if tally.matches("= working").count() == 24), "{lemmas:?}");
    assert_eq!(run_sal(&semaphore("[1..5]"), &["bmc", "-d", "10", "--json"]).verdict("few"), "violated");
}

#[test]
fn a_lock_gets_one_lemma_for_each_client_and_not_one_for_each_pair() {
    let lemmas = lemmas_of(&clients(30, 0, ["shared = 0 --> shared' = i", "shared' = 0"], "[1..2]"));
    assert!(lemmas.len() <= 60, "{lemmas:?}");
}
