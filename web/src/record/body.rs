//! The Payload and Response tabs: a body as the core's decoder laid it out, or raw.
//!
//! Captured HTML and scripts are shown as text, and an image only in an `img`.

use afterwire_base::error::Result;
use afterwire_base::wording;
use afterwire_capture::bodies::Rendering;
use afterwire_capture::exchange::Side;
use afterwire_core::boundary::session::Query;
use afterwire_core::boundary::views::{BodyAccount, BodyState, ShownBody};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use yew::prelude::*;

use super::load::LoadedRecord;
use super::trace::Tracer;
use super::tree::JsonTree;
use crate::display::short_text;
use crate::dom::input_value;
use crate::engine::Capture;
use crate::files::download_bytes;
use crate::store::{ProtobufSchema, Store, use_store};
use crate::task::{Shared, use_action};
use crate::widgets::{
    error_notice, file_button, icon, progress_or_error, redacted_badge, warning_notice,
};

/// The extensions that a saved body takes from its media type. None is one that a double click
/// would run or render as a page, such as `html`, `svg` or `js`.
const SAFE_EXTENSIONS: &[&str] = &["json", "png", "jpeg", "gif", "webp", "avif"];

/// How a body is shown.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Layout {
    /// As its decoder laid it out, with a preview if it is an image.
    Decoded,
    /// As its own text.
    Raw,
}

#[derive(PartialEq, Properties)]
pub(super) struct BodyProps {
    pub record: Shared<LoadedRecord>,
    pub side: Side,
    pub schema: ProtobufSchema,
    pub tracer: Tracer,
}

/// The body of one side, under its type and size and the buttons Raw and Save.
#[component]
pub(super) fn Body(props: &BodyProps) -> Html {
    let store = use_store();
    let is_raw = use_state(|| false);
    let shown = &props.record.shown;
    let ordinal = shown.row.ordinal();
    let side = props.side;
    let message = match side {
        Side::Request => shown.request.as_ref(),
        Side::Response => shown.response.as_ref(),
    };

    let capture = store.capture.clone();
    let extension = message.map_or("bin", |message| file_extension(&message.body));
    let is_cut = message.is_some_and(|message| message.body.account == BodyAccount::Cut);
    let part = if is_cut { "-cut" } else { "" };
    let file_name = format!("{ordinal}-{}{part}.{extension}", side.name());
    let (saving, on_save) =
        use_action(move |_| save_body(capture, ordinal, side, file_name.clone()));
    let Some(message) = message else {
        return Html::default();
    };

    let body = &message.body;
    let facts = body.facts(message.message_type.as_deref());
    let has_both_layouts = body.rendering.is_some() && body.text.is_some();
    let is_protobuf = message.is_protobuf();
    let layout = if *is_raw {
        Layout::Raw
    } else {
        Layout::Decoded
    };
    let toggle_raw = {
        let is_raw = is_raw.clone();
        move |_| is_raw.set(!*is_raw)
    };
    html! {
        <>
            <div class="row facts">
                <span class="dim grow">{short_text(&facts)}</span>
                if has_both_layouts {
                    <button class="chip" aria-pressed={is_raw.to_string()} onclick={toggle_raw}>
                        {"Raw"}
                    </button>
                }
                if body.decoded_bytes > Some(0) {
                    <button class="button quiet" onclick={on_save}>
                        {icon(icon::DOWNLOAD)}{if is_cut { "Save this part" } else { "Save" }}
                    </button>
                }
            </div>
            {progress_or_error(&saving.status, "Saving")}
            if is_protobuf {
                {schema_controls(&store, &props.schema)}
                if props.record.has_chosen_type {
                    <p class="note dim">{"Its path names no type, so it is read as the one that you gave."}</p>
                }
                {props.record.schema_error.as_ref().map(error_notice)}
            }
            {body_content(body, layout, &props.tracer)}
        </>
    }
}

/// Saves all that the capture has of a body, though the page may hold only its start.
async fn save_body(
    capture: Shared<Capture>,
    ordinal: u64,
    side: Side,
    file_name: String,
) -> Result<()> {
    let answer = capture
        .query_raw(Query::Body { ordinal, side }, &[])
        .await?;
    download_bytes(&file_name, &answer.output());
    Ok(())
}

fn file_extension(body: &ShownBody) -> &'static str {
    let mime_type = body.mime_type.as_deref().unwrap_or_default();
    for extension in SAFE_EXTENSIONS {
        if mime_type.contains(extension) {
            return extension;
        }
    }
    if body.text.is_some() { "txt" } else { "bin" }
}

/// Whether a body has bytes, or there is something to say of why it has none.
pub(super) fn is_worth_showing(body: &ShownBody) -> bool {
    match body.account {
        BodyAccount::Absent => false,
        BodyAccount::Whole => body.bytes > Some(0) || body.decoded_bytes > Some(0),
        BodyAccount::Cut | BodyAccount::Unknown => true,
    }
}

/// A body that belongs to no record, such as the answer of a stand-in.
pub(crate) fn body_alone(body: &ShownBody) -> Html {
    body_content(body, Layout::Decoded, &Tracer(None))
}

/// A body or a WebSocket message, after any warning, notes and preview.
pub(super) fn body_content(body: &ShownBody, layout: Layout, tracer: &Tracer) -> Html {
    let warning = body.complaint().map(|complaint| warning_notice(&complaint));
    let preview_url = match layout {
        Layout::Decoded => image_url(body),
        Layout::Raw => None,
    };
    html! {
        <>
            {warning}
            for note in &body.notes { <p class="note dim">{short_text(note)}</p> }
            if let Some(src) = preview_url {
                <img class="preview" alt="The body, as an image" {src} />
            }
            {text_or_tree(body, layout, tracer)}
        </>
    }
}

/// The body itself, or the reason why there is nothing to show.
fn text_or_tree(body: &ShownBody, layout: Layout, tracer: &Tracer) -> Html {
    if body.state == BodyState::Excluded {
        let badge = redacted_badge("redacted");
        // The warning above a body has the reason. A message has none.
        let reason = body.missing.is_none().then_some(" It holds a credential.");
        return html! { <p class="empty">{badge}{reason}</p> };
    }
    let is_blank = body.state == BodyState::Unknown || body.decoded_bytes == Some(0);
    match body.account {
        BodyAccount::Absent => return html! { <p class="empty">{"There is no body."}</p> },
        BodyAccount::Whole if is_blank && body.notes.is_empty() => {
            return html! { <p class="empty">{"The body is empty."}</p> };
        }
        BodyAccount::Whole | BodyAccount::Cut | BodyAccount::Unknown => {}
    }

    let rendering = match layout {
        Layout::Decoded => body.rendering.as_ref(),
        Layout::Raw => None,
    };
    // The text of protobuf is indented JSON too, and so can fold.
    let decoder = body.decoder.as_deref().unwrap_or_default();
    let is_protobuf = decoder.starts_with("protobuf");
    match (rendering, &body.text) {
        (Some(Rendering::Text(text)), _) if !is_protobuf => preformatted(text, decoder),
        (Some(rendering), _) => {
            let json = AttrValue::from(rendering.text().to_owned());
            html! { <JsonTree {json} tracer={tracer.clone()} /> }
        }
        (None, Some(text)) => preformatted(text, decoder),
        (None, None) => html! { <p class="empty">{"The capture does not hold this body."}</p> },
    }
}

fn preformatted(text: &str, decoder: &str) -> Html {
    let class = classes!((decoder == "hex").then_some("hex"));
    html! { <pre {class}>{wording::block(text)}</pre> }
}

/// A `data:` URL for a body that may be an image.
fn image_url(body: &ShownBody) -> Option<String> {
    if let Some(base64) = &body.base64 {
        // A browser tells the binary formats apart by their bytes, whatever type is given.
        return Some(format!("data:image/png;base64,{base64}"));
    }
    let mime_type = body.mime_type.as_deref()?;
    let text = body.text.as_deref()?;
    if !mime_type.starts_with("image/svg") || text.is_empty() {
        return None;
    }
    // In an `img`, an SVG runs no script and fetches nothing.
    let svg = utf8_percent_encode(text, NON_ALPHANUMERIC);
    Some(format!("data:image/svg+xml,{svg}"))
}

/// Asks for a protobuf schema or, once there is one, names its files and asks for a message type.
fn schema_controls(store: &Store, schema: &ProtobufSchema) -> Html {
    let file_names: Vec<_> = schema
        .files
        .iter()
        .map(|file| short_text(&file.name))
        .collect();
    let on_files = store.schema_files_handler();
    let store = store.clone();
    let onchange = move |event: Event| {
        let message_type = input_value(&event);
        store.update(|state| state.schema.message_type = message_type);
    };
    html! {
        <div class="zone row">
            if file_names.is_empty() {
                <span class="dim grow">
                    {"Drop .proto files or a descriptor set here, for names and types."}
                </span>
            } else {
                <span class="grow">{file_names.join(", ")}</span>
                <input
                    aria-label="Message type"
                    placeholder="package.Message, if the path names none"
                    value={schema.message_type.clone()}
                    {onchange}
                />
            }
            {file_button("Choose a schema", "", &on_files)}
        </div>
    }
}
