//! Finds secrets by the name beside them.
//!
//! One text goes in, and a [`Suspect`] comes out for each secret that is written in one of these ways:
//!
//! | Form | Example |
//! | --- | --- |
//! | An assignment | `password=x`, `"password": "x"` |
//! | A list or an object | `"tokens": ["x", "y"]`, `"password": {"value": "x"}` |
//! | A name and a value side by side | `<input name="password" value="x">` |
//! | Arguments, or a list of two | `setItem("token", "x")`, `["auth", "x"]` |
//! | An element | `<password>x</password>` |
//!
//! The text is never parsed as a document, so a body that is cut short or has the wrong media type is searched too.

mod labels;
mod pairs;
mod text;
mod verdict;

use afterwire_base::prelude::*;
use memchr::memmem;
use percent_encoding::percent_decode_str;

use self::text::{Candidate, Text};
use super::names::{Names, Needs, Rule};
use super::{Basis, Kind, Suspect};
use crate::search::encodings::unescape;
use crate::search::{Encoding, Key, Syntax, key_before};

/// Keys whose value may be the name of another value, as in `{"name": "password", "value": "x"}`.
const NAMING_KEYS: &[&str] = &["name", "Name", "key", "Key", "type", "id"];

/// The private members of a JSON Web Key.
const JWK_SECRETS: &[&str] = &["d", "k", "p", "q", "dp", "dq", "qi"];

/// Longer than this, a name is taken for data.
const LONGEST_NAME: usize = 64;

/// How much is searched of an object that has a secret's name.
const OBJECT_BYTES: usize = 8 << 10;

/// A search of one text for values that have a secret's name.
pub(super) struct Assignments<'s, 't> {
    names: &'s Names,
    text: Text<'t>,
    /// Whether the client sent the text. It sends passwords, and is sent labels.
    is_sent: bool,
    on_secret: &'s mut dyn FnMut(Suspect<'_>),
}

impl<'s, 't> Assignments<'s, 't> {
    /// A search of `bytes` that passes each secret to `on_secret`.
    pub fn new(
        names: &'s Names,
        bytes: &'t [u8],
        syntax: Syntax,
        is_sent: bool,
        on_secret: &'s mut dyn FnMut(Suspect<'_>),
    ) -> Self {
        Self {
            names,
            text: Text { bytes, syntax },
            is_sent,
            on_secret,
        }
    }

    /// Checks the whole text as the value of `name`, which stands outside it, as a header's name does.
    pub fn check_as_value_of(&mut self, name: &str) {
        let name = percent_decode_str(name).decode_utf8_lossy();
        if let Some(rule) = self.names.rule_for(&name) {
            let whole_text = Candidate::verbatim(0..self.text.bytes.len());
            self.report_if_secret(&name, rule, &whole_text);
        }
    }

    /// Checks every name inside the text.
    pub fn search(&mut self) {
        let Text { bytes, syntax } = self.text;
        // A `:` or a `=` inside a secret is part of it, and starts no further assignment.
        let mut resume_at = 0;
        for separator in memchr::memchr2_iter(b':', b'=', bytes) {
            // Such as `=>`, `==` or `::`.
            let is_operator = syntax == Syntax::Code
                && matches!(bytes.get(separator + 1), Some(b'>' | b'=' | b':'));
            if separator < resume_at || is_operator {
                continue;
            }
            if let Some(key) = key_before(bytes, separator)
                && let Some(end) = self.check_assignment(&key, separator)
            {
                resume_at = end;
            }
        }
        self.check_arguments();
        if syntax != Syntax::Code {
            self.check_elements();
        }
    }

    /// Checks the value after `key` and the `:` or `=` at `separator`.
    ///
    /// Returns where that value ends, if it was a secret or a list of them and need not be searched further.
    fn check_assignment(&mut self, key: &Key<'_>, separator: usize) -> Option<usize> {
        let value_start = self.text.skip_whitespace(separator + 1);
        // JSON Patch has `{"op": "replace", "path": "/password", "value": "x"}`.
        let is_patch =
            key.name == "path" && self.text.has_nearby(&(separator..separator), "\"op\"");
        if NAMING_KEYS.contains(&key.name) || is_patch {
            self.check_pair(key, value_start);
        }
        if self.is_jwk_secret(key, value_start) {
            let rule = Rule {
                kind: Kind::PrivateKey,
                needs: Needs::RandomValue,
            };
            let candidate = self.text.quoted_string(value_start)?;
            self.report_if_secret(key.name, rule, &candidate);
        }

        let name = unescaped_name(self.text.bytes, key);
        let first_byte = self.text.bytes.get(value_start);
        let rule = match first_byte {
            Some(b'[' | b'{') => self.names.rule_for_collection(&name)?,
            _ => self.names.rule_for(&name)?,
        };
        match first_byte {
            Some(b'[') => Some(self.check_list(&name, rule, value_start)),
            // The members of `"tickets": {…}` are those of a ticket, or of a page of them.
            Some(b'{') if rule.needs == Needs::Context => None,
            Some(b'{') if key.is_quoted => {
                self.check_object(&name, rule, value_start);
                // Its members have names of their own, which are still to be checked.
                None
            }
            _ => {
                let candidate = self.text.assigned_value(key, separator, value_start)?;
                let is_secret = self.report_if_secret(&name, rule, &candidate);
                is_secret.then_some(candidate.span.end)
            }
        }
    }

    /// Whether `key` is a private member of a JSON Web Key, which is known by a member `kty` nearby.
    fn is_jwk_secret(&self, key: &Key<'_>, value_start: usize) -> bool {
        JWK_SECRETS.contains(&key.name)
            && key.is_quoted
            && self.text.has_nearby(&(value_start..value_start), "\"kty\"")
    }

    /// Checks the strings at the start of the list that opens at `bracket`. Returns where they end.
    fn check_list(&mut self, name: &str, rule: Rule, bracket: usize) -> usize {
        let text = self.text;
        let last_byte = text.bytes.len() - 1;
        let mut delimiter = bracket;
        while matches!(text.bytes[delimiter], b'[' | b',') {
            let item_start = text.skip_whitespace(delimiter + 1);
            let Some(item) = text.quoted_string(item_start) else {
                break;
            };
            self.report_if_secret(name, rule, &item);
            let after_quote = item.span.end + 1;
            delimiter = text.skip_whitespace(after_quote).min(last_byte);
        }
        delimiter
    }

    /// Checks the string members of the object that opens at `brace`, up to the first `}`.
    ///
    /// Most objects with a secret's name are schemas or labels, such as `"password": {"type": "string"}`. So ids are
    /// skipped, and members other than `value` and a one-time `code` must look like tokens,
    /// unless the user named the object.
    fn check_object(&mut self, name: &str, rule: Rule, brace: usize) {
        let text = self.text;
        let rest = &text.bytes[brace..];
        let searched = &rest[..rest.len().min(OBJECT_BYTES)];
        let length = memchr::memchr(b'}', searched).unwrap_or(searched.len());

        for offset in memchr::memchr_iter(b':', &searched[..length]) {
            let separator = brace + offset;
            let Some(key) = key_before(text.bytes, separator).filter(|key| key.is_quoted) else {
                continue;
            };
            let value_start = text.skip_whitespace(separator + 1);
            let Some(mut candidate) = text.quoted_string(value_start) else {
                continue;
            };
            if rule.kind != Kind::Named {
                if key.name.to_ascii_lowercase().ends_with("id") {
                    continue;
                }
                let is_code = key.name == "code" && rule.kind == Kind::Password;
                candidate.is_doubtful |= key.name != "value" && !is_code;
            }
            self.report_if_secret(name, rule, &candidate);
        }
    }

    /// If `key` is assigned a secret's name, as in `<input name="password" value="x">`, checks the value beside it.
    fn check_pair(&mut self, key: &Key<'_>, name_start: usize) {
        let text = self.text;
        let Some(Candidate { span, .. }) = text.string_or_attribute(name_start) else {
            return;
        };
        if span.len() <= LONGEST_NAME
            && let Ok(name) = str::from_utf8(&text.bytes[span.clone()])
            && let Some(rule) = self.names.rule_for(name)
            && let Some(candidate) = pairs::paired_value(text, key, span.end)
        {
            self.report_if_secret(name, rule, &candidate);
        }
    }

    /// Checks the second of two strings after a `(` or a `[`, if the first is a secret's name.
    fn check_arguments(&mut self) {
        for bracket in memchr::memchr2_iter(b'(', b'[', self.text.bytes) {
            if let Some((name, mut candidate)) = pairs::two_strings(self.text, bracket + 1)
                && let Some(rule) = self.names.rule_for(name)
            {
                // `["password", "email"]` is a list of names.
                candidate.is_doubtful = true;
                self.report_if_secret(name, rule, &candidate);
            }
        }
    }

    /// Checks each element by its end tag: `<password>x</password>`, and a SAML assertion with all that is in it.
    fn check_elements(&mut self) {
        const ASSERTION: Rule = Rule {
            kind: Kind::SamlAssertion,
            needs: Needs::AnyValue,
        };

        let text = self.text;
        let mut previous_assertion_end = 0;
        for end_tag in memmem::find_iter(text.bytes, b"</") {
            let Some(full_name) = end_tag_name(text.bytes, end_tag) else {
                continue;
            };
            // Without a namespace, such as `saml:`.
            let name = full_name.rsplit(':').next().unwrap_or(full_name);
            if name == "Assertion" || name == "EncryptedAssertion" {
                let searched = previous_assertion_end..end_tag;
                if let Some(candidate) = text.inner_markup(full_name, searched) {
                    self.report_if_secret(name, ASSERTION, &candidate);
                }
                previous_assertion_end = end_tag;
            } else if let Some(rule) = self.names.rule_for(name)
                && let Some(candidate) = text.element_text(end_tag)
            {
                self.report_if_secret(name, rule, &candidate);
            }
        }
    }

    /// Reports `candidate` if it looks as `rule` requires, and returns whether it did.
    ///
    /// A scheme such as `Bearer ` is not reported with it, so that it stays in the text.
    fn report_if_secret(&mut self, name: &str, rule: Rule, candidate: &Candidate) -> bool {
        // The span of a blank element ends before it starts.
        let Some(written) = self.text.bytes.get(candidate.span.clone()) else {
            return false;
        };
        let scheme_length = verdict::scheme_length(written, rule.kind);
        let escaped = &written[scheme_length..];
        let value = match candidate.escapes {
            Some(encoding) => unescape(encoding, escaped),
            None => escaped.into(),
        };
        let case = verdict::Case {
            text: self.text,
            candidate,
            value: &value,
            has_scheme: scheme_length > 0,
            name,
            is_sent: self.is_sent,
        };
        if !case.satisfies(rule) {
            return false;
        }
        (self.on_secret)(Suspect {
            span: candidate.span.start + scheme_length..candidate.span.end,
            value: &value,
            kind: rule.kind,
            basis: Basis::Name,
            name: Some(name),
        });
        true
    }
}

/// The name of `key` without escapes: those of a URL, or those of JSON, as in `"contrase\u00f1a"`.
fn unescaped_name<'t>(bytes: &'t [u8], key: &Key<'t>) -> Cow<'t, str> {
    // A key is read backwards, and ends at the backslash of its last escape.
    if !(key.is_quoted && bytes[key.start] == b'\\') {
        let decoded = percent_decode_str(key.name);
        // An old page sends its form in Latin-1.
        let as_latin_1 = |_| decoded.clone().map(char::from).collect();
        return decoded.clone().decode_utf8().unwrap_or_else(as_latin_1);
    }
    let end = key.start + 1 + key.name.len();
    let preceding = &bytes[end.saturating_sub(2 * LONGEST_NAME)..end];
    let start = memchr::memrchr(b'"', preceding).map_or(0, |quote| quote + 1);
    let name = unescape(Encoding::Json, &preceding[start..]);
    String::from_utf8_lossy(&name).into_owned().into()
}

/// The name in the end tag whose `</` is at `end_tag`, cut to [`LONGEST_NAME`] bytes.
fn end_tag_name(bytes: &[u8], end_tag: usize) -> Option<&str> {
    let rest = &bytes[end_tag + "</".len()..];
    let length = rest
        .iter()
        .take(LONGEST_NAME)
        .take_while(|&&byte| byte != b'>')
        .count();
    str::from_utf8(&rest[..length]).ok()
}
