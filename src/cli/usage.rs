//! Which commands use which of the common options.
//!
//! Those options parse anywhere on the line, so the parser accepts them for every command. This table keeps the idle ones
//! out of a command's help, and keeps them from being ignored in silence.

use clap::parser::ValueSource;
use clap::{ArgMatches, CommandFactory};

use super::args::Arguments;

const ON_THE_MODEL: [&str; 6] = ["set", "entry", "assert", "cycle-time", "check-overflow", "unroll"];
const ON_JOBS: [&str; 3] = ["list-jobs", "sweep", "result"];

/// Whether a command makes use of a common option, given by its long name.
fn uses(command: &str, option: &str) -> bool {
    let is_idle = |others: &[&str]| others.contains(&option) || ON_JOBS.contains(&option);
    match command {
        "job" | "completions" | "man" | "examples" | "sal-links" => false,
        "lsp" => ["memory", "timeout"].contains(&option),
        "check" => !is_idle(&["jobs", "watch", "trace"]),
        "export" => !is_idle(&["jobs", "watch", "trace", "report"]),
        "path" => !is_idle(&["jobs"]),
        "testgen" => !is_idle(&["trace"]),
        "merge" => !is_idle(&["jobs", "watch"]) && !ON_THE_MODEL.contains(&option),
        _ => true,
    }
}

fn is_idle(command: &str, argument: &clap::Arg) -> bool {
    argument.is_global_set() && argument.get_long().is_some_and(|option| !uses(command, option))
}

/// One complaint for each option that was typed and that the command has no use for.
pub fn complaints(parser: &clap::Command, matches: &ArgMatches) -> Vec<String> {
    let Some((command, matches)) = matches.subcommand() else { return Vec::new() };
    let is_typed =
        |argument: &&clap::Arg| matches.value_source(argument.get_id().as_str()) == Some(ValueSource::CommandLine);
    let idle = parser.get_arguments().filter(|argument| is_idle(command, argument)).filter(is_typed);
    idle.flat_map(clap::Arg::get_long).map(|option| format!("`{command}` has no use for `--{option}`")).collect()
}

/// The parser with each command's idle options hidden. It takes longer to make, so it serves only for help.
pub fn for_help() -> clap::Command {
    let mut parser = Arguments::command();
    parser.build();
    parser.mut_subcommands(|command| {
        let name = command.get_name().to_owned();
        command.mut_args(|argument| if is_idle(&name, &argument) { argument.hide(true) } else { argument })
    })
}
