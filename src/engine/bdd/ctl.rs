//! CTL, by fixpoints within the reachable states. Each `A` operator is the dual of an `E` one, so in a dead end
//! every `AX` holds and no `EG` does.

use super::fixpoint::endless;
use super::paths::{Direction, Layers, Run, lasso};
use super::reach::Reach;
use super::{Finding, Smc};
use crate::ir::{Map, Modality, Op, Path, Term};
use crate::solver::cudd::{Bdd, Exhausted};
use crate::solver::symbolic::Model;

impl Smc {
    pub(super) fn ctl(&mut self, formula: Term) -> Result<Finding, Exhausted> {
        let reached = self.reached()?;
        let model = &*self.model;
        let mut labels = Labels { model, reached, known: Map::default() };
        let wrong = model.initial().without(&labels.states(formula, true, model.initial())?);
        if wrong.is_empty()? {
            return Ok(Finding::Holds);
        }
        let run = labels.witness(formula, false, &wrong)?;
        Ok(Finding::Refuted(model.trace(&run.states, run.loop_start)?))
    }
}

struct Labels<'a> {
    model: &'a Model,
    reached: Bdd,
    /// Where each formula holds, and the states for which that is exact.
    known: Map<Term, (Bdd, Bdd)>,
}

impl Labels<'_> {
    /// A set of reachable states that agrees, on `asked`, with those where the formula has the value `truth`.
    fn states(&mut self, formula: Term, truth: bool, asked: &Bdd) -> Result<Bdd, Exhausted> {
        let holds = match self.known.get(&formula) {
            Some((holds, exact)) if asked.implies(exact)? => holds.clone(),
            _ => {
                let holds = self.label(formula, asked)?;
                self.known.insert(formula, (holds.clone(), asked.clone()));
                holds
            }
        };
        Ok(if truth { holds } else { self.reached.without(&holds) })
    }

    fn everywhere(&mut self, formula: Term, truth: bool) -> Result<Bdd, Exhausted> {
        self.states(formula, truth, &self.reached.clone())
    }

    fn label(&mut self, formula: Term, asked: &Bdd) -> Result<Bdd, Exhausted> {
        let args = formula.args();
        Ok(match formula.op() {
            _ if !formula.is_temporal() => &self.reached & &self.model.space().formula(formula),
            Op::Not => self.states(args[0], false, asked)?,
            Op::And | Op::Or => {
                let is_and = *formula.op() == Op::And;
                let mut all = self.reached.clone();
                for arg in args {
                    all = &all & &self.states(*arg, is_and, asked)?;
                }
                if is_and { all } else { self.reached.without(&all) }
            }
            Op::Temporal(path, modality) => {
                let truth = *path == Path::Exists;
                let shown = if *modality == Modality::Next {
                    self.model.preimage(&self.everywhere(args[0], truth)?, &self.reached)
                } else {
                    self.until(formula, truth, asked)?
                };
                if truth { shown } else { self.reached.without(&shown) }
            }
            _ => self.states(by_cases(formula), true, asked)?,
        })
    }

    /// Where some run gives the formula the value `truth`. The search ends once it has all of `asked`.
    fn until(&mut self, formula: Term, truth: bool, asked: &Bdd) -> Result<Bdd, Exhausted> {
        let until = formula.as_until(truth);
        let (meanwhile, mut goal) = (self.everywhere(until.meanwhile, true)?, self.everywhere(until.goal, true)?);
        if !until.strong {
            goal = &goal | &endless(self.model, Direction::Backward, meanwhile.clone())?;
        }
        let mut reach = Reach::new(Direction::Backward, goal, meanwhile);
        while reach.closed.is_none() && !asked.implies(&reach.found())? {
            reach.advance(self.model)?;
        }
        Ok(reach.found())
    }

    /// A run from a state of `start`, where the formula has the value `truth`, that shows why as far as one run can.
    fn witness(&mut self, formula: Term, truth: bool, start: &Bdd) -> Result<Run, Exhausted> {
        let args = formula.args();
        match formula.op() {
            _ if !formula.is_temporal() => {}
            Op::Not => return self.witness(args[0], !truth, start),
            Op::And | Op::Or => {
                let mut longest = None::<Run>;
                for arg in args {
                    let cause = start & &self.states(*arg, truth, start)?;
                    if !cause.is_empty()? {
                        let run = self.witness(*arg, truth, &cause)?;
                        if (*formula.op() == Op::And) != truth {
                            return Ok(run);
                        }
                        longest = longest.filter(|longest| longest.states.len() >= run.states.len()).or(Some(run));
                    }
                }
                return Ok(longest.expect("an operand decides"));
            }
            Op::Temporal(path, _) if (*path == Path::Exists) != truth => {}
            Op::Temporal(_, Modality::Next) => {
                let first = self.one_of(start)?;
                let successors = &self.model.image(&first) & &self.everywhere(args[0], truth)?;
                let second = self.one_of(&successors)?;
                return self.continued(vec![first, second], args[0], truth);
            }
            Op::Temporal(..) => return self.until_witness(formula, truth, start),
            _ => return self.witness(by_cases(formula), truth, start),
        }
        Ok(vec![self.one_of(start)?].into())
    }

    fn until_witness(&mut self, formula: Term, truth: bool, start: &Bdd) -> Result<Run, Exhausted> {
        let until = formula.as_until(truth);
        let (meanwhile, goal) = (self.everywhere(until.meanwhile, true)?, self.everywhere(until.goal, true)?);
        let mut layers = Layers::new(Direction::Forward, start.clone(), &meanwhile | &goal);
        if let Some(path) = layers.path_to(self.model, &[goal])? {
            return self.continued(path, until.goal, true);
        }
        let hull = endless(self.model, Direction::Backward, meanwhile)?;
        lasso(self.model, &self.one_of(start)?, &hull, &[])
    }

    fn continued(&mut self, path: Vec<Bdd>, formula: Term, truth: bool) -> Result<Run, Exhausted> {
        let rest = self.witness(formula, truth, &path[path.len() - 1])?;
        let mut run = Run::from(path);
        run.extend(rest);
        Ok(run)
    }

    fn one_of(&self, states: &Bdd) -> Result<Bdd, Exhausted> {
        Ok(self.model.one_of(states)?.expect("the labels promised a state"))
    }
}

fn by_cases(formula: Term) -> Term {
    let (condition, then, otherwise) = formula.split_on_temporal();
    (condition & then) | (!condition & otherwise)
}
