//! Names the state of each layer and action, and looks up which macros the library has for an action.

use std::collections::HashSet;
use std::ops::Range;

use jazzyk_syntax::Translator;

use crate::layers::{Action, Layer, Problem, Sentence, Vocabulary};

pub(super) struct Plan<'a> {
    /// From 1.
    pub number: usize,
    /// The variable that says what the layer is doing.
    pub name: String,
    pub range: Range<usize>,
    pub layer: &'a Layer,
    pub stages: Vec<Vec<Deed<'a>>>,
}

/// One action at one place in a layer.
pub(super) struct Deed<'a> {
    /// The variable that says how far it is. Its macros get this as their last argument.
    pub name: String,
    pub action: &'a Action,
    /// The macro for each step while it runs, and those for its other moments.
    pub each_step: &'a str,
    pub start: Option<String>,
    pub resume: Option<String>,
    pub stop: Option<String>,
    pub done: Option<String>,
}

impl Deed<'_> {
    /// Whether it takes one step.
    pub fn is_instant(&self) -> bool {
        [&self.start, &self.resume, &self.stop, &self.done].iter().all(|it| it.is_none())
            && self.action.limit.is_none()
    }

    pub fn is_endless(&self) -> bool {
        !self.is_instant() && self.done.is_none() && self.action.limit.is_none()
    }
}

impl<'a> Plan<'a> {
    pub fn deeds(&self) -> impl Iterator<Item = &Deed<'a>> {
        self.stages.iter().flatten()
    }

    /// Whether it does the same at each step, so that its actions need no state.
    pub fn is_simple(&self) -> bool {
        !self.layer.is_once && self.stages.len() == 1 && self.deeds().all(Deed::is_instant)
    }

    pub fn dead_end(&self) -> Option<Problem> {
        let (stage, deed) = self
            .stages
            .windows(2)
            .find_map(|pair| Some((&pair[1], pair[0].iter().find(|it| it.is_endless())?)))?;
        let cause = "this action can never start: one before it never ends";
        let mut warning = Problem::new(stage[0].action.saying.range.clone(), cause)
            .with_help("give the earlier one an end, with `for 10 seconds` or `until` and a trigger");
        warning.notes.push((deed.action.saying.range.clone(), "this goes on until it is stopped".into()));
        Some(warning)
    }
}

/// A name depends on what its layer means and not on where it stands, so that progress survives an edit
/// of the other layers.
pub(super) fn plans<'a>(
    sentences: &'a [Sentence],
    vocabulary: &'a Vocabulary,
    out: &Translator<'_, '_>,
) -> Vec<Plan<'a>> {
    let mut taken = HashSet::new();
    let plan = |(index, (range, layer)): (usize, (Range<usize>, &'a Layer))| {
        let macro_of = |action: &Action| vocabulary.phrases()[action.saying.phrase].name.as_str();
        let stem = macro_of(&layer.stages[0][0]).trim_start_matches(|c: char| !c.is_ascii_alphabetic());
        let stem = Some(stem)
            .filter(|it| !it.is_empty() && it.chars().all(|c| c.is_ascii_alphanumeric() || c == '_'));
        let mut names = (fingerprint(&layer.sentence(vocabulary))..)
            .map(|it| format!("{}_{it:04x}", stem.unwrap_or("layer")));
        let name =
            names.find(|name| taken.insert(name.to_lowercase())).expect("numbers are plenty").to_lowercase();
        let mut count = 0;
        let mut deed = |action: &'a Action| {
            count += 1;
            let each_step = macro_of(action);
            let [start, resume, stop, done] = ["START", "RESUME", "STOP", "DONE"]
                .map(|it| Some(format!("{each_step}_{it}")).filter(|it| out.has_macro(it)));
            Deed { name: format!("{name}_{count}"), action, each_step, start, resume, stop, done }
        };
        let stages = layer.stages.iter().map(|stage| stage.iter().map(&mut deed).collect()).collect();
        Plan { number: index + 1, name, range, layer, stages }
    };
    sentences
        .iter()
        .filter_map(|it| Some((it.range.clone(), it.meaning.as_ref().ok()?)))
        .enumerate()
        .map(plan)
        .collect()
}

/// FNV-1a, folded to 16 bits. Checkpoints hold these names, so it must never change.
fn fingerprint(text: &str) -> u32 {
    let hash =
        text.bytes().fold(0x811c_9dc5_u32, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193));
    (hash >> 16) ^ (hash & 0xffff)
}
