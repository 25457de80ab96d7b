//! Lays out the result of `diff`: the first failure, the calls that differ, and then what was not counted.

use std::io::{self, Write};

use afterwire_analysis::triage::{
    Change, Diff, DiffSummary, Difference, FirstFailure, Outcome, SetAsideChange,
};
use afterwire_core::boundary::views::Call;

use super::text::{self, line};
use crate::terminal::style::{BOLD, CYAN, DIM, GREEN, Paint, RED, YELLOW};

/// How many calls are named under a change that many share.
const NAMED_CALLS: usize = 10;

pub fn write_diff(out: &mut dyn Write, Diff { summary, items }: &Diff) -> io::Result<()> {
    for caveat in &summary.caveats {
        writeln!(out, "{}\n", Paint(YELLOW, line(caveat)))?;
    }
    if let Some(failure) = &summary.first_failure {
        write_first_failure(out, failure)?;
    }
    for hosts in &summary.hosts {
        let calls = text::counted(hosts.calls, "call");
        let note = Paint(DIM, format!("paired by their routes, {calls}"));
        writeln!(
            out,
            "{:<8} {} → {}  {note}",
            Paint(YELLOW.bold(), "host"),
            line(&hosts.a),
            line(&hosts.b)
        )?;
    }

    let is_own = |change: &&Change| {
        summary
            .common
            .iter()
            .all(|common| common.change != **change)
    };
    let mut has_written = !summary.hosts.is_empty();
    for difference in items {
        let changes: Vec<&Change> = difference.changes.iter().filter(is_own).collect();
        if difference.outcome != Outcome::Changed || !changes.is_empty() {
            write_difference(out, difference, &changes)?;
            has_written = true;
        }
    }
    if has_written {
        writeln!(out)?;
    }
    write_common_changes(out, summary, items)?;
    write_set_aside(out, &summary.set_aside.items)?;
    write_counts(out, summary)
}

fn write_first_failure(out: &mut dyn Write, failure: &FirstFailure) -> io::Result<()> {
    let (run, call) = if failure.fails_in_second {
        ("second", &failure.b)
    } else {
        ("first", &failure.a)
    };
    let fate = if call.is_redirect() {
        "is redirected"
    } else {
        "fails"
    };
    writeln!(
        out,
        "{}",
        Paint(
            BOLD,
            format!("The first call that {fate} only in the {run} capture")
        )
    )?;
    let ordinals = Paint(DIM, ordinals([Some(&failure.a), Some(&failure.b)]));
    writeln!(out, "  {ordinals}  {}", line(&text::request(call)))?;
    for change in failure
        .outcome_changes
        .iter()
        .chain(&failure.request_changes)
    {
        writeln!(out, "    {}", describe_change(change))?;
    }
    for set_aside in &failure.set_aside {
        writeln!(out, "    {}", describe_set_aside(set_aside))?;
    }
    if failure.request_changes.is_empty() {
        writeln!(
            out,
            "    Nothing that counts differs in the request. The cause may be in an earlier call, in the value of a cookie or a token, or at the server."
        )?;
    }
    writeln!(out)
}

/// A headline, as in `changed  #4 → #5  GET https://example.com/`, and a line for each of `changes`.
fn write_difference(
    out: &mut dyn Write,
    difference: &Difference,
    changes: &[&Change],
) -> io::Result<()> {
    let style = match difference.outcome {
        Outcome::Missing => RED,
        Outcome::New => GREEN,
        Outcome::Changed => YELLOW,
    };
    let outcome = Paint(style.bold(), text::name(&difference.outcome));
    writeln!(out, "{outcome:<8} {}", headline(difference))?;
    for change in changes {
        writeln!(out, "    {}", describe_change(change))?;
    }
    write_more(out, "    ", difference.more_changes)
}

/// Each change that many calls share, with the first of those calls.
fn write_common_changes(
    out: &mut dyn Write,
    summary: &DiffSummary,
    items: &[Difference],
) -> io::Result<()> {
    if summary.common.is_empty() {
        return Ok(());
    }
    writeln!(out, "{}", Paint(BOLD, "In many calls alike"))?;
    for common in &summary.common {
        let count = Paint(DIM, format!("×{}", common.count));
        writeln!(out, "    {}  {count}", describe_change(&common.change))?;
        // Naming them all would say nothing.
        if common.count > NAMED_CALLS && common.count as u64 == summary.changed + summary.same {
            continue;
        }
        let calls = items
            .iter()
            .filter(|difference| difference.changes.contains(&common.change));
        for difference in calls.take(NAMED_CALLS) {
            writeln!(out, "        {}", headline(difference))?;
        }
        write_more(out, "        ", common.count.saturating_sub(NAMED_CALLS))?;
    }
    writeln!(out)
}

fn write_set_aside(out: &mut dyn Write, items: &[SetAsideChange]) -> io::Result<()> {
    if items.is_empty() {
        return Ok(());
    }
    writeln!(out, "{}", Paint(BOLD, "Set aside"))?;
    for set_aside in items {
        let [first, second] = set_aside.record_ordinals;
        let ordinals = Paint(DIM, format!("#{first} → #{second}"));
        writeln!(out, "    {ordinals}  {}", describe_set_aside(set_aside))?;
    }
    writeln!(out)
}

fn write_counts(out: &mut dyn Write, summary: &DiffSummary) -> io::Result<()> {
    let DiffSummary {
        same,
        changed,
        missing,
        new,
        ..
    } = summary;
    let counts = format!("{changed} changed, {missing} missing, {new} new, {same} the same");
    writeln!(out, "{}", Paint(BOLD, counts))?;
    if let Some(sentence) = summary.set_aside.sentence() {
        let hint = if summary.set_aside.items.is_empty() {
            " --all shows them."
        } else {
            ""
        };
        writeln!(out, "{}", Paint(DIM, sentence + hint))?;
    }
    if let Some(caveat) = summary.uncompared.caveat("compared") {
        writeln!(out, "{}", Paint(YELLOW, caveat))?;
    }
    Ok(())
}

fn write_more(out: &mut dyn Write, indent: &str, count: usize) -> io::Result<()> {
    if count == 0 {
        return Ok(());
    }
    writeln!(out, "{indent}{}", Paint(DIM, format!("and {count} more")))
}

/// As in `#4 → #5  GET https://example.com/`.
fn headline(difference: &Difference) -> String {
    let calls = [difference.a.as_ref(), difference.b.as_ref()];
    let request = calls[1].or(calls[0]).map(text::request).unwrap_or_default();
    format!("{}  {}", Paint(DIM, ordinals(calls)), line(&request))
}

/// As in `#4 → #5`, or `#4 → -`.
fn ordinals(calls: [Option<&Call<'_>>; 2]) -> String {
    let ordinal =
        |call: Option<&Call<'_>>| call.map_or("-".to_owned(), |call| format!("#{}", call.ordinal));
    calls.map(ordinal).join(" → ")
}

/// As in `response body /total: 3 → 4`.
fn describe_change(change: &Change) -> String {
    let place = format!("{} {}", change.part, line(&change.at));
    let place = Paint(CYAN, place.trim_end());
    let before = Paint(RED, line(change.a.as_deref().unwrap_or("(none)")));
    let after = Paint(GREEN, line(change.b.as_deref().unwrap_or("(none)")));
    format!("{place}: {before} → {after}")
}

fn describe_set_aside(set_aside: &SetAsideChange) -> String {
    let reason = Paint(DIM, format!("({})", set_aside.reason.noun()));
    format!("{}  {reason}", describe_change(&set_aside.change))
}
