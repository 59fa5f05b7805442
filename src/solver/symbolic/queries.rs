//! Questions about a set of states other than where it leads: its size, what is possible in it, and whether the
//! windows of unspecified values matter there.

use num_bigint::BigUint;

use super::finite;
use super::model::state_conditions;
use super::relation::Alternative;
use super::support::Supports;
use super::{Model, Part};
use crate::ir::{Role, Set, SignalKind, State, Term, Var};
use crate::solver::bits::{Algebra, Domain};
use crate::solver::cudd::{Bdd, Exhausted};

impl Model {
    /// False if the formula reads a variable that this model has fixed to one value.
    pub fn covers(&self, formula: Term) -> bool {
        let is_fixed =
            |at: usize| self.system.variables.get_index(at).is_some_and(|(var, _)| self.fixed.contains_key(var));
        self.fixed.is_empty()
            || formula == self.formula
            || !Supports::new(&self.system).of(formula).ones().any(is_fixed)
    }

    /// The states of `within` where some values of the `free` variables, which are finite, satisfy `formula`.
    pub fn where_possible(&self, formula: Term, free: &[Var], within: &Bdd) -> Result<Bdd, Exhausted> {
        let alternative = Alternative { conjuncts: self.conjuncts(formula, free)?, written: Default::default() };
        Ok(Part::new(&self.space, alternative, &self.state.iter().copied().collect(), &[])?.preimage(within))
    }

    /// Such values for one state.
    pub fn values_for(&self, formula: Term, free: &[Var], single: &Bdd) -> Result<Option<State>, Exhausted> {
        let allowed =
            self.conjuncts(formula, free)?.iter().fold(single.clone(), |allowed, conjunct| &allowed & conjunct);
        Ok(allowed.pick()?.map(|solution| free.iter().map(|var| (*var, self.space.value(*var, &solution))).collect()))
    }

    fn conjuncts(&self, formula: Term, free: &[Var]) -> Result<Vec<Bdd>, Exhausted> {
        let mut conjuncts = Vec::new();
        for var in free.iter().rev() {
            let domain = Domain::of(*var).unwrap_or_else(|| finite::domains(&self.system)[var].clone());
            self.space.declare(*var, &domain, true)?;
            conjuncts.push(self.space.well_spelt(*var, false));
        }
        let spare = finite::infinite(&self.system);
        let others = formula.conjuncts().into_iter().filter(|conjunct| !finite::is_only_about(*conjunct, &spare));
        conjuncts.extend(others.map(|conjunct| self.space.formula(conjunct)));
        Ok(conjuncts)
    }

    /// How many states differ in what the source can name. A constant counts only if the module depends on it.
    pub fn count(&self, states: &Bdd) -> Result<BigUint, Exhausted> {
        let system = &*self.system;
        let variables = system.signals.iter().filter(|signal| signal.kind != SignalKind::Constant);
        let commands = system.init.commands().into_iter().chain(system.step.commands());
        let in_states = state_conditions(system).filter(|condition| condition.has_current());
        let in_module = commands.flat_map(|(_, command)| command.terms()).chain(in_states);
        let (mut named, mut used) = (Set::default(), Set::default());
        Term::walk(variables.flat_map(|signal| signal.shape.terms()), |term| (named.extend(term.as_var()), true).1);
        Term::walk(in_module.chain(system.definitions().map(|(_, value)| value)), |term| {
            (used.extend(term.as_var()), true).1
        });
        named.extend(
            system.with_role(Role::Constant).filter(|var| used.contains(var) && system.variables[var].span.is_some()),
        );
        let vars = self.system.state_vars().chain(self.system.with_role(Role::Constant));
        let (named, hidden): (Vec<Var>, Vec<Var>) =
            vars.filter(|var| !self.fixed.contains_key(var)).partition(|var| named.contains(var));
        states.exists(&self.space.current_cube(self.space.pairs(hidden))).count(&self.space.pairs(named))
    }

    /// Whether the window of an unspecified value may hide an initial state, a step from `reached`, or a value of
    /// `formula` there.
    pub fn inexact(&self, reached: &Bdd, formula: Term) -> Result<bool, Exhausted> {
        let system = &*self.system;
        if finite::windowed(system).next().is_none() {
            return Ok(false);
        }
        let mut taint = finite::taint(system);
        let (in_init, in_step) = (taint.of_action(&system.init), taint.of_action(&system.step));
        let in_state = self.space.formula(Term::any(state_conditions(system).map(|condition| taint.of(condition))));
        // A state that fails a condition for the whole window is in no set, so the conditions are left out here.
        let candidates =
            [self.initialised.clone()].into_iter().chain(self.parts().iter().map(|part| part.image(reached)));
        for candidate in candidates.take_while(|_| in_state.as_constant() != Some(false)) {
            if candidate.meets(&in_state)? {
                return Ok(true);
            }
        }
        Ok(!self.space.formula(in_init).is_empty()?
            || self.inexact_formula(reached, formula)?
            || reached.meets(&self.formula_over_choices(in_step)?)?)
    }

    /// Whether the window may hide a value that `formula` takes in `reached`, or on a step from there.
    pub fn inexact_formula(&self, reached: &Bdd, formula: Term) -> Result<bool, Exhausted> {
        let windowed = finite::windowed(&self.system).next().is_some();
        Ok(windowed && reached.meets(&self.formula_over_choices(finite::taint(&self.system).of(formula))?)?)
    }

    /// Holds where some choices and next values satisfy `formula`, whether or not they make a step.
    pub fn formula_on_steps(&self, formula: Term) -> Result<Bdd, Exhausted> {
        let typed = formula.next_vars().into_iter().filter(|var| !self.space.pairs([*var]).is_empty());
        Ok(typed.fold(self.formula_over_choices(formula)?, |holds, var| &holds & &self.space.well_spelt(var, true)))
    }

    fn formula_over_choices(&self, formula: Term) -> Result<Bdd, Exhausted> {
        let choices: Vec<Var> = formula.current_vars().into_iter().filter(|var| self.system.is_choice(*var)).collect();
        Ok(self.space.manager.all(&self.conjuncts(formula, &choices)?))
    }
}
