//! The roles that the parameters of one list are known to have.

use afterwire_api::value::{Map, Name, Set};
use afterwire_base::prelude::*;
use serde::{Serialize, Serializer};

use super::role::Role;
use super::{Listing, Page, Parameter, Selection};
use crate::state::data::call::Request;
use crate::state::data::refusal::{self, Refusal};

#[derive(Default)]
pub struct Roles {
    /// Those of the listed type, which a sort may name.
    pub(super) fields: Vec<Name>,
    /// The parameters that do something, with any value.
    pub(super) active: Map<Name, Role>,
    /// The others, with the values that are known to change nothing.
    pub(super) inert_values: Map<Name, Set<Name>>,
}

impl Roles {
    /// What a request asks for. It is refused for a parameter without a role, or with a value that does not suit that.
    pub fn selection(&self, request: &Request) -> Result<Selection, Refusal> {
        let mut selection = Selection::default();
        for parameter in Parameter::all_in(request) {
            self.role_of(&parameter)
                .and_then(|role| role.apply(&parameter, &self.fields, &mut selection))
                .ok_or_else(|| refusal::unknown_parameter(&parameter.name))?;
        }
        Ok(selection)
    }

    /// The page that the roles give for a recorded request, if it lists just what was recorded.
    pub fn reproduce(&self, listing: &Listing<'_>) -> Option<Page> {
        let selection = self.selection(&listing.call.request).ok()?;
        selection
            .select(listing.entities)
            .filter(|page| page.listed() == listing.listed)
    }

    fn role_of(&self, parameter: &Parameter) -> Option<&Role> {
        match self.inert_values.get(&parameter.name) {
            Some(values) => values.contains(&parameter.text()).then_some(&Role::Inert),
            None => self.active.get(&parameter.name),
        }
    }
}

/// A parameter, as the view lists it.
#[derive(Serialize)]
struct ParameterRow<'r> {
    name: &'r Name,
    #[serde(flatten)]
    role: &'r Role,
    #[serde(skip_serializing_if = "Option::is_none")]
    operator: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    values: Option<&'r Set<Name>>,
}

impl Serialize for Roles {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let active = self.active.iter().map(|(name, role)| ParameterRow {
            name,
            role,
            operator: role.is_filter().then_some("equals"),
            values: None,
        });
        let inert = self.inert_values.iter().map(|(name, values)| ParameterRow {
            name,
            role: &Role::Inert,
            operator: None,
            values: Some(values),
        });
        serializer.collect_seq(active.chain(inert))
    }
}
