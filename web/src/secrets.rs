//! The Secrets panel: lists where the capture has secrets, and saves a copy without them.
//!
//! A finding has a place and a count. The value of a secret is never shown here.

use afterwire_analysis::export::Report;
use afterwire_analysis::secrets::{Basis, Finding, Findings, Kind, Leftover, Options, Remedy};
use afterwire_analysis::wording::{SECRETS_CAVEAT, left_out, place};
use afterwire_base::error::Result;
use afterwire_base::wording;
use afterwire_core::boundary::operations::{self, Request, Sanitize};
use yew::prelude::*;

use crate::display::{counted, short_text, with_commas};
use crate::dom::input_value;
use crate::engine::{Capture, Progress};
use crate::files::download;
use crate::store::{Store, use_store};
use crate::task::{Shared, Task, use_action, use_task};
use crate::widgets::{card, icon, progress_or_error, record_links, table};

/// What a person has decided about the copy.
#[derive(Clone, Default, PartialEq)]
struct Choices {
    /// Whether personal data counts as secret.
    personal_data: bool,
    keep_claims: bool,
    drop_bodies: bool,
    /// Names whose values are left as they are.
    names_to_keep: Vec<String>,
    /// Further names whose values are replaced.
    secret_names: Vec<String>,
    /// Further values to replace, one a line.
    extra_values: String,
}

impl Choices {
    fn to_request(&self, capture_path: String) -> Sanitize {
        let mut sensitive_values = Vec::new();
        for line in self.extra_values.lines() {
            let value = line.trim();
            if !value.is_empty() {
                sensitive_values.push(value.to_owned());
            }
        }
        let mut drop_bodies = Vec::new();
        if self.drop_bodies {
            drop_bodies.push("*".to_owned());
        }
        Sanitize {
            capture_path,
            filter: String::new(),
            // The HAR comes back as a blob, and so needs no path.
            output: String::new(),
            options: Options {
                personal: self.personal_data,
                keep_names: self.names_to_keep.clone(),
                secret_names: self.secret_names.clone(),
            },
            keep_claims: self.keep_claims,
            sensitive_values,
            drop_bodies,
        }
    }

    fn toggle_keeping(&mut self, name: &str) {
        match self.names_to_keep.iter().position(|other| other == name) {
            Some(index) => drop(self.names_to_keep.remove(index)),
            None => self.names_to_keep.push(name.to_owned()),
        }
    }
}

/// What a download did, and the choices that it was made with.
struct SavedCopy {
    choices: Choices,
    report: Report,
}

/// Shows the findings beside the form for a sanitized copy.
#[component]
pub(crate) fn Secrets() -> Html {
    let store = use_store();
    let choices = use_state(Choices::default);

    let capture = store.capture.clone();
    let searching = use_task(Some(choices.personal_data), |personal_data, progress| {
        find_secrets(capture, personal_data, progress)
    });

    let capture = store.capture.clone();
    let current_choices = (*choices).clone();
    let (saving, on_save) = use_action(|progress| save_copy(capture, current_choices, progress));

    let leftovers = saving
        .value
        .as_ref()
        .and_then(|saved| leftovers_card(&store, &choices, &saved.report));
    let form = copy_form(&store, &choices, &saving, on_save);
    let findings = searching
        .value
        .map(|findings| findings_card(&store, &choices, &findings));
    html! {
        <div class="sheet">
            <div class="columns">
                <div>{progress_or_error(&searching.status, "Looking for secrets")}{findings}{leftovers}</div>
                {card("A copy to share", "", form)}
            </div>
        </div>
    }
}

async fn find_secrets(
    capture: Shared<Capture>,
    personal_data: bool,
    progress: Progress,
) -> Result<Findings> {
    let request = Request::Secrets(operations::Secrets {
        capture_path: capture.path(),
        options: Options {
            personal: personal_data,
            ..Options::default()
        },
        fail_on_found: false,
    });
    capture.run(request, progress).await?.parse()
}

async fn save_copy(
    capture: Shared<Capture>,
    choices: Choices,
    progress: Progress,
) -> Result<SavedCopy> {
    let request = Request::Sanitize(choices.to_request(capture.path()));
    let answer = capture.run(request, progress).await?;
    if let Some(har) = answer.file() {
        download(&format!("{}.sanitized.har", capture.file.stem()), &har);
    }
    let report = answer.parse()?;
    Ok(SavedCopy { choices, report })
}

/// The options of the copy, the button that saves it, and what the last save did.
fn copy_form(
    store: &Store,
    choices: &UseStateHandle<Choices>,
    saving: &Task<SavedCopy>,
    on_save: Callback<MouseEvent>,
) -> Html {
    let personal_data_box = checkbox(choices, choices.personal_data, |choices| {
        choices.personal_data = !choices.personal_data;
    });
    let keep_claims_box = checkbox(choices, choices.keep_claims, |choices| {
        choices.keep_claims = !choices.keep_claims;
    });
    let drop_bodies_box = checkbox(choices, choices.drop_bodies, |choices| {
        choices.drop_bodies = !choices.drop_bodies;
    });
    let oninput = {
        let choices = choices.clone();
        move |event: InputEvent| {
            choices.set(Choices {
                extra_values: input_value(&event),
                ..(*choices).clone()
            });
        }
    };
    // The report is hidden once the form says something else than the copy was made with.
    let report = saving
        .value
        .as_ref()
        .filter(|saved| saved.choices == **choices && saving.status.is_idle())
        .map(|saved| report_notice(store, &saved.report));
    html! {
        <div class="form">
            <label>{personal_data_box}{"Also personal data, such as names and addresses"}</label>
            <label>{drop_bodies_box}{"Drop every body"}</label>
            <label>{keep_claims_box}{"Keep the issuer, audience, scope and times of tokens"}</label>
            for name in &choices.secret_names {
                <label>{secret_name_box(choices, name)}{format!("Replace the values of {name}")}</label>
            }
            <label class="stacked">
                {"Further values to replace, one a line"}
                <textarea
                    class="mono"
                    rows="2"
                    spellcheck="false"
                    value={choices.extra_values.clone()}
                    {oninput}
                />
            </label>
            <button class="button primary" onclick={on_save}>
                {icon(icon::DOWNLOAD)}{"Download sanitized HAR"}
            </button>
            {progress_or_error(&saving.status, "Writing")}
            {report}
            <p class="dim">{SECRETS_CAVEAT}{" Look the copy over before you share it."}</p>
        </div>
    }
}

/// A checkbox that applies `toggle` to the choices on each change.
fn checkbox(
    choices: &UseStateHandle<Choices>,
    checked: bool,
    toggle: impl Fn(&mut Choices) + 'static,
) -> Html {
    let choices = choices.clone();
    let onchange = move |_| {
        let mut changed = (*choices).clone();
        toggle(&mut changed);
        choices.set(changed);
    };
    html! { <input type="checkbox" {checked} {onchange} /> }
}

/// A checkbox for whether the values of `name` are replaced, although they were not found to be secret.
fn secret_name_box(choices: &UseStateHandle<Choices>, name: &str) -> Html {
    let name = name.to_owned();
    let is_replaced = choices.secret_names.contains(&name);
    checkbox(choices, is_replaced, move |choices| {
        choices.names_to_keep.retain(|other| *other != name);
        choices.secret_names.retain(|other| *other != name);
        if !is_replaced {
            choices.secret_names.push(name.clone());
        }
    })
}

fn findings_card(store: &Store, choices: &UseStateHandle<Choices>, findings: &Findings) -> Html {
    let content = if findings.items.is_empty() {
        html! { <p class="empty">{"No secrets were found."}</p> }
    } else {
        let rows = findings
            .items
            .iter()
            .map(|finding| finding_row(store, choices, finding));
        table(&["Replace", "Kind", "Values", "Records", "Where"], rows)
    };
    let secret_count = counted(findings.values as u64, "secret");
    let note = format!("{secret_count}, none of which is shown here");
    card("Found", note, content)
}

fn finding_row(store: &Store, choices: &UseStateHandle<Choices>, finding: &Finding) -> Html {
    let location = short_text(&place(
        finding.side,
        finding.place,
        finding.name.as_deref(),
        &finding.pointer,
        &finding.encodings,
    ));
    let replace_box = keepable_name(finding).map(|name| {
        let is_replaced = !choices.names_to_keep.contains(&name);
        checkbox(choices, is_replaced, move |choices| {
            choices.toggle_keeping(&name)
        })
    });
    let repeat_mark = (finding.basis == Basis::Repeat).then_some("again");
    let value_count = (finding.values > 0).then(|| with_commas(finding.values as u64));
    html! {
        <tr>
            <td>
                if let Some(replace_box) = replace_box {
                    <label>
                        {replace_box}
                        <span class="unseen">{format!("Replace {location}")}</span>
                    </label>
                } else {
                    <span class="dim">{"always"}</span>
                }
            </td>
            <td><span class="status warn">{wording::name(&finding.kind)}</span>{repeat_mark}</td>
            <td>{value_count}</td>
            <td>{record_links(store, &finding.record_ordinals, finding.records)}</td>
            <td class="rest">{location}</td>
        </tr>
    }
}

/// The name by which a finding can be kept in the copy.
///
/// Only a cookie has one, or a value that was taken for a secret because of its name. A value that
/// is spelled like a secret, such as a JWT, is replaced under any name.
fn keepable_name(finding: &Finding) -> Option<String> {
    let is_cookie = finding.basis == Basis::Position && finding.kind == Kind::Cookie;
    let is_keepable = is_cookie || finding.basis == Basis::Name;
    finding.name.clone().filter(|_| is_keepable)
}

/// Where the saved copy has something that looks random, if it has.
fn leftovers_card(
    store: &Store,
    choices: &UseStateHandle<Choices>,
    report: &Report,
) -> Option<Html> {
    let leftovers = report.leftovers.as_ref()?;
    if leftovers.items.is_empty() {
        return None;
    }
    let rows = leftovers
        .items
        .iter()
        .map(|leftover| leftover_row(store, choices, leftover));
    let note = match leftovers.omitted {
        0 => "in the last copy".to_owned(),
        omitted => format!(
            "in the last copy, with {}",
            counted(omitted as u64, "more place")
        ),
    };
    let content = table(&["Replace", "Values", "Records", "Where"], rows);
    Some(card("Looks random, and was kept", note, content))
}

fn leftover_row(store: &Store, choices: &UseStateHandle<Choices>, leftover: &Leftover) -> Html {
    let name = leftover.name.clone().unwrap_or_default();
    let location = short_text(&place(
        leftover.side,
        leftover.place,
        leftover.name.as_deref(),
        &leftover.pointer,
        &[],
    ));
    html! {
        <tr>
            <td>
                if leftover.remedy == Remedy::SensitiveValue {
                    <span class="dim">{"as a further value"}</span>
                } else {
                    <label>
                        {secret_name_box(choices, &name)}
                        <span class="unseen">{format!("Replace {location}")}</span>
                    </label>
                }
            </td>
            <td>{with_commas(leftover.values as u64)}</td>
            <td>{record_links(store, &leftover.record_ordinals, leftover.records)}</td>
            <td class="rest">{location}</td>
        </tr>
    }
}

/// What the saved copy has, and what it lacks.
fn report_notice(store: &Store, report: &Report) -> Html {
    let replaced_count = match &report.secrets {
        Some(findings) => findings.values as u64,
        None => 0,
    };
    let summary = format!(
        "Wrote {}, and replaced {}.",
        counted(report.entries, "call"),
        counted(replaced_count, "secret"),
    );
    html! {
        <div class="notice good" role="status">
            <strong>{summary}</strong>
            for dropped in &report.dropped_bodies {
                <span>
                    {format!("Bodies dropped, since {}: ", dropped.reason)}
                    {record_links(store, &dropped.record_ordinals, dropped.count)}
                </span>
            }
            for incomplete in &report.incomplete_bodies {
                <span>
                    {format!("Bodies marked as incomplete, since {}: ", incomplete.reason)}
                    {record_links(store, &incomplete.record_ordinals, incomplete.count)}
                </span>
            }
            if report.other_records > 0 { <span>{left_out(report.other_records)}</span> }
        </div>
    }
}
