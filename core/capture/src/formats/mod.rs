//! The capture formats. Each is a folder that implements [`Definition`], and a row in the table here.

mod definition;
mod detect;
mod flows;
pub mod har;
mod imported;
mod netlog;
mod pcap;
pub mod qlog;
mod released;
mod saz;
mod wire;

pub(crate) use definition::AssembledText;
use definition::Definition;
pub use detect::{Content, Kind, identify, is_no_capture, kind_of_unwrapped};
pub use pcap::starts_like_key_log;
pub use released::ReleasedFormat;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub use wire::warns_of_records;

/// Makes [`Format`] from rows of a variant, its name and its definition.
macro_rules! formats {
    ($($(#[$doc:meta])* $variant:ident = $name:literal => $module:ident::$definition:ident,)*) => {
        /// A capture format.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
        #[non_exhaustive]
        pub enum Format {
            $($(#[$doc])* #[serde(rename = $name)] $variant,)*
        }

        impl Format {
            /// Every format.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The name in requests and Evidence.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }

            /// Whether its records are requests and answers, and not events of another kind.
            pub fn has_traffic(self) -> bool {
                // Not by way of `definition`, which would link every format's reader into the viewer.
                match self {
                    $(Self::$variant => $module::$definition.traffic().is_some(),)*
                }
            }

            pub(crate) fn definition(self) -> &'static dyn Definition {
                match self {
                    $(Self::$variant => &$module::$definition,)*
                }
            }
        }
    };
}

formats! {
    /// HTTP Archive.
    Har = "har" => har::Har,
    /// Fiddler's Session Archive Zip.
    Saz = "saz" => saz::Saz,
    /// mitmproxy's flow file.
    Mitmproxy = "mitmproxy" => flows::Flows,
    /// The event log of a QUIC stack.
    Qlog = "qlog" => qlog::Qlog,
    /// A packet capture, also as pcapng.
    Pcap = "pcap" => pcap::Pcap,
    /// Chrome's network log.
    NetLog = "netlog" => netlog::NetLog,
}
