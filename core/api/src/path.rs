//! The parts of a recorded path.

/// The segments after the leading slash.
pub(super) fn segments(path: &str) -> impl Iterator<Item = &str> {
    path[1..].split('/')
}

/// A segment's stem, and the extension or custom method after it: `7.json`, `7:cancel`.
pub(super) fn split_suffix(segment: &str) -> (&str, &str) {
    const EXTENSIONS: &[&str] = &[
        "json", "xml", "yaml", "csv", "txt", "html", "atom", "rss", "pdf", "zip", "png", "jpg",
        "svg",
    ];
    let is_suffix = |&at: &usize| match segment.split_at(at + 1) {
        (before, extension) if before.ends_with('.') => at > 0 && EXTENSIONS.contains(&extension),
        (_, verb) => {
            at > 0 && verb.len() > 2 && verb.bytes().all(|byte| byte.is_ascii_alphabetic())
        }
    };
    segment.split_at(
        segment
            .rfind(['.', ':'])
            .filter(is_suffix)
            .unwrap_or(segment.len()),
    )
}
