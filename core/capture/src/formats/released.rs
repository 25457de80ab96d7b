//! The formats that the released API can name. Its users match on them, so no format is added here.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Format;

/// A capture format.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename = "Format", rename_all = "snake_case")]
pub enum ReleasedFormat {
    /// HTTP Archive.
    Har,
    /// Fiddler's Session Archive Zip.
    Saz,
    /// mitmproxy's flow file.
    Mitmproxy,
    /// The event log of a QUIC stack.
    Qlog,
}

impl ReleasedFormat {
    /// The name in requests and Evidence.
    pub fn name(self) -> &'static str {
        Format::from(self).name()
    }
}

impl From<ReleasedFormat> for Format {
    fn from(format: ReleasedFormat) -> Self {
        match format {
            ReleasedFormat::Har => Self::Har,
            ReleasedFormat::Saz => Self::Saz,
            ReleasedFormat::Mitmproxy => Self::Mitmproxy,
            ReleasedFormat::Qlog => Self::Qlog,
        }
    }
}

impl Format {
    /// Its variant in the released API, if it has one.
    pub fn released(self) -> Option<ReleasedFormat> {
        use ReleasedFormat::{Har, Mitmproxy, Qlog, Saz};
        [Har, Saz, Mitmproxy, Qlog]
            .into_iter()
            .find(|&released| Self::from(released) == self)
    }
}
