//! `secrets` of several captures. Each is searched by itself, as it would be sanitized.

use afterwire_analysis::secrets::{Finding, Findings};
use afterwire_analysis::triage::InFile;
use afterwire_base::error::Result;
use afterwire_core::boundary::operations::{Request, Secrets};
use serde::Serialize;

use super::run::Run;
use crate::render;

#[derive(Default, Serialize)]
struct Found {
    items: Vec<InFile<Finding>>,
    /// The distinct secrets of each capture, added up.
    values: usize,
}

pub(super) fn find(run: &mut Run, arguments: &Secrets) -> Result<()> {
    let mut found = Found::default();
    run.for_each_result(
        |capture_path| {
            Request::Secrets(Secrets {
                capture_path,
                ..arguments.clone()
            })
        },
        |input, findings: Findings, _| {
            found.values += findings.values;
            let items = findings.items.into_iter();
            found
                .items
                .extend(items.map(|finding| InFile::new(&input.name, finding)));
        },
    )?;
    run.print(&found, |out, found| {
        render::write_findings_by_file(out, &found.items, run.account.read)
    })
}
