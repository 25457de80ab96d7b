//! Tells English plurals, and gives their singulars.
//!
//! Regular endings decide, except for the nouns that they would get wrong, which are listed. Only
//! the last word of a name counts: `favoriteMovies` and `favorite-movies` both end with `movies`.

use afterwire_base::prelude::*;

/// Endings of words that end in `s` and yet are singular: `class`, `status`, `analysis`.
const SINGULAR_ENDINGS: &[&str] = &["ss", "us", "sis"];

/// Each ending of a plural, and what it is in the singular. The first that fits counts.
const PLURAL_ENDINGS: &[(&str, &str)] = &[
    ("ies", "y"),
    ("sses", "ss"),
    ("yses", "ysis"),
    // `houses` and `clauses`, before `statuses`.
    ("ouses", "ouse"),
    ("auses", "ause"),
    ("uses", "us"),
    ("xes", "x"),
    ("zzes", "zz"),
    // `caches` and `geocaches`, before `batches`.
    ("caches", "cache"),
    ("ches", "ch"),
    ("shes", "sh"),
    ("s", ""),
];

/// Nouns whose plural only adds an `s`, although its ending says otherwise.
const ONLY_ADD_S: &[&str] = &[
    "abuse",
    "ache",
    "avalanche",
    "brownie",
    "calorie",
    "cliche",
    "cookie",
    "cpu",
    "die",
    "excuse",
    "foodie",
    "freebie",
    "fuse",
    "genie",
    "goalie",
    "goodie",
    "gpu",
    "guru",
    "headache",
    "hoodie",
    "indie",
    "lie",
    "menu",
    "misuse",
    "movie",
    "muse",
    "newbie",
    "niche",
    "pie",
    "prairie",
    "quiche",
    "reuse",
    "rookie",
    "selfie",
    "sku",
    "smoothie",
    "sortie",
    "submenu",
    "tie",
    "tranche",
    "use",
    "veggie",
    "zombie",
];

/// Nouns whose plural adds `es`, although no ending says so.
const ADD_ES: &[&str] = &[
    "alias", "atlas", "bias", "canvas", "echo", "embargo", "gas", "hero", "lens", "potato",
    "tomato", "veto",
];

/// Other plurals, and their singulars. Each pair starts with the same letter.
const IRREGULAR: &[(&str, &str)] = &[
    ("appendices", "appendix"),
    ("axes", "axis"),
    ("bookshelves", "bookshelf"),
    ("children", "child"),
    ("crises", "crisis"),
    ("criteria", "criterion"),
    ("diagnoses", "diagnosis"),
    ("halves", "half"),
    ("hypotheses", "hypothesis"),
    ("indices", "index"),
    ("knives", "knife"),
    ("matrices", "matrix"),
    ("news", "news"),
    ("people", "person"),
    ("quizzes", "quiz"),
    ("series", "series"),
    ("shelves", "shelf"),
    ("species", "species"),
    ("synopses", "synopsis"),
    ("theses", "thesis"),
    ("timeseries", "timeseries"),
    ("vertices", "vertex"),
    ("wolves", "wolf"),
];

/// Whether a name ends with a plural.
pub fn is_plural(name: &str) -> bool {
    listed_singular(last_word(name)).is_some() || has_plural_ending(name)
}

/// The singular of a plural: `policies` gives `policy`. Any other name stays as it is.
pub fn singular(name: &str) -> String {
    let word = last_word(name);
    if let Some(singular) = listed_singular(word) {
        // The word's first letter stays, since it may be a capital.
        let kept = &name[..=name.len() - word.len()];
        return [kept, &singular[1..]].concat();
    }
    if has_plural_ending(name) {
        for (plural_ending, singular_ending) in PLURAL_ENDINGS {
            if let Some(stem) = name.strip_suffix(plural_ending) {
                return [stem, singular_ending].concat();
            }
        }
    }
    name.to_owned()
}

fn has_plural_ending(name: &str) -> bool {
    name.len() > 2
        && name.ends_with('s')
        && !SINGULAR_ENDINGS.iter().any(|ending| name.ends_with(ending))
        && find_word(ADD_ES, last_word(name)).is_none()
}

/// The singular in lower case, if `word` is the plural of a listed noun.
fn listed_singular(word: &str) -> Option<&'static str> {
    let without = |ending, nouns| find_word(nouns, word.strip_suffix(ending)?);
    without("s", ONLY_ADD_S)
        .or_else(|| without("es", ADD_ES))
        .or_else(|| {
            let mut pairs = IRREGULAR.iter();
            let (_, singular) = pairs.find(|(plural, _)| plural.eq_ignore_ascii_case(word))?;
            Some(singular)
        })
}

fn find_word(words: &[&'static str], wanted: &str) -> Option<&'static str> {
    let mut words = words.iter().copied();
    words.find(|word| word.eq_ignore_ascii_case(wanted))
}

/// The lower-case letters at the end of a name, with the capital before them if there is one.
fn last_word(name: &str) -> &str {
    let before = name.trim_end_matches(|letter: char| letter.is_ascii_lowercase());
    let before = before
        .strip_suffix(|letter: char| letter.is_ascii_uppercase())
        .unwrap_or(before);
    &name[before.len()..]
}
