//! Sorts the server's printed text into players' speech and other lines.

use std::collections::VecDeque;

use super::world::World;
use crate::senses::Event;
use crate::text::{plain, speakable};

const SPEECH: u8 = 1;
const LONGEST_LINE: usize = 4096;
const REMEMBERED: usize = 8;

#[derive(Default)]
pub struct Chat {
    /// A line may come in several prints.
    line: Vec<u8>,
    /// Tells our own echo from the words of a namesake.
    said: VecDeque<String>,
}

impl Chat {
    pub fn expect_echo(&mut self, text: &str) {
        self.said.truncate(REMEMBERED - 1);
        self.said.push_front(speakable(text));
    }

    pub fn hear(&mut self, print: &[u8], world: &World, events: &mut Vec<Event>) {
        for &byte in print {
            if byte == b'\n' {
                let line = std::mem::take(&mut self.line);
                events.extend(self.event(&line, world));
            } else if self.line.len() < LONGEST_LINE {
                self.line.push(byte);
            }
        }
    }

    fn event(&mut self, line: &[u8], world: &World) -> Option<Event> {
        let shown = Some(plain(line)).filter(|shown| !shown.is_empty())?;
        let names = || world.slots.iter().filter_map(|slot| slot.name.as_deref());
        let speakers = names().chain(world.former_names.iter().map(String::as_str));
        let speakers = speakers.filter_map(|name| Some((name, words_of(name, &shown)?)));
        let Some((name, text)) = speakers.max_by_key(|(name, _)| name.len()).filter(|_| line[0] == SPEECH)
        else {
            return Some(Event::Message(shown));
        };
        if world.slot_of(world.own_id).is_some_and(|own| own.name.as_deref() == Some(name)) {
            let echo =
                self.said.iter().position(|said| said == text).and_then(|index| self.said.remove(index));
            if echo.is_some() || names().filter(|&other| other == name).count() == 1 {
                return None;
            }
        }
        Some(Event::Chat { name: name.into(), text: text.into() })
    }
}

/// To all, to the team, or to us alone.
fn words_of<'a>(name: &str, line: &'a str) -> Option<&'a str> {
    [("", ": "), ("(", ") "), ("* ", " tells you: ")]
        .iter()
        .find_map(|(before, after)| line.strip_prefix(before)?.strip_prefix(name)?.strip_prefix(after))
}
