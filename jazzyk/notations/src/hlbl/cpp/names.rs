//! HLBL's names in C++.

use std::collections::{BTreeMap, HashSet};

use jazzyk_syntax::{Diagnostic, quoted};

use crate::hlbl::hierarchy::Hierarchy;
use crate::hlbl::tree::Name;

/// The keywords up to C++26, and what else has a meaning in the exported file.
const RESERVED: &str = "alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t \
    char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr constinit continue \
    contract_assert decltype default delete do double dynamic_cast else enum explicit export extern false float for \
    friend goto if inline int long mutable namespace new noexcept not not_eq nullptr operator or or_eq private \
    protected public register reinterpret_cast requires return short signed sizeof static static_assert static_cast \
    struct switch template this thread_local throw true try typedef typeid typename typeof union unsigned using \
    virtual void volatile wchar_t while xor xor_eq NULL hlbl linux main std unix";

fn is_in_identifier(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

fn is_usable(name: &str) -> bool {
    name.chars().all(is_in_identifier)
        && !name.starts_with(|first: char| first.is_ascii_digit())
        && !name
            .strip_prefix('_')
            .is_some_and(|rest| rest.starts_with(|it: char| it == '_' || it.is_uppercase()))
        && !RESERVED.split(' ').any(|word| word == name)
}

/// One for each node. The prefix keeps them apart from keywords and macros.
pub(super) fn identifiers(hierarchy: &Hierarchy<'_>) -> Vec<String> {
    let identifier = |(index, name): (usize, &str)| match name.chars().all(is_in_identifier) {
        true => format!("b_{name}"),
        false => format!("b{index}_{}", name.replace(|it| !is_in_identifier(it), "_")),
    };
    hierarchy.nodes.iter().map(|node| node.name.text.as_str()).enumerate().map(identifier).collect()
}

/// The library's functions.
pub(super) fn declarations(hierarchy: &Hierarchy<'_>) -> Result<String, Vec<Diagnostic>> {
    let (mut functions, mut refused, mut errors) = (BTreeMap::new(), HashSet::new(), Vec::new());
    let conditions = hierarchy.conditions().map(|name| (name, "bool"));
    for (name @ Name { text, place }, result) in
        conditions.chain(hierarchy.actions().map(|name| (name, "void")))
    {
        let &mut (first, first_result) = functions.entry(text).or_insert((name, result));
        let error = if result != first_result {
            Diagnostic::error(
                place.clone(),
                format!("{} is an action here, but also a condition", quoted(text)),
            )
            .with_note(first.place.clone(), "it is a condition here")
        } else if !is_usable(text) {
            Diagnostic::error(place.clone(), format!("a C++ function cannot be called {}", quoted(text)))
                .with_help("rename it: use ASCII letters, digits and `_`, and no word that C++ reserves")
        } else {
            continue;
        };
        errors.extend(refused.insert(text).then_some(error));
    }
    let mut lines: Vec<_> =
        functions.iter().map(|(name, (_, result))| format!("{result} {name}();\n")).collect();
    lines.sort();
    if errors.is_empty() { Ok(lines.concat()) } else { Err(errors) }
}
