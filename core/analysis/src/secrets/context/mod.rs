//! Finds secrets by what the capture does with them, whatever they are called.
//!
//! Each text of a record goes into a [`Call`] during the first pass. The secrets that it shows are entered in the
//! ledger, and a [`Mark`] says where each was, so that the second pass finds even one that is too plain to search for.
//!
//! | Module | Knows |
//! | --- | --- |
//! | `pages` | The password fields of recorded pages |
//! | `sign_in` | The calls that start a session, and which of their fields are secret |
//! | `issued` | The values that a server gave, and the headers that send one back |
//! | `cookies` | The parts of a compound cookie |
//! | `fields` | How to list what a body posts |

mod cookies;
mod fields;
mod issued;
mod pages;
mod sign_in;

use alloc::collections::BTreeMap;
use core::ops::Range;

use afterwire_base::prelude::*;
use afterwire_base::tree::{Credential, pointer};
use afterwire_capture::exchange::{Exchange, Side, UrlParts};
use afterwire_capture::redaction::Record;

pub(super) use self::cookies::learn_cookie_parts;
use self::fields::Field;
pub(super) use self::fields::syntax_at;
use self::issued::Issued;
use self::pages::PasswordField;
use self::sign_in::{Certainty, Signs};
use super::Kind;
use super::detector::Occurrence;
use super::ledger::{Id, Ledger};
use super::names::Names;
use super::placeholders::is_already_redacted;
use crate::search::encodings::Hit;
use crate::search::places::TextLocation;
use crate::search::{Place, Syntax};

/// A longer text is no form that a person filled in, and no answer to one.
const LONGEST_BODY: usize = 256 << 10;

/// How many bytes of posted forms are kept, in case their page comes later in the capture.
const KEPT_FORM_BYTES: usize = 1 << 20;

/// How many of a client's messages are read. One that signs in is among the first.
const FIRST_MESSAGES: usize = 8;

/// How many different password fields are remembered. The oldest make room for new ones.
const MOST_PASSWORD_FIELDS: usize = 256;

/// A field or a header of one record whose value is a secret by its context.
pub(super) struct Mark {
    side: Side,
    name: String,
    pub id: Id,
    pub kind: Kind,
}

/// What the records so far have shown.
#[derive(Default)]
pub(super) struct Context {
    password_fields: Vec<PasswordField>,
    issued: Issued,
    kept_forms: Vec<KeptForm>,
    kept_form_bytes: usize,
    marks: BTreeMap<u64, Vec<Mark>>,
}

/// A form that was posted to `path`.
struct KeptForm {
    ordinal: u64,
    path: String,
    body: Bodies,
}

/// What is noted of one record while its texts go by.
#[derive(Default)]
pub(super) struct Call {
    posted: Bodies,
    /// The producer's list of a form's fields, which may be all that it recorded of the body.
    listed_fields: Vec<Field>,
    /// The first messages that the client sent.
    messages: Bodies,
    /// The answer, if it is JSON and something was posted.
    answered: Bodies,
    password_fields: Vec<PasswordField>,
    /// The request's headers that send back what a server issued.
    returned: Vec<Field>,
    signs: Signs,
}

/// The pieces of a body, which are taken apart only if there is a reason to.
#[derive(Default)]
struct Bodies(Vec<(Vec<u8>, Syntax)>);

impl Bodies {
    fn add(&mut self, text: &[u8], syntax: Syntax) {
        if self.byte_count() + text.len() <= LONGEST_BODY && syntax != Syntax::Binary {
            self.0.push((text.to_vec(), syntax));
        }
    }

    fn byte_count(&self) -> usize {
        self.0.iter().map(|(text, _)| text.len()).sum()
    }

    fn fields(&self) -> Vec<Field> {
        let pieces = self.0.iter();
        pieces
            .flat_map(|(text, syntax)| fields::list(text, *syntax))
            .collect()
    }
}

impl Call {
    fn has_posted(&self) -> bool {
        !self.posted.0.is_empty() || !self.listed_fields.is_empty()
    }

    fn posted_fields(&mut self) -> Vec<Field> {
        if self.posted.0.is_empty() {
            core::mem::take(&mut self.listed_fields)
        } else {
            self.posted.fields()
        }
    }

    /// Notes the names of the cookies in `text`, which is a header or one cookie's value.
    fn note_cookies(&mut self, side: Side, text: &[u8], location: &TextLocation<'_>) {
        let mark = location.redaction;
        if let Some(Credential::CookieNames(names)) = mark.and_then(|mark| mark.credential) {
            self.signs.note_cookies(side, names.as_bytes());
        }
        let Some(name) = location.name else {
            return;
        };
        let is_header = ["cookie", "set-cookie"]
            .iter()
            .any(|header| name.eq_ignore_ascii_case(header));
        let cookies = if is_header { text } else { name.as_bytes() };
        self.signs.note_cookies(side, cookies);
    }
}

impl Context {
    /// Notes one text of `call`, in which the rules have found `hits`. The request's texts must come first.
    pub fn note_text(
        &mut self,
        call: &mut Call,
        text: &[u8],
        location: &TextLocation<'_>,
        hits: &[Hit<Occurrence>],
    ) {
        let Some(side) = location.side else {
            return;
        };
        // Anything else at a body's place is about it, such as its media type.
        let is_content = matches!(location.pointer, pointer::Place::Root(_));
        match (side, location.place, location.name) {
            (_, Place::Cookie, _) => call.note_cookies(side, text, location),
            (Side::Request, Place::Header, Some(name)) => {
                call.signs.note_request_header(name);
                if hits.is_empty() {
                    call.returned.extend(self.issued.returned_in(name, text));
                }
            }
            (Side::Request, Place::Body, Some(name)) => {
                call.listed_fields.push(Field::listed(name, text));
            }
            (Side::Request, Place::Body, None) if is_content => {
                call.posted.add(text, syntax_at(text, location));
            }
            (Side::Request, Place::Message, _) if call.messages.0.len() < FIRST_MESSAGES => {
                call.messages.add(text, location.syntax);
            }
            (Side::Response, Place::Header | Place::Body | Place::Message, _) => {
                self.issued.note(text, location.syntax);
                if matches!(location.syntax, Syntax::Code | Syntax::Json)
                    && location.place == Place::Body
                {
                    call.password_fields
                        .extend(pages::drawn_password_fields(text));
                }
                if location.syntax == Syntax::Markup {
                    call.password_fields.extend(pages::password_fields(text));
                } else if call.has_posted() {
                    call.signs.note_answer(hits);
                    if location.syntax == Syntax::Json && location.place == Place::Body {
                        call.answered.add(text, Syntax::Json);
                    }
                }
            }
            _ => {}
        }
    }

    /// Learns the secrets of `call`, once all texts of its `record` have been noted.
    pub fn end_call(
        &mut self,
        mut call: Call,
        record: &Record<'_>,
        names: &Names,
        ledger: &mut Ledger,
    ) {
        let mut marker = Marker::new(names, ledger);
        for header in &call.returned {
            marker.mark(Side::Request, header, Kind::Token);
        }

        for (text, syntax) in &call.messages.0 {
            let fields = fields::list(text, *syntax);
            let certainty = sign_in::is_sign_in_message(&fields).then_some(Certainty::Stated);
            self.mark_fields(&fields, None, certainty, false, &mut marker);
        }

        let has_query_form = self.password_fields.iter().any(|field| field.is_in_query);
        if call.has_posted() || !call.password_fields.is_empty() || has_query_form {
            let url = Exchange::of(record).and_then(|exchange| exchange.url);
            let url = url.as_deref().unwrap_or_default();
            let path = UrlParts::parse(url).map_or("", |parts| parts.path);

            // A sign-in that fails is answered with its form, so this page counts for this call too.
            self.add_password_fields(core::mem::take(&mut call.password_fields), path);
            self.mark_query(url, path, &mut marker);
            if call.has_posted() {
                self.mark_posted(&mut call, path, &mut marker);
                self.keep_form(record.ordinal, path, call.posted);
            }
        }
        if !marker.marks.is_empty() {
            self.marks.insert(record.ordinal, marker.marks);
        }
    }

    /// Ends the first pass: learns the passwords that were posted before their page was recorded.
    pub fn end_first_pass(&mut self, names: &Names, ledger: &mut Ledger) {
        for form in core::mem::take(&mut self.kept_forms) {
            let targeting = self.password_fields.iter();
            let inputs = Vec::from_iter(targeting.filter(|input| input.is_sent_to(&form.path)));
            if inputs.is_empty() {
                continue;
            }
            let mut marker = Marker::new(names, ledger);
            for field in form.body.fields() {
                if inputs.iter().any(|input| input.is_called(&field.name)) {
                    marker.mark_typed(&field);
                }
            }
            let marks = self.marks.entry(form.ordinal).or_default();
            marks.extend(marker.marks);
        }
    }

    /// The marks of the record with that ordinal.
    pub fn marks_of(&self, ordinal: Option<u64>) -> &[Mark] {
        let marks = ordinal.and_then(|ordinal| self.marks.get(&ordinal));
        marks.map_or(&[], Vec::as_slice)
    }

    fn add_password_fields(&mut self, inputs: Vec<PasswordField>, page_path: &str) {
        for mut input in inputs {
            input.resolve_action(page_path);
            self.password_fields
                .retain(|known| known.name != input.name || known.action != input.action);
            if self.password_fields.len() == MOST_PASSWORD_FIELDS {
                self.password_fields.remove(0);
            }
            self.password_fields.push(input);
        }
    }

    /// Marks the passwords of a form that is sent as a query.
    fn mark_query(&self, url: &str, path: &str, marker: &mut Marker<'_>) {
        for input in &self.password_fields {
            if !input.is_in_query || !input.is_sent_to(path) {
                continue;
            }
            for field in fields::list_query(url.as_bytes()) {
                if field.name == input.name {
                    marker.mark_typed(&field);
                }
            }
        }
    }

    /// Marks the secrets that `call` posted to `path` and, if it starts a session, those that it was answered with.
    fn mark_posted(&mut self, call: &mut Call, path: &str, marker: &mut Marker<'_>) {
        let names = marker.names;
        let certainty = call.signs.certainty(path, names);
        let pieces = call.posted.0.iter();
        let variables =
            Vec::from_iter(pieces.flat_map(|(text, _)| sign_in::secret_variables(text, names)));
        let may_fill = |input: &PasswordField| input.is_awaited || input.is_sent_to(path);
        if certainty.is_none() && variables.is_empty() && !self.password_fields.iter().any(may_fill)
        {
            return;
        }

        let posted = call.posted_fields();
        let mut has_password = false;
        for field in &posted {
            if let Some(&(_, kind)) = variables.iter().find(|(name, _)| *name == field.name) {
                has_password |= kind == Kind::Password;
                marker.mark(Side::Request, field, kind);
            }
        }
        self.mark_fields(&posted, Some(path), certainty, has_password, marker);
        if certainty.is_none() {
            return;
        }
        for field in call.answered.fields() {
            if sign_in::is_unnamed_token(&field) {
                marker.mark(Side::Response, &field, Kind::Token);
            }
        }
    }

    /// Marks those of the `posted` fields that were typed into a password field, and the secrets of a sign-in.
    ///
    /// A message has no `path`. `has_password` says that one of the fields is known to be a password.
    fn mark_fields(
        &mut self,
        posted: &[Field],
        path: Option<&str>,
        certainty: Option<Certainty>,
        mut has_password: bool,
        marker: &mut Marker<'_>,
    ) {
        for field in posted {
            for input in &mut self.password_fields {
                let is_its_form = path.is_some_and(|path| input.is_sent_to(path));
                let may_fill = input.is_awaited || is_its_form || certainty.is_some();
                if may_fill && input.is_called(&field.name) {
                    input.is_awaited = false;
                    input.posted_to = path.map(str::to_owned);
                    has_password = true;
                    marker.mark_typed(field);
                }
            }
        }
        if let Some(certainty) = certainty {
            for (field, kind) in sign_in::posted_secrets(posted, certainty, has_password) {
                marker.mark(Side::Request, field, kind);
            }
        }
    }

    fn keep_form(&mut self, ordinal: u64, path: &str, body: Bodies) {
        // A page's form never posts JSON.
        let is_form = |(_, syntax): &(_, Syntax)| matches!(syntax, Syntax::Form | Syntax::Plain);
        let bytes = self.kept_form_bytes + body.byte_count() + path.len();
        if body.0.iter().any(is_form) && bytes <= KEPT_FORM_BYTES {
            self.kept_form_bytes = bytes;
            self.kept_forms.push(KeptForm {
                ordinal,
                path: path.to_owned(),
                body,
            });
        }
    }
}

/// Enters the secrets of one record in the ledger, and collects their marks.
struct Marker<'m> {
    names: &'m Names,
    ledger: &'m mut Ledger,
    marks: Vec<Mark>,
}

impl<'m> Marker<'m> {
    fn new(names: &'m Names, ledger: &'m mut Ledger) -> Self {
        Self {
            names,
            ledger,
            marks: Vec::new(),
        }
    }

    /// Marks what is a secret by a guess, unless the user has exempted its name.
    fn mark(&mut self, side: Side, field: &Field, kind: Kind) {
        if !self.names.is_exempt(&field.name) {
            self.enter(side, field, kind);
        }
    }

    /// Marks what was typed into a password field, which is no guess.
    fn mark_typed(&mut self, field: &Field) {
        self.enter(Side::Request, field, Kind::Password);
    }

    fn enter(&mut self, side: Side, field: &Field, kind: Kind) {
        /// A word shorter than this, such as `standard`, means something else in other places.
        const RARE_WORD: usize = 12;
        /// Each mark is compared with each field of its record. Further values are still found as repeats.
        const MOST_MARKS: usize = 64;

        let value = &field.value;
        if value.is_empty() || is_already_redacted(value) {
            return;
        }
        let id = if value.len() < RARE_WORD && value.iter().all(u8::is_ascii_lowercase) {
            self.ledger.enter_locally(value, kind)
        } else {
            self.ledger.enter(value, kind)
        };
        if self.marks.len() < MOST_MARKS {
            self.marks.push(Mark {
                side,
                name: field.name.clone(),
                id,
                kind,
            });
        }
    }
}

/// The span and the name of each value in `text` that one of `marks` is about, with that mark.
pub(super) fn find_marked<'m>(
    marks: &'m [Mark],
    ledger: &Ledger,
    text: &[u8],
    location: &TextLocation<'_>,
) -> Vec<(Range<usize>, String, &'m Mark)> {
    let is_on_this_side = |mark: &&Mark| Some(mark.side) == location.side;
    if text.len() > LONGEST_BODY || !marks.iter().any(|mark| is_on_this_side(&mark)) {
        return Vec::new();
    }
    let fields = match (location.place, location.name) {
        (Place::Url, None | Some(":path")) => fields::list_query(text),
        (Place::Header, Some(name)) => issued::words_of_header(name, text),
        (Place::Url | Place::Body, Some(name)) => vec![Field::listed(name, text)],
        (Place::Body | Place::Message, None) => fields::list(text, syntax_at(text, location)),
        _ => Vec::new(),
    };
    let mut found = Vec::new();
    for field in fields {
        let is_about_field =
            |mark: &&Mark| mark.name == field.name && ledger.find(&field.value) == Some(mark.id);
        if let Some(mark) = marks.iter().filter(is_on_this_side).find(is_about_field) {
            found.push((field.span, field.name, mark));
        }
    }
    found
}
