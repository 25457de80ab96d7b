//! Walks a state document, so that each fault has its place.

use crate::prelude::*;

/// Why a document is not loaded.
pub struct DocumentFault {
    /// The place in it.
    pub pointer: String,
    /// The rest of a sentence about that place, such as `must be an array`.
    pub reason: String,
}

/// A value in the document, and where it is.
pub struct Node<'j> {
    /// The value.
    pub value: &'j Json,
    /// Its JSON pointer.
    pub pointer: String,
}

impl<'j> Node<'j> {
    /// A fault at this place.
    pub fn fault(&self, reason: impl Into<String>) -> DocumentFault {
        DocumentFault {
            pointer: self.pointer.clone(),
            reason: reason.into(),
        }
    }

    /// The members of an object that has no others. One that it lacks is null.
    pub fn members<const N: usize>(&self, names: [&str; N]) -> Result<[Self; N], DocumentFault> {
        let members = self
            .value
            .as_object()
            .ok_or_else(|| self.fault("must be an object"))?;
        if members.keys().any(|name| !names.contains(&&**name)) {
            return Err(self.fault(format!("may have no members but {}", names.join(", "))));
        }
        Ok(names.map(|name| Self {
            value: members.get(name).unwrap_or(&Json::Null),
            pointer: format!("{}/{name}", self.pointer),
        }))
    }

    /// The items of an array.
    pub fn items(&self) -> Result<impl Iterator<Item = Self>, DocumentFault> {
        let items = self
            .value
            .as_list()
            .ok_or_else(|| self.fault("must be an array"))?;
        Ok(items.iter().enumerate().map(|(index, value)| Self {
            value,
            pointer: format!("{}/{index}", self.pointer),
        }))
    }

    /// The text of a string.
    pub fn text(&self) -> Result<&'j str, DocumentFault> {
        self.value
            .as_str()
            .ok_or_else(|| self.fault("must be a string"))
    }
}
