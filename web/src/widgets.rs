//! The small parts that every panel uses.

use afterwire_base::error::Error;
use afterwire_base::wording::{self, line};
use afterwire_capture::exchange;
use afterwire_core::boundary::views::Call;
use web_sys::{HtmlElement, HtmlInputElement};
use yew::platform::spawn_local;
use yew::prelude::*;

use crate::files::{Input, document};
use crate::state::Shell;
use crate::task::Status;

pub mod icon {
    pub const CLOSE: &str = "M6 6l12 12M18 6L6 18";
    pub const COPY: &str = "M9 9h11v11H9zM5 15H4V4h11v1";
    pub const DOWNLOAD: &str = "M12 4v11M7 11l5 5 5-5M5 20h14";
    pub const FILE: &str = "M6 3h8l5 5v13H6zM14 3v5h5M9.5 13h6M9.5 17h4";
    pub const FILTER: &str = "M4 6h16M7 12h10M10 18h4";
    pub const LOCK: &str = "M6 11h12v9H6zM8.5 11V8a3.5 3.5 0 0 1 7 0v3";
    pub const LOGO: &str = "M4 6h8M8 12h12M6 18h7";
    pub const THEME: &str = "M20 14.500A8.5 8.5 0 1 1 9.5 4a7 7 0 0 0 10.5 10.500z";
    pub const TRACE: &str = "M10.5 4a6.5 6.5 0 1 0 0 13 6.5 6.5 0 0 0 0-13zM20 20l-4.9-4.9";
}

pub fn icon(path: &'static str) -> Html {
    html! { <svg class="icon" viewBox="0 0 24 24" aria-hidden="true"><path d={path} /></svg> }
}

/// Captured text for one line, cut where nobody would read on.
pub fn text(text: &str) -> String {
    cut(text, 4096)
}

/// The same, for a value that is there to be read.
pub fn long_text(text: &str) -> String {
    cut(text, 512 << 10)
}

fn cut(text: &str, bytes: usize) -> String {
    let end = if text.len() > bytes { "…" } else { "" };
    format!("{}{end}", line(&text[..text.floor_char_boundary(bytes)]))
}

/// As in `12,345`.
pub fn count(count: u64) -> String {
    match count {
        ..1000 => count.to_string(),
        _ => format!("{},{:03}", self::count(count / 1000), count % 1000),
    }
}

pub fn counted(how_many: u64, noun: &str) -> String {
    format!(
        "{} {noun}{}",
        count(how_many),
        if how_many == 1 { "" } else { "s" }
    )
}

/// `part` of `whole`, as a length in CSS.
pub fn percent(part: f64, whole: f64) -> String {
    format!(
        "{:.3}%",
        if whole > 0.0 {
            (part / whole * 100.0).clamp(-1e4, 1e4)
        } else {
            0.0
        }
    )
}

/// The class that colours a status.
pub fn tone(status: Option<u64>) -> &'static str {
    match status {
        Some(200..300) => "good",
        Some(..400) => "neutral",
        Some(400..500) => "warn",
        _ => "bad",
    }
}

pub fn status(status: Option<u64>) -> Html {
    html! { <span class={classes!("status", tone(status))}>{status.map_or("none".to_owned(), |own| own.to_string())}</span> }
}

pub fn redacted(what: &str) -> Html {
    html! { <span class="redacted">{icon(icon::LOCK)}{text(what)}</span> }
}

/// The class that colours a phase.
pub fn phase(name: &str) -> Option<&'static str> {
    exchange::PHASES.into_iter().find(|&own| own == name)
}

/// The same words as on the command line.
pub fn failure(error: &Error) -> Html {
    let issues = error.details.issues.iter().skip(1).take(8);
    html! {
        <div class="notice bad" role="alert">
            <strong class="sentence">{text(&error.message)}</strong>
            for issue in issues { <span class="mono">{text(&format!("{} {}", issue.path, issue.reason))}</span> }
            <span>{text(&error.remediation.action)}</span>
        </div>
    }
}

pub fn warning(warning: &str) -> Html {
    html! { <p class="notice warn">{text(warning)}</p> }
}

/// The progress or the failure of some work.
pub fn outcome(status: &Status, doing: &'static str) -> Html {
    match status {
        Status::Idle => Html::default(),
        Status::Working(share) => html! {
            <label class="working">{doing}<progress value={share.to_string()} /></label>
        },
        Status::Failed(error) => failure(error),
    }
}

pub fn card(title: &'static str, note: impl Into<AttrValue>, content: Html) -> Html {
    html! {
        <section class="card">
            <header><h2>{title}</h2><span class="dim">{note.into()}</span></header>
            {content}
        </section>
    }
}

/// Figures, each under its name.
pub fn tiles<const N: usize>(tiles: [(&'static str, String, bool); N]) -> Html {
    html! {
        <dl class="tiles">
            for (name, figure, is_bad) in tiles {
                <div><dt>{name}</dt><dd class={classes!(is_bad.then_some("bad"))}>{figure}</dd></div>
            }
        </dl>
    }
}

pub fn table(headings: &[&'static str], mut rows: impl Iterator<Item = Html>) -> Html {
    const LISTED: usize = 1000;
    html! {
        <div class="wide">
            <table>
                <thead><tr>for &heading in headings { <th scope="col">{heading}</th> }</tr></thead>
                <tbody>{rows.by_ref().take(LISTED).collect::<Html>()}</tbody>
            </table>
            if rows.next().is_some() { <p class="empty">{format!("Only the first {LISTED} are listed.")}</p> }
        </div>
    }
}

/// The first few of `total` records, each of which opens on a click.
pub fn records(shell: &Shell, ordinals: &[u64], total: u64) -> Html {
    const LISTED: usize = 3;
    let more = total.saturating_sub(ordinals.len().min(LISTED) as u64);
    html! {
        <span class="records">
            for &ordinal in ordinals.iter().take(LISTED) {
                <button class="link" onclick={shell.opening(ordinal)}>{format!("#{ordinal}")}</button>
            }
            if more > 0 { <span class="dim">{format!("+{}", count(more))}</span> }
        </span>
    }
}

/// A URL's host, and what follows it.
pub fn split_url(url: &str) -> (&str, &str) {
    let Some((_, rest)) = url.split_once("://") else {
        return ("", url);
    };
    rest.find(['/', '?'])
        .map_or((rest, "/"), |at| rest.split_at(at))
}

pub fn request(call: &Call<'_>) -> String {
    let path = split_url(call.url.as_deref().unwrap_or_default()).1;
    text(&format!(
        "{} {path}",
        call.method.as_deref().unwrap_or_default()
    ))
}

pub fn duration(milliseconds: Option<f64>) -> String {
    milliseconds.map(wording::duration).unwrap_or_default()
}

pub fn value(event: &InputEvent) -> String {
    event.target_unchecked_into::<HtmlInputElement>().value()
}

/// A row of tabs, between which the arrow keys move.
pub fn tabs(
    label: &'static str,
    names: &[&'static str],
    current: usize,
    choose: &Callback<usize>,
) -> Html {
    let (list, count) = (NodeRef::default(), names.len());
    let onkeydown = {
        let (list, choose) = (list.clone(), choose.clone());
        move |event: KeyboardEvent| {
            let next = match &*event.key() {
                "ArrowLeft" => (current + count - 1) % count,
                "ArrowRight" => (current + 1) % count,
                "Home" => 0,
                "End" => count - 1,
                _ => return,
            };
            event.prevent_default();
            choose.emit(next);
            let selector = format!(":nth-child({})", next + 1);
            focus(
                list.cast::<HtmlElement>()
                    .and_then(|list| list.query_selector(&selector).ok()?),
            );
        }
    };
    html! {
        <div class="tabs" role="tablist" aria-label={label} ref={list} {onkeydown}>
            for (at, &name) in names.iter().enumerate() {
                <button role="tab" aria-selected={(at == current).to_string()}
                    tabindex={if at == current { "0" } else { "-1" }} onclick={choose.reform(move |_| at)}>{name}</button>
            }
        </div>
    }
}

pub fn focus(element: Option<web_sys::Element>) {
    use wasm_bindgen::JsCast;
    drop(
        element
            .and_then(|element| element.dyn_into::<HtmlElement>().ok())
            .map(|element| element.focus()),
    );
}

/// Once the change under way is drawn, since a hidden element takes no focus.
pub fn focus_soon(id: &'static str) {
    spawn_local(async move { focus(document().get_element_by_id(id)) });
}

/// A button that asks for files.
pub fn chooser(
    label: &'static str,
    class: &'static str,
    multiple: bool,
    chosen: &Callback<Vec<Input>>,
) -> Html {
    let onchange = chosen.filter_reform(|event: Event| {
        let input: HtmlInputElement = event.target_unchecked_into();
        let files = Input::all(input.files());
        // So that the same file can be chosen again.
        input.set_value("");
        (!files.is_empty()).then_some(files)
    });
    let onchange = move |event| {
        onchange.emit(event);
    };
    html! { <label class={classes!("button", class)}>{label}<input class="unseen" type="file" {multiple} {onchange} /></label> }
}

#[derive(PartialEq, Properties)]
pub struct DropProps {
    pub class: Classes,
    pub dropped: Callback<Vec<Input>>,
    pub children: Html,
}

/// Takes the files that are dropped on it, before any zone around it can.
#[component]
pub fn DropZone(
    DropProps {
        class,
        dropped,
        children,
    }: &DropProps,
) -> Html {
    let is_over = use_state_eq(|| false);
    let hover = |now: bool| {
        let is_over = is_over.setter();
        move |event: DragEvent| {
            event.prevent_default();
            event.stop_propagation();
            is_over.set(
                now && event
                    .data_transfer()
                    .is_some_and(|own| own.types().includes(&"Files".into(), 0)),
            );
        }
    };
    let (leave, dropped) = (hover(false), dropped.clone());
    let ondrop = move |event: DragEvent| {
        let files = Input::all(event.data_transfer().and_then(|own| own.files()));
        leave(event);
        if !files.is_empty() {
            dropped.emit(files);
        }
    };
    html! {
        <div class={classes!(class.clone(), is_over.then_some("over"))} ondragover={hover(true)}
            ondragleave={hover(false)} {ondrop}>{children.clone()}</div>
    }
}
