//! What a script can do with a term.

use rhai::{Array, Dynamic, Engine, ImmutableString, Map, NativeCallContext};

use crate::Outcome;
use crate::explain::{complaint, kind};
use crate::values::{Term, arguments_of, out_of_script, term_as_text};

pub fn register(engine: &mut Engine) {
    engine.register_type_with_name::<Term>("term");
    // A written call of `term` is a hook, which takes any number of arguments.
    engine.register_fn("term", |name: Dynamic| make_term(&[name]));
    engine.register_fn("to_string", |term: Term| term.text().clone());
    engine.register_fn("to_debug", |term: Term| term.text().clone());
    let name = |term: &mut Term| ImmutableString::from(term.parts().name.as_str());
    let arguments = |term: &mut Term| arguments_of(term.parts());
    engine.register_fn("name", name).register_get("name", name);
    engine.register_fn("args", arguments).register_get("args", arguments);

    for (operator, wanted) in [("==", true), ("!=", false)] {
        engine.register_fn(operator, move |a: Term, b: Dynamic| equals(&a, &b) == wanted);
        engine.register_fn(operator, move |a: Dynamic, b: Term| equals(&b, &a) == wanted);
    }

    engine.register_fn("contains", |map: &mut Map, key: Term| map.contains_key(key.text().as_str()));
    engine.register_fn("get", |map: &mut Map, key: Term| {
        map.get(key.text().as_str()).cloned().unwrap_or_default()
    });
    engine.register_fn("remove", |map: &mut Map, key: Term| {
        map.remove(key.text().as_str()).unwrap_or_default()
    });
    engine.register_fn("set", |map: &mut Map, key: Term, value: Dynamic| {
        map.insert(key.text().as_str().into(), value);
    });
    // Rhai would take the string for the name of a function.
    engine.register_fn("index_of", |context: NativeCallContext, items: &mut Array, text: ImmutableString| {
        index_of(&context, items, text, 0)
    });
    engine.register_fn(
        "index_of",
        |context: NativeCallContext, items: &mut Array, text: ImmutableString, start| {
            index_of(&context, items, text, start)
        },
    );
    engine.register_fn("to_json", |map: Map| {
        let mut value = Dynamic::from_map(map);
        value.deep_scan(|part| *part = term_as_text(part.take()));
        rhai::format_map_as_json(&value.cast())
    });
}

fn equals(term: &Term, other: &Dynamic) -> bool {
    if let Ok(text) = other.as_immutable_string_ref() {
        *term.text() == *text
    } else if let Ok(character) = other.as_char() {
        term.text().chars().eq([character])
    } else {
        other.read_lock::<Term>().is_some_and(|other| term.parts() == other.parts())
    }
}

fn index_of(context: &NativeCallContext, items: &Array, text: ImmutableString, start: i64) -> Outcome<i64> {
    let start = if start < 0 { (items.len() as i64 + start).max(0) } else { start };
    for (index, item) in items.iter().enumerate().skip(start as usize) {
        if context.call_native_fn("==", (item.clone(), text.clone()))? {
            return Ok(index as i64);
        }
    }
    Ok(-1)
}

/// `term(name, arguments…)`
pub fn make_term(parts: &[Dynamic]) -> Outcome {
    let example = r#"write `term("box")` or `term("at", 1, 2)`"#;
    let Some((name, arguments)) = parts.split_first() else {
        return Err(complaint("`term` needs a name", example));
    };
    let name = term_as_text(name.clone());
    if !name.is_string() && !name.is_char() {
        return Err(complaint(
            format!("a term's name must be a string, not {}", kind(name.type_name())),
            example,
        ));
    }
    let name = name.to_string();
    if !is_name(&name) {
        let shown = jazzyk_sdk::Value::from(name).brief();
        let fix = format!("a name is a small letter and then letters, digits and `_`: {example}");
        return Err(complaint(format!("{shown} cannot be the name of a term"), fix));
    }
    // The caller holds the finished term against the limit on nesting.
    let arguments = arguments.iter().map(|argument| out_of_script(argument, usize::MAX));
    let arguments = arguments.collect::<Result<_, _>>();
    let arguments =
        arguments.map_err(|stuck| complaint(format!("a term cannot hold {}", stuck.what()), stuck.fix()))?;
    Ok(Dynamic::from(Term::new(jazzyk_sdk::Term { name: name.into(), arguments })))
}

/// As in clingo, so that a term's text cannot be mistaken for another's.
fn is_name(name: &str) -> bool {
    let name = name.strip_prefix('-').unwrap_or(name).trim_start_matches('_');
    name.starts_with(|first: char| first.is_ascii_lowercase())
        && name.chars().all(|character| character.is_ascii_alphanumeric() || "_'".contains(character))
}
