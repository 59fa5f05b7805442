//! Proofs and problems as SMT-LIB 2, for other tools. Every format states the system as the proof checker reads it.

mod formats;
mod terms;

pub use formats::{render_certificate, render_horn, render_vmt};
