//! One file for each command.

pub mod demo;
pub mod evaluate;
pub mod explain;
pub mod export;
pub mod predict;
pub mod reproduce;
pub mod scan;
pub mod stress;
pub mod train;
