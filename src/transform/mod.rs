//! Rewritings of a system for the engines. Each keeps the way back, so that evidence is about the original.

mod equations;
mod fault_probe;
mod machine;
mod monitor;

pub use fault_probe::FaultProbe;
pub use machine::Machine;
pub use monitor::{LassoMonitor, PrefixMonitor};
