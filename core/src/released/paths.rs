//! Every public module, with exactly the names that it promises.

/// The API behind a capture.
pub mod api {
    pub use afterwire_api::{Excluded, Manifest, Origin, Parameter, Rules, TemplateRule, Tool};
}

/// Reads an operation's arguments from JSON.
pub mod arguments {
    pub use afterwire_base::arguments::parse;
}

/// Lays a decoded body out for reading.
pub mod bodies {
    pub use afterwire_capture::bodies::{
        BodyDecoder, Fit, Payload, Reading, Rendering, indent, read,
    };
}

/// An open capture, from which any record can be read.
pub mod capture {
    pub use afterwire_capture::capture::Visit;

    pub use crate::released::reading::Capture;
}

/// The one error type.
pub mod error {
    pub use afterwire_base::error::{Code, Details, Error, Issue, Remediation, Report, Result};
}

/// The parts of Evidence.
pub mod evidence {
    pub use afterwire_capture::evidence::{
        Artifact, Blocked, Confidence, Envelope, NetworkContent, Visit,
    };

    pub use crate::released::results::CaptureFacts;
}

/// One HTTP model for every format.
pub mod exchange {
    pub use afterwire_capture::exchange::{
        Body, Content, Datagram, DatagramKind, Decoded, Exchange, Field, Fields, Message, PHASES,
        Side, Trailers,
    };

    pub use crate::released::conversation::Conversation;
}

/// What a copy of a capture reports.
pub mod export {
    pub use afterwire_analysis::export::Dropped;

    pub use crate::released::results::Report;
}

/// Filters, as in `status:5xx -mime:image`.
pub mod filter {
    pub use crate::released::rows::Filter;
}

/// Tells what a file is.
pub mod formats {
    pub use afterwire_base::plugins::har_frame;
    pub use afterwire_capture::formats::ReleasedFormat as Format;
    pub use afterwire_capture::scanning::{Decoder, Deviation, Location, Validation};

    pub use crate::released::reading::{Content, Kind, identify};
}

/// JSON with its offsets and spellings.
pub mod json {
    pub use afterwire_base::json::{parse, string_length};
}

/// What a body is wrapped in.
pub mod layers {
    pub use afterwire_capture::layers::{ChosenFraming as Framing, MediaType, Problem};
}

/// The budgets that users meet.
pub mod limits {
    pub use afterwire_base::limits::{
        CAPTURE_BYTES, CATALOG_BYTES, CITED_RECORDS, CODINGS, DEVIATION_POINTERS, EVIDENCE_NESTING,
        FILTER_BYTES, FINDINGS, INDENTED_BYTES, INFLATED_BYTES, INLINE_CAPTURE_BYTES,
        INLINE_EVIDENCE_BYTES, NESTING, QUERY_COMBINATIONS, QUERY_EFFORT, QUERY_PARAMETERS,
        REGEX_BYTES, RENDERED_BYTES, REQUEST_BYTES, SCHEMA_BYTES, SHOWN_MESSAGES, STATE_BODY_BYTES,
        STATE_DOCUMENT_BYTES, SUMMARY_CONTAINER_BYTES, TRAILER_FIELDS, check_capture,
    };
}

/// One typed request for each operation.
pub mod operations {
    pub use crate::boundary::operations::{Detail, ExportEvidence, ListRest, Record};
    pub use crate::released::arguments::{
        Api, Diff, Export, Inspect, List, Sanitize, Secrets, Show, Stats, Trace,
    };
    pub use crate::released::request::{Outcome, Request, run};
    pub use crate::released::views::ViewRequest;
}

/// What the core and a plugin say to each other.
pub mod plugins {
    pub use afterwire_base::plugins::{
        Call, Exchange, Finding, Identity, Kind, Message, Reply, Severity,
    };
}

/// Protobuf bodies.
pub mod protobuf {
    pub use afterwire_capture::protobuf::{Coverage, CoverageStatus, Options, SchemaChoice};

    /// The wire format, without a schema.
    pub mod wire {
        pub use afterwire_capture::protobuf::wire::{Field, Wire, fields, is_message, packed};
    }
}

/// The facts of a qlog's streams.
pub mod quic {
    pub use afterwire_capture::quic::{
        Cited, Clock, Contribution, Direction, Exact, Facts, FinalSize, Loss, Range, Stream,
        Totals, Trace, union,
    };
}

/// The gate that keeps credentials out of records.
pub mod redaction {
    pub use afterwire_capture::redaction::{Declared, Policy, Record, Role, Substitute};

    pub use crate::released::reading::Gate;
}

/// One line a record.
pub mod rows {
    pub use afterwire_capture::rows::Event;

    pub use crate::released::rows::{Call, Row};
}

/// Where in a record a text was found.
pub mod search {
    pub use afterwire_analysis::search::{Encoding, Place};
}

/// Findings of secrets.
pub mod secrets {
    pub use afterwire_analysis::secrets::Options;

    pub use crate::released::secrets::{Basis, Finding, Findings, Kind};
}

/// A stand-in that learns from several visits, is told of request headers, and gives estimates.
pub mod serving {
    pub use afterwire_standin::standin::{
        Answer, Connection, Continuation, Coverage, DUMMY_COOKIE, Description, ESTIMATED_HEADER,
        Estimates, Gap, GapEndpoint, Incoming, Message, Miss, Offer, Opening, OperationCoverage,
        Playback, Position, Provenance, Score, StreamMessage, TELLING_HEADERS, Verdict,
    };

    pub use crate::released::serving::EstimatingStandIn as StandIn;
}

/// A capture that stays open for a viewer.
pub mod session {
    pub use crate::boundary::session::{
        Bin, Mark, Sample, Selected, Selecting, StreamChart, TraceChart,
    };
    pub use crate::released::results::Contents;
    pub use crate::released::serving::Session;
    pub use crate::released::session::{Query, Selection};
    pub use crate::released::with_rows::Line;
}

/// A stand-in for a recorded application, as the first release has it: without estimates.
pub mod standin {
    pub use afterwire_standin::standin::{DUMMY_COOKIE, Offer};

    pub use crate::released::serving::StandIn;
    pub use crate::released::standin::{
        Answer, Description, Incoming, Message, Miss, Opening, Provenance, Score,
    };
}

/// What a stand-in serves, and what it withholds.
pub mod state {
    pub use afterwire_standin::state::{Coverage, ReadCoverage, WithheldWrite, WriteCoverage};
}

/// The value that every format is parsed into.
pub mod tree {
    pub use afterwire_base::tree::{
        Arena, Credential, Encoded, Member, Number, NumberType, Reason, Redacted, Remainder,
        Representation, Scope, Text, Value,
    };
}

/// Figures, trails and differences.
pub mod triage {
    pub use afterwire_analysis::triage::{
        Change, Common, Connection, Failures, Group, Metrics, Outcome, Percentiles, Repeat, Role,
        StreamTotals,
    };

    pub use crate::released::results::Diff;
    pub use crate::released::with_rows::{Chain, Difference, HttpStats, Occurrence, Slow, Stats};
}

/// What people and agents ask to see.
pub mod views {
    pub use crate::boundary::views::{
        BodyState, CaptureView, Collection, CoverageView, DiffView, Event, Facet, FindingsView,
        ListView, ManifestView, PageDetail, ProtobufView, QlogView, RecordView, SecretsView,
        ShownField, Sort, SourceKind, StateView, StatsView, SurfaceView, TraceView, ViewSource,
    };
    pub use crate::released::results::Summary;
    pub use crate::released::rows::{Call, Row};
    pub use crate::released::shown::{Shown, ShownBody, ShownDatagram, ShownMessage};
    pub use crate::released::views::{OpenApiView, View};
}

/// Captured text made safe to show, and figures made short.
pub mod wording {
    pub use afterwire_analysis::wording::{SECRETS_CAVEAT, left_out, place};
    pub use afterwire_base::wording::{block, counted, duration, line, name, ordinals, size};

    pub use crate::released::rows::request;
}

/// The core's whole outside.
pub mod world {
    pub use afterwire_base::world::{
        Destination, File, GIVEN, Handle, MITMDUMP_VERSION, Retained, misunderstood, pack, unpack,
    };

    pub use crate::released::world::World;
}
