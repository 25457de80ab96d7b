//! Makes a [`Visit`] of exchanges.
//!
//! Exchanges go in one by one. Out come their calls in the order of time, each with its operation.

use afterwire_api::conventions::{Address, Call, Content, Memory, Request, Response};
use afterwire_api::value::Pool;
use afterwire_api::words::UniqueNames;
use jiff::{SignedDuration, Timestamp};

use super::router::{self, Mask};
use super::routes::Routes;
use super::verbs::{self, Verb};
use super::{
    Notations, Operation, Route, Router, Step, StepId, Target, Visit, shaping, shown_verbs, slots,
};
use crate::names;
use crate::prelude::*;

/// What an exchange counts for beside its values, which it may share with others.
const EXCHANGE_BYTES: usize = 400;
/// Two calls may seem to overlap by this much though they did not: recorders round times, and include connection setup.
const ROUNDING: SignedDuration = SignedDuration::from_millis(5);
/// Model providers take no longer name for a tool.
const LONGEST_NAME: usize = 64;

/// One recorded exchange.
pub struct Recorded {
    /// The ordinal of its record.
    pub ordinal: u64,
    /// When it began.
    pub started: Option<Timestamp>,
    /// How long it took until its answer began.
    pub waited: SignedDuration,
    /// The name of its endpoint. Without one, it only counts if an earlier exchange has its route.
    pub tool: Option<Name>,
    /// For each segment of its path: `None` if that is a literal, or else what follows the parameter's value.
    pub parameters: Rc<[Option<Name>]>,
    /// What was sent.
    pub request: Request,
    /// What came back.
    pub response: Response,
}

/// Takes the exchanges of one application.
pub struct Recorder {
    exchanges: Vec<Recorded>,
    memory: Memory,
    pool: Pool,
    budget: usize,
}

impl Recorder {
    /// A recorder whose exchanges may take `budget` bytes. Learning from them takes about three times as much.
    pub fn new(budget: usize) -> Self {
        Self {
            exchanges: Vec::new(),
            memory: Memory::default(),
            pool: Pool::default(),
            budget,
        }
    }

    /// Keeps an exchange. Fails once all of them are past the budget.
    pub fn add(&mut self, mut exchange: Recorded) -> Result<()> {
        self.memory.observe(&exchange.request, &exchange.response);
        exchange.request.method = self.pool.name(&exchange.request.method);
        exchange.request.path = self.pool.name(&exchange.request.path);
        for body in [&mut exchange.request.body, &mut exchange.response.body] {
            match body {
                Content::Json(value) => *value = self.pool.keep(value),
                Content::Text(text) => *text = self.pool.name(text),
                Content::Empty | Content::Unusable => {}
            }
        }
        let request_headers = exchange.request.headers.iter_mut();
        for (name, value) in request_headers.chain(&mut exchange.response.headers) {
            *name = self.pool.name(name);
            *value = self.pool.name(value);
        }
        exchange.request.headers.shrink_to_fit();
        exchange.response.headers.shrink_to_fit();
        self.exchanges.push(exchange);
        if self.pool.bytes() + self.exchanges.len() * EXCHANGE_BYTES > self.budget {
            let message = format!(
                "the recorded calls take more than {} bytes as values",
                self.budget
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
            mut pool,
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
            steps: Vec::with_capacity(exchanges.len()),
            operations: Vec::new(),
            router: Router::default(),
            notations: Notations::default(),
            memory,
            end: Timestamp::from_second(last_end.as_second() + 1).unwrap_or(last_end),
        };
        let mut tool_names = UniqueNames::default();
        let mut ends = Vec::new();
        let routes = Routes::find(&exchanges);
        for exchange in exchanges {
            for (call, response) in visit.memory.read(&exchange.request, &exchange.response) {
                let target = match exchange.tool {
                    Some(_) => exchange.target(&call, &routes),
                    None => visit
                        .router
                        .route(&mut call.clone())
                        .map(|id| visit.operations[id].target.clone()),
                };
                let Some(target) = target else {
                    continue;
                };
                add_step(
                    &mut visit,
                    &exchange,
                    target,
                    call,
                    response,
                    &mut tool_names,
                    &mut pool,
                );
                ends.push(if has_times { exchange.end() } else { None });
            }
        }
        drop(pool);
        mark_concurrent(&mut visit, &ends);
        shown_verbs::correct(&mut visit);
        visit.notations = Notations::apply(&mut visit);
        slots::assign(&mut visit);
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
            return Target::from_procedure_call(call);
        };
        let mask: Mask = if keys.is_empty() && self.parameters.len() == segments.len() {
            routes.mask(segments, &self.parameters)
        } else {
            (0..segments.len())
                .map(|index| keys.contains(&index).then(Name::default))
                .collect()
        };
        let route = routes
            .tree_route(method, segments)
            .or_else(|| Route::new(method, segments, &mask))?;
        Some(Target::Route(Route {
            switch: router::switch(call),
            ..route
        }))
    }
}

/// Appends a call to the visit, and its operation too if that is new.
fn add_step(
    visit: &mut Visit,
    exchange: &Recorded,
    target: Target,
    mut call: Call,
    response: Response,
    tool_names: &mut UniqueNames,
    pool: &mut Pool,
) {
    let operation = visit.router.add(&target);
    if let Target::Route(route) = &target {
        router::bind(route, &mut call);
    }
    router::spell_out(&mut call);
    share_values(&mut call, pool);
    if operation == visit.operations.len() {
        let name = match &target {
            Target::Route(_) => exchange.tool.as_deref().unwrap_or_default().to_owned(),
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

/// A long visit repeats its calls, which then take the memory of one.
fn share_values(call: &mut Call, pool: &mut Pool) {
    call.arguments = pool.keep(&call.arguments);
    if let Address::Route { segments, .. } = &mut call.address {
        for segment in segments.iter_mut() {
            *segment = pool.name(segment);
        }
        segments.shrink_to_fit();
    }
}

/// Marks the reads that overlap a write. `ends` has the time at which each step was answered.
fn mark_concurrent(visit: &mut Visit, ends: &[Option<Timestamp>]) {
    let (reads, writes): (Vec<StepId>, Vec<StepId>) =
        (0..ends.len()).partition(|&step| visit.operation_of(step).verb == Verb::Read);
    for read in reads {
        let overlap = |earlier: StepId, later: StepId| {
            let later = &visit.steps[later];
            let is_one_request = visit.steps[earlier].ordinal == later.ordinal;
            !is_one_request
                && ends[earlier].is_some_and(|end| end.duration_since(later.time) > ROUNDING)
        };
        let (before, after) = writes.split_at(writes.partition_point(|&write| write < read));
        let overlaps_previous = before.last().is_some_and(|&write| overlap(write, read));
        let overlaps_next = after.first().is_some_and(|&write| overlap(read, write));
        visit.steps[read].is_concurrent = overlaps_previous || overlaps_next;
    }
}
