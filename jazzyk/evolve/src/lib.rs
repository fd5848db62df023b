//! Draws BioSim controllers at random, and breeds them. A controller is judged by running its XML as any
//! user's, so what is printed is what was tried.

mod breeding;
mod drawing;
mod fitness;
mod population;
mod trial;

pub use drawing::{MOST_STATES, Vocabulary};
pub use fitness::Fitness;
pub use population::{Population, Standing};
pub use trial::Trials;
