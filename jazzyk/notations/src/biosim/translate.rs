//! A controller as Jazzyk. Each step takes at most one transition, and then steers by the state that it is in.
//! That state is the arena's, so that tracks can show it.

use std::collections::HashSet;
use std::fmt::Write;

use jazzyk_syntax::Translator;

use super::controller::{Argument, Controller, Part, State, Term};

type Out<'a, 'm, 'e> = &'a mut Translator<'m, 'e>;

/// Any text as a string in a term, and in TOML. Nothing in it can end the formula around it.
pub(super) fn string(text: &str) -> String {
    let mut literal = String::from('"');
    for character in text.chars() {
        match character {
            '"' | '\\' | '{' | '}' => _ = write!(literal, "\\u{:04x}", character as u32),
            _ if character.is_control() => _ = write!(literal, "\\u{:04x}", character as u32),
            _ => literal.push(character),
        }
    }
    literal + "\""
}

pub(super) fn controller(controller: &Controller, out: Out<'_, '_, '_>) {
    let start = &controller.states[controller.start];
    // `arena` is not declared here, so that a library may give it settings.
    out.load_library();
    out.at(&start.place).comment("The first transition whose trigger is true is taken.").write("first {\n");
    for state in &controller.states {
        transitions(controller, state, out);
    }
    out.at(&start.place)
        .write("    ")
        .comment("The start; also where an edit has removed the agent's state.");
    out.write(&format!("    enter arena [{{ {} }}]\n}},\n\n", string(&start.name)));

    // What happens in any state can start a spiral again. Its time counts only where it is used.
    let mut seen = HashSet::new();
    for term in controller.states.iter().flat_map(|state| &state.terms) {
        if seen.insert(&term.behavior.name) && reset(term, false, "", out) {
            out.write("\n");
        }
    }
    out.comment("The state's behaviours add up to this tick's move.").write("first {\n");
    for state in &controller.states {
        out.at(&state.place)
            .write(&format!("    when state arena [{{ {} }}] then {{\n", string(&state.name)));
        for term in &state.terms {
            reset(term, true, "        ", out);
            behavior(term, out);
        }
        out.at(&state.place).write("    };\n");
    }
    out.write("}\n");
}

fn transitions(controller: &Controller, state: &State, out: Out<'_, '_, '_>) {
    out.at(&state.place).write(&format!("    when state arena [{{ {} }}] then ", string(&state.name)));
    if state.transitions.is_empty() {
        out.write("skip;\n");
        return;
    }
    out.write("first {\n");
    for transition in &state.transitions {
        out.at(&transition.place).write("        when ");
        trigger(&transition.trigger, out);
        let to = string(&controller.states[transition.to].name);
        out.at(&transition.place).write(&format!(" then enter arena [{{ {to} }}];  "));
        out.comment(&transition.trigger.name);
    }
    out.at(&state.place).write("        skip\n    };\n");
}

/// Writes a spiral's `reset-when`, if it has one and that is a timeout or not, as asked.
fn reset(term: &Term, is_timeout: bool, indent: &str, out: Out<'_, '_, '_>) -> bool {
    let ("spiral", [Argument::Part(cause)]) = (term.behavior.form.name, &term.behavior.arguments[..]) else {
        return false;
    };
    if (cause.form.name == "timeout") != is_timeout {
        return false;
    }
    let name = string(&term.behavior.name);
    out.at(&term.behavior.place).write(indent).write("when ");
    match cause.arguments[..] {
        [Argument::Number(seconds)] if is_timeout => {
            out.at(&cause.place).write(&format!("elapsed arena [{{ {seconds:?}, {name} }}]"));
        }
        _ => trigger(cause, out),
    }
    out.at(&term.behavior.place)
        .write(&format!(" then {{ restart arena [{{ {name} }}] }},  "))
        .comment(&cause.name);
    true
}

fn trigger(trigger: &Part, out: Out<'_, '_, '_>) {
    if let [Argument::Word(name)] = &trigger.arguments[..] {
        out.at(&trigger.place).truth(name, &[]);
        return;
    }
    out.at(&trigger.place).write(match trigger.form.name {
        "close" => "close arena [{ ",
        "far" => "not close arena [{ ",
        "probability" => "chance clock [{ ",
        "timeout" => "elapsed arena [{ ",
        "carrying" => "carrying arena [{",
        "not_carrying" => "not carrying arena [{",
        "bumped" => "bumped arena [{",
        other => unreachable!("`{other}` is no trigger"),
    });
    arguments(trigger, out);
    out.write(" }]");
}

fn behavior(term: &Term, out: Out<'_, '_, '_>) {
    let (behavior, weight) = (&*term.behavior, format!("{:?}", term.weight));
    let own_name = string(&behavior.name);
    out.at(&term.place).write("        ");
    match (behavior.form.name, &behavior.arguments[..]) {
        ("action", [Argument::Word(name)]) => out.at(&behavior.place).action(name, &[&weight]),
        // They have no vector, so their weight can only switch them off.
        ("take" | "deliver", _) if term.weight <= 0.0 => out.write("skip"),
        (name @ ("take" | "deliver"), [Argument::Part(things)]) => {
            let kind = string(things.kind().unwrap_or_default());
            out.write(&format!("{name} arena [{{ "))
                .at(&things.place)
                .write(&kind)
                .at(&term.place)
                .write(" }]")
        }
        ("spiral", _) => out.write(&format!("steer arena [{{ {weight}, spiral({own_name}) }}]")),
        ("noise", [Argument::Number(timeout)]) => {
            out.write(&format!("steer arena [{{ {weight}, noise({timeout:?}, {own_name}) }}]"))
        }
        (name, []) => out.write(&format!("steer arena [{{ {weight}, {name} }}]")),
        (name, _) => {
            arguments(behavior, out.write(&format!("steer arena [{{ {weight}, {name}(")));
            out.at(&term.place).write(") }]")
        }
    };
    out.at(&term.place).write(",  ").comment(&behavior.name);
}

/// A form's parameters are in the order that the arena takes them in.
fn arguments(part: &Part, out: Out<'_, '_, '_>) {
    let given = part.arguments.iter().filter(|argument| !matches!(argument, Argument::Absent));
    for (index, argument) in given.enumerate() {
        out.at(&part.place).write(if index == 0 { "" } else { ", " });
        match argument {
            Argument::Number(number) => out.write(&format!("{number:?}")),
            Argument::Part(percept) => out.at(&percept.place).write(&target(percept)).at(&part.place),
            Argument::Word(_) | Argument::Absent => continue,
        };
    }
}

fn target(percept: &Part) -> String {
    let kind = string(percept.kind().unwrap_or_default());
    let all = match percept.arguments[..] {
        [Argument::Number(x), Argument::Number(y)] => format!("[{x:?}, {y:?}]"),
        [_, Argument::Number(range)] => format!("within({kind}, {range:?})"),
        _ => kind,
    };
    if percept.form.name.starts_with("closest") { format!("nearest({all})") } else { all }
}
