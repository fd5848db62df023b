//! `act`: from words to keys.

use glam::Vec3;
use jazzyk_sdk::{Result, Value};

use crate::angles::Direction;
use crate::grammar::{Kind, NUMBER, Sentence, Shape, Slot, given, keyword, text, yaw};
use crate::map::EXTENT;
use crate::net::{Button, Order, Press};
use crate::senses::{Senses, TO_EYES};
use crate::text::speakable;
use crate::vocabulary::WEAPONS;

/// The server holds it to its own limit, 400 as a rule.
const FULL_SPEED: f32 = 2000.0;
const QUARTER_TURN: f64 = 90.0;

#[derive(Clone, Copy)]
pub enum Action {
    Move,
    Turn,
    TurnTo,
    TurnToward,
    Press(Button),
    Weapon,
    Say,
}

const WAY: Slot = given("Way", Kind::OneOf(&["forward", "backward", "left", "right"]));
const PRESS: Slot = given("How", Kind::OneOf(&["once", "start", "stop"]));
const YAW: Slot = given("Yaw", Kind::Yaw);
const COORDINATE: Kind = Kind::Number(-EXTENT as f64, EXTENT as f64);
const X: Slot = given("X", COORDINATE);
const Y: Slot = given("Y", COORDINATE);

const fn shape(slots: &'static [Slot], meaning: Action) -> Shape<Action> {
    Shape { slots, meaning }
}

pub const ACTIONS: &[Shape<Action>] = &[
    shape(&[keyword("move"), WAY], Action::Move),
    shape(&[keyword("move"), WAY, given("Speed", Kind::Number(0.0, FULL_SPEED as f64))], Action::Move),
    shape(&[keyword("move"), keyword("stop")], Action::Move),
    shape(
        &[
            keyword("turn"),
            given("Way", Kind::OneOf(&["left", "right", "up", "down"])),
            given("Degrees", NUMBER),
        ],
        Action::Turn,
    ),
    shape(&[keyword("turn"), given("Way", Kind::OneOf(&["left", "right"]))], Action::Turn),
    shape(&[keyword("turn"), keyword("to"), YAW], Action::TurnTo),
    shape(&[keyword("turn"), keyword("to"), YAW, given("Pitch", Kind::Number(-90.0, 90.0))], Action::TurnTo),
    shape(&[keyword("turn"), keyword("toward"), X, Y], Action::TurnToward),
    shape(&[keyword("turn"), keyword("toward"), X, Y, given("Z", COORDINATE)], Action::TurnToward),
    shape(&[keyword("jump")], Action::Press(Button::Jump)),
    shape(&[keyword("jump"), PRESS], Action::Press(Button::Jump)),
    shape(&[keyword("use")], Action::Press(Button::Use)),
    shape(&[keyword("use"), PRESS], Action::Press(Button::Use)),
    shape(&[keyword("use"), keyword("weapon"), given("Name", Kind::OneOf(WEAPONS))], Action::Weapon),
    shape(&[keyword("attack")], Action::Press(Button::Attack)),
    shape(&[keyword("attack"), PRESS], Action::Press(Button::Attack)),
    shape(&[keyword("attack"), keyword("secondary")], Action::Press(Button::Secondary)),
    shape(&[keyword("attack"), keyword("secondary"), PRESS], Action::Press(Button::Secondary)),
    shape(&[keyword("say"), given("Word …", Kind::Rest)], Action::Say),
];

/// `None` where there is nothing to do.
pub fn order(sentence: &Sentence<Action>, arguments: &[&Value], senses: &Senses) -> Result<Option<Order>> {
    let action = sentence.fitting(Some(arguments))?.next().map(|shape| shape.meaning);
    Ok(action.and_then(|action| interpret(action, sentence, arguments, senses)))
}

fn interpret(
    action: Action,
    sentence: &Sentence<Action>,
    arguments: &[&Value],
    senses: &Senses,
) -> Option<Order> {
    let value = |index| sentence.value(index, arguments);
    let word = |index| value(index).and_then(text);
    let number = |index| value(index).and_then(Value::as_number);
    let float = |index| number(index).map(|number| number as f32);
    Some(match action {
        Action::Move => {
            let speed = float(2).unwrap_or(FULL_SPEED);
            let (forward, right) = match word(1)? {
                "forward" => (speed, 0.0),
                "backward" => (-speed, 0.0),
                "left" => (0.0, -speed),
                "right" => (0.0, speed),
                _ => (0.0, 0.0),
            };
            Order::Move { forward, right }
        }
        Action::Turn => {
            let degrees = number(2).unwrap_or(QUARTER_TURN);
            let (around, over) = ((degrees % 360.0) as f32, degrees.clamp(-180.0, 180.0) as f32);
            let (yaw, pitch) = match word(1)? {
                "left" => (around, 0.0),
                "right" => (-around, 0.0),
                "up" => (0.0, over),
                _ => (0.0, -over),
            };
            Order::TurnBy { yaw, pitch }
        }
        Action::TurnTo => {
            Order::TurnTo(Direction::new(yaw(value(2)?, senses.view.yaw)?, float(3).unwrap_or(0.0)))
        }
        Action::TurnToward => {
            let eyes = senses.frame.as_ref()?.body.position + TO_EYES;
            let place = Vec3::new(float(2)?, float(3)?, float(4).unwrap_or(eyes.z));
            Order::TurnTo(Direction::of(place - eyes))
        }
        Action::Press(button) => match word(sentence.words.len() - 1)? {
            "start" => Order::Press(button, Press::Start),
            "stop" => Order::Press(button, Press::Stop),
            _ => Order::Press(button, Press::Once),
        },
        Action::Weapon => Order::Weapon(WEAPONS.iter().position(|&name| Some(name) == word(2))? as u8),
        Action::Say => {
            let words = sentence.words[1..].iter().map(|word| word.build(arguments).plain().to_string());
            Order::Say(Some(speakable(&words.collect::<Vec<_>>().join(" "))).filter(|text| !text.is_empty())?)
        }
    })
}
