//! A declaration's settings.

use std::sync::Arc;

use jazzyk_sdk::{Error, Result, Setting, SettingKind, Settings};

pub const SETTINGS: &[Setting] = &[Setting::new(
    "capacity",
    SettingKind::Int,
    "how many letters the mailbox holds; more go back to their senders",
)
.with_default("1000000")];

pub struct Configuration {
    /// Its address tells this declaration from others.
    pub(crate) identity: Arc<()>,
    pub(crate) capacity: usize,
}

impl Configuration {
    pub(crate) fn new(settings: &Settings<'_>) -> Result<Configuration> {
        let setting = settings.get("capacity");
        let capacity =
            setting.int().and_then(|number| usize::try_from(number).ok()).filter(|&number| number > 0);
        let capacity =
            capacity.ok_or_else(|| Error::new("`capacity` must be 1 or more").within(setting.origin))?;
        Ok(Configuration { identity: Arc::default(), capacity })
    }
}
