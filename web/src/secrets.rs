//! A review of what is secret, and a copy without it.

use afterwire_analysis::export::Report;
use afterwire_analysis::secrets::{Basis, Finding, Findings, Options};
use afterwire_analysis::wording::SECRETS_CAVEAT;
use afterwire_base::wording;
use afterwire_core::boundary::operations::{self, Request, Sanitize};
use yew::prelude::*;

use crate::files::download;
use crate::state::{Shell, use_shell};
use crate::task::{Status, use_action, use_task};
use crate::widgets::{card, count, counted, icon, outcome, records, table, text, value};

/// What the person has decided.
#[derive(Clone, Default, PartialEq)]
struct Review {
    personal: bool,
    drops_bodies: bool,
    kept_names: Vec<String>,
    /// One a line.
    values: String,
}

#[component]
pub fn Secrets() -> Html {
    let (shell, review) = (use_shell(), use_state(Review::default));
    let capture = shell.capture.clone();
    let finding = use_task(Some(review.personal), |personal, progress| async move {
        let request = operations::Secrets {
            capture_path: capture.path(),
            options: Options {
                personal,
                ..Options::default()
            },
        };
        capture
            .run(Request::Secrets(request), progress)
            .await?
            .parse::<Findings>()
    });
    let (capture, request) = (shell.capture.clone(), review.request(shell.capture.path()));
    let decided = (*review).clone();
    let (writing, write) = use_action(|progress| async move {
        let answer = capture.run(Request::Sanitize(request), progress).await?;
        answer
            .file()
            .iter()
            .for_each(|file| download(&format!("{}.sanitized.har", capture.input.stem()), file));
        Ok((decided, answer.parse::<Report>()?))
    });

    let oninput = {
        let review = review.clone();
        move |event| {
            review.set(Review {
                values: value(&event),
                ..(*review).clone()
            })
        }
    };
    let copy = html! {
        <div class="form">
            <label>{checkbox(&review, review.personal, |own| own.personal ^= true)}{"Also email addresses and card numbers"}</label>
            <label>{checkbox(&review, review.drops_bodies, |own| own.drops_bodies ^= true)}{"Drop every body"}</label>
            <label class="stacked">{"Further values to replace, one a line"}
                <textarea class="mono" rows="2" spellcheck="false" value={review.values.clone()} {oninput} />
            </label>
            <button class="button primary" onclick={write}>{icon(icon::DOWNLOAD)}{"Download sanitized HAR"}</button>
            {outcome(&writing.status, "Writing")}
            {writing.value.filter(|own| own.0 == *review && matches!(writing.status, Status::Idle)).map(|own| report(&shell, &own.1))}
            <p class="dim">{SECRETS_CAVEAT}{" Look the copy over before you share it."}</p>
        </div>
    };
    let found = finding.value.map(|findings| {
        let rows = findings.items.iter().map(|own| row(&shell, &review, own));
        let content = match findings.items.is_empty() {
            true => html! { <p class="empty">{"No secrets were found."}</p> },
            false => table(&["Replace", "Kind", "Values", "Records", "Where"], rows),
        };
        card(
            "Found",
            format!(
                "{}, none of which is shown here",
                counted(findings.values as u64, "secret")
            ),
            content,
        )
    });
    html! {
        <div class="sheet">
            <div class="columns">
                <div>{outcome(&finding.status, "Looking for secrets")}{found}</div>
                {card("A copy to share", "", copy)}
            </div>
        </div>
    }
}

impl Review {
    fn request(&self, capture_path: String) -> Sanitize {
        Sanitize {
            capture_path,
            filter: String::new(),
            options: Options {
                personal: self.personal,
                keep_names: self.kept_names.clone(),
                ..Options::default()
            },
            sensitive_values: self
                .values
                .lines()
                .map(str::trim)
                .filter(|own| !own.is_empty())
                .map(str::to_owned)
                .collect(),
            drop_bodies: self
                .drops_bodies
                .then(|| "*".to_owned())
                .into_iter()
                .collect(),
        }
    }

    fn toggle(&mut self, name: &str) {
        if self.kept_names.extract_if(.., |own| own == name).count() == 0 {
            self.kept_names.push(name.to_owned());
        }
    }
}

fn checkbox(
    review: &UseStateHandle<Review>,
    checked: bool,
    change: impl Fn(&mut Review) + 'static,
) -> Html {
    let review = review.clone();
    let onchange = move |_| {
        let mut changed = (*review).clone();
        change(&mut changed);
        review.set(changed);
    };
    html! { <input type="checkbox" {checked} {onchange} /> }
}

fn row(shell: &Shell, review: &UseStateHandle<Review>, own: &Finding) -> Html {
    use afterwire_analysis::secrets::Kind::Cookie;
    let place = text(&afterwire_analysis::wording::place(
        own.side,
        own.place,
        own.name.as_deref(),
        &own.pointer,
        &own.encodings,
    ));
    // Only what was taken for a secret by its name can be kept by that name.
    let name = own.name.clone().filter(|_| {
        own.basis == Basis::Name || (own.basis == Basis::Position && own.kind == Cookie)
    });
    html! {
        <tr>
            <td>
                if let Some(name) = name {
                    <label>
                        {checkbox(review, !review.kept_names.contains(&name), move |review| review.toggle(&name))}
                        <span class="unseen">{format!("Replace {place}")}</span>
                    </label>
                } else {
                    <span class="dim">{"always"}</span>
                }
            </td>
            <td><span class="status warn">{wording::name(&own.kind)}</span>{(own.basis == Basis::Repeat).then_some("again")}</td>
            <td>{(own.values > 0).then(|| count(own.values as u64))}</td>
            <td>{records(shell, &own.record_ordinals, own.records)}</td>
            <td class="rest">{place}</td>
        </tr>
    }
}

fn report(
    shell: &Shell,
    Report {
        entries,
        other_records,
        dropped_bodies,
        secrets,
    }: &Report,
) -> Html {
    let replaced = secrets.as_ref().map_or(0, |own| own.values as u64);
    html! {
        <div class="notice good" role="status">
            <strong>{format!("Wrote {}, and replaced {}.", counted(*entries, "call"), counted(replaced, "secret"))}</strong>
            for own in dropped_bodies {
                <span>{format!("Bodies dropped, since {}: ", own.reason)}{records(shell, &own.record_ordinals, own.count)}</span>
            }
            if *other_records > 0 { <span>{afterwire_analysis::wording::left_out(*other_records)}</span> }
        </div>
    }
}
