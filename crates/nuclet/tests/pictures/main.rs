//! The default picture model, trained through the public API on pictures that the tests draw.

mod collisions;
mod drawing;
mod invariance;
mod robustness;
mod stored;
