//! Which rules and updates the tests reached, by the places where the user wrote them.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use jazzyk_runtime::Loaded;
use jazzyk_syntax::Span;

use crate::counted;
use crate::trial::Reached;

const LONGEST_TEXT: usize = 80;

/// Of any number of test files, which may share a program or its macros.
#[derive(Default)]
pub struct Coverage {
    items: Vec<Item>,
    spots: BTreeMap<Spot, Written>,
}

/// Where the user wrote a rule or an update. For a pattern of the macro library, that is its call.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Spot {
    file: PathBuf,
    line: usize,
    column: usize,
    /// Or an `exit` or `skip`.
    is_update: bool,
}

struct Written {
    description: String,
    /// The items, by their text after macros. Calls of a macro that give the same text share one.
    forms: BTreeMap<String, usize>,
}

struct Item {
    /// For a rule: something in its `then` part ran.
    is_reached: bool,
    /// The nearest rules that have it in their `then` part. `None` where there is none.
    parents: BTreeSet<Option<usize>>,
    description: String,
}

/// By the path as it was written: the one that all spellings share, and the file's lines.
type Files<'l> = HashMap<&'l Path, (PathBuf, Vec<&'l str>)>;

impl Coverage {
    pub(crate) fn add(&mut self, loaded: &Loaded, reached: &Reached) {
        let files = loaded.source.files().map(|file| {
            let whole = file.path.canonicalize().unwrap_or_else(|_| file.path.clone());
            (file.path.as_path(), (whole, file.text.lines().collect()))
        });
        let (files, mut known): (Files<'_>, _) = (files.collect(), HashMap::new());
        loaded.program.each_deed(|deed| {
            let rules = deed.conditions().filter(|rule| rule.holds).map(|rule| (rule.span(), false));
            let mut parent = None;
            for (span, is_update) in rules.chain([(deed.span, true)]) {
                let index = *known.entry(span).or_insert_with(|| self.item(loaded, &files, span, is_update));
                self.items[index].is_reached |= reached.contains(&deed.span.start);
                if parent != Some(index) {
                    self.items[index].parents.insert(parent);
                }
                parent = Some(index);
            }
        });
    }

    fn item(&mut self, loaded: &Loaded, files: &Files<'_>, span: Span, is_update: bool) -> usize {
        let (place, source) = (loaded.place_of(span), &loaded.source);
        let (file, lines) =
            files.get(place.path).map_or((place.path, &[][..]), |(path, lines)| (path, lines));
        let spot = Spot { file: file.to_owned(), line: place.line, column: place.column, is_update };
        let written = self.spots.entry(spot).or_insert_with(|| {
            let mut rest = lines.get(place.line - 1).unwrap_or(&"").trim_end().chars().skip(place.column - 1);
            let mut text: String = rest.by_ref().take(LONGEST_TEXT).collect();
            text.extend(rest.next().map(|_| '…'));
            Written { description: format!("{place}: {text}"), forms: BTreeMap::new() }
        });
        *written.forms.entry(source.excerpt(span, usize::MAX)).or_insert_with(|| {
            let positions = source.positions(span);
            let call = positions.iter().skip_while(|position| **position != place).nth(1);
            let call = call.map_or(String::new(), |call| format!(" (from {call})"));
            let description = format!("{place}{call}: {}", source.excerpt(span, LONGEST_TEXT));
            self.items.push(Item { is_reached: false, parents: BTreeSet::new(), description });
            self.items.len() - 1
        })
    }

    /// "5 of 6 rules and 9 of 11 updates"
    pub fn summary(&self) -> String {
        let share = |is_update, noun| {
            let spots = self.spots.iter().filter(|(spot, _)| spot.is_update == is_update);
            let items: Vec<_> = spots.flat_map(|(_, written)| self.items_of(written)).collect();
            format!("{} of {}", items.iter().filter(|it| it.is_reached).count(), counted(items.len(), noun))
        };
        format!("{} and {}", share(false, "rule"), share(true, "update"))
    }

    /// A line for each, or one for all the forms of a place. What an unreached rule holds is left out.
    pub fn gaps(&self) -> Vec<&str> {
        let is_open = |parent: &Option<usize>| parent.is_none_or(|rule| self.items[rule].is_reached);
        let is_gap = |item: &&Item| !item.is_reached && item.parents.iter().any(is_open);
        let mut lines = Vec::new();
        for written in self.spots.values() {
            let mut gaps = self.items_of(written).filter(is_gap).map(|item| item.description.as_str());
            if self.items_of(written).any(|item| item.is_reached) {
                lines.extend(gaps);
            } else if gaps.next().is_some() {
                lines.push(&written.description);
            }
        }
        lines
    }

    fn items_of(&self, written: &Written) -> impl Iterator<Item = &Item> {
        written.forms.values().map(|&index| &self.items[index])
    }
}
