//! What a filter says of one record: whether it matches, and whether a missing body could change that.

/// The answer of a term or of a whole expression.
#[derive(Clone, Copy)]
pub(super) struct Verdict {
    /// Whether what the capture has of the record matches.
    pub matches: bool,
    /// Whether the answer would be the same whatever was in the parts that could not be searched.
    pub is_certain: bool,
}

impl Verdict {
    pub fn certain(matches: bool) -> Self {
        Self {
            matches,
            is_certain: true,
        }
    }

    pub fn negated(self) -> Self {
        Self {
            matches: !self.matches,
            ..self
        }
    }

    /// Whether any of `verdicts` matches. The first that certainly does ends the evaluation.
    pub fn any(verdicts: impl Iterator<Item = Self>) -> Self {
        let mut joined = Self::certain(false);
        for verdict in verdicts {
            if verdict.matches && verdict.is_certain {
                return verdict;
            }
            joined.matches |= verdict.matches;
            joined.is_certain &= verdict.is_certain;
        }
        joined
    }

    /// Whether all of `verdicts` match. The first that certainly does not ends the evaluation.
    pub fn all(verdicts: impl Iterator<Item = Self>) -> Self {
        Self::any(verdicts.map(Self::negated)).negated()
    }
}
