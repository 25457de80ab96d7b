//! An identified file, and its hand-over to the reader of its format.
//!
//! What happened to the file on the way, such as a damaged wrapper or an import, is added to the
//! [`Scan`] here. No format has to report it.

use afterwire_base::plugins::Identity;
use afterwire_base::prelude::*;
use afterwire_base::world::{File, World};

use super::Kind;
use crate::formats::Format;
use crate::formats::imported::Import;
use crate::scanning::losses::Losses;
use crate::scanning::wrappers::{Members, Unwrapped};
use crate::scanning::{Input, NeededMessages, Scan, Validation, Visit};

/// A file with its compression, archive or text encoding taken off.
pub struct Content<'w> {
    /// Whether it is Evidence or a capture, and of which format.
    pub kind: Kind,
    /// The bytes for its reader.
    pub file: File,
    /// The size after decompression. For an archive, that of all its members.
    pub inflated_bytes: u64,
    /// The archive that `file` is, or that it came out of.
    archive: Option<Box<dyn Members + 'w>>,
    /// Sentences on what locations now refer to, if not to the file as stored.
    limitations: Vec<String>,
    /// Set if a wrapper is damaged, so that only a part of the content came out.
    damage: Option<Error>,
    /// Set if the HAR was in a JSONP call.
    jsonp_call: Option<Error>,
    /// Set if `file` is a HAR that this plugin made of the stored file.
    importer: Option<Identity>,
}

impl<'w> Content<'w> {
    pub(super) fn new(kind: Kind, unwrapped: Unwrapped<'w>) -> Self {
        Self {
            kind,
            file: unwrapped.file,
            inflated_bytes: unwrapped.inflated_bytes,
            archive: unwrapped.archive,
            limitations: unwrapped.limitations,
            damage: unwrapped.damage,
            jsonp_call: unwrapped.jsonp_call,
            importer: None,
        }
    }

    /// The HAR that a plugin made of `original`.
    pub(super) fn from_import(import: Import, original: Unwrapped<'_>) -> Self {
        let mut limitations = original.limitations;
        limitations.push(format!(
            "The plugin `{}` read the file. Locations are in the HAR that was made of its exchanges.",
            import.plugin.name
        ));
        Self {
            kind: Kind::Capture(Format::Har),
            file: import.har,
            inflated_bytes: import.har.bytes,
            archive: None,
            limitations,
            damage: original.damage,
            jsonp_call: None,
            importer: Some(import.plugin),
        }
    }

    /// The file, if it is a HAR that can be read on its own: there is nothing to report of its
    /// wrappers, and no archive that could hold its bodies.
    pub fn bare_har(&self) -> Option<File> {
        let is_har = self.kind == Kind::Capture(Format::Har);
        let is_bare = self.archive.is_none() && self.damage.is_none() && self.jsonp_call.is_none();
        (is_har && is_bare).then_some(self.file)
    }

    /// Validates every record as one of `format`, and gives each to `visit`, in order.
    ///
    /// A refusal may come after records were visited, because a file can name its producer last.
    pub(crate) fn scan(
        self,
        world: &'w dyn World,
        format: Format,
        validation: Validation,
        needed_messages: NeededMessages,
        visit: Visit<'_>,
    ) -> Result<Scan<'w>> {
        // An imported HAR lacks whatever the original format does not record, so it cannot be
        // held strictly to the schema.
        let validation = match self.importer {
            Some(_) => Validation::Lenient,
            None => validation,
        };

        let mut losses = Losses::new(validation);
        let is_damaged = self.damage.is_some();
        if let Some(damage) = self.damage {
            let consequence = "Only a part of the file could be unpacked";
            losses.tolerate("file:damaged", damage, consequence)?;
        }

        if let Some(call) = self.jsonp_call {
            losses.tolerate("file:jsonp", call, "Only the JSON was read")?;
        }

        let input = Input {
            world,
            file: self.file,
            archive: self.archive,
            is_damaged,
            validation,
            losses: &mut losses,
            needed_messages,
        };
        let mut scan = format.definition().scan(input, visit)?;

        let loss_report = losses.into_report();
        scan.deviations.extend(loss_report.deviations);
        scan.warnings.extend(loss_report.warnings);
        scan.limitations.extend(self.limitations);
        scan.decoder.importer = self.importer;
        Ok(scan)
    }
}
