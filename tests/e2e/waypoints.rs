//! The `waypoints` module.
