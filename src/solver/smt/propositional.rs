//! Purely Boolean queries on CaDiCaL. It starts more slowly than Yices, and is several times faster on hard ones.
//!
//! The encoder has already turned a finite model's values into Booleans, so this only writes the gates as clauses.

use crate::ir::Map;
use crate::solver::yices::{Expr, Gate, Model, Yices};
use crate::solver::{Deadline, Stop};

struct Timer(Deadline);

impl cadical::Callbacks for Timer {
    fn terminate(&mut self) -> bool {
        self.0.check().is_err()
    }
}

pub(super) struct Propositional {
    yices: Yices,
    sat: cadical::Solver<Timer>,
    literals: Map<Expr, i32>,
    unknowns: Vec<(Expr, i32)>,
    variables: i32,
    /// How many of the axioms, and of the lasting assertions, it has been given.
    sent: [usize; 2],
}

impl Propositional {
    pub fn new(yices: Yices) -> Propositional {
        let mut sat = cadical::Solver::new();
        sat.add_clause([1]);
        let literals = Map::from_iter([(Expr::TRUE, 1)]);
        Propositional { yices, sat, literals, unknowns: Vec::new(), variables: 1, sent: [0; 2] }
    }

    /// Each list of `facts` only ever grows.
    pub fn check(&mut self, facts: [&[Expr]; 2], assumed: &[Expr], deadline: Deadline) -> Result<bool, Stop> {
        for (list, facts) in facts.into_iter().enumerate() {
            let sent = std::mem::replace(&mut self.sent[list], facts.len());
            facts[sent..].iter().for_each(|fact| self.assert(*fact));
        }
        let assumptions: Vec<i32> = assumed.iter().map(|formula| self.literal(*formula)).collect();
        self.sat.set_callbacks(Some(Timer(deadline)));
        self.sat.solve_with(assumptions).ok_or(Stop::OutOfTime)
    }

    /// After `check` said no: whether this assumption is in the core.
    pub fn needs(&mut self, assumption: Expr) -> bool {
        let literal = self.literal(assumption);
        self.sat.failed(literal)
    }

    pub fn model(&self) -> Model {
        let value = |(unknown, literal): &(Expr, i32)| (*unknown, self.sat.value(*literal) == Some(true));
        Model::of_booleans(&self.yices, self.unknowns.iter().map(value))
    }

    fn assert(&mut self, formula: Expr) {
        match (self.yices.gate(formula.positive()), formula == formula.positive()) {
            (Gate::Or(inputs), true) => {
                let clause: Vec<i32> = inputs.into_iter().map(|input| self.literal(input)).collect();
                self.sat.add_clause(clause);
            }
            (Gate::Or(inputs), false) => inputs.into_iter().for_each(|input| self.assert(!input)),
            _ => {
                let literal = self.literal(formula);
                self.sat.add_clause([literal]);
            }
        }
    }

    fn fresh(&mut self) -> i32 {
        self.variables += 1;
        self.variables
    }

    fn literal(&mut self, formula: Expr) -> i32 {
        if formula != formula.positive() {
            return -self.literal(!formula);
        }
        if let Some(literal) = self.literals.get(&formula) {
            return *literal;
        }
        let output = match self.yices.gate(formula) {
            Gate::Unknown => {
                let literal = self.fresh();
                self.unknowns.push((formula, literal));
                literal
            }
            Gate::Or(inputs) => {
                let inputs: Vec<i32> = inputs.into_iter().map(|input| self.literal(input)).collect();
                let output = self.fresh();
                inputs.iter().for_each(|input| self.sat.add_clause([output, -input]));
                self.sat.add_clause(inputs.into_iter().chain([-output]));
                output
            }
            Gate::Ite(parts) => {
                let ([condition, then, otherwise], output) = (parts.map(|part| self.literal(part)), self.fresh());
                for (taken, branch) in [(condition, then), (-condition, otherwise)] {
                    self.sat.add_clause([-taken, -branch, output]);
                    self.sat.add_clause([-taken, branch, -output]);
                }
                output
            }
        };
        self.literals.insert(formula, output);
        output
    }
}
