//! Proofs that leave saltus: certificates and exports go to z3 and cvc5, and emitted lemmas to textbook induction.

use crate::support::{Folder, Run};

const REACTOR: &str = include_str!("../../examples/reactor/timeout.sal");

/// Uses every kind of term that SAL gives rise to, and names that SMT-LIB or its solvers reserve.
const ASSORTED: &str = "
    m: CONTEXT = BEGIN
      Colour: TYPE = {red, green};
      rate: {r: REAL | r > 1/2};
      &&: NATURAL;
      s: MODULE = BEGIN
        INPUT select: [-3..3]
        LOCAL assert, store: INTEGER, level: REAL, paint: ARRAY [1..2] OF Colour, seen: ARRAY INTEGER OF BOOLEAN
        OUTPUT half: [0..100]
        DEFINITION half = (assert MOD 7) DIV 2
        INITIALIZATION assert = &&; store = &&; level = 0; paint = [[i: [1..2]] red]
        TRANSITION
        [  select > 0 --> assert' = assert + select; store' = store + select; seen'[assert] = TRUE
        [] select < 0 --> level' = level + rate - select / 4; paint'[1] = green; paint'[2] = green ]
      END;
      holds: THEOREM s |- G(store >= && AND level >= 0 AND half <= 3 AND (paint[1] = green => level > 1/2));
      fails: THEOREM s |- G(half < 3 OR paint[2] = red);
      steady: THEOREM s |- G(paint[1] = green => X(paint[2] = green));
    END";

fn succeeds(folder: &Folder, args: &[&str]) -> Run {
    let run = folder.run(args);
    assert_eq!(run.status, 0, "{run}");
    run
}

#[test]
fn other_solvers_confirm_a_certificate() {
    for (model, name) in [(REACTOR, "heard_alarm"), (ASSORTED, "holds"), (ASSORTED, "steady")] {
        let folder = Folder::with("m.sal", model);
        succeeds(&folder, &["prove", "m.sal", name, "--alone", "--no-faults", "--certificate", "proof.smt2"]);
        for solver in ["z3", "cvc5"] {
            assert_eq!(folder.answers(solver, "proof.smt2"), ["unsat", "unsat"], "{solver} on {name}");
        }
    }
}

#[test]
fn other_solvers_refute_a_damaged_certificate() {
    let folder = Folder::with("m.sal", REACTOR);
    succeeds(&folder, &["prove", "m.sal", "heard_alarm", "--alone", "--no-faults", "--certificate", "proof.smt2"]);
    let certificate = folder.read("proof.smt2");
    for (premise, expected) in [("(assert init", ["sat", "unsat"]), ("(assert claim", ["unsat", "sat"])] {
        folder.write("damaged.smt2", certificate.replace(premise, &format!("; {premise}")));
        for solver in ["z3", "cvc5"] {
            assert_eq!(folder.answers(solver, "damaged.smt2"), expected, "{solver} without {premise}");
        }
    }
}

#[test]
fn the_horn_clauses_are_satisfiable_exactly_if_the_assertion_holds() {
    let folder = Folder::with("m.sal", ASSORTED.replace("; seen'[assert] = TRUE", ""));
    for (name, expected) in [("holds", "sat"), ("fails", "unsat"), ("steady", "sat")] {
        succeeds(&folder, &["export", "m.sal", name, "--format", "horn", "-o", "m.smt2"]);
        assert_eq!(folder.answers("z3", "m.smt2"), [expected], "{name}");
    }
}

#[test]
fn vmt_states_the_initial_states_the_step_and_the_property() {
    let folder = Folder::with("m.sal", ASSORTED);
    let vmt = succeeds(&folder, &["export", "m.sal", "fails", "--format", "vmt"]).stdout;
    let ask = |query: &str| {
        // z3 knows nothing of VMT's annotations, and says so.
        folder.write("m.smt2", format!("{vmt}(assert {query})(check-sat)"));
        folder.answers("z3", "m.smt2").pop().unwrap()
    };
    assert_eq!(ask("(and initial (not property))"), "unsat");
    assert_eq!(ask("(and initial transition (= |paint[2]@1| 1))"), "sat");
    assert_eq!(ask("(and initial transition (< |level@1| 0.0))"), "unsat");
}

#[test]
fn textbook_induction_proves_the_theorem_from_the_emitted_lemmas() {
    let counter = include_str!("../../examples/reactor/counter.sal");
    for (model, name) in [(REACTOR, "heard_alarm"), (counter, "heard_alarm"), (ASSORTED, "steady")] {
        let folder = Folder::with("m.sal", model);
        let run = succeeds(
            &folder,
            &["prove", "m.sal", name, "--alone", "--no-faults", "--json", "--emit-lemmas", "out.sal"],
        );
        let replay = run.result(name)["replay"].clone();
        let args: Vec<&str> = replay.as_array().unwrap().iter().map(|word| word.as_str().unwrap()).collect();
        assert_eq!(args[..2], ["induct", "--plain"]);
        assert_eq!(succeeds(&folder, &[&args[..], &["--json", "--no-faults"]].concat()).verdict(name), "proved");
        assert_eq!(folder.read("m.sal"), model);
    }
}

#[test]
fn a_false_lemma_is_reported_and_not_used() {
    let folder =
        Folder::with("m.sal", ASSORTED.replace("steady: THEOREM", "wrong: LEMMA s |- G(half < 3); steady: THEOREM"));
    let with = |option| {
        folder.run(&["induct", "--plain", "-d", "0", option, "wrong", "m.sal", "wrong", "--json", "--no-faults"])
    };
    assert_eq!(with("-l").verdict("wrong"), "violated");
    // Even under an assumption, a violation within the depth is reported.
    assert_eq!(with("--assume").verdict("wrong"), "violated");
}

#[test]
fn false_lemmas_that_imply_one_another_prove_nothing() {
    let model = "m: CONTEXT = BEGIN
          s: MODULE = BEGIN LOCAL x, y: INTEGER INITIALIZATION x = 0; y = 0 TRANSITION x' = x + 1; y' = x + 1 END;
          first: LEMMA s |- G(x < 5 AND x = y);
          second: LEMMA s |- G(y < 5 AND x = y);
        END";
    for command in [&["prove"][..], &["induct"], &["induct", "--plain"]] {
        for lemmas in [&["-l", "first"][..], &["-l", "second"], &["-l", "second", "-l", "first"]] {
            let run = crate::support::run_sal(model, &[command, lemmas, &["--json"]].concat());
            let results = run.json()["results"].as_array().cloned().unwrap();
            assert!(results.len() >= 2 && run.status == 1, "{run}");
            assert!(results.iter().all(|one| one["kind"] != "assertion" || one["verdict"] != "proved"), "{run}");
        }
    }
}

#[test]
fn the_replay_command_keeps_the_other_files_and_the_options() {
    let folder = Folder::with("half.st", "FUNCTION Half : INT VAR_INPUT n : INT; END_VAR Half := n / 2; END_FUNCTION");
    folder.write("main.st", "PROGRAM P VAR n : INT; END_VAR n := Half(n);\n//#ASSERT n = 0 : zero\nEND_PROGRAM");
    let run = succeeds(
        &folder,
        &["prove", "half.st", "main.st", "--cycle-time", "10ms", "--json", "--emit-lemmas", "out.st"],
    );
    assert!(run.result("zero")["replay"].to_string().contains(r#""--cycle-time=10ms","half.st","out.st""#), "{run}");
}

#[test]
fn each_example_protocol_is_proved_unaided_and_its_twin_refuted() {
    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/protocols");
    for model in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        let run = crate::support::run(&["prove", model.to_str().unwrap(), "--alone", "--no-faults", "--json"]);
        assert_eq!([run.verdict("holds"), run.verdict("broken")], ["proved", "violated"], "{run}");
    }
}

/// The counter leaves 0 only from an unreachable state, and takes `least - 1` steps from there to the bad value.
#[test]
fn strides_do_not_overshoot_the_least_k() {
    for (least, depth) in [(11, 40), (17, 40), (22, 22), (23, 22), (30, 31)] {
        let text = format!(
            "m : CONTEXT = BEGIN
               counter : MODULE = BEGIN OUTPUT x : [0 .. 99] INITIALIZATION x = 0
                 TRANSITION x' = IF x = 0 OR x = 99 THEN 0 ELSE x + 1 ENDIF END;
               low : THEOREM counter |- G(x /= {least});
             END"
        );
        let run = Folder::with("m.sal", text).run(&["induct", "m.sal", "--plain", "-d", &depth.to_string(), "--json"]);
        assert_eq!(run.result("low")["k"].as_u64(), (least <= depth).then_some(least), "{run}");
    }
}

#[track_caller]
fn replay(folder: &Folder, run: &Run, name: &str) -> Vec<String> {
    let words: Vec<String> = serde_json::from_value(run.result(name)["replay"].clone()).expect("a replay command");
    succeeds(folder, &Vec::from_iter(words.iter().map(String::as_str)));
    words
}

#[test]
fn a_lemma_that_is_another_assertion_goes_by_its_name() {
    let text = "PROGRAM M VAR_INPUT a : BOOL; END_VAR VAR z : BYTE; END_VAR
        //#ASSERT NOT z.3 : p
        //#ASSERT NOT (a AND z = 8) : q
        z := z + 16; END_PROGRAM";
    let folder = Folder::with("m.st", text);
    let run = succeeds(&folder, &["prove", "m.st", "--emit-lemmas", "out.st", "--json"]);
    let words = replay(&folder, &run, "q");
    assert_eq!(words.contains(&"p".into()), run.result("q")["lemmas"].to_string().contains("p held"), "{run}");
    assert!(!folder.read("out.st").contains("held"));
}

#[test]
fn a_lemma_that_cannot_be_written_gives_no_replay() {
    let text = "PROGRAM M VAR_INPUT a : BOOL; END_VAR VAR x : REAL := 1.0; ok : BOOL := TRUE; END_VAR
        x := -x; IF a THEN ok := x < 2.0; END_IF;
        //#ASSERT ok : p
        END_PROGRAM";
    let folder = Folder::with("m.st", text);
    let run = succeeds(&folder, &["prove", "m.st", "--emit-lemmas", "out.st", "--json"]);
    let result = run.result("p");
    assert!(result["replay"].is_null() && result["notes"].to_string().contains("cannot be written"), "{run}");
    assert!(!folder.read("out.st").contains("bits of"));
}

#[test]
fn a_name_that_looks_like_an_option_replays() {
    let text = "node n(go : bool) returns (x, y : int); let x = 0 -> if go then pre x + 1 else pre x;
        y = 0 -> if go then pre y + 1 else pre y; --%PROPERTY \"-n\" x = 9 => y = 9;\ntel";
    let folder = Folder::with("m.lus", text);
    let run = succeeds(&folder, &["prove", "m.lus", "--emit-lemmas", "out.lus", "--json"]);
    assert!(replay(&folder, &run, "-n").contains(&"--lemma=-n_lemma1".into()), "{run}");
}

#[test]
fn a_copy_that_does_not_read_back_gives_no_replay() {
    let text = "m: CONTEXT = BEGIN T: TYPE = SCALARSET(3);
        s: MODULE = BEGIN INPUT i: T, go: BOOLEAN LOCAL a, b: ARRAY T OF INTEGER, ok: BOOLEAN
          INITIALIZATION a = [[j: T] 0]; b = [[j: T] 0]; ok = TRUE
          TRANSITION [ go --> a'[i] = a[i] + 1; b'[i] = b[i] + 1 [] NOT go --> ok' = (a[i] = 9 => b[i] = 9) ] END;
        p: THEOREM s |- G(ok); END";
    let run = succeeds(&Folder::with("m.sal", text), &["prove", "m.sal", "--emit-lemmas", "out.sal"]);
    assert!(run.stdout.contains("cannot be written") && !run.stdout.contains("replay with"), "{run}");
}
