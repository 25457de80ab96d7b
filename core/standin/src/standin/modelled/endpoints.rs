//! The manifest's endpoints, and which records are of which.

use alloc::rc::Rc;

use afterwire_api::conventions::path_segments;
use afterwire_api::value::{Map, Name};
use afterwire_api::{Manifest, Tool};
use afterwire_base::prelude::*;

use crate::standin::request_line::RequestLine;

/// A tool of a manifest.
#[derive(Clone)]
pub struct Endpoint {
    pub name: Name,
    pub method: Name,
    pub path_template: String,
    /// What tells it from the others at its path, as the name of a GraphQL query does.
    pub operation: Option<Name>,
    /// The names of its parameters, in order.
    pub parameter_names: Vec<String>,
    /// For each segment of its path: `None` if that is a literal, or else what follows the parameter's value.
    pub parameters: Rc<[Option<Name>]>,
}

#[derive(Clone)]
pub struct Endpoints {
    pub all: Vec<Endpoint>,
    /// By ordinal: the index of its endpoint.
    by_record: Map<u64, usize>,
}

impl Endpoints {
    pub fn from_manifest(manifest: &Manifest<'_>) -> Self {
        let mut by_record = Map::default();
        for (index, tool) in manifest.tools.iter().enumerate() {
            by_record.extend(tool.record_ordinals.iter().map(|&ordinal| (ordinal, index)));
        }
        let all = manifest.tools.iter().map(Endpoint::from_tool).collect();
        Self { all, by_record }
    }

    pub fn index_of(&self, ordinal: u64) -> Option<usize> {
        self.by_record.get(&ordinal).copied()
    }

    pub fn of_record(&self, ordinal: u64) -> Option<&Endpoint> {
        Some(&self.all[self.index_of(ordinal)?])
    }

    /// Each record, with the index of its endpoint.
    pub fn records(&self) -> impl Iterator<Item = (u64, usize)> {
        self.by_record
            .iter()
            .map(|(&ordinal, &index)| (ordinal, index))
    }

    /// The indexes of the endpoints that take a request, with their literals as early as any has them.
    pub fn taking(&self, line: &RequestLine) -> Vec<usize> {
        let openness =
            |index: usize| Vec::from_iter(self.all[index].parameters.iter().map(Option::is_some));
        let mut found =
            Vec::from_iter((0..self.all.len()).filter(|&index| self.all[index].takes(line)));
        let best = found.iter().map(|&index| openness(index)).min();
        found.retain(|&index| Some(openness(index)) == best);
        found
    }
}

impl Endpoint {
    fn from_tool(tool: &Tool<'_>) -> Self {
        // The placeholders of formats, such as `{uuid}`, are not named like their parameters.
        let is_parameter = |name: &str| {
            tool.params
                .iter()
                .any(|parameter| parameter.name == name || parameter.rule == name)
        };
        let suffix = |segment: &Name| {
            let (name, suffix) = segment.strip_prefix('{')?.split_once('}')?;
            is_parameter(name).then(|| suffix.into())
        };
        Self {
            name: tool.name.as_str().into(),
            method: (*tool.method).into(),
            path_template: tool.path_template.clone(),
            operation: tool.operation.as_deref().map(Name::from),
            parameter_names: tool
                .params
                .iter()
                .map(|parameter| parameter.name.clone())
                .collect(),
            parameters: path_segments(&tool.path_template)
                .iter()
                .map(suffix)
                .collect(),
        }
    }

    /// Such as `GET /books/{book_id}` or `POST /graphql GetBooks`.
    pub fn label(&self) -> String {
        match &self.operation {
            Some(operation) => format!("{} {} {operation}", self.method, self.path_template),
            None => format!("{} {}", self.method, self.path_template),
        }
    }

    fn takes(&self, line: &RequestLine) -> bool {
        if self.method != line.method || self.parameters.len() != line.segments.len() {
            return false;
        }
        let template = path_segments(&self.path_template);
        let mut segments = template.iter().zip(&*self.parameters).zip(&line.segments);
        segments.all(|((literal, suffix), sent)| match suffix {
            Some(suffix) => sent.ends_with(&**suffix),
            None => literal == sent,
        })
    }
}
