//! Written by `tests/tools/released_api.py`. Never edit it: it is what programs rely on.

mod _Code {
    use afterwire_core::Code;
}

mod _Error {
    use afterwire_core::Error;
}

mod _Outcome {
    use afterwire_core::Outcome;
}

mod _Request {
    use afterwire_core::Request;
}

mod _Result {
    use afterwire_core::Result;
}

mod _World {
    use afterwire_core::World;
}

mod _api_Excluded {
    fn _shape<'c>(it: afterwire_core::api::Excluded<'c>) {
        match it {
            afterwire_core::api::Excluded {
                method,
                origin,
                path_template,
                reason,
                record_ordinals,
            } => {
                let _: std::borrow::Cow<'c, str> = method;
                let _: std::borrow::Cow<'c, str> = origin;
                let _: std::string::String = path_template;
                let _: std::borrow::Cow<'c, str> = reason;
                let _: std::vec::Vec<u64> = record_ordinals;
            }
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::api::Excluded<'static>>;
}

mod _api_Manifest {
    fn _shape<'c>(it: afterwire_core::api::Manifest<'c>) {
        match it {
            afterwire_core::api::Manifest {
                name,
                origin,
                origins,
                tools,
                excluded,
                templated_groups,
                unusable_records,
                unknowns,
                limitations,
                ..
            } => {
                let _: std::option::Option<std::string::String> = name;
                let _: std::option::Option<std::borrow::Cow<'c, str>> = origin;
                let _: std::vec::Vec<afterwire_core::api::Origin<'c>> = origins;
                let _: std::vec::Vec<afterwire_core::api::Tool<'c>> = tools;
                let _: std::vec::Vec<afterwire_core::api::Excluded<'c>> = excluded;
                let _: usize = templated_groups;
                let _: std::collections::BTreeMap<std::borrow::Cow<'c, str>, usize> =
                    unusable_records;
                let _: [std::borrow::Cow<'c, str>; 3] = unknowns;
                let _: std::vec::Vec<std::string::String> = limitations;
            }
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::api::Manifest<'static>>;
}

mod _api_Origin {
    fn _shape<'c>(it: afterwire_core::api::Origin<'c>) {
        match it {
            afterwire_core::api::Origin {
                origin,
                calls,
                json_like_calls,
            } => {
                let _: std::borrow::Cow<'c, str> = origin;
                let _: usize = calls;
                let _: usize = json_like_calls;
            }
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::api::Origin<'static>>;
}

mod _api_Parameter {
    fn _shape<'c>(it: afterwire_core::api::Parameter<'c>) {
        match it {
            afterwire_core::api::Parameter {
                name,
                index,
                rule,
                observed_values,
            } => {
                let _: std::string::String = name;
                let _: usize = index;
                let _: std::borrow::Cow<'c, str> = rule;
                let _: std::vec::Vec<std::borrow::Cow<'c, str>> = observed_values;
            }
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::api::Parameter<'static>>;
}

mod _api_Rules {
    fn _shape(it: afterwire_core::api::Rules) {
        match it {
            afterwire_core::api::Rules::Standard => {}
            afterwire_core::api::Rules::Extended => {}
        }
    }
    fn _has<
        T: schemars::JsonSchema
            + serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::cmp::Eq
            + std::cmp::PartialEq
            + std::default::Default
            + std::fmt::Debug
            + std::marker::Copy
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::api::Rules>;
}

mod _api_TemplateRule {
    fn _shape(it: afterwire_core::api::TemplateRule) {
        match it {
            afterwire_core::api::TemplateRule::AfterUidLiteral => {}
            afterwire_core::api::TemplateRule::OpaqueToken => {}
            afterwire_core::api::TemplateRule::SiblingPairVariance => {}
            afterwire_core::api::TemplateRule::SiblingVariance => {}
            afterwire_core::api::TemplateRule::PrefixVariance => {}
        }
    }
    fn _has<
        T: schemars::JsonSchema
            + serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::cmp::Eq
            + std::cmp::PartialEq
            + std::fmt::Debug
            + std::marker::Copy
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::api::TemplateRule>;
}

mod _api_Tool {
    fn _shape<'c>(it: afterwire_core::api::Tool<'c>) {
        match it {
            afterwire_core::api::Tool {
                name,
                method,
                path_template,
                operation,
                api_surface_template,
                params,
                query_parameter_names,
                body_shape,
                statuses,
                content_types,
                record_ordinals,
            } => {
                let _: std::string::String = name;
                let _: std::borrow::Cow<'c, str> = method;
                let _: std::string::String = path_template;
                let _: std::option::Option<std::borrow::Cow<'c, str>> = operation;
                let _: std::string::String = api_surface_template;
                let _: std::vec::Vec<afterwire_core::api::Parameter<'c>> = params;
                let _: std::collections::BTreeSet<std::borrow::Cow<'c, str>> =
                    query_parameter_names;
                let _: std::option::Option<
                    std::collections::BTreeMap<
                        std::borrow::Cow<'c, str>,
                        std::borrow::Cow<'c, str>,
                    >,
                > = body_shape;
                let _: std::collections::BTreeSet<u64> = statuses;
                let _: std::collections::BTreeSet<std::borrow::Cow<'c, str>> = content_types;
                let _: std::vec::Vec<u64> = record_ordinals;
            }
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::api::Tool<'static>>;
}

mod _arguments_parse {
    fn parse<'t, T: serde::Deserialize<'t>>(name: &str, text: &'t str) {
        let _: afterwire_core::error::Result<T> = afterwire_core::arguments::parse(name, text);
    }
}

mod _bodies_BodyDecoder {
    struct Every;
    impl afterwire_core::bodies::BodyDecoder for Every {
        fn name(&self) -> &str {
            unreachable!()
        }
        fn fit(&self, _: afterwire_core::bodies::Payload<'_>) -> afterwire_core::bodies::Fit {
            unreachable!()
        }
        fn render(
            &self,
            _: afterwire_core::bodies::Payload<'_>,
        ) -> afterwire_core::error::Result<
            afterwire_core::bodies::Rendering,
            std::option::Option<afterwire_core::layers::Problem>,
        > {
            unreachable!()
        }
    }
    struct Required;
    impl afterwire_core::bodies::BodyDecoder for Required {
        fn name(&self) -> &str {
            unreachable!()
        }
        fn fit(&self, _: afterwire_core::bodies::Payload<'_>) -> afterwire_core::bodies::Fit {
            unreachable!()
        }
        fn render(
            &self,
            _: afterwire_core::bodies::Payload<'_>,
        ) -> afterwire_core::error::Result<
            afterwire_core::bodies::Rendering,
            std::option::Option<afterwire_core::layers::Problem>,
        > {
            unreachable!()
        }
    }
    fn _as_object(_: &dyn afterwire_core::bodies::BodyDecoder) {}
}

mod _bodies_Fit {
    fn _shape(it: afterwire_core::bodies::Fit) {
        match it {
            afterwire_core::bodies::Fit::No => {}
            afterwire_core::bodies::Fit::Guess => {}
            afterwire_core::bodies::Fit::Declared => {}
            afterwire_core::bodies::Fit::Specific => {}
        }
    }
    fn _has<
        T: std::clone::Clone
            + std::cmp::Eq
            + std::cmp::Ord
            + std::cmp::PartialEq
            + std::cmp::PartialOrd
            + std::fmt::Debug
            + std::marker::Copy
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::bodies::Fit>;
}

mod _bodies_Payload {
    fn _shape<'p>(it: afterwire_core::bodies::Payload<'p>) {
        match it {
            afterwire_core::bodies::Payload {
                bytes,
                text,
                media_type,
            } => {
                let _: &'p [u8] = bytes;
                let _: std::option::Option<&'p str> = text;
                let _: &'p afterwire_core::layers::MediaType = media_type;
            }
        }
    }
    fn _has<T: std::clone::Clone + std::marker::Copy + std::marker::Send + std::marker::Sync>() {}
    const _: fn() = _has::<afterwire_core::bodies::Payload<'static>>;
}

mod _bodies_Reading {
    fn _shape(it: afterwire_core::bodies::Reading) {
        match it {
            afterwire_core::bodies::Reading {
                decoder,
                rendering,
                problem,
            } => {
                let _: std::string::String = decoder;
                let _: std::option::Option<afterwire_core::bodies::Rendering> = rendering;
                let _: std::option::Option<afterwire_core::layers::Problem> = problem;
            }
        }
    }
    fn _has<T: std::marker::Send + std::marker::Sync>() {}
    const _: fn() = _has::<afterwire_core::bodies::Reading>;
}

mod _bodies_Rendering {
    fn _shape(it: afterwire_core::bodies::Rendering) {
        match it {
            afterwire_core::bodies::Rendering::Text { 0: field_0 } => {
                let _: std::string::String = field_0;
            }
            afterwire_core::bodies::Rendering::Json { 0: field_0 } => {
                let _: std::string::String = field_0;
            }
        }
    }
    fn text(it: &afterwire_core::bodies::Rendering) {
        let _: &str = afterwire_core::bodies::Rendering::text(it);
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::bodies::Rendering>;
}

mod _bodies_indent {
    fn indent(json: &str) {
        let _: std::string::String = afterwire_core::bodies::indent(json);
    }
}

mod _bodies_read {
    fn read(
        payload: afterwire_core::bodies::Payload<'_>,
        extra: &[&dyn afterwire_core::bodies::BodyDecoder],
    ) {
        let _: afterwire_core::bodies::Reading = afterwire_core::bodies::read(payload, extra);
    }
}

mod _capture_Capture {
    fn _shape<'w>(it: afterwire_core::capture::Capture<'w>) {
        match it {
            afterwire_core::capture::Capture { .. } => {}
        }
    }
    fn open<'w>(
        world: &'w dyn afterwire_core::world::World,
        content: afterwire_core::formats::Content<'w>,
        validation: afterwire_core::formats::Validation,
        gate: afterwire_core::redaction::Gate<'w>,
        visit: std::option::Option<afterwire_core::capture::Visit<'_>>,
    ) {
        let _: afterwire_core::error::Result<afterwire_core::capture::Capture<'w>> =
            afterwire_core::capture::Capture::open(world, content, validation, gate, visit);
    }
    fn format<'w>(it: &afterwire_core::capture::Capture<'w>) {
        let _: afterwire_core::formats::Format = afterwire_core::capture::Capture::format(it);
    }
    fn total<'w>(it: &afterwire_core::capture::Capture<'w>) {
        let _: u64 = afterwire_core::capture::Capture::total(it);
    }
    fn decoder<'w>(it: &afterwire_core::capture::Capture<'w>) {
        let _: &afterwire_core::formats::Decoder = afterwire_core::capture::Capture::decoder(it);
    }
    fn deviations<'w>(it: &afterwire_core::capture::Capture<'w>) {
        let _: std::vec::Vec<afterwire_core::formats::Deviation> =
            afterwire_core::capture::Capture::deviations(it);
    }
    fn warnings<'w>(it: &afterwire_core::capture::Capture<'w>) {
        let _: std::vec::Vec<std::string::String> = afterwire_core::capture::Capture::warnings(it);
    }
    fn limitations<'w>(it: &afterwire_core::capture::Capture<'w>) {
        let _: std::vec::Vec<std::string::String> =
            afterwire_core::capture::Capture::limitations(it);
    }
    fn read<'w>(
        it: &mut afterwire_core::capture::Capture<'w>,
        ordinal: u64,
        visit: afterwire_core::capture::Visit<'_>,
    ) {
        let _: afterwire_core::error::Result<()> =
            afterwire_core::capture::Capture::read(it, ordinal, visit);
    }
}

mod _capture_Visit {
    fn _same<'v>(it: afterwire_core::capture::Visit<'v>) {
        let _: &'v mut dyn std::ops::FnMut(
            &afterwire_core::redaction::Record<'_>,
        ) -> afterwire_core::error::Result<()> = it;
    }
}

mod _error_Code {
    fn _shape(it: afterwire_core::error::Code) {
        match it {
            afterwire_core::error::Code::InvalidRequest => {}
            afterwire_core::error::Code::ConfigurationInvalid => {}
            afterwire_core::error::Code::AccessDenied => {}
            afterwire_core::error::Code::ProviderUnavailable => {}
            afterwire_core::error::Code::ArtifactChanged => {}
            afterwire_core::error::Code::EvidenceIntegrityMismatch => {}
            afterwire_core::error::Code::ProviderTimeout => {}
            afterwire_core::error::Code::ExecutionFailure => {}
            afterwire_core::error::Code::UnreadableOutput => {}
            afterwire_core::error::Code::CleanupIncomplete => {}
            afterwire_core::error::Code::UnsupportedTarget => {}
            afterwire_core::error::Code::ResourceConstraint => {}
            afterwire_core::error::Code::Cancelled => {}
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::cmp::Eq
            + std::cmp::PartialEq
            + std::fmt::Debug
            + std::marker::Copy
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::error::Code>;
}

mod _error_Details {
    fn _shape(it: afterwire_core::error::Details) {
        match it {
            afterwire_core::error::Details { issues, facts } => {
                let _: std::vec::Vec<afterwire_core::error::Issue> = issues;
                let _: serde_json::Map<std::string::String, serde_json::Value> = facts;
            }
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::default::Default
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::error::Details>;
}

mod _error_Error {
    fn _shape(it: afterwire_core::error::Error) {
        match it {
            afterwire_core::error::Error { .. } => {}
        }
    }
    fn new(
        code: afterwire_core::error::Code,
        message: impl std::convert::Into<std::string::String>,
        remedy: impl std::convert::Into<std::string::String>,
    ) {
        let _: afterwire_core::error::Error =
            afterwire_core::error::Error::new(code, message, remedy);
    }
    fn argument(
        name: &str,
        reason: impl std::fmt::Display,
        remedy: impl std::convert::Into<std::string::String>,
    ) {
        let _: afterwire_core::error::Error =
            afterwire_core::error::Error::argument(name, reason, remedy);
    }
    fn setting(
        name: &str,
        reason: impl std::fmt::Display,
        remedy: impl std::convert::Into<std::string::String>,
    ) {
        let _: afterwire_core::error::Error =
            afterwire_core::error::Error::setting(name, reason, remedy);
    }
    fn malformed(path: &str, offset: u64, reason: impl std::fmt::Display, remedy: &str) {
        let _: afterwire_core::error::Error =
            afterwire_core::error::Error::malformed(path, offset, reason, remedy);
    }
    fn truncated(path: &str, offset: u64) {
        let _: afterwire_core::error::Error = afterwire_core::error::Error::truncated(path, offset);
    }
    fn is_truncation(it: &afterwire_core::error::Error) {
        let _: bool = afterwire_core::error::Error::is_truncation(it);
    }
    fn issue(
        it: afterwire_core::error::Error,
        path: impl std::convert::Into<std::string::String>,
        reason: impl std::fmt::Display,
    ) {
        let _: afterwire_core::error::Error = afterwire_core::error::Error::issue(it, path, reason);
    }
    fn fact(
        it: afterwire_core::error::Error,
        name: &str,
        value: impl std::convert::Into<serde_json::Value>,
    ) {
        let _: afterwire_core::error::Error = afterwire_core::error::Error::fact(it, name, value);
    }
    fn after_evidence(it: afterwire_core::error::Error, id: &str) {
        let _: afterwire_core::error::Error = afterwire_core::error::Error::after_evidence(it, id);
    }
    fn remedy(
        it: afterwire_core::error::Error,
        action: impl std::convert::Into<std::string::String>,
    ) {
        let _: afterwire_core::error::Error = afterwire_core::error::Error::remedy(it, action);
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::error::Error
            + std::fmt::Debug
            + std::fmt::Display
            + std::marker::Send
            + std::marker::Sync
            + std::ops::Deref
            + std::ops::DerefMut,
    >() {
    }
    const _: fn() = _has::<afterwire_core::error::Error>;
}

mod _error_Issue {
    fn _shape(it: afterwire_core::error::Issue) {
        match it {
            afterwire_core::error::Issue { path, reason } => {
                let _: std::string::String = path;
                let _: std::string::String = reason;
            }
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::error::Issue>;
}

mod _error_Remediation {
    fn _shape(it: afterwire_core::error::Remediation) {
        match it {
            afterwire_core::error::Remediation { action } => {
                let _: std::string::String = action;
            }
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::error::Remediation>;
}

mod _error_Report {
    fn _shape(it: afterwire_core::error::Report) {
        match it {
            afterwire_core::error::Report {
                code,
                category,
                message,
                retryable,
                remediation,
                details,
                ..
            } => {
                let _: afterwire_core::error::Code = code;
                let _: std::borrow::Cow<'static, str> = category;
                let _: std::string::String = message;
                let _: bool = retryable;
                let _: afterwire_core::error::Remediation = remediation;
                let _: afterwire_core::error::Details = details;
            }
            _ => {}
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::error::Report>;
}

mod _error_Result {
    fn _same<T, E>(it: afterwire_core::error::Result<T, E>) {
        let _: std::result::Result<T, E> = it;
    }
}

mod _evidence_Artifact {
    fn _shape(it: afterwire_core::evidence::Artifact) {
        match it {
            afterwire_core::evidence::Artifact {
                path,
                sha256,
                bytes,
            } => {
                let _: std::string::String = path;
                let _: std::option::Option<std::string::String> = sha256;
                let _: u64 = bytes;
            }
        }
    }
    fn serialize<__S: serde::Serializer>(
        __self: &afterwire_core::evidence::Artifact,
        __serializer: __S,
    ) {
        let _: std::result::Result<__S::Ok, __S::Error> =
            afterwire_core::evidence::Artifact::serialize(__self, __serializer);
    }
    fn deserialize<'de, __D: serde::Deserializer<'de>>(__deserializer: __D) {
        let _: std::result::Result<afterwire_core::evidence::Artifact, __D::Error> =
            afterwire_core::evidence::Artifact::deserialize(__deserializer);
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::cmp::PartialEq
            + std::default::Default
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::evidence::Artifact>;
}

mod _evidence_Blocked {
    fn _shape(it: afterwire_core::evidence::Blocked) {
        match it {
            afterwire_core::evidence::Blocked { origin, requests } => {
                let _: std::string::String = origin;
                let _: u64 = requests;
            }
        }
    }
    fn count(origins: impl std::iter::IntoIterator<Item = std::string::String>) {
        let _: std::vec::Vec<afterwire_core::evidence::Blocked> =
            afterwire_core::evidence::Blocked::count(origins);
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::evidence::Blocked>;
}

mod _evidence_CaptureFacts {
    fn _shape(it: afterwire_core::evidence::CaptureFacts) {
        match it {
            afterwire_core::evidence::CaptureFacts {
                artifact,
                format,
                decoder,
                total_records,
                deviations,
                limitations,
                warnings,
                protobuf_coverage,
                scenario,
            } => {
                let _: afterwire_core::evidence::Artifact = artifact;
                let _: afterwire_core::formats::Format = format;
                let _: afterwire_core::formats::Decoder = decoder;
                let _: u64 = total_records;
                let _: std::vec::Vec<afterwire_core::formats::Deviation> = deviations;
                let _: std::vec::Vec<std::string::String> = limitations;
                let _: std::vec::Vec<std::string::String> = warnings;
                let _: std::option::Option<afterwire_core::protobuf::Coverage> = protobuf_coverage;
                let _: std::option::Option<afterwire_core::evidence::Visit> = scenario;
            }
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::evidence::CaptureFacts>;
}

mod _evidence_Confidence {
    fn _shape(it: afterwire_core::evidence::Confidence) {
        match it {
            afterwire_core::evidence::Confidence::Observed => {}
            afterwire_core::evidence::Confidence::Derived => {}
            afterwire_core::evidence::Confidence::Inferred => {}
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::fmt::Debug
            + std::marker::Copy
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::evidence::Confidence>;
}

mod _evidence_Envelope {
    fn _shape(it: afterwire_core::evidence::Envelope) {
        match it {
            afterwire_core::evidence::Envelope {
                operation,
                predicate_type,
                parameters,
                confidence,
                limitations,
                evidence_links,
                plugins,
                clock,
            } => {
                let _: &'static str = operation;
                let _: &'static str = predicate_type;
                let _: serde_json::Value = parameters;
                let _: afterwire_core::evidence::Confidence = confidence;
                let _: std::vec::Vec<std::string::String> = limitations;
                let _: std::vec::Vec<std::string::String> = evidence_links;
                let _: std::vec::Vec<afterwire_core::plugins::Identity> = plugins;
                let _: std::option::Option<afterwire_core::quic::Clock> = clock;
            }
        }
    }
    fn _has<T: std::clone::Clone + std::fmt::Debug + std::marker::Send + std::marker::Sync>() {}
    const _: fn() = _has::<afterwire_core::evidence::Envelope>;
}

mod _evidence_NetworkContent {
    fn _shape(it: afterwire_core::evidence::NetworkContent) {
        match it {
            afterwire_core::evidence::NetworkContent {
                request_body,
                response_body,
                header_values,
            } => {
                let _: bool = request_body;
                let _: bool = response_body;
                let _: bool = header_values;
            }
        }
    }
    fn _has<
        T: schemars::JsonSchema
            + serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::default::Default
            + std::fmt::Debug
            + std::marker::Copy
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::evidence::NetworkContent>;
}

mod _evidence_Visit {
    fn _shape(it: afterwire_core::evidence::Visit) {
        match it {
            afterwire_core::evidence::Visit {
                browser,
                network_content,
                completed_steps,
                failure,
                blocked,
            } => {
                let _: std::string::String = browser;
                let _: afterwire_core::evidence::NetworkContent = network_content;
                let _: usize = completed_steps;
                let _: std::option::Option<std::string::String> = failure;
                let _: std::vec::Vec<afterwire_core::evidence::Blocked> = blocked;
            }
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::default::Default
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::evidence::Visit>;
}

mod _exchange_Body {
    fn _shape<'a>(it: afterwire_core::exchange::Body<'a>) {
        match it {
            afterwire_core::exchange::Body { .. } => {}
        }
    }
    fn pointer<'a>(it: afterwire_core::exchange::Body<'a>) {
        let _: std::string::String = afterwire_core::exchange::Body::pointer(it);
    }
    fn side<'a>(it: afterwire_core::exchange::Body<'a>) {
        let _: afterwire_core::exchange::Side = afterwire_core::exchange::Body::side(it);
    }
    fn mime_type<'a>(it: afterwire_core::exchange::Body<'a>) {
        let _: std::option::Option<std::borrow::Cow<'a, str>> =
            afterwire_core::exchange::Body::mime_type(it);
    }
    fn content<'a>(it: afterwire_core::exchange::Body<'a>) {
        let _: afterwire_core::exchange::Content<'a> = afterwire_core::exchange::Body::content(it);
    }
    fn byte_count<'a>(it: afterwire_core::exchange::Body<'a>) {
        let _: std::option::Option<u64> = afterwire_core::exchange::Body::byte_count(it);
    }
    fn parameters<'a>(it: afterwire_core::exchange::Body<'a>) {
        let _: afterwire_core::exchange::Fields<'a> =
            afterwire_core::exchange::Body::parameters(it);
    }
    fn decode<'a>(it: afterwire_core::exchange::Body<'a>) {
        let _: afterwire_core::exchange::Decoded<'a> = afterwire_core::exchange::Body::decode(it);
    }
    fn _has<T: std::clone::Clone + std::marker::Copy + std::marker::Send + std::marker::Sync>() {}
    const _: fn() = _has::<afterwire_core::exchange::Body<'static>>;
}

mod _exchange_Content {
    fn _shape<'a>(it: afterwire_core::exchange::Content<'a>) {
        match it {
            afterwire_core::exchange::Content::Unknown => {}
            afterwire_core::exchange::Content::Excluded => {}
            afterwire_core::exchange::Content::Bytes { 0: field_0 } => {
                let _: std::borrow::Cow<'a, [u8]> = field_0;
            }
            afterwire_core::exchange::Content::Text { 0: field_0 } => {
                let _: std::borrow::Cow<'a, str> = field_0;
            }
            afterwire_core::exchange::Content::Opaque { 0: field_0 } => {
                let _: std::borrow::Cow<'a, str> = field_0;
            }
        }
    }
    fn _has<T: std::marker::Send + std::marker::Sync>() {}
    const _: fn() = _has::<afterwire_core::exchange::Content<'static>>;
}

mod _exchange_Conversation {
    fn _shape<'a>(it: afterwire_core::exchange::Conversation<'a>) {
        match it {
            afterwire_core::exchange::Conversation { messages, problem } => {
                let _: std::vec::Vec<afterwire_core::exchange::Datagram<'a>> = messages;
                let _: std::option::Option<afterwire_core::layers::Problem> = problem;
            }
        }
    }
    fn of<'a>(record: &afterwire_core::redaction::Record<'a>) {
        let _: afterwire_core::exchange::Conversation<'a> =
            afterwire_core::exchange::Conversation::of(record);
    }
    fn _has<T: std::default::Default + std::marker::Send + std::marker::Sync>() {}
    const _: fn() = _has::<afterwire_core::exchange::Conversation<'static>>;
}

mod _exchange_Datagram {
    fn _shape<'a>(it: afterwire_core::exchange::Datagram<'a>) {
        match it {
            afterwire_core::exchange::Datagram {
                side,
                time,
                kind,
                content,
            } => {
                let _: afterwire_core::exchange::Side = side;
                let _: std::option::Option<std::borrow::Cow<'a, str>> = time;
                let _: afterwire_core::exchange::DatagramKind = kind;
                let _: afterwire_core::exchange::Content<'a> = content;
            }
        }
    }
    fn _has<T: std::marker::Send + std::marker::Sync>() {}
    const _: fn() = _has::<afterwire_core::exchange::Datagram<'static>>;
}

mod _exchange_DatagramKind {
    fn _shape(it: afterwire_core::exchange::DatagramKind) {
        match it {
            afterwire_core::exchange::DatagramKind::Text => {}
            afterwire_core::exchange::DatagramKind::Binary => {}
            afterwire_core::exchange::DatagramKind::Close => {}
            afterwire_core::exchange::DatagramKind::Ping => {}
            afterwire_core::exchange::DatagramKind::Pong => {}
            afterwire_core::exchange::DatagramKind::Other => {}
            afterwire_core::exchange::DatagramKind::Raw => {}
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::cmp::Eq
            + std::cmp::PartialEq
            + std::fmt::Debug
            + std::marker::Copy
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::exchange::DatagramKind>;
}

mod _exchange_Decoded {
    fn _shape<'a>(it: afterwire_core::exchange::Decoded<'a>) {
        match it {
            afterwire_core::exchange::Decoded {
                content,
                codings,
                problem,
                trailers,
            } => {
                let _: afterwire_core::exchange::Content<'a> = content;
                let _: std::vec::Vec<std::string::String> = codings;
                let _: std::option::Option<afterwire_core::layers::Problem> = problem;
                let _: afterwire_core::exchange::Trailers<'a> = trailers;
            }
        }
    }
    fn _has<T: std::marker::Send + std::marker::Sync>() {}
    const _: fn() = _has::<afterwire_core::exchange::Decoded<'static>>;
}

mod _exchange_Exchange {
    fn _shape<'a>(it: afterwire_core::exchange::Exchange<'a>) {
        match it {
            afterwire_core::exchange::Exchange {
                method,
                url,
                status,
                reason,
                started,
                time_ms,
                server,
                error,
                request,
                response,
                ..
            } => {
                let _: std::option::Option<std::borrow::Cow<'a, str>> = method;
                let _: std::option::Option<std::borrow::Cow<'a, str>> = url;
                let _: std::option::Option<u64> = status;
                let _: std::option::Option<std::borrow::Cow<'a, str>> = reason;
                let _: std::option::Option<std::borrow::Cow<'a, str>> = started;
                let _: std::option::Option<f64> = time_ms;
                let _: std::option::Option<std::borrow::Cow<'a, str>> = server;
                let _: std::option::Option<std::borrow::Cow<'a, str>> = error;
                let _: std::option::Option<afterwire_core::exchange::Message<'a>> = request;
                let _: std::option::Option<afterwire_core::exchange::Message<'a>> = response;
            }
        }
    }
    fn of<'a>(record: &afterwire_core::redaction::Record<'a>) {
        let _: std::option::Option<afterwire_core::exchange::Exchange<'a>> =
            afterwire_core::exchange::Exchange::of(record);
    }
    fn bodies<'a>(it: &afterwire_core::exchange::Exchange<'a>) {
        let _: Option<afterwire_core::exchange::Body<'a>> =
            afterwire_core::exchange::Exchange::bodies(it).next();
    }
    fn phases<'a>(it: &afterwire_core::exchange::Exchange<'a>) {
        let _: Option<(&'static str, f64)> = afterwire_core::exchange::Exchange::phases(it).next();
    }
    fn disjoint_phases<'a>(it: &afterwire_core::exchange::Exchange<'a>) {
        let _: Option<(&'static str, f64)> =
            afterwire_core::exchange::Exchange::disjoint_phases(it).next();
    }
    fn location<'a>(it: &afterwire_core::exchange::Exchange<'a>) {
        let _: std::option::Option<std::borrow::Cow<'a, str>> =
            afterwire_core::exchange::Exchange::location(it);
    }
    fn is_http<'a>(
        it: &afterwire_core::exchange::Exchange<'a>,
        format: afterwire_core::formats::Format,
    ) {
        let _: bool = afterwire_core::exchange::Exchange::is_http(it, format);
    }
    fn _has<T: std::default::Default + std::marker::Send + std::marker::Sync>() {}
    const _: fn() = _has::<afterwire_core::exchange::Exchange<'static>>;
}

mod _exchange_Field {
    fn _shape<'a>(it: afterwire_core::exchange::Field<'a>) {
        match it {
            afterwire_core::exchange::Field {
                name,
                value,
                is_redacted,
                credential,
            } => {
                let _: std::option::Option<std::borrow::Cow<'a, str>> = name;
                let _: std::option::Option<std::borrow::Cow<'a, str>> = value;
                let _: bool = is_redacted;
                let _: std::option::Option<afterwire_core::tree::Credential<&'a str>> = credential;
            }
        }
    }
    fn spelled<'a>(it: &afterwire_core::exchange::Field<'a>) {
        let _: std::borrow::Cow<'a, str> = afterwire_core::exchange::Field::spelled(it);
    }
    fn _has<T: std::marker::Send + std::marker::Sync>() {}
    const _: fn() = _has::<afterwire_core::exchange::Field<'static>>;
}

mod _exchange_Fields {
    fn _shape<'a>(it: afterwire_core::exchange::Fields<'a>) {
        match it {
            afterwire_core::exchange::Fields { .. } => {}
        }
    }
    fn iter<'a>(it: afterwire_core::exchange::Fields<'a>) {
        let _: Option<afterwire_core::exchange::Field<'a>> =
            afterwire_core::exchange::Fields::iter(it).next();
    }
    fn named<'a>(it: afterwire_core::exchange::Fields<'a>, name: &str) {
        let _: Option<afterwire_core::exchange::Field<'a>> =
            afterwire_core::exchange::Fields::named(it, name).next();
    }
    fn _has<
        T: std::clone::Clone
            + std::default::Default
            + std::marker::Copy
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::exchange::Fields<'static>>;
}

mod _exchange_Message {
    fn _shape<'a>(it: afterwire_core::exchange::Message<'a>) {
        match it {
            afterwire_core::exchange::Message {
                version,
                headers,
                trailers,
                cookies,
                body,
            } => {
                let _: std::option::Option<std::borrow::Cow<'a, str>> = version;
                let _: afterwire_core::exchange::Fields<'a> = headers;
                let _: afterwire_core::exchange::Fields<'a> = trailers;
                let _: afterwire_core::exchange::Fields<'a> = cookies;
                let _: afterwire_core::exchange::Body<'a> = body;
            }
        }
    }
    fn _has<T: std::marker::Send + std::marker::Sync>() {}
    const _: fn() = _has::<afterwire_core::exchange::Message<'static>>;
}

mod _exchange_PHASES {
    const _: [&str; 7] = afterwire_core::exchange::PHASES;
}

mod _exchange_Side {
    fn _shape(it: afterwire_core::exchange::Side) {
        match it {
            afterwire_core::exchange::Side::Request => {}
            afterwire_core::exchange::Side::Response => {}
        }
    }
    fn name(it: afterwire_core::exchange::Side) {
        let _: &'static str = afterwire_core::exchange::Side::name(it);
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::cmp::Eq
            + std::cmp::Ord
            + std::cmp::PartialEq
            + std::cmp::PartialOrd
            + std::fmt::Debug
            + std::marker::Copy
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::exchange::Side>;
}

mod _exchange_Trailers {
    fn _shape<'a>(it: afterwire_core::exchange::Trailers<'a>) {
        match it {
            afterwire_core::exchange::Trailers::Block { 0: field_0 } => {
                let _: std::vec::Vec<u8> = field_0;
            }
            afterwire_core::exchange::Trailers::Apart { fields, is_framed } => {
                let _: afterwire_core::exchange::Fields<'a> = fields;
                let _: bool = is_framed;
            }
        }
    }
    fn _has<T: std::marker::Send + std::marker::Sync>() {}
    const _: fn() = _has::<afterwire_core::exchange::Trailers<'static>>;
}

mod _export_Dropped {
    fn _shape(it: afterwire_core::export::Dropped) {
        match it {
            afterwire_core::export::Dropped {
                reason,
                count,
                record_ordinals,
            } => {
                let _: std::string::String = reason;
                let _: u64 = count;
                let _: std::vec::Vec<u64> = record_ordinals;
            }
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::default::Default
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::export::Dropped>;
}

mod _export_Report {
    fn _shape(it: afterwire_core::export::Report) {
        match it {
            afterwire_core::export::Report {
                entries,
                other_records,
                dropped_bodies,
                secrets,
            } => {
                let _: u64 = entries;
                let _: u64 = other_records;
                let _: std::vec::Vec<afterwire_core::export::Dropped> = dropped_bodies;
                let _: std::option::Option<afterwire_core::secrets::Findings> = secrets;
            }
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::default::Default
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::export::Report>;
}

mod _filter_Filter {
    fn _shape(it: afterwire_core::filter::Filter) {
        match it {
            afterwire_core::filter::Filter { .. } => {}
        }
    }
    fn parse(argument: &str, text: &str) {
        let _: afterwire_core::error::Result<afterwire_core::filter::Filter> =
            afterwire_core::filter::Filter::parse(argument, text);
    }
    fn needs_records(it: &afterwire_core::filter::Filter) {
        let _: bool = afterwire_core::filter::Filter::needs_records(it);
    }
    fn reads_bodies(it: &afterwire_core::filter::Filter) {
        let _: bool = afterwire_core::filter::Filter::reads_bodies(it);
    }
    fn warning(it: &afterwire_core::filter::Filter) {
        let _: std::option::Option<std::string::String> =
            afterwire_core::filter::Filter::warning(it);
    }
    fn admits(it: &afterwire_core::filter::Filter, record: &afterwire_core::redaction::Record<'_>) {
        let _: bool = afterwire_core::filter::Filter::admits(it, record);
    }
    fn admits_row(
        it: &afterwire_core::filter::Filter,
        row: &afterwire_core::views::Row<'_>,
        record: std::option::Option<&afterwire_core::redaction::Record<'_>>,
    ) {
        let _: bool = afterwire_core::filter::Filter::admits_row(it, row, record);
    }
    fn _has<T: std::default::Default + std::marker::Send + std::marker::Sync>() {}
    const _: fn() = _has::<afterwire_core::filter::Filter>;
}

mod _formats_Content {
    fn _shape<'w>(it: afterwire_core::formats::Content<'w>) {
        match it {
            afterwire_core::formats::Content {
                kind, file, bytes, ..
            } => {
                let _: afterwire_core::formats::Kind = kind;
                let _: afterwire_core::world::File = file;
                let _: u64 = bytes;
            }
        }
    }
}

mod _formats_Decoder {
    fn _shape(it: afterwire_core::formats::Decoder) {
        match it {
            afterwire_core::formats::Decoder {
                name,
                version,
                rules,
                validation,
                producer_profile,
                importer,
            } => {
                let _: std::string::String = name;
                let _: std::string::String = version;
                let _: std::vec::Vec<std::string::String> = rules;
                let _: afterwire_core::formats::Validation = validation;
                let _: std::option::Option<std::string::String> = producer_profile;
                let _: std::option::Option<afterwire_core::plugins::Identity> = importer;
            }
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::formats::Decoder>;
}

mod _formats_Deviation {
    fn _shape(it: afterwire_core::formats::Deviation) {
        match it {
            afterwire_core::formats::Deviation {
                rule,
                count,
                pointers,
            } => {
                let _: std::string::String = rule;
                let _: u64 = count;
                let _: std::vec::Vec<std::string::String> = pointers;
            }
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::formats::Deviation>;
}

mod _formats_Format {
    fn _shape(it: afterwire_core::formats::Format) {
        match it {
            afterwire_core::formats::Format::Har => {}
            afterwire_core::formats::Format::Saz => {}
            afterwire_core::formats::Format::Mitmproxy => {}
            afterwire_core::formats::Format::Qlog => {}
        }
    }
    fn name(it: afterwire_core::formats::Format) {
        let _: &'static str = afterwire_core::formats::Format::name(it);
    }
    fn _has<
        T: schemars::JsonSchema
            + serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::cmp::Eq
            + std::cmp::PartialEq
            + std::fmt::Debug
            + std::marker::Copy
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::formats::Format>;
}

mod _formats_Kind {
    fn _shape(it: afterwire_core::formats::Kind) {
        match it {
            afterwire_core::formats::Kind::Capture { 0: field_0 } => {
                let _: afterwire_core::formats::Format = field_0;
            }
            afterwire_core::formats::Kind::Evidence => {}
        }
    }
    fn _has<
        T: std::clone::Clone
            + std::cmp::Eq
            + std::cmp::PartialEq
            + std::fmt::Debug
            + std::marker::Copy
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::formats::Kind>;
}

mod _formats_Location {
    fn _shape(it: afterwire_core::formats::Location) {
        match it {
            afterwire_core::formats::Location::JsonPointer { pointer } => {
                let _: std::string::String = pointer;
            }
            afterwire_core::formats::Location::ByteRange { offset, bytes } => {
                let _: u64 = offset;
                let _: u64 = bytes;
            }
            afterwire_core::formats::Location::ArchiveMembers { members } => {
                let _: std::vec::Vec<std::string::String> = members;
            }
            afterwire_core::formats::Location::Unknown { reason } => {
                let _: std::string::String = reason;
            }
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::cmp::Eq
            + std::cmp::PartialEq
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::formats::Location>;
}

mod _formats_Validation {
    fn _shape(it: afterwire_core::formats::Validation) {
        match it {
            afterwire_core::formats::Validation::Strict => {}
            afterwire_core::formats::Validation::Lenient => {}
        }
    }
    fn _has<
        T: schemars::JsonSchema
            + serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::cmp::Eq
            + std::cmp::PartialEq
            + std::default::Default
            + std::fmt::Debug
            + std::marker::Copy
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::formats::Validation>;
}

mod _formats_har_frame {
    fn har_frame(creator: &str, version: &str) {
        let _: [std::string::String; 2] = afterwire_core::formats::har_frame(creator, version);
    }
}

mod _formats_identify {
    fn identify<'w>(
        world: &'w dyn afterwire_core::world::World,
        file: afterwire_core::world::File,
        named: std::option::Option<afterwire_core::formats::Format>,
        check_size: &dyn std::ops::Fn(u64) -> afterwire_core::error::Result<()>,
    ) {
        let _: afterwire_core::error::Result<afterwire_core::formats::Content<'w>> =
            afterwire_core::formats::identify(world, file, named, check_size);
    }
}

mod _json_parse {
    fn parse<'a>(text: &'a str, arena: &'a afterwire_core::tree::Arena, levels: usize) {
        let _: afterwire_core::error::Result<afterwire_core::tree::Value<'a>> =
            afterwire_core::json::parse(text, arena, levels);
    }
}

mod _json_string_length {
    fn string_length(json: &[u8]) {
        let _: std::option::Option<usize> = afterwire_core::json::string_length(json);
    }
}

mod _layers_Framing {
    fn _shape(it: afterwire_core::layers::Framing) {
        match it {
            afterwire_core::layers::Framing::Raw => {}
            afterwire_core::layers::Framing::Grpc => {}
            afterwire_core::layers::Framing::GrpcWeb => {}
            afterwire_core::layers::Framing::GrpcWebText => {}
        }
    }
    fn _has<
        T: schemars::JsonSchema
            + serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::cmp::Eq
            + std::cmp::PartialEq
            + std::fmt::Debug
            + std::marker::Copy
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::layers::Framing>;
}

mod _layers_MediaType {
    fn _shape(it: afterwire_core::layers::MediaType) {
        match it {
            afterwire_core::layers::MediaType {
                essence,
                is_well_formed,
                ..
            } => {
                let _: std::string::String = essence;
                let _: bool = is_well_formed;
            }
        }
    }
    fn parse(text: &str) {
        let _: afterwire_core::layers::MediaType = afterwire_core::layers::MediaType::parse(text);
    }
    fn valid_essence(text: &str) {
        let _: std::option::Option<std::string::String> =
            afterwire_core::layers::MediaType::valid_essence(text);
    }
    fn values(it: &afterwire_core::layers::MediaType, name: &str) {
        let _: Option<&str> = afterwire_core::layers::MediaType::values(it, name).next();
    }
    fn parameter(it: &afterwire_core::layers::MediaType, name: &str) {
        let _: std::option::Option<&str> = afterwire_core::layers::MediaType::parameter(it, name);
    }
    fn has_syntax(it: &afterwire_core::layers::MediaType, syntax: &str) {
        let _: bool = afterwire_core::layers::MediaType::has_syntax(it, syntax);
    }
    fn _has<
        T: std::clone::Clone
            + std::default::Default
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::layers::MediaType>;
}

mod _layers_Problem {
    fn _shape(it: afterwire_core::layers::Problem) {
        match it {
            afterwire_core::layers::Problem { reason, offset } => {
                let _: std::borrow::Cow<'static, str> = reason;
                let _: usize = offset;
            }
        }
    }
    fn new(reason: impl std::convert::Into<std::borrow::Cow<'static, str>>, offset: usize) {
        let _: afterwire_core::layers::Problem =
            afterwire_core::layers::Problem::new(reason, offset);
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::cmp::Eq
            + std::cmp::PartialEq
            + std::fmt::Debug
            + std::fmt::Display
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::layers::Problem>;
}

mod _limits_CAPTURE_BYTES {
    const _: u64 = afterwire_core::limits::CAPTURE_BYTES;
}

mod _limits_CATALOG_BYTES {
    const _: usize = afterwire_core::limits::CATALOG_BYTES;
}

mod _limits_CITED_RECORDS {
    const _: usize = afterwire_core::limits::CITED_RECORDS;
}

mod _limits_CODINGS {
    const _: usize = afterwire_core::limits::CODINGS;
}

mod _limits_DEVIATION_POINTERS {
    const _: usize = afterwire_core::limits::DEVIATION_POINTERS;
}

mod _limits_EVIDENCE_NESTING {
    const _: usize = afterwire_core::limits::EVIDENCE_NESTING;
}

mod _limits_FILTER_BYTES {
    const _: usize = afterwire_core::limits::FILTER_BYTES;
}

mod _limits_FINDINGS {
    const _: usize = afterwire_core::limits::FINDINGS;
}

mod _limits_INDENTED_BYTES {
    const _: usize = afterwire_core::limits::INDENTED_BYTES;
}

mod _limits_INFLATED_BYTES {
    const _: usize = afterwire_core::limits::INFLATED_BYTES;
}

mod _limits_INLINE_CAPTURE_BYTES {
    const _: u64 = afterwire_core::limits::INLINE_CAPTURE_BYTES;
}

mod _limits_INLINE_EVIDENCE_BYTES {
    const _: u64 = afterwire_core::limits::INLINE_EVIDENCE_BYTES;
}

mod _limits_NESTING {
    const _: usize = afterwire_core::limits::NESTING;
}

mod _limits_QUERY_COMBINATIONS {
    const _: usize = afterwire_core::limits::QUERY_COMBINATIONS;
}

mod _limits_QUERY_EFFORT {
    const _: usize = afterwire_core::limits::QUERY_EFFORT;
}

mod _limits_QUERY_PARAMETERS {
    const _: usize = afterwire_core::limits::QUERY_PARAMETERS;
}

mod _limits_REGEX_BYTES {
    const _: usize = afterwire_core::limits::REGEX_BYTES;
}

mod _limits_RENDERED_BYTES {
    const _: usize = afterwire_core::limits::RENDERED_BYTES;
}

mod _limits_REQUEST_BYTES {
    const _: u64 = afterwire_core::limits::REQUEST_BYTES;
}

mod _limits_SCHEMA_BYTES {
    const _: u64 = afterwire_core::limits::SCHEMA_BYTES;
}

mod _limits_SHOWN_MESSAGES {
    const _: usize = afterwire_core::limits::SHOWN_MESSAGES;
}

mod _limits_STATE_BODY_BYTES {
    const _: usize = afterwire_core::limits::STATE_BODY_BYTES;
}

mod _limits_STATE_DOCUMENT_BYTES {
    const _: usize = afterwire_core::limits::STATE_DOCUMENT_BYTES;
}

mod _limits_SUMMARY_CONTAINER_BYTES {
    const _: usize = afterwire_core::limits::SUMMARY_CONTAINER_BYTES;
}

mod _limits_TRAILER_FIELDS {
    const _: usize = afterwire_core::limits::TRAILER_FIELDS;
}

mod _limits_check_capture {
    fn check_capture(bytes: u64) {
        let _: afterwire_core::error::Result<()> = afterwire_core::limits::check_capture(bytes);
    }
}

mod _operations_Api {
    fn _shape(it: afterwire_core::operations::Api) {
        match it {
            afterwire_core::operations::Api {
                capture_paths,
                origin,
                openapi,
                examples,
            } => {
                let _: std::vec::Vec<std::string::String> = capture_paths;
                let _: std::option::Option<std::string::String> = origin;
                let _: bool = openapi;
                let _: bool = examples;
            }
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::default::Default
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::operations::Api>;
}

mod _operations_Detail {
    fn _shape(it: afterwire_core::operations::Detail) {
        match it {
            afterwire_core::operations::Detail::Complete => {}
            afterwire_core::operations::Detail::Summary => {}
        }
    }
    fn _has<
        T: schemars::JsonSchema
            + serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::cmp::Eq
            + std::cmp::PartialEq
            + std::fmt::Debug
            + std::marker::Copy
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::operations::Detail>;
}

mod _operations_Diff {
    fn _shape(it: afterwire_core::operations::Diff) {
        match it {
            afterwire_core::operations::Diff {
                capture_paths,
                filter,
                ignore,
            } => {
                let _: [std::string::String; 2] = capture_paths;
                let _: std::string::String = filter;
                let _: std::vec::Vec<std::string::String> = ignore;
            }
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::operations::Diff>;
}

mod _operations_Export {
    fn _shape(it: afterwire_core::operations::Export) {
        match it {
            afterwire_core::operations::Export {
                capture_path,
                filter,
                reveal,
            } => {
                let _: std::string::String = capture_path;
                let _: std::string::String = filter;
                let _: bool = reveal;
            }
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::default::Default
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::operations::Export>;
}

mod _operations_ExportEvidence {
    fn _shape(it: afterwire_core::operations::ExportEvidence) {
        match it {
            afterwire_core::operations::ExportEvidence {
                source,
                output_path,
            } => {
                let _: afterwire_core::views::ViewSource = source;
                let _: std::string::String = output_path;
            }
        }
    }
    fn from_json(text: &str) {
        let _: afterwire_core::error::Result<afterwire_core::operations::ExportEvidence> =
            afterwire_core::operations::ExportEvidence::from_json(text);
    }
    fn _has<
        T: schemars::JsonSchema
            + serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::operations::ExportEvidence>;
}

mod _operations_Inspect {
    fn _shape(it: afterwire_core::operations::Inspect) {
        match it {
            afterwire_core::operations::Inspect {
                capture_path,
                format,
                record_ordinals,
                detail,
                sensitive_values,
                validation,
                decompress,
                protobuf,
            } => {
                let _: std::string::String = capture_path;
                let _: std::option::Option<afterwire_core::formats::Format> = format;
                let _: std::option::Option<std::vec::Vec<u64>> = record_ordinals;
                let _: std::option::Option<afterwire_core::operations::Detail> = detail;
                let _: std::vec::Vec<std::string::String> = sensitive_values;
                let _: afterwire_core::formats::Validation = validation;
                let _: bool = decompress;
                let _: afterwire_core::protobuf::Options = protobuf;
            }
        }
    }
    fn from_json(text: &str) {
        let _: afterwire_core::error::Result<afterwire_core::operations::Inspect> =
            afterwire_core::operations::Inspect::from_json(text);
    }
    fn _has<
        T: schemars::JsonSchema
            + serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::default::Default
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::operations::Inspect>;
}

mod _operations_List {
    fn _shape(it: afterwire_core::operations::List) {
        match it {
            afterwire_core::operations::List {
                capture_path,
                filter,
                sort,
                reverse,
                limit,
            } => {
                let _: std::string::String = capture_path;
                let _: std::string::String = filter;
                let _: std::option::Option<afterwire_core::views::Sort> = sort;
                let _: bool = reverse;
                let _: std::option::Option<u64> = limit;
            }
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::default::Default
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::operations::List>;
}

mod _operations_ListRest {
    fn _shape(it: afterwire_core::operations::ListRest) {
        match it {
            afterwire_core::operations::ListRest { .. } => {}
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::operations::ListRest>;
}

mod _operations_Outcome {
    fn _shape(it: afterwire_core::operations::Outcome) {
        match it {
            afterwire_core::operations::Outcome { warnings } => {
                let _: std::vec::Vec<std::string::String> = warnings;
            }
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::default::Default
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::operations::Outcome>;
}

mod _operations_Record {
    fn _shape(it: afterwire_core::operations::Record) {
        match it {
            afterwire_core::operations::Record {
                scenario,
                secrets,
                visit,
                warnings,
                failure,
                detail,
            } => {
                let _: serde_json::Value = scenario;
                let _: std::vec::Vec<std::string::String> = secrets;
                let _: afterwire_core::evidence::Visit = visit;
                let _: std::vec::Vec<std::string::String> = warnings;
                let _: std::option::Option<afterwire_core::error::Error> = failure;
                let _: afterwire_core::operations::Detail = detail;
            }
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::operations::Record>;
}

mod _operations_Request {
    fn _shape(it: afterwire_core::operations::Request) {
        match it {
            afterwire_core::operations::Request::Inspect { 0: field_0 } => {
                let _: afterwire_core::operations::Inspect = field_0;
            }
            afterwire_core::operations::Request::Keep { 0: field_0 } => {
                let _: afterwire_core::operations::Inspect = field_0;
            }
            afterwire_core::operations::Request::ExportEvidence { 0: field_0 } => {
                let _: afterwire_core::operations::ExportEvidence = field_0;
            }
            afterwire_core::operations::Request::View { 0: field_0 } => {
                let _: afterwire_core::operations::ViewRequest = field_0;
            }
            afterwire_core::operations::Request::List { 0: field_0 } => {
                let _: afterwire_core::operations::List = field_0;
            }
            afterwire_core::operations::Request::ListRest { 0: field_0 } => {
                let _: afterwire_core::operations::ListRest = field_0;
            }
            afterwire_core::operations::Request::Show { 0: field_0 } => {
                let _: afterwire_core::operations::Show = field_0;
            }
            afterwire_core::operations::Request::Api { 0: field_0 } => {
                let _: afterwire_core::operations::Api = field_0;
            }
            afterwire_core::operations::Request::Stats { 0: field_0 } => {
                let _: afterwire_core::operations::Stats = field_0;
            }
            afterwire_core::operations::Request::Trace { 0: field_0 } => {
                let _: afterwire_core::operations::Trace = field_0;
            }
            afterwire_core::operations::Request::Diff { 0: field_0 } => {
                let _: afterwire_core::operations::Diff = field_0;
            }
            afterwire_core::operations::Request::Secrets { 0: field_0 } => {
                let _: afterwire_core::operations::Secrets = field_0;
            }
            afterwire_core::operations::Request::Sanitize { 0: field_0 } => {
                let _: afterwire_core::operations::Sanitize = field_0;
            }
            afterwire_core::operations::Request::Export { 0: field_0 } => {
                let _: afterwire_core::operations::Export = field_0;
            }
            afterwire_core::operations::Request::Record { 0: field_0 } => {
                let _: std::boxed::Box<afterwire_core::operations::Record> = field_0;
            }
        }
    }
    fn inputs(it: &afterwire_core::operations::Request) {
        let _: std::vec::Vec<&str> = afterwire_core::operations::Request::inputs(it);
    }
    fn paths_mut(it: &mut afterwire_core::operations::Request) {
        let _: std::vec::Vec<&mut std::string::String> =
            afterwire_core::operations::Request::paths_mut(it);
    }
    fn sources(it: &afterwire_core::operations::Request) {
        let _: std::vec::Vec<&afterwire_core::views::ViewSource> =
            afterwire_core::operations::Request::sources(it);
    }
    fn schema(it: &afterwire_core::operations::Request) {
        let _: std::option::Option<&str> = afterwire_core::operations::Request::schema(it);
    }
    fn declared(it: &afterwire_core::operations::Request) {
        let _: afterwire_core::redaction::Declared<'_> =
            afterwire_core::operations::Request::declared(it);
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::operations::Request>;
}

mod _operations_Sanitize {
    fn _shape(it: afterwire_core::operations::Sanitize) {
        match it {
            afterwire_core::operations::Sanitize {
                capture_path,
                filter,
                options,
                sensitive_values,
                drop_bodies,
            } => {
                let _: std::string::String = capture_path;
                let _: std::string::String = filter;
                let _: afterwire_core::secrets::Options = options;
                let _: std::vec::Vec<std::string::String> = sensitive_values;
                let _: std::vec::Vec<std::string::String> = drop_bodies;
            }
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::default::Default
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::operations::Sanitize>;
}

mod _operations_Secrets {
    fn _shape(it: afterwire_core::operations::Secrets) {
        match it {
            afterwire_core::operations::Secrets {
                capture_path,
                options,
            } => {
                let _: std::string::String = capture_path;
                let _: afterwire_core::secrets::Options = options;
            }
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::operations::Secrets>;
}

mod _operations_Show {
    fn _shape(it: afterwire_core::operations::Show) {
        match it {
            afterwire_core::operations::Show {
                capture_path,
                ordinal,
                body,
                curl,
                reveal,
                protobuf,
            } => {
                let _: std::string::String = capture_path;
                let _: u64 = ordinal;
                let _: std::option::Option<afterwire_core::exchange::Side> = body;
                let _: bool = curl;
                let _: bool = reveal;
                let _: afterwire_core::protobuf::Options = protobuf;
            }
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::default::Default
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::operations::Show>;
}

mod _operations_Stats {
    fn _shape(it: afterwire_core::operations::Stats) {
        match it {
            afterwire_core::operations::Stats {
                capture_path,
                filter,
                limit,
            } => {
                let _: std::string::String = capture_path;
                let _: std::string::String = filter;
                let _: u64 = limit;
            }
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::operations::Stats>;
}

mod _operations_Trace {
    fn _shape(it: afterwire_core::operations::Trace) {
        match it {
            afterwire_core::operations::Trace {
                capture_path,
                value,
                reveal,
            } => {
                let _: std::string::String = capture_path;
                let _: std::string::String = value;
                let _: bool = reveal;
            }
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::operations::Trace>;
}

mod _operations_ViewRequest {
    fn _shape(it: afterwire_core::operations::ViewRequest) {
        match it {
            afterwire_core::operations::ViewRequest { source, view } => {
                let _: afterwire_core::views::ViewSource = source;
                let _: afterwire_core::views::View = view;
            }
        }
    }
    fn from_json(text: &str) {
        let _: afterwire_core::error::Result<afterwire_core::operations::ViewRequest> =
            afterwire_core::operations::ViewRequest::from_json(text);
    }
    fn of_file(path: std::string::String, view: &str) {
        let _: afterwire_core::error::Result<afterwire_core::operations::ViewRequest> =
            afterwire_core::operations::ViewRequest::of_file(path, view);
    }
    fn _has<
        T: schemars::JsonSchema
            + serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::operations::ViewRequest>;
}

mod _operations_run {
    use afterwire_core::operations::run;
}

mod _plugins_Call {
    fn _shape(it: afterwire_core::plugins::Call) {
        match it {
            afterwire_core::plugins::Call::Fits { content_type, head } => {
                let _: std::string::String = content_type;
                let _: std::vec::Vec<u8> = head;
            }
            afterwire_core::plugins::Call::Decode { content_type, body } => {
                let _: std::string::String = content_type;
                let _: std::vec::Vec<u8> = body;
            }
            afterwire_core::plugins::Call::Recognizes { 0: field_0 } => {
                let _: std::vec::Vec<u8> = field_0;
            }
            afterwire_core::plugins::Call::Feed { 0: field_0 } => {
                let _: std::vec::Vec<u8> = field_0;
            }
            afterwire_core::plugins::Call::FinishImport => {}
            afterwire_core::plugins::Call::Observe {
                0: field_0,
                1: field_1,
            } => {
                let _: u64 = field_0;
                let _: std::boxed::Box<afterwire_core::plugins::Exchange> = field_1;
            }
            afterwire_core::plugins::Call::FinishAnalysis => {}
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::plugins::Call>;
}

mod _plugins_Exchange {
    fn _shape(it: afterwire_core::plugins::Exchange) {
        match it {
            afterwire_core::plugins::Exchange {
                started,
                time_ms,
                method,
                url,
                request,
                status,
                response,
            } => {
                let _: std::option::Option<std::string::String> = started;
                let _: std::option::Option<f64> = time_ms;
                let _: std::string::String = method;
                let _: std::string::String = url;
                let _: afterwire_core::plugins::Message = request;
                let _: std::option::Option<u16> = status;
                let _: std::option::Option<afterwire_core::plugins::Message> = response;
            }
        }
    }
    fn into_entry(it: afterwire_core::plugins::Exchange) {
        let _: std::option::Option<serde_json::Value> =
            afterwire_core::plugins::Exchange::into_entry(it);
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::plugins::Exchange>;
}

mod _plugins_Finding {
    fn _shape(it: afterwire_core::plugins::Finding) {
        match it {
            afterwire_core::plugins::Finding {
                rule,
                severity,
                message,
                record_ordinals,
            } => {
                let _: std::string::String = rule;
                let _: afterwire_core::plugins::Severity = severity;
                let _: std::string::String = message;
                let _: std::vec::Vec<u64> = record_ordinals;
            }
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::plugins::Finding>;
}

mod _plugins_Identity {
    fn _shape(it: afterwire_core::plugins::Identity) {
        match it {
            afterwire_core::plugins::Identity {
                name,
                version,
                sha256,
            } => {
                let _: std::string::String = name;
                let _: std::string::String = version;
                let _: std::string::String = sha256;
            }
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::cmp::PartialEq
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::plugins::Identity>;
}

mod _plugins_Kind {
    fn _shape(it: afterwire_core::plugins::Kind) {
        match it {
            afterwire_core::plugins::Kind::Decoder => {}
            afterwire_core::plugins::Kind::Importer => {}
            afterwire_core::plugins::Kind::Analyzer => {}
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::cmp::Eq
            + std::cmp::PartialEq
            + std::fmt::Debug
            + std::marker::Copy
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::plugins::Kind>;
}

mod _plugins_Message {
    fn _shape(it: afterwire_core::plugins::Message) {
        match it {
            afterwire_core::plugins::Message {
                version,
                headers,
                body,
            } => {
                let _: std::option::Option<std::string::String> = version;
                let _: std::vec::Vec<(std::string::String, std::string::String)> = headers;
                let _: std::option::Option<std::vec::Vec<u8>> = body;
            }
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::default::Default
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::plugins::Message>;
}

mod _plugins_Reply {
    fn _shape(it: afterwire_core::plugins::Reply) {
        match it {
            afterwire_core::plugins::Reply::None => {}
            afterwire_core::plugins::Reply::Suits { 0: field_0 } => {
                let _: bool = field_0;
            }
            afterwire_core::plugins::Reply::Text { 0: field_0 } => {
                let _: std::string::String = field_0;
            }
            afterwire_core::plugins::Reply::Json { 0: field_0 } => {
                let _: std::string::String = field_0;
            }
            afterwire_core::plugins::Reply::Exchanges { 0: field_0 } => {
                let _: std::vec::Vec<afterwire_core::plugins::Exchange> = field_0;
            }
            afterwire_core::plugins::Reply::Findings { 0: field_0 } => {
                let _: std::vec::Vec<afterwire_core::plugins::Finding> = field_0;
            }
            afterwire_core::plugins::Reply::Declined { 0: field_0 } => {
                let _: std::string::String = field_0;
            }
            afterwire_core::plugins::Reply::Failed { 0: field_0 } => {
                let _: std::string::String = field_0;
            }
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::plugins::Reply>;
}

mod _plugins_Severity {
    fn _shape(it: afterwire_core::plugins::Severity) {
        match it {
            afterwire_core::plugins::Severity::Error => {}
            afterwire_core::plugins::Severity::Warning => {}
            afterwire_core::plugins::Severity::Info => {}
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::cmp::Eq
            + std::cmp::Ord
            + std::cmp::PartialEq
            + std::cmp::PartialOrd
            + std::fmt::Debug
            + std::marker::Copy
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::plugins::Severity>;
}

mod _protobuf_Coverage {
    fn _shape(it: afterwire_core::protobuf::Coverage) {
        match it {
            afterwire_core::protobuf::Coverage {
                status,
                selected_records,
                inspected_records,
                bodies,
                frames,
                fields,
            } => {
                let _: afterwire_core::protobuf::CoverageStatus = status;
                let _: u64 = selected_records;
                let _: u64 = inspected_records;
                let _: usize = bodies;
                let _: usize = frames;
                let _: usize = fields;
            }
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::default::Default
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::protobuf::Coverage>;
}

mod _protobuf_CoverageStatus {
    fn _shape(it: afterwire_core::protobuf::CoverageStatus) {
        match it {
            afterwire_core::protobuf::CoverageStatus::Complete => {}
            afterwire_core::protobuf::CoverageStatus::Partial => {}
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::cmp::Eq
            + std::cmp::PartialEq
            + std::default::Default
            + std::fmt::Debug
            + std::marker::Copy
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::protobuf::CoverageStatus>;
}

mod _protobuf_Options {
    fn _shape(it: afterwire_core::protobuf::Options) {
        match it {
            afterwire_core::protobuf::Options {
                schema,
                framing,
                body_pointers,
            } => {
                let _: std::option::Option<afterwire_core::protobuf::SchemaChoice> = schema;
                let _: std::option::Option<afterwire_core::layers::Framing> = framing;
                let _: std::option::Option<std::vec::Vec<std::string::String>> = body_pointers;
            }
        }
    }
    fn _has<
        T: schemars::JsonSchema
            + serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::cmp::PartialEq
            + std::default::Default
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::protobuf::Options>;
}

mod _protobuf_SchemaChoice {
    fn _shape(it: afterwire_core::protobuf::SchemaChoice) {
        match it {
            afterwire_core::protobuf::SchemaChoice {
                descriptor_set_path,
                message_type,
            } => {
                let _: std::string::String = descriptor_set_path;
                let _: std::option::Option<std::string::String> = message_type;
            }
        }
    }
    fn _has<
        T: schemars::JsonSchema
            + serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::cmp::PartialEq
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::protobuf::SchemaChoice>;
}

mod _protobuf_wire_Field {
    fn _shape<'b>(it: afterwire_core::protobuf::wire::Field<'b>) {
        match it {
            afterwire_core::protobuf::wire::Field {
                number,
                offset,
                value_offset,
                end,
                value,
            } => {
                let _: u32 = number;
                let _: usize = offset;
                let _: usize = value_offset;
                let _: usize = end;
                let _: afterwire_core::protobuf::wire::Wire<'b> = value;
            }
        }
    }
    fn _has<
        T: std::clone::Clone
            + std::fmt::Debug
            + std::marker::Copy
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::protobuf::wire::Field<'static>>;
}

mod _protobuf_wire_Wire {
    fn _shape<'b>(it: afterwire_core::protobuf::wire::Wire<'b>) {
        match it {
            afterwire_core::protobuf::wire::Wire::Varint { 0: field_0 } => {
                let _: u64 = field_0;
            }
            afterwire_core::protobuf::wire::Wire::Fixed64 { 0: field_0 } => {
                let _: u64 = field_0;
            }
            afterwire_core::protobuf::wire::Wire::Delimited { 0: field_0 } => {
                let _: &'b [u8] = field_0;
            }
            afterwire_core::protobuf::wire::Wire::Group { 0: field_0 } => {
                let _: &'b [u8] = field_0;
            }
            afterwire_core::protobuf::wire::Wire::Fixed32 { 0: field_0 } => {
                let _: u32 = field_0;
            }
        }
    }
    fn wire_type(it: afterwire_core::protobuf::wire::Wire<'_>) {
        let _: u8 = afterwire_core::protobuf::wire::Wire::wire_type(it);
    }
    fn bits(it: afterwire_core::protobuf::wire::Wire<'_>) {
        let _: std::option::Option<u64> = afterwire_core::protobuf::wire::Wire::bits(it);
    }
    fn _has<
        T: std::clone::Clone
            + std::cmp::Eq
            + std::cmp::PartialEq
            + std::fmt::Debug
            + std::marker::Copy
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::protobuf::wire::Wire<'static>>;
}

mod _protobuf_wire_fields {
    fn fields(message: &[u8], offset: usize) {
        let _: Option<
            afterwire_core::error::Result<
                afterwire_core::protobuf::wire::Field<'_>,
                afterwire_core::layers::Problem,
            >,
        > = afterwire_core::protobuf::wire::fields(message, offset).next();
    }
}

mod _protobuf_wire_is_message {
    fn is_message(bytes: &[u8]) {
        let _: bool = afterwire_core::protobuf::wire::is_message(bytes);
    }
}

mod _protobuf_wire_packed {
    fn packed(bytes: &[u8], wire_type: u8) {
        let _: Option<std::option::Option<u64>> =
            afterwire_core::protobuf::wire::packed(bytes, wire_type).next();
    }
}

mod _quic_Cited {
    fn _shape(it: afterwire_core::quic::Cited) {
        match it {
            afterwire_core::quic::Cited { record_ordinal } => {
                let _: u64 = record_ordinal;
            }
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::quic::Cited>;
}

mod _quic_Clock {
    fn _shape(it: afterwire_core::quic::Clock) {
        match it {
            afterwire_core::quic::Clock {
                origin,
                unit,
                reference_time,
                basis,
            } => {
                let _: std::string::String = origin;
                let _: std::string::String = unit;
                let _: std::option::Option<std::string::String> = reference_time;
                let _: std::string::String = basis;
            }
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::cmp::PartialEq
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::quic::Clock>;
}

mod _quic_Contribution {
    fn _shape(it: afterwire_core::quic::Contribution) {
        match it {
            afterwire_core::quic::Contribution {
                record_ordinal,
                frame_index,
                offset,
                length,
                fin,
            } => {
                let _: u64 = record_ordinal;
                let _: u32 = frame_index;
                let _: afterwire_core::quic::Exact<u64> = offset;
                let _: afterwire_core::quic::Exact<u64> = length;
                let _: std::option::Option<bool> = fin;
            }
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::fmt::Debug
            + std::marker::Copy
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::quic::Contribution>;
}

mod _quic_Direction {
    fn _shape(it: afterwire_core::quic::Direction) {
        match it {
            afterwire_core::quic::Direction::Received => {}
            afterwire_core::quic::Direction::Sent => {}
        }
    }
    fn _has<
        T: schemars::JsonSchema
            + serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::cmp::Eq
            + std::cmp::Ord
            + std::cmp::PartialEq
            + std::cmp::PartialOrd
            + std::fmt::Debug
            + std::marker::Copy
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::quic::Direction>;
}

mod _quic_Exact {
    fn _shape<T>(it: afterwire_core::quic::Exact<T>) {
        match it {
            afterwire_core::quic::Exact { 0: field_0 } => {
                let _: T = field_0;
            }
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::cmp::Eq
            + std::cmp::Ord
            + std::cmp::PartialEq
            + std::cmp::PartialOrd
            + std::default::Default
            + std::fmt::Debug
            + std::marker::Copy
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::quic::Exact<u64>>;
}

mod _quic_Facts {
    fn _shape(it: afterwire_core::quic::Facts) {
        match it {
            afterwire_core::quic::Facts {
                profile,
                clock,
                traces,
            } => {
                let _: std::string::String = profile;
                let _: afterwire_core::quic::Clock = clock;
                let _: std::vec::Vec<afterwire_core::quic::Trace> = traces;
            }
        }
    }
    fn _SCOPE() {
        let _: &str = afterwire_core::quic::Facts::SCOPE;
    }
    fn _BODY_BYTES() {
        let _: &str = afterwire_core::quic::Facts::BODY_BYTES;
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::quic::Facts>;
}

mod _quic_FinalSize {
    fn _shape(it: afterwire_core::quic::FinalSize) {
        match it {
            afterwire_core::quic::FinalSize {
                final_size,
                record_ordinals,
            } => {
                let _: afterwire_core::quic::Exact<u64> = final_size;
                let _: std::vec::Vec<u64> = record_ordinals;
            }
        }
    }
    fn _has<T: serde::Serialize + std::fmt::Debug + std::marker::Send + std::marker::Sync>() {}
    const _: fn() = _has::<afterwire_core::quic::FinalSize>;
}

mod _quic_Loss {
    fn _shape(it: afterwire_core::quic::Loss) {
        match it {
            afterwire_core::quic::Loss {
                record_ordinal,
                packet_number,
                packet_type,
            } => {
                let _: u64 = record_ordinal;
                let _: std::option::Option<afterwire_core::quic::Exact<u64>> = packet_number;
                let _: std::option::Option<std::string::String> = packet_type;
            }
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::quic::Loss>;
}

mod _quic_Range {
    fn _shape(it: afterwire_core::quic::Range) {
        match it {
            afterwire_core::quic::Range { start, end } => {
                let _: afterwire_core::quic::Exact<u64> = start;
                let _: afterwire_core::quic::Exact<u64> = end;
            }
        }
    }
    fn _has<
        T: serde::Serialize
            + std::clone::Clone
            + std::cmp::Eq
            + std::cmp::PartialEq
            + std::fmt::Debug
            + std::marker::Copy
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::quic::Range>;
}

mod _quic_Stream {
    fn _shape(it: afterwire_core::quic::Stream) {
        match it {
            afterwire_core::quic::Stream {
                stream_id,
                direction,
                contributions,
            } => {
                let _: afterwire_core::quic::Exact<u64> = stream_id;
                let _: afterwire_core::quic::Direction = direction;
                let _: std::vec::Vec<afterwire_core::quic::Contribution> = contributions;
            }
        }
    }
    fn ranges(it: &afterwire_core::quic::Stream) {
        let _: std::vec::Vec<afterwire_core::quic::Range> =
            afterwire_core::quic::Stream::ranges(it);
    }
    fn totals(it: &afterwire_core::quic::Stream, ranges: &[afterwire_core::quic::Range]) {
        let _: afterwire_core::quic::Totals = afterwire_core::quic::Stream::totals(it, ranges);
    }
    fn final_sizes(it: &afterwire_core::quic::Stream) {
        let _: std::vec::Vec<afterwire_core::quic::FinalSize> =
            afterwire_core::quic::Stream::final_sizes(it);
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::quic::Stream>;
}

mod _quic_Totals {
    fn _shape(it: afterwire_core::quic::Totals) {
        match it {
            afterwire_core::quic::Totals {
                unique_bytes,
                frame_length_sum,
                repeated_bytes,
            } => {
                let _: afterwire_core::quic::Exact<u128> = unique_bytes;
                let _: afterwire_core::quic::Exact<u128> = frame_length_sum;
                let _: afterwire_core::quic::Exact<u128> = repeated_bytes;
            }
        }
    }
    fn _has<T: serde::Serialize + std::fmt::Debug + std::marker::Send + std::marker::Sync>() {}
    const _: fn() = _has::<afterwire_core::quic::Totals>;
}

mod _quic_Trace {
    fn _shape(it: afterwire_core::quic::Trace) {
        match it {
            afterwire_core::quic::Trace {
                trace_index,
                pointer,
                odcid,
                vantage_point,
                clock,
                event_count,
                streams,
                loss_declarations,
                incomplete_records,
            } => {
                let _: u64 = trace_index;
                let _: std::option::Option<std::string::String> = pointer;
                let _: std::option::Option<std::string::String> = odcid;
                let _: std::option::Option<std::string::String> = vantage_point;
                let _: afterwire_core::quic::Clock = clock;
                let _: u64 = event_count;
                let _: std::vec::Vec<afterwire_core::quic::Stream> = streams;
                let _: std::vec::Vec<afterwire_core::quic::Loss> = loss_declarations;
                let _: std::vec::Vec<afterwire_core::quic::Cited> = incomplete_records;
            }
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::quic::Trace>;
}

mod _quic_union {
    fn union(ranges: std::vec::Vec<afterwire_core::quic::Range>) {
        let _: std::vec::Vec<afterwire_core::quic::Range> = afterwire_core::quic::union(ranges);
    }
}

mod _redaction_Declared {
    fn _shape<'d>(it: afterwire_core::redaction::Declared<'d>) {
        match it {
            afterwire_core::redaction::Declared { 0: field_0 } => {
                let _: &'d [std::string::String] = field_0;
            }
        }
    }
    fn is_in(it: afterwire_core::redaction::Declared<'_>, text: impl std::convert::AsRef<[u8]>) {
        let _: bool = afterwire_core::redaction::Declared::is_in(it, text);
    }
    fn error(it: afterwire_core::redaction::Declared<'_>, error: afterwire_core::error::Error) {
        let _: afterwire_core::error::Error = afterwire_core::redaction::Declared::error(it, error);
    }
    fn _has<
        T: std::clone::Clone
            + std::default::Default
            + std::marker::Copy
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::redaction::Declared<'static>>;
}

mod _redaction_Gate {
    fn _shape<'g>(it: afterwire_core::redaction::Gate<'g>) {
        match it {
            afterwire_core::redaction::Gate { .. } => {}
        }
    }
    fn new<'g>(
        world: &'g dyn afterwire_core::world::World,
        policy: afterwire_core::redaction::Policy<'g>,
        declared: afterwire_core::redaction::Declared<'g>,
    ) {
        let _: afterwire_core::redaction::Gate<'g> =
            afterwire_core::redaction::Gate::new(world, policy, declared);
    }
    fn with_framing<'g>(
        it: afterwire_core::redaction::Gate<'g>,
        framing: std::option::Option<afterwire_core::layers::Framing>,
    ) {
        let _: afterwire_core::redaction::Gate<'g> =
            afterwire_core::redaction::Gate::with_framing(it, framing);
    }
    fn excluding<'g>(world: &'g dyn afterwire_core::world::World) {
        let _: afterwire_core::redaction::Gate<'g> =
            afterwire_core::redaction::Gate::excluding(world);
    }
    fn _has<T: std::clone::Clone + std::marker::Copy>() {}
    const _: fn() = _has::<afterwire_core::redaction::Gate<'static>>;
}

mod _redaction_Policy {
    fn _shape<'p>(it: afterwire_core::redaction::Policy<'p>) {
        match it {
            afterwire_core::redaction::Policy::Exclude => {}
            afterwire_core::redaction::Policy::Reveal => {}
            afterwire_core::redaction::Policy::Substitute { 0: field_0 } => {
                let _: afterwire_core::redaction::Substitute<'p> = field_0;
            }
        }
    }
    fn _has<T: std::clone::Clone + std::default::Default + std::marker::Copy>() {}
    const _: fn() = _has::<afterwire_core::redaction::Policy<'static>>;
}

mod _redaction_Record {
    fn _shape<'a>(it: afterwire_core::redaction::Record<'a>) {
        match it {
            afterwire_core::redaction::Record {
                ordinal,
                format,
                location,
                reported,
                limitations,
                event_fields,
                ..
            } => {
                let _: u64 = ordinal;
                let _: afterwire_core::formats::Format = format;
                let _: afterwire_core::formats::Location = location;
                let _: afterwire_core::tree::Value<'a> = reported;
                let _: std::vec::Vec<std::borrow::Cow<'a, str>> = limitations;
                let _: afterwire_core::tree::Value<'a> = event_fields;
            }
        }
    }
}

mod _redaction_Role {
    fn _shape<'r>(it: afterwire_core::redaction::Role<'r>) {
        match it {
            afterwire_core::redaction::Role::Authorization => {}
            afterwire_core::redaction::Role::Cookie { 0: field_0 } => {
                let _: &'r str = field_0;
            }
            afterwire_core::redaction::Role::Userinfo => {}
            afterwire_core::redaction::Role::Other => {}
        }
    }
    fn _has<T: std::clone::Clone + std::marker::Copy + std::marker::Send + std::marker::Sync>() {}
    const _: fn() = _has::<afterwire_core::redaction::Role<'static>>;
}

mod _redaction_Substitute {
    fn _same<'s>(it: afterwire_core::redaction::Substitute<'s>) {
        let _: &'s dyn std::ops::Fn(&str, afterwire_core::redaction::Role<'_>) -> std::string::String =
            it;
    }
}

mod _rows_Call {
    use afterwire_core::rows::Call;
}

mod _rows_Event {
    use afterwire_core::rows::Event;
}

mod _rows_Row {
    use afterwire_core::rows::Row;
}

mod _run {
    fn run(
        world: &dyn afterwire_core::world::World,
        request: &afterwire_core::operations::Request,
    ) {
        let _: afterwire_core::error::Result<afterwire_core::operations::Outcome> =
            afterwire_core::run(world, request);
    }
}

mod _search_Encoding {
    fn _shape(it: afterwire_core::search::Encoding) {
        match it {
            afterwire_core::search::Encoding::Url => {}
            afterwire_core::search::Encoding::Json => {}
            afterwire_core::search::Encoding::Html => {}
            afterwire_core::search::Encoding::Base64 => {}
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::cmp::Eq
            + std::cmp::Ord
            + std::cmp::PartialEq
            + std::cmp::PartialOrd
            + std::fmt::Debug
            + std::marker::Copy
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::search::Encoding>;
}

mod _search_Place {
    fn _shape(it: afterwire_core::search::Place) {
        match it {
            afterwire_core::search::Place::Url => {}
            afterwire_core::search::Place::Header => {}
            afterwire_core::search::Place::Cookie => {}
            afterwire_core::search::Place::Body => {}
            afterwire_core::search::Place::Message => {}
            afterwire_core::search::Place::Other => {}
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::cmp::Eq
            + std::cmp::Ord
            + std::cmp::PartialEq
            + std::cmp::PartialOrd
            + std::fmt::Debug
            + std::marker::Copy
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::search::Place>;
}

mod _secrets_Basis {
    fn _shape(it: afterwire_core::secrets::Basis) {
        match it {
            afterwire_core::secrets::Basis::Position => {}
            afterwire_core::secrets::Basis::Shape => {}
            afterwire_core::secrets::Basis::Name => {}
            afterwire_core::secrets::Basis::Repeat => {}
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::cmp::Eq
            + std::cmp::Ord
            + std::cmp::PartialEq
            + std::cmp::PartialOrd
            + std::fmt::Debug
            + std::marker::Copy
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::secrets::Basis>;
}

mod _secrets_Finding {
    fn _shape(it: afterwire_core::secrets::Finding) {
        match it {
            afterwire_core::secrets::Finding {
                kind,
                basis,
                side,
                place,
                name,
                encodings,
                pointer,
                values,
                records,
                record_ordinals,
            } => {
                let _: afterwire_core::secrets::Kind = kind;
                let _: afterwire_core::secrets::Basis = basis;
                let _: std::option::Option<afterwire_core::exchange::Side> = side;
                let _: afterwire_core::search::Place = place;
                let _: std::option::Option<std::string::String> = name;
                let _: std::vec::Vec<afterwire_core::search::Encoding> = encodings;
                let _: std::string::String = pointer;
                let _: usize = values;
                let _: u64 = records;
                let _: std::vec::Vec<u64> = record_ordinals;
            }
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::cmp::Eq
            + std::cmp::Ord
            + std::cmp::PartialEq
            + std::cmp::PartialOrd
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::secrets::Finding>;
}

mod _secrets_Findings {
    fn _shape(it: afterwire_core::secrets::Findings) {
        match it {
            afterwire_core::secrets::Findings { items, values } => {
                let _: std::vec::Vec<afterwire_core::secrets::Finding> = items;
                let _: usize = values;
            }
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::default::Default
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::secrets::Findings>;
}

mod _secrets_Kind {
    fn _shape(it: afterwire_core::secrets::Kind) {
        match it {
            afterwire_core::secrets::Kind::Password => {}
            afterwire_core::secrets::Kind::PrivateKey => {}
            afterwire_core::secrets::Kind::ApiKey => {}
            afterwire_core::secrets::Kind::SamlAssertion => {}
            afterwire_core::secrets::Kind::Jwt => {}
            afterwire_core::secrets::Kind::OauthCode => {}
            afterwire_core::secrets::Kind::Token => {}
            afterwire_core::secrets::Kind::Session => {}
            afterwire_core::secrets::Kind::Signature => {}
            afterwire_core::secrets::Kind::Authorization => {}
            afterwire_core::secrets::Kind::Userinfo => {}
            afterwire_core::secrets::Kind::Cookie => {}
            afterwire_core::secrets::Kind::Credential => {}
            afterwire_core::secrets::Kind::Email => {}
            afterwire_core::secrets::Kind::CardNumber => {}
            afterwire_core::secrets::Kind::Named => {}
            afterwire_core::secrets::Kind::Declared => {}
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::cmp::Eq
            + std::cmp::Ord
            + std::cmp::PartialEq
            + std::cmp::PartialOrd
            + std::fmt::Debug
            + std::marker::Copy
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::secrets::Kind>;
}

mod _secrets_Options {
    fn _shape(it: afterwire_core::secrets::Options) {
        match it {
            afterwire_core::secrets::Options {
                personal,
                secret_names,
                keep_names,
            } => {
                let _: bool = personal;
                let _: std::vec::Vec<std::string::String> = secret_names;
                let _: std::vec::Vec<std::string::String> = keep_names;
            }
        }
    }
    fn _has<
        T: schemars::JsonSchema
            + serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::default::Default
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::secrets::Options>;
}

mod _session_Bin {
    fn _shape(it: afterwire_core::session::Bin) {
        match it {
            afterwire_core::session::Bin { count, failed } => {
                let _: usize = count;
                let _: usize = failed;
            }
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::default::Default
            + std::fmt::Debug
            + std::marker::Copy
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::session::Bin>;
}

mod _session_Contents {
    fn _shape(it: afterwire_core::session::Contents) {
        match it {
            afterwire_core::session::Contents {
                format,
                is_capture,
                records,
                span_ms,
                deviations,
                warnings,
                keys,
                suggestions,
            } => {
                let _: afterwire_core::formats::Format = format;
                let _: bool = is_capture;
                let _: usize = records;
                let _: f64 = span_ms;
                let _: std::vec::Vec<afterwire_core::formats::Deviation> = deviations;
                let _: std::vec::Vec<std::string::String> = warnings;
                let _: std::vec::Vec<std::string::String> = keys;
                let _: std::vec::Vec<std::string::String> = suggestions;
            }
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::session::Contents>;
}

mod _session_Line {
    fn _shape(it: afterwire_core::session::Line) {
        match it {
            afterwire_core::session::Line {
                row,
                failed,
                size,
                start_ms,
                phases_ms,
            } => {
                let _: afterwire_core::views::Row<'static> = row;
                let _: bool = failed;
                let _: std::option::Option<u64> = size;
                let _: std::option::Option<f64> = start_ms;
                let _: [f32; 7] = phases_ms;
            }
        }
    }
    fn end_ms(it: &afterwire_core::session::Line) {
        let _: std::option::Option<f64> = afterwire_core::session::Line::end_ms(it);
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::session::Line>;
}

mod _session_Mark {
    fn _shape(it: afterwire_core::session::Mark) {
        match it {
            afterwire_core::session::Mark {
                ordinal,
                time_ms,
                range,
                is_repeat,
            } => {
                let _: u64 = ordinal;
                let _: f64 = time_ms;
                let _: [u64; 2] = range;
                let _: bool = is_repeat;
            }
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::fmt::Debug
            + std::marker::Copy
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::session::Mark>;
}

mod _session_Query {
    fn _shape(it: afterwire_core::session::Query) {
        match it {
            afterwire_core::session::Query::Contents => {}
            afterwire_core::session::Query::Select { 0: field_0 } => {
                let _: afterwire_core::session::Selection = field_0;
            }
            afterwire_core::session::Query::Lines { offset, limit } => {
                let _: usize = offset;
                let _: usize = limit;
            }
            afterwire_core::session::Query::Position { 0: field_0 } => {
                let _: u64 = field_0;
            }
            afterwire_core::session::Query::Record { ordinal, schema } => {
                let _: u64 = ordinal;
                let _: std::option::Option<afterwire_core::protobuf::SchemaChoice> = schema;
            }
            afterwire_core::session::Query::Body { ordinal, side } => {
                let _: u64 = ordinal;
                let _: afterwire_core::exchange::Side = side;
            }
            afterwire_core::session::Query::Curl { 0: field_0 } => {
                let _: u64 = field_0;
            }
            afterwire_core::session::Query::Traces => {}
            afterwire_core::session::Query::Stream { trace, index } => {
                let _: usize = trace;
                let _: usize = index;
            }
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::session::Query>;
}

mod _session_Sample {
    fn _same(it: afterwire_core::session::Sample) {
        let _: [f64; 2] = it;
    }
}

mod _session_Selected {
    fn _shape(it: afterwire_core::session::Selected) {
        match it {
            afterwire_core::session::Selected {
                count,
                failed,
                bytes,
                extent_ms,
                density,
                warning,
            } => {
                let _: usize = count;
                let _: usize = failed;
                let _: u64 = bytes;
                let _: std::option::Option<[f64; 2]> = extent_ms;
                let _: std::vec::Vec<afterwire_core::session::Bin> = density;
                let _: std::option::Option<std::string::String> = warning;
            }
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::default::Default
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::session::Selected>;
}

mod _session_Selecting {
    fn _shape(it: afterwire_core::session::Selecting) {
        match it {
            afterwire_core::session::Selecting::Partly { 0: field_0 } => {
                let _: f64 = field_0;
            }
            afterwire_core::session::Selecting::Done { 0: field_0 } => {
                let _: afterwire_core::session::Selected = field_0;
            }
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::session::Selecting>;
}

mod _session_Selection {
    fn _shape(it: afterwire_core::session::Selection) {
        match it {
            afterwire_core::session::Selection {
                filter,
                window_ms,
                sort,
                reverse,
            } => {
                let _: std::string::String = filter;
                let _: std::option::Option<[f64; 2]> = window_ms;
                let _: std::option::Option<afterwire_core::views::Sort> = sort;
                let _: bool = reverse;
            }
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::cmp::PartialEq
            + std::default::Default
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::session::Selection>;
}

mod _session_Session {
    fn _shape<'w>(it: afterwire_core::session::Session<'w>) {
        match it {
            afterwire_core::session::Session { .. } => {}
        }
    }
    fn open<'w>(world: &'w dyn afterwire_core::world::World, path: &'w str) {
        let _: afterwire_core::error::Result<afterwire_core::session::Session<'w>> =
            afterwire_core::session::Session::open(world, path);
    }
    fn ask<'w>(
        it: &mut afterwire_core::session::Session<'w>,
        query: &afterwire_core::session::Query,
    ) {
        let _: afterwire_core::error::Result<afterwire_core::operations::Outcome> =
            afterwire_core::session::Session::ask(it, query);
    }
}

mod _session_StreamChart {
    fn _shape(it: afterwire_core::session::StreamChart) {
        match it {
            afterwire_core::session::StreamChart { index, totals } => {
                let _: usize = index;
                let _: afterwire_core::triage::StreamTotals = totals;
            }
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::session::StreamChart>;
}

mod _session_TraceChart {
    fn _shape(it: afterwire_core::session::TraceChart) {
        match it {
            afterwire_core::session::TraceChart {
                vantage_point,
                congestion_window,
                bytes_in_flight,
                latest_rtt_ms,
                smoothed_rtt_ms,
                losses,
                stream_count,
                streams,
            } => {
                let _: std::option::Option<std::string::String> = vantage_point;
                let _: std::vec::Vec<afterwire_core::session::Sample> = congestion_window;
                let _: std::vec::Vec<afterwire_core::session::Sample> = bytes_in_flight;
                let _: std::vec::Vec<afterwire_core::session::Sample> = latest_rtt_ms;
                let _: std::vec::Vec<afterwire_core::session::Sample> = smoothed_rtt_ms;
                let _: std::vec::Vec<(f64, u64)> = losses;
                let _: usize = stream_count;
                let _: std::vec::Vec<afterwire_core::session::StreamChart> = streams;
            }
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::default::Default
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::session::TraceChart>;
}

mod _standin_Answer {
    fn _shape(it: afterwire_core::standin::Answer) {
        match it {
            afterwire_core::standin::Answer {
                status,
                headers,
                body,
                source,
                has_changed,
            } => {
                let _: u16 = status;
                let _: std::vec::Vec<(std::string::String, std::string::String)> = headers;
                let _: std::vec::Vec<u8> = body;
                let _: std::option::Option<afterwire_core::standin::Provenance> = source;
                let _: bool = has_changed;
            }
        }
    }
    fn header(it: &afterwire_core::standin::Answer, name: &str) {
        let _: std::option::Option<&str> = afterwire_core::standin::Answer::header(it, name);
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::cmp::PartialEq
            + std::default::Default
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::standin::Answer>;
}

mod _standin_DUMMY_COOKIE {
    const _: &str = afterwire_core::standin::DUMMY_COOKIE;
}

mod _standin_Description {
    fn _shape(it: afterwire_core::standin::Description) {
        match it {
            afterwire_core::standin::Description {
                origin,
                entities,
                coverage,
                tools,
                warnings,
            } => {
                let _: std::string::String = origin;
                let _: usize = entities;
                let _: std::option::Option<afterwire_core::state::Coverage> = coverage;
                let _: std::vec::Vec<afterwire_core::standin::Offer> = tools;
                let _: std::vec::Vec<std::string::String> = warnings;
            }
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::standin::Description>;
}

mod _standin_Incoming {
    fn _shape(it: afterwire_core::standin::Incoming) {
        match it {
            afterwire_core::standin::Incoming {
                method,
                target,
                origin,
                content_type,
                has_credentials,
                body,
            } => {
                let _: std::string::String = method;
                let _: std::string::String = target;
                let _: std::string::String = origin;
                let _: std::option::Option<std::string::String> = content_type;
                let _: bool = has_credentials;
                let _: std::vec::Vec<u8> = body;
            }
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::default::Default
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::standin::Incoming>;
}

mod _standin_Message {
    fn _shape(it: afterwire_core::standin::Message) {
        match it {
            afterwire_core::standin::Message::Http { 0: field_0 } => {
                let _: afterwire_core::standin::Incoming = field_0;
            }
            afterwire_core::standin::Message::Tool {
                name,
                arguments,
                origin,
            } => {
                let _: std::string::String = name;
                let _: std::string::String = arguments;
                let _: std::string::String = origin;
            }
            afterwire_core::standin::Message::Describe => {}
            afterwire_core::standin::Message::Secrets => {}
            afterwire_core::standin::Message::Reset => {}
            afterwire_core::standin::Message::Export => {}
            afterwire_core::standin::Message::Load { 0: field_0 } => {
                let _: std::vec::Vec<u8> = field_0;
            }
            afterwire_core::standin::Message::Checkpoint => {}
            afterwire_core::standin::Message::Restore { 0: field_0 } => {
                let _: std::vec::Vec<u8> = field_0;
            }
            afterwire_core::standin::Message::Compare { 0: field_0 } => {
                let _: std::string::String = field_0;
            }
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::standin::Message>;
}

mod _standin_Miss {
    fn _shape(it: afterwire_core::standin::Miss) {
        match it {
            afterwire_core::standin::Miss {
                ordinal,
                method,
                path,
                source,
                reason,
            } => {
                let _: u64 = ordinal;
                let _: std::string::String = method;
                let _: std::string::String = path;
                let _: afterwire_core::standin::Provenance = source;
                let _: std::string::String = reason;
            }
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::standin::Miss>;
}

mod _standin_Offer {
    fn _shape(it: afterwire_core::standin::Offer) {
        match it {
            afterwire_core::standin::Offer {
                name,
                description,
                input_schema,
                is_read_only,
            } => {
                let _: std::string::String = name;
                let _: std::string::String = description;
                let _: serde_json::Map<std::string::String, serde_json::Value> = input_schema;
                let _: bool = is_read_only;
            }
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::standin::Offer>;
}

mod _standin_Opening {
    fn _shape(it: afterwire_core::standin::Opening) {
        match it {
            afterwire_core::standin::Opening {
                source,
                manifest_path,
                origin,
                replay_only,
            } => {
                let _: afterwire_core::views::ViewSource = source;
                let _: std::option::Option<std::string::String> = manifest_path;
                let _: std::option::Option<std::string::String> = origin;
                let _: bool = replay_only;
            }
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::standin::Opening>;
}

mod _standin_Provenance {
    fn _shape(it: afterwire_core::standin::Provenance) {
        match it {
            afterwire_core::standin::Provenance::State => {}
            afterwire_core::standin::Provenance::Replay => {}
            afterwire_core::standin::Provenance::Refused => {}
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::cmp::Eq
            + std::cmp::PartialEq
            + std::fmt::Debug
            + std::marker::Copy
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::standin::Provenance>;
}

mod _standin_Score {
    fn _shape(it: afterwire_core::standin::Score) {
        match it {
            afterwire_core::standin::Score {
                right,
                refused,
                wrong,
                misses,
            } => {
                let _: usize = right;
                let _: usize = refused;
                let _: usize = wrong;
                let _: std::vec::Vec<afterwire_core::standin::Miss> = misses;
            }
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::default::Default
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::standin::Score>;
}

mod _standin_StandIn {
    fn _shape(it: afterwire_core::standin::StandIn) {
        match it {
            afterwire_core::standin::StandIn { .. } => {}
        }
    }
    fn open(world: &dyn afterwire_core::world::World, opening: &afterwire_core::standin::Opening) {
        let _: afterwire_core::error::Result<afterwire_core::standin::StandIn> =
            afterwire_core::standin::StandIn::open(world, opening);
    }
    fn handle(
        it: &mut afterwire_core::standin::StandIn,
        world: &dyn afterwire_core::world::World,
        message: afterwire_core::standin::Message,
    ) {
        let _: afterwire_core::error::Result<afterwire_core::standin::Answer> =
            afterwire_core::standin::StandIn::handle(it, world, message);
    }
}

mod _state_Coverage {
    fn _shape(it: afterwire_core::state::Coverage) {
        match it {
            afterwire_core::state::Coverage { reads, writes } => {
                let _: afterwire_core::state::ReadCoverage = reads;
                let _: afterwire_core::state::WriteCoverage = writes;
            }
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::cmp::PartialEq
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::state::Coverage>;
}

mod _state_ReadCoverage {
    fn _shape(it: afterwire_core::state::ReadCoverage) {
        match it {
            afterwire_core::state::ReadCoverage {
                state,
                recorded,
                recorded_reasons,
            } => {
                let _: usize = state;
                let _: usize = recorded;
                let _: std::collections::BTreeMap<std::string::String, usize> = recorded_reasons;
            }
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::cmp::PartialEq
            + std::default::Default
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::state::ReadCoverage>;
}

mod _state_WithheldWrite {
    fn _shape(it: afterwire_core::state::WithheldWrite) {
        match it {
            afterwire_core::state::WithheldWrite {
                tool,
                reason,
                exemplar_ordinal,
                contradicted_by,
                hint,
            } => {
                let _: std::string::String = tool;
                let _: std::string::String = reason;
                let _: std::option::Option<u64> = exemplar_ordinal;
                let _: std::option::Option<u64> = contradicted_by;
                let _: std::string::String = hint;
            }
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::cmp::PartialEq
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::state::WithheldWrite>;
}

mod _state_WriteCoverage {
    fn _shape(it: afterwire_core::state::WriteCoverage) {
        match it {
            afterwire_core::state::WriteCoverage { served, withheld } => {
                let _: std::vec::Vec<std::string::String> = served;
                let _: std::vec::Vec<afterwire_core::state::WithheldWrite> = withheld;
            }
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::cmp::PartialEq
            + std::default::Default
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::state::WriteCoverage>;
}

mod _tree_Arena {
    use afterwire_core::tree::Arena;
}

mod _tree_Credential {
    fn _shape<T>(it: afterwire_core::tree::Credential<T>) {
        match it {
            afterwire_core::tree::Credential::Scheme { 0: field_0 } => {
                let _: T = field_0;
            }
            afterwire_core::tree::Credential::CookieNames { 0: field_0 } => {
                let _: T = field_0;
            }
        }
    }
    fn text<T>(it: &afterwire_core::tree::Credential<T>) {
        let _: &T = afterwire_core::tree::Credential::text(it);
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::cmp::Eq
            + std::cmp::PartialEq
            + std::fmt::Debug
            + std::marker::Copy
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::tree::Credential<u64>>;
}

mod _tree_Encoded {
    fn _shape<'a>(it: afterwire_core::tree::Encoded<'a>) {
        match it {
            afterwire_core::tree::Encoded { text, .. } => {
                let _: afterwire_core::tree::Text<'a> = text;
            }
        }
    }
    fn representation<'a>(it: &afterwire_core::tree::Encoded<'a>) {
        let _: afterwire_core::tree::Representation =
            afterwire_core::tree::Encoded::representation(it);
    }
    fn bytes<'a>(it: &afterwire_core::tree::Encoded<'a>) {
        let _: std::borrow::Cow<'a, [u8]> = afterwire_core::tree::Encoded::bytes(it);
    }
    fn byte_count<'a>(it: &afterwire_core::tree::Encoded<'a>) {
        let _: usize = afterwire_core::tree::Encoded::byte_count(it);
    }
    fn _has<T: std::fmt::Debug + std::marker::Send + std::marker::Sync>() {}
    const _: fn() = _has::<afterwire_core::tree::Encoded<'static>>;
}

mod _tree_Member {
    fn _shape<'a>(it: afterwire_core::tree::Member<'a>) {
        match it {
            afterwire_core::tree::Member { name, value } => {
                let _: afterwire_core::tree::Text<'a> = name;
                let _: afterwire_core::tree::Value<'a> = value;
            }
        }
    }
    fn _has<
        T: std::clone::Clone
            + std::fmt::Debug
            + std::marker::Copy
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::tree::Member<'static>>;
}

mod _tree_Number {
    fn _shape<'a>(it: afterwire_core::tree::Number<'a>) {
        match it {
            afterwire_core::tree::Number {
                literal,
                producer_type,
            } => {
                let _: &'a str = literal;
                let _: afterwire_core::tree::NumberType = producer_type;
            }
        }
    }
    fn to_f64<'a>(it: afterwire_core::tree::Number<'a>) {
        let _: std::option::Option<f64> = afterwire_core::tree::Number::to_f64(it);
    }
    fn to_u64<'a>(it: afterwire_core::tree::Number<'a>) {
        let _: std::option::Option<u64> = afterwire_core::tree::Number::to_u64(it);
    }
    fn is_integer<'a>(it: afterwire_core::tree::Number<'a>) {
        let _: bool = afterwire_core::tree::Number::is_integer(it);
    }
    fn is_negative<'a>(it: afterwire_core::tree::Number<'a>) {
        let _: bool = afterwire_core::tree::Number::is_negative(it);
    }
    fn is_minus_one<'a>(it: afterwire_core::tree::Number<'a>) {
        let _: bool = afterwire_core::tree::Number::is_minus_one(it);
    }
    fn is_safe<'a>(it: afterwire_core::tree::Number<'a>) {
        let _: bool = afterwire_core::tree::Number::is_safe(it);
    }
    fn _has<
        T: std::clone::Clone
            + std::fmt::Debug
            + std::marker::Copy
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::tree::Number<'static>>;
}

mod _tree_NumberType {
    fn _shape(it: afterwire_core::tree::NumberType) {
        match it {
            afterwire_core::tree::NumberType::Json => {}
            afterwire_core::tree::NumberType::Integer => {}
            afterwire_core::tree::NumberType::Float => {}
        }
    }
    fn name(it: afterwire_core::tree::NumberType) {
        let _: &'static str = afterwire_core::tree::NumberType::name(it);
    }
    fn _has<
        T: std::clone::Clone
            + std::cmp::Eq
            + std::cmp::PartialEq
            + std::fmt::Debug
            + std::marker::Copy
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::tree::NumberType>;
}

mod _tree_Reason {
    fn _shape(it: afterwire_core::tree::Reason) {
        match it {
            afterwire_core::tree::Reason::TransportCredential => {}
            afterwire_core::tree::Reason::ExplicitSensitiveValue => {}
        }
    }
    fn name(it: afterwire_core::tree::Reason) {
        let _: &'static str = afterwire_core::tree::Reason::name(it);
    }
    fn _has<
        T: std::clone::Clone
            + std::cmp::Eq
            + std::cmp::PartialEq
            + std::fmt::Debug
            + std::marker::Copy
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::tree::Reason>;
}

mod _tree_Redacted {
    fn _shape<'a>(it: afterwire_core::tree::Redacted<'a>) {
        match it {
            afterwire_core::tree::Redacted {
                reason,
                scope,
                remains,
                is_cut,
                representation,
                credential,
                remainder,
            } => {
                let _: afterwire_core::tree::Reason = reason;
                let _: afterwire_core::tree::Scope = scope;
                let _: std::option::Option<&'a str> = remains;
                let _: bool = is_cut;
                let _: std::option::Option<afterwire_core::tree::Representation> = representation;
                let _: std::option::Option<afterwire_core::tree::Credential<&'a str>> = credential;
                let _: std::option::Option<&'a afterwire_core::tree::Remainder<'a>> = remainder;
            }
        }
    }
    fn _has<
        T: std::clone::Clone
            + std::fmt::Debug
            + std::marker::Copy
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::tree::Redacted<'static>>;
}

mod _tree_Remainder {
    fn _shape<'a>(it: afterwire_core::tree::Remainder<'a>) {
        match it {
            afterwire_core::tree::Remainder {
                payload,
                is_framed,
                trailers,
            } => {
                let _: &'a [u8] = payload;
                let _: bool = is_framed;
                let _: afterwire_core::tree::Value<'a> = trailers;
            }
        }
    }
    fn _has<T: std::fmt::Debug + std::marker::Send + std::marker::Sync>() {}
    const _: fn() = _has::<afterwire_core::tree::Remainder<'static>>;
}

mod _tree_Representation {
    fn _shape(it: afterwire_core::tree::Representation) {
        match it {
            afterwire_core::tree::Representation::ProducerBytes => {}
            afterwire_core::tree::Representation::HarBase64 => {}
            afterwire_core::tree::Representation::ArchiveMember => {}
            afterwire_core::tree::Representation::Utf16 => {}
            afterwire_core::tree::Representation::Utf16Name => {}
        }
    }
    fn name(it: afterwire_core::tree::Representation) {
        let _: &'static str = afterwire_core::tree::Representation::name(it);
    }
    fn _has<
        T: std::clone::Clone
            + std::cmp::Eq
            + std::cmp::PartialEq
            + std::fmt::Debug
            + std::marker::Copy
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::tree::Representation>;
}

mod _tree_Scope {
    fn _shape(it: afterwire_core::tree::Scope) {
        match it {
            afterwire_core::tree::Scope::Value => {}
            afterwire_core::tree::Scope::PropertyName => {}
        }
    }
    fn _has<
        T: std::clone::Clone
            + std::cmp::Eq
            + std::cmp::PartialEq
            + std::fmt::Debug
            + std::marker::Copy
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::tree::Scope>;
}

mod _tree_Text {
    fn _shape<'a>(it: afterwire_core::tree::Text<'a>) {
        match it {
            afterwire_core::tree::Text { .. } => {}
        }
    }
    fn plain<'a>(text: &'a str) {
        let _: afterwire_core::tree::Text<'a> = afterwire_core::tree::Text::plain(text);
    }
    fn len<'a>(it: afterwire_core::tree::Text<'a>) {
        let _: usize = afterwire_core::tree::Text::len(it);
    }
    fn is_empty<'a>(it: afterwire_core::tree::Text<'a>) {
        let _: bool = afterwire_core::tree::Text::is_empty(it);
    }
    fn get<'a>(it: afterwire_core::tree::Text<'a>) {
        let _: std::borrow::Cow<'a, str> = afterwire_core::tree::Text::get(it);
    }
    fn utf16<'a>(it: afterwire_core::tree::Text<'a>) {
        let _: std::vec::Vec<u16> = afterwire_core::tree::Text::utf16(it);
    }
    fn _has<
        T: std::clone::Clone
            + std::fmt::Debug
            + std::marker::Copy
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::tree::Text<'static>>;
}

mod _tree_Value {
    fn _shape<'a>(it: afterwire_core::tree::Value<'a>) {
        match it {
            afterwire_core::tree::Value::Null => {}
            afterwire_core::tree::Value::Bool { 0: field_0 } => {
                let _: bool = field_0;
            }
            afterwire_core::tree::Value::Number { 0: field_0 } => {
                let _: afterwire_core::tree::Number<'a> = field_0;
            }
            afterwire_core::tree::Value::Text { 0: field_0 } => {
                let _: afterwire_core::tree::Text<'a> = field_0;
            }
            afterwire_core::tree::Value::Bytes { 0: field_0 } => {
                let _: &'a [u8] = field_0;
            }
            afterwire_core::tree::Value::Array { 0: field_0 } => {
                let _: &'a [afterwire_core::tree::Value<'a>] = field_0;
            }
            afterwire_core::tree::Value::Object { 0: field_0 } => {
                let _: &'a [afterwire_core::tree::Member<'a>] = field_0;
            }
            afterwire_core::tree::Value::Encoded { 0: field_0 } => {
                let _: &'a afterwire_core::tree::Encoded<'a> = field_0;
            }
            afterwire_core::tree::Value::Redacted { 0: field_0 } => {
                let _: &'a afterwire_core::tree::Redacted<'a> = field_0;
            }
        }
    }
    fn member<'a>(it: afterwire_core::tree::Value<'a>, name: &str) {
        let _: std::option::Option<afterwire_core::tree::Value<'a>> =
            afterwire_core::tree::Value::member(it, name);
    }
    fn get<'a>(it: afterwire_core::tree::Value<'a>, name: &str) {
        let _: afterwire_core::tree::Value<'a> = afterwire_core::tree::Value::get(it, name);
    }
    fn get_or_hidden<'a>(it: afterwire_core::tree::Value<'a>, name: &str) {
        let _: afterwire_core::tree::Value<'a> =
            afterwire_core::tree::Value::get_or_hidden(it, name);
    }
    fn under<'a>(it: afterwire_core::tree::Value<'a>, path: &[&str]) {
        let _: afterwire_core::tree::Value<'a> = afterwire_core::tree::Value::under(it, path);
    }
    fn at<'a>(it: afterwire_core::tree::Value<'a>, index: usize) {
        let _: afterwire_core::tree::Value<'a> = afterwire_core::tree::Value::at(it, index);
    }
    fn members<'a>(it: afterwire_core::tree::Value<'a>) {
        let _: &'a [afterwire_core::tree::Member<'a>] = afterwire_core::tree::Value::members(it);
    }
    fn items<'a>(it: afterwire_core::tree::Value<'a>) {
        let _: &'a [afterwire_core::tree::Value<'a>] = afterwire_core::tree::Value::items(it);
    }
    fn text<'a>(it: afterwire_core::tree::Value<'a>) {
        let _: std::option::Option<std::borrow::Cow<'a, str>> =
            afterwire_core::tree::Value::text(it);
    }
    fn is_text<'a>(it: afterwire_core::tree::Value<'a>, text: &str) {
        let _: bool = afterwire_core::tree::Value::is_text(it, text);
    }
    fn is_null<'a>(it: afterwire_core::tree::Value<'a>) {
        let _: bool = afterwire_core::tree::Value::is_null(it);
    }
    fn is_redacted<'a>(it: afterwire_core::tree::Value<'a>) {
        let _: bool = afterwire_core::tree::Value::is_redacted(it);
    }
    fn as_bool<'a>(it: afterwire_core::tree::Value<'a>) {
        let _: std::option::Option<bool> = afterwire_core::tree::Value::as_bool(it);
    }
    fn as_f64<'a>(it: afterwire_core::tree::Value<'a>) {
        let _: std::option::Option<f64> = afterwire_core::tree::Value::as_f64(it);
    }
    fn as_u64<'a>(it: afterwire_core::tree::Value<'a>) {
        let _: std::option::Option<u64> = afterwire_core::tree::Value::as_u64(it);
    }
    fn _has<
        T: std::clone::Clone
            + std::convert::From<&'static str>
            + std::convert::From<bool>
            + std::convert::From<std::option::Option<T>>
            + std::default::Default
            + std::fmt::Debug
            + std::marker::Copy
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::tree::Value<'static>>;
}

mod _triage_Chain {
    fn _shape(it: afterwire_core::triage::Chain) {
        match it {
            afterwire_core::triage::Chain { redirects, calls } => {
                let _: u64 = redirects;
                let _: std::vec::Vec<afterwire_core::views::Call<'static>> = calls;
            }
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::default::Default
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::triage::Chain>;
}

mod _triage_Change {
    fn _shape(it: afterwire_core::triage::Change) {
        match it {
            afterwire_core::triage::Change { part, at, a, b } => {
                let _: std::string::String = part;
                let _: std::string::String = at;
                let _: std::option::Option<std::string::String> = a;
                let _: std::option::Option<std::string::String> = b;
            }
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::cmp::Eq
            + std::cmp::Ord
            + std::cmp::PartialEq
            + std::cmp::PartialOrd
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::triage::Change>;
}

mod _triage_Common {
    fn _shape(it: afterwire_core::triage::Common) {
        match it {
            afterwire_core::triage::Common { change, count } => {
                let _: afterwire_core::triage::Change = change;
                let _: usize = count;
            }
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::triage::Common>;
}

mod _triage_Connection {
    fn _shape(it: afterwire_core::triage::Connection) {
        match it {
            afterwire_core::triage::Connection {
                trace_index,
                vantage_point,
                packets_sent,
                packets_received,
                packets_lost,
                loss_ordinals,
                rtt_ms,
                stream_count,
                repeated_bytes,
                streams,
            } => {
                let _: u64 = trace_index;
                let _: std::option::Option<std::string::String> = vantage_point;
                let _: u64 = packets_sent;
                let _: u64 = packets_received;
                let _: usize = packets_lost;
                let _: std::vec::Vec<u64> = loss_ordinals;
                let _: std::option::Option<afterwire_core::triage::Percentiles> = rtt_ms;
                let _: usize = stream_count;
                let _: afterwire_core::quic::Exact<u128> = repeated_bytes;
                let _: std::vec::Vec<afterwire_core::triage::StreamTotals> = streams;
            }
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::default::Default
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::triage::Connection>;
}

mod _triage_Diff {
    fn _shape(it: afterwire_core::triage::Diff) {
        match it {
            afterwire_core::triage::Diff {
                same,
                changed,
                missing,
                new,
                common,
                items,
            } => {
                let _: u64 = same;
                let _: u64 = changed;
                let _: u64 = missing;
                let _: u64 = new;
                let _: std::vec::Vec<afterwire_core::triage::Common> = common;
                let _: std::vec::Vec<afterwire_core::triage::Difference> = items;
            }
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::default::Default
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::triage::Diff>;
}

mod _triage_Difference {
    fn _shape(it: afterwire_core::triage::Difference) {
        match it {
            afterwire_core::triage::Difference {
                outcome,
                a,
                b,
                changes,
                more_changes,
            } => {
                let _: afterwire_core::triage::Outcome = outcome;
                let _: std::option::Option<afterwire_core::views::Call<'static>> = a;
                let _: std::option::Option<afterwire_core::views::Call<'static>> = b;
                let _: std::vec::Vec<afterwire_core::triage::Change> = changes;
                let _: usize = more_changes;
            }
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::triage::Difference>;
}

mod _triage_Failures {
    fn _shape(it: afterwire_core::triage::Failures) {
        match it {
            afterwire_core::triage::Failures {
                endpoint,
                cause,
                count,
                record_ordinals,
            } => {
                let _: std::string::String = endpoint;
                let _: std::string::String = cause;
                let _: u64 = count;
                let _: std::vec::Vec<u64> = record_ordinals;
            }
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::triage::Failures>;
}

mod _triage_Group {
    fn _shape(it: afterwire_core::triage::Group) {
        match it {
            afterwire_core::triage::Group {
                name,
                calls,
                failed,
                bytes,
                total_ms,
                time_ms,
                ..
            } => {
                let _: std::string::String = name;
                let _: u64 = calls;
                let _: u64 = failed;
                let _: u64 = bytes;
                let _: f64 = total_ms;
                let _: std::option::Option<afterwire_core::triage::Percentiles> = time_ms;
            }
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::default::Default
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::triage::Group>;
}

mod _triage_HttpStats {
    fn _shape(it: afterwire_core::triage::HttpStats) {
        match it {
            afterwire_core::triage::HttpStats {
                all,
                span_ms,
                statuses,
                phases_ms,
                failures,
                slowest,
                largest,
                endpoints,
                hosts,
                media_types,
                redirects,
                repeated,
                totals,
            } => {
                let _: afterwire_core::triage::Group = all;
                let _: std::option::Option<f64> = span_ms;
                let _: std::collections::BTreeMap<std::string::String, u64> = statuses;
                let _: std::collections::BTreeMap<std::string::String, f64> = phases_ms;
                let _: std::vec::Vec<afterwire_core::triage::Failures> = failures;
                let _: std::vec::Vec<afterwire_core::triage::Slow> = slowest;
                let _: std::vec::Vec<afterwire_core::views::Call<'static>> = largest;
                let _: std::vec::Vec<afterwire_core::triage::Group> = endpoints;
                let _: std::vec::Vec<afterwire_core::triage::Group> = hosts;
                let _: std::vec::Vec<afterwire_core::triage::Group> = media_types;
                let _: std::vec::Vec<afterwire_core::triage::Chain> = redirects;
                let _: std::vec::Vec<afterwire_core::triage::Repeat> = repeated;
                let _: std::collections::BTreeMap<std::string::String, usize> = totals;
            }
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::triage::HttpStats>;
}

mod _triage_Metrics {
    fn _shape(it: afterwire_core::triage::Metrics) {
        match it {
            afterwire_core::triage::Metrics {
                latest_rtt_ms,
                smoothed_rtt_ms,
                congestion_window,
                bytes_in_flight,
            } => {
                let _: std::option::Option<f64> = latest_rtt_ms;
                let _: std::option::Option<f64> = smoothed_rtt_ms;
                let _: std::option::Option<f64> = congestion_window;
                let _: std::option::Option<f64> = bytes_in_flight;
            }
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::fmt::Debug
            + std::marker::Copy
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::triage::Metrics>;
}

mod _triage_Occurrence {
    fn _shape(it: afterwire_core::triage::Occurrence) {
        match it {
            afterwire_core::triage::Occurrence {
                row,
                role,
                side,
                place,
                key,
                encodings,
                pointer,
            } => {
                let _: afterwire_core::views::Row<'static> = row;
                let _: afterwire_core::triage::Role = role;
                let _: std::option::Option<afterwire_core::exchange::Side> = side;
                let _: afterwire_core::search::Place = place;
                let _: std::option::Option<std::string::String> = key;
                let _: std::vec::Vec<afterwire_core::search::Encoding> = encodings;
                let _: std::string::String = pointer;
            }
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::triage::Occurrence>;
}

mod _triage_Outcome {
    fn _shape(it: afterwire_core::triage::Outcome) {
        match it {
            afterwire_core::triage::Outcome::Missing => {}
            afterwire_core::triage::Outcome::New => {}
            afterwire_core::triage::Outcome::Changed => {}
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::cmp::Eq
            + std::cmp::PartialEq
            + std::fmt::Debug
            + std::marker::Copy
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::triage::Outcome>;
}

mod _triage_Percentiles {
    fn _shape(it: afterwire_core::triage::Percentiles) {
        match it {
            afterwire_core::triage::Percentiles {
                min,
                p50,
                p90,
                p95,
                p99,
                max,
            } => {
                let _: f64 = min;
                let _: f64 = p50;
                let _: f64 = p90;
                let _: f64 = p95;
                let _: f64 = p99;
                let _: f64 = max;
            }
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::fmt::Debug
            + std::marker::Copy
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::triage::Percentiles>;
}

mod _triage_Repeat {
    fn _shape(it: afterwire_core::triage::Repeat) {
        match it {
            afterwire_core::triage::Repeat {
                request,
                count,
                record_ordinals,
            } => {
                let _: std::string::String = request;
                let _: u64 = count;
                let _: std::vec::Vec<u64> = record_ordinals;
            }
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::triage::Repeat>;
}

mod _triage_Role {
    fn _shape(it: afterwire_core::triage::Role) {
        match it {
            afterwire_core::triage::Role::Issued => {}
            afterwire_core::triage::Role::Used => {}
            afterwire_core::triage::Role::Repeated => {}
            afterwire_core::triage::Role::Noted => {}
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::cmp::Eq
            + std::cmp::PartialEq
            + std::fmt::Debug
            + std::marker::Copy
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::triage::Role>;
}

mod _triage_Slow {
    fn _shape(it: afterwire_core::triage::Slow) {
        match it {
            afterwire_core::triage::Slow {
                call,
                phase,
                phase_ms,
            } => {
                let _: afterwire_core::views::Call<'static> = call;
                let _: std::option::Option<std::string::String> = phase;
                let _: std::option::Option<f64> = phase_ms;
            }
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::triage::Slow>;
}

mod _triage_Stats {
    fn _shape(it: afterwire_core::triage::Stats) {
        match it {
            afterwire_core::triage::Stats::Http { 0: field_0 } => {
                let _: std::boxed::Box<afterwire_core::triage::HttpStats> = field_0;
            }
            afterwire_core::triage::Stats::Quic { connections } => {
                let _: std::vec::Vec<afterwire_core::triage::Connection> = connections;
            }
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::triage::Stats>;
}

mod _triage_StreamTotals {
    fn _shape(it: afterwire_core::triage::StreamTotals) {
        match it {
            afterwire_core::triage::StreamTotals {
                stream_id,
                direction,
                frames,
                unique_bytes,
                repeated_bytes,
            } => {
                let _: afterwire_core::quic::Exact<u64> = stream_id;
                let _: afterwire_core::quic::Direction = direction;
                let _: usize = frames;
                let _: afterwire_core::quic::Exact<u128> = unique_bytes;
                let _: afterwire_core::quic::Exact<u128> = repeated_bytes;
            }
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::triage::StreamTotals>;
}

mod _views_BodyState {
    fn _shape(it: afterwire_core::views::BodyState) {
        match it {
            afterwire_core::views::BodyState::Unknown => {}
            afterwire_core::views::BodyState::Excluded => {}
            afterwire_core::views::BodyState::Stored => {}
            afterwire_core::views::BodyState::Decoded => {}
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::cmp::Eq
            + std::cmp::PartialEq
            + std::default::Default
            + std::fmt::Debug
            + std::marker::Copy
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::views::BodyState>;
}

mod _views_Call {
    fn _shape<'a>(it: afterwire_core::views::Call<'a>) {
        match it {
            afterwire_core::views::Call {
                ordinal,
                method,
                url,
                status,
                mime_type,
                bytes,
                started,
                time_ms,
                failed,
                declared_bytes,
            } => {
                let _: u64 = ordinal;
                let _: std::option::Option<std::borrow::Cow<'a, str>> = method;
                let _: std::option::Option<std::borrow::Cow<'a, str>> = url;
                let _: std::option::Option<u64> = status;
                let _: std::option::Option<std::borrow::Cow<'a, str>> = mime_type;
                let _: std::option::Option<u64> = bytes;
                let _: std::option::Option<std::borrow::Cow<'a, str>> = started;
                let _: std::option::Option<f64> = time_ms;
                let _: bool = failed;
                let _: std::option::Option<u64> = declared_bytes;
            }
        }
    }
    fn to_static<'a>(it: &afterwire_core::views::Call<'a>) {
        let _: afterwire_core::views::Call<'static> = afterwire_core::views::Call::to_static(it);
    }
    fn size<'a>(it: &afterwire_core::views::Call<'a>) {
        let _: std::option::Option<u64> = afterwire_core::views::Call::size(it);
    }
    fn started_ms<'a>(it: &afterwire_core::views::Call<'a>) {
        let _: std::option::Option<f64> = afterwire_core::views::Call::started_ms(it);
    }
    fn is_redirect<'a>(it: &afterwire_core::views::Call<'a>) {
        let _: bool = afterwire_core::views::Call::is_redirect(it);
    }
    fn resource_type<'a>(it: &afterwire_core::views::Call<'a>) {
        let _: &'static str = afterwire_core::views::Call::resource_type(it);
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::views::Call<'static>>;
}

mod _views_CaptureView {
    fn _shape(it: afterwire_core::views::CaptureView) {
        match it {
            afterwire_core::views::CaptureView {
                detail,
                offset,
                limit,
            } => {
                let _: afterwire_core::views::PageDetail = detail;
                let _: u64 = offset;
                let _: u64 = limit;
            }
        }
    }
    fn _has<
        T: schemars::JsonSchema
            + serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::views::CaptureView>;
}

mod _views_Collection {
    fn _shape(it: afterwire_core::views::Collection) {
        match it {
            afterwire_core::views::Collection::Bodies => {}
            afterwire_core::views::Collection::Frames => {}
            afterwire_core::views::Collection::Fields => {}
        }
    }
    fn _has<
        T: schemars::JsonSchema
            + serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::cmp::Eq
            + std::cmp::PartialEq
            + std::cmp::PartialOrd
            + std::default::Default
            + std::fmt::Debug
            + std::marker::Copy
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::views::Collection>;
}

mod _views_CoverageView {
    fn _shape(it: afterwire_core::views::CoverageView) {
        match it {
            afterwire_core::views::CoverageView { 0: field_0 } => {
                let _: afterwire_core::views::StateView = field_0;
            }
        }
    }
    fn _has<
        T: schemars::JsonSchema
            + serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::views::CoverageView>;
}

mod _views_DiffView {
    fn _shape(it: afterwire_core::views::DiffView) {
        match it {
            afterwire_core::views::DiffView {
                other,
                filter,
                ignore,
                offset,
                limit,
            } => {
                let _: afterwire_core::views::ViewSource = other;
                let _: std::string::String = filter;
                let _: std::vec::Vec<std::string::String> = ignore;
                let _: u64 = offset;
                let _: u64 = limit;
            }
        }
    }
    fn _has<
        T: schemars::JsonSchema
            + serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::views::DiffView>;
}

mod _views_Event {
    fn _shape<'a>(it: afterwire_core::views::Event<'a>) {
        match it {
            afterwire_core::views::Event {
                ordinal,
                name,
                time,
            } => {
                let _: u64 = ordinal;
                let _: std::option::Option<std::borrow::Cow<'a, str>> = name;
                let _: std::option::Option<f64> = time;
            }
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::views::Event<'static>>;
}

mod _views_Facet {
    fn _shape(it: afterwire_core::views::Facet) {
        match it {
            afterwire_core::views::Facet::Traces => {}
            afterwire_core::views::Facet::Streams => {}
            afterwire_core::views::Facet::Contributions => {}
            afterwire_core::views::Facet::Ranges => {}
            afterwire_core::views::Facet::FinalSizes => {}
            afterwire_core::views::Facet::LossDeclarations => {}
            afterwire_core::views::Facet::IncompleteRecords => {}
        }
    }
    fn _has<
        T: schemars::JsonSchema
            + serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::cmp::Eq
            + std::cmp::PartialEq
            + std::default::Default
            + std::fmt::Debug
            + std::marker::Copy
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::views::Facet>;
}

mod _views_FindingsView {
    fn _shape(it: afterwire_core::views::FindingsView) {
        match it {
            afterwire_core::views::FindingsView { offset, limit } => {
                let _: u64 = offset;
                let _: u64 = limit;
            }
        }
    }
    fn _has<
        T: schemars::JsonSchema
            + serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::views::FindingsView>;
}

mod _views_ListView {
    fn _shape(it: afterwire_core::views::ListView) {
        match it {
            afterwire_core::views::ListView {
                filter,
                sort,
                reverse,
                offset,
                limit,
            } => {
                let _: std::string::String = filter;
                let _: std::option::Option<afterwire_core::views::Sort> = sort;
                let _: bool = reverse;
                let _: u64 = offset;
                let _: u64 = limit;
            }
        }
    }
    fn _has<
        T: schemars::JsonSchema
            + serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::views::ListView>;
}

mod _views_ManifestView {
    fn _shape(it: afterwire_core::views::ManifestView) {
        match it {
            afterwire_core::views::ManifestView {
                rules,
                template_rules,
                include_query_parameter_names,
                origin,
            } => {
                let _: afterwire_core::api::Rules = rules;
                let _: std::vec::Vec<afterwire_core::api::TemplateRule> = template_rules;
                let _: bool = include_query_parameter_names;
                let _: std::option::Option<std::string::String> = origin;
            }
        }
    }
    fn _has<
        T: schemars::JsonSchema
            + serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::views::ManifestView>;
}

mod _views_OpenApiView {
    fn _shape(it: afterwire_core::views::OpenApiView) {
        match it {
            afterwire_core::views::OpenApiView { origin, examples } => {
                let _: std::option::Option<std::string::String> = origin;
                let _: bool = examples;
            }
        }
    }
    fn _has<
        T: schemars::JsonSchema
            + serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::views::OpenApiView>;
}

mod _views_PageDetail {
    fn _shape(it: afterwire_core::views::PageDetail) {
        match it {
            afterwire_core::views::PageDetail::Preview => {}
            afterwire_core::views::PageDetail::Complete => {}
        }
    }
    fn _has<
        T: schemars::JsonSchema
            + serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::default::Default
            + std::fmt::Debug
            + std::marker::Copy
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::views::PageDetail>;
}

mod _views_ProtobufView {
    fn _shape(it: afterwire_core::views::ProtobufView) {
        match it {
            afterwire_core::views::ProtobufView {
                collection,
                record_ordinals,
                body_pointers,
                frame_indices,
                field_numbers,
                field_ids,
                schema_names,
                fields,
                offset,
                limit,
            } => {
                let _: afterwire_core::views::Collection = collection;
                let _: std::option::Option<std::collections::BTreeSet<u64>> = record_ordinals;
                let _: std::option::Option<std::collections::BTreeSet<std::string::String>> =
                    body_pointers;
                let _: std::option::Option<std::collections::BTreeSet<u64>> = frame_indices;
                let _: std::option::Option<std::collections::BTreeSet<u64>> = field_numbers;
                let _: std::option::Option<std::collections::BTreeSet<std::string::String>> =
                    field_ids;
                let _: std::option::Option<std::collections::BTreeSet<std::string::String>> =
                    schema_names;
                let _: std::option::Option<std::collections::BTreeSet<std::string::String>> =
                    fields;
                let _: u64 = offset;
                let _: u64 = limit;
            }
        }
    }
    fn _has<
        T: schemars::JsonSchema
            + serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::views::ProtobufView>;
}

mod _views_QlogView {
    fn _shape(it: afterwire_core::views::QlogView) {
        match it {
            afterwire_core::views::QlogView {
                facet,
                trace_index,
                stream_id,
                direction,
                offset,
                limit,
            } => {
                let _: afterwire_core::views::Facet = facet;
                let _: std::option::Option<u64> = trace_index;
                let _: std::option::Option<afterwire_core::quic::Exact<u64>> = stream_id;
                let _: std::option::Option<afterwire_core::quic::Direction> = direction;
                let _: u64 = offset;
                let _: u64 = limit;
            }
        }
    }
    fn _has<
        T: schemars::JsonSchema
            + serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::views::QlogView>;
}

mod _views_RecordView {
    fn _shape(it: afterwire_core::views::RecordView) {
        match it {
            afterwire_core::views::RecordView {
                ordinal,
                body_limit,
                body_offset,
                offset,
                limit,
            } => {
                let _: u64 = ordinal;
                let _: u64 = body_limit;
                let _: u64 = body_offset;
                let _: u64 = offset;
                let _: u64 = limit;
            }
        }
    }
    fn _has<
        T: schemars::JsonSchema
            + serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::views::RecordView>;
}

mod _views_Row {
    fn _shape<'a>(it: afterwire_core::views::Row<'a>) {
        match it {
            afterwire_core::views::Row::Call { 0: field_0 } => {
                let _: afterwire_core::views::Call<'a> = field_0;
            }
            afterwire_core::views::Row::Event { 0: field_0 } => {
                let _: afterwire_core::views::Event<'a> = field_0;
            }
        }
    }
    fn of<'a>(record: &afterwire_core::redaction::Record<'a>) {
        let _: afterwire_core::views::Row<'a> = afterwire_core::views::Row::of(record);
    }
    fn ordinal<'a>(it: &afterwire_core::views::Row<'a>) {
        let _: u64 = afterwire_core::views::Row::ordinal(it);
    }
    fn call<'a>(it: &afterwire_core::views::Row<'a>) {
        let _: std::option::Option<&afterwire_core::views::Call<'a>> =
            afterwire_core::views::Row::call(it);
    }
    fn into_static<'a>(it: afterwire_core::views::Row<'a>) {
        let _: afterwire_core::views::Row<'static> = afterwire_core::views::Row::into_static(it);
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::views::Row<'static>>;
}

mod _views_SecretsView {
    fn _shape(it: afterwire_core::views::SecretsView) {
        match it {
            afterwire_core::views::SecretsView {
                personal,
                offset,
                limit,
            } => {
                let _: bool = personal;
                let _: u64 = offset;
                let _: u64 = limit;
            }
        }
    }
    fn _has<
        T: schemars::JsonSchema
            + serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::views::SecretsView>;
}

mod _views_Shown {
    fn _shape<'a>(it: afterwire_core::views::Shown<'a>) {
        match it {
            afterwire_core::views::Shown {
                row,
                location,
                reason,
                server,
                error,
                phases,
                request,
                response,
                messages,
                reported,
                limitations,
            } => {
                let _: afterwire_core::views::Row<'a> = row;
                let _: afterwire_core::formats::Location = location;
                let _: std::option::Option<std::borrow::Cow<'a, str>> = reason;
                let _: std::option::Option<std::borrow::Cow<'a, str>> = server;
                let _: std::option::Option<std::borrow::Cow<'a, str>> = error;
                let _: std::vec::Vec<(std::borrow::Cow<'a, str>, f64)> = phases;
                let _: std::option::Option<afterwire_core::views::ShownMessage<'a>> = request;
                let _: std::option::Option<afterwire_core::views::ShownMessage<'a>> = response;
                let _: std::vec::Vec<afterwire_core::views::ShownDatagram<'a>> = messages;
                let _: std::option::Option<std::boxed::Box<serde_json::value::RawValue>> = reported;
                let _: std::vec::Vec<std::borrow::Cow<'a, str>> = limitations;
            }
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::views::Shown<'static>>;
}

mod _views_ShownBody {
    fn _shape(it: afterwire_core::views::ShownBody) {
        match it {
            afterwire_core::views::ShownBody {
                state,
                mime_type,
                bytes,
                codings,
                decoded_bytes,
                charset,
                text,
                base64,
                decoder,
                rendering,
                problem,
                notes,
            } => {
                let _: afterwire_core::views::BodyState = state;
                let _: std::option::Option<std::string::String> = mime_type;
                let _: std::option::Option<u64> = bytes;
                let _: std::vec::Vec<std::string::String> = codings;
                let _: std::option::Option<usize> = decoded_bytes;
                let _: std::option::Option<std::string::String> = charset;
                let _: std::option::Option<std::string::String> = text;
                let _: std::option::Option<std::string::String> = base64;
                let _: std::option::Option<std::string::String> = decoder;
                let _: std::option::Option<afterwire_core::bodies::Rendering> = rendering;
                let _: std::option::Option<afterwire_core::layers::Problem> = problem;
                let _: std::vec::Vec<std::string::String> = notes;
            }
        }
    }
    fn facts(it: &afterwire_core::views::ShownBody, message_type: std::option::Option<&str>) {
        let _: std::string::String = afterwire_core::views::ShownBody::facts(it, message_type);
    }
    fn complaint(it: &afterwire_core::views::ShownBody) {
        let _: std::option::Option<std::string::String> =
            afterwire_core::views::ShownBody::complaint(it);
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::default::Default
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::views::ShownBody>;
}

mod _views_ShownDatagram {
    fn _shape<'a>(it: afterwire_core::views::ShownDatagram<'a>) {
        match it {
            afterwire_core::views::ShownDatagram {
                direction,
                time,
                kind,
                payload,
            } => {
                let _: std::borrow::Cow<'a, str> = direction;
                let _: std::option::Option<std::borrow::Cow<'a, str>> = time;
                let _: afterwire_core::exchange::DatagramKind = kind;
                let _: afterwire_core::views::ShownBody = payload;
            }
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::views::ShownDatagram<'static>>;
}

mod _views_ShownField {
    fn _shape<'a>(it: afterwire_core::views::ShownField<'a>) {
        match it {
            afterwire_core::views::ShownField {
                name,
                value,
                redacted,
                credential,
            } => {
                let _: std::option::Option<std::borrow::Cow<'a, str>> = name;
                let _: std::option::Option<std::borrow::Cow<'a, str>> = value;
                let _: bool = redacted;
                let _: std::option::Option<
                    afterwire_core::tree::Credential<std::borrow::Cow<'a, str>>,
                > = credential;
            }
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::views::ShownField<'static>>;
}

mod _views_ShownMessage {
    fn _shape<'a>(it: afterwire_core::views::ShownMessage<'a>) {
        match it {
            afterwire_core::views::ShownMessage {
                http_version,
                headers,
                cookies,
                body,
                messages,
                message_type,
                trailers,
            } => {
                let _: std::option::Option<std::borrow::Cow<'a, str>> = http_version;
                let _: std::vec::Vec<afterwire_core::views::ShownField<'a>> = headers;
                let _: std::vec::Vec<afterwire_core::views::ShownField<'a>> = cookies;
                let _: afterwire_core::views::ShownBody = body;
                let _: std::option::Option<
                    std::vec::Vec<std::boxed::Box<serde_json::value::RawValue>>,
                > = messages;
                let _: std::option::Option<std::string::String> = message_type;
                let _: std::vec::Vec<afterwire_core::views::ShownField<'a>> = trailers;
            }
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::views::ShownMessage<'static>>;
}

mod _views_Sort {
    fn _shape(it: afterwire_core::views::Sort) {
        match it {
            afterwire_core::views::Sort::Time => {}
            afterwire_core::views::Sort::Size => {}
            afterwire_core::views::Sort::Started => {}
            afterwire_core::views::Sort::Status => {}
            afterwire_core::views::Sort::Method => {}
            afterwire_core::views::Sort::Url => {}
            afterwire_core::views::Sort::Type => {}
        }
    }
    fn _has<
        T: schemars::JsonSchema
            + serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::cmp::Eq
            + std::cmp::PartialEq
            + std::fmt::Debug
            + std::marker::Copy
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::views::Sort>;
}

mod _views_SourceKind {
    fn _shape(it: afterwire_core::views::SourceKind) {
        match it {
            afterwire_core::views::SourceKind::RetainedEvidence => {}
            afterwire_core::views::SourceKind::EvidenceFile => {}
            afterwire_core::views::SourceKind::Inline => {}
        }
    }
    fn _has<
        T: schemars::JsonSchema
            + serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::fmt::Debug
            + std::marker::Copy
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::views::SourceKind>;
}

mod _views_StateView {
    fn _shape(it: afterwire_core::views::StateView) {
        match it {
            afterwire_core::views::StateView {
                rules,
                template_rules,
                origin,
            } => {
                let _: afterwire_core::api::Rules = rules;
                let _: std::vec::Vec<afterwire_core::api::TemplateRule> = template_rules;
                let _: std::option::Option<std::string::String> = origin;
            }
        }
    }
    fn _has<
        T: schemars::JsonSchema
            + serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::default::Default
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::views::StateView>;
}

mod _views_StatsView {
    fn _shape(it: afterwire_core::views::StatsView) {
        match it {
            afterwire_core::views::StatsView { filter, limit } => {
                let _: std::string::String = filter;
                let _: u64 = limit;
            }
        }
    }
    fn _has<
        T: schemars::JsonSchema
            + serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::views::StatsView>;
}

mod _views_Summary {
    fn _shape(it: afterwire_core::views::Summary) {
        match it {
            afterwire_core::views::Summary {
                facts,
                parent_evidence_id,
                retained_records,
            } => {
                let _: afterwire_core::evidence::CaptureFacts = facts;
                let _: std::string::String = parent_evidence_id;
                let _: u64 = retained_records;
            }
        }
    }
    fn _has<
        T: serde::Deserialize<'static>
            + serde::Serialize
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::views::Summary>;
}

mod _views_SurfaceView {
    fn _shape(it: afterwire_core::views::SurfaceView) {
        match it {
            afterwire_core::views::SurfaceView {
                include_query_parameter_names,
                offset,
                limit,
            } => {
                let _: bool = include_query_parameter_names;
                let _: u64 = offset;
                let _: u64 = limit;
            }
        }
    }
    fn _has<
        T: schemars::JsonSchema
            + serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::views::SurfaceView>;
}

mod _views_TraceView {
    fn _shape(it: afterwire_core::views::TraceView) {
        match it {
            afterwire_core::views::TraceView {
                value,
                offset,
                limit,
            } => {
                let _: std::string::String = value;
                let _: u64 = offset;
                let _: u64 = limit;
            }
        }
    }
    fn _has<
        T: schemars::JsonSchema
            + serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::views::TraceView>;
}

mod _views_View {
    fn _shape(it: afterwire_core::views::View) {
        match it {
            afterwire_core::views::View::Stats { 0: field_0 } => {
                let _: afterwire_core::views::StatsView = field_0;
            }
            afterwire_core::views::View::List { 0: field_0 } => {
                let _: afterwire_core::views::ListView = field_0;
            }
            afterwire_core::views::View::Record { 0: field_0 } => {
                let _: afterwire_core::views::RecordView = field_0;
            }
            afterwire_core::views::View::Trace { 0: field_0 } => {
                let _: afterwire_core::views::TraceView = field_0;
            }
            afterwire_core::views::View::Diff { 0: field_0 } => {
                let _: afterwire_core::views::DiffView = field_0;
            }
            afterwire_core::views::View::Secrets { 0: field_0 } => {
                let _: afterwire_core::views::SecretsView = field_0;
            }
            afterwire_core::views::View::Findings { 0: field_0 } => {
                let _: afterwire_core::views::FindingsView = field_0;
            }
            afterwire_core::views::View::Capture { 0: field_0 } => {
                let _: afterwire_core::views::CaptureView = field_0;
            }
            afterwire_core::views::View::Qlog { 0: field_0 } => {
                let _: afterwire_core::views::QlogView = field_0;
            }
            afterwire_core::views::View::Protobuf { 0: field_0 } => {
                let _: afterwire_core::views::ProtobufView = field_0;
            }
            afterwire_core::views::View::ApiSurface { 0: field_0 } => {
                let _: afterwire_core::views::SurfaceView = field_0;
            }
            afterwire_core::views::View::EnvironmentManifest { 0: field_0 } => {
                let _: afterwire_core::views::ManifestView = field_0;
            }
            afterwire_core::views::View::EnvironmentState { 0: field_0 } => {
                let _: afterwire_core::views::StateView = field_0;
            }
            afterwire_core::views::View::EnvironmentCoverage { 0: field_0 } => {
                let _: afterwire_core::views::CoverageView = field_0;
            }
            afterwire_core::views::View::Openapi { 0: field_0 } => {
                let _: afterwire_core::views::OpenApiView = field_0;
            }
        }
    }
    fn from_json(text: &str) {
        let _: afterwire_core::error::Result<afterwire_core::views::View> =
            afterwire_core::views::View::from_json(text);
    }
    fn _has<
        T: schemars::JsonSchema
            + serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::views::View>;
}

mod _views_ViewSource {
    fn _shape(it: afterwire_core::views::ViewSource) {
        match it {
            afterwire_core::views::ViewSource {
                kind,
                evidence_id,
                path,
                evidence,
            } => {
                let _: afterwire_core::views::SourceKind = kind;
                let _: std::option::Option<std::string::String> = evidence_id;
                let _: std::option::Option<std::string::String> = path;
                let _: std::option::Option<std::boxed::Box<serde_json::value::RawValue>> = evidence;
            }
        }
    }
    fn file(path: std::string::String) {
        let _: afterwire_core::views::ViewSource = afterwire_core::views::ViewSource::file(path);
    }
    fn _has<
        T: schemars::JsonSchema
            + serde::Deserialize<'static>
            + serde::Serialize
            + std::clone::Clone
            + std::fmt::Debug
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::views::ViewSource>;
}

mod _wording_SECRETS_CAVEAT {
    const _: &str = afterwire_core::wording::SECRETS_CAVEAT;
}

mod _wording_block {
    fn block(text: &str) {
        let _: std::string::String = afterwire_core::wording::block(text);
    }
}

mod _wording_counted {
    fn counted(count: u64, noun: &str) {
        let _: std::string::String = afterwire_core::wording::counted(count, noun);
    }
}

mod _wording_duration {
    fn duration(milliseconds: f64) {
        let _: std::string::String = afterwire_core::wording::duration(milliseconds);
    }
}

mod _wording_left_out {
    fn left_out(other_records: u64) {
        let _: std::string::String = afterwire_core::wording::left_out(other_records);
    }
}

mod _wording_line {
    fn line(text: &str) {
        let _: std::borrow::Cow<'_, str> = afterwire_core::wording::line(text);
    }
}

mod _wording_name {
    fn name(variant: &impl serde::Serialize) {
        let _: std::string::String = afterwire_core::wording::name(variant);
    }
}

mod _wording_ordinals {
    fn ordinals(ordinals: &[u64], total: u64) {
        let _: std::string::String = afterwire_core::wording::ordinals(ordinals, total);
    }
}

mod _wording_place {
    fn place(
        side: std::option::Option<afterwire_core::exchange::Side>,
        place: afterwire_core::search::Place,
        key: std::option::Option<&str>,
        pointer: &str,
        encodings: &[afterwire_core::search::Encoding],
    ) {
        let _: std::string::String =
            afterwire_core::wording::place(side, place, key, pointer, encodings);
    }
}

mod _wording_request {
    fn request(call: &afterwire_core::views::Call<'_>) {
        let _: std::string::String = afterwire_core::wording::request(call);
    }
}

mod _wording_size {
    fn size(bytes: u64) {
        let _: std::string::String = afterwire_core::wording::size(bytes);
    }
}

mod _world_Destination {
    fn _shape(it: afterwire_core::world::Destination) {
        match it {
            afterwire_core::world::Destination::Output => {}
            afterwire_core::world::Destination::File => {}
            afterwire_core::world::Destination::Index => {}
            afterwire_core::world::Destination::Memo => {}
            afterwire_core::world::Destination::Spool => {}
            afterwire_core::world::Destination::Digest => {}
        }
    }
    fn _has<
        T: std::clone::Clone
            + std::cmp::Eq
            + std::cmp::PartialEq
            + std::fmt::Debug
            + std::marker::Copy
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::world::Destination>;
}

mod _world_File {
    fn _shape(it: afterwire_core::world::File) {
        match it {
            afterwire_core::world::File { handle, bytes } => {
                let _: afterwire_core::world::Handle = handle;
                let _: u64 = bytes;
            }
        }
    }
    fn _has<
        T: std::clone::Clone
            + std::fmt::Debug
            + std::marker::Copy
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::world::File>;
}

mod _world_GIVEN {
    const _: &str = afterwire_core::world::GIVEN;
}

mod _world_Handle {
    fn _shape(it: afterwire_core::world::Handle) {
        match it {
            afterwire_core::world::Handle { 0: field_0 } => {
                let _: u32 = field_0;
            }
        }
    }
    fn _has<
        T: std::clone::Clone
            + std::cmp::Eq
            + std::cmp::PartialEq
            + std::fmt::Debug
            + std::marker::Copy
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::world::Handle>;
}

mod _world_MITMDUMP_VERSION {
    const _: &str = afterwire_core::world::MITMDUMP_VERSION;
}

mod _world_Retained {
    fn _shape(it: afterwire_core::world::Retained) {
        match it {
            afterwire_core::world::Retained {
                evidence,
                index,
                memo,
            } => {
                let _: afterwire_core::world::File = evidence;
                let _: std::option::Option<afterwire_core::world::File> = index;
                let _: std::option::Option<afterwire_core::world::File> = memo;
            }
        }
    }
    fn _has<
        T: std::clone::Clone
            + std::fmt::Debug
            + std::marker::Copy
            + std::marker::Send
            + std::marker::Sync,
    >() {
    }
    const _: fn() = _has::<afterwire_core::world::Retained>;
}

mod _world_World {
    struct Every;
    impl afterwire_core::world::World for Every {
        fn open(&self, _: &str) -> afterwire_core::error::Result<afterwire_core::world::File> {
            unreachable!()
        }
        fn snapshot(
            &self,
            _: afterwire_core::world::Handle,
        ) -> afterwire_core::error::Result<afterwire_core::world::Handle> {
            unreachable!()
        }
        fn read(
            &self,
            _: afterwire_core::world::Handle,
            _: u64,
            _: u32,
        ) -> afterwire_core::error::Result<std::vec::Vec<u8>> {
            unreachable!()
        }
        fn create(
            &self,
            _: afterwire_core::world::Destination,
        ) -> afterwire_core::error::Result<afterwire_core::world::Handle> {
            unreachable!()
        }
        fn write(
            &self,
            _: afterwire_core::world::Handle,
            _: &[u8],
        ) -> afterwire_core::error::Result<()> {
            unreachable!()
        }
        fn sha256(
            &self,
            _: afterwire_core::world::Handle,
        ) -> afterwire_core::error::Result<[u8; 32]> {
            unreachable!()
        }
        fn seal(&self, _: &str) {
            unreachable!()
        }
        fn retained(&self, _: &str) -> std::option::Option<afterwire_core::world::Retained> {
            unreachable!()
        }
        fn mitmdump(
            &self,
            _: afterwire_core::world::Handle,
        ) -> afterwire_core::error::Result<std::option::Option<afterwire_core::world::File>>
        {
            unreachable!()
        }
        fn plugins(
            &self,
        ) -> std::vec::Vec<(
            afterwire_core::plugins::Identity,
            std::vec::Vec<afterwire_core::plugins::Kind>,
        )> {
            unreachable!()
        }
        fn call_plugin(
            &self,
            _: u32,
            _: afterwire_core::plugins::Call,
        ) -> afterwire_core::error::Result<afterwire_core::plugins::Reply> {
            unreachable!()
        }
        fn delegate(
            &self,
            _: afterwire_core::world::Handle,
            _: &afterwire_core::operations::Request,
        ) -> std::option::Option<afterwire_core::world::Handle> {
            unreachable!()
        }
        fn collect(
            &self,
            _: afterwire_core::world::Handle,
        ) -> afterwire_core::error::Result<std::option::Option<afterwire_core::world::File>>
        {
            unreachable!()
        }
        fn progress(&self, _: u64, _: u64) {
            unreachable!()
        }
    }
    struct Required;
    impl afterwire_core::world::World for Required {
        fn open(&self, _: &str) -> afterwire_core::error::Result<afterwire_core::world::File> {
            unreachable!()
        }
        fn snapshot(
            &self,
            _: afterwire_core::world::Handle,
        ) -> afterwire_core::error::Result<afterwire_core::world::Handle> {
            unreachable!()
        }
        fn read(
            &self,
            _: afterwire_core::world::Handle,
            _: u64,
            _: u32,
        ) -> afterwire_core::error::Result<std::vec::Vec<u8>> {
            unreachable!()
        }
        fn create(
            &self,
            _: afterwire_core::world::Destination,
        ) -> afterwire_core::error::Result<afterwire_core::world::Handle> {
            unreachable!()
        }
        fn write(
            &self,
            _: afterwire_core::world::Handle,
            _: &[u8],
        ) -> afterwire_core::error::Result<()> {
            unreachable!()
        }
        fn sha256(
            &self,
            _: afterwire_core::world::Handle,
        ) -> afterwire_core::error::Result<[u8; 32]> {
            unreachable!()
        }
        fn progress(&self, _: u64, _: u64) {
            unreachable!()
        }
    }
    fn _as_object(_: &dyn afterwire_core::world::World) {}
}

mod _world_misunderstood {
    fn misunderstood() {
        let _: afterwire_core::error::Error = afterwire_core::world::misunderstood();
    }
}

mod _world_pack {
    fn pack(value: &impl serde::Serialize) {
        let _: std::vec::Vec<u8> = afterwire_core::world::pack(value);
    }
}

mod _world_unpack {
    fn unpack<T: serde::de::DeserializeOwned>(bytes: &[u8]) {
        let _: afterwire_core::error::Result<T> = afterwire_core::world::unpack(bytes);
    }
}
