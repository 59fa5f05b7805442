//! A solver that gives up may cost a verdict, but never changes one. Each check of a run is made to give up in turn.

use std::ops::Range;
use std::path::Path;

use clap::Parser;

use super::*;
use crate::report::{Kind, Verdict};
use crate::solver::sabotaged;

/// `safe` needs a lemma, `late` fails after 3 steps, `live` holds and `still` needs a lasso. Step 5 would leave a type.
const MODEL: &str = "m: CONTEXT = BEGIN
    start: {n: INTEGER | n >= 0 AND n < 4};
    s: MODULE = BEGIN LOCAL x, y: INTEGER, c: [0..4] INITIALIZATION x = start; y = start; c = 0
      TRANSITION [ TRUE --> x' = x + 1; y' = y + 1; c' = c + 1 [] c = 4 --> ] END;
    stops: MODULE = BEGIN LOCAL x: INTEGER INITIALIZATION x = 0 TRANSITION [ x < 2 --> x' = x + 1 ] END;
    empty: MODULE = BEGIN LOCAL x: INTEGER INITIALIZATION x IN {n: INTEGER | n > start AND n < 0} END;
    safe: THEOREM s |- G(x = 9 => y = 9); late: THEOREM s |- G(x < 6); hollow: THEOREM empty |- G(x = 0);
    live: THEOREM s |- F(c = 4); still: THEOREM s |- F(x > 20); END";

/// The results, and how many checks were made.
fn results(line: &str, file: &Path, doomed: Range<usize>) -> (Vec<Outcome>, usize) {
    let (command, options) = line.split_once(' ').unwrap();
    let words = ["saltus", command, file.to_str().unwrap(), "--jobs", "1"].into_iter().chain(options.split(' '));
    let Arguments { command: Task::OnModel(command), common, .. } = Arguments::parse_from(words) else {
        unreachable!()
    };
    let (events, inbox) = std::sync::mpsc::channel();
    let work = || run(&mut Session::load(command.inputs(), common, events)?, &command);
    let (ending, checks) = sabotaged(doomed.clone(), work);
    assert!(ending.is_ok(), "{line}, checks {doomed:?}: {ending:?}");
    let settled = |event| if let Event::Settled(slot, outcome) = event { Some((slot.0, *outcome)) } else { None };
    let by_slot: std::collections::BTreeMap<_, _> = inbox.try_iter().filter_map(settled).collect();
    (by_slot.into_values().collect(), checks)
}

/// Whether `outcome` says no more than the `truth`, which has a shortest trace if it has any.
fn is_honest(outcome: &Outcome, truth: &Outcome) -> bool {
    let is_depth_right = outcome.depth.zip(truth.steps).is_none_or(|(depth, steps)| depth < steps);
    let admits_doubt = outcome.notes.iter().any(|note| note.contains("could not tell"));
    match outcome.verdict {
        Verdict::Unknown => is_depth_right,
        Verdict::Bounded if outcome.kind == Kind::Fault => is_depth_right && outcome.reason.is_some(),
        Verdict::Proved | Verdict::Bounded if truth.verdict == Verdict::Vacuous => admits_doubt,
        Verdict::Violated if outcome.shortest == Some(true) => outcome.steps == truth.steps,
        verdict => verdict == truth.verdict,
    }
}

#[test]
fn no_check_that_gives_up_becomes_an_answer() {
    let cases = [
        ("bmc late -d 6", Verdict::Violated),
        ("bmc safe --no-faults", Verdict::Bounded),
        ("bmc still --no-faults", Verdict::Violated),
        ("induct late --plain --no-faults", Verdict::Violated),
        ("induct safe --plain --acyclic --no-faults", Verdict::Proved),
        ("induct hollow --plain --no-faults", Verdict::Vacuous),
        ("prove safe --alone --engine lemmas --no-faults", Verdict::Proved),
        ("prove safe --alone --engine ic3 --no-faults", Verdict::Proved),
        ("prove late --alone --engine ic3 --no-faults", Verdict::Violated),
        ("prove late --alone", Verdict::Violated),
        ("prove live --alone --no-faults", Verdict::Proved),
        ("prove still --alone --no-faults", Verdict::Violated),
        ("deadlock stops --no-faults", Verdict::Violated),
        ("synth late --no-faults", Verdict::Proved),
    ];
    let file = tempfile::Builder::new().suffix(".sal").tempfile().unwrap();
    std::fs::write(&file, MODEL).unwrap();
    for (line, verdict) in cases {
        let (truths, checks) = results(line, file.path(), 0..0);
        assert!(truths[0].verdict == verdict && checks > 0, "{line}: {truths:?}");
        let mut losses = 0;
        for doomed in (0..checks).flat_map(|n| [n..n + 1, n..usize::MAX]) {
            let (outcomes, _) = results(line, file.path(), doomed.clone());
            assert_eq!(outcomes.len(), truths.len(), "{line}, checks {doomed:?}");
            for (outcome, truth) in outcomes.iter().zip(&truths) {
                assert!(is_honest(outcome, truth), "{line}, checks {doomed:?}: {outcome:?}");
            }
            losses += outcomes.iter().zip(&truths).filter(|(outcome, truth)| outcome.verdict != truth.verdict).count();
        }
        assert!(losses > 0, "{line} never felt the sabotage");
    }
}
