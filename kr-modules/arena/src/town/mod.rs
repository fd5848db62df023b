//! What walkers need: walls, places, routes round the walls, actions that take time, and speech.

pub mod actions;
pub mod calls;
pub mod drawing;
pub mod live;
mod mesh;
pub mod places;
pub mod speech;
pub mod tasks;
#[cfg(test)]
mod tests;
pub mod walking;
pub mod walls;
