//! A host for the module under test, which holds it to the rules that every call must keep.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicUsize};

use jazzyk_engine::{kind_name, setting_value};
use jazzyk_sdk::host::{Agent, Configuration, Failed, Handle, Level, ModuleType, Services, link, origin};
use jazzyk_sdk::{Error, Formula, Host, Origin, SettingValue, Stream, Value, Variable};
use jazzyk_syntax::{File, closest};

use super::isolation::Channel;
use super::samples::{self, Sample};
use super::{Kit, Stop, fault, skip};
use crate::arguments::Libraries;
use crate::registry::registry;
use crate::snippet;
use crate::terminal::complain;

pub const MAX_NESTING: usize = 1000;
/// The origins of settings and files. Those of formulas come after.
const SETTING: u32 = 1;
const FILE: u32 = 2;

/// A call's result, or the cause with which the module refused it.
pub type Reply<T> = Result<T, String>;

pub struct Rig<'a> {
    pub module: Arc<ModuleType>,
    pub samples: Vec<Sample>,
    /// Whether the samples come from `--sample`, so that they have to work.
    pub has_given_samples: bool,
    pub has_given_settings: bool,
    pub channel: &'a Channel,
    settings: Vec<Option<Value>>,
    host: Host,
    next_origin: AtomicU32,
}

impl<'a> Rig<'a> {
    /// `None` after an error has been shown.
    pub fn new(kit: &Kit, library: &Path, channel: &'a Channel) -> Option<Rig<'a>> {
        let module = load(library)?;
        let refuse = |(cause, fix)| complain(cause, Some(fix));
        Some(Rig {
            samples: samples::collect(&module, &kit.samples).map_err(refuse).ok()?,
            has_given_samples: !kit.samples.is_empty(),
            has_given_settings: !kit.settings.is_empty(),
            settings: settings(&module, &kit.settings).map_err(refuse).ok()?,
            module: Arc::new(module),
            channel,
            host: World::new(false).1,
            next_origin: AtomicU32::new(FILE + 1),
        })
    }

    /// Makes one call. The module may refuse it, but only with a cause.
    pub fn call<T>(
        &self,
        name: &str,
        witness: &mut Witness,
        call: impl FnOnce(&mut Witness) -> Result<T, Failed>,
    ) -> Result<Reply<T>, Stop> {
        self.channel.announce(name);
        let outcome = call(witness);
        let error = witness.messages.iter().find(|(level, _)| *level == Level::Error);
        match (outcome, error.map(|(_, error)| error.cause())) {
            (Ok(result), _) => Ok(Ok(result)),
            (Err(Failed), Some(cause)) if is_breakdown(cause) => {
                fault(format!("in {name}, {cause}"), "refuse with an error of the module's own instead")
            }
            (Err(Failed), Some(cause)) => Ok(Err(cause.to_owned())),
            (Err(Failed), None) => {
                fault(format!("{name} failed without saying why"), "report a JZ_ERROR before returning false")
            }
        }
    }

    pub fn configure(&self) -> Result<Arc<Configuration>, Stop> {
        let values = self.settings.iter().map(|value| SettingValue {
            value: value.as_ref(),
            directory: Path::new(""),
            origin: origin(SETTING),
        });
        let values: Vec<_> = values.collect();
        let mut witness = Witness { may_read: true, ..Witness::default() };
        let configure = |witness: &mut Witness| {
            Configuration::new(Arc::clone(&self.module), &values, &self.host, witness)
        };
        self.call("`configure`", &mut witness, configure)?.or_else(|cause| {
            if !self.has_given_settings && self.settings.contains(&None) {
                skip(format!("the module needs a setting ({cause}); give it with --set KEY=VALUE"))
            } else {
                fault(format!("`configure` failed: {cause}"), "mend the settings, or their defaults")
            }
        })
    }

    pub fn formula<'s>(&self, sample: &'s Sample) -> Formula<'s> {
        Formula {
            text: &sample.text,
            role: sample.role,
            operator: &sample.operator,
            origin: origin(self.next_origin.fetch_add(1, Relaxed)),
            listed: sample.listed.as_ref().map(|names| names.iter().map(String::as_str).collect()),
        }
    }

    pub fn survey(
        &self,
        configuration: &Configuration,
        formula: &Formula,
        name: &str,
    ) -> Result<Reply<()>, Stop> {
        let (name, mut witness) = (format!("`survey` of {name}"), Witness::default());
        let reply = self.call(&name, &mut witness, |it| configuration.survey(formula, &self.host, it))?;
        witness.check_ranges(formula, &name).map(|()| reply)
    }

    pub fn prepare(
        &self,
        configuration: &Arc<Configuration>,
        formula: &Formula,
        name: &str,
        witness: &mut Witness,
    ) -> Result<Reply<Handle>, Stop> {
        let name = format!("`prepare` of {name}");
        witness.listed = formula.listed.as_ref().map(|names| names.iter().map(|&it| it.to_owned()).collect());
        let reply = self.call(&name, witness, |it| configuration.prepare(formula, &self.host, it))?;
        witness.check_ranges(formula, &name).map(|()| reply)
    }
}

/// An error that the module did not choose: its wrapper caught a panic, or its process died or broke the
/// protocol. The interface has no mark for that but the wrapper's words.
fn is_breakdown(cause: &str) -> bool {
    let deed = cause.strip_prefix("the module `").and_then(|rest| rest.split(' ').nth(1));
    matches!(deed, Some("wrote" | "replied"))
        || cause.starts_with("the module panicked")
        || cause.starts_with("the process of the module `")
}

fn load(library: &Path) -> Option<ModuleType> {
    // A program's type has the name that it is loaded under.
    let stem = library.file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
    let name = if snippet::is_type_name(&stem) { &stem } else { "tested" };
    let find = |modules, wanted: &str| {
        let registry = registry(&Libraries { modules })?;
        registry.iter().find(|(name, ..)| *name == wanted).map(|(_, module, _)| module.clone())
    };
    let built_in = find(Vec::new(), &library.to_string_lossy().to_lowercase()).filter(|_| !library.is_file());
    built_in.or_else(|| find(vec![(name.to_owned(), PathBuf::from(library))], name))
}

/// A value for each of the module's settings, or a cause and a fix.
fn settings(module: &ModuleType, given: &[(String, String)]) -> Result<Vec<Option<Value>>, (String, String)> {
    let defaults = module.settings.iter().map(|info| setting_value(info.default.as_deref()?, info.kind));
    let mut values: Vec<_> = defaults.collect();
    let names = || module.settings.iter().map(|info| info.name.as_str());
    for (key, text) in given {
        let index = names().position(|name| name == key).ok_or_else(|| {
            let fix = match closest(key, names()) {
                Some(meant) => format!("did you mean `{meant}`?"),
                None => "`jazzyk modules --module TYPE=LIBRARY` lists its settings".to_owned(),
            };
            (format!("the module has no setting `{key}`"), fix)
        })?;
        let kind = module.settings[index].kind;
        let wrong = || (format!("`{key}` cannot be `{text}`"), format!("it takes {}", kind_name(kind)));
        values[index] = Some(setting_value(text, kind).ok_or_else(wrong)?);
    }
    Ok(values)
}

/// One agent's host. Its time leaps from step to step, so that timers fall due.
#[derive(Default)]
pub struct World {
    pub steps: AtomicU32,
    pub printed: AtomicUsize,
    pub is_replay: bool,
}

impl World {
    pub fn new(is_replay: bool) -> (Arc<World>, Host) {
        let world = Arc::new(World { is_replay, ..World::default() });
        (Arc::clone(&world), link(world, MAX_NESTING, false))
    }
}

impl Agent for World {
    fn print(&self, _: Stream, _: &str) {
        self.printed.fetch_add(1, Relaxed);
    }

    fn wake(&self) {}

    fn now(&self) -> f64 {
        const SECONDS_A_STEP: f64 = 3600.0;
        f64::from(self.steps.load(Relaxed)) * SECONDS_A_STEP
    }

    fn interrupted(&self) -> bool {
        false
    }

    fn is_replaying(&self) -> bool {
        self.is_replay
    }
}

/// Which variables are bound at a formula's place.
#[derive(Default)]
pub enum Bound {
    #[default]
    None,
    These(Vec<String>),
    All,
}

/// Serves one call, and keeps what the module said in it.
#[derive(Default)]
pub struct Witness {
    pub bound: Bound,
    pub may_read: bool,
    pub chance: u64,
    pub inputs: Vec<String>,
    pub delivered: Vec<u8>,
    pub listed: Option<Vec<String>>,
    pub messages: Vec<(Level, Error)>,
    pub mentions: Vec<Range<usize>>,
    pub files: Vec<String>,
}

impl Witness {
    fn check_ranges(&self, formula: &Formula, call: &str) -> Result<(), Stop> {
        let errors = self.messages.iter().map(|(_, error)| error);
        let here = errors.filter(|error| [Origin::HERE, formula.origin].contains(&error.origin()));
        let mut ranges = here.filter_map(Error::range).chain(self.mentions.iter().cloned());
        let size = formula.text.len();
        match ranges.find(|range| range.start > range.end || range.end > size) {
            Some(range) => fault(
                format!("{call} points at bytes {range:?}, outside the formula's {size}"),
                "count bytes from the start of the untrimmed formula, or point at all of it",
            ),
            None => Ok(()),
        }
    }
}

impl Services for Witness {
    fn report(&mut self, level: Level, error: Error) {
        self.messages.push((level, error));
    }

    fn chance(&mut self) -> u64 {
        self.chance
    }

    fn read_file(&mut self, path: &str, _: Origin) -> Option<(&str, Origin)> {
        let bytes = if self.may_read { std::fs::read(path).ok() } else { None };
        let Some(file) = bytes.and_then(|bytes| File::decode(path.into(), &bytes).ok()) else {
            self.report(Level::Error, Error::new(format!("cannot read `{path}`")));
            return None;
        };
        self.files.push(file.text);
        Some((self.files.last()?, origin(FILE)))
    }

    fn variable(&mut self, name: &str) -> Variable {
        let is_among = |names: &Vec<String>| names.iter().any(|it| it == name);
        if !name.starts_with(char::is_uppercase) || !self.listed.as_ref().is_none_or(is_among) {
            return Variable::Private;
        }
        match &self.bound {
            Bound::All => Variable::Bound,
            Bound::These(names) if is_among(names) => Variable::Bound,
            _ => Variable::Free,
        }
    }

    fn input(&mut self, name: &str, mention: Range<usize>, _: &str) {
        self.inputs.push(name.to_owned());
        self.mentions.push(mention);
    }

    fn output(&mut self, _: &str, mention: Range<usize>) {
        self.mentions.push(mention);
    }

    fn deliver(&mut self, bytes: &[u8]) {
        self.delivered.extend(bytes);
    }
}
