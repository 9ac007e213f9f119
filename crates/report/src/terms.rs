//! The terms of a table model.
