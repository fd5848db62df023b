//! Asks a program what module it is.

use std::time::{Duration, Instant};

use jazzyk_sdk::host::{Description, ModuleType, OperatorInfo, SettingInfo};
use jazzyk_sdk::{About, Call, Error, Result, SettingKind, Settings};
use serde_json::Value as Json;

use crate::configuration::{DEFAULT_MAX_LINE, MAX_LINE_HELP};
use crate::process::{Caller, Process, Terms};
use crate::reply::{Reply, misshapen};
use crate::request::Request;
use crate::{Configuration, Kind, Launch, Program, VERSION};

/// What a program asks for beyond the calls that all get.
#[derive(Clone, Copy, Debug, Default)]
pub struct Wants {
    pub survey: bool,
    pub receive: bool,
    pub cycle: bool,
    pub end_step: bool,
    pub waiting: bool,
    pub draw: bool,
    /// SIGINT, and a moment to reply, in place of being killed.
    pub interrupt: bool,
    /// Each handle only with its first use.
    pub handles_once: bool,
    /// So that the host can tell that it depends on neither.
    pub no_time_or_chance: bool,
}

/// Any program. What `Kind` would say comes from its descriptor.
struct Described;

impl Kind for Described {
    const ABOUT: About = About::new("program", "");

    fn configure(_: &Settings<'_>, _: &mut Call<'_>) -> Result<Configuration> {
        Err(Error::new("a program is configured through its descriptor"))
    }
}

/// Runs a program just to read its descriptor, and makes the module type `name` of it.
pub fn describe(name: &str, launch: Launch, patience: Duration) -> Result<ModuleType> {
    let max_line = DEFAULT_MAX_LINE.parse()?;
    let terms = Terms { module: name.to_owned(), launch, max_line, takes_interrupts: false };
    let request = Request::new("describe").with("version", VERSION).into_line();
    let caller = Caller::Until(Instant::now() + patience);
    let reply = Process::start(&terms)?.exchange("describe", &request, caller).map_err(|error| {
        if error != Error::interrupted() {
            return error;
        }
        Error::new(format!(
            "the module `{name}` did not reply to `describe` within {} s",
            patience.as_secs_f64()
        ))
        .with_fix("end each reply with a line end, and flush it")
    })?;
    let Descriptor { description, wants, files } = Descriptor::read(name, &reply)?;
    let module = ModuleType::hosted::<Program<Described>>(Some(description), move |settings, call| {
        Configuration::new(&terms.module, terms.launch.clone(), wants, &files, settings, call)
    });
    module.map_err(|fault| Error::new(format!("cannot use the module `{name}`: {fault}")))
}

struct Descriptor {
    description: Description,
    wants: Wants,
    /// The settings that name a file for the host to read.
    files: Vec<String>,
}

impl Descriptor {
    fn read(module: &str, reply: &Reply) -> Result<Descriptor> {
        if let Some(error) = reply.all("error").first() {
            let cause = error.get("cause").unwrap_or(error);
            let cause = cause.as_str().map_or_else(|| cause.to_string(), str::to_owned);
            return Err(Error::new(format!("the module `{module}` would not describe itself: {cause}")));
        }
        match reply.get("version").and_then(Json::as_u64) {
            Some(VERSION) => {}
            Some(version) if version > VERSION => {
                let cause = format!(
                    "the module `{module}` speaks version {version} of the interface, which is newer than this \
                     jazzyk's version {VERSION}"
                );
                return Err(Error::new(cause).with_fix("upgrade jazzyk"));
            }
            _ => {
                return Err(Error::new(format!(
                    "the module `{module}` replied to `describe` with no version"
                ))
                .with_fix(format!(
                    r#"reply as in {{"version": {VERSION}, "queries": ["has"], "updates": ["put"]}}"#
                )));
            }
        }
        let text = |key| reply.get(key).and_then(Json::as_str);
        let operators = |key| reply.all(key).iter().map(|json| operator(module, json)).collect::<Result<_>>();
        let mut description = Description {
            name: text("type").unwrap_or(module).to_owned(),
            help: text("help").unwrap_or_default().to_owned(),
            queries: operators("queries")?,
            updates: operators("updates")?,
            settings: reply
                .all("settings")
                .iter()
                .map(|json| setting(module, json))
                .collect::<Result<_>>()?,
            is_body: reply.is_true("body"),
            is_self_contained: reply.is_true("self_contained"),
            can_replay: reply.is_true("replays"),
            has_snapshots: reply.is_true("snapshots"),
            can_rebase: reply.is_true("rebase"),
        };
        let kinds = reply.all("settings").iter().map(|json| json["kind"] == "file");
        let files =
            description.settings.iter().zip(kinds).filter(|it| it.1).map(|it| it.0.name.clone()).collect();
        if description.settings.iter().any(|setting| setting.name == "max_line") {
            return Err(Error::new(format!(
                "the module `{module}` declares `max_line`, which is the host's setting"
            )));
        }
        description.settings.push(SettingInfo {
            name: "max_line".to_owned(),
            kind: SettingKind::Int,
            default: Some(DEFAULT_MAX_LINE.to_owned()),
            help: MAX_LINE_HELP.to_owned(),
        });
        let mut wants = Wants { waiting: description.is_body, ..Wants::default() };
        for wanted in reply.all("wants") {
            *match wanted.as_str().unwrap_or_default() {
                "survey" => &mut wants.survey,
                "receive" => &mut wants.receive,
                "cycle" => &mut wants.cycle,
                "end_step" => &mut wants.end_step,
                "waiting" => &mut wants.waiting,
                "draw" => &mut wants.draw,
                "interrupt" => &mut wants.interrupt,
                "handles_once" => &mut wants.handles_once,
                "no_time_or_chance" => &mut wants.no_time_or_chance,
                _ => {
                    let known = "survey, receive, cycle, end_step, waiting, draw, interrupt, handles_once or no_time_or_chance";
                    return Err(misshapen(module, "one of its `wants`", known, wanted));
                }
            } = true;
        }
        wants.cycle |= wants.receive;
        Ok(Descriptor { description, wants, files })
    }
}

/// A name, or an object with a `name` and perhaps `help`.
fn named(module: &str, what: &str, json: &Json) -> Result<(String, String)> {
    let is_name = |name: &&str| {
        name.starts_with(|first: char| first.is_alphabetic() || first == '_')
            && name.chars().all(|character| character.is_alphanumeric() || character == '_')
    };
    let name = json.get("name").unwrap_or(json).as_str().filter(is_name);
    let name = name.ok_or_else(|| misshapen(module, what, "a name, or an object with a `name`", json))?;
    Ok((name.to_owned(), json["help"].as_str().unwrap_or_default().to_owned()))
}

fn operator(module: &str, json: &Json) -> Result<OperatorInfo> {
    named(module, "an operator", json).map(|(name, help)| OperatorInfo { name, help })
}

fn setting(module: &str, json: &Json) -> Result<SettingInfo> {
    let (name, help) = named(module, "a setting", json)?;
    let default = &json["default"];
    let (kind, fits) = match (json["kind"].as_str(), default) {
        (Some("bool"), _) | (None, Json::Bool(_)) => (SettingKind::Bool, default.is_boolean()),
        (None, Json::Number(number)) if number.is_f64() => (SettingKind::Float, true),
        (Some("int"), _) | (None, Json::Number(_)) => (SettingKind::Int, default.is_i64()),
        (Some("float"), _) => (SettingKind::Float, default.is_number()),
        (Some("string" | "file") | None, _) => (SettingKind::String, default.is_string()),
        (Some(_), _) => {
            return Err(misshapen(
                module,
                "a setting's kind",
                "bool, int, float, string or file",
                &json["kind"],
            ));
        }
    };
    let default = match default {
        Json::Null => None,
        _ if !fits => {
            return Err(misshapen(module, &format!("the default of `{name}`"), "of its kind", default));
        }
        Json::String(text) => Some(text.clone()),
        other => Some(other.to_string()),
    };
    Ok(SettingInfo { name, kind, default, help })
}
