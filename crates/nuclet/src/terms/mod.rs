//! The discrete term search.
