//! Between a program's deeds and the lines that the user wrote.

mod reasons;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jazzyk_debug::Line;
use jazzyk_engine::{Call, Condition, Deed};
use jazzyk_runtime::{Heard, Loaded};
use jazzyk_syntax::{Position, Span};
use serde_json::{Value, json};

use crate::folder::Folder;

/// The modules in which notations keep their own state. An update of one says nothing to a notation's user.
const BOOKKEEPERS: [&str; 2] = ["layers", "hlbl"];
/// Of different bindings beside one line.
const MOST_NOTES: usize = 4;

/// A file's name for the page, and a line in it.
type Spot = (Arc<str>, usize);

pub struct Rules {
    pub loaded: Arc<Loaded>,
    names: HashMap<PathBuf, Arc<str>>,
    /// Those of the deeds that have run.
    sites: HashMap<Span, Site>,
}

/// Where one deed stands.
#[derive(Default)]
struct Site {
    /// Its own line, and those of the macro calls that made it.
    lines: Vec<Spot>,
    /// Each guard that holds when it runs, with the variables that it binds.
    guards: Vec<(Vec<Spot>, Vec<String>)>,
}

pub fn is_standard(path: &Path) -> bool {
    path.starts_with("<macros>")
}

/// Both count from 1, the column in characters.
pub fn line_and_column(text: &str, offset: usize) -> (usize, usize) {
    let before = &text.as_bytes()[..offset.min(text.len())];
    let last = before.rsplit(|byte| *byte == b'\n').next().unwrap_or_default();
    (
        1 + before.iter().filter(|byte| **byte == b'\n').count(),
        1 + String::from_utf8_lossy(last).chars().count(),
    )
}

fn assignments<'a>(pairs: impl IntoIterator<Item = (&'a str, &'a jazzyk_sdk::Value)>) -> String {
    let pairs: Vec<_> =
        pairs.into_iter().map(|(name, value)| format!("{name} = {}", value.brief())).collect();
    pairs.join(", ")
}

impl Rules {
    pub fn new(loaded: Arc<Loaded>, folder: &Folder) -> Rules {
        let names = loaded
            .source
            .files()
            .map(|file| (file.path.clone(), folder.name_of(&file.path).into()))
            .collect();
        Rules { loaded, names, sites: HashMap::new() }
    }

    pub fn text_of(&self, name: &str) -> Option<&str> {
        let mut files = self.loaded.source.files();
        files.find(|file| *self.names[&file.path] == *name).map(|file| file.text.as_str())
    }

    fn spot(&self, position: Position<'_>) -> Spot {
        (self.names.get(position.path).cloned().unwrap_or_default(), position.line)
    }

    fn spots(&self, span: Span) -> Vec<Spot> {
        self.loaded.source.positions(span).into_iter().map(|position| self.spot(position)).collect()
    }

    fn keeps_books(&self, call: &Call) -> bool {
        let Loaded { program, source, .. } = &*self.loaded;
        BOOKKEEPERS.contains(&program.modules[call.module].name.as_str())
            && source.position_in_notation(call.span).is_some()
    }

    fn is_bookkeeping(&self, deed: &Deed<'_, '_>) -> bool {
        deed.call.is_some_and(|call| self.keeps_books(call))
    }

    /// A notation's own guard that is a loop, or one of the many that did not apply.
    fn is_machinery(&self, rule: &Condition<'_>) -> bool {
        let calls = rule.calls();
        let is_own = !calls.is_empty() && calls.iter().all(|call| self.keeps_books(call));
        is_own && !(rule.holds && rule.variables().is_empty())
    }

    /// The deeds that a line stands for, in the order of the text. There may be none.
    pub fn deeds_at(&self, name: &str, number: usize) -> Vec<Span> {
        let file = self.names.iter().find(|(_, known)| ***known == *name).map(|(path, _)| path.clone());
        let all = file
            .and_then(|file| Line { file: Some(file), number }.deeds(&self.loaded).ok())
            .unwrap_or_default();
        let mut clerical = HashSet::new();
        self.loaded.program.each_deed(|deed| clerical.extend(self.is_bookkeeping(deed).then_some(deed.span)));
        let telling: Vec<_> = all.iter().copied().filter(|span| !clerical.contains(span)).collect();
        if telling.is_empty() { all } else { telling }
    }

    fn learn_sites(&mut self, deeds: &[Span]) {
        let wanted: HashSet<_> = deeds.iter().filter(|span| !self.sites.contains_key(span)).collect();
        if wanted.is_empty() {
            return;
        }
        let mut found = Vec::new();
        self.loaded.program.each_deed(|deed| {
            if wanted.contains(&deed.span) && !self.is_bookkeeping(deed) {
                let holding = deed.conditions().filter(|rule| rule.holds);
                let guards = holding.map(|rule| {
                    (
                        if self.is_machinery(&rule) { Vec::new() } else { self.spots(rule.span()) },
                        rule.variables().into_iter().map(Into::into).collect(),
                    )
                });
                found.push((deed.span, Site { lines: self.spots(deed.span), guards: guards.collect() }));
            }
        });
        // Notifications have no site.
        self.sites.extend(wanted.into_iter().map(|span| (*span, Site::default())).chain(found));
    }

    /// Each line on which a deed of the step stands, or a guard that let one through, with its bindings.
    pub fn marks(&mut self, heard: &Heard) -> Vec<Value> {
        self.learn_sites(&heard.deeds);
        let mut marks: BTreeMap<&Spot, (bool, Vec<String>)> = BTreeMap::new();
        let mut seen = HashSet::new();
        for (index, span) in heard.deeds.iter().enumerate() {
            let bindings = heard.bindings.get(index);
            if !seen.insert(span) && bindings.is_none() {
                continue;
            }
            let (site, mut values) = (&self.sites[span], bindings.into_iter().flatten());
            site.lines.iter().for_each(|spot| marks.entry(spot).or_default().0 = true);
            for (lines, variables) in &site.guards {
                let note = assignments(variables.iter().map(String::as_str).zip(&mut values));
                let is_own = |spot: &&Spot| !is_standard(Path::new(&*spot.0));
                let home = lines.iter().find(is_own).filter(|_| !note.is_empty());
                for spot in lines {
                    let notes = &mut marks.entry(spot).or_default().1;
                    if home == Some(spot) && notes.len() <= MOST_NOTES && !notes.contains(&note) {
                        notes.push(if notes.len() == MOST_NOTES { "…".to_owned() } else { note.clone() });
                    }
                }
            }
        }
        let mark = |((file, line), (has_run, notes)): (&Spot, (bool, Vec<String>))| json!({ "file": **file, "line": line, "hasRun": has_run, "notes": notes });
        marks.into_iter().map(mark).collect()
    }

    /// For each `line:column` of a notation at which something was asked, whether the last query there had an answer.
    pub fn truths(&self, heard: &Heard) -> BTreeMap<String, bool> {
        let source = &self.loaded.source;
        let truth = |&(span, holds): &(Span, bool)| {
            source.position_in_notation(span).map(|at| (format!("{}:{}", at.line, at.column), holds))
        };
        heard.queries.iter().filter(|_| source.is_translated()).filter_map(truth).collect()
    }
}
