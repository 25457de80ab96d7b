//! Names files that are often taken for captures, and says how to get one that is read.
//!
//! The start of a file, or the names in an archive, go in. As for captures, only the content counts.
//! This is asked only about a file that no format and no plugin has recognized.

use afterwire_base::json;
use afterwire_base::prelude::*;
use afterwire_base::world::{File, World};
use memchr::memmem;

use self::Sign::*;
use crate::formats::starts_like_key_log;

/// How much of a file is looked at.
const HEAD_BYTES: u32 = 64 * 1024;

/// A kind of file that is not read.
pub(super) struct Foreign {
    /// Completes "the file is".
    noun: &'static str,
    remedy: &'static str,
    /// Any one of these identifies it.
    signs: &'static [Sign],
}

/// Something by which a kind of file is known.
enum Sign {
    /// Its first bytes.
    Start(&'static [u8]),
    /// Its first bytes, and a text that soon follows them.
    StartThen(&'static [u8], &'static str),
    /// A function that is shown its first bytes.
    Recognized(fn(&[u8]) -> bool),
    /// Members that its JSON has, all of them, as [`member_paths`] spells them.
    Members(&'static [&'static str]),
    /// How the name of a member of its ZIP archive ends.
    Archived(&'static str),
}

const JAVA_SERIALIZATION: &[u8] = b"\xac\xed\0\x05";

const FROM_CHARLES: &str =
    "Open it in Charles, choose File > Export Session, and save it as HTTP Archive (.har).";
const FROM_DEVTOOLS: &str = "Open the Network panel of the browser's developer tools, repeat the \
    visit, and choose Export HAR.";
const BY_PROXY: &str = "It describes requests, and is no record of traffic. Send them through a \
    proxy that saves a HAR, such as `mitmdump --set hardump=out.har`.";

static FOREIGN: &[Foreign] = &[
    Foreign {
        noun: "a Charles session (.chls)",
        remedy: FROM_CHARLES,
        signs: &[StartThen(JAVA_SERIALIZATION, "com.xk72.")],
    },
    Foreign {
        noun: "a Charles JSON session (.chlsj)",
        remedy: FROM_CHARLES,
        signs: &[
            Members(&["actualPort"]),
            Members(&["protocolVersion", "scheme", "host"]),
        ],
    },
    Foreign {
        noun: "a Charles XML session (.chlsx)",
        remedy: FROM_CHARLES,
        signs: &[StartThen(b"<", "<charles-session")],
    },
    Foreign {
        noun: "a Charles session (.chlz)",
        remedy: FROM_CHARLES,
        signs: &[Archived("0-meta.json")],
    },
    Foreign {
        noun: "a serialized Java object, as a Charles session (.chls) is",
        remedy: FROM_CHARLES,
        signs: &[Start(JAVA_SERIALIZATION)],
    },
    Foreign {
        noun: "a Postman collection",
        remedy: BY_PROXY,
        signs: &[
            Members(&["info/_postman_id"]),
            Members(&["info/schema", "item"]),
            Members(&["item/request"]),
            Members(&["item/item"]),
            // As Postman's API and Newman's report have it.
            Members(&["collection/info"]),
            Members(&["collection/item"]),
            // Version 1.
            Members(&["order", "requests"]),
        ],
    },
    Foreign {
        noun: "a Postman environment",
        remedy: "It has variables, and no traffic. Run the collection through a proxy that saves a \
            HAR, such as `mitmdump --set hardump=out.har`.",
        signs: &[Members(&["_postman_variable_scope"])],
    },
    Foreign {
        noun: "an Insomnia export",
        remedy: BY_PROXY,
        signs: &[Members(&["__export_format"])],
    },
    Foreign {
        noun: "an OpenAPI description",
        remedy: BY_PROXY,
        signs: &[Members(&["openapi"]), Members(&["swagger"])],
    },
    Foreign {
        noun: "a Chrome performance trace",
        remedy: FROM_DEVTOOLS,
        signs: &[
            Members(&["traceEvents"]),
            Members(&["ph", "pid"]),
            // The Performance panel writes its `metadata` first, and that can be long.
            Members(&["metadata/source", "metadata/dataOrigin"]),
        ],
    },
    Foreign {
        noun: "the placeholder of a Chrome NetLog that was never finished",
        remedy: "The log is in the folder whose name ends in .inprogress. Join its constants.json \
            and then its event_file_N.json, the oldest first, into one file.",
        signs: &[Start(b"Logging is in progress")],
    },
    Foreign {
        noun: "a Lighthouse report",
        remedy: FROM_DEVTOOLS,
        signs: &[Members(&["lighthouseVersion"])],
    },
    Foreign {
        noun: "a profile of JavaScript's running time",
        remedy: FROM_DEVTOOLS,
        signs: &[
            // Chrome's, and then Firefox's.
            Members(&["nodes/callFrame"]),
            Members(&["meta/interval", "meta/startTime"]),
        ],
    },
    Foreign {
        noun: "a Playwright trace",
        remedy: "Run the test again with the context option recordHar, which writes a HAR.",
        signs: &[Archived("trace.network"), Archived("trace.trace")],
    },
    Foreign {
        noun: "a Burp Suite export",
        remedy: "Load the plugin `burp` (--plugin), which reads it as it does a HAR.",
        signs: &[StartThen(b"<", "burpVersion")],
    },
    Foreign {
        noun: "a key log, with the secrets of TLS and no traffic",
        remedy: "Give the packet capture, and this file with --keylog. In the viewer, drop both.",
        signs: &[Recognized(starts_like_key_log)],
    },
    Foreign {
        noun: "compressed with zstd, xz, bzip2 or 7-Zip",
        remedy: "Unpack it first. Only gzip, zlib and ZIP are opened.",
        signs: &[
            Start(b"\x28\xb5\x2f\xfd"),
            Start(b"\xfd7zXZ\0"),
            StartThen(b"BZh", "1AY&SY"),
            Start(b"7z\xbc\xaf"),
        ],
    },
];

impl Foreign {
    /// What `file` is, if it is one of the known kinds.
    pub fn of_file(world: &dyn World, file: File) -> Option<&'static Self> {
        let head = world.read(file.handle, 0, HEAD_BYTES).ok()?;
        let head = head.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&head);
        let paths = member_paths(head);
        Self::find(&|sign| match sign {
            Recognized(recognizes) => recognizes(head),
            Start(start) => head.starts_with(start),
            StartThen(start, text) => {
                head.starts_with(start) && memmem::find(head, text.as_bytes()).is_some()
            }
            Members(wanted) => wanted
                .iter()
                .all(|wanted| paths.iter().any(|path| path == wanted.as_bytes())),
            Archived(_) => false,
        })
    }

    /// What a ZIP archive with members of these names is, if it is one of the known kinds.
    pub fn of_archive(names: &[String]) -> Option<&'static Self> {
        Self::find(&|sign| match sign {
            Archived(ending) => names.iter().any(|name| name.ends_with(ending)),
            Start(_) | StartThen(..) | Recognized(_) | Members(_) => false,
        })
    }

    fn find(is_present: &dyn Fn(&Sign) -> bool) -> Option<&'static Self> {
        FOREIGN
            .iter()
            .find(|foreign| foreign.signs.iter().any(is_present))
    }

    /// The error that says what the file is.
    pub fn refusal(&self) -> Error {
        let reason = format!("the file is {}, which is not read", self.noun);
        Error::new(Code::InvalidRequest, &reason, self.remedy).issue("capture_path", reason)
    }
}

/// The members in the outer two levels of objects, in JSON that may be cut anywhere. Arrays do not
/// count as levels, so `[{"a": [{"b": {"c": 1` gives `a` and `a/b`.
fn member_paths(json: &[u8]) -> Vec<Vec<u8>> {
    let mut paths = Vec::new();
    let mut rest = json.trim_ascii_start();
    if !matches!(rest, [b'{' | b'[', ..]) {
        return paths;
    }

    let mut open_objects = 0;
    let mut outer_name: &[u8] = b"";
    while let Some((&byte, after_byte)) = rest.split_first() {
        if byte != b'"' {
            open_objects += i32::from(byte == b'{') - i32::from(byte == b'}');
            rest = after_byte;
            continue;
        }
        let Some(length) = json::string_length(rest) else {
            break;
        };
        let string = &rest[1..length - 1];
        rest = rest[length..].trim_ascii_start();
        let is_name = rest.starts_with(b":");
        if is_name && open_objects == 1 {
            outer_name = string;
            paths.push(string.to_vec());
        } else if is_name && open_objects == 2 {
            paths.push([outer_name, b"/", string].concat());
        }
    }
    paths
}
