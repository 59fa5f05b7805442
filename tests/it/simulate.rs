//! Random runs, replays and the stepper.

use std::io::Write;
use std::process::Stdio;

use expect_test::expect;
use serde_json::Value;

use crate::support::{Folder, Run, run, run_sal, saltus};
use crate::traces::{GATE, LATCH, PUMP};

fn module(body: &str, assertion: &str) -> String {
    format!("m: CONTEXT = BEGIN s: MODULE = BEGIN {body} END; p: THEOREM s |- {assertion}; END")
}

fn the_run(run: &Run) -> Value {
    run.json()["results"][0].clone()
}

fn column(result: &Value, name: &str) -> Vec<String> {
    result["trace"]["states"]
        .as_array()
        .unwrap()
        .iter()
        .map(|state| state["values"][name].as_str().unwrap().into())
        .collect()
}

#[test]
fn a_seed_fixes_the_run() {
    let trace = |seed| {
        let run =
            run(&["simulate", "examples/reactor/timeout.sal", "heard_alarm", "-n", "40", "--seed", seed, "--json"]);
        assert!(run.status == 0 && the_run(&run)["steps"] == 40 && the_run(&run)["checked"] == true, "{run}");
        the_run(&run)["trace"].clone()
    };
    assert!(trace("7") == trace("7") && trace("7") != trace("8"));
}

#[test]
fn invariants_and_temporal_assertions_are_checked_on_the_way() {
    let run = run_sal(GATE, &["simulate", "-n", "200", "--json"]);
    let violated: Vec<_> =
        run.json()["results"].as_array().unwrap()[1..].iter().map(|result| result["name"].clone()).collect();
    assert!(run.status == 1 && violated == ["stays_shut", "prompt"], "{run}");
    let [invariant, temporal] = ["stays_shut", "prompt"].map(|name| run.result(name));
    assert!(invariant["checked"] == true && temporal["checked"] == true, "{run}");
    assert_eq!(temporal["steps"].as_u64().unwrap() + 3, invariant["steps"], "{run}");
}

#[test]
fn faults_are_found_though_their_steps_do_not_exist() {
    let cases = [
        ("LOCAL x: [0..300] INITIALIZATION x = 0 TRANSITION [TRUE --> x' = x + 1 [] TRUE --> ]", "value out of type"),
        (
            "LOCAL x: [0..3], y: REAL INITIALIZATION x = 3; y = 0 TRANSITION [x > 0 --> x' = x - 1 [] x = 0 --> y' = 1 / x]",
            "division by zero",
        ),
        ("LOCAL x: [0..3], y: [0..3] INITIALIZATION x = 3; y = x + 1", "value out of type"),
    ];
    for (body, name) in cases {
        let run = run_sal(&module(body, "G(x >= 0)"), &["simulate", "-n", "5000", "--json"]);
        assert!(run.status == 1 && run.result(name)["checked"] == true, "{run}");
    }
}

#[test]
fn numbers_outgrow_machine_integers() {
    let doubling = module("LOCAL x: INTEGER INITIALIZATION x = 1 TRANSITION x' = 2 * x", "G(x > 0)");
    let run = run_sal(&doubling, &["simulate", "-n", "100", "--json"]);
    assert!(run.status == 0 && column(&the_run(&run), "x")[100] == (1_u128 << 100).to_string(), "{run}");
}

#[test]
fn the_solver_takes_the_steps_that_chance_does_not_find() {
    let body = "LOCAL x: INTEGER INITIALIZATION x IN {v: INTEGER | 3 * v = 3003} \
                TRANSITION [x < 4000 AND x' = 2 * x + 77 --> x' IN {v: INTEGER | TRUE}]";
    let result = the_run(&run_sal(&module(body, "G(x > 0)"), &["simulate", "--json"]));
    assert_eq!(column(&result, "x"), ["1001", "2079", "4235"]);
    assert_eq!(result["dead_ends"], 1);
}

#[test]
fn a_run_stops_at_a_condition_or_in_time() {
    let result =
        the_run(&Folder::with("m.lus", LATCH).run(&["simulate", "m.lus", "idle", "--until", "total = 9", "--json"]));
    assert!(result["reached"] == true && column(&result, "total").ends_with(&["8".into(), "9".into()]), "{result}");
    let endless = run_sal(GATE, &["simulate", "full", "-n", "1000000000000", "--timeout", "1", "--json"]);
    assert!([0, 3].contains(&endless.status) && endless.stdout.contains("time"), "{endless}");
    assert_eq!(run_sal(GATE, &["simulate", "--until", "wait + 1"]).status, 2);
}

#[test]
fn a_saved_trace_shows_where_a_changed_model_first_differs() {
    let folder = Folder::with("m.sal", GATE);
    for file in ["t.json", "t.csv"] {
        folder.write("m.sal", GATE);
        folder.run(&["bmc", "m.sal", "stays_shut", "--trace", file]);
        let same = folder.run(&["simulate", "m.sal", "stays_shut", "--replay", file, "--json"]);
        assert!(the_run(&same)["verdict"] == "simulated" && same.result("stays_shut")["steps"] == 5, "{same}");
        folder.write("m.sal", GATE.replace("wait < 3 -->", "wait < 2 -->").replace("wait = 3 -->", "wait = 2 -->"));
        let changed = folder.run(&["simulate", "m.sal", "stays_shut", "--replay", file, "--json"]);
        let result = the_run(&changed);
        assert!(changed.status == 1 && result["verdict"] == "differs" && result["steps"] == 4, "{changed}");
        assert_eq!(
            result["notes"],
            serde_json::json!(["`phase` is open, but the file has opening", "`wait` is 2, but the file has 3"])
        );
    }
}

#[test]
fn a_choice_that_shows_only_later_is_no_difference() {
    let body = "LOCAL secret: [0..200], x, y: [0..200] INITIALIZATION x = 0; y = 0 TRANSITION x' = secret; y' = x";
    let folder = Folder::with("m.sal", module(body, "G(y >= 0)"));
    for (rows, verdict) in [("y\n0\n0\n123\n123\n", "simulated"), ("y\n0\n0\n123\n124\n", "differs")] {
        folder.write("t.csv", rows);
        let result = the_run(&folder.run(&["simulate", "m.sal", "--replay", "t.csv", "--json"]));
        assert!(result["verdict"] == verdict && result["steps"] == 3, "{result}");
    }
}

#[test]
fn a_trace_with_a_stretch_replays() {
    let body = "INPUT go: BOOLEAN LOCAL x: [0..9000] INITIALIZATION x = 0 TRANSITION [up: go AND x < 9000 --> x' = x + 1 [] drop: TRUE --> x' = 0]";
    let folder = Folder::with("m.sal", module(body, "G(x < 8000)"));
    for file in ["t.json", "t.csv"] {
        folder.run(&["prove", "m.sal", "--trace", file]);
        assert!(folder.read(file).contains("period"), "{}", folder.read(file));
        let run = folder.run(&["simulate", "m.sal", "--replay", file, "--json"]);
        assert!(the_run(&run)["verdict"] == "simulated" && run.result("p")["steps"] == 8000, "{}", the_run(&run));
    }
}

#[test]
fn a_table_of_inputs_reads_the_same_however_it_was_saved() {
    let folder = Folder::with("m.lus", LATCH);
    let plain = "set,reset,level\nTRUE,FALSE,-1\nFALSE,FALSE,2\nFALSE,TRUE,3\n";
    let wide: Vec<u8> =
        format!("\u{feff}{}", plain.replace(',', "\t")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    let semicolons = "\u{feff}Step;SET;Reset;\"level\"\r\n0; 1;0;-1,0\r\n1;false;F;2\r\n;;;\r\n2;0;True;3";
    for bytes in [plain.as_bytes(), semicolons.as_bytes(), &wide] {
        folder.write("in.csv", bytes);
        let run = folder.run(&["simulate", "m.lus", "--replay", "in.csv", "--json"]);
        assert!(run.status == 0 && run.stderr.is_empty(), "{run}");
        assert_eq!(
            [column(&the_run(&run), "total"), column(&the_run(&run), "level")],
            [["1", "2", "2"], ["-1", "2", "3"]]
        );
    }
}

#[test]
fn each_row_of_inputs_is_one_scan() {
    let folder = Folder::with("m.st", PUMP);
    folder.write("in.csv", "start,cycle time,running\n1,T#5ms,0\n1,20ms,0\n1,10,1\n0,10,0\n");
    let run = folder.run(&["simulate", "m.st", "--replay", "in.csv", "--json"]);
    assert!(
        the_run(&run)["verdict"] == "simulated"
            && the_run(&run)["steps"] == 4
            && run.result("never_runs")["steps"] == 3,
        "{run}"
    );
}

#[test]
fn a_bad_file_is_refused_with_its_place() {
    let folder = Folder::with("m.lus", LATCH);
    let cases = [
        ("a.csv", "set,level\r\n1,2\r\n1,many\r\n", "line 3: `many` is no value of `level`"),
        ("a.csv", "set,level\n1,2\n\n1\n", "line 4 has 1 cells"),
        ("a.csv", "step,set\n3,1\n3,1\n", "line 3: the steps must rise"),
        ("a.csv", "set,set\n1,1\n", "two columns"),
        ("a.csv", "x,y\n1,1\n", "no column is named after a variable"),
        ("a.csv", "", "no steps"),
        ("a.json", "{\"version\": 2, \"states\": []}", "version 2"),
        ("a.json", "{\"version\": 1, \"states\": [", "line 1"),
        ("a.vcd", "", "only .csv and .json"),
    ];
    for (file, text, cause) in cases {
        folder.write(file, text);
        let run = folder.run(&["simulate", "m.lus", "--replay", file]);
        assert!(run.status == 2 && run.stderr.contains(cause), "{run}");
    }
    let run = folder.run(&["simulate", "m.lus", "--replay", "a.json", "--trace", "a.json"]);
    assert!(run.status == 2 && run.stderr.contains("it is an input"), "{run}");
}

#[test]
fn the_stepper_lists_chooses_undoes_and_runs() {
    let folder = Folder::with("m.sal", GATE);
    folder.write("start.csv", "push,noise\nFALSE,FALSE\n");
    let mut command = saltus();
    command.current_dir(folder.path("")).args([
        "simulate",
        "m.sal",
        "full",
        "-i",
        "--replay",
        "start.csv",
        "--watch",
        "phase,wait",
    ]);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let script = "start\nset push=TRUE\n1\r\n\ntrun\nuntil phase = open\nundo 2\nprint wait + 1\nset wait=0\nundo 9\nstep start, noise=1\n";
    child.stdin.take().unwrap().write_all(script.as_bytes()).unwrap();
    expect![[r#"
        `help` lists what you can type.
          step 0: initial state
            phase = shut, wait = 0
            1  gate.rest
        > start
        error: no step has those choices
        > set push=TRUE
          step 0: initial state
            phase = shut, wait = 0
            1  gate.start
        > 1
          step 1: gate.start
            phase = opening, wait = 0
            1  gate.turn
        > 
          step 2: gate.turn
            phase = opening, wait = 1
            1  gate.turn
        > trun
        error: `trun` is no instruction and no command
          help: did you mean `run`?
        > until phase = open
          step 5: gate.done
            phase = open, wait = 3
            1  gate.rest
        > undo 2
          step 3: gate.turn
            phase = opening, wait = 2
            1  gate.turn
        > print wait + 1
          wait + 1 = 3
        > set wait=0
        error: the model does not allow those values in this state
        > undo 9
        there is no earlier state on record
          step 0: initial state
            phase = shut, wait = 0
            1  gate.start
        > step start, noise=1
          step 1: gate.start
            phase = opening, wait = 0
            1  gate.turn
        > 
        gate: simulated for 1 step
          no assertion was violated on the way, which is no proof
          step    0    1
          [gate]       start
          phase   shut opening
          wait    0    .
          (. as before)
    "#]]
    .assert_eq(&String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap());
}

#[test]
fn a_gap_that_cannot_be_leapt_is_refused_once_it_outgrows_the_record() {
    let model = "m: CONTEXT = BEGIN m: MODULE = BEGIN LOCAL wide: ARRAY [1..2000] OF BOOLEAN OUTPUT n: [0..6]
        INITIALIZATION n = 0 TRANSITION n' = (n + 3) MOD 7 END; END";
    let folder = Folder::with("m.sal", model);
    folder.write("a.csv", "step,n\n99999999999,1\n");
    let run = folder.run(&["simulate", "m.sal", "--replay", "a.csv"]);
    assert!(run.status == 2 && run.stderr.contains("kept only up to"), "{run}");
}

#[test]
fn an_open_input_after_a_gap_is_chosen_to_agree_with_the_file() {
    let model = "PROGRAM M VAR_INPUT a : BOOL; END_VAR VAR k : DINT; END_VAR IF a THEN k := k + 1; END_IF; END_PROGRAM";
    let folder = Folder::with("m.st", model);
    for (last, status) in [(6, 0), (4, 0), (3, 1), (7, 1)] {
        folder.write("a.csv", format!("step,a,k\n1,TRUE,1\n5,,\n6,,{last}\n"));
        for seed in ["1", "2", "3", "4"] {
            let run = folder.run(&["simulate", "m.st", "--replay", "a.csv", "--seed", seed]);
            assert_eq!(run.status, status, "{run}");
        }
    }
}
