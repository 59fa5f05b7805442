//! Criteria, files, the user's own tests, long waits, and what must not count as covered or as dead.

use std::process::Stdio;
use std::time::Duration;

use serde_json::{Value, json};

use super::{generate, list, row};
use crate::limits::signal;
use crate::support::{Folder, saltus};

const MIXER: &str = include_str!("../../../examples/plc/mixer.st");

const GATE: &str = "m: CONTEXT = BEGIN
gate: MODULE = BEGIN
  INPUT push : BOOLEAN
  OUTPUT n : [0..3]
  INITIALIZATION n = 0
  TRANSITION [ up: push AND n < 3 --> n' = n + 1
    [] never: n > 3 --> n' = 0
    [] stop: n = 3 --> n' = 3 ]
END; END";

fn statuses(suite: &Value) -> Vec<String> {
    list(&suite["goals"]).iter().map(|goal| format!("{} {}", goal["line"], goal["status"].as_str().unwrap())).collect()
}

fn program(body: &str) -> Folder {
    let head = "PROGRAM P VAR_INPUT a, b : BOOL; i : INT; r : REAL; END_VAR VAR_OUTPUT y : INT; z : REAL; END_VAR";
    Folder::with("m.st", format!("{head}\n{body}\nEND_PROGRAM"))
}

#[test]
fn the_statements_of_sal_are_its_guarded_commands() {
    let suite = generate(&Folder::with("m.sal", GATE), "m.sal --cover statements");
    assert_eq!(statuses(&suite), ["6 covered", "7 unreachable", "8 covered"]);
    assert_eq!(row(&suite, &suite["goals"][2])["commands"][0]["label"], "stop");
    assert_eq!((list(&suite["tests"]).len(), &suite["tests"][0]["steps"]), (1, &json!(4)));
}

#[test]
fn dead_statements_are_listed_with_their_spans() {
    let folder = program("IF a THEN RETURN;\ny := 1; END_IF;\nIF FALSE THEN\nIF b THEN y := 2; END_IF; END_IF;");
    let suite = generate(&folder, "m.st --cover statements");
    assert_eq!(
        statuses(&suite),
        ["2 covered", "2 covered", "3 unreachable", "4 covered", "5 unreachable", "5 unreachable"]
    );
    let dead = &suite["goals"][2]["dead_code"];
    assert_eq!([&dead["line"], &dead["column"], &dead["end_line"]], [3, 1, 3]);
}

#[test]
fn a_goal_behind_a_long_timer_is_reached_and_its_test_replays() {
    let folder = Folder::with("m.st", MIXER);
    for format in ["csv", "json"] {
        let suite = generate(&folder, &format!("m.st --cover mcdc --cycle-time 100ms -o {format} --format {format}"));
        assert_eq!(statuses(&suite).iter().filter(|status| status.ends_with("unreachable")).count(), 1);
        let test = &suite["tests"][0];
        assert!(list(&suite["tests"]).len() == 1 && (6000..6030).contains(&test["steps"].as_u64().unwrap()), "{test}");
        assert!(list(&test["states"]).len() < 40);
        let replay = ["simulate", "m.st", "--cycle-time", "100ms", "--replay", &format!("{format}/test1.{format}")];
        assert_eq!(folder.run(&replay).status, 0);
        folder.write("m.st", MIXER.replace("T#10m", "T#11m"));
        assert_eq!(folder.run(&replay).status, 1);
        folder.write("m.st", MIXER);
    }
    folder.write("m.st", MIXER.replace("T#10m", "T#10d"));
    let far = generate(&folder, "m.st --goal outlet --cycle-time 1ms -o far");
    assert_eq!((statuses(&far).len(), &far["goals"][0]["step"]), (1, &json!(864_000_003)));
    assert_eq!(generate(&folder, "m.st --goal outlet --cycle-time 1ms --measure far")["covered_before"], 1);
    // A replay leaps the wait, but not a violation in the middle of it.
    let run = folder.run(&[
        "simulate",
        "m.st",
        "--cycle-time=1ms",
        "--replay=far/test1.csv",
        "--assert=stirred.ET <> T#3d",
        "--json",
    ]);
    assert_eq!((run.status, &run.json()["results"][1]["steps"]), (1, &json!(259_200_002)), "{run}");
}

#[test]
fn a_generated_suite_measures_as_complete() {
    let lustre = include_str!("../../../examples/lustre/car_park.lus");
    for (file, text) in [("m.st", MIXER), ("m.sal", GATE), ("m.lus", lustre)] {
        let folder = Folder::with(file, text);
        let suite = generate(&folder, &format!("{file} --cover mcdc -o tests"));
        folder.write("suite.json", suite.to_string());
        for tests in ["tests", "suite.json"] {
            let measured = generate(&folder, &format!("{file} --cover mcdc --measure {tests}"));
            assert!(list(&measured["tests"]).iter().all(|test| test["given"] == true), "{measured}");
            assert_eq!(statuses(&measured), statuses(&suite));
            assert_eq!(
                measured["covered_before"],
                statuses(&suite).iter().filter(|it| it.ends_with("covered")).count()
            );
        }
    }
}

#[test]
fn only_what_the_users_tests_lack_is_added_and_none_of_them_is_replaced() {
    let (folder, own) = (program("IF a AND b THEN y := 1; END_IF;"), "a,b,y\nTRUE,FALSE,0\nTRUE,TRUE,1\n");
    folder.write("test1.csv", own);
    let suite = generate(&folder, "m.st --cover mcdc --measure test1.csv -o .");
    assert_eq!((&suite["covered_before"], &suite["tests"][1]["steps"]), (&json!(3), &json!(1)));
    assert_eq!(folder.read("test1.csv"), own);
    assert!(folder.read("test2.csv").lines().nth(1).unwrap().starts_with("1,FALSE,TRUE,"));
}

#[test]
fn a_test_that_fails_or_leaves_an_input_open_earns_nothing_by_it() {
    let folder = program("IF a THEN y := 1; END_IF;\nIF b THEN z := 1.0; END_IF;");
    folder.write("open.csv", "a\nTRUE\nFALSE\n");
    assert_eq!(generate(&folder, "m.st --measure open.csv")["covered_before"], 2);
    folder.write("wrong.csv", "a,b,y\nTRUE,TRUE,7\n");
    let run = folder.run(&["testgen", "m.st", "--measure", "wrong.csv", "--json"]);
    assert_eq!((run.status, run.verdict("wrong.csv").as_str()), (1, "differs"), "{run}");
    assert!(list(&run.json()["goals"]).iter().all(|goal| goal["test"] == "test1"), "{run}");
}

#[test]
fn what_rests_on_a_value_that_is_not_modelled_is_neither_covered_nor_dead() {
    let sine = program("z := SIN(r); IF z > 2.0 THEN y := 1; END_IF;\nIF a THEN y := 2; END_IF;");
    let endless = program("y := 0; WHILE y < i DO y := y + 1; END_WHILE;\nIF y = 1000 THEN z := 1.0; END_IF;");
    let unset = Folder::with(
        "m.lus",
        "node p(a : bool) returns (y : int); var n : int; let n = pre n;\ny = if n > 0 then 1 else 0; tel",
    );
    for (folder, file, position) in [(sine, "m.st", 0), (endless, "m.st", 2), (unset, "m.lus", 0)] {
        let run = folder.run(&["testgen", file, "--json", "--timeout", "20"]);
        assert_eq!((run.status, &run.json()["goals"][position]["status"]), (3, &json!("unknown")), "{run}");
    }
}

#[test]
fn an_output_that_nothing_initialises_is_not_expected() {
    let folder = Folder::with("m.lus", "node p(a : bool) returns (y : int); let y = if pre a then 1 else 0; tel");
    let suite = generate(&folder, "m.lus");
    assert_eq!((&suite["tests"][0]["states"][0]["values"]["y"], &suite["tests"][0]["steps"]), (&json!(""), &json!(2)));
}

#[test]
fn a_test_has_a_fault_only_if_its_goal_needs_one() {
    let suite =
        generate(&program("y := 100 / i;\nIF i <= 0 THEN z := 1.0; END_IF;\nIF i = 0 THEN z := 2.0; END_IF;"), "m.st");
    let faulty: Vec<&Value> = list(&suite["tests"]).iter().filter(|test| test["fault"].is_string()).collect();
    let on_faulty = list(&suite["goals"]).iter().filter(|goal| goal["test"] == faulty[0]["name"]);
    assert_eq!(
        (faulty.len(), on_faulty.map(|goal| &goal["name"]).collect::<Vec<_>>()),
        (1, vec![&json!("`i = 0` is true")])
    );
}

#[test]
fn the_report_colours_the_source_and_shows_the_tables() {
    let folder = Folder::with("m.st", MIXER.replace("overfilled", "\"<b>\""));
    generate(&folder, "m.st --cover mcdc --report r.html");
    let page = folder.read("r.html");
    for (line, class) in [(18, "covered"), (19, "partial"), (20, "unreachable")] {
        assert!(page.contains(&format!("id=\"f0l{line}\" class=\"{class}\"")), "line {line}");
    }
    assert!(page.contains("<th><code>bypass</code></th><th>outcome</th>") && !page.contains("<b>"));
}

#[test]
fn bad_options_are_refused() {
    let folder = Folder::with("m.st", MIXER);
    let cases = [
        (["--goal", "level"], "is not a condition"),
        (["--measure", "none.csv"], "cannot read `none.csv`"),
        (["--measure", "."], "holds no .csv or .json file"),
        (["-o", "m.st/tests"], "it is not a folder"),
    ];
    for (options, message) in cases {
        let run = folder.run(&[&["testgen", "m.st"], &options[..]].concat());
        assert!(run.status == 2 && run.stderr.contains(message), "{run}");
    }
}

#[test]
fn a_guard_is_shown_to_decide_although_what_it_guards_is_skipped() {
    let lustre = "node p(x : int) returns (y : bool); let y = x <> 0 and 10 div x > 2; tel";
    let sal = "m: CONTEXT = BEGIN p: MODULE = BEGIN INPUT x : [-9..9] OUTPUT y : BOOLEAN DEFINITION y = (x /= 0 AND 10 DIV x > 2) END; END";
    let st = program("y := BOOL_TO_INT(i <> 0 AND_THEN 10 / i > 2);");
    for (folder, file) in
        [(st, "m.st"), (Folder::with("m.lus", lustre), "m.lus"), (Folder::with("m.sal", sal), "m.sal")]
    {
        let suite = generate(&folder, &format!("{file} --cover mcdc"));
        assert!(list(&suite["goals"]).iter().all(|goal| goal["method"] == "unique-cause"), "{suite}");
        assert!(
            list(&suite["decisions"][0]["vectors"]).iter().any(|it| it["values"] == json!([false, null])),
            "{suite}"
        );
        assert!(list(&suite["tests"]).iter().all(|test| test["fault"].is_null()), "{suite}");
    }
}

#[test]
fn a_guard_on_the_next_state_is_false_in_a_dead_end() {
    let text = "m: CONTEXT = BEGIN p: MODULE = BEGIN INPUT i : BOOLEAN OUTPUT n : [0..2] INITIALIZATION n = 0
        TRANSITION [ n < 2 AND i' --> n' = n + 1 ] END; END";
    assert_eq!(statuses(&generate(&Folder::with("m.sal", text), "m.sal")), ["2 covered", "2 covered"]);
}

#[test]
fn what_only_an_assertion_calls_has_no_goals() {
    let st = "FUNCTION F : BOOL VAR_INPUT x : INT; END_VAR IF x > 0 THEN F := TRUE; END_IF; END_FUNCTION
        PROGRAM P VAR_INPUT x : INT; END_VAR VAR_OUTPUT y : INT; END_VAR y := x;\n//#ASSERT F(x) OR x <= 0\nEND_PROGRAM";
    let lustre = "node f(x : int) returns (y : bool); let y = if x > 0 then true else false; tel
        node p(x : int) returns (y : int); let y = x; assert f(x); tel";
    for (file, text) in [("m.st", st), ("m.lus", lustre)] {
        assert_eq!(statuses(&generate(&Folder::with(file, text), file)), ["2 covered"]);
    }
}

#[test]
fn a_value_that_is_not_modelled_is_steered_round_and_does_not_split_the_suite() {
    let sine = program(
        "z := SIN(r);\nIF a THEN y := 1; ELSIF b THEN y := 2; END_IF;\nIF z > 0.5 AND i = 77 THEN y := 3; END_IF;",
    );
    let run = sine.run(&["testgen", "m.st", "--json"]);
    assert_eq!(statuses(&run.json()), ["3 covered", "3 covered", "3 covered", "3 covered", "4 unknown", "4 covered"]);
    assert_eq!(list(&run.json()["tests"]).len(), 1, "{run}");
}

#[test]
fn earlier_tests_are_replaced_only_on_request() {
    let folder = program("IF a THEN y := 1; END_IF;");
    generate(&folder, "m.st -o out --report out/r.html");
    folder.write("out/test7.csv", "mine");
    let run = folder.run(&["testgen", "m.st", "-o", "out"]);
    assert!(run.status == 2 && run.stderr.contains("already holds"), "{run}");
    assert_eq!(folder.run(&["testgen", "m.st", "-o", "new", "--junit", "new/test1.csv"]).status, 2);
    generate(&folder, "m.st -o out --replace");
    assert!(folder.path("out/test1.csv").exists() && !folder.path("out/test7.csv").exists());
}

#[test]
fn a_condition_that_is_constant_in_each_instance_still_gets_its_pair() {
    let text = "m: CONTEXT = BEGIN p[i: [1..2]]: MODULE = BEGIN INPUT a : BOOLEAN LOCAL y : BOOLEAN DEFINITION y = (i = 1 AND a) END;
        both: MODULE = (|| (i: [1..2]): p[i]); END";
    let suite = generate(&Folder::with("m.sal", text), "m.sal both --cover mcdc");
    assert_eq!(Vec::from_iter(list(&suite["goals"]).iter().map(|goal| &goal["method"])), ["unique-cause"; 2]);
}

/// Each arm is one step further off, so the opening tours take many seconds.
fn long_sequence() -> Folder {
    let arms: String = (0..500).map(|arm| format!("{arm}: IF i = {arm} THEN y := {}; END_IF;\n", arm + 1)).collect();
    let folder = program(&format!("CASE y OF {arms} END_CASE;"));
    folder.write("test1.csv", "mine");
    folder
}

#[test]
fn ctrl_c_keeps_the_first_tours_and_the_tests_that_they_were_to_replace() {
    let folder = long_sequence();
    let interrupted_after = |seconds: u64| {
        let mut command = saltus();
        command.current_dir(folder.path("")).args(["testgen", "m.st", "-o", ".", "--replace", "--json"]);
        let child = command.stdout(Stdio::piped()).spawn().unwrap();
        std::thread::sleep(Duration::from_secs(seconds));
        signal("INT", &child.id().to_string());
        serde_json::from_slice::<Value>(&child.wait_with_output().unwrap().stdout).unwrap()
    };
    let suite = [1, 3, 9].into_iter().map(interrupted_after).find(|suite| suite["tests"][0].is_object()).unwrap();
    assert_eq!((&suite["results"][0]["reason"], &suite["tests"][0]["name"]), (&json!("interrupted"), &json!("test2")));
    assert_eq!(folder.read("test1.csv"), "mine");
    assert_eq!(folder.run(&["simulate", "m.st", "--replay", "test2.csv"]).status, 0);
}

#[test]
fn a_search_that_has_no_time_for_its_first_tours_replaces_nothing() {
    let folder = long_sequence();
    let run = folder.run(&["testgen", "m.st", "-o", ".", "--replace", "--timeout", "2"]);
    assert_eq!((run.status, folder.read("test1.csv").as_str()), (3, "mine"), "{run}");
}

#[test]
fn a_goal_that_needs_a_long_wait_and_a_count_is_reached() {
    let text = "PROGRAM P VAR_INPUT a, b : BOOL; END_VAR VAR_OUTPUT y : INT; END_VAR VAR t : TON; c : CTU; END_VAR
        t(IN := a, PT := T#10m); c(CU := b, R := NOT a, PV := 7);
        IF t.Q AND c.Q THEN y := 1; ELSIF t.Q THEN y := 2; END_IF; END_PROGRAM";
    let suite = generate(&Folder::with("m.st", text), "m.st --cycle-time 100ms --timeout 20");
    assert_eq!(statuses(&suite), ["3 covered"; 4]);
}

/// The stations are dealt out to several solvers, and `stop` ends all their runs after three steps.
#[test]
fn independent_parts_share_a_test_and_a_dead_end() {
    let text = "m: CONTEXT = BEGIN
        stop: MODULE = BEGIN LOCAL t: [0..3] INITIALIZATION t = 0 TRANSITION [ t < 3 --> t' = t + 1 ] END;
        station[i: [1..150]]: MODULE = BEGIN LOCAL go: BOOLEAN, n: [0..9] INITIALIZATION n = 0
          TRANSITION go' IN {TRUE, FALSE}; n' = IF go AND n < 9 THEN n + 1 ELSE n ENDIF END;
        all: MODULE = stop || (|| (i: [1..150]): station[i]); END";
    let goals = "--goal 'n[1] = 3' --goal 'n[150] = 2' --goal 'n[75] = 1 AND n[149] = 3' --goal 'n[140] = 4'";
    let suite = generate(&Folder::with("m.sal", text), &format!("m.sal all {goals}"));
    assert_eq!(statuses(&suite), ["1 covered", "1 covered", "1 covered", "1 unreachable"]);
    assert_eq!((list(&suite["tests"]).len(), &suite["tests"][0]["steps"]), (1, &json!(3)));
}
