//! Self-contained HTML reports of computed results. Users' text is escaped, and no page runs a script.
//!
//! [`evaluation_page`], [`stress_page`] and [`explanation_page`] give finished pages; the rest are their parts.

mod chart;
mod evaluation;
mod explanation;
mod images;
mod nucleus;
mod page;
mod stress;
mod terms;

pub use chart::{Axis, Chart, Mark};
pub use evaluation::{evaluation_page, evaluation_sections};
pub use explanation::{explanation_page, training_section};
pub use images::{heat_map, picture};
pub use nucleus::wiring_graph;
pub use page::{figures, joined, page, percent, section, table};
pub use stress::{stress_page, stress_section};
pub use terms::terms_sections;
