//! Explores every pick of a Jazzyk agent, and judges its states.
