//! Libraries whose tags, such as `// @action`, are missing or out of place.

use std::collections::HashSet;
use std::sync::Arc;

use jazzyk_syntax::{Diagnostic, File, LibraryMacro, Place};

use super::vocabulary::OWN_NAME;

const TAGS: [&str; 3] = ["@trigger", "@action", "@chance"];

fn starts_with_tag(text: &str) -> bool {
    TAGS.iter().any(|tag| text.get(..tag.len()).is_some_and(|start| start.eq_ignore_ascii_case(tag)))
}

/// In a library with no tags at all, as one for another notation is, a macro without blanks is said by its name.
pub(super) fn imply(macros: &mut [LibraryMacro]) {
    if macros.iter().flat_map(|defined| &defined.comments).any(|(text, _)| starts_with_tag(text)) {
        return;
    }
    let names: HashSet<String> = macros.iter().map(|defined| defined.name.clone()).collect();
    for defined in macros {
        let is_hook = defined.name.rsplit_once('_').is_some_and(|(action, moment)| {
            ["START", "RESUME", "STOP", "DONE"].contains(&moment) && names.contains(action)
        });
        let has_blanks = defined.body.split('$').skip(1).any(|after| after.starts_with(char::is_numeric));
        let is_reserved = ["PLACES", "THINGS", "SECONDS_NOW"].contains(&defined.name.as_str());
        if matches!(defined.place, Place::File(..)) && !is_hook && !has_blanks && !is_reserved {
            defined.comments.push((format!("@{OWN_NAME}"), defined.place.clone()));
        }
    }
}

/// A warning for each tag that belongs to no macro.
pub(super) fn strays(macros: &[LibraryMacro]) -> Vec<Diagnostic> {
    let (mut paths, mut warnings) = (HashSet::new(), Vec::new());
    for defined in macros {
        if let Place::File(file, _) = &defined.place
            && paths.insert(&file.path)
        {
            warnings.extend(strays_in(file).into_iter().rev());
        }
    }
    warnings
}

/// The last first.
fn strays_in(file: &Arc<File>) -> Vec<Diagnostic> {
    let (mut warnings, mut start, mut is_above_code) = (Vec::new(), file.text.len(), false);
    for line in file.text.split_inclusive('\n').rev() {
        start -= line.len();
        let (is_line_comment, text) = (line.trim_start().starts_with("//"), line.trim());
        let is_tag = starts_with_tag(text.trim_start_matches(['/', '*', ' ', '\t']));
        if is_tag && !(is_line_comment && is_above_code) {
            let place = Place::File(Arc::clone(file), start..start + line.trim_end().len());
            let help = "put it in a `//` comment right above its `define`, with no empty line between";
            warnings.push(Diagnostic::warning(place, "this wording belongs to no macro").with_help(help));
        }
        is_above_code = if is_line_comment { is_above_code } else { !text.is_empty() };
    }
    warnings
}
