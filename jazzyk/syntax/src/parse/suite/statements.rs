//! The statements of a test. The msts and queries in them go to the language's own grammar.

use super::tree::{Claim, Statement, Stretch};
use crate::ast::{Aside, Name};
use crate::diagnostic::{Report, quoted};
use crate::parse::keywords::{self, kind_at, starts_call};
use crate::parse::lexer::{Kind, Token};
use crate::parse::{parse_mst, query_of};
use crate::{Diagnostic, Limits, Source, Span, closest};

const WORDS: [&str; 6] = ["given", "assume", "world", "step", "wait", "expect"];
const MODES: [&str; 3] = ["eventually", "always", "never"];

pub(super) struct Reader<'a> {
    pub source: &'a Source,
    pub limits: Limits,
    pub report: &'a mut Report,
    pub asides: Vec<Aside>,
    pub scripted: Vec<Name>,
}

fn span_of(first: &Token, last: &Token) -> Span {
    Span { start: first.span.start, end: last.span.end }
}

impl<'a> Reader<'a> {
    pub fn text(&self, token: &Token) -> &'a str {
        &self.source.text[token.span.range()]
    }

    pub fn refuse<T>(
        &mut self,
        span: Span,
        message: impl Into<String>,
        help: impl Into<String>,
    ) -> Option<T> {
        self.report.add(Diagnostic::error(span, message).with_help(help));
        None
    }

    pub fn statements(&mut self, tokens: &[Token]) -> Vec<(Statement, Span)> {
        let Some(tokens) = self.join_operators(tokens) else { return Vec::new() };
        let (mut statements, mut start, mut depth) = (Vec::new(), 0, 0);
        for index in 0..=tokens.len() {
            let kind = kind_at(&tokens, index);
            let is_separator = depth <= 0 && matches!(kind, Some(Kind::Comma | Kind::Semicolon));
            let is_gap = depth <= 0 && index > start && self.starts_anew(&tokens, index);
            depth += match kind {
                Some(Kind::OpenBrace | Kind::OpenParen) => 1,
                Some(Kind::CloseBrace | Kind::CloseParen) => -1,
                _ => 0,
            };
            if is_gap {
                let help = "the statements of a test have commas between them";
                self.refuse::<()>(tokens[index].span, "expected `,` before this", help);
            } else if is_separator && kind == Some(Kind::Semicolon) {
                let help = "write `,`; for a choice that differs from seed to seed, write `given { a ; b }`";
                self.refuse::<()>(tokens[index].span, "a test's statements run one after the other", help);
            } else if is_separator && index == start {
                self.refuse::<()>(tokens[index].span, "no statement stands before this `,`", "remove it");
            }
            if is_separator || is_gap || kind.is_none() {
                if index > start {
                    let span = span_of(&tokens[start], &tokens[index - 1]);
                    statements.extend(self.statement(&tokens[start..index]).map(|it| (it, span)));
                }
                (start, depth) = (index + usize::from(is_separator), 0);
            }
        }
        statements
    }

    /// Whether a statement starts here, straight after the end of another.
    fn starts_anew(&self, tokens: &[Token], index: usize) -> bool {
        let before = &tokens[index - 1];
        let follows_end = matches!(before.kind, Kind::Formula | Kind::CloseBrace | Kind::Number)
            || ["step", "steps", "second", "seconds", "exit", "true", "false"].contains(&self.text(before))
                && !starts_call(tokens, index - 1);
        let is_unit = index >= 2 && matches!(self.text(&tokens[index - 2]), "within" | "for");
        follows_end
            && !is_unit
            && tokens.get(index).is_some_and(|token| WORDS.contains(&self.first_word(token)))
    }

    fn first_word(&self, token: &Token) -> &'a str {
        self.text(token).split_whitespace().next().unwrap_or_default()
    }

    /// Makes one name of `assume sense`, `assume once sense`, `assume not sense` and `did act`. They are
    /// operators of the module's stand-in, which no program can spell.
    fn join_operators(&mut self, tokens: &[Token]) -> Option<Vec<Token>> {
        let (mut joined, mut index) = (Vec::new(), 0);
        while let Some(token) = tokens.get(index) {
            let (word, next) = (self.text(token), tokens.get(index + 1).map_or("", |next| self.text(next)));
            if !matches!(word, "assume" | "did") || kind_at(tokens, index + 1) == Some(Kind::Formula) {
                joined.push(*token);
                index += 1;
                continue;
            }
            let is_qualified = word == "assume" && matches!(next, "once" | "not");
            let operator = index + 1 + usize::from(is_qualified);
            if !starts_call(tokens, operator) {
                let help = match (word, next) {
                    ("did", "not") => "write `not did …`",
                    ("did", "exit") => "write `expect exit`",
                    ("did", _) => "write it as the agent does: `did act body [{ turn(left) }]`",
                    _ => "write it as the agent asks it: `assume sense body [{ see(pole) }]`",
                };
                let message = format!("expected an operator, a module and a formula after `{word}`");
                return self.refuse(token.span, message, help);
            }
            joined.push(Token { kind: Kind::Name, span: span_of(token, &tokens[operator]) });
            index = operator + 1;
            self.scripted.push(Name { text: self.text(&tokens[index]).to_owned(), span: tokens[index].span });
        }
        Some(joined)
    }

    fn statement(&mut self, tokens: &[Token]) -> Option<Statement> {
        let (first, rest) = tokens.split_first()?;
        match (self.first_word(first), rest) {
            ("assume", _) => self.mst(first, tokens).map(Statement::Given),
            ("given", _) => self.mst(first, rest).map(Statement::Given),
            ("world", _) => self.mst(first, rest).map(Statement::World),
            ("step", []) => Some(Statement::Run(Stretch::Steps(1))),
            ("step", [count]) => Some(Statement::Run(Stretch::Steps(self.count(count, "steps")?))),
            ("step", [_, extra, ..]) => {
                self.refuse(extra.span, "expected `,` here", "write `step 3`, or `wait 3 seconds`")
            }
            ("wait", _) => self.stretch(first, rest).map(Statement::Run),
            ("expect", _) => self.expectation(first, rest),
            (word, _) => {
                let is_mst = starts_call(tokens, 0) || ["when", "first", "{"].contains(&word);
                let help = match closest(word, WORDS) {
                    _ if word == "did" || MODES.contains(&word) => "write `expect` before it".to_owned(),
                    _ if is_mst => "write `given` before an mst, and `expect` before a query".to_owned(),
                    Some(meant) => format!("did you mean `{meant}`?"),
                    None => {
                        "they start with `given`, `assume`, `world`, `step`, `wait` or `expect`".to_owned()
                    }
                };
                self.refuse(first.span, format!("{} starts no statement of a test", quoted(word)), help)
            }
        }
    }

    fn mst(&mut self, keyword: &Token, tokens: &[Token]) -> Option<usize> {
        if tokens.is_empty() {
            let message = format!("expected an mst after `{}`", self.text(keyword));
            return self.refuse(keyword.span, message, "write an update, a rule or a block");
        }
        let mut tokens = tokens.to_vec();
        keywords::mark(&self.source.text, &mut tokens);
        self.asides.push(Aside::Mst(parse_mst(self.source, tokens, self.limits, self.report)?));
        Some(self.asides.len() - 1)
    }

    fn expectation(&mut self, keyword: &Token, tokens: &[Token]) -> Option<Statement> {
        let word = tokens.first().filter(|_| !starts_call(tokens, 0)).map_or("", |token| self.text(token));
        let mode = MODES.into_iter().find(|mode| *mode == word);
        if let Some(meant) = closest(word, MODES) {
            let message = format!("{} is no word of `expect`", quoted(word));
            return self.refuse(tokens[0].span, message, format!("did you mean `{meant}`?"));
        }
        let tokens = &tokens[usize::from(mode.is_some())..];
        let is_bound = |&index: &usize| {
            matches!(self.text(&tokens[index]), "within" | "for")
                && kind_at(tokens, index + 1).is_none_or(|kind| kind == Kind::Number)
        };
        let (tokens, bound) = tokens.split_at((0..tokens.len()).find(is_bound).unwrap_or(tokens.len()));
        let mut stretch = None;
        if let [word, rest @ ..] = bound {
            if mode.is_none() || (mode == Some("eventually")) != (self.text(word) == "within") {
                let help = "write `expect eventually … within 5 steps`, or `expect always … for 5 steps`";
                return self.refuse(word.span, format!("`{}` does not fit here", self.text(word)), help);
            }
            stretch = Some(self.stretch(word, rest)?);
        }
        match (mode, self.claim(keyword, tokens)?) {
            (None, claim) => Some(Statement::Expect(claim)),
            (Some("eventually"), claim) => Some(Statement::Eventually(claim, stretch)),
            (_, Claim::Query(query)) => Some(Statement::Always { query, holds: word == "always", stretch }),
            (_, Claim::Exit(_)) => {
                let help = "`step 100` fails if the agent exits before its last step";
                self.refuse(tokens[0].span, format!("`{word}` takes a query, not `exit`"), help)
            }
        }
    }

    fn claim(&mut self, keyword: &Token, tokens: &[Token]) -> Option<Claim> {
        match tokens {
            [] => self.refuse(keyword.span, "nothing is expected here", "write a query, or `exit`"),
            [word] if self.text(word) == "exit" => Some(Claim::Exit(0)),
            [word, status] if self.text(word) == "exit" => {
                self.text(status).parse().ok().map(Claim::Exit).or_else(|| {
                    let message = format!("{} is not an exit status", quoted(self.text(status)));
                    self.refuse(status.span, message, "a status is a whole number from 0 to 255")
                })
            }
            [first, ..] => {
                let span = span_of(first, tokens.last()?);
                let query = query_of(self.source, tokens.to_vec(), span, self.limits, self.report)?;
                self.asides.push(Aside::Query(query, span));
                Some(Claim::Query(self.asides.len() - 1))
            }
        }
    }

    fn stretch(&mut self, keyword: &Token, tokens: &[Token]) -> Option<Stretch> {
        let word = self.text(keyword);
        match tokens {
            [count, unit] if word != "wait" && matches!(self.text(unit), "step" | "steps") => {
                self.count(count, "steps").map(Stretch::Steps)
            }
            [number, unit] if matches!(self.text(unit), "second" | "seconds") => {
                let seconds = self.text(number).parse().ok().filter(|it: &f64| it.is_finite() && *it > 0.0);
                seconds.map(Stretch::Seconds).or_else(|| {
                    self.refuse(
                        number.span,
                        "expected a number of seconds above 0",
                        "write `0.5 seconds`, say",
                    )
                })
            }
            _ => {
                let steps = if word == "wait" { "step 5".to_owned() } else { format!("{word} 5 steps") };
                let help = format!("write `{word} 5 seconds`, or `{steps}`");
                self.refuse(keyword.span, format!("expected a number and its unit after `{word}`"), help)
            }
        }
    }

    pub fn count(&mut self, token: &Token, of: &str) -> Option<u64> {
        self.text(token).parse().ok().filter(|&count| count > 0).or_else(|| {
            let message = format!("{} is not a number of {of}", quoted(self.text(token)));
            self.refuse(token.span, message, "write a whole number above 0")
        })
    }
}
