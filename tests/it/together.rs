//! Many assertions in one run.

use serde_json::json;

use crate::support::Folder;

const RING: &str = "node main(go : bool) returns (a, b, c : int);
var a_ok, b_ok, c_ok : bool;
let
  a = 0 -> if go then pre b + 1 else pre a;
  b = 0 -> if go then pre a + 1 else pre b;
  c = 0 -> pre c + 1;
  a_ok = a >= 0; b_ok = b >= 0; c_ok = c >= 0;
  --%PROPERTY a_ok;
  --%PROPERTY b_ok;
  --%PROPERTY c_ok;
  --%PROPERTY \"small\" c < 5;
  --%PROPERTY \"needs_small\" c < 6;
  --%PROPERTY \"late\" c > 0;
  --%PROPERTY \"empty\" c < 0 => a = 7;
  --%PROPERTY \"full\" c > 3 => c > 0;
tel
";

#[test]
fn assertions_prove_one_another_and_false_ones_prove_nothing() {
    let run = Folder::with("m.lus", RING).run(&["prove", "m.lus", "--json"]);
    for (name, lemmas) in [("a_ok", json!(["b_ok"])), ("b_ok", json!(["a_ok"])), ("c_ok", json!([]))] {
        let result = run.result(name);
        assert_eq!(
            (&result["verdict"], &result["checked"], &result["lemmas"]),
            (&json!("proved"), &json!(true), &lemmas)
        );
    }
    for (name, steps) in [("small", 5), ("needs_small", 6), ("late", 0)] {
        assert_eq!((run.verdict(name), &run.result(name)["steps"]), ("violated".into(), &json!(steps)), "{run}");
    }
    assert!(run.stderr.contains("`empty` is proved only because") && !run.stderr.contains("`full`"), "{run}");
}

#[test]
fn an_assumption_makes_them_all_conditional() {
    let run =
        Folder::with("m.lus", RING).run(&["prove", "m.lus", "c_ok", "needs_small", "--assume", "small", "--json"]);
    assert_eq!([run.verdict("c_ok"), run.verdict("needs_small")], ["conditional"; 2], "{run}");
}

/// Each stage needs the one that is written 60 lines away, and the last of all is false.
#[test]
fn support_reaches_across_a_long_file() {
    let streams: Vec<String> = (0..120).map(|at| format!("x{at}")).collect();
    let stage = |at: usize| {
        let (other, least) = ((at + 60) % 120, if at == 119 { 1 } else { 0 });
        format!("x{at} = 0 -> if go then pre x{other} + 1 else pre x{at}; check \"p{at}\" x{at} >= {least};\n")
    };
    let stages: String = (0..120).map(stage).collect();
    let text = format!("node main(go : bool) returns ({} : int);\nlet\n{stages}tel\n", streams.join(", "));
    let run = Folder::with("m.lus", text).run(&["prove", "m.lus", "--json"]);
    let json = run.json();
    let unproved = json["results"].as_array().unwrap().iter().filter(|result| result["verdict"] != "proved");
    assert_eq!(Vec::from_iter(unproved.map(|result| &result["name"])), ["p119"]);
    assert_eq!((run.verdict("p119"), run.verdict("p118")), ("violated".into(), "proved".into()));
    assert_eq!(run.result("p3")["lemmas"], json!(["x63 >= 0"]));
}
