//! A declaration's settings: those of the world, which a team must agree on, and those of a body.

use std::path::PathBuf;
use std::sync::RwLock;

use jazzyk_sdk::SettingKind::{Bool, Float, Int, String as Text};
use jazzyk_sdk::{Call, Error, Origin, Result, Setting, Settings};

use crate::attention::Attention;
use crate::map::{Map, Placement, check_inside, check_kind};
use crate::picture::Format;
use crate::space::{ANY, NOT_NEGATIVE, POSITIVE, Point, Quantity};

pub const SETTINGS: &[Setting] = &[
    Setting::new("map", Text, "a TOML file that describes the world"),
    Setting::new("layout", Text, "the text of such a file, in its place"),
    Setting::new(
        "additions",
        Text,
        "a TOML file, such as a scenario, whose things, walls and places join it",
    ),
    Setting::new("tick", Float, "the seconds that a round takes in the world").with_default("0.1"),
    Setting::new("tracks", Text, "a CSV file for where each agent was; `-` is standard output"),
    Setting::new("tracks_every", Int, "the ticks from one row of an agent to its next").with_default("1"),
    Setting::new("summary", Text, "a CSV file for measures of the whole run; `-` is standard output"),
    Setting::new("picture", Text, "a `.png` or `.svg` file for the world at the end of the run"),
    Setting::new("kind", Text, "what others see this agent as; by default its role"),
    Setting::new("radius", Float, "of the agent's body").with_default("0.007"),
    Setting::new("speed", Float, "the farthest that it goes in a second").with_default("0.05"),
    Setting::new("turn", Float, "the most radians that it turns in a second; by default any"),
    Setting::new("sight", Float, "how far it senses; by default everywhere"),
    Setting::new("hearing", Float, "how far it hears, through walls too; by default everywhere"),
    Setting::new("echo", Bool, "prints what it says").with_default("false"),
    Setting::new("start", Text, "a place in which it starts"),
    Setting::new("x", Float, "where it starts; by default anywhere"),
    Setting::new("y", Float, "with `x`"),
    Setting::new("spread", Float, "it starts anywhere this near to `x` and `y`").with_default("0"),
    Setting::new("heading", Float, "at the start, in radians from the x axis; by default any"),
];

/// Of the files that people write for a run.
const SOURCE_EXTENSIONS: [&str; 7] = ["xml", "jz", "toml", "m4", "hlbl", "layers", "scenario"];

/// What the instances of one declaration share.
pub struct Declaration {
    pub ground: Ground,
    pub outputs: Outputs,
    pub build: Build,
    /// It grows when an edit brings new formulas.
    pub attention: RwLock<Attention>,
}

#[derive(Clone, PartialEq)]
pub struct Ground {
    pub map: Map,
    pub tick: f64,
}

pub struct Outputs {
    pub tracks: Option<Destination>,
    pub tracks_every: u64,
    pub summary: Option<Destination>,
    pub picture: Option<(PathBuf, Format)>,
    /// Each that is a file, with its setting.
    pub files: Vec<(PathBuf, Origin)>,
}

#[derive(Clone, PartialEq)]
pub enum Destination {
    StandardOutput,
    StandardError,
    File(PathBuf),
}

/// What an agent's body is like, and where it starts.
#[derive(Clone)]
pub struct Build {
    pub kind: Option<String>,
    pub radius: f64,
    pub speed: f64,
    pub turn: f64,
    pub sight: f64,
    pub hearing: f64,
    pub echoes: bool,
    pub placement: Placement,
    pub heading: Option<f64>,
}

impl Declaration {
    pub fn read(settings: &Settings<'_>, call: &mut Call<'_>) -> Result<Declaration> {
        let mut map = read_map(settings, call)?;
        if let Some(path) = text(settings, "additions") {
            let (text, origin) = call.read_file(path, settings.get("additions").origin)?;
            map = map.with_additions(&text).map_err(|error| error.within(origin))?;
        }
        Ok(Declaration {
            build: Build::read(settings, &map)?,
            outputs: Outputs::read(settings)?,
            ground: Ground { map, tick: number(settings, "tick", &POSITIVE)?.unwrap_or_default() },
            attention: RwLock::default(),
        })
    }
}

fn refusal(settings: &Settings<'_>, name: &str, cause: impl Into<String>) -> Error {
    Error::new(cause).within(settings.get(name).origin)
}

fn number(settings: &Settings<'_>, name: &str, quantity: &Quantity) -> Result<Option<f64>> {
    match settings.get(name).float() {
        Some(number) if !quantity.admits(number) => {
            Err(refusal(settings, name, format!("`{name}` must be {}", quantity.rule)))
        }
        number => Ok(number),
    }
}

/// An empty text takes back what a file has set.
fn text<'a>(settings: &Settings<'a>, name: &str) -> Option<&'a str> {
    settings.get(name).string().filter(|text| !text.is_empty())
}

fn read_map(settings: &Settings<'_>, call: &mut Call<'_>) -> Result<Map> {
    match (text(settings, "map"), text(settings, "layout")) {
        (Some(_), Some(_)) => Err(refusal(settings, "map", "`map` and `layout` both describe the world")
            .with_fix("give only one of them")),
        (Some(path), None) => {
            let (text, origin) = call.read_file(path, settings.get("map").origin)?;
            Map::parse(&text).map_err(|error| error.within(origin))
        }
        (None, layout) => Map::parse(layout.unwrap_or_default()).map_err(|error| {
            error.fix().into_iter().fold(refusal(settings, "layout", error.cause()), Error::with_fix)
        }),
    }
}

impl Outputs {
    fn read(settings: &Settings<'_>) -> Result<Outputs> {
        let path = |name| text(settings, name).map(|path| settings.get(name).directory.join(path));
        let destination = |name| match text(settings, name) {
            // Two tables in one stream would be no CSV.
            Some("-") if name == "summary" && text(settings, "tracks") == Some("-") => {
                Some(Destination::StandardError)
            }
            Some("-") => Some(Destination::StandardOutput),
            _ => path(name).map(Destination::File),
        };
        let picture = path("picture").map(|path| match Format::of(&path) {
            Some(format) => Ok((path, format)),
            None => Err(refusal(settings, "picture", "a picture's name must end in `.png` or `.svg`")),
        });
        for name in ["tracks", "summary"] {
            let ending = text(settings, name).and_then(|it| Some(it.rsplit_once('.')?.1.to_lowercase()));
            if let Some(ending) = ending.filter(|it| SOURCE_EXTENSIONS.contains(&it.as_str())) {
                let cause = format!("`{name}` is written as CSV, and could overwrite a `.{ending}` file");
                return Err(refusal(settings, name, cause).with_fix("give it a name that ends in `.csv`"));
            }
        }
        let (tracks, summary) = (destination("tracks"), destination("summary"));
        if matches!(tracks, Some(Destination::File(_))) && tracks == summary {
            return Err(refusal(settings, "summary", "`tracks` and `summary` name the same file"));
        }
        let every = settings.get("tracks_every").int().filter(|&every| every > 0);
        let every =
            every.ok_or_else(|| refusal(settings, "tracks_every", "`tracks_every` must be 1 or more"));
        let files =
            ["tracks", "summary", "picture"].into_iter().filter(|name| text(settings, name) != Some("-"));
        let files = files.filter_map(|name| Some((path(name)?, settings.get(name).origin))).collect();
        Ok(Outputs { tracks, tracks_every: every? as u64, summary, picture: picture.transpose()?, files })
    }

    /// Whether these write all that `other` asks for.
    pub fn cover(&self, other: &Outputs) -> bool {
        (other.tracks.is_none() || (&self.tracks, self.tracks_every) == (&other.tracks, other.tracks_every))
            && (other.summary.is_none() || self.summary == other.summary)
            && (other.picture.is_none() || self.picture == other.picture)
    }
}

impl Build {
    fn read(settings: &Settings<'_>, map: &Map) -> Result<Build> {
        let centre = match (number(settings, "x", &ANY)?, number(settings, "y", &ANY)?) {
            (Some(x), Some(y)) => Some(Point::new(x, y)),
            (None, None) => None,
            (Some(_), None) => return Err(refusal(settings, "x", "`x` needs a `y`")),
            (None, Some(_)) => return Err(refusal(settings, "y", "`y` needs an `x`")),
        };
        check_inside(centre, &map.space).map_err(|cause| refusal(settings, "x", cause))?;
        let kind = text(settings, "kind");
        check_kind(kind.unwrap_or_default()).map_err(|cause| refusal(settings, "kind", cause))?;
        let amount = |name| Ok::<_, Error>(number(settings, name, &NOT_NEGATIVE)?.unwrap_or(f64::INFINITY));
        let placement = match text(settings, "start") {
            Some(_) if centre.is_some() => {
                return Err(refusal(settings, "start", "give `start`, or `x` and `y`"));
            }
            Some(name) => {
                let area =
                    map.places.named(name).map_err(|error| error.within(settings.get("start").origin))?;
                Placement { centre: Some(area.centre), spread: area.radius }
            }
            None => Placement { centre, spread: amount("spread")? },
        };
        if placement.centre.is_some_and(|at| placement.spread == 0.0 && !map.walls.leave_room(at, 0.0)) {
            let setting = if centre.is_some() { "x" } else { "start" };
            return Err(refusal(settings, setting, "the agent would start inside a wall"));
        }
        Ok(Build {
            kind: kind.map(str::to_owned),
            radius: amount("radius")?,
            speed: amount("speed")?,
            turn: amount("turn")?,
            sight: amount("sight")?,
            hearing: amount("hearing")?,
            echoes: settings.get("echo").is_true(),
            placement,
            heading: number(settings, "heading", &ANY)?,
        })
    }
}
