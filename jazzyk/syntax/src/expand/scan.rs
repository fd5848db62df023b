//! Reads the input token by token: copies text, strips quotes and collects the arguments of calls.

use super::call::{Argument, Invocation};
use super::lookahead::{Lookahead, Unclosed};
use super::table::Definition;
use super::{Expander, Stop, continues_word, is_space, shown, starts_word};
use crate::formula::{Brackets, Bytes};
use crate::origin::{Kind, Origin};
use crate::text::Text;

/// Where in the language the scanned text stands. An expansion is scanned in the context of its call.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Context {
    /// These are the arguments of a call that stands in a formula, or in a string.
    called_in_formula: bool,
    called_in_string: bool,
    /// The formula that this text has opened, and how many braces are open in it.
    formula: Option<(Brackets, usize)>,
    in_string: bool,
    /// In arguments: how many parentheses are open, beside the call's own.
    parentheses: usize,
    /// In arguments: how many braces are open in a block that a macro has put at the start of this one.
    braces: usize,
    /// In arguments: only blanks and comments have been seen of this one.
    at_argument_start: bool,
}

impl Context {
    fn in_formula(&self) -> bool {
        self.called_in_formula || self.formula.is_some()
    }

    fn in_string(&self) -> bool {
        self.called_in_string || self.in_string
    }
}

/// A call whose closing parenthesis is still to come.
pub(super) struct Collecting {
    definition: Definition,
    pub invocation: Invocation,
    pub argument: Argument,
    pub context: Context,
    /// Its share of `Expander::held_bytes`.
    held_bytes: usize,
}

/// What an argument counts as beside its text, so that the size limit also stops a flood of empty ones.
const ARGUMENT_BYTES: usize = 16;

impl Expander<'_> {
    /// Scans until the input ends.
    pub(super) fn scan(&mut self) -> Result<(), Stop> {
        let mut last_formula = Origin::default();
        while let Some(&byte) = self.input.rest().first() {
            self.spend(1)?;
            let context = *self.context();
            let translated = if self.is_translating { self.input.translated_run() } else { 0 };
            let plain = if translated > 0 { translated } else { self.plain_run(context) };
            if plain > 0 {
                self.context().at_argument_start = false;
                self.copy(plain);
                self.spend(plain)?;
                continue;
            }
            if !context.in_formula() && self.comment(context)? {
                continue;
            }
            if context.at_argument_start {
                self.context().at_argument_start = is_space(byte);
                if self.quoted_argument(byte, context) {
                    continue;
                }
            }
            if starts_word(byte) {
                self.word(context, &last_formula)?;
            } else if let Some(brackets) = self.formula_opener(byte, context) {
                last_formula = self.input.origin();
                self.context().formula = Some((brackets, 0));
                self.copy(brackets.opener().len());
            } else if !self.quoted_text(byte, context)? {
                self.punctuation(byte, context)?;
            }
        }
        // In the output, an open formula is the parser's to report.
        let is_lost = !self.collecting.is_empty() || self.output.is_discarding();
        if let Some((brackets, _)) = self.context().formula.filter(|_| is_lost) {
            return Err(self.stop(&last_formula, "this formula never closes", brackets.help_when_unclosed()));
        }
        match self.collecting.pop() {
            None => Ok(()),
            Some(Collecting { invocation, .. }) => Err(self.stop(
                &invocation.site,
                format!("the arguments of {} never end", shown(&invocation.name)),
                "add the missing `)`; a parenthesis in an argument needs a partner, or quotes around it",
            )),
        }
    }

    /// How many of the next bytes mean nothing to the expander, and so can be copied in one go.
    fn plain_run(&self, context: Context) -> usize {
        if context.at_argument_start {
            return 0;
        }
        let comment = self.delimiters.comments.as_ref().and_then(|pair| pair.open.first());
        let (rest, mut length) = (self.input.rest(), 0);
        while let Some(byte) = rest.get(length) {
            length += match byte {
                _ if [comment, self.delimiters.quotes.open.first()].contains(&Some(byte)) => break,
                b',' | b'(' | b')' if !self.collecting.is_empty() => break,
                b'\n' if context.in_string => break,
                b'`' | b'\'' | b'\\' | b'"' | b'{' | b'}' | b'[' | b'/' => break,
                _ if starts_word(*byte) => {
                    match rest[length..].iter().position(|&byte| !continues_word(byte)) {
                        Some(word) if self.table.get(&rest[length..][..word]).is_none() => word,
                        _ => break,
                    }
                }
                _ => 1,
            };
        }
        length
    }

    fn context(&mut self) -> &mut Context {
        self.collecting.last_mut().map_or(&mut self.context, |call| &mut call.context)
    }

    pub(super) fn look(&self) -> Lookahead<'_> {
        Lookahead { text: self.input.ahead(), delimiters: &self.delimiters }
    }

    /// Moves input to the argument being collected, or else to the output.
    fn copy(&mut self, length: usize) {
        let into = match self.collecting.last_mut() {
            Some(call) => {
                call.held_bytes += length;
                self.held_bytes += length;
                Some(&mut call.argument.text)
            }
            None => self.output.current(),
        };
        self.input.take(length, into);
    }

    /// Copies text whose `lone_quotes` must not end a quote that a macro's body puts around it.
    fn copy_with_inert_quotes(&mut self, length: usize, lone_quotes: Vec<usize>) {
        let mut copied = 0;
        for index in lone_quotes {
            self.copy(index - copied);
            let origin = self.input.origin();
            copied = index;
            if let (Kind::Written, Some(call)) = (origin.kind, self.collecting.last_mut()) {
                call.argument.text.push(&self.input.rest()[..1], &origin.with_kind(Kind::InertQuote));
                call.held_bytes += 1;
                self.held_bytes += 1;
                self.input.skip(1);
                copied += 1;
            }
        }
        self.copy(length - copied);
    }

    fn copy_between(&mut self, opener: usize, end: usize, closer: usize) {
        self.input.skip(opener);
        self.copy(end - opener - closer);
        self.input.skip(closer);
    }

    fn comment(&mut self, context: Context) -> Result<bool, Stop> {
        let is_the_languages = self.delimiters.comments.is_none();
        if is_the_languages && (context.in_string() || self.input.rest()[0] != b'/') {
            return Ok(false);
        }
        match self.look().comment_end(0) {
            None => return Ok(false),
            Some(Ok(end)) if is_the_languages && !self.collecting.is_empty() => {
                let lone_quotes = self.look().quote_characters(0, end).collect();
                self.copy_with_inert_quotes(end, lone_quotes);
            }
            Some(Ok(end)) => self.copy(end),
            Some(Err(Unclosed)) => {
                let closer = self.delimiters.comments.as_ref().map_or(&b"*/"[..], |pair| &pair.close);
                let help = format!("end it with {}", shown(closer));
                return Err(self.stop(&self.input.origin(), "this comment never ends", help));
            }
        }
        Ok(true)
    }

    /// The ways to quote that only a whole argument has.
    fn quoted_argument(&mut self, byte: u8, context: Context) -> bool {
        let look = self.look();
        if look.opens_quote(0) {
            let is_whole = context.called_in_formula && !starts_word(byte);
            let Some(end) = is_whole.then(|| look.whole_quoted_argument_end()).flatten() else {
                return false;
            };
            self.copy_between(self.delimiters.quotes.open.len(), end, self.delimiters.quotes.close.len());
        } else if byte == b'\'' {
            let Some(end) = look.apostrophe_argument_end() else { return false };
            self.copy_between(1, end, 1);
        } else if byte == b'{' {
            let Some((end, lone_quotes)) = look.block_argument_end(context.called_in_formula) else {
                return false;
            };
            self.copy_with_inert_quotes(end, lone_quotes);
        } else {
            return false;
        }
        true
    }

    fn formula_opener(&self, byte: u8, context: Context) -> Option<Brackets> {
        if byte != b'[' || context.in_formula() || context.in_string() {
            return None;
        }
        // After `changequote([, ])`, `[{` is a formula where it closes as one.
        let look = self.look();
        Brackets::opening_at(&look.text, 0).filter(|_| !look.opens_quote(0) || look.formula_end(0).is_some())
    }

    fn quoted_text(&mut self, byte: u8, context: Context) -> Result<bool, Stop> {
        let quotes = &self.delimiters.quotes;
        if quotes.open.first() != Some(&byte) || !self.look().opens_quote(0) {
            return Ok(false);
        }
        let look = self.look();
        let end = if context.in_formula() {
            let is_added = look.text.kind(0) == Some(Kind::AddedQuote);
            is_added.then(|| look.text.attempt(0, || look.quote_end(0))).flatten()
        } else {
            look.quote_end(0)
        };
        match end {
            Some(end) => self.copy_between(quotes.open.len(), end, quotes.close.len()),
            None if context.in_formula() => return Ok(false),
            None => {
                let [open, close] = [&quotes.open, &quotes.close].map(|quote| String::from_utf8_lossy(quote));
                let help =
                    format!("each {open} needs a {close} after it; quotes inside a formula do not count");
                return Err(self.stop(&self.input.origin(), "this quote never closes", help));
            }
        }
        Ok(true)
    }

    fn word(&mut self, context: Context, last_formula: &Origin) -> Result<(), Stop> {
        let rest = self.input.rest();
        let joined: Vec<u8>;
        let (word, next) = match rest.iter().position(|&byte| !continues_word(byte)) {
            Some(length) => (&rest[..length], Some(rest[length])),
            None => {
                let text = self.input.ahead();
                joined =
                    (0..).map_while(|index| text.at(index).filter(|&byte| continues_word(byte))).collect();
                (&joined[..], text.at(joined.len()))
            }
        };
        let length = word.len();
        // A library's action is often named as its world names it: define(`walk', `act body [{ walk }]').
        let has_opened_formula = || {
            last_formula.calls().any(|call| call.name.as_ref().is_some_and(|name| name.as_bytes() == word))
        };
        // Nor is any other condition or action meant in a formula, or in a string such as a test's title.
        let is_plain_text = || {
            let is_in_text = context.in_formula() || context.in_string();
            self.translated.is_present && is_in_text && self.table.is_condition_or_action(word)
                || self.is_translating && context.in_formula() && has_opened_formula()
        };
        let definition = (self.table.get(word))
            .filter(|found| (found.works_in_formulas || !context.in_formula()) && !is_plain_text());
        // A comment or a quote that starts with `(` is no list of arguments.
        let has_arguments = definition.is_some() && next == Some(b'(') && {
            let look = self.look();
            context.in_formula() || !(look.opens_quote(length) || look.comment_end(length).is_some())
        };
        let Some(definition) = definition.filter(|found| has_arguments || !found.needs_arguments()).cloned()
        else {
            self.copy(length);
            return Ok(());
        };

        self.calls += 1;
        let invocation = Invocation {
            id: self.calls,
            name: word.to_vec(),
            site: self.input.origin(),
            home: self.input.home(),
            depth: self.input.depth(),
            arguments: Default::default(),
        };
        if !has_arguments {
            self.input.skip(length);
            return self.invoke(definition, invocation);
        }
        self.input.skip(length + 1);
        self.check_depth(self.collecting.len() + 1, &invocation)?;
        let context = Context {
            called_in_formula: context.in_formula(),
            called_in_string: context.in_string(),
            ..Context::default()
        };
        self.collecting.push(Collecting {
            definition,
            invocation,
            argument: Argument::default(),
            context,
            held_bytes: 0,
        });
        self.start_argument();
        Ok(())
    }

    /// Drops the blanks before an argument, unless a quote or a comment starts with one.
    fn start_argument(&mut self) {
        let look = self.look();
        let is_blank = |index| {
            look.text.at(index).is_some_and(is_space)
                && !look.opens_quote(index)
                && look.comment_end(index).is_none()
        };
        let blanks = (0..).take_while(|&index| is_blank(index)).count();
        self.input.skip(blanks);
        self.context().at_argument_start = true;
    }

    fn end_argument(&mut self) {
        self.input.skip(1);
        if let Some(call) = self.collecting.last_mut() {
            let mut argument = std::mem::take(&mut call.argument);
            if argument.builtin.is_some() {
                argument.text = Text::default();
            }
            call.invocation.arguments.push_back(argument);
            call.held_bytes += ARGUMENT_BYTES;
            self.held_bytes += ARGUMENT_BYTES;
        }
    }

    fn punctuation(&mut self, byte: u8, mut context: Context) -> Result<(), Stop> {
        context.at_argument_start &= is_space(byte);
        let in_arguments = !self.collecting.is_empty() && context.formula.is_none();
        let has_strings = !matches!(context.formula, Some((Brackets::Raw, _)));
        let text = self.input.ahead();
        let mut length = 1;
        match (byte, &mut context.formula) {
            (b',', _) if in_arguments && context.parentheses == 0 && context.braces == 0 => {
                self.end_argument();
                self.start_argument();
                return self.make_room_in_arguments();
            }
            (b')', _) if in_arguments && context.parentheses == 0 => {
                self.end_argument();
                let Some(call) = self.collecting.pop() else { return Ok(()) };
                self.held_bytes -= call.held_bytes;
                return self.invoke(call.definition, call.invocation);
            }
            (b'(', _) if in_arguments => context.parentheses += 1,
            (b')', _) if in_arguments => context.parentheses -= 1,
            (b'`' | b'\'', _) if context.called_in_formula => {
                self.copy_with_inert_quotes(1, vec![0]);
                return Ok(());
            }
            (b'\\', _) if context.in_string && matches!(text.at(1), Some(b'"' | b'\\')) => {
                length += usize::from(!self.look().opens_quote(1) || context.formula.is_some());
            }
            (b'"' | b'\n', _) if context.in_string => context.in_string = false,
            (b'"', _) if has_strings => context.in_string = text.string_end(0).is_some(),
            _ if context.in_string => {}
            (b'}', Some((brackets, 0))) if text.has(0, brackets.closer().as_bytes()) => {
                length = brackets.closer().len();
                context.formula = None;
            }
            (b'{', None) if context.braces > 0 || self.block_starts_argument(context.called_in_formula) => {
                context.braces += 1
            }
            (b'}', None) => context.braces = context.braces.saturating_sub(1),
            (b'{', Some((Brackets::Plain, braces))) => *braces += 1,
            (b'}', Some((Brackets::Plain, braces))) => *braces = braces.saturating_sub(1),
            _ => {}
        }
        *self.context() = context;
        self.copy(length);
        Ok(())
    }

    /// As in `CYCLE(PERCEIVE)`, where `PERCEIVE` is `{ a, b }`: the block is one argument, as it would
    /// be if it were written there.
    fn block_starts_argument(&self, in_formula: bool) -> bool {
        self.collecting
            .last()
            .is_some_and(|call| call.argument.text.bytes().iter().rev().all(|&byte| is_space(byte)))
            && self.look().block_argument_end(in_formula).is_some()
    }

    fn make_room_in_arguments(&mut self) -> Result<(), Stop> {
        match self.collecting.last() {
            Some(call) if self.room().is_none() => self.make_room(0, &call.invocation.site.clone()),
            _ => Ok(()),
        }
    }
}
