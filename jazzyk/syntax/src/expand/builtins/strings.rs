//! `len`, `index`, `substr` and `translit`. As in GNU M4, they count bytes.

use super::Outcome;
use super::numbers::integer_argument;
use crate::expand::Expander;
use crate::expand::call::Invocation;
use crate::text::Text;

pub(super) fn len(_: &mut Expander, call: &mut Invocation) -> Outcome {
    Ok(call.computed(call.bytes(0).len().to_string()))
}

pub(super) fn index(_: &mut Expander, call: &mut Invocation) -> Outcome {
    // One character for each byte lets the standard library's linear search do the work.
    let [text, wanted] =
        [0, 1].map(|index| call.bytes(index).iter().map(|&byte| char::from(byte)).collect::<String>());
    let position = text.find(&wanted).map_or(-1, |at| text[..at].chars().count() as i64);
    Ok(call.computed(position.to_string()))
}

pub(super) fn substr(m4: &mut Expander, call: &mut Invocation) -> Outcome {
    let text = call.take(0);
    let start = integer_argument(m4, call, 1, 0).and_then(|start| usize::try_from(start).ok());
    let length = integer_argument(m4, call, 2, i32::MAX).and_then(|length| usize::try_from(length).ok());
    Ok(match start.zip(length) {
        Some((start, length)) if start < text.len() => text.slice(start..text.len().min(start + length)),
        _ => Text::default(),
    })
}

pub(super) fn translit(m4: &mut Expander, call: &mut Invocation) -> Outcome {
    // The outer `None` keeps a byte, and the inner one deletes it.
    let mut changes: [Option<Option<u8>>; 256] = [None; 256];
    let mut to = with_ranges(call.bytes(2));
    for from in with_ranges(call.bytes(1)) {
        changes[usize::from(from)].get_or_insert(to.next());
        m4.spend(1)?;
    }
    let changed = call.bytes(0).iter().filter_map(|&byte| changes[usize::from(byte)].unwrap_or(Some(byte)));
    Ok(call.computed(changed.collect::<Vec<u8>>()))
}

/// Spells out `a-d` and `d-a`. A dash at either end is itself.
fn with_ranges(set: &[u8]) -> impl Iterator<Item = u8> {
    let mut rest = set;
    let mut current: Option<u8> = None;
    let mut target = 0;
    std::iter::from_fn(move || {
        loop {
            match (current, rest) {
                (Some(byte), _) if byte != target => {
                    current = Some(if byte < target { byte + 1 } else { byte - 1 })
                }
                (Some(_), [b'-', end, after @ ..]) => {
                    (target, rest) = (*end, after);
                    continue;
                }
                (_, [byte, after @ ..]) => (current, target, rest) = (Some(*byte), *byte, after),
                (_, []) => return None,
            }
            return current;
        }
    })
}
