//! Everything that must not matter, drawn at random: backgrounds, lighting, clutter and pose. No photograph is used.

mod clutter;
mod foreign;
mod plane;
mod pose;
mod scene;
mod subject;
mod textures;

pub use plane::Plane;
pub use pose::Pose;
pub(crate) use scene::reweigh;
pub use scene::{Others, Ranges, Shot, Studio};
pub use subject::Subject;
pub use textures::Textures;

pub(crate) fn tune(name: &'static str, default: f32) -> f32 {
    static VALUES: std::sync::LazyLock<Vec<(String, f32)>> = std::sync::LazyLock::new(|| {
        let text = std::env::var("TUNE").unwrap_or_default();
        text.split(',')
            .filter_map(|pair| pair.split_once('='))
            .map(|(k, v)| (k.to_owned(), v.parse().unwrap()))
            .collect()
    });
    VALUES.iter().find(|pair| pair.0 == name).map_or(default, |pair| pair.1)
}
