//! Has modules index the guards of long choices and chains.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Checker;
use super::services::Asking;
use crate::program::{Call, Form, Index, Mst, Query, Sifter, Sifters};

/// Fewer guards than this are asked as quickly as they are sifted.
const FEWEST_GUARDS: usize = 4;

impl Mst {
    /// A query that must have an answer for this to be enabled, and that is asked before any other.
    pub(super) fn guard(&self) -> Option<&Call> {
        match self {
            Mst::When { arms, otherwise: None, .. } if arms.len() == 1 => arms[0].query.guard(),
            Mst::Sequence(parts) if parts.len() == 1 => parts[0].guard(),
            _ => None,
        }
    }
}

impl Query {
    pub(super) fn guard(&self) -> Option<&Call> {
        match &self.form {
            Form::Call(call) => Some(call),
            Form::And(parts) => parts.first()?.guard(),
            _ => None,
        }
    }
}

impl Checker<'_> {
    /// `guards` has an entry for each part.
    pub(super) fn index<'m>(&mut self, guards: impl ExactSizeIterator<Item = Option<&'m Call>>) -> Index {
        if guards.len() < FEWEST_GUARDS {
            return None;
        }
        let mut by_module: BTreeMap<usize, Vec<(u32, &Call)>> = BTreeMap::new();
        let mut index = Sifters { sifters: Vec::new(), others: Vec::new() };
        for (part, guard) in (0..).zip(guards) {
            match guard {
                Some(call) => by_module.entry(call.module).or_default().push((part, call)),
                None => index.others.push(part),
            }
        }
        for (module, guards) in by_module {
            match self.sifter(module, &guards) {
                Some(sifter) => index.sifters.push(sifter),
                None => index.others.extend(guards.iter().map(|(part, _)| part)),
            }
        }
        (!index.sifters.is_empty()).then(|| Box::new(index))
    }

    fn sifter(&mut self, module: usize, guards: &[(u32, &Call)]) -> Option<Sifter> {
        if guards.len() < FEWEST_GUARDS {
            return None;
        }
        let (configuration, span) = (Arc::clone(&self.modules[module].configuration), guards[0].1.span);
        let handles: Vec<_> = guards.iter().map(|(_, call)| &call.handle).collect();
        let (sieve, _) = self.ask(Asking::about(span), |host, services| {
            configuration.prepare_sieve(&handles, host, services)
        })?;
        Some(Sifter { module, sieve: sieve?, span, parts: guards.iter().map(|(part, _)| *part).collect() })
    }
}
