//! Reads the shapes in an IBSP 46 file. It takes no item, spawn point or waypoint from it.

use std::collections::HashMap;

use glam::Vec3;

use super::hull::{Hull, Plane, stuff};
use super::patch::Patch;
use super::tree::Tree;
use super::{Map, Part, is_within_reach};

/// What is wrong with a file.
type Flaw = &'static str;

/// Records may be shared, so a small file could describe a huge map. This bounds the planes and triangles
/// made, at over ten times what the largest stock map needs.
const MOST_PIECES: usize = 4_000_000;

const CURVED: usize = 2;

/// The game's content flags, and what we call them.
const CONTENTS: [(usize, u8); 5] =
    [(1, stuff::SOLID), (8, stuff::LAVA), (16, stuff::SLIME), (32, stuff::WATER), (0x10000, stuff::BARRIER)];

enum Role {
    /// Part of the world. A trigger has its own stuff, whatever its textures say.
    Fixed(Option<u8>),
    Placed {
        moves: bool,
    },
}

fn role(class: &str) -> Option<Role> {
    Some(match class {
        "trigger_hurt" => Role::Fixed(Some(stuff::HARM)),
        "trigger_teleport" => Role::Fixed(Some(stuff::TELEPORTER)),
        "trigger_push" => Role::Fixed(Some(stuff::PAD)),
        "func_clientwall" => Role::Fixed(None),
        "func_wall" | "func_breakable" | "func_assault_wall" | "func_assault_destructible" => {
            Role::Placed { moves: false }
        }
        "func_door" | "func_door_rotating" | "func_door_secret" | "func_plat" | "func_train"
        | "func_button" | "func_rotating" | "func_bobbing" | "func_fourier" | "func_vectormamamam" => {
            Role::Placed { moves: true }
        }
        _ => return None,
    })
}

pub fn read(name: &str, file: &[u8]) -> Result<Map, Flaw> {
    let mut lumps = Lumps::new(file)?;
    let mut world = lumps.hulls(0, Vec3::ZERO, None)?;
    let mut parts = Vec::new();
    for entity in entities(&String::from_utf8_lossy(lumps.entities.bytes)) {
        let model = entity.get("model").and_then(|model| model.strip_prefix('*')?.parse::<u16>().ok());
        let (Some(model), Some(role)) = (model, entity.get("classname").and_then(|class| role(class))) else {
            continue;
        };
        let model = usize::from(model);
        match role {
            Role::Fixed(stuff) => {
                let origin = entity.get("origin").and_then(|text| vector(text)).unwrap_or_default();
                world.extend(lumps.hulls(model, origin, stuff)?);
            }
            Role::Placed { moves } => {
                let tree = Tree::new(lumps.hulls(model, Vec3::ZERO, None)?);
                parts.resize_with(parts.len().max(model + 1), || None);
                parts[model] = Some(Part { tree, moves });
            }
        }
    }
    Ok(Map { name: name.into(), checksum: crc32fast::hash(file), world: Tree::new(world), parts })
}

/// The text is blocks in braces, of keys and values in double quotes.
fn entities(text: &str) -> Vec<HashMap<&str, &str>> {
    let (mut all, mut key) = (Vec::new(), None);
    for (index, piece) in text.split('"').enumerate() {
        if index % 2 == 0 {
            if piece.contains('{') {
                all.push(HashMap::new());
                key = None;
            }
        } else if let (Some(key), Some(entity)) = (key.take(), all.last_mut()) {
            entity.insert(key, piece);
        } else {
            key = Some(piece);
        }
    }
    all
}

fn vector(text: &str) -> Option<Vec3> {
    let mut numbers = text.split_whitespace().map(|number| number.parse().ok());
    Some(Vec3::new(numbers.next()??, numbers.next()??, numbers.next()??)).filter(|&v| is_within_reach(v))
}

/// A table of records, each `WORDS` 32-bit words long.
#[derive(Clone, Copy)]
struct Lump<'a, const WORDS: usize> {
    bytes: &'a [u8],
}

impl<'a, const WORDS: usize> Lump<'a, WORDS> {
    fn new(file: &'a [u8], number: usize) -> Result<Self, Flaw> {
        const CUT: Flaw = "it ends too early";
        let [start, size] = Lump::<2> { bytes: file }.get(1 + number).map_err(|_| CUT)?;
        Ok(Lump { bytes: file.get(start..).and_then(|rest| rest.get(..size)).ok_or(CUT)? })
    }

    fn get(self, index: usize) -> Result<[usize; WORDS], Flaw> {
        let record =
            self.bytes.chunks_exact(WORDS * 4).nth(index).ok_or("it refers to a part that it lacks")?;
        let (words, _) = record.as_chunks();
        Ok(std::array::from_fn(|index| u32::from_le_bytes(words[index]) as usize))
    }
}

fn float(word: usize) -> f32 {
    f32::from_bits(word as u32)
}

struct Lumps<'a> {
    entities: Lump<'a, 1>,
    textures: Lump<'a, 18>,
    planes: Lump<'a, 4>,
    models: Lump<'a, 10>,
    brushes: Lump<'a, 3>,
    sides: Lump<'a, 2>,
    vertices: Lump<'a, 11>,
    faces: Lump<'a, 26>,
    pieces_left: usize,
}

impl<'a> Lumps<'a> {
    fn new(file: &'a [u8]) -> Result<Lumps<'a>, Flaw> {
        if !file.starts_with(b"IBSP\x2e\0\0\0") {
            return Err("it is not in the format IBSP 46");
        }
        Ok(Lumps {
            entities: Lump::new(file, 0)?,
            textures: Lump::new(file, 1)?,
            planes: Lump::new(file, 2)?,
            models: Lump::new(file, 7)?,
            brushes: Lump::new(file, 8)?,
            sides: Lump::new(file, 9)?,
            vertices: Lump::new(file, 10)?,
            faces: Lump::new(file, 13)?,
            pieces_left: MOST_PIECES,
        })
    }

    fn spend(&mut self, pieces: usize) -> Result<(), Flaw> {
        self.pieces_left = self.pieces_left.checked_sub(pieces).ok_or("it has over four million pieces")?;
        Ok(())
    }

    fn stuff(&self, texture: usize) -> Result<u8, Flaw> {
        let [.., contents] = self.textures.get(texture)?;
        Ok(CONTENTS.iter().filter(|(flag, _)| contents & flag != 0).fold(0, |all, (_, stuff)| all | stuff))
    }

    fn hulls(&mut self, model: usize, origin: Vec3, own_stuff: Option<u8>) -> Result<Vec<Hull>, Flaw> {
        let [.., first_face, faces, first_brush, brushes] = self.models.get(model)?;
        self.spend(faces.saturating_add(brushes))?;
        let mut hulls = Vec::new();
        for brush in (first_brush..).take(brushes) {
            let [first_side, sides, texture] = self.brushes.get(brush)?;
            let stuff = own_stuff.map_or_else(|| self.stuff(texture), Ok)?;
            if stuff != 0 && sides > 0 {
                self.spend(sides)?;
                let planes = (first_side..).take(sides).map(|side| self.plane(side, origin));
                hulls.push(Hull::brush(planes.collect::<Result<_, _>>()?, stuff));
            }
        }
        for face in (first_face..).take(faces) {
            let [texture, _, kind, first_vertex, .., width, height] = self.faces.get(face)?;
            let stuff = if kind == CURVED { self.stuff(texture)? & stuff::BLOCKING } else { 0 };
            if stuff != 0 && own_stuff.is_none() {
                for corners in self.patch(first_vertex, width, height, origin)?.triangles() {
                    self.spend(4)?;
                    hulls.extend(Hull::triangle(corners, stuff));
                }
            }
        }
        Ok(hulls)
    }

    fn plane(&self, side: usize, origin: Vec3) -> Result<Plane, Flaw> {
        let [plane, _] = self.sides.get(side)?;
        let [x, y, z, distance] = self.planes.get(plane)?.map(float);
        let normal = Vec3::new(x, y, z);
        let is_sound = (normal.length() - 1.0).abs() < 0.01 && is_within_reach(Vec3::splat(distance));
        is_sound
            .then(|| Plane { normal, distance: distance + normal.dot(origin) })
            .ok_or("a plane is impossible")
    }

    fn patch(&mut self, first: usize, width: usize, height: usize, origin: Vec3) -> Result<Patch, Flaw> {
        const IMPOSSIBLE: Flaw = "a curve is impossible";
        if [width, height].iter().any(|side| side % 2 == 0 || !(3..1000).contains(side)) {
            return Err(IMPOSSIBLE);
        }
        self.spend(width * height)?;
        let points = (first..).take(width * height).map(|vertex| {
            let [x, y, z, ..] = self.vertices.get(vertex)?.map(float);
            Some(Vec3::new(x, y, z) + origin).filter(|&point| is_within_reach(point)).ok_or(IMPOSSIBLE)
        });
        Ok(Patch { points: points.collect::<Result<_, _>>()?, width })
    }
}
