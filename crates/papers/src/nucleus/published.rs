//! The paper's own figures, from its Tables 1-3 and section 4.3.

/// AUC, average precision, and accuracy in percent.
pub type Published = [f64; 3];

/// By rule (back-propagation, energy) and test set (clean, bg-img, bg-rand).
type Network = [[Published; 3]; 2];

pub const DBN: Network = [
    [[0.9968, 0.9941, 98.97], [0.6395, 0.2860, 29.71], [0.6230, 0.3020, 30.66]],
    [[0.9888, 0.9896, 98.74], [0.4005, 0.0389, 10.28], [0.3671, 0.0340, 9.55]],
];

pub const CNN: Network = [
    [[0.9864, 0.3561, 99.14], [0.6002, 0.1514, 24.24], [0.5981, 0.1478, 22.18]],
    [[0.9898, 0.9921, 98.73], [0.4139, 0.0379, 13.14], [0.4183, 0.0323, 15.62]],
];

pub const NUCLEUS: Network = [
    [[0.9846, 0.8734, 98.69], [0.7205, 0.3300, 37.18], [0.7082, 0.3658, 32.84]],
    [[0.9921, 0.9814, 98.86], [0.7434, 0.3776, 57.33], [0.8926, 0.5685, 67.00]],
];

/// Of the DBN, the CNN and the nucleus.
pub const SIZES: [&str; 3] =
    ["800 hidden units, 545000 connections", "\"much more\" than the DBN", "200 neurons, 146686 connections"];
