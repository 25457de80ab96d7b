//! The operations: all that a front end can ask the core to do in one call.
//!
//! An operation is one file, with a struct of arguments that implements [`Operation`], and one row
//! in the table here. Its command, its MCP tool, its npm function and their help and types are all
//! made from those. `docs/contributing.md` walks through adding one.
//!
//! A result goes to [`Destination::Output`](afterwire_base::world::Destination). If the operation
//! fails, what it wrote is void, unless it was [sealed](World::seal). So a host holds results back
//! until the end. Only `list` is meant to be shown as it comes.

mod api;
mod delivery;
mod diagnose;
mod diff;
mod export;
mod export_evidence;
mod inspect;
mod list;
mod operation;
mod parts;
mod record;
mod secrets;
mod show;
mod stats;
#[cfg(feature = "cli")]
pub mod surfaces;
mod tabulate;
mod trace;
mod view;

use afterwire_base::prelude::*;
use afterwire_base::world::World;
use afterwire_capture::redaction::Declared;
pub use delivery::Detail;
pub(crate) use operation::respond;
pub use operation::{Answer, EvidenceDocument, FileUse, Operation, Outcome};
use serde::{Deserialize, Serialize};
pub use tabulate::Tabulated;
pub use trace::Trail;

/// Makes [`Request`] from rows of a variant, its arguments, its name and the surfaces that offer it.
macro_rules! operations {
    ($($variant:ident($module:ident::$arguments:ident) = $name:literal $(.$surface:ident $with:tt)*;)*) => {
        $(pub use $module::$arguments;)*

        /// An operation with its arguments. In JSON it is `{"stats": {"capture_path": "a.har"}}`.
        #[derive(Debug, Clone, Serialize, Deserialize)]
        #[non_exhaustive]
        pub enum Request {
            $(
                #[doc = concat!("See [`", stringify!($arguments), "`].")]
                #[serde(rename = $name)]
                $variant($arguments),
            )*
        }

        impl Request {
            /// See [`Operation::files`].
            pub fn files(&mut self) -> Vec<FileUse<'_>> {
                match self {
                    $(Self::$variant(arguments) => arguments.files(),)*
                }
            }

            /// See [`Operation::declared`].
            pub fn declared(&self) -> Declared<'_> {
                match self {
                    $(Self::$variant(arguments) => arguments.declared(),)*
                }
            }
        }

        /// Carries out a request, and writes its result to the world's output.
        pub fn run(world: &dyn World, request: &Request) -> Result<Outcome> {
            let outcome = match request {
                $(Request::$variant(arguments) => arguments.run(world).and_then(|answer| answer.deliver(world)),)*
            };
            outcome.map_err(|error| request.declared().error(error))
        }

        /// How each operation is offered, in the order of the table.
        #[cfg(feature = "cli")]
        pub fn offers() -> Vec<surfaces::Offer> {
            vec![$(surfaces::Row::new($name, Request::$variant)$(.$surface $with)*.offer,)*]
        }
    };
}

// `command()` offers an operation on the command line, `tool()` over MCP, and `function(name)` in
// the npm package. One with none of them is for the front ends' own use. Help lists the commands
// in this order.
operations! {
    Diagnose(diagnose::Diagnose) = "diagnose".command().function("diagnose");
    List(list::List) = "list".command().function_of_lines("list");
    Show(show::Show) = "show".command().function("show");
    Stats(stats::Stats) = "stats".command().function("stats");
    Trace(trace::Trace) = "trace".command().function("trace");
    Diff(diff::Diff) = "diff".command().function("diff");
    Secrets(secrets::Secrets) = "secrets".command().function("secrets");
    Sanitize(export::Sanitize) = "sanitize".command().function_with_har("sanitize");
    Export(export::Export) = "export".command().function_with_har("exportHar");
    Api(api::Api) = "api".command().function("api");
    Inspect(inspect::Inspect) = "inspect".command().function("inspect");
    Keep(inspect::Keep) = "keep".tool();
    View(view::ViewRequest) = "view".tool();
    ExportEvidence(export_evidence::ExportEvidence) = "export_evidence".tool();
    ListRest(list::ListRest) = "list_rest";
    StatsPart(parts::StatsPart) = "stats_part";
    DiagnosisPart(parts::DiagnosisPart) = "diagnosis_part";
    Tabulate(tabulate::Tabulate) = "tabulate";
    Record(record::Record) = "record";
}
