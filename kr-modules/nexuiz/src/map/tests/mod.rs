//! Sonar on maps whose answers are known, and the reading of files.

pub mod builder;
mod files;

use glam::Vec3;
use proptest::prelude::*;

use super::hull::{Hull, Sweep, stuff};
use super::tree::Tree;
use super::{Map, Placement, Scene, bsp};
use crate::tests::for_all;
use crate::vocabulary::Surface;
use builder::{Builder, LAVA, PLAYER_CLIP, SOLID, WATER};

/// A player at the origin.
const STANDING: Vec3 = Vec3::new(0.0, 0.0, 24.03125);

/// Its top is at height 0.
fn floor(from: i16, to: i16) -> Builder {
    Builder::default().block([from, -500, -500], [to, 500, 0], SOLID)
}

pub fn built(name: &str, builder: Builder) -> Map {
    bsp::read(name, &builder.file()).unwrap()
}

/// A little of everything.
pub fn playground() -> Builder {
    let ground =
        floor(-500, 500).ramp([100, -50, 0], [200, 50, 50]).block([-300, 0, 0], [-200, 99, 20], LAVA);
    let world = ground.curve([[-200, 300], [0, 100], [200, 300]], 200.0);
    let door = world.entity("func_door").block([-50, -110, 0], [50, -100, 100], SOLID);
    door.entity("trigger_hurt").block([300, -50, 0], [400, 50, 10], SOLID)
}

/// Along +X.
#[track_caller]
fn assert_walk(builder: Builder, distance: f32, end: Surface, rise: f32) {
    let map = built("test", builder);
    let walk = Scene { map: &map, placements: &[] }.walk(STANDING, Vec3::X, 400.0);
    let is_near = (walk.distance - distance).abs() <= 1.0 && (walk.rise - rise).abs() <= 2.0;
    assert!(is_near && walk.end == end, "{walk:?}");
}

#[test]
fn a_walk_climbs_what_a_player_can() {
    let step = |height| floor(-500, 500).block([100, -500, 0], [500, 500, height], SOLID);
    assert_walk(floor(-500, 500), 400.0, Surface::Clear, 0.0);
    assert_walk(step(34), 400.0, Surface::Clear, 34.0);
    assert_walk(step(35), 84.0, Surface::Wall, 0.0);
    assert_walk(step(20).block([100, -500, 88], [500, 500, 99], SOLID), 84.0, Surface::Wall, 0.0);
    assert_walk(floor(-500, 500).ramp([100, -500, 0], [300, 500, 190]), 316.0, Surface::Drop, 190.0);
    assert_walk(floor(-500, 500).ramp([100, -500, 0], [300, 500, 250]), 84.0, Surface::Wall, 0.0);
}

#[test]
fn a_walk_needs_a_players_width_and_height() {
    let gap = |half: i16| {
        floor(-500, 500).block([100, half, 0], [110, 500, 99], SOLID).block(
            [100, -500, 0],
            [110, -half, 99],
            SOLID,
        )
    };
    assert_walk(gap(17), 400.0, Surface::Clear, 0.0);
    assert_walk(gap(15), 84.0, Surface::Wall, 0.0);
    let beam = |height| floor(-500, 500).block([100, -500, height], [110, 500, 99], PLAYER_CLIP);
    assert_walk(beam(70), 400.0, Surface::Clear, 0.0);
    assert_walk(beam(68), 84.0, Surface::Wall, 0.0);
}

#[test]
fn a_walk_tells_what_lies_below_an_edge() {
    let lower = |depth: i16| floor(-500, 100).block([100, -500, -500], [500, 500, -depth], SOLID);
    let pool = |contents| lower(200).block([100, -500, -200], [500, 500, -150], contents);
    assert_walk(lower(63), 400.0, Surface::Clear, -63.0);
    assert_walk(lower(65), 116.0, Surface::Drop, 0.0);
    assert_walk(pool(WATER), 116.0, Surface::Drop, 0.0);
    assert_walk(pool(LAVA), 116.0, Surface::Lava, 0.0);
    assert_walk(floor(-500, 100), 116.0, Surface::Harm, 0.0);
    assert_walk(floor(-500, 100).block([130, -500, -9], [500, 500, 0], SOLID), 400.0, Surface::Clear, 0.0);
}

#[test]
fn a_walk_stops_before_a_trigger_and_leads_out_of_lava() {
    for (class, end) in [("hurt", Surface::Harm), ("teleport", Surface::Teleporter), ("push", Surface::Pad)] {
        let trigger =
            floor(-500, 500).entity(&format!("trigger_{class}")).block([100, -9, 0], [110, 9, 4], 0);
        assert_walk(trigger, 84.0, end, 0.0);
    }
    assert_walk(floor(-500, 500).block([-50, -50, 0], [50, 50, 9], LAVA), 400.0, Surface::Clear, 0.0);
}

#[test]
fn a_player_a_little_inside_a_wall_can_walk_along_it_but_not_through() {
    assert_walk(floor(-500, 500).block([-500, 15, 0], [500, 99, 99], SOLID), 400.0, Surface::Clear, 0.0);
    assert_walk(floor(-500, 500).block([15, -500, 0], [20, 500, 200], SOLID), 0.0, Surface::Wall, 0.0);
}

#[test]
fn a_curve_stops_rays_walks_and_sight() {
    let curved = || floor(-500, 500).curve([[300, -200], [100, 0], [300, 200]], 200.0);
    assert_walk(curved(), 184.0, Surface::Wall, 0.0);
    let map = built("test", curved());
    let scene = Scene { map: &map, placements: &[] };
    // This ray meets a corner of the triangles.
    let (distance, surface) = scene.ray(Vec3::Z * 100.0, Vec3::X * 999.0);
    assert_eq!((distance.round(), surface), (200.0, Surface::Wall));
    assert!(
        scene.is_in_sight(STANDING, STANDING.with_x(195.0))
            && !scene.is_in_sight(STANDING, STANDING.with_x(205.0))
    );
}

#[test]
fn a_barrier_stops_sonar_but_not_sight() {
    let map = built("test", floor(-500, 500).block([100, -500, 0], [110, 500, 99], PLAYER_CLIP));
    let scene = Scene { map: &map, placements: &[] };
    assert_eq!(scene.ray(STANDING, Vec3::X * 999.0).1, Surface::Wall);
    assert!(scene.is_in_sight(STANDING, STANDING.with_x(200.0)));
}

#[test]
fn a_ray_meets_a_liquid_unless_it_starts_there() {
    let map = built("test", floor(-500, 500).block([-99, -99, 0], [99, 99, 30], WATER));
    let scene = Scene { map: &map, placements: &[] };
    let down = |height| scene.ray(Vec3::Z * height, Vec3::NEG_Z * 999.0);
    assert_eq!(
        [down(50.0), down(20.0)].map(|(d, s)| (d.round(), s)),
        [(20.0, Surface::Water), (20.0, Surface::Floor)]
    );
    assert_eq!([29.0, 31.0].map(|height| scene.liquid_at(Vec3::Z * height)), [Some(Surface::Water), None]);
}

#[test]
fn a_door_is_where_the_server_has_it() {
    let map = built("test", playground());
    let towards = |direction: Vec3, origin, yaw| {
        let placements = &[Placement { model: 1, origin, angles: Vec3::Y * yaw }];
        let (distance, surface) = Scene { map: &map, placements }.ray(Vec3::Z * 80.0, direction * 999.0);
        (distance.round(), surface)
    };
    assert_eq!(towards(Vec3::NEG_Y, Vec3::ZERO, 0.0), (100.0, Surface::Mover));
    assert_eq!(towards(Vec3::NEG_Y, Vec3::Z * 100.0, 0.0), (999.0, Surface::Clear));
    assert_eq!(towards(Vec3::X, Vec3::X * 5.0, 90.0), (105.0, Surface::Mover));
}

#[test]
fn the_tree_finds_what_a_look_at_every_hull_finds() {
    let point = || prop::array::uniform3(-8..8i8).prop_map(|point| Vec3::from(point.map(f32::from)) * 16.0);
    let triangles = prop::collection::vec(prop::array::uniform3(point()), 0..30);
    for_all(500, (triangles, point(), point(), 0..2u8), |(triangles, centre, travel, size)| {
        let hulls = || triangles.iter().filter_map(|&corners| Hull::triangle(corners, stuff::SOLID));
        let sweep = Sweep { centre, half_size: Vec3::splat(f32::from(size) * 16.0), travel };
        let expected = hulls().filter_map(|hull| Some(hull.contact(&sweep)?.fraction)).min_by(f32::total_cmp);
        let found = Tree::new(hulls().collect()).first_contact(&sweep, stuff::SOLID);
        // Where it grazes two at once, either may be first.
        let distance = |fraction: Option<f32>| fraction.map_or(-9.0, |fraction| fraction * travel.length());
        assert!((distance(found.map(|contact| contact.fraction)) - distance(expected)).abs() < 1.0);
    });
}
