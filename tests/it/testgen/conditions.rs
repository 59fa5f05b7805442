//! MC/DC on random decisions. The oracle lists every input, and flips one condition at a time.

use fastrand::Rng;
use serde_json::Value;

use super::{generate, list, row};
use crate::seeds::for_each_seed;
use crate::support::Folder;

/// The greatest value of the number `x`.
const TOP: usize = 3;

enum Formula {
    Flag(usize),
    AtLeast(usize),
    Not(Box<Formula>),
    Joined(&'static str, Box<[Formula; 2]>),
}

impl Formula {
    fn random(random: &mut Rng, size: usize, leaf: &mut impl FnMut(&mut Rng) -> Formula) -> Formula {
        let formula = if size == 1 {
            leaf(random)
        } else {
            let left = random.usize(1..size);
            let sides = [Formula::random(random, left, leaf), Formula::random(random, size - left, leaf)];
            Formula::Joined(random.choice(["AND", "AND", "OR", "OR", "XOR"]).unwrap(), Box::new(sides))
        };
        if random.u8(..4) == 0 { Formula::Not(Box::new(formula)) } else { formula }
    }

    fn text(&self) -> String {
        match self {
            Formula::Flag(at) => format!("b{at}"),
            Formula::AtLeast(bound) => format!("(x >= {bound})"),
            Formula::Not(inner) => format!("(NOT {})", inner.text()),
            Formula::Joined(operator, sides) => format!("({} {operator} {})", sides[0].text(), sides[1].text()),
        }
    }

    fn vector(&self, flag: &impl Fn(usize) -> bool, x: usize) -> Vec<bool> {
        match self {
            Formula::Flag(at) => vec![flag(*at)],
            Formula::AtLeast(bound) => vec![x >= *bound],
            Formula::Not(inner) => inner.vector(flag, x),
            Formula::Joined(_, sides) => [sides[0].vector(flag, x), sides[1].vector(flag, x)].concat(),
        }
    }

    fn value(&self, values: &mut impl Iterator<Item = bool>) -> bool {
        match self {
            Formula::Flag(_) | Formula::AtLeast(_) => values.next().unwrap(),
            Formula::Not(inner) => !inner.value(values),
            Formula::Joined(operator, sides) => match (*operator, sides[0].value(values), sides[1].value(values)) {
                ("AND", left, right) => left && right,
                ("OR", left, right) => left || right,
                (_, left, right) => left != right,
            },
        }
    }

    /// What kind of pair two vectors are for a condition, if any.
    fn pair(&self, condition: usize, vectors: [&[bool]; 2]) -> Option<&'static str> {
        let outcome = |vector: &[bool], flipped: bool| {
            self.value(&mut vector.iter().enumerate().map(|(at, value)| *value != (flipped && at == condition)))
        };
        let differences = vectors[0].iter().zip(vectors[1]).filter(|(one, other)| one != other).count();
        let is_pair = vectors[0][condition]
            && !vectors[1][condition]
            && outcome(vectors[0], false) != outcome(vectors[1], false)
            && vectors.iter().all(|vector| outcome(vector, false) != outcome(vector, true));
        is_pair.then_some(if differences == 1 { "unique-cause" } else { "masking" })
    }

    /// A program that outputs the decision, in the language that the seed picks.
    fn program(&self, seed: u64, flags: usize) -> (&'static str, String) {
        let (flags, text) = ((0..flags).map(|at| format!("b{at}")).collect::<Vec<_>>().join(", "), self.text());
        let programs = [
            (
                "m.st",
                format!(
                    "PROGRAM P VAR_INPUT {flags} : BOOL; x : INT(0..{TOP}); END_VAR VAR_OUTPUT y : BOOL; END_VAR y := {text}; END_PROGRAM"
                ),
            ),
            (
                "m.lus",
                format!(
                    "node p({flags} : bool; x : subrange [0, {TOP}] of int) returns (y : bool); let y = {}; tel",
                    text.to_lowercase()
                ),
            ),
            (
                "m.sal",
                format!(
                    "m: CONTEXT = BEGIN p: MODULE = BEGIN INPUT {flags} : BOOLEAN, x : [0..{TOP}] OUTPUT y : BOOLEAN DEFINITION y = {text} END; END"
                ),
            ),
        ];
        programs[seed as usize % 3].clone()
    }

    /// The method of each condition, once the inputs at the two steps of its pair have borne it out.
    fn methods(&self, suite: &Value) -> Vec<String> {
        let vector = |place: &Value| {
            let values = &row(suite, place)["values"];
            let vector =
                self.vector(&|at| values[format!("b{at}")] == "TRUE", values["x"].as_str().unwrap().parse().unwrap());
            assert_eq!(values["y"] == "TRUE", self.value(&mut vector.iter().copied()));
            vector
        };
        let method = |(condition, goal): (usize, &Value)| {
            let Some(method) = goal["method"].as_str() else { return goal["status"].as_str().unwrap().to_owned() };
            assert_eq!(self.pair(condition, [&vector(&goal["pair"][0]), &vector(&goal["pair"][1])]), Some(method));
            assert!(goal["coupled"] != false, "{goal}");
            method.to_owned()
        };
        list(&suite["goals"]).iter().enumerate().map(method).collect()
    }
}

#[test]
fn independent_conditions_get_one_vector_more_than_their_number() {
    for_each_seed(0..90, |seed| {
        let (size, mut flags) = (2 + seed as usize / 3 % 15, 0..);
        let formula = Formula::random(&mut Rng::with_seed(seed), size, &mut |_| Formula::Flag(flags.next().unwrap()));
        let (file, text) = formula.program(seed, size);
        let suite = generate(&Folder::with(file, &text), &format!("{file} --cover mcdc"));
        assert_eq!(formula.methods(&suite), vec!["unique-cause"; size], "{text}");
        assert_eq!(list(&suite["tests"]).len(), 1, "{text}");
        assert_eq!(list(&suite["tests"][0]["states"]).len(), size + 1, "{text}");
        assert_eq!(list(&suite["decisions"][0]["vectors"]).len(), size + 1, "{text}");
        true
    });
}

#[test]
fn each_coupled_condition_gets_the_best_pair_that_exists() {
    const FLAGS: usize = 3;
    let mut kinds = std::collections::BTreeSet::new();
    for_each_seed(0..150, |seed| {
        let mut leaf = |random: &mut Rng| match random.bool() {
            true => Formula::Flag(random.usize(..FLAGS)),
            false => Formula::AtLeast(random.usize(1..=TOP)),
        };
        let size = 2 + seed as usize / 3 % 6;
        let formula = Formula::random(&mut Rng::with_seed(seed), size, &mut leaf);
        let inputs = (0..1 << FLAGS).flat_map(|flags| (0..=TOP).map(move |x| (flags, x)));
        let vectors: Vec<Vec<bool>> = inputs.map(|(flags, x)| formula.vector(&|at| flags >> at & 1 == 1, x)).collect();
        let best = |condition| {
            let pairs = vectors.iter().flat_map(|one| vectors.iter().map(move |other| [&one[..], other]));
            pairs.filter_map(|pair| formula.pair(condition, pair)).max().unwrap_or("unreachable")
        };
        let expected: Vec<&str> = (0..size).map(best).collect();
        let (file, text) = formula.program(seed, FLAGS);
        let suite = generate(&Folder::with(file, &text), &format!("{file} --cover mcdc"));
        assert_eq!(formula.methods(&suite), expected, "seed {seed}: {text}");
        kinds.extend(expected);
        true
    });
    assert_eq!(kinds.len(), 3);
}
