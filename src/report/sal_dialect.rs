//! The verdict lines of SAL's tools, which scripts look for.

use std::fmt::Write;

use super::{Kind, Outcome, TraceView, Verdict};

/// `None` for what SAL has no line for, or would wrongly call proved.
pub fn render_as_sal(outcome: &Outcome) -> Option<String> {
    let trace = |trace: &Option<TraceView>| trace.as_ref().map_or(String::new(), render_sal_steps);
    Some(match (outcome.kind, outcome.verdict) {
        (Kind::Fault, _) => return None,
        (Kind::Deadlock, Verdict::Proved) => "ok (module does NOT contain deadlock states).\n".into(),
        (Kind::Deadlock, Verdict::Violated) => {
            let count = outcome.extra.get("deadlock_states").and_then(|count| count.as_str()).unwrap_or("at least 1");
            format!("Total number of deadlock states: {count}\n{}", trace(&outcome.trace))
        }
        (_, Verdict::Proved) => "proved.\n".into(),
        (_, Verdict::Conditional) => format!("assumed without proof: {}\nproved.\n", outcome.assumed.join(", ")),
        (_, Verdict::Violated) => format!("Counterexample:\n{}", trace(&outcome.trace)),
        (_, Verdict::Bounded) => format!("no counterexample between depths: [0, {}].\n", outcome.depth?),
        (_, Verdict::Unknown) => {
            let failed_step = render_sal_steps(outcome.counterexample_to_induction.as_ref()?);
            format!("{failed_step}k-induction rule failed, please try to increase the depth.\n")
        }
        (_, Verdict::Vacuous | Verdict::Simulated | Verdict::Differs | Verdict::Covered) => return None,
    })
}

/// Every variable in every state.
pub fn render_sal_steps(trace: &TraceView) -> String {
    let mut text = String::new();
    for (position, state) in trace.states.iter().enumerate() {
        let labels: Vec<&str> = state.commands.iter().filter_map(|command| command.label.as_deref()).collect();
        if !labels.is_empty() {
            _ = writeln!(text, "Transition: {}", labels.join(", "));
        }
        if trace.loop_start == Some(position) {
            text += "Begin of Cycle\n";
        }
        _ = writeln!(text, "Step {}:", state.step);
        trace.signals.iter().zip(&state.values).for_each(|((name, _), value)| _ = writeln!(text, "{name} = {value}"));
    }
    text
}
