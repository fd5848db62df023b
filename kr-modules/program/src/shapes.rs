//! The shapes in a program's reply to `draw`.

use jazzyk_sdk::{Drawing, Form};
use serde_json::Value as Json;

pub const A_SHAPE: &str = "an object with a known `shape` and `points` that are pairs of numbers";

/// `None` if it is no shape. Keys that are unknown or of the wrong type are passed over, as in a library's.
pub fn add(json: &Json, drawing: &mut Drawing) -> Option<()> {
    let point = |pair: &Json| match pair.as_array()?.as_slice() {
        [x, y] => Some([x.as_f64()?, y.as_f64()?]),
        _ => None,
    };
    let points: Vec<[f64; 2]> = json["points"].as_array()?.iter().map(point).collect::<Option<_>>()?;
    let mut shape = drawing.add(Form::named(json["shape"].as_str()?)?, points);
    for (key, value) in json.as_object()? {
        _ = match (key.as_str(), value) {
            ("kind", Json::String(kind)) => shape.kind(kind),
            ("name", Json::String(name)) => shape.name(name),
            ("says", Json::String(speech)) => shape.says(speech),
            ("colour", Json::String(text)) => match colour(text) {
                Some(colour) => shape.colour(colour),
                None => &mut shape,
            },
            ("radius", Json::Number(radius)) => shape.radius(radius.as_f64()?),
            ("heading", Json::Number(heading)) => shape.heading(heading.as_f64()?),
            ("own", Json::Bool(true)) => shape.own(),
            ("y_down", Json::Bool(true)) => shape.y_down(),
            _ => &mut shape,
        };
    }
    Some(())
}

fn colour(text: &str) -> Option<[u8; 3]> {
    let digits = text.strip_prefix('#').filter(|digits| digits.len() == 6)?;
    let [_, red, green, blue] = u32::from_str_radix(digits, 16).ok()?.to_be_bytes();
    Some([red, green, blue])
}
