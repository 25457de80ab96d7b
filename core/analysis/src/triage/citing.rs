//! How many of its records a figure or a finding names.

use afterwire_base::limits;

/// How many ordinals a result lists for each figure or finding.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Citing {
    /// Enough to look into it.
    #[default]
    FirstFew,
    /// Every one, so that a viewer can list exactly those.
    All,
    /// The first few, in a result that has all that it takes to combine it with those of other captures.
    ForCombining,
}

impl Citing {
    /// The most ordinals in one list.
    pub(crate) fn limit(self) -> usize {
        match self {
            Self::FirstFew | Self::ForCombining => limits::CITED_RECORDS,
            Self::All => usize::MAX,
        }
    }
}
