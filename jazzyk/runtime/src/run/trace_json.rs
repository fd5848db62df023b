//! The trace for tools: one JSON object a line. `doc/formats.md` describes them.

use jazzyk_engine::{Call, Event};
use jazzyk_sdk::Value;
use jazzyk_syntax::{Place, Position, Source, Span};
use serde_json::{Map, Value as Json, json};

use super::trace::{Line, line_at};
use crate::Loaded;

const VERSION: u32 = 1;

pub(super) fn line(line: &Line<'_>, loaded: &Loaded, seed: u64, step: u64, agent: Option<&Value>) -> String {
    let source = &*loaded.source;
    let call = |call: &Call, bindings: &[Value]| {
        let mut fields = placed(source, call.span);
        fields["module"] = json!(loaded.program.modules[call.module].name);
        fields["inputs"] = named(&call.input_names, call.arguments(bindings));
        fields
    };
    let (event, mut fields) = match *line {
        Line::Seed => ("start", json!({ "version": VERSION, "seed": seed })),
        Line::Initialize => ("initialize", json!({})),
        Line::Step => ("step", json!({})),
        Line::Rest => ("rest", json!({})),
        Line::Finalize => ("finalize", json!({})),
        Line::Event(&Event::Answered { call: query, bindings, answers, count, is_cut }) => {
            let (mut fields, width) = (call(query, bindings), query.output_names.len());
            fields["answers"] =
                (0..count).map(|row| named(&query.output_names, &answers[row * width..][..width])).collect();
            fields["cut"] = json!(is_cut);
            ("query", fields)
        }
        Line::FailedQuery(query, bindings) => ("query", call(query, bindings)),
        Line::Event(&Event::Updating { call: update, bindings }) => ("update", call(update, bindings)),
        Line::Event(&Event::Skip(span)) => ("skip", placed(source, span)),
        Line::Event(&Event::Exit(span)) => ("exit", placed(source, span)),
        Line::Sifted(sifter, kept) => {
            let module = &loaded.program.modules[sifter.module].name;
            (
                "sift",
                json!({ "at": position(source.position(sifter.span)), "module": module, "guards": sifter.guards(), "kept": kept }),
            )
        }
        Line::Remark(said) | Line::Error(said) => {
            let at = match &said.place {
                Place::Source(span) => position(source.position(*span)),
                Place::File(file, range) => {
                    json!({ "file": file.path.to_string_lossy(), "line": line_at(&file.text, range.start) })
                }
                Place::Nowhere => Json::Null,
            };
            (
                if matches!(line, Line::Error(_)) { "error" } else { "note" },
                json!({ "at": at, "message": said.message }),
            )
        }
    };
    fields["event"] = json!(event);
    fields["step"] = json!(step);
    if let Some(name) = agent {
        fields["agent"] = json!(name.to_string());
    }
    fields.to_string()
}

fn position(position: Position<'_>) -> Json {
    json!({ "file": position.path.to_string_lossy(), "line": position.line, "column": position.column })
}

fn placed(source: &Source, span: Span) -> Json {
    let mut places = source.positions(span).into_iter().map(position);
    let text = &source.text()[span.start as usize..span.end as usize];
    json!({ "at": places.next(), "from": places.collect::<Json>(), "text": text })
}

fn named<'a>(names: &[String], values: impl IntoIterator<Item = &'a Value>) -> Json {
    names.iter().cloned().zip(values.into_iter().map(encode)).collect::<Map<_, _>>().into()
}

/// As modules that are programs get it.
fn encode(value: &Value) -> Json {
    let all = |values: &[Value]| values.iter().map(encode).collect::<Json>();
    match value {
        Value::Bool(truth) => json!(truth),
        Value::Int(number) => json!(number),
        Value::Float(number) if number.is_finite() => json!(number),
        Value::Float(number) => json!({ "float": number.to_string().to_lowercase() }),
        Value::String(text) => json!(**text),
        Value::Bytes(bytes) => {
            json!({ "bytes": bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>() })
        }
        Value::Term(term) => json!({ "term": *term.name, "args": all(&term.arguments) }),
        Value::List(items) => all(items),
        Value::Map(map) => {
            json!({ "map": map.iter().map(|it| (it.key.to_string(), encode(&it.value))).collect::<Map<_, _>>() })
        }
    }
}
