//! Percepts, actions and the patterns for them, in the words of any body's language.

use jazzyk_sdk::{Text, Value};

use super::search::Bindings;

#[derive(Clone, Debug, PartialEq)]
pub enum Word {
    /// `_`
    Any,
    /// A number, a string, bytes or a boolean.
    Value(Value),
    /// A bound variable, by its index in a call's arguments.
    Input(usize),
    /// A variable that a match binds, by its index in the [`Bindings`].
    Free(usize),
    Term(Text, Vec<Word>),
    List(Vec<Word>),
    Map(Vec<(Text, Word)>),
    Sign(Text),
    /// Several words in the place of one: `wait(200 ms)`.
    Row(Vec<Word>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Phrase {
    words: Vec<Word>,
    /// What follows its first `=`.
    value: Option<Word>,
}

impl Word {
    pub fn term(name: Text, arguments: Vec<Word>) -> Word {
        match (name.as_str(), arguments.is_empty()) {
            (truth @ ("true" | "false"), true) => Word::Value(Value::Bool(truth == "true")),
            _ => Word::Term(name, arguments),
        }
    }

    pub fn row(mut words: Vec<Word>) -> Word {
        if words.len() == 1 { words.remove(0) } else { Word::Row(words) }
    }

    /// A map, if each item is `key: value`.
    pub fn braced(items: Vec<Word>) -> Word {
        let entry = |item: &Word| {
            let Word::Row(words) = item else { return None };
            match &words[..] {
                [Word::Term(key, _) | Word::Value(Value::String(key)), colon, value @ ..]
                    if colon.is_sign(":") =>
                {
                    Some((key.clone(), Word::row(value.to_vec())))
                }
                _ => None,
            }
        };
        items
            .iter()
            .map(entry)
            .collect::<Option<_>>()
            .map_or_else(|| Word::Term("{}".into(), items), Word::Map)
    }

    pub fn is_sign(&self, wanted: &str) -> bool {
        matches!(self, Word::Sign(sign) if sign.as_str() == wanted)
    }

    fn of(value: &Value) -> Word {
        match value {
            Value::Term(term) => Word::Term(term.name.clone(), term.arguments.iter().map(Word::of).collect()),
            Value::List(items) => Word::List(items.iter().map(Word::of).collect()),
            Value::Map(map) => {
                Word::Map(map.iter().map(|it| (it.key.clone(), Word::of(&it.value))).collect())
            }
            scalar => Word::Value(scalar.clone()),
        }
    }

    fn value(&self) -> Option<Value> {
        let values = |words: &[Word]| words.iter().map(Word::value).collect::<Option<Vec<_>>>();
        match self {
            Word::Value(value) => Some(value.clone()),
            Word::Term(name, arguments) => Some(Value::term(name.clone(), values(arguments)?)),
            Word::List(items) => Some(Value::list(values(items)?)),
            Word::Map(entries) => {
                let entries = entries.iter().map(|(key, word)| Some((key.clone(), word.value()?)));
                Some(Value::Map(entries.collect::<Option<_>>()?))
            }
            Word::Any | Word::Input(_) | Word::Free(_) | Word::Sign(_) | Word::Row(_) => None,
        }
    }

    /// With each word that is directly inside it changed.
    pub fn map_parts(&self, change: impl Fn(&Word) -> Word) -> Word {
        let all = |words: &[Word]| words.iter().map(&change).collect();
        match self {
            Word::Term(name, words) => Word::Term(name.clone(), all(words)),
            Word::List(words) => Word::List(all(words)),
            Word::Row(words) => Word::Row(all(words)),
            Word::Map(entries) => {
                Word::Map(entries.iter().map(|(key, word)| (key.clone(), change(word))).collect())
            }
            Word::Any | Word::Value(_) | Word::Input(_) | Word::Free(_) | Word::Sign(_) => self.clone(),
        }
    }

    fn filled(&self, arguments: &[&Value]) -> Word {
        match self {
            Word::Input(index) => arguments.get(*index).map_or(Word::Any, |value| Word::of(value)),
            _ => self.map_parts(|word| word.filled(arguments)),
        }
    }

    /// With `_` for each variable that a match would bind.
    pub fn blanked(&self) -> Word {
        if let Word::Free(_) = self { Word::Any } else { self.map_parts(Word::blanked) }
    }

    fn is_expression(&self) -> bool {
        match self {
            Word::Sign(_) | Word::Row(_) => true,
            Word::Term(_, words) | Word::List(words) => words.iter().any(Word::is_expression),
            Word::Map(entries) => entries.iter().any(|(_, word)| word.is_expression()),
            Word::Any | Word::Value(_) | Word::Input(_) | Word::Free(_) => false,
        }
    }

    /// A variable does not match an expression. One that meets `_` stays unbound.
    fn matches(&self, other: &Word, bindings: &mut Bindings) -> bool {
        match (self, other) {
            (Word::Any, _) | (_, Word::Any) => true,
            (Word::Free(slot), _) => match &bindings[*slot] {
                Some(value) => Word::of(value).matches(other, bindings),
                None => {
                    bindings[*slot] = other.value();
                    !other.is_expression()
                }
            },
            (Word::Value(Value::Int(int)), Word::Value(Value::Float(float)))
            | (Word::Value(Value::Float(float)), Word::Value(Value::Int(int))) => *int as f64 == *float,
            (Word::Value(Value::Float(one)), Word::Value(Value::Float(two))) if one == two => true,
            (Word::Value(Value::String(text)), Word::Term(name, words))
            | (Word::Term(name, words), Word::Value(Value::String(text))) => words.is_empty() && name == text,
            (Word::Term(name, words), Word::Term(other_name, others)) => {
                name == other_name && all_match(words, others, bindings)
            }
            (Word::List(words), Word::List(others)) | (Word::Row(words), Word::Row(others)) => {
                all_match(words, others, bindings)
            }
            (Word::Map(entries), Word::Map(others)) => entries.iter().all(|(key, word)| {
                others
                    .iter()
                    .find(|(other, _)| other == key)
                    .is_some_and(|(_, it)| word.matches(it, bindings))
            }),
            _ => self == other,
        }
    }
}

fn all_match(words: &[Word], others: &[Word], bindings: &mut Bindings) -> bool {
    words.len() == others.len() && words.iter().zip(others).all(|(word, other)| word.matches(other, bindings))
}

impl Phrase {
    /// `X = gps.val` is read as `gps.val = X`.
    pub fn new(mut words: Vec<Word>) -> Phrase {
        let Some(equals) = words.iter().position(|word| word.is_sign("=")) else {
            return Phrase { words, value: None };
        };
        let right = words.split_off(equals + 1);
        words.pop();
        match &words[..] {
            [variable @ Word::Free(_)] => Phrase { words: right, value: Some(variable.clone()) },
            _ => Phrase { words, value: Some(Word::row(right)) },
        }
    }

    /// With the values of its bound variables. Those that `arguments` lacks become `_`.
    pub fn filled(&self, arguments: &[&Value]) -> Phrase {
        self.map(|word| word.filled(arguments))
    }

    pub fn map(&self, change: impl Fn(&Word) -> Word) -> Phrase {
        Phrase { words: self.words.iter().map(&change).collect(), value: self.value.as_ref().map(&change) }
    }

    /// The index of the bound variable that is all of it.
    pub fn sole_input(&self) -> Option<usize> {
        if let ([Word::Input(index)], None) = (&self.words[..], &self.value) { Some(*index) } else { None }
    }

    /// A lone `_`.
    pub fn is_anything(&self) -> bool {
        self.words == [Word::Any] && self.value.is_none()
    }

    /// Word for word.
    pub fn matches(&self, other: &Phrase, bindings: &mut Bindings) -> bool {
        self.is_anything()
            || all_match(&self.words, &other.words, bindings)
                && all_match(self.value.as_slice(), other.value.as_slice(), bindings)
    }

    /// As a query. It may leave out a percept's last words, and `touch.val` asks for a value that is true.
    pub fn is_answered_by(&self, percept: &Phrase, bindings: &mut Bindings) -> bool {
        match (&self.value, &percept.value) {
            (None, Some(Word::Value(value)))
                if *value == Value::Bool(false) || value.as_number() == Some(0.0) =>
            {
                false
            }
            _ => self.selects(percept, bindings),
        }
    }

    /// Whether it starts the percept, and leaves out only values.
    pub fn selects(&self, percept: &Phrase, bindings: &mut Bindings) -> bool {
        if self.value.is_some() || self.is_anything() {
            return self.matches(percept, bindings);
        }
        percept.words.split_at_checked(self.words.len()).is_some_and(|(start, rest)| {
            all_match(&self.words, start, bindings) && !rest.iter().any(|word| matches!(word, Word::Sign(_)))
        })
    }

    /// Whether it takes the place of an earlier percept: the same, or another value for the same thing.
    pub fn replaces(&self, earlier: &Phrase) -> bool {
        self.words == earlier.words
    }
}
