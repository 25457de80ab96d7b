//! Media types, by HTTP's syntax for tokens and quoted strings.
//!
//! A header's value goes in, and its essence and parameters come out. Parsing never fails: it keeps
//! what came before a fault.

use afterwire_base::prelude::*;

/// What a token may have besides ASCII letters and digits (RFC 9110, section 5.6.2).
const TOKEN_PUNCTUATION: &str = "!#$%&'*+-.^_`|~";

/// A `Content-Type`, taken apart as far as it is well formed.
#[derive(Debug, Clone, Default)]
pub struct MediaType {
    /// `type/subtype` in lower case.
    pub essence: String,
    /// Each name in lower case, with its value unquoted.
    parameters: Vec<(String, String)>,
    /// Whether all the parameters could be read.
    pub is_well_formed: bool,
}

impl MediaType {
    /// Reads a header's value, such as `text/html; charset="utf-8"`.
    pub fn parse(text: &str) -> Self {
        let essence_end = text.find(';').unwrap_or(text.len());
        let (essence, mut rest) = text.split_at(essence_end);

        let mut parameters = Vec::new();
        while let Some(after_semicolon) = rest.trim_ascii_start().strip_prefix(';') {
            let next = after_semicolon.trim_ascii_start();
            if let Some((parameter, after_parameter)) = split_parameter(next) {
                parameters.push(parameter);
                rest = after_parameter;
            } else if next.is_empty() || next.starts_with(';') {
                // HTTP allows an empty parameter.
                rest = next;
            } else {
                break;
            }
        }

        Self {
            essence: essence.trim_ascii().to_ascii_lowercase(),
            parameters,
            is_well_formed: rest.trim_ascii().is_empty(),
        }
    }

    /// The essence of a header's value in lower case, if it is two tokens around a slash. The
    /// parameters do not matter.
    pub fn valid_essence(text: &str) -> Option<String> {
        let essence = text.split(';').next()?.trim_ascii();
        let (_, after_type) = split_token(essence)?;
        let subtype = after_type.strip_prefix('/')?;
        is_token(subtype).then(|| essence.to_ascii_lowercase())
    }

    /// Each value of the parameter with that lower-case name.
    pub fn values(&self, name: &str) -> impl Iterator<Item = &str> {
        self.parameters
            .iter()
            .filter(move |(parameter_name, _)| parameter_name == name)
            .map(|(_, value)| value.as_str())
    }

    /// The first value of the parameter with that lower-case name.
    pub fn parameter(&self, name: &str) -> Option<&str> {
        self.values(name).next()
    }

    /// Whether the subtype is `syntax`, or ends in `+syntax`. Both `application/json` and
    /// `application/problem+json` have the syntax `json`.
    pub fn has_syntax(&self, syntax: &str) -> bool {
        self.essence
            .strip_suffix(syntax)
            .is_some_and(|before| before.ends_with(['/', '+']))
    }

    /// Whether it says that the body is text: `text/*`, JSON, XML, a script or a URL-encoded form.
    pub(crate) fn is_text(&self) -> bool {
        const ENDINGS: &[&str] = &["json", "xml", "script", "urlencoded"];
        self.essence.starts_with("text/")
            || ENDINGS.iter().any(|ending| self.essence.ends_with(ending))
    }
}

/// Whether all of `text` is one HTTP token, as a method or a header's name must be.
pub fn is_token(text: &str) -> bool {
    split_token(text).is_some_and(|(_, rest)| rest.is_empty())
}

/// The token at the start of `text`, and what follows it.
fn split_token(text: &str) -> Option<(&str, &str)> {
    let ends_token = |character: char| {
        !character.is_ascii_alphanumeric() && !TOKEN_PUNCTUATION.contains(character)
    };
    let length = text.find(ends_token).unwrap_or(text.len());
    (length > 0).then(|| text.split_at(length))
}

/// The `name=value` at the start of `text`, with its name in lower case, and what follows it.
fn split_parameter(text: &str) -> Option<((String, String), &str)> {
    let (name, after_name) = split_token(text)?;
    let after_equals = after_name.strip_prefix('=')?;
    let (value, rest) = match after_equals.strip_prefix('"') {
        Some(after_quote) => split_quoted(after_quote)?,
        None => {
            let (token, rest) = split_token(after_equals)?;
            (token.to_owned(), rest)
        }
    };
    Some(((name.to_ascii_lowercase(), value), rest))
}

/// Reads a quoted string from after its opening quote. Returns it with its escapes undone, and what
/// follows its closing quote.
fn split_quoted(after_quote: &str) -> Option<(String, &str)> {
    let mut value = String::new();
    let mut characters = after_quote.chars();
    loop {
        match characters.next()? {
            '"' => return Some((value, characters.as_str())),
            '\\' => value.push(characters.next()?),
            control if control.is_ascii_control() && control != '\t' => return None,
            character => value.push(character),
        }
    }
}
