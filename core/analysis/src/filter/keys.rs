//! The keys, under our names and those of Chrome's and Firefox's developer tools.

use afterwire_base::prelude::*;
use afterwire_capture::exchange::Side::{self, Request, Response};

use super::pattern::{Operand, Ranges, Read};
use super::term::{CookiePart, Figure, Part, State, Term};

pub(super) type Key = fn(Operand) -> Read<Term>;

/// What a word without a key is.
pub(super) const BARE: Key = |value| Ok(Term::Text(Part::Url, value.part()?));

const BOTH: &[Side] = &[Request, Response];

const KEYS: &[(&[&str], Key)] = &[
    (&["method"], |value| {
        Ok(Term::Text(Part::Method, value.whole()?))
    }),
    (&["status", "status-code"], |value| {
        figure(Figure::Status, value.text())
    }),
    (&["domain", "host"], |value| {
        Ok(Term::Text(Part::Host, value.whole()?))
    }),
    (&["scheme"], |value| {
        Ok(Term::Text(Part::Scheme, value.whole()?))
    }),
    (&["url", "name"], BARE),
    (&["regexp"], |value| {
        BARE(Operand::Regex(value.text().to_owned()))
    }),
    (&["path"], |value| Ok(Term::Text(Part::Path, value.part()?))),
    (&["mime", "mime-type"], |value| {
        Ok(Term::Text(Part::MediaType, value.any_part()?))
    }),
    (&["larger-than", "transferred-larger-than"], |value| {
        figure(Figure::Size, &format!(">={}", value.text()))
    }),
    (&["smaller-than"], |value| {
        figure(Figure::Size, &format!("<{}", value.text()))
    }),
    (&["size", "transferred"], |value| {
        figure(Figure::Size, value.text())
    }),
    (&["time", "duration"], |value| {
        figure(Figure::Time, value.text())
    }),
    (&["started"], |value| figure(Figure::Started, value.text())),
    (&["ordinal"], |value| figure(Figure::Ordinal, value.text())),
    (&["is"], |value| State::named(value.text()).map(Term::Is)),
    (&["header"], |value| header(BOTH, &value)),
    (&["request-header", "has-request-header"], |value| {
        header(&[Request], &value)
    }),
    (&["response-header", "has-response-header"], |value| {
        header(&[Response], &value)
    }),
    (&["body"], |value| Ok(Term::Body(BOTH, value.part()?))),
    (&["request-body"], |value| {
        Ok(Term::Body(&[Request], value.part()?))
    }),
    (&["response-body"], |value| {
        Ok(Term::Body(&[Response], value.part()?))
    }),
    (&["resource-type", "type", "cause"], |value| {
        Ok(Term::Text(Part::ResourceType, value.whole()?))
    }),
    (&["priority"], |value| {
        Ok(Term::Text(Part::Priority, value.whole()?))
    }),
    (&["protocol"], |value| {
        Ok(Term::Text(Part::Protocol, value.part()?))
    }),
    (&["remote-ip"], |value| {
        Ok(Term::Text(Part::Server, value.whole()?))
    }),
    (&["mixed-content"], |value| {
        State::mixed(value.text()).map(Term::Is)
    }),
    (&["has-overrides"], |value| {
        Ok(Term::Text(Part::Overrides, value.whole()?))
    }),
    (&["cookie-name"], |value| {
        cookie(BOTH, CookiePart::Name, value)
    }),
    (&["cookie-domain"], |value| {
        cookie(BOTH, CookiePart::Domain, value)
    }),
    (&["cookie-path"], |value| {
        cookie(BOTH, CookiePart::Path, value)
    }),
    (&["set-cookie-name"], |value| {
        cookie(&[Response], CookiePart::Name, value)
    }),
    (&["set-cookie-domain"], |value| {
        cookie(&[Response], CookiePart::Domain, value)
    }),
    (
        &[
            "cookie-value",
            "set-cookie-value",
            "response-header-set-cookie",
        ],
        |_| Ok(Term::Credential),
    ),
];

/// The first name of each key.
pub fn names() -> impl Iterator<Item = &'static str> {
    KEYS.iter().map(|(names, _)| names[0])
}

/// The key of `name:value`, or `None` if that is a part of a URL. The error is a remedy.
pub(super) fn named(name: &str, value: &str) -> Read<Option<Key>> {
    let name = &name.to_ascii_lowercase();
    let known = KEYS.iter().flat_map(|&(names, key)| {
        names
            .iter()
            .map(move |&own| (distance(own, name), own, key))
    });
    let is_word = !name.is_empty()
        && name
            .bytes()
            .all(|byte| byte.is_ascii_alphabetic() || b"-_".contains(&byte));
    let is_port = value
        .split('/')
        .next()
        .is_some_and(|port| port.parse::<u16>().is_ok());
    match known.min_by_key(|&(distance, ..)| distance) {
        Some((0, _, key)) => Ok(Some(key)),
        Some((distance, nearest, _))
            if is_word && !value.starts_with("//") && !(is_port && distance * 3 > name.len()) =>
        {
            Err(format!(
                "Did you mean `{nearest}:`? To look for such text in the URL, put it in quotes."
            ))
        }
        _ => Ok(None),
    }
}

/// How many letters must be added, dropped or changed.
fn distance(from: &str, to: &str) -> usize {
    let mut row: Vec<_> = (0..=to.len()).collect();
    for (done, letter) in from.bytes().enumerate() {
        let mut diagonal = core::mem::replace(&mut row[0], done + 1);
        for (at, other) in to.bytes().enumerate() {
            let best = (diagonal + usize::from(letter != other))
                .min(row[at] + 1)
                .min(row[at + 1] + 1);
            diagonal = core::mem::replace(&mut row[at + 1], best);
        }
    }
    row[to.len()]
}

fn header(sides: &'static [Side], value: &Operand) -> Read<Term> {
    let (name, value) = match (value, value.text().split_once('=')) {
        (Operand::Regex(name), _) => (Operand::Regex(name.clone()), None),
        (_, None) => (Operand::Text(value.text().to_owned()), None),
        (_, Some((name, value))) => (
            Operand::Text(name.to_owned()),
            Some(Operand::Text(value.to_owned())),
        ),
    };
    Ok(Term::Header(
        sides,
        name.whole()?,
        value.map(Operand::part).transpose()?,
    ))
}

fn cookie(sides: &'static [Side], part: CookiePart, value: Operand) -> Read<Term> {
    Ok(Term::Cookie(sides, part, value.whole()?))
}

fn figure(figure: Figure, text: &str) -> Read<Term> {
    const SIZES: &[(&str, f64)] = &[
        ("", 1.0),
        ("b", 1.0),
        ("k", 1e3),
        ("kb", 1e3),
        ("m", 1e6),
        ("mb", 1e6),
        ("g", 1e9),
        ("gb", 1e9),
        ("kib", 1024.0),
        ("mib", 1048576.0),
    ];
    const TIMES: &[(&str, f64)] = &[("", 1.0), ("ms", 1.0), ("s", 1e3), ("m", 6e4), ("min", 6e4)];
    let text = text.to_ascii_lowercase();
    let exactly = |value: f64| (value, value);
    let (ranges, example) = match figure {
        Figure::Status => (Ranges::parse(&text, statuses), "404, 5xx, >=400 or none"),
        Figure::Size => (
            Ranges::parse(&text, |own| measured(own, SIZES).map(exactly)),
            "500, 10k or 1.5M",
        ),
        Figure::Time => (
            Ranges::parse(&text, |own| measured(own, TIMES).map(exactly)),
            ">500ms or 1s..2s",
        ),
        Figure::Ordinal => (
            Ranges::parse(&text, |own| measured(own, &SIZES[..1]).map(exactly)),
            "7, >7 or 7..9",
        ),
        Figure::Started => (
            Ranges::parse(&text, |own| {
                afterwire_capture::rows::milliseconds(own).map(exactly)
            }),
            ">=2026-01-05T09:00:00Z",
        ),
    };
    ranges
        .map(|ranges| Term::Figure(figure, ranges))
        .ok_or_else(|| format!("Write it like {example}."))
}

/// A call without a status has 0, as in a HAR.
fn statuses(text: &str) -> Option<(f64, f64)> {
    let with = |digit| {
        Some(f64::from(
            text.replace("none", "0")
                .replace('x', digit)
                .parse::<u16>()
                .ok()?,
        ))
    };
    with("0").zip(with("9"))
}

fn measured(text: &str, units: &[(&str, f64)]) -> Option<f64> {
    let (number, unit) = text.split_at(
        text.find(|c: char| !c.is_ascii_digit() && c != '.')
            .unwrap_or(text.len()),
    );
    Some(number.parse::<f64>().ok()? * units.iter().find(|(own, _)| *own == unit)?.1)
}
