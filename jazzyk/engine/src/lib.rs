//! Checks a program against its modules, and steps it by the yields calculus.

mod check;
mod origins;
mod program;
mod step;

pub use check::{Checked, Override, Surroundings, check, kind_name, setting_value};
pub use origins::Origins;
pub use program::{Call, Declared, Program, Sifter};
pub use step::{Event, Modules, Picking, Stepper, Stop};
