//! What the agent's thread and the connection's task both touch.

use std::sync::Arc;

use super::controls::Controls;
use crate::fault::Fault;
use crate::map::Map;
use crate::record::Input;
use crate::senses::{Event, Senses};

/// How many events wait for an agent that takes no step. Sounds give way first, and then the oldest.
const MOST_EVENTS: usize = 4096;

#[derive(Default)]
pub struct Shared {
    /// The newest frame, with the events since the last step.
    pub senses: Senses,
    pub map: Option<Arc<Map>>,
    pub warnings: Vec<Fault>,
    pub loss: Option<Fault>,
    pub controls: Controls,
    /// Whether the first step may start.
    pub has_begun: bool,
    /// Whether there is anything that no step has seen.
    pub is_fresh: bool,
}

impl Shared {
    pub fn take_input(&mut self) -> Input {
        self.is_fresh = false;
        let events = std::mem::take(&mut self.senses.events);
        Input {
            senses: Senses { events, view: self.controls.view, ..self.senses.clone() },
            warnings: std::mem::take(&mut self.warnings),
            loss: self.loss.clone(),
        }
    }

    pub fn leave_map(&mut self) {
        if self.senses.frame.take().is_some() {
            self.controls.keys = Default::default();
            self.is_fresh = true;
        }
    }

    pub fn add_events(&mut self, new: impl IntoIterator<Item = Event>) {
        let events = &mut self.senses.events;
        events.extend(new);
        if events.len() > MOST_EVENTS {
            events.retain(|event| !matches!(event, Event::Sound { .. }));
            events.drain(..events.len().saturating_sub(MOST_EVENTS / 2));
        }
    }
}
