//! The built-ins that make, remove and look at definitions.

use super::Outcome;
use crate::expand::call::Invocation;
use crate::expand::table::{Definition, Meaning, Table};
use crate::expand::{Expander, shown};
use crate::text::Text;

pub(super) fn define(m4: &mut Expander, call: &mut Invocation) -> Outcome {
    add(m4, call, Table::define)
}

pub(super) fn pushdef(m4: &mut Expander, call: &mut Invocation) -> Outcome {
    add(m4, call, Table::push)
}

fn add(m4: &mut Expander, call: &mut Invocation, store: fn(&mut Table, &[u8], Definition)) -> Outcome {
    let (name, body) = (call.take(0), call.take(1));
    if call.arguments[0].builtin.is_some() {
        m4.warn(&call.site, "a built-in is no name for a macro");
        return Ok(Text::default());
    }
    if ["‘", "’", "“"].iter().any(|curly| name.bytes().starts_with(curly.as_bytes())) {
        let help = "type them again as straight ones: `NAME' or 'NAME'";
        let site = name.map().origin(0).unwrap_or_default();
        return Err(m4.stop(&site, "this macro's name is in curly quotes", help));
    }
    let definition = match call.arguments.get(1).and_then(|body| body.builtin) {
        Some(builtin) => Definition::of_builtin(builtin),
        None => {
            Definition::of_text(name.bytes(), body, name.map().origin(0).unwrap_or_else(|| call.site.clone()))
        }
    };
    store(&mut m4.table, name.bytes(), definition);
    Ok(Text::default())
}

pub(super) fn undefine(m4: &mut Expander, call: &mut Invocation) -> Outcome {
    call.texts().for_each(|name| m4.table.undefine(name.bytes()));
    Ok(Text::default())
}

pub(super) fn popdef(m4: &mut Expander, call: &mut Invocation) -> Outcome {
    call.texts().for_each(|name| m4.table.pop(name.bytes()));
    Ok(Text::default())
}

pub(super) fn ifdef(m4: &mut Expander, call: &mut Invocation) -> Outcome {
    Ok(call.take(if m4.table.get(call.bytes(0)).is_some() { 1 } else { 2 }))
}

pub(super) fn defn(m4: &mut Expander, call: &mut Invocation) -> Outcome {
    let mut bodies = Text::default();
    for name in call.texts() {
        match m4.table.get(name.bytes()).map(|found| &found.meaning) {
            None => {}
            Some(Meaning::Macro(found)) => m4.delimiters.append_quoted(&mut bodies, &found.body, &call.site),
            Some(Meaning::Builtin(_)) if call.arguments.len() > 1 => {
                m4.warn(
                    &call.site,
                    format!("the built-in {} cannot be joined to other text", shown(name.bytes())),
                );
            }
            // A built-in has no text. It survives only as the start of another call's argument.
            Some(&Meaning::Builtin(builtin)) => {
                if let Some(outer) = m4.collecting.last_mut().filter(|outer| outer.argument.text.is_empty()) {
                    outer.argument.builtin = Some(builtin);
                }
            }
        }
        m4.make_room(bodies.len(), &call.site)?;
    }
    Ok(bodies)
}
