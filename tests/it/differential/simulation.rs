//! Random runs meet only what the oracle can reach, and mostly do meet it. Each saved run replays with no difference.

use super::generate::Generator;
use super::harness::STATE_LIMIT;
use super::oracle::graph::Graph;
use super::oracle::steps::System;
use super::print;
use super::syntax::Expr;
use crate::seeds::for_each_seed;
use crate::support::Folder;

#[test]
fn simulation_stays_within_the_reachable_states() {
    let (mut present, mut found) = (0, 0);
    for_each_seed(0..80, |seed| {
        let mut generator = Generator::new(seed);
        let model = generator.model();
        let system = System::new(&model);
        let Some(graph) = Graph::reachable(&system, STATE_LIMIT).filter(|_| !model.hazardous) else { return false };
        generator.observe(&system);
        let invariant = generator.invariant(&system, &graph);
        let violation = graph.shortest_violation(&system, &invariant);
        let text = print::context(&model, &[Expr::Temporal("G", vec![invariant])]);
        let (folder, setting) = (Folder::with("m.sal", &text), model.parameter.map(|n| format!("--set N={n}")));
        let simulate = |options: &str| {
            let line = format!("simulate m.sal --json {options} {}", setting.as_deref().unwrap_or_default());
            folder.run(&line.split_whitespace().collect::<Vec<_>>())
        };
        let run = simulate("--runs 20 --steps 12 --trace t.csv");
        let context = format!("seed {seed}:\n{text}\n{run}");
        let results = run.json()["results"].as_array().cloned().unwrap_or_default();
        assert!([0, 1, 3].contains(&run.status), "{context}");
        assert_eq!(results[0]["verdict"], if graph.states.is_empty() { "vacuous" } else { "simulated" }, "{context}");
        assert!(results[0]["dead_ends"].as_u64() <= Some(0) || graph.shortest_deadlock().is_some(), "{context}");
        for (kind, least) in [("assertion", violation), ("fault", graph.fault_floor)] {
            let steps =
                results.iter().filter(|result| result["kind"] == kind).map(|result| result["steps"].as_u64()).min();
            assert!(steps.is_none_or(|steps| least.is_some() && steps >= least.map(|least| least as u64)), "{context}");
            (present, found) = (present + usize::from(least.is_some()), found + usize::from(steps.is_some()));
        }
        if results.iter().find(|result| !result["trace"].is_null()).is_some_and(|saved| saved["kind"] != "fault") {
            let replay = simulate("--replay t.csv --seed 2");
            assert_eq!(replay.json()["results"][0]["verdict"], "simulated", "{context}\n{replay}");
        }
        true
    });
    assert!(present >= 15 && 10 * found >= 8 * present, "{found} of {present}");
}
