//! The manual page and the shells' completions, from the same definitions as `--help`.

use clap::CommandFactory;
use clap_mangen::Man;

use super::args::Arguments;

pub fn completions(shell: clap_complete::Shell) -> String {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "saltus", &mut script);
    String::from_utf8_lossy(&script).into_owned()
}

/// One page, with a section for each command.
pub fn page() -> std::io::Result<String> {
    let (mut page, command) = (Vec::new(), Arguments::command());
    let whole = Man::new(command.clone());
    let sections =
        [Man::render_title, Man::render_name_section, Man::render_synopsis_section, Man::render_options_section];
    sections.iter().try_for_each(|render| render(&whole, &mut page))?;
    let mut page = String::from_utf8_lossy(&page).into_owned();
    for subcommand in command.get_subcommands() {
        let mut options = Vec::new();
        Man::new(subcommand.clone()).render_options_section(&mut options)?;
        let about = subcommand.get_about().map(ToString::to_string).unwrap_or_default();
        let heading = format!(".SH SALTUS {}\n{about}.", subcommand.get_name().to_uppercase());
        page += &String::from_utf8_lossy(&options).replace(".SH OPTIONS", &heading);
    }
    Ok(format!("{page}.SH EXIT STATUS\n{}\n", command.get_after_help().map(ToString::to_string).unwrap_or_default()))
}
