//! Atoms that the text does not have but the samples suggest: affine equalities and bounds, for each location.
//!
//! They relate counters directly, so lemmas made of them are the same whatever the size of the delays.

use std::rc::Rc;

use super::atoms::Vocabulary;
use super::families::comparisons;
use super::samples::Samples;
use super::simulator::{Sample, Simulator};
use super::{affine, tallies, words};
use crate::ir::{Linear, Number, OrderedMap, OrderedSet, Set, Term, Var};

const MOST_GROUPS: usize = 96;
const MOST_POINTS: usize = 160;
const MOST_LOCAL_NUMBERS: usize = 32;
const MOST_NUMBERS: usize = 64;
/// Within one location, a longer equality is more likely an accident of the samples.
const MOST_LOCAL_TERMS: usize = 5;
const MOST_TAME_VALUES: usize = 5;
const BOUNDS_PER_FORM: usize = 6;

/// The values of the numeric variables in one state.
struct Point {
    exact: Vec<Number>,
    rounded: Vec<f64>,
    residues: Vec<i64>,
}

impl Point {
    fn new(exact: Vec<Number>) -> Option<Point> {
        let rounded = exact.iter().map(|value| value.to_fraction().map(|(top, bottom)| top as f64 / bottom as f64));
        let residues = exact.iter().map(affine::residue).collect::<Option<_>>()?;
        Some(Point { rounded: rounded.collect::<Option<_>>()?, residues, exact })
    }

    fn value(&self, form: &[(usize, Number)]) -> Number {
        form.iter().fold(Number::ZERO, |sum, (axis, factor)| sum + factor * &self.exact[*axis])
    }
}

/// The atoms that samples suggest.
#[derive(Default)]
pub(super) struct Guesses {
    pub atoms: Vec<Term>,
    pub on_words: Vec<Term>,
    pub tallies: Vec<Term>,
    /// The numeric variables that seem to have only a few values, with those values.
    pub tame: OrderedMap<Var, OrderedSet<Number>>,
}

pub(super) fn guess(vocabulary: &Vocabulary, samples: &Samples, simulator: &mut Simulator, rich: bool) -> Guesses {
    let mut tame = OrderedMap::default();
    for (at, var) in simulator.vars.iter().enumerate().filter(|(_, var)| vocabulary.numbers.contains(var)) {
        let mut values = OrderedSet::default();
        let mut seen = samples.states.iter().filter_map(|state| state.values[at].as_number());
        if !seen.any(|value| values.insert(value.clone()) && values.len() > MOST_TAME_VALUES) {
            tame.insert(*var, values);
        }
    }
    let small = vocabulary.vars.iter().filter(|var| var.sort().is_numeric() && !vocabulary.numbers.contains(var));
    let axes = vocabulary.numbers.iter().chain(small).filter(|var| vocabulary.is_quantity(**var));
    let axes: OrderedSet<Term> = axes.take(MOST_NUMBERS).map(|var| Term::var(*var)).collect();
    let (points, groups) = group(vocabulary, &axes, &samples.states, simulator);
    // Among many numbers, most relations within one location are accidents.
    let groups = groups.iter().take(if rich || axes.len() <= MOST_LOCAL_NUMBERS { usize::MAX } else { 1 });
    let groups: Vec<Vec<&Point>> = groups.map(|group| group.iter().map(|at| &points[*at]).collect()).collect();
    let mut atoms = OrderedSet::default();
    for (position, group) in groups.iter().enumerate() {
        let most_terms = if position == 0 { MOST_NUMBERS } else { MOST_LOCAL_TERMS };
        for form in affine::constant_forms(&group.iter().map(|point| &point.residues[..]).collect::<Vec<_>>()) {
            let sum = Linear::sum(form.iter().map(|(at, own)| (axes[*at], own.clone())), Number::ZERO).to_term();
            let [at_most, less, equal] = comparisons(sum, Term::number(group[0].value(&form)));
            if (2..=most_terms).contains(&form.len())
                && is_well_tested(&form, group)
                && (position == 0 || is_plain(equal))
            {
                atoms.extend([equal, at_most, less]);
            }
        }
    }
    let is_wild = |(axis, _): &(Term, Number)| axis.as_var().is_none_or(|var| !tame.contains_key(&var));
    for form in
        vocabulary.bounded_forms().into_iter().map(Linear::from).filter(|form| form.monomials().iter().any(is_wild))
    {
        atoms.extend(bounds(&form, &axes, &groups).unwrap_or_default());
    }
    let on_words = words::guess(&vocabulary.words, samples, simulator);
    let tallies = tallies::guess(vocabulary, &samples.states, simulator);
    Guesses { atoms: atoms.into_iter().collect(), on_words, tallies, tame }
}

/// Any n points lie on a plane in n dimensions.
fn is_well_tested(form: &[(usize, Number)], group: &[&Point]) -> bool {
    let mut seen = Set::default();
    let shadow = |point: &Point| form.iter().map(|(at, _)| point.residues[*at]).collect::<Vec<_>>();
    group.iter().any(|point| seen.insert(shadow(point)) && seen.len() >= 2 * form.len())
}

/// The states as points, and some of them for: all states, each location, and each combination of locations.
fn group(
    vocabulary: &Vocabulary,
    axes: &OrderedSet<Term>,
    states: &[Rc<Sample>],
    simulator: &mut Simulator,
) -> (Vec<Point>, Vec<Vec<usize>>) {
    let locations = &vocabulary.locations[..vocabulary.locations.len().min(MOST_GROUPS / 2)];
    let mut groups = vec![Vec::new(); 1 + 2 * locations.len()];
    let mut combinations = OrderedMap::<Vec<bool>, Vec<usize>>::default();
    let mut points = Vec::new();
    for state in states.iter().step_by(1 + states.len() / (32 * MOST_POINTS)) {
        let (at, valuation) = (points.len(), simulator.load(state));
        let Some(point) = Point::new(axes.iter().map(|axis| valuation.number(*axis)).collect()) else { continue };
        points.push(point);
        let truths: Vec<bool> = locations.iter().map(|location| valuation.holds(*location)).collect();
        groups[0].push(at);
        truths.iter().enumerate().for_each(|(location, truth)| groups[1 + 2 * location + usize::from(*truth)].push(at));
        combinations.entry(truths).or_default().push(at);
    }
    combinations.sort_by_cached_key(|_, group| std::cmp::Reverse(group.len()));
    groups.extend(combinations.into_values().take(MOST_GROUPS / 2));
    let distinct: OrderedSet<Vec<usize>> = groups.into_iter().filter(|group| group.len() > 2).collect();
    let thin = |(position, group): (usize, Vec<usize>)| {
        let stride = group.len().div_ceil(if position == 0 { 8 * MOST_POINTS } else { MOST_POINTS });
        group.into_iter().step_by(stride).collect()
    };
    (points, distinct.into_iter().enumerate().map(thin).collect())
}

fn is_plain(equality: Term) -> bool {
    let is_small = |(_, factor): &(Term, Number)| factor.abs() <= 4.into();
    equality.args().first().is_some_and(|argument| Linear::from(*argument).monomials().iter().all(is_small))
}

/// The extremes of a form that are reached again and again.
fn bounds(form: &Linear, axes: &OrderedSet<Term>, groups: &[Vec<&Point>]) -> Option<Vec<Term>> {
    let term = form.to_term();
    let placed = form.monomials().iter().map(|(axis, factor)| Some((axes.get_index_of(axis)?, factor.clone())));
    let form: Vec<(usize, Number)> = placed.collect::<Option<_>>()?;
    let factors: Vec<f64> = form.iter().map(|(_, factor)| Some(factor.to_i64()? as f64)).collect::<Option<_>>()?;
    let rounded = |point: &Point| form.iter().zip(&factors).map(|((at, _), own)| own * point.rounded[*at]).sum::<f64>();
    let mut votes = OrderedMap::<(bool, Number), usize>::default();
    for (position, group) in groups.iter().enumerate() {
        let values: Vec<(f64, &Point)> = group.iter().map(|point| (rounded(point), *point)).collect();
        let order = |a: &&(f64, &Point), b: &&(f64, &Point)| a.0.total_cmp(&b.0);
        for (upper, (near, point)) in [(true, values.iter().max_by(order)?), (false, values.iter().min_by(order)?)] {
            let hits = values.iter().filter(|(value, _)| (value - near).abs() < 1e-9).count();
            let extreme = point.value(&form);
            if hits >= 3 && (extreme.is_integer() || hits == values.len()) {
                *votes.entry((upper, extreme)).or_default() += if position == 0 { MOST_GROUPS } else { 1 };
            }
        }
    }
    votes.sort_by(|_, a, _, b| b.cmp(a));
    let bound = |(upper, extreme): (bool, Number)| {
        if upper { term.at_most(Term::number(extreme)) } else { term.less_than(Term::number(extreme)) }
    };
    Some(votes.into_keys().take(BOUNDS_PER_FORM).map(bound).collect())
}
