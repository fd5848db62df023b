//! `team.toml`

use std::collections::HashMap;
use std::time::Duration;

use jazzyk_syntax::{Diagnostic, Place};

use super::table::{Item, Table};
use super::{Program, Restart, Role, Roster, Setting};

const VERSION: u32 = 1;
const TEAM_KEYS: &[&str] = &["agent", "name", "settings", "define", "lockstep", "tick", "steps", "version"];
const AGENT_KEYS: &[&str] = &["name", "program", "count", "settings", "define", "library", "restart", "rate"];
/// Past any real use, and short of what overflows a clock.
const LONGEST_SECONDS: f64 = 1e9;

pub(super) fn roster(top: &Table<'_>) -> Roster {
    if !is_readable(top, VERSION) {
        return Roster::default();
    }
    top.allow_only_advising(TEAM_KEYS, "a team", where_it_belongs);
    let agents = top.require("agent", "the team", "[[agent]]").map(|it| it.each());
    if let Some(item) = top.get("agent").filter(|item| item.each().is_empty()) {
        item.refuse::<()>("at least one agent");
    }
    let shared = definitions(top);
    let roles = agents.iter().flatten().filter_map(|agent| role(&agent.table()?, &shared)).collect();
    let roster = Roster {
        name: top.get("name").and_then(|it| team_name(&it)).unwrap_or_else(|| file_stem(top)),
        is_lockstep: top.get("lockstep").and_then(|it| it.truth()).unwrap_or(false),
        tick: top.get("tick").and_then(|it| it.positive()).map(|tick| tick.min(LONGEST_SECONDS)),
        steps: top.get("steps").and_then(|it| it.whole()),
        duration: None,
        settings: settings(top),
        roles,
    };
    namesakes(&roster.roles).into_iter().for_each(|error| top.document.report(error));
    roster
}

/// For a key that its table does not take. In TOML, all that follows a heading is that heading's.
fn where_it_belongs(key: &str) -> Option<String> {
    Some(match key {
        "seed" | "threads" | "broker" | "only" => format!("give it on the command line, as --{key}"),
        "macro" | "macros" | "definitions" => "did you mean `define`?".to_owned(),
        "agent" => return None,
        _ if TEAM_KEYS.contains(&key) => {
            "it is for the whole team: move it to the top of the file".to_owned()
        }
        _ if AGENT_KEYS.contains(&key) => "it is for one agent: put it below an `[[agent]]` line".to_owned(),
        _ => return None,
    })
}

/// Refuses a file whose `version` is past `newest`.
pub(crate) fn is_readable(top: &Table<'_>, newest: u32) -> bool {
    let Some(item) = top.get("version") else { return true };
    match item.whole::<u32>() {
        Some(0) => item.refuse::<()>("1 or more").is_some(),
        Some(version) if version > newest => {
            let message = format!("this file is of format {version}, and this jazzyk reads up to {newest}");
            top.document.report(Diagnostic::error(item.place(), message).with_help("use a newer jazzyk"));
            false
        }
        version => version.is_some(),
    }
}

pub(crate) fn file_stem(top: &Table<'_>) -> String {
    top.document.file.path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

fn team_name(item: &Item<'_>) -> Option<String> {
    let name = Some(item.text()?).filter(|name| !name.is_empty());
    name.or_else(|| item.refuse("a name that is not empty")).map(str::to_owned)
}

fn role(agent: &Table<'_>, shared: &[(String, String)]) -> Option<Role> {
    agent.allow_only_advising(AGENT_KEYS, "an agent", where_it_belongs);
    let name = agent.require("name", "this agent", "name = \"scout\"");
    let named = name.and_then(|item| Some(Role::new(agent_name(&item)?, item.place())));
    let is_named = named.is_some();
    let mut role = named.unwrap_or_else(|| Role::new("", Place::Nowhere));
    if let Some(item) = agent.require("program", "this agent", "program = \"scout.jz\"") {
        role.programs =
            item.each().iter().filter_map(|it| Some(Program::at(it.path()?, it.place()))).collect();
        if item.each().is_empty() {
            item.refuse::<()>("at least one file");
        }
    }
    role.count = agent.get("count").and_then(|it| it.whole());
    role.library = agent.get("library").and_then(|it| it.path());
    role.settings = settings(agent);
    role.definitions = [shared, &definitions(agent)].concat();
    role.restart = agent.get("restart").and_then(|it| restart(&it)).unwrap_or(role.restart);
    role.period = agent.get("rate").and_then(|it| period(&it));
    is_named.then_some(role)
}

/// Programs write it as a term, so it is spelt as a symbol.
pub(crate) fn agent_name<'a>(item: &Item<'a>) -> Option<&'a str> {
    let name = item.text()?;
    let is_plain = |character: char| character.is_ascii_alphanumeric() || character == '_';
    let is_symbol = |name: &str| {
        name.starts_with(|first: char| first.is_ascii_lowercase())
            && name.chars().all(is_plain)
            && !["true", "false", "not"].contains(&name)
    };
    if is_symbol(name) {
        return Some(name);
    }
    let mended = name.trim().to_ascii_lowercase().replace(|character| !is_plain(character), "_");
    let help = match name {
        _ if name.ends_with(')') => "a `count` gives names such as `node(0)`".to_owned(),
        _ if name.is_ascii() && is_symbol(&mended) => format!("call it `{mended}`"),
        _ => "call it something like `scout` or `robot_2`".to_owned(),
    };
    let message = "an agent's name must be a symbol: a small letter, then ASCII letters, digits and `_`";
    item.document.report(Diagnostic::error(item.place(), message).with_help(help));
    None
}

pub(crate) fn namesakes(roles: &[Role]) -> Vec<Diagnostic> {
    let mut firsts = HashMap::new();
    let errors = roles.iter().enumerate().filter_map(|(index, role)| {
        let first = *firsts.entry(&role.name).or_insert(index);
        let error = Diagnostic::error(role.place.clone(), format!("two agents are named `{}`", role.name));
        let error = error.with_note(roles[first].place.clone(), "the first is here");
        (first != index).then(|| error.with_help("rename one, or write it once with a `count`"))
    });
    errors.collect()
}

fn restart(item: &Item<'_>) -> Option<Restart> {
    match (item.raw().as_bool(), item.as_integer().and_then(|times| times.try_into().ok())) {
        (Some(true), _) => Some(Restart::Always),
        (Some(false), _) => Some(Restart::AtMost(0)),
        (None, Some(times)) => Some(Restart::AtMost(times)),
        (None, None) => item.refuse("`true`, `false` or how many times"),
    }
}

fn period(item: &Item<'_>) -> Option<Duration> {
    match item.as_number() {
        _ if item.raw().as_str() == Some("max") => Some(Duration::ZERO),
        Some(hertz) if hertz > 0.0 => Some(Duration::from_secs_f64(hertz.recip().min(LONGEST_SECONDS))),
        _ => item.refuse("a number of steps a second above 0, or \"max\""),
    }
}

/// Both `"body.address" = …` and `body.address = …`, which TOML makes a table of.
pub(crate) fn settings(owner: &Table<'_>) -> Vec<Setting> {
    let setting = |module: &str, key: &str, item: &Item<'_>| {
        Some(Setting { module: module.into(), key: key.into(), value: item.plain()?, place: item.place() })
    };
    let mut settings = Vec::new();
    for item in owner.get("settings").and_then(|it| it.table()).iter().flat_map(Table::items) {
        if let Some((module, key)) = item.key.split_once('.') {
            settings.extend(setting(module, key, &item));
        } else if item.raw().is_table() {
            let keys = item.table().into_iter().flat_map(|table| table.items());
            settings.extend(keys.filter_map(|inner| setting(item.key, inner.key, &inner)));
        } else {
            let error = Diagnostic::error(
                item.key_place(),
                format!("`{}` does not say whose setting it is", item.key),
            );
            owner
                .document
                .report(error.with_help(format!("put the module's name first: `MODULE.{}`", item.key)));
        }
    }
    settings
}

pub(crate) fn definitions(owner: &Table<'_>) -> Vec<(String, String)> {
    let table = owner.get("define").and_then(|it| it.table());
    let definition = |item: Item<'_>| {
        let is_name = !item.key.starts_with(|first: char| first.is_ascii_digit())
            && !item.key.is_empty()
            && item.key.chars().all(|character| character.is_ascii_alphanumeric() || character == '_');
        if !is_name {
            let message = "a macro's name has only letters, digits and `_`, and starts with no digit";
            owner.document.report(Diagnostic::error(item.key_place(), message));
        }
        Some((item.key.to_owned(), item.plain()?))
    };
    table.iter().flat_map(Table::items).filter_map(definition).collect()
}
