//! The phrases and names that a library offers, in comments such as `// @action go to {place}`.

use std::collections::{BTreeMap, HashMap};

use jazzyk_syntax::{Diagnostic, LibraryMacro, Place, closest};

use super::layer::{Filling, Saying, route_in_words};
use super::words::{Token, tokens};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Blank {
    Place,
    Places,
    Thing,
    Number,
    Time,
    Text,
}

const BLANKS: [(&str, Blank); 6] = [
    ("place", Blank::Place),
    ("places", Blank::Places),
    ("thing", Blank::Thing),
    ("number", Blank::Number),
    ("time", Blank::Time),
    ("text", Blank::Text),
];

#[derive(Clone, Debug)]
pub struct Phrase {
    /// The macro that gives it its meaning.
    pub name: String,
    pub is_action: bool,
    /// A trigger that may be true in one place and false in another, in the same step.
    pub is_chancy: bool,
    pub blanks: Vec<Blank>,
    /// The first of its wordings, such as `go to {place}`.
    pub wording: String,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Part {
    Word(String),
    Blank(Blank),
    /// `{it}`: a thing that the sentence has named, and does not name again.
    Implied,
}

/// One way to say a phrase. Its parts leave out articles.
#[derive(Debug)]
pub(super) struct Wording {
    pub phrase: usize,
    pub parts: Vec<Part>,
    pub shown: String,
}

/// The names that may fill one kind of blank, each under its [`key`]. With no list, any name will do.
pub(super) type Names = Option<BTreeMap<String, String>>;

#[derive(Debug, Default)]
pub struct Vocabulary {
    phrases: Vec<Phrase>,
    pub(super) wordings: Vec<Wording>,
    pub(super) places: Names,
    pub(super) things: Names,
    /// By name: the article that its list puts before it, with a blank.
    articles: HashMap<String, &'static str>,
}

/// The tag of a macro that is said by its name.
pub(super) const OWN_NAME: &str = "=name";
const NAME_LISTS: [&str; 2] = ["PLACES", "THINGS"];

fn article_of(name: &str) -> &'static str {
    ["a ", "an ", "the "].into_iter().find(|article| name.starts_with(article)).unwrap_or("")
}

/// A line for each list of names and each tagged comment: the macro's name, a blank and the text.
pub(super) fn listing(macros: &[LibraryMacro]) -> String {
    let lines = macros.iter().flat_map(|defined| {
        let tagged = defined.comments.iter().map(|(text, _)| text).filter(|text| text.starts_with('@'));
        let texts = tagged.chain(NAME_LISTS.contains(&defined.name.as_str()).then_some(&defined.body));
        texts.map(|text| format!("{} {}\n", defined.name, text.replace(char::is_control, " ")))
    });
    lines.collect()
}

pub(super) fn listed_macros(listing: &str) -> Vec<LibraryMacro> {
    let defined = |line: &str| {
        let (name, text) = line.split_once(' ')?;
        let comments = vec![(text.into(), Place::Nowhere)];
        Some(LibraryMacro { name: name.into(), body: text.into(), place: Place::Nowhere, comments })
    };
    listing.lines().filter_map(defined).collect()
}

impl Vocabulary {
    const MOST_WORDINGS_A_LINE: usize = 500;

    /// Takes phrases from the comments above the macros, and names from the macros `PLACES` and `THINGS`.
    pub(super) fn read(macros: &[LibraryMacro]) -> (Vocabulary, Vec<Diagnostic>) {
        let (mut vocabulary, mut errors, mut said) = (Vocabulary::default(), Vec::new(), HashMap::new());
        for defined in macros {
            for (comment, place) in &defined.comments {
                errors.extend(match comment.strip_prefix('@') {
                    Some(OWN_NAME) => vocabulary.add_by_name(&defined.name, place, &mut said).err(),
                    Some(entry) => vocabulary.add(&defined.name, entry, place, &mut said).err(),
                    None => None,
                });
            }
            let names = match defined.name.as_str() {
                "PLACES" => &mut vocabulary.places,
                "THINGS" => &mut vocabulary.things,
                _ => continue,
            };
            let names = names.insert(BTreeMap::new());
            for listed in defined.body.split(',').map(str::trim).filter(|it| !key_of(it).is_empty()) {
                let article = article_of(listed);
                let name = listed[article.len()..].trim_start();
                names.insert(key_of(name), name.to_owned());
                vocabulary
                    .articles
                    .insert(name.to_owned(), if article_of(name).is_empty() { article } else { "" });
            }
        }
        (vocabulary, errors)
    }

    /// Of the text that [`LISTING`](super::LISTING) wrote.
    pub fn from_listing(listing: &str) -> Vocabulary {
        Vocabulary::read(&listed_macros(listing)).0
    }

    pub fn phrases(&self) -> &[Phrase] {
        &self.phrases
    }

    /// The names that may fill a blank of this kind. `None` where the library lists none, so that any will do.
    pub fn names(&self, blank: Blank) -> Option<Vec<&str>> {
        Some(self.names_by_key(blank)?.as_ref()?.values().map(String::as_str).collect())
    }

    pub(super) fn names_by_key(&self, blank: Blank) -> Option<&Names> {
        match blank {
            Blank::Place | Blank::Places => Some(&self.places),
            Blank::Thing => Some(&self.things),
            _ => None,
        }
    }

    pub(super) fn words_for(&self, saying: &Saying) -> String {
        let mut fillings = saying.fillings.iter().map(|filling| self.words_in_blank(filling));
        let pieces = self.phrases[saying.phrase].wording.split(['{', '}']).enumerate();
        pieces
            .map(
                |(index, piece)| {
                    if index % 2 == 0 { piece.into() } else { fillings.next().unwrap_or_default() }
                },
            )
            .collect()
    }

    pub(super) fn may_start_action(&self, word: &Token) -> bool {
        let mut actions = self.wordings.iter().filter(|wording| self.phrases[wording.phrase].is_action);
        actions.any(|wording| matches!(&wording.parts[0], Part::Word(first) if word.is(first)))
    }

    fn words_in_blank(&self, filling: &Filling) -> String {
        match filling {
            Filling::Name(name) => format!("{}{filling}", self.articles.get(name).unwrap_or(&"")),
            Filling::Route(stops) => route_in_words(stops.iter().map(|stop| self.words_in_blank(stop))),
            _ => filling.to_string(),
        }
    }

    /// Only its module can tell whether the macro is a trigger or an action, so it is offered as both.
    fn add_by_name(
        &mut self,
        name: &str,
        place: &Place,
        said: &mut HashMap<String, usize>,
    ) -> Result<(), Diagnostic> {
        let shown = name.replace('_', " ").trim().to_lowercase();
        let Ok(parts) = parts(&shown) else { return Ok(()) };
        for is_action in [false, true] {
            let phrase = self.phrases.len();
            if let Some(other) = said.get(&format!("{is_action}{parts:?}")) {
                let cause = format!("`{shown}` already means `{}`", self.phrases[*other].name);
                return Err(Diagnostic::error(place.clone(), cause));
            }
            said.insert(format!("{is_action}{parts:?}"), phrase);
            let (name, wording) = (name.to_owned(), shown.clone());
            self.phrases.push(Phrase { name, is_action, is_chancy: false, blanks: Vec::new(), wording });
            self.wordings.push(Wording { phrase, parts: parts.clone(), shown: shown.clone() });
        }
        Ok(())
    }

    /// `said` has the phrase of each wording so far.
    fn add(
        &mut self,
        name: &str,
        entry: &str,
        place: &Place,
        said: &mut HashMap<String, usize>,
    ) -> Result<(), Diagnostic> {
        const TAGS: [&str; 3] = ["trigger", "action", "chance"];
        let fault = |cause: String| Diagnostic::error(place.clone(), cause);
        let (written, ways) = entry.split_at(entry.find(|c: char| !c.is_alphabetic()).unwrap_or(entry.len()));
        let tag = written.to_lowercase();
        if !TAGS.contains(&tag.as_str()) {
            // Other tools' tags, such as `@author`, are no business of ours.
            let slip = |meant| {
                fault(format!("`@{written}` means nothing here"))
                    .with_help(format!("did you mean `@{meant}`?"))
            };
            return closest(&tag, TAGS).map(slip).map_or(Ok(()), Err);
        }
        let (is_action, is_chancy, mut room) = (tag == "action", tag == "chance", Self::MOST_WORDINGS_A_LINE);
        let phrase =
            self.phrases.len() - usize::from(self.phrases.last().is_some_and(|last| last.name == name));
        for way in ways.trim_start_matches(':').split('|') {
            for shown in variations(way.trim(), &mut room).map_err(fault)? {
                let parts = parts(&shown).map_err(fault)?;
                let blanks = parts.iter().filter_map(|part| match part {
                    Part::Word(_) => None,
                    Part::Blank(blank) => Some(*blank),
                    Part::Implied => Some(Blank::Thing),
                });
                let blanks: Vec<Blank> = blanks.collect();
                match self.phrases.get(phrase) {
                    None if parts.contains(&Part::Implied) => {
                        return Err(fault("a first wording shows all its blanks".into())
                            .with_help("put one with `{thing}` before the one with `{it}`"));
                    }
                    None => self.phrases.push(Phrase {
                        name: name.into(),
                        is_action,
                        is_chancy,
                        blanks,
                        wording: shown.clone(),
                    }),
                    Some(known) if known.is_action != is_action => {
                        return Err(fault(format!("`{name}` cannot be both a trigger and an action")));
                    }
                    Some(known) if known.blanks != blanks => {
                        return Err(fault(format!("`{shown}` has other blanks than `{}`", known.wording))
                            .with_help("all wordings of a macro need the same blanks, in the same order"));
                    }
                    Some(_) => {}
                }
                match said.insert(format!("{is_action}{parts:?}"), phrase) {
                    None => self.wordings.push(Wording { phrase, parts, shown }),
                    Some(other) if other == phrase => {}
                    Some(other) => {
                        return Err(fault(format!("`{shown}` already means `{}`", self.phrases[other].name)));
                    }
                }
            }
        }
        Ok(())
    }
}

/// Each text that `go/walk [straight] home` stands for, the one with no optional word first.
fn variations(way: &str, room: &mut usize) -> Result<Vec<String>, String> {
    let (mut texts, mut rest) = (vec![String::new()], way);
    while !rest.is_empty() {
        let (choices, after): (Vec<&str>, _) = match rest.strip_prefix('[') {
            Some(optional) => {
                let (held, after) = optional.split_once(']').ok_or("this `[` is never closed")?;
                (std::iter::once("").chain(held.split('/')).collect(), after)
            }
            None => {
                let (word, after) = rest.split_at(rest.find([' ', '\t', '[']).unwrap_or(rest.len()));
                (word.split('/').collect(), after)
            }
        };
        if texts.len() * choices.len() > *room {
            return Err(format!(
                "this line stands for more than {} wordings",
                Vocabulary::MOST_WORDINGS_A_LINE
            ));
        }
        let joined = |text: &String, choice: &str| format!("{text} {}", choice.trim()).trim().to_owned();
        texts = texts.iter().flat_map(|text| choices.iter().map(|choice| joined(text, choice))).collect();
        rest = after.trim_start();
    }
    *room = room.saturating_sub(texts.len());
    Ok(texts)
}

fn parts(wording: &str) -> Result<Vec<Part>, String> {
    let words = |text: &str| {
        let kept = tokens(&format!("a {text}")).into_iter().filter(|it| it.is_wordlike() && !it.is_article());
        kept.map(|token| Part::Word(token.text)).collect::<Vec<_>>()
    };
    let (mut parts, mut rest) = (Vec::new(), wording);
    while let Some((before, after)) = rest.split_once('{') {
        let (kind, after) = after.split_once('}').ok_or("this `{` is never closed")?;
        let blank =
            BLANKS.iter().find(|(name, _)| name.eq_ignore_ascii_case(kind)).map(|it| Part::Blank(it.1));
        let Some(blank) = blank.or((kind == "it").then_some(Part::Implied)) else {
            let kinds = BLANKS.map(|(name, _)| format!("{{{name}}}")).join(", ");
            return Err(format!("`{{{kind}}}` is no kind of blank; there are {kinds}"));
        };
        parts.extend(words(before));
        parts.push(blank);
        rest = after;
    }
    parts.extend(words(rest));
    match parts.iter().any(|part| matches!(part, Part::Word(_))) {
        true if parts.len() <= 30 && !rest.contains('}') => Ok(parts),
        true => Err("a wording has at most 30 words, and no stray `}`".into()),
        false => Err("a wording needs a word besides its blanks and articles".into()),
    }
}

fn significant(name: &[Token]) -> impl Iterator<Item = &str> {
    let last = name.iter().rposition(Token::is_wordlike).unwrap_or(0);
    // The last word is never an article: think of `gate A`.
    let words =
        name.iter().enumerate().filter(move |(at, it)| it.is_wordlike() && (*at == last || !it.is_article()));
    words.map(|(_, token)| token.text.as_str())
}

/// What all ways to write a name have in common: `the Fish-Stall` and `fish_stall` give `fishstall`.
pub(super) fn key(name: &[Token]) -> String {
    significant(name).collect()
}

pub(super) fn spelling(name: &[Token]) -> String {
    significant(name).collect::<Vec<_>>().join("_")
}

/// A name that no list has, as programs get it: `the Fish Stall` is `fish_stall`.
pub(super) fn spelt(name: &str) -> String {
    // The `a` keeps a number at the start from passing for a list's.
    spelling(&tokens(&format!("a {name}"))[1..])
}

pub(super) fn key_of(name: &str) -> String {
    spelt(name).replace('_', "")
}
