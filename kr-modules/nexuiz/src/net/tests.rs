//! A session, fed with packets that are written here. The real server is in the end-to-end tests.

use std::sync::Arc;
use std::time::{Duration, Instant};

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;

use super::channel::{ACKNOWLEDGEMENT, Channel, DATA, LAST_PIECE, UNRELIABLE, packet_of};
use super::controls::{Button, Keys, Order, Press};
use super::messages::{self, PROTOCOL};
use super::session::{End, Session};
use super::shared::Shared;
use super::world::World;
use crate::angles::Direction;
use crate::configuration::Configuration;
use crate::map::Map;
use crate::map::tests::{built, playground};
use crate::record::{Input, decode, encode};
use crate::senses::Event;
use crate::tests::{damage, for_all};
use crate::vocabulary::{ItemType, State};

fn floats(numbers: &[f32]) -> Vec<u8> {
    numbers.iter().flat_map(|number| number.to_le_bytes()).collect()
}

fn print(text: &str) -> Vec<u8> {
    [&[8], text.as_bytes(), &[0]].concat()
}

/// Models 2 to 4 are a player, health and the door. The sounds are those of the health and of a gun.
fn signing_on() -> [Vec<u8>; 3] {
    let lists = b"\x04\x01title\0maps/test.bsp\0p.zym\0items/g_h25.md3\0*1\0\0misc/mediumhealth.wav\0uzi_fire.wav\0\0";
    let map = [&[11][..], &PROTOCOL.to_le_bytes(), lists, &[5, 1, 0, 25, 1]].concat();
    [map, vec![25, 2], b"\x0d\0Me\0\x0d\x01^1A: B\0\x19\x03".to_vec()]
}

fn entity(id: u8, model: u8, origin: [f32; 3], alpha: u8) -> Vec<u8> {
    const STANDING: u8 = 7;
    [&[id, 0, 0x9b, 0x0a][..], &floats(&origin), &[model, STANDING, alpha]].concat()
}

/// With the player at the origin, and in it a sound, a projectile and a score.
fn frame(health: u8, entities: &[Vec<u8>]) -> Vec<u8> {
    let parts: [&[u8]; 9] = [
        &[7, 0, 0, 128, 63, 15, 0x20, 4, 0, 0, 200, 67, 51, 0, health],
        &[&[6, 0, 16, 0, 1][..], &floats(&[0.0, 99.0, 0.0])].concat(),
        &[&[58, 9, 0, 12, 0x83][..], &[0; 29]].concat(),
        &[8, 0, 4, 2, 8, 0, 8, 0, 1, 0, 44, 0, 0],
        &[23, 102],
        &[57, 5, 0, 0, 0, 0, 0, 0, 0],
        &entity(1, 2, [0.0, 0.0, 24.0], 255),
        &entities.concat(),
        &[0, 0x80],
    ];
    parts.concat()
}

struct Client {
    session: Session,
    shared: Shared,
    map: Arc<Map>,
    sequence: u32,
}

impl Client {
    fn new() -> Client {
        let configuration = Configuration {
            address: "here".into(),
            name: "Me".into(),
            team: None,
            data: "".into(),
            fov: 90.0,
            timeout: Duration::ZERO,
            reconnect: false,
        };
        let (session, map) =
            (Session::new(Arc::new(configuration), Instant::now()), built("test", playground()));
        Client { session, shared: Shared::default(), map: Arc::new(map), sequence: 0 }
    }

    fn playing() -> Client {
        let mut client = Client::new();
        signing_on().iter().chain([&frame(100, &[])]).for_each(|message| drop(client.hear(message)));
        client
    }

    fn packet(&mut self, message: &[u8]) -> Vec<u8> {
        self.sequence += 1;
        packet_of(UNRELIABLE, self.sequence, message)
    }

    fn receive(&mut self, packet: &[u8]) -> Result<Input, End> {
        let now = Instant::now();
        let report = self.session.receive(packet, now)?;
        self.session.publish(report, &mut self.shared, now);
        if self.session.wanted_map.take().is_some() {
            self.session.enter(self.map.clone(), now);
        }
        self.session.speak(&mut self.shared, now);
        Ok(self.shared.take_input())
    }

    fn hear(&mut self, message: &[u8]) -> Input {
        let packet = self.packet(message);
        self.receive(&packet).unwrap()
    }
}

#[test]
fn only_what_is_in_plain_sight_leaves_the_connection() {
    let entities = [
        entity(2, 2, [-60.0, 0.0, 24.0], 255),
        entity(20, 3, [50.0, 0.0, 0.0], 255),
        entity(21, 3, [0.0, 290.0, 0.0], 255),  // behind the curve
        entity(22, 3, [0.0, -200.0, 0.0], 255), // behind the door
        entity(23, 3, [40.0, 0.0, 0.0], 33),    // taken
        entity(30, 4, [0.0; 3], 255),
    ];
    let mut client = Client::playing();
    let mut seen = |entities: &[Vec<u8>]| {
        let frame = client.hear(&frame(100, entities)).senses.frame.unwrap();
        assert_eq!((frame.body.velocity.x, frame.players[1].score), (400, 300));
        frame.things.iter().map(|thing| thing.id).collect::<Vec<_>>()
    };
    assert_eq!(seen(&entities), [20, 2]);
    assert_eq!(seen(&[entity(30, 4, [0.0, 0.0, 100.0], 255), vec![2, 0x80]]), [20, 22]);
}

#[test]
fn a_pick_up_is_of_the_item_that_has_gone() {
    let mut client = Client::playing();
    client.hear(&frame(100, &[entity(20, 3, [20.0, 0.0, 0.0], 255), entity(21, 3, [40.0, 0.0, 0.0], 255)]));
    let own_sound = [&[6, 0, 8, 0, 1][..], &[0; 12]].concat();
    let events =
        client.hear(&[own_sound, frame(100, &[entity(21, 3, [40.0, 0.0, 0.0], 33)])].concat()).senses.events;
    let picked: Vec<_> = events.into_iter().filter(|event| matches!(event, Event::Picked { .. })).collect();
    assert_eq!(picked, [Event::Picked { item: ItemType::with_model("g_h25").unwrap(), id: 21 }]);
}

#[test]
fn a_sound_that_is_everywhere_hides_its_place_and_a_far_one_is_not_heard() {
    let sound = |attenuation, y| [&[6, 2, attenuation, 16, 0, 1][..], &floats(&[0.0, y, 24.0])].concat();
    let events = Client::playing()
        .hear(&[sound(0, 5000.0), sound(32, 2000.0), sound(64, 2000.0)].concat())
        .senses
        .events;
    let heard = |distance, yaw| Event::Sound { name: "misc/mediumhealth".into(), distance, yaw };
    assert_eq!(events, [heard(0, 0), heard(2000, 90)]);
}

#[test]
fn damage_is_blamed_on_the_nearest_recent_shot_or_else_on_what_is_ahead() {
    let shot = |player: u8, x, y| [&[6, 0, player << 3, 0, 2][..], &floats(&[x, y, 24.0])].concat();
    let (hit, later) = ([&[19, 3, 4][..], &[0; 12]].concat(), [vec![7], floats(&[3.0])].concat());
    let mut client = Client::playing();
    client.shared.controls.obey(Order::TurnTo(Direction::new(10.0, 0.0)));
    let shots = [shot(1, 1.0, 0.0), shot(2, 0.0, -200.0), shot(3, -300.0, 0.0)].concat();
    for (after, yaw) in [(shots, 270), (later, 10)] {
        let events = client.hear(&[&hit[..], &after].concat()).senses.events;
        assert_eq!(events.last(), Some(&Event::Damage { amount: 7, yaw }));
    }
}

#[test]
fn chat_is_told_from_other_lines_and_from_our_own() {
    let lines =
        ["\x01^1A: B^7: hi: ", "you\n", "\x01Me^7: echo\n", "\x01\r^1(^3A: B^1) ^7go\n", "A: B: fake\n\n"];
    let chat = |text: &str| Event::Chat { name: "A: B".into(), text: text.into() };
    let events = Client::playing().hear(&lines.map(print).concat()).senses.events;
    assert_eq!(events, [chat("hi: you"), chat("go"), Event::Message("A: B: fake".into())]);
}

#[test]
fn the_last_words_of_one_who_leaves_or_is_renamed_are_chat() {
    for new_name in [&b"\x0d\x01\0"[..], b"\x0d\x01C\0"] {
        let (mut client, words) = (Client::playing(), print("\x01A: B^7: bye\n"));
        let events = client.hear(&[&words, new_name].concat()).senses.events;
        assert_eq!(events, [Event::Chat { name: "A: B".into(), text: "bye".into() }]);
        assert_eq!(client.hear(&words).senses.events, [Event::Message("A: B: bye".into())]);
    }
}

#[test]
fn a_namesake_is_heard() {
    let mut client = Client::playing();
    client.session.channel = Channel::default();
    client.shared.controls.obey(Order::Say("hi".into()));
    client.hear(b"\x0d\x02Me\0");
    let events = client.hear(&print("\x01Me^7: hi\n\x01Me^7: hi\n")).senses.events;
    assert_eq!(events, [Event::Chat { name: "Me".into(), text: "hi".into() }]);
}

#[test]
fn lives_and_maps_are_counted() {
    let mut client = Client::playing();
    let mut counts = |message: &[u8]| {
        let senses = client.hear(message).senses;
        (senses.state(), senses.lives, senses.maps)
    };
    assert_eq!(counts(&frame(0, &[])), (State::Dead, 1, 1));
    assert_eq!(counts(&frame(100, &[])), (State::Alive, 2, 1));
    assert_eq!(counts(&[vec![30], frame(100, &[])].concat()), (State::Finished, 2, 1));
    assert_eq!(counts(&signing_on().concat()), (State::Loading, 2, 1));
    assert_eq!(counts(&frame(100, &[])), (State::Alive, 3, 2));
}

#[test]
fn an_unknown_message_warns_once_and_play_goes_on() {
    let mut client = Client::playing();
    let warnings = [[99, 2], [2, 98]].map(|message| client.hear(&message).warnings).concat();
    assert!(matches!(&warnings[..], [only] if only.cause.ends_with("it holds the unknown message type 99")));
    assert_eq!(client.hear(&frame(42, &[])).senses.frame.unwrap().body.health, 42);
    let packet = client.packet(&[11, 15, 0, 0, 0, 1]);
    assert_eq!(client.receive(&packet).unwrap_err(), End::OtherProtocol(15));
}

#[test]
fn events_that_no_step_takes_stay_few() {
    let mut shared = Shared::default();
    shared.add_events(vec![Event::Message("kept".into())]);
    (0..20_000)
        .for_each(|_| shared.add_events(vec![Event::Sound { name: String::new(), distance: 0, yaw: 0 }]));
    assert!(shared.senses.events.len() <= 4096 && shared.senses.events[0] == Event::Message("kept".into()));
}

#[test]
fn a_key_that_is_tapped_in_every_frame_goes_up_and_down() {
    let mut keys = Keys::default();
    let buttons = [0; 8].map(|_| {
        let mut message = Vec::new();
        keys.press(Button::Jump, Press::Once);
        keys.write(Direction::default(), 0.0, &mut message);
        keys.pass_frame();
        message[21]
    });
    assert_eq!(buttons, [2, 2, 0, 0, 2, 2, 0, 0]);
}

#[test]
fn damaged_packets_never_panic_nor_spoil_a_steps_input() {
    let entities = [entity(2, 2, [9.0; 3], 255), entity(20, 3, [50.0; 3], 255), entity(30, 4, [0.0; 3], 255)];
    let game = [frame(100, &entities), print("\x01Me: x\n"), frame(0, &entities), frame(100, &[])];
    let messages = [&signing_on()[..], &game].concat();
    for_all(3000, vec((any::<Index>(), damage(3), any::<bool>()), 1..3), |damages| {
        let mut client = Client::new();
        for (index, message) in messages.iter().enumerate() {
            let packet = match damages.iter().find(|(which, ..)| which.index(messages.len()) == index) {
                Some((_, damage, true)) => damage.done_to(&client.packet(message)),
                Some((_, damage, false)) => client.packet(&damage.done_to(message)),
                None => client.packet(message),
            };
            let Ok(input) = client.receive(&packet) else { return };
            assert_eq!(decode::<Input>(&encode(&input)).unwrap(), input);
        }
    });
}

#[test]
fn noise_in_any_kind_of_message_never_panics() {
    let start = prop_oneof![
        (0..64u8).prop_map(|kind| vec![kind]),
        (0..24u8).prop_map(|kind| vec![58, 1, 0, kind]),
        (0..110u8).prop_map(|kind| vec![23, kind]),
        Just(vec![57, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0]),
    ];
    for_all(10_000, (start, vec(prop_oneof![Just(0), any::<u8>()], 0..60)), |(start, noise)| {
        let (message, mut news) = ([start, noise].concat(), Vec::new());
        let _ = messages::read(&message, &mut World::default(), &mut news);
        assert!(news.len() <= message.len());
    });
}

#[test]
fn reliable_messages_arrive_once_and_in_order_over_a_bad_line() {
    for_all(200, vec(0..3usize, 0..60), |copies| {
        let (mut sender, mut receiver, mut arrived) = (Channel::default(), Channel::default(), Vec::new());
        (0..5).for_each(|number| sender.send_reliably(vec![number]));
        let mut copies = copies.into_iter();
        let mut line = |packets: Vec<Vec<u8>>| -> Vec<_> {
            packets.into_iter().flat_map(|packet| vec![packet; copies.next().unwrap_or(1)]).collect()
        };
        let start = Instant::now();
        for second in 0..70 {
            sender.keep_up(start + Duration::from_secs(second));
            arrived.extend(
                line(std::mem::take(&mut sender.outgoing)).iter().filter_map(|p| receiver.receive(p)),
            );
            line(std::mem::take(&mut receiver.outgoing))
                .iter()
                .for_each(|packet| drop(sender.receive(packet)));
        }
        assert!(arrived.concat() == [0, 1, 2, 3, 4] && sender.is_idle());
    });
}

#[test]
fn pieces_are_joined_and_a_late_frame_is_dropped() {
    let mut channel = Channel::default();
    let packets = [(DATA, 0), (DATA, 0), (DATA | LAST_PIECE, 1), (UNRELIABLE, 5), (UNRELIABLE, 4)];
    let arrived = packets.map(|(flags, number)| channel.receive(&packet_of(flags, number, &[number as u8])));
    assert_eq!(arrived, [None, None, Some(vec![0, 1]), Some(vec![5]), None]);
    assert_eq!(channel.outgoing, [0, 0, 1].map(|number| packet_of(ACKNOWLEDGEMENT, number, &[])));
}
