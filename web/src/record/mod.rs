//! The open record, beside the panel that it was opened from: a headline, and a tab for each part.
//!
//! An ordinal goes in, and the worker gives the record with its credentials already taken out.
//! Wherever an `on_trace` callback is passed down, it opens the Trace tab for a value.

mod body;
mod curl;
mod fields;
mod load;
mod messages;
mod timing;
mod trace;
mod tree;

use afterwire_capture::bodies;
use afterwire_capture::exchange::Side;
use afterwire_core::boundary::views::{Row, Shown};
use yew::prelude::*;

use self::body::Body;
use self::curl::CopyCurl;
use self::load::{LoadedRecord, load_record};
use self::messages::Messages;
use self::trace::Trace;
use self::tree::JsonTree;
use crate::display::{method_and_path, short_text};
use crate::store::{ProtobufSchema, Store, use_store};
use crate::task::{Shared, Status, use_task};
use crate::widgets::{DropZone, error_notice, icon, status_badge, tabs};

/// A part of a record.
#[derive(Clone, Copy, PartialEq)]
enum Tab {
    Headers,
    /// The producer's own fields, for a record that is no exchange, such as an event of a qlog.
    Fields,
    Body(Side),
    Messages,
    Timing,
    Trace,
}

impl Tab {
    /// In the order in which they are shown.
    const ALL: [Self; 7] = [
        Self::Fields,
        Self::Headers,
        Self::Body(Side::Request),
        Self::Body(Side::Response),
        Self::Messages,
        Self::Timing,
        Self::Trace,
    ];

    fn name(self) -> &'static str {
        match self {
            Self::Fields => "Fields",
            Self::Headers => "Headers",
            Self::Body(Side::Request) => "Payload",
            Self::Body(Side::Response) => "Response",
            Self::Messages => "Messages",
            Self::Timing => "Timing",
            Self::Trace => "Trace",
        }
    }

    /// Whether a record has anything for this tab.
    fn applies_to(self, shown: &Shown<'_>) -> bool {
        match self {
            Self::Fields => shown.reported.is_some(),
            Self::Headers => shown.reported.is_none(),
            Self::Body(Side::Request) => shown
                .request
                .as_ref()
                .is_some_and(|request| body::is_worth_showing(&request.body)),
            Self::Body(Side::Response) => shown.response.is_some(),
            Self::Messages => !shown.messages.is_empty(),
            Self::Timing => !shown.phases.is_empty(),
            Self::Trace => true,
        }
    }
}

#[derive(PartialEq, Properties)]
pub(crate) struct RecordProps {
    pub ordinal: u64,
    pub schema: ProtobufSchema,
}

/// Loads and shows a record. The chosen tab and the traced value stay when another is opened.
#[component]
pub(crate) fn Record(props: &RecordProps) -> Html {
    let store = use_store();
    let chosen_tab = use_state_eq(|| Tab::Headers);
    let traced_value = use_state_eq(String::new);

    let capture = store.capture.clone();
    let input = (props.ordinal, props.schema.clone());
    let loading = use_task(Some(input), |(ordinal, schema), _| {
        load_record(capture, ordinal, schema)
    });

    let content = match (&loading.status, &loading.value) {
        (Status::Failed(error), _) => html! {
            <>
                <header><span class="grow" />{close_button(&store)}</header>
                {error_notice(error)}
            </>
        },
        (_, Some(record)) => {
            let pane = RecordPane {
                record,
                schema: &props.schema,
                chosen_tab: &chosen_tab,
                traced_value: &traced_value,
            };
            pane.draw(&store)
        }
        (_, None) => Html::default(),
    };
    // A file that is dropped on a record with protobuf is a schema, and not another capture.
    let takes_schema = loading.value.is_some_and(|record| record.has_protobuf());
    html! {
        <section id="record" class="record" aria-label="Record" tabindex="-1">
            if takes_schema {
                <DropZone class="inner" on_files={store.schema_files_handler()}>{content}</DropZone>
            } else {
                <div class="inner">{content}</div>
            }
        </section>
    }
}

/// A loaded record, and the choices that decide what is shown of it.
struct RecordPane<'a> {
    record: &'a Shared<LoadedRecord>,
    schema: &'a ProtobufSchema,
    chosen_tab: &'a UseStateHandle<Tab>,
    traced_value: &'a UseStateHandle<String>,
}

impl RecordPane<'_> {
    /// The headline, the tabs, and the page of the chosen tab or else of the first.
    fn draw(&self, store: &Store) -> Html {
        let shown = &self.record.shown;
        let mut available_tabs = Vec::new();
        let mut names = Vec::new();
        for tab in Tab::ALL {
            if tab.applies_to(shown) {
                available_tabs.push(tab);
                names.push(tab.name());
            }
        }
        let chosen_index = available_tabs
            .iter()
            .position(|&tab| tab == **self.chosen_tab);
        let index = chosen_index.unwrap_or(0);
        let tab = available_tabs[index];

        let set_tab = self.chosen_tab.setter();
        let on_choose = Callback::from(move |index: usize| set_tab.set(available_tabs[index]));

        // A page starts over for each record, except a trace, whose records are opened in turn.
        let page_owner = (tab != Tab::Trace).then(|| shown.row.ordinal());
        let key = format!("{index} {page_owner:?}");
        html! {
            <>
                <header>{headline(shown)}{close_button(store)}</header>
                {tabs("Parts of the record", &names, index, &on_choose)}
                <div {key} class="page" role="tabpanel" aria-label={tab.name()} tabindex="0">
                    {self.page(tab)}
                </div>
            </>
        }
    }

    fn page(&self, tab: Tab) -> Html {
        let set_tab = self.chosen_tab.setter();
        let set_traced_value = self.traced_value.setter();
        let on_trace = Callback::from(move |value| {
            set_traced_value.set(value);
            set_tab.set(Tab::Trace);
        });

        let record = self.record;
        match tab {
            Tab::Headers => fields::headers_page(&record.shown, &on_trace),
            Tab::Fields => producer_fields_page(&record.shown, on_trace),
            Tab::Body(side) => html! {
                <Body record={record.clone()} {side} schema={self.schema.clone()} {on_trace} />
            },
            Tab::Messages => html! { <Messages record={record.clone()} {on_trace} /> },
            Tab::Timing => timing::timing_page(&record.shown),
            Tab::Trace => html! { <Trace value={(**self.traced_value).clone()} {on_trace} /> },
        }
    }
}

fn close_button(store: &Store) -> Html {
    let store = store.clone();
    let onclick = move |_| store.close_record();
    html! {
        <button class="button quiet" aria-label="Close the record" {onclick}>
            {icon(icon::CLOSE)}
        </button>
    }
}

/// As in `#4 200 GET /books`, with the button that copies it as curl.
fn headline(shown: &Shown<'_>) -> Html {
    let ordinal = shown.row.ordinal();
    let title = match &shown.row {
        Row::Call(call) => {
            let status = call.status.map(|code| status_badge(Some(code)));
            html! { <>{status}<h2>{method_and_path(call)}</h2></> }
        }
        Row::Event(event) => {
            let name = event.name.as_deref().unwrap_or("Event");
            html! { <h2>{short_text(name)}</h2> }
        }
    };
    html! {
        <>
            <span class="dim">{format!("#{ordinal}")}</span>
            {title}
            if shown.request.is_some() {
                // The key keeps "Copied" from staying on for the next record.
                <span><CopyCurl key={ordinal} {ordinal} /></span>
            }
        </>
    }
}

fn producer_fields_page(shown: &Shown<'_>, on_trace: Callback<String>) -> Html {
    let json = match &shown.reported {
        Some(fields) => bodies::indent(fields.get()),
        None => String::new(),
    };
    html! {
        <>
            <JsonTree json={AttrValue::from(json)} {on_trace} />
            {fields::source_section(shown)}
        </>
    }
}
