//! Finding a map, and damage to it.

use std::cell::Cell;
use std::fs;
use std::path::Path;

use glam::Vec3;
use tempfile::TempDir;

use super::builder::{Builder, SOLID, archive};
use super::{STANDING, floor, playground};
use crate::angles::Direction;
use crate::map::{Map, Placement, Scene, archive::find, bsp};
use crate::tests::{damage, for_all};
use crate::vocabulary::Surface;

const GAME: &str = "/usr/share/games/nexuiz";

fn use_every_sonar(map: &Map) {
    let scene = Scene { map, placements: &[Placement { model: 1, origin: Vec3::ZERO, angles: Vec3::Y }] };
    for yaw in [0.0, 90.0, 170.0, 270.0] {
        let direction = Direction::new(yaw, 0.0).vector();
        assert!((0.0..=500.1).contains(&scene.walk(STANDING, direction, 500.0).distance));
        assert!((0.0..=500.1).contains(&scene.ray(STANDING, direction * 500.0).0));
    }
}

/// Gives how many of the damaged files were read, and how many refused.
fn damage_often(file: &[u8], cases: u32, most_writes: usize) -> [u32; 2] {
    let (read, refused) = (Cell::new(0), Cell::new(0));
    for_all(cases, damage(most_writes), |damage| {
        let outcome = bsp::read("test", &damage.done_to(file)).map(|map| use_every_sonar(&map));
        if outcome.is_ok() { &read } else { &refused }.update(|count| count + 1);
    });
    [read.get(), refused.get()]
}

#[test]
fn a_damaged_map_is_refused_or_can_be_used() {
    let file = playground().file();
    assert!(damage_often(&file, 2000, 4).iter().all(|&count| count > 400));
    assert!((0..file.len()).all(|size| bsp::read("test", &file[..size]).is_err()));
}

#[test]
fn a_small_file_cannot_describe_a_huge_map() {
    let many =
        (0..2000).fold(Builder::default().entity("trigger_hurt"), |map, _| map.block([0; 3], [1; 3], SOLID));
    let mut file = many.file();
    let entities = "{ \"classname\" \"trigger_hurt\" \"model\" \"*1\" }".repeat(50_000);
    let lump = [file.len(), entities.len()].map(|word| (word as u32).to_le_bytes()).concat();
    file[8..16].copy_from_slice(&lump);
    file.extend(entities.bytes());
    assert_eq!(bsp::read("test", &file).err(), Some("it has over four million pieces"));
}

#[test]
fn a_damaged_archive_gives_an_error_or_the_very_map() {
    let (game, file) = (TempDir::new().unwrap(), playground().file());
    let bytes = archive("maps/test.bsp", &file);
    for_all(500, damage(2), |damage| {
        fs::write(game.path().join("a.pk3"), damage.done_to(&bytes)).unwrap();
        match find(game.path(), "test") {
            Ok((found, _)) => assert!(found == file),
            Err(fault) => assert!(fault.cause.contains("test")),
        }
    });
}

#[test]
fn a_loose_map_comes_first_and_then_the_last_archive() {
    let game = TempDir::new().unwrap();
    let data = game.path().join("data");
    fs::create_dir_all(data.join("maps")).unwrap();
    let found =
        |folder: &Path| Map::load(folder, "test").map(|map| map.checksum).map_err(|fault| fault.cause);
    assert!(found(game.path()).unwrap_err().contains("`maps/test.bsp` is neither in"));

    let files = [1, 2, 3].map(|size| floor(0, size).file());
    fs::write(data.join("a.pk3"), archive("maps/test.bsp", &files[0])).unwrap();
    fs::write(data.join("b.PK3"), archive("Maps/Test.bsp", &files[1])).unwrap();
    fs::write(data.join("c.pk3"), "no archive").unwrap();
    assert_eq!([found(game.path()), found(&data)], [0; 2].map(|_| Ok(crc32fast::hash(&files[1]))));
    fs::write(data.join("maps/test.bsp"), &files[2]).unwrap();
    assert_eq!(found(game.path()), Ok(crc32fast::hash(&files[2])));
    fs::write(data.join("maps/test.bsp"), "IBSP").unwrap();
    assert!(found(game.path()).unwrap_err().contains("is damaged: it is not in the format IBSP 46"));
}

#[test]
fn a_maps_name_cannot_lead_out_of_the_folder() {
    let game = TempDir::new().unwrap();
    fs::create_dir(game.path().join("maps")).unwrap();
    fs::write(game.path().join("secret.bsp"), floor(0, 1).file()).unwrap();
    assert!(find(game.path(), "../secret").unwrap_err().cause.contains("which no file can hold"));
}

const STOCK_MAPS: &str = "accident aggressor aneurysm basement basementctf bleach bloodprison bloodprisonctf
    bluesky cyberparcour01 darkzone desertfactory dieselpower downer eggandbacon evilspace farewell final_rage
    nr_piece-o-cake ons-reborn racetrack reslimed ruiner runningman runningman_1on1remix runningmanctf
    silvercity skyway slimepit soylent starship stormkeep stormkeep2 strength toxic turret_test tutorial
    walker_pathtest2 warfare";

/// By a reading of the file's text that shares nothing with the module's.
fn spawn_points(file: &[u8]) -> Vec<Vec3> {
    let word = |at: usize| u32::from_le_bytes(file[at..at + 4].try_into().unwrap()) as usize;
    let text = String::from_utf8_lossy(&file[word(8)..][..word(12)]).into_owned();
    let spawns = text.split('}').filter(|entity| entity.contains("\"classname\" \"info_player_"));
    let origins = spawns.filter_map(|entity| entity.split_once("\"origin\" \"")?.1.split('"').next());
    let numbers =
        origins.map(|origin| origin.split_whitespace().map(|n| n.parse().unwrap()).collect::<Vec<_>>());
    numbers.map(|numbers| Vec3::from_slice(&numbers)).collect()
}

#[test]
#[ignore = "needs nexuiz-data: make test-all"]
fn every_stock_map_has_a_floor_under_its_spawn_points() {
    for name in STOCK_MAPS.split_whitespace() {
        let (file, _) = find(Path::new(GAME), name).unwrap();
        let map = bsp::read(name, &file).unwrap();
        let scene = Scene { map: &map, placements: &[] };
        let spawns = spawn_points(&file);
        let has_floor = |&&spawn: &&Vec3| scene.ray(spawn, Vec3::NEG_Z * 999.0).1 == Surface::Floor;
        let has_way = |&&spawn: &&Vec3| {
            let ways = (0..8).map(|turn| Direction::new(turn as f32 * 45.0, 0.0).vector());
            ways.map(|way| scene.walk(spawn + Vec3::Z, way, 64.0)).any(|walk| walk.end == Surface::Clear)
        };
        let sound = spawns.iter().filter(has_floor).filter(has_way).count();
        assert!(sound * 10 > spawns.len() * 8, "{name}: {sound} of {}", spawns.len());
    }
}

#[test]
#[ignore = "needs nexuiz-data: make test-all"]
fn a_damaged_stock_map_is_refused_or_can_be_used() {
    for name in ["eggandbacon", "aggressor", "ruiner", "runningman"] {
        let counts = damage_often(&find(Path::new(GAME), name).unwrap().0, 300, 100);
        assert!(counts.iter().all(|&count| count > 10), "{name}: {counts:?}");
    }
}
