//! Every command against the unrolled meaning of seeded formulas, on runs that end and on lassos.
//!
//! A model plays a script in which a few values are left free, so that its runs can be listed.

use std::ops::Range;

use fastrand::Rng;

use super::formula::{Formula, Letter, Word};
use crate::seeds::for_each_seed;
use crate::support::run_sal;

const FORMULAS: usize = 24;

struct Script {
    letters: Vec<Letter>,
    loop_start: Option<usize>,
    /// Step and signal. None is in the loop.
    free: Vec<(usize, usize)>,
}

impl Script {
    fn random(rng: &mut Rng, loops: bool) -> Script {
        let length = if loops { rng.usize(2..7) } else { rng.usize(6..12) };
        let (mut time, goes_back, bias) = (0, rng.u8(..4) == 0, rng.u8(1..4));
        let mut letter = |_| {
            time += rng.i32(if goes_back { -2..4 } else { 0..3 });
            Letter { signals: [rng.u8(..4) < bias, rng.bool()], time }
        };
        let letters = (0..length).map(&mut letter).collect();
        let loop_start = loops.then(|| rng.usize(..length));
        let stem = loop_start.unwrap_or(length);
        let free = (0..stem.min(2)).map(|_| (rng.usize(..stem), rng.usize(..2))).collect();
        Script { letters, loop_start, free }
    }

    fn runs(&self) -> impl Iterator<Item = Vec<Letter>> {
        (0..1 << self.free.len()).map(|choice: usize| {
            let mut letters = self.letters.clone();
            for (bit, (step, signal)) in self.free.iter().enumerate() {
                letters[*step].signals[*signal] = choice >> bit & 1 == 1;
            }
            letters
        })
    }

    /// On a lasso, `Some(0)` stands for any number of steps.
    fn shortest_violation(&self, formula: &Formula) -> Option<usize> {
        let violates = |letters: &[Letter]| formula.shown(&Word { letters, loop_start: self.loop_start }, 0, false);
        match self.loop_start {
            Some(_) => self.runs().any(|run| violates(&run)).then_some(0),
            None => (0..self.letters.len()).find(|steps| self.runs().any(|run| violates(&run[..=*steps]))),
        }
    }

    fn model(&self, formulas: &[(usize, Formula)]) -> String {
        let table = |value: &dyn Fn(usize) -> String| {
            let arms: String =
                (1..self.letters.len()).map(|step| format!("t = {step} THEN {} ELSIF ", value(step))).collect();
            format!("IF {} ELSE {} ENDIF", arms.trim_end_matches("ELSIF "), value(0))
        };
        let [a, b] = [0, 1].map(|signal| {
            table(&|step| match self.free.contains(&(step, signal)) {
                true => format!("free{signal}"),
                false => self.letters[step].signals[signal].to_string(),
            })
        });
        let (now, last) = (table(&|step| self.letters[step].time.to_string()), self.letters.len() - 1);
        let again = self.loop_start.map_or(String::new(), |start| format!("[] t = {last} --> t' = {start}"));
        let claims: String =
            formulas.iter().map(|(name, formula)| format!("p{name} : THEOREM s |- {formula};\n")).collect();
        format!(
            "m : CONTEXT = BEGIN s : MODULE = BEGIN
               INPUT free0, free1 : BOOLEAN LOCAL t : [0..{last}], a, b : BOOLEAN, now : [-30..50]
               DEFINITION a = {a}; b = {b}; now = {now}
               INITIALIZATION t = 0 TRANSITION [ t < {last} --> t' = t + 1 {again} ]
             END;\n{claims}END"
        )
    }
}

fn formulas(rng: &mut Rng, clocked: bool) -> Vec<(usize, Formula)> {
    let one = |name| {
        let (depth, step) = (rng.usize(1..4), rng.usize(..6));
        if rng.u8(..8) == 0 {
            return (name, Formula::response(rng));
        }
        let operands = vec![Formula::random(rng, depth, clocked)];
        let (letter, bounds) =
            [('X', Some((step, step))), ('G', None), ('F', Some((0, step))), ('F', None)][rng.usize(..4)];
        (name, Formula::Temporal { letter, bounds, clocked: false, operands })
    };
    (0..FORMULAS).map(one).collect()
}

/// Drops the formulas that are beyond the limits on elapsed time.
fn accepted(script: &Script, mut formulas: Vec<(usize, Formula)>) -> Vec<(usize, Formula)> {
    let text = script.model(&formulas);
    let run = run_sal(&text, &["bmc", "-d", "0", "--json"]);
    for diagnostic in run.json()["diagnostics"].as_array().unwrap() {
        assert!(diagnostic["message"].as_str().unwrap().contains("time"), "{text}\n{run}");
        let line = text.lines().nth(diagnostic["line"].as_u64().unwrap() as usize - 1).unwrap();
        formulas.retain(|(name, _)| !line.starts_with(&format!("p{name} ")));
    }
    formulas
}

fn compare(usual: Range<u64>, loops: bool, clocked: bool, commands: &[&str]) {
    let (mut violated, mut proved, mut total) = (0, 0, 0);
    for_each_seed(usual, |seed| {
        let mut rng = Rng::with_seed(seed);
        let (script, mut formulas) = (Script::random(&mut rng, loops), formulas(&mut rng, clocked));
        if clocked {
            formulas = accepted(&script, formulas);
        }
        let text = script.model(&formulas);
        let expected: Vec<_> = formulas.iter().map(|(_, formula)| script.shortest_violation(formula)).collect();
        for command in commands {
            let run = run_sal(&text, &command.split(' ').chain(["--json", "--no-faults"]).collect::<Vec<_>>());
            assert!(matches!(run.status, 0 | 1 | 3), "seed {seed}\n{text}\n{run}");
            let results = run.json()["results"].take();
            for (position, (name, formula)) in formulas.iter().enumerate() {
                let result = &results[position];
                let (verdict, steps) = (result["verdict"].as_str().unwrap(), result["steps"].as_u64());
                let agrees = match (verdict, expected[position]) {
                    ("violated", Some(least)) if loops || result["shortest"] != true => steps >= Some(least as u64),
                    ("violated", Some(least)) => steps == Some(least as u64),
                    ("proved" | "bounded", None) => true,
                    // These two are answers on liveness.
                    ("vacuous", None) => !loops,
                    ("unknown", None) => {
                        command.starts_with("induct") && result["reason"].to_string().contains("safety")
                    }
                    _ => false,
                };
                let wanted = expected[position];
                assert!(
                    agrees,
                    "seed {seed}, {command}, p{name} {formula}: {verdict} {steps:?}, not {wanted:?}\n{text}"
                );
                violated += usize::from(verdict == "violated");
                proved += usize::from(matches!(verdict, "proved" | "bounded"));
                total += 1;
            }
        }
        true
    });
    assert!(violated * 5 > total && proved * 5 > total, "{violated} violated and {proved} proved of {total}");
}

#[test]
fn monitors_and_the_trace_checker_agree_with_unrolling_on_runs_that_end() {
    compare(0..24, false, false, &["bmc -d 12", "smc"]);
}

#[test]
fn monitors_and_the_trace_checker_agree_with_unrolling_on_lassos() {
    compare(100..124, true, false, &["smc"]);
    compare(130..133, true, false, &["bmc -d 36"]);
}

#[test]
fn provers_agree_with_unrolling() {
    compare(200..203, false, false, &["prove", "induct -d 12"]);
    compare(210..212, true, false, &["prove"]);
}

#[test]
fn bounds_on_elapsed_time_agree_with_their_definition() {
    compare(300..324, false, true, &["bmc -d 12", "smc"]);
    compare(330..333, false, true, &["prove"]);
}
