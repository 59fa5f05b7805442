//! The INITIALIZATION or TRANSITION of one base module, as the options of a choice.
//!
//! ELSE negates the other guards as they are written: a command whose assignments are impossible still disables it.

use super::assignment::Effects;
use super::value::{Env, Value};
use super::{Fallible, Lowerer};
use crate::diagnostic::{Diagnostic, Span};
use crate::frontend::sal::tree::{self, LocalId, Rules};
use crate::ir::{Action, Command, Hazard, Origin, Role, System, Term, Visit};

/// A multi-command with more indices than this is one command whose index is chosen in each step.
const MAX_EXPANDED: usize = 4096;
const STEPS_A_COMMAND: usize = 20;

#[derive(Clone, Copy)]
pub struct Section<'s> {
    pub rules: &'s Rules,
    pub env: &'s Env,
    /// It is the TRANSITION.
    pub primed: bool,
    /// The base module, as traces name it.
    pub owner: &'s str,
}

/// One command of a multi-command.
#[derive(Clone)]
struct Instance {
    env: Env,
    indices: Vec<(String, Term)>,
    /// The indices lie in their types.
    belongs: Term,
    /// Some index is a variable of the step.
    is_chosen: bool,
}

/// A command whose assignments have not been joined with the definitions outside the brackets.
struct Draft {
    origin: Option<Origin>,
    guard: Term,
    guard_hazards: Vec<Hazard>,
    effects: Effects,
    hazards: Vec<Hazard>,
    visits: Vec<Visit>,
}

impl Lowerer<'_> {
    pub(super) fn options(&mut self, section: Section, system: &mut System) -> Fallible<Vec<Action>> {
        let Section { rules, env, primed, .. } = section;
        let mut outside = Effects::default();
        let ((), hazards, visits) =
            self.observing(|this| this.effects(&rules.definitions, env, primed, &mut outside))?;
        let mut drafts = self.drafts(section, system)?;
        let overlaps = |draft: &Draft| draft.effects.writes.keys().any(|var| outside.writes.contains_key(var));
        let merged = drafts.iter().any(overlaps);
        if merged {
            for draft in &mut drafts {
                self.quietly(|this| this.effects(&rules.definitions, env, primed, &mut draft.effects))?;
                draft.hazards.extend(hazards.iter().cloned());
                draft.visits.extend_from_slice(&visits);
            }
        }
        let commands =
            drafts.into_iter().map(|draft| self.finish(draft, primed, system)).collect::<Fallible<Vec<_>>>()?;
        if merged || rules.definitions.is_empty() && !rules.commands.is_empty() {
            return Ok(commands);
        }
        if rules.definitions.is_empty() {
            return Ok(vec![Action::default()]);
        }
        let always = Draft {
            origin: None,
            guard: Term::bool(true),
            guard_hazards: Vec::new(),
            effects: outside,
            hazards,
            visits,
        };
        let always = self.finish(always, primed, system)?;
        Ok(vec![if rules.commands.is_empty() { always } else { Action::All(vec![always, Action::one_of(commands)]) }])
    }

    fn drafts(&mut self, section: Section, system: &mut System) -> Fallible<Vec<Draft>> {
        let Section { rules, env, primed, .. } = section;
        let has_else = rules.commands.iter().any(|command| command.guard.is_none());
        let (guarded, otherwise): (Vec<_>, Vec<_>) = rules.commands.iter().partition(|command| command.guard.is_some());
        let (mut drafts, mut enabled) = (Vec::new(), Vec::new());
        for command in guarded.into_iter().chain(otherwise) {
            let whole = Instance { env: env.clone(), indices: Vec::new(), belongs: Term::bool(true), is_chosen: false };
            let mut instances = Vec::new();
            self.instances_of(&command.indices, whole, system, &mut instances)?;
            let is_chosen = instances.iter().any(|instance| instance.is_chosen);
            for instance in instances {
                let evaluate = |this: &mut Self| match &command.guard {
                    Some(guard) => {
                        Ok(instance.belongs & this.when(|| instance.belongs, |this| this.term(guard, &instance.env))?)
                    }
                    None => Ok(Term::all(enabled.iter().map(|guard: &Term| !*guard))),
                };
                let (guard, guard_hazards, visits) = self.observing(evaluate)?;
                let visits = self.guard_visits(command, (instance.belongs, guard), visits, primed, system);
                if !is_chosen {
                    enabled.push(guard);
                }
                if guard.is_false() {
                    self.look_behind_guard(command, &instance.env, primed);
                }
                if guard.is_false() && guard_hazards.is_empty() && !command.indices.is_empty() {
                    continue;
                }
                let mut draft = self.draft(command, instance, (guard, guard_hazards), section)?;
                draft.visits.extend(visits);
                drafts.push(draft);
            }
            if let Some(guard) = command.guard.as_ref().filter(|_| is_chosen && has_else) {
                let mut holds = |this: &mut Self, env: &Env| this.term(guard, env);
                enabled.push(self.quietly(|this| this.quantify_all(&command.indices, env, false, &mut holds))?);
            }
        }
        Ok(drafts)
    }

    fn draft(
        &mut self,
        command: &tree::Command,
        instance: Instance,
        (guard, guard_hazards): (Term, Vec<Hazard>),
        Section { primed, owner, .. }: Section,
    ) -> Fallible<Draft> {
        self.spend(STEPS_A_COMMAND)?;
        let mut effects = Effects::default();
        let assignments = if guard.is_false() { &[] } else { &command.assignments[..] };
        self.known.push(guard);
        let ((), hazards, visits) =
            self.observing(|this| this.effects(assignments, &instance.env, primed, &mut effects))?;
        self.known.pop();
        let label = command.label.as_ref().map(|label| label.to_string());
        let origin = Origin { owner: owner.to_string(), label, indices: instance.indices, span: command.span };
        Ok(Draft { origin: Some(origin), guard, guard_hazards, effects, hazards, visits })
    }

    fn instances_of(
        &mut self,
        indices: &[LocalId],
        outer: Instance,
        system: &mut System,
        instances: &mut Vec<Instance>,
    ) -> Fallible<()> {
        let Some((first, rest)) = indices.split_first() else {
            instances.push(outer);
            return self.spend(STEPS_A_COMMAND);
        };
        let local = &self.tables[*first];
        self.place = local.name.span;
        let domain = self.domain(&local.ty, &outer.env)?;
        let with = |value: &Value, belongs: Term| {
            let mut inner = outer.clone();
            inner.env = outer.env.with(*first, value.clone());
            inner.indices.extend(value.scalars().into_iter().map(|term| (local.name.name.to_string(), term)));
            inner.belongs = outer.belongs & belongs;
            inner
        };
        if self.size(&domain)?.is_some_and(|size| size <= MAX_EXPANDED)
            && let Some(listing) = self.listing(&domain)?
        {
            return listing
                .entries()
                .try_for_each(|(value, belongs)| self.instances_of(rest, with(value, belongs), system, instances));
        }
        let chosen = self.free(&domain, &local.name.name, false, None)?;
        chosen.vars().into_iter().for_each(|var| system.declare(var, Role::Choice, Some(local.name.span)));
        self.instances_of(rest, Instance { is_chosen: true, ..with(&chosen.value, chosen.typed) }, system, instances)
    }

    fn finish(&mut self, draft: Draft, primed: bool, system: &System) -> Fallible<Action> {
        let Draft { origin, guard, guard_hazards, effects, hazards, visits } = draft;
        let (updates, relation) = effects.resolve(primed, &system.types);
        let span = origin.as_ref().map_or(self.place, |origin| origin.span);
        timeless(guard, span)?;
        timeless(relation, span)?;
        for update in &updates {
            update.value.map_or(Ok(()), |value| timeless(value, update.span.unwrap_or(span)))?;
        }
        Ok(Action::Command(Command { origin, guard, updates, relation, guard_hazards, hazards, visits }))
    }
}

pub fn timeless(term: Term, span: Span) -> Fallible<()> {
    match term.is_temporal() {
        true => Err(Diagnostic::error(span, "a temporal operator has a meaning only in an assertion").into()),
        false => Ok(()),
    }
}
