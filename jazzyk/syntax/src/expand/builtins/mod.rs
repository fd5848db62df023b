//! The built-in macros.

mod control;
mod definitions;
mod eval;
mod float;
mod format;
mod numbers;
mod regex;
mod strings;
mod world;

use self::Action::{CallBuiltin, CallMacro, Change, Compute};
pub(super) use self::regex::Patterns;
use super::call::Invocation;
use super::{Expander, Stop, trace};
use crate::text::Text;

/// The text to scan again.
pub(super) type Outcome = Result<Text, Stop>;

#[derive(Clone, Copy)]
pub(super) enum Action {
    /// Changes nothing that a later call could see.
    Compute(fn(&mut Expander, &mut Invocation) -> Outcome),
    Change(fn(&mut Expander, &mut Invocation) -> Outcome),
    CallMacro,
    CallBuiltin,
}

pub(super) struct Builtin {
    pub name: &'static str,
    /// One that needs an argument is plain text where no `(` follows it.
    pub fewest_arguments: usize,
    pub most_arguments: usize,
    pub action: Action,
}

const fn builtin(
    name: &'static str,
    fewest_arguments: usize,
    most_arguments: usize,
    action: Action,
) -> Builtin {
    Builtin { name, fewest_arguments, most_arguments, action }
}

const ANY: usize = usize::MAX;

pub(super) static BUILTINS: &[Builtin] = &[
    builtin("__file__", 0, 0, Compute(world::file)),
    builtin("__line__", 0, 0, Compute(world::line)),
    builtin("__program__", 0, 0, Compute(world::program)),
    builtin("builtin", 1, ANY, CallBuiltin),
    builtin("changecom", 0, 2, Change(control::changecom)),
    builtin("changequote", 0, 2, Change(control::changequote)),
    builtin("debugfile", 0, 1, Compute(world::debugfile)),
    builtin("debugmode", 0, 1, Compute(trace::debugmode)),
    builtin("decr", 1, 1, Compute(numbers::decr)),
    builtin("define", 1, 2, Change(definitions::define)),
    builtin("defn", 1, ANY, Compute(definitions::defn)),
    builtin("divert", 0, 1, Change(control::divert)),
    builtin("divnum", 0, 0, Compute(control::divnum)),
    builtin("dnl", 0, 0, Compute(control::dnl)),
    builtin("dumpdef", 0, ANY, Compute(trace::dumpdef)),
    builtin("errprint", 1, ANY, Compute(world::errprint)),
    builtin("esyscmd", 1, 1, Change(world::esyscmd)),
    builtin("eval", 1, 3, Compute(eval::eval)),
    builtin("format", 1, ANY, Compute(format::format)),
    builtin("ifdef", 2, 3, Compute(definitions::ifdef)),
    builtin("ifelse", 1, ANY, Compute(control::ifelse)),
    builtin("include", 1, 1, Change(world::include)),
    builtin("incr", 1, 1, Compute(numbers::incr)),
    builtin("index", 2, 2, Compute(strings::index)),
    builtin("indir", 1, ANY, CallMacro),
    builtin("len", 1, 1, Compute(strings::len)),
    builtin("m4_fatal", 1, 2, Change(control::fatal)),
    builtin("m4_folder", 1, 1, Change(world::folder)),
    builtin("m4exit", 0, 1, Change(control::m4exit)),
    builtin("m4wrap", 1, ANY, Change(control::m4wrap)),
    builtin("maketemp", 1, 1, Compute(world::refuse_to_write)),
    builtin("mkstemp", 1, 1, Compute(world::refuse_to_write)),
    builtin("patsubst", 2, 3, Compute(regex::patsubst)),
    builtin("popdef", 1, ANY, Change(definitions::popdef)),
    builtin("pushdef", 1, 2, Change(definitions::pushdef)),
    builtin("regexp", 2, 3, Compute(regex::regexp)),
    builtin("shift", 1, ANY, Compute(control::shift)),
    builtin("sinclude", 1, 1, Change(world::sinclude)),
    builtin("substr", 2, 3, Compute(strings::substr)),
    builtin("syscmd", 1, 1, Change(world::syscmd)),
    builtin("sysval", 0, ANY, Compute(world::sysval)),
    builtin("traceoff", 0, ANY, Compute(trace::traceoff)),
    builtin("traceon", 0, ANY, Compute(trace::traceon)),
    builtin("translit", 2, 3, Compute(strings::translit)),
    builtin("undefine", 1, ANY, Change(definitions::undefine)),
    builtin("undivert", 0, ANY, Change(control::undivert)),
];

pub(super) fn named(name: &[u8]) -> Option<&'static Builtin> {
    let plain = name.strip_prefix(b"m4_").unwrap_or(name);
    BUILTINS.iter().find(|builtin| [plain, name].contains(&builtin.name.as_bytes()))
}
