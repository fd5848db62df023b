//! `format`: C's `printf`.

use super::numbers::leading_integer;
use super::{Outcome, float};
use crate::expand::call::Invocation;
use crate::expand::{Expander, shown};

#[derive(Default)]
struct Specifier {
    flags: Vec<u8>,
    width: usize,
    precision: Option<usize>,
    /// How wide a whole number is.
    bits: u32,
    conversion: u8,
}

impl Specifier {
    fn has(&self, flag: u8) -> bool {
        self.flags.contains(&flag)
    }

    /// C leaves the other combinations undefined.
    fn is_valid(&self) -> bool {
        let is = |conversions: &[u8]| conversions.contains(&self.conversion);
        let flag_fits = |flag: &u8| match flag {
            b'\'' => is(b"difFgGu"),
            b'+' | b' ' => !is(b"cosuxX"),
            b'0' => !is(b"cs"),
            b'#' => !is(b"cdisu"),
            _ => true,
        };
        is(b"aAcdeEfFgGiosuxX")
            && self.flags.iter().all(flag_fits)
            && !(is(b"c") && self.precision.is_some())
            && (self.bits == 32 || is(b"diouxX") || (self.bits == 64 && !is(b"cs")))
    }

    fn sign(&self, is_negative: bool) -> &'static str {
        match is_negative {
            true => "-",
            false if self.has(b'+') => "+",
            false if self.has(b' ') => " ",
            false => "",
        }
    }

    /// Zeros, where they are allowed and asked for, go between the prefix and the body.
    fn padded(&self, prefix: &str, body: &[u8], allows_zeros: bool) -> Vec<u8> {
        let missing = self.width.saturating_sub(prefix.len() + body.len());
        let mut field = if self.has(b'-') {
            [prefix.as_bytes(), body, &vec![b' '; missing]].concat()
        } else if self.has(b'0') && allows_zeros {
            [prefix.as_bytes(), &vec![b'0'; missing], body].concat()
        } else {
            [&vec![b' '; missing], prefix.as_bytes(), body].concat()
        };
        if self.conversion.is_ascii_uppercase() {
            field.make_ascii_uppercase();
        }
        field
    }

    fn integer(&self, value: i64) -> Vec<u8> {
        let unused = 64 - self.bits;
        let (signed, unsigned) = (value << unused >> unused, (value as u64) << unused >> unused);
        let (prefix, digits) = match self.conversion {
            b'd' | b'i' => (self.sign(signed < 0), signed.unsigned_abs().to_string()),
            b'o' => ("", format!("{unsigned:o}")),
            b'u' => ("", unsigned.to_string()),
            _ => (if self.has(b'#') && unsigned != 0 { "0x" } else { "" }, format!("{unsigned:x}")),
        };
        let digits = digits.trim_start_matches('0');
        let marks_octal = self.conversion == b'o' && self.has(b'#');
        let zeros = self.precision.unwrap_or(1).saturating_sub(digits.len()).max(usize::from(marks_octal));
        self.padded(prefix, ("0".repeat(zeros) + digits).as_bytes(), self.precision.is_none())
    }

    fn float(&self, value: f64) -> Vec<u8> {
        let conversion = self.conversion.to_ascii_lowercase();
        let radix = if conversion == b'a' && value.is_finite() { "0x" } else { "" };
        let body = float::written(value.abs(), conversion, self.precision, self.has(b'#'));
        self.padded(
            &[self.sign(value.is_sign_negative()), radix].concat(),
            body.as_bytes(),
            value.is_finite(),
        )
    }
}

/// The arguments after the template. Those that are missing are empty, or 0.
struct Values<'a> {
    call: &'a Invocation,
    used: usize,
    not_a_number: Option<&'a [u8]>,
}

impl<'a> Values<'a> {
    fn text(&mut self) -> &'a [u8] {
        self.used += 1;
        self.call.bytes(self.used)
    }

    fn number<T>(&mut self, read: fn(&[u8]) -> (T, &[u8])) -> T {
        let text = self.text();
        let (value, rest) = read(text);
        if !rest.is_empty() {
            self.not_a_number = Some(text);
        }
        value
    }
}

pub(super) fn format(m4: &mut Expander, call: &mut Invocation) -> Outcome {
    let mut values = Values { call, used: 0, not_a_number: None };
    let mut template = call.bytes(0);
    let mut result = Vec::new();
    while let Some(percent) = template.iter().position(|&byte| byte == b'%') {
        result.extend_from_slice(&template[..percent]);
        template = &template[percent + 1..];
        if let Some(rest) = template.strip_prefix(b"%") {
            result.push(b'%');
            template = rest;
            continue;
        }
        let specifier = read_specifier(&mut template, &mut values);
        if !specifier.is_valid() {
            m4.warn(&call.site, format!("`format` does not know a specifier in {}", shown(call.bytes(0))));
            continue;
        }
        let digits = specifier.precision.filter(|_| specifier.conversion != b's').unwrap_or(0);
        m4.make_room(result.len() + specifier.width.max(digits), &call.site)?;
        m4.spend(digits)?;
        result.extend(match specifier.conversion {
            b'c' => {
                let mut field = specifier.padded("", &[values.number(leading_integer) as u8], false);
                field.truncate(field.iter().position(|&byte| byte == 0).unwrap_or(field.len()));
                field
            }
            b's' => {
                let text = values.text();
                specifier.padded(
                    "",
                    &text[..text.len().min(specifier.precision.unwrap_or(usize::MAX))],
                    false,
                )
            }
            b'd' | b'i' | b'o' | b'u' | b'x' | b'X' => specifier.integer(values.number(leading_integer)),
            _ => specifier.float(values.number(float::leading)),
        });
    }
    result.extend_from_slice(template);
    if let Some(text) = values.not_a_number {
        m4.warn(&call.site, format!("{} is not the kind of number that `format` needs", shown(text)));
    }
    Ok(call.computed(result))
}

fn read_specifier(template: &mut &[u8], values: &mut Values) -> Specifier {
    let mut specifier = Specifier::default();
    let eat = |template: &mut &[u8], prefix: &[u8]| {
        template.strip_prefix(prefix).map(|rest| *template = rest).is_some()
    };
    let mut amount = |template: &mut &[u8]| {
        if eat(template, b"*") {
            return values.number(leading_integer) as i32;
        }
        let (digits, rest) =
            template.split_at(template.iter().take_while(|byte| byte.is_ascii_digit()).count());
        *template = rest;
        i32::try_from(leading_integer(digits).0).unwrap_or(i32::MAX)
    };
    while let [flag @ (b'\'' | b'+' | b' ' | b'0' | b'#' | b'-'), rest @ ..] = *template {
        specifier.flags.push(*flag);
        *template = rest;
    }
    let width = amount(template);
    specifier.width = width.unsigned_abs() as usize;
    specifier.flags.extend((width < 0).then_some(b'-'));
    if eat(template, b".") {
        specifier.precision = usize::try_from(amount(template)).ok();
    }
    let sizes = [(&b"l"[..], 64), (b"hh", 8), (b"h", 16)];
    specifier.bits =
        sizes.into_iter().find(|(letters, _)| eat(template, letters)).map_or(32, |(_, bits)| bits);
    specifier.conversion = template.split_off_first().copied().unwrap_or(0);
    specifier
}
