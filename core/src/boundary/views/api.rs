//! The views of an API: `api-surface`, `environment-manifest` and `openapi`.

use afterwire_api::{Calls, Manifest, OpenApi, Rules, Surface, TemplateRule};
use afterwire_base::json;
use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Value};
use afterwire_capture::evidence::Confidence;
use afterwire_capture::source::Source;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Derivation, Derive, page};

const INFERRED: &str =
    "Templates are inferred from paths. They establish no handler, schema or cause.";

/// A page of request lines, grouped by path template.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SurfaceView {
    /// Whether each group lists the names in its queries.
    #[serde(default)]
    pub include_query_parameter_names: bool,
    /// How many groups to skip.
    #[serde(default)]
    pub offset: u64,
    /// The most to give.
    #[serde(default = "page::default_limit::<50>")]
    pub limit: u64,
}

/// The endpoints of one origin, as tools.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ManifestView {
    /// `extended` also learns parameters from bodies and from sibling paths.
    #[serde(default)]
    pub rules: Rules,
    /// Which of the standard set's optional rules, each at most once.
    #[serde(default)]
    pub template_rules: Vec<TemplateRule>,
    /// Whether each tool lists the names in its queries.
    #[serde(default)]
    pub include_query_parameter_names: bool,
    /// The origin or host, if not the one with the most JSON-like answers.
    #[serde(default)]
    pub origin: Option<String>,
}

/// An OpenAPI document for the endpoints of one origin, by the extended rules.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct OpenApiView {
    /// The origin or host, if not the one with the most JSON-like answers.
    #[serde(default)]
    pub origin: Option<String>,
    /// Whether schemas have a captured value as an example.
    #[serde(default)]
    pub examples: bool,
}

pub(super) fn check_rules(rules: &[TemplateRule]) -> Result<()> {
    if rules
        .iter()
        .enumerate()
        .any(|(index, rule)| rules[..index].contains(rule))
    {
        return Err(Error::argument(
            "view.template_rules",
            "names a rule twice",
            "Name each rule once.",
        ));
    }
    Ok(())
}

fn note_templates(derivation: &mut Derivation<'_>, is_templated: bool) {
    if is_templated {
        derivation.confidence = Confidence::Inferred;
        derivation.limitations.push(INFERRED.to_owned());
    }
}

impl Derive for SurfaceView {
    fn validate(&self) -> Result<()> {
        page::check_limit(self.limit)
    }

    fn write(&self, mut derivation: Derivation<'_>, source: &mut Source<'_>) -> Result<()> {
        let total = derivation.parent.facts.total_records;
        let mut page = derivation.page(source, "groups", |source| {
            let calls = Calls::from_source(source, Rules::Standard)?;
            let surface = Surface::of(&calls);
            let (records, templated) = (surface.records(total), surface.templated_groups());
            let others =
                json!({"records": records, "templated_groups": templated, "limitations": calls.limitations});
            Ok((surface.groups(self.include_query_parameter_names), others))
        })?;
        derivation.limitations.extend(
            serde_json::from_value::<Vec<String>>(page["limitations"].take()).unwrap_or_default(),
        );
        note_templates(&mut derivation, page["templated_groups"] != 0);
        page["limitations"] = json!(derivation.limitations);
        derivation.report("api-surface", page)
    }
}

impl Derive for ManifestView {
    fn validate(&self) -> Result<()> {
        check_rules(&self.template_rules)
    }

    fn write(&self, mut derivation: Derivation<'_>, source: &mut Source<'_>) -> Result<()> {
        source.require("response_body or header_values", |own| {
            own.response_body || own.header_values
        })?;
        let (parent, calls) = (derivation.parent, Calls::from_source(source, self.rules)?);
        derivation
            .limitations
            .extend(calls.limitations.iter().cloned());
        let mut manifest = Manifest::of(
            &calls,
            self.origin.as_deref(),
            &self.template_rules,
            self.include_query_parameter_names,
        )?;
        note_templates(&mut derivation, manifest.templated_groups > 0);
        derivation.limitations.append(&mut manifest.limitations);
        manifest.limitations.clone_from(&derivation.limitations);
        let arena = Arena::new();
        let tree = json::to_tree(&arena, &manifest)?;
        let own = |name| -> Value<'_> { tree.get(name) };
        derivation.write(|result| {
            result.member("artifact", &parent.facts.artifact)?;
            result.tree("excluded", own("excluded"))?;
            result.member("kind", &"environment-manifest")?;
            ["limitations", "name", "origin", "origins"]
                .into_iter()
                .try_for_each(|name| result.tree(name, own(name)))?;
            result.member("parent_evidence_id", &parent.id)?;
            result.member("parent_operation", &parent.facts.operation())?;
            result.records(
                |_, _| {},
                |emit| {
                    own("records")
                        .items()
                        .iter()
                        .try_for_each(|&record| emit(record))
                },
            )?;
            ["templated_groups", "tools", "unknowns", "unusable_records"]
                .into_iter()
                .try_for_each(|name| result.tree(name, own(name)))
        })
    }
}

impl Derive for OpenApiView {
    fn write(&self, mut derivation: Derivation<'_>, source: &mut Source<'_>) -> Result<()> {
        let (parent, calls) = (
            derivation.parent,
            Calls::from_source(source, Rules::Extended)?,
        );
        derivation
            .limitations
            .extend(calls.limitations.iter().cloned());
        let manifest = Manifest::of(&calls, self.origin.as_deref(), &[], false)?;
        let mut document = OpenApi::new(&manifest, self.examples);
        source.each(&mut |record| document.add(record.ordinal, record))?;
        let document = document.finish()?;
        derivation.confidence = Confidence::Inferred;
        derivation.write(|result| {
            result.member("artifact", &parent.facts.artifact)?;
            result.member("document", &document)?;
            result.member("kind", &"openapi")?;
            result.member("parent_evidence_id", &parent.id)
        })
    }
}
