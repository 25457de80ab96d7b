//! Finds secrets by the name beside them. It needs no well-formed document, so a cut or mislabelled body yields too.

use core::ops::Range;

use memchr::memmem;

use super::names::{Names, Needs, looks_random};
use super::{Basis, Kind, Suspect};
use crate::search::encodings::unescape;
use crate::search::{Encoding, Key, Syntax, key_before};

/// How far from its name the value of a form's field or of a `{name, value}` pair may be.
const NEARBY_BYTES: usize = 512;
/// A SAML message can stand before its name.
const TAG_BYTES: usize = 64 << 10;
const OBJECT_BYTES: usize = 8 << 10;

/// The private members of a JSON Web Key.
const JWK_SECRETS: &[&str] = &["d", "k", "p", "q", "dp", "dq", "qi"];

pub(super) struct Assignments<'s, 't> {
    pub names: &'s Names,
    pub text: &'t [u8],
    pub syntax: Syntax,
    pub found: &'s mut dyn FnMut(Suspect<'_>),
}

/// A value, and the escapes that its place calls for.
struct Spelled {
    span: Range<usize>,
    encoding: Option<Encoding>,
    /// Whether the syntax around it may only seem to be an assignment.
    is_doubtful: bool,
}

impl Assignments<'_, '_> {
    /// Takes all of the text for the value of `name`.
    pub fn whole(&mut self, name: &str) {
        let name = &*percent_encoding::percent_decode_str(name).decode_utf8_lossy();
        if let Some(rule) = self.names.kind(name, false) {
            self.report(
                name,
                rule,
                &Spelled {
                    span: 0..self.text.len(),
                    encoding: None,
                    is_doubtful: false,
                },
            );
        }
    }

    pub fn search(&mut self) {
        let mut done = 0;
        for separator in memchr::memchr2_iter(b':', b'=', self.text) {
            let is_operator = matches!(self.text.get(separator + 1), Some(b'>' | b'=' | b':'))
                && self.syntax == Syntax::Code;
            if let Some(key) = (separator >= done && !is_operator)
                .then(|| key_before(self.text, separator))
                .flatten()
            {
                done = self.assignment(&key, separator).unwrap_or(done);
            }
        }
        if self.syntax != Syntax::Code {
            self.elements();
        }
    }

    /// Gives the end of a secret that it finds.
    fn assignment(&mut self, key: &Key<'_>, separator: usize) -> Option<usize> {
        let start = self.after_blanks(separator + 1);
        if matches!(key.name, "name" | "Name" | "key" | "Key" | "type" | "id") {
            self.pair(key, start);
        }
        if JWK_SECRETS.contains(&key.name) && key.is_quoted && self.is_near(start..start, "\"kty\"")
        {
            self.report(
                key.name,
                (Kind::PrivateKey, Needs::Random),
                &self.quoted(start)?,
            );
        }
        let [is_list, is_object] = [b'[', b'{'].map(|own| self.text.get(start) == Some(&own));
        let name = percent_encoding::percent_decode_str(key.name)
            .decode_utf8()
            .ok()?;
        let (key, rule) = (
            &Key {
                name: &name,
                ..*key
            },
            self.names.kind(&name, is_list || is_object)?,
        );
        if is_object && key.is_quoted {
            return self.members(key.name, rule, start);
        }
        if is_list {
            let mut next = start;
            while let Some(item) = self
                .quoted(self.after_blanks(next + 1))
                .filter(|_| b"[,".contains(&self.text[next]))
            {
                self.report(key.name, rule, &item);
                next = self
                    .after_blanks(item.span.end + 1)
                    .min(self.text.len() - 1);
            }
            return Some(next);
        }
        let value = self.value(key, separator, start)?;
        self.report(key.name, rule, &value)
            .then_some(value.span.end)
    }

    /// The strings of an object with a secret's name. Most such are schemas or labels, so most must look the part.
    fn members(&mut self, name: &str, rule: (Kind, Needs), start: usize) -> Option<usize> {
        let length = self.text[start..]
            .iter()
            .take(OBJECT_BYTES)
            .take_while(|&&byte| byte != b'}')
            .count();
        for separator in
            memchr::memchr_iter(b':', &self.text[start..start + length]).map(|at| start + at)
        {
            let key = key_before(self.text, separator).filter(|key| key.is_quoted);
            if let Some((key, value)) = key.zip(self.quoted(self.after_blanks(separator + 1))) {
                let is_doubtful =
                    value.is_doubtful || (rule.0 != Kind::Named && key.name != "value");
                if rule.0 == Kind::Named || !key.name.to_ascii_lowercase().ends_with("id") {
                    self.report(
                        name,
                        rule,
                        &Spelled {
                            is_doubtful,
                            ..value
                        },
                    );
                }
            }
        }
        None
    }

    fn value(&self, key: &Key<'_>, separator: usize, start: usize) -> Option<Spelled> {
        let (text, before) = (self.text, &self.text[..key.start]);
        let bare = |start: usize, ends: &dyn Fn(&u8) -> bool, encoding, is_doubtful| {
            let length = text[start..].iter().take_while(|byte| !ends(byte)).count();
            Some(Spelled {
                span: start..start + length,
                encoding,
                is_doubtful,
            })
        };
        let is_program = matches!(self.syntax, Syntax::Code | Syntax::Markup);
        let is_in_query = before.ends_with(b"?")
            || (before.ends_with(b"&") && !before.ends_with(b"&&"))
            || before.ends_with(b"&amp;");
        match text[separator] {
            b'=' if self.syntax == Syntax::Form => bare(
                separator + 1,
                &|byte| b"&\r\n".contains(byte),
                Some(Encoding::Url),
                false,
            ),
            _ if !is_in_query && matches!(text.get(start), Some(b'"' | b'\'')) => self
                .quoted(start)
                .filter(|_| key.is_quoted || !self.closes_a_label(start)),
            b'=' if !key.is_quoted => {
                let ends: &[u8] = match is_program {
                    true => b"&#\"<>\\;'(),`}",
                    false if is_in_query => b"&#\"<>\\",
                    false => b"&#\"<>\\;",
                };
                let is_in_path = before.ends_with(b";") && !is_in_query;
                let is_doubtful = self.syntax == Syntax::Code || (is_program && !is_in_query);
                bare(
                    separator + 1,
                    &|byte| *byte <= b' ' || ends.contains(byte) || (is_in_path && *byte == b'?'),
                    Some(Encoding::Url),
                    is_doubtful,
                )
            }
            b':' if key.is_quoted => bare(
                start,
                &|byte| !byte.is_ascii_digit() && !b"-.".contains(byte),
                None,
                is_program,
            ),
            // A header, or YAML.
            b':' if self.syntax == Syntax::Plain
                && before
                    .iter()
                    .rfind(|&&byte| byte != b' ')
                    .is_none_or(|&byte| byte == b'\n') =>
            {
                bare(start, &|byte| b"\r\n".contains(byte), None, false)
                    .filter(|_| !text[separator..start].contains(&b'\n'))
            }
            _ => None,
        }
    }

    /// Whether the quote at `at` ends a string, as in `"label": "Password:", …`.
    fn closes_a_label(&self, at: usize) -> bool {
        let head = &self.text[at.saturating_sub(NEARBY_BYTES)..at];
        let opens = |own: usize| {
            head[..own]
                .trim_ascii_end()
                .last()
                .is_none_or(|byte| b":=,[{(+".contains(byte))
        };
        self.text
            .get(at + 1)
            .is_none_or(|byte| byte.is_ascii_whitespace() || b",:;+)]}/>".contains(byte))
            && memchr::memrchr(self.text[at], head).is_some_and(opens)
    }

    /// The inside of the string that opens at `start`. Unless it is an attribute, it ends with its line at the latest.
    fn quoted(&self, start: usize) -> Option<Spelled> {
        let quote = *self.text.get(start).filter(|byte| b"\"'".contains(byte))?;
        let is_attribute = self.syntax == Syntax::Markup && self.text[..start].ends_with(b"=");
        let mut is_escaped = false;
        let inside = self.text[start + 1..].iter().take_while(|&&byte| {
            let goes_on = is_escaped || (byte != quote && (byte != b'\n' || is_attribute));
            is_escaped = !is_escaped && byte == b'\\' && !is_attribute;
            goes_on
        });
        let encoding = Some(if is_attribute {
            Encoding::Html
        } else {
            Encoding::Json
        });
        Some(Spelled {
            span: start + 1..start + 1 + inside.count(),
            encoding,
            is_doubtful: self.syntax == Syntax::Code,
        })
    }

    /// The same, or in markup the word that starts there.
    fn attribute(&self, start: usize) -> Option<Spelled> {
        self.quoted(start).or_else(|| {
            let length = self.text[start..]
                .iter()
                .take_while(|&&byte| byte > b' ' && byte != b'>')
                .count();
            let word = Spelled {
                span: start..start + length,
                encoding: Some(Encoding::Html),
                is_doubtful: false,
            };
            (self.syntax == Syntax::Markup && self.text[..start].ends_with(b"=")).then_some(word)
        })
    }

    /// `<input name=… value=…>`, `<meta name=… content=…>`, `{"name": …, "value": …}`, or a part of a multipart form.
    fn pair(&mut self, key: &Key<'_>, start: usize) -> Option<()> {
        let text = self.text;
        let named = self.attribute(start)?.span;
        let name = str::from_utf8(&text[named.clone()])
            .ok()
            .filter(|name| name.len() <= 64)?;
        let rule = self.names.kind(name, false)?;
        let reach = if self.syntax == Syntax::Markup {
            TAG_BYTES
        } else {
            NEARBY_BYTES
        };
        let (head, tail) = (
            &text[key.start.saturating_sub(reach)..key.start],
            &text[named.end..],
        );
        let tail = &tail[..tail.len().min(NEARBY_BYTES)];
        let value = if head.trim_ascii_end().ends_with(b"form-data;") {
            let start = named.end + memmem::find(tail, b"\r\n\r\n")? + 4;
            let length = memmem::find(&text[start..], b"\r\n--").unwrap_or(text.len() - start);
            Spelled {
                span: start..start + length,
                encoding: None,
                is_doubtful: false,
            }
        } else {
            let first = key.start
                - head
                    .iter()
                    .rev()
                    .take_while(|byte| !b"<{".contains(byte))
                    .count();
            let last = named.end + tail.iter().take_while(|byte| !b">}".contains(byte)).count();
            let is_value = |key: Key<'_>| {
                ["value", "content"]
                    .iter()
                    .any(|own| own.eq_ignore_ascii_case(key.name))
            };
            let mut separators =
                memchr::memchr2_iter(b':', b'=', &text[first..last]).map(|at| first + at);
            match separators.find(|&at| key_before(text, at).is_some_and(is_value)) {
                Some(separator) => self.attribute(self.after_blanks(separator + 1))?,
                None if key.name == "name" => self.text_of(first..last)?,
                None => return None,
            }
        };
        self.report(name, rule, &value).then_some(())
    }

    /// The text of a `textarea` or a `Parameter`, whose start tag has `tag` between its brackets.
    fn text_of(&self, tag: Range<usize>) -> Option<Spelled> {
        let element = self.text[tag.clone()]
            .split(u8::is_ascii_whitespace)
            .next()?
            .to_ascii_lowercase();
        let holds_a_value = [&b"textarea"[..], b"param", b"propert", b"entry"]
            .iter()
            .any(|own| element.starts_with(own));
        let close =
            tag.end + memchr::memchr(b'<', self.text.get(tag.end..).filter(|_| holds_a_value)?)?;
        self.text[close..]
            .starts_with(b"</")
            .then(|| self.content(close))?
    }

    /// `<password>…</password>`, and a SAML assertion with all that is in it.
    fn elements(&mut self) {
        let (text, mut assertion_end) = (self.text, 0);
        for close in memmem::find_iter(text, b"</") {
            let tag = &text[close + 2..];
            let tag = &tag[..tag
                .iter()
                .take(64)
                .take_while(|&&byte| byte != b'>')
                .count()];
            let Some(name) = str::from_utf8(tag)
                .ok()
                .and_then(|tag| tag.rsplit(':').next())
            else {
                continue;
            };
            if name == "Assertion" || name == "EncryptedAssertion" {
                let open = memmem::rfind(&text[assertion_end..close], &[b"<", tag].concat())
                    .map(|at| assertion_end + at);
                let start = open
                    .and_then(|open| Some(open + memchr::memchr(b'>', &text[open..close])? + 1));
                let inside = start.map(|start| Spelled {
                    span: start..close,
                    encoding: None,
                    is_doubtful: false,
                });
                inside.map(|inside| {
                    self.report(name, (Kind::SamlAssertion, Needs::Nothing), &inside)
                });
                assertion_end = close;
            } else if let Some((rule, inside)) = self
                .names
                .kind(name, false)
                .and_then(|rule| Some((rule, self.content(close)?)))
            {
                self.report(name, rule, &inside);
            }
        }
    }

    /// The text of an element that has nothing else in it, and whose end tag starts at `close`.
    fn content(&self, close: usize) -> Option<Spelled> {
        let before = self.text[..close].trim_ascii_end();
        let open = memchr::memrchr(b'<', before)?;
        let (span, encoding) = match before[open..].strip_prefix(b"<![CDATA[") {
            Some(data) => (
                before.len() - data.len()..before.strip_suffix(b"]]>")?.len(),
                None,
            ),
            None if before.get(open + 1) == Some(&b'/') => return None,
            None => (
                self.after_blanks(open + memchr::memchr(b'>', &before[open..])? + 1)..before.len(),
                Some(Encoding::Html),
            ),
        };
        Some(Spelled {
            span,
            encoding,
            is_doubtful: false,
        })
    }

    fn after_blanks(&self, at: usize) -> usize {
        self.text.len()
            - self
                .text
                .get(at..)
                .unwrap_or_default()
                .trim_ascii_start()
                .len()
    }

    /// Says whether the value is a secret.
    fn report(&mut self, name: &str, (kind, needs): (Kind, Needs), spelled: &Spelled) -> bool {
        const SCHEMES: &[&str] = &["Bearer ", "Basic ", "Token "];
        let Some(whole) = self.text.get(spelled.span.clone()) else {
            return false;
        };
        let has_scheme = |scheme: &&&str| {
            whole
                .get(..scheme.len())
                .is_some_and(|own| own.eq_ignore_ascii_case(scheme.as_bytes()))
        };
        let skipped = SCHEMES
            .iter()
            .find(has_scheme)
            .filter(|_| kind != Kind::Password)
            .map_or(0, |scheme| scheme.len());
        let raw = &whole[skipped..];
        let value = spelled
            .encoding
            .map_or(raw.into(), |encoding| unescape(encoding, raw));
        let is_random = || looks_random(&value) && (!spelled.is_doubtful || is_token(&value));
        let is_secret = match needs {
            _ if spelled.is_doubtful && !is_random() => false,
            Needs::Nothing => !is_blank(&value) && (kind == Kind::Named || !is_label(&value)),
            Needs::Digits => value.len() >= 3 && value.iter().all(u8::is_ascii_digit),
            Needs::Random => skipped > 0 || is_random() || is_hex_dump(&value),
            Needs::Context => self.has_context(kind, spelled, &value),
        };
        if is_secret {
            let span = spelled.span.start + skipped..spelled.span.end;
            (self.found)(Suspect {
                span,
                value: &value,
                kind,
                basis: Basis::Name,
                name: Some(name),
            });
        }
        is_secret
    }

    /// `code` and `key` mostly name an error, a country or a row. In a URL or a form they are more often secrets.
    fn has_context(&self, kind: Kind, spelled: &Spelled, value: &[u8]) -> bool {
        let is_near = |word| self.is_near(spelled.span.clone(), word);
        let is_parameter = matches!(spelled.encoding, None | Some(Encoding::Url));
        let is_oauth = kind == Kind::OauthCode
            && (is_near("authorization_code")
                || (is_parameter && is_near("state="))
                || (value.len() >= 20 && is_token(value) && is_near("\"state\"")));
        (is_oauth && value.len() >= 6) || (is_parameter && value.len() >= 16 && looks_random(value))
    }

    fn is_near(&self, Range { start, end }: Range<usize>, word: &str) -> bool {
        let around =
            &self.text[start.saturating_sub(NEARBY_BYTES)..self.text.len().min(end + NEARBY_BYTES)];
        memmem::find(around, word.as_bytes()).is_some()
    }
}

/// As in `"forgotPassword": "Forgot your password?"`.
fn is_label(value: &[u8]) -> bool {
    let mut words = value.split(|byte| !byte.is_ascii_alphabetic());
    value.contains(&b' ')
        && !value.iter().any(u8::is_ascii_digit)
        && words.any(|word| {
            ["password", "token"]
                .iter()
                .any(|own| word.eq_ignore_ascii_case(own.as_bytes()))
        })
}

fn is_blank(value: &[u8]) -> bool {
    ["true", "false", "null", "undefined", "none", "0", "1"]
        .iter()
        .any(|word| value.eq_ignore_ascii_case(word.as_bytes()))
        || value.iter().all(|byte| b"* ".contains(byte))
}

/// Stricter than [`looks_random`], which `auth.step2.label` or `e.token2` would pass.
fn is_token(value: &[u8]) -> bool {
    value.len() >= 12 && value.iter().filter(|byte| byte.is_ascii_digit()).count() >= 3
}

/// As Fiddler spells a TLS session id.
fn is_hex_dump(value: &[u8]) -> bool {
    value.len() >= 23
        && value
            .split(|&byte| byte == b' ')
            .all(|pair| pair.len() == 2 && pair.iter().all(u8::is_ascii_hexdigit))
}
