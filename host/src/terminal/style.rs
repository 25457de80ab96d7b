//! The colours of the output. Text and a style go in, and text between ANSI escape codes comes out.
//!
//! Nothing here asks whether colour is wanted: the codes are stripped when the text is printed.

use std::fmt;

use anstyle::{AnsiColor, Style};

pub const PLAIN: Style = Style::new();
pub const DIM: Style = Style::new().dimmed();
pub const BOLD: Style = Style::new().bold();
pub const RED: Style = AnsiColor::Red.on_default();
pub const GREEN: Style = AnsiColor::Green.on_default();
pub const YELLOW: Style = AnsiColor::Yellow.on_default();
pub const CYAN: Style = AnsiColor::Cyan.on_default();

/// Displays a value in a style. A width, as in `{:<8}`, pads the value and does not count the escape codes.
pub struct Paint<T>(pub Style, pub T);

impl<T: fmt::Display> fmt::Display for Paint<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(style, content) = self;
        write!(f, "{style}")?;
        content.fmt(f)?;
        // The alternate form resets the style.
        write!(f, "{style:#}")
    }
}

/// The colour of an HTTP status. A call that got no status looks like a server's error.
pub fn status_style(status: Option<u64>) -> Style {
    match status {
        Some(200..300) => GREEN,
        Some(..200 | 300..400) => CYAN,
        Some(400..500) => YELLOW,
        Some(500..) | None => RED,
    }
}
