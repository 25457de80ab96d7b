//! Finds the fields of a page into which a person types a secret: HTML or a script goes in, and [`PasswordField`]s come out.

use afterwire_base::prelude::*;
use afterwire_capture::exchange::UrlParts;
use memchr::memmem;

use crate::search::Encoding;
use crate::search::encodings::unescape;
use crate::secrets::runs::{is_word_byte, run_end, run_start};
use crate::secrets::values::is_any_of;

/// What `autocomplete` says of a secret's field, whose `type` is `text` while it shows what was typed.
const SECRET_AUTOCOMPLETES: &[&str] = &["current-password", "new-password", "one-time-code"];

/// The attributes that name a field: HTML's, those of Angular and Vue, and last its `id`.
const NAMING_ATTRIBUTES: &[&str] = &["name", "formControlName", "v-model", "ng-model", "id"];

/// How much of a tag is read.
const LONGEST_TAG: usize = 4 << 10;

/// An `<input type="password">`, or the like.
pub(super) struct PasswordField {
    /// The first of its [`NAMING_ATTRIBUTES`].
    pub name: String,
    /// Where its form is sent. Once resolved, this is a path.
    pub action: String,
    /// Whether its form is sent with `GET`.
    pub is_in_query: bool,
    /// Whether nothing has been posted under its name since the page was seen. A script may post it anywhere.
    pub is_awaited: bool,
    /// Where it was last posted, which is where a second attempt goes.
    pub posted_to: Option<String>,
}

impl PasswordField {
    /// Makes the action a path, given that of the page: `check?x=1` in `/a/login` becomes `/a/check`.
    pub fn resolve_action(&mut self, page_path: &str) {
        let action = self.action.split(['?', '#']).next().unwrap_or_default();
        self.action = if action.is_empty() {
            page_path.to_owned()
        } else if let Some(url) = UrlParts::parse(action).filter(|_| action.contains("://")) {
            url.path.to_owned()
        } else if action.starts_with('/') {
            action.to_owned()
        } else {
            let folder = page_path.rsplit_once('/').map_or("", |(folder, _)| folder);
            format!("{folder}/{}", action.trim_start_matches("./"))
        };
    }

    /// Whether it is posted as `name`. A script posts `user[word]` and `form.word` as the member `word`.
    pub fn is_called(&self, name: &str) -> bool {
        let innermost = self.name.trim_end_matches(']').rsplit(['[', '.']).next();
        !name.is_empty() && (self.name == name || innermost == Some(name))
    }

    /// Whether its form is sent to `path`.
    pub fn is_sent_to(&self, path: &str) -> bool {
        self.action.trim_end_matches('/') == path.trim_end_matches('/')
            || self.posted_to.as_deref() == Some(path)
    }
}

/// The password fields of a page, with their actions as written.
pub(super) fn password_fields(html: &[u8]) -> Vec<PasswordField> {
    let mut fields = Vec::new();
    let mut form = None;
    for bracket in memchr::memchr_iter(b'<', html) {
        let tag = &html[bracket + 1..html.len().min(bracket + LONGEST_TAG)];
        if let Some(attributes) = after_name(tag, "form") {
            form = Some(attributes);
        } else if after_name(tag, "/form").is_some() {
            form = None;
        } else if let Some(input) = after_name(tag, "input") {
            fields.extend(password_field(input, form));
        }
    }
    fields
}

/// The password fields that a script or JSON draws: `{type:"password",name:"x"}`, or a tag inside a string.
pub(super) fn drawn_password_fields(text: &[u8]) -> Vec<PasswordField> {
    const REACH: usize = 256;

    let is_filler = |byte| b" \\\"'".contains(&byte);
    let field_at = |word: usize| {
        let before = &text[..run_start(text, word, REACH, is_filler)];
        if !before.ends_with(b"type:") && !before.ends_with(b"type=") {
            return None;
        }
        let start = run_start(text, word, REACH, |byte| !b"<{}".contains(&byte));
        let nearby = &text[..text.len().min(word + REACH)];
        let members = &text[start..run_end(nearby, word, |byte| !b">{}".contains(&byte))];
        let key = memmem::find_iter(members, b"name").find(|&key| {
            !members[..key].last().copied().is_some_and(is_word_byte)
                && matches!(members.get(key + "name".len()), Some(b':' | b'='))
        })?;
        let name_start = run_end(members, key + "name:".len(), is_filler);
        let name = &members[name_start..run_end(members, name_start, is_word_byte)];
        // In `name:e.id` it is not known.
        matches!(members[name_start - 1], b'"' | b'\'').then(|| PasswordField {
            name: String::from_utf8_lossy(name).into_owned(),
            action: String::new(),
            is_in_query: false,
            is_awaited: true,
            posted_to: None,
        })
    };
    memmem::find_iter(text, b"password")
        .filter_map(field_at)
        .collect()
}

/// What follows the name of `tag`, if that is `name`.
fn after_name<'t>(tag: &'t [u8], name: &str) -> Option<&'t [u8]> {
    let (start, rest) = tag.split_at_checked(name.len())?;
    let is_whole_name = rest
        .first()
        .is_some_and(|&byte| byte <= b' ' || byte == b'>');
    (is_whole_name && start.eq_ignore_ascii_case(name.as_bytes())).then_some(rest)
}

/// The field with the attributes `input`, in the form with the attributes `form`, if it is for a secret.
fn password_field(input: &[u8], form: Option<&[u8]>) -> Option<PasswordField> {
    let has = |name, values| attribute(input, name).is_some_and(|value| is_any_of(value, values));
    if !has("type", &["password"]) && !has("autocomplete", SECRET_AUTOCOMPLETES) {
        return None;
    }
    let as_text = |value| String::from_utf8_lossy(&unescape(Encoding::Html, value)).into_owned();
    let name = NAMING_ATTRIBUTES
        .iter()
        .find_map(|name| attribute(input, name));
    let of_form = |name| attribute(form?, name).or(Some(&[]));
    Some(PasswordField {
        name: as_text(name.filter(|name| !name.is_empty())?),
        action: as_text(of_form("action").unwrap_or_default()),
        is_in_query: of_form("method").is_some_and(|method| !is_any_of(method, &["post"])),
        is_awaited: true,
        posted_to: None,
    })
}

/// The value of the attribute `wanted`, among those that `attributes` starts with.
fn attribute<'t>(attributes: &'t [u8], wanted: &str) -> Option<&'t [u8]> {
    let mut rest = attributes.trim_ascii_start();
    while !matches!(rest.first(), None | Some(b'>' | b'<')) {
        let name_end = run_end(rest, 1, |byte| byte > b' ' && !b"=>".contains(&byte));
        let name = &rest[..name_end];
        rest = rest[name_end..].trim_ascii_start();
        let Some(assigned) = rest.strip_prefix(b"=") else {
            continue;
        };
        let (value, after_value) = split_value(assigned.trim_ascii_start());
        if name.eq_ignore_ascii_case(wanted.as_bytes()) {
            return Some(value);
        }
        rest = after_value.trim_ascii_start();
    }
    None
}

/// The attribute's value that `text` starts with, without any quotes, and what follows it.
fn split_value(text: &[u8]) -> (&[u8], &[u8]) {
    let [quote @ (b'"' | b'\''), inside @ ..] = text else {
        return text.split_at(run_end(text, 0, |byte| byte > b' ' && byte != b'>'));
    };
    let end = run_end(inside, 0, |byte| byte != *quote);
    (&inside[..end], inside.get(end + 1..).unwrap_or_default())
}
