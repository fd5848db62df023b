//! The open file: its documents, and the run that follows their edits.

mod frame;
mod start;
mod transport;

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use jazzyk_notations::layers::Vocabulary;
use jazzyk_notations::team::Roster;
use jazzyk_runtime::{Input, LoadOptions};
use serde_json::{Value, json};

use self::transport::{Search, Transport};
use crate::documents::Documents;
use crate::folder::{Folder, has_extension};
use crate::journal::Journal;
use crate::rules::{Rules, is_standard};
use crate::run::Run;
use crate::workshop::Setting;
use crate::{Outcome, catalogue, layers, number_of, text_of};

/// Typed text takes hold after this long with no key.
const TYPING_PAUSE: Duration = Duration::from_millis(250);
const MOST_ANSWERS: usize = 200;

pub struct Project {
    id: u64,
    /// It changes with anything that the page's outline holds.
    edition: u64,
    folder: Arc<Folder>,
    /// The program, team or recording.
    entry: String,
    is_recording: bool,
    documents: Documents,
    vocabularies: HashMap<String, Arc<Vocabulary>>,
    journal: Arc<Journal>,
    roster: Option<Roster>,
    /// In a team: each agent's name, and its program where that is known.
    members: Vec<(String, String)>,
    /// The name of the one that is followed.
    agent: Option<String>,
    /// The program whose agent to follow, until one is chosen.
    role: Option<String>,
    seed: u64,
    /// `None` while errors keep it from starting.
    run: Option<(Run, Rules)>,
    has_run: bool,
    transport: Transport,
    /// The files whose edits have not taken hold.
    edited: Vec<String>,
    /// When they are next tried.
    edits_due: Option<Instant>,
    /// The line whose reasons are shown, and those reasons with their step.
    selection: Option<(String, usize)>,
    why: Option<(u64, Value)>,
}

fn next_number() -> u64 {
    static COUNT: AtomicU64 = AtomicU64::new(1);
    COUNT.fetch_add(1, Relaxed)
}

impl Project {
    /// In a team it follows an agent that runs `program`, whose layers a draft removes if it `is_blank`.
    pub fn open(setting: &Setting, name: &str, program: Option<&str>, is_blank: bool) -> Outcome<Project> {
        let folder = Arc::clone(&setting.folder);
        let is_recording = catalogue::is_recording(&folder.find(name)?);
        let scenario =
            has_extension(name, "layers").then(|| catalogue::scenario_for(&folder, name)).flatten();
        // Under a link's name too, a file would be two documents with one draft.
        let own_name =
            |name: &str| folder.find(name).map_or_else(|_| name.to_owned(), |path| folder.name_of(&path));
        let program = program.map(own_name);
        let role = program.clone().or_else(|| scenario.is_some().then(|| own_name(name)));
        let entry = own_name(scenario.as_deref().unwrap_or(name));
        let mut project = Project {
            id: next_number(),
            edition: 0,
            role,
            entry,
            is_recording,
            documents: Documents::default(),
            vocabularies: HashMap::new(),
            journal: Journal::new(Arc::clone(&folder)),
            folder,
            roster: None,
            members: Vec::new(),
            agent: None,
            seed: 0,
            run: None,
            has_run: false,
            transport: Transport::new(),
            edited: Vec::new(),
            edits_due: None,
            selection: None,
            why: None,
        };
        if let Some(program) = program.as_deref().filter(|_| is_blank) {
            project.read_roster(setting);
            let vocabulary = project.vocabulary(setting, program)?;
            let document = project.documents.get(&project.folder, program)?;
            // Work that was not saved comes first.
            if !document.is_dirty() {
                document.edit(&layers::emptied(&document.text, &vocabulary)?)?;
                document.keep_draft()?;
            }
        }
        project.start(setting);
        Ok(project)
    }

    fn options(&self, setting: &Setting) -> LoadOptions {
        LoadOptions { drafts: self.documents.drafts(), ..setting.options.load.clone() }
    }

    /// That of the role which has this file.
    fn vocabulary(&mut self, setting: &Setting, name: &str) -> Outcome<Arc<Vocabulary>> {
        if let Some(known) = self.vocabularies.get(name) {
            return Ok(Arc::clone(known));
        }
        let (mut options, folder) = (self.options(setting), &self.folder);
        let mut roles = self.roster.iter().flat_map(|roster| &roster.roles);
        if let Some(role) = roles.find(|role| role.programs.iter().any(|it| folder.name_of(&it.path) == name))
        {
            options.definitions.splice(..0, role.definitions.iter().cloned());
            options.library = options.library.or_else(|| role.library.clone());
        }
        let console = self.journal.console();
        let vocabulary =
            self.journal.aside(|| layers::vocabulary(folder.join(name), &options, &console).ok_or(()))?;
        self.vocabularies.insert(name.to_owned(), Arc::clone(&vocabulary));
        Ok(vocabulary)
    }

    /// After the followed program has changed.
    fn refit(&mut self) {
        self.edition = next_number();
        self.why = None;
        if let Some((run, rules)) = &mut self.run {
            *rules = Rules::new(Arc::clone(&run.loaded), &self.folder);
            self.transport.refit(rules);
            self.transport.search =
                self.selection.as_ref().map(|(file, line)| Search::new(&rules.deeds_at(file, *line)));
        }
    }

    pub fn time_to_work(&self) -> Option<Duration> {
        self.transport.time_to_work(&self.run.as_ref()?.0)
    }

    /// Returns whether anything has changed.
    pub fn work(&mut self) -> bool {
        self.run.as_mut().is_some_and(|(run, _)| self.transport.work(run))
    }

    /// How many times as long as a frame took the run should have to itself.
    pub fn thrift(&self) -> u32 {
        match (self.transport.is_running, self.transport.speed) {
            (false, _) => 0,
            (true, Some(_)) => 3,
            (true, None) => 25,
        }
    }

    /// Takes up what has changed on disk, and what has been typed. Returns whether there was anything.
    pub fn look_at_files(&mut self, setting: &Setting) -> bool {
        let (has_news, changed) = self.documents.look();
        changed.into_iter().for_each(|name| self.note_edit(name, TYPING_PAUSE));
        self.take_edits(setting) || has_news
    }

    fn note_edit(&mut self, name: String, delay: Duration) {
        if !has_extension(&name, "layers") {
            self.vocabularies.clear();
        }
        self.edited.extend(Some(name).filter(|name| !self.edited.contains(name)));
        self.edits_due = Some(Instant::now() + delay);
    }

    /// Returns whether any were due.
    fn take_edits(&mut self, setting: &Setting) -> bool {
        if self.edits_due.is_none_or(|due| Instant::now() < due) || !self.finish_round() {
            return false;
        }
        self.edits_due = None;
        // A team's file and a map say how a run starts.
        let shapes_world =
            |name: &String| self.roster.is_some() && *name == self.entry || has_extension(name, "toml");
        if self.edited.iter().any(shapes_world)
            || self.run.as_ref().is_none_or(|(run, _)| run.ending.is_some())
        {
            self.start(setting);
            return true;
        }
        let (input, options) = (Input::File(self.folder.join(&self.entry)), self.options(setting));
        let Project { run, folder, edited, journal, .. } = self;
        journal.forget_problems(edited);
        let is_changed = |path: &Path| folder.name_in(path).is_some_and(|name| edited.contains(&name));
        if run.as_mut().is_some_and(|(run, _)| run.edit(&input, &options, is_changed)) {
            edited.clear();
        }
        self.open_documents();
        self.refit();
        true
    }

    /// Gives a team that is in a round a moment to end it. Returns whether it has.
    fn finish_round(&mut self) -> bool {
        let is_in_round = |project: &Project| project.run.as_ref().is_some_and(|(run, _)| run.is_in_round());
        (0..10).any(|_| !is_in_round(self) || self.work() && !is_in_round(self))
    }

    pub fn obey(&mut self, setting: &Setting, verb: &str, request: &Value) -> Outcome<Value> {
        if request["project"].as_u64().is_some_and(|id| id != self.id) {
            return Err("another file has been opened meanwhile".to_owned());
        }
        match verb {
            "read" => return self.read(setting, text_of(request, "file")?),
            "edit" => return self.edit(setting, request),
            "save" => match request["overwrite"].as_str() {
                Some(name) => self.documents.get(&self.folder, name)?.save(true)?,
                None => self.documents.save_all()?,
            },
            "revert" => {
                let name = text_of(request, "file")?;
                self.documents.get(&self.folder, name)?.revert()?;
                self.note_edit(name.to_owned(), Duration::ZERO);
                self.take_edits(setting);
            }
            "restart" => self.start(setting),
            "follow" => self.follow(setting, text_of(request, "agent")?)?,
            "speed" => self.transport.speed = request["speed"].as_f64().map(|speed| speed.clamp(0.01, 1e9)),
            _ => return self.steer(verb, request),
        }
        Ok(Value::Null)
    }

    fn steer(&mut self, verb: &str, request: &Value) -> Outcome<Value> {
        let ((run, rules), transport) =
            (self.run.as_mut().ok_or("nothing runs until the errors are mended")?, &mut self.transport);
        match verb {
            "play" | "step" => transport.play(verb == "step"),
            "pause" => transport.pause(run),
            "goto" | "back" => {
                let step =
                    if verb == "back" { run.position.saturating_sub(1) } else { number_of(request, "step")? };
                transport.pause(run);
                (run.position, transport.hit) = (step.clamp(run.first, run.last), None);
            }
            "breakpoints" => transport.set_breakpoints(&request["list"], run, rules)?,
            "select" => {
                let line = request["line"].as_u64().map(|line| line as usize);
                self.selection = request["file"].as_str().map(Into::into).zip(line);
                transport.search =
                    self.selection.as_ref().map(|(file, line)| Search::new(&rules.deeds_at(file, *line)));
                self.why = None;
            }
            "ask" => {
                let (variables, rows) = run.ask(&[text_of(request, "query")?], MOST_ANSWERS + 1)?.remove(0);
                let row = |values: &Vec<jazzyk_sdk::Value>| {
                    values.iter().map(|it| it.brief().to_string()).collect::<Vec<_>>()
                };
                let shown: Vec<_> = rows.iter().take(MOST_ANSWERS).map(row).collect();
                return Ok(
                    json!({ "step": run.position, "variables": variables, "rows": shown, "isCut": rows.len() > MOST_ANSWERS }),
                );
            }
            other => return Err(format!("`{other}` is no request")),
        }
        Ok(Value::Null)
    }

    fn read(&mut self, setting: &Setting, name: &str) -> Outcome<Value> {
        // A recording carries its program, and the binary the standard macros.
        if self.is_recording || is_standard(Path::new(name)) {
            let text = self.run.as_ref().and_then(|(_, rules)| rules.text_of(name));
            let text = text.ok_or_else(|| format!("the program has no file `{name}`"))?;
            return Ok(json!({ "text": text, "revision": 0, "isReadOnly": true }));
        }
        let vocabulary = has_extension(name, "layers").then(|| self.vocabulary(setting, name).ok()).flatten();
        let document = self.documents.get(&self.folder, name)?;
        let mut answer = document.to_json();
        answer["text"] = document.text.as_str().into();
        answer["sheet"] =
            vocabulary.and_then(|vocabulary| layers::sheet(&document.text, &vocabulary).ok()).into();
        Ok(answer)
    }

    /// Takes a file's whole `text`, or a `change` of its layers.
    fn edit(&mut self, setting: &Setting, request: &Value) -> Outcome<Value> {
        let name = text_of(request, "file")?;
        if self.is_recording {
            return Err("a recording cannot be edited".to_owned());
        }
        let change = request
            .get("change")
            .map(|change| self.vocabulary(setting, name).map(|it| (change, it)))
            .transpose()?;
        let document = self.documents.get(&self.folder, name)?;
        if number_of(request, "revision")? != document.revision {
            return Err(format!("`{name}` has changed meanwhile, on disk or in another window"));
        }
        match change {
            Some((change, vocabulary)) => {
                document.edit(&layers::apply(&document.text, change, &vocabulary)?)?
            }
            None => document.edit(text_of(request, "text")?)?,
        }
        let kept = document.keep_draft();
        self.note_edit(
            name.to_owned(),
            if request["isTyped"] == true { TYPING_PAUSE } else { Duration::ZERO },
        );
        self.take_edits(setting);
        let mut answer = self.read(setting, name)?;
        answer["warning"] = kept.err().into();
        Ok(answer)
    }
}
