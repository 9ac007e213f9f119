//! Accuracy under growing nuisances.
