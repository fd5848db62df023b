//! The `grid` module: a map of cells that grows in every direction, with shortest ways and lines of sight.

mod arguments;
mod drawing;
mod formula;
mod geometry;
mod jumps;
mod map;
mod margin;
mod marking;
mod moving_ai;
mod queries;
mod saved;
mod search;
#[cfg(test)]
mod tests;
mod view;

use std::sync::Arc;

use jazzyk_sdk::{
    About, Answers, Call, Drawing, Error, Formula, Module, Operator, Result, Scope, Setting, SettingKind,
    SettingValue, Settings, Value,
};

use crate::arguments::{A_NAME, Arguments, is_kind};
use crate::formula::Prepared;
use crate::map::{Kinds, Map};
use crate::queries::Query;

/// Keeps a search's indexes within 32 bits, and its costs within 64.
const MOST_CELLS: i64 = 1 << 30;

#[derive(Clone)]
pub struct Grid {
    map: Map,
    habits: Arc<Habits>,
}

/// What the settings say about moving and seeing.
struct Habits {
    has_diagonals: bool,
    through: Vec<String>,
    solid: Vec<String>,
}

pub struct Handle(Prepared);

impl Grid {
    fn solid(&self) -> Kinds {
        self.map.kinds(&self.habits.solid)
    }
}

impl Module for Grid {
    const ABOUT: About = About::new(
        "grid",
        "a map of cells, with shortest ways, frontiers and lines of sight",
    )
    .queries(&[Operator::new(
        "query",
        "[{ distance(0, 0, 3, 2, D) }]: also cell, frontier, count, bounds, sight, step, path and nearest",
    )])
    .updates(&[Operator::new(
        "update",
        "[{ box(0, 0, 3, 2, free) }]: marks cells; also cell, cells, line, disc, view and all",
    )])
    .settings(&[
        Setting::new("file", SettingKind::String, "a Moving AI `.map` to start from"),
        Setting::new("neighbours", SettingKind::Int, "8, or 4 for no diagonal moves").with_default("8"),
        Setting::new("through", SettingKind::String, "the kinds that a way may cross, with commas between")
            .with_default("free"),
        Setting::new("solid", SettingKind::String, "the kinds that block sight and count for `clearance`")
            .with_default("wall"),
        Setting::new("max_cells", SettingKind::Int, "the most cells in the rectangle of the map or a search")
            .with_default("16777216"),
    ])
    .self_contained()
    .with_rebase();

    /// What each instance starts as.
    type Configuration = Grid;
    type Handle = Handle;

    fn configure(settings: &Settings<'_>, call: &mut Call<'_>) -> Result<Grid> {
        let (neighbours, max_cells) = (settings.get("neighbours"), settings.get("max_cells"));
        let Some(count @ (4 | 8)) = neighbours.int() else {
            return Err(Error::new("`neighbours` must be 4 or 8").within(neighbours.origin));
        };
        let Some(limit @ 1..=MOST_CELLS) = max_cells.int() else {
            let cause = format!("`max_cells` must be from 1 to {MOST_CELLS}");
            return Err(Error::new(cause).within(max_cells.origin));
        };
        let habits = Habits {
            has_diagonals: count == 8,
            through: kinds_in(settings.get("through"))?,
            solid: kinds_in(settings.get("solid"))?,
        };
        let file = settings.get("file");
        let map = match file.string() {
            Some(path) => {
                let (text, origin) = call.read_file(path, file.origin)?;
                moving_ai::read(&text, limit as u64).map_err(|error| error.within(origin))?
            }
            None => Map::new(limit as u64),
        };
        Ok(Grid { map, habits: Arc::new(habits) })
    }

    fn prepare(_: &mut Grid, formula: &Formula<'_>, scope: &mut Scope<'_>) -> Result<Handle> {
        formula::prepare(formula, scope).map(Handle)
    }

    fn initialize(first: &Grid, _: &mut Call<'_>) -> Result<Grid> {
        Ok(first.clone())
    }

    fn query(&mut self, handle: &Handle, values: &[&Value], answers: &mut Answers<'_>) -> Result<()> {
        let Prepared::Query(request) = &handle.0 else { unreachable!("this is an update") };
        Query { grid: self, request, arguments: Arguments { text: &request.text, values }, answers }.answer()
    }

    fn update(&mut self, handle: &Handle, values: &[&Value], call: &mut Call<'_>) -> Result<()> {
        let Prepared::Update(request) = &handle.0 else { unreachable!("this is a query") };
        marking::mark(self, request, Arguments { text: &request.text, values }, call.host())
    }

    fn snapshot(&mut self, _: &mut Call<'_>) -> Result<Vec<u8>> {
        Ok(saved::snapshot(&self.map))
    }

    fn restore(&mut self, snapshot: &[u8], _: &mut Call<'_>) -> Result<()> {
        self.map = saved::restore(snapshot, self.map.max_cells())?;
        Ok(())
    }

    fn rebase(&mut self, start: &[u8], now: &[u8], _: &mut Call<'_>) -> Result<()> {
        let limit = self.map.max_cells();
        self.map = saved::rebase(&self.map, &saved::restore(start, limit)?, &saved::restore(now, limit)?)?;
        Ok(())
    }

    fn inspect(&mut self, _: &mut Call<'_>) -> Result<String> {
        Ok(saved::inspect(&self.map))
    }

    fn draw(&mut self, shapes: &mut Drawing, _: &mut Call<'_>) -> Result<()> {
        drawing::draw(&self.map, shapes);
        Ok(())
    }
}

fn kinds_in(setting: SettingValue<'_>) -> Result<Vec<String>> {
    let names = setting.string().unwrap_or_default().split([',', ' ']).filter(|name| !name.is_empty());
    let kind = |name: &str| {
        is_kind(name).then(|| name.into()).ok_or_else(|| {
            Error::new(format!("a kind must be {A_NAME}, but this has `{name}`"))
                .within(setting.origin)
                .with_fix("write names with commas between: \"free, door\"")
        })
    };
    names.map(kind).collect()
}
