//! The page and server behind `jazzyk studio`. `doc/studio.md` is the manual.
//!
//! One thread, the [`workshop`], owns all state and steps the agent. The [`server`] hands it the page's requests.
//! This crate serves the `jazzyk` command, and may change in any release.

mod catalogue;
mod charts;
mod documents;
mod folder;
mod journal;
mod layers;
mod project;
mod rules;
mod run;
mod server;
mod workshop;

use std::path::PathBuf;

use jazzyk_runtime::{LoadOptions, Registry};

pub use server::Studio;

/// A folder's files, each by its path in it.
pub type Files = Vec<(String, Vec<u8>)>;

/// Gives the module types for a recording that names these libraries.
pub type Registries = Box<dyn Fn(&[(String, PathBuf)]) -> Option<Registry> + Send>;

pub struct Options {
    /// A file to open, or a folder to choose from.
    pub path: PathBuf,
    /// 0: any that is free.
    pub port: u16,
    /// By default, a fresh one for each start.
    pub seed: Option<u64>,
    pub load: LoadOptions,
    pub registry: Registry,
    pub registries: Registries,
    /// Scenarios to start from, each with the name of its folder.
    pub examples: Vec<(String, Files)>,
}

/// `Err` is the cause, ready to show.
type Outcome<T = ()> = Result<T, String>;

fn text_of<'a>(request: &'a serde_json::Value, key: &str) -> Outcome<&'a str> {
    request[key].as_str().ok_or_else(|| format!("the request has no text `{key}`"))
}

fn number_of(request: &serde_json::Value, key: &str) -> Outcome<u64> {
    request[key].as_u64().ok_or_else(|| format!("the request has no number `{key}`"))
}

/// No state behind the crate's locks can be left half changed by a panic.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
