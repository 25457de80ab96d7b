//! Picks one element out of XML or HTML, such as the title of an error page.
//!
//! This is a search and no parser, so that it also works on markup that is cut or malformed.

/// What is inside the first element of that name, in any case and with any prefix: `Text` finds
/// `Full` in `<env:Text xml:lang="en">Full</env:Text>`. Entities stay as they are.
pub fn element_text<'t>(markup: &'t str, name: &str) -> Option<&'t str> {
    let mut tags = tags(markup);
    let opening = tags.find(|tag| !tag.is_closing && tag.name.eq_ignore_ascii_case(name))?;
    let closing = tags.find(|tag| tag.is_closing && tag.name.eq_ignore_ascii_case(name))?;
    markup.get(opening.end..closing.start)
}

struct Tag<'t> {
    /// Without its prefix.
    name: &'t str,
    is_closing: bool,
    /// The offset of its `<`.
    start: usize,
    /// The offset after its `>`.
    end: usize,
}

fn tags(markup: &str) -> impl Iterator<Item = Tag<'_>> {
    memchr::memchr_iter(b'<', markup.as_bytes()).filter_map(|start| {
        let rest = &markup[start + 1..];
        let length = memchr::memchr2(b'<', b'>', rest.as_bytes())?;
        let inside = &rest[..length];
        let qualified_name = inside
            .trim_start_matches('/')
            .split_ascii_whitespace()
            .next()?;
        Some(Tag {
            name: qualified_name.rsplit(':').next()?,
            is_closing: inside.starts_with('/'),
            start,
            end: start + length + "<>".len(),
        })
    })
}
