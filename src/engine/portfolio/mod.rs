//! All the engines on one goal: briefly in this process, then each in a worker, until one has an answer.

mod log;
mod lookout;
mod roster;
mod workers;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;
use std::time::Duration;

pub use lookout::Lookout;
pub use roster::{ACCELERATOR, ROSTER, UNROLLER};

use super::{Budget, Claim, Engine, Goal, Peers};
use crate::diagnostic::panic_message;
use crate::ir::{OrderedSet, PackedTerms, Proof, Term};
use crate::solver::{Deadline, Stop};
use log::{Entry, Link};
use roster::Member;
use workers::Crew;

#[derive(Clone, Debug)]
pub struct Settings {
    /// How many workers run at any moment.
    pub jobs: usize,
    /// A worker that holds more bytes than this is stopped.
    pub memory: u64,
    /// The engines to use, by name; all if empty.
    pub engines: Vec<String>,
}

impl Settings {
    pub fn without(&mut self, engine: &str) {
        self.engines.retain(|name| name != engine);
        if self.engines.is_empty() {
            self.engines = ROSTER.iter().map(|member| member.name.to_owned()).filter(|name| name != engine).collect();
        }
    }
}

/// Invariants that engines have claimed. Together they are `k`-inductive, given the goal's known ones.
#[derive(Clone, Debug, Default)]
pub struct Pool {
    pub lemmas: OrderedSet<Term>,
    pub k: usize,
    /// An engine was killed, or ran out of memory, before it had added all that it could.
    pub has_lost_worker: bool,
}

impl Pool {
    pub fn add(&mut self, lemmas: impl IntoIterator<Item = Term>, k: usize) {
        self.lemmas.extend(lemmas.into_iter().flat_map(Term::conjuncts));
        self.k = self.k.max(k);
    }
}

pub enum Decision {
    /// A proof lists the whole pool among its lemmas.
    Claimed {
        engine: &'static str,
        claim: Claim,
    },
    Open(Stop),
    /// Nothing was decided, and an engine failed in a way that is a bug.
    Crashed(String),
}

/// `pool` gives the engines a start, and gains what they find, even if the goal stays open.
pub fn decide(goal: &Goal, pool: &mut Pool, settings: &Settings, budget: &Budget) -> Decision {
    let log = match Link::open() {
        Ok(log) => log,
        Err(error) => return Decision::Open(Stop::GaveUp(format!("cannot start the engines: {error}"))),
    };
    log.share(&Vec::from_iter(pool.lemmas.iter().copied()), pool.k);
    let mut referee =
        Referee { goal, pool, budget, log, retired: OrderedSet::default(), reasons: Vec::new(), crash: None };
    let mut runners = Vec::new();
    let size_factor = (goal.machine.system.variables.len() as u64 / 50).clamp(1, 10);
    for (number, member) in (0..).zip(ROSTER) {
        if !settings.engines.is_empty() && !settings.engines.iter().any(|name| name == member.name) {
            continue;
        }
        let leads = goal.bounded && member.name == UNROLLER;
        let warm_up = if goal.bounded && member.name != ACCELERATOR { u64::from(leads) * 15 } else { member.warm_up };
        let weight = if leads { 8 * ROSTER.iter().map(|member| member.weight).sum::<u32>() } else { member.weight };
        let mut runner = Runner { number, member, weight, link: Rc::new(referee.log.join(number)), engine: None };
        if warm_up > 0 {
            runner.run(goal, budget.deadline.earlier(Deadline::after(Duration::from_millis(warm_up * size_factor))));
            if let Some(decision) = referee.read_news() {
                return decision;
            }
        }
        runners.push(runner);
    }
    runners.retain(|runner| !referee.retired.contains(&runner.number));

    let mut crew = Crew::new(settings, runners);
    while budget.deadline.check().is_ok() && crew.has_work() {
        let losses = crew.work(goal);
        if let Some(decision) = referee.read_news() {
            return decision;
        }
        for (number, loss) in losses {
            referee.pool.has_lost_worker |= !referee.retired.contains(&number);
            referee.retire(number, loss);
        }
        crew.dismiss(|number| referee.retired.contains(&number));
    }
    match (budget.deadline.check(), referee.crash) {
        (Err(stop), _) => Decision::Open(stop),
        (_, Some(message)) => Decision::Crashed(message),
        _ if referee.reasons.is_empty() => Decision::Open(Stop::GaveUp("no engine applies to this model".into())),
        _ => Decision::Open(Stop::GaveUp(referee.reasons.join("; "))),
    }
}

/// An engine with its end of the log. A worker inherits it, and so goes on where the warm-up stopped.
struct Runner {
    number: u8,
    member: &'static Member,
    weight: u32,
    link: Rc<Link>,
    engine: Option<Box<dyn Engine>>,
}

impl Runner {
    fn run(&mut self, goal: &Goal, deadline: Deadline) {
        let ending = catch_unwind(AssertUnwindSafe(|| {
            self.engine = self.engine.take().or_else(|| (self.member.start)(goal));
            let budget = Budget { deadline, peers: self.link.clone() };
            self.engine.as_mut().map_or(Err(Stop::GaveUp(String::new())), |engine| engine.run(&budget))
        }));
        self.link.append(&match ending {
            Ok(Ok(Claim::Holds(proof))) => Entry::Holds { lemmas: PackedTerms::pack(&proof.lemmas), k: proof.k },
            Ok(Ok(Claim::Fails { trace, shortest })) => Entry::Fails { trace, shortest },
            Ok(Ok(Claim::SafeUpTo(depth))) => {
                self.link.append(&Entry::SafeUpTo(depth));
                Entry::GaveUp(String::new())
            }
            Ok(Ok(Claim::Exhausted)) => Entry::Exhausted,
            Ok(Ok(Claim::NotInductive(_))) => Entry::GaveUp(String::new()),
            Ok(Err(Stop::OutOfTime)) => return,
            Ok(Err(Stop::GaveUp(reason))) => Entry::GaveUp(reason),
            Err(panic) => Entry::Crashed(panic_message(&*panic)),
        });
    }
}

/// Follows the log on behalf of the caller.
struct Referee<'a> {
    goal: &'a Goal,
    pool: &'a mut Pool,
    budget: &'a Budget,
    log: Link,
    retired: OrderedSet<u8>,
    reasons: Vec<String>,
    crash: Option<String>,
}

impl Referee<'_> {
    fn read_news(&mut self) -> Option<Decision> {
        for (number, entry) in self.log.news() {
            let engine = ROSTER[usize::from(number)].name;
            match entry {
                Entry::SafeUpTo(depth) if self.goal.bounded && depth >= self.goal.max_depth => {
                    return Some(Decision::Claimed { engine, claim: Claim::SafeUpTo(depth) });
                }
                Entry::SafeUpTo(depth) => self.budget.safe_up_to(depth),
                Entry::Lemmas { lemmas, k } => self.pool.add(lemmas.unpack(), k),
                Entry::Holds { lemmas, k } => {
                    self.pool.add(lemmas.unpack(), k);
                    let proof =
                        Proof { lemmas: self.pool.lemmas.iter().copied().collect(), k: self.pool.k, acyclic: false };
                    self.pool.add([self.goal.invariant], k);
                    return Some(Decision::Claimed { engine, claim: Claim::Holds(proof) });
                }
                Entry::Fails { shortest: false, .. } if self.goal.bounded => self.retire(number, String::new()),
                Entry::Fails { trace, .. } if self.goal.bounded && trace.steps() > self.goal.max_depth => {
                    return Some(Decision::Claimed { engine, claim: Claim::SafeUpTo(self.goal.max_depth) });
                }
                Entry::Fails { trace, shortest } => {
                    return Some(Decision::Claimed { engine, claim: Claim::Fails { trace, shortest } });
                }
                Entry::Exhausted => return Some(Decision::Claimed { engine, claim: Claim::Exhausted }),
                Entry::GaveUp(reason) if self.goal.bounded && engine == UNROLLER => {
                    return Some(Decision::Open(Stop::GaveUp(reason)));
                }
                Entry::GaveUp(reason) => self.retire(number, reason),
                Entry::Crashed(message) => {
                    self.crash = Some(format!("the engine `{engine}` failed: {message}"));
                    self.retired.insert(number);
                }
            }
        }
        None
    }

    fn retire(&mut self, number: u8, reason: String) {
        if self.retired.insert(number) && !reason.is_empty() && !self.reasons.contains(&reason) {
            self.reasons.push(reason);
        }
    }
}
