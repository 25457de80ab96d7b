//! What a person has decided about the copy: the options of `sanitize`, and the form that sets them.

use afterwire_analysis::secrets::Options;
use afterwire_core::boundary::operations::Sanitize;
use yew::prelude::*;

use crate::widgets::{checkbox, text_field};

/// Each list is text as it was typed, with one item a line.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Choices {
    /// Whether personal data counts as secret.
    pub personal_data: bool,
    keep_claims: bool,
    /// Names whose values are left as they are.
    names_to_keep: String,
    /// Further names whose values are replaced.
    secret_names: String,
    /// Further values to replace.
    extra_values: String,
    /// The media types of the bodies to drop.
    dropped_types: String,
}

/// The choices, and the way to change them.
pub(super) type ChoicesHandle = UseStateHandle<Choices>;

impl Choices {
    pub(super) fn to_arguments(&self, capture_path: String) -> Sanitize {
        let list = |text| items(text).map(str::to_owned).collect();
        Sanitize {
            capture_path,
            options: Options {
                personal: self.personal_data,
                keep_names: list(&self.names_to_keep),
                secret_names: list(&self.secret_names),
            },
            keep_claims: self.keep_claims,
            sensitive_values: list(&self.extra_values),
            drop_bodies: list(&self.dropped_types),
            // The HAR comes back as a blob, and so needs no path.
            ..Sanitize::default()
        }
    }

    /// Whether the values of `name` stay, although they were found to be secret.
    pub(super) fn keeps(&self, name: &str) -> bool {
        has_item(&self.names_to_keep, name)
    }

    /// Whether the values of `name` are replaced, although they were not found to be secret.
    pub(super) fn replaces(&self, name: &str) -> bool {
        has_item(&self.secret_names, name)
    }

    pub(super) fn toggle_keeping(&mut self, name: &str) {
        if self.replaces(name) {
            toggle_item(&mut self.secret_names, name);
        }
        toggle_item(&mut self.names_to_keep, name);
    }

    pub(super) fn toggle_replacing(&mut self, name: &str) {
        if self.keeps(name) {
            toggle_item(&mut self.names_to_keep, name);
        }
        toggle_item(&mut self.secret_names, name);
    }
}

fn items(text: &str) -> impl Iterator<Item = &str> {
    text.lines().map(str::trim).filter(|item| !item.is_empty())
}

fn has_item(text: &str, wanted: &str) -> bool {
    items(text).any(|item| item == wanted)
}

/// Takes `toggled` out of a list that has it, and adds it to any other.
fn toggle_item(text: &mut String, toggled: &str) {
    let mut list: Vec<&str> = items(text).filter(|&item| item != toggled).collect();
    if !has_item(text, toggled) {
        list.push(toggled);
    }
    *text = list.join("\n");
}

/// A callback that applies `change` to the choices.
pub(super) fn changing<T: 'static>(
    choices: &ChoicesHandle,
    change: impl Fn(&mut Choices, T) + 'static,
) -> Callback<T> {
    let choices = choices.clone();
    Callback::from(move |argument| {
        let mut changed = (*choices).clone();
        change(&mut changed, argument);
        choices.set(changed);
    })
}

/// A control for each option.
pub(super) fn choice_fields(choices: &ChoicesHandle) -> Html {
    let switch = |label: &'static str, is_on, member: fn(&mut Choices) -> &mut bool| {
        let on_toggle = changing(choices, move |choices, ()| *member(choices) ^= true);
        checkbox(label.into(), is_on, &on_toggle)
    };
    let list = |label, text, member: fn(&mut Choices) -> &mut String| {
        let on_edit = changing(choices, move |choices, text| *member(choices) = text);
        text_field(label, 2, text, &on_edit)
    };
    let personal_data = "Also personal data, such as names and addresses";
    let keep_claims = "Keep the issuer, audience, scope and times of tokens";
    let dropped_types = "Types of bodies to drop, such as image/* or *";
    html! {
        <>
            {switch(personal_data, choices.personal_data, |choices| &mut choices.personal_data)}
            {switch(keep_claims, choices.keep_claims, |choices| &mut choices.keep_claims)}
            <p class="dim">{"Give one item a line."}</p>
            {list("Further values to replace", &choices.extra_values, |choices| &mut choices.extra_values)}
            {list("Further names to replace", &choices.secret_names, |choices| &mut choices.secret_names)}
            {list("Names to keep", &choices.names_to_keep, |choices| &mut choices.names_to_keep)}
            {list(dropped_types, &choices.dropped_types, |choices| &mut choices.dropped_types)}
        </>
    }
}
