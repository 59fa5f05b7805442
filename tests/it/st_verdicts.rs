//! Structured Text through the command line: verdicts, traces, timers, faults and approximations.

use crate::support::{Folder, Run, run};

/// Runs `saltus ARGS[0] m.st ARGS[1..] --json`.
fn run_st(text: &str, args: &[&str]) -> Run {
    Folder::with("m.st", text).run(&[&args[..1], &["m.st"], &args[1..], &["--json", "--timeout", "60"]].concat())
}

/// Each claim is what `prove` says of one `--assert`.
#[track_caller]
fn expect_verdicts(text: &str, options: &[&str], claims: &[(&str, &str)]) {
    let assertions = claims.iter().flat_map(|(formula, _)| ["--assert", formula]);
    let run = run_st(text, &["prove"].into_iter().chain(options.iter().copied()).chain(assertions).collect::<Vec<_>>());
    for (number, (formula, verdict)) in (1..).zip(claims) {
        assert_eq!(run.verdict(&format!("assert_{number}")), *verdict, "{formula}\n{run}");
    }
}

#[track_caller]
fn expect_proved(text: &str, formulas: &[&str]) {
    expect_verdicts(text, &[], &formulas.iter().map(|formula| (*formula, "proved")).collect::<Vec<_>>());
}

fn fault_results(run: &Run) -> Vec<String> {
    let results = run.json()["results"].as_array().cloned().unwrap_or_default();
    let faults = results.iter().filter(|result| result["kind"] == "fault");
    faults.map(|fault| format!("{}: {}", fault["name"].as_str().unwrap(), fault["verdict"].as_str().unwrap())).collect()
}

#[test]
fn a_step_is_a_scan_and_shows_its_inputs_with_its_outputs() {
    let text = "PROGRAM P VAR_INPUT w : WORD; END_VAR VAR_OUTPUT n : INT; seen : WORD; END_VAR
                IF w = 16#0C0A THEN n := n + 1; seen := w OR 1; END_IF END_PROGRAM";
    let result = run_st(text, &["bmc", "--assert", "n < 3"]).result("assert_1");
    assert_eq!(result["steps"], 3);
    let last = &result["trace"]["states"][3]["values"];
    assert_eq!([&last["w"], &last["n"], &last["seen"]], ["16#0C0A", "3", "16#0C0B"]);
}

#[test]
fn no_property_is_read_before_the_first_scan() {
    expect_proved("PROGRAM P VAR x : INT; END_VAR x := 7; END_PROGRAM", &["x = 7"]);
}

#[test]
fn assertions_are_checked_where_they_stand_and_in_every_instance() {
    let text = "FUNCTION_BLOCK B VAR_INPUT n : INT; END_VAR
                  //#ASSERT n > 0 : positive
                END_FUNCTION_BLOCK
                PROGRAM P VAR_INPUT go : BOOL; END_VAR VAR x : INT; one, two : B; END_VAR
                  x := 1;
                  //#ASSERT x = 1
                  x := 2;
                  IF go THEN
                    //#ASSERT go : guarded
                    RETURN;
                  END_IF;
                  one(n := 0); two(n := x);
                  //#ASSERT NOT go; 
                END_PROGRAM";
    let run = run_st(text, &["prove"]);
    assert_eq!(
        ["positive", "P_1", "guarded", "P_3"].map(|name| run.verdict(name)),
        ["violated", "proved", "proved", "proved"]
    );
}

#[test]
fn literals_conversions_and_precedence_have_their_documented_values() {
    expect_proved(
        "PROGRAM P VAR i : INT := 16#8000; b : BYTE := 200; d : DINT; r : REAL := 0.1; END_VAR d := i + i; END_PROGRAM",
        &[
            "i = -32768 AND d = 0 AND b + b = 144 AND b + 300 = 500 AND -b = -200 AND b > i",
            "-7 / 2 = -3 AND -7 MOD 2 = -1 AND 2 + 3 * 4 = 14 AND -2 ** 2 = -4 AND (TRUE OR TRUE XOR TRUE)",
            "T#1h30m = T#90m AND T#1.5s = 1500 AND T#2s * 1.5 = T#3s AND T#-1s < T#0s AND W#16#FF = 2#1111_1111",
            "REAL_TO_INT(2.5) = 2 AND REAL_TO_INT(3.5) = 4 AND TRUNC(-2.9) = -2 AND (b AND NOT 16#0F) = 16#C0",
            "r = 0.1 AND REAL_TO_LREAL(r) <> 0.1 AND REAL#16777216.0 + 1.0 = 16777216.0 AND DWORD_TO_REAL(1) = 1.0",
            "MUX(1, 4, 5, 6) = 5 AND LIMIT(MX := 3, IN := 9, MN := 1) = 3 AND i.%B1 = 128 AND SHR(i, 15) = -1",
        ],
    );
}

#[test]
fn initial_values_fill_arrays_structures_and_data_blocks() {
    let text = r#"TYPE Pair : STRUCT a : INT := 1; b : Mode := Run; END_STRUCT; Mode : (Off, Run := 5, Jam); END_TYPE
        DATA_BLOCK "Store" STRUCT grid : ARRAY[0..1, 1..N] OF INT := [2(7), 8]; p : Pair; END_STRUCT;
        BEGIN grid[1, 2] := 9; END_DATA_BLOCK
        VAR_GLOBAL CONSTANT N : INT := 2; Table : ARRAY[0..1] OF Pair := [(a := 3), (b := Mode#Jam)]; END_VAR
        PROGRAM P VAR_INPUT k : INT(0..1); m : Mode; END_VAR VAR q : Pair; END_VAR q := Table[k]; END_PROGRAM"#;
    expect_proved(
        text,
        &[
            r#""Store".grid[0, 2] = 7 AND Store.grid[1][1] = 8 AND Store.grid[1, 2] = 9 AND Store.p.b = Mode.Run"#,
            "q.a = SEL(k = 1, 3, 1) AND q.b = 5 + k",
            "m = Off OR m = 5 OR m = 6",
        ],
    );
}

#[test]
fn in_outs_are_references_and_temporaries_start_afresh() {
    let text = "FUNCTION Bump : INT VAR_IN_OUT a, b : INT; END_VAR VAR t : INT := 10; END_VAR
                  a := a + 1; b := b + 1; t := t + 1; Bump := t; END_FUNCTION
                PROGRAM P VAR_INPUT on : BOOL; END_VAR VAR r : INT; ok : BOOL; END_VAR VAR_TEMP x : INT; END_VAR
                  r := Bump(EN := on, a := x, b := x, ENO => ok); END_PROGRAM";
    expect_proved(text, &["ok = on", "x = SEL(on, 0, 2)", "on --> r = 11"]);
}

#[test]
fn counters_and_edges_count_rises() {
    let text = "PROGRAM P VAR_INPUT x : BOOL; END_VAR VAR up : CTU; fall : F_TRIG; scans : INT; END_VAR
                up(CU := x, PV := 3); fall(CLK := x); scans := MIN(scans, 99) + 1; END_PROGRAM";
    assert_eq!(run_st(text, &["bmc", "--assert", "NOT up.Q"]).result("assert_1")["steps"], 5);
    expect_proved(text, &["fall.Q --> scans > 1 AND NOT x", "up.CU = x"]);
}

#[test]
fn a_timer_counts_cycle_times() {
    let text = "PROGRAM P VAR t : TON; END_VAR t(IN := TRUE, PT := T#50ms); END_PROGRAM";
    for (options, scans) in [(&[][..], 2), (&["--cycle-time", "10ms"], 6), (&["--cycle-time", "T#5ms..T#20ms"], 4)] {
        let run = run_st(text, &[&["bmc", "--assert", "NOT t.Q"], options].concat());
        assert_eq!(run.result("assert_1")["steps"], scans, "{run}");
    }
}

#[test]
fn temporal_operators_count_time_or_scans() {
    let text = "PROGRAM P VAR_INPUT on : BOOL; END_VAR VAR t : TON; END_VAR t(IN := on, PT := T#100ms); END_PROGRAM";
    let fixed = [
        ("on --> EVENTUALLY(T#100ms, t.Q OR NOT on)", "proved"),
        ("on --> EVENTUALLY(T#99ms, t.Q OR NOT on)", "violated"),
        ("NOT on --> ALWAYS(10, NOT t.Q)", "proved"),
        ("NOT on --> ALWAYS(1, 11, NOT t.Q)", "violated"),
        ("ALWAYS(T#100ms, on) --> NEXT(T#91ms, t.Q)", "proved"),
        ("t.Q = (HISTORICALLY(T#100ms, on) AND ONCE(10, PREVIOUS(TRUE)) AND t.ET = T#100ms)", "proved"),
        ("PREVIOUS(on) OR PREVIOUS(NOT on)", "violated"),
    ];
    expect_verdicts(text, &["--cycle-time", "10ms"], &fixed);
    let ranged = [
        ("on --> EVENTUALLY(T#119ms, t.Q OR NOT on)", "proved"),
        ("on --> EVENTUALLY(T#118ms, t.Q OR NOT on)", "violated"),
        ("t.Q --> HISTORICALLY(T#100ms, on)", "proved"),
    ];
    expect_verdicts(text, &["--cycle-time", "15ms..20ms"], &ranged);
}

#[test]
fn a_program_may_hide_a_standard_name_without_changing_the_standard_blocks() {
    let text = "FUNCTION MIN : TIME VAR_INPUT a, b : TIME; END_VAR MIN := T#9h; END_FUNCTION
                PROGRAM P VAR t : TON; x : TIME; END_VAR t(IN := TRUE, PT := T#1s); x := MIN(0, 0); END_PROGRAM";
    expect_proved(text, &["x = T#9h", "t.ET <= T#1s"]);
}

#[test]
fn faults_are_results_of_their_own() {
    let text = "PROGRAM P VAR_INPUT i : SINT; END_VAR VAR a : ARRAY[0..3] OF SINT; s : SINT(0..9); END_VAR
                IF i >= 0 AND_THEN i < 4 AND_THEN a[i] = 0 THEN s := i; END_IF; BODY END_PROGRAM";
    let faults = |body, options: &[&str]| {
        fault_results(&run_st(&text.replace("BODY", body), &[&["prove", "--assert", "TRUE"], options].concat()))
    };
    assert_eq!(faults("a[0] := i + 1;", &[]), ["faults in P: proved"]);
    assert_eq!(faults("a[0] := i + 1;", &["--check-overflow"]), ["overflow: violated"]);
    assert_eq!(faults("a[i] := 1;", &[]), ["index out of range: violated"]);
    assert_eq!(faults("a[0] := 9 / i;", &[]), ["division by zero: violated"]);
    assert_eq!(faults("s := i;", &[]), ["value out of type: violated"]);
}

#[test]
fn an_approximation_can_cost_a_verdict_but_not_falsify_one() {
    let text = "PROGRAM P VAR_INPUT x : REAL; on : BOOL; END_VAR VAR y, old : REAL; n : SINT; END_VAR
                old := y; IF on THEN y := SIN(1.0); END_IF; n := REAL_TO_SINT(x); END_PROGRAM";
    let claims = [
        ("y <= 1.0", "proved"),
        ("y < 0.9", "unknown"),
        ("old < 0.9", "unknown"),
        ("NOT on", "violated"),
        ("n <> 5", "violated"),
    ];
    expect_verdicts(text, &[], &claims);
}

#[test]
fn a_loop_needs_a_proved_bound() {
    let text = "PROGRAM P VAR_INPUT n : USINT; END_VAR VAR i, last : INT; END_VAR
                last := 0; FOR i := 1 TO n DO last := i; END_FOR; END_PROGRAM";
    expect_verdicts(text, &[], &[("last < 100", "unknown"), ("last = n", "unknown"), ("last <> 5", "violated")]);
    expect_verdicts(text, &["--unroll", "255"], &[("last < 100", "violated"), ("last = n", "proved")]);
    assert_eq!(fault_results(&run_st(text, &["prove", "--assert", "TRUE"])), ["unbounded loop: unknown"]);
    let endless = "PROGRAM P VAR i : SINT; END_VAR FOR i := 0 TO 127 DO ; END_FOR; END_PROGRAM";
    expect_verdicts(endless, &[], &[("FALSE", "unknown")]);
}

#[test]
fn a_list_of_values_found_under_a_short_unrolling_is_not_trusted() {
    let text =
        "PROGRAM P VAR n : INT := 100; i, last : INT; END_VAR FOR i := 1 TO n DO last := i; END_FOR; END_PROGRAM";
    expect_proved(text, &["last = 100 AND i = 101"]);
}

#[test]
fn a_file_as_tia_portal_saves_it_is_read() {
    let text = "\u{feff}FUNCTION_BLOCK \"Pump 1\"\nTITLE = Förder'pumpe (* 1\n{ S7_Optimized_Access := 'TRUE' }\nVERSION : 0.1\n\
                VAR_INPUT raw : DWord; END_VAR VAR \"TIME\" : TON_TIME; name, r : Real; END_VAR\nBEGIN\n\
                REGION it's on\n\t#TIME.TON(in := #RAW.%X0, pt := t#1S);\nEND_REGION\n\
                #name := #r := DWORD_TO_REAL(#raw);\n//#ASSERT #raw = 16#3F80_0000 --> #name = 1.0 : bits\nend_function_block";
    let run = Folder::with("M.SCL", text.replace('\n', "\r\n")).run(&["prove", "M.SCL", "--json"]);
    assert_eq!(run.verdict("bits"), "proved", "{run}");
}

#[test]
fn emitted_lemmas_are_structured_text_that_replays() {
    let text = "PROGRAM P VAR_INPUT go : BOOL; END_VAR VAR a, b : INT; state : (Idle, Busy); END_VAR
                IF go AND a < 500 THEN a := a + 1; b := b + 2; state := Busy; END_IF; END_PROGRAM";
    expect_replay(text, "b <= 1000");
    expect_replay(&text.replace("END_PROGRAM", "IF go THEN RETURN; END_IF; END_PROGRAM"), "b <= 1000");
    let edge = "PROGRAM P VAR_INPUT a : BOOL; END_VAR VAR rt : R_TRIG; n : INT; END_VAR
                rt(CLK := a); IF NOT a THEN n := 0; ELSIF n < 100 THEN n := n + 1; END_IF; END_PROGRAM";
    expect_replay(edge, "rt.Q = (n = 1)");
}

#[track_caller]
fn expect_replay(text: &str, formula: &str) {
    let folder = Folder::with("m.st", text);
    let first = folder.run(&["prove", "m.st", "--assert", formula, "--emit-lemmas", "out.st"]);
    let replay = first
        .stdout
        .lines()
        .find_map(|line| line.split_once("replay with: saltus "))
        .unwrap_or_else(|| panic!("{first}"));
    let words = shlex::split(replay.1).expect("a command line");
    let second = folder.run(&words.iter().map(String::as_str).collect::<Vec<_>>());
    assert!(
        second.status == 0 && folder.read("out.st").contains("assert_1_lemma1"),
        "{second}\n{}",
        folder.read("out.st")
    );
}

#[test]
fn the_examples_have_their_stated_verdicts() {
    let prove = |args: &[&str]| run(&[&["prove", "--json"], args].concat());
    let reactor = prove(&["examples/plc/reactor.st"]);
    assert_eq!(["every_alarm", "heard_alarm"].map(|name| reactor.verdict(name)), ["violated", "proved"]);
    let slow = prove(&["examples/plc/reactor.st", "heard_alarm", "--cycle-time", "10ms", "--set", "WAIT=T#10m"]);
    assert_eq!(slow.verdict("heard_alarm"), "proved");
    let chains = prove(&["examples/plc/sif_x1.scl"]);
    assert!((0..16).all(|chain| chains.verdict(&format!("chain{chain}")) == "proved"), "{chains}");
    let keys = prove(&["examples/plc/sif_2.scl"]);
    assert_eq!(
        ["key_release", "access_ends_beam", "one_mode"].map(|name| keys.verdict(name)),
        ["violated", "proved", "proved"]
    );
}

#[test]
fn a_slip_in_the_safety_chains_is_found() {
    let text = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/plc/sif_x1.scl")).unwrap();
    let slipped = text.replacen("FOR #device := 0 TO 31", "FOR #device := 0 TO 30", 1);
    assert_eq!(run_st(&slipped, &["prove", "chain7"]).verdict("chain7"), "violated");
}

#[test]
fn the_indices_of_a_target_are_evaluated_once() {
    let text = "FUNCTION inc : INT VAR_IN_OUT a : INT; END_VAR a := a + 1; inc := a; END_FUNCTION
                PROGRAM P VAR x, y : INT; END_VAR VAR_TEMP a : ARRAY[0..7] OF INT; w : ARRAY[0..7] OF WORD; END_VAR
                x := 0; a[1] := 5; a[inc(x)] += 1; y := a[inc(x)] := 9; a[x] += inc(x); w[inc(x)].%B1 += 2;
                END_PROGRAM";
    expect_proved(text, &["x = 4", "y = 9", "a[1] = 6 AND a[2] = 12 AND a[3] = 0", "w[4] = 16#0200"]);
}

#[test]
fn an_assertion_at_the_end_is_not_skipped_by_a_return() {
    let text = "PROGRAM P VAR_INPUT go : BOOL; END_VAR IF go THEN RETURN; END_IF;
                //#ASSERT NOT go : skipped
                //#ASSERT_AT_END NOT go : read
                END_PROGRAM";
    let run = run_st(text, &["prove"]);
    assert_eq!(["skipped", "read"].map(|name| run.verdict(name)), ["proved", "violated"]);
}

#[test]
fn a_comment_that_only_looks_like_an_assertion_gets_a_warning() {
    let text = "PROGRAM P VAR x : INT; END_VAR (*#ASSERT FALSE*) /* #assert FALSE */ //#ASERT FALSE
                // #reset := 1; //#ASSERT FALSE
                x := 1; END_PROGRAM";
    let run = run_st(text, &["check"]);
    assert_eq!((run.status, run.json()["diagnostics"].as_array().unwrap().len()), (0, 3), "{run}");
}

#[test]
fn a_negative_number_widens_even_the_widest_unsigned_type() {
    expect_proved("PROGRAM P VAR u : ULINT; END_VAR u := 5; END_PROGRAM", &["u > -1"]);
}

#[test]
fn a_fault_that_rests_on_a_guess_has_a_name() {
    let text = "PROGRAM P VAR_INPUT n : INT; END_VAR VAR i, x : INT; a : ARRAY[0..3] OF INT; END_VAR
                i := 0; x := 0; WHILE i < n AND i < 10 DO x := x + a[i] + 1; i := i + 1; END_WHILE; END_PROGRAM";
    let faults = fault_results(&run_st(text, &["prove", "--assert", "TRUE"]));
    assert!(faults.len() == 2 && faults.iter().all(|fault| !fault.starts_with(':')), "{faults:?}");
}
