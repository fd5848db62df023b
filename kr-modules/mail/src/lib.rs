//! Jazzyk module: messages between the agents of a team.
