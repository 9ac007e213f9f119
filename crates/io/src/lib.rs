//! Reads pictures, arrays, fonts and tables for nuclet, and writes its predictions.

pub mod table;
