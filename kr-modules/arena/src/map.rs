//! A world as its map file describes it.

use std::sync::Arc;

use jazzyk_sdk::{Error, Result};
use toml::Spanned;
use toml::de::DeTable;

use crate::space::{ANY, NOT_NEGATIVE, POSITIVE, Point, Space};
use crate::table::Table;
use crate::town::places::Places;
use crate::town::walls::{Wall, Walls};

/// The kind that every agent has beside its own.
pub const ANYONE: &str = "anyone";
/// The kind of the arena's four edges.
pub const EDGE: &str = "edge";

const VERSION: u64 = 1;
const MOST_THINGS: u64 = 1_000_000;

#[derive(Clone, Debug, PartialEq)]
pub struct Map {
    pub space: Space,
    pub things: Vec<Things>,
    pub walls: Arc<Walls>,
    pub places: Places,
}

/// One `[[thing]]`.
#[derive(Clone, Debug, PartialEq)]
pub struct Things {
    pub kind: String,
    pub name: Option<String>,
    pub count: u64,
    pub placement: Placement,
    pub radius: f64,
    pub is_solid: bool,
    /// How many items can be taken from each.
    pub stock: u64,
}

/// Somewhere within `spread` of `centre`, or anywhere if there is none.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Placement {
    pub centre: Option<Point>,
    pub spread: f64,
}

impl Map {
    /// Errors have their ranges in `text`.
    pub fn parse(text: &str) -> Result<Map> {
        let document = document(text)?;
        let top =
            Table::new(document.get_ref(), 0..0, &["version", "size", "edges", "thing", "wall", "place"])?;
        if top.whole("version", u32::MAX.into())?.is_some_and(|version| version != VERSION) {
            return Err(top.error("version", format!("this release reads maps of version {VERSION}")));
        }
        let wraps = top.get("edges", r#""solid" or "wrap""#, |item| match item.get_ref().as_str()? {
            "solid" => Some(false),
            "wrap" => Some(true),
            _ => None,
        })?;
        let size = top.point("size", &POSITIVE)?.unwrap_or(Point::ONE);
        let space = Space { size, wraps: wraps.unwrap_or(false) };
        let walls = Arc::new(Walls::new(Vec::new(), space));
        Map { space, things: Vec::new(), walls, places: Places::default() }.with_tables(&top)
    }

    /// With the things, walls and places of a text whose other keys are for someone else.
    pub fn with_additions(self, text: &str) -> Result<Map> {
        let document = document(text)?;
        let keys: Vec<&str> = document.get_ref().keys().map(|key| &**key.get_ref()).collect();
        self.with_tables(&Table::new(document.get_ref(), 0..0, &keys)?)
    }

    fn with_tables(self, top: &Table<'_>) -> Result<Map> {
        let Map { space, mut things, walls, mut places } = self;
        let (mut walls, mut total) = (walls.all.clone(), things.iter().map(|it| it.count).sum::<u64>());
        Wall::read_all(top, &space, &mut walls)?;
        places.read(top, &space)?;
        let keys = ["kind", "name", "count", "at", "spread", "radius", "solid", "stock"];
        for table in top.tables("thing", &keys)? {
            let read = Things::read(&table, &space)?;
            total += read.count;
            if total > MOST_THINGS {
                return Err(table.error("count", format!("a map has at most {MOST_THINGS} things")));
            }
            things.push(read);
        }
        Ok(Map { space, things, walls: Arc::new(Walls::new(walls, space)), places })
    }
}

fn document(text: &str) -> Result<Spanned<DeTable<'_>>> {
    DeTable::parse(text).map_err(|error| {
        Error::new(format!("the map is not TOML: {}", error.message())).at(error.span().unwrap_or(0..0))
    })
}

impl Things {
    fn read(table: &Table<'_>, space: &Space) -> Result<Things> {
        let kind = table.text("kind")?.ok_or_else(|| {
            table.error("kind", "this thing has no kind").with_fix(r#"add a line such as kind = "food""#)
        })?;
        check_kind(kind).map_err(|cause| table.error("kind", cause))?;
        let centre = table.point("at", &ANY)?;
        check_inside(centre, space).map_err(|cause| table.error("at", cause))?;
        Ok(Things {
            kind: kind.to_owned(),
            name: table.text("name")?.map(str::to_owned),
            count: table.whole("count", MOST_THINGS)?.unwrap_or(1),
            placement: Placement { centre, spread: table.number("spread", &NOT_NEGATIVE)?.unwrap_or(0.0) },
            radius: table.number("radius", &NOT_NEGATIVE)?.unwrap_or(0.0),
            is_solid: table.flag("solid")?.unwrap_or(kind == "obstacle"),
            stock: table.whole("stock", 1_000_000_000)?.unwrap_or(0),
        })
    }
}

pub fn check_kind(kind: &str) -> Result<(), String> {
    match kind {
        ANYONE | EDGE => Err(format!("`{kind}` is a kind of the arena's own; choose another name")),
        _ => Ok(()),
    }
}

pub fn check_inside(point: Option<Point>, space: &Space) -> Result<(), String> {
    match point.filter(|&point| !space.holds(point)) {
        Some(point) => Err(format!("{point} is outside the arena, which goes from [0, 0] to {}", space.size)),
        None => Ok(()),
    }
}
