//! Steps through a Jazzyk run in both directions, and explains it.
