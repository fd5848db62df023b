//! A player's keyboard and mouse.

use std::collections::VecDeque;

use crate::angles::Direction;

/// More would wait in vain: the server lets a player say about a line every three seconds.
const MOST_UNSAID: usize = 16;
/// A tap is down for two frames, in case a packet is lost, and then up for two, so that the next one counts.
const TAP_FRAMES: u8 = 4;
/// Plus a weapon's number from 0, it takes that weapon.
const WEAPON_IMPULSE: u8 = 230;

#[derive(Clone, Debug, PartialEq)]
pub enum Order {
    /// Units a second.
    Move {
        forward: f32,
        right: f32,
    },
    TurnBy {
        yaw: f32,
        pitch: f32,
    },
    TurnTo(Direction),
    Press(Button, Press),
    Weapon(u8),
    Say(String),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Button {
    Attack,
    Jump,
    Secondary,
    Use,
}

/// The protocol's bit for each [`Button`].
const BUTTON_BITS: [u32; 4] = [1, 2, 4, 256];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Press {
    Once,
    Start,
    Stop,
}

#[derive(Clone, Copy, Default, PartialEq)]
struct Key {
    is_held: bool,
    tap_frames_left: u8,
    taps_again: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Keys {
    forward: i16,
    right: i16,
    buttons: [Key; 4],
    impulse: u8,
    impulse_frames_left: u8,
}

#[derive(Clone, Default, PartialEq)]
pub struct Controls {
    pub view: Direction,
    pub keys: Keys,
    pub unsaid: VecDeque<String>,
}

impl Controls {
    pub fn obey(&mut self, order: Order) {
        match order {
            Order::Move { forward, right } => {
                (self.keys.forward, self.keys.right) = (forward.round() as i16, right.round() as i16);
            }
            Order::TurnBy { yaw, pitch } => {
                self.view = Direction::new(self.view.yaw + yaw, self.view.pitch + pitch)
            }
            Order::TurnTo(view) => self.view = view,
            Order::Press(button, press) => self.keys.press(button, press),
            Order::Weapon(index) => {
                (self.keys.impulse, self.keys.impulse_frames_left) = (WEAPON_IMPULSE + index, 2)
            }
            Order::Say(text) if self.unsaid.len() < MOST_UNSAID => self.unsaid.push_back(text),
            Order::Say(_) => {}
        }
    }
}

impl Keys {
    pub fn press(&mut self, button: Button, press: Press) {
        let key = &mut self.buttons[button as usize];
        match press {
            Press::Once if key.tap_frames_left > 0 => key.taps_again = true,
            Press::Once => key.tap_frames_left = TAP_FRAMES,
            Press::Start => key.is_held = true,
            Press::Stop => (key.is_held, key.taps_again) = (false, false),
        }
    }

    pub fn pass_frame(&mut self) {
        for key in &mut self.buttons {
            key.tap_frames_left = key.tap_frames_left.saturating_sub(1);
            if key.tap_frames_left == 0 && std::mem::take(&mut key.taps_again) {
                key.tap_frames_left = TAP_FRAMES;
            }
        }
        self.impulse_frames_left = self.impulse_frames_left.saturating_sub(1);
    }

    /// Appends a move. With no sequence number, the server holds the keys from one of its frames to the next.
    pub fn write(&self, view: Direction, time: f32, message: &mut Vec<u8>) {
        const MOVE: u8 = 3;
        const NO_CURSOR: [u8; 30] = [0; 30];
        let angle = |degrees: f32| (degrees * (65536.0 / 360.0)).round() as i32 as i16;
        let down = self.buttons.iter().map(|key| key.is_held || key.tap_frames_left > TAP_FRAMES / 2);
        let buttons: u32 = down.zip(BUTTON_BITS).filter_map(|(is_down, bit)| is_down.then_some(bit)).sum();
        message.extend([MOVE, 0, 0, 0, 0]);
        message.extend(time.to_le_bytes());
        let shorts = [angle(-view.pitch), angle(view.yaw), 0, self.forward, self.right, 0];
        message.extend(shorts.iter().flat_map(|short| short.to_le_bytes()));
        message.extend(buttons.to_le_bytes());
        message.push(if self.impulse_frames_left > 0 { self.impulse } else { 0 });
        message.extend(NO_CURSOR);
    }
}
