//! Conditions under which what holds in the first and the last round of a loop holds in all rounds between.
//!
//! Terms are about the last round, whose counters are variables of their own. In between the counters lie on a line,
//! so a comparison of linear terms is convex: `x /= 5` is not, and must stay on one side. Only the branches and
//! disjuncts that matter must stay put, so a threshold of another mode does not end a loop.

use crate::ir::{Map, Op, Relation, Rewriter, Sort, Term};

type Round = Rewriter<Box<dyn FnMut(Term) -> Option<Term>>>;

/// A counter at the start of three rounds.
pub struct Line {
    pub first: Term,
    pub second: Term,
    /// A variable that is newer than all of the first and second values.
    pub last: Term,
}

pub struct Steady {
    first: Round,
    second: Round,
    keeps: Map<(Term, bool), Term>,
    even: Map<Term, Term>,
}

impl Steady {
    pub fn new<'a>(lines: impl Iterator<Item = &'a Line> + Clone) -> Steady {
        let oldest = lines.clone().map(|line| line.last).min();
        let round = |value: fn(&Line) -> Term| {
            let mut round: Round = Rewriter::new(Box::new(move |term| (Some(term) < oldest).then_some(term)));
            lines.clone().for_each(|line| round.bind(line.last, value(line)));
            round
        };
        let (keeps, even) = Default::default();
        Steady { first: round(|line| line.first), second: round(|line| line.second), keeps, even }
    }

    fn moves(&mut self, term: Term) -> bool {
        self.first.rewrite(term) != term
    }

    fn at_both_ends(&mut self, formula: Term) -> Term {
        self.first.rewrite(formula) & formula
    }

    fn ends_agree(&mut self, term: Term) -> Term {
        self.first.rewrite(term).equals(term)
    }

    /// Implies that `formula` has the value `truth` in every round.
    pub fn keeps(&mut self, formula: Term, truth: bool) -> Term {
        if !self.moves(formula) {
            return formula.negated_if(!truth);
        }
        if let Some(known) = self.keeps.get(&(formula, truth)) {
            return *known;
        }
        let args = formula.args();
        let condition = match formula.op() {
            Op::Not => self.keeps(args[0], !truth),
            op @ (Op::And | Op::Or) => {
                let parts = args.iter().map(|arg| self.keeps(*arg, truth));
                if (*op == Op::And) == truth { Term::all(parts) } else { Term::any(parts) }
            }
            Op::Ite => self.by_cases(args[0], |own, case| own.keeps(args[if case { 1 } else { 2 }], truth)),
            Op::Eq if args[0].sort() == Sort::Bool => {
                self.by_cases(args[0], |own, case| own.keeps(args[1], case == truth))
            }
            Op::Compare(Relation::Equal, bound) if !truth => {
                let bound = Term::number(bound.clone());
                let sides = [args[0].less_than(bound), bound.less_than(args[0])];
                Term::any(sides.map(|side| self.at_both_ends(side))) & self.even(args[0])
            }
            Op::Compare(..) => self.at_both_ends(formula.negated_if(!truth)) & self.even(args[0]),
            Op::Forall(_) => Term::bool(false),
            _ => formula.negated_if(!truth) & self.all_constant(args),
        };
        self.keeps.insert((formula, truth), condition);
        condition
    }

    fn by_cases(&mut self, condition: Term, then: impl Fn(&mut Steady, bool) -> Term) -> Term {
        Term::any([true, false].map(|case| self.keeps(condition, case) & then(self, case)))
    }

    fn all_constant(&mut self, terms: &[Term]) -> Term {
        Term::all(terms.iter().map(|term| self.even(*term) & self.ends_agree(*term)))
    }

    /// Implies that a number is linear in the round, or that any other term is constant.
    pub fn even(&mut self, term: Term) -> Term {
        if term.args().is_empty() || !self.moves(term) {
            return Term::bool(true);
        }
        if let Some(known) = self.even.get(&term) {
            return *known;
        }
        let args = term.args();
        let condition = match term.op() {
            _ if term.sort() == Sort::Bool => self.by_cases(term, |_, _| Term::bool(true)),
            Op::Sum { .. } => Term::all(args.iter().map(|arg| self.even(*arg))),
            Op::Ite => self.by_cases(args[0], |own, case| own.even(args[if case { 1 } else { 2 }])),
            Op::Floor => self.even(args[0]) & self.ends_agree(term),
            Op::Product => {
                self.even(args[0]) & self.even(args[1]) & (self.ends_agree(args[0]) | self.ends_agree(args[1]))
            }
            Op::Div | Op::Mod if args[1].as_number().is_some() => {
                let slope = self.second.rewrite(args[0]) - self.first.rewrite(args[0]);
                let keeps_remainder = slope.rem_euclid(args[1]).equals(Term::number(0));
                self.even(args[0]) & (self.ends_agree(args[0].div_euclid(args[1])) | keeps_remainder)
            }
            _ => self.all_constant(args),
        };
        self.even.insert(term, condition);
        condition
    }
}
