//! The ways to fill a blank at one position of a sentence.

use super::grammar::{ALL_TOGETHER, NO_OVERRIDE};
use super::layer::Filling;
use super::vocabulary::{Blank, Names, Vocabulary, key, key_of, spelling, spelt};
use super::words::{Gap, Kind, Token, said};

/// Words that belong to the sentence, and so end a name or a text that nothing else bounds.
pub(super) const JOINTS: [&str; 14] = [
    "and",
    "or",
    "nor",
    "but",
    "then",
    "not",
    "if",
    "when",
    "whenever",
    "while",
    "unless",
    "until",
    "without",
    "otherwise",
];
const NOT_IN_NAMES: [&str; 10] = ["i", "am", "is", "are", "a", "an", "the", "no", "for", "to"];
pub(super) const DETERMINERS: [&str; 9] = ["a", "an", "the", "some", "any", "my", "another", "that", "this"];
pub(super) const PRONOUNS: [&str; 7] = ["it", "he", "him", "she", "her", "they", "them"];
const LONGEST_KNOWN_NAME: usize = 8;
const LONGEST_FREE_NAME: usize = 4;
const LONGEST_ROUTE: usize = 100;

pub(super) fn needs_quotes(name: &str) -> bool {
    let is_taken = |word| {
        [&JOINTS[..], &NOT_IN_NAMES, &DETERMINERS, &PRONOUNS].iter().any(|words| words.contains(&word))
    };
    let spelt = spelt(name);
    spelt.split('_').any(is_taken)
        || spelt.split('_').count() > LONGEST_FREE_NAME
        || name.starts_with(char::is_numeric)
        || name.contains(|c: char| !c.is_alphanumeric() && !"_ ".contains(c))
}

/// Each filling with the position after it, the longest first.
pub(super) fn fillings(
    words: &[Token],
    at: usize,
    blank: Blank,
    vocabulary: &Vocabulary,
) -> Vec<(usize, Filling)> {
    match blank {
        Blank::Place => places(words, at, &vocabulary.places),
        Blank::Places => routes(words, at, vocabulary),
        Blank::Thing if words[at].is_any(&PRONOUNS) => Vec::new(),
        Blank::Thing => names(words, at, &vocabulary.things),
        Blank::Number => number(words, at).map(|(end, it)| (end, Filling::Number(it))).into_iter().collect(),
        Blank::Time => time(words, at).map(|(end, it)| (end, Filling::Seconds(it))).into_iter().collect(),
        Blank::Text => texts(words, at),
    }
}

fn places(words: &[Token], at: usize, known: &Names) -> Vec<(usize, Filling)> {
    let start = said(words, at, &["point", "the point"]).unwrap_or(at);
    match &words[start..] {
        [open, x, comma, y, close, ..] if open.is("(") && comma.is(",") && close.is(")") => {
            let point = digits(x).zip(digits(y));
            point.map(|(x, y)| (start + 5, Filling::Point(x, y))).into_iter().collect()
        }
        _ => names(words, at, known),
    }
}

/// `A, B and C`. Where any name will do, a route ends at the stop after its `and`, or before an action.
fn routes(words: &[Token], mut at: usize, vocabulary: &Vocabulary) -> Vec<(usize, Filling)> {
    let known = &vocabulary.places;
    let (mut stops, mut found, mut is_last) = (Vec::new(), Vec::new(), false);
    while stops.len() < LONGEST_ROUTE {
        let choices = places(words, at, known);
        let Some((end, stop)) = choices.first().cloned() else { break };
        let route = |(end, last): (usize, Filling)| (end, Filling::Route([&stops[..], &[last]].concat()));
        found.extend(choices.into_iter().rev().map(route));
        stops.push(stop);
        match said(words, end, &[",", "and", ", and", "to", ", to"]) {
            Some(next) if known.is_none() && vocabulary.may_start_action(&words[next]) => break,
            Some(next) if !is_last => at = next,
            _ => break,
        }
        is_last = known.is_none() && words[at - 1].is("and");
    }
    found.reverse();
    found
}

fn names(words: &[Token], at: usize, known: &Names) -> Vec<(usize, Filling)> {
    let has_determiner = words[at].is_any(&DETERMINERS);
    let start = at + usize::from(has_determiner);
    if words[start].kind == Kind::Quote {
        let text = words[start].text.as_str();
        let name = if known.is_none() { Some(spelt(text)) } else { look_up(&key_of(text), known) };
        return name
            .filter(|it| !it.is_empty())
            .map(|it| (start + 1, Filling::Name(it)))
            .into_iter()
            .collect();
    }
    let mut found = Vec::new();
    if known.is_none() {
        // A lone `A` at the end is a name, as in `gate A`.
        let is_letter =
            |at: usize| words[at].is("a") && (!words[at + 1].is_wordlike() || words[at + 1].is_any(&JOINTS));
        let start = if is_letter(at) { at } else { start };
        let fits = |&at: &usize| {
            is_free_word(words, start, at) && (is_letter(at) || !words[at].is_any(&NOT_IN_NAMES))
        };
        let ends = (start..start + LONGEST_FREE_NAME).take_while(fits).map(|last| last + 1);
        found.extend(ends.map(|end| (end, Filling::Name(spelling(&words[start..end])))));
    } else {
        let fits = |&last: &usize| words[last].is_wordlike() && words[last].gap != Gap::Paragraph;
        for end in (at..at + LONGEST_KNOWN_NAME).take_while(fits).map(|last| last + 1) {
            let name = [at, start].into_iter().find_map(|from| look_up(&key(&words[from..end]), known));
            found.extend(name.map(|name| (end, Filling::Name(name))));
        }
    }
    found.reverse();
    found
}

/// Finds a name in the singular or the plural.
fn look_up(key: &str, known: &Names) -> Option<String> {
    const ENDINGS: [(&str, &str); 7] =
        [("", ""), ("s", ""), ("es", ""), ("ies", "y"), ("ves", "f"), ("men", "man"), ("children", "child")];
    let swapped = |from: &str, to: &str| {
        known.as_ref()?.get(&format!("{}{to}", key.strip_suffix(from).filter(|_| !key.is_empty())?))
    };
    ENDINGS.iter().find_map(|(many, one)| swapped(many, one).or_else(|| swapped(one, many))).cloned()
}

/// Whether a name or text that starts at `start`, and that no list or quotes bound, may take in this word.
fn is_free_word(words: &[Token], start: usize, at: usize) -> bool {
    let word = &words[at];
    if !word.is_wordlike() || word.is_any(&JOINTS) || (word.is("for") && time(words, at + 1).is_some()) {
        return false;
    }
    if at > start && said(words, at, &NO_OVERRIDE).or(said(words, at, &ALL_TOGETHER[..3])).is_some() {
        return false;
    }
    // A new line might be a mistyped layer of its own, unless it clearly goes on to a full stop.
    let runs_on = || {
        let line = words[at + 1..].iter().take_while(|next| next.gap == Gap::Space);
        word.indent > words[start].indent
            || (!word.is_capitalised && line.last().is_some_and(|it| it.is_any(&[".", ","])))
    };
    word.gap == Gap::Space || (word.gap == Gap::Line && word.marker.is_none() && (at == start || runs_on()))
}

/// Without quotes, a text is plain words up to the next joint or mark.
fn texts(words: &[Token], at: usize) -> Vec<(usize, Filling)> {
    let quoted = at + usize::from(words[at].is(","));
    if words[quoted].kind == Kind::Quote {
        return vec![(quoted + 1, Filling::Text(words[quoted].text.clone()))];
    }
    let (mut text, mut found) = (String::new(), Vec::new());
    for last in (at..at + 30).take_while(|&last| is_free_word(words, at, last)) {
        text += if last == at { "" } else { " " };
        text += &words[last].text;
        found.insert(0, (last + 1, Filling::Text(text.clone())));
    }
    found
}

fn digits(token: &Token) -> Option<f64> {
    token.text.parse().ok().filter(|number: &f64| token.kind == Kind::Number && number.abs() < 1e15)
}

fn number(words: &[Token], at: usize) -> Option<(usize, f64)> {
    const SMALL: &str = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen \
                         fifteen sixteen seventeen eighteen nineteen";
    const TENS: &str = "twenty thirty forty fifty sixty seventy eighty ninety";
    if let Some(mut number) = digits(&words[at]) {
        let mut end = at + 1;
        // Groups of three, as in 1,000. A decimal comma is left to be an error.
        while let [comma, group, ..] = &words[end..]
            && comma.is(",")
            && (words[end - 1].range.end, comma.range.end) == (comma.range.start, group.range.start)
            && group.text.split('.').next().is_some_and(|whole| whole.len() == 3)
            && let Some(part) = digits(group).filter(|_| number.abs() >= 1.0 && number.abs() < 1e12)
        {
            (number, end) = (number * 1000.0 + part.copysign(number), end + 2);
        }
        return Some((end, number));
    }
    if let Some(end) = said(words, at, &["a hundred", "one hundred"]) {
        return Some((end, 100.0));
    }
    let index_in =
        |list: &str, at: usize| list.split(' ').position(|word| words[at].is(word)).map(|it| it as f64);
    let Some(tens) = index_in(TENS, at).map(|index| 20.0 + 10.0 * index) else {
        return index_in(SMALL, at).map(|small| (at + 1, small));
    };
    Some(
        index_in(SMALL, at + 1)
            .filter(|ones| *ones < 10.0)
            .map_or((at + 1, tens), |ones| (at + 2, tens + ones)),
    )
}

/// A length of time, in seconds.
pub(super) fn time(words: &[Token], at: usize) -> Option<(usize, f64)> {
    const UNITS: [(&[&str], f64); 3] = [
        (&["second", "seconds", "sec", "secs", "s"], 1.0),
        (&["minute", "minutes", "min", "mins"], 60.0),
        (&["hour", "hours", "h"], 3600.0),
    ];
    let (end, count) = number(words, at)
        .or_else(|| said(words, at, &["half a", "half an"]).map(|end| (end, 0.5)))
        .or_else(|| said(words, at, &["a", "an"]).map(|end| (end, 1.0)))?;
    let (_, seconds) = UNITS.iter().find(|(names, _)| words[end].is_any(names))?;
    (count >= 0.0).then_some((end + 1, count * seconds))
}
