//! Each language's arithmetic has one meaning, whether its operands are constants or variables and whatever computes it:
//! the constant folder, the simulator, Yices, the BDDs, or another solver that reads the export.

use crate::support::Folder;

type Operator = (&'static str, fn(i32, i32) -> i32);

struct Language {
    file: &'static str,
    operators: &'static [Operator],
    /// Besides those from -7 to 7.
    extremes: &'static [i32],
    literal: fn(i32) -> String,
    and: &'static str,
    implies: &'static str,
    /// A model with the inputs `a` and `b`, whose assertion `p` is this formula.
    model: fn(&str) -> String,
}

const SAL: Language = Language {
    file: "m.sal",
    operators: &[("*", |a, b| a * b), ("-", |a, b| a - b), ("DIV", |a, b| a / b), ("MOD", i32::rem_euclid)],
    extremes: &[],
    literal: |n| format!("({n})"),
    and: "AND",
    implies: "=>",
    model: |p| format!("m: CONTEXT = BEGIN s: MODULE = BEGIN INPUT a, b: [-7..7] END; p: THEOREM s |- G({p}); END"),
};

const LUSTRE: Language = Language {
    file: "m.lus",
    operators: &[("*", |a, b| a * b), ("/", i32::div_euclid), ("div", i32::div_euclid), ("mod", i32::rem_euclid)],
    and: "and",
    model: |p| format!("node main(a, b : subrange [-7, 7] of int) returns (p : bool); let p = {p}; check p; tel"),
    ..SAL
};

const STRUCTURED_TEXT: Language = Language {
    file: "m.st",
    operators: &[
        ("+", |a, b| (a + b) as i8 as i32),
        ("*", |a, b| (a * b) as i8 as i32),
        ("/", |a, b| (a / b) as i8 as i32),
        ("MOD", |a, b| a % b),
    ],
    extremes: &[-128, 127],
    literal: |n| format!("SINT#{n}"),
    and: "AND",
    implies: "-->",
    model: |p| format!("PROGRAM M VAR_INPUT a, b : SINT; END_VAR\n//#ASSERT {p} : p\nEND_PROGRAM"),
};

impl Language {
    /// One row for each left operand, to stay within the limits on nesting.
    fn table(&self, (sign, meaning): Operator) -> String {
        let Language { and, implies, literal, .. } = self;
        let values = || (-7..=7).chain(self.extremes.iter().copied());
        let entry = |a: i32, b: i32| {
            let [x, y, result] = [a, b, meaning(a, b)].map(literal);
            let forms = [("a", "b"), ("a", &y), (&x, "b"), (&x, &y)].map(|(l, r)| format!("{l} {sign} {r} = {result}"));
            format!("(a = {x} {and} b = {y} {implies} {})", forms.join(&format!(" {and} ")))
        };
        let row = |a| Vec::from_iter(values().filter(|b| *b != 0).map(|b| entry(a, b))).join(&format!(" {and} "));
        Vec::from_iter(values().map(|a| format!("({})", row(a)))).join(&format!(" {and} "))
    }

    fn check(&self) {
        for operator in self.operators {
            let folder = Folder::with(self.file, (self.model)(&self.table(*operator)));
            for command in ["induct --plain --certificate p.smt2", "smc", "simulate --steps 2000"] {
                let run = folder.run(&Vec::from_iter(command.split(' ').chain([self.file])));
                assert_eq!(run.status, 0, "`{}`: {run}", operator.0);
            }
            let answers = folder.answers("z3", "p.smt2");
            assert!(
                !answers.is_empty() && answers.iter().all(|answer| answer == "unsat"),
                "{}: {answers:?}",
                operator.0
            );
        }
        for (sign, _) in self.operators.iter().filter(|(sign, _)| !"+-*".contains(sign)) {
            let folder = Folder::with(self.file, (self.model)(&format!("a {sign} b <= 127")));
            for command in ["bmc", "smc"] {
                assert_eq!(folder.run(&[command, self.file, "--json"]).verdict("division by zero"), "violated");
            }
        }
    }
}

#[test]
fn sal_has_one_arithmetic() {
    SAL.check();
}

#[test]
fn lustre_has_one_arithmetic() {
    LUSTRE.check();
}

#[test]
fn structured_text_has_one_arithmetic() {
    STRUCTURED_TEXT.check();
}
