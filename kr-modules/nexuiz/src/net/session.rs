//! One stay on a server, from its `accept` on: signing on to each map, playing, and spawning again.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::channel::Channel;
use super::chat::Chat;
use super::controls::{Button, Keys, Press};
use super::hearing::Hearing;
use super::messages::{self, News};
use super::perception;
use super::shared::Shared;
use super::wire::Garbled;
use super::world::World;
use crate::angles::Direction;
use crate::configuration::Configuration;
use crate::fault::Fault;
use crate::map::Map;
use crate::senses::{Event, Frame};
use crate::text::say_command;
use crate::vocabulary::State;

const NOTHING: u8 = 1;
const GOODBYE: u8 = 2;
const COMMAND: u8 = 4;
const FRAME_RECEIVED: u8 = 50;

const ASK_TO_JOIN_EVERY: Duration = Duration::from_secs(2);
/// The first step waits for a spawn, but a server may keep a newcomer watching: then it comes after
/// this many requests.
const PATIENCE: u32 = 3;

/// Why a session is over.
#[derive(Debug, PartialEq)]
pub enum End {
    Dropped,
    OtherProtocol(u32),
}

/// What one packet means for the agent.
#[derive(Default)]
pub struct Report {
    has_left_map: bool,
    view: Option<Direction>,
    damage: Option<u16>,
    events: Vec<Event>,
    frame: Option<Frame>,
    warning: Option<Fault>,
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    AwaitingMap,
    /// We hold back the answer to the first stage until the map is loaded.
    Loading {
        is_awaited: bool,
    },
    SigningOn,
    Playing,
}

pub struct Session {
    configuration: Arc<Configuration>,
    pub channel: Channel,
    /// A map that the caller should load, and hand to [`Session::enter`].
    pub wanted_map: Option<String>,
    /// When the server last did something that we understood.
    pub heard_at: Instant,
    phase: Phase,
    map_name: String,
    map: Option<Arc<Map>>,
    world: World,
    chat: Chat,
    hearing: Hearing,
    /// Stands in for the agent's keys while the player is not alive.
    own_keys: Keys,
    asked_to_join: Option<(Instant, u32)>,
    frames_to_confirm: Vec<u32>,
    has_warned: bool,
}

impl Session {
    pub fn new(configuration: Arc<Configuration>, now: Instant) -> Session {
        Session {
            configuration,
            channel: Channel::default(),
            wanted_map: None,
            heard_at: now,
            phase: Phase::AwaitingMap,
            map_name: String::new(),
            map: None,
            world: World::default(),
            chat: Chat::default(),
            hearing: Hearing::default(),
            own_keys: Keys::default(),
            asked_to_join: None,
            frames_to_confirm: Vec::new(),
            has_warned: false,
        }
    }

    /// Does the slow part, for which the agent need not wait. The report goes to [`Session::publish`].
    pub fn receive(&mut self, packet: &[u8], now: Instant) -> Result<Report, End> {
        let mut report = Report::default();
        let Some(message) = self.channel.receive(packet) else { return Ok(report) };
        let mut news = Vec::new();
        let outcome = messages::read(&message, &mut self.world, &mut news);
        let (mut is_frame, mut sounds) = (false, Vec::new());
        for news in news {
            match news {
                // In a message with a flaw it is more likely a misreading.
                News::Dropped if outcome.is_err() => {}
                News::Dropped => return Err(End::Dropped),
                News::OtherProtocol(number) => return Err(End::OtherProtocol(number)),
                News::NewMap(name) => {
                    self.leave_for(name);
                    report.has_left_map = true;
                }
                News::Stage(stage) => self.answer_stage(stage, now),
                News::Tick => is_frame = true,
                News::Frame(number) => self.frames_to_confirm.push(number),
                News::View(view) => report.view = Some(view),
                News::Print(text) => self.chat.hear(&text, &self.world, &mut report.events),
                News::Damage(amount) => report.damage = Some(amount),
                News::Sound(sound) => sounds.push(sound),
            }
        }
        report.events.extend(sounds.iter().filter_map(|sound| self.hearing.hear(sound, &self.world)));
        let has_body = self.phase == Phase::Playing && self.world.entities.contains_key(&self.world.own_id);
        match (outcome, &self.map) {
            (Ok(()), Some(map)) if is_frame && has_body => {
                self.heard_at = now;
                self.hearing.notice_pickings(&sounds, &self.world, &mut report.events);
                report.frame = Some(perception::frame(&self.world, map));
            }
            (Ok(()), _) => {}
            (Err(flaw), _) => report.warning = self.first_warning(flaw),
        }
        Ok(report)
    }

    pub fn publish(&mut self, report: Report, shared: &mut Shared, now: Instant) {
        if report.has_left_map {
            shared.leave_map();
        }
        shared.controls.view = report.view.unwrap_or(shared.controls.view);
        shared.warnings.extend(report.warning);
        shared.add_events(report.events);
        if let Some(amount) = report.damage {
            let yaw = self.hearing.likely_attacker(&self.world).unwrap_or(shared.controls.view).whole_yaw();
            shared.add_events([Event::Damage { amount, yaw }]);
        }
        let Some(frame) = report.frame else { return };

        let (state, before) = (frame.body.state, shared.senses.state());
        shared.senses.maps += u32::from(before == State::Loading);
        shared.senses.lives += u32::from(state == State::Alive && before != State::Alive);
        shared.senses.frame = Some(frame);
        shared.map.clone_from(&self.map);
        self.own_keys.pass_frame();
        match (before, state) {
            (State::Alive, State::Alive) => shared.controls.keys.pass_frame(),
            (State::Alive, _) => shared.controls.keys = Keys::default(),
            (_, State::Dead) => self.own_keys.press(Button::Jump, Press::Once),
            (_, State::Watching) => self.ask_to_join(now),
            _ => {}
        }
        let is_kept_out = self.asked_to_join.is_some_and(|(_, times)| times > PATIENCE);
        shared.has_begun |= matches!(state, State::Alive | State::Finished) || is_kept_out;
        shared.is_fresh = true;
    }

    /// Takes a map that was wanted. The server may have gone on to another since.
    pub fn enter(&mut self, map: Arc<Map>, now: Instant) {
        if self.map.is_none() && map.name == self.map_name {
            self.map = Some(map);
            if self.phase == (Phase::Loading { is_awaited: true }) {
                self.answer_stage(1, now);
            }
        }
    }

    /// Sends the keys, and whatever else is due.
    pub fn speak(&mut self, shared: &mut Shared, now: Instant) {
        let mut message = vec![NOTHING];
        for frame in self.frames_to_confirm.drain(..) {
            message.push(FRAME_RECEIVED);
            message.extend(frame.to_le_bytes());
        }
        if self.phase == Phase::Playing {
            // One who watches and presses `attack` would see through another's eyes.
            let keys =
                if shared.senses.state() == State::Alive { &shared.controls.keys } else { &self.own_keys };
            keys.write(shared.controls.view, self.world.time, &mut message);
            if self.channel.is_idle()
                && let Some(text) = shared.controls.unsaid.pop_front()
            {
                self.chat.expect_echo(&text);
                self.command(&[&say_command(&text)]);
            }
        }
        self.channel.send_unreliably(&message);
        self.channel.keep_up(now);
    }

    pub fn has_more_to_say(&self, shared: &Shared) -> bool {
        self.phase == Phase::Playing && !(self.channel.is_idle() && shared.controls.unsaid.is_empty())
    }

    pub fn say_goodbye(&mut self) {
        (0..3).for_each(|_| self.channel.send_unreliably(&[GOODBYE]));
    }

    fn command(&mut self, commands: &[&str]) {
        let message = commands.iter().flat_map(|command| [&[COMMAND], command.as_bytes(), &[0]].concat());
        self.channel.send_reliably(message.collect());
    }

    fn leave_for(&mut self, name: String) {
        self.phase = Phase::Loading { is_awaited: false };
        self.frames_to_confirm.clear();
        (self.hearing, self.own_keys, self.asked_to_join) = Default::default();
        self.map.take_if(|map| map.name != name);
        self.wanted_map = self.map.is_none().then(|| name.clone());
        self.map_name = name;
    }

    fn answer_stage(&mut self, stage: u8, now: Instant) {
        match (stage, self.phase) {
            (1, Phase::Loading { .. }) if self.map.is_none() => {
                self.phase = Phase::Loading { is_awaited: true }
            }
            (1, Phase::Loading { .. }) => {
                let name = format!("name \"{}\"", self.configuration.name);
                // The rate, in bytes a second, is enough for every frame of a fast server.
                // A player with no model would be invisible.
                let model = "playermodel models/player/marine.zym";
                self.command(&[&name, "rate 1000000", model, "playerskin 0", "prespawn"]);
                self.phase = Phase::SigningOn;
            }
            (2, Phase::SigningOn) => self.command(&["spawn"]),
            (3, Phase::SigningOn) => {
                // A player who states no order of weapons gets none.
                let weapons = "sentcvar cl_weaponpriority \"9 8 7 6 5 4 3 2 1\"";
                self.command(&["begin", "clientversion 20000", weapons, "sentcvar cl_autoswitch 1"]);
                if let Some(team) = self.configuration.team {
                    self.command(&[&format!("selectteam {}", team.word())]);
                }
                self.phase = Phase::Playing;
            }
            _ => return,
        }
        self.heard_at = now;
    }

    fn ask_to_join(&mut self, now: Instant) {
        let times = match self.asked_to_join {
            Some((then, _)) if now < then + ASK_TO_JOIN_EVERY || !self.channel.is_idle() => return,
            Some((_, times)) => times.saturating_add(1),
            None => 1,
        };
        self.asked_to_join = Some((now, times));
        self.command(&["join"]);
    }

    fn first_warning(&mut self, flaw: Garbled) -> Option<Fault> {
        (!std::mem::replace(&mut self.has_warned, true)).then(|| {
            Fault::new(
                format!("cannot read a message from the server at `{}`: {flaw}", self.configuration.address),
                "check that it runs Nexuiz 2.5.2, unmodified; such messages are dropped, with no more warnings",
            )
        })
    }
}
