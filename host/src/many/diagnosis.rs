//! `diagnose` of several captures.

use afterwire_analysis::diagnosis::CombinedDiagnosis;
use afterwire_base::error::Result;
use afterwire_core::boundary::operations::{Diagnose, DiagnosisPart, Request};

use super::run::Run;
use crate::render::{self, Layout};

pub(super) fn diagnose(run: &mut Run, arguments: &Diagnose) -> Result<()> {
    let mut combined = CombinedDiagnosis::default();
    run.for_each_result(
        |capture_path| {
            Request::DiagnosisPart(DiagnosisPart(Diagnose {
                capture_path,
                ..arguments.clone()
            }))
        },
        |input, diagnosis, _| combined.add(&input.name, diagnosis),
    )?;
    combined.sort();
    if arguments.markdown {
        return Layout::Markdown.print(combined.in_words().to_markdown().as_bytes(), run.json);
    }
    run.print(&combined, |out, combined| {
        render::write_diagnosis(out, &combined.in_words())
    })
}
