//! Letters as JSON.

use jazzyk_program::{parse_json, read_value, write_value};

use crate::letter::{Kind, Letter, is_postmaster, nests_past};

const VERSION: u64 = 1;

#[derive(Debug, PartialEq)]
pub enum Unreadable {
    /// A later release may read it.
    Newer(u64),
    /// What is wrong, after "it".
    Malformed(String),
}

pub fn write(letter: &Letter) -> String {
    let mut json = format!(r#"{{"version":{VERSION},"from":"#);
    write_value(&letter.from, &mut json);
    json.push_str(r#","message":"#);
    write_value(&letter.message, &mut json);
    json + if letter.kind == Kind::Broadcast { r#","broadcast":true}"# } else { "}" }
}

pub fn read(payload: &[u8], max_nesting: usize) -> Result<Letter, Unreadable> {
    let json = parse_json(payload, max_nesting).map_err(Unreadable::Malformed)?;
    match json["version"].as_u64() {
        Some(VERSION) => {}
        Some(version) if version > VERSION => return Err(Unreadable::Newer(version)),
        _ => return Err(Unreadable::Malformed(format!(r#"lacks "version": {VERSION}"#))),
    }
    let field = |key: &str, levels| {
        let value =
            read_value(json.get(key).ok_or_else(|| format!(r#"lacks "{key}""#))?).map_err(|error| {
                format!("holds {}, which is no value; {}", error.cause(), error.fix().unwrap_or_default())
            })?;
        if nests_past(&value, levels) {
            return Err(format!("nests more than {max_nesting} levels deep (--max-nesting)"));
        }
        Ok(value)
    };
    let from = field("from", max_nesting).map_err(Unreadable::Malformed)?;
    let kind = match (is_postmaster(&from), json["broadcast"] == true) {
        (true, _) => Kind::Returned,
        (_, true) => Kind::Broadcast,
        _ => Kind::Addressed,
    };
    let message = field("message", max_nesting + usize::from(kind == Kind::Returned));
    Ok(Letter::new(from.into(), message.map_err(Unreadable::Malformed)?, kind))
}

#[cfg(test)]
mod tests {
    use jazzyk_sdk::Value;

    use super::*;
    use crate::letter::Reason;

    #[test]
    fn version_1_is_fixed_and_each_kind_comes_back() {
        let letter =
            Letter::new(Value::symbol("ann").into(), Value::term("p", ["é\"".into()]), Kind::Broadcast);
        assert_eq!(
            write(&letter),
            r#"{"version":1,"from":{"term":"ann","args":[]},"message":{"term":"p","args":["é\""]},"broadcast":true}"#
        );
        let addressed = Letter { kind: Kind::Addressed, ..letter.clone() };
        for letter in [letter.clone().returned(Value::symbol("bob"), Reason::Full), addressed, letter] {
            assert_eq!(read(write(&letter).as_bytes(), 1), Ok(letter));
        }
    }

    #[test]
    fn what_is_no_letter_is_refused_with_the_cause() {
        assert_eq!(read(br#"{"version":2}"#, 1), Err(Unreadable::Newer(2)));
        for (payload, cause) in [
            ("", "is not JSON"),
            ("[1]", "lacks \"version\""),
            (r#"{"version":1,"from":1}"#, "lacks \"message\""),
            (r#"{"version":1,"from":1,"message":{"x":1}}"#, "write a map as"),
            (r#"{"version":1,"from":1,"message":[[1]]}"#, "nests more than 1 "),
        ] {
            let outcome = read(payload.as_bytes(), 1);
            assert!(
                matches!(&outcome, Err(Unreadable::Malformed(why)) if why.contains(cause)),
                "{outcome:?}"
            );
        }
    }
}
