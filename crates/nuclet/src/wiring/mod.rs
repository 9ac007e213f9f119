//! Searching the wiring of a nucleus.
