//! Keeps secrets out of a finding's sentences.
//!
//! A server may echo a secret, so captured text is searched for those that the capture has. That comes
//! before the text is shortened, since a part of a secret would no longer be known as one. So [`quote`]
//! only marks the text, and [`Scrubber::clean`] does the rest once all secrets have been learned.

use afterwire_base::prelude::*;
use afterwire_base::wording::cut_at_word;
use afterwire_capture::redaction::{Declared, Gate, Policy, Record, Role};
use afterwire_capture::source::Source;

use super::observed::Observed;
use crate::secrets::{self, Survey, looks_random};

/// Stands before and after captured text in a sentence that has not been cleaned yet.
pub(super) const QUOTE_MARK: char = '\u{2}';

/// How much of a captured text is searched, and how much of it is shown, in bytes.
const LONGEST_SEARCHED: usize = 16 << 10;
const LONGEST_QUOTE: usize = 240;

/// A random word of this length could be a secret, even if nothing says so.
const SHORTEST_TOKEN: usize = 16;

/// How many bytes of records are read again for their secrets, if that was not asked for outright.
const REREAD_BYTES: u64 = 8 << 20;

/// About how many bytes a record has beside its bodies.
const RECORD_BYTES: u64 = 2000;

/// Captured text, for a place in a sentence.
pub fn quote(text: &str) -> String {
    let text = cut_at_word(text, LONGEST_SEARCHED).replace(QUOTE_MARK, "");
    format!("{QUOTE_MARK}{text}{QUOTE_MARK}")
}

/// Chooses the records to learn secrets from: all of a small capture, and of a large one those that
/// sign in or have a new credential, as far as [`REREAD_BYTES`] go.
#[derive(Default)]
pub struct SecretSources {
    total_bytes: u64,
    likely_ordinals: Vec<u64>,
    likely_bytes: u64,
}

impl SecretSources {
    pub fn note(&mut self, call: &Observed<'_>) {
        let sent_bytes = call.request_body().and_then(|body| body.byte_count());
        let bytes = RECORD_BYTES + sent_bytes.unwrap_or(0) + call.row.bytes.unwrap_or(0);
        self.total_bytes += bytes;

        let mut credentials = call.record.credentials().iter();
        let has_new_credential =
            credentials.any(|facts| facts.first_record == Some(call.ordinal()));
        let signs_in = call.method == "POST"
            && (call.is_about_signing_in() || call.url.path.ends_with("token"));
        // New cookies can be many, so they leave half of the room to sign-ins.
        let room = if signs_in {
            REREAD_BYTES / 4
        } else {
            REREAD_BYTES / 8
        };
        if (signs_in || has_new_credential) && self.likely_bytes + bytes <= room {
            self.likely_bytes += bytes;
            self.likely_ordinals.push(call.ordinal());
        }
    }

    /// `None` for all records.
    pub fn ordinals(&self) -> Option<&[u64]> {
        (self.total_bytes > REREAD_BYTES).then_some(&self.likely_ordinals)
    }
}

/// Knows the secrets of each record that it has read.
pub struct Scrubber(Survey);

impl Scrubber {
    pub fn new() -> Self {
        Self(Survey::new(&secrets::Options::default(), &[]))
    }

    /// Gives `visit` the record with that ordinal, or each record, and learns its secrets.
    pub fn read(
        &self,
        source: &mut Source<'_>,
        ordinal: Option<u64>,
        visit: &mut dyn FnMut(&Record<'_>),
    ) -> Result<()> {
        let substitute = |credential: &str, role: Role<'_>| self.0.substitute(credential, role);
        let gate = Gate::new(
            source.world,
            Policy::Substitute(&substitute),
            Declared::default(),
        );
        let gate = gate.with_facts(None).needing_messages(0);
        let mut learn = |record: &Record<'_>| {
            visit(record);
            self.0.learn_record(record)
        };
        match ordinal {
            Some(ordinal) => source.read_through(gate, ordinal, &mut learn),
            None => source.each_through(gate, &mut learn),
        }
    }

    /// Replaces the secrets in `sentences`, and puts each quote into its final form.
    pub fn clean<'s>(self, sentences: impl Iterator<Item = &'s mut String>) {
        self.0.end_first_pass();
        for sentence in sentences {
            let pieces = sentence
                .split(QUOTE_MARK)
                .map(|piece| self.0.scrub_own_text(piece));
            let is_quoted = [false, true].into_iter().cycle();
            let finish = |(piece, is_quoted): (String, bool)| {
                if is_quoted {
                    finish_quote(&piece)
                } else {
                    piece
                }
            };
            *sentence = pieces.zip(is_quoted).map(finish).collect();
        }
    }
}

/// The start of `text` on one line, in quotation marks, with `…` for each word that could be a token.
fn finish_quote(text: &str) -> String {
    let words: Vec<&str> = text.split_whitespace().take(LONGEST_QUOTE).collect();
    let short = cut_at_word(words.join(" ").trim_end_matches('.'), LONGEST_QUOTE);
    let is_separator =
        |character: char| !character.is_ascii_alphanumeric() && !"_-+".contains(character);

    let mut quoted = String::from("“");
    for piece in short.split_inclusive(is_separator) {
        let word = piece.trim_end_matches(is_separator);
        quoted.push_str(if could_be_token(word) { "…" } else { word });
        quoted.push_str(&piece[word.len()..]);
    }
    quoted + "”"
}

fn could_be_token(word: &str) -> bool {
    word.len() >= SHORTEST_TOKEN
        && word.contains(|character: char| character.is_ascii_digit())
        && looks_random(word.as_bytes())
}
