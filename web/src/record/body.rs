//! A body, as its decoder laid it out.

use afterwire_base::wording;
use afterwire_capture::bodies::Rendering;
use afterwire_capture::exchange::Side;
use afterwire_core::boundary::session::Query;
use afterwire_core::boundary::views::{BodyState, ShownBody};
use web_sys::HtmlInputElement;
use yew::prelude::*;

use super::Read;
use super::tree::Tree;
use crate::files::download_bytes;
use crate::state::{Schema, Shell, use_shell};
use crate::task::{Shared, use_action};
use crate::widgets::{chooser, failure, icon, outcome, redacted, text, warning};

#[derive(PartialEq, Properties)]
pub struct Props {
    pub read: Shared<Read>,
    pub side: Side,
    pub schema: Schema,
    pub trace: Callback<String>,
}

#[component]
pub fn Body(
    Props {
        read,
        side,
        schema,
        trace,
    }: &Props,
) -> Html {
    let (shell, is_raw) = (use_shell(), use_state(|| false));
    let capture = shell.capture.clone();
    let (ordinal, side) = (read.shown.row.ordinal(), *side);
    let message = if side == Side::Request {
        &read.shown.request
    } else {
        &read.shown.response
    };
    let name = format!(
        "{ordinal}-{}.{}",
        side.name(),
        message.as_ref().map_or("bin", |own| ending(&own.body))
    );
    let (saving, save) = use_action(move |_| async move {
        capture
            .answer(Query::Body { ordinal, side }, &[])
            .await
            .map(|own| download_bytes(&name, &own.output()))
    });
    let Some(message) = message else {
        return Html::default();
    };
    let body = &message.body;

    let toggle = {
        let is_raw = is_raw.clone();
        move |_| is_raw.set(!*is_raw)
    };
    html! {
        <>
            <div class="row facts">
                <span class="dim grow">{text(&body.facts(message.message_type.as_deref()))}</span>
                if body.rendering.is_some() && body.text.is_some() {
                    <button class="chip" aria-pressed={is_raw.to_string()} onclick={toggle}>{"Raw"}</button>
                }
                if body.decoded_bytes > Some(0) {
                    <button class="button quiet" onclick={save}>{icon(icon::DOWNLOAD)}{"Save"}</button>
                }
            </div>
            {outcome(&saving.status, "Saving")}
            if message.messages.is_some() { {schema_zone(&shell, schema)}{read.refusal.as_ref().map(failure)} }
            {content(body, *is_raw, trace)}
        </>
    }
}

pub fn is_there(body: &ShownBody) -> bool {
    body.state == BodyState::Excluded
        || body.bytes > Some(0)
        || body.decoded_bytes > Some(0)
        || !body.notes.is_empty()
}

pub fn content(body: &ShownBody, is_raw: bool, trace: &Callback<String>) -> Html {
    let plain = |own: &str| html! { <pre class={classes!((body.decoder.as_deref() == Some("hex")).then_some("hex"))}>{wording::block(own)}</pre> };
    let laid_out = match (
        body.rendering.as_ref().filter(|_| !is_raw),
        body.text.as_deref(),
    ) {
        _ if body.state == BodyState::Excluded => {
            html! { <p class="empty">{redacted("redacted")}{" It holds a credential."}</p> }
        }
        _ if body.decoded_bytes == Some(0) && body.notes.is_empty() => {
            html! { <p class="empty">{"The body is empty."}</p> }
        }
        (Some(Rendering::Text(own)), _)
            if !body
                .decoder
                .as_ref()
                .is_some_and(|own| own.starts_with("protobuf")) =>
        {
            plain(own)
        }
        (Some(own), _) => html! { <Tree json={AttrValue::from(own.text().to_owned())} {trace} /> },
        (None, Some(own)) => plain(own),
        (None, None) => html! { <p class="empty">{"The capture does not hold this body."}</p> },
    };
    html! {
        <>
            {body.complaint().map(|own| warning(&own))}
            for note in &body.notes { <p class="note dim">{text(note)}</p> }
            if let Some(src) = image(body).filter(|_| !is_raw) { <img class="preview" alt="The body, as an image" {src} /> }
            {laid_out}
        </>
    }
}

/// In an `img`, an SVG runs no script and fetches nothing. A browser tells the other formats apart by itself.
fn image(body: &ShownBody) -> Option<String> {
    let is_svg = body
        .mime_type
        .as_ref()
        .is_some_and(|own| own.starts_with("image/svg"));
    match (&body.base64, &body.text) {
        (Some(base64), _) => Some(format!("data:image/png;base64,{base64}")),
        (_, Some(text)) if is_svg && !text.is_empty() => Some(format!(
            "data:image/svg+xml,{}",
            percent_encoding::utf8_percent_encode(text, percent_encoding::NON_ALPHANUMERIC)
        )),
        _ => None,
    }
}

/// Never one that a double click would run or render, such as `html`, `svg` or `js`.
fn ending(body: &ShownBody) -> &'static str {
    let is_typed = |ending: &&str| {
        body.mime_type
            .as_ref()
            .is_some_and(|own| own.contains(ending))
    };
    let known = ["json", "png", "jpeg", "gif", "webp", "avif"]
        .into_iter()
        .find(is_typed);
    known.unwrap_or(if body.text.is_some() { "txt" } else { "bin" })
}

fn schema_zone(shell: &Shell, schema: &Schema) -> Html {
    let names: Vec<_> = schema.files.iter().map(|file| text(&file.name)).collect();
    let (chosen, shell) = (shell.adding_to_schema(), shell.clone());
    let onchange = move |event: Event| {
        let message_type = event.target_unchecked_into::<HtmlInputElement>().value();
        shell.change(|state| state.schema.message_type = message_type);
    };
    html! {
        <div class="zone row">
            if names.is_empty() {
                <span class="dim grow">{"Drop .proto files or a descriptor set here, for names and types."}</span>
            } else {
                <span class="grow">{names.join(", ")}</span>
                <input aria-label="Message type" placeholder="package.Message, if not gRPC" value={schema.message_type.clone()} {onchange} />
            }
            {chooser("Choose a schema", "", true, &chosen)}
        </div>
    }
}
