//! The control locations of a module and the moves between them, as plain data.

use serde::Serialize;

use super::FiredCommand;
use crate::diagnostic::Sources;
use crate::ir::{OrderedMap, OrderedSet, Origin};

#[derive(Clone, Debug, Serialize)]
pub struct StateDiagram {
    /// Each as `module: variable`. Instances that move alike share a diagram.
    pub titles: Vec<String>,
    pub states: Vec<String>,
    pub initial: Vec<usize>,
    /// From, to, and the commands.
    pub edges: Vec<(usize, usize, String)>,
}

impl StateDiagram {
    pub fn new(
        sources: &Sources,
        system: &str,
        variable: &str,
        states: Vec<String>,
        initial: Vec<usize>,
        moves: &[(usize, usize, Option<&Origin>)],
    ) -> StateDiagram {
        let owners: OrderedSet<&str> = moves.iter().filter_map(|(.., origin)| Some(&*(*origin)?.owner)).collect();
        let mut labels = OrderedMap::<_, OrderedSet<String>>::default();
        for (from, to, origin) in moves {
            let label =
                origin.map(|origin| FiredCommand::unindexed(origin, sources.position(origin.span).line).short_name());
            labels.entry((*from, *to)).or_default().extend(label);
        }
        let edges = labels.into_iter().map(|((from, to), labels)| (from, to, Vec::from_iter(labels).join(", ")));
        let owner = if owners.len() == 1 { owners[0] } else { system };
        StateDiagram { titles: vec![format!("{owner}: {variable}")], states, initial, edges: edges.collect() }
    }

    /// Takes on the titles of a diagram that is the same but for them.
    pub fn absorb(&mut self, other: &StateDiagram) -> bool {
        let is_same = (&self.states, &self.initial, &self.edges) == (&other.states, &other.initial, &other.edges);
        if is_same && !self.titles.contains(&other.titles[0]) {
            self.titles.extend_from_slice(&other.titles);
        }
        is_same
    }
}
