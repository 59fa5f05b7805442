//! The places in the source that a test can exercise, and when a run passes each.
//!
//! A place is one site, however many instances, calls or rounds of a loop pass through it. Each of those is a visit.

use std::rc::Rc;

use super::{Decision, OrderedMap, OrderedSet, Role, Stage, System, Term, Var};
use crate::diagnostic::Span;

#[derive(Clone, Debug)]
pub struct Site {
    pub span: Span,
    pub kind: SiteKind,
    /// The code that runs only by way of this site.
    pub body: Option<Span>,
}

#[derive(Clone, Debug)]
pub enum SiteKind {
    Statement,
    /// With what the text at the span does, such as "is true".
    Branch(&'static str),
    Decision(Decision),
    /// A condition that the user asks for.
    Wish,
}

#[derive(Clone, Debug)]
pub struct Visit {
    pub site: Rc<Site>,
    pub reach: Term,
    /// Of the conditions of a decision.
    pub values: Vec<Term>,
}

/// A site with all of its visits. No stage is relaxed here: only real runs count.
#[derive(Clone, Debug)]
pub struct Point {
    pub site: Rc<Site>,
    pub visits: Vec<(Stage, Visit)>,
}

/// Something that happens in a run: in its initialisation, in one of its states or on one of its steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Event {
    pub initial: Term,
    pub state: Term,
    pub step: Term,
}

impl Event {
    pub fn map(self, mut change: impl FnMut(Term) -> Term) -> Event {
        Event { initial: change(self.initial), state: change(self.state), step: change(self.step) }
    }
}

impl Visit {
    pub fn new(span: Span, kind: SiteKind, body: Option<Span>, reach: Term) -> Visit {
        Visit { site: Rc::new(Site { span, kind, body }), reach, values: Vec::new() }
    }

    pub fn only_if(&self, condition: Term) -> Visit {
        Visit { reach: condition & self.reach, ..self.clone() }
    }

    pub fn terms(&self) -> impl Iterator<Item = Term> {
        self.values.iter().copied().chain([self.reach])
    }
}

impl Site {
    /// Tells sites apart, and orders them as the source does.
    pub fn key(&self) -> impl Ord + std::hash::Hash + use<> {
        let (rank, what, conditions) = match &self.kind {
            SiteKind::Statement | SiteKind::Wish => (0, "", 0),
            SiteKind::Branch(what) => (1, *what, 0),
            SiteKind::Decision(decision) => (2, "", decision.conditions.len()),
        };
        (self.span.file, self.span.range().start, rank, self.span, std::cmp::Reverse(what), conditions)
    }
}

impl Point {
    pub fn decision(&self) -> Option<&Decision> {
        if let SiteKind::Decision(decision) = &self.site.kind { Some(decision) } else { None }
    }

    /// Some visit happens, that meets `wanted`.
    pub fn event(&self, mut wanted: impl FnMut(&Visit) -> Term) -> Event {
        let mut at = |stage: Stage| {
            let visits = self.visits.iter().filter(|(own, _)| *own == stage);
            Term::any(visits.map(|(_, visit)| visit.reach & wanted(visit)))
        };
        Event { initial: at(Stage::Initial), state: at(Stage::State), step: at(Stage::Step) }
    }
}

impl System {
    /// The variables that signals show.
    pub fn visible(&self) -> OrderedSet<Var> {
        self.signals.iter().flat_map(|signal| signal.shape.terms()).flat_map(Term::current_vars).collect()
    }

    /// What no table of a test can set: the hidden inputs and constants, and the hidden state with no initial value.
    pub fn hidden_unknowns(&self) -> (OrderedSet<Var>, OrderedSet<Var>) {
        let (visible, initialised) = (self.visible(), self.init.writers());
        let hidden = |role| self.with_role(role).filter(|var| !visible.contains(var));
        let unset = hidden(Role::State).filter(|var| !initialised.contains_key(var));
        (hidden(Role::Input).chain(hidden(Role::Constant)).collect(), unset.collect())
    }

    /// In the order of the source. Empty unless the front end was asked to record visits.
    pub fn points(&self) -> Vec<Point> {
        let mut visits = self.visits.clone();
        for (stage, action) in [(Stage::Initial, &self.init), (Stage::Step, &self.step)] {
            for (fires, command) in action.commands() {
                visits.extend(command.visits.iter().map(|visit| (stage, visit.only_if(fires))));
            }
        }
        let mut points = OrderedMap::default();
        for (stage, visit) in visits {
            let point =
                points.entry(visit.site.key()).or_insert(Point { site: visit.site.clone(), visits: Vec::new() });
            point.visits.extend((!visit.reach.is_false()).then_some((stage, visit)));
        }
        points.sort_keys();
        points.into_values().collect()
    }
}
