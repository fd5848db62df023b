//! Checks a program against its modules, and steps it by the yields calculus.

mod check;
mod deeds;
mod origins;
mod program;
mod step;

pub use check::{Checked, Override, Surroundings, check, check_again, kind_name, setting_value};
pub use deeds::{Condition, Deed};
pub use origins::Origins;
pub use program::{Call, Declared, Program, Sifter};
pub use step::{Event, Finding, Modules, Picking, Script, Stepper, Stop, Verdict};
