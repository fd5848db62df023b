//! `regexp` and `patsubst`, whose patterns are in the syntax of Emacs and match bytes.

use std::fmt::Write;
use std::ops::Range;
use std::rc::Rc;

use fancy_regex::{BytesMode, Regex, RegexBuilder};
use foldhash::HashMap;

use super::Outcome;
use crate::expand::call::Invocation;
use crate::expand::{Expander, Stop, shown};
use crate::text::Text;

/// Compiled patterns, for a loop uses the same few again and again.
#[derive(Default)]
pub(in crate::expand) struct Patterns {
    compiled: HashMap<Vec<u8>, Rc<Regex>>,
}

/// The bytes that each group matched; group 0 is the whole match.
type Groups = Vec<Option<Range<usize>>>;

pub(super) fn regexp(m4: &mut Expander, call: &mut Invocation) -> Outcome {
    let mut result = Text::default();
    let Some(regex) = compile(m4, call)? else { return Ok(result) };
    let found = search(m4, call, &regex, 0)?;
    if call.arguments.len() < 3 {
        return Ok(call.computed(found.map_or(-1, |(whole, _)| whole.start as i64).to_string()));
    }
    if let Some((_, groups)) = found {
        append_replacement(m4, call, &groups, &mut result)?;
    }
    Ok(result)
}

pub(super) fn patsubst(m4: &mut Expander, call: &mut Invocation) -> Outcome {
    let mut result = Text::default();
    let Some(regex) = compile(m4, call)? else { return Ok(result) };
    let text = &call.arguments[0].text;
    let (mut copied, mut from) = (0, 0);
    while from <= text.len()
        && let Some((whole, groups)) = search(m4, call, &regex, from)?
    {
        result.append_range(text, copied..whole.start);
        append_replacement(m4, call, &groups, &mut result)?;
        copied = whole.end;
        from = whole.end + usize::from(whole.is_empty());
    }
    result.append_range(text, copied..text.len());
    Ok(result)
}

fn search(
    m4: &mut Expander,
    call: &Invocation,
    regex: &Regex,
    from: usize,
) -> Result<Option<(Range<usize>, Groups)>, Stop> {
    // One search may backtrack for a long while.
    m4.spend(512)?;
    let Ok(captures) = regex.captures_from_pos(call.bytes(0), from) else {
        let message = format!("the pattern {} has too many ways to match this text", shown(call.bytes(1)));
        return Err(m4.stop(&call.site, message, "avoid a repetition inside a repetition"));
    };
    Ok(captures.and_then(|captures| {
        let groups: Groups =
            captures.iter().map(|group| group.map(|group| group.start()..group.end())).collect();
        Some((groups.first()?.clone()?, groups))
    }))
}

fn append_replacement(
    m4: &mut Expander,
    call: &Invocation,
    groups: &Groups,
    to: &mut Text,
) -> Result<(), Stop> {
    let Some(replacement) = call.arguments.get(2).map(|argument| &argument.text) else { return Ok(()) };
    let bytes = replacement.bytes();
    let mut copied = 0;
    while let Some(distance) = bytes[copied..].iter().position(|&byte| byte == b'\\') {
        let escaped = copied + distance + 1;
        to.append_range(replacement, copied..escaped - 1);
        copied = bytes.len().min(escaped + 1);
        match bytes.get(escaped) {
            None => m4.warn(&call.site, "the `\\` that ends this replacement is ignored"),
            Some(&name @ (b'&' | b'0'..=b'9')) => match groups.get(usize::from(name.saturating_sub(b'0'))) {
                Some(group) => to.append_range(&call.arguments[0].text, group.clone().unwrap_or_default()),
                None => m4.warn(&call.site, format!("the pattern has no group {}", char::from(name))),
            },
            Some(_) => to.append_range(replacement, escaped..copied),
        }
        m4.make_room(to.len(), &call.site)?;
    }
    to.append_range(replacement, copied..bytes.len());
    m4.make_room(to.len(), &call.site)
}

/// `None`, with a warning, for a bad pattern.
fn compile(m4: &mut Expander, call: &Invocation) -> Result<Option<Rc<Regex>>, Stop> {
    const MOST_KEPT: usize = 64;
    const MOST_BACKTRACKING: usize = 20_000_000;
    let pattern = call.bytes(1);
    if let Some(regex) = m4.patterns.compiled.get(pattern) {
        return Ok(Some(Rc::clone(regex)));
    }
    let built = translate(pattern).and_then(|Translation { text, has_choices, .. }| {
        RegexBuilder::new(&text)
            .bytes_mode(BytesMode::Ascii)
            .leftmost_longest(has_choices)
            .backtrack_limit(MOST_BACKTRACKING)
            .build()
            .map_err(|_| "it is too large or too deeply nested")
    });
    m4.check_time()?;
    match built {
        Ok(regex) => {
            if m4.patterns.compiled.len() == MOST_KEPT {
                m4.patterns.compiled.clear();
            }
            let regex = Rc::new(regex);
            m4.patterns.compiled.insert(pattern.to_vec(), Rc::clone(&regex));
            Ok(Some(regex))
        }
        Err(cause) => {
            m4.warn(&call.site, format!("{} is not a pattern: {cause}", shown(pattern)));
            Ok(None)
        }
    }
}

/// A pattern in the syntax of `fancy_regex`.
#[derive(Default)]
struct Translation {
    text: String,
    /// The first match found may not be the longest, which is the one that GNU M4 takes.
    has_choices: bool,
    /// Where it is false, `*`, `+` and `?` are plain characters.
    can_repeat: bool,
}

impl Translation {
    fn atom(&mut self, text: &str) {
        self.can_repeat = true;
        self.text += text;
    }

    fn unrepeatable(&mut self, text: &str) {
        self.can_repeat = false;
        self.text += text;
    }

    fn set(&mut self, holds: impl Fn(u8) -> bool) {
        let mut class = String::new();
        let members: Vec<u8> = (0..=u8::MAX).filter(|&byte| holds(byte)).collect();
        for run in members.chunk_by(|&a, &b| a + 1 == b) {
            let _ = write!(class, "\\x{:02X}-\\x{:02X}", run[0], run[run.len() - 1]);
        }
        self.atom(&if class.is_empty() { "(?:a(?<!a))".to_owned() } else { format!("[{class}]") });
    }
}

fn translate(pattern: &[u8]) -> Result<Translation, &'static str> {
    let mut to = Translation::default();
    let mut open_groups = Vec::new();
    let mut closed_groups = Vec::new();
    let mut starts_branch = true;
    let mut rest = pattern;
    while let Some(&byte) = rest.split_off_first() {
        let was_at_start = std::mem::take(&mut starts_branch);
        match byte {
            b'^' if was_at_start => to.unrepeatable("(?m:^)"),
            b'$' if matches!(rest, [] | [b'\\', b')' | b'|', ..]) => to.unrepeatable("(?m:$)"),
            b'*' | b'+' | b'?' if to.can_repeat => {
                // `a+?` is `(a+)?`, and any other mix of these is `a*`.
                let more = rest.iter().take_while(|next| matches!(next, b'*' | b'+' | b'?')).count();
                let is_mixed = rest[..more].iter().any(|&next| next != byte);
                rest = &rest[more..];
                to.has_choices |= to.text.ends_with(')') || byte == b'?';
                to.text.push(if is_mixed { '*' } else { char::from(byte) });
            }
            b'.' => to.set(|byte| byte != b'\n'),
            b'[' => {
                let members = read_set(&mut rest).ok_or("a `[` is never closed")?;
                to.set(|byte| members[usize::from(byte)]);
            }
            b'\\' => match *rest.split_off_first().ok_or("it ends in a `\\`")? {
                b'(' => {
                    open_groups.push(open_groups.len() + closed_groups.len() + 1);
                    to.unrepeatable("(");
                    starts_branch = true;
                }
                b')' => {
                    closed_groups.push(open_groups.pop().ok_or("a `\\)` has no `\\(`")?);
                    to.atom(")");
                }
                b'|' => {
                    to.unrepeatable("|");
                    (to.has_choices, starts_branch) = (true, true);
                }
                digit @ b'1'..=b'9' if closed_groups.contains(&usize::from(digit - b'0')) => {
                    to.atom(&format!("(?:\\{})", char::from(digit)));
                }
                b'1'..=b'9' => return Err("it refers back to a group that is not there"),
                class @ (b'w' | b'W' | b's' | b'S') => to.atom(&format!("\\{}", char::from(class))),
                b'<' => to.unrepeatable(r"(?<!\w)(?=\w)"),
                b'>' => to.unrepeatable(r"(?<=\w)(?!\w)"),
                b'b' => to.unrepeatable(r"(?:(?<!\w)(?=\w)|(?<=\w)(?!\w))"),
                b'B' => to.unrepeatable(r"(?:(?<=\w)(?=\w)|(?<!\w)(?!\w))"),
                b'`' => to.unrepeatable(r"\A"),
                b'\'' => to.unrepeatable(r"\z"),
                other => to.set(|byte| byte == other),
            },
            other => to.set(|byte| byte == other),
        }
    }
    if open_groups.is_empty() { Ok(to) } else { Err("a `\\(` is never closed") }
}

/// What follows a `[`. A `]` at the start and a `-` at either end are members, and so is `\`.
fn read_set(rest: &mut &[u8]) -> Option<[bool; 256]> {
    let is_negated = rest.first() == Some(&b'^');
    let inside = &rest[usize::from(is_negated)..];
    let length = 1 + inside.iter().skip(1).position(|&byte| byte == b']')?;
    *rest = &inside[length + 1..];
    let mut members = [is_negated; 256];
    let mut left = &inside[..length];
    while let [low, b'-', high, after @ ..] | [low @ high, after @ ..] = left {
        (*low..=*high).for_each(|byte| members[usize::from(byte)] = !is_negated);
        left = after;
    }
    Some(members)
}
