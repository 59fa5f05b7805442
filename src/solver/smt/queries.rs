//! Questions that take several checks: implying a conjunction, and runs whose states are distinct.

use super::{Lit, Solver};
use crate::ir::{Map, OrderedSet, Term, Value, Var};
use crate::solver::{Deadline, Stop};

/// More pieces than this cost more in calls than they save in search.
const MOST_PIECES: usize = 128;

/// A formula as conjuncts to be shown one after the other. Asked all at once, a solver wanders between them.
pub fn pieces(formula: Term) -> Vec<Term> {
    let clauses: OrderedSet<Term> = formula.conjuncts().into_iter().flat_map(Term::distributed).collect();
    let clauses = Vec::from_iter(clauses);
    clauses.chunks(clauses.len().div_ceil(MOST_PIECES).max(1)).map(|chunk| Term::all(chunk.iter().copied())).collect()
}

impl Solver {
    /// Whether the assertions imply each of `pieces` at `frame`; if not, the model shows it. With `distinct`,
    /// no two states up to that frame agree on all of those variables, from now on.
    pub fn implies(
        &mut self,
        pieces: &[Term],
        frame: usize,
        distinct: Option<&[Var]>,
        deadline: Deadline,
    ) -> Result<bool, Stop> {
        for (var, frame) in distinct.into_iter().flatten().flat_map(|var| (0..=frame).map(move |frame| (*var, frame))) {
            self.encoder.encode(Term::var(var), frame);
        }
        for piece in pieces {
            let holds: Lit = self.lit(*piece, frame);
            while self.check(&[!holds], deadline)? {
                if !distinct.map_or(Ok(false), |vars| self.separate_repeats(vars, frame))? {
                    return Ok(false);
                }
            }
            self.assert_lit(holds);
        }
        Ok(true)
    }

    /// Forbids the repeats that the model has, and says whether it has any. Most pairs of states never need this.
    fn separate_repeats(&mut self, vars: &[Var], last: usize) -> Result<bool, Stop> {
        let mut seen = Map::<Vec<Value>, usize>::default();
        let mut repeats = Vec::new();
        for frame in 0..=last {
            let state = vars.iter().map(|var| self.value(*var, frame)).collect::<Result<_, _>>()?;
            repeats.extend(seen.insert(state, frame).map(|earlier| (earlier, frame)));
        }
        repeats.retain(|pair| self.separated.insert(*pair));
        for (earlier, later) in &repeats {
            let same = self.same(vars.iter().copied(), *earlier, *later);
            self.assert_lit(!same);
        }
        Ok(!repeats.is_empty())
    }
}
