//! Urbibot and its world.
