//! How good a stand-in is, endpoint by endpoint.

use afterwire_base::prelude::*;
use serde::{Deserialize, Serialize};

use crate::state::{self, ReadCoverage, WriteCoverage};

/// Which tools the state answers, and how surely.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Coverage {
    /// Of the tools that read.
    pub reads: ReadCoverage,
    /// Of the tools that write.
    pub writes: WriteCoverage,
    /// Each operation once. The standard rules give no estimates, and have none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub operations: Vec<OperationCoverage>,
}

/// What the recordings bear out of one operation.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct OperationCoverage {
    /// Such as `GET /books/{book}` or `Query.books`.
    pub operation: String,
    /// The tools that call it.
    pub tools: Vec<String>,
    /// What its answers are sure of, in phrases.
    pub proved: Vec<String>,
    /// What makes an answer an estimate, the gravest first.
    pub estimated: Vec<String>,
    /// The one thing to record next, if a recording would settle something.
    pub to_record: Option<String>,
}

impl From<state::Coverage> for Coverage {
    fn from(state::Coverage { reads, writes }: state::Coverage) -> Self {
        Self {
            reads,
            writes,
            operations: Vec::new(),
        }
    }
}

impl Coverage {
    /// Each thing to record once, with the operations that it is for. What helps the most is first.
    pub fn advice(&self) -> Vec<(&str, Vec<&OperationCoverage>)> {
        let mut advice: Vec<(&str, Vec<&OperationCoverage>)> = Vec::new();
        for operation in &self.operations {
            let Some(to_record) = &operation.to_record else {
                continue;
            };
            match advice.iter_mut().find(|(known, _)| known == to_record) {
                Some((_, operations)) => operations.push(operation),
                None => advice.push((to_record, vec![operation])),
            }
        }
        advice.sort_by_key(|(_, operations)| core::cmp::Reverse(operations.len()));
        advice
    }
}
