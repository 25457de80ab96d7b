//! A tool of the manifest, with its path template taken apart.

use afterwire_api::value::Name;
use afterwire_base::prelude::*;

use super::location;

/// A tool's index in the manifest.
pub type ToolId = usize;

#[derive(Clone)]
pub struct Tool {
    pub name: Name,
    pub method: Name,
    pub path_template: String,
    /// The names of its path parameters, in order.
    pub parameters: Vec<String>,
    pub segments: Vec<Segment>,
}

/// A segment of a path template.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Segment {
    Literal(Name),
    /// `{id}:cancel` has the name `id` and the suffix `:cancel`.
    Parameter {
        name: Name,
        suffix: Name,
    },
}

impl Tool {
    pub fn from_manifest(tool: &afterwire_api::Tool<'_>) -> Self {
        let segments = location::segments(&tool.path_template);
        Self {
            name: tool.name.as_str().into(),
            method: (*tool.method).into(),
            path_template: tool.path_template.clone(),
            parameters: tool
                .params
                .iter()
                .map(|parameter| parameter.name.clone())
                .collect(),
            segments: segments.map(|text| Segment::parse(&text, tool)).collect(),
        }
    }

    /// Whether its path ends in a parameter, as `/books/{id}` does.
    pub fn is_item(&self) -> bool {
        self.segments.last().is_some_and(Segment::is_bare_parameter)
    }

    /// Its template without such a parameter.
    pub fn collection_template(&self) -> &[Segment] {
        &self.segments[..self.segments.len() - usize::from(self.is_item())]
    }
}

impl Segment {
    fn parse(text: &str, tool: &afterwire_api::Tool<'_>) -> Self {
        // The placeholder `{numeric}` is named for its rule, and its parameter is `id`.
        let is_declared = |name: &str| {
            tool.params
                .iter()
                .any(|parameter| parameter.name == name || parameter.rule == name)
        };
        match text.strip_prefix('{').and_then(|rest| rest.split_once('}')) {
            Some((name, suffix)) if is_declared(name) => Self::Parameter {
                name: name.into(),
                suffix: suffix.into(),
            },
            _ => Self::Literal(text.into()),
        }
    }

    pub fn as_literal(&self) -> Option<&Name> {
        match self {
            Self::Literal(text) => Some(text),
            Self::Parameter { .. } => None,
        }
    }

    /// Whether it is a parameter without a suffix.
    pub fn is_bare_parameter(&self) -> bool {
        matches!(self, Self::Parameter { suffix, .. } if suffix.is_empty())
    }

    fn takes(&self, text: &str) -> bool {
        match self {
            Self::Literal(literal) => **literal == *text,
            Self::Parameter { suffix, .. } => {
                text.len() > suffix.len() && text.ends_with(&**suffix)
            }
        }
    }
}

/// Whether two templates take the same paths, whatever their parameters are called.
pub fn is_same_template(left: &[Segment], right: &[Segment]) -> bool {
    let is_same = |(left, right): (&Segment, &Segment)| {
        left.as_literal() == right.as_literal()
            && left.is_bare_parameter() == right.is_bare_parameter()
    };
    left.len() == right.len() && left.iter().zip(right).all(is_same)
}

/// Whether a template takes the path with these segments.
pub fn takes_path(template: &[Segment], path: &[Name]) -> bool {
    template.len() == path.len()
        && template
            .iter()
            .zip(path)
            .all(|(segment, text)| segment.takes(text))
}
