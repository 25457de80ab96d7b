//! Filters that find what a chart or a table names.

/// What `stats` calls a host or a media type that it does not know.
const UNKNOWN: &str = "-";

/// `key:value`, with the value as text whatever is in it.
pub fn term(key: &str, value: &str) -> String {
    let is_plain = value
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || b"-_.+/:".contains(&byte));
    match is_plain && !value.is_empty() && !value.starts_with('/') {
        true => format!("{key}:{value}"),
        false => format!(
            "{key}:\"{}\"",
            value.replace('\\', r"\\").replace('"', "\\\"")
        ),
    }
}

pub fn host(name: &str) -> String {
    if name == UNKNOWN {
        "-domain:*".to_owned()
    } else {
        term("domain", name)
    }
}

pub fn media_type(name: &str) -> String {
    if name == UNKNOWN {
        format!("-{}", term("mime", "/"))
    } else {
        term("mime", name)
    }
}

fn escaped(text: &str) -> String {
    let escape = |character| match character {
        '.' | '+' | '*' | '?' | '(' | ')' | '|' | '$' | '{' | '}' => format!("[{character}]"),
        '[' | ']' | '^' | '\\' => format!(r"\{character}"),
        _ => character.to_string(),
    };
    text.chars().map(escape).collect()
}

/// The calls to a host and a path, in which each `{name}` stands for the pattern `parameter`.
pub fn route(method: &str, place: &str, parameter: &str, operation: Option<&str>) -> String {
    let literals = place
        .split('{')
        .map(|part| escaped(part.split_once('}').map_or(part, |(_, rest)| rest)));
    let pattern = format!(
        r"^\w+://{}/?([?#;]|$)",
        literals.collect::<Vec<_>>().join(parameter)
    );
    let place = if place == UNKNOWN {
        host(place)
    } else {
        term("regexp", &pattern)
    };
    let operation =
        operation.map(|name| format!(" ({} or {})", term("request-body", name), term("url", name)));
    format!(
        "{} {place}{}",
        term("method", method),
        operation.unwrap_or_default()
    )
}

/// The calls to an endpoint as `stats` names it. Nearly all that it takes for an id has a digit.
pub fn endpoint(name: &str) -> String {
    let mut parts = name.splitn(3, ' ');
    route(
        parts.next().unwrap_or_default(),
        parts.next().unwrap_or_default(),
        "[^/]*[0-9][^/]*",
        parts.next(),
    )
}

/// The calls with a method and a URL, as `stats` names them.
pub fn request(name: &str) -> String {
    let (method, url) = name.split_once(' ').unwrap_or_default();
    format!(
        "{} {}",
        term("method", method),
        term("regexp", &format!("^{}$", escaped(url)))
    )
}

pub fn ordinals(ordinals: &[u64]) -> String {
    let mut ordinals = ordinals.to_vec();
    ordinals.sort_unstable();
    let runs = ordinals.chunk_by(|a, b| a + 1 == *b).map(|run| match run {
        [first, .., last] => format!("{first}..{last}"),
        _ => run[0].to_string(),
    });
    if ordinals.is_empty() {
        "-ordinal:>=0".to_owned()
    } else {
        format!("ordinal:{}", runs.collect::<Vec<_>>().join(","))
    }
}

/// The `cited` records if they are all `count` that there are.
pub fn cited(cited: &[u64], count: u64) -> Option<String> {
    (cited.len() as u64 == count).then(|| ordinals(cited))
}
