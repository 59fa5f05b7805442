//! Counterexamples as tables and files, what is said about them, and the warning on an empty premise.

use expect_test::expect;

use crate::support::{Folder, run, run_sal, saltus};

pub const GATE: &str = "m: CONTEXT = BEGIN
  Phase: TYPE = {shut, opening, open};
  gate: MODULE = BEGIN
    INPUT push, noise: BOOLEAN
    LOCAL phase: Phase, wait: [0..3], tilt: [-2..0]
    INITIALIZATION phase = shut; wait = 0; tilt = -2
    TRANSITION [
       start: phase = shut AND push --> phase' = opening
    [] turn: phase = opening AND wait < 3 --> wait' = wait + 1
    [] done: phase = opening AND wait = 3 --> phase' = open
    [] rest: ELSE --> ]
  END;
  stays_shut: THEOREM gate |- G(tilt < 0 AND (phase = open => wait < 3));
  prompt: THEOREM gate |- G(phase = shut AND push => X(X(phase = open)));
  opens: THEOREM gate |- F(phase = open);
  empty: THEOREM gate |- G(phase = shut AND wait = 2 => noise);
  full: THEOREM gate |- G(phase = open => wait = 3);
END";

pub const LATCH: &str = "node latch(set, reset: bool; level: int) returns (on: bool; total: int);
var ok, idle: bool;
let
  on = not reset and (set or (false -> pre on));
  total = (0 -> pre total) + (if on then 1 else 0);
  ok = total < 3 or level < 7;
  idle = (on and reset) => level = 0;
  --%PROPERTY ok;
  --%PROPERTY idle;
tel";

pub const PUMP: &str = "FUNCTION_BLOCK Pump
VAR_INPUT start : BOOL; \"=cmd|'<script>\" : INT; END_VAR
VAR_OUTPUT running : BOOL; \"</script><img src=x onerror=alert(1)>\" : BOOL; END_VAR
VAR delay : TON; END_VAR
  (* </pre><script>document.title = \"stolen\"</script> & 'quoted' *)
  delay(IN := start, PT := T#30ms);
  running := delay.Q;
  \"</script><img src=x onerror=alert(1)>\" := \"=cmd|'<script>\" < -5;
  //#ASSERT NOT running : never_runs
  //#ASSERT running AND NOT start --> FALSE : empty
END_FUNCTION_BLOCK";

fn printed(args: &[&str]) -> String {
    run_sal(GATE, &[args, &["--no-faults"]].concat()).stdout
}

#[test]
fn a_counterexample_is_a_table_that_names_what_fails() {
    expect![[r#"
        stays_shut: violated after 5 steps (a shortest trace)
          at step 5, `phase = open => wait <= 2` is false
            with phase = open, wait = 3
          step    0    1       2    3 4 5
          [gate]       start   turn . . done
          push    T    *       *    * * *
          phase   shut opening .    . . open
          wait    0    .       1    2 3 .
          throughout: noise = *, tilt = -2
          (. as before; * any value of this input fails too)
    "#]]
    .assert_eq(&printed(&["bmc", "stays_shut"]));
}

#[test]
fn watching_chooses_variables_and_expressions() {
    expect![[r#"
        stays_shut: violated after 5 steps (a shortest trace)
          at step 5, `phase = open => wait <= 2` is false
            with phase = open, wait = 3
          step              0    1       2    3 4 5
          [gate]                 start   turn . . done
          phase             shut opening .    . . open
          max(wait, 2) * 2  4    .       .    . 6 .
          phase = open      F    .       .    . . T
          (. as before)
    "#]]
    .assert_eq(&printed(&["bmc", "stays_shut", "--watch", "phase, max(wait, 2) * 2", "--watch", "phase = open"]));
    for (bad, cause) in [("phaze", "did you mean `phase`"), ("X(push)", "temporal"), ("wait'", "one state")] {
        let run = run_sal(GATE, &["bmc", "--watch", bad]);
        assert!(run.status == 2 && run.stderr.contains(cause), "{run}");
    }
}

#[test]
fn lustre_and_structured_text_can_be_watched_too() {
    let last = |run: crate::support::Run, name| {
        run.result(name)["trace"]["states"].as_array().unwrap().last().unwrap()["values"].clone()
    };
    let watched = "2*total-1, on and not (total <> 3 or level < -1), on => total mod 2 = 0";
    let values = last(Folder::with("m.lus", LATCH).run(&["bmc", "m.lus", "ok", "--json", "--watch", watched]), "ok");
    assert_eq!(watched.split(", ").map(|text| values[text].clone()).collect::<Vec<_>>(), ["5", "TRUE", "FALSE"]);
    let watched = "RUNNING --> Delay.ET >= T#30ms AND start = TRUE";
    let args = ["bmc", "m.st", "never_runs", "--cycle-time", "10ms", "--json", "--watch", watched];
    assert_eq!(last(Folder::with("m.st", PUMP).run(&args), "never_runs")[watched], "TRUE");
    for bad in ["total +", "(on", "on + 1", "totl > 1", "total on", &"(".repeat(5000)] {
        assert_eq!(Folder::with("m.lus", LATCH).run(&["bmc", "m.lus", "--watch", bad]).status, 2, "{bad}");
    }
}

#[test]
fn a_temporal_failure_is_followed_to_its_step() {
    let failure = |name| {
        let result = run_sal(GATE, &["bmc", name, "--json"]).result(name);
        format!("{}\n{}\n", result["notes"], result["failure"])
    };
    expect![[r#"
        ["at step 0, `push AND phase = shut` holds, so `X(X(phase = open))` is due","at step 2, `phase = open` is false","  with phase = opening"]
        {"formula":"phase = open","step":2}
        ["from step 0 on, `phase = open` never holds"]
        {"formula":"F(phase = open)","step":0}
    "#]].assert_eq(&(failure("prompt") + &failure("opens")));
}

#[test]
fn a_table_fits_the_terminal() {
    for columns in [60, 132] {
        let mut command = saltus();
        command.current_dir(env!("CARGO_MANIFEST_DIR")).env("COLUMNS", columns.to_string());
        let output = command.args(["bmc", "-d", "40", "examples/reactor/counter.sal", "every_alarm"]).output().unwrap();
        let text = String::from_utf8(output.stdout).unwrap();
        let table: Vec<&str> = text
            .lines()
            .skip_while(|line| !line.starts_with("  step  "))
            .take_while(|line| !line.starts_with("  ("))
            .collect();
        let headers = table.iter().filter_map(|line| line.strip_prefix("  step  ")).flat_map(str::split_whitespace);
        assert!(headers.eq((0..=32).map(|step| step.to_string())), "{text}");
        assert!(table.iter().all(|line| line.len() <= columns), "{text}");
    }
}

/// Feeds the inputs and commands back, with other values in all the places that are marked.
#[test]
fn inputs_that_are_marked_do_not_matter() {
    let counter = include_str!("../../examples/reactor/counter.sal");
    let cases = [
        ("m.sal", GATE, "stays_shut", &["push", "noise"][..]),
        ("m.lus", LATCH, "ok", &["set", "reset", "level"]),
        ("counter.sal", counter, "every_alarm", &["high_power", "high_pressure"]),
    ];
    let mut rng = fastrand::Rng::with_seed(1);
    for (file, text, name, inputs) in cases {
        let folder = Folder::with(file, text);
        let found = folder.run(&["bmc", "-d", "40", file, name, "--json"]).result(name);
        for _ in 0..6 {
            let (mut trace, mut changed) = (found["trace"].clone(), 0);
            for state in trace["states"].as_array_mut().unwrap() {
                for input in state["irrelevant"].as_array().cloned().unwrap_or_default() {
                    let value = if input == "level" { rng.i32(-9..7).to_string() } else { rng.bool().to_string() };
                    state["values"][input.as_str().unwrap()] = value.into();
                    changed += 1;
                }
                state["values"].as_object_mut().unwrap().retain(|name, _| inputs.contains(&name.as_str()));
            }
            folder.write("t.json", trace.to_string());
            let run = folder.run(&["simulate", file, name, "--replay", "t.json", "--json"]);
            assert!(changed > 1 && run.result(name)["steps"] == found["steps"], "{run}");
        }
    }
}

#[test]
fn a_premise_that_never_holds_is_pointed_out_in_each_language() {
    for (file, text, name) in [("m.sal", GATE, "empty"), ("m.lus", LATCH, "idle"), ("m.st", PUMP, "empty")] {
        let run = Folder::with(file, text).run(&["prove", file, name]);
        assert!(run.status == 0 && run.stderr.contains("proved only because its premise never holds"), "{run}");
    }
    let run = run_sal(GATE, &["prove", "full"]);
    assert!(run.status == 0 && run.stderr.is_empty(), "{run}");
}

#[test]
fn a_trace_is_written_in_three_formats() {
    let folder = Folder::with("m.sal", GATE);
    for file in ["t.csv", "t.JSON", "t.vcd"] {
        assert_eq!(folder.run(&["bmc", "m.sal", "stays_shut", "--trace", file, "--watch", "wait"]).status, 1);
    }
    let csv = folder.read("t.csv");
    assert!(csv.starts_with("(step),(commands),push,noise,phase,wait,tilt\n0,,TRUE,"), "{csv}");
    assert!(
        csv.lines().last().is_some_and(|last| last.starts_with("5,gate.done,") && last.ends_with(",open,3,-2")),
        "{csv}"
    );
    let json: serde_json::Value = serde_json::from_str(&folder.read("t.JSON")).unwrap();
    assert!(json["version"] == 1 && json["states"][5]["values"]["phase"] == "open", "{json}");

    let text = folder.read("t.vcd");
    let mut parser = vcd::Parser::new(text.as_bytes());
    let header = parser.parse_header().unwrap();
    let [phase, tilt] = ["phase", "tilt"].map(|name| header.find_var(&["model", name]).unwrap().code);
    let (mut now, mut changes) = (0, Vec::new());
    for command in parser {
        match command.unwrap() {
            vcd::Command::Timestamp(step) => now = step,
            vcd::Command::ChangeString(id, value) if id == phase => changes.push(format!("{now}:{value}")),
            vcd::Command::ChangeVector(id, bits) if id == tilt => assert_eq!(bits.to_string(), format!("{:b}", -2_i64)),
            _ => {}
        }
    }
    assert_eq!(changes, ["0:shut", "1:opening", "5:open"]);
}

#[test]
fn a_trace_file_is_not_written_without_a_trace_or_a_place() {
    let folder = Folder::with("m.sal", GATE);
    let proved = folder.run(&["prove", "m.sal", "full", "--trace", "t.csv"]);
    assert!(
        proved.status == 0 && proved.stderr.contains("was not written") && !folder.path("t.csv").exists(),
        "{proved}"
    );
    std::fs::create_dir(folder.path("folder.csv")).unwrap();
    for path in ["t.txt", "nowhere/t.csv", "folder.csv"] {
        assert_eq!(folder.run(&["bmc", "m.sal", "stays_shut", "--trace", path]).status, 2, "{path}");
    }
    assert_eq!(run(&["bmc", "examples/reactor/counter.sal", "--report", "examples/reactor/counter.sal"]).status, 2);
}

#[test]
fn names_stay_text_in_files() {
    let folder = Folder::with("m.st", PUMP);
    let text = PUMP.replace("\"=cmd|'<script>\"", "\"=1+1 $end\"");
    folder.write("n.st", text);
    for file in ["t.csv", "t.vcd"] {
        folder.run(&["bmc", "n.st", "never_runs", "--cycle-time", "10ms", "--watch", "-delay.ET", "--trace", file]);
    }
    let csv = folder.read("t.csv");
    let header = csv::Reader::from_reader(csv.as_bytes()).headers().unwrap().clone();
    assert!(header.iter().any(|name| name.contains("=1+1")) && header.iter().any(|name| name == "'-delay.ET"), "{csv}");
    assert!(header.iter().all(|name| !name.starts_with(['=', '-', '+', '@'])), "{csv}");
    let vcd = folder.read("t.vcd");
    assert!(vcd::Parser::new(vcd.as_bytes()).parse_header().is_ok() && vcd.contains("=1+1__end"), "{vcd}");
    assert_eq!(folder.run(&["simulate", "n.st", "empty", "--cycle-time", "10ms", "--replay", "t.csv"]).status, 0);
}

#[test]
fn a_watched_quotient_rounds_as_the_program_does() {
    let st = "PROGRAM p VAR x : INT := -7; n : INT := -2; zero : INT; END_VAR ; //#ASSERT x > 0 : low\nEND_PROGRAM";
    let lustre = "node p() returns (x, n, zero: int); let x = -7; n = -2; zero = 0; --%PROPERTY \"low\" x > 0;\ntel";
    let watched = ["x / 2", "x mod 2", "x / n", "x mod n", "x mod zero"];
    for (file, text, values) in [("m.st", st, [-3, -1, 3, -1, 0]), ("m.lus", lustre, [-4, 1, 4, 1, -7])] {
        let run = Folder::with(file, text).run(&["bmc", file, "--json", "--watch", &watched.join(",")]);
        let states = run.result("low")["trace"]["states"].clone();
        assert_eq!(watched.map(|one| states[0]["values"][one].clone()), values.map(|value| value.to_string()), "{run}");
    }
}

#[test]
fn a_test_of_a_narrowed_variable_is_shown_as_it_was_written() {
    let text = "PROGRAM p VAR_INPUT a, b : BOOL; END_VAR VAR z : INT; END_VAR
        IF a THEN z := 1; END_IF; IF b THEN z := 2; END_IF; END_PROGRAM";
    for claim in ["z <> 2", "z <> 1"] {
        let run = Folder::with("m.st", text).run(&["bmc", "m.st", "--json", "--assert", claim]);
        assert_eq!(run.result("assert_1")["failure"]["formula"], claim, "{run}");
    }
}
