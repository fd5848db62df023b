//! Tells keywords from names. Eight words are reserved; the others are keywords only where they
//! cannot be a module, an operator or a setting.

use super::lexer::{Kind, Token};

pub(super) fn mark(text: &str, tokens: &mut [Token]) {
    for index in 0..tokens.len() {
        if tokens[index].kind == Kind::Name && kind_at(tokens, index + 1) != Some(Kind::Equals) {
            tokens[index].kind = reserved(&text[tokens[index].span.range()]).unwrap_or(Kind::Name);
        }
    }
    for index in 0..tokens.len() {
        if tokens[index].kind == Kind::Name {
            tokens[index].kind = by_place(text, tokens, index).unwrap_or(Kind::Name);
        }
    }
}

pub(super) fn reserved(word: &str) -> Option<Kind> {
    Some(match word {
        "when" => Kind::When,
        "then" => Kind::Then,
        "else" => Kind::Else,
        "and" => Kind::And,
        "or" => Kind::Or,
        "not" => Kind::Not,
        "true" => Kind::True,
        "false" => Kind::False,
        _ => return None,
    })
}

fn by_place(text: &str, tokens: &[Token], index: usize) -> Option<Kind> {
    let before = |distance| kind_at(tokens, index.checked_sub(distance)?);
    let next = kind_at(tokens, index + 1);
    let is_free = || {
        let is_named =
            matches!(before(1), Some(Kind::Module | Kind::As | Kind::Notify | Kind::On | Kind::Entails));
        let is_module = before(1) == Some(Kind::Name) && starts_call(tokens, index - 1);
        !is_named && !is_module && next != Some(Kind::Equals) && !starts_call(tokens, index)
    };
    match &text[tokens[index].span.range()] {
        "module" if before(1) == Some(Kind::Declare) => Some(Kind::Module),
        "as" if before(2) == Some(Kind::Module) => Some(Kind::As),
        "on" if before(2) == Some(Kind::Notify) => Some(Kind::On),
        "declare" if is_free() => Some(Kind::Declare),
        "notify" if is_free() => Some(Kind::Notify),
        "each" if before(1) == Some(Kind::When) && is_free() => Some(Kind::Each),
        "first" if next == Some(Kind::OpenBrace) && is_free() => Some(Kind::First),
        "skip" | "nop" if is_free() => Some(Kind::Skip),
        "exit" if is_free() => Some(Kind::Exit),
        _ => None,
    }
}

pub(super) fn kind_at(tokens: &[Token], index: usize) -> Option<Kind> {
    tokens.get(index).map(|token| token.kind)
}

/// Whether two names stand here, and after them a formula or a list of variables.
pub(super) fn starts_call(tokens: &[Token], index: usize) -> bool {
    use Kind::{CloseParen, Comma, Formula, ListComma, Name, OpenParen};
    matches!(
        std::array::from_fn(|ahead| kind_at(tokens, index + ahead)),
        [Some(Name), Some(Name), Some(Formula), _, _]
            | [Some(Name), Some(Name), Some(OpenParen), Some(CloseParen), _]
            | [Some(Name), Some(Name), Some(OpenParen), Some(Name), Some(Comma | ListComma | CloseParen)]
    )
}

pub(super) fn starts_statement(tokens: &[Token], index: usize) -> bool {
    use Kind::{Exit, First, OpenBrace, Skip, When};
    matches!(kind_at(tokens, index), Some(When | First | OpenBrace | Skip | Exit))
        || starts_call(tokens, index)
}
