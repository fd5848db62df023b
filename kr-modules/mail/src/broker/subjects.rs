//! The names under which a team's mail is kept at the broker.

use foldhash::HashMap;
use jazzyk_sdk::{Team, Value};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'_').remove(b'-');

pub struct Subjects {
    pub stream: String,
    /// What all the team's subjects start with.
    pub prefix: String,
    /// What this process takes: a role that runs here as a whole needs one filter.
    pub filters: Vec<String>,
}

impl Subjects {
    pub fn new(team: &Team<'_>) -> Subjects {
        let name = escaped(team.name);
        let mut subjects = Subjects {
            stream: format!("jazzyk_{name}"),
            prefix: format!("jazzyk.{name}."),
            filters: Vec::new(),
        };
        let role = |subject: &str| Some(format!("{}*", subject.strip_suffix(subject.split('.').nth(3)?)?));
        let members: Vec<_> = team.members.iter().map(|it| (subjects.of(it.name), it.is_here)).collect();
        let mut is_whole = HashMap::default();
        for (subject, is_here) in &members {
            *is_whole.entry(role(subject)).or_insert(true) &= is_here;
        }
        let here = members.into_iter().filter(|(_, is_here)| *is_here);
        let filter = |(subject, _): (String, _)| {
            role(&subject).filter(|it| is_whole[&Some(it.clone())]).unwrap_or(subject)
        };
        subjects.filters = here.map(filter).collect();
        subjects.filters.sort_unstable();
        subjects.filters.dedup();
        subjects
    }

    /// `node(3)` is `jazzyk.TEAM.node.3`.
    pub fn of(&self, name: &Value) -> String {
        let (role, arguments) = match name {
            Value::Term(term) => (term.name.to_string(), &*term.arguments),
            other => (other.to_string(), &[][..]),
        };
        let rest = arguments.iter().map(|argument| format!(".{}", escaped(&argument.to_string())));
        format!("{}{}{}", self.prefix, escaped(&role), rest.collect::<String>())
    }

    /// The name that a subject spells.
    pub fn name(&self, subject: &str) -> Value {
        let tokens = subject.strip_prefix(&self.prefix).unwrap_or(subject).split('.');
        let mut tokens =
            tokens.map(|token| percent_decode_str(&token.replace('~', "%")).decode_utf8_lossy().into_owned());
        let role = tokens.next().unwrap_or_default();
        Value::term(role, tokens.map(|token| token.parse().map_or_else(|_| Value::symbol(token), Value::Int)))
    }
}

/// With `~` for `%`: nats-server 2.9 takes a stream's name for a format string, and then sends broken lines.
fn escaped(text: &str) -> String {
    utf8_percent_encode(text, ESCAPED).to_string().replace('%', "~")
}

/// Whether some subject passes both filters.
pub fn overlap(a: &str, b: &str) -> bool {
    let (mut a, mut b) = (a.split('.'), b.split('.'));
    loop {
        match (a.next(), b.next()) {
            (None, None) | (Some(">"), Some(_)) | (Some(_), Some(">")) => return true,
            (Some(a), Some(b)) if a == b || a == "*" || b == "*" => {}
            _ => return false,
        }
    }
}

#[cfg(test)]
mod tests {
    use jazzyk_sdk::Member;

    use super::*;

    #[test]
    fn a_whole_role_takes_one_filter_and_names_come_back() {
        let counted = |role, index| Value::term(role, [Value::Int(index)]);
        let names = [counted("a", 0), counted("a", 1), counted("b", 0), counted("b", 1), Value::symbol("c'")];
        let members: Vec<_> =
            names.iter().map(|name| Member { name, is_here: *name != names[2], takes_part: true }).collect();
        let subjects = Subjects::new(&Team::new("my team.2", &members, false));
        assert_eq!(subjects.stream, "jazzyk_my~20team~2E2");
        assert_eq!(subjects.filters, ["a.*", "b.1", "c~27"].map(|end| format!("jazzyk.my~20team~2E2.{end}")));
        assert!(names.iter().all(|name| subjects.name(&subjects.of(name)) == *name));
    }

    #[test]
    fn filters_overlap_where_a_subject_passes_both() {
        for (a, b, expected) in [
            ("t.a.*", "t.a.1", true),
            ("t.>", "t.a.1", true),
            ("t.a", "t.a.*", false),
            ("t.a.1", "t.a.2", false),
        ] {
            assert_eq!((overlap(a, b), overlap(b, a)), (expected, expected), "{a} {b}");
        }
    }
}
