//! Writes small IBSP 46 files, and archives of them.

use std::io::Write;

use flate2::write::DeflateEncoder;
use glam::Vec3;
use rawzip::{CompressionMethod, ZipArchiveWriter};

pub const SOLID: u32 = 1;
pub const LAVA: u32 = 8;
pub const WATER: u32 = 32;
pub const PLAYER_CLIP: u32 = 0x10000;

const TEXTURES: usize = 1;
const PLANES: usize = 2;
const MODELS: usize = 7;
const BRUSHES: usize = 8;
const SIDES: usize = 9;
const VERTICES: usize = 10;
const FACES: usize = 13;

/// Shapes go to the world, and after [`Builder::entity`] to that entity.
#[derive(Default)]
pub struct Builder {
    entities: String,
    lumps: [Vec<Vec<u32>>; 17],
    /// The first face and the first brush of the model under way.
    firsts: (u32, u32),
}

impl Builder {
    fn count(&self, lump: usize) -> u32 {
        self.lumps[lump].len() as u32
    }

    fn add(&mut self, lump: usize, words: &[&[u32]]) -> u32 {
        self.lumps[lump].push(words.concat());
        self.count(lump) - 1
    }

    pub fn block(self, low: [i16; 3], high: [i16; 3], contents: u32) -> Builder {
        self.brush(low, high, None, contents)
    }

    /// It rises along +X, from the bottom to the top.
    pub fn ramp(self, low: [i16; 3], high: [i16; 3]) -> Builder {
        let normal = Vec3::new((low[2] - high[2]).into(), 0.0, (high[0] - low[0]).into()).normalize();
        self.brush(low, high, Some((normal, normal.dot(low.map(f32::from).into()))), SOLID)
    }

    fn brush(mut self, low: [i16; 3], high: [i16; 3], slant: Option<(Vec3, f32)>, contents: u32) -> Builder {
        let (texture, first) = (self.add(TEXTURES, &[&[0; 17], &[contents]]), self.count(SIDES));
        let sides =
            (0..3).flat_map(|i| [(-Vec3::AXES[i], -f32::from(low[i])), (Vec3::AXES[i], high[i].into())]);
        for (normal, distance) in sides.chain(slant) {
            let plane = self.add(PLANES, &[&normal.extend(distance).to_array().map(f32::to_bits)]);
            self.add(SIDES, &[&[plane, texture]]);
        }
        self.add(BRUSHES, &[&[first, self.count(SIDES) - first, texture]]);
        self
    }

    /// An upright wall, curved as these three control points are.
    pub fn curve(mut self, points: [[i16; 2]; 3], height: f32) -> Builder {
        let (texture, first) = (self.add(TEXTURES, &[&[0; 17], &[SOLID]]), self.count(VERTICES));
        for z in [0.0, height / 2.0, height] {
            for [x, y] in points {
                self.add(VERTICES, &[&[x.into(), y.into(), z].map(f32::to_bits), &[0; 8]]);
            }
        }
        self.add(FACES, &[&[texture, 0, 2, first, 9], &[0; 19], &[3, 3]]);
        self
    }

    fn end_model(&mut self) -> u32 {
        let ends = (self.count(FACES), self.count(BRUSHES));
        let (face, brush) = std::mem::replace(&mut self.firsts, ends);
        self.add(MODELS, &[&[0; 6], &[face, ends.0 - face, brush, ends.1 - brush]])
    }

    pub fn entity(mut self, class: &str) -> Builder {
        let model = self.end_model() + 1;
        self.entities +=
            &format!("{{\n\"message\" \"{{\"\n\"classname\" \"{class}\"\n\"model\" \"*{model}\"\n}}\n");
        self
    }

    pub fn file(mut self) -> Vec<u8> {
        self.end_model();
        let mut lumps =
            self.lumps.map(|records| records.concat().iter().flat_map(|word| word.to_le_bytes()).collect());
        lumps[0] = self.entities.into_bytes();
        let (mut header, mut body) = (b"IBSP\x2e\0\0\0".to_vec(), Vec::new());
        for lump in lumps {
            header.extend([144 + body.len(), lump.len()].map(|word| (word as u32).to_le_bytes()).concat());
            body.extend(lump);
            body.resize(body.len().next_multiple_of(4), 0);
        }
        [header, body].concat()
    }
}

pub fn archive(path: &str, file: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut archive = ZipArchiveWriter::new(&mut bytes);
    let (mut entry, tally) =
        archive.new_file(path).compression_method(CompressionMethod::Deflate).start().unwrap();
    let mut writer = tally.wrap(DeflateEncoder::new(&mut entry, flate2::Compression::fast()));
    writer.write_all(file).unwrap();
    let (encoder, descriptor) = writer.finish().unwrap();
    encoder.finish().unwrap();
    entry.finish(descriptor).unwrap();
    archive.finish().unwrap();
    bytes
}
