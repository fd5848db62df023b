//! A roster with its programs loaded, each once.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use jazzyk_engine::Override;
use jazzyk_notations::team::{self, Program, Role, Roster, Setting};
use jazzyk_sdk::{Random, Value};
use jazzyk_syntax::{Diagnostic, Place, Source, closest};

use crate::load::{cause, read_file, report};
use crate::{Console, Input, Limits, LoadOptions, Loaded, Registry, load};

/// A team that passed the check.
pub struct Cast {
    pub roster: Roster,
    pub(super) programs: Vec<(Input, Arc<Loaded>)>,
    /// For each role, the indexes of its programs. None if no agent of it runs here.
    by_role: Vec<Vec<usize>>,
    pub(super) members: Vec<Member>,
}

#[derive(Clone)]
pub(super) struct Member {
    pub name: Value,
    pub role: usize,
    pub is_here: bool,
}

/// `Some(None)` if the file holds one agent's program. `None` once errors have gone to the console.
pub fn read_roster(input: &Input, limits: &Limits, console: &dyn Console) -> Option<Option<Roster>> {
    let Input::File(path) = input else { return Some(None) };
    if !team::may_be_in(path) {
        return Some(None);
    }
    let (roster, diagnostics) = match read_file(path, limits) {
        Ok(bytes) => match team::read(path, &bytes, &|other| read_file(other, limits)) {
            Some(reading) => reading,
            None => return Some(None),
        },
        Err(cause) => (None, vec![Diagnostic::error(Place::Nowhere, cause)]),
    };
    report(console, &Source::default(), diagnostics);
    roster.map(Some)
}

fn override_of(setting: &Setting, is_general: bool) -> Override {
    let file = if let Place::File(file, _) = &setting.place { &file.path } else { Path::new("") };
    Override {
        place: setting.place.clone(),
        directory: file.parent().unwrap_or(file).to_owned(),
        is_general,
        ..Override::flag(&setting.module, &setting.key, &setting.value)
    }
}

/// Spaces do not count, so that `node( 3 )` is `node(3)`.
pub(crate) fn is_called(name: &Value, written: &str) -> bool {
    name.to_string().chars().eq(written.chars().filter(|character| !character.is_whitespace()))
}

pub(crate) fn no_such_agent<'a>(written: &str, names: impl Iterator<Item = &'a Value>) -> Diagnostic {
    const MOST: usize = 8;
    let names: Vec<_> = names.map(Value::to_string).collect();
    let help = match (closest(written, names.iter().map(String::as_str)), &names[..]) {
        (Some(meant), _) if !written.contains('(') => format!("did you mean `{meant}`?"),
        (_, [first, .., last]) if names.len() > MOST => {
            format!("its {} agents go from `{first}` to `{last}`", names.len())
        }
        _ => format!("its agents are `{}`", names.join("`, `")),
    };
    Diagnostic::error(Place::Nowhere, format!("the team has no agent `{written}`")).with_help(help)
}

fn members_of(roster: &Roster, only: &[String], limits: &Limits) -> Result<Vec<Member>, Diagnostic> {
    let mut members = Vec::new();
    for (index, role) in roster.roles.iter().enumerate() {
        if role.count.unwrap_or(1) > limits.agents - members.len() {
            let message = format!("with these, the team is past the limit of {} agents", limits.agents);
            return Err(
                Diagnostic::error(role.place.clone(), message).with_help("raise it with --max-agents N")
            );
        }
        let is_here = only.is_empty() || only.contains(&role.name);
        let numbers =
            (0..role.count.unwrap_or(1)).map(|number| role.count.map(|_| Value::Int(number as i64)));
        members.extend(numbers.map(|number| Member {
            name: Value::term(role.name.as_str(), number),
            role: index,
            is_here,
        }));
    }
    let singles: Vec<_> =
        only.iter().filter(|name| !roster.roles.iter().any(|role| role.name == **name)).collect();
    if !singles.is_empty() {
        let numbers: HashMap<_, _> = members.iter().map(|member| member.name.to_string()).zip(0..).collect();
        for name in singles {
            let found = numbers.get(&name.replace(char::is_whitespace, ""));
            let number: usize =
                *found.ok_or_else(|| no_such_agent(name, members.iter().map(|it| &it.name)))?;
            members[number].is_here = true;
        }
    }
    Ok(members)
}

fn unreadable(path: &Path, place: &Place) -> Option<Diagnostic> {
    let why = match path.metadata() {
        Ok(found) if found.is_dir() => "it is a folder".to_owned(),
        Ok(_) => return None,
        Err(error) => cause(&error),
    };
    let error = Diagnostic::error(place.clone(), format!("cannot read `{}`: {why}", path.display()));
    Some(error.with_help(match similar_file(path) {
        Some(meant) => format!("did you mean `{meant}`?"),
        None => "a path here is relative to this file".to_owned(),
    }))
}

/// The name of a file of the same folder and extension. The extension would make any two short names look alike.
fn similar_file(path: &Path) -> Option<String> {
    let (folder, extension) = (Path::new(".").join(path.parent()?), path.extension()?);
    let files = folder.read_dir().ok()?.filter_map(|entry| Some(entry.ok()?.path()));
    let mut files: Vec<_> = files.filter(|file| file.extension() == Some(extension)).collect();
    files.sort();
    let meant = closest(path.file_stem()?.to_str()?, files.iter().filter_map(|it| it.file_stem()?.to_str()))?;
    Some(format!("{meant}.{}", extension.display()))
}

fn objection(role: &Role, program: &Program, options: &LoadOptions) -> Option<Diagnostic> {
    let is_team = || {
        let bytes =
            team::may_be_in(&program.path).then(|| read_file(&program.path, &options.limits).ok())??;
        team::read(&program.path, &bytes, &|other| read_file(other, &options.limits))?;
        Some(Diagnostic::error(program.place.clone(), "this is a team, where one agent's program is wanted"))
    };
    let own = program.text.is_none().then(|| unreadable(&program.path, &program.place).or_else(is_team));
    own.flatten().or_else(|| unreadable(role.library.as_ref()?, &role.place))
}

impl Cast {
    /// `options` count over what the roster says. Only the agents and roles in `only` run here, unless it is
    /// empty. `None` once errors have gone to the console.
    pub fn load(
        mut roster: Roster,
        options: &LoadOptions,
        only: &[String],
        registry: &Registry,
        console: &Arc<dyn Console>,
    ) -> Option<Cast> {
        let refuse = |error: Diagnostic| console.report(&Source::default(), &error);
        let members = members_of(&roster, only, &options.limits).map_err(refuse).ok()?;
        let mut is_needed = vec![only.is_empty(); roster.roles.len()];
        members.iter().for_each(|member| is_needed[member.role] |= member.is_here);
        let from_file = roster.settings.iter().map(|setting| override_of(setting, true));
        let from_flags = options.overrides.iter().map(|set| Override { is_general: true, ..set.clone() });

        let (mut programs, mut known, mut by_role) = (Vec::new(), HashMap::new(), Vec::new());
        for (role, is_needed) in roster.roles.iter().zip(is_needed) {
            let own = role.settings.iter().map(|setting| override_of(setting, false));
            let options = LoadOptions {
                definitions: [&role.definitions[..], &options.definitions].concat(),
                overrides: from_file.clone().chain(own).chain(from_flags.clone()).collect(),
                library: options.library.clone().or_else(|| role.library.clone()),
                ..options.clone()
            };
            let settings: Vec<_> = role.settings.iter().map(|it| (&it.module, &it.key, &it.value)).collect();
            let indexes = role.programs.iter().filter(|_| is_needed).map(|program| {
                let key = (&program.path, &program.text, &role.library, &role.definitions, settings.clone());
                *known.entry(key).or_insert_with(|| {
                    objection(role, program, &options).map_or(Some(()), |error| {
                        refuse(error);
                        None
                    })?;
                    let input = match &program.text {
                        Some(text) => Input::Text(program.path.clone(), text.clone()),
                        None => Input::File(program.path.clone()),
                    };
                    let loaded = load(&input, &options, registry, console)?;
                    programs.push((input, Arc::new(loaded)));
                    Some(programs.len() - 1)
                })
            });
            // All are tried, for their errors.
            by_role.push(indexes.collect::<Vec<_>>().into_iter().collect::<Option<Vec<_>>>());
        }
        let by_role = by_role.into_iter().collect::<Option<_>>()?;

        // The modules of other processes are not known here.
        let given = from_file.chain(options.overrides.iter().filter(|set| !set.is_general).cloned());
        let strays: Vec<_> =
            given.filter(|_| only.is_empty()).filter_map(|set| stray(&set, &programs)).collect();
        report(&**console, &Source::default(), strays).then_some(())?;
        drop(known);
        let tick = options.overrides.iter().rfind(|set| set.is_for("arena", "arena") && set.key == "tick");
        if let Some(tick) = tick.and_then(|set| set.value.trim().parse().ok())
            && roster.duration.is_some()
        {
            roster.set_tick(tick);
        }
        Some(Cast { roster, programs, by_role, members })
    }

    pub fn loaded(&self) -> impl Iterator<Item = &Loaded> {
        self.programs.iter().map(|(_, loaded)| &**loaded)
    }

    /// The name of a module type that needs rounds, if any does.
    pub fn type_in_rounds(&self) -> Option<&str> {
        let mut modules = self.loaded().flat_map(|loaded| &loaded.program.modules);
        modules.find(|module| module.configuration.module().needs_rounds()).map(|module| &*module.type_name)
    }

    /// The number of the agent with this name.
    pub fn find(&self, name: &str) -> Result<usize, Diagnostic> {
        let names = self.members.iter().map(|member| &member.name);
        names.clone().position(|it| is_called(it, name)).ok_or_else(|| no_such_agent(name, names))
    }

    /// The program of each member that runs here. Each gets its share of a role, as near as whole agents go.
    pub(super) fn deal(&self, seed: u64) -> Vec<Option<usize>> {
        let hands = self.roster.roles.iter().zip(&self.by_role).flat_map(|(role, programs)| {
            let mut random = Random::new(seed);
            random.absorb_value(&role.name.as_str().into());
            let (count, offset) = (role.count.unwrap_or(1), random.fraction());
            let total: f64 = role.programs.iter().map(|program| program.share).sum();
            let (mut hand, mut sum) = (Vec::with_capacity(count), 0.0);
            for (program, &index) in role.programs.iter().zip(programs) {
                sum += program.share;
                hand.resize(
                    ((sum / total * count as f64 + offset) as usize).clamp(hand.len(), count),
                    Some(index),
                );
            }
            hand.resize(count, programs.last().copied());
            (1..count).rev().for_each(|last| hand.swap(last, random.below(last as u64 + 1) as usize));
            hand
        });
        hands.zip(&self.members).map(|(program, member)| program.filter(|_| member.is_here)).collect()
    }
}

/// An error for a setting of the whole team that fits no module.
fn stray(set: &Override, programs: &[(Input, Arc<Loaded>)]) -> Option<Diagnostic> {
    let set = Override { is_general: true, ..set.clone() };
    let modules = programs.iter().flat_map(|(_, loaded)| &loaded.program.modules);
    if modules.clone().any(|module| set.is_for(&module.name, &module.type_name)) {
        return None;
    }
    let meant = closest(&set.module, modules.flat_map(|module| [&*module.name, &*module.type_name]));
    let message = format!("{}no agent of the team has a module `{}`", set.prefix(), set.module);
    Some(Diagnostic {
        help: meant.map(|name| format!("did you mean `{name}`?")),
        ..Diagnostic::error(set.place, message)
    })
}
