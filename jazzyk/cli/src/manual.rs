//! Shell completions and the man page, made from the command line's own definition.

use clap::{Command, CommandFactory};
use clap_complete::Shell;
use clap_mangen::Man;

use crate::arguments::Arguments;

pub fn completions(shell: Shell) -> String {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "jazzyk", &mut script);
    String::from_utf8_lossy(&script).into_owned()
}

/// One page for all commands. The flags of `run` cover those of `check` and `expand`.
pub fn man_page() -> String {
    let write = || {
        let mut definition = Arguments::command().disable_help_subcommand(true);
        definition.build();
        let (man, mut page) = (Man::new(definition.clone()), Vec::new());
        man.render_title(&mut page)?;
        man.render_name_section(&mut page)?;
        man.render_synopsis_section(&mut page)?;
        man.render_options_section(&mut page)?;
        page.extend(b".SH COMMANDS\n");
        definition.get_subcommands().try_for_each(|command| describe(command, &mut page))?;
        man.render_extra_section(&mut page).map(|()| page)
    };
    String::from_utf8_lossy(&write().expect("a vector takes any write")).replace(".SH EXTRA", ".SH STATUS")
}

fn describe(command: &Command, page: &mut Vec<u8>) -> std::io::Result<()> {
    if command.has_subcommands() {
        return command.get_subcommands().try_for_each(|inner| describe(inner, page));
    }
    let about = command.get_about().map(ToString::to_string).unwrap_or_default();
    page.extend(format!(".SS \"{}\"\n{about}\n", command.get_bin_name().unwrap_or_default()).bytes());
    if ["run", "check", "expand"].contains(&command.get_name()) {
        return Ok(());
    }
    let mut options = Vec::new();
    Man::new(command.clone()).render_options_section(&mut options)?;
    let lines = options.split_inclusive(|&byte| byte == b'\n');
    page.extend(lines.filter(|line| !line.starts_with(b".SH")).flatten());
    Ok(())
}
