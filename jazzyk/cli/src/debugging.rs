//! `jazzyk debug`.

use std::sync::Arc;

use clap::Args;
use jazzyk_runtime::Console;

use crate::arguments::Check;
use crate::terminal::complain;

#[derive(Args)]
pub struct Debug {
    #[command(flatten)]
    check: Check,
}

pub fn debug(_: &Debug, _: &Arc<dyn Console>) -> Option<i32> {
    complain("this command is not written yet".to_owned(), None);
    None
}
