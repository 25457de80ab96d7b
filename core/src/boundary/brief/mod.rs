//! Brief answers for an agent, from a capture that stays open between its questions.
//!
//! A [`Question`] goes in, and one small JSON document comes out, with no Evidence around it. What is
//! null or empty is left out, and its `notes` say what was cut and how to get the rest.
//!
//! Invariant: no answer has a transport credential.

mod abridge;
mod diagnose;
mod record;
mod search;

use afterwire_analysis::filter::Filter;
use afterwire_base::limits;
use afterwire_base::prelude::*;
use afterwire_base::world::World;
use afterwire_capture::redaction::{Gate, Record};
use afterwire_capture::source::Source;
use serde::{Deserialize, Serialize};

pub use self::diagnose::DiagnoseCapture;
pub use self::record::ShowRecord;
pub use self::search::SearchCapture;
use self::search::Searcher;

/// What an agent can ask of a capture. Each holds the arguments of one MCP tool.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Question {
    /// What failed, and why?
    Diagnose(DiagnoseCapture),
    /// Which records match a filter?
    Search(SearchCapture),
    /// What is in this record?
    Show(ShowRecord),
}

impl Question {
    /// The file that it is about.
    pub fn capture_path(&mut self) -> &mut String {
        match self {
            Self::Diagnose(diagnose) => &mut diagnose.capture_path,
            Self::Search(search) => &mut search.capture_path,
            Self::Show(show) => &mut show.capture_path,
        }
    }

    /// Checks all that needs no file.
    pub fn validate(&self) -> Result<()> {
        self.filter()?;
        match self {
            Self::Diagnose(diagnose) => check_limit(diagnose.limit),
            Self::Search(search) => check_limit(search.limit),
            Self::Show(_) => Ok(()),
        }
    }

    /// How to ask the same for a shorter answer, as the start of a sentence.
    pub fn advice_for_less(&self) -> &'static str {
        match self {
            Self::Diagnose(_) | Self::Search(_) => "Give a smaller limit",
            Self::Show(_) => "Give a smaller max_body_bytes",
        }
    }

    fn filter(&self) -> Result<Filter> {
        match self {
            Self::Diagnose(diagnose) => Filter::parse("filter", &diagnose.filter),
            Self::Search(search) => Filter::parse("filter", &search.filter),
            Self::Show(_) => Ok(Filter::default()),
        }
    }
}

/// Refuses a limit of 0, with which paging would never advance.
fn check_limit(limit: u64) -> Result<()> {
    if limit == 0 {
        let remedy = "Give a larger limit, or none.";
        return Err(Error::argument("limit", "must be at least 1", remedy));
    }
    Ok(())
}

/// A capture or an Evidence file, which the first question opens and later ones find open.
///
/// It does not notice if the file changes. Its host must.
pub struct KeptCapture<'w> {
    world: &'w dyn World,
    path: &'w str,
    row_budget_bytes: u64,
    opened: Option<Opened<'w>>,
}

struct Opened<'w> {
    source: Source<'w>,
    searcher: Searcher,
    /// How many messages of a record the source can give.
    needed_messages: usize,
}

impl<'w> KeptCapture<'w> {
    /// Reads nothing yet. If the rows of all records fit in `row_budget_bytes` they are kept, and
    /// most filters then read nothing from the file.
    pub fn new(world: &'w dyn World, path: &'w str, row_budget_bytes: u64) -> Self {
        Self {
            world,
            path,
            row_budget_bytes,
            opened: None,
        }
    }

    /// Gives the answer as JSON text. The question's own `capture_path` is not looked at.
    pub fn ask(&mut self, question: &Question) -> Result<String> {
        // All messages of a long WebSocket may not fit in memory, so they are read only for a filter
        // that searches them. One more than is shown tells that there are more.
        let searched_messages = question.filter()?.needed_messages();
        let needed_messages = searched_messages.max(limits::SHOWN_MESSAGES + 1);
        let is_enough = |opened: &Opened<'_>| opened.needed_messages >= needed_messages;
        let opened = match self.opened.take().filter(is_enough) {
            Some(opened) => opened,
            None => self.open(needed_messages)?,
        };
        let Opened {
            source, searcher, ..
        } = self.opened.insert(opened);

        let answer = match question {
            Question::Diagnose(diagnose) => diagnose.answer(source)?,
            Question::Search(search) => searcher.answer(search, source)?,
            Question::Show(show) => show.answer(source)?,
        };
        Ok(answer.into_json())
    }

    /// Reads the file once, leniently.
    fn open(&self, needed_messages: usize) -> Result<Opened<'w>> {
        let mut searcher = Searcher::new(self.row_budget_bytes);
        let mut keep_row = |record: &Record<'_>| {
            searcher.keep_row(record);
            Ok(())
        };
        let gate = Gate::excluding(self.world).needing_messages(needed_messages);
        let source = Source::open(self.world, self.path, gate, Some(&mut keep_row))?;
        Ok(Opened {
            source,
            searcher,
            needed_messages,
        })
    }
}
