//! `path`: some run of a given length, found by the solver. Unlike a random run, it gets past dead ends.

use super::problem::Model;
use super::session::Session;
use super::{Failure, rejected};
use crate::diagnostic::Diagnostic;
use crate::engine::Unrolling;
use crate::evidence::{Rejection, check_run};
use crate::report::{Kind, Outcome, TraceView, render_sal_steps};
use crate::solver::Deadline;

pub fn show_path(session: &mut Session, depth: usize) -> Result<(), Failure> {
    let model = Model::new(session.named_module()?.0);
    let slot = session.plan(&model.system.name, Kind::Run);
    let mut run = Unrolling::from_initial(&model.machine()).extended(depth);
    let mut find = || -> Result<_, Rejection> {
        run.solver.check(&[], Deadline::NEVER)?.then(|| check_run(&model.system, run.trace()?)).transpose()
    };
    match find() {
        Ok(Some(trace)) => {
            let view = TraceView::new(&session.sources, &model.system, &trace);
            match session.common.as_sal {
                true => session.say(render_sal_steps(&view)),
                false => session
                    .settle(slot, Outcome { checked: true, ..Outcome::of_run(false, depth, Some(view)) }.by("bmc")),
            }
        }
        Ok(None) => session.say(format!("no path of length {depth}.\n")),
        Err(rejection) => return Err(Diagnostic::usage(rejected(rejection)?.reason.unwrap_or_default()).into()),
    }
    Ok(())
}
