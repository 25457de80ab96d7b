//! One record, top to bottom as it happened.

use std::io::{self, Write};

use afterwire_base::tree::Credential;
use afterwire_capture::bodies::{self, Rendering};
use afterwire_core::boundary::views::{
    BodyState, Call, Event, Row, Shown, ShownBody, ShownDatagram, ShownField, ShownMessage,
};

use super::text::{self, Paint, block, line};
use super::{BOLD, CYAN, DIM, GREEN, RED, YELLOW, status_style};

pub fn write(out: &mut dyn Write, shown: &Shown<'_>) -> io::Result<()> {
    match &shown.row {
        Row::Call(call) => headline(out, call, shown)?,
        Row::Event(Event { ordinal, name, .. }) => {
            writeln!(
                out,
                "{} {}",
                Paint(DIM, format!("#{ordinal}")),
                Paint(BOLD, known(name.as_deref()))
            )?;
        }
    }
    for (title, part) in [("Request", &shown.request), ("Response", &shown.response)] {
        if let Some(part) = part {
            message(out, title, part)?;
        }
    }
    if !shown.messages.is_empty() {
        heading(out, "Messages", "")?;
        shown
            .messages
            .iter()
            .try_for_each(|message| datagram(out, message))?;
    }
    if let Some(reported) = &shown.reported {
        writeln!(out, "\n{}", block(&bodies::indent(reported.get())))?;
    }
    shown
        .limitations
        .iter()
        .try_for_each(|limitation| writeln!(out, "\n{}", Paint(DIM, line(limitation))))
}

fn known(text: Option<&str>) -> String {
    line(text.unwrap_or("(unknown)")).into_owned()
}

fn headline(out: &mut dyn Write, row: &Call<'_>, shown: &Shown<'_>) -> io::Result<()> {
    let ordinal = Paint(DIM, format!("#{}", row.ordinal));
    writeln!(
        out,
        "{ordinal} {} {}",
        Paint(BOLD, known(row.method.as_deref())),
        known(row.url.as_deref())
    )?;

    let status = row
        .status
        .map_or_else(|| "no status".to_owned(), |status| status.to_string());
    let status = format!(
        "{status} {}",
        line(shown.reason.as_deref().unwrap_or_default())
    );
    let mut facts = vec![Paint(status_style(row.status).bold(), status.trim_end()).to_string()];
    facts.extend(row.time_ms.map(text::duration));
    facts.extend(
        [&row.started, &shown.server]
            .into_iter()
            .flatten()
            .map(|fact| line(fact).into_owned()),
    );
    writeln!(out, "{}", facts.join(" · "))?;
    if !shown.phases.is_empty() {
        let phases = shown
            .phases
            .iter()
            .map(|(name, milliseconds)| format!("{name} {}", text::duration(*milliseconds)));
        writeln!(
            out,
            "{}",
            Paint(DIM, phases.collect::<Vec<_>>().join(" · "))
        )?;
    }
    shown
        .error
        .iter()
        .try_for_each(|error| writeln!(out, "{}", Paint(RED, line(error))))
}

fn message(out: &mut dyn Write, title: &str, message: &ShownMessage<'_>) -> io::Result<()> {
    heading(
        out,
        title,
        message.http_version.as_deref().unwrap_or_default(),
    )?;
    fields(out, &message.headers)?;
    if !message.cookies.is_empty() {
        heading(out, &format!("{title} cookies"), "")?;
        fields(out, &message.cookies)?;
    }
    body(
        out,
        &format!("{title} body"),
        &message.body,
        message.message_type.as_deref(),
    )?;
    if !message.trailers.is_empty() {
        heading(out, &format!("{title} trailers"), "")?;
        fields(out, &message.trailers)?;
    }
    Ok(())
}

fn heading(out: &mut dyn Write, title: &str, note: &str) -> io::Result<()> {
    let gap = if note.is_empty() { "" } else { "  " };
    writeln!(
        out,
        "\n{}{gap}{}",
        Paint(BOLD, title),
        Paint(DIM, line(note))
    )
}

fn fields(out: &mut dyn Write, fields: &[ShownField<'_>]) -> io::Result<()> {
    for field in fields {
        let mark = match (&field.credential, &field.value) {
            _ if !field.redacted => String::new(),
            (Some(Credential::Scheme(scheme)), _) => format!("[redacted: {}]", line(scheme)),
            (Some(Credential::CookieNames(names)), _) => format!("[redacted: {}]", line(names)),
            (None, Some(_)) => " [userinfo redacted]".to_owned(),
            (None, None) => "[redacted]".to_owned(),
        };
        let name = Paint(CYAN, line(field.name.as_deref().unwrap_or("[redacted]")));
        writeln!(
            out,
            "  {name}: {}{}",
            line(field.value.as_deref().unwrap_or_default()),
            Paint(YELLOW, mark)
        )?;
    }
    Ok(())
}

fn body(
    out: &mut dyn Write,
    title: &str,
    body: &ShownBody,
    message_type: Option<&str>,
) -> io::Result<()> {
    let is_empty = body.state == BodyState::Unknown
        || (body.decoded_bytes == Some(0) && body.notes.is_empty());
    if is_empty
        && body
            .rendering
            .as_ref()
            .is_none_or(|rendering| rendering.text().is_empty())
    {
        return Ok(());
    }
    heading(out, title, &body.facts(message_type))?;
    content(out, body, "  ")
}

fn datagram(out: &mut dyn Write, message: &ShownDatagram<'_>) -> io::Result<()> {
    let arrow = if message.direction == "sent" {
        Paint(GREEN, "↑ sent")
    } else {
        Paint(CYAN, "↓ received")
    };
    let mut facts = vec![format!("{:?}", message.kind).to_lowercase()];
    facts.extend(
        message
            .payload
            .decoded_bytes
            .map(|bytes| text::size(bytes as u64)),
    );
    facts.extend(message.time.as_deref().map(str::to_owned));
    writeln!(out, "  {arrow}  {}", Paint(DIM, line(&facts.join(" · "))))?;
    content(out, &message.payload, "    ")
}

fn content(out: &mut dyn Write, body: &ShownBody, margin: &str) -> io::Result<()> {
    if let Some(complaint) = body.complaint() {
        writeln!(out, "{margin}{}", Paint(YELLOW, line(&complaint)))?;
    }
    body.notes
        .iter()
        .try_for_each(|note| writeln!(out, "{margin}{}", Paint(DIM, line(note))))?;
    match body
        .rendering
        .as_ref()
        .map(Rendering::text)
        .or(body.text.as_deref())
    {
        Some(text) => block(text).lines().try_for_each(|text| {
            writeln!(out, "{}{text}", if text.is_empty() { "" } else { margin })
        }),
        None if body.state == BodyState::Excluded => {
            writeln!(out, "{margin}{}", Paint(YELLOW, "[redacted]"))
        }
        None => Ok(()),
    }
}
