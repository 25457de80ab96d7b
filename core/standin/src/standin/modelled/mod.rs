//! The engine of the extended rules: it serves a [`Model`], with estimates where that is not sure.

mod catalog;
mod endpoints;
mod exchanges;
mod learning;
mod report;
mod roots;
mod survey;

use core::mem;

use afterwire_api::Rules;
use afterwire_api::value::{Json, Name};
use afterwire_base::limits::{CATALOG_BYTES, STATE_DOCUMENT_BYTES};
use afterwire_base::prelude::*;
use afterwire_base::{arguments, json};
use afterwire_model::{ClientMemory, Nesting, Reach, Store, Verdict};
pub(super) use exchanges::telling_request_headers;
use learning::Learned;
pub use report::Study;
use report::Tools;
pub(super) use survey::Survey;

use super::application::Request;
use super::engine::{Attempt, Computed, Conclusion, Engine, EngineState};
use super::estimate::estimated;
use super::itinerary::Itinerary;
use super::planned::document::Fault;
use super::recordings::Recordings;
use super::refusal::Refusal;
use super::request_line::{Purpose, RequestLine};
use super::visits::Visits;
use super::{Answer, Description, GapEndpoint, Incoming, Offer, Provenance, portable};

pub(super) struct Modelled {
    survey: Survey,
    learned: Learned,
    /// Whether answers come from the state, and not only from recordings.
    has_state: bool,
    /// What is too large for it to have state, if anything is.
    excess: Option<String>,
    /// By tool.
    is_read_only: Vec<bool>,
    store: Store,
    /// How long the state document was when the store was last replaced.
    base_bytes: usize,
    initial_bytes: usize,
    /// What the last attempt may have changed.
    pending: Option<Reach>,
    /// Why the last attempt was not sure.
    cause: Option<Refusal>,
    initial_memory: ClientMemory,
}

/// What a session has of its own, while another is served.
struct ParkedState {
    store: Store,
    base_bytes: usize,
    memory: ClientMemory,
}

impl Modelled {
    pub fn learn(
        visits: &mut Visits<'_, '_>,
        survey: Survey,
        recordings: &Recordings,
        replay_only: bool,
    ) -> Result<Self> {
        let tool_count = survey.catalog.tools.all.len();
        // Each is followed by a comma or a bracket, and one bracket comes first.
        let offer_bytes =
            |tool| json::serialize(&portable::listed(survey.catalog.offer(tool, true))).len() + 1;
        let has_large_catalog = 1 + (0..tool_count).map(offer_bytes).sum::<usize>() > CATALOG_BYTES;
        let learned = match has_large_catalog {
            true => learning::learn_nothing(visits, &survey)?,
            false => learning::learn(visits, &survey, recordings, replay_only)?,
        };

        let initial_bytes = learned.model.document_bytes(learned.model.initial());
        let excess = match replay_only {
            false if has_large_catalog => Some(("its tools", CATALOG_BYTES)),
            false if initial_bytes > STATE_DOCUMENT_BYTES => {
                Some(("its state", STATE_DOCUMENT_BYTES))
            }
            _ => None,
        };
        let tools = Tools::new(&survey, &learned);
        let is_read_only = |tool| matches!(tools.purpose(tool), Purpose::Read | Purpose::Query);
        Ok(Self {
            is_read_only: (0..tool_count).map(is_read_only).collect(),
            has_state: !replay_only && excess.is_none(),
            excess: excess.map(|(what, limit)| {
                format!(
                    "Only recordings are served, since {what} would take more than {limit} bytes."
                )
            }),
            store: learned.model.initial().clone(),
            base_bytes: initial_bytes,
            initial_bytes,
            pending: None,
            cause: None,
            initial_memory: learned.model.client_memory(),
            survey,
            learned,
        })
    }

    /// The indexes of the tools that are offered. Without state, those are the reads.
    fn offered(&self) -> impl Iterator<Item = usize> {
        (0..self.is_read_only.len()).filter(|&tool| self.has_state || self.is_read_only[tool])
    }

    /// Whether a request is of an endpoint that the model was not given.
    fn is_skipped(&self, line: &RequestLine, is_unknown_to_model: bool) -> bool {
        let skipped = &self.learned.skipped;
        if skipped.is_empty() {
            return false;
        }
        // The operations of a GraphQL endpoint share their path, and only some may have been left out.
        let endpoints = self.survey.endpoints.taking(line);
        let count = endpoints
            .iter()
            .filter(|endpoint| skipped.contains(*endpoint))
            .count();
        count > 0 && (count == endpoints.len() || is_unknown_to_model)
    }

    fn is_full(&self) -> bool {
        let growth = self.store.growth();
        growth > 0 && self.base_bytes as i64 + growth > STATE_DOCUMENT_BYTES as i64
    }
}

fn refused(reason: &'static str, message: &str) -> Computed {
    Computed::Refused {
        refusal: Refusal::new(reason, message),
        nearest: None,
    }
}

impl Engine for Modelled {
    fn attempt(&mut self, request: &Request) -> Attempt {
        self.store.begin();
        self.pending = None;
        if !self.has_state {
            let result = refused(
                "recorded-only",
                "only recordings are served, and none is of this request",
            );
            return Attempt {
                result,
                affected_roots: None,
            };
        }
        let outcome = self
            .learned
            .model
            .serve(&exchanges::request(&request.incoming), &mut self.store);
        let is_unknown = outcome
            .answer
            .as_ref()
            .is_err_and(|refusal| refusal.reason == "unknown-route");
        let result = match outcome.answer {
            _ if self.is_skipped(&request.line, is_unknown) => {
                let message =
                    "this endpoint has no state, since the capture is too large to learn all of it";
                refused("recorded-only", message)
            }
            _ if self.is_full() => refused(
                "state-full",
                &format!("the state would be larger than {STATE_DOCUMENT_BYTES} bytes"),
            ),
            Ok(Verdict::Sure {
                response,
                has_made_up_values,
            }) => Computed::Sure {
                answer: exchanges::answer(response),
                yields_to_recording: has_made_up_values,
            },
            Ok(Verdict::Estimate {
                response,
                doubts,
                cause,
            }) => Computed::Estimate {
                answer: estimated(exchanges::answer(response), &doubts),
                cause: cause.into(),
                is_binding: outcome
                    .changes
                    .as_ref()
                    .is_some_and(|changes| changes.is_understood),
            },
            Ok(Verdict::Malformed(response)) => Computed::Sure {
                answer: Answer {
                    source: Some(Provenance::Refused),
                    ..exchanges::answer(response)
                },
                yields_to_recording: true,
            },
            Err(cause) => Computed::Refused {
                refusal: cause.into(),
                nearest: outcome.nearest,
            },
        };
        let affected_roots = outcome
            .changes
            .as_ref()
            .map(|changes| roots::affected_roots(&request.line, None, Some(changes)));
        self.pending = outcome.changes;
        self.cause = match &result {
            Computed::Sure { .. } => None,
            Computed::Estimate { cause, .. } => Some(cause.clone()),
            Computed::Refused { refusal, .. } => Some(refusal.clone()),
        };
        Attempt {
            result,
            affected_roots,
        }
    }

    fn conclude(&mut self, _: &Request, conclusion: Conclusion) {
        match conclusion {
            Conclusion::Kept => self.store.commit(),
            Conclusion::Undone | Conclusion::Unfollowed => self.store.roll_back(),
        }
        if let Some(changes) = self
            .pending
            .take()
            .filter(|_| conclusion == Conclusion::Unfollowed)
        {
            self.learned.model.lose_track(&changes, &mut self.store);
        }
    }

    fn itinerary(&self, recordings: &Recordings) -> Itinerary {
        let reaches = self.learned.model.recorded_reaches();
        roots::itinerary(recordings, &self.survey, &reaches, self.has_state)
    }

    fn describe(&self, description: &mut Description) {
        let former_tools = self.survey.catalog.former_tools(&self.survey.endpoints);
        description.unlisted_tools = former_tools.keys().map(Name::to_string).collect();
        description.entities = self.learned.model.row_count();
        description.warnings.extend(self.survey.aimless_warning());
        description.warnings.extend(self.excess.clone());
        if self.has_state {
            description.coverage = Some(Tools::new(&self.survey, &self.learned).coverage());
            description.warnings.extend(learning::warning(
                &self.learned.skipped,
                &self.survey.endpoints,
            ));
        }
    }

    fn offers(&self) -> Vec<Offer> {
        let offer = |tool| self.survey.catalog.offer(tool, self.is_read_only[tool]);
        self.offered().map(offer).collect()
    }

    fn tool_request(&self, name: &str, arguments: &str) -> Result<Incoming, String> {
        let catalog = &self.survey.catalog;
        let arguments: Json = serde_json::from_str(arguments).unwrap_or_default();
        if let Some(tool) = self
            .offered()
            .find(|&tool| *catalog.tools.all[tool].name == *name)
        {
            return catalog.request(tool, &arguments);
        }
        let former_tools = catalog.former_tools(&self.survey.endpoints);
        let (tool, parts) = former_tools.get(name).ok_or("there is no such tool")?;
        catalog.former_request(tool, parts, &arguments)
    }

    fn take_cause(&mut self) -> Option<Refusal> {
        self.cause.take()
    }

    fn endpoints_taking(&self, line: &RequestLine) -> Vec<GapEndpoint> {
        let tools = &self.survey.catalog.tools;
        let describe = |index: usize| GapEndpoint {
            tool: tools.all[index].name.to_string(),
            path_template: tools.all[index].path_template.clone(),
            operation: tools.all[index].operation.as_deref().map(str::to_owned),
        };
        tools.taking(line).into_iter().map(describe).collect()
    }

    fn initial_state(&self) -> EngineState {
        Box::new(ParkedState {
            store: self.learned.model.initial().clone(),
            base_bytes: self.initial_bytes,
            memory: self.initial_memory.clone(),
        })
    }

    fn swap_state(&mut self, other: &mut EngineState) {
        let other: &mut ParkedState = other.downcast_mut().expect("it came from this engine");
        mem::swap(&mut self.store, &mut other.store);
        mem::swap(&mut self.base_bytes, &mut other.base_bytes);
        self.learned.model.swap_client_memory(&mut other.memory);
    }

    fn export(&self) -> String {
        let document = self.learned.model.export(&self.store, Nesting::Inline);
        if document.len() <= STATE_DOCUMENT_BYTES {
            return document;
        }
        drop(document);
        self.learned.model.export(&self.store, Nesting::Flat)
    }

    fn load(&mut self, document: &[u8]) -> Result<Vec<Name>, Fault> {
        let fault = |status, pointer, reason| Fault {
            status,
            pointer,
            reason,
        };
        if !self.has_state {
            return Err(Fault::replay_only());
        }
        if document.len() > STATE_DOCUMENT_BYTES {
            return Err(fault(
                413,
                String::new(),
                format!("is larger than {STATE_DOCUMENT_BYTES} bytes"),
            ));
        }
        let (text, ..) = encoding_rs::UTF_8.decode(document);
        let value = serde_json::from_str(&text)
            .map_err(|error| fault(400, String::new(), format!("is not JSON: {error}")))?;
        let model = &self.learned.model;
        self.store = model
            .load(&value)
            .map_err(|error| fault(400, error.pointer, error.reason))?;
        self.base_bytes = model.document_bytes(&self.store);

        let (reach, paths) = model.difference(&self.store);
        let as_write = |path: &String| {
            RequestLine::new("PUT", path, "", Rules::Extended, &mut |text| text.into())
        };
        Ok(paths
            .iter()
            .flat_map(|path| roots::affected_roots(&as_write(path), None, Some(&reach)))
            .collect())
    }

    fn checkpoint(&self) -> String {
        json::serialize(&(&self.store, self.base_bytes))
    }

    fn restore(&mut self, checkpoint: &str) -> Result<()> {
        (self.store, self.base_bytes) = arguments::parse("checkpoint", checkpoint)?;
        // Many sessions fit into memory only while they share what they have not changed.
        self.store.share_with(self.learned.model.initial());
        Ok(())
    }
}
