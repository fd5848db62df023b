//! Layers as the page's menus hold them, and its edits as changes of the text.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use jazzyk_notations::layers::{
    self, Action, Blank, Condition, Document, Filling, Layer, Limit, Saying, Sentence, Vocabulary,
};
use jazzyk_runtime::{Console, Input, LoadOptions, export};
use serde_json::{Value, json};

use crate::rules::line_and_column;
use crate::{Outcome, number_of, text_of};

const MALFORMED: &str = "this layer does not fit the vocabulary";

/// That of the file at `path`. `None` once errors have gone to the console.
pub fn vocabulary(
    path: PathBuf,
    options: &LoadOptions,
    console: &Arc<dyn Console>,
) -> Option<Arc<Vocabulary>> {
    let listing = export(&Input::Text(path, String::new()), options, layers::LISTING, console)?;
    Some(Arc::new(Vocabulary::from_listing(&listing)))
}

fn read(text: &str, vocabulary: &Arc<Vocabulary>) -> Outcome<Document> {
    Document::read(PathBuf::new(), text.as_bytes(), Arc::clone(vocabulary)).map_err(|error| error.message)
}

/// For each name that has one, the article that a sentence puts before it.
fn articles(vocabulary: &Vocabulary) -> BTreeMap<&str, &'static str> {
    let mut articles = BTreeMap::new();
    for blank in [Blank::Place, Blank::Thing] {
        let Some(phrase) = vocabulary.phrases().iter().position(|it| it.blanks == [blank]) else { continue };
        for name in vocabulary.names(blank).unwrap_or_default() {
            let filling = Filling::Name(name.to_owned());
            let saying = Saying { phrase, fillings: vec![filling.clone()], range: Range::default() };
            let stages = vec![vec![Action { saying, limit: None }]];
            let sentence =
                Layer { trigger: None, is_once: false, stages, overrides: true }.sentence(vocabulary);
            let article =
                ["a", "an", "the"].into_iter().find(|it| sentence.contains(&format!(" {it} {filling}")));
            articles.extend(article.map(|article| (name, article)));
        }
    }
    articles
}

/// The menus, and each sentence of `text`.
pub fn sheet(text: &str, vocabulary: &Arc<Vocabulary>) -> Outcome<Value> {
    let phrases =
        vocabulary.phrases().iter().map(|it| json!({ "wording": it.wording, "isAction": it.is_action }));
    let sentence = |Sentence { range, meaning, .. }: &Sentence| {
        json!({
            "text": text.get(range.clone()),
            "line": line_and_column(text, range.start).0,
            "lastLine": line_and_column(text, range.end).0,
            "layer": meaning.as_ref().ok().map(|layer| Writer(text).layer(layer)),
        })
    };
    Ok(json!({
        "phrases": phrases.collect::<Vec<_>>(),
        "places": vocabulary.names(Blank::Place),
        "things": vocabulary.names(Blank::Thing),
        "articles": articles(vocabulary),
        "sentences": read(text, vocabulary)?.sentences().iter().map(sentence).collect::<Vec<_>>(),
    }))
}

/// The text after `change`, with all else in it as it was.
pub fn apply(text: &str, change: &Value, vocabulary: &Arc<Vocabulary>) -> Outcome<String> {
    let mut document = read(text, vocabulary)?;
    let count = document.sentences().len();
    let index = |key, end| {
        Some(number_of(change, key)? as usize)
            .filter(|index| *index < end)
            .ok_or("there is no such layer".to_owned())
    };
    let sentence =
        || Reader(vocabulary).layer(&change["layer"]).map(|it| it.sentence(vocabulary)).ok_or(MALFORMED);
    let (changed, written) = match text_of(change, "kind")? {
        "insert" => {
            (document.insert(index("index", count + 1)?, &sentence()?), Some(index("index", count + 1)?))
        }
        "replace" => (document.replace(index("index", count)?, &sentence()?), Some(index("index", count)?)),
        "remove" => (document.remove(index("index", count)?), None),
        "move" => (document.shift(index("index", count)?, index("to", count)?), None),
        other => return Err(format!("`{other}` is no change of layers")),
    };
    changed.map_err(|problem| problem.cause)?;
    match written.map(|index| &document.sentences()[index].meaning) {
        Some(Err(problem)) => Err(problem.cause.clone()),
        _ => Ok(document.text().to_owned()),
    }
}

/// The text with no layers. Its heading stays.
pub fn emptied(text: &str, vocabulary: &Arc<Vocabulary>) -> Outcome<String> {
    let mut document = read(text, vocabulary)?;
    while let Some(last) = document.sentences().len().checked_sub(1) {
        document.remove(last).map_err(|problem| problem.cause)?;
    }
    Ok(document.text().to_owned())
}

struct Writer<'a>(&'a str);

impl Writer<'_> {
    fn layer(&self, layer: &Layer) -> Value {
        let action = |Action { saying, limit }: &Action| {
            let limit = limit.as_ref().map(|limit| match limit {
                Limit::Seconds(seconds) => json!({ "seconds": seconds }),
                Limit::Until(condition) => json!({ "until": self.condition(condition) }),
            });
            json!({ "saying": self.saying(saying), "limit": limit })
        };
        let stages: Vec<Vec<_>> =
            layer.stages.iter().map(|stage| stage.iter().map(action).collect()).collect();
        let trigger = layer.trigger.as_ref().map(|trigger| self.condition(trigger));
        json!({ "trigger": trigger, "isOnce": layer.is_once, "stages": stages, "overrides": layer.overrides })
    }

    fn condition(&self, condition: &Condition) -> Value {
        let each = |parts: &[Condition]| parts.iter().map(|part| self.condition(part)).collect::<Vec<_>>();
        match condition {
            Condition::Holds(saying) => json!({ "holds": self.saying(saying) }),
            Condition::Not(inner) => json!({ "not": self.condition(inner) }),
            Condition::All(parts) => json!({ "joint": "and", "parts": each(parts) }),
            Condition::Any(parts) => json!({ "joint": "or", "parts": each(parts) }),
        }
    }

    fn saying(&self, Saying { phrase, fillings, range }: &Saying) -> Value {
        let (line, column) = line_and_column(self.0, range.start);
        let fillings: Vec<_> = fillings.iter().map(Writer::filling).collect();
        json!({ "phrase": phrase, "fillings": fillings, "at": format!("{line}:{column}") })
    }

    fn filling(filling: &Filling) -> Value {
        match filling {
            Filling::Name(text) | Filling::Text(text) => text.as_str().into(),
            Filling::Number(number) | Filling::Seconds(number) => (*number).into(),
            Filling::Point(x, y) => json!({ "x": x, "y": y }),
            Filling::Route(stops) => stops.iter().map(Writer::filling).collect(),
        }
    }
}

/// Each gives `None` for what is malformed.
struct Reader<'a>(&'a Vocabulary);

fn some_of<T>(list: &Value, item: impl Fn(&Value) -> Option<T>) -> Option<Vec<T>> {
    list.as_array().filter(|items| !items.is_empty())?.iter().map(item).collect()
}

impl Reader<'_> {
    fn layer(&self, layer: &Value) -> Option<Layer> {
        let action = |action: &Value| {
            let limit = match &action["limit"] {
                Value::Null => None,
                limit if limit["until"].is_null() => Some(Limit::Seconds(limit["seconds"].as_f64()?)),
                limit => Some(Limit::Until(self.condition(&limit["until"])?)),
            };
            Some(Action { saying: self.saying(&action["saying"], true)?, limit })
        };
        Some(Layer {
            trigger: if layer["trigger"].is_null() { None } else { Some(self.condition(&layer["trigger"])?) },
            is_once: layer["isOnce"].as_bool()?,
            stages: some_of(&layer["stages"], |stage| some_of(stage, action))?,
            overrides: layer["overrides"].as_bool()?,
        })
    }

    fn condition(&self, condition: &Value) -> Option<Condition> {
        let parts = || some_of(&condition["parts"], |part| self.condition(part));
        Some(match (condition["joint"].as_str(), condition.get("not")) {
            (Some("and"), _) => Condition::All(parts()?),
            (Some(_), _) => Condition::Any(parts()?),
            (None, Some(inner)) => Condition::Not(Box::new(self.condition(inner)?)),
            (None, None) => Condition::Holds(self.saying(&condition["holds"], false)?),
        })
    }

    fn saying(&self, saying: &Value, is_action: bool) -> Option<Saying> {
        let phrase = saying["phrase"].as_u64()? as usize;
        let blanks = &self.0.phrases().get(phrase).filter(|it| it.is_action == is_action)?.blanks;
        let given = saying["fillings"].as_array().filter(|given| given.len() == blanks.len())?;
        let fillings = given.iter().zip(blanks).map(|(given, blank)| Reader::filling(given, *blank));
        Some(Saying { phrase, fillings: fillings.collect::<Option<_>>()?, range: Range::default() })
    }

    fn filling(given: &Value, blank: Blank) -> Option<Filling> {
        Some(match blank {
            Blank::Place if given.is_object() => Filling::Point(given["x"].as_f64()?, given["y"].as_f64()?),
            Blank::Place | Blank::Thing => Filling::Name(given.as_str()?.to_owned()),
            Blank::Places => Filling::Route(some_of(given, |stop| Reader::filling(stop, Blank::Place))?),
            Blank::Number => Filling::Number(given.as_f64()?),
            Blank::Time => Filling::Seconds(given.as_f64()?),
            Blank::Text => Filling::Text(given.as_str()?.to_owned()),
        })
    }
}
