//! `jazzyk verify`.

use std::sync::Arc;

use clap::Args;
use jazzyk_runtime::Console;

use crate::arguments::Check;
use crate::terminal::complain;

#[derive(Args)]
pub struct Verify {
    #[command(flatten)]
    check: Check,
}

pub fn verify(_: &Verify, _: &Arc<dyn Console>) -> Option<i32> {
    complain("this command is not written yet".to_owned(), None);
    None
}
