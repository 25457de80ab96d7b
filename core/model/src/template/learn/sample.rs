//! What a template is learned from: a recorded value, with the call that it answered.

use crate::prelude::*;
use crate::template::Cast;
use crate::template::context::{Context, Source};
use crate::template::render::whole_selection;
use crate::values::text::tokens;

/// What one recorded answer has at some place.
#[derive(Clone)]
pub struct Sample<'s> {
    pub context: Context<'s>,
    /// `None` if the answer has nothing there.
    pub value: Option<Json>,
    /// The members that were asked for, where a protocol can ask.
    pub selection: Option<Rc<Selection>>,
    /// Whether it is of another operation, which answers in the same way as far as is known.
    pub is_foreign: bool,
}

impl<'s> Sample<'s> {
    /// A whole response.
    pub fn new(context: Context<'s>, value: Json) -> Self {
        Self {
            selection: whole_selection(context.call),
            context,
            value: Some(value),
            is_foreign: false,
        }
    }

    /// The same call with another value.
    pub fn with(&self, value: Option<Json>) -> Self {
        Self {
            value,
            ..self.clone()
        }
    }

    /// The sample of one member of the value. `None` if the member was not asked for.
    pub(super) fn member(&self, name: &Name) -> Option<Self> {
        let selection = match &self.selection {
            Some(selection) if !selection.wants(name) => return None,
            Some(selection) => selection.named.get(name).cloned(),
            None => None,
        };
        let value = self.value.as_ref()?.get(name).cloned();
        Some(Self {
            selection,
            ..self.with(value)
        })
    }

    /// Whether the value is a text whose last word is the value of a source, as `7` is of `1965,7`.
    pub(super) fn ends_in(&self, source: &Source) -> bool {
        let text = self.value.as_ref().and_then(Json::as_str);
        let last = text.and_then(|text| tokens(text).next_back());
        last.is_some()
            && last
                == self
                    .context
                    .value(source)
                    .and_then(|value| value.to_key())
                    .as_deref()
    }

    pub(super) fn is_given_by(&self, source: &Source, cast: Cast) -> bool {
        let found = self.context.value(source);
        found.and_then(|found| cast.apply(found)) == self.value
    }
}

/// The value of each sample. `None` if some sample has none.
pub(super) fn recorded_values<'v>(samples: &'v [Sample<'_>]) -> Option<Vec<&'v Json>> {
    samples.iter().map(|sample| sample.value.as_ref()).collect()
}
