//! Long conjunctions, kept as a few BDDs of moderate size.

use crate::solver::cudd::{Bdd, Exhausted};

const FEW_CLUSTERS: usize = 4;

/// Conjoins neighbours in the variable order, in rounds, for as long as the results have at most `limit` nodes.
/// No cluster is constant, except for a single `FALSE`.
pub(super) fn clustered(conjuncts: Vec<Bdd>, limit: usize) -> Result<Vec<Bdd>, Exhausted> {
    let mut placed = Vec::new();
    for conjunct in conjuncts.into_iter().filter(|conjunct| conjunct.as_constant() != Some(true)) {
        let levels = conjunct.support()?.into_iter().map(|(pair, next)| (next, conjunct.manager().level(pair)));
        placed.push((levels.max(), conjunct));
    }
    placed.sort_by_key(|(place, _)| *place);
    let conjuncts = placed.into_iter().map(|(_, conjunct)| conjunct).collect();
    let mut clusters = in_rounds(conjuncts, |left, right| left.and_within(right, limit));
    // Each cluster is a pass over the whole set of states, so parts that have little in common are better off as one.
    if clusters.len() > FEW_CLUSTERS {
        clusters = in_rounds(clusters, |left, right| left.and_within(right, (left.size() + right.size()) * 9 / 8));
    }
    if let Some(never) = clusters.iter().position(|cluster| cluster.as_constant() == Some(false)) {
        clusters = vec![clusters.swap_remove(never)];
    }
    Ok(clusters)
}

/// Joins neighbours for as long as `conjoin` can.
pub(super) fn in_rounds<T>(conjuncts: Vec<T>, conjoin: impl Fn(&T, &T) -> Option<T>) -> Vec<T> {
    // Each cluster, and whether it is known not to fit with the one before it.
    let mut clusters: Vec<(T, bool)> = conjuncts.into_iter().map(|conjunct| (conjunct, false)).collect();
    while clusters.iter().skip(1).any(|(_, apart)| !apart) {
        let mut joined: Vec<(T, bool)> = Vec::new();
        let mut last_is_new = false;
        for (cluster, apart) in clusters {
            let open = joined.last_mut().filter(|_| !apart && !last_is_new);
            let attempt = open.map(|(last, _)| conjoin(last, &cluster).map(|both| *last = both));
            last_is_new = attempt == Some(Some(()));
            if !last_is_new {
                joined.push((cluster, apart || attempt.is_some()));
            }
        }
        clusters = joined;
    }
    clusters.into_iter().map(|(cluster, _)| cluster).collect()
}
