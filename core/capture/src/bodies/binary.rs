//! Bodies that are not text.

use afterwire_base::prelude::*;
#[cfg(feature = "std")]
pub(super) use image::fits_image;
#[cfg(feature = "std")]
pub(super) use image::image;

const DUMPED_BYTES: usize = 1024;

/// The start of `bytes` as offsets, hexadecimal and ASCII.
pub(super) fn hex(bytes: &[u8]) -> String {
    let (dumped, rest) = bytes.split_at(bytes.len().min(DUMPED_BYTES));
    let lines = dumped.chunks(16).enumerate().map(|(index, row)| {
        let digits: String = row.iter().map(|byte| format!("{byte:02x} ")).collect();
        let ascii: String = row
            .iter()
            .map(|&byte| {
                if matches!(byte, b' '..=b'~') {
                    char::from(byte)
                } else {
                    '.'
                }
            })
            .collect();
        format!("{:04x}  {digits:48} {ascii}", index * 16)
    });
    lines
        .chain((!rest.is_empty()).then(|| format!("… and {} more bytes", rest.len())))
        .collect::<Vec<_>>()
        .join("\n")
}

#[cfg(feature = "std")]
mod image {
    use imagesize::ImageType;

    use crate::bodies::{Fit, Payload, Rendering, fit_if};
    use crate::layers::Problem;

    pub fn fits_image(payload: Payload<'_>) -> Fit {
        if payload.text.is_some() {
            Fit::No
        } else {
            fit_if(payload.media_type.essence.starts_with("image/"), true)
        }
    }

    /// The type and the size that the image's own header gives.
    pub fn image(payload: Payload<'_>) -> Result<Rendering, Problem> {
        let found = imagesize::image_type(payload.bytes)
            .ok()
            .zip(imagesize::blob_size(payload.bytes).ok());
        let (kind, size) = found.ok_or(Problem::new("no known image header", 0))?;
        let kind = if let ImageType::Heif(_) = kind {
            "HEIF or AVIF".into()
        } else {
            format!("{kind:?}").to_uppercase()
        };
        Ok(Rendering::Text(format!(
            "{kind} image, {} × {} pixels",
            size.width, size.height
        )))
    }
}
