//! `inspect_analysis_view`: a view of Evidence or of a capture.

use afterwire_base::arguments;
use afterwire_base::prelude::*;
use afterwire_base::world::World;
use afterwire_capture::source::ViewSource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::boundary::views::View;

/// The arguments of `inspect_analysis_view`.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ViewRequest {
    /// What to look at.
    pub source: ViewSource,
    /// What to make of it.
    pub view: View,
}

impl ViewRequest {
    /// Reads the arguments from JSON text.
    pub fn from_json(text: &str) -> Result<Self> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Parts<'t> {
            source: ViewSource,
            #[serde(borrow)]
            view: &'t RawValue,
        }

        let Parts { source, view } = arguments::parse("", text)?;
        Self {
            source,
            view: View::from_json(view.get())?,
        }
        .validated()
    }

    /// A request for a view of a file. `view` is the name of a kind, or a view as JSON text.
    pub fn of_file(path: String, view: &str) -> Result<Self> {
        let view = match view.trim_start().starts_with('{') {
            true => View::from_json(view),
            false => View::from_json(&serde_json::json!({"kind": view}).to_string()),
        };
        Self {
            source: ViewSource::file(path),
            view: view?,
        }
        .validated()
    }

    fn validated(self) -> Result<Self> {
        self.source.validate("source")?;
        self.view.validate().map(|()| self)
    }

    pub(super) fn run(&self, world: &dyn World) -> Result<Vec<String>> {
        self.view.validate()?;
        let mut source = self.source.open(world, "source")?;
        self.view.write(&mut source)?;
        Ok(source.warnings())
    }
}
