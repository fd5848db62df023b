//! The `nexuiz` module: a player in the game Nexuiz, over the network.
//!
//! A task in `net` keeps the connection and gathers the `senses`. Each step takes them as one `record`,
//! which the `sensors` read, and hands back its `actions` when it ends.

mod actions;
mod angles;
mod configuration;
mod fault;
mod grammar;
mod map;
mod net;
mod record;
mod senses;
mod sensors;
#[cfg(test)]
mod tests;
mod text;
mod vocabulary;

use std::path::PathBuf;
use std::sync::Arc;

use jazzyk_sdk::pattern::Matcher;
use jazzyk_sdk::{
    About, Answers, Call, Error, Formula, Module, Operator, Result, Role, Scope, Settings, Value, Waiting,
};

use crate::actions::{ACTIONS, Action};
pub use crate::configuration::Configuration;
use crate::fault::Fault;
use crate::grammar::{Sentence, Shape, Slot, text};
use crate::map::{Map, Scene};
use crate::net::{Link, Order};
use crate::record::Input;
use crate::senses::Senses;
use crate::sensors::{Row, SENSORS, Sensor};

pub struct Nexuiz {
    /// `None` in a replay, and after the end.
    link: Option<Link>,
    senses: Senses,
    /// The map last used. Where it is not the one that `senses` names, sonar loads that.
    map: Option<Arc<Map>>,
    orders: Vec<Order>,
    data: PathBuf,
    fov: f32,
}

pub struct Handle(Operation);

enum Operation {
    Sense(Sentence<Sensor>),
    Act(Sentence<Action>),
}

impl Module for Nexuiz {
    const ABOUT: About = About::new("nexuiz", "a player in the game Nexuiz, over the network")
        .queries(&[Operator::new(
            "sense",
            "[{ gps X Y Z }]: reads body, liquid, ground, gps, compass, sonar, map, eye or listen",
        )])
        .updates(&[Operator::new("act", "[{ turn left 30 }]: move, turn, jump, use, attack or say")])
        .settings(configuration::SETTINGS)
        .body()
        .replays()
        .with_snapshots();

    type Configuration = Configuration;
    type Handle = Handle;

    fn configure(settings: &Settings<'_>, _: &mut Call<'_>) -> Result<Configuration> {
        Configuration::new(settings)
    }

    fn prepare(_: &mut Configuration, formula: &Formula<'_>, scope: &mut Scope<'_>) -> Result<Handle> {
        Ok(Handle(match formula.role {
            Role::Query => Operation::Sense(Sentence::parse(formula.text, SENSORS, true, scope)?),
            _ => Operation::Act(Sentence::parse(formula.text, ACTIONS, false, scope)?),
        }))
    }

    fn initialize(configuration: &Configuration, call: &mut Call<'_>) -> Result<Nexuiz> {
        let host = call.host();
        Ok(Nexuiz {
            link: (!host.is_replaying()).then(|| Link::open(configuration, host)).transpose()?,
            senses: Senses::default(),
            map: None,
            orders: Vec::new(),
            data: configuration.data.clone(),
            fov: configuration.fov,
        })
    }

    fn receive(&mut self, call: &mut Call<'_>) -> Result<()> {
        let mut input = Input::default();
        if let Some(link) = &self.link {
            let mut shared = link.lock();
            input = shared.take_input();
            self.map.clone_from(&shared.map);
        }
        call.deliver(&record::encode(&input));
        Ok(())
    }

    fn cycle(&mut self, input: &[u8], call: &mut Call<'_>) -> Result<()> {
        let Input { senses, warnings, loss } = record::decode(input)?;
        self.senses = senses;
        warnings.into_iter().for_each(|warning| call.warn(warning.into_error()));
        loss.map_or(Ok(()), |loss| {
            // Even with `--keep-going`.
            call.end_run("the connection is lost");
            Err(loss.into_error())
        })
    }

    fn query(&mut self, handle: &Handle, arguments: &[&Value], answers: &mut Answers<'_>) -> Result<()> {
        let Operation::Sense(sentence) = &handle.0 else { unreachable!("`sense` is the only query") };
        let mut readings = Vec::new();
        for shape in sentence.fitting(Some(arguments))? {
            let keywords: Row = shape.slots.iter().filter_map(Slot::keyword).map(Value::symbol).collect();
            readings.push((shape, keywords, self.read(shape, sentence, arguments)?));
        }
        let mut matcher = Matcher::new(arguments);
        for (shape, keywords, rows) in &readings {
            for row in rows {
                let places = (0..sentence.words.len()).filter(|&index| !shape.slots[index].is_given());
                if !matches(&mut matcher, sentence, arguments, places.zip(keywords.iter().chain(row))) {
                    continue;
                }
                let is_event = matches!(shape.meaning, Sensor::Events(_));
                let answer = if is_event { Some(matcher.answer()) } else { matcher.new_answer() };
                if answer.is_some_and(|answer| !answers.give(&answer)) {
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    fn update(&mut self, handle: &Handle, arguments: &[&Value], _: &mut Call<'_>) -> Result<()> {
        let Operation::Act(sentence) = &handle.0 else { unreachable!("`act` is the only update") };
        self.orders.extend(actions::order(sentence, arguments, &self.senses)?);
        Ok(())
    }

    fn end_step(&mut self, _: &mut Call<'_>) -> Result<()> {
        self.send_orders();
        Ok(())
    }

    fn waiting(&mut self, call: &mut Call<'_>) -> Result<Waiting> {
        let Some(link) = &self.link else { return Ok(Waiting::Nothing) };
        let mut shared = link.lock();
        if shared.has_begun || shared.loss.is_some() {
            return Ok(if shared.is_fresh || shared.loss.is_some() {
                Waiting::Time(0.0)
            } else {
                Waiting::Input
            });
        }
        // No step will come to carry them.
        let warnings = std::mem::take(&mut shared.warnings);
        drop(shared);
        warnings.into_iter().for_each(|warning| call.warn(warning.into_error()));
        Ok(Waiting::Hold)
    }

    fn finalize(&mut self, _: &mut Call<'_>) -> Result<()> {
        self.send_orders();
        self.link = None;
        Ok(())
    }

    fn snapshot(&mut self, _: &mut Call<'_>) -> Result<Vec<u8>> {
        Ok(record::encode(&self.senses))
    }

    fn restore(&mut self, snapshot: &[u8], _: &mut Call<'_>) -> Result<()> {
        self.senses = record::decode(snapshot)?;
        Ok(())
    }

    fn inspect(&mut self, _: &mut Call<'_>) -> Result<String> {
        let mut lines = String::new();
        for shape in SENSORS {
            for row in shape.meaning.read(&self.senses, self.fov) {
                let keywords = shape.slots.iter().filter_map(Slot::keyword).map(String::from);
                lines += &keywords.chain(row.iter().map(Value::to_string)).collect::<Vec<_>>().join(" ");
                lines.push('\n');
            }
        }
        Ok(lines)
    }
}

impl Nexuiz {
    fn read(
        &mut self,
        shape: &Shape<Sensor>,
        sentence: &Sentence<Sensor>,
        arguments: &[&Value],
    ) -> Result<Vec<Row>> {
        let (Sensor::Sonar(sound), Some(frame)) = (shape.meaning, &self.senses.frame) else {
            return Ok(shape.meaning.read(&self.senses, self.fov));
        };
        let map = match &mut self.map {
            Some(map) if map.name == frame.map => map,
            other => other.insert(Arc::new(Map::load(&self.data, &frame.map).map_err(Fault::into_error)?)),
        };
        if map.checksum != frame.checksum {
            return Err(Error::new(format!("the map `{}` is not the one that was recorded", frame.map))
                .with_fix("set `data` to a folder with the recorded run's map"));
        }
        let given = (0..shape.slots.len()).filter(|&index| shape.slots[index].is_given());
        let given: Vec<_> = given.filter_map(|index| sentence.value(index, arguments)).collect();
        Ok(sound(Scene { map, placements: &frame.placements }, frame, self.senses.view, &given)
            .into_iter()
            .collect())
    }

    fn send_orders(&mut self) {
        match &self.link {
            Some(link) if !self.orders.is_empty() => link.send(self.orders.drain(..)),
            _ => self.orders.clear(),
        }
    }
}

/// Whether each value matches the word at its place.
fn matches<'a>(
    matcher: &mut Matcher<'a>,
    sentence: &Sentence<Sensor>,
    arguments: &[&Value],
    values: impl Iterator<Item = (usize, &'a Value)>,
) -> bool {
    let mut has_begun = false;
    values.into_iter().all(|(index, value)| {
        let word = &sentence.words[index];
        let is_match =
            if has_begun { matcher.also_matches(word, value) } else { matcher.matches(word, value) };
        has_begun = true;
        is_match
            || text(value).is_some_and(|own| sentence.value(index, arguments).and_then(text) == Some(own))
    })
}
