//! Finds what would cost the XML parser far more than the file's size, before it parses.
//!
//! The parser recurses into elements, and searches entities, namespaces and attributes one by one. It bounds how
//! deep entities nest and what one reference may lead to, but not their sum.

const MOST: usize = 200;
const MOST_EXPANSION: usize = 32 << 20;
const MOST_NESTED_REFERENCES: usize = 256;

/// Where the first limit is passed, and a message.
pub fn excess(text: &str) -> Option<(usize, String)> {
    let (mut depth, mut namespaces, mut entities) = (0_usize, 0, Vec::new());
    for (at, tag) in tags(text) {
        match tag.as_bytes().get(1) {
            Some(b'/') => depth = depth.saturating_sub(1),
            Some(b'!') => entities.extend(tag.starts_with("<!ENTITY").then_some((at, tag))),
            _ => depth += usize::from(!tag.ends_with('/')),
        }
        namespaces += tag.matches("xmlns").count();
        let counts = [
            (depth, "elements inside each other"),
            (entities.len(), "entities"),
            (namespaces, "namespaces"),
            (tag.matches('=').count(), "attributes in one element"),
            (tag.matches('<').count(), "tags in one entity"),
        ];
        if let Some((_, what)) = counts.iter().find(|(count, _)| *count > MOST) {
            return Some((at, format!("this is past the limit of {MOST} {what}")));
        }
    }
    let &(at, longest) = entities.iter().max_by_key(|(_, entity)| entity.len())?;
    let each = if entities.iter().any(|(_, it)| it.contains('&')) { MOST_NESTED_REFERENCES } else { 1 };
    let most = text.matches('&').count().saturating_mul(each).saturating_mul(longest.len());
    let limit = MOST_EXPANSION >> 20;
    (most > MOST_EXPANSION)
        .then(|| (at, format!("this file's entities could expand past the limit of {limit} MiB")))
}

/// Each tag and declaration with its offset, from its `<` up to its `>`, or to the `[` of a `<!DOCTYPE`.
fn tags(text: &str) -> impl Iterator<Item = (usize, &str)> {
    const UNREAD: [(&str, &str); 3] = [("<!--", "-->"), ("<![CDATA[", "]]>"), ("<?", "?>")];
    let mut next = 0;
    std::iter::from_fn(move || {
        loop {
            let start = next + text[next..].find('<')?;
            let rest = &text[start..];
            if let Some((open, close)) = UNREAD.iter().find(|(open, _)| rest.starts_with(open)) {
                next = start + open.len() + rest[open.len()..].find(close)?;
                continue;
            }
            let mut quote = None;
            let length = rest.bytes().position(|byte| {
                match (quote, byte) {
                    (None, b'"' | b'\'') => quote = Some(byte),
                    (Some(open), _) if open == byte => quote = None,
                    _ => {}
                }
                quote.is_none() && matches!(byte, b'>' | b'[')
            })?;
            // After a missing quote the parser stops at the next `<`, and says why.
            if !rest.starts_with("<!") && rest[1..length].contains('<') {
                return None;
            }
            next = start + length;
            return Some((start, &rest[..length]));
        }
    })
}
