//! Diagnostics as text for a terminal.

use std::ops::Range;
use std::sync::Arc;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use crate::file::{LineIndex, boundary};
use crate::{Diagnostic, File, Place, Severity, Source};

/// A line up to this many bytes is shown whole; of a longer one, this much around the place.
const LONGEST_LINE: usize = 240;
const LONGEST_MESSAGE: usize = 4000;

pub(crate) fn render(source: &Source, diagnostic: &Diagnostic, colour: bool) -> String {
    let level = match diagnostic.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
    };
    let title = Group::with_title(level.secondary_title(message(&diagnostic.message)));
    let mut first = with_excerpt(title, source, &diagnostic.place);
    if let Some(help) = &diagnostic.help {
        first = first.element(Level::HELP.message(message(help)));
    }

    let chain = match diagnostic.place {
        Place::Source(span) => source.files.chain(&source.origin(span.start)),
        _ => Vec::new(),
    };
    let mut groups = vec![first];
    for (place, note) in chain.iter().chain(&diagnostic.notes) {
        if let Place::Nowhere = place {
            let last = groups.pop().map(|group| group.element(Level::NOTE.message(message(note))));
            groups.extend(last);
        } else {
            let title = Group::with_title(Level::NOTE.secondary_title(message(note)));
            groups.push(with_excerpt(title, source, place));
        }
    }

    // Lines are cut here, where the column is known, so the renderer must not cut them again.
    let renderer = if colour { Renderer::styled() } else { Renderer::plain() }.term_width(LONGEST_LINE * 8);
    let text = renderer.render(&groups);
    // With no excerpt there is no margin to continue.
    let needless = if matches!(diagnostic.place, Place::Nowhere) { "|" } else { EMPTY_HEADING };
    text.trim_end()
        .lines()
        .filter(|line| ![EMPTY_HEADING, needless].contains(&colourless(line).trim()))
        .collect::<Vec<_>>()
        .join("\n")
}

/// The renderer heads each excerpt with its path. Ours have none: it would add the column in the
/// excerpt, which is not the column in a line that was cut.
const EMPTY_HEADING: &str = ":::";

fn colourless(line: &str) -> String {
    let mut pieces = line.split('\x1B');
    let before_colours = pieces.next();
    let after_colours = pieces.filter_map(|piece| piece.split_once('m')).map(|(_, text)| text);
    before_colours.into_iter().chain(after_colours).collect()
}

fn with_excerpt<'a>(group: Group<'a>, source: &Source, place: &Place) -> Group<'a> {
    match place {
        Place::Nowhere => group,
        Place::Source(span) => with_excerpt(group, source, &source.as_written(*span)),
        Place::File(file, range) => {
            let Excerpt { line, column, text, marked } = Excerpt::new(source, file, range);
            let path = file.path.to_string_lossy().chars().map(printable).collect::<String>();
            group.element(Origin::path(path).line(line).char_column(column)).element(
                Snippet::source(text).line_start(line).annotation(AnnotationKind::Primary.span(marked)),
            )
        }
    }
}

/// The line on which a range starts, made safe to print.
struct Excerpt {
    line: usize,
    column: usize,
    text: String,
    marked: Range<usize>,
}

impl Excerpt {
    fn new(source: &Source, file: &Arc<File>, range: &Range<usize>) -> Excerpt {
        let own_index;
        let index = match source.files.index_of(file) {
            Some(index) => index,
            None => {
                own_index = LineIndex::new(&file.text);
                &own_index
            }
        };
        let all = file.text.as_str();
        // What follows the last line end is no line that a person can see.
        let start = boundary(all, range.start.min(all.strip_suffix('\n').unwrap_or(all).len()));
        let (line, column) = index.line_and_column(all, start);
        let whole = index.line(all, line);
        let shown = if whole.len() <= LONGEST_LINE {
            whole.clone()
        } else {
            let from = boundary(all, start.saturating_sub(LONGEST_LINE / 4).max(whole.start));
            from..boundary(all, whole.end.min(from + LONGEST_LINE / 2))
        };
        let end = boundary(all, range.end.clamp(start, shown.end));

        let mut text = String::from(if shown.start > whole.start { "..." } else { "" });
        let mut add = |part: Range<usize>| {
            text.extend(all[part].chars().map(printable));
            text.len()
        };
        let marked = add(shown.start..start)..add(start..end);
        add(end..shown.end);
        if shown.end < whole.end {
            text += "...";
        }
        Excerpt { line, column, text, marked }
    }
}

fn message(text: &str) -> String {
    let kept = &text[..boundary(text, LONGEST_MESSAGE)];
    let mut message: String =
        kept.trim_end().chars().map(|c| if c == '\n' { c } else { printable(c) }).collect();
    if kept.len() < text.len() {
        message += "...";
    }
    message
}

/// Swaps characters that would steer the terminal for ones that only show.
fn printable(character: char) -> char {
    const CONTROL_PICTURES: u32 = 0x2400;
    match character {
        '\t' => character,
        '\0'..='\x1F' => char::from_u32(CONTROL_PICTURES + character as u32).unwrap_or('?'),
        '\x7F'..='\u{9F}' | '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}' => char::REPLACEMENT_CHARACTER,
        _ => character,
    }
}
