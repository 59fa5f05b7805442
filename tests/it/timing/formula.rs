//! Random formulas with bounded and past operators, and their meaning on one run, state by state.
//!
//! It shares nothing with saltus: a bound is a loop here, not a timer or a range.

use std::fmt;

use fastrand::Rng;

/// On a lasso, more steps than any formula here needs to become periodic.
const HORIZON: usize = 36;

pub enum Formula {
    Signal(usize),
    Not(Box<Formula>),
    And(Box<Formula>, Box<Formula>),
    Or(Box<Formula>, Box<Formula>),
    Iff(Box<Formula>, Box<Formula>),
    /// The bounds of `X`, `Y` and `Z` are equal.
    Temporal {
        letter: char,
        bounds: Option<(usize, usize)>,
        clocked: bool,
        operands: Vec<Formula>,
    },
}

#[derive(Clone)]
pub struct Letter {
    pub signals: [bool; 2],
    pub time: i32,
}

pub struct Word<'a> {
    pub letters: &'a [Letter],
    pub loop_start: Option<usize>,
}

impl Formula {
    pub fn random(rng: &mut Rng, depth: usize, clocked: bool) -> Formula {
        let part = |rng: &mut Rng| {
            let depth = if rng.u8(..4) == 0 { 0 } else { depth - 1 };
            Formula::random(rng, depth, clocked)
        };
        match if depth == 0 { rng.u8(..2) } else { rng.u8(2..18) } {
            0 => Formula::Signal(rng.usize(..2)),
            1 => Formula::Not(Formula::Signal(rng.usize(..2)).into()),
            2 => Formula::Not(part(rng).into()),
            3 | 4 => Formula::And(part(rng).into(), part(rng).into()),
            5 | 6 => Formula::Or(part(rng).into(), part(rng).into()),
            7 => Formula::Iff(part(rng).into(), Formula::Signal(rng.usize(..2)).into()),
            _ => {
                let letter = char::from(b"XGFUYZHOS"[rng.usize(..9)]);
                let clocked = clocked && !"YZ".contains(letter) && rng.u8(..4) > 0;
                let low = if clocked && "HOS".contains(letter) || rng.u8(..3) == 0 { 0 } else { rng.usize(1..4) };
                let high = if "XYZ".contains(letter) { low } else { low + rng.usize(..4) };
                let bounds = (clocked || rng.u8(..5) > 0).then_some((low, high));
                let operands = (0..1 + usize::from("US".contains(letter))).map(|_| part(rng)).collect();
                Formula::Temporal { letter, bounds, clocked, operands }
            }
        }
    }

    /// `G(p OR F[0, n](q))` or `G(X[m](f) OR F[0, n](q))`, the common shapes that have monitors of their own.
    pub fn response(rng: &mut Rng) -> Formula {
        let over =
            |letter, bounds, operand| Formula::Temporal { letter, bounds, clocked: false, operands: vec![operand] };
        let steps = rng.usize(1..4);
        let delay = [0, steps, rng.usize(..5)][rng.usize(..3)];
        let excuse = over('X', Some((delay, delay)), Formula::random(rng, usize::from(delay > 0), false));
        let answer = over('F', Some((0, steps)), Formula::random(rng, 0, false));
        over('G', None, Formula::Or(excuse.into(), answer.into()))
    }

    /// Whether the word shows that the formula has the value `truth` at `at`.
    pub fn shown(&self, word: &Word, at: usize, truth: bool) -> bool {
        let Some(state) = word.letter(at) else { return false };
        let is = |formula: &Formula, truth| formula.shown(word, at, truth);
        match self {
            Formula::Signal(signal) => state.signals[*signal] == truth,
            Formula::Not(inner) => is(inner, !truth),
            Formula::And(p, q) => join(truth, is(p, truth), || is(q, truth)),
            Formula::Or(p, q) => join(!truth, is(p, truth), || is(q, truth)),
            Formula::Iff(p, q) => (is(p, true) && is(q, truth)) || (is(p, false) && is(q, !truth)),
            Formula::Temporal { letter, bounds, clocked, operands } => {
                let bounds = bounds.or("XYZ".contains(*letter).then_some((1, 1)));
                let path = word.path(at, *letter, bounds, *clocked);
                // G, H and Z are the duals of F, O and Y.
                let seeks = truth != "GHZ".contains(*letter);
                let (left, right) = (operands.first().filter(|_| operands.len() == 2), &operands[operands.len() - 1]);
                let passes = |step| left.map_or(seeks, |left| left.shown(word, step, truth));
                path.steps.iter().rfold(!seeks && path.is_whole, |later, &(step, in_window)| {
                    let here = if in_window { right.shown(word, step, truth) } else { !seeks };
                    join(!seeks, here, || join(seeks, later, || passes(step)))
                })
            }
        }
    }
}

fn join(needs_both: bool, first: bool, second: impl FnOnce() -> bool) -> bool {
    if needs_both { first && second() } else { first || second() }
}

/// The steps that an operator looks at, nearest first, and whether each is in its window.
struct Path {
    steps: Vec<(usize, bool)>,
    /// The end of the run does not cut the window short.
    is_whole: bool,
}

impl Word<'_> {
    fn letter(&self, at: usize) -> Option<&Letter> {
        let wrapped = |start: usize| &self.letters[start + (at - start) % (self.letters.len() - start)];
        self.letters.get(at).or_else(|| self.loop_start.map(wrapped))
    }

    fn path(&self, at: usize, letter: char, bounds: Option<(usize, usize)>, clocked: bool) -> Path {
        let back = "YZHOS".contains(letter);
        let (low, high) = bounds.unwrap_or((0, if back { at } else { HORIZON }));
        let mut steps: Vec<(usize, bool)> = Vec::new();
        for distance in 0.. {
            let was_open = steps.last().is_some_and(|last| last.1);
            if (back && distance > at) || (!clocked && distance > high) || (letter == 'X' && was_open) {
                break;
            }
            let step = if back { at - distance } else { at + distance };
            let Some(state) = self.letter(step) else { return Path { steps, is_whole: false } };
            let time = (state.time - self.letter(at).unwrap().time) * if back { -1 } else { 1 };
            let gain = if clocked { time } else { distance as i32 };
            if was_open && gain > high as i32 {
                break;
            }
            steps.push((step, was_open || gain >= low as i32));
        }
        Path { steps, is_whole: true }
    }
}

impl fmt::Display for Formula {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Formula::Signal(signal) => f.write_str(["a", "b"][*signal]),
            Formula::Not(inner) => write!(f, "(NOT {inner})"),
            Formula::And(p, q) => write!(f, "({p} AND {q})"),
            Formula::Or(p, q) => write!(f, "({p} OR {q})"),
            Formula::Iff(p, q) => write!(f, "({p} <=> {q})"),
            Formula::Temporal { letter, bounds, clocked, operands } => {
                let clock = if *clocked { ", now" } else { "" };
                let bounds = match bounds {
                    None => String::new(),
                    Some((delay, _)) if "XYZ".contains(*letter) => format!("[{delay}{clock}]"),
                    Some((low, high)) => format!("[{low}, {high}{clock}]"),
                };
                let operands: Vec<String> = operands.iter().map(Formula::to_string).collect();
                write!(f, "{letter}{bounds}({})", operands.join(", "))
            }
        }
    }
}
