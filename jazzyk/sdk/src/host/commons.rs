//! A module type's commons, as its host calls it.

use std::sync::{Arc, Mutex, PoisonError};

use super::frame::{Purpose, with_call};
use super::instance::Owned;
use super::{Configuration, Failed, Services};
use crate::raw::{self, Object, Slice};
use crate::{Host, Team};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Occasion<'a> {
    EndRound,
    Dismiss(usize),
    Close,
    /// The bytes go to [`Services::deliver`].
    Snapshot,
    Restore(&'a [u8]),
}

pub struct OpenCommons {
    // Declared first, so that it is freed before its configuration.
    pub(super) owned: Owned,
    pub(super) configuration: Arc<Configuration>,
    host: Host,
    one_at_a_time: Mutex<()>,
}

impl Configuration {
    /// Fails for a type that has none.
    pub fn open_commons(
        self: &Arc<Self>,
        team: &Team<'_>,
        host: &Host,
        services: &mut dyn Services,
    ) -> Result<OpenCommons, Failed> {
        let table = &self.module().table;
        let open = table.open_commons.ok_or(Failed)?;
        let team = raw::Team {
            size: size_of::<raw::Team<'_>>(),
            name: raw::Text::new(team.name),
            members: Slice::of(team.members),
            in_rounds: team.is_in_rounds,
        };
        let configuration = self.lock();
        // SAFETY: the configuration is locked, and the team is lent for the call.
        let make = |call, made: &mut Object| unsafe { open(call, configuration.object, &team, made) };
        let owned = Owned::make(table.free_commons, host, services, Purpose::Other, make)?;
        let (configuration, host) = (Arc::clone(self), host.clone());
        Ok(OpenCommons { owned, configuration, host, one_at_a_time: Mutex::new(()) })
    }
}

impl OpenCommons {
    pub fn tell(&self, occasion: Occasion<'_>, services: &mut dyn Services) -> Result<(), Failed> {
        let (table, object) = (&self.configuration.module().table, self.owned.object);
        let _alone = self.one_at_a_time.lock().unwrap_or_else(PoisonError::into_inner);
        // SAFETY: the object is this module's, the lock keeps other such calls out, and bytes are lent.
        with_call(&self.host, services, Purpose::Other, |call| unsafe {
            match occasion {
                Occasion::EndRound => table.end_round.is_none_or(|it| it(call, object)),
                Occasion::Dismiss(number) => table.dismiss.is_none_or(|it| it(call, object, number)),
                Occasion::Close => table.close_commons.is_none_or(|it| it(call, object)),
                Occasion::Snapshot => table.snapshot_commons.is_none_or(|it| it(call, object)),
                Occasion::Restore(bytes) => {
                    table.restore_commons.is_none_or(|it| it(call, object, bytes.as_ptr(), bytes.len()))
                }
            }
        })
    }
}
