//! Images.
//!
//! Binary data goes in, and a line such as `PNG image, 16 × 16 pixels` comes out. Only the image's
//! header is read; its pixels are never decoded.

use imagesize::ImageType;

use super::decoder::{Fit, Payload, Rendering};
use crate::layers::Problem;

/// Any binary body may be an image. Text never is: an SVG is laid out as XML.
pub(super) fn fit(payload: Payload<'_>) -> Fit {
    if payload.text.is_some() {
        Fit::No
    } else if payload.media_type.essence.starts_with("image/") {
        Fit::Declared
    } else {
        Fit::Guess
    }
}

/// The type and the size that the image's own header gives.
pub(super) fn render(payload: Payload<'_>) -> Result<Rendering, Problem> {
    let not_an_image = |_| Problem::new("no known image header", 0);
    let image_type = imagesize::image_type(payload.bytes).map_err(not_an_image)?;
    let size = imagesize::blob_size(payload.bytes).map_err(not_an_image)?;

    let type_name = match image_type {
        ImageType::Heif(_) => "HEIF or AVIF".into(),
        other => format!("{other:?}").to_uppercase(),
    };
    let line = format!("{type_name} image, {} × {} pixels", size.width, size.height);
    Ok(Rendering::Text(line))
}
