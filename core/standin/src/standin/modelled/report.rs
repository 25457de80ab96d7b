//! What is said of a model: its coverage, and the `environment-state` view.
//!
//! The model knows operations, and the manifest tools. Most are one and the same, but one GraphQL tool may call
//! several operations, and several tools one.

use afterwire_api::value::Set;
use afterwire_api::{Calls, Rules};
use afterwire_base::prelude::*;
use afterwire_capture::source::Source;
use afterwire_model::OperationReport;
use serde_json::{Value, json};

use super::learning::{self, Learned};
use super::survey::Survey;
use crate::standin::coverage::{Coverage, OperationCoverage};
use crate::standin::request_line::Purpose;
use crate::standin::visits::Visits;
use crate::state::{StateView, WithheldWrite};

const INFERRED: &str =
    "Types, identities, query roles and write rules are inferred from the recorded calls.";

const UNKNOWNS: [&str; 3] = [
    "The state establishes no authorization model.",
    "The state does not establish how the application computes its responses or its derived values.",
    "What a write does is known only as it is modelled from the recorded calls.",
];

/// The reason for a tool that the model was not given.
const TOO_LARGE: &str = "too-large";

/// An application as the extended rules learn it, for a view.
pub struct Study {
    survey: Survey,
    learned: Learned,
}

impl Study {
    /// Learns all of a source, or fails if that is past the model's budget.
    pub fn new(view: &StateView, source: &mut Source<'_>) -> Result<Self> {
        source.require_recorded("response_body", |recorded| recorded.response_body)?;
        let calls = Calls::within_budget(source, Rules::Extended)?;
        let visits = &mut Visits(core::slice::from_mut(source));
        let mut survey = Survey::new(
            calls,
            view.origin.as_deref(),
            &view.template_rules,
            visits.is_in_order(),
        )?;
        visits.each(&mut |ordinal, record| {
            survey.add(ordinal, record);
            Ok(())
        })?;
        let learned = learning::learn_whole(visits, &survey)?;
        Ok(Self { survey, learned })
    }

    /// The result of `environment-coverage`.
    pub fn coverage(&self) -> Coverage {
        Tools::new(&self.survey, &self.learned).coverage()
    }

    /// The members of the result of `environment-state`.
    pub fn state(&self) -> Value {
        let (model, tools) = (&self.learned.model, Tools::new(&self.survey, &self.learned));
        let (mut views, mut writes) = (Vec::new(), Vec::new());
        for (tool, endpoint) in tools.all.iter().zip(&self.survey.catalog.tools.all) {
            for &id in tool
                .operations
                .iter()
                .filter(|&&id| !tools.operations[id].is_session)
            {
                let mut row = model.plan(id);
                row["tool"] = json!(endpoint.name);
                row["operation"] = json!(tools.operations[id].label);
                (if tools.operations[id].is_write {
                    &mut writes
                } else {
                    &mut views
                })
                .push(row);
            }
        }
        let has_times = model.end().as_second() > 1;
        let mut state = model.data();
        state["origin"] = json!(self.survey.origin);
        state["timeline"] = json!(if self.survey.is_timed {
            "start-time"
        } else {
            "record-order"
        });
        state["write_clock"] = json!(has_times.then(|| model.end().to_string()));
        state["views"] = views.into();
        state["writes"] = writes.into();
        state["coverage"] = json!(tools.coverage());
        state["unknowns"] = json!(UNKNOWNS);
        state
    }

    /// What limits both results.
    pub fn limitations(&self) -> Vec<String> {
        let mut limitations = self.survey.limitations.clone();
        limitations.push(INFERRED.to_owned());
        limitations.extend(self.survey.aimless_warning());
        limitations.extend(learning::warning(
            &self.learned.skipped,
            &self.survey.endpoints,
        ));
        limitations
    }
}

/// The tools of the catalog, each with the operations that it calls.
pub(super) struct Tools<'t> {
    survey: &'t Survey,
    operations: Vec<OperationReport>,
    all: Vec<Tool>,
}

#[derive(Clone, Default)]
struct Tool {
    operations: Set<usize>,
    first_ordinal: Option<u64>,
    is_skipped: bool,
}

impl<'t> Tools<'t> {
    pub fn new(survey: &'t Survey, learned: &Learned) -> Self {
        let (operations, endpoints) = (learned.model.operations(), &survey.catalog.tools);
        let mut all = vec![Tool::default(); endpoints.all.len()];
        for (ordinal, index) in endpoints.records() {
            all[index].first_ordinal.get_or_insert(ordinal);
            let route = survey.endpoints.index_of(ordinal);
            all[index].is_skipped |= route.is_some_and(|route| learned.skipped.contains(&route));
        }
        for (id, operation) in operations.iter().enumerate() {
            for index in operation
                .ordinals
                .iter()
                .filter_map(|&ordinal| endpoints.index_of(ordinal))
            {
                all[index].operations.insert(id);
            }
        }
        Self {
            survey,
            operations,
            all,
        }
    }

    fn operations_of(&self, tool: usize) -> impl Iterator<Item = &OperationReport> + Clone {
        self.all[tool]
            .operations
            .iter()
            .map(|&id| &self.operations[id])
    }

    /// What a tool is for, by what the model learned of it or else by its looks.
    pub fn purpose(&self, tool: usize) -> Purpose {
        let mut operations = self.operations_of(tool);
        match self.survey.catalog.purpose(tool) {
            by_looks if self.all[tool].operations.is_empty() || by_looks == Purpose::Idle => {
                by_looks
            }
            _ if operations.clone().any(|operation| operation.is_write) => Purpose::Write,
            _ if operations.any(|operation| operation.is_session) => Purpose::Session,
            _ => Purpose::Read,
        }
    }

    /// Why the state does not answer a tool, and what to record for it.
    fn shortfall(&self, tool: usize) -> Option<(&'static str, String)> {
        if self.all[tool].is_skipped {
            return Some((TOO_LARGE, learning::REMEDY.to_owned()));
        }
        if self.all[tool].operations.is_empty() {
            let reason = if self.purpose(tool) == Purpose::Write {
                "no-call"
            } else {
                "no-init-recording"
            };
            let hint = "Record a well-formed call, before any write whose URL is redacted.";
            return Some((reason, hint.to_owned()));
        }
        self.operations_of(tool)
            .find_map(|operation| Some((operation.reason?, operation.standing.to_record.clone()?)))
    }

    pub fn coverage(&self) -> Coverage {
        let mut coverage = Coverage::default();
        let mut callers = vec![Vec::new(); self.operations.len()];
        let mut unlearned = Vec::new();
        for (index, (tool, endpoint)) in self
            .all
            .iter()
            .zip(&self.survey.catalog.tools.all)
            .enumerate()
        {
            let name = endpoint.name.to_string();
            tool.operations
                .iter()
                .for_each(|&id| callers[id].push(name.clone()));
            let shortfall = self.shortfall(index);
            if let Some((_, hint)) = shortfall.as_ref().filter(|_| tool.operations.is_empty()) {
                unlearned.push(OperationCoverage {
                    operation: endpoint.label(),
                    tools: vec![name.clone()],
                    proved: vec!["the recorded calls, until a write bears on them".to_owned()],
                    estimated: vec!["any other call".to_owned()],
                    to_record: Some(hint.clone()),
                });
            }
            let Coverage { reads, writes, .. } = &mut coverage;
            match (self.purpose(index), shortfall) {
                (Purpose::Session | Purpose::Idle, _) => {}
                (Purpose::Read | Purpose::Query, None) => reads.state += 1,
                (Purpose::Read | Purpose::Query, Some((reason, _))) => {
                    reads.recorded += 1;
                    *reads.recorded_reasons.entry(reason.to_owned()).or_default() += 1;
                }
                (Purpose::Write, None) => writes.served.push(name),
                (Purpose::Write, Some((reason, hint))) => writes.withheld.push(WithheldWrite {
                    tool: name,
                    reason: reason.to_owned(),
                    exemplar_ordinal: tool.first_ordinal,
                    contradicted_by: None,
                    hint,
                }),
            }
        }
        let learned = self
            .operations
            .iter()
            .zip(callers)
            .filter(|(operation, _)| !operation.is_session);
        let learned = learned.map(|(operation, tools)| OperationCoverage {
            operation: operation.label.clone(),
            tools,
            proved: operation.standing.proved.clone(),
            estimated: operation.standing.estimated.clone(),
            to_record: operation.standing.to_record.clone(),
        });
        coverage.operations = learned.chain(unlearned).collect();
        coverage
    }
}
