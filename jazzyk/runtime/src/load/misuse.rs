//! A library's condition where an action is needed, or the reverse, where only the module can tell.

use std::sync::Arc;

use jazzyk_sdk::host::ModuleType;
use jazzyk_syntax::{Diagnostic, LoneCall, Source, ast};

pub(super) fn misuses(
    source: &Source,
    tree: &ast::Program,
    types: &[(String, Arc<ModuleType>)],
) -> Vec<Diagnostic> {
    let is_misused = |call: &&LoneCall| {
        let declared = tree.declarations.iter().find(|declaration| declaration.name.text == call.module);
        let type_name = declared.map_or(&call.module, |declaration| &declaration.type_name.text);
        types.iter().find(|(name, _)| name.eq_ignore_ascii_case(type_name)).is_some_and(|(_, module)| {
            let [is_query, is_update] =
                [&module.queries, &module.updates].map(|all| all.iter().any(|it| it.name == call.operator));
            is_query != is_update && is_query != call.is_condition
        })
    };
    source.lone_calls().iter().filter(is_misused).map(|call| call.misuse.clone()).collect()
}
