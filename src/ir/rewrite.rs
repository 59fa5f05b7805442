//! Walking and rewriting terms. Terms are graphs, so each shared subterm is visited once.

use smallvec::SmallVec;

use super::{Map, Op, OrderedMap, OrderedSet, Set, Term, Var};

/// Rewrites terms from the top down, and remembers results between calls.
pub struct Rewriter<F = fn(Term) -> Option<Term>> {
    rule: F,
    done: Map<Term, Term>,
}

impl<F: FnMut(Term) -> Option<Term>> Rewriter<F> {
    /// Where `rule` gives a term, that is the result; elsewhere the arguments are rewritten.
    pub fn new(rule: F) -> Self {
        Rewriter { rule, done: Map::default() }
    }

    /// Makes `result` the rewriting of `term` from now on.
    pub fn bind(&mut self, term: Term, result: Term) {
        self.done.insert(term, result);
    }

    pub fn rewrite(&mut self, term: Term) -> Term {
        if let Some(result) = self.done.get(&term) {
            return *result;
        }
        let result = (self.rule)(term).unwrap_or_else(|| {
            let args: SmallVec<[Term; 4]> = term.args().iter().map(|arg| self.rewrite(*arg)).collect();
            if args[..] == *term.args() { term } else { Term::apply(term.op(), &args) }
        });
        self.done.insert(term, result);
        result
    }
}

impl Rewriter {
    /// Changes only what is given to `bind`.
    pub fn substitution() -> Self {
        Rewriter::new(|_| None)
    }

    /// Replaces the first term of each pair by the second, all at once.
    pub fn replacing(pairs: impl IntoIterator<Item = (Term, Term)>) -> Self {
        Rewriter { done: pairs.into_iter().collect(), ..Rewriter::substitution() }
    }

    /// Replaces the `leaf` of each variable by its function, written out. Each stands behind those that it reads.
    pub fn unfolding(functions: &OrderedMap<Var, Term>, leaf: fn(Var) -> Term) -> Self {
        let mut rewriter = Rewriter::substitution();
        for (var, function) in functions {
            let value = rewriter.rewrite(*function);
            rewriter.bind(leaf(*var), value);
        }
        rewriter
    }

    /// Moves state formulas to the next state.
    pub fn priming() -> Self {
        Rewriter::new(|term| if term.has_current() { term.as_var().map(Term::next) } else { Some(term) })
    }
}

impl Term {
    pub fn rewrite(self, rule: impl FnMut(Term) -> Option<Term>) -> Term {
        Rewriter::new(rule).rewrite(self)
    }

    pub fn replace(self, old: Term, new: Term) -> Term {
        self.rewrite(|term| if term == old { Some(new) } else { (term < old).then_some(term) })
    }

    /// This state formula, read in the next state.
    pub fn primed(self) -> Term {
        Rewriter::priming().rewrite(self)
    }

    /// Visits each subterm of `roots` once, from the top, and goes below those for which `visit` says so.
    pub fn walk(roots: impl IntoIterator<Item = Term>, mut visit: impl FnMut(Term) -> bool) {
        let mut seen = Set::default();
        let mut pending: Vec<Term> = roots.into_iter().collect();
        pending.reverse();
        while let Some(term) = pending.pop() {
            if seen.insert(term) && visit(term) {
                pending.extend(term.args().iter().rev());
            }
        }
    }

    /// The free variables whose current value is read, rigid ones included.
    pub fn current_vars(self) -> OrderedSet<Var> {
        let mut vars = OrderedSet::default();
        let mut bound = Set::default();
        Term::walk([self], |term| {
            match term.op() {
                Op::Forall(var) => _ = bound.insert(*var),
                Op::Var(var) if !bound.contains(var) => _ = vars.insert(*var),
                _ => {}
            }
            true
        });
        vars
    }

    /// The variables whose next value is read.
    pub fn next_vars(self) -> OrderedSet<Var> {
        Term::next_vars_of([self])
    }

    pub fn next_vars_of(roots: impl IntoIterator<Item = Term>) -> OrderedSet<Var> {
        let mut vars = OrderedSet::default();
        Term::walk(roots, |term| {
            if let Op::Next(var) = term.op() {
                vars.insert(*var);
            }
            term.has_next()
        });
        vars
    }
}
