//! `jazzyk export`.

use std::sync::Arc;

use clap::{Args, ValueEnum};
use jazzyk_notations::hlbl::{Control, cpp_export};
use jazzyk_runtime::{Console, Input};

use crate::arguments::Program;
use crate::commands::show;
use crate::terminal::complain;

#[derive(Args)]
pub struct Export {
    /// The control model
    #[arg(long, value_name = "MODEL")]
    cpp: Model,
    #[command(flatten)]
    program: Program,
}

#[derive(Clone, Copy, ValueEnum)]
enum Model {
    /// `hlbl::run()` keeps control until the root ends
    Implicit,
    /// `hlbl::operate()` runs one cycle
    Explicit,
}

pub fn export(arguments: &Export, console: &Arc<dyn Console>) -> Option<i32> {
    let input = arguments.program.input();
    if let Input::File(path) = &input
        && !path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("hlbl"))
    {
        let fix = "only a hierarchy of behaviours, FILE.hlbl, can be exported".to_owned();
        complain(format!("`{}` is not an HLBL file", path.display()), Some(fix));
        return None;
    }
    let front_end = cpp_export(match arguments.cpp {
        Model::Implicit => Control::Implicit,
        Model::Explicit => Control::Explicit,
    });
    jazzyk_runtime::export(&input, &arguments.program.options(), front_end, console).map(|text| show(&text))
}
