//! Pictures and heat maps, embedded in the page.

use base64::Engine;
use maud::{Html, html};
use nuclet::model::Inspection;
use nuclet::{Model, Picture, PictureSource, Result};
use nuclet_io::picture::encode_png;

/// The longest side at which an original is embedded.
const THUMBNAIL: usize = 128;

fn address(picture: &Picture) -> String {
    format!("data:image/png;base64,{}", base64::engine::general_purpose::STANDARD.encode(encode_png(picture)))
}

/// An `img`. Several in a `div.strip` share a row.
pub fn picture(picture: &Picture, description: &str) -> Html {
    html! { img src=(address(picture)) alt=(description) title=(description); }
}

/// Rows of `width` values as an `img` that fills its container: white at 0, blue at the largest magnitude, and red
/// for negative values.
pub fn heat_map(width: usize, values: &[f32], description: &str) -> Html {
    let largest = values.iter().fold(f32::MIN_POSITIVE, |largest, value| largest.max(value.abs()));
    let colour = |&value: &f32| {
        let full = if value < 0.0 { [209.0, 52.0, 47.0] } else { [23.0, 70.0, 190.0] };
        full.map(|full: f32| (255.0 + (full - 255.0) * value.abs() / largest) as u8)
    };
    let map = Picture::new(width, values.len() / width.max(1), 3, values.iter().flat_map(colour).collect::<Vec<u8>>());
    html! { @if let Ok(map) = map { img.map src=(address(&map)) alt=(description) title=(description); } }
}

/// One input as it is, as the model sees it, and with the deciding pixels lit, above a caption and its name.
pub(crate) fn inspected(model: &Model, pictures: &dyn PictureSource, index: usize, caption: Html) -> Result<Html> {
    let (original, name) = (pictures.get(index)?, pictures.name(index));
    let inspection = model.inspect(&original)?;
    Ok(html! { figure {
        div.strip {
            (picture(&nuclet::stress::shrunk(&original, THUMBNAIL), "the input"))
            (picture(&inspection.seen, "what the model sees"))
            @if let Some(lit) = lit(&inspection) { (picture(&lit, "which pixels decided")) }
        }
        figcaption { (caption) small.path title=(name) { (name.rsplit(['/', '\\']).next().unwrap_or_default()) } }
    } })
}

/// What the model sees, dimmed, under its influence in orange and yellow.
fn lit(Inspection { seen, influence }: &Inspection) -> Option<Picture<'static>> {
    let samples = seen.to_floats();
    let pixel = |(samples, &heat): (&[f32], &f32)| {
        let grey = 0.45 * samples.iter().sum::<f32>() / samples.len() as f32;
        [1.0, 0.25 + 0.7 * heat, 0.1].map(|glow| grey + (glow - grey) * (1.4 * heat).min(1.0))
    };
    let pixels: Vec<f32> = samples.chunks(seen.channels()).zip(influence.as_ref()?).flat_map(pixel).collect();
    Picture::new(seen.width(), seen.height(), 3, pixels).ok()
}
