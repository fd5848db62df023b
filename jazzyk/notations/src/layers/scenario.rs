//! A scenario: a map, its places, and who is there. It is a team in the arena.
//!
//! The arena reads the file too, for its places, things and walls. Here only their names matter.

use std::path::Path;

use jazzyk_syntax::{Diagnostic, Place};

use crate::team::table::{self, Item, Table};
use crate::team::team_file::{agent_name, definitions, file_stem, is_readable, namesakes, settings};
use crate::team::{Open, Program, Reading, Role, Roster, Setting};

const VERSION: u32 = 1;
const KEYS: &[&str] =
    &["version", "map", "tick", "steps", "library", "settings", "define", "place", "thing", "wall", "role"];
const ROLE_KEYS: &[&str] = &[
    "name",
    "count",
    "behaviour",
    "behavior",
    "library",
    "settings",
    "define",
    "start",
    "speed",
    "radius",
    "sight",
    "hearing",
];
const BODY_KEYS: [&str; 5] = ["start", "speed", "radius", "sight", "hearing"];
const TICK: f64 = 0.1;
/// A person's, in metres and seconds.
const BODY: [(&str, &str); 2] = [("radius", "0.3"), ("speed", "1.4")];

pub(crate) fn read(path: &Path, bytes: &[u8], open: Open<'_>) -> Reading {
    table::read(path, bytes, |top| roster(top, open))
}

fn setting(module: &str, key: &str, value: impl Into<String>, place: Place) -> Setting {
    Setting { module: module.into(), key: key.into(), value: value.into(), place }
}

fn roster(top: &Table<'_>, open: Open<'_>) -> Roster {
    if !is_readable(top, VERSION) {
        return Roster::default();
    }
    top.allow_only(KEYS, "a scenario");
    let listed = top.require("role", "the scenario", "[[role]]");
    if let Some(item) = listed.as_ref().filter(|item| item.each().is_empty()) {
        item.refuse::<()>("at least one role");
    }
    let mut roles: Vec<Role> =
        listed.iter().flat_map(Item::each).filter_map(|it| role(&it.table()?)).collect();
    namesakes(&roles).into_iter().for_each(|error| top.document.report(error));

    let map = top.require("map", "the scenario", "map = \"town.toml\"");
    let lists = map.as_ref().map(|map| name_lists(top, map, &roles, open)).unwrap_or_default();
    let (shared, library) = ([lists, definitions(top)].concat(), top.get("library").and_then(|it| it.path()));
    for role in &mut roles {
        role.definitions.splice(0..0, shared.iter().cloned());
        role.library = role.library.take().or_else(|| library.clone());
    }

    let (given, own_name) = (top.get("tick"), top.document.file.path.file_name().unwrap_or_default());
    let tick = given.as_ref().and_then(Item::positive).unwrap_or(TICK);
    // If no role has an arena, `map` is the one to say so.
    let start = map.as_ref().map_or(top.place(), Item::place);
    let mut world = vec![
        setting("arena", "additions", own_name.to_string_lossy(), start.clone()),
        setting("arena", "tick", format!("{tick:?}"), given.map_or(start.clone(), |it| it.place())),
    ];
    world.extend(map.and_then(|it| Some(setting("arena", "map", it.raw().as_str()?, it.place()))));
    world.extend(BODY.map(|(key, value)| setting("arena", key, value, start.clone())));
    Roster {
        name: file_stem(top),
        is_lockstep: true,
        tick: Some(tick),
        steps: top.get("steps").and_then(|it| it.whole()),
        duration: None,
        settings: [world, settings(top)].concat(),
        roles,
    }
}

fn role(table: &Table<'_>) -> Option<Role> {
    table.allow_only(ROLE_KEYS, "a role");
    let name = table.require("name", "this role", "name = \"guard\"");
    let behaviour = match (table.get("behaviour"), table.get("behavior")) {
        (Some(_), Some(second)) => {
            table
                .document
                .report(Diagnostic::error(second.key_place(), "this role has a `behaviour` already"));
            None
        }
        (_, spelt_so) => {
            spelt_so.or_else(|| table.require("behaviour", "this role", "behaviour = \"guard.layers\""))
        }
    };
    let of_body = |key: &str| {
        let item = table.get(key)?;
        let number = |key: &str, item: &Item<'_>| {
            let number = item.as_number().or_else(|| item.refuse("a number"))?;
            Some(setting("body", key, format!("{number:?}"), item.place()))
        };
        match key {
            "start" if item.raw().is_array() => match &item.each()[..] {
                [x, y] => Some(vec![number("x", x)?, number("y", y)?]),
                _ => item.refuse("a place's name, or a point such as [3, 4]"),
            },
            "start" => Some(vec![setting("body", key, item.text()?, item.place())]),
            _ => Some(vec![number(key, &item)?]),
        }
    };
    let role = Role {
        count: table.get("count").and_then(|it| it.whole()),
        programs: behaviour.as_ref().map(programs).unwrap_or_default(),
        library: table.get("library").and_then(|it| it.path()),
        settings: BODY_KEYS.into_iter().filter_map(of_body).flatten().chain(settings(table)).collect(),
        definitions: definitions(table),
        ..Role::new("", Place::Nowhere)
    };
    let name = name?;
    Some(Role { name: agent_name(&name)?.into(), place: name.place(), ..role })
}

/// A file, a list of files, or a table of files with their shares.
fn programs(item: &Item<'_>) -> Vec<Program> {
    let folder = item.document.file.path.parent().unwrap_or(Path::new(""));
    let with_share = |it: Item<'_>| match it.raw().is_table() {
        true => it.refuse("a share; put the file's whole name in quotes"),
        false => Some(Program {
            share: it.positive()?.min(1e15),
            ..Program::at(folder.join(it.key), it.key_place())
        }),
    };
    let programs: Vec<_> = match item.raw().is_table() {
        true => item.table().iter().flat_map(Table::items).map(with_share).collect(),
        false => item.each().iter().map(|it| Some(Program::at(it.path()?, it.place()))).collect(),
    };
    if programs.is_empty() {
        item.refuse::<()>("at least one file");
    }
    programs.into_iter().flatten().collect()
}

/// The macros `PLACES` and `THINGS`. One is left out where a name is faulty, so that the arena gets to say why.
fn name_lists(top: &Table<'_>, map: &Item<'_>, roles: &[Role], open: Open<'_>) -> Vec<(String, String)> {
    let Some(path) = map.path() else { return Vec::new() };
    let refusal =
        |cause| Diagnostic::error(map.place(), cause).with_help("a path here is relative to this file");
    let Ok(bytes) = open(&path).map_err(|cause| top.document.report(refusal(cause))) else {
        return Vec::new();
    };
    let both = |table: &Table<'_>| [names(table, "place", "name"), names(table, "thing", "kind")];
    let [places_there, things_there] = table::read(&path, &bytes, both).0.unwrap_or_default();
    let [places, things] = both(top);
    let agents = roles.iter().map(|role| {
        format!("{} {}", if role.name.starts_with(['a', 'e', 'i', 'o', 'u']) { "an" } else { "a" }, role.name)
    });
    let things = things.map(|things| things.into_iter().chain(agents).collect());
    let list = |name: &str, here: Option<Vec<String>>, there: Option<Vec<String>>| {
        Some((name.to_owned(), [there?, here?].concat().join(", ")))
    };
    [list("PLACES", places, places_there), list("THINGS", things, things_there)]
        .into_iter()
        .flatten()
        .collect()
}

/// The `key` of each `[[heading]]`, with `the` unless it is a proper name.
fn names(top: &Table<'_>, heading: &str, key: &str) -> Option<Vec<String>> {
    let name = |item: Item<'_>| {
        let name = item.raw().get(key)?.get_ref().as_str().filter(|name| !name.contains(','))?;
        Some(if name.starts_with(char::is_uppercase) { name.to_owned() } else { format!("the {name}") })
    };
    top.get(heading).iter().flat_map(Item::each).map(name).collect()
}
