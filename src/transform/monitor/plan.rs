//! A formula as a tree with negation only in its leaves, and with its delays merged and moved outwards.
//!
//! `X[3](p) AND X[5](q)` becomes `X[3](p AND X[2](q))`, and `G(X[3](p))` becomes `X[3](G(p))`. So few counters run at
//! a time, and a delay is started once where it would be started in every state.
//! Unlike terms, plans never fold `f OR NOT f`, which a run that ends may not show.

use super::Unmonitorable;
use crate::ir::{Modality, Op, Term, Timed};

const MOST_NODES: usize = 100_000;

pub enum Plan {
    State(Term),
    All(Vec<Plan>),
    Any(Vec<Plan>),
    After(Term, Box<Plan>),
    /// `left` until `right`, or with `release` its dual: `right` up to and including the first `left`.
    Until {
        left: Box<Plan>,
        right: Box<Plan>,
        release: bool,
        extent: Extent,
    },
    /// With `weak`, it also holds where the run is not yet that long.
    Before {
        body: Box<Plan>,
        steps: Term,
        weak: bool,
    },
    /// `left` since `right`, or with `release` its dual.
    Since {
        left: Box<Plan>,
        right: Box<Plan>,
        release: bool,
        reach: Option<Term>,
        clock: Option<Term>,
    },
    /// `meanwhile` has held from a `start` that was at least `steps` ago, up to and including now.
    Lasted {
        start: Term,
        meanwhile: Term,
        steps: Term,
    },
}

#[derive(Clone, Copy)]
pub enum Extent {
    /// Never with `release`. Unless it is `strong`, `right` need never come.
    Ever {
        strong: bool,
    },
    Steps(Term),
    /// As in `Timed::Elapsed`.
    Elapsed {
        low: Term,
        high: Option<Term>,
        clock: Term,
    },
}

impl Plan {
    /// Says in the first state that `formula` is false.
    pub fn against(formula: Term) -> Result<Plan, Unmonitorable> {
        Planner { nodes: 0 }.plan(formula, false).map(Plan::with_hindsight)
    }

    /// In the first state, an `F` may as well look back from the end of a window, which takes no guess at its start.
    fn with_hindsight(self) -> Plan {
        match self {
            Plan::Any(parts) => Plan::Any(parts.into_iter().map(Plan::with_hindsight).collect()),
            Plan::Until { left, right, release, extent: extent @ Extent::Ever { strong: true } } if left.is(true) => {
                Plan::Until { left, right: right.seen_from_its_end().into(), release, extent }
            }
            plan => plan,
        }
    }

    /// Of `p AND G[0, n](q)` or `G[0, n](q) AND X[n](f)`, a plan that holds somewhere if and only if that does.
    fn seen_from_its_end(self) -> Plan {
        let Plan::All(mut parts) = self else { return self.lasted().unwrap_or(self) };
        parts.sort_by_key(|part| part.lasted().is_some());
        let [other, window] = &parts[..] else { return Plan::junction(true, parts) };
        match (other, window.lasted()) {
            (Plan::State(start), Some(Plan::Lasted { meanwhile, steps, .. })) => {
                Plan::Lasted { start: *start, meanwhile, steps }
            }
            (Plan::After(delay, _), Some(lasted)) if Some(*delay) == window.countdown() => {
                let Plan::After(_, then) = parts.swap_remove(0) else { unreachable!("it was just matched") };
                Plan::junction(true, vec![lasted, *then])
            }
            _ => Plan::junction(true, parts),
        }
    }

    /// For `G[0, n]` of a state formula.
    fn lasted(&self) -> Option<Plan> {
        let Plan::Until { right, .. } = self else { return None };
        let Plan::State(meanwhile) = **right else { return None };
        Some(Plan::Lasted { start: Term::bool(true), meanwhile, steps: self.countdown()? })
    }

    fn is(&self, truth: bool) -> bool {
        matches!(self, Plan::State(formula) if formula.as_bool() == Some(truth))
    }

    pub fn looks_ahead(&self) -> bool {
        match self {
            Plan::State(_) | Plan::Lasted { .. } => false,
            Plan::All(parts) | Plan::Any(parts) => parts.iter().any(Plan::looks_ahead),
            Plan::After(..) | Plan::Until { .. } => true,
            Plan::Before { body, .. } => body.looks_ahead(),
            Plan::Since { left, right, .. } => left.looks_ahead() || right.looks_ahead(),
        }
    }

    /// A state formula without which the plan cannot hold.
    pub fn precondition(&self) -> Term {
        match self {
            Plan::State(formula) => *formula,
            Plan::All(parts) => Term::all(parts.iter().map(Plan::precondition)),
            Plan::Any(parts) => Term::any(parts.iter().map(Plan::precondition)),
            _ => Term::bool(true),
        }
    }

    /// The length of an `X[n]` or `G[0, n]`: nothing ends those early, so they can share a counter.
    pub fn countdown(&self) -> Option<Term> {
        match self {
            Plan::After(steps, _) => Some(*steps),
            Plan::Until { left, release: true, extent: Extent::Steps(steps), .. } => left.is(false).then_some(*steps),
            _ => None,
        }
    }

    fn after(self, steps: Term) -> Plan {
        match self {
            plan if steps == Term::number(0) => plan,
            Plan::After(more, body) => Plan::After(steps + more, body),
            plan => Plan::After(steps, plan.into()),
        }
    }

    fn until(left: Plan, right: Plan, release: bool, extent: Extent) -> Plan {
        match (left, right, extent) {
            (left, Plan::After(steps, right), Extent::Ever { strong: true } | Extent::Steps(_))
                if left.is(true) || left.is(false) =>
            {
                Plan::until(left, *right, release, extent).after(steps)
            }
            (Plan::After(steps, left), Plan::State(never), Extent::Ever { .. }) if never.is_false() => {
                Plan::until(*left, Plan::State(never), release, extent).after(steps)
            }
            (left, right, _) => Plan::Until { left: left.into(), right: right.into(), release, extent },
        }
    }

    /// A conjunction if `all`, else a disjunction. Its parts that do not look ahead come first.
    fn junction(all: bool, mut pending: Vec<Plan>) -> Plan {
        let (mut states, mut delayed, mut parts) = (Vec::new(), Vec::new(), Vec::new());
        while let Some(part) = pending.pop() {
            match part {
                Plan::State(formula) => states.push(formula),
                Plan::All(inner) if all => pending.extend(inner),
                Plan::Any(inner) if !all => pending.extend(inner),
                Plan::After(steps, body) => delayed.push((steps, *body)),
                other => parts.push(other),
            }
        }
        while let Some(&(base, _)) = delayed.first() {
            let offset = |steps: Term| (steps - base).as_number();
            let (group, others): (Vec<_>, _) = delayed.into_iter().partition(|(steps, _)| offset(*steps).is_some());
            let least = group.iter().map(|(steps, _)| *steps).min_by_key(|steps| offset(*steps)).unwrap_or(base);
            let rest = group.into_iter().map(|(steps, body)| body.after(steps - least)).collect();
            parts.push(Plan::junction(all, rest).after(least));
            delayed = others;
        }
        let state = if all { Term::all(states) } else { Term::any(states) };
        if parts.is_empty() || state.as_bool() != Some(all) {
            parts.insert(0, Plan::State(state));
        }
        parts.sort_by_cached_key(Plan::looks_ahead);
        match parts.len() {
            1 => parts.remove(0),
            _ if all => Plan::All(parts),
            _ => Plan::Any(parts),
        }
    }
}

struct Planner {
    nodes: usize,
}

impl Planner {
    fn plan(&mut self, formula: Term, truth: bool) -> Result<Plan, Unmonitorable> {
        self.nodes += 1;
        if self.nodes > MOST_NODES {
            return Err(Unmonitorable::too_large(format!("it expands to more than {MOST_NODES} operators")));
        }
        if let Some(timed) = formula.as_timed() {
            return self.timed(timed, truth);
        }
        let args = formula.args();
        Ok(match formula.op() {
            _ if !formula.is_temporal() => Plan::State(formula.negated_if(!truth)),
            Op::Not => self.plan(args[0], !truth)?,
            op @ (Op::And | Op::Or) => {
                let parts = args.iter().map(|arg| self.plan(*arg, truth)).collect::<Result<_, _>>()?;
                Plan::junction((*op == Op::And) == truth, parts)
            }
            Op::Temporal(_, Modality::Next) => self.plan(args[0], truth)?.after(Term::number(1)),
            Op::Temporal(..) => {
                let until = formula.as_until(truth);
                let (left, right) = (self.plan(until.meanwhile, true)?, self.plan(until.goal, true)?);
                Plan::until(left, right, false, Extent::Ever { strong: until.strong })
            }
            _ => self.cases(formula, truth)?,
        })
    }

    fn cases(&mut self, formula: Term, truth: bool) -> Result<Plan, Unmonitorable> {
        let (condition, then, otherwise) = formula.split_on_temporal();
        let mut cases = vec![[(condition, true), (then, truth)], [(condition, false), (otherwise, truth)]];
        // A run may end with the condition undecided, yet both branches shown.
        if condition.is_temporal() && then != !otherwise {
            cases.push([(then, truth), (otherwise, truth)]);
        }
        let both = |[first, second]: [(Term, bool); 2]| {
            Ok(Plan::junction(true, vec![self.plan(first.0, first.1)?, self.plan(second.0, second.1)?]))
        };
        Ok(Plan::junction(false, cases.into_iter().map(both).collect::<Result<_, _>>()?))
    }

    fn timed(&mut self, timed: Timed, truth: bool) -> Result<Plan, Unmonitorable> {
        let mut plan = |formula: Term| self.plan(formula, truth);
        Ok(match timed {
            Timed::After { body, steps } => plan(body)?.after(steps),
            Timed::Within { left, right, steps } => {
                Plan::until(plan(left)?, plan(right)?, !truth, Extent::Steps(steps))
            }
            Timed::Elapsed { left, right, low, high, clock } => {
                Plan::until(plan(left)?, plan(right)?, !truth, Extent::Elapsed { low, high, clock })
            }
            Timed::Before { body, steps } => Plan::Before { body: plan(body)?.into(), steps, weak: !truth },
            Timed::Since { left, right, reach, clock } => {
                Plan::Since { left: plan(left)?.into(), right: plan(right)?.into(), release: !truth, reach, clock }
            }
        })
    }
}
