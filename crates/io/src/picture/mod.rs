//! Picture files, and folders of them.

mod contact;
mod decode;
mod files;
mod format;
mod jpeg;
mod pixels;
mod tiff;
mod walk;

pub use contact::{Tile, contact_sheet, preview};
pub use decode::{decode_picture, decode_reduced, encode_png, read_picture, read_reduced};
pub use files::PictureFiles;
pub(crate) use format::has_picture_ending;
pub use format::is_picture_file;
pub(crate) use pixels::{check_pixels, flatten};
pub use walk::Walk;
