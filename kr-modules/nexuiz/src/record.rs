//! The bytes of a step's input, and of a snapshot. Users keep them, so a change needs a new version.

use glam::{IVec3, Vec3};
use jazzyk_sdk::Result;
use jazzyk_sdk::bytes::{Reader, Writer, damaged};

use crate::angles::Direction;
use crate::fault::Fault;
use crate::map::{EXTENT, Placement};
use crate::senses::{Body, Event, Frame, Player, Senses, Thing};
use crate::vocabulary::{ItemType, State, Surface, Team};

const VERSION: u64 = 1;

/// What the game's side has for one step.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Input {
    pub senses: Senses,
    pub warnings: Vec<Fault>,
    /// Why the connection is over.
    pub loss: Option<Fault>,
}

pub fn encode(value: &impl Stored) -> Vec<u8> {
    let mut writer = Writer::from(Vec::with_capacity(512));
    value.write(writer.unsigned(VERSION));
    writer.finish()
}

pub fn decode<T: Stored>(bytes: &[u8]) -> Result<T> {
    let mut reader = Reader::new(bytes);
    reader.version(VERSION)?;
    let value = T::read(&mut reader)?;
    reader.finish().map(|()| value)
}

pub trait Stored: Sized {
    fn write(&self, writer: &mut Writer);
    fn read(reader: &mut Reader<'_>) -> Result<Self>;
}

macro_rules! store_fields {
    ($($name:ident { $($field:ident),* })*) => {$(
        impl Stored for $name {
            fn write(&self, writer: &mut Writer) {
                $(self.$field.write(writer);)*
            }

            fn read(reader: &mut Reader<'_>) -> Result<Self> {
                Ok($name { $($field: Stored::read(reader)?),* })
            }
        }
    )*};
}

store_fields! {
    Input { senses, warnings, loss }
    Fault { cause, fix }
    Senses { lives, maps, frame, view, events }
    Frame { map, checksum, time, body, players, things, placements }
    Body { id, state, position, velocity, is_on_ground, liquid, health, armor, ammo, weapon, weapons, flag }
    Player { id, name, team, score }
    Thing { id, item, position }
    Placement { model, origin, angles }
    Direction { yaw, pitch }
    Vec3 { x, y, z }
    IVec3 { x, y, z }
}

/// Stores a type as a number, given the way there and the way back.
macro_rules! store_as_number {
    ($($name:ty: $there:expr, $back:expr;)*) => {$(
        impl Stored for $name {
            fn write(&self, writer: &mut Writer) {
                writer.signed($there(*self));
            }

            fn read(reader: &mut Reader<'_>) -> Result<Self> {
                $back(reader.signed()?).ok_or_else(damaged)
            }
        }
    )*};
}

fn narrow<T: TryFrom<i64>>(number: i64) -> Option<T> {
    number.try_into().ok()
}

fn pick<T: Copy>(all: &[T], number: i64) -> Option<T> {
    all.get(narrow::<usize>(number)?).copied()
}

store_as_number! {
    u8: i64::from, narrow;
    u16: i64::from, narrow;
    u32: i64::from, narrow;
    i32: i64::from, narrow;
    bool: i64::from, |number| pick(&[false, true], number);
    f32: |float: f32| float.to_bits().into(), |bits| narrow(bits).map(f32::from_bits).filter(|float| float.abs() <= EXTENT * 1000.0);
    State: |state| state as i64, |number| pick(State::ALL, number);
    Team: |team| team as i64, |number| pick(Team::ALL, number);
    Surface: |surface| surface as i64, |number| pick(Surface::ALL, number);
    ItemType: |item: ItemType| item.number().into(), |number| narrow(number).and_then(ItemType::numbered);
}

impl Stored for String {
    fn write(&self, writer: &mut Writer) {
        writer.text(self);
    }

    fn read(reader: &mut Reader<'_>) -> Result<String> {
        reader.text().map(String::from)
    }
}

impl<T: Stored> Stored for Option<T> {
    fn write(&self, writer: &mut Writer) {
        self.is_some().write(writer);
        self.iter().for_each(|value| value.write(writer));
    }

    fn read(reader: &mut Reader<'_>) -> Result<Option<T>> {
        bool::read(reader)?.then(|| T::read(reader)).transpose()
    }
}

impl<T: Stored> Stored for Vec<T> {
    fn write(&self, writer: &mut Writer) {
        writer.count(self.len());
        self.iter().for_each(|value| value.write(writer));
    }

    fn read(reader: &mut Reader<'_>) -> Result<Vec<T>> {
        (0..reader.count()?).map(|_| T::read(reader)).collect()
    }
}

impl Stored for Event {
    fn write(&self, writer: &mut Writer) {
        match self {
            Event::Damage { amount, yaw } => {
                amount.write(writer.byte(0));
                yaw.write(writer);
            }
            Event::Picked { item, id } => {
                item.write(writer.byte(1));
                id.write(writer);
            }
            Event::Chat { name, text } => text.write(writer.byte(2).text(name)),
            Event::Message(text) => text.write(writer.byte(3)),
            Event::Sound { name, distance, yaw } => {
                distance.write(writer.byte(4).text(name));
                yaw.write(writer);
            }
        }
    }

    fn read(reader: &mut Reader<'_>) -> Result<Event> {
        Ok(match reader.byte()? {
            0 => Event::Damage { amount: Stored::read(reader)?, yaw: Stored::read(reader)? },
            1 => Event::Picked { item: Stored::read(reader)?, id: Stored::read(reader)? },
            2 => Event::Chat { name: Stored::read(reader)?, text: Stored::read(reader)? },
            3 => Event::Message(Stored::read(reader)?),
            4 => Event::Sound {
                name: Stored::read(reader)?,
                distance: Stored::read(reader)?,
                yaw: Stored::read(reader)?,
            },
            _ => return Err(damaged()),
        })
    }
}
