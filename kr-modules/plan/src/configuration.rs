//! The settings, the domains that they name, and what follows from those for each layer.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use jazzyk_planner::model::{Formula, Model};
use jazzyk_planner::{MOST_MEBIBYTES, Reader};
use jazzyk_sdk::{Call, Error, Origin, Result, Settings};

use crate::knowledge::Knowledge;
use crate::outside::Planner;

pub struct Configuration {
    pub start: Knowledge,
    pub goal: Vec<Formula>,
    /// By layer: its file.
    pub origins: Vec<Origin>,
    /// By layer and action: the parts of its precondition that no layer can change, from that one down.
    pub assumptions: Vec<Vec<Formula>>,
    pub slice: u64,
    pub max_time: f64,
    pub max_memory: u64,
    pub max_replans: u64,
    pub retries: u64,
    pub planner: Option<Planner>,
}

impl Configuration {
    pub fn read(settings: &Settings<'_>, call: &mut Call<'_>) -> Result<Configuration> {
        let (domain, problem) = (settings.get("domain"), settings.get("problem"));
        let (mut reader, mut origins) = (Reader::for_a_module(), Vec::new());
        for path in domain.string().unwrap_or_default().split(',').map(str::trim).filter(|it| !it.is_empty())
        {
            let (text, origin) = call.read_file(path, domain.origin)?;
            let layers = reader.domains(&text).map_err(|error| error.within(origin))?;
            origins.resize(layers, origin);
        }
        if let Some(path) = problem.string().filter(|path| !path.is_empty()) {
            if origins.is_empty() {
                let fix = "name its file with the setting `domain`";
                return Err(Error::new("a problem needs a domain").within(problem.origin).with_fix(fix));
            }
            let (text, origin) = call.read_file(path, problem.origin)?;
            reader.problem(&text).map_err(|error| error.within(origin))?;
        }
        let (model, world, goal) = reader.finish();

        let whole = |name: &str, range: RangeInclusive<u64>| {
            let setting = settings.get(name);
            let number = setting.int().and_then(|it| u64::try_from(it).ok()).filter(|it| range.contains(it));
            let rule = || format!("`{name}` must be from {} to {}", range.start(), range.end());
            number.ok_or_else(|| Error::new(rule()).within(setting.origin))
        };
        let max_time = settings.get("max_time");
        let no_time = || Error::new("`max_time` must be above 0").within(max_time.origin);
        Ok(Configuration {
            goal: Vec::from_iter(goal),
            origins,
            assumptions: (0..model.layers.len()).map(|layer| assumptions(&model, layer)).collect(),
            slice: whole("slice", 1..=1_000_000_000_000)?,
            max_time: max_time.float().filter(|seconds| *seconds > 0.0).ok_or_else(no_time)?,
            max_memory: whole("max_memory", 1..=MOST_MEBIBYTES)?,
            max_replans: whole("max_replans", 0..=1_000_000_000)?,
            retries: whole("retries", 0..=1_000_000_000)?,
            planner: Planner::of(settings.get("planner")),
            start: Knowledge::new(model, world),
        })
    }

    /// The highest layer, up to `top`, whose actions are all that the goals need.
    pub fn layer_for(&self, goals: &[Formula], top: usize) -> usize {
        let model = &self.start.model;
        let suffices = |&layer: &usize| {
            let mut predicates = goals.iter().flat_map(|goal| model.lowered(goal, &[], layer).predicates());
            predicates
                .all(|it| model.layers[layer].changes.contains(&it) || is_fixed(model, [it].into(), layer))
        };
        (1..=top).rev().find(suffices).unwrap_or(0)
    }
}

/// Whether the layers up to this one leave the predicates alone.
fn is_fixed(model: &Model, predicates: BTreeSet<u32>, layer: usize) -> bool {
    let foundations = model.foundations(predicates);
    model.layers[..=layer].iter().all(|layer| layer.changes.is_disjoint(&foundations))
}

fn assumptions(model: &Model, layer: usize) -> Vec<Formula> {
    let of_action = model.layers[layer].actions.iter().map(|(_, action)| {
        let parts = action.precondition.conjuncts().into_iter();
        Formula::All(parts.filter(|part| is_fixed(model, part.predicates(), layer)).cloned().collect())
    });
    of_action.collect()
}
