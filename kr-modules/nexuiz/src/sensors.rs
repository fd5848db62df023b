//! `sense`: the sensors' readings, as rows of values.

use glam::Vec3;
use jazzyk_sdk::Value;

use crate::angles::Direction;
use crate::grammar::{Kind, NUMBER, Shape, Slot, given, keyword, reading, yaw};
use crate::map::Scene;
use crate::senses::{Event, Frame, Senses, TO_EYES, TO_FEET};
use crate::vocabulary::{ItemType, KINDS, State, Surface, Team, WEAPONS};

const SONAR_REACH: f32 = 4096.0;

pub type Row = Vec<Value>;

#[derive(Clone, Copy)]
pub enum Sensor {
    /// It reads even while a map loads.
    Always(fn(&Senses) -> Value),
    Frame(fn(&Frame) -> Vec<Row>),
    Compass,
    Eye,
    /// From the values that the formula gives.
    Sonar(fn(Scene<'_>, &Frame, Direction, &[&Value]) -> Option<Row>),
    Events(fn(&Event) -> Option<Row>),
}

const X: Slot = reading("X", NUMBER);
const Y: Slot = reading("Y", NUMBER);
const Z: Slot = reading("Z", NUMBER);
const N: Slot = reading("N", NUMBER);
const ID: Slot = reading("Id", NUMBER);
const YAW: Slot = reading("Yaw", NUMBER);
const PITCH: Slot = reading("Pitch", NUMBER);
const DISTANCE: Slot = reading("Distance", NUMBER);
const NAME: Slot = reading("Name", Kind::Text);
const THING: Slot = reading("Name", Kind::Name);
const TEXT: Slot = reading("Text", Kind::Text);
const KIND: Slot = reading("Kind", Kind::OneOf(KINDS));
const TEAM: Slot = reading("Team", Kind::OneOf(Team::WORDS));
const WEAPON: Slot = reading("Name", Kind::OneOf(WEAPONS));
const WHAT: Slot = reading("What", Kind::OneOf(Surface::WORDS));
const BODY: Slot = keyword("body");
const MAP: Slot = keyword("map");
const LISTEN: Slot = keyword("listen");
const SONAR: Slot = keyword("sonar");

const fn shape(slots: &'static [Slot], meaning: Sensor) -> Shape<Sensor> {
    Shape { slots, meaning }
}

const fn of_frame(slots: &'static [Slot], read: fn(&Frame) -> Vec<Row>) -> Shape<Sensor> {
    shape(slots, Sensor::Frame(read))
}

const fn of_events(slots: &'static [Slot], read: fn(&Event) -> Option<Row>) -> Shape<Sensor> {
    shape(slots, Sensor::Events(read))
}

pub const SENSORS: &[Shape<Sensor>] = &[
    shape(
        &[BODY, keyword("state"), reading("State", Kind::OneOf(State::WORDS))],
        Sensor::Always(|senses| symbol(senses.state().word())),
    ),
    shape(&[BODY, keyword("life"), N], Sensor::Always(|senses| int(senses.lives))),
    of_frame(&[BODY, keyword("health"), N], |frame| each([int(frame.body.health)])),
    of_frame(&[BODY, keyword("armor"), N], |frame| each([int(frame.body.armor)])),
    of_frame(&[BODY, keyword("weapon"), WEAPON], |frame| {
        each(WEAPONS.get(usize::from(frame.body.weapon).wrapping_sub(1)).copied().map(symbol))
    }),
    of_frame(&[BODY, keyword("ammo"), N], |frame| each([int(frame.body.ammo)])),
    of_frame(&[BODY, keyword("has"), WEAPON], |frame| {
        let owned = WEAPONS.iter().enumerate().filter(|(index, _)| frame.body.weapons >> index & 1 != 0);
        each(owned.map(|(_, name)| symbol(name)))
    }),
    of_frame(&[BODY, keyword("carrying"), KIND, THING], |frame| {
        frame.body.flag.iter().map(|&flag| kind_and_name(flag).into()).collect()
    }),
    of_frame(&[BODY, keyword("team"), TEAM], |frame| {
        each(frame.player(frame.body.id).map(|me| symbol(me.team.word())))
    }),
    of_frame(&[BODY, keyword("id"), ID], |frame| each([int(frame.body.id)])),
    of_frame(&[BODY, keyword("name"), NAME], |frame| {
        each(frame.player(frame.body.id).map(|me| string(&me.name)))
    }),
    of_frame(&[BODY, keyword("speed"), N], |frame| {
        each([whole(frame.body.velocity.as_vec3().truncate().length())])
    }),
    of_frame(&[BODY, keyword("velocity"), X, Y, Z], |frame| {
        vec![frame.body.velocity.to_array().map(int).into()]
    }),
    of_events(&[BODY, keyword("damage"), N, YAW], |event| {
        let Event::Damage { amount, yaw } = *event else { return None };
        Some(vec![int(amount), int(yaw)])
    }),
    of_events(&[BODY, keyword("picked"), KIND, THING, ID], |event| {
        let Event::Picked { item, id } = *event else { return None };
        Some(kind_and_name(item).into_iter().chain([int(id)]).collect())
    }),
    of_frame(&[keyword("liquid"), reading("Kind", Kind::OneOf(&["water", "slime", "lava"]))], |frame| {
        each(frame.body.liquid.map(|liquid| symbol(liquid.word())))
    }),
    of_frame(&[keyword("ground"), reading("Contact", Kind::OneOf(&["on", "off"]))], |frame| {
        each([symbol(if frame.body.is_on_ground { "on" } else { "off" })])
    }),
    of_frame(&[keyword("gps"), X, Y, Z], |frame| vec![frame.body.position.to_array().map(whole).into()]),
    shape(&[keyword("compass"), YAW, PITCH], Sensor::Compass),
    shape(
        &[
            SONAR,
            keyword("ray"),
            given("Yaw", Kind::Yaw),
            given("Pitch", Kind::Number(-90.0, 90.0)),
            given("Height", Kind::Number(0.0, 69.0)),
            DISTANCE,
            WHAT,
        ],
        Sensor::Sonar(ray),
    ),
    shape(
        &[
            SONAR,
            keyword("walk"),
            given("Yaw", Kind::Yaw),
            given("Reach", Kind::Number(0.0, SONAR_REACH as f64)),
            DISTANCE,
            WHAT,
            reading("Rise", NUMBER),
        ],
        Sensor::Sonar(walk),
    ),
    of_frame(&[MAP, keyword("name"), NAME], |frame| each([string(&frame.map)])),
    shape(&[MAP, keyword("number"), N], Sensor::Always(|senses| int(senses.maps))),
    of_frame(&[MAP, keyword("time"), reading("Seconds", NUMBER)], |frame| {
        each([Value::Float((f64::from(frame.time) * 1000.0).round() / 1000.0)])
    }),
    of_frame(&[MAP, keyword("player"), ID, NAME, TEAM, reading("Score", NUMBER)], |frame| {
        frame
            .players
            .iter()
            .map(|p| vec![int(p.id), string(&p.name), symbol(p.team.word()), int(p.score)])
            .collect()
    }),
    shape(&[keyword("eye"), KIND, THING, ID, DISTANCE, YAW, PITCH, X, Y, Z], Sensor::Eye),
    of_events(&[LISTEN, keyword("chat"), NAME, TEXT], |event| {
        let Event::Chat { name, text } = event else { return None };
        Some(vec![string(name), string(text)])
    }),
    of_events(&[LISTEN, keyword("message"), TEXT], |event| {
        let Event::Message(text) = event else { return None };
        Some(vec![string(text)])
    }),
    of_events(&[LISTEN, keyword("sound"), NAME, DISTANCE, YAW], |event| {
        let Event::Sound { name, distance, yaw } = event else { return None };
        Some(vec![string(name), int(*distance), int(*yaw)])
    }),
];

impl Sensor {
    /// Sonar reads nothing here, since it needs the map and a direction.
    pub fn read(self, senses: &Senses, fov: f32) -> Vec<Row> {
        match (self, &senses.frame) {
            (Sensor::Always(read), _) => each([read(senses)]),
            (Sensor::Events(read), _) => senses.events.iter().filter_map(read).collect(),
            (Sensor::Frame(read), Some(frame)) => read(frame),
            (Sensor::Compass, Some(_)) => vec![angles(senses.view).into()],
            (Sensor::Eye, Some(frame)) => eye(frame, senses.view, fov),
            (Sensor::Sonar(_), _) | (_, None) => Vec::new(),
        }
    }
}

fn eye(frame: &Frame, view: Direction, fov: f32) -> Vec<Row> {
    let (shows, eyes) = (view.picture(fov), frame.body.position + TO_EYES);
    let seen = frame.things.iter().filter(|thing| shows(thing.middle() - eyes));
    seen.map(|thing| {
        let player = || [symbol("player"), string(frame.player(thing.id).map_or("", |player| &player.name))];
        let mut row = Row::with_capacity(9);
        row.extend(thing.item.map_or_else(player, kind_and_name));
        row.extend([int(thing.id), whole(thing.position.as_vec3().distance(frame.body.position))]);
        row.extend(angles(Direction::of(thing.middle() - eyes)));
        row.extend(thing.position.to_array().map(int));
        row
    })
    .collect()
}

fn ray(scene: Scene<'_>, frame: &Frame, view: Direction, given: &[&Value]) -> Option<Row> {
    let [towards, pitch, height] = given else { return None };
    let direction = Direction::new(yaw(towards, view.yaw)?, pitch.as_number()? as f32);
    let from = frame.body.position + TO_FEET + Vec3::Z * height.as_number()? as f32;
    let (distance, surface) = scene.ray(from, direction.vector() * SONAR_REACH);
    Some(vec![whole(distance), symbol(surface.word())])
}

fn walk(scene: Scene<'_>, frame: &Frame, view: Direction, given: &[&Value]) -> Option<Row> {
    let [towards, reach] = given else { return None };
    let direction = Direction::new(yaw(towards, view.yaw)?, 0.0);
    let walk = scene.walk(frame.body.position, direction.vector(), reach.as_number()? as f32);
    Some(vec![whole(walk.distance), symbol(walk.end.word()), whole(walk.rise)])
}

/// A row for each value.
fn each(values: impl IntoIterator<Item = Value>) -> Vec<Row> {
    values.into_iter().map(|value| vec![value]).collect()
}

fn kind_and_name(item: ItemType) -> [Value; 2] {
    [symbol(item.item().kind), symbol(item.item().name)]
}

fn angles(direction: Direction) -> [Value; 2] {
    [int(direction.whole_yaw()), whole(direction.pitch)]
}

fn int(number: impl Into<i64>) -> Value {
    Value::Int(number.into())
}

fn whole(number: f32) -> Value {
    Value::Int(number.round() as i64)
}

fn symbol(name: &str) -> Value {
    Value::symbol(name)
}

fn string(text: &str) -> Value {
    text.into()
}
