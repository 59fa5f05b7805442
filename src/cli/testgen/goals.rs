//! What the tests must show, what is known to be beyond them, and so what to aim at next.
//!
//! A condition needs a unique-cause pair. A masking pair will do once it is known to be coupled, or once the search for
//! the better kind has failed. It is unreachable only if not even a masking pair exists.

use super::prover::Unreachable;
use crate::engine::{Pairing, Prospect};
use crate::evidence::Reading;
use crate::ir::{Event, Map, OrderedMap, OrderedSet, Pair, Point, Term, Vector};
use crate::solver::Deadline;
use crate::transform::{Certainty, Machine};

/// How many unique-cause pairs of a condition may turn out to be out of reach before masking is accepted.
const MOST_SETBACKS: usize = 6;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Aim {
    /// Empty unless the point is a decision.
    Vector(Vector),
    /// Half of a masking pair: the condition has this value, and decides this outcome.
    Side { condition: usize, value: bool, outcome: bool },
}

/// With the position of its point.
pub type Target = (usize, Aim);

/// The positions of a test and of a step in it.
pub type Place = (usize, usize);

/// For each point, the vectors that some tests pass it with, each at its first place.
pub struct Seen(pub Vec<OrderedMap<Vector, Place>>);

impl Seen {
    pub fn of<'r>(points: &[Point], readings: impl IntoIterator<Item = &'r Reading>) -> Seen {
        let mut seen = vec![OrderedMap::default(); points.len()];
        for (test, reading) in readings.into_iter().enumerate() {
            for ((point, vector), step) in &reading.seen {
                seen[*point].entry(vector.clone()).or_insert((test, *step));
            }
        }
        Seen(seen)
    }
}

pub enum Obstacle {
    Proof(Unreachable),
    /// It is no longer aimed at, for this reason.
    GivenUp(String),
}

#[derive(Default)]
struct Campaign {
    pairing: Pairing,
    plan: OrderedMap<usize, Prospect>,
    setbacks: Map<usize, usize>,
    /// A vector was given up with no proof, so a lack of pairs shows no coupling.
    is_unsure: bool,
    /// How many vectors had been seen when `pairs` were found, and when the plan was made.
    counted: usize,
    planned: Option<usize>,
    pairs: Vec<Option<Pair>>,
}

pub struct Goals<'p> {
    pub points: &'p [Point],
    /// The positions of the points that the criterion asks for.
    pub asked: Vec<usize>,
    pub obstacles: Map<Target, Obstacle>,
    /// Masking pairs are sought as well, and each new vector changes the plans. It costs steps, so it comes late.
    pub is_thorough: bool,
    campaigns: Map<usize, Campaign>,
}

impl<'p> Goals<'p> {
    pub fn new(points: &'p [Point], asked: Vec<usize>) -> Goals<'p> {
        Goals { points, asked, obstacles: Map::default(), is_thorough: false, campaigns: Map::default() }
    }

    /// With `certainty`, only a visit that does not rest on a hidden unknown counts.
    pub fn event(&self, (point, aim): &Target, mut certainty: Option<&mut Certainty>) -> Event {
        let point = &self.points[*point];
        let is_wanted = |values: &[Term]| match (aim, point.decision()) {
            (Aim::Side { condition, value, outcome }, Some(decision)) => {
                let decides = decision.decides(*condition, values);
                decides & values[*condition].negated_if(!value) & decision.outcome(values).negated_if(!outcome)
            }
            (Aim::Vector(vector), _) => {
                Term::all(values.iter().zip(vector).map(|(term, value)| term.negated_if(!value)))
            }
            (Aim::Side { .. }, None) => unreachable!("only a decision has sides"),
        };
        point.event(|visit| {
            let certain = visit.terms().filter_map(|term| Some(certainty.as_mut()?.of(term)));
            Term::all(certain) & is_wanted(&visit.values)
        })
    }

    pub fn is_met(&self, (point, aim): &Target, seen: &Seen) -> bool {
        match (aim, self.points[*point].decision()) {
            (Aim::Vector(vector), _) => seen.0[*point].contains_key(vector),
            (Aim::Side { condition, value, outcome }, decision) => seen.0[*point].keys().any(|vector| {
                vector[*condition] == *value
                    && decision.is_some_and(|it| it.decides(*condition, vector) && it.outcome(vector) == *outcome)
            }),
        }
    }

    /// For each way in which the condition can bear on the outcome, the two halves of a masking pair.
    pub fn sides(&self, point: usize, condition: usize) -> Vec<[Target; 2]> {
        let effects = self.points[point].decision().map(|decision| decision.effects(condition));
        let side = |value: bool, effect: bool| (point, Aim::Side { condition, value, outcome: effect == value });
        effects.into_iter().flatten().map(|effect| [side(true, effect), side(false, effect)]).collect()
    }

    pub fn proof_against(&self, target: &Target) -> Option<Unreachable> {
        if let Obstacle::Proof(proof) = self.obstacles.get(target)? { Some(*proof) } else { None }
    }

    pub fn proof_against_condition(&self, point: usize, condition: usize) -> Option<Unreachable> {
        let blocked = |halves: &[Target; 2]| halves.iter().find_map(|half| self.proof_against(half));
        self.sides(point, condition).iter().map(blocked).collect::<Option<Vec<_>>>()?.pop()
    }

    pub fn is_coupled(&self, point: usize, condition: usize) -> bool {
        let campaign = self.campaigns.get(&point).filter(|campaign| !campaign.is_unsure);
        campaign.is_some_and(|campaign| campaign.plan.get(&condition) == Some(&Prospect::Coupled))
    }

    pub fn block(&mut self, target: Target, obstacle: Obstacle) {
        if let (Aim::Vector(vector), Some(campaign)) = (&target.1, self.campaigns.get_mut(&target.0)) {
            campaign.pairing.rule_out(vector);
            campaign.is_unsure |= matches!(obstacle, Obstacle::GivenUp(_));
            for (condition, _) in campaign.plan.extract_if(.., |_, prospect| prospect.vectors().contains(vector)) {
                *campaign.setbacks.entry(condition).or_default() += 1;
            }
        }
        self.obstacles.insert(target, obstacle);
    }

    /// What would bring an open goal nearer. `model` is the machine with its known invariants.
    pub fn targets(&mut self, seen: &Seen, model: (&Machine, &[Term]), deadline: Deadline) -> Vec<Target> {
        let mut targets = OrderedSet::default();
        for point in self.asked.clone() {
            if self.points[point].decision().is_some() {
                targets.extend(self.aims(point, seen, model, deadline));
            } else {
                targets.insert((point, Aim::Vector(Vector::new())));
            }
        }
        targets
            .into_iter()
            .filter(|target| !self.obstacles.contains_key(target) && !self.is_met(target, seen))
            .collect()
    }

    fn aims(&mut self, point: usize, seen: &Seen, model: (&Machine, &[Term]), deadline: Deadline) -> Vec<Target> {
        let (vectors, decision) = (&seen.0[point], self.points[point].decision().expect("it is a decision"));
        let mut campaign = self.campaigns.remove(&point).unwrap_or_default();
        if campaign.pairs.is_empty() || campaign.counted != vectors.len() {
            (campaign.pairs, campaign.counted) = (decision.pairs(vectors.keys()), vectors.len());
        }
        let lacks_pair = |at: &usize| !campaign.pairs[*at].as_ref().is_some_and(|pair| pair.is_unique_cause);
        let is_alive = |at: &usize| self.obstacles.is_empty() || self.proof_against_condition(point, *at).is_none();
        let open: Vec<usize> = (0..campaign.pairs.len()).filter(lacks_pair).filter(is_alive).collect();
        let has_hope = |at: &usize| {
            campaign.setbacks.get(at) < Some(&MOST_SETBACKS)
                && campaign.plan.get(at).is_none_or(|prospect| !prospect.vectors().is_empty())
        };
        let hopeful: Vec<usize> = open.iter().copied().filter(has_hope).collect();
        let is_stale = self.is_thorough && campaign.planned != Some(vectors.len());
        if hopeful.iter().any(|at| is_stale || !campaign.plan.contains_key(at)) {
            let in_hand = vectors.keys().cloned().collect();
            campaign.plan.extend(campaign.pairing.plan(model, &self.points[point], in_hand, &hopeful, deadline));
            campaign.planned = Some(vectors.len());
        }
        let mut aims = Vec::new();
        for condition in open {
            let planned = campaign.plan.get(&condition).map_or(&[][..], Prospect::vectors);
            aims.extend(planned.iter().map(|vector| (point, Aim::Vector(vector.clone()))));
            if campaign.pairs[condition].is_none() && (self.is_thorough || planned.is_empty()) {
                let is_open = |halves: &[Target; 2]| halves.iter().all(|half| self.proof_against(half).is_none());
                aims.extend(self.sides(point, condition).into_iter().filter(is_open).flatten());
            }
        }
        self.campaigns.insert(point, campaign);
        aims
    }
}
