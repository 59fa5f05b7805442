//! Seeded programs of counters, timers and words, whose proofs must replay from the lemmas that `--emit-lemmas` writes.

use fastrand::Rng;

use crate::seeds::for_each_seed;
use crate::support::Folder;

const DECLARATIONS: &str = "TYPE Mode : (Idle, Busy, Done); END_TYPE
PROGRAM Main
VAR_INPUT a, b : BOOL; d : BYTE; END_VAR
VAR p, q : BOOL; n, m : INT; mode : Mode; w : BYTE := 1; v : BYTE := 16#FE; x, y : SINT; END_VAR
VAR edge : R_TRIG; on : TON; off : TOF; up : CTU; END_VAR
";

const TESTS: &[&str] = &[
    "p",
    "q",
    "n = 0",
    "n > 2",
    "n > m",
    "m = 4",
    "m < 0",
    "mode = Mode#Busy",
    "mode = Mode#Done",
    "w.3",
    "w = 6",
    "v.3",
    "v = w",
    "x = 4",
    "x = -y",
    "y = 1",
    "edge.Q",
    "on.Q",
    "on.ET > T#20ms",
    "off.Q",
    "up.Q",
    "up.CV > n",
];

/// Each `?` becomes a condition.
const STATEMENTS: &[&str] = &[
    "p := ?;",
    "q := p AND ?;",
    "IF ? AND n < 5 THEN n := n + 1; m := m + 2; END_IF;",
    "IF ? THEN n := 0; m := 0; END_IF;",
    "IF ? THEN w := ROL(w, 1); v := ROL(v, 1); END_IF;",
    "IF ? THEN w := SHL(w, 2) OR SHR(w, 6); END_IF;",
    "IF ? THEN x := x + BYTE_TO_SINT(d AND 6); y := y - BYTE_TO_SINT(d AND 6); END_IF;",
    "CASE mode OF Mode#Idle: IF ? THEN mode := Mode#Busy; END_IF; Mode#Busy: IF ? THEN mode := Mode#Done; END_IF;
     ELSE mode := Mode#Idle; END_CASE;",
    "edge(CLK := ?);",
    "on(IN := ?, PT := T#30ms);",
    "off(IN := ?, PT := T#50ms);",
    "up(CU := ?, R := ?, PV := 3);",
    "IF ? AND b THEN RETURN; END_IF;",
];

fn literal(rng: &mut Rng, tests: &[&str]) -> String {
    format!("{}({})", ["", "", "NOT "][rng.usize(..3)], tests[rng.usize(..tests.len())])
}

fn program(rng: &mut Rng) -> String {
    let mut text = DECLARATIONS.to_owned();
    let mut statements = STATEMENTS.to_vec();
    rng.shuffle(&mut statements);
    for part in statements[..9].join("\n").split_inclusive('?') {
        let tests = if rng.bool() { TESTS } else { &["a", "b"] };
        text += &part.replace('?', &literal(rng, tests));
    }
    for _ in 0..6 {
        text += &format!("\n//#ASSERT NOT ({} AND {})", literal(rng, TESTS), literal(rng, TESTS));
    }
    text + "\nEND_PROGRAM\n"
}

#[test]
fn emitted_lemmas_replay() {
    let mut count = 0;
    for_each_seed(0..30, |seed| {
        let options: &[&str] = [&[][..], &["--cycle-time", "10ms"], &["--engine", "ic3"]][seed as usize % 3];
        count += Folder::with("m.st", program(&mut Rng::with_seed(seed))).replay_proofs("m.st", options);
        true
    });
    assert!(count >= 15, "{count}");
}
