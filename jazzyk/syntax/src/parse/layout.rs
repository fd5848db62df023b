//! The warning for `when q then a, b` laid out as if `b` depended on `q`.

use foldhash::HashSet;

use super::lexer::{Kind, Token};
use crate::diagnostic::Report;
use crate::{Diagnostic, Source};

/// The last branch of a `when`, as the indices of the `then` or `else` before it and the separator after.
pub(super) struct Branch {
    pub keyword: usize,
    pub separator: usize,
}

pub(super) fn check(source: &Source, tokens: &[Token], branches: &[Branch], report: &mut Report) {
    let mut warned = HashSet::default();
    for branch in branches {
        if report.has_too_many_warnings() {
            return;
        }
        // A translation's layout is not the user's.
        if source.origin(tokens[branch.separator].span.start).kind.is_translated() {
            continue;
        }
        let is_comma = tokens[branch.separator].kind == Kind::Comma;
        let is_misleading =
            if is_comma { misleads(source, tokens, branch) } else { escapes(source, tokens, branch) };
        if is_misleading != Some(true) {
            continue;
        }
        let separator = source.origin(tokens[branch.separator].span.start);
        if warned.insert((separator.file, separator.offset)) {
            let keyword = &source.text[tokens[branch.keyword].span.range()];
            let (name, help) = if is_comma {
                (
                    "comma",
                    format!(
                        "write `{keyword} {{ a, b }}` to make both depend on the query; \
                 otherwise start this on its own line, indented no further than the `when`"
                    ),
                )
            } else {
                (
                    "semicolon",
                    "put braces around the macro's body or argument that holds the choice".to_owned(),
                )
            };
            let message =
                format!("this runs whatever the query says: the `{keyword}` part ends at the {name}");
            report.add(Diagnostic::warning(tokens[branch.separator + 1].span, message).with_help(help));
        }
    }
}

/// Whether a macro has put `a ; b` after a `then` that was written elsewhere.
fn escapes(source: &Source, tokens: &[Token], branch: &Branch) -> Option<bool> {
    tokens.get(branch.separator + 1).filter(|next| next.kind != Kind::CloseBrace)?;
    let origin = |index: usize| source.origin(tokens[index].span.start);
    let separator = origin(branch.separator);
    if origin(branch.keyword).seen_from(&separator).is_some() {
        return Some(false);
    }
    let [start, next] = [branch.keyword, branch.separator]
        .map(|index| origin(index + 1).seen_from(&separator).map(|it| it.offset));
    Some(start? < separator.offset && separator.offset < next?)
}

/// Judges the text around the comma as it was written, where a macro's call stands for its body.
fn misleads(source: &Source, tokens: &[Token], branch: &Branch) -> Option<bool> {
    let next = tokens
        .get(branch.separator + 1)
        .filter(|next| !matches!(next.kind, Kind::Semicolon | Kind::CloseBrace))?;
    let (first, last) = (tokens[branch.keyword + 1], tokens[branch.separator - 1]);
    let comma_at = tokens[branch.separator].span.start;
    let comma = source.origin(comma_at);
    let written = |offset| source.origin(offset).seen_from(&comma).cloned();
    let (start, end, next) =
        (written(first.span.start)?, written(last.span.end - 1)?, written(next.span.start)?);

    let has_own_braces = last.kind == Kind::CloseBrace && source.origin(last.span.start).is_beside(&comma);
    let keyword = source.origin(tokens[branch.keyword].span.start);
    let follows_keyword = keyword.is_beside(&comma) && keyword.offset < start.offset;
    // As in `GUARDED(`a, b')`, where the `when` is in the macro and puts no braces around `$1`.
    let is_one_argument =
        source.map.pieces(first.span.start as usize..comma_at as usize + 1).nth(1).is_none();
    let is_in_order = start.offset < comma.offset && comma.offset < next.offset;
    if has_own_braces || !is_in_order || !(follows_keyword || is_one_argument) {
        return Some(false);
    }
    let [start, end, next] = [start, end, next].map(|origin| source.files.position(&origin));
    Some(next.line == end.line || next.column >= start.column)
}
