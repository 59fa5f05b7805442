//! What the user is told about a broken program.

use expect_test::{Expect, expect};

use super::run;

#[track_caller]
fn check(text: &str, expected: Expect) {
    let json = run(text, &["check"]).json();
    let line = |message: &serde_json::Value| {
        let help = message["help"].as_str().map_or(String::new(), |help| format!(" ({help})"));
        let [severity, text] = ["severity", "message"].map(|key| message[key].as_str().unwrap());
        format!("{}:{}: {severity}: {text}{help}\n", message["line"], message["column"])
    };
    expected.assert_eq(&json["diagnostics"].as_array().unwrap().iter().map(line).collect::<String>());
}

#[test]
fn the_parser_goes_on_after_an_error_and_nothing_follows_from_it() {
    check(
        "node a(x : int) returns (y, z : int);
var then : int;
let
  y = if x > 0 then 1;
  z = x when true;
tel
node b(x int) returns (y : int); let y = x; tel
node c(x : int) returns (y, z : int);
let
  y = b(x) + 1
  z = x != 2;
  --%PROPERTIES y;
tel
(*@contract guarantee true; *)
(* open",
        expect![[r#"
            2:5: error: `then` is a keyword, so it cannot be a name (choose another name)
            4:22: error: expected `else`, found `;`
            5:9: error: expected `;` or an operator, found `when` (clocks are not supported; `condact` runs a node only at some steps)
            7:10: error: expected `,` or `:`, found `int`
            11:3: error: expected `;` or an operator, found `z`
            12:3: warning: this annotation is not known, and is ignored (did you mean `PROPERTY`?)
            14:1: error: contracts are not supported (write assumptions with `assert`, and guarantees with `--%PROPERTY`)
            15:1: error: this comment is never closed
        "#]],
    );
}

#[test]
fn names_and_types_are_checked() {
    check(
        "type point = struct { x, y : int }; loop = loop[2]; none = subrange [1, 0] of int;
const N : subrange [0, 3] of int = 4; Z = 1 div 0; P = pre 1;
function f(a : int) returns (b : int); let b = 0 -> g(a); tel
node g(count : int) returns (total, spare : int);
var p : piont; r : real; q : point;
let
  count = 1;
  total = cuont + true;
  total = g(1, 2);
  r = 1;
  q = point { x = q.z };
  --%PROPERTY h~0.x;
tel
node h() returns (x : int); let x = h(); tel",
        expect![[r#"
            1:44: error: `loop` is defined in terms of itself
            1:60: error: this subrange is empty
            2:36: error: this value is outside the type of `N`
            2:43: error: this constant can divide by zero
            2:56: error: a constant cannot use `pre`
            3:48: error: a function cannot use `->` (a function has no memory; make it a `node`)
            3:53: error: a function cannot use a node (a function has no memory; make it a `node`)
            4:37: error: `spare` has no equation (define it between `let` and `tel`, or make it an input)
            5:9: error: unknown type `piont` (did you mean `point`?)
            7:3: error: cannot define the input `count`
            8:11: error: unknown name `cuont` (did you mean `count`?)
            8:19: error: expected a number, found `bool`
            9:3: error: `total` has two equations
            9:11: error: `g` takes 1 argument, not 2
            10:7: error: expected `real`, found `int` (write a literal with a point, as in `1.0`, or use `real(...)`)
            11:21: error: `point` has no field `z`
            12:15: error: expected `bool`, found `int`
            14:37: error: this call makes `h` call itself (a node cannot be recursive)
        "#]],
    );
}

#[test]
fn a_stray_character_does_not_end_the_parse() {
    check(
        "node main(x : int) returns (y, z : bool); let y = x != 2; z = x; tel",
        expect![[r#"
            1:53: error: `!` is not part of Lustre (negation is written `not`, and inequality `<>`)
            1:63: error: expected `bool`, found `int`
        "#]],
    );
}

#[test]
fn an_equation_on_a_cycle_is_a_warning() {
    check(
        "node main() returns (x : int); let x = 2 * x; tel",
        expect![[r#"
            1:40: warning: `x` depends on itself with no `pre` between (it takes any value that solves the equations; a step with none does not exist)
        "#]],
    );
}

#[test]
fn what_is_too_large_is_refused() {
    let node = |ty: &str, value: &str| format!("node main() returns (x : {ty}); let x = {value}; tel");
    check(
        &node("bool", &format!("{}true", "not ".repeat(200_000))),
        expect![[r#"
            1:41: error: this is nested more than 10000 levels deep
        "#]],
    );
    check(
        &node("int[1]", &format!("{}1{}", "[".repeat(100_000), "]".repeat(100_000))),
        expect![[r#"
            1:90043: error: this is nested more than 10000 levels deep
        "#]],
    );
    check(
        &node("int[1000][1000]", "1e99999"),
        expect![[r#"
            1:36: error: a value cannot hold more than 65536 scalars
            1:52: error: a number may have at most 10000 digits
        "#]],
    );
    let doubling =
        (1..40).map(|n| format!("node n{n}() returns (x : int[900]); let x = n{0}() -> n{0}(); tel\n", n - 1));
    check(
        &format!("node n0() returns (x : int[900]); let x = 0^900; tel {}", doubling.collect::<String>()),
        expect![[r#"
            32:6: error: the model is too large to expand
        "#]],
    );
}
