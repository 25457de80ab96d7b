//! Makes a [`Visit`] of exchanges.

use afterwire_api::conventions::{Address, Call, Content, Memory, Request, Response};
use afterwire_api::value::Pool;
use afterwire_api::words::UniqueNames;
use afterwire_base::limits;
use jiff::{SignedDuration, Timestamp};

use super::router::{self, Mask};
use super::routes::Routes;
use super::verbs::{self, Verb};
use super::{Operation, Route, Router, Step, Target, Visit, shaping};
use crate::names;
use crate::prelude::*;

/// About what is kept of an exchange beside its bodies.
const EXCHANGE_BYTES: usize = 1500;
/// By how much two calls may seem to overlap that did not, since recorders round their times and count in setting up.
const ROUNDING: SignedDuration = SignedDuration::from_millis(5);
/// Model providers take no longer name for a tool.
const LONGEST_NAME: usize = 64;

/// One recorded exchange.
pub struct Recorded {
    /// Of its record.
    pub ordinal: u64,
    /// When it began.
    pub started: Option<Timestamp>,
    /// How long it took until its answer began.
    pub waited: SignedDuration,
    /// The name of its endpoint.
    pub tool: Name,
    /// For each segment of its path: `None` if that is a literal, or else what follows the parameter's value.
    pub parameters: Rc<[Option<Name>]>,
    /// What was sent.
    pub request: Request,
    /// What came back.
    pub response: Response,
}

/// Takes the exchanges of one application.
#[derive(Default)]
pub struct Recorder {
    exchanges: Vec<Recorded>,
    memory: Memory,
    pool: Pool,
}

impl Recorder {
    /// Keeps an exchange. Fails once all of them take more memory than a model may.
    pub fn add(&mut self, mut exchange: Recorded) -> Result<()> {
        self.memory.observe(&exchange.request, &exchange.response);
        for body in [&mut exchange.request.body, &mut exchange.response.body] {
            match body {
                Content::Json(value) => *value = self.pool.keep(value),
                Content::Text(text) => *text = self.pool.name(text),
                Content::Empty | Content::Unusable => {}
            }
        }
        for (name, value) in exchange
            .request
            .headers
            .iter_mut()
            .chain(&mut exchange.response.headers)
        {
            (*name, *value) = (self.pool.name(name), self.pool.name(value));
        }
        self.exchanges.push(exchange);
        if self.pool.bytes() + self.exchanges.len() * EXCHANGE_BYTES > limits::MODEL_BYTES {
            let message = format!(
                "the recorded calls take more than {} bytes as values",
                limits::MODEL_BYTES
            );
            return Err(Error::new(
                Code::ResourceConstraint,
                message,
                "Use a part of the capture, which `afterwire export` writes.",
            ));
        }
        Ok(())
    }

    /// `is_in_order` says that the exchanges were added in the order of their requests, whatever their times say.
    pub(crate) fn finish(self, is_in_order: bool) -> Visit {
        let Self {
            mut exchanges,
            memory,
            ..
        } = self;
        let has_times = exchanges.iter().all(|exchange| exchange.started.is_some());
        if has_times && !is_in_order {
            exchanges.sort_by_key(|exchange| exchange.started);
        }
        let last_end = exchanges
            .iter()
            .filter_map(Recorded::end)
            .max()
            .unwrap_or_default();
        let mut visit = Visit {
            steps: Vec::new(),
            operations: Vec::new(),
            router: Router::default(),
            memory,
            end: Timestamp::from_second(last_end.as_second() + 1).unwrap_or(last_end),
        };
        let mut tool_names = UniqueNames::default();
        let mut ends = Vec::new();
        let routes = Routes::find(&exchanges);
        for exchange in &exchanges {
            for (call, response) in visit.memory.read(&exchange.request, &exchange.response) {
                let Some(target) = exchange.target(&call, &routes) else {
                    continue;
                };
                add_step(
                    &mut visit,
                    exchange,
                    target,
                    call,
                    response,
                    &mut tool_names,
                );
                ends.push(exchange.end().filter(|_| has_times));
            }
        }
        mark_concurrent(&mut visit, &ends);
        visit.find_slots();
        for id in 0..visit.operations.len() {
            visit.operations[id].shaping = shaping::find(&visit, id);
        }
        visit
    }
}

impl Recorded {
    fn end(&self) -> Option<Timestamp> {
        self.started?.checked_add(self.waited).ok()
    }

    fn target(&self, call: &Call, routes: &Routes) -> Option<Target> {
        let Address::Route {
            method,
            segments,
            keys,
        } = &call.address
        else {
            return Target::of_call(call);
        };
        let mask: Mask = if keys.is_empty() && self.parameters.len() == segments.len() {
            routes.mask(segments, &self.parameters)
        } else {
            (0..segments.len())
                .map(|index| keys.contains(&index).then(Name::default))
                .collect()
        };
        let route = routes
            .tree_depth(segments)
            .map(|depth| Route::tree(method, &segments[..depth]))
            .or_else(|| Route::new(method, segments, &mask))?;
        Some(Target::Route(Route {
            switch: router::switch(call),
            ..route
        }))
    }
}

fn add_step(
    visit: &mut Visit,
    exchange: &Recorded,
    target: Target,
    mut call: Call,
    response: Response,
    tool_names: &mut UniqueNames,
) {
    let operation = visit.router.add(&target);
    if let Target::Route(route) = &target {
        router::bind(route, &mut call);
    }
    router::spell_out(&mut call);
    if operation == visit.operations.len() {
        let name = match &target {
            Target::Route(_) => exchange.tool.to_string(),
            Target::Procedure { name, .. } => names::words(name).join("_"),
        };
        visit.operations.push(Operation {
            name: tool_names.unique(&name, LONGEST_NAME).into(),
            protocol: call.protocol,
            verb: verbs::verb(&target, call.nature, response.status),
            nouns: verbs::nouns(&target),
            target,
            steps: Vec::new(),
            slots: Vec::new(),
            shaping: Vec::new(),
        });
    }
    visit.operations[operation].steps.push(visit.steps.len());
    visit.steps.push(Step {
        ordinal: exchange.ordinal,
        time: exchange.started.unwrap_or_default(),
        operation,
        call,
        response,
        is_concurrent: false,
    });
}

/// Marks the reads that overlap a write. `ends` has the time at which each step was answered.
fn mark_concurrent(visit: &mut Visit, ends: &[Option<Timestamp>]) {
    let is_read = |visit: &Visit, step: usize| visit.operation_of(step).verb == Verb::Read;
    let writes = Vec::from_iter((0..ends.len()).filter(|&step| !is_read(visit, step)));
    let overlap = |visit: &Visit, earlier: usize, later: usize| {
        let is_one_request = visit.steps[earlier].ordinal == visit.steps[later].ordinal;
        !is_one_request
            && ends[earlier]
                .is_some_and(|end| end.duration_since(visit.steps[later].time) > ROUNDING)
    };
    for read in 0..ends.len() {
        let (before, after) = writes.split_at(writes.partition_point(|&write| write < read));
        let is_beside = before
            .last()
            .is_some_and(|&write| overlap(visit, write, read))
            || after
                .first()
                .is_some_and(|&write| overlap(visit, read, write));
        visit.steps[read].is_concurrent = is_beside && is_read(visit, read);
    }
}
