//! One point of the language a test. A property's name says what must become of it: `ok...` holds, `bad...` fails.

use super::run;
use crate::support::Folder;

/// The faults that are found, each as its name and its number of steps.
#[track_caller]
fn decide(text: &str, options: &[&str]) -> Vec<String> {
    let run = run(text, &[&["prove", "--timeout", "60"], options].concat());
    let json = run.json();
    let (faults, properties): (Vec<_>, Vec<_>) =
        json["results"].as_array().unwrap().iter().partition(|result| result["kind"] == "fault");
    assert!(!properties.is_empty(), "{run}");
    for result in properties {
        let name = result["name"].as_str().unwrap();
        assert_eq!(result["verdict"], if name.contains("bad") { "violated" } else { "proved" }, "{name}\n{run}");
    }
    let found = faults.into_iter().filter(|fault| fault["verdict"] == "violated");
    found.map(|fault| format!("{} after {}", fault["name"].as_str().unwrap(), fault["steps"])).collect()
}

#[test]
fn an_unguarded_pre_is_any_value_of_its_type_and_belongs_to_one_stream_of_one_call() {
    let text = r#"
        node delay(x : int) returns (y : int); let y = pre x; tel
        node same(x : int) returns (y : subrange [2, 5] of int); let y = x; tel
        node main(x : int; s : subrange [2, 5] of int) returns ();
        var y : int;
        let
          y = x;
          --%PROPERTY "ok_same" pre x = pre x and pre (x + 1) = pre (x + 1);
          --%PROPERTY "ok_range" 2 <= pre s and pre s <= 5;
          --%PROPERTY "ok_nested" pre pre pre s <= 5 and pre same(s) <= 5;
          --%PROPERTY "bad_nested" pre pre s = pre s;
          --%PROPERTY "bad_real" pre real(pre s) <= 5.0;
          --%PROPERTY "ok_later" true -> pre x = pre y and delay(x) = delay(x);
          --%PROPERTY "bad_copy" pre x = pre y;
          --%PROPERTY "bad_calls" delay(x) = delay(x);
          --%PROPERTY "ok_constant" pre 0 = 0;
        tel"#;
    assert!(decide(text, &[]).is_empty());
}

#[test]
fn div_and_mod_are_euclidean_on_constants_and_on_streams() {
    let rows = (-7..=7i64).flat_map(|a| [-7, -3, -1, 1, 2, 7].map(|b| (a, b))).map(|(a, b)| {
        let (quotient, rest) = (a.div_euclid(b), a.rem_euclid(b));
        let folded =
            format!("({a}) div ({b}) = {quotient} and ({a}) / ({b}) = {quotient} and ({a}) mod ({b}) = {rest}");
        format!("{folded} and (a = {a} and b = {b} => a div b = {quotient} and a mod b = {rest})")
    });
    let formula = rows.collect::<Vec<_>>().join(" and ");
    let text =
        format!("node main(a, b : subrange [-7, 7] of int) returns (ok : bool); let ok = {formula}; check ok; tel");
    assert!(decide(&text, &[]).is_empty());
}

#[test]
fn a_fault_counts_where_its_value_is_used_or_remembered() {
    let faults = |value: &str| {
        let text = format!(
            "type small = struct {{ n : subrange [0, 2] of int }};
             node id(x : subrange [0, 2] of int) returns (y : int); let y = x; tel
             node main() returns (y : int);
             var n : int; r : small;
             let n = 0 -> pre n + 1; r = small {{ n = 0 }}; y = 0; {value}; check \"ok\" true; tel"
        );
        decide(&text, &[]).iter().map(|fault| fault.rsplit_once(" after ").unwrap().1.to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(faults("assert 6 div (2 - n) < 9"), ["2"]);
    assert_eq!(faults("assert [1, 2, 3][n] < 9"), ["3"]);
    assert_eq!(faults("assert id(n) < 9"), ["3"]);
    assert_eq!(faults("assert id(1 - n) < 9"), ["2"]);
    assert_eq!(faults("assert true -> pre (6 div n) < 9"), ["0"]);
    assert!(faults("assert (if n = 2 then 0 else 6 div (2 - n)) < 9").is_empty());
    assert!(faults("assert n > 2 or [1, 2, 3][n] < 9").is_empty());
    assert!(faults("assert condact(n < 3, id(n), 0) < 9").is_empty());
}

#[test]
fn a_sleeping_node_assumes_and_claims_nothing() {
    let text = r#"
        node positive(x : int) returns (); let assert x > 0; --%PROPERTY "ok" x >= 1; tel
        node main(clock : bool; x : int) returns ();
        let
          () = condact(clock, positive(x));
          --%PROPERTY "ok_awake" clock => x > 0;
          --%PROPERTY "bad_asleep" x > 0;
        tel"#;
    assert!(decide(text, &[]).is_empty());
    assert_eq!(run(text, &["prove", "positive~0.ok"]).verdict("positive~0.ok"), "proved");
}

#[test]
fn contradictory_asserts_are_vacuous_and_a_dead_end_still_counts() {
    let node = |assumed: &str| {
        format!("node main(x : int) returns (ok : bool); let assert {assumed}; ok = true -> false; --%PROPERTY ok; tel")
    };
    assert_eq!(run(&node("x > 0 and x < 0"), &["prove"]).verdict("ok"), "vacuous");
    assert_eq!(run(&node("true -> pre (true -> false)"), &["prove"]).result("ok")["steps"], 1);
}

#[test]
fn constants_types_and_functions_may_come_in_any_order_and_stay_open() {
    let text = r#"
        node main(x : real; m : mode) returns ();
        const TWICE = 2 * SIZE;
        var row : int^SIZE; low, high : int;
        let
          --%MAIN;
          row = TWICE^SIZE;
          low, high = order(order(OPEN, 3));
          --%PROPERTY "ok_row" row[SIZE - 1] = 2 * SIZE and low <= high;
          --%PROPERTY "ok_function" true -> (x = pre x => f(x, m) = pre f(x, m)) or m <> pre m;
          --%PROPERTY "ok_rigid" (true -> OPEN = pre OPEN) and real(floor(x)) <= x and 2.5e-1 = 1.0 / 4.0;
          --%PROPERTY "ok_set" SIZE = 4;
          --%PROPERTY "bad_function" f(x, On) = f(x, Off);
          --%PROPERTY "bad_open" OPEN = 0;
          --%PROPERTY "bad_imported" sensor(x) = sensor(x);
        tel
        function f(x : real; m : mode) returns (y : int);
        node imported sensor(x : real) returns (y : int);
        function order(a, b : int) returns (c, d : int); let (c, d) = if a < b then (a, b) else (b, a); tel
        const SIZE = 2; OPEN : int;
        type mode = enum { On, Off };"#;
    assert!(decide(text, &["--set", "SIZE=4"]).is_empty());
}

#[test]
fn equations_on_a_cycle_are_constraints() {
    let text = r#"
        node main(i : int) returns (x, y, z : int);
        let
          x = 2 * y - i; y = x; z = if z > 0 then 1 else 0 -> pre z;
          --%PROPERTY "ok" x = i and z <= 1;
          --%PROPERTY "bad_high" z = 0;
          --%PROPERTY "bad_low" z = 1;
        tel"#;
    assert!(decide(text, &[]).is_empty());
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let text = "-- caf\u{e9}\nnode main(check : int) returns (ok : bool);\nlet (* a\n*) ok = check = check; /* b */\n\
                --%IVC ok,\n check;\n--%property ok;\ntel.\n";
    let saved = format!("\u{feff}{}", text.replace('\n', "\r\n").replace(' ', "\t"));
    assert_eq!(Folder::with("M.LUS", saved).run(&["prove", "M.LUS", "--json"]).verdict("ok"), "proved");
}

#[test]
fn emitted_lemmas_reach_into_calls_and_make_the_proof_plain() {
    let text = "
        node count(step : real) returns (total : real); var n : int; let n = 0 -> pre n + 2; total = real(n) * 0.5; tel
        node main(tick : bool) returns (ok : bool);
        let ok = condact(tick, count(1.0), 0.0) <> -1.0 and count(2.0) <> -3.0; --%PROPERTY ok; tel";
    let folder = Folder::with("m.lus", text);
    let first = folder.run(&["prove", "m.lus", "--emit-lemmas", "more.lus", "--timeout", "60"]);
    let command = first.stdout.lines().find_map(|line| line.split_once("replay with: saltus ")).expect("a command").1;
    assert!(folder.read("more.lus").contains("count~"), "{first}");
    let replay = folder.run(&shlex::split(command).unwrap().iter().map(String::as_str).collect::<Vec<_>>());
    assert_eq!(replay.status, 0, "{replay}");
}

#[test]
fn lemmas_about_the_memory_of_a_call_on_a_clock_replay() {
    let text = r#"
        node g(b : int) returns (y : int); let y = 0 -> pre b; tel
        node main(c : bool; a : subrange [0, 1] of int) returns (y : int);
        let y = condact(c, g(a), 0); check "p" y <> 2; tel"#;
    let folder = Folder::with("m.lus", text);
    let first = folder.run(&["prove", "m.lus", "--emit-lemmas", "out.lus"]);
    let replay = first.stdout.lines().find_map(|line| line.split_once("replay with: saltus "));
    let words = shlex::split(replay.unwrap_or_else(|| panic!("{first}")).1).expect("a command line");
    let second = folder.run(&words.iter().map(String::as_str).collect::<Vec<_>>());
    assert_eq!(second.status, 0, "{second}\n{}", folder.read("out.lus"));
}

#[test]
fn a_constant_has_its_value_before_the_first_step() {
    let text = "const N = 3; const M : int;
        node main(x : int) returns (); let check \"constant\" pre N = N and pre (M + 1) > M; check \"stream\" pre x = x; tel";
    let run = run(text, &["prove"]);
    assert_eq!([run.verdict("constant"), run.verdict("stream")], ["proved", "violated"]);
}

#[test]
fn the_warning_on_a_cycle_follows_it() {
    let text = "node main() returns (a, b : bool); let\n a = not b;\n b = not a;\n check a <> b; tel";
    let said = run(text, &["check"]).stderr;
    assert!(said.contains("`a` reads `b` in the same step") && said.contains("`b` reads `a`"), "{said}");
}
