//! From a sequence of single states to a trace, with the choices that the BDDs have quantified away.

use super::{Model, Space, finite};
use crate::ir::{Action, Evaluator, Role, State, Term, Trace, Value, Var};
use crate::solver::bits::{Algebra, Bits, Blaster};
use crate::solver::cudd::{Bdd, Exhausted, Manager};

impl Model {
    /// Each of `states` is a set of one state: the first initial, and the others each a successor of the one before.
    /// If they are not, the choices are arbitrary and the trace will not replay.
    pub fn trace(&self, states: &[Bdd], loop_start: Option<usize>) -> Result<Trace, Exhausted> {
        let (space, system) = (&*self.space, &*self.system);
        let mut blaster = Blaster::new(space.manager.clone());
        let choices: Vec<Var> = system.with_role(Role::Choice).collect();
        let domains = finite::domains(system);
        for var in &choices {
            space.declare(*var, &domains[var], false)?;
            let slot = space.slot(*var);
            blaster.bind(Term::var(*var), slot.domain.spelt_by(space.row(&slot, false)));
        }
        let well_spelt = space.manager.all(&Vec::from_iter(choices.iter().map(|var| space.well_spelt(*var, false))));

        let mut states = states.iter().map(|state| self.valuation(state)).collect::<Result<Vec<_>, _>>()?;
        for at in 0..states.len() {
            space.manager.check()?;
            let (current, next) = (&states[at], states.get(at + 1));
            let mut allowed = well_spelt.clone();
            if !choices.is_empty() {
                blaster.forget();
                for (state, read) in [(Some(current), Term::var as fn(Var) -> Term), (next, Term::next)] {
                    for (var, value) in
                        state.into_iter().flatten().filter(|(_, value)| !matches!(value, Value::Array(_)))
                    {
                        blaster.bind(read(*var), Bits::constant(&space.manager, value));
                    }
                }
                if at == 0 {
                    allowed =
                        &allowed & &Explainer { space, blaster: &mut blaster, step: None }.choices(&system.init).0;
                }
                if let Some(next) = next {
                    let mut explainer = Explainer { space, blaster: &mut blaster, step: Some((current, next)) };
                    allowed = &allowed & &explainer.choices(&system.step).0;
                }
            }
            let solution = allowed.pick()?.unwrap_or_else(|| vec![false; space.manager.pair_count()]);
            states[at].extend(choices.iter().map(|var| (*var, space.value(*var, &solution))));
        }
        Ok(Trace { states, loop_start, ..Trace::default() })
    }

    fn valuation(&self, single: &Bdd) -> Result<State, Exhausted> {
        let solution = single.pick()?.expect("a state of a run is not empty");
        let vars = self.system.state_vars().chain(self.system.with_role(Role::Constant));
        let mut state: State = vars
            .map(|var| (var, self.fixed.get(&var).cloned().unwrap_or_else(|| self.space.value(var, &solution))))
            .collect();
        let mut evaluator = Evaluator::new(&state, None);
        let mut defined = Vec::new();
        for (var, definition) in self.system.definitions() {
            let value = evaluator.value(definition).unwrap_or_else(|_| var.any_value());
            evaluator.bind(Term::var(var), value.clone());
            defined.push((var, value));
        }
        state.extend(defined);
        Ok(state)
    }
}

/// Finds the choices for one step, or for the initialisation. The blaster has the states as constants.
struct Explainer<'a> {
    space: &'a Space,
    blaster: &'a mut Blaster<Manager>,
    step: Option<(&'a State, &'a State)>,
}

impl Explainer<'_> {
    /// The choices under which the action makes all the changes that it can make, and the variables so changed.
    fn choices(&mut self, action: &Action) -> (Bdd, Vec<Var>) {
        let manager = &self.space.manager;
        match action {
            Action::Command(command) => {
                let target = if self.step.is_some() { Term::next } else { Term::var };
                let mut allowed = self.blaster.formula(command.guard);
                for (var, value) in command.updates.iter().filter_map(|update| Some((update.var, update.value?))) {
                    if allowed.as_constant() != Some(false) {
                        allowed = &allowed & &self.blaster.equal(target(var), value);
                    }
                }
                let changes = |var: &Var| self.step.is_some_and(|(current, next)| current[var] != next[var]);
                let changed = command.updates.iter().map(|update| update.var).filter(changes).collect();
                (&allowed & &self.blaster.formula(command.relation), changed)
            }
            Action::All(parts) => {
                let (allowed, changed): (Vec<_>, Vec<_>) = parts.iter().map(|part| self.choices(part)).unzip();
                (manager.all(&allowed), changed.concat())
            }
            Action::OneOf { selector, options } => {
                let options: Vec<_> = options.iter().map(|option| self.choices(option)).collect();
                let mut changed: Vec<Var> = options.iter().flat_map(|(_, changed)| changed).copied().collect();
                changed.sort();
                changed.dedup();
                let mut allowed = manager.constant(false);
                for (position, (own, own_changed)) in options.iter().enumerate() {
                    if own_changed.len() == changed.len() && own.as_constant() != Some(false) {
                        allowed = &allowed | &(own & &self.blaster.equal(Term::var(*selector), Term::number(position)));
                    }
                }
                (allowed, changed)
            }
        }
    }
}
