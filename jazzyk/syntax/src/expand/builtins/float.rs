//! Floats as C reads and writes them, for `format`.

use crate::expand::is_space;

/// The number at the start of `bytes`, decimal or hexadecimal, and what is left after it.
pub(super) fn leading(bytes: &[u8]) -> (f64, &[u8]) {
    let blanks = bytes.iter().take_while(|&&byte| is_space(byte)).count();
    let (sign, unsigned) = match &bytes[blanks..] {
        [b'-', rest @ ..] => (-1.0, rest),
        [b'+', rest @ ..] => (1.0, rest),
        rest => (1.0, rest),
    };
    let starts = |word: &str| {
        unsigned.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word.as_bytes()))
    };
    let named = [("infinity", f64::INFINITY), ("inf", f64::INFINITY), ("nan", f64::NAN)];
    let found = (named.into_iter().find(|(word, _)| starts(word)).map(|(word, value)| (value, word.len())))
        .or_else(|| {
            starts("0x")
                .then(|| hexadecimal(&unsigned[2..]))
                .flatten()
                .map(|(value, length)| (value, length + 2))
        })
        .or_else(|| {
            let (_, length) = extent(unsigned, u8::is_ascii_digit, b'e')?;
            Some((str::from_utf8(&unsigned[..length]).ok()?.parse().ok()?, length))
        });
    found.map_or((0.0, bytes), |(value, length)| (value.copysign(sign), &unsigned[length..]))
}

/// The length of a number's digits and point, and its length with the exponent.
fn extent(bytes: &[u8], is_digit: fn(&u8) -> bool, exponent_letter: u8) -> Option<(usize, usize)> {
    let run = |from: usize, belongs: fn(&u8) -> bool| {
        from + bytes.iter().skip(from).take_while(|b| belongs(b)).count()
    };
    let whole = run(0, is_digit);
    let mantissa = if bytes.get(whole) == Some(&b'.') { run(whole + 1, is_digit) } else { whole };
    if !bytes[..mantissa].iter().any(is_digit) {
        return None;
    }
    let exponent = mantissa + 1 + usize::from(matches!(bytes.get(mantissa + 1), Some(b'+' | b'-')));
    let end = run(exponent, u8::is_ascii_digit);
    let has_exponent =
        bytes.get(mantissa).is_some_and(|letter| letter.eq_ignore_ascii_case(&exponent_letter));
    Some((mantissa, if has_exponent && end > exponent { end } else { mantissa }))
}

fn hexadecimal(bytes: &[u8]) -> Option<(f64, usize)> {
    let (mantissa, length) = extent(bytes, u8::is_ascii_hexdigit, b'p')?;
    let digits = bytes[..mantissa].iter().filter_map(|&byte| char::from(byte).to_digit(16));
    let value = digits.fold(0.0, |value, digit| value * 16.0 + f64::from(digit));
    let fraction =
        bytes[..mantissa].iter().position(|&byte| byte == b'.').map_or(0, |point| mantissa - point - 1);
    let exponent =
        bytes.get(mantissa + 1..length).map_or(0, |digits| super::numbers::leading_integer(digits).0);
    Some((value * (exponent as f64 - 4.0 * fraction as f64).exp2(), length))
}

/// `value`, which has no sign, as `%a` (with no `0x`), `%e`, `%f` or `%g` writes it.
pub(super) fn written(value: f64, conversion: u8, precision: Option<usize>, keeps_point: bool) -> String {
    if !value.is_finite() {
        return if value.is_nan() { "nan" } else { "inf" }.to_owned();
    }
    let places = precision.unwrap_or(6);
    let (mut digits, exponent) = match conversion {
        b'a' => in_hexadecimal(value, precision),
        b'e' => scientific(value, places),
        b'f' => (fixed(value, places), String::new()),
        _ => {
            let places = places.max(1) - 1;
            let (digits, exponent) = scientific(value, places);
            match exponent[1..].parse::<isize>() {
                Ok(power) if (-4..=places as isize).contains(&power) => {
                    (fixed(value, places.saturating_add_signed(-power)), String::new())
                }
                _ => (digits, exponent),
            }
        }
    };
    match (keeps_point, digits.contains('.')) {
        (true, false) => digits.push('.'),
        (false, true) if conversion == b'g' => {
            digits.truncate(digits.trim_end_matches('0').trim_end_matches('.').len())
        }
        _ => {}
    }
    digits + &exponent
}

/// No float has more decimal places than this, and Rust's formatting has a bound of its own.
const EXACT_PLACES: usize = 1100;

fn fixed(value: f64, places: usize) -> String {
    format!("{value:.*}", places.min(EXACT_PLACES)) + &"0".repeat(places.saturating_sub(EXACT_PLACES))
}

fn scientific(value: f64, places: usize) -> (String, String) {
    let text = format!("{value:.*e}", places.min(EXACT_PLACES));
    let (digits, power) = text.split_once('e').unwrap_or((&text, "0"));
    let digits = digits.to_owned() + &"0".repeat(places.saturating_sub(EXACT_PLACES));
    (digits, format!("e{:+03}", power.parse::<i32>().unwrap_or(0)))
}

fn in_hexadecimal(value: f64, precision: Option<usize>) -> (String, String) {
    const PLACES: usize = 13;
    const FRACTION_BITS: usize = 4 * PLACES;
    let bits = value.to_bits();
    let fraction = bits & ((1 << FRACTION_BITS) - 1);
    let (mantissa, power) = match bits >> FRACTION_BITS {
        0 => (fraction, if fraction == 0 { 0 } else { -1022 }),
        biased => (fraction | 1 << FRACTION_BITS, biased as i64 - 1023),
    };
    let needed = PLACES.saturating_sub(fraction.trailing_zeros() as usize / 4);
    let places = precision.unwrap_or(needed);
    let kept = places.min(PLACES);
    let rounded = (mantissa as f64 / (1u64 << (4 * (PLACES - kept))) as f64).round_ties_even() as u64;
    let mut digits = format!("{rounded:0width$x}", width = kept + 1) + &"0".repeat(places - kept);
    if places > 0 {
        digits.insert(1, '.');
    }
    (digits, format!("p{power:+}"))
}
