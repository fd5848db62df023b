//! Whole numbers as arguments, and `incr` and `decr`.

use super::Outcome;
use crate::expand::call::Invocation;
use crate::expand::{Expander, is_space, shown};
use crate::text::Text;

/// The decimal number at the start of `bytes`, held to 64 bits, and what is left after it.
pub(super) fn leading_integer(bytes: &[u8]) -> (i64, &[u8]) {
    let blanks = bytes.iter().take_while(|&&byte| is_space(byte)).count();
    let (sign, unsigned) = match &bytes[blanks..] {
        [b'-', rest @ ..] => (-1, rest),
        [b'+', rest @ ..] => (1, rest),
        rest => (1, rest),
    };
    let (digits, rest) = unsigned.split_at(unsigned.iter().take_while(|byte| byte.is_ascii_digit()).count());
    let add =
        |value: i64, digit: &u8| value.saturating_mul(10).saturating_add(sign * i64::from(digit - b'0'));
    (digits.iter().fold(0, add), if digits.is_empty() { bytes } else { rest })
}

/// `None`, with a warning, where the argument is there but is no number.
pub(super) fn integer_argument(
    m4: &mut Expander,
    call: &Invocation,
    index: usize,
    missing: i32,
) -> Option<i32> {
    if index >= call.arguments.len() {
        return Some(missing);
    }
    let bytes = call.bytes(index);
    let (value, rest) = leading_integer(bytes);
    if !rest.is_empty() {
        m4.warn(&call.site, format!("{} needs a whole number, not {}", shown(&call.name), shown(bytes)));
        return None;
    }
    if bytes.is_empty() {
        m4.warn(&call.site, format!("{} takes this empty argument as 0", shown(&call.name)));
    }
    Some(value as i32)
}

pub(super) fn incr(m4: &mut Expander, call: &mut Invocation) -> Outcome {
    Ok(plus(m4, call, 1))
}

pub(super) fn decr(m4: &mut Expander, call: &mut Invocation) -> Outcome {
    Ok(plus(m4, call, -1))
}

fn plus(m4: &mut Expander, call: &Invocation, step: i32) -> Text {
    let number = integer_argument(m4, call, 0, 0);
    number.map(|number| call.computed(number.wrapping_add(step).to_string())).unwrap_or_default()
}
