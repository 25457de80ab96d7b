//! Finds what a GraphQL document is called, without parsing it.
//!
//! Every row of a listing may need this, in every build, so it only splits the text into tokens and
//! counts brackets. Whether the document is valid is for the parser to say.

/// What a definition can start with, beside `{`.
const KEYWORDS: &[&str] = &["query", "mutation", "subscription", "fragment"];

/// Whether a text is meant as a document. `red shoes`, `{"match": …}` and `{app="web"}` are not.
pub(super) fn looks_like_document(text: &str) -> bool {
    let mut tokens = outside_parentheses(text);
    match tokens.next() {
        Some("{") => {
            let is_of_selection = |token: &str| is_name(token) || "{}:.@".contains(token);
            let mut tokens = tokens.peekable();
            let has_field = tokens.peek().is_some_and(|&token| token != "}");
            has_field && text.contains('}') && tokens.all(is_of_selection)
        }
        Some(word) => KEYWORDS.contains(&word) && text.contains('{'),
        None => false,
    }
}

/// The name of a document's first operation or, if that has none, of the first thing it selects.
///
/// `query Me { viewer { id } }` gives `Me`, and `{ me: viewer { id } }` gives `viewer`.
pub(super) fn first_name(text: &str) -> Option<&str> {
    let mut tokens = outside_parentheses(text);
    let mut token = tokens.next()?;
    while token == "fragment" {
        skip_definition(&mut tokens)?;
        token = tokens.next()?;
    }
    if token != "{" {
        token = tokens.next()?;
    }
    if is_name(token) {
        return Some(token);
    }
    // Directives may come before the selection.
    while token != "{" {
        token = tokens.next()?;
    }
    let first = tokens.find(|&token| is_name(token) && token != "on")?;
    match tokens.next() {
        Some(":") => tokens.next(),
        _ => Some(first),
    }
}

/// Takes the tokens up to where the outermost braces close.
fn skip_definition<'t>(tokens: &mut impl Iterator<Item = &'t str>) -> Option<()> {
    let mut depth = 0_usize;
    loop {
        match tokens.next()? {
            "{" => depth += 1,
            "}" if depth <= 1 => return Some(()),
            "}" => depth -= 1,
            _ => {}
        }
    }
}

/// The tokens that are not among arguments or the definitions of variables.
fn outside_parentheses(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    let mut depth = 0_usize;
    core::iter::from_fn(move || take_token(&mut rest)).filter(move |&token| {
        match token {
            "(" => depth += 1,
            ")" if depth > 0 => depth -= 1,
            _ => return depth == 0,
        }
        false
    })
}

/// Takes a name, a number, a string or any other one character from the start of `rest`.
fn take_token<'t>(rest: &mut &'t str) -> Option<&'t str> {
    let is_ignored = |character: char| character.is_whitespace() || ",\u{feff}".contains(character);
    let mut text = rest.trim_start_matches(is_ignored);
    while text.starts_with('#') {
        text = text[text.find(['\n', '\r'])?..].trim_start_matches(is_ignored);
    }
    let length = match text.chars().next()? {
        '"' => string_length(text),
        first if is_in_name(first) => {
            let end = text.find(|character| !is_in_name(character));
            end.unwrap_or(text.len())
        }
        other => other.len_utf8(),
    };
    let (token, after) = text.split_at(length);
    *rest = after;
    Some(token)
}

/// The length of the string that `text` starts with, quotes included. An unclosed one takes it all.
fn string_length(text: &str) -> usize {
    let quote = if text.starts_with(r#"""""#) {
        r#"""""#
    } else {
        "\""
    };
    let mut offset = quote.len();
    while let Some(ahead) = text
        .as_bytes()
        .get(offset..)
        .filter(|ahead| !ahead.is_empty())
    {
        if ahead.starts_with(quote.as_bytes()) {
            return offset + quote.len();
        }
        offset += if ahead[0] == b'\\' { 2 } else { 1 };
    }
    text.len()
}

fn is_in_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

fn is_name(token: &str) -> bool {
    token.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
}
