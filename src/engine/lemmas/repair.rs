//! Finds values for free leaves by local search: walk down a broken constraint to an atom, and make that atom right.
//!
//! It is far cheaper than a solver and gives more varied answers, but its failure says nothing.

use fastrand::Rng;

use super::valuation::Valuation;
use crate::ir::{Number, Op, Relation, Sort, Term, Value, Var, Word};

/// Random values, of the kind that the model compares with.
pub(super) struct Dice {
    pub rng: Rng,
    constants: Vec<Number>,
}

impl Dice {
    pub fn new(constants: impl IntoIterator<Item = Number>) -> Dice {
        Dice { rng: Rng::with_seed(1), constants: constants.into_iter().chain([Number::ONE]).collect() }
    }

    fn constant(&mut self) -> Number {
        self.constants[self.rng.usize(..self.constants.len())].clone()
    }

    /// A positive distance.
    fn slack(&mut self, sort: Sort) -> Number {
        let scale = if self.rng.bool() { self.constant().abs() } else { Number::ZERO };
        let scale = if scale.is_zero() { Number::ONE } else { scale };
        let slack = scale * Number::from(self.rng.i32(1..=8)) / Number::from(if self.rng.bool() { 4 } else { 32 });
        if sort == Sort::Real { slack } else { slack.ceil() }
    }

    pub fn value(&mut self, var: Var) -> Value {
        match var.sort() {
            Sort::Bool => self.rng.bool().into(),
            Sort::Enum(sort) => Value::Enum(sort, self.rng.usize(..sort.elements().len().max(1))),
            Sort::Int | Sort::Real | Sort::Opaque(_) => self.number(var).into(),
            Sort::Bits(width) => self.word(width).into(),
            _ => var.any_value(),
        }
    }

    /// Small numbers and single flags are what programs most often test for.
    fn word(&mut self, width: u32) -> Word {
        let kinds = [self.rng.i128(-1..6).cast_unsigned(), 1 << self.rng.u32(..width), self.rng.u128(..)];
        Word::new(width, kinds[self.rng.usize(..kinds.len())])
    }

    fn number(&mut self, var: Var) -> Number {
        if let (Some(low), Some(count @ 1..=256)) = (&var.range().low, var.value_count().and_then(|n| n.to_usize())) {
            return low + Number::from(self.rng.usize(..count));
        }
        let number = match self.rng.u8(..4) {
            0 => self.constant(),
            1 => self.constant() + self.slack(var.sort()),
            2 => self.constant() - self.slack(var.sort()),
            _ => self.rng.i32(-1..6).into(),
        };
        var.range().clamp(if var.sort() == Sort::Real { number } else { number.floor() })
    }
}

pub(super) struct Repair<'a> {
    valuation: &'a mut Valuation,
    dice: &'a mut Dice,
    /// How many more terms may be looked at.
    effort: usize,
}

impl Repair<'_> {
    /// Whether the free leaves now satisfy every constraint.
    pub fn solve(valuation: &mut Valuation, dice: &mut Dice, constraints: &[Term], effort: usize) -> bool {
        let mut repair = Repair { valuation, dice, effort };
        let (mut at, mut satisfied) = (0, 0);
        while satisfied < constraints.len() {
            if repair.valuation.holds(constraints[at]) {
                (at, satisfied) = ((at + 1) % constraints.len(), satisfied + 1);
            } else if repair.flip(constraints[at]) {
                satisfied = 0;
            } else {
                return false;
            }
        }
        true
    }

    fn may_change(&mut self, term: Term) -> bool {
        self.effort = self.effort.saturating_sub(1);
        self.effort > 0 && self.valuation.is_open(term)
    }

    /// Changes one leaf, in a way that helps to give `formula` the other truth value.
    fn flip(&mut self, formula: Term) -> bool {
        if !self.may_change(formula) {
            return false;
        }
        let (truth, args) = (self.valuation.holds(formula), formula.args());
        match formula.op() {
            Op::Not => self.flip(args[0]),
            Op::And | Op::Or if truth == (*formula.op() == Op::Or) => {
                let deciding: Vec<Term> = args.iter().copied().filter(|a| self.valuation.holds(*a) == truth).collect();
                deciding.iter().all(|arg| self.valuation.is_open(*arg))
                    && self.first_of(&deciding, |repair, at| repair.flip(deciding[at]))
            }
            Op::And | Op::Or => {
                // Picking a next value keeps the command; picking another command starts over.
                let keep_command = self.dice.rng.u8(..8) != 0;
                (keep_command && self.first_of(args, |repair, at| args[at].has_next() && repair.flip(args[at])))
                    || self.first_of(args, |repair, at| repair.flip(args[at]))
            }
            Op::Eq => self.first_of(args, |repair, at| {
                let other = repair.valuation.value(args[1 - at]).clone();
                if truth { repair.disturb(args[at]) } else { repair.set(args[at], other) }
            }),
            Op::Compare(Relation::Equal, _) if truth => self.disturb(args[0]),
            Op::Compare(relation, bound) => {
                let on_bound = *relation == Relation::Equal
                    || (truth == (*relation == Relation::Less) && self.dice.rng.u8(..3) == 0);
                let slack = if on_bound { Number::ZERO } else { self.dice.slack(args[0].sort()) };
                self.set(args[0], if truth { bound + slack } else { bound - slack }.into())
            }
            _ => self.set_directly(formula, (!truth).into()),
        }
    }

    /// Tries the positions of `args`, from a random one on, until one succeeds.
    fn first_of(&mut self, args: &[Term], mut attempt: impl FnMut(&mut Self, usize) -> bool) -> bool {
        let start = self.dice.rng.usize(..args.len().max(1));
        (start..args.len()).chain(0..start).any(|at| attempt(self, at))
    }

    fn set(&mut self, term: Term, value: Value) -> bool {
        if term.sort() == Sort::Bool {
            self.flip(term)
        } else {
            self.may_change(term) && self.set_directly(term, value)
        }
    }

    fn set_directly(&mut self, term: Term, value: Value) -> bool {
        let args = term.args();
        match (term.op(), &value) {
            (Op::Var(var) | Op::Next(var), _) => match self.valuation.function(term) {
                Some(function) => self.set(function, value),
                None => {
                    let value = if var.admits_value(&value) { value } else { self.dice.value(*var) };
                    self.valuation.choose(term, value);
                    true
                }
            },
            (Op::Ite, _) => {
                let branch = if self.valuation.holds(args[0]) { args[1] } else { args[2] };
                self.set(branch, value) || self.flip(args[0])
            }
            (Op::Sum { coefficients, .. }, Value::Number(wanted)) => {
                let missing = wanted - self.valuation.number(term);
                self.first_of(args, |repair, at| {
                    let wanted = repair.valuation.number(args[at]) + &missing / &coefficients[at];
                    repair.set(args[at], wanted.into())
                })
            }
            _ => self.disturb(term),
        }
    }

    /// Gives a random value to some free leaf that `term` reads.
    fn disturb(&mut self, term: Term) -> bool {
        self.may_change(term)
            && match (term.op(), self.valuation.function(term)) {
                (_, Some(function)) => self.disturb(function),
                (Op::Var(var) | Op::Next(var), None) => {
                    self.valuation.choose(term, self.dice.value(*var));
                    true
                }
                _ => self.first_of(term.args(), |repair, at| repair.disturb(term.args()[at])),
            }
    }
}
