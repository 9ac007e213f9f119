//! Named columns.

pub struct Table {}

impl Table {
    pub fn rows(&self) -> usize {
        0
    }
}
