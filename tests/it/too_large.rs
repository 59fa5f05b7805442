//! Input past a limit of `docs/limits.md` is refused at a place in the file, within a gigabyte, by every command.

use crate::support::Folder;

const MANY: usize = 100_000;
const TOO_LARGE: &str = "too large";

fn sal(declarations: &str, module: &str, formula: &str) -> String {
    format!(
        "m: CONTEXT = BEGIN s: MODULE = BEGIN GLOBAL x: INTEGER TRANSITION x' = x + 1 END; {declarations}
         t: THEOREM {module} |- G({formula}); END"
    )
}

fn lustre(declarations: &str, locals: &str, equations: &str) -> String {
    format!(
        "{declarations}\nnode m(x: int) returns (y: int); var z: int; {locals} let z = x; {equations} --%PROPERTY y > 0;\ntel"
    )
}

fn st(declarations: &str, variables: &str, body: &str) -> String {
    format!(
        "{declarations}\nPROGRAM m VAR_INPUT x : DINT; END_VAR VAR y, i, j : DINT; {variables} END_VAR\n{body}
         //#ASSERT y > 0\nEND_PROGRAM"
    )
}

/// Copies of `text` in which `@` counts from 1, and `#` is one less.
fn ladder(count: usize, text: &str) -> String {
    (1..=count).map(|n| text.replace('@', &n.to_string()).replace('#', &(n - 1).to_string())).collect()
}

fn nested(open: &str, inner: &str, close: &str) -> String {
    format!("{}{inner}{}", open.repeat(MANY), close.repeat(MANY))
}

fn assert_refused(file: &str, text: &str, command: &str, cause: &str) {
    let words = command.split(' ').chain([file, "--json", "--memory", "1000"]);
    let run = Folder::with(file, text).run(&words.collect::<Vec<_>>());
    let error = &run.json()["diagnostics"][0];
    let has_cause = error["message"].as_str().is_some_and(|message| message.contains(cause));
    assert!(run.status == 2 && has_cause && error["file"] == file, "{:.300}\n{:.1000}", text, run.to_string());
}

#[test]
fn sal_past_its_limits() {
    let module = |body: &str| sal(&format!("p: MODULE = BEGIN GLOBAL x: INTEGER {body} END;"), "p", "x > 0");
    let doubling = |first: &str| sal(&format!("{first} {}", ladder(60, "p@: MODULE = p# [] p#;")), "p60", "TRUE");
    let squares = format!("LOCAL c0{}: INTEGER DEFINITION c0 = 3{}", ladder(60, ", c@"), ladder(60, "; c@ = c# * c#"));
    let composed = ladder(60, "f@(n: INTEGER): INTEGER = f#(f#(n));");
    for (text, cause) in [
        (module("LOCAL a: ARRAY [0..1000000000] OF BOOLEAN"), "more than 250000"),
        (module("TRANSITION [ ([] (i, j, k: [0..999]): x = i --> x' = j * k) ]"), TOO_LARGE),
        (module(&squares), TOO_LARGE),
        (sal("f(n: INTEGER): INTEGER = f(n + 1);", "s", "f(0) > x"), "does not end"),
        (sal(&format!("f0(n: INTEGER): INTEGER = 3 * n; {composed}"), "s", "f60(x) > 0"), TOO_LARGE),
        (sal("", "s", &nested("(", "x > 0", ")")), "nested more than"),
        (sal("", "s", &nested("x + ", "x > 0", "")), "nested more than"),
        (sal("", "s", "FORALL (i, j, k: [0..999]): x /= 1000000 * i + 1000 * j + k"), TOO_LARGE),
        (sal("", "s", &nested("9", "> x", "")), "10000 digits"),
        (sal("", "s", "x < exp(10, exp(10, 10))"), "exponent"),
        (sal("c: CONTEXT = m;", "s", "TRUE"), "depend on itself"),
        (sal(&format!("T0: TYPE = BOOLEAN; {}", ladder(60, "T@: TYPE = [T#, T#];")), "s", "TRUE"), "500000 parts"),
        (doubling("p0: MODULE = s;"), TOO_LARGE),
        (doubling("p0: MODULE = BEGIN LOCAL b: BOOLEAN END;"), "500000 parts"),
    ] {
        assert_refused("m.sal", &text, "bmc", cause);
    }
}

#[test]
fn lustre_past_its_limits() {
    let node = |name: &str, value: &str| format!("node {name}(x: int) returns (y: int); let y = {value}; tel\n");
    let squares = format!("c0 = 3; {} y = c60;", ladder(60, "c@ = c# * c#;"));
    for (text, cause) in [
        (lustre("", "a: int[1000000000];", "y = x;"), "65536 scalars"),
        (lustre("", &ladder(500, "a@: int[60000];"), &(ladder(500, "a@ = x^60000;") + "y = x;")), TOO_LARGE),
        (lustre("", "", &format!("y = {};", nested("x + ", "x", ""))), "nested more than"),
        (lustre("", "", &format!("y = {};", nested("-(", "x", ")"))), "nested more than"),
        (lustre("", "", &format!("y = {};", nested("9", "", ""))), "10000 digits"),
        (lustre(&(node("f", "g(x)") + &node("g", "f(x)")), "", "y = f(x);"), "call itself"),
        (lustre(&(node("f0", "0 -> pre x") + &ladder(60, &node("f@", "f#(f#(x))"))), "", "y = f60(x);"), TOO_LARGE),
        (lustre(&format!("const c0 = 3; {}", ladder(60, "const c@ = c# * c#;")), "", "y = c60;"), TOO_LARGE),
        (lustre("", &format!("c0{}: int;", ladder(60, ", c@")), &squares), TOO_LARGE),
    ] {
        assert_refused("m.lus", &text, "bmc", cause);
    }
}

#[test]
fn structured_text_past_its_limits() {
    let function = |name: &str, value: &str| {
        format!("FUNCTION {name} : DINT VAR_INPUT x : DINT; END_VAR {name} := {value}; END_FUNCTION\n")
    };
    let block =
        |name: &str, inner: &str| format!("FUNCTION_BLOCK {name} VAR b : {inner}; END_VAR ; END_FUNCTION_BLOCK\n");
    let arrays = "a, c : ARRAY [0..50000] OF DINT;";
    let loops = "FOR i := 0 TO 9999 DO FOR j := 0 TO 9999 DO IF x > i * j THEN y := y + x; END_IF; END_FOR; END_FOR;";
    for (text, cause) in [
        (st("", "a : ARRAY [0..1000000000] OF INT;", ""), "262144 values"),
        (st("", "", &format!("y := {};", nested("(", "x", ")"))), "nested more than"),
        (st("", "", &format!("y := {};", nested("x + ", "x", ""))), "nested more than"),
        (st("", "", &format!("y := {};", nested("9", "", ""))), "64 bits"),
        (st("", "", &format!("IF x = 0 THEN ; {} END_IF;", ladder(MANY / 5, "ELSIF x = @ THEN y := #;"))), TOO_LARGE),
        (st(&function("f", "f(x)"), "", "y := f(x);"), "calls itself"),
        (st(&(block("A", "B") + &block("B", "A")), "a : A;", ""), "in terms of itself"),
        (st(&(function("f0", "x + 1") + &ladder(60, &function("f@", "f#(f#(x))"))), "", "y := f60(x);"), TOO_LARGE),
        (st("", "", loops), TOO_LARGE),
        (st("", arrays, "FOR i := 0 TO 50000 DO a[x + i] := y; y := a[y]; END_FOR;"), TOO_LARGE),
        (st("", arrays, "FOR i := 0 TO 50000 DO a := c; END_FOR;"), TOO_LARGE),
    ] {
        assert_refused("m.st", &text, "bmc", cause);
    }
}

#[test]
fn every_command_refuses_alike() {
    let text = sal("f(n: INTEGER): INTEGER = f(n + 1); p: MODULE = BEGIN LOCAL x: [0..f(0)] END;", "p", "x > 0");
    let commands =
        ["prove", "induct", "smc", "deadlock", "simulate", "path", "timeouts", "synth", "export --format vmt"];
    commands.into_iter().for_each(|command| assert_refused("m.sal", &text, command, "does not end"));
    assert_refused("m.sal", &sal("", "s", &nested("(", "TRUE", ")")), "check", "nested more than");
}

#[test]
fn every_one_of_very_many_errors_is_named() {
    let count = MANY / 5;
    for (file, text) in [
        ("m.sal", sal(&ladder(count, "c@: INTEGER = d@;\n"), "s", "TRUE")),
        ("m.lus", lustre(&ladder(count, "const c@ = d@;\n"), "", "y = x;")),
        ("m.st", st("", "", &ladder(count, "y := d@;\n"))),
    ] {
        let run = Folder::with(file, text).run(&["check", file]);
        assert_eq!((run.status, run.stderr.matches(&format!("{file}:")).count()), (2, count));
    }
}
