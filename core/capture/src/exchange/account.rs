//! The one account of a body: whole, cut, unknown or absent.
//!
//! A body goes in, with all that its record says of it, and an [`Account`] comes out. Whatever shows,
//! copies, compares or serves a body matches on that, so none takes a lost body for an empty one, or
//! a part of one for all of it. No body is inflated here.

use afterwire_base::prelude::*;
use afterwire_base::tree::{Reason, Text, Value};
use afterwire_base::wording;

use super::body::Body;
use super::{Exchange, Side, lengths};
use crate::layers::{MediaType, Storage, charset, event_stream};

/// The member of a request or a response in which a HAR of ours says that its body is not whole.
pub const STATUS_MEMBER: &str = "_bodyStatus";

/// How much of a body a capture has.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Account {
    /// The message had none, as most `GET` requests and every 204.
    Absent,
    /// All of it, which may be no bytes. Its codings may still fail to decode.
    Whole,
    /// A part of it, which is mostly its start.
    Cut(Cut),
    /// There was one, or there may have been, and its bytes cannot be told.
    Unknown(Gap),
}

/// How much there is of a body that is cut. Both lengths count it as stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Cut {
    /// What the capture has.
    pub kept_bytes: u64,
    /// What there was, if the record says.
    pub whole_bytes: Option<u64>,
}

/// Why a body is unknown.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Gap {
    /// The producer did not keep it.
    NotRecorded,
    /// The producer kept text of it, from which the bytes cannot be got back.
    Garbled,
    /// A HAR lists the fields of its form in its place.
    OnlyFields,
    /// It is in the file that [`Body::side_file`] names, which is not a part of the capture.
    SideFile,
    /// A HAR has it in an `encoding` that is not understood.
    Encoding,
    /// A HAR has text of it that its declared character set cannot spell. The text can be read, but
    /// the bytes that were sent cannot be told.
    Charset,
    /// It is sound, and too large for the memory that the engine has.
    HeldBack,
    /// The gate took it out, for a credential in it.
    Credential,
    /// The gate took it out, for a value in it that the caller declared sensitive.
    DeclaredValue,
    /// The gate took it out, because it may have a credential where it cannot be searched.
    Unchecked,
}

impl Account {
    /// What a reader must be told, as the end of "The body is …". `None` if nothing is missing.
    pub fn caveat(self) -> Option<String> {
        match self {
            Self::Absent | Self::Whole => None,
            Self::Cut(cut) => Some(format!("cut: {}", cut.extent())),
            Self::Unknown(gap) => Some(format!("unknown: {}", gap.reason())),
        }
    }

    /// The value of [`STATUS_MEMBER`], which a body that lacks nothing does not have.
    pub fn status(self) -> Option<&'static str> {
        match self {
            Self::Absent | Self::Whole => None,
            Self::Cut(_) => Some("cut"),
            Self::Unknown(_) => Some("unknown"),
        }
    }
}

impl Cut {
    fn extent(self) -> String {
        let kept = self.kept_bytes;
        match self.whole_bytes {
            Some(whole) => format!("the capture has {kept} of its {whole} bytes"),
            None => format!("the capture has only {} of it", wording::size(kept)),
        }
    }
}

impl Gap {
    /// The reason, as a clause that quotes nothing from the capture.
    pub fn reason(self) -> &'static str {
        match self {
            Self::NotRecorded => "it was not recorded",
            Self::Garbled => "it was recorded as text, which lost some of its bytes",
            Self::OnlyFields => "only the fields of its form were recorded",
            Self::SideFile => "it is in a side file, which is not a part of the capture",
            Self::Encoding => "its encoding is not understood",
            Self::Charset => "it was recorded as text that its declared character set cannot spell",
            Self::HeldBack => "it is too large for the memory limit, which held it back",
            Self::Credential => "it holds a credential",
            Self::DeclaredValue => "it holds a value that was declared sensitive",
            Self::Unchecked => "it could not be checked for credentials",
        }
    }

    /// How to get the body all the same.
    pub fn remedy(self) -> &'static str {
        match self {
            Self::NotRecorded => "Record the traffic again, with content.",
            Self::Garbled | Self::Encoding | Self::Charset => {
                "Record the traffic again with a tool that keeps bytes, such as mitmproxy."
            }
            Self::OnlyFields => "Use --curl, which builds the form from its fields.",
            Self::SideFile => {
                "Pack the HAR and its side files into one ZIP archive, and give that."
            }
            Self::HeldBack => {
                "Raise --memory-mib to five times the size of the body, or use --engine native."
            }
            Self::Credential | Self::Unchecked => "Use --reveal on the capture itself.",
            Self::DeclaredValue => "Read the capture itself.",
        }
    }

    /// The limitation of a record whose body on that side has this gap.
    ///
    /// The tree does not show a [`Gap::HeldBack`] or a [`Gap::Unchecked`], so they are read back from
    /// this sentence, also out of stored Evidence. Reword neither.
    pub(crate) fn limitation(self, side: Side) -> String {
        format!("The {} body is unknown: {}.", side.name(), self.reason())
    }

    /// The inverse of [`Gap::limitation`], for the two gaps that only it shows.
    fn from_limitation(limitation: &str, side: Side) -> Option<Self> {
        let reason = limitation
            .strip_prefix("The ")?
            .strip_prefix(side.name())?
            .strip_prefix(" body is unknown: ")?
            .strip_suffix('.')?;
        [Self::HeldBack, Self::Unchecked]
            .into_iter()
            .find(|gap| gap.reason() == reason)
    }
}

impl Exchange<'_> {
    /// Tells each body what only the rest of its record shows, such as that it answers a `HEAD`.
    #[inline]
    pub(crate) fn inform_bodies(&mut self, limitations: &[Cow<'_, str>]) {
        if let Some(response) = &mut self.response {
            // A HAR has a `response` even for a request that failed before any came.
            let never_came = self.status.is_none() && self.error.is_some();
            response.body.is_ruled_out =
                never_came || rules_out_body(self.method.as_deref(), self.status);
        }
        for limitation in limitations {
            for message in self.request.iter_mut().chain(&mut self.response) {
                let body = &mut message.body;
                body.known_gap = Gap::from_limitation(limitation, body.side).or(body.known_gap);
            }
        }
    }
}

/// Whether HTTP gives this response no body, whatever its `Content-Length` (RFC 9112, section 6.3).
fn rules_out_body(method: Option<&str>, status: Option<u64>) -> bool {
    matches!(
        (method, status),
        (Some("HEAD"), _)
            | (_, Some(100..200 | 204 | 205 | 304))
            | (Some("CONNECT"), Some(200..300))
    )
}

impl<'a> Body<'a> {
    /// How much of it the capture has.
    pub fn account(self) -> Account {
        if let Some(gap) = self.known_gap {
            return Account::Unknown(gap);
        }
        match self.stored.value {
            // The gate kept the content, and its trailers apart from it.
            Value::Redacted(mark) if mark.remainder.is_some() => Account::Whole,
            Value::Redacted(mark) => Account::Unknown(match mark.reason {
                Reason::TransportCredential => Gap::Credential,
                Reason::ExplicitSensitiveValue => Gap::DeclaredValue,
            }),
            Value::Text(text) if !text.is_empty() => self.account_for_text(text),
            _ => match self.byte_count() {
                Some(count) if count > 0 => self.account_for_bytes(count),
                _ => self.account_for_nothing(),
            },
        }
    }

    /// The name of the file beside a Playwright HAR that has the body, if it was not read.
    pub fn side_file(self) -> Option<Cow<'a, str>> {
        match self.stored.har_content.get("_file") {
            Value::Text(name) => Some(name.get()),
            _ => None,
        }
    }

    /// For a body that a HAR has as `text`, which is not empty.
    fn account_for_text(self, text: Text<'_>) -> Account {
        if let Some(bytes) = self.stored.bytes() {
            return self.account_for_bytes(bytes.len() as u64);
        }
        // Encoded data has no spaces or markup. Text with some is plain, whatever it is said to be.
        if self.stored.is_opaque() && !text.raw().contains([' ', '<', '{']) {
            return Account::Unknown(Gap::Encoding);
        }
        if self.has_status("unknown") || self.is_garbled(text) {
            return Account::Unknown(Gap::Garbled);
        }
        match self.cut_or_whole(text.len() as u64, lengths::beyond_text(self, text)) {
            Account::Whole if self.defies_its_charset(text) => Account::Unknown(Gap::Charset),
            account => account,
        }
    }

    /// For a body of which the capture has `count` bytes, and at least one.
    fn account_for_bytes(self, count: u64) -> Account {
        self.cut_or_whole(count, lengths::beyond_bytes(self, count))
    }

    /// `whole_bytes` is set if the record says that the body was longer than `kept_bytes`.
    fn cut_or_whole(self, kept_bytes: u64, whole_bytes: Option<u64>) -> Account {
        if whole_bytes.is_none() && !self.has_status("cut") && !self.stored.ends_among_chunks() {
            return Account::Whole;
        }
        Account::Cut(Cut {
            kept_bytes,
            whole_bytes,
        })
    }

    /// For a body that is stored as empty, or not at all.
    fn account_for_nothing(self) -> Account {
        if self.parameters().iter().next().is_some() {
            return Account::Unknown(Gap::OnlyFields);
        }
        if self.is_ruled_out {
            return Account::Absent;
        }
        if self.side_file().is_some() {
            return Account::Unknown(Gap::SideFile);
        }
        let is_marked = !self.stored.message.get(STATUS_MEMBER).is_null();
        if is_marked || lengths::denies_empty(self) {
            return Account::Unknown(Gap::NotRecorded);
        }

        let is_stored = self.byte_count().is_some();
        let is_declared_empty = self.stored.content_length() == Some(0);
        let is_har = self.stored.storage == Storage::Decoded;
        let content = self.stored.har_content;
        match self.side {
            _ if is_declared_empty => Account::Whole,
            // A browser does not keep a stream of events, and may give its `size` as 0.
            Side::Response if is_har && self.is_event_stream() => {
                Account::Unknown(Gap::NotRecorded)
            }
            // Browsers leave out a `text` that would be empty. The `size` then tells.
            Side::Response if is_stored || content.get("size").as_u64() == Some(0) => {
                Account::Whole
            }
            Side::Request if is_stored => Account::Absent,
            // mitmproxy writes `"text": null` for a body that it streamed.
            Side::Request if is_har && content.member("text").is_none() => Account::Absent,
            Side::Request | Side::Response => Account::Unknown(Gap::NotRecorded),
        }
    }

    /// Whether `text` has a character that its declared character set lacks, as `日本` under Latin-1.
    /// The producer then decoded it in some other way, and only a length can show that to be UTF-8.
    fn defies_its_charset(self, text: Text<'_>) -> bool {
        let lengths = [
            self.stored.har_content.get("size").as_u64(),
            self.stored.sent_length(),
        ];
        if lengths.contains(&Some(text.len() as u64)) {
            return false;
        }
        let text = text.get();
        !text.is_ascii()
            && self
                .stored
                .charset(text.as_bytes())
                .is_some_and(|declared| charset::encode(&text, declared).is_none())
    }

    fn is_event_stream(self) -> bool {
        event_stream::is_declared_by(&MediaType::parse(&self.mime_type().unwrap_or_default()))
    }

    fn has_status(self, status: &str) -> bool {
        self.stored.message.get(STATUS_MEMBER).is_text(status)
    }

    /// Whether a U+FFFD in `text` stands for bytes that the producer could not decode.
    fn is_garbled(self, text: Text<'_>) -> bool {
        let is_text = || MediaType::parse(&self.mime_type().unwrap_or_default()).is_text();
        let may_be_garbled = match (self.side, self.stored.sent_length()) {
            // The character may have been sent as it is, and then the lengths agree.
            (Side::Request, Some(sent)) => sent != text.len() as u64,
            // A client that read the body as text got the same characters.
            (Side::Request, None) | (Side::Response, _) => !is_text(),
        };
        may_be_garbled && text.get().contains(char::REPLACEMENT_CHARACTER)
    }
}
