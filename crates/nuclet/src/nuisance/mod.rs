//! Everything that must not matter, drawn at random: backgrounds, lighting, clutter and pose. No photograph is used.

mod background;
mod camera;
mod clutter;
mod foreign;
mod plane;
mod pose;
mod reshaping;
mod scene;
mod subject;
mod textures;

pub use plane::Plane;
pub use pose::Pose;
pub(crate) use reshaping::reweigh;
pub use scene::{Others, Ranges, Shot, Studio};
pub use subject::Subject;
pub use textures::Textures;
