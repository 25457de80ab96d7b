//! One record, beside the panel that it was opened from.

mod body;
mod fields;
mod messages;
mod timing;
mod trace;
mod tree;

use afterwire_base::error::{Code, Error, Result};
use afterwire_capture::bodies;
use afterwire_capture::exchange::Side;
use afterwire_capture::protobuf::SchemaChoice;
use afterwire_core::boundary::session::Query;
use afterwire_core::boundary::views::{Row, Shown};
use body::Body;
use messages::Messages;
use trace::Trace;
use tree::Tree;
use wasm_bindgen_futures::JsFuture;
use yew::prelude::*;

use crate::engine::Capture;
use crate::files::{Input, window};
use crate::state::{Schema, use_shell};
use crate::task::{Shared, Status, use_action, use_task};
use crate::widgets::{self, DropZone, failure, icon, status, tabs, text};

#[derive(Clone, Copy, PartialEq)]
enum Tab {
    Headers,
    Body(Side),
    Messages,
    Timing,
    Fields,
    Trace,
}

/// A record, and why the schema was not used for it.
pub struct Read {
    shown: Shown<'static>,
    refusal: Option<Error>,
}

#[derive(PartialEq, Properties)]
pub struct Props {
    pub ordinal: u64,
    #[prop_or_default]
    pub schema: Schema,
}

#[component]
pub fn Record(
    &Props {
        ordinal,
        ref schema,
    }: &Props,
) -> Html {
    let shell = use_shell();
    let (tab, traced) = (use_state_eq(|| Tab::Headers), use_state_eq(String::new));
    let capture = shell.capture.clone();
    let reading = use_task(Some((ordinal, schema.clone())), |(ordinal, schema), _| {
        read(capture, ordinal, schema)
    });
    let trace = {
        let (tab, traced) = (tab.setter(), traced.setter());
        Callback::from(move |value| {
            traced.set(value);
            tab.set(Tab::Trace);
        })
    };
    let closing = shell.clone();
    let is_protobuf = |read: &Shared<Read>| {
        read.shown
            .request
            .iter()
            .chain(&read.shown.response)
            .any(|own| own.messages.is_some())
    };
    let takes_schema = reading.value.as_ref().is_some_and(is_protobuf);
    let close = html! {
        <button class="button quiet" aria-label="Close the record" onclick={move |_| closing.close_record()}>
            {icon(icon::CLOSE)}
        </button>
    };
    let content = match (&reading.status, reading.value) {
        (Status::Failed(error), _) => {
            html! { <><header><span class="grow" />{close}</header>{failure(error)}</> }
        }
        (_, None) => Html::default(),
        (_, Some(read)) => {
            let (kinds, names): (Vec<_>, Vec<_>) = tabs_of(&read.shown).unzip();
            let current = kinds.iter().position(|&own| own == *tab).unwrap_or(0);
            let page = match kinds[current] {
                Tab::Headers => fields::all(&read.shown, &trace),
                Tab::Body(side) => {
                    html! { <Body read={read.clone()} {side} schema={schema.clone()} {trace} /> }
                }
                Tab::Messages => html! { <Messages read={read.clone()} {trace} /> },
                Tab::Timing => timing::phases(&read.shown),
                Tab::Fields => reported(&read.shown, trace),
                Tab::Trace => html! { <Trace value={(*traced).clone()} {trace} /> },
            };
            // A trace stays while its records are opened in turn.
            let key = format!(
                "{current} {:?}",
                (kinds[current] != Tab::Trace).then(|| read.shown.row.ordinal())
            );
            html! {
                <>
                    <header>{headline(&read.shown)}{close}</header>
                    {tabs("Parts of the record", &names, current, &Callback::from(move |at: usize| tab.set(kinds[at])))}
                    <div {key} class="page" role="tabpanel" aria-label={names[current]} tabindex="0">{page}</div>
                </>
            }
        }
    };
    html! {
        <section id="record" class="record" aria-label="Record" tabindex="-1">
            if takes_schema {
                <DropZone class="inner" dropped={shell.adding_to_schema()}>{content}</DropZone>
            } else {
                <div class="inner">{content}</div>
            }
        </section>
    }
}

/// Nothing says which of several files is the schema and which are its imports, so each is tried.
async fn read(
    capture: Shared<Capture>,
    ordinal: u64,
    Schema {
        files,
        message_type,
    }: Schema,
) -> Result<Read> {
    let message_type = Some(message_type).filter(|own| !own.is_empty());
    // Under names of their own, so that none can take the capture's place.
    let files: Vec<_> = files
        .into_iter()
        .map(|file| Input {
            name: format!("schema/{}", file.name),
            ..file
        })
        .collect();
    let (mut untyped, mut refusal) = (None, None);
    for file in &files {
        let schema = Some(SchemaChoice {
            descriptor_set_path: file.name.clone(),
            message_type: message_type.clone(),
        });
        match capture
            .answer(Query::Record { ordinal, schema }, &files)
            .await
            .and_then(|own| own.parse::<Shown>())
        {
            Ok(shown)
                if shown
                    .request
                    .iter()
                    .chain(&shown.response)
                    .any(|own| own.message_type.is_some()) =>
            {
                return Ok(Read {
                    shown,
                    refusal: None,
                });
            }
            Ok(shown) => untyped = Some(shown),
            Err(error) => {
                refusal = Some(
                    error.remedy("Add the files that it imports, or correct it and add it again."),
                )
            }
        }
    }
    let plain = || {
        capture.ask(Query::Record {
            ordinal,
            schema: None,
        })
    };
    Ok(Read {
        shown: if let Some(shown) = untyped {
            shown
        } else {
            plain().await?
        },
        refusal,
    })
}

fn tabs_of(shown: &Shown<'_>) -> impl Iterator<Item = (Tab, &'static str)> {
    let tabs = [
        (Tab::Fields, "Fields", shown.reported.is_some()),
        (Tab::Headers, "Headers", shown.reported.is_none()),
        (
            Tab::Body(Side::Request),
            "Payload",
            shown
                .request
                .as_ref()
                .is_some_and(|own| body::is_there(&own.body)),
        ),
        (
            Tab::Body(Side::Response),
            "Response",
            shown.response.is_some(),
        ),
        (Tab::Messages, "Messages", !shown.messages.is_empty()),
        (Tab::Timing, "Timing", !shown.phases.is_empty()),
        (Tab::Trace, "Trace", true),
    ];
    tabs.into_iter()
        .filter_map(|(tab, name, is_there)| is_there.then_some((tab, name)))
}

fn headline(shown: &Shown<'_>) -> Html {
    let ordinal = shown.row.ordinal();
    html! {
        <>
            <span class="dim">{format!("#{ordinal}")}</span>
            {match &shown.row {
                Row::Call(call) => html! { <>{call.status.map(|own| status(Some(own)))}<h2>{widgets::request(call)}</h2></> },
                Row::Event(event) => html! { <h2>{text(event.name.as_deref().unwrap_or("Event"))}</h2> },
            }}
            if shown.request.is_some() { <span><CopyCurl key={ordinal} {ordinal} /></span> }
        </>
    }
}

fn reported(shown: &Shown<'_>, trace: Callback<String>) -> Html {
    let json = shown
        .reported
        .as_ref()
        .map(|own| bodies::indent(own.get()))
        .unwrap_or_default();
    html! { <><Tree json={AttrValue::from(json)} {trace} />{fields::source(shown)}</> }
}

#[component]
fn CopyCurl(&Props { ordinal, .. }: &Props) -> Html {
    let capture = use_shell().capture;
    let (copying, onclick) = use_action(move |_| async move {
        let command = capture.answer(Query::Curl(ordinal), &[]).await?.text();
        let written = JsFuture::from(window().navigator().clipboard().write_text(&command)).await;
        written
            .map(drop)
            .map_err(|_| Error::new(Code::AccessDenied, "the browser refused the clipboard", ""))
    });
    let (label, title) = match (&copying.status, copying.value) {
        (Status::Failed(error), _) => ("Not copied", Some(text(&error.message))),
        (_, Some(_)) => ("Copied", None),
        _ => ("Copy as curl", None),
    };
    html! { <button class="button quiet" {title} {onclick}>{icon(icon::COPY)}<span aria-live="polite">{label}</span></button> }
}

/// A button that follows `value` through the capture.
fn tracer(value: &str, trace: &Callback<String>) -> Html {
    let (value, label) = (value.to_owned(), "Trace this value");
    html! {
        if (3..4096).contains(&value.len()) {
            <button class="tracer" aria-label={label} title={label} onclick={trace.reform(move |_| value.clone())}>
                {icon(icon::TRACE)}
            </button>
        }
    }
}
