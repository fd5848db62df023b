//! Tools for the property tests, and the tests of the stored format.

use std::fmt::Debug;

use glam::{IVec3, Vec3};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::angles::Direction;
use crate::fault::Fault;
use crate::map::Placement;
use crate::record::{Input, decode, encode};
use crate::senses::{Body, Event, Frame, Player, Senses, Thing};
use crate::sensors::SENSORS;
use crate::vocabulary::{ItemType, State, Surface, Team};

/// Seeded. `JAZZYK_CASES` asks for a longer run.
pub fn for_all<T: Debug>(cases: u32, values: impl Strategy<Value = T>, check: impl Fn(T)) {
    let cases = std::env::var("JAZZYK_CASES").map_or(cases, |cases| cases.parse().unwrap());
    let config =
        Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
    let passes = |value| {
        check(value);
        Ok(())
    };
    TestRunner::new(config).run(&values, passes).unwrap();
}

/// Some bytes overwritten, and perhaps the end cut off.
#[derive(Clone, Debug)]
pub struct Damage {
    writes: Vec<(Index, Vec<u8>)>,
    cut: Option<Index>,
}

pub fn damage(most_writes: usize) -> impl Strategy<Value = Damage> {
    let floats = [f32::NAN, f32::INFINITY, f32::MAX, -1e6, 1e-40].map(f32::to_bits);
    let words = proptest::sample::select([&floats[..], &[0, 1, 999, 0x7fff_ffff, u32::MAX]].concat());
    let bytes = prop_oneof![vec(any::<u8>(), 1..3), words.prop_map(|word| word.to_le_bytes().to_vec())];
    let parts =
        (vec((any::<Index>(), bytes), 0..=most_writes), proptest::option::weighted(0.2, any::<Index>()));
    parts.prop_map(|(writes, cut)| Damage { writes, cut })
}

impl Damage {
    pub fn done_to(&self, bytes: &[u8]) -> Vec<u8> {
        let mut damaged = bytes.to_vec();
        for (place, new) in &self.writes {
            // A word lands where a file has its words.
            let start = place.index(bytes.len()) / new.len() * new.len();
            damaged[start..].iter_mut().zip(new).for_each(|(old, new)| *old = *new);
        }
        damaged.truncate(self.cut.map_or(bytes.len(), |cut| cut.index(bytes.len())));
        damaged
    }
}

fn sample() -> Input {
    let flag = ItemType::with_model("flag_blue").unwrap();
    let body = Body {
        id: 1,
        state: State::Alive,
        position: Vec3::new(1.5, -2.0, 24.0),
        velocity: IVec3::new(400, 0, -3),
        is_on_ground: true,
        liquid: Some(Surface::Slime),
        health: 99,
        armor: 5,
        ammo: 45,
        weapon: 2,
        weapons: 3,
        flag: Some(flag),
    };
    let frame = Frame {
        map: "m".into(),
        checksum: 7,
        time: 2.5,
        body,
        players: vec![Player { id: 1, name: "é".into(), team: Team::Red, score: -1 }],
        things: vec![Thing { id: 90, item: ItemType::with_model("g_h25"), position: IVec3::new(0, 300, 0) }],
        placements: vec![Placement { model: 2, origin: Vec3::Z, angles: Vec3::ZERO }],
    };
    let events = vec![
        Event::Damage { amount: 20, yaw: 359 },
        Event::Picked { item: flag, id: 80 },
        Event::Chat { name: "a".into(), text: "b".into() },
        Event::Message("c".into()),
        Event::Sound { name: "d".into(), distance: 1, yaw: 2 },
    ];
    let senses = Senses { lives: 2, maps: 1, frame: Some(frame), view: Direction::new(90.0, 0.0), events };
    Input { senses, warnings: vec![Fault::new("e", "f")], loss: Some(Fault::new("g", "")) }
}

#[test]
fn a_record_comes_back_and_its_format_is_fixed() {
    let bytes = encode(&sample());
    assert_eq!(decode::<Input>(&bytes).unwrap(), sample());
    assert_eq!((bytes.len(), crc32fast::hash(&bytes)), (109, 3_335_308_514));
    assert!((0..bytes.len()).all(|size| decode::<Input>(&bytes[..size]).is_err()));
}

#[test]
fn a_damaged_record_is_refused_or_can_be_sensed() {
    let bytes = encode(&sample());
    for_all(5000, damage(2), |damage| {
        if let Ok(input) = decode::<Input>(&damage.done_to(&bytes)) {
            SENSORS.iter().for_each(|shape| drop(shape.meaning.read(&input.senses, 90.0)));
            assert_eq!(decode::<Input>(&encode(&input)).unwrap(), input);
        }
    });
}

#[test]
fn each_reading_has_the_values_that_its_formula_promises() {
    for shape in SENSORS.iter().filter(|shape| !shape.slots.iter().any(|slot| slot.is_given())) {
        let (keywords, readings): (Vec<_>, Vec<_>) =
            shape.slots.iter().map(|s| s.keyword()).partition(Option::is_some);
        let rows = shape.meaning.read(&sample().senses, 90.0);
        assert!(
            !rows.is_empty() && rows.iter().all(|row| row.len() == readings.len()),
            "{keywords:?}: {rows:?}"
        );
    }
}

#[test]
fn the_picture_is_four_by_three() {
    let shows = |view: Direction, yaw, pitch| view.picture(90.0)(Direction::new(yaw, pitch).vector());
    let level = Direction::new(350.0, 0.0);
    assert!(shows(level, 34.0, 0.0) && !shows(level, 36.0, 0.0) && !shows(level, 170.0, 0.0));
    assert!(shows(level, 350.0, -36.0) && !shows(level, 350.0, -38.0));
    assert!(shows(Direction::new(0.0, 90.0), 180.0, 60.0) && !shows(Direction::new(0.0, 90.0), 0.0, 0.0));
}
