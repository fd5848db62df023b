//! A map's geometry, for sonar and for lines of sight.

mod archive;
mod bsp;
mod hull;
mod patch;
mod scene;
#[cfg(test)]
pub mod tests;
mod tree;
mod walk;

use std::path::Path;

use glam::Vec3;

pub use scene::{Placement, Scene};

use crate::fault::Fault;
use tree::Tree;

/// No coordinate is further from the origin than this.
pub const EXTENT: f32 = 1_000_000.0;

pub struct Map {
    pub name: String,
    /// CRC-32 of the file, by which a replay knows that it has the same one.
    pub checksum: u32,
    world: Tree,
    /// By model number: the parts that the server places, such as doors.
    parts: Vec<Option<Part>>,
}

struct Part {
    tree: Tree,
    moves: bool,
}

impl Map {
    /// `game` is the game's folder.
    pub fn load(game: &Path, name: &str) -> Result<Map, Fault> {
        let (file, source) = archive::find(game, name)?;
        bsp::read(name, &file).map_err(|flaw| {
            Fault::new(
                format!("the map `{name}` in `{}` is damaged: {flaw}", source.display()),
                "install the map again",
            )
        })
    }

    pub fn has_part(&self, model: u16) -> bool {
        self.part(model).is_some()
    }

    fn part(&self, model: u16) -> Option<&Part> {
        self.parts.get(usize::from(model))?.as_ref()
    }
}

pub fn is_within_reach(point: Vec3) -> bool {
    point.abs().cmple(Vec3::splat(EXTENT)).all()
}
