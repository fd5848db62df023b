//! Words for a token that does not fit the grammar: what was expected, and the likely fix.

use super::keywords::{kind_at, reserved, starts_call, starts_statement};
use super::lexer::{Kind, Token};
use crate::diagnostic::quoted;
use crate::{Diagnostic, Source, Span, closest};

const STATEMENT_WORDS: [&str; 7] = ["when", "skip", "exit", "first", "else", "declare", "notify"];
const CALL_SHAPE: &str = "write an operator, a module and a formula, as in `print io [{ hello }]`";

pub(super) struct Mistake<'a> {
    pub source: &'a Source,
    /// Of one header or of the mst; never empty.
    pub tokens: &'a [Token],
    /// Of the token that does not fit; past the last where more were needed.
    pub index: usize,
    /// The grammar's names for the tokens that would have fitted, each in double quotes.
    pub expected: Vec<String>,
}

impl Mistake<'_> {
    pub fn explain(&self) -> Diagnostic {
        self.unknown_word().or_else(|| self.bad_token()).unwrap_or_else(|| {
            let found = match self.tokens.get(self.index) {
                Some(token) if token.span.start < token.span.end => format!("found {}", self.describe(token)),
                _ => "but nothing follows".to_owned(),
            };
            let error = Diagnostic::error(self.span(), format!("expected {}, {found}", self.wanted()));
            Diagnostic { help: self.fix(), ..error }
        })
    }

    fn found(&self) -> Option<Kind> {
        kind_at(self.tokens, self.index)
    }

    fn before(&self, distance: usize) -> Option<Kind> {
        kind_at(self.tokens, self.index.checked_sub(distance)?)
    }

    fn text(&self, index: usize) -> &str {
        self.tokens.get(index).map_or("", |token| &self.source.text[token.span.range()])
    }

    /// Where nothing follows, the last token that was written.
    fn span(&self) -> Span {
        let so_far = self.tokens.iter().take(self.index + 1);
        so_far.map(|token| token.span).rfind(|span| span.start < span.end).unwrap_or_default()
    }

    fn expects(&self, terminal: &str) -> bool {
        self.expected.iter().any(|expected| expected.trim_matches('"') == terminal)
    }

    fn in_header(&self) -> bool {
        matches!(self.tokens[0].kind, Kind::Declare | Kind::Notify) || self.expects("declare")
    }

    /// The parser may have finished the query before it met the error, and no longer expect `and`.
    fn after_query(&self) -> bool {
        let in_list = self.expects("list comma") || self.expects("name") || self.in_header();
        self.expects("then") || (self.expects(")") && !in_list)
    }

    fn describe(&self, token: &Token) -> String {
        match token.kind {
            Kind::Formula => "a formula".to_owned(),
            Kind::String => "a string".to_owned(),
            _ => quoted(&self.source.text[token.span.range()]),
        }
    }

    fn wanted(&self) -> String {
        let phrase = match self.before(1) {
            _ if self.expects("when") => "an update, `when`, `first`, `skip`, `exit` or a block",
            _ if self.expects("not") => "a query",
            _ if self.expects("then") => "`then`, `and` or `or`",
            _ if self.after_query() => "`)`, `and` or `or`",
            _ if self.expects(";") => "`;` or `,`",
            _ if self.expects("formula") => "a formula, `[{ ... }]`",
            _ if self.expects("string") => "a string, a number, `true` or `false`",
            Some(Kind::As) => "the module's type",
            Some(Kind::On) => "`initialize`, `cycle` or `finalize`",
            Some(Kind::OpenParen | Kind::Comma) if self.in_header() => "the name of a setting",
            Some(Kind::OpenParen | Kind::ListComma) => "a variable",
            _ if self.expects("name") => "the name of a module",
            _ if self.expects("(") => "`(` and settings, or the end of the declaration",
            _ if self.expected.is_empty() => "nothing more",
            _ => {
                let each = self.expected.iter().map(|name| name.replace("list comma", ",").replace('"', "`"));
                return each.collect::<Vec<_>>().join(" or ");
            }
        };
        phrase.to_owned()
    }

    /// A name that starts a statement or a query, but no call: a keyword's slip or an undefined macro.
    fn unknown_word(&self) -> Option<Diagnostic> {
        if self.in_header() {
            return None;
        }
        // `WALK(1)` and `WALK print io [{ }]` go wrong one or two tokens after the name.
        let names = (1..=2).take_while(|&distance| self.before(distance) == Some(Kind::Name)).count();
        let starts_here =
            !matches!(self.before(names + 1), Some(Kind::Entails | Kind::OpenParen | Kind::ListComma));
        if names == 0 || !starts_here || self.expects("list comma") {
            return None;
        }
        let index = self.index - names;
        let (word, span) = (self.text(index), self.tokens[index].span);
        let is_capital = word.starts_with(char::is_uppercase);
        let is_alone = names == 1 && !matches!(self.found(), Some(Kind::Formula | Kind::Stray));
        let looks_like_macro = is_capital && self.found() != Some(Kind::Formula);
        if !(is_alone || looks_like_macro || starts_call(self.tokens, index + 1)) {
            return None;
        }
        if names == 1 && reserved(self.text(self.index)).is_some() && self.after() == Some(Kind::Formula) {
            return None;
        }
        let macros = self.source.macros.iter().map(|name| &**name);
        let help = if macros.clone().any(|name| name == word) {
            "this macro was not expanded here: define it before its first use, and do not quote the call"
                .to_owned()
        } else if macros.clone().any(|name| name.trim_matches('"') == word) {
            "its `define` has the name in double quotes; a macro's quotes are ` and '".to_owned()
        } else if let Some(meant) =
            closest(word, STATEMENT_WORDS.into_iter().chain(["true", "false", "not", "each"]).chain(macros))
        {
            format!("did you mean {}?", quoted(meant))
        } else if word == "if" {
            "a condition is written `when QUERY then ...`".to_owned()
        } else if word == "first" {
            "`first` takes its alternatives in braces: `first { a ; b }`".to_owned()
        } else if word == "define" {
            "write the `(` right after `define`, with no space".to_owned()
        } else if is_capital || self.found() == Some(Kind::OpenParen) {
            "define it before this line, or include the file that does".to_owned()
        } else {
            CALL_SHAPE.to_owned()
        };
        let message = format!("{} is not a defined macro, a keyword or the start of a call", quoted(word));
        Some(Diagnostic::error(span, message).with_help(help))
    }

    fn after(&self) -> Option<Kind> {
        kind_at(self.tokens, self.index + 1)
    }

    fn bad_token(&self) -> Option<Diagnostic> {
        let error =
            |message: String, help: &str| Some(Diagnostic::error(self.span(), message).with_help(help));
        match self.found()? {
            Kind::UnclosedString => {
                error("this string does not close on its line".into(), "end it with `\"`")
            }
            Kind::Else if !self.after_query() && !matches!(self.before(1), Some(Kind::Then | Kind::Else)) => {
                let help = match self.before(1) {
                    Some(Kind::Semicolon | Kind::Comma) => {
                        &format!("remove the `{}` before it", self.text(self.index - 1))
                    }
                    _ if self.expects(";") => "if the `then` part has several statements, put them in `{ }`",
                    _ => return None,
                };
                error("this `else` belongs to no `when`".into(), help)
            }
            Kind::Stray => match self.text(self.index).chars().next()? {
                curly @ ('“' | '”' | '„' | '‘' | '’') => error(
                    format!("`{curly}` is a curly quote"),
                    "type it again as a straight one: \" around a string, ` and ' around a macro's argument",
                ),
                blank
                    if blank.is_whitespace()
                        || blank.is_control()
                        || matches!(blank, '\u{200B}' | '\u{FEFF}') =>
                {
                    let message = format!("the invisible character U+{:04X} cannot stand here", blank as u32);
                    error(message, "remove it, or type a plain space")
                }
                _ => None,
            },
            _ => None,
        }
    }

    fn fix(&self) -> Option<String> {
        let word = self.text(self.index);
        let keywords = self.expected.iter().map(|name| name.trim_matches('"'));
        let keywords =
            keywords.filter(|name| !matches!(*name, "name" | "number" | "string" | "formula" | "gap"));
        if let Some(meant) = closest(word, keywords).filter(|_| !starts_call(self.tokens, self.index)) {
            return Some(format!("did you mean `{meant}`?"));
        }
        let in_query = self.after_query();
        let fix = match (self.before(1), self.found()) {
            _ if self.expects("name")
                && !self.expects("when")
                && !self.expects("not")
                && reserved(word).is_some()
                && (self.in_header() || self.after() == Some(Kind::Formula)) =>
            {
                return Some(format!("`{word}` is a reserved word; choose another name"));
            }
            (_, Some(Kind::Stray)) if self.expects("string") && word == "'" => {
                "a string goes in double quotes"
            }
            (_, Some(Kind::Name | Kind::Stray)) if self.expects("string") => "put the text in double quotes",
            _ if self.tokens[0].kind == Kind::Declare => {
                "a declaration reads `declare module NAME as TYPE`, with any settings in `(key = value, ...)`"
            }
            _ if self.expects("formula") && self.found() != Some(Kind::Name) => {
                "a formula stands between `[{` and `}]`, with no space inside either pair"
            }
            _ if self.in_header() => "a notification reads `notify MODULE on EVENT [{ ... }]`",
            (_, Some(Kind::ListComma)) if in_query => "queries are joined with `and`",
            (_, Some(Kind::Stray)) if in_query && word == "&" => "write `and`",
            (_, Some(Kind::Stray)) if in_query && word.starts_with('|') => "write `or`",
            (_, Some(Kind::Stray)) if self.expects("not") && word == "!" => "write `not`",
            (_, Some(Kind::CloseParen)) if in_query => "this `)` has no `(`",
            _ if self.expects("then") && starts_call(self.tokens, self.index) => {
                "add `then` before an update, or `and` before another query"
            }
            _ if self.expects("then") && starts_statement(self.tokens, self.index) => {
                "add `then` before this"
            }
            _ if self.expects("then") => "a condition reads `when QUERY then ...`",
            _ if in_query => "close the `(` that is still open",
            (_, Some(Kind::OpenBrace)) if self.expects("not") => {
                "queries are grouped with `( )`; a macro for a query has its body in quotes, since braces are kept"
            }
            _ if self.expects("not") => "a query reads `OPERATOR MODULE [{ ... }]` or `|=MODULE [{ ... }]`",
            (_, Some(Kind::Entails | Kind::Not | Kind::True | Kind::False)) => {
                "a query stands between `when` and `then`"
            }
            (_, Some(Kind::Then)) => "a `when` is missing before the query",
            (_, Some(Kind::And)) => "`and` joins queries; updates are joined with `,`",
            (_, Some(Kind::Or)) => "`or` joins queries; alternatives are joined with `;`",
            (Some(Kind::Exit), Some(Kind::OpenParen)) => "write the status with no parentheses: `exit 1`",
            (Some(Kind::Then | Kind::Else), _) => "write `skip` or `{}` where there is nothing to do",
            (Some(Kind::OpenBrace), Some(Kind::CloseBrace)) => "`first` needs at least one alternative",
            (_, Some(Kind::OpenParen)) if self.expects("when") => "statements are grouped with `{ }`",
            (_, Some(Kind::Semicolon | Kind::Comma)) if self.expects("when") => "remove it",
            (_, Some(Kind::Stray)) if word == "." => {
                "statements are separated by `;` or `,`, with no full stop"
            }
            (_, Some(Kind::Stray)) if word == "'" => {
                "a macro's quotes may not pair up: ` opens one and ' closes it"
            }
            (_, Some(Kind::Stray)) if word == "%" => "comments are `//` and `/* */`",
            (_, Some(Kind::Stray)) if word == "$" => "`$1` has a meaning only in a macro's body",
            (_, Some(Kind::OpenParen)) if self.expects(",") => {
                "a macro's `(` comes right after its name, with no space"
            }
            (_, Some(Kind::Formula)) => CALL_SHAPE,
            _ if self.expects(",") => "write `,` to run one after the other, or `;` to choose between them",
            _ => return None,
        };
        Some(fix.to_owned())
    }
}
