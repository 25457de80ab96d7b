//! Looks for credentials in trailers that are too damaged to parse.
//!
//! Bytes or text go in, and a verdict comes out. Nothing is parsed into fields here, so a verdict
//! may be a false alarm, which costs only the body.

/// How the header of a gRPC-web trailers frame starts: its flag byte, then the two high bytes of a
/// length under 64 KiB.
pub(super) const FRAME_START: &[u8] = b"\x80\0\0";

/// The same for the envelope that ends a Connect stream.
pub(super) const END_OF_STREAM_START: &[u8] = b"\x02\0\0";

/// The same, if that envelope is compressed.
pub(super) const COMPRESSED_END_START: &[u8] = b"\x03\0\0";

/// [`FRAME_START`] after it has been decoded as Latin-1, as Windows-1252 and as UTF-8.
const FRAME_START_AS_TEXT: [&str; 3] = ["\u{80}\0\0", "€\0\0", "\u{fffd}\0\0"];

/// The start of a compressed trailers frame in Latin-1 and Windows-1252. In UTF-8 it is as above.
const COMPRESSED_FRAME_START_AS_TEXT: &str = "\u{81}\0\0";

/// The endings of the credential headers' names. They also cover `Proxy-Authorization` and
/// `Set-Cookie`.
const CREDENTIAL_NAME_ENDINGS: &[&[u8]] = &[b"authorization", b"cookie"];

/// The fewest bytes that could hide a credential: a frame's header, and `cookie:a`.
const SHORTEST_WITH_CREDENTIAL: usize = 13;

/// Whether [`has_credential`] could miss one in `bytes`, because they are not text. They may be
/// compressed with a coding that no header names, or that we do not know.
pub(super) fn is_unsearchable(bytes: &[u8]) -> bool {
    // A producer that stores binary data as text puts U+FFFD for much of it.
    let is_binary = |character: char| {
        character == char::REPLACEMENT_CHARACTER
            || (character.is_control() && !character.is_ascii_whitespace())
    };
    let is_text = str::from_utf8(bytes).is_ok_and(|text| !text.contains(is_binary));
    could_hide_credential(bytes) && !is_text
}

/// The same for the content of a trailers frame. One that starts with a field's name and a colon has
/// no coding left on it, whatever bytes its values have. Any other may, even if it is text.
pub(super) fn is_unsearchable_block(block: &[u8]) -> bool {
    could_hide_credential(block) && !starts_with_field(block)
}

/// Whether there is room for a credential in bytes that cannot be read.
pub(super) fn could_hide_credential(bytes: &[u8]) -> bool {
    bytes.len() >= SHORTEST_WITH_CREDENTIAL
}

fn starts_with_field(block: &[u8]) -> bool {
    let block = block.trim_ascii_start();
    // A pseudo-header, as `:status`, has a colon before its name too.
    let block = block.strip_prefix(b":").unwrap_or(block);
    let is_in_name = |byte: &&u8| byte.is_ascii_alphanumeric() || b"-_.".contains(byte);
    let name_length = block.iter().take_while(is_in_name).count();
    name_length > 0 && block[name_length..].trim_ascii_start().starts_with(b":")
}

/// Whether text that a producer made of a gRPC-web body seems to end in a trailers frame whose content
/// has a coding. Decoding has garbled that, so we cannot undo it, but most of it is still there.
pub(super) fn ends_in_coded_trailers(text: &str) -> bool {
    let mut has_coded_frame = false;
    for frame_start in FRAME_START_AS_TEXT
        .into_iter()
        .chain([COMPRESSED_FRAME_START_AS_TEXT])
    {
        for (offset, _) in text.match_indices(frame_start) {
            let mut rest = text[offset + frame_start.len()..].chars();
            // A byte of the length that did not survive may have been anything.
            let mut length_byte = || {
                rest.next()
                    .map_or(0, |byte| u8::try_from(byte).unwrap_or(u8::MAX))
            };
            let longest = usize::from(u16::from_be_bytes([length_byte(), length_byte()]));
            let content = rest.as_str();
            if starts_with_field(content.as_bytes()) {
                return false;
            }
            // Decoding makes at most three bytes of one.
            let reaches_end = content.len() <= 3 * longest;
            has_coded_frame |= reaches_end && could_hide_credential(content.as_bytes());
        }
    }
    has_coded_frame
}

/// Whether text that a producer made of a gRPC-web body starts as a frame does.
pub(super) fn starts_with_frame(text: &str) -> bool {
    let starts_with_trailers = FRAME_START_AS_TEXT
        .iter()
        .any(|start| text.starts_with(start));
    text.starts_with(['\0', '\u{1}', '\u{2}']) || starts_with_trailers
}

/// The end of a gRPC-web body, from where its trailers probably start.
///
/// The producer has decoded the body as text, which garbles the frames' lengths, so the frames
/// cannot be followed. Without a trailers flag, this starts at what looks like the last length, or
/// else is the whole text.
pub(super) fn guess_in_text(text: &str) -> &str {
    let first_flag = FRAME_START_AS_TEXT
        .into_iter()
        .filter_map(|frame_start| text.find(frame_start))
        .min();
    let start = first_flag.or_else(|| text.rfind("\0\0")).unwrap_or(0);
    &text[start..]
}

/// Whether any colon in `bytes` follows the name of a credential header, as in `cookie: id=7`, or
/// leads to userinfo, as in `https://me:pw@host`. Line breaks are not relied on.
pub(super) fn has_credential(bytes: &[u8]) -> bool {
    memchr::memchr_iter(b':', bytes).any(|colon| {
        let (before_colon, from_colon) = bytes.split_at(colon);
        ends_in_credential_name(before_colon.trim_ascii_end()) || leads_to_userinfo(from_colon)
    })
}

/// The same as [`has_credential`], where a name may be in quotes, as in `"set-cookie": ["id=7"]`.
pub(super) fn has_credential_in_json(bytes: &[u8]) -> bool {
    let mut unquoted = bytes.to_vec();
    unquoted.retain(|byte| !matches!(byte, b'"' | b'\\'));
    has_credential(&unquoted)
}

fn ends_in_credential_name(bytes: &[u8]) -> bool {
    CREDENTIAL_NAME_ENDINGS.iter().any(|ending| {
        let start = bytes.len().checked_sub(ending.len());
        start.is_some_and(|start| bytes[start..].eq_ignore_ascii_case(ending))
    })
}

/// Whether `bytes` start with `://` and an authority that has an `@`.
fn leads_to_userinfo(bytes: &[u8]) -> bool {
    let Some(after_slashes) = bytes.strip_prefix(b"://") else {
        return false;
    };
    let ends_authority = |byte: &u8| b"/?# \r\n".contains(byte);
    let authority = after_slashes.split(ends_authority).next();
    authority.is_some_and(|authority| authority.contains(&b'@'))
}
