//! Carries out a call whose arguments are all there.

use std::collections::VecDeque;
use std::sync::Arc;

use super::builtins::{self, Action, Builtin};
use super::input::Home;
use super::table::{Definition, Macro, Meaning};
use super::{Expander, Stop, shown};
use crate::origin::{Call, Kind, Origin};
use crate::text::Text;

#[derive(Default)]
pub(super) struct Argument {
    pub text: Text,
    /// What `defn` gives for a built-in. The text is then empty.
    pub builtin: Option<&'static Builtin>,
}

pub(super) struct Invocation {
    pub id: u64,
    pub name: Vec<u8>,
    /// Where the name was written.
    pub site: Origin,
    pub home: Home,
    /// Of the input that held the name.
    pub depth: usize,
    pub arguments: VecDeque<Argument>,
}

impl Invocation {
    /// Arguments count from 0 here. A missing one is empty.
    pub fn bytes(&self, index: usize) -> &[u8] {
        self.arguments.get(index).map_or(&[], |argument| argument.text.bytes())
    }

    pub fn take(&mut self, index: usize) -> Text {
        self.arguments.get_mut(index).map(|argument| std::mem::take(&mut argument.text)).unwrap_or_default()
    }

    pub fn texts(&self) -> impl Iterator<Item = &Text> {
        self.arguments.iter().map(|argument| &argument.text)
    }

    pub fn computed_origin(&self) -> Origin {
        self.site.with_kind(Kind::Computed)
    }

    pub fn computed(&self, bytes: impl AsRef<[u8]>) -> Text {
        Text::new(bytes.as_ref(), &self.computed_origin())
    }
}

impl Expander<'_> {
    pub(super) fn invoke(&mut self, definition: Definition, mut call: Invocation) -> Result<(), Stop> {
        let trace = self.start_trace(&call);
        let mut meaning = definition.meaning;
        // `indir` and `builtin` go round again, since a chain of them may be of any length.
        let (expansion, depth) = loop {
            let builtin = match meaning {
                Meaning::Builtin(builtin) => builtin,
                Meaning::Macro(found) => {
                    let depth = self.input.depth() + 1;
                    self.check_depth(depth, &call)?;
                    self.check_progress(&found, &call)?;
                    break (self.substitute(&found, &call)?, depth);
                }
            };
            let nothing = (Text::default(), 0);
            if !self.check_argument_count(builtin, &call) {
                break nothing;
            }
            let (found, sort) = match builtin.action {
                Action::Compute(run) | Action::Change(run) => {
                    if let Action::Change(_) = builtin.action {
                        self.guard.note_change();
                    }
                    // A branch of `ifelse` is part of the body that holds it, and no deeper.
                    break (run(self, &mut call)?, call.depth.max(self.input.depth()));
                }
                Action::CallMacro => {
                    (self.table.get(call.bytes(0)).map(|found| found.meaning.clone()), "macro")
                }
                Action::CallBuiltin => (builtins::named(call.bytes(0)).map(Meaning::Builtin), "built-in"),
            };
            call.name = call.arguments.pop_front().unwrap_or_default().text.into_parts().0;
            let Some(found) = found else {
                self.warn(&call.site, format!("there is no {sort} {}", shown(&call.name)));
                break nothing;
            };
            meaning = found;
        };
        self.end_trace(trace, &expansion);
        self.spend(expansion.len())?;
        self.make_room(expansion.len(), &call.site)?;
        self.input.push(expansion, call.home, depth);
        // Built-ins add layers but no depth. A body has few inside each other, unless they rewrite themselves.
        const LAYERS_A_LEVEL: usize = 1000;
        self.check_depth(self.input.layers() / LAYERS_A_LEVEL, &call)
    }

    /// Whether the built-in can run. Like GNU M4, it makes do with what it has.
    fn check_argument_count(&mut self, builtin: &Builtin, call: &Invocation) -> bool {
        let count = call.arguments.len();
        if count < builtin.fewest_arguments {
            let message =
                format!("`{}` needs at least {}", builtin.name, arguments(builtin.fewest_arguments));
            self.warn(&call.site, message);
        } else if count > builtin.most_arguments {
            let most = arguments(builtin.most_arguments);
            let message =
                format!("`{}` takes {most} and ignores the rest; quote any comma that is text", builtin.name);
            self.warn(&call.site, message);
        }
        count > 0 || builtin.fewest_arguments == 0
    }

    /// The macro's body with `$0`, `$1`, `$#`, `$*` and `$@` filled in.
    fn substitute(&mut self, found: &Macro, invocation: &Invocation) -> Result<Text, Stop> {
        let call = Some(Call::new(invocation.id, Some(Arc::clone(&found.name)), invocation.site.clone()));
        let body = found.body.bytes();
        let mut expansion = Text::with_capacity(body.len(), 1);
        let (mut copied, mut searched) = (0, 0);
        while let Some(distance) = body[searched..].iter().position(|&byte| byte == b'$') {
            let dollar = searched + distance;
            let digits = body[dollar + 1..].iter().take_while(|byte| byte.is_ascii_digit()).count();
            searched = dollar + 1;
            if digits == 0 && !matches!(body.get(searched), Some(b'#' | b'*' | b'@')) {
                continue;
            }
            expansion.append_body(&found.body, copied..dollar, &call);
            searched += digits.max(1);
            copied = searched;
            let here = || {
                let written = found.body.map().origin(dollar).unwrap_or_default();
                Origin { kind: Kind::Computed, call: call.clone(), ..written }
            };
            match &body[dollar + 1..searched] {
                b"#" => expansion.push(invocation.arguments.len().to_string().as_bytes(), &here()),
                all @ (b"*" | b"@") => {
                    self.append_list(&mut expansion, invocation.texts(), all == b"@", &here())?
                }
                digits => {
                    let number = digits.iter().fold(0usize, |number, digit| {
                        number.saturating_mul(10).saturating_add(usize::from(digit - b'0'))
                    });
                    if number == 0 {
                        expansion.push(&invocation.name, &here());
                    } else if let Some(argument) = invocation.arguments.get(number - 1) {
                        expansion.append(&argument.text);
                    }
                }
            }
            self.make_room(expansion.len(), &invocation.site)?;
        }
        expansion.append_body(&found.body, copied..body.len(), &call);
        Ok(expansion)
    }

    /// Appends the texts with commas between them.
    pub(super) fn append_list<'t>(
        &mut self,
        to: &mut Text,
        texts: impl Iterator<Item = &'t Text>,
        quoted: bool,
        origin: &Origin,
    ) -> Result<(), Stop> {
        for (index, text) in texts.enumerate() {
            if index > 0 {
                to.push(b",", origin);
            }
            if quoted {
                self.make_room(to.len() + self.delimiters.quotes_length(), origin)?;
                self.delimiters.append_quoted(to, text, origin);
            } else {
                to.append(text);
            }
        }
        Ok(())
    }
}

fn arguments(count: usize) -> String {
    match count {
        0 => "no arguments".to_owned(),
        1 => "one argument".to_owned(),
        _ => format!("{count} arguments"),
    }
}
