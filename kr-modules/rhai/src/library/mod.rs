//! The one engine, and the functions that every script can call.

mod bounded;
mod numbers;
mod terms;

use std::collections::HashSet;
use std::sync::LazyLock;

use rhai::packages::{Package, StandardPackage};
use rhai::{Dynamic, Engine, FnPtr};

use crate::explain::complaint;
use crate::{Outcome, run};

pub use numbers::rounded;
pub use terms::make_term;

pub static ENGINE: LazyLock<Engine> = LazyLock::new(|| {
    let mut engine = Engine::new_raw();
    engine.register_global_module(StandardPackage::new().as_shared_module());
    // Each module has its own limit, which `run` keeps.
    engine.set_max_call_levels(usize::MAX);
    engine.on_progress(|_| run::must_stop().then_some(Dynamic::UNIT));
    engine.on_print(run::print).on_debug(|text, _, _| run::debug(text));
    engine.register_fn("is_anonymous", |pointer: FnPtr| crate::compile::is_closure(pointer.fn_name()));
    engine.register_get("is_anonymous", |pointer: &mut FnPtr| crate::compile::is_closure(pointer.fn_name()));
    run::register_hooks(&mut engine);
    bounded::register(&mut engine);
    numbers::register(&mut engine);
    terms::register(&mut engine);
    // `check` refuses a call of these, but a function pointer can still name them.
    let refuse = |name: &str| -> Outcome<()> {
        Err(complaint(format!("`{name}` is not available"), refusal(name).unwrap_or_default()))
    };
    engine.register_fn("timestamp", move || refuse("timestamp"));
    engine.register_fn("sleep", move |_: i64| refuse("sleep"));
    engine.register_fn("sleep", move |_: f64| refuse("sleep"));
    engine.register_fn(METADATA, move || refuse(METADATA));
    engine.register_fn(METADATA, move |_: &str| refuse(METADATA));
    engine.register_fn(METADATA, move |_: &str, _: i64| refuse(METADATA));
    engine
});

/// Its order differs from run to run.
const METADATA: &str = "get_fn_metadata_list";

static NATIVES: LazyLock<HashSet<String>> = LazyLock::new(|| {
    let registered = ENGINE.collect_fn_metadata(None, |function| Some(function.metadata.name.clone()), true);
    let keywords = ["call", "curry", "Fn", "is_def_fn", "is_def_var", "is_shared", "one_of", "type_of"];
    let names: HashSet<&str> = registered.iter().map(|name| name.as_str()).chain(keywords).collect();
    names.into_iter().map(str::to_owned).collect()
});

pub fn is_native(name: &str) -> bool {
    NATIVES.contains(name)
}

pub fn natives<'a>() -> impl Iterator<Item = &'a str> {
    NATIVES.iter().map(String::as_str).filter(|name| rhai::is_valid_identifier(name))
}

/// What to do in place of a function of Rhai's that is left out.
pub fn refusal(name: &str) -> Option<&'static str> {
    Some(match name {
        "sleep" => "it would stall the whole agent: use a timer, `start clock [{ name, 0.5 }]`",
        "timestamp" => "a run must repeat from its seed: take the time from `now clock [{ T }]`",
        "eval" => "text is never run as code: write a function, and call it by name with `Fn(name)`",
        METADATA => "ask about one function with `is_def_fn`",
        _ => return None,
    })
}

pub fn is_random(name: &str) -> bool {
    matches!(name, "rand" | "rand_float" | "rand_bool" | "sample" | "shuffle")
}

/// Whether the native function is known to leave its first argument alone, its callbacks aside.
/// One that is missing here only costs a query a copy.
pub fn only_reads(name: &str) -> bool {
    matches!(
        name,
        "all"
            | "contains"
            | "curry"
            | "debug"
            | "extract"
            | "filter"
            | "find"
            | "find_map"
            | "for_each"
            | "get"
            | "index_of"
            | "is_empty"
            | "keys"
            | "len"
            | "map"
            | "print"
            | "reduce"
            | "reduce_rev"
            | "sample"
            | "some"
            | "to_debug"
            | "to_json"
            | "to_string"
            | "type_of"
            | "values"
            | "zip"
    )
}

/// Whether the native function may call one of its arguments.
pub fn calls_back(name: &str) -> bool {
    matches!(
        name,
        "all"
            | "call"
            | "dedup"
            | "drain"
            | "filter"
            | "find"
            | "find_map"
            | "for_each"
            | "index_of"
            | "map"
            | "order"
            | "order_by"
            | "reduce"
            | "reduce_rev"
            | "retain"
            | "some"
            | "sort"
            | "sort_by"
            | "zip"
    )
}

/// Whether the native function takes a string for the name of its callback.
pub fn calls_by_name(name: &str) -> bool {
    calls_back(name) && !matches!(name, "call" | "index_of")
}
