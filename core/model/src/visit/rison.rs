//! Rison, a spelling of JSON for URLs: `(page:0,tags:!(a,'b c'),done:!f)` is `{"page": 0, "tags": ["a", "b c"], "done": false}`.

use crate::prelude::*;

/// How deep values may be nested, since the parser recurses.
const DEEPEST: usize = 24;
/// These end a word that has no quotes.
const MARKS: [char; 7] = ['(', ')', ',', ':', '!', '\'', ' '];

/// The object that a whole text spells, if it spells one.
pub(super) fn parse_object(text: &str) -> Option<Json> {
    let mut parser = Parser {
        rest: text.strip_prefix('(')?,
    };
    let object = parser.object(0)?;
    parser.rest.is_empty().then_some(object)
}

struct Parser<'t> {
    rest: &'t str,
}

impl Parser<'_> {
    /// Skips `mark` if the rest starts with it, and says whether it did.
    fn take(&mut self, mark: &str) -> bool {
        let after = self.rest.strip_prefix(mark);
        self.rest = after.unwrap_or(self.rest);
        after.is_some()
    }

    fn value(&mut self, depth: usize) -> Option<Json> {
        if depth > DEEPEST {
            return None;
        }
        if self.take("(") {
            return self.object(depth);
        }
        if self.take("!(") {
            return self
                .items(|parser| parser.value(depth + 1))
                .map(Json::from_iter);
        }
        if self.take("'") {
            return self.quoted().map(Json::from);
        }
        let constants = [
            ("!t", true.into()),
            ("!f", false.into()),
            ("!n", Json::Null),
        ];
        for (spelling, constant) in constants {
            if self.take(spelling) {
                return Some(constant);
            }
        }
        self.word()
    }

    /// A number, or a text without quotes.
    fn word(&mut self) -> Option<Json> {
        let end = self.rest.find(MARKS).unwrap_or(self.rest.len());
        let (word, rest) = self.rest.split_at(end);
        if word.is_empty() {
            return None;
        }
        self.rest = rest;
        let number = Json::parse(word).filter(|value| value.as_f64().is_some());
        Some(number.unwrap_or_else(|| word.into()))
    }

    fn object(&mut self, depth: usize) -> Option<Json> {
        let members = self.items(|parser| {
            let name = parser.value(depth + 1)?.to_key()?;
            if !parser.take(":") {
                return None;
            }
            Some((name, parser.value(depth + 1)?))
        })?;
        Some(Object::from_iter(members).into())
    }

    /// What stands between commas, up to the closing parenthesis.
    fn items<T>(&mut self, item: impl Fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let mut items = Vec::new();
        while !self.take(")") {
            if !items.is_empty() && !self.take(",") {
                return None;
            }
            items.push(item(self)?);
        }
        Some(items)
    }

    /// The text up to the closing quote. In it, `!` makes the next character plain.
    fn quoted(&mut self) -> Option<String> {
        let mut characters = self.rest.chars();
        let mut text = String::new();
        loop {
            match characters.next()? {
                '\'' => break,
                '!' => text.push(characters.next()?),
                character => text.push(character),
            }
        }
        self.rest = characters.as_str();
        Some(text)
    }
}
