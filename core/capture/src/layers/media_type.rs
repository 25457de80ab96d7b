//! Media types, by HTTP's syntax for tokens and quoted strings.

use afterwire_base::prelude::*;

/// A `Content-Type`, taken apart as far as it is well formed.
#[derive(Debug, Clone, Default)]
pub struct MediaType {
    /// `type/subtype` in lower case.
    pub essence: String,
    parameters: Vec<(String, String)>,
    /// Whether all of it could be read.
    pub is_well_formed: bool,
}

impl MediaType {
    /// Reads a header's value.
    pub fn parse(text: &str) -> Self {
        let (essence, mut rest) = text.split_at(text.find(';').unwrap_or(text.len()));
        let mut parsed = Self {
            essence: essence.trim_ascii().to_ascii_lowercase(),
            ..Self::default()
        };
        while let Some(after) = rest
            .trim_ascii_start()
            .strip_prefix(';')
            .map(str::trim_ascii_start)
        {
            match parameter(after) {
                Some((name, value, after)) => {
                    parsed.parameters.push((name.to_ascii_lowercase(), value));
                    rest = after;
                }
                // HTTP allows an empty parameter.
                None if after.is_empty() || after.starts_with(';') => rest = after,
                None => break,
            }
        }
        Self {
            is_well_formed: rest.trim_ascii().is_empty(),
            ..parsed
        }
    }

    /// The essence of a header's value, if that is two tokens around a slash. The parameters do not matter.
    pub fn valid_essence(text: &str) -> Option<String> {
        let essence = text.split(';').next()?.trim_ascii();
        let (_, rest) = token(token(essence)?.1.strip_prefix('/')?)?;
        rest.is_empty().then(|| essence.to_ascii_lowercase())
    }

    /// Each value of the parameter with that lower-case name.
    pub fn values(&self, name: &str) -> impl Iterator<Item = &str> {
        self.parameters
            .iter()
            .filter(move |(own, _)| own == name)
            .map(|(_, value)| value.as_str())
    }

    /// The first of [`MediaType::values`].
    pub fn parameter(&self, name: &str) -> Option<&str> {
        self.values(name).next()
    }

    /// Whether the subtype is `syntax`, or ends in `+syntax`.
    pub fn has_syntax(&self, syntax: &str) -> bool {
        self.essence
            .strip_suffix(syntax)
            .is_some_and(|before| before.ends_with(['/', '+']))
    }
}

/// `name=value` at the start of `text`, and what follows it.
fn parameter(text: &str) -> Option<(&str, String, &str)> {
    let (name, rest) = token(text)?;
    let rest = rest.strip_prefix('=')?;
    let Some(quoted) = rest.strip_prefix('"') else {
        return token(rest).map(|(value, rest)| (name, value.to_owned(), rest));
    };
    let (mut value, mut characters) = (String::new(), quoted.chars());
    loop {
        match characters.next()? {
            '"' => return Some((name, value, characters.as_str())),
            '\\' => value.push(characters.next()?),
            control if control.is_ascii_control() && control != '\t' => return None,
            character => value.push(character),
        }
    }
}

pub fn is_token(text: &str) -> bool {
    token(text).is_some_and(|(_, rest)| rest.is_empty())
}

fn token(text: &str) -> Option<(&str, &str)> {
    let end = text.find(|c: char| !c.is_ascii_alphanumeric() && !"!#$%&'*+-.^_`|~".contains(c));
    Some(text.split_at(end.unwrap_or(text.len()))).filter(|(token, _)| !token.is_empty())
}
