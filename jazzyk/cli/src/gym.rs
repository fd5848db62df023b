//! `jazzyk gym`: hands over to the Gymnasium bridge, which the binary carries.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use clap::Args;

use crate::terminal::complain;

const BRIDGE: &str = include_str!("../gym/bridge.py");

#[derive(Args)]
#[command(disable_help_flag = true)]
pub struct Gym {
    /// The environment's id, and flags: see `jazzyk gym --help`
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<OsString>,
}

/// Returns only after an error has been shown.
pub fn serve(gym: &Gym) {
    let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let in_use =
        || variable("VIRTUAL_ENV").map(|folder| folder.join("bin/python3")).filter(|path| path.exists());
    let python = variable("JAZZYK_PYTHON").or_else(in_use).unwrap_or_else(|| "python3".into());
    let error = Command::new(&python).args(["-c", BRIDGE]).args(&gym.arguments).exec();
    let fix = "install Python 3 and gymnasium, or name an interpreter in JAZZYK_PYTHON";
    complain(format!("cannot run `{}`: {error}", python.display()), Some(fix.to_owned()));
}
