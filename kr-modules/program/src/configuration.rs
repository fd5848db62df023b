//! One declaration: its settings, and the checking of its formulas.

use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use jazzyk_sdk::{
    Call, Error, Formula, Origin, Result, Role, Scope, Setting, SettingKind, Settings, Stream, Variable,
};
use serde_json::{Map, Value as Json, json};

use crate::process::{Caller, Process, Terms};
use crate::reply::{Reply, misshapen, range};
use crate::request::Request;
use crate::{Launch, VERSION, Wants};

pub(crate) const DEFAULT_MAX_LINE: &str = "16777216";
pub(crate) const MAX_LINE_HELP: &str = "the most bytes in one reply from the module's process";

/// A setting that every program has.
pub const MAX_LINE: Setting =
    Setting::new("max_line", SettingKind::Int, MAX_LINE_HELP).with_default(DEFAULT_MAX_LINE);

/// What a declaration and its instances share.
pub(crate) struct Shared {
    pub terms: Terms,
    pub wants: Wants,
    configure: Request,
    /// The settings, files and formulas, by the numbers that the program knows them by.
    origins: Mutex<Vec<Origin>>,
}

pub struct Configuration {
    pub(crate) shared: Arc<Shared>,
    /// The process that checks formulas, until an instance takes it over. Late formulas start another.
    checker: Mutex<Option<Process>>,
    surveyed: Vec<Json>,
    /// How many of those the checker has been sent, if any.
    sent: Option<usize>,
    has_prepared: bool,
    /// Each formula's number.
    numbers: HashMap<Origin, usize>,
    handles: usize,
}

pub struct Handle {
    /// Counts the handles of a configuration.
    pub(crate) id: usize,
    pub(crate) operator: String,
    /// As JSON.
    pub(crate) content: String,
    pub(crate) inputs: Vec<String>,
    pub(crate) outputs: Vec<String>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Shared {
    pub fn ask(&self, process: &mut Process, request: Request, call: &mut Call<'_>) -> Result<Reply> {
        let name = request.name;
        // A query may be asked any number of times, so its prints have no place in the agent's output.
        let stream = if matches!(name, "query" | "configure" | "inspect" | "draw") {
            Stream::Error
        } else {
            Stream::Output
        };
        let reply = process.exchange(name, &request.into_line(), Caller::Agent(call.host(), stream))?;
        reply.heed(&self.terms.module, |number| lock(&self.origins).get(number).copied(), call)
    }

    fn start(&self, call: &mut Call<'_>) -> Result<Process> {
        let mut process = Process::start(&self.terms)?;
        self.ask(&mut process, self.configure.clone(), call)?;
        Ok(process)
    }
}

impl Configuration {
    /// Starts the program and configures it. `files` are the settings that name a file for the host to read.
    pub fn new(
        module: &str,
        launch: Launch,
        wants: Wants,
        files: &[impl AsRef<str>],
        settings: &Settings<'_>,
        call: &mut Call<'_>,
    ) -> Result<Configuration> {
        let limit = settings.get("max_line");
        let max_line = limit.int().and_then(|bytes| usize::try_from(bytes).ok()).filter(|&bytes| bytes > 0);
        let max_line =
            max_line.ok_or_else(|| Error::new("`max_line` must be above 0").within(limit.origin))?;
        let (mut origins, mut places, mut texts) = (Vec::new(), Map::new(), Map::new());
        for (name, setting) in settings.iter() {
            places.insert(
                name.into(),
                json!({"origin": origins.len(), "directory": absolute(setting.directory)?}),
            );
            origins.push(setting.origin);
            if let Some(path) = setting.string().filter(|_| files.iter().any(|file| file.as_ref() == name)) {
                let (text, origin) = call.read_file(path, setting.origin)?;
                let path = absolute(&setting.directory.join(path))?;
                texts.insert(name.into(), json!({"origin": origins.len(), "path": path, "text": text}));
                origins.push(origin);
            }
        }
        // A setting that is not given is placed at the declaration.
        let declaration =
            settings.iter().map(|(_, setting)| setting).find(|it| it.value.is_none()).unwrap_or(limit);
        let configure = Request::new("configure")
            .with("version", VERSION)
            .with_values(
                "settings",
                settings.iter().filter_map(|(name, setting)| Some((name, setting.value?))),
            )
            .with("places", Json::Object(places))
            .with("files", Json::Object(texts))
            .with_text("directory", &absolute(declaration.directory)?)
            .with("max_nesting", call.host().max_nesting());
        let terms = Terms { module: module.to_owned(), launch, max_line, takes_interrupts: wants.interrupt };
        let shared = Arc::new(Shared { terms, wants, configure, origins: Mutex::new(origins) });
        let checker = Mutex::new(Some(shared.start(call)?));
        Ok(Configuration {
            shared,
            checker,
            surveyed: Vec::new(),
            sent: None,
            has_prepared: false,
            numbers: HashMap::new(),
            handles: 0,
        })
    }

    /// A configured process that no instance has used.
    pub(crate) fn process(&self, call: &mut Call<'_>) -> Result<Process> {
        let checker = lock(&self.checker).take().filter(Process::is_alive);
        checker.map_or_else(|| self.shared.start(call), Ok)
    }

    /// `survey` cannot report a failure, so the formulas wait for the next `prepare`.
    pub(crate) fn survey(&mut self, formula: &Formula<'_>) {
        if self.shared.wants.survey {
            self.surveyed.push(json!({
                "formula": formula.text,
                "role": role(formula),
                "operator": formula.operator,
                "listed": formula.listed,
                "late": self.has_prepared,
            }));
        }
    }

    fn ask_checker(&mut self, request: Request, call: &mut Call<'_>) -> Result<Reply> {
        self.has_prepared = true;
        self.sent = self.sent.filter(|_| lock(&self.checker).as_ref().is_some_and(Process::is_alive));
        let process = self.process(call)?;
        let mut checker = lock(&self.checker);
        let process = checker.insert(process);
        let sent = self.sent.replace(self.surveyed.len());
        if self.shared.wants.survey && sent != self.sent {
            let formulas = json!(self.surveyed[sent.unwrap_or(0)..]);
            self.shared.ask(process, Request::new("survey").with("formulas", formulas), call)?;
        }
        self.shared.ask(process, request, call)
    }

    pub(crate) fn prepare(&mut self, formula: &Formula<'_>, scope: &mut Scope<'_>) -> Result<Handle> {
        let number = *self.numbers.entry(formula.origin).or_insert_with(|| {
            let mut origins = lock(&self.shared.origins);
            origins.push(formula.origin);
            origins.len() - 1
        });
        let words = words(formula.text);
        let variables = words.iter().filter_map(|word| match scope.variable(word.text) {
            Variable::Private => None,
            Variable::Free => Some((word.text, "free")),
            Variable::Bound => Some((word.text, "bound")),
        });
        let request = Request::new("prepare")
            .with_text("formula", formula.text)
            .with_text("role", role(formula))
            .with_text("operator", formula.operator)
            .with("origin", number)
            .with("variables", Json::from_iter(variables))
            .with("listed", json!(formula.listed));
        let reply = self.ask_checker(request, scope)?;

        let mut handle = Handle {
            id: self.handles,
            operator: formula.operator.to_owned(),
            content: reply
                .get("handle")
                .map_or_else(|| Json::from(formula.text).to_string(), Json::to_string),
            inputs: Vec::new(),
            outputs: Vec::new(),
        };
        self.handles += 1;
        if reply.is_true("volatile") {
            scope.mark_volatile();
        }
        if reply.get("inputs").or(reply.get("outputs")).is_none() {
            for word in words.iter().filter(|word| !word.is_quoted) {
                match scope.variable(word.text) {
                    Variable::Private => {}
                    Variable::Free if formula.role == Role::Query => {
                        handle.output(word.text, word.range(), scope)
                    }
                    _ => handle.input(word.text, word.range(), "", scope),
                }
            }
        }
        for (key, json) in
            ["inputs", "outputs"].into_iter().flat_map(|key| reply.all(key).iter().map(move |it| (key, it)))
        {
            let name = json.get("name").unwrap_or(json).as_str().ok_or_else(|| {
                misshapen(&self.shared.terms.module, "a variable", "a name, or an object with a `name`", json)
            })?;
            let first_mention = || words.iter().find(|word| word.text == name).map(Word::range);
            let mention = range(json).or_else(first_mention).unwrap_or(0..formula.text.len());
            match key {
                "inputs" => handle.input(name, mention, json["fix"].as_str().unwrap_or_default(), scope),
                _ => handle.output(name, mention, scope),
            }
        }
        Ok(handle)
    }
}

impl Handle {
    fn input(&mut self, name: &str, mention: Range<usize>, fix: &str, scope: &mut Scope<'_>) {
        if scope.input_with_fix(name, mention, fix) == self.inputs.len() {
            self.inputs.push(name.to_owned());
        }
    }

    fn output(&mut self, name: &str, mention: Range<usize>, scope: &mut Scope<'_>) {
        if scope.output(name, mention) == self.outputs.len() {
            self.outputs.push(name.to_owned());
        }
    }
}

fn role(formula: &Formula<'_>) -> &'static str {
    match formula.role {
        Role::Query => "query",
        Role::Update => "update",
        Role::OnInitialize => "initialize",
        Role::OnCycle => "cycle",
        Role::OnFinalize => "finalize",
    }
}

/// It stays right if the program changes its folder.
fn absolute(path: &Path) -> Result<String> {
    Ok(std::path::absolute(Path::new(".").join(path))?.to_string_lossy().into_owned())
}

struct Word<'a> {
    text: &'a str,
    start: usize,
    /// Within double quotes.
    is_quoted: bool,
}

impl Word<'_> {
    fn range(&self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }
}

/// The words that start with a capital.
fn words(text: &str) -> Vec<Word<'_>> {
    let ends_word = |character: char| !character.is_alphanumeric() && character != '_';
    let (mut words, mut start, mut is_quoted, mut is_escaped) = (Vec::new(), 0, false, false);
    for piece in text.split_inclusive(ends_word) {
        let word = piece.trim_end_matches(ends_word);
        if word.starts_with(char::is_uppercase) {
            words.push(Word { text: word, start, is_quoted });
        }
        let is_plain = !(is_escaped && word.is_empty());
        is_quoted ^= is_plain && piece.ends_with('"');
        is_escaped = is_plain && is_quoted && piece.ends_with('\\');
        start += piece.len();
    }
    words
}

#[cfg(test)]
mod tests {
    #[test]
    fn words_know_their_place_and_whether_they_are_quoted() {
        let text = r#"é(A, aB, "C \" D\\", Éa_1)F"#;
        let found: Vec<_> =
            super::words(text).iter().map(|word| (&text[word.range()], word.is_quoted)).collect();
        assert_eq!(found, [("A", false), ("C", true), ("D", true), ("Éa_1", false), ("F", false)]);
    }
}
