//! Lowering for the commands that show traces: each system gets its watched expressions, and a report its diagrams.

use std::rc::Rc;
use std::time::Duration;

use super::session::Session;
use crate::diagnostic::Diagnostic;
use crate::engine::locations::{Location, control_graph};
use crate::frontend::Lowered;
use crate::ir::{Assertion, Property, Shape, Signal, SignalKind, Sort, System, Term};
use crate::report::StateDiagram;
use crate::solver::Deadline;
use crate::transform::{Machine, require_monitorable};

const DRAWING_TIME: Duration = Duration::from_secs(1);
const MOST_DIAGRAMS: usize = 24;

impl Session {
    pub fn assertion(&mut self, target: &str) -> Lowered<Assertion> {
        let assertion = self.lower(|program, sources| program.assertion(sources, target))?;
        require_monitorable(&assertion.property).map_err(|refusal| vec![refusal])?;
        Ok(Assertion { system: self.prepared(assertion.system)?, ..assertion })
    }

    pub fn module(&mut self, target: Option<&str>) -> Lowered<Rc<System>> {
        let system = self.lower(|program, sources| program.module(sources, target))?;
        self.prepared(system)
    }

    /// The module that the command line names, if any. An assertion names its module, and is then returned too.
    pub fn named_module(&mut self) -> Lowered<(Rc<System>, Option<Property>)> {
        let is_assertion =
            |target: &str| self.program.assertions().iter().any(|name| self.program.sibling(target, name) == target);
        match &self.names.clone()[..] {
            [target] if is_assertion(target) => self.assertion(target).map(|it| (it.system, Some(it.property))),
            [_, _, ..] => Err(vec![Diagnostic::usage("name at most one module or assertion")]),
            target => Ok((self.module(target.first().map(String::as_str))?, None)),
        }
    }

    /// An expression from the command line. The name of a variable, as traces write it, always is one.
    pub fn expression(&mut self, system: &System, text: &str) -> Lowered<Shape> {
        let whole = system.signals.iter().find(|signal| signal.name == text).map(|signal| signal.shape.clone());
        let named =
            whole.or_else(|| system.leaves().iter().find(|leaf| leaf.name == text).map(|leaf| leaf.shape.clone()));
        named.map_or_else(|| self.lower(|program, sources| program.expression(sources, system, text)), Ok)
    }

    pub fn condition(&mut self, system: &System, text: &str) -> Lowered<Term> {
        let refuse = |cause: &str| Err(vec![Diagnostic::usage(format!("`{text}` {cause}"))]);
        match self.expression(system, text)? {
            Shape::Scalar(term) if term.current_vars().iter().any(|var| !system.variables.contains_key(var)) => {
                refuse("may have no value, as with a bad index or a zero divisor")
            }
            Shape::Scalar(term) if term.sort() == Sort::Bool => Ok(term),
            _ => refuse("is not a condition"),
        }
    }

    /// Assertions on one module still share one system.
    fn prepared(&mut self, lowered: Rc<System>) -> Lowered<Rc<System>> {
        if let Some((_, prepared)) = self.systems.iter().find(|(known, _)| Rc::ptr_eq(known, &lowered)) {
            return Ok(prepared.clone());
        }
        let (views, mut prepared) = (self.common.views.clone(), lowered.clone());
        for text in views.watched() {
            let shape = self.expression(&lowered, text)?;
            Rc::make_mut(&mut prepared).watched.push(Signal { name: text.into(), kind: SignalKind::Watched, shape });
        }
        if views.report.is_some() && !self.common.records_visits {
            self.draw(diagrams(self, &lowered));
        }
        self.systems.push((lowered, prepared.clone()));
        Ok(prepared)
    }
}

fn diagrams(session: &Session, system: &Rc<System>) -> Vec<StateDiagram> {
    let deadline =
        Deadline::after(session.deadline.remaining().map_or(DRAWING_TIME, |left| DRAWING_TIME.min(left / 4)));
    let machine = Rc::new(Machine::new(system.clone()));
    let leaves = system.leaves();
    let controlled = leaves.iter().filter(|leaf| !leaf.kind.is_fed());
    let locations = controlled.filter_map(|leaf| Some((leaf, Location::of(system, leaf.shape)?)));
    let mut diagrams: Vec<StateDiagram> = Vec::new();
    for (leaf, location) in locations.take_while(|_| deadline.check().is_ok()) {
        let Ok(graph) = control_graph(&machine, &location, deadline) else { continue };
        let states = location.values.iter().map(ToString::to_string).collect();
        let diagram =
            StateDiagram::new(&session.sources, &system.name, &leaf.name, states, graph.initial, &graph.moves);
        if !diagram.edges.is_empty() && !diagrams.iter_mut().any(|known| known.absorb(&diagram)) {
            diagrams.push(diagram);
        }
    }
    diagrams.truncate(MOST_DIAGRAMS);
    diagrams
}
