//! One record, top to bottom as it happened.

use std::io::{self, Write};

use afterwire_core::tree::Credential;
use afterwire_core::views::{BodyState, Call, Event, Row, Shown, ShownBody, ShownField, ShownMessage};

use super::text::{self, Paint, block, line};
use super::{BOLD, CYAN, DIM, RED, YELLOW, status_style};

pub fn write(out: &mut dyn Write, shown: &Shown<'_>) -> io::Result<()> {
    match &shown.row {
        Row::Call(call) => headline(out, call, shown)?,
        Row::Event(Event { ordinal, name, .. }) => {
            writeln!(out, "{} {}", Paint(DIM, format!("#{ordinal}")), Paint(BOLD, known(name.as_deref())))?;
        }
    }
    for (title, part) in [("Request", &shown.request), ("Response", &shown.response)] {
        if let Some(part) = part {
            message(out, title, part)?;
        }
    }
    if let Some(reported) = &shown.reported {
        writeln!(out, "\n{}", block(&format!("{reported:#}")))?;
    }
    shown.limitations.iter().try_for_each(|limitation| writeln!(out, "\n{}", Paint(DIM, line(limitation))))
}

fn known(text: Option<&str>) -> String {
    line(text.unwrap_or("(unknown)")).into_owned()
}

fn headline(out: &mut dyn Write, row: &Call<'_>, shown: &Shown<'_>) -> io::Result<()> {
    let ordinal = Paint(DIM, format!("#{}", row.ordinal));
    writeln!(out, "{ordinal} {} {}", Paint(BOLD, known(row.method.as_deref())), known(row.url.as_deref()))?;

    let status = row.status.map_or_else(|| "no status".to_owned(), |status| status.to_string());
    let status = format!("{status} {}", line(shown.reason.as_deref().unwrap_or_default()));
    let mut facts = vec![Paint(status_style(row.status).bold(), status.trim_end()).to_string()];
    facts.extend(row.time_ms.map(text::duration));
    facts.extend([&row.started, &shown.server].into_iter().flatten().map(|fact| line(fact).into_owned()));
    writeln!(out, "{}", facts.join(" · "))?;
    if !shown.phases.is_empty() {
        let phases = shown
            .phases
            .iter()
            .map(|(name, milliseconds)| format!("{name} {}", text::duration(*milliseconds)));
        writeln!(out, "{}", Paint(DIM, phases.collect::<Vec<_>>().join(" · ")))?;
    }
    shown.error.iter().try_for_each(|error| writeln!(out, "{}", Paint(RED, line(error))))
}

fn message(out: &mut dyn Write, title: &str, message: &ShownMessage<'_>) -> io::Result<()> {
    heading(out, title, message.http_version.as_deref().unwrap_or_default())?;
    fields(out, &message.headers)?;
    if !message.cookies.is_empty() {
        heading(out, &format!("{title} cookies"), "")?;
        fields(out, &message.cookies)?;
    }
    body(out, &format!("{title} body"), &message.body)?;
    if !message.trailers.is_empty() {
        heading(out, &format!("{title} trailers"), "")?;
        fields(out, &message.trailers)?;
    }
    Ok(())
}

fn heading(out: &mut dyn Write, title: &str, note: &str) -> io::Result<()> {
    let gap = if note.is_empty() { "" } else { "  " };
    writeln!(out, "\n{}{gap}{}", Paint(BOLD, title), Paint(DIM, line(note)))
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

fn body(out: &mut dyn Write, title: &str, body: &ShownBody<'_>) -> io::Result<()> {
    if body.state == BodyState::Unknown || body.bytes == Some(0) {
        return Ok(());
    }
    let facts: Vec<_> =
        body.mime_type.iter().map(ToString::to_string).chain(body.bytes.map(text::size)).collect();
    heading(out, title, &facts.join(" · "))?;
    match &body.text {
        Some(text) => block(text).lines().try_for_each(|text| writeln!(out, "  {text}")),
        None if body.state == BodyState::Excluded => writeln!(out, "  {}", Paint(YELLOW, "[redacted]")),
        None => writeln!(out, "  {}", Paint(DIM, "Binary. --body writes the bytes.")),
    }
}
