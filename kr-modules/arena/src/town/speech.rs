//! What agents say, and what a walker senses beyond the things in sight.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use jazzyk_sdk::bytes::{Reader, Writer};
use jazzyk_sdk::{Result, Value};

use crate::index::{Disc, Index};
use crate::world::{Body, World};

/// The speakers of each text. It is made when someone first listens, so that a crowd's one cry costs each
/// listener one search.
#[derive(Default)]
pub struct Voices(OnceLock<Vec<(String, Index)>>);

#[derive(Default)]
pub struct Feelings {
    pub is_blocked: bool,
    pub is_hurt: bool,
    /// Each text with its nearest speaker and how far off that is, the nearest first.
    pub heard: Vec<[Value; 3]>,
}

fn voices(world: &World) -> &[(String, Index)] {
    world.aids.voices.0.get_or_init(|| {
        let mut speakers = BTreeMap::<&str, Vec<Disc>>::new();
        for (number, object, body) in world.agents().filter(|(_, object, _)| object.is_present) {
            if let Some(text) = &body.walker.saying {
                speakers.entry(text).or_default().push(Disc {
                    centre: object.at,
                    radius: 0.0,
                    number: number as u32,
                });
            }
        }
        speakers.into_iter().map(|(text, discs)| (text.to_owned(), Index::new(world.space, discs))).collect()
    })
}

impl Feelings {
    pub fn write(world: &World, number: usize, body: &Body, listens: bool, writer: &mut Writer) {
        let (at, voices) = (world.objects[number].at, if listens { voices(world) } else { &[] });
        let nearest = |index: &Index| index.nearest(at, body.build.hearing, number as u32);
        let mut heard: Vec<_> =
            voices.iter().filter_map(|(text, index)| Some((nearest(index)?, text))).collect();
        heard.sort_by_key(|((distance, speaker), _)| (distance.to_bits(), *speaker));
        writer
            .byte(u8::from(body.walker.is_blocked) | u8::from(body.walker.hurt.is_some()) << 1)
            .count(heard.len());
        for ((distance, speaker), text) in heard {
            writer.text(text).value(&world.objects[speaker as usize].name).float(distance);
        }
    }

    pub fn read(reader: &mut Reader<'_>) -> Result<Feelings> {
        const NESTING: usize = 8;
        let (flags, count) = (reader.byte()?, reader.count()?);
        let heard =
            (0..count).map(|_| Ok([reader.text()?.into(), reader.value(NESTING)?, reader.float()?.into()]));
        Ok(Feelings {
            is_blocked: flags & 1 != 0,
            is_hurt: flags & 2 != 0,
            heard: heard.collect::<Result<_>>()?,
        })
    }
}

/// Whether the words of `part` stand side by side in `text`, whatever their case and punctuation.
pub fn mentions(text: &str, part: &str) -> bool {
    let words = |text: &str| {
        let words = text.split(|it: char| !it.is_alphanumeric() && !"'’".contains(it));
        words
            .map(|word| word.to_lowercase().replace(['\'', '’'], ""))
            .filter(|word| !word.is_empty())
            .collect::<Vec<_>>()
    };
    match &words(part)[..] {
        [] => text.contains(part),
        wanted => words(text).windows(wanted.len()).any(|found| found == wanted),
    }
}
