//! The wiring and maps of a nucleus.
