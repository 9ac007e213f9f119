//! Weights rearranged for a kernel: made when first needed, shared by all threads, and kept until the weights change.

use std::sync::{Mutex, OnceLock};

use nuclet_kernels::Buffer;

#[derive(Debug, Default)]
pub(super) struct Derived {
    ready: OnceLock<Buffer>,
    /// Training changes the weights at every step, and fresh memory would cost page faults each time.
    spare: Mutex<Buffer>,
}

impl Derived {
    /// The values that `derive` writes, followed by at least a vector of others.
    pub fn get(&self, derive: impl FnOnce(&mut Buffer)) -> &[f32] {
        let make = || {
            let mut buffer = self.spare.lock().map(|mut spare| std::mem::take(&mut *spare)).unwrap_or_default();
            derive(&mut buffer);
            buffer
        };
        self.ready.get_or_init(make).with_slack()
    }

    pub fn forget(&mut self) {
        if let Some(buffer) = self.ready.take() {
            self.spare = buffer.into();
        }
    }
}

impl Clone for Derived {
    fn clone(&self) -> Self {
        Self::default()
    }
}
