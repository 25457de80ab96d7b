//! HTTP/1 messages as Fiddler stores them: a head, a blank line, and every byte after it as the body.
//!
//! A proxy records what was sent, valid or not, so this takes any bytes in a target, a name or a value, where
//! an HTTP parser for servers must refuse them. Length headers are not consulted.

use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Member, Number, Value, object};

type Parsed<T> = Result<T, (usize, &'static str)>;

pub(super) fn request<'a>(bytes: &'a [u8], arena: &'a Arena) -> Parsed<Value<'a>> {
    message(bytes, arena, "a malformed request line", |line| {
        let (method, rest) = split_at_space(line)?;
        // A target may have spaces of its own.
        let (target, version) = rest.split_at(memchr::memrchr(b' ', rest)?);
        let is_method = !method.is_empty()
            && method
                .iter()
                .all(|&byte| byte.is_ascii_graphic() && byte != b':');
        let parts = [
            ("method", method),
            ("target", target),
            ("http_version", &version[1..]),
        ];
        is_method.then(|| parts.map(|(name, part)| Member::new(name, text(part))))
    })
}

/// The final response, with any that came before it, such as `100 Continue`, in `interim`.
pub(super) fn response<'a>(bytes: &'a [u8], arena: &'a Arena) -> Parsed<Value<'a>> {
    let (mut response, mut interim) = (one_response(bytes, arena)?, Vec::new());
    while let (Some(100..200), Value::Bytes(rest @ [b'H', b'T', b'T', b'P', b'/', ..])) =
        (response.get("status").as_u64(), response.get("body"))
    {
        interim.push(response.replace(arena, &["body"], Value::Null));
        response = one_response(rest, arena)
            .map_err(|(offset, reason)| (bytes.len() - rest.len() + offset, reason))?;
    }
    let interim =
        (!interim.is_empty()).then(|| Member::new("interim", Value::array(arena, interim)));
    Ok(Value::object(
        arena,
        response.members().iter().copied().chain(interim),
    ))
}

fn one_response<'a>(bytes: &'a [u8], arena: &'a Arena) -> Parsed<Value<'a>> {
    message(bytes, arena, "a malformed status line", |line| {
        let (version, rest) =
            split_at_space(line).filter(|(version, _)| !version.contains(&b':'))?;
        let (status, reason) = split_at_space(rest).unwrap_or((rest, b""));
        let status = str::from_utf8(status).ok().filter(|status| {
            !status.is_empty() && status.bytes().all(|byte| byte.is_ascii_digit())
        })?;
        let status = Member::new("status", Value::Number(Number::integer(status)));
        Some([
            Member::new("http_version", text(version)),
            status,
            Member::new("reason", text(reason)),
        ])
    })
}

fn message<'a>(
    bytes: &'a [u8],
    arena: &'a Arena,
    bad_start: &'static str,
    start_line: impl FnOnce(&'a [u8]) -> Option<[Member<'a>; 3]>,
) -> Parsed<Value<'a>> {
    let mut rest = bytes;
    let mut next_line = || {
        let offset = bytes.len() - rest.len();
        // A bare CR ends a line too, or a credential could hide in the value before it. But it makes no blank one,
        // or the headers after it would pass for the body.
        rest = without_returns(rest);
        let end = memchr::memchr2(b'\r', b'\n', rest)
            .ok_or((bytes.len(), "the head has no blank line after it, and ends"))?;
        let (line, after) = (&rest[..end], without_returns(&rest[end..]));
        rest = after.strip_prefix(b"\n").unwrap_or(after);
        Ok((offset, line))
    };
    let start = start_line(next_line()?.1).ok_or((0, bad_start))?;
    let mut fields: Vec<(&[u8], Cow<'_, [u8]>)> = Vec::new();
    loop {
        match (next_line()?, fields.last_mut()) {
            ((_, []), _) => break,
            // A folded line goes on with the field before it, so it must share that field's fate at the gate.
            ((_, folded @ [b' ' | b'\t', ..]), Some((_, value))) => {
                value.to_mut().extend([b" ", folded.trim_ascii()].concat())
            }
            ((offset, line), _) => {
                let colon = memchr::memchr(b':', &line[1..])
                    .ok_or((offset, "a header line without a colon"))?
                    + 1;
                fields.push((&line[..colon], line[colon + 1..].trim_ascii().into()));
            }
        }
    }
    let headers = fields.iter().map(
        |(name, value)| object!(arena, { "name": text(name), "value": text(arena.alloc_slice_copy(value)) }),
    );
    let rest = [
        Member::new("headers", Value::array(arena, headers)),
        Member::new("body", Value::Bytes(rest)),
    ];
    Ok(Value::object(arena, start.into_iter().chain(rest)))
}

fn without_returns(bytes: &[u8]) -> &[u8] {
    &bytes[bytes.iter().take_while(|&&byte| byte == b'\r').count()..]
}

fn split_at_space(line: &[u8]) -> Option<(&[u8], &[u8])> {
    memchr::memchr(b' ', line).map(|space| (&line[..space], &line[space + 1..]))
}

/// Text if it is UTF-8. Otherwise bytes, which a sidecar keeps.
fn text(bytes: &[u8]) -> Value<'_> {
    str::from_utf8(bytes).map_or(Value::Bytes(bytes), Value::from)
}
