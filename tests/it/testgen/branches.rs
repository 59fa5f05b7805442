//! Branch coverage on random programs with memory. The oracle runs them, and lists their states.
//!
//! Each `IF` stands on a line of its own, and that line is its name.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::Value;

use super::{generate, list};
use crate::seeds::for_each_seed;
use crate::support::Folder;

/// The one state variable, `n`, stays below this.
const SIZE: usize = 9;

enum Test {
    Input(usize),
    Below(usize),
    Equal(usize),
}

/// The next value of `n`.
enum Tree {
    Add(usize),
    Set(usize),
    If(usize, Test, Box<[Tree; 2]>),
}

/// A line with the outcome of its test.
type Branch = (usize, bool);

impl Tree {
    fn random(random: &mut Rng, depth: usize, line: &mut usize) -> Tree {
        if depth == 0 || (*line > 1 && random.u8(..5) == 0) {
            return if random.u8(..4) == 0 { Tree::Set(random.usize(..SIZE)) } else { Tree::Add(random.usize(..3)) };
        }
        *line += 1;
        let (own, bound) = (*line, random.usize(1..SIZE));
        let tests = [Test::Input(0), Test::Input(1), Test::Below(bound), Test::Equal(bound)];
        let test = tests.into_iter().nth(random.usize(..4)).unwrap();
        Tree::If(own, test, Box::new([(); 2].map(|()| Tree::random(random, depth - 1, line))))
    }

    fn run(&self, n: usize, inputs: [bool; 2], taken: &mut BTreeSet<Branch>) -> usize {
        match self {
            Tree::Add(step) => (n + step) % SIZE,
            Tree::Set(value) => *value,
            Tree::If(line, test, arms) => {
                let holds = match test {
                    Test::Input(at) => inputs[*at],
                    Test::Below(bound) => n < *bound,
                    Test::Equal(value) => n == *value,
                };
                taken.insert((*line, holds));
                arms[usize::from(!holds)].run(n, inputs, taken)
            }
        }
    }

    /// `assign` stands before a new value and `finish` after it, and `close` ends an `IF`.
    fn text(&self, words @ [assign, finish, close]: [&str; 3]) -> String {
        match self {
            Tree::Add(step) => format!("{assign}(n + {step}) MOD {SIZE}{finish}"),
            Tree::Set(value) => format!("{assign}{value}{finish}"),
            Tree::If(_, test, arms) => {
                let test = match test {
                    Test::Input(at) => format!("i{at}"),
                    Test::Below(bound) => format!("n < {bound}"),
                    Test::Equal(value) => format!("n = {value}"),
                };
                format!("\nIF {test} THEN {} ELSE {} {close}", arms[0].text(words), arms[1].text(words))
            }
        }
    }

    fn program(&self, seed: u64) -> (&'static str, String) {
        let (st, lustre) = (self.text(["n := ", ";", "END_IF;"]), self.text([""; 3]).to_lowercase());
        let sal = self.text(["", "", "ENDIF"]).replace("IF i0", "IF i0'").replace("IF i1", "IF i1'");
        let programs = [
            (
                "m.st",
                format!("PROGRAM P VAR_INPUT i0, i1 : BOOL; END_VAR VAR_OUTPUT n : INT; END_VAR {st} END_PROGRAM"),
            ),
            (
                "m.lus",
                format!(
                    "node f(i0, i1 : bool; n : int) returns (m : int); let m = {lustre}; tel node p(i0, i1 : bool) returns (n : int); let n = f(i0, i1, 0 -> pre n); tel"
                ),
            ),
            (
                "m.sal",
                format!(
                    "m: CONTEXT = BEGIN p: MODULE = BEGIN INPUT i0, i1 : BOOLEAN OUTPUT n : [0..{SIZE}] INITIALIZATION n = 0 TRANSITION n' = {sal} END; END"
                ),
            ),
        ];
        programs[seed as usize % 3].clone()
    }

    fn reachable(&self) -> BTreeSet<Branch> {
        let (mut taken, mut states, mut open) = (BTreeSet::new(), BTreeSet::from([0]), vec![0]);
        while let Some(n) = open.pop() {
            let next = [[false, false], [false, true], [true, false], [true, true]]
                .map(|inputs| self.run(n, inputs, &mut taken));
            open.extend(next.into_iter().filter(|next| states.insert(*next)));
        }
        taken
    }

    /// The branches of each step of a test, whose outputs must be right. Only Lustre computes in step 0.
    fn replay(&self, test: &Value, first: u64) -> Vec<(u64, BTreeSet<Branch>)> {
        let mut n = 0;
        let step = |state: &Value| {
            let (values, mut taken) = (&state["values"], BTreeSet::new());
            n = self.run(n, ["i0", "i1"].map(|input| values[input] == "TRUE"), &mut taken);
            assert_eq!(values["n"], n.to_string());
            (state["step"].as_u64().unwrap(), taken)
        };
        list(&test["states"]).iter().filter(|state| state["step"].as_u64() >= Some(first)).map(step).collect()
    }
}

#[test]
fn a_branch_is_covered_where_it_is_said_to_be_and_dead_only_if_no_run_takes_it() {
    let mut dead = 0;
    for_each_seed(0..120, |seed| {
        let mut lines = 1;
        let tree = Tree::random(&mut Rng::with_seed(seed), 4, &mut lines);
        let (file, text) = tree.program(seed);
        let (suite, reachable) = (generate(&Folder::with(file, &text), file), tree.reachable());
        assert_eq!(list(&suite["goals"]).len(), 2 * (lines - 1), "{text}");
        for goal in list(&suite["goals"]) {
            let branch = (goal["line"].as_u64().unwrap() as usize, goal["name"].as_str().unwrap().ends_with("true"));
            assert_eq!(
                goal["status"],
                if reachable.contains(&branch) { "covered" } else { "unreachable" },
                "{goal} {text}"
            );
            let Some(test) = list(&suite["tests"]).iter().find(|test| test["name"] == goal["test"]) else {
                dead += 1;
                continue;
            };
            let steps = tree.replay(test, u64::from(file != "m.lus"));
            assert!(
                steps.iter().any(|(step, taken)| goal["step"] == *step && taken.contains(&branch)),
                "{goal} {text}"
            );
        }
        true
    });
    assert!(dead > 0);
}
