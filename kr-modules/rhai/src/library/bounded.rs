//! Stand-ins for functions of Rhai's that can make a huge value in one go, run text, or lose an error.

use rhai::{Array, Blob, Dynamic, Engine, FnPtr, ImmutableString as Text, NativeCallContext};

use crate::Outcome;
use crate::explain::{complaint, kind, sentence};
use crate::limits::ITEM;
use crate::run::{allow, measure};

pub fn register(engine: &mut Engine) {
    engine.register_fn("pad", |items: &mut Array, length: i64, item: Dynamic| -> Outcome<()> {
        let length = count(length).max(items.len());
        allow(
            length
                .saturating_mul(ITEM)
                .saturating_add((length - items.len()).saturating_mul(measure(&item)?)),
        )?;
        items.resize(length, item);
        Ok(())
    });
    engine.register_fn("pad", pad_blob);
    let blob = |length: i64, byte: i64| {
        let mut bytes = Blob::new();
        pad_blob(&mut bytes, length, byte).map(|()| bytes)
    };
    engine.register_fn("blob", blob).register_fn("blob", move |length: i64| blob(length, 0));
    engine.register_fn("pad", pad_text);
    engine.register_fn("pad", |text: &mut Text, length: i64, with: char| {
        pad_text(text, length, &with.to_string())
    });
    engine.register_fn("replace", replace);
    engine
        .register_fn("replace", |text: &mut Text, old: char, new: &str| replace(text, &old.to_string(), new));
    engine.register_fn("to_chars", |text: &str| -> Outcome<Array> {
        allow(text.chars().count().saturating_mul(ITEM))?;
        Ok(text.chars().map(Dynamic::from).collect())
    });
    engine.register_fn("to_array", |bytes: &mut Blob| -> Outcome<Array> {
        allow(bytes.len().saturating_mul(ITEM))?;
        Ok(bytes.iter().map(|&byte| i64::from(byte).into()).collect())
    });
    register_splits(engine);
    engine.register_fn("parse_json", |text: &str| {
        // Rhai evaluates the text as a script, so it gets an engine that has no functions.
        let failed = |error: Box<rhai::EvalAltResult>| {
            complaint(format!("the text is not a JSON object: {}", sentence(&error.to_string())), "")
        };
        Engine::new_raw().parse_json(text, true).map_err(failed)
    });
    for name in ["sort", "sort_by"] {
        engine.register_fn(name, |context: NativeCallContext, items: &mut Array, order: FnPtr| {
            sorted(&context, items, &order).map(|sorted| *items = sorted)
        });
    }
    for name in ["order", "order_by"] {
        engine.register_fn(name, |context: NativeCallContext, items: &mut Array, order: FnPtr| {
            sorted(&context, items, &order)
        });
    }
}

fn register_splits(engine: &mut Engine) {
    engine.register_fn("split", |text: &str| pieces(text.split_whitespace()));
    for (name, is_reversed) in [("split", false), ("split_rev", true)] {
        let split = move |text: &str, at: &str, most: i64| match count(most).max(1) {
            most if is_reversed => pieces(text.rsplitn(most, at)),
            most => pieces(text.splitn(most, at)),
        };
        engine.register_fn(name, split);
        engine.register_fn(name, move |text: &str, at: &str| split(text, at, i64::MAX));
        engine.register_fn(name, move |text: &str, at: char, most: i64| split(text, &at.to_string(), most));
        engine.register_fn(name, move |text: &str, at: char| split(text, &at.to_string(), i64::MAX));
    }
}

/// Counts the pieces before it makes any.
fn pieces<'a>(pieces: impl Iterator<Item = &'a str> + Clone) -> Outcome<Array> {
    allow(pieces.clone().count().saturating_mul(ITEM))?;
    Ok(pieces.map(|piece| Text::from(piece).into()).collect())
}

fn count(length: i64) -> usize {
    usize::try_from(length).unwrap_or(0)
}

fn pad_blob(bytes: &mut Blob, length: i64, byte: i64) -> Outcome<()> {
    allow(count(length))?;
    bytes.resize(count(length).max(bytes.len()), byte as u8);
    Ok(())
}

fn pad_text(text: &mut Text, length: i64, with: &str) -> Outcome<()> {
    let missing = count(length).saturating_sub(text.chars().count());
    allow(text.len().saturating_add(missing))?;
    text.make_mut().push_str(&with.chars().cycle().take(missing).collect::<String>());
    Ok(())
}

fn replace(text: &mut Text, old: &str, new: &str) -> Outcome<()> {
    if !text.is_empty() {
        let growth = text.matches(old).count().saturating_mul(new.len().saturating_sub(old.len()));
        allow(text.len().saturating_add(growth))?;
        *text = text.replace(old, new).into();
    }
    Ok(())
}

/// A stable merge sort, since Rhai's own takes a comparison that fails for a tie.
fn sorted(context: &NativeCallContext, items: &[Dynamic], order: &FnPtr) -> Outcome<Array> {
    let in_order = |a: usize, b: usize| {
        let verdict = order.call_raw(context, None, [items[a].clone(), items[b].clone()])?;
        let number =
            verdict.as_int().map(|number| number <= 0).or(verdict.as_float().map(|number| number <= 0.0));
        number.or(verdict.as_bool()).map_err(|found| {
            complaint(format!("a comparison must give a number or a boolean, not {}", kind(found)), "")
        })
    };
    let indices: Vec<usize> = (0..items.len()).collect();
    Ok(merge_sort(&indices, &in_order)?.into_iter().map(|index| items[index].clone()).collect())
}

fn merge_sort(indices: &[usize], in_order: &impl Fn(usize, usize) -> Outcome<bool>) -> Outcome<Vec<usize>> {
    if indices.len() < 2 {
        return Ok(indices.to_vec());
    }
    let (left, right) = indices.split_at(indices.len() / 2);
    let (left, right) = (merge_sort(left, in_order)?, merge_sort(right, in_order)?);
    let (mut left, mut right) = (&left[..], &right[..]);
    let mut merged = Vec::with_capacity(indices.len());
    while let ([a, ..], [b, ..]) = (left, right) {
        let side = if in_order(*a, *b)? { &mut left } else { &mut right };
        merged.extend(side.split_off_first());
    }
    merged.extend(left.iter().chain(right));
    Ok(merged)
}
