//! Compares the WebSocket messages or server-sent events of two calls, each direction by itself.

use afterwire_base::prelude::*;
use afterwire_base::wording::counted;

use super::bodies::Content;
use super::{Differ, Part};
use crate::triage::diff::Both;

impl Differ<'_> {
    pub(super) fn compare_conversations(&mut self, part: Part, messages: Both<&[Vec<u8>]>) {
        let [first, second] = messages;
        // What both end with is left out, so that one message more does not shift all that follow.
        let ends = first.iter().rev().zip(second.iter().rev());
        let common_end = ends.take_while(|(first, second)| first == second).count();
        let [first, second] = messages.map(|messages| &messages[..messages.len() - common_end]);

        for (index, (first, second)) in first.iter().zip(second).enumerate() {
            if first != second {
                self.compare_contents(
                    part,
                    &format!("/{index}"),
                    [first, second].map(|bytes| Content::untyped(bytes)),
                );
            }
        }
        if first.len() != second.len() {
            self.add(part, "", None, &|| {
                messages.map(|messages| Some(counted(messages.len() as u64, "message")))
            });
            let index = first.len().min(second.len());
            let extra = [first, second].map(|messages| {
                messages
                    .get(index)
                    .map(|bytes| String::from_utf8_lossy(bytes))
            });
            let presenter = self.rules.presenter;
            self.add(part, &format!("/{index}"), None, &|| {
                let excerpts = presenter.excerpts(
                    extra
                        .each_ref()
                        .map(|text| text.as_deref().unwrap_or_default()),
                );
                [0, 1].map(|run| extra[run].is_some().then(|| excerpts[run].clone()))
            });
        }
    }
}
