//! Works out where a value starts and ends, from the bytes around it.
//!
//! An offset goes in, and a [`Candidate`] comes out. Whether that is a secret is not decided here.

use core::ops::Range;

use memchr::memmem;

use crate::search::{Encoding, Key, Syntax};

/// How far from a name or a value its surroundings are looked at.
pub(super) const NEARBY_BYTES: usize = 512;

/// The text that is being searched.
#[derive(Clone, Copy)]
pub(super) struct Text<'t> {
    pub bytes: &'t [u8],
    pub syntax: Syntax,
}

/// A value that may be a secret.
pub(super) struct Candidate {
    /// Where it is in the text, without any quotes.
    pub span: Range<usize>,
    /// The escapes that it may have there.
    pub escapes: Option<Encoding>,
    /// Whether it may be code or a label that only looks like a value, as in `token = next_token`.
    pub is_doubtful: bool,
}

impl Candidate {
    /// A value that has no escapes.
    pub fn verbatim(span: Range<usize>) -> Self {
        Self {
            span,
            escapes: None,
            is_doubtful: false,
        }
    }

    /// A value with the escapes of `encoding`.
    fn escaped(span: Range<usize>, encoding: Encoding) -> Self {
        Self {
            span,
            escapes: Some(encoding),
            is_doubtful: false,
        }
    }
}

impl Text<'_> {
    /// The value that is assigned to `key` by the `:` or `=` at `separator`.
    ///
    /// `value_start` is the first byte after the separator that is not whitespace.
    pub fn assigned_value(
        self,
        key: &Key<'_>,
        separator: usize,
        value_start: usize,
    ) -> Option<Candidate> {
        let before_key = &self.bytes[..key.start];
        let is_equals_sign = self.bytes[separator] == b'=';
        if is_equals_sign && self.syntax == Syntax::Form {
            return Some(self.form_value(separator + 1));
        }

        // In `<a href="?token=">` the quote ends the URL, and opens no string.
        let has_quote = matches!(self.bytes.get(value_start), Some(b'"' | b'\''));
        if has_quote && !ends_with_query_delimiter(before_key) {
            if !key.is_quoted && self.is_closing_quote(value_start) {
                return None;
            }
            return self.quoted_string(value_start);
        }

        match (is_equals_sign, key.is_quoted) {
            (true, false) => Some(self.parameter_value(before_key, separator + 1)),
            (true, true) => None,
            (false, true) => Some(self.json_number(value_start)),
            (false, false) => self.line_value(before_key, separator, value_start),
        }
    }

    /// The value at `start` in a form, such as `password=x&next=y`.
    fn form_value(self, start: usize) -> Candidate {
        let span = self.span_until(start, &|byte| b"&\r\n".contains(&byte));
        Candidate::escaped(span, Encoding::Url)
    }

    /// The unquoted value at `start` of a `key=value` that may be in a query, a path, a cookie or a script.
    fn parameter_value(self, before_key: &[u8], start: usize) -> Candidate {
        let is_in_query = ends_with_query_delimiter(before_key);
        // As in `/cart;jsessionid=x?item=7`.
        let is_in_path = before_key.ends_with(b";") && !is_in_query;
        let terminators: &[u8] = if self.may_have_code() {
            b"&#\"<>\\;'(),`}"
        } else if is_in_query {
            b"&#\"<>\\"
        } else {
            b"&#\"<>\\;"
        };
        let is_end =
            |byte: u8| byte <= b' ' || terminators.contains(&byte) || (is_in_path && byte == b'?');
        Candidate {
            span: self.span_until(start, &is_end),
            escapes: Some(Encoding::Url),
            is_doubtful: self.syntax == Syntax::Code
                || (self.syntax == Syntax::Markup && !is_in_query),
        }
    }

    /// The number at `start`, as in `"pin": 1234`. It is empty if something else is there.
    fn json_number(self, start: usize) -> Candidate {
        let is_end = |byte: u8| !matches!(byte, b'0'..=b'9' | b'-' | b'.');
        Candidate {
            span: self.span_until(start, &is_end),
            escapes: None,
            is_doubtful: self.may_have_code(),
        }
    }

    /// The rest of a line of plain text that starts with the key, as a header or YAML does: `password: x`.
    fn line_value(
        self,
        before_key: &[u8],
        separator: usize,
        value_start: usize,
    ) -> Option<Candidate> {
        if self.syntax != Syntax::Plain {
            return None;
        }
        let before_indent = before_key.iter().rfind(|&&byte| byte != b' ');
        let key_starts_line = matches!(before_indent, None | Some(b'\n'));
        if !key_starts_line || self.bytes[separator..value_start].contains(&b'\n') {
            return None;
        }
        let span = self.span_until(value_start, &|byte| b"\r\n".contains(&byte));
        Some(Candidate::verbatim(span))
    }

    /// Whether the quote at `quote` ends a string, as the one after the last colon of `"label": "Password:", …` does.
    fn is_closing_quote(self, quote: usize) -> bool {
        const BEFORE_STRING: &[u8] = b":=,[{(+";
        const AFTER_STRING: &[u8] = b",:;+)]}/>";

        let may_end_string = match self.bytes.get(quote + 1) {
            Some(next) => next.is_ascii_whitespace() || AFTER_STRING.contains(next),
            None => true,
        };
        if !may_end_string {
            return false;
        }
        // The previous quote of its kind must stand where a string can start.
        let preceding = &self.bytes[quote.saturating_sub(NEARBY_BYTES)..quote];
        let Some(previous_quote) = memchr::memrchr(self.bytes[quote], preceding) else {
            return false;
        };
        let before_string = preceding[..previous_quote].trim_ascii_end().last();
        before_string.is_none_or(|byte| BEFORE_STRING.contains(byte))
    }

    /// The inside of the string whose opening quote is at `start`, if there is one.
    ///
    /// An attribute in markup can span lines and has no backslash escapes. Any other string ends with its line at the
    /// latest.
    pub fn quoted_string(self, start: usize) -> Option<Candidate> {
        let quote = *self.bytes.get(start)?;
        if !matches!(quote, b'"' | b'\'') {
            return None;
        }
        let is_attribute = self.is_attribute_value(start);
        let mut end = start + 1;
        let mut is_escaped = false;
        for &byte in &self.bytes[start + 1..] {
            let is_end = byte == quote || (byte == b'\n' && !is_attribute);
            if is_end && !is_escaped {
                break;
            }
            is_escaped = !is_escaped && byte == b'\\' && !is_attribute;
            end += 1;
        }
        let escapes = if is_attribute {
            Encoding::Html
        } else {
            Encoding::Json
        };
        Some(Candidate {
            span: start + 1..end,
            escapes: Some(escapes),
            is_doubtful: self.syntax == Syntax::Code,
        })
    }

    /// The quoted string at `start`, or an attribute's value without quotes, as in `<input name=password>`.
    pub fn string_or_attribute(self, start: usize) -> Option<Candidate> {
        if let Some(string) = self.quoted_string(start) {
            return Some(string);
        }
        if !self.is_attribute_value(start) {
            return None;
        }
        let span = self.span_until(start, &|byte| byte <= b' ' || byte == b'>');
        Some(Candidate::escaped(span, Encoding::Html))
    }

    /// Whether `start` is right after a `=` in markup.
    fn is_attribute_value(self, start: usize) -> bool {
        self.syntax == Syntax::Markup && self.bytes[..start].ends_with(b"=")
    }

    /// The trimmed text or the CDATA before the end tag at `end_tag`. `None` if a child's end tag comes between.
    pub fn element_text(self, end_tag: usize) -> Option<Candidate> {
        let preceding = self.bytes[..end_tag].trim_ascii_end();
        let previous_tag = memchr::memrchr(b'<', preceding)?;
        let from_previous_tag = &preceding[previous_tag..];

        if let Some(data) = from_previous_tag.strip_prefix(b"<![CDATA[") {
            let start = preceding.len() - data.len();
            let end = preceding.strip_suffix(b"]]>")?.len();
            return Some(Candidate::verbatim(start..end));
        }
        if from_previous_tag.starts_with(b"</") {
            return None;
        }
        let after_tag = previous_tag + memchr::memchr(b'>', from_previous_tag)? + 1;
        let span = self.skip_whitespace(after_tag)..preceding.len();
        Some(Candidate::escaped(span, Encoding::Html))
    }

    /// All that is between the last start tag called `name` in the range `searched`, and the end of that range.
    pub fn inner_markup(self, name: &str, searched: Range<usize>) -> Option<Candidate> {
        let Range { start, end } = searched;
        let opening = [b"<", name.as_bytes()].concat();
        let start_tag = start + memmem::rfind(&self.bytes[start..end], &opening)?;
        let after_tag = start_tag + memchr::memchr(b'>', &self.bytes[start_tag..end])? + 1;
        Some(Candidate::verbatim(after_tag..end))
    }

    /// Whether `word` is within [`NEARBY_BYTES`] of `span`.
    pub fn has_nearby(self, span: &Range<usize>, word: &str) -> bool {
        let start = span.start.saturating_sub(NEARBY_BYTES);
        let end = self.bytes.len().min(span.end + NEARBY_BYTES);
        memmem::find(&self.bytes[start..end], word.as_bytes()).is_some()
    }

    /// The offset of the first byte from `start` on that is not whitespace, or else the length of the text.
    pub fn skip_whitespace(self, start: usize) -> usize {
        let rest = self.bytes.get(start..).unwrap_or_default();
        self.bytes.len() - rest.trim_ascii_start().len()
    }

    /// From `start` up to the first byte for which `is_end` holds, or else to the end of the text.
    fn span_until(self, start: usize, is_end: &dyn Fn(u8) -> bool) -> Range<usize> {
        let rest = &self.bytes[start..];
        let length = rest.iter().take_while(|&&byte| !is_end(byte)).count();
        start..start + length
    }

    /// Whether the text is a script, or markup that may have one in it.
    fn may_have_code(self) -> bool {
        matches!(self.syntax, Syntax::Code | Syntax::Markup)
    }
}

/// Whether a key after `text` is a parameter of a URL's query. `&&` is a script's operator.
fn ends_with_query_delimiter(text: &[u8]) -> bool {
    text.ends_with(b"?")
        || (text.ends_with(b"&") && !text.ends_with(b"&&"))
        || text.ends_with(b"&amp;")
}
