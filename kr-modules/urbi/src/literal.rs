//! Jazzyk's values as URBI literals.

use std::fmt::Write;

use jazzyk_sdk::Value;

/// URBI's one kind of number is a double.
const LARGEST_EXACT: u64 = 1 << 53;

pub struct Unfit {
    pub what: &'static str,
    pub fix: &'static str,
}

pub fn write(value: &Value, code: &mut String) -> Result<(), Unfit> {
    let unfit = |what, fix| Err(Unfit { what, fix });
    match value {
        Value::Bool(truth) => code.push_str(if *truth { "true" } else { "false" }),
        Value::Int(number) if number.unsigned_abs() > LARGEST_EXACT => {
            return unfit("an integer past 2^53", "send it as a float or as a string");
        }
        Value::Int(number) => write_number(*number as f64, code),
        Value::Float(number) if number.is_nan() => return unfit("NaN", "test for it first"),
        Value::Float(number) => write_number(*number, code),
        Value::String(text) => write_string(text, code)?,
        Value::Term(_) => write_string(&value.to_string(), code)?,
        Value::List(items) => {
            code.push('[');
            for (index, item) in items.iter().enumerate() {
                code.push_str(if index > 0 { "," } else { "" });
                write(item, code)?;
            }
            code.push(']');
        }
        Value::Bytes(_) => return unfit("bytes", "send a list of numbers"),
        Value::Map(_) => return unfit("a map", "send a list, or each field by itself"),
    }
    Ok(())
}

/// Rust writes no exponent and spells infinity `inf`, as URBI needs. Brackets keep `1-X` from making `--`.
fn write_number(number: f64, code: &mut String) {
    let _ = if number.is_sign_negative() { write!(code, "({number})") } else { write!(code, "{number}") };
}

/// A 1.x server finds a command's end by a scan that misreads `\\"`, so escapes are all hexadecimal.
fn write_string(text: &str, code: &mut String) -> Result<(), Unfit> {
    if text.contains('\0') {
        return Err(Unfit { what: "a string with a NUL character", fix: "remove that character" });
    }
    code.push('"');
    for character in text.chars() {
        if character.is_ascii_control() || matches!(character, '"' | '\\') {
            let _ = write!(code, "\\x{:02x}", character as u8);
        } else {
            code.push(character);
        }
    }
    code.push('"');
    Ok(())
}
