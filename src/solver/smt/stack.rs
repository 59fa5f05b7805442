//! The stack of assertions, and the Yices context that mirrors it.
//!
//! The context is only a cache. It is rebuilt when the formulas outgrow its logic, after an interrupted search, and
//! after an empty core, when Yices can forget that its assertions alone are contradictory.

use std::time::Duration;

use super::Workload;
use super::propositional::Propositional;
use crate::solver::yices::{Context, Expr, Model, Theories, Yices};
use crate::solver::{Deadline, Stop};

/// Once Yices needs longer than this for a purely Boolean query, CaDiCaL takes over.
const YICES_PATIENCE: Duration = Duration::from_millis(150);

#[derive(Default)]
struct Level {
    assertions: Vec<Expr>,
    /// How many of the encoder's axioms existed when the level was opened. They belong below it.
    older_axioms: usize,
}

/// How much of a level the context has been given.
#[derive(Clone, Copy)]
struct Sent {
    assertions: usize,
    /// Counts the axioms of the levels below too.
    axioms: usize,
}

struct Mirror {
    context: Context,
    theories: Theories,
    sent: Vec<Sent>,
    /// Levels that were popped here and not yet in the context, which keeps the last model readable.
    stale_levels: usize,
}

/// One check, besides the assertions.
#[derive(Clone, Copy)]
pub(super) struct Query<'a> {
    /// All of the encoder's, so the list only grows from one check to the next.
    pub axioms: &'a [Expr],
    pub theories: Theories,
    pub assumed: &'a [Expr],
    pub deadline: Deadline,
}

pub(super) struct Stack {
    yices: Yices,
    workload: Workload,
    levels: Vec<Level>,
    mirror: Option<Mirror>,
    propositional: Option<Propositional>,
    /// How many levels it takes to be contradictory, if that is known.
    contradictory: Option<usize>,
    core: Vec<Expr>,
}

impl Stack {
    pub fn new(yices: Yices, workload: Workload) -> Stack {
        Stack {
            yices,
            workload,
            levels: vec![Level::default()],
            mirror: None,
            propositional: None,
            contradictory: None,
            core: Vec::new(),
        }
    }

    pub fn assert(&mut self, formula: Expr) {
        if formula != Expr::TRUE {
            self.levels.last_mut().expect("the base level stays").assertions.push(formula);
        }
    }

    pub fn push(&mut self, older_axioms: usize) {
        self.levels.push(Level { assertions: Vec::new(), older_axioms });
    }

    pub fn pop(&mut self) {
        assert!(self.levels.len() > 1, "pop without push");
        self.levels.pop();
        self.contradictory.take_if(|levels| *levels > self.levels.len());
        if let Some(mirror) = self.mirror.as_mut().filter(|mirror| mirror.sent.len() > self.levels.len()) {
            mirror.sent.pop();
            mirror.stale_levels += 1;
        }
    }

    pub fn check(&mut self, query: Query) -> Result<bool, Stop> {
        self.core.clear();
        if self.contradictory.is_some() {
            return Ok(false);
        }
        if query.assumed.contains(&Expr::FALSE) {
            self.core.push(Expr::FALSE);
            return Ok(false);
        }
        if query.theories == Theories::default() {
            return self.check_boolean(query);
        }
        self.propositional = None;
        self.check_on_yices(query)
    }

    fn check_boolean(&mut self, query: Query) -> Result<bool, Stop> {
        let Query { axioms, assumed, deadline, .. } = query;
        if self.propositional.is_none() {
            match self.check_on_yices(Query { deadline: deadline.earlier(Deadline::after(YICES_PATIENCE)), ..query }) {
                Err(Stop::OutOfTime) => deadline.check()?,
                answer => return answer,
            }
        }
        let solver = self.propositional.get_or_insert_with(|| Propositional::new(self.yices.clone()));
        let passing = self.levels[1..].iter().flat_map(|level| &level.assertions);
        let assumptions: Vec<Expr> = passing.chain(assumed).copied().collect();
        let satisfiable = solver.check([axioms, &self.levels[0].assertions], &assumptions, deadline)?;
        self.core = assumed.iter().copied().filter(|assumption| !satisfiable && solver.needs(*assumption)).collect();
        Ok(satisfiable)
    }

    fn check_on_yices(&mut self, query: Query) -> Result<bool, Stop> {
        // MCSAT takes no assumptions.
        let answer = if self.workload == Workload::Fresh || query.theories.nonlinear {
            self.check_fresh(query)
        } else {
            self.check_incrementally(query)
        };
        answer.inspect_err(|_| self.mirror = None)
    }

    fn check_fresh(&mut self, query: Query) -> Result<bool, Stop> {
        let Query { axioms, theories, assumed, deadline } = query;
        let asserted = self.levels.iter().flat_map(|level| &level.assertions);
        let formulas: Vec<Expr> = axioms.iter().chain(asserted).chain(assumed).copied().collect();
        let context = Context::new(&self.yices, theories, false);
        let mirror = self.mirror.insert(Mirror { context, theories, sent: Vec::new(), stale_levels: 0 });
        mirror.context.assert(&formulas)?;
        self.core = assumed.to_vec();
        mirror.context.check(&[], deadline)
    }

    fn check_incrementally(&mut self, query: Query) -> Result<bool, Stop> {
        let Query { axioms, theories, assumed, deadline } = query;
        self.mirror.take_if(|mirror| mirror.theories != theories);
        let mirror = self.mirror.get_or_insert_with(|| Mirror {
            context: Context::new(&self.yices, theories, true),
            theories,
            sent: vec![Sent { assertions: 0, axioms: 0 }],
            stale_levels: 0,
        });
        self.contradictory = mirror.catch_up(&self.levels, axioms)?;
        if self.contradictory.is_some() {
            return Ok(false);
        }
        if mirror.context.check(assumed, deadline)? {
            return Ok(true);
        }
        if !assumed.is_empty() {
            self.core = mirror.context.core()?;
        }
        if self.core.is_empty() {
            self.contradictory = Some(self.levels.len());
            self.mirror.take_if(|_| !assumed.is_empty());
        }
        Ok(false)
    }

    pub fn core(&self) -> &[Expr] {
        &self.core
    }

    pub fn model(&mut self) -> Result<Model, Stop> {
        if let Some(solver) = &self.propositional {
            return Ok(solver.model());
        }
        self.mirror.as_mut().expect("the last check found a model").context.model()
    }
}

impl Mirror {
    /// Sends what the context lacks. Stops at a plain contradiction, and gives the number of levels in it.
    fn catch_up(&mut self, levels: &[Level], axioms: &[Expr]) -> Result<Option<usize>, Stop> {
        for _ in 0..std::mem::take(&mut self.stale_levels) {
            self.context.pop()?;
        }
        loop {
            let top = self.sent.len() - 1;
            let (level, sent) = (&levels[top], self.sent[top]);
            let wanted_axioms = levels.get(top + 1).map_or(axioms.len(), |above| above.older_axioms);
            let formulas = [&axioms[sent.axioms..wanted_axioms], &level.assertions[sent.assertions..]].concat();
            self.context.assert(&formulas)?;
            self.sent[top] = Sent { assertions: level.assertions.len(), axioms: wanted_axioms };
            if !formulas.is_empty() && self.context.is_unsatisfiable() {
                return Ok(Some(top + 1));
            }
            if top + 1 == levels.len() {
                return Ok(None);
            }
            self.context.push()?;
            self.sent.push(Sent { assertions: 0, axioms: wanted_axioms });
        }
    }
}
