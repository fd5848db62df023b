//! Jazzbot, judged by the game's server.
