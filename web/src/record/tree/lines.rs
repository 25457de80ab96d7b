//! Reads indented JSON by its lines and their indents, and never parses the whole. So numbers keep
//! their spelling, and JSON that was cut short still shows.

use afterwire_base::json::string_length;

/// How many spaces the core indents each level by.
const INDENT_WIDTH: usize = 2;

/// One line of the JSON.
pub(super) struct JsonLine<'a> {
    /// Counted from 0. A fold is remembered by it.
    pub number: usize,
    /// How many objects and arrays it is in.
    pub depth: usize,
    /// Without the indent.
    pub text: &'a str,
}

/// The lines of `json`, which has one member or item on each.
pub(super) fn json_lines(json: &str) -> impl Iterator<Item = JsonLine<'_>> {
    json.lines().enumerate().map(|(number, line)| {
        let text = line.trim_start();
        JsonLine {
            number,
            depth: (line.len() - text.len()) / INDENT_WIDTH,
            text,
        }
    })
}

impl<'a> JsonLine<'a> {
    /// The member's name, in its quotes, and what follows it: `"id": 7,` gives `"id"` and `7,`.
    ///
    /// The item of an array has no name.
    pub(super) fn key_and_value(&self) -> (Option<&'a str>, &'a str) {
        if let Some(length) = string_length(self.text.as_bytes()) {
            let (key, rest) = self.text.split_at(length);
            if let Some(value) = rest.strip_prefix(": ") {
                return (Some(key), value);
            }
        }
        (None, self.text)
    }

    /// Whether it starts an object or an array that has something in it.
    pub(super) fn opens(&self) -> bool {
        self.text.ends_with(['{', '[']) && matches!(self.key_and_value(), (_, "{" | "["))
    }

    /// Whether it ends one.
    pub(super) fn closes(&self) -> bool {
        self.text.starts_with(['}', ']'])
    }
}

/// What a search leaves of a tree.
pub(super) struct Matches {
    /// How many lines have the text.
    pub count: usize,
    /// For each line, whether it has the text, leads to one that has, or is inside one that has.
    pub is_relevant: Vec<bool>,
}

/// Searches the names and the values for `wanted`, in any case.
pub(super) fn search(json: &str, wanted: &str) -> Matches {
    /// An object or an array that the current line is in.
    struct Open {
        line_number: usize,
        /// Whether it, or one around it, has the text in its name.
        is_wanted_whole: bool,
    }

    let wanted = wanted.to_lowercase();
    let mut count = 0;
    let mut is_relevant = Vec::new();
    let mut around: Vec<Open> = Vec::new();
    for line in json_lines(json) {
        if line.closes() {
            let opening = around.pop();
            is_relevant.push(opening.is_some_and(|open| is_relevant[open.line_number]));
            continue;
        }
        let is_match = line.text.to_lowercase().contains(&wanted);
        if is_match {
            count += 1;
            for open in &around {
                is_relevant[open.line_number] = true;
            }
        }
        let is_wanted_whole = is_match || around.last().is_some_and(|open| open.is_wanted_whole);
        is_relevant.push(is_wanted_whole);
        if line.opens() {
            around.push(Open {
                line_number: line.number,
                is_wanted_whole,
            });
        }
    }
    Matches { count, is_relevant }
}
