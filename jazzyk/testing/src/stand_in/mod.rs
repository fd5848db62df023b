//! Modules that take the place of those that face the outside. The real ones still check the formulas.

mod body;
mod dialect;
mod line;
mod phrase;
mod real;
mod search;
mod streams;
mod words;

use std::sync::Arc;

use jazzyk_runtime::Registry;
use jazzyk_sdk::host::{Description, ModuleType, OperatorInfo};

pub(crate) use self::body::Action;
use self::body::Body;
use self::dialect::Dialect;
pub(crate) use self::phrase::Phrase;
use self::real::Real;
use self::streams::Streams;
use crate::journal::SharedJournal;

/// What a test writes before one of the module's own operators.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Prefix {
    Assume,
    AssumeOnce,
    AssumeNot,
    Did,
}

impl Prefix {
    fn words(self) -> &'static str {
        match self {
            Prefix::Assume => "assume",
            Prefix::AssumeOnce => "assume once",
            Prefix::AssumeNot => "assume not",
            Prefix::Did => "did",
        }
    }

    /// Also gives the module's own operator.
    fn of(operator: &str) -> (Option<Prefix>, &str) {
        let prefixes = [Prefix::Assume, Prefix::AssumeOnce, Prefix::AssumeNot, Prefix::Did];
        let split = |(words, own)| Some((prefixes.into_iter().find(|it| it.words() == words)?, own));
        operator
            .rsplit_once(' ')
            .and_then(split)
            .map_or((None, operator), |(prefix, own)| (Some(prefix), own))
    }

    fn before(self, operator: &str) -> OperatorInfo {
        OperatorInfo { name: format!("{} {operator}", self.words()), help: String::new() }
    }
}

pub(crate) fn has_stand_in(module: &Description) -> bool {
    module.is_body || module.name == "io"
}

pub(crate) fn with_stand_ins(registry: &Registry, journal: &SharedJournal) -> Registry {
    let mut changed = registry.clone();
    for (name, module, library) in registry.iter().filter(|(_, module, _)| has_stand_in(module)) {
        let (real, journal) = (Arc::new(module.clone()), Arc::clone(journal));
        let mut about = Description { has_snapshots: false, can_rebase: false, ..Description::clone(module) };
        let stand_in = if module.is_body {
            for prefix in [Prefix::Assume, Prefix::AssumeOnce, Prefix::AssumeNot] {
                about.updates.extend(module.queries.iter().map(|query| prefix.before(&query.name)));
            }
            about.queries.extend(module.updates.iter().map(|update| Prefix::Did.before(&update.name)));
            ModuleType::hosted::<Body>(Some(about), move |settings, call| {
                Ok(body::Configuration::new(
                    Real::new(&real, settings, call)?,
                    Dialect::of(&real.name),
                    &journal,
                ))
            })
        } else {
            about.updates.extend(["line", "terminal"].map(|query| Prefix::Assume.before(query)));
            about.queries.extend(["print", "log"].map(|update| Prefix::Did.before(update)));
            let unread = streams::Unread::default();
            ModuleType::hosted::<Streams>(Some(about), move |settings, call| {
                let real = Real::new(&real, settings, call)?;
                Ok(streams::Configuration { real, journal: Arc::clone(&journal), unread: unread.clone() })
            })
        };
        changed.offer(name, stand_in.expect("the SDK makes sound tables"), library.map(Into::into));
    }
    changed
}
