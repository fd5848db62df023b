//! A declaration's settings.

use std::sync::Arc;
use std::time::Duration;

use jazzyk_sdk::SettingKind::{Float, Int, String};
use jazzyk_sdk::{Error, Result, Setting, Settings, Value};

use crate::broker::{Access, Broker};
use crate::letter::POSTMASTER;

pub const SETTINGS: &[Setting] = &[
    Setting::new("capacity", Int, "how many letters the mailbox holds; more go back").with_default("1000000"),
    Setting::new("broker", String, "a NATS server, nats://HOST:PORT or tls://HOST:PORT; --broker sets it"),
    Setting::new("guests", String, "names of other programs on the broker, with commas between"),
    Setting::new("patience", Float, "seconds that the run's end waits for the broker").with_default("20"),
    Setting::new("user", String, "the user at the broker (NATS_USER)"),
    Setting::new("password_file", String, "a file with that user's password (or set NATS_PASSWORD)"),
    Setting::new("token_file", String, "a file with a token (or set NATS_TOKEN)"),
    Setting::new("nkey_file", String, "a file with an nkey seed (NATS_NKEY)"),
    Setting::new("creds_file", String, "a .creds file (NATS_CREDS)"),
    Setting::new(
        "tls_ca",
        String,
        "a PEM file of the authorities to trust, in place of the system's (NATS_CA)",
    ),
    Setting::new("tls_cert", String, "a PEM file with the client's certificate (NATS_CERT)"),
    Setting::new("tls_key", String, "a PEM file with its key (NATS_KEY)"),
];

pub struct Configuration {
    /// Its address tells this declaration from others.
    pub(crate) identity: Arc<()>,
    pub(crate) capacity: usize,
    pub(crate) broker: Option<Broker>,
}

impl Configuration {
    pub(crate) fn new(settings: &Settings<'_>) -> Result<Configuration> {
        let wrong = |name, rule| Error::new(format!("`{name}` {rule}")).within(settings.get(name).origin);
        let capacity = settings.get("capacity").int().and_then(|number| usize::try_from(number).ok());
        let capacity = capacity.filter(|&it| it > 0).ok_or_else(|| wrong("capacity", "must be 1 or more"))?;
        let patience = settings.get("patience").float().and_then(|it| Duration::try_from_secs_f64(it).ok());
        let patience = patience.ok_or_else(|| wrong("patience", "must be a number of seconds, 0 or more"))?;
        let guests = settings.get("guests").string().unwrap_or_default().split(',').map(str::trim);
        let guests =
            guests.filter(|name| !name.is_empty()).map(guest).collect::<Option<_>>().ok_or_else(|| {
                wrong("guests", "takes plain names that start with a small letter, other than `postmaster`")
                    .with_fix("write them with commas between: \"dashboard, logger\"")
            })?;
        let urls = settings.get("broker").string().filter(|urls| !urls.is_empty());
        let access = urls.map(|urls| Access::new(urls, settings)).transpose()?;
        let broker = access.map(|access| Broker { access, guests, patience });
        Ok(Configuration { identity: Arc::default(), capacity, broker })
    }
}

fn guest(name: &str) -> Option<Value> {
    let is_plain = name.starts_with(|first: char| first.is_ascii_lowercase())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    (is_plain && name != POSTMASTER).then(|| Value::symbol(name))
}
