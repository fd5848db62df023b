//! Says why a sentence cannot be read, and what it is nearest to.

use jazzyk_syntax::closest;

use super::Problem;
use super::blanks::{DETERMINERS, JOINTS, PRONOUNS};
use super::grammar::{LONGEST, Search};
use super::phrases::{Finder, Unfilled};
use super::vocabulary::{Blank, Part, Vocabulary, spelling};
use super::words::{Kind, Token};

const SHOWN: usize = 3;
const LONGEST_CLAUSE: usize = 16;

/// The sentence is the tokens from `start` to `end`.
pub(super) fn explain(text: &str, search: &Search<'_>, start: usize, end: usize) -> Problem {
    let (words, vocabulary) = (search.finder.words, search.finder.vocabulary);
    let range = |from: usize, to: usize| words[from].range.start..words[to.max(from + 1) - 1].range.end;
    let quoted = |from, to| {
        let written = text[range(from, to)].split_whitespace().collect::<Vec<_>>().join(" ");
        written.chars().take(80).collect::<String>()
    };
    let clause_end = |from: usize| {
        let is_inside =
            |&at: &usize| words[at].kind != Kind::Mark && (!words[at].is_any(&JOINTS) || words[at].is("not"));
        from + 1 + (from + 1..end).take(LONGEST_CLAUSE).take_while(is_inside).count()
    };
    if search.reached - start > LONGEST {
        return Problem::new(range(start, start + 1), format!("this sentence has more than {LONGEST} words"))
            .with_help("split it into several layers");
    }
    if let Some(at) =
        (start..end).find(|&at| words[at].kind == Kind::Mark && !words[at].is_any(&[",", ";", ".", "(", ")"]))
    {
        let sign = &words[at].text;
        let is_unclosed = sign == "/*" || sign.starts_with(['"', '“', '”', '„', '\'', '‘', '’', '«']);
        let place = words[at].range.start..words[at].range.start + sign.len();
        return match is_unclosed {
            true => Problem::new(place, format!("this {sign} is never closed")),
            false => Problem::new(place, format!("a sentence cannot hold `{}`", sign.escape_debug()))
                .with_help("say it in words; a comment starts with #"),
        };
    }

    let (at, [is_trigger, is_action]) = search.expected;
    let is_over = |at: usize| (at..end).all(|at| words[at].is_any(&[",", ";", "."]));
    if let Some((after, depth, is_in_list)) =
        search.after_trigger.filter(|(after, ..)| *after >= at || is_over(at) || words[at].is("then"))
    {
        let is_whole = is_over(after) || words[after].is_any(&[",", "then"]);
        if is_whole && depth > 0 {
            return Problem::new(range(after - 1, after), "a `(` before this is never closed");
        } else if is_whole && is_in_list {
            return Problem::new(range(after - 1, after), "this list of triggers needs an `and` or an `or`");
        } else if is_over(after) {
            return Problem::new(range(start, end), "this sentence does not say what to do")
                .with_help(format!("add `then` and an action, such as {}", examples(vocabulary, true)));
        }
    }
    if is_over(at) {
        return Problem::new(range(end - 1, end), "this sentence ends too soon")
            .with_help(format!("go on with a phrase such as {}", examples(vocabulary, is_action)));
    }

    let clause = at..clause_end(at.max(search.reached.min(end - 1).saturating_sub(1)));
    let phrases = nearest(&words[clause.start..clause.end], vocabulary, [is_trigger, is_action]);
    let help = match phrases.len() {
        0 => format!("the library has no {}", if is_action { "actions" } else { "triggers" }),
        _ => format!("the nearest phrases are:\n  {}", phrases.join("\n  ")),
    };
    let is_unfilled = |unfilled: &Unfilled| unfilled.at > at && unfilled.at >= search.reached;
    if let Some(Unfilled { at, blank, .. }) = search.finder.unfilled.filter(is_unfilled) {
        let to = if is_over(at) || words[at].kind == Kind::Mark || words[at].is_any(&JOINTS) {
            at
        } else {
            clause_end(at)
        };
        let (kind, hint) = blank_hint(blank, &words[at..to], vocabulary);
        let problem = match to > at {
            true => Problem::new(range(at, to), format!("`{}` is not {kind}", quoted(at, to))),
            false => Problem::new(range(at - 1, at), format!("{kind} must follow `{}`", quoted(at - 1, at))),
        };
        return problem.with_help(format!("{hint}\n{help}"));
    }

    let written = quoted(clause.start, clause.end);
    let is_whole = |are_actions| {
        let found = Finder::new(words, vocabulary).phrases(at, are_actions);
        found.iter().any(|found| found.end == clause.end)
    };
    let cause = match (is_trigger, is_action) {
        (true, false) if is_whole(true) => format!("`{written}` is an action, but a trigger must stand here"),
        (false, true) if is_whole(false) => {
            format!("`{written}` is a trigger, but an action must stand here")
        }
        _ if is_whole(is_action) && clause.end < end => {
            let rest = (clause.end..end).find(|&at| !words[at].is(",")).unwrap_or(clause.end);
            return Problem::new(
                range(rest, rest + 1),
                format!("`{}` cannot follow `{written}`", quoted(rest, rest + 1)),
            )
            .with_help(
                "triggers join with `and` and `or`, actions with `and` and `then`; each layer has one `if`",
            );
        }
        (true, false) => format!("`{written}` is no trigger that the library knows"),
        _ => format!("`{written}` is no action that the library knows"),
    };
    Problem::new(range(clause.start, clause.end), cause).with_help(help)
}

fn examples(vocabulary: &Vocabulary, are_actions: bool) -> String {
    let phrases = vocabulary.phrases().iter().filter(|phrase| phrase.is_action == are_actions);
    phrases.take(SHOWN).map(|phrase| format!("`{}`", phrase.wording)).collect::<Vec<_>>().join(", ")
}

/// What a blank takes, and how to put `written` right.
fn blank_hint(blank: Blank, written: &[Token], vocabulary: &Vocabulary) -> (&'static str, String) {
    const LISTED: usize = 12;
    let kind = match blank {
        Blank::Number => return ("a number", "write it as 5, 2.5 or five".into()),
        Blank::Time => {
            return ("a length of time", "write it as 5 seconds, 1.5 minutes or half an hour".into());
        }
        Blank::Text => return ("a text", "put it between quotes".into()),
        Blank::Thing if written.first().is_some_and(|word| word.is_any(&PRONOUNS)) => {
            return (
                "clear here",
                "name the thing: such a word needs exactly one before it in its sentence".into(),
            );
        }
        Blank::Thing => "a known thing",
        Blank::Place | Blank::Places => "a known place",
    };
    let written = &written[usize::from(written.len() > 1 && written[0].is_any(&DETERMINERS))..];
    let Some(names) = vocabulary.names(blank) else {
        return (kind, "put a name between quotes if it holds words such as `and`".into());
    };
    let meant = (1..=written.len())
        .rev()
        .find_map(|words| closest(&spelling(&written[..words]), names.iter().copied()));
    let hint = match meant {
        Some(name) => format!("did you mean `{name}`?"),
        None if names.is_empty() => "this world has none".into(),
        None if names.len() > LISTED => format!("there are: {}, and more", names[..LISTED].join(", ")),
        None => format!("there are: {}", names.join(", ")),
    };
    (kind, hint.replace('_', " "))
}

/// The best wording of each of the few best phrases.
fn nearest(clause: &[Token], vocabulary: &Vocabulary, kinds: [bool; 2]) -> Vec<String> {
    let words: Vec<&str> = clause.iter().filter(|it| !it.is_article()).map(|it| it.text.as_str()).collect();
    let wordings =
        vocabulary.wordings.iter().filter(|it| kinds[usize::from(vocabulary.phrases()[it.phrase].is_action)]);
    let wordings = wordings.filter(|wording| !wording.parts.contains(&Part::Implied));
    let mut ranked: Vec<_> = wordings.map(|wording| (likeness(&words, &wording.parts), wording)).collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut phrases = std::collections::HashSet::new();
    let best =
        ranked.into_iter().filter(|(_, wording)| phrases.insert(&vocabulary.phrases()[wording.phrase].name));
    best.take(SHOWN).map(|(_, wording)| wording.shown.clone()).collect()
}

/// Lines words up with parts, in order. Words that are alike count for it, and words left over against.
fn likeness(words: &[&str], parts: &[Part]) -> f64 {
    const LEFT_OVER: f64 = -0.5;
    const ABSORBED: f64 = -0.1;
    let mut best: Vec<f64> = (0..=words.len()).map(|count| count as f64 * LEFT_OVER).collect();
    for part in parts {
        let above = best.clone();
        best[0] += LEFT_OVER;
        for (index, word) in words.iter().enumerate() {
            let (paired, skipped) = match part {
                Part::Blank(_) | Part::Implied => (0.0, ABSORBED),
                Part::Word(own) if own.len().max(word.len()) > 60 => (2.0 * LEFT_OVER, LEFT_OVER),
                Part::Word(own) => {
                    let weight = own.chars().count().clamp(2, 4) as f64;
                    (
                        strsim::normalized_damerau_levenshtein(own, word).powi(2) * weight + LEFT_OVER,
                        LEFT_OVER,
                    )
                }
            };
            best[index + 1] =
                (above[index] + paired).max(above[index + 1] + LEFT_OVER).max(best[index] + skipped);
        }
    }
    best[words.len()]
}
