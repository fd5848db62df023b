//! The wire: any messages, cut into packets anywhere, come out as they went in.

use jazzyk_sdk::{Map, Value};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::frames::{Content, Frames};
use crate::tokens::{Kind, tokens};
use crate::{literal, reply};

#[derive(Clone, Debug, PartialEq)]
enum Said {
    Value(Value),
    Note(String),
    Error(String),
}

/// Text with much of what means something on the wire.
const TRICKY: &str = r#"(BIN 3 |\[1:a\] |[\]\["\\\n\t,;*!é a]){0,8}"#;

/// A value, and the way that a 1.x server writes it.
fn value() -> impl Strategy<Value = (Value, Vec<u8>)> {
    let string = (TRICKY, any::<bool>()).prop_map(|(text, escapes_lines)| {
        let escape = |byte: u8| match byte {
            b'\n' if !escapes_lines => vec![byte],
            _ => byte.escape_ascii().collect(),
        };
        let written = [vec![b'"'], text.bytes().flat_map(escape).collect(), vec![b'"']].concat();
        (text.into(), written)
    });
    let binary = prop_oneof![vec(any::<u8>(), 0..40), TRICKY.prop_map(String::into_bytes)].prop_map(|data| {
        let written = [format!("BIN {} rgb 60 1\n", data.len()).as_bytes(), &data].concat();
        let header = Value::list(["rgb".into(), 60.into(), 1.into()]);
        (Value::Map(Map::from_iter([("header", header), ("data", Value::Bytes(data.into()))])), written)
    });
    let integer = any::<i64>().prop_map(|number| (number.into(), number.to_string().into_bytes()));
    let float = any::<i32>().prop_map(|it| f64::from(it) / 64.0);
    let float = float.prop_map(|number| (number.into(), format!("{number:.6}").into_bytes()));
    prop_oneof![string, binary, integer, float].prop_recursive(3, 12, 4, |inner| {
        (vec(inner, 0..4), prop_oneof![Just(","), Just(", ")]).prop_map(|(items, comma)| {
            let (values, written): (Vec<_>, Vec<_>) = items.into_iter().unzip();
            (Value::list(values), [b"[", &written.join(comma.as_bytes())[..], b"]"].concat())
        })
    })
}

fn message() -> impl Strategy<Value = ((String, Said), Vec<u8>)> {
    const LINE: &str = r#"(BIN 3 raw|["\[a]){0,6}"#;
    let content = prop_oneof![
        4 => value().prop_map(|(value, written)| (Said::Value(value), written)),
        1 => LINE.prop_map(|line| (Said::Note(line.clone()), format!("*** {line}").into_bytes())),
        1 => LINE.prop_map(|line| (Said::Error(line.clone()), format!("!!! {line}").into_bytes())),
    ];
    ("[a-z]{0,5}", content, 0..3_usize).prop_map(|(tag, (said, written), end)| {
        let prefix = if tag.is_empty() { "[00000042] ".into() } else { format!("[00000042:{tag}] ") };
        // Only a binary may lack its line end.
        let end = ["\n", "\r\n", if written.starts_with(b"BIN") { "" } else { "\n" }][end];
        ((tag, said), [prefix.as_bytes(), &written, end.as_bytes()].concat())
    })
}

fn hear<'a>(
    packets: impl IntoIterator<Item = &'a [u8]>,
    limit: usize,
) -> Result<Vec<(String, Said)>, String> {
    let (mut frames, mut heard) = (Frames::new(limit), Vec::new());
    for mut packet in packets {
        while let Some(message) = frames.next(&mut packet).map_err(|fault| fault.deed)? {
            let said = match message.content {
                Content::Value(text) => Said::Value(reply::read(&text, 5)?),
                Content::Note(text) => Said::Note(text),
                Content::Error(text) => Said::Error(text),
            };
            heard.push((message.tag, said));
        }
    }
    Ok(heard)
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(54000), failure_persistence: None, ..Config::default() })]

    #[test]
    fn messages_survive_any_cut_into_packets(messages in vec(message(), 1..5)) {
        let (expected, written): (Vec<_>, Vec<_>) = messages.into_iter().unzip();
        let bytes = written.concat();
        for cut in 0..bytes.len() {
            prop_assert_eq!(&hear([&bytes[..cut], &bytes[cut..]], 9999).unwrap(), &expected);
            prop_assert_eq!(&hear(bytes.chunks(cut + 1), 9999).unwrap(), &expected);
        }
    }

    #[test]
    fn damaged_messages_fare_the_same_in_any_packets(
        messages in vec(message(), 1..4), place in any::<prop::sample::Index>(), byte in any::<u8>(),
    ) {
        let mut bytes: Vec<u8> = messages.into_iter().flat_map(|(_, written)| written).collect();
        *place.get_mut(&mut bytes) = byte;
        prop_assert_eq!(hear(bytes.chunks(1), 150), hear([&bytes[..]], 150));
    }

    #[test]
    fn any_text_is_written_as_one_string_that_means_it(text in prop_oneof![TRICKY, "[^\0]{0,12}"]) {
        let mut code = String::new();
        prop_assert!(literal::write(&text.as_str().into(), &mut code).is_ok());
        prop_assert_eq!(tokens(&code).unwrap().iter().map(|it| it.kind).collect::<Vec<_>>(), [Kind::String]);
        prop_assert_eq!(code.matches('"').count(), 2);
        prop_assert_eq!(reply::read(code.as_bytes(), 0), Ok(text.into()));
    }
}

#[test]
fn objects_words_and_strings_that_are_not_utf8_are_read() {
    let object = Map::from_iter([("val", Value::list([1.5.into()])), ("on", true.into())]);
    assert_eq!(reply::read(b"OBJ [val:[1.500000],on:true]", 2), Ok(Value::Map(object)));
    assert_eq!(
        reply::read(b"[-inf, nil]", 1),
        Ok(Value::list([f64::NEG_INFINITY.into(), Value::symbol("nil")]))
    );
    assert_eq!(reply::read(br#""\xe9\101""#, 0), Ok(Value::Bytes(vec![0xe9, b'A'].into())));
}

#[test]
fn what_is_too_big_too_deep_or_not_urbi_is_refused() {
    let refusal = |text: &str| hear([text.as_bytes()], 50).unwrap_err();
    assert!(refusal("[1:a] BIN 99999999999 jpeg\n").contains("more than 50 bytes"));
    assert!(refusal(&format!("[1:a] \"{}", "x".repeat(60))).contains("more than 50 bytes"));
    assert!(refusal("[1:a] [[[[[[1]]]]]]\n").contains("--max-nesting"));
    assert!(refusal("HTTP/1.1 400 Bad Request\r\n").contains("`HTTP/1.1 400 Bad Request`, which is no URBI"));
    assert!(refusal("[\"see\", 1]\n").contains("no URBI message"));
    assert!(refusal("[1:a] BIN many\n").contains("no URBI message"));
    assert!(refusal("[1:a] [1,,2]\n").contains("no URBI value"));
}

#[test]
fn further_lines_of_an_error_are_passed_over() {
    let heard = hear([&b"[1:a] !!! oops\n  called from f\n\0[2:b] 7\n"[..]], 50).unwrap();
    assert_eq!(heard, [("a".into(), Said::Error("oops".into())), ("b".into(), Said::Value(7.into()))]);
}
