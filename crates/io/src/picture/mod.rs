//! Picture files, and folders of them.

mod contact;
mod decode;
mod files;
mod jpeg;
mod pixels;
mod tiff;
mod walk;

pub use contact::{Tile, contact_sheet, preview};
pub(crate) use decode::has_picture_ending;
pub use decode::{decode_picture, decode_reduced, encode_png, is_picture_file, read_picture, read_reduced};
pub use files::PictureFiles;
pub(crate) use pixels::{Levels, check_pixels, flatten};
pub use walk::Walk;
