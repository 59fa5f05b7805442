//! `export`: one safety assertion in a format that other model checkers read.

use super::Failure;
use super::args::Format;
use super::problem::{Model, Problem};
use super::session::Session;
use crate::diagnostic::Diagnostic;
use crate::report::{render_horn, render_vmt, write_whole};

pub fn export(session: &mut Session, format: Format, output: Option<&std::path::Path>) -> Result<(), Failure> {
    output.map_or(Ok(()), |path| session.check_output(path))?;
    let target = session.only_assertion()?;
    let assertion = session.assertion(&target)?;
    let model = Model::new(assertion.system).observed_by(&assertion.property.observer);
    let problem = Problem::new(target, assertion.property, model);
    let Some(safety) = problem.safety().filter(|safety| safety.complete) else {
        let message = format!("`{}` is not a safety property, and only those can be exported", problem.property.name);
        return Err(Diagnostic { span: problem.property.span, ..Diagnostic::usage(message) }.into());
    };
    let text = match format {
        Format::Horn => render_horn(safety.obligation()),
        Format::Vmt => render_vmt(safety.obligation()),
    };
    match output {
        Some(path) => write_whole(path, &text)?,
        None if session.common.json => {
            let help = "write the export to a file with `-o FILE`";
            return Err(Diagnostic::usage("with `--json`, standard output holds only JSON").help(help).into());
        }
        None => session.say(text),
    }
    Ok(())
}
