//! A configuration file as a team, whose settings describe the arena.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use jazzyk_syntax::{Diagnostic, Place};

use super::UniqueNames;
use super::element::{ANY, Element, Field, NOT_NEGATIVE, POSITIVE, Quantity, quoted};
use super::translate::string;
use crate::team::{Program, Role, Roster, Setting};

const MOST_OF_A_KIND: u64 = 1_000_000;
const PLACEMENTS: [&str; 2] = ["defined_placement", "random_placement"];

pub struct Experiment {
    pub roster: Roster,
    /// The arena's width and height.
    pub size: [f64; 2],
    pub wraps: bool,
    /// One for each `<object>`.
    pub objects: Vec<Species>,
    /// One for each `<agent>`, and so for each of the roster's roles.
    pub agents: Vec<Species>,
}

pub struct Species {
    /// Its `<type>`, in small letters.
    pub kind: String,
    pub has_stock: bool,
    /// The centre and the radius, if it is solid and its place is not left to chance.
    barrier: Option<([f64; 2], f64)>,
}

fn setting(key: &str, value: impl ToString, place: &Place) -> Setting {
    Setting {
        module: "arena".to_owned(),
        key: key.to_owned(),
        value: value.to_string(),
        place: place.clone(),
    }
}

fn number_setting(key: &str, field: Option<Field<'_>>, quantity: &Quantity) -> Option<Setting> {
    let field = field?;
    Some(setting(key, format!("{:?}", field.number(quantity)?), &field.place))
}

/// After an error it is not whole.
pub(super) fn read(root: &Element<'_>) -> Experiment {
    let about = ["appName", "targetArch", "targetKernel"];
    root.allow(&["version"], &[&about[..], &["arena", "simulation", "output", "objects", "agents"]].concat());
    about.into_iter().for_each(|tag| _ = root.text_of(tag));
    // A team's name takes part in its chance, and a new `<appName>` must not change a seeded run.
    let roster = Roster { name: "biosim".to_owned(), is_lockstep: true, ..Roster::default() };
    let mut experiment =
        Experiment { roster, size: [1.0; 2], wraps: false, objects: Vec::new(), agents: Vec::new() };
    experiment.read_world(root);
    experiment.read_time(root);
    experiment.read_output(root);

    let section = root.child("agents");
    let agents: Vec<_> = section.iter().flat_map(|it| it.allow(&[], &["agent"]).all("agent")).collect();
    if agents.is_empty() {
        let help =
            "add <agents><agent><type>Ants</type><controller><name>FILE</name></controller></agent></agents>";
        section.unwrap_or(*root).error("a configuration needs at least one agent".to_owned(), help);
    }
    let mut names = UniqueNames::default();
    for agent in agents {
        experiment.read_agent(&agent, &mut names);
    }
    experiment
}

impl Experiment {
    fn read_world(&mut self, root: &Element<'_>) {
        let arena = root.child("arena");
        if let Some(arena) = &arena {
            arena.allow(&["width", "height", "edges"], &[]);
            // After an error no place is outside, so that one slip gives one message.
            let side = |key| arena.attribute(key).map_or(1.0, |it| it.number(&POSITIVE).unwrap_or(f64::MAX));
            self.size = ["width", "height"].map(side);
            let edges = arena.attribute("edges");
            self.wraps =
                edges.and_then(|it| it.choice("kind of edge", ["solid", "wrap"].into_iter())) == Some(1);
        }
        let mut map =
            format!("size = {:?}\nedges = {:?}\n", self.size, if self.wraps { "wrap" } else { "solid" });
        let section = root.child("objects");
        for object in section.iter().flat_map(|it| it.allow(&[], &["object"]).all("object")) {
            self.read_object(&object, &mut map);
        }
        self.roster.settings.push(setting("layout", map, &section.or(arena).unwrap_or(*root).place()));
    }

    fn read_object(&mut self, object: &Element<'_>, map: &mut String) {
        object.allow(&[], &[&["type", "count", "radius", "solid", "stock"][..], &PLACEMENTS].concat());
        let kind = kind_of(object, "obstacle").map(|(kind, _)| kind).unwrap_or_default();
        let stock = object.text_of("stock").and_then(|it| it.whole(0, 1_000_000_000));
        let truth = |it: Field<'_>| it.choice("truth value", ["false", "true", "0", "1"].into_iter());
        let start = self.placement(object);
        let count = count_of(object);
        let radius = object.text_of("radius").and_then(|it| it.number(&NOT_NEGATIVE));
        let is_solid = object.text_of("solid").and_then(truth).map_or(kind == "obstacle", |it| it % 2 == 1);
        let entries = [
            ("kind", Some(string(&kind))),
            ("count", count.map(|count| count.to_string())),
            ("radius", radius.map(|radius| format!("{radius:?}"))),
            ("solid", Some(is_solid.to_string())),
            ("stock", stock.map(|stock| stock.to_string())),
            ("at", start.centre.map(|centre| format!("{centre:?}"))),
            ("spread", start.spread.map(|spread| format!("{spread:?}"))),
        ];
        map.push_str("[[thing]]\n");
        for (key, value) in entries.into_iter().filter_map(|(key, value)| Some((key, value?))) {
            _ = writeln!(map, "{key} = {value}");
        }
        let barrier = start.exact().zip(radius).filter(|_| is_solid && count != Some(0));
        self.objects.push(Species { kind, has_stock: stock.is_some_and(|stock| stock > 0), barrier });
    }

    fn read_time(&mut self, root: &Element<'_>) {
        let simulation = root.child("simulation");
        let attribute = |key| simulation.as_ref()?.attribute(key);
        simulation.iter().for_each(|it| _ = it.allow(&["tick", "duration"], &[]));
        let tick = attribute("tick").and_then(|it| it.number(&POSITIVE)).unwrap_or(0.1);
        self.roster.duration = attribute("duration").and_then(|it| it.number(&POSITIVE));
        self.roster.settings.push(setting("tick", format!("{tick:?}"), &simulation.unwrap_or(*root).place()));
        self.roster.set_tick(tick);
    }

    fn read_output(&mut self, root: &Element<'_>) {
        let settings = &mut self.roster.settings;
        let output = root.child("output");
        if output.and_then(|it| it.attribute("summary")).is_none() {
            settings.push(setting("summary", "-", &root.place()));
        }
        let Some(output) = output else { return };
        output.allow(&["tracks", "tracks_every", "summary", "picture"], &[]);
        for key in ["tracks", "summary", "picture"] {
            settings.extend(output.attribute(key).and_then(|it| Some(setting(key, it.word()?, &it.place))));
        }
        let every = output.attribute("tracks_every");
        settings.extend(
            every.and_then(|it| Some(setting("tracks_every", it.whole(1, 1_000_000_000)?, &it.place))),
        );
    }

    fn read_agent(&mut self, agent: &Element<'_>, names: &mut UniqueNames) {
        agent.allow(&[], &[&["type", "count", "body", "controller", "radius"][..], &PLACEMENTS].concat());
        let (kind, place) = kind_of(agent, "Ants").unwrap_or((String::new(), agent.place()));
        let mut role = Role::new(names.give(&as_symbol(&kind)), place.clone());
        role.count = count_of(agent).map(|count| count as usize);
        role.settings.push(setting("kind", &kind, &place));
        role.settings.extend(agent.text_of("radius").and_then(|it| self.radius_of_body(&it)));
        if let Some(body) = agent.child("body") {
            // The original names a Java class here.
            body.allow(&[], &["name", "speed", "turn", "sight"]).text_of("name");
            let traits =
                ["speed", "turn", "sight"].map(|key| number_setting(key, body.text_of(key), &NOT_NEGATIVE));
            role.settings.extend(traits.into_iter().flatten());
        }
        let start = self.placement(agent);
        if let Some(object) = start.exact().and_then(|point| self.solid_at(point)) {
            let message = format!("this agent starts inside a solid {}", quoted(&object.kind));
            let help = "move one of the two, or give the object <solid>false</solid>";
            agent.report.add(Diagnostic::warning(start.place.clone(), message).with_help(help));
        }
        let [x, y] = start.centre.map_or([None; 2], |centre| centre.map(Some));
        for (key, number) in [("x", x), ("y", y), ("spread", start.spread), ("heading", start.heading)] {
            role.settings.extend(number.map(|number| setting(key, format!("{number:?}"), &start.place)));
        }
        match agent.child("controller") {
            Some(controller) => {
                role.programs.extend(program(controller.allow(&[], &["name", "library"])));
                role.library = controller.text_of("library").and_then(|it| beside(&it.place, it.word()?));
            }
            None => agent.error(
                "this `<agent>` needs a `<controller>`".to_owned(),
                "add <controller><name>MyController</name></controller>, for the file MyController.xml",
            ),
        }
        self.roster.roles.push(role);
        self.agents.push(Species { kind, has_stock: false, barrier: None });
    }

    /// A body that touches opposite edges could not move.
    fn radius_of_body(&self, field: &Field<'_>) -> Option<Setting> {
        let (radius, most) = (field.number(&NOT_NEGATIVE)?, self.size[0].min(self.size[1]) / 2.0);
        if radius > most && !self.wraps {
            return field.refuse(&format!("no more than {most}, for the body to fit into the arena"));
        }
        Some(setting("radius", format!("{radius:?}"), &field.place))
    }

    fn solid_at(&self, [x, y]: [f64; 2]) -> Option<&Species> {
        let covers = |(centre, radius): ([f64; 2], f64)| (centre[0] - x).hypot(centre[1] - y) < radius;
        self.objects.iter().find(|object| object.barrier.is_some_and(covers))
    }

    fn placement(&self, owner: &Element<'_>) -> Start {
        let mut start = Start { centre: None, spread: None, heading: None, place: owner.place() };
        let [defined, random] = PLACEMENTS.map(|tag| owner.child(tag));
        if let (Some(_), Some(second)) = (&defined, &random) {
            second.error(format!("this `<{}>` has two placements", owner.name()), "remove one of them");
        }
        let Some(element) = defined.or(random) else { return start };
        start.place = element.place();
        let keys = ["locX", "locY", "dirX", "dirY", "spread"];
        element.allow(&keys[..if defined.is_some() { 4 } else { 5 }], &[]);
        let has = |keys: &[&str]| keys.iter().any(|key| element.attribute(key).is_some());
        if defined.is_some() || has(&["locX", "locY", "spread"]) {
            let [x, y] =
                [0, 1].map(|axis| coordinate(&element.required(keys[axis], "0.5")?, self.size[axis], axis));
            start.centre = x.zip(y).map(Into::into);
            start.spread =
                defined.is_none().then(|| element.required("spread", "0.1")?.number(&NOT_NEGATIVE)).flatten();
        }
        if has(&["dirX", "dirY"]) {
            let [x, y] =
                ["dirX", "dirY"].map(|key| element.attribute(key).map_or(Some(0.0), |it| it.number(&ANY)));
            if (x, y) == (Some(0.0), Some(0.0)) {
                let help = "make one of them 1, or leave both out for a random direction";
                element.error("`dirX` and `dirY` are both 0, which is no direction".to_owned(), help);
            }
            start.heading = x.zip(y).map(|(x, y)| libm::atan2(y, x));
        }
        start
    }
}

struct Start {
    centre: Option<[f64; 2]>,
    spread: Option<f64>,
    heading: Option<f64>,
    place: Place,
}

impl Start {
    fn exact(&self) -> Option<[f64; 2]> {
        self.centre.filter(|_| self.spread.is_none_or(|spread| spread == 0.0))
    }
}

fn coordinate(field: &Field<'_>, side: f64, axis: usize) -> Option<f64> {
    let number = field.number(&ANY)?;
    if !(0.0..=side).contains(&number) {
        let key = ["width", "height"][axis];
        let message = format!("{number} is outside the arena, whose {key} goes from 0 to {side}");
        let help = format!(r#"move it, or give the size in <config>: <arena {key}="…"/>"#);
        field.report.add(Diagnostic::error(field.place.clone(), message).with_help(help));
    }
    Some(number)
}

fn kind_of(owner: &Element<'_>, example: &str) -> Option<(String, Place)> {
    let field = owner.required_text_of("type", example)?;
    match field.word()?.to_lowercase() {
        kind if ["anyone", "edge"].contains(&&*kind) => {
            field.refuse("a name that the arena does not use itself")
        }
        kind => Some((kind, field.place)),
    }
}

fn count_of(owner: &Element<'_>) -> Option<u64> {
    owner.text_of("count")?.whole(0, MOST_OF_A_KIND)
}

fn as_symbol(kind: &str) -> String {
    let mut name = kind.replace(|it: char| !it.is_ascii_alphanumeric(), "_");
    if !name.starts_with(|it: char| it.is_ascii_lowercase()) || ["true", "false", "not"].contains(&&*name) {
        name.insert_str(0, "agent_");
    }
    name
}

/// `Name` is `Name.xml` beside the configuration. A program in another notation is named with its extension.
fn program(controller: &Element<'_>) -> Option<Program> {
    let field = controller.required_text_of("name", "MyController")?;
    let name = Path::new(field.word()?);
    let has_extension = crate::of_path(name).is_some() || name.extension().is_some_and(|it| it == "jz");
    let name = if has_extension { field.text } else { field.text + ".xml" };
    Some(Program::at(beside(&field.place, &name)?, field.place))
}

fn beside(place: &Place, name: &str) -> Option<PathBuf> {
    let Place::File(file, _) = place else { return None };
    Some(file.path.parent()?.join(name))
}
