//! The built-ins that steer the input and the output.

use super::numbers::integer_argument;
use super::{Outcome, world};
use crate::expand::call::Invocation;
use crate::expand::delimiters::{Delimiters, Pair};
use crate::expand::{Expander, Stop};
use crate::text::Text;
use crate::{Diagnostic, Place};

pub(super) fn ifelse(m4: &mut Expander, call: &mut Invocation) -> Outcome {
    let count = call.arguments.len();
    if count == 2 {
        m4.warn(&call.site, "`ifelse` needs at least 3 arguments, or just one as a comment");
    } else if count % 3 == 2 {
        m4.warn(&call.site, "`ifelse` ignores its last argument; quote any comma that is text");
    }
    if count < 3 {
        return Ok(Text::default());
    }
    let matching =
        (0..count / 3).map(|case| case * 3).find(|&first| call.bytes(first) == call.bytes(first + 1));
    Ok(call.take(matching.map_or(count / 3 * 3, |first| first + 2)))
}

pub(super) fn shift(m4: &mut Expander, call: &mut Invocation) -> Outcome {
    let mut rest = Text::default();
    m4.append_list(&mut rest, call.texts().skip(1), true, &call.computed_origin())?;
    Ok(rest)
}

pub(super) fn dnl(m4: &mut Expander, _: &mut Invocation) -> Outcome {
    let line_end = m4.look().run_end(0, |byte| byte != b'\n');
    m4.input.skip(line_end + 1);
    Ok(Text::default())
}

pub(super) fn changequote(m4: &mut Expander, call: &mut Invocation) -> Outcome {
    m4.delimiters.quotes = match (call.arguments.len(), call.bytes(0), call.bytes(1)) {
        (0, ..) => Delimiters::default().quotes,
        (1, open, _) | (_, open @ [_, ..], []) => Pair::new(open, b"'"),
        (_, open, close) => Pair::new(open, close),
    };
    Ok(Text::default())
}

pub(super) fn changecom(m4: &mut Expander, call: &mut Invocation) -> Outcome {
    let close = if call.bytes(1).is_empty() { b"\n" } else { call.bytes(1) };
    m4.delimiters.comments = Some(Pair::new(call.bytes(0), close));
    Ok(Text::default())
}

pub(super) fn divert(m4: &mut Expander, call: &mut Invocation) -> Outcome {
    if let Some(number) = integer_argument(m4, call, 0, 0) {
        m4.output.divert(number);
    }
    Ok(Text::default())
}

pub(super) fn divnum(m4: &mut Expander, call: &mut Invocation) -> Outcome {
    Ok(call.computed(m4.output.number().to_string()))
}

pub(super) fn undivert(m4: &mut Expander, call: &mut Invocation) -> Outcome {
    if call.arguments.is_empty() {
        m4.output.undivert_all();
    }
    for argument in call.texts().filter(|argument| !argument.is_empty()) {
        match String::from_utf8_lossy(argument.bytes()).parse() {
            Ok(number) => m4.output.undivert(number),
            Err(_) => world::copy_file(m4, call, argument)?,
        }
    }
    Ok(Text::default())
}

pub(super) fn m4wrap(m4: &mut Expander, call: &mut Invocation) -> Outcome {
    let text = joined_by_spaces(call);
    if !text.is_empty() {
        m4.held_bytes += text.len() + size_of::<Text>();
        m4.wrapped.push((text, call.home));
    }
    Ok(Text::default())
}

pub(super) fn joined_by_spaces(call: &Invocation) -> Text {
    let mut joined = Text::default();
    for (index, text) in call.texts().enumerate() {
        if index > 0 {
            joined.push(b" ", &call.computed_origin());
        }
        joined.append(text);
    }
    joined
}

/// Blames the call of the macro whose body holds it.
pub(super) fn fatal(m4: &mut Expander, call: &mut Invocation) -> Outcome {
    let words: Vec<_> = call.texts().map(|text| String::from_utf8_lossy(text.bytes()).into_owned()).collect();
    let caller = call.site.call.as_ref().filter(|caller| caller.name.is_some());
    let error = Diagnostic { help: words.get(1).cloned(), ..Diagnostic::error(Place::Nowhere, &words[0]) };
    m4.report_at(caller.map_or(&call.site, |caller| &caller.site), error);
    Err(Stop)
}

pub(super) fn m4exit(m4: &mut Expander, call: &mut Invocation) -> Outcome {
    let status = integer_argument(m4, call, 0, 0).unwrap_or(1);
    if status != 0 {
        m4.fail(&call.site, format!("`m4exit` stopped the expansion with status {status}"))?;
    }
    Err(Stop)
}
