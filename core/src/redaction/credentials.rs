//! Walks a record to the positions of its credentials, and excludes or substitutes them.
//!
//! Each function gives the edited value, or `None` where there is nothing to change.

use core::ops::Range;

use super::positions::{Header, Position};
use super::url::{self, Tangled};
use super::{Gate, Policy, secrets};
use crate::formats::fields;
use crate::prelude::*;
use crate::tree::{Arena, Member, Reason, Redacted, Value};

pub(super) struct Walk<'g, 'a> {
    pub gate: &'g Gate<'g>,
    pub arena: &'a Arena,
}

type Edit<'a> = Option<Value<'a>>;

impl<'a> Walk<'_, 'a> {
    pub fn at(&self, position: &Position, value: Value<'a>) -> Edit<'a> {
        match position {
            Position::In(members) => self.members(value, |member| {
                let (_, position) = members.iter().find(|(name, _)| member.is(name))?;
                self.at(position, member.value)
            }),
            Position::Each(position) => value.edit_items(self.arena, |item| self.at(position, item)),
            Position::All(positions) => positions
                .iter()
                .fold(None, |edit, position| self.at(position, edit.unwrap_or(value)).or(edit)),
            Position::Headers => self.headers(value),
            Position::Cookies => self.cookies(value),
            Position::Url => self.header_value(Header::Url, value),
        }
    }

    fn members(&self, object: Value<'a>, mut edit: impl FnMut(Member<'a>) -> Edit<'a>) -> Edit<'a> {
        object.edit_members(self.arena, |member| Some(Member { value: edit(member)?, ..member }))
    }

    fn headers(&self, headers: Value<'a>) -> Edit<'a> {
        match headers {
            Value::Array(_) => headers.edit_items(self.arena, |field| self.field(field)),
            _ => self.field(headers),
        }
    }

    /// One pair, a map of several, or raw lines.
    fn field(&self, field: Value<'a>) -> Edit<'a> {
        let Some((name, value)) = fields::pair(field) else {
            return self.map(field).or_else(|| self.lines(field));
        };
        let text = name.text()?;
        let (name, value) = match Header::named(&text) {
            Some(header) => (name, self.header_value(header, value)?),
            None if is_misparsed_credential(&text) => {
                (self.secret(name)?, self.secret(value).unwrap_or(value))
            }
            // A map, after all, in which one header is called `name`.
            None if field.members().len() > 1 && field.member("value").is_none() => return self.map(field),
            None => return None,
        };
        match field {
            Value::Array([_, _, rest @ ..]) => {
                let rest = rest.iter().map(|&more| self.secret(more).unwrap_or(more));
                Some(Value::array(self.arena, [name, value].into_iter().chain(rest)))
            }
            _ => self.members(field, |member| {
                member.is("name").then_some(name).or(member.is("value").then_some(value))
            }),
        }
    }

    fn map(&self, map: Value<'a>) -> Edit<'a> {
        self.members(map, |member| self.header_value(Header::named(&member.name.get())?, member.value))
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
            let (kind, value) =
                header.map_or((Header::Url, line.split(' ').nth(1).unwrap_or(line)), |kind| (kind, value));
            is_credential |= kind.is_credential();
            let found = if kind.is_credential() {
                Ok(secrets::spans(kind, value))
            } else {
                url::userinfo(kind, value)
            };
            let Ok(found) = found else { return self.secret(lines) };
            let start = secrets::span_of(value, &text).start;
            spans.extend(found.into_iter().map(|span| start + span.start..start + span.end));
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
            return Some(Redacted { credential, ..concealed }.value(self.arena));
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
                self.members(cookies, |member| member.is("value").then(|| self.secret(member.value))?)
            }
            // Without `value` there is no telling which member holds the secret.
            Value::Object(_) => self.members(cookies, |member| self.secret(member.value)),
            _ => self.secret(cookies),
        }
    }

    /// A value that is secret as a whole, whatever its type.
    fn secret(&self, value: Value<'a>) -> Edit<'a> {
        let whole =
            || value.text().map(|text| 0..text.len()).into_iter().filter(|span| !span.is_empty()).collect();
        (!value.is_null() && !value.is_redacted()).then(|| self.conceal(value, whole).value(self.arena))
    }

    /// Excludes `value`, or replaces its secret stretches.
    fn conceal(&self, value: Value<'a>, spans: impl FnOnce() -> Vec<Range<usize>>) -> Redacted<'a> {
        let remains = match self.gate.policy {
            Policy::Substitute(placeholders) => {
                value.text().map(|text| self.splice(&text, &spans(), |secret| placeholders.of(secret)))
            }
            _ => None,
        };
        Redacted { remains, ..Redacted::whole(value, Reason::TransportCredential) }
    }

    /// Takes userinfo out of `value`, and leaves the rest as it was spelled.
    fn cut(&self, value: Value<'a>, text: &str, spans: &[Range<usize>]) -> Edit<'a> {
        // A declared value costs the whole field, also where it lies in the userinfo.
        if spans.is_empty() || self.gate.declared.is_in(text) {
            return None;
        }
        let remains = Some(self.splice(text, spans, |_| String::new()));
        Some(Redacted { remains, ..Redacted::whole(value, Reason::TransportCredential) }.value(self.arena))
    }

    fn splice(&self, text: &str, spans: &[Range<usize>], replace: impl Fn(&str) -> String) -> &'a str {
        let (mut spliced, mut kept) = (String::new(), 0);
        for span in spans {
            spliced.push_str(&text[kept..span.start]);
            spliced.push_str(&replace(&text[span.clone()]));
            kept = span.end;
        }
        self.arena.alloc_str(&(spliced + &text[kept..]))
    }
}

/// Some producers split a Set-Cookie line at the colon in its date, which puts the cookie in the name.
#[inline]
fn is_misparsed_credential(name: &str) -> bool {
    name.len() > "; expires=Thu, 01".len() && memchr::memchr(b'=', name.as_bytes()).is_some()
}
