//! The views of an API: `api-surface`, `environment-manifest`, `openapi` and `graphql`.
//!
//! A source's HTTP calls go in, and come out grouped by path template, such as `/books/{id}`. A template is a guess, so
//! a result that has one is never stated as more than inferred.

use alloc::collections::BTreeSet;

use afterwire_api::{Calls, Manifest, OpenApi, Rules, SdlBuilder, Surface, TemplateRule};
use afterwire_base::json;
use afterwire_base::prelude::*;
use afterwire_base::tree::Arena;
use afterwire_capture::evidence::Confidence;
use afterwire_capture::source::Source;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::derivation::{Derivation, Derive};
use super::page::{self, Found, PagedSearch};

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
    /// The document's title, if not the host.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
}

/// A GraphQL schema, in SDL, that the recorded operations of one origin validate against.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GraphQlView {
    /// The origin or host, if not the one with the most operations.
    #[serde(default)]
    pub origin: Option<String>,
}

/// Refuses a list that has a rule twice.
pub(super) fn check_template_rules(rules: &[TemplateRule]) -> Result<()> {
    for (index, rule) in rules.iter().enumerate() {
        if rules[..index].contains(rule) {
            return Err(Error::argument(
                "view.template_rules",
                "names a rule twice",
                "Name each rule once.",
            ));
        }
    }
    Ok(())
}

/// Marks a result that has path templates as inferred, and says what they do not establish.
fn note_templates(derivation: &mut Derivation<'_>) {
    let limitation =
        "Templates are inferred from paths. They establish no handler, schema or cause.";
    derivation.confidence = Confidence::Inferred;
    derivation.limitations.push(limitation.to_owned());
}

/// What every page of a surface has beside its groups.
#[derive(Serialize)]
struct SurfaceTotals<'t, Records> {
    /// How many records were examined, and which are in no group.
    records: Records,
    /// How many groups have a placeholder in their path.
    templated_groups: usize,
    /// The limitations of the records. The view puts its other limitations around these before it writes.
    limitations: &'t BTreeSet<String>,
}

impl Derive for SurfaceView {
    fn validate(&self) -> Result<()> {
        page::check_limit(self.limit)
    }

    fn write(&self, mut derivation: Derivation<'_>, source: &mut Source<'_>) -> Result<()> {
        let total_records = derivation.parent.facts.total_records;
        let search = PagedSearch {
            arguments: &derivation.arguments,
            rows_member: "groups",
            offset: self.offset,
            limit: self.limit,
        };
        let mut report = search.run(source, |source| {
            let calls = Calls::within_budget(source, Rules::Standard)?;
            let surface = Surface::new(&calls);
            let totals = SurfaceTotals {
                records: surface.record_counts(total_records),
                templated_groups: surface.templated_groups(),
                limitations: &calls.limitations,
            };
            let groups = surface.groups_as_json(self.include_query_parameter_names);
            Ok(Found::from_json_rows(groups, &totals))
        })?;

        // The totals are read back from the report, since a search that is remembered does not run again.
        let record_limitations: Vec<String> = report.remove("limitations").unwrap_or_default();
        derivation.limitations.extend(record_limitations);
        if report.members()["templated_groups"] != 0 {
            note_templates(&mut derivation);
        }
        report.set("limitations", &derivation.limitations);
        derivation.write_report("api-surface", report)
    }
}

impl Derive for ManifestView {
    fn validate(&self) -> Result<()> {
        check_template_rules(&self.template_rules)
    }

    fn write(&self, mut derivation: Derivation<'_>, source: &mut Source<'_>) -> Result<()> {
        source.require_recorded("response_body or header_values", |recorded| {
            recorded.response_body || recorded.header_values
        })?;
        let mut calls = Calls::within_budget(source, self.rules)?;
        calls.splits_entity_sets = true;
        let mut manifest = Manifest::new(
            &calls,
            self.origin.as_deref(),
            &self.template_rules,
            self.include_query_parameter_names,
        )?;

        // The Evidence and the manifest in it both list all the limitations.
        derivation
            .limitations
            .extend(calls.limitations.iter().cloned());
        if manifest.templated_groups > 0 {
            note_templates(&mut derivation);
        }
        derivation.limitations.append(&mut manifest.limitations);
        manifest.limitations.clone_from(&derivation.limitations);
        write_manifest(derivation, &manifest, self.rules)
    }
}

/// Writes the members of `manifest` as the result, with those that every result has sorted in between.
///
/// It is no `Report`, since the members inside its own keep their order.
fn write_manifest(derivation: Derivation<'_>, manifest: &Manifest<'_>, rules: Rules) -> Result<()> {
    let parent = derivation.parent;
    let arena = Arena::new();
    let manifest = json::to_tree(&arena, manifest)?;
    derivation.write(|result| {
        result.member("artifact", &parent.facts.artifact)?;
        // This tells a new bundle from one of the first release, whose stand-in gives none.
        if rules == Rules::Extended {
            result.member("estimates", &true)?;
        }
        result.tree("excluded", manifest.get("excluded"))?;
        result.member("kind", &"environment-manifest")?;
        for name in ["limitations", "name", "origin", "origins"] {
            result.tree(name, manifest.get(name))?;
        }
        result.member("parent_evidence_id", &parent.id)?;
        result.member("parent_operation", &parent.facts.operation())?;
        // A member called `records` is hashed in a way of its own. Where each record starts is of no use here.
        let records = manifest.get("records").items();
        result.records(
            |_record, _offset| {},
            |emit| records.iter().try_for_each(|&record| emit(record)),
        )?;
        for name in ["templated_groups", "tools", "unknowns", "unusable_records"] {
            result.tree(name, manifest.get(name))?;
        }
        Ok(())
    })
}

impl Derive for OpenApiView {
    fn write(&self, mut derivation: Derivation<'_>, source: &mut Source<'_>) -> Result<()> {
        let parent = derivation.parent;
        // A first pass finds the endpoints, and a second the schemas of their bodies.
        let mut calls = Calls::from_source(source, Rules::Extended)?;
        calls.splits_entity_sets = true;
        let include_query_names = false;
        let manifest = Manifest::new(&calls, self.origin.as_deref(), &[], include_query_names)?;
        let mut builder = OpenApi::new(&manifest, self.examples);
        source.each(&mut |record| {
            builder.add(record.ordinal, record);
            Ok(())
        })?;
        let document = builder.finish(self.title.as_deref());

        derivation.confidence = Confidence::Inferred;
        derivation
            .limitations
            .extend(calls.limitations.iter().cloned());
        derivation.write(|result| {
            result.member("artifact", &parent.facts.artifact)?;
            result.member("document", &document)?;
            result.member("kind", &"openapi")?;
            result.member("parent_evidence_id", &parent.id)
        })
    }
}

impl Derive for GraphQlView {
    fn write(&self, mut derivation: Derivation<'_>, source: &mut Source<'_>) -> Result<()> {
        let parent = derivation.parent;
        source.check_decodable()?;
        let mut builder = SdlBuilder::default();
        source.each(&mut |record| builder.add(record))?;
        let sdl = builder.finish(self.origin.as_deref())?;

        derivation.confidence = Confidence::Inferred;
        derivation.limitations.extend(sdl.limitations);
        derivation.write(|result| {
            result.member("artifact", &parent.facts.artifact)?;
            result.member("kind", &"graphql")?;
            result.member("origin", &sdl.origin)?;
            result.member("parent_evidence_id", &parent.id)?;
            result.member("schema", &sdl.text)
        })
    }
}
