//! LTL formulas as observers that guess a violation.
//!
//! Both are tableaux of the negated formula, with a Boolean for each subformula that is owed to the next state,
//! unless the formula has bounded or past operators: then `timers` builds them.
//! They block wrong guesses, so only a search for violations may run on the product. Neither lags behind the
//! system, which would lose a violation in a state with no successor.

mod history;
mod plan;
mod timers;

use crate::diagnostic::Diagnostic;
use crate::ir::{Action, Command, Map, Modality, Op, Property, Rewriter, Role, Sort, System, Term, Var};
use timers::Timers;

/// Why a formula has no monitor.
#[derive(Debug)]
struct Unmonitorable {
    message: String,
    help: &'static str,
}

impl Unmonitorable {
    fn too_large(cause: String) -> Unmonitorable {
        Unmonitorable {
            message: format!("the formula is too large: {cause}"),
            help: "split it into several assertions",
        }
    }
}

/// Refuses bounded and past operators that no monitor can follow. Only a property that passes may be monitored.
pub fn require_monitorable(&Property { formula, span, .. }: &Property) -> Result<(), Diagnostic> {
    match formula.is_timed().then(|| Timers::new(formula)) {
        Some(Err(refusal)) => Err(Diagnostic { span, ..Diagnostic::usage(refusal.message).help(refusal.help) }),
        _ => Ok(()),
    }
}

fn timers(formula: Term) -> Option<Timers> {
    formula.is_timed().then(|| Timers::new(formula).expect("the property has been found monitorable"))
}

/// Recognises the finite runs that violate a formula however they go on.
pub struct PrefixMonitor {
    pub observer: System,
    /// A state formula: the run up to here is a violation.
    pub violated: Term,
    /// Whether every violation has such a prefix, which makes this a safety formula.
    pub complete: bool,
}

/// Recognises the infinite runs that violate a formula: those on which each of `fairness` holds again and again.
pub struct LassoMonitor {
    pub observer: System,
    pub fairness: Vec<Term>,
}

impl PrefixMonitor {
    pub fn new(formula: Term) -> PrefixMonitor {
        if let Some(timers) = timers(formula) {
            let complete = !timers.may_wait_for_ever;
            return PrefixMonitor { observer: timers.observer(), violated: timers.violated(), complete };
        }
        // Here a variable says that its subformula is owed now, which keeps the depth of induction low.
        let mut tableau = Tableau::new(Term::next);
        let root = tableau.promise(formula, false);
        tableau.close();
        let kept = Term::all(tableau.debts.iter().map(|debt| Term::var(debt.var).implies(debt.paid)));
        let vars = || tableau.debts.iter().map(|debt| debt.var);
        let mut observer = System::default();
        vars().for_each(|var| observer.declare(var, Role::State, None));
        let start = vars().map(|var| (var, Some(Term::bool(Term::next(var) == root))));
        observer.init = Action::Command(Command::assigning(start, Term::bool(true)));
        observer.step = Action::Command(Command::assigning(vars().map(|var| (var, None)), kept));
        let violated = kept.rewrite(|term| matches!(term.op(), Op::Next(_)).then(|| Term::bool(false)));
        PrefixMonitor { observer, violated, complete: !tableau.may_wait_for_ever }
    }
}

impl LassoMonitor {
    pub fn new(formula: Term) -> LassoMonitor {
        if let Some(timers) = timers(formula) {
            return LassoMonitor { observer: timers.observer(), fairness: timers.fairness };
        }
        // Here a variable says that its subformula is owed in the next state, which makes fairness a state formula.
        let mut tableau = Tableau::new(Term::var);
        let start = tableau.expand(formula, false);
        tableau.close();
        let mut priming = Rewriter::priming();
        let kept = Term::all(tableau.debts.iter().map(|debt| Term::var(debt.var).implies(priming.rewrite(debt.paid))));
        let mut observer = System::default();
        tableau.debts.iter().for_each(|debt| observer.declare(debt.var, Role::Input, None));
        observer.init = Action::Command(Command::assigning([], start));
        observer.step = Action::Command(Command::assigning([], kept));
        LassoMonitor { observer, fairness: tableau.fairness }
    }
}

/// A subformula, or its negation, that one state may owe to the next.
struct Debt {
    var: Var,
    formula: Term,
    positive: bool,
    /// What it takes to meet it, in terms of the state and further promises.
    paid: Term,
}

struct Tableau {
    promise_of: fn(Var) -> Term,
    debts: Vec<Debt>,
    promises: Map<(Term, bool), Term>,
    expansions: Map<(Term, bool), Term>,
    fairness: Vec<Term>,
    may_wait_for_ever: bool,
}

impl Tableau {
    fn new(promise_of: fn(Var) -> Term) -> Tableau {
        let (promises, expansions) = Default::default();
        Tableau { promise_of, debts: Vec::new(), promises, expansions, fairness: Vec::new(), may_wait_for_ever: false }
    }

    fn promise(&mut self, formula: Term, positive: bool) -> Term {
        if *formula.op() == Op::Not {
            return self.promise(formula.args()[0], !positive);
        }
        *self.promises.entry((formula, positive)).or_insert_with(|| {
            let var = Var::new(format!("monitor_{}", self.debts.len()), Sort::Bool);
            self.debts.push(Debt { var, formula, positive, paid: Term::bool(false) });
            (self.promise_of)(var)
        })
    }

    fn close(&mut self) {
        let mut position = 0;
        while let Some(&Debt { formula, positive, .. }) = self.debts.get(position) {
            self.debts[position].paid = self.expand(formula, positive);
            position += 1;
        }
    }

    /// Says that `formula` has the truth value `positive` from this state on.
    fn expand(&mut self, formula: Term, positive: bool) -> Term {
        if !formula.is_temporal() {
            return formula.negated_if(!positive);
        }
        if let Some(known) = self.expansions.get(&(formula, positive)) {
            return *known;
        }
        let args = formula.args();
        let expansion = match formula.op() {
            Op::Not => self.expand(args[0], !positive),
            op @ (Op::And | Op::Or) => {
                let parts: Vec<Term> = args.iter().map(|arg| self.expand(*arg, positive)).collect();
                if (*op == Op::And) == positive { Term::all(parts) } else { Term::any(parts) }
            }
            Op::Temporal(_, Modality::Next) => self.promise(args[0], positive),
            Op::Temporal(..) => self.expand_until(formula, positive),
            _ => {
                let (condition, then, otherwise) = formula.split_on_temporal();
                (self.expand(condition, true) & self.expand(then, positive))
                    | (self.expand(condition, false) & self.expand(otherwise, positive))
                    | (self.expand(then, positive) & self.expand(otherwise, positive))
            }
        };
        self.expansions.insert((formula, positive), expansion);
        expansion
    }

    fn expand_until(&mut self, formula: Term, positive: bool) -> Term {
        let until = formula.as_until(positive);
        let (meanwhile, goal) = (self.expand(until.meanwhile, true), self.expand(until.goal, true));
        let later = self.promise(formula, positive);
        if until.strong {
            self.fairness.push(goal | !later);
        } else {
            self.may_wait_for_ever = true;
        }
        goal | (meanwhile & later)
    }
}
