//! Rewritings of a system for the engines. Each keeps the way back, so that evidence is about the original.

mod certainty;
mod equations;
mod fairness_counter;
mod fault_probe;
mod independence;
mod machine;
mod monitor;
mod relevance;
mod unspecified;

pub use certainty::Certainty;
pub use equations::in_sort;
pub use fairness_counter::FairnessCounter;
pub use fault_probe::FaultProbe;
pub use independence::independent_parts;
pub use machine::Machine;
pub use monitor::{LassoMonitor, PrefixMonitor, require_monitorable};
pub use relevance::irrelevant_inputs;
pub use unspecified::rests_on_unspecified;
