//! Walks a record to the positions of its credentials, and excludes or substitutes them.
//!
//! Each function gives the edited value, or `None` where there is nothing to change.

use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Member, Reason, Redacted, Value, object};

use super::secrets::{self, Spans};
use super::url::{self, Tangled};
use super::{Gate, Policy, Role};
use crate::layers::fields;
use crate::positions::{Header, Position};

pub(super) struct Walk<'g, 'a> {
    pub gate: &'g Gate<'g>,
    pub arena: &'a Arena,
}

pub(super) type Edit<'a> = Option<Value<'a>>;

impl<'a> Walk<'_, 'a> {
    pub fn at(&self, position: &Position, value: Value<'a>) -> Edit<'a> {
        match position {
            Position::In(members) => self.members(value, |member| {
                let (_, position) = members.iter().find(|(name, _)| member.is(name))?;
                self.at(position, member.value)
            }),
            Position::Each(position) => {
                value.edit_items(self.arena, |item| self.at(position, item))
            }
            Position::All(positions) => positions.iter().fold(None, |edit, position| {
                self.at(position, edit.unwrap_or(value)).or(edit)
            }),
            Position::Headers => self.headers(value),
            Position::Cookies => self.cookies(value),
            Position::As(header) => self.header_value(*header, value),
            Position::Secret if matches!(value, Value::Array(_)) => {
                value.edit_items(self.arena, |item| self.secret(item))
            }
            Position::Secret => self.secret(value),
            Position::Frame(kind, position) => {
                let is_other = value
                    .get("frame_type")
                    .text()
                    .is_some_and(|own| !own.to_ascii_lowercase().ends_with(kind));
                (!is_other).then(|| self.at(position, value))?
            }
            Position::Body(find_body) => self.body(value, find_body(value)),
            Position::WebSocketLog => self.websocket_log(value),
            Position::Base64(_) if self.gate.declared.0.is_empty() => None,
            Position::Base64(name) => self.loose_base64(value, name),
            Position::Chosen(choose) => self.at(choose(value), value),
        }
    }

    fn members(&self, object: Value<'a>, mut edit: impl FnMut(Member<'a>) -> Edit<'a>) -> Edit<'a> {
        object.edit_members(self.arena, |member| {
            Some(Member {
                value: edit(member)?,
                ..member
            })
        })
    }

    fn loose_base64(&self, holder: Value<'a>, name: &str) -> Edit<'a> {
        const BINARY_OPCODE: u64 = 2;
        let is_base64 = holder
            .get("encoding")
            .text()
            .is_some_and(|encoding| encoding.eq_ignore_ascii_case("base64"))
            || holder.get("opcode").as_u64() == Some(BINARY_OPCODE);
        let (true, text @ Value::Text(spelled)) = (is_base64, holder.get(name)) else {
            return None;
        };
        let bytes = base64_simd::forgiving_decode_to_vec(
            spelled.get().replace('-', "+").replace('_', "/").as_bytes(),
        )
        .ok()?;
        let excluded = || Redacted::whole(text, Reason::ExplicitSensitiveValue).value(self.arena);
        self.gate
            .declared
            .is_in(bytes)
            .then(|| holder.replace(self.arena, &[name], excluded()))?
    }

    /// Any number of fields, in any shape.
    #[inline]
    pub(super) fn headers(&self, headers: Value<'a>) -> Edit<'a> {
        match headers {
            Value::Object([name, value]) if name.is("name") && value.is("value") => {
                let [name, value] = self.pair(name.value, value.value)?;
                Some(object!(self.arena, { "name": name, "value": value }))
            }
            Value::Object(_) => self.odd_object(headers),
            Value::Array(_) => self.list(headers),
            _ => self.lines(headers),
        }
    }

    /// A list of fields, one `[name, value]`, or names and values in turn.
    fn list(&self, list: Value<'a>) -> Edit<'a> {
        if let &[name, value] = list.items()
            && name
                .text()
                .is_some_and(|name| fields::split_line(&name).is_none())
        {
            return self
                .pair(name, value)
                .map(|pair| Value::array(self.arena, pair));
        }
        let mut named = None;
        list.edit_items(self.arena, |item| match named.take() {
            Some(header) => self.header_value(header, item),
            None => {
                named = item.text().and_then(|name| Header::named(&name));
                self.headers(item)
            }
        })
    }

    #[inline]
    fn pair(&self, name: Value<'a>, value: Value<'a>) -> Option<[Value<'a>; 2]> {
        let text = name.text()?;
        match Header::named(&text) {
            Some(header) => Some([name, self.header_value(header, value)?]),
            None if holds_its_own_value(&text) => {
                Some([self.secret(name)?, self.secret(value).unwrap_or(value)])
            }
            None => None,
        }
    }

    /// A pair with other or further members, a map from names to values, or both.
    fn odd_object(&self, object: Value<'a>) -> Edit<'a> {
        let is_name = |member: &Member<'_>| {
            ["name", "key"]
                .iter()
                .any(|name| member.name.raw().eq_ignore_ascii_case(name))
        };
        let name = object
            .members()
            .iter()
            .find(|member| is_name(member))
            .map(|member| member.value);
        let as_pair = self.members(object, |member| match member {
            _ if member.name.raw().to_ascii_lowercase().starts_with("value") => {
                Some(self.pair(name?, member.value)?[1])
            }
            _ if is_name(&member) => self.secret(member.value).filter(|_| {
                member
                    .value
                    .text()
                    .is_some_and(|name| holds_its_own_value(&name))
            }),
            _ => None,
        });
        self.map(as_pair.unwrap_or(object)).or(as_pair)
    }

    fn map(&self, map: Value<'a>) -> Edit<'a> {
        self.members(map, |member| {
            self.header_value(Header::named(&member.name.get())?, member.value)
        })
    }

    fn lines(&self, lines: Value<'a>) -> Edit<'a> {
        let text = lines.text().filter(|_| !lines.is_redacted())?;
        let (mut header, mut spans, mut is_credential) = (None, Vec::new(), false);
        for line in text.lines() {
            let value = match fields::split_line(line) {
                _ if line.starts_with([' ', '\t']) && header.is_some() => line,
                Some((name, value)) => {
                    header = Header::named(name);
                    value
                }
                None => line,
            };
            // A line that is no known header may be the request line, with a URL for its second word.
            let (kind, value) = header.map_or(
                (Header::Url, line.split(' ').nth(1).unwrap_or(line)),
                |kind| (kind, value),
            );
            is_credential |= kind.is_credential();
            let found = if kind.is_credential() {
                Ok(secrets::spans(kind, value))
            } else {
                url::userinfo(kind, value)
            };
            let Ok(found) = found else {
                return self.secret(lines);
            };
            let start = secrets::span_of(value, &text).start;
            spans.extend(
                found
                    .into_iter()
                    .map(|(span, role)| (start + span.start..start + span.end, role)),
            );
        }
        if is_credential {
            Some(self.conceal(lines, || spans).value(self.arena))
        } else {
            self.cut(lines, &text, &spans)
        }
    }

    fn header_value(&self, header: Header, value: Value<'a>) -> Edit<'a> {
        if matches!(value, Value::Array(_)) {
            return value.edit_items(self.arena, |item| self.header_value(header, item));
        }
        let Some(text) = value.text().filter(|_| !value.is_redacted()) else {
            return header.is_credential().then(|| self.secret(value))?;
        };
        if header.is_credential() {
            let credential = secrets::describe(header, &text, self.arena);
            let concealed = self.conceal(value, || secrets::spans(header, &text));
            return Some(
                Redacted {
                    credential,
                    ..concealed
                }
                .value(self.arena),
            );
        }
        match url::userinfo(header, &text) {
            Ok(spans) => self.cut(value, &text, &spans),
            Err(Tangled) => self.secret(value),
        }
    }

    fn cookies(&self, cookies: Value<'a>) -> Edit<'a> {
        match cookies {
            Value::Array(_) => cookies.edit_items(self.arena, |cookie| self.cookies(cookie)),
            Value::Object(members) if members.iter().any(|member| member.is("value")) => {
                let name = || cookies.get("name").text().unwrap_or_default();
                self.members(cookies, |member| {
                    member
                        .is("value")
                        .then(|| self.secret_as(member.value, Role::Cookie(&name())))?
                })
            }
            // Without `value` there is no telling which member holds the secret.
            Value::Object(_) => self.members(cookies, |member| self.secret(member.value)),
            _ => self.secret(cookies),
        }
    }

    /// A value that is secret as a whole, whatever its type.
    fn secret(&self, value: Value<'a>) -> Edit<'a> {
        self.secret_as(value, Role::Other)
    }

    fn secret_as(&self, value: Value<'a>, role: Role<'_>) -> Edit<'a> {
        let whole = || {
            Vec::from_iter(
                value
                    .text()
                    .filter(|text| !text.is_empty())
                    .map(|text| (0..text.len(), role)),
            )
        };
        (!value.is_null() && !value.is_redacted())
            .then(|| self.conceal(value, whole).value(self.arena))
    }

    /// Excludes `value`, or replaces its secret stretches.
    fn conceal<'t>(&self, value: Value<'a>, spans: impl FnOnce() -> Spans<'t>) -> Redacted<'a> {
        let remains = match self.gate.policy {
            Policy::Substitute(substitute) => value
                .text()
                .map(|text| self.splice(&text, &spans(), substitute)),
            _ => None,
        };
        Redacted {
            remains,
            ..Redacted::whole(value, Reason::TransportCredential)
        }
    }

    /// Takes userinfo out of `value`, and leaves the rest as it was spelled.
    fn cut(&self, value: Value<'a>, text: &str, spans: &Spans<'_>) -> Edit<'a> {
        // A declared value costs the whole field, also where it lies in the userinfo.
        if spans.is_empty() || self.gate.declared.is_in(text) {
            return None;
        }
        let remains = Some(self.splice(text, spans, &|userinfo, role| {
            if let Policy::Substitute(substitute) = self.gate.policy {
                // A name with no password is often a token.
                let userinfo = userinfo.trim_end_matches('@');
                let password = userinfo
                    .split_once(':')
                    .filter(|(_, password)| !password.is_empty());
                password.map_or_else(
                    || substitute(userinfo.trim_end_matches(':'), Role::Other),
                    |(_, own)| substitute(own, role),
                );
            }
            String::new()
        }));
        Some(
            Redacted {
                remains,
                is_cut: true,
                ..Redacted::whole(value, Reason::TransportCredential)
            }
            .value(self.arena),
        )
    }

    fn splice(&self, text: &str, spans: &Spans<'_>, replace: super::Substitute<'_>) -> &'a str {
        let (mut spliced, mut kept) = (String::new(), 0);
        for (span, role) in spans {
            spliced.push_str(&text[kept..span.start]);
            spliced.push_str(&replace(&text[span.clone()], *role));
            kept = span.end;
        }
        self.arena.alloc_str(&(spliced + &text[kept..]))
    }
}

/// Whether a header's name is most of a credential's line: one that was not split, or was split in a cookie's date.
#[inline]
fn holds_its_own_value(name: &str) -> bool {
    memchr::memchr2(b':', b';', name.as_bytes()).is_some()
        && (fields::split_line(name)
            .and_then(|(name, _)| Header::named(name))
            .is_some_and(Header::is_credential)
            || name
                .split_once(';')
                .is_some_and(|(cookie, _)| cookie.contains('=')))
}
