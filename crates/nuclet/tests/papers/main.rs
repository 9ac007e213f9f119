//! The papers' models, through the public interface.

mod classic;
mod higher_order;
mod rows;
mod shapes;
