//! `eval`: C's integer expressions, in 32 bits that wrap.

use super::Outcome;
use super::numbers::integer_argument;
use crate::expand::call::Invocation;
use crate::expand::{Expander, is_space, shown};
use crate::text::Text;

pub(super) fn eval(m4: &mut Expander, call: &mut Invocation) -> Outcome {
    let radix = if call.bytes(1).is_empty() { Some(10) } else { integer_argument(m4, call, 1, 10) };
    let Some((radix, width)) = radix.zip(integer_argument(m4, call, 2, 1)) else {
        return Ok(Text::default());
    };
    let (Ok(radix @ 1..=36), Ok(width)) = (u32::try_from(radix), usize::try_from(width)) else {
        m4.warn(&call.site, "`eval` needs a radix from 1 to 36 and a width that is not negative");
        return Ok(Text::default());
    };
    let expression = call.bytes(0);
    let limit = m4.limits.nesting;
    let result = if expression.is_empty() {
        m4.warn(&call.site, "`eval` takes this empty argument as 0");
        Ok(0)
    } else {
        Evaluator { rest: expression, levels_left: limit }.whole()
    };
    let cause = match result {
        Ok(value) => {
            let ones = if radix == 1 { value.unsigned_abs() as usize } else { 0 };
            m4.make_room(width.max(ones), &call.site)?;
            return Ok(call.computed(written(value, radix, width)));
        }
        Err(Fault::TooDeep) => {
            let message = format!("this expression is nested more than {limit} deep");
            return Err(m4.stop(&call.site, message, "raise the limit with --max-nesting N"));
        }
        Err(Fault::Assignment) => {
            m4.fail(&call.site, format!("`eval` has no operators that assign, as in {}", shown(expression)))?;
            return Ok(Text::default());
        }
        Err(Fault::Malformed) => "it is not an expression of whole numbers",
        Err(Fault::DivisionByZero) => "it divides by zero",
        Err(Fault::BadPower) => "the power is not a whole number",
    };
    m4.warn(&call.site, format!("`eval` gives nothing for {}: {cause}", shown(expression)));
    Ok(Text::default())
}

fn written(value: i32, radix: u32, width: usize) -> Vec<u8> {
    let mut left = value.unsigned_abs();
    let mut reversed = Vec::new();
    if radix == 1 {
        reversed.resize(left as usize, b'1');
    } else {
        while left > 0 || reversed.is_empty() {
            reversed.push(b"0123456789abcdefghijklmnopqrstuvwxyz"[(left % radix) as usize]);
            left /= radix;
        }
    }
    reversed.resize(reversed.len().max(width), b'0');
    reversed.extend((value < 0).then_some(b'-'));
    reversed.reverse();
    reversed
}

enum Fault {
    Malformed,
    Assignment,
    DivisionByZero,
    BadPower,
    TooDeep,
}

const POWER: u8 = 11;

/// With how tightly each binds. A longer one comes before any that starts it.
const OPERATORS: [(&str, u8); 20] = [
    ("**", POWER),
    ("||", 1),
    ("&&", 2),
    ("==", 6),
    ("!=", 6),
    ("<=", 7),
    (">=", 7),
    ("<<", 8),
    (">>", 8),
    ("|", 3),
    ("^", 4),
    ("&", 5),
    ("=", 6),
    ("<", 7),
    (">", 7),
    ("+", 9),
    ("-", 9),
    ("*", 10),
    ("/", 10),
    ("%", 10),
];

const ASSIGNMENTS: [&str; 12] = ["++", "--", "+=", "-=", "*=", "/=", "%=", "<<=", ">>=", "&=", "^=", "|="];

struct Evaluator<'a> {
    rest: &'a [u8],
    levels_left: usize,
}

impl Evaluator<'_> {
    fn whole(mut self) -> Result<i32, Fault> {
        let value = self.binary(0, true)?;
        if self.rest.is_empty() { Ok(value) } else { Err(Fault::Malformed) }
    }

    fn seek_token(&mut self) -> Result<(), Fault> {
        self.rest = &self.rest[self.rest.iter().take_while(|&&byte| is_space(byte)).count()..];
        let assigns = ASSIGNMENTS.iter().any(|operator| self.rest.starts_with(operator.as_bytes()));
        if assigns { Err(Fault::Assignment) } else { Ok(()) }
    }

    fn eat(&mut self, prefix: &[u8]) -> bool {
        let matches = self.rest.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix));
        if matches {
            self.rest = &self.rest[prefix.len()..];
        }
        matches
    }

    fn deeper(&mut self, loosest: u8, is_needed: bool) -> Result<i32, Fault> {
        self.levels_left = self.levels_left.checked_sub(1).ok_or(Fault::TooDeep)?;
        let value = self.binary(loosest, is_needed);
        self.levels_left += 1;
        value
    }

    /// Where the value is not needed, as after `0 &&`, its arithmetic cannot fail.
    fn binary(&mut self, loosest: u8, is_needed: bool) -> Result<i32, Fault> {
        let mut left = self.unary(is_needed)?;
        loop {
            self.seek_token()?;
            let next = OPERATORS.iter().find(|(operator, _)| self.rest.starts_with(operator.as_bytes()));
            let Some(&(operator, binding)) = next.filter(|(_, binding)| *binding >= loosest) else {
                return Ok(left);
            };
            self.eat(operator.as_bytes());
            let right = match operator {
                "**" => self.deeper(POWER, is_needed),
                "&&" => self.binary(binding + 1, is_needed && left != 0),
                "||" => self.binary(binding + 1, is_needed && left == 0),
                _ => self.binary(binding + 1, is_needed),
            }?;
            left = if is_needed { apply(operator, left, right)? } else { 0 };
        }
    }

    fn unary(&mut self, is_needed: bool) -> Result<i32, Fault> {
        let mut signs = Vec::new();
        self.seek_token()?;
        while let [sign @ (b'+' | b'-' | b'~' | b'!'), rest @ ..] = self.rest {
            signs.push(*sign);
            self.rest = rest;
            self.seek_token()?;
        }
        let operand = if self.eat(b"(") {
            let inner = self.deeper(0, is_needed)?;
            self.eat(b")").then_some(inner)
        } else {
            self.number()
        };
        Ok(signs.iter().rfold(operand.ok_or(Fault::Malformed)?, |value, sign| match sign {
            b'-' => value.wrapping_neg(),
            b'~' => !value,
            b'!' => i32::from(value == 0),
            _ => value,
        }))
    }

    fn number(&mut self) -> Option<i32> {
        self.rest.first().filter(|byte| byte.is_ascii_digit())?;
        let radix = if self.eat(b"0x") {
            16
        } else if self.eat(b"0b") {
            2
        } else if self.eat(b"0r") {
            Some(self.digits(10)).filter(|radix| (1..=36).contains(radix) && self.eat(b":"))?
        } else if self.eat(b"0") {
            8
        } else {
            10
        };
        if radix > 1 {
            return Some(self.digits(radix) as i32);
        }
        while self.eat(b"0") {}
        Some(std::iter::from_fn(|| self.eat(b"1").then_some(())).count() as i32)
    }

    fn digits(&mut self, radix: u32) -> u32 {
        let mut value = 0u32;
        while let Some(digit) = self.rest.first().and_then(|&byte| char::from(byte).to_digit(radix)) {
            value = value.wrapping_mul(radix).wrapping_add(digit);
            self.rest = &self.rest[1..];
        }
        value
    }
}

fn apply(operator: &str, left: i32, right: i32) -> Result<i32, Fault> {
    Ok(match operator {
        "/" | "%" if right == 0 => return Err(Fault::DivisionByZero),
        "**" if right < 0 || (left, right) == (0, 0) => return Err(Fault::BadPower),
        "**" => left.wrapping_pow(right as u32),
        "*" => left.wrapping_mul(right),
        "/" => left.wrapping_div(right),
        "%" => left.wrapping_rem(right),
        "+" => left.wrapping_add(right),
        "-" => left.wrapping_sub(right),
        "<<" => left.wrapping_shl(right as u32),
        ">>" => left.wrapping_shr(right as u32),
        "&" => left & right,
        "^" => left ^ right,
        "|" => left | right,
        "<" => i32::from(left < right),
        "<=" => i32::from(left <= right),
        ">" => i32::from(left > right),
        ">=" => i32::from(left >= right),
        "!=" => i32::from(left != right),
        "&&" => i32::from(left != 0 && right != 0),
        "||" => i32::from(left != 0 || right != 0),
        _ => i32::from(left == right),
    })
}
