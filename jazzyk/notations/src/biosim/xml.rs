//! From bytes to an XML tree, with errors for people who have not written XML before.

use std::path::PathBuf;
use std::sync::Arc;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use jazzyk_syntax::{Diagnostic, File, Place};
use roxmltree::{Document, Error, ParsingOptions};

use super::excess::excess;

/// The name of the encoding in the XML declaration, and where it starts.
fn declared_encoding(bytes: &[u8]) -> Option<(usize, &str)> {
    let end = bytes.starts_with(b"<?xml").then(|| bytes.iter().position(|&byte| byte == b'>'))??;
    let (_, rest) = str::from_utf8(&bytes[..end]).ok()?.split_once("encoding")?;
    let rest = rest.trim_start().strip_prefix('=')?.trim_start().strip_prefix(['"', '\''])?;
    Some((end - rest.len(), rest.split(['"', '\'']).next()?))
}

/// A byte-order mark counts over the declaration, as in XML's own rules.
pub fn decode(path: PathBuf, bytes: &[u8]) -> Result<File, Diagnostic> {
    let located = |text: &str, at: usize, length: usize| {
        let before = text[..at].replace("\r\n", "\n").replace('\r', "\n");
        let line = text[at..].split(['\r', '\n']).next().unwrap_or_default();
        let range = before.len()..before.len() + length;
        Place::File(Arc::new(File { path: path.clone(), text: before + line }), range)
    };
    let encoding = match (bytes, declared_encoding(bytes)) {
        ([b'<', 0, b'?', 0, ..], _) => UTF_16LE,
        ([0, b'<', 0, b'?', ..], _) => UTF_16BE,
        (_, None) => UTF_8,
        // A declaration that reads as ASCII is not in UTF-16, whatever it says.
        (_, Some((at, label))) => match Encoding::for_label_no_replacement(label.as_bytes()) {
            Some(encoding) => encoding.output_encoding(),
            None => {
                let place = located(&String::from_utf8_lossy(bytes), at, label.len());
                return Err(Diagnostic::error(place, "this encoding is not known")
                    .with_help(r#"save the file as UTF-8, and write encoding="UTF-8""#));
            }
        },
    };
    if encoding == UTF_8 {
        let help = r#"save the file as UTF-8, or name its encoding first: <?xml version="1.0" encoding="ISO-8859-1"?>"#;
        return File::decode(path, bytes).map_err(|error| error.with_help(help));
    }
    let (text, has_errors) = encoding.decode_without_bom_handling(bytes);
    if let Some(at) = text.find(char::REPLACEMENT_CHARACTER).filter(|_| has_errors) {
        let message = format!("this is not valid {}, which the file says it is", encoding.name());
        return Err(
            Diagnostic::error(located(&text, at, 3), message).with_help("name the file's real encoding")
        );
    }
    File::decode(path, text.as_bytes())
}

pub fn parse(file: &Arc<File>) -> Result<Document<'_>, Diagnostic> {
    let place = |at: usize| {
        let word = file.text[at..].find(|it: char| !it.is_alphanumeric() && it != '_');
        let first = file.text[at..].chars().next().map_or(0, char::len_utf8);
        Place::File(Arc::clone(file), at..at + word.unwrap_or(0).max(first))
    };
    if let Some((at, message)) = excess(&file.text) {
        return Err(Diagnostic::error(place(at), message));
    }
    let options = ParsingOptions {
        allow_dtd: true,
        nodes_limit: 4_000_000,
        entity_resolver: Some(&|_, _| Err(String::new())),
    };
    Document::parse_with_options(&file.text, options).map_err(|error| {
        let at = match error {
            Error::UnclosedRootNode | Error::UnexpectedEndOfStream => file.text.trim_end().len(),
            _ => offset_of(&file.text, error.pos()),
        };
        let (message, help) = explain(&error, &file.text[..at], &file.text[at..]);
        Diagnostic { help: help.map(str::to_owned), ..Diagnostic::error(place(at), message) }
    })
}

fn offset_of(text: &str, position: roxmltree::TextPos) -> usize {
    let lines = text.split_inclusive('\n').take((position.row as usize).saturating_sub(1));
    let start: usize = lines.map(str::len).sum();
    let column = text[start..].char_indices().nth((position.col as usize).saturating_sub(1));
    column.map_or(text.len(), |(offset, _)| start + offset)
}

/// The cause and the likely fix, from the text on both sides of the error.
fn explain(error: &Error, before: &str, after: &str) -> (String, Option<&'static str>) {
    let tag = before.rsplit('<').next().unwrap_or_default();
    let starts_a_tag = after.strip_prefix('<').is_some_and(|name| name.starts_with(char::is_alphabetic));
    let (message, help) = match error {
        Error::UnexpectedCloseTag(open, found, _) => {
            let help = "close each element; one with no content ends in `/>`";
            return (format!("`</{found}>` comes while `<{open}>` is still open"), Some(help));
        }
        Error::UnknownEntityReference(name, _) => {
            return (format!("the entity `{name}` is not declared"), Some("write the character itself"));
        }
        Error::EntityResolver(..) => ("an external entity is not read", "put its text in this file"),
        Error::EntityReferenceLoop(_) => {
            ("entities expand past the limit: 10 deep, and 255 within one", "write their text out")
        }
        Error::MalformedEntityReference(_) => {
            ("`&` starts an entity in XML", "for the sign itself, write `&amp;`")
        }
        Error::InvalidComment(_) => ("a comment may not hold `--`", "write <!-- text -->"),
        Error::UnexpectedDeclaration(_) => (
            "`<?xml` must be the very first thing in the file",
            "remove what stands before it, even an empty line",
        ),
        Error::NoRootNode => ("this file has no XML element", "start with <controller> or <config>"),
        Error::UnclosedRootNode | Error::UnexpectedEndOfStream => {
            ("the file ends before its elements do", "add the closing tags, such as </controller>")
        }
        _ if after.starts_with(['“', '”', '„', '‘', '’']) => {
            ("XML takes only straight quotes", "replace each curly quote with \", in a plain text editor")
        }
        Error::UnknownToken(_) if starts_a_tag => (
            "an XML file has one outer element, and this is a second",
            "put <controller> before the first section, and </controller> after the last",
        ),
        Error::InvalidChar(b'=', ..) if tag.split_whitespace().eq(["defined", "placement"]) => {
            ("an element's name has no space in it", "write `<defined_placement`")
        }
        Error::InvalidChar(b'=', ..) => {
            ("an attribute needs `=` and a value", r#"write name="value", with no space inside the name"#)
        }
        Error::InvalidChar2("a quote", ..) => ("an attribute's value needs quotes", r#"write name="value""#),
        Error::InvalidAttributeValue(_) | Error::InvalidChar(b'"' | b'\'', b'<', _) => (
            "a value runs on to this `<`",
            "a closing quote is missing before here; for the sign, write `&lt;`",
        ),
        Error::InvalidName(_) if starts_a_tag => {
            ("the tag before this one is not closed", "end it with `>` or `/>`")
        }
        _ => {
            let text = error.to_string();
            let cause = text.replace(&format!(" at {}", error.pos()), "");
            return (format!("this is not well-formed XML: {cause}"), None);
        }
    };
    (message.to_owned(), Some(help))
}
