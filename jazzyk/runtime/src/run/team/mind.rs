//! All that a team is while none of its agents runs. `doc/formats.md` describes the bytes.

use std::collections::HashMap;
use std::path::Path;

use jazzyk_engine::Picking;
use jazzyk_sdk::bytes::{Reader, Writer, damaged};
use jazzyk_sdk::{Result, Value};

use crate::Mind;
use crate::checkpoint::TEAM_CHECKPOINT;

/// A name is a symbol with a number at most.
pub(crate) const NAME_NESTING: usize = 4;

#[derive(Clone, Default)]
pub struct TeamMind {
    pub seed: u64,
    pub picking: Picking,
    pub is_lockstep: bool,
    pub(super) clock: Clock,
    /// By type: the state of its generator, and its snapshot.
    pub(super) commons: Vec<(String, (u64, Vec<u8>))>,
    pub(super) members: Vec<(Value, Standing)>,
}

/// Virtual time, counted in ticks from its last jump so that rounding does not add up.
#[derive(Clone, Copy, Default)]
pub(super) struct Clock {
    pub rounds: u64,
    pub base: f64,
    pub ticks: u64,
}

/// How one agent stands.
#[derive(Clone, Default)]
pub(crate) struct Standing {
    /// Its last whole one. Without any it starts afresh.
    pub mind: Option<Mind>,
    pub restarts: u32,
    /// It takes a step in the next round.
    pub is_due: bool,
    /// The status with which it ended by itself.
    pub exit: Option<u8>,
}

impl Clock {
    pub fn time(&self, tick: f64) -> f64 {
        self.base + self.ticks as f64 * tick
    }
}

impl TeamMind {
    pub fn is_at(path: &Path) -> bool {
        TEAM_CHECKPOINT.is_at(path)
    }

    pub fn open(path: &Path) -> Result<TeamMind> {
        TEAM_CHECKPOINT.read_checked(path, TeamMind::from_bytes)
    }

    pub(crate) fn standing_of(&self, name: &Value) -> Option<&Standing> {
        self.members.iter().find(|(known, _)| known == name).map(|(_, standing)| standing)
    }

    /// For each of these members, its restarts so far and its mind.
    pub(crate) fn into_starts<'a>(self, names: impl Iterator<Item = &'a Value>) -> Vec<(u32, Option<Mind>)> {
        let mut standings: HashMap<_, _> = self.members.into_iter().collect();
        names
            .map(|name| standings.remove(name).unwrap_or_default())
            .map(|it| (it.restarts, it.mind))
            .collect()
    }

    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        let (mut writer, Clock { rounds, base, ticks }) = (Writer::default(), self.clock);
        writer
            .unsigned(self.seed)
            .byte((self.picking == Picking::Literal).into())
            .byte(self.is_lockstep.into());
        writer.unsigned(rounds).float(base).unsigned(ticks).count(self.commons.len());
        for (type_name, (chance, snapshot)) in &self.commons {
            writer.text(type_name).unsigned(*chance).block(snapshot);
        }
        writer.count(self.members.len());
        for (name, Standing { mind, restarts, is_due, exit }) in &self.members {
            writer.value(name).unsigned((*restarts).into()).byte((*is_due).into());
            writer.block(exit.as_slice()).block(&mind.as_ref().map(Mind::to_bytes).unwrap_or_default());
        }
        writer.finish()
    }

    pub(crate) fn from_bytes(bytes: &[u8]) -> Result<TeamMind> {
        let mut reader = Reader::new(bytes);
        let mut mind = TeamMind {
            seed: reader.unsigned()?,
            picking: if reader.byte()? == 0 { Picking::Enabled } else { Picking::Literal },
            is_lockstep: reader.byte()? != 0,
            clock: Clock {
                rounds: reader.unsigned()?,
                base: Some(reader.float()?).filter(|time| time.is_finite()).ok_or_else(damaged)?,
                ticks: reader.unsigned()?,
            },
            ..TeamMind::default()
        };
        for _ in 0..reader.count()? {
            mind.commons.push((reader.text()?.into(), (reader.unsigned()?, reader.block()?.into())));
        }
        for _ in 0..reader.count()? {
            let name = reader.value(NAME_NESTING)?;
            let standing = Standing {
                restarts: reader.unsigned()?.try_into().map_err(|_| damaged())?,
                is_due: reader.byte()? != 0,
                exit: reader.block()?.first().copied(),
                mind: Some(reader.block()?).filter(|it| !it.is_empty()).map(Mind::from_bytes).transpose()?,
            };
            mind.members.push((name, standing));
        }
        reader.finish().map(|()| mind)
    }
}
