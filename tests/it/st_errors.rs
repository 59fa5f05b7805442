//! What Structured Text with mistakes, or with features that are not supported, is told.

use expect_test::{Expect, expect};

use crate::support::Folder;

fn errors(text: &str, args: &[&str]) -> String {
    let run = Folder::with("m.st", text).run(&[args, &["m.st", "--json"]].concat());
    assert_eq!(run.status, 2, "{run}");
    let line = |error: &serde_json::Value| {
        format!("{}:{}: {}\n", error["line"], error["column"], error["message"].as_str().unwrap())
    };
    run.json()["diagnostics"].as_array().unwrap().iter().map(line).collect::<String>().replace("null:null: ", "")
}

fn check(text: &str, expected: Expect) {
    expected.assert_eq(&errors(text, &["check"]));
}

#[test]
fn syntax_and_type_errors_are_all_reported_in_one_run() {
    check(
        "PROGRAM P
VAR count : INT; flag BOOL; by : INT; t : TONN; END_VAR
count = 1;
IF count > THEN count := TRUE; END_IF;
flag := cuont > 0
count := 70000;
count := 1.5 ? 2;
EXIT;
END_PROGRAM
FUNCTION F : INT F := T#1x + 3#1; END_FUNCTION_BLOCK",
        expect![[r#"
            2:23: expected `,`, `:` or `AT`, found `BOOL`
            2:29: `by` is a keyword, so it cannot be a name
            2:43: unknown type `TONN`
            3:7: expected `(`, `[`, `:=` or `.`, found `=`
            4:12: expected an expression, found `THEN`
            4:26: expected `INT`, found `BOOL`
            6:1: expected `;` or an operator, found `count`
            7:14: `?` is not part of Structured Text
            8:1: this is not inside a loop
            10:23: a duration is written like `T#1h30m`, with the units d, h, m, s and ms
            10:30: the base of a number is 2, 8, 10 or 16
            10:35: this keyword does not close `F`
        "#]],
    );
}

#[test]
fn declarations_are_checked() {
    check(
        "TYPE A : STRUCT b : A; END_STRUCT; E : (X, Y); G : (Y, Z); END_TYPE
PROGRAM P
VAR n, n : INT; a : ARRAY[0..n] OF INT; b : ARRAY[2..1] OF INT; c : ARRAY[0..1] OF INT := [1, 2, 3]; END_VAR
VAR big : ARRAY[0..999, 0..999] OF INT; e : E; w AT %IW0 : WORD; x0 AT %IX1.0 : BOOL; END_VAR
VAR CONSTANT k : INT := k + 1; one : INT := 1; END_VAR VAR_EXTERNAL missing : INT; END_VAR
one := 2; n := Y; e := G#Z; n.16 := TRUE; n := c; n := REAL#1.0; n := c[TRUE];
END_PROGRAM",
        expect![[r#"
            1:6: this is defined in terms of itself
            3:8: `n` is declared twice
            3:30: `n` is not a constant
            3:51: the range from 2 to 1 is empty
            3:98: the array has no element left for this value
            4:11: this holds more than 262144 values
            4:72: addresses that overlap are not supported
            5:14: this is defined in terms of itself
            5:69: unknown global variable `missing`
            6:1: a constant cannot be changed
            6:16: several enumerations have a value `Y`
            6:24: expected `E`, found `G`
            6:29: `INT` has only 16 bits
            6:48: expected `INT`, found `ARRAY[0..1] OF INT`
            6:56: expected `INT`, found `REAL`
            6:73: an index is an integer, not `BOOL`
        "#]],
    );
}

#[test]
fn calls_are_checked() {
    check(
        "FUNCTION F : INT VAR_INPUT a, b : INT; END_VAR VAR_IN_OUT c : INT; END_VAR F := F(a, b, c); END_FUNCTION
PROGRAM P VAR t : TON; n : INT; d : DINT; END_VAR
n := F(1, 2); n := F(1, 2, d); n := F(1, 2, 3); n := F(a := 1, a := 2, c := n);
t(IM := TRUE); t(Q := TRUE); TON(IN := TRUE); n := t(); n(); n := LIMIT(1, 2);
END_PROGRAM",
        expect![[r#"
            1:10: `F` calls itself, and recursion is not supported
            3:6: this call gives no `c`
            3:28: the in-out `c` needs a variable of type `INT`, not `DINT`
            3:45: expected a variable
            3:69: `a` is given twice
            4:3: unknown parameter `IM`
            4:18: `Q` is an output, so it is read with `=>`
            4:30: `TON` is a function block: declare an instance of it, and call that
            4:52: this call has no value
            4:57: a value of type `INT` cannot be called
            4:67: `LIMIT` is called as `LIMIT(MN, IN, MX)`
        "#]],
    );
}

#[test]
fn unsupported_features_are_named() {
    check(
        "FUNCTION_BLOCK B
VAR p : POINTER TO INT; s : STRING[8]; d : DATE; n : INT; t : TON; END_VAR
n := p^; n := ADR(n); n := 'text'; n := D#2020-01-01; t.Reset();
GOTO done;
{IF defined (X)} n := 1;
END_FUNCTION_BLOCK
FUNCTION_BLOCK C EXTENDS B n := 1; END_FUNCTION_BLOCK",
        expect![[r#"
            2:9: pointers and references are not supported
            2:29: strings and characters are not supported
            2:44: dates and times of day are not supported
            3:6: pointers and references are not supported
            3:15: pointers and references are not supported
            3:28: strings are not supported
            3:41: dates, times of day, `LTIME` and `S5TIME` are not supported
            3:57: methods and actions are not supported
            4:1: jumps and labels are not supported
            5:1: conditional pragmas are not supported
            7:18: methods, properties, classes and interfaces are not supported
        "#]],
    );
}

#[test]
fn options_are_checked() {
    let two = "PROGRAM One END_PROGRAM PROGRAM Two END_PROGRAM";
    let all = [
        &["prove", "--assert", "TRUE"][..],
        &["prove", "--entry", "Tow"],
        &["prove", "--entry", "One", "--assert", "1 +"],
        &["check", "--entry", "One", "--assert", "NEXT(1, 2, TRUE) OR ONCE(-1, TRUE) OR SEL(NEXT(TRUE), 1, 2) = 1"],
        &["check", "--cycle-time", "0ms"],
        &["check", "--cycle-time", "fast"],
        &["check", "--set", "N=1"],
    ];
    expect![[r#"
        several units could be the one that each scan calls
        there is no program, function block or function `Tow`
        1:3: expected an expression, found the end of the text
        1:1: `NEXT` is written `NEXT([bound,] p)`
        1:26: a bound is a duration or a number of scans, from zero on
        1:43: expected `BOOL`, found `temporal formula`
        `0ms` is no cycle time: it must be positive
        `fast` is no cycle time: a duration is written like `T#1h30m`, with the units d, h, m, s and ms
        cannot set `N`: the model has no such parameter or constant
    "#]]
    .assert_eq(&all.map(|args| errors(two, args)).concat());
}

#[test]
fn input_past_a_limit_is_refused() {
    let program = |body: String| format!("PROGRAM P VAR x, i, j : DINT; END_VAR {body} END_PROGRAM");
    let chain: String = (0..300).map(|n| format!("T{n} : T{};", n + 1)).collect();
    let all = [
        program(format!("x := {}1{};", "(".repeat(100_000), ")".repeat(100_000))),
        program(format!("x := 1{};", " + x".repeat(100_000))),
        program("IF TRUE THEN ".repeat(100_000)),
        format!("TYPE {chain} T300 : INT; END_TYPE {}", program(String::new())),
        program("FOR i := 1 TO 9999 DO FOR j := 1 TO 9999 DO x := 1; END_FOR; END_FOR;".into()),
    ];
    expect![[r#"
        1:2043: this is nested more than 2000 levels deep
        1:8042: this is nested more than 2000 levels deep
        1:26039: this is nested more than 2000 levels deep
        1:988: declarations are nested more than 200 levels deep
        1:2188: declarations are nested more than 200 levels deep
        1:3389: declarations are nested more than 200 levels deep
        1:61: one scan cycle is too large to verify: a limit is reached here
    "#]]
    .assert_eq(&all.map(|text| errors(&text, &["bmc", "--assert", "TRUE"])).concat());
}

/// Whatever is left of a program, the front end answers with a system or with errors.
#[test]
fn damaged_programs_never_crash() {
    let text = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/plc/reactor.st")).unwrap();
    let words: Vec<&str> = text[text.find("VAR_GLOBAL").unwrap()..].split_inclusive([' ', ';', '(', '.']).collect();
    let (mut rng, folder, mut refused) = (fastrand::Rng::with_seed(1), Folder::with("m.st", ""), 0);
    for _ in 0..1500 {
        let mut damaged = words.clone();
        for _ in 0..rng.usize(1..4) {
            damaged[rng.usize(..words.len())] = words[rng.usize(..words.len())];
        }
        folder.write("m.st", damaged.concat());
        let mut sources = saltus::diagnostic::Sources::default();
        let (program, diagnostics) = saltus::frontend::load(&mut sources, &[folder.path("m.st")], &Default::default());
        assert_eq!(program.is_none(), !diagnostics.is_empty());
        refused += usize::from(program.is_none_or(|mut program| program.module(&mut sources, None).is_err()));
    }
    assert!((500..1450).contains(&refused), "{refused}");
}

#[test]
fn an_argument_that_starts_wrongly_has_its_first_token_named() {
    let found = errors("PROGRAM P VAR x : BOOL; END_VAR x := TRUE; END_PROGRAM", &["check", "--assert", ")"]);
    assert_eq!(found, "1:1: expected an expression, found `)`\n");
}
