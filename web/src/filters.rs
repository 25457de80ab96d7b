//! Writes the filters that take a person from a bar or a row to its records in the table.
//!
//! Names from the core's results go in, and filter text comes out. A captured value is quoted, so
//! it is never read as filter syntax.

/// What `stats` calls a host or a media type that it does not know.
const UNKNOWN: &str = "-";

/// The punctuation that a value may have without quotes.
const BARE_PUNCTUATION: &[u8] = b"-_.+/:";

/// Matches a path segment that `stats` takes for an id. Nearly all of those have a digit.
const ID_SEGMENT: &str = "[^/]*[0-9][^/]*";

/// `key:value`, with the value in quotes unless it is a plain word.
pub(crate) fn term(key: &str, value: &str) -> String {
    let is_bare = |byte: u8| byte.is_ascii_alphanumeric() || BARE_PUNCTUATION.contains(&byte);
    // A bare value that starts with a slash would be read as a regular expression.
    if value.bytes().all(is_bare) && !value.is_empty() && !value.starts_with('/') {
        return format!("{key}:{value}");
    }
    let mut escaped = String::new();
    for character in value.chars() {
        if matches!(character, '\\' | '"') {
            escaped.extend(['\\', character]);
        } else if afterwire_base::wording::is_control(character) {
            // The filter's box would otherwise obey it.
            escaped.extend(character.escape_unicode());
        } else {
            escaped.push(character);
        }
    }
    format!("{key}:\"{escaped}\"")
}

/// The calls to a host, as `stats` names it.
pub(crate) fn host(name: &str) -> String {
    if name == UNKNOWN {
        "-domain:*".to_owned()
    } else {
        term("domain", name)
    }
}

/// The calls whose response has a media type, as `stats` names it.
pub(crate) fn media_type(name: &str) -> String {
    if name == UNKNOWN {
        // Every known type has a slash.
        format!("-{}", term("mime", "/"))
    } else {
        term("mime", name)
    }
}

/// The calls that have one method and one path template.
pub(crate) struct Route<'a> {
    pub method: &'a str,
    /// The host and the path, as in `shop.example/books/{id}`.
    pub template: &'a str,
    /// The regular expression that each `{name}` in the template stands for.
    pub parameter_pattern: &'a str,
    /// The operation, where the path does not name it.
    pub operation: Option<&'a str>,
}

impl Route<'_> {
    /// The filter that admits those calls.
    pub(crate) fn filter(&self) -> String {
        let method_term = term("method", self.method);
        let url_term = if self.template == UNKNOWN {
            host(UNKNOWN)
        } else {
            term("regexp", &self.url_pattern())
        };
        format!("{method_term} {url_term}{}", operation_term(self.operation))
    }

    /// Matches the template under any scheme, with or without a last slash and a query.
    fn url_pattern(&self) -> String {
        let mut literals = Vec::new();
        for part in self.template.split('{') {
            let literal = match part.split_once('}') {
                Some((_parameter_name, literal)) => literal,
                None => part,
            };
            literals.push(escape_regex(literal));
        }
        let host_and_path = literals.join(self.parameter_pattern);
        format!(r"^\w+://{host_and_path}/?([?#;]|$)")
    }
}

/// The calls to an endpoint as `stats` names it: a method, a template and perhaps an operation,
/// with spaces between.
pub(crate) fn endpoint(name: &str) -> String {
    let mut parts = name.splitn(3, ' ');
    let method = parts.next().unwrap_or_default();
    let template = parts.next().unwrap_or_default();
    let operation = parts.next();
    let route = Route {
        method,
        template,
        parameter_pattern: ID_SEGMENT,
        operation,
    };
    route.filter()
}

/// A space and the term for an operation, if there is one.
fn operation_term(operation: Option<&str>) -> String {
    match operation {
        Some(name) => format!(" {}", term("operation", name)),
        None => String::new(),
    }
}

/// The calls with exactly one method, URL and perhaps operation, given as in
/// `GET https://shop.example/me`.
pub(crate) fn request(name: &str) -> String {
    let mut parts = name.splitn(3, ' ');
    let method_term = term("method", parts.next().unwrap_or_default());
    let url_pattern = format!("^{}$", escape_regex(parts.next().unwrap_or_default()));
    let url_term = term("regexp", &url_pattern);
    format!("{method_term} {url_term}{}", operation_term(parts.next()))
}

/// A regular expression that matches `text` literally.
fn escape_regex(text: &str) -> String {
    let escape = |character| match character {
        // `[.]` and not `\.`, whose backslash the quotes of a term would double.
        '.' | '+' | '*' | '?' | '(' | ')' | '|' | '$' | '{' | '}' => format!("[{character}]"),
        '[' | ']' | '^' | '\\' => format!(r"\{character}"),
        _ => character.to_string(),
    };
    text.chars().map(escape).collect()
}

/// Exactly these records: `[7, 1, 2, 3]` gives `ordinal:1..3,7`.
pub(crate) fn ordinals(ordinals: &[u64]) -> String {
    if ordinals.is_empty() {
        // Admits nothing.
        return "-ordinal:>=0".to_owned();
    }
    let mut sorted = ordinals.to_vec();
    sorted.sort_unstable();

    let mut runs = Vec::new();
    for run in sorted.chunk_by(|ordinal, next| ordinal + 1 == *next) {
        runs.push(match run {
            [first, .., last] => format!("{first}..{last}"),
            _ => run[0].to_string(),
        });
    }
    format!("ordinal:{}", runs.join(","))
}

/// Exactly the `cited` records, unless they are only the first few of `total`.
pub(crate) fn ordinals_if_complete(cited: &[u64], total: u64) -> Option<String> {
    let is_complete = cited.len() as u64 == total;
    is_complete.then(|| ordinals(cited))
}
