//! The one place that chooses the instruction set.

use std::cell::Cell;
use std::sync::LazyLock;

pub use fearless_simd::Level;

thread_local! {
    static FORCED: Cell<Option<Level>> = const { Cell::new(None) };
}

static CHOSEN: LazyLock<Level> = LazyLock::new(|| {
    let wanted = std::env::var("NUCLET_SIMD").unwrap_or_default();
    available_levels().into_iter().find(|&level| level_name(level) == wanted).unwrap_or_else(Level::new)
});

/// The level that kernels run at: the best that the CPU has, or the one named by `NUCLET_SIMD`.
#[inline]
pub fn level() -> Level {
    FORCED.get().unwrap_or_else(|| *CHOSEN)
}

/// [`level`], but AVX2 in place of AVX-512. Both fuse their multiply-adds, so a product is the same at either.
#[inline]
pub(crate) fn narrow_level() -> Level {
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    if let Some(avx2) = level().as_avx2() {
        return Level::Avx2(avx2);
    }
    level()
}

/// Runs `work` with this thread's kernels at `level`, so that tests can cover every level.
pub fn with_level<T>(level: Level, work: impl FnOnce() -> T) -> T {
    let before = FORCED.replace(Some(level));
    let result = work();
    FORCED.set(before);
    result
}

/// Every level that this CPU can run, best first.
pub fn available_levels() -> Vec<Level> {
    let best = Level::new();
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    let levels = [
        best.as_avx512().map(Level::Avx512),
        best.as_avx2().map(Level::Avx2),
        best.as_sse4_2().map(Level::Sse4_2),
        best.as_sse2().map(Level::Sse2),
    ];
    #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
    let levels = [Some(best)];
    levels.into_iter().flatten().collect()
}

/// The name that `NUCLET_SIMD` takes: `avx512`, `avx2`, `sse4_2`, `sse2`, `neon` or `fallback`.
pub fn level_name(level: Level) -> String {
    format!("{level:?}").split('(').next().unwrap_or_default().to_lowercase()
}

/// Compiles a plain loop for each instruction set and runs the best, for code that the compiler vectorises.
///
/// Functions called inside must be `#[inline(always)]` to be compiled with it.
#[macro_export]
macro_rules! vectorised {
    ($body:expr) => {
        $crate::fearless_simd::dispatch!($crate::level(), _simd => $body)
    };
}
