//! Self-contained HTML reports.

mod nucleus;
mod terms;
