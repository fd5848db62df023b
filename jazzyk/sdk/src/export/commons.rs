//! The table's functions for a [`Commons`].

use std::ffi::c_void;
use std::sync::Arc;

use super::{boxed, guarded};
use crate::raw::{self, Object, Slice};
use crate::{Call, Commons, Module, Result, Team};

/// What the host holds.
pub(crate) type Held = Arc<dyn Commons>;

/// # Safety
/// `commons` must come from `open`.
unsafe fn with(
    call: *mut raw::Call,
    commons: Object,
    body: impl FnOnce(&Held, &mut Call<'_>) -> Result<()>,
) -> bool {
    // SAFETY: the caller's promise.
    guarded(call, |mut call| body(unsafe { &*commons.cast::<Held>() }, &mut call))
}

pub(super) unsafe extern "C" fn open<M: Module>(
    call: *mut raw::Call,
    configuration: *const c_void,
    team: *const raw::Team<'_>,
    commons: *mut Object,
) -> bool {
    // SAFETY: the configuration is ours and gets one call at a time; the team is lent for the call.
    guarded(call, |mut call| unsafe {
        let team = Team::new((*team).name.trusted(), (*team).members.items(), (*team).in_rounds);
        *commons = boxed::<Held>(M::open_commons(&*configuration.cast(), &team, &mut call)?);
        Ok(())
    })
}

pub(super) unsafe extern "C" fn end_round(call: *mut raw::Call, commons: Object) -> bool {
    // SAFETY: the host passes back what `open` made.
    unsafe { with(call, commons, |commons, call| commons.end_round(call)) }
}

pub(super) unsafe extern "C" fn dismiss(call: *mut raw::Call, commons: Object, number: usize) -> bool {
    // SAFETY: the host passes back what `open` made.
    unsafe { with(call, commons, |commons, call| commons.dismiss(number, call)) }
}

pub(super) unsafe extern "C" fn close(call: *mut raw::Call, commons: Object) -> bool {
    // SAFETY: the host passes back what `open` made.
    unsafe { with(call, commons, |commons, call| commons.close(call)) }
}

pub(super) unsafe extern "C" fn snapshot(call: *mut raw::Call, commons: Object) -> bool {
    // SAFETY: the host passes back what `open` made.
    unsafe { with(call, commons, |commons, call| commons.snapshot(call).map(|bytes| call.deliver(&bytes))) }
}

pub(super) unsafe extern "C" fn restore(
    call: *mut raw::Call,
    commons: Object,
    data: *const u8,
    len: usize,
) -> bool {
    // SAFETY: the host passes back what `open` made, and lends the bytes.
    unsafe { with(call, commons, |commons, call| commons.restore(Slice { data, len }.items(), call)) }
}
