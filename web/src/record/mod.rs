//! An open record: a headline, what the diagnosis says of it, and a tab for each part.
//!
//! An ordinal goes in, and the worker gives the record with its credentials already taken out.

mod body;
mod cookies;
mod fields;
mod findings;
mod headline;
mod initiators;
mod load;
mod messages;
mod timing;
mod trace;
mod tree;

use afterwire_capture::bodies;
use afterwire_capture::exchange::Side;
use afterwire_core::boundary::views::Shown;
use yew::prelude::*;

use self::body::Body;
pub(crate) use self::body::body_alone;
pub(crate) use self::fields::pairs_section;
use self::findings::findings_of_record;
use self::headline::{Headline, close_button};
use self::initiators::Initiators;
use self::load::{LoadedRecord, load_record};
use self::messages::Messages;
use self::trace::{Trace, Tracer};
use self::tree::JsonTree;
use crate::diagnosis::Diagnosed;
use crate::store::{ProtobufSchema, RecordTab, Slot, Store, use_store};
use crate::task::{Shared, Status, use_task};
use crate::widgets::{DropZone, error_notice, tabs};

#[derive(PartialEq, Properties)]
pub(crate) struct RecordProps {
    pub ordinal: u64,
    /// The part to show, if the record has it.
    pub tab: RecordTab,
    pub schema: ProtobufSchema,
    /// That of the record's capture, once it is known.
    #[prop_or_default]
    pub diagnosis: Option<Shared<Diagnosed>>,
}

/// Loads and shows a record. The traced value stays when another is opened.
#[component]
pub(crate) fn Record(props: &RecordProps) -> Html {
    let store = use_store();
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
                store: &store,
                record,
                props,
                traced_value: &traced_value,
            };
            pane.draw()
        }
        (_, None) => Html::default(),
    };
    let label = match store.slot {
        Slot::Beside => "Record",
        Slot::Compared(0) => "Record of the first capture",
        Slot::Compared(_) => "Record of the second capture",
    };
    // A file that is dropped on a record with protobuf is a schema, and not another capture.
    let takes_schema = loading.value.is_some_and(|record| record.has_protobuf());
    html! {
        <section id={store.slot.element_id()} class="record" aria-label={label} tabindex="-1">
            if takes_schema {
                <DropZone class="inner" on_files={store.schema_files_handler()}>{content}</DropZone>
            } else {
                <div class="inner">{content}</div>
            }
        </section>
    }
}

/// The tabs for which a record has something, in their order and with their names.
fn tabs_of(shown: &Shown<'_>) -> Vec<(RecordTab, &'static str)> {
    let request = shown.request.as_ref();
    let has_payload = request.is_some_and(|request| body::is_worth_showing(&request.body));
    let has_events = shown.messages.iter().any(|message| message.event.is_some());
    let messages_name = if has_events { "Events" } else { "Messages" };
    let candidates = [
        (RecordTab::Fields, "Fields", shown.reported.is_some()),
        (RecordTab::Headers, "Headers", shown.reported.is_none()),
        (RecordTab::Body(Side::Request), "Payload", has_payload),
        (
            RecordTab::Body(Side::Response),
            "Response",
            shown.response.is_some(),
        ),
        (
            RecordTab::Messages,
            messages_name,
            !shown.messages.is_empty(),
        ),
        (RecordTab::Cookies, "Cookies", cookies::has_cookies(shown)),
        (RecordTab::Initiator, "Initiator", request.is_some()),
        (RecordTab::Timing, "Timing", !shown.phases.is_empty()),
        (RecordTab::Trace, "Trace", true),
    ];
    let applicable = candidates.into_iter().filter(|&(_, _, applies)| applies);
    applicable.map(|(tab, name, _)| (tab, name)).collect()
}

/// A loaded record, and the choices that decide what is shown of it.
struct RecordPane<'a> {
    store: &'a Store,
    record: &'a Shared<LoadedRecord>,
    props: &'a RecordProps,
    traced_value: &'a UseStateHandle<String>,
}

impl RecordPane<'_> {
    /// The headline, the findings, the tabs, and the page of the chosen tab or else of the first.
    fn draw(&self) -> Html {
        let ordinal = self.record.shown.row.ordinal();
        let (available_tabs, names): (Vec<_>, Vec<_>) =
            tabs_of(&self.record.shown).into_iter().unzip();
        let chosen_index = available_tabs.iter().position(|&tab| tab == self.props.tab);
        let index = chosen_index.unwrap_or(0);
        let tab = available_tabs[index];

        let store = self.store.clone();
        let on_choose = Callback::from(move |index: usize| {
            let tab = available_tabs[index];
            store.update(move |state| state.record_tab = tab);
        });

        let diagnosis = self.props.diagnosis.as_ref();
        // A page starts over for each record, except a trace, whose records are opened in turn.
        let page_owner = (tab != RecordTab::Trace).then_some(ordinal);
        let key = format!("{} {page_owner:?}", names[index]);
        html! {
            <>
                <Headline record={self.record.clone()} />
                {diagnosis.map(|diagnosis| findings_of_record(&diagnosis.value, ordinal))}
                {tabs("Parts of the record", &names, index, &on_choose)}
                <div {key} class="page" role="tabpanel" aria-label={names[index]} tabindex="0">
                    {self.page(tab)}
                </div>
            </>
        }
    }

    fn page(&self, tab: RecordTab) -> Html {
        let store = self.store.clone();
        let set_traced_value = self.traced_value.setter();
        let on_trace = Callback::from(move |value| {
            set_traced_value.set(value);
            store.go(|state| state.record_tab = RecordTab::Trace);
        });
        let tracer = Tracer(Some(on_trace.clone()));

        let record = self.record.clone();
        let shown = &self.record.shown;
        match tab {
            RecordTab::Headers => fields::headers_page(shown, &tracer),
            RecordTab::Fields => producer_fields_page(shown, tracer),
            RecordTab::Body(side) => html! {
                <Body {record} {side} schema={self.props.schema.clone()} {tracer} />
            },
            RecordTab::Messages => html! { <Messages {record} {tracer} /> },
            RecordTab::Cookies => {
                cookies::cookies_page(shown, self.store.capture.contents.is_capture)
            }
            RecordTab::Initiator => html! { <Initiators ordinal={shown.row.ordinal()} /> },
            RecordTab::Timing => timing::timing_page(shown),
            RecordTab::Trace => {
                html! { <Trace value={(**self.traced_value).clone()} {on_trace} /> }
            }
        }
    }
}

fn producer_fields_page(shown: &Shown<'_>, tracer: Tracer) -> Html {
    let json = match &shown.reported {
        Some(fields) => bodies::indent(fields.get()),
        None => String::new(),
    };
    html! {
        <>
            <JsonTree json={AttrValue::from(json)} {tracer} />
            {fields::source_section(shown)}
        </>
    }
}
