//! Bit counting for the term search.
