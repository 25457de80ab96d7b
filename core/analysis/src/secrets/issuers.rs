//! The table of the keys and tokens of widely used issuers.
//!
//! A long word of a text goes in, and the span of the key in it comes out. The word may be a segment of a path.

use core::ops::Range;

use afterwire_base::prelude::*;
use memchr::memmem;

use super::runs::{is_word_byte, run_end, run_start};
use super::values::{is_any_of, is_generated};

/// The prefixes that issuers give their keys so that a leak can be found, and the fewest bytes that follow one.
#[rustfmt::skip]
const PREFIXES: &[(&[&str], usize)] = &[
    (&["AKIA", "ASIA"], 16),                                                // AWS
    (&["AIza", "GOCSPX-", "ya29."], 16),                                    // Google
    (&["ghp_", "gho_", "ghs_", "ghu_", "ghr_", "github_pat_"], 16),         // GitHub
    (&["glpat-", "gldt-", "glrt-", "glptt-", "gloas-", "glcbt-"], 16),      // GitLab
    (&["glsa_", "glc_"], 16),                                               // Grafana
    (&["xoxa-", "xoxb-", "xoxc-", "xoxd-", "xoxe-", "xoxp-"], 16),          // Slack
    (&["xoxr-", "xoxs-", "xapp-"], 16),                                     // Slack
    (&["sk_live_", "sk_test_", "rk_live_", "rk_test_", "whsec_"], 16),      // Stripe
    (&["sk-"], 16),                                                         // OpenAI, Anthropic
    (&["hf_", "gsk_", "xai-", "pplx-", "r8_"], 16),                         // Other hosts of models
    (&["npm_", "pypi-", "rubygems_", "dckr_pat_"], 16),                     // Package registries
    (&["shpat_", "shpss_", "shpca_", "shppa_"], 16),                        // Shopify
    (&["dop_v1_", "doo_v1_", "dor_v1_"], 16),                               // DigitalOcean
    (&["SG."], 16),                                                         // SendGrid
    (&["xkeysib-"], 32),                                                    // Brevo
    (&["hvs.", "hvb."], 16),                                                // Vault
    (&["dp.pt.", "dp.st."], 32),                                            // Doppler
    (&["ATATT", "ATBB"], 24),                                               // Atlassian
    (&["sq0atp-", "sq0csp-"], 20),                                          // Square
    (&["sntrys_", "sntryu_"], 32),                                          // Sentry
    (&["sbp_", "sb_secret_"], 20),                                          // Supabase
    (&["pscale_tkn_", "pscale_pw_"], 24),                                   // PlanetScale
    (&["lin_api_", "lin_oauth_"], 32),                                      // Linear
    (&["ntn_", "secret_"], 40),                                             // Notion
    (&["figd_"], 32),                                                       // Figma
    (&["PMAK-"], 32),                                                       // Postman
    (&["NRAK-"], 24),                                                       // New Relic
    (&["nfp_"], 32),                                                        // Netlify
    (&["tskey-"], 24),                                                      // Tailscale
    (&["pat-na1-", "pat-eu1-"], 32),                                        // HubSpot
    (&["sk.eyJ"], 32),                                                      // Mapbox
    (&["v2.local.", "v3.local.", "v4.local."], 32),                         // PASETO
    (&["v2.public.", "v3.public.", "v4.public."], 32),                      // PASETO
    (&["gAAAAAB"], 80),                                                     // Fernet
    (&["AGE-SECRET-KEY-"], 32),                                             // age
];

/// Finds the key that the word at a span starts, or ends.
type Layout = fn(&[u8], Range<usize>) -> Option<Range<usize>>;

/// The keys that are known by more than a prefix.
const LAYOUTS: &[Layout] = &[
    telegram,
    discord,
    hex_key,
    meta,
    google_refresh,
    airtable,
    salesforce,
    cookieless_session,
    webhook,
    link,
];

/// Keys of 32 hexadecimal digits, by what comes before and after those: Twilio, Mailgun, Databricks and Mailchimp.
const HEX_KEYS: &[(&str, &str)] = &[("SK", ""), ("key-", ""), ("dapi", ""), ("", "-us")];

/// Addresses whose long words are all that it takes to post there.
const WEBHOOKS: &[&str] = &[
    "hooks.slack.com/",
    "discord.com/api/webhooks/",
    "discordapp.com/api/webhooks/",
    "webhook.office.com/",
    "hooks.zapier.com/",
    "maker.ifttt.com/",
];

/// Segments of a path after which a long random one lets its holder in, as in `/reset-password/k3x9…`.
const LINK_SEGMENTS: &[&str] = &[
    "activate",
    "confirm",
    "invite",
    "magic",
    "magic-link",
    "password-reset",
    "password_reset",
    "reset",
    "reset-password",
    "reset_password",
    "token",
    "verify",
    "verify-email",
];

/// The key in the long word at `span`, which may have dots.
pub(super) fn key_in_word(text: &[u8], span: Range<usize>) -> Option<Range<usize>> {
    /// Inside a word, as in `backup-ghp_…`, shorter prefixes and longer words would match by chance.
    const SHORTEST_INNER_PREFIX: usize = 4;
    const LONGEST_COMPOUND: usize = 256;

    let word = &text[span.clone()];
    if let Some(key) = prefixed_key(text, span.start, 0) {
        return Some(key);
    }
    // Most long words are names in code, which have no digit.
    if !word.iter().any(u8::is_ascii_digit)
        && !matches!(text[..span.start], [.., b'/' | b':' | b'('])
    {
        return None;
    }
    if let Some(key) = LAYOUTS.iter().find_map(|find| find(text, span.clone())) {
        return Some(key);
    }
    if word.len() > LONGEST_COMPOUND
        || !word
            .iter()
            .any(|byte| matches!(byte, b'g'..=b'z' | b'G'..=b'Z'))
    {
        return None;
    }
    memchr::memchr3_iter(b'-', b'_', b'.', word)
        .find_map(|offset| prefixed_key(text, span.start + offset + 1, SHORTEST_INNER_PREFIX))
}

/// The key at `start`, if one of the [`PREFIXES`] is there and what follows that looks generated.
///
/// `sk-fading-circle` is a class in a style sheet, and `npm_package_version` is a variable.
fn prefixed_key(text: &[u8], start: usize, shortest_prefix: usize) -> Option<Range<usize>> {
    const SHORTEST_GENERATED_RUN: usize = 12;

    let rest = &text[start..];
    let first_byte = *rest.first()?;
    // Comparing the first byte alone is faster, and rules out most.
    let fits = |prefix: &&&str| {
        prefix.as_bytes()[0] == first_byte
            && prefix.len() >= shortest_prefix
            && rest.starts_with(prefix.as_bytes())
    };
    let (prefix, shortest_body) = PREFIXES
        .iter()
        .find_map(|(prefixes, length)| Some((prefixes.iter().find(fits)?, *length)))?;

    let may_have_dots = prefix.contains('.');
    let is_key_byte = |byte| is_word_byte(byte) || (may_have_dots && byte == b'.');
    let end = run_end(rest, prefix.len(), is_key_byte);
    let body = &rest[prefix.len()..end];

    // A word has only small letters after its first.
    let is_generated = |run: &[u8]| {
        run.len() >= SHORTEST_GENERATED_RUN && !run[1..].iter().all(u8::is_ascii_lowercase)
    };
    let mut runs = body.split(|byte| !byte.is_ascii_alphanumeric());
    let is_key = body.len() >= shortest_body && runs.any(is_generated);
    is_key.then_some(start..start + end)
}

/// A Telegram bot's token: its number, a colon, and a word that starts with `AA`.
fn telegram(text: &[u8], word: Range<usize>) -> Option<Range<usize>> {
    const DIGITS: Range<usize> = 6..16;
    const SHORTEST_SECRET: usize = 30;

    let colon = text[..word.start].strip_suffix(b":")?.len();
    let start = run_start(text, colon, DIGITS.end, |byte| byte.is_ascii_digit());
    let end = run_end(text, word.start, is_word_byte);
    let is_token = DIGITS.contains(&(colon - start))
        && text[word.start..].starts_with(b"AA")
        && end - word.start >= SHORTEST_SECRET;
    is_token.then_some(start..end)
}

/// A Discord bot's token: its number in base64, a time and a signature, with dots between.
fn discord(text: &[u8], word: Range<usize>) -> Option<Range<usize>> {
    let token = &text[word.clone()];
    if !matches!(token[0], b'M' | b'N' | b'O') {
        return None;
    }
    let lengths = Vec::from_iter(token.split(|&byte| byte == b'.').take(4).map(<[u8]>::len));
    (matches!(lengths[..], [24..=28, 6, 27..=40]) && is_generated(token)).then_some(word)
}

/// One of the [`HEX_KEYS`]. Mailchimp's ends with the number of a data centre.
fn hex_key(text: &[u8], word: Range<usize>) -> Option<Range<usize>> {
    const DIGITS: usize = 32;

    let has_layout = |(before, after): &(&str, &str)| {
        let rest = text[word.clone()].strip_prefix(before.as_bytes())?;
        let (digits, rest) = rest.split_at_checked(DIGITS)?;
        let number = rest.strip_prefix(after.as_bytes())?;
        let is_whole =
            number.iter().all(u8::is_ascii_digit) && number.is_empty() == after.is_empty();
        Some(is_whole && digits.iter().all(u8::is_ascii_hexdigit))
    };
    let is_key = HEX_KEYS.iter().any(|row| has_layout(row) == Some(true));
    is_key.then_some(word)
}

/// An access token of Meta. Base64 of a binary file has `EAA` too, mostly near more `A`s.
fn meta(text: &[u8], word: Range<usize>) -> Option<Range<usize>> {
    const LENGTHS: Range<usize> = 90..512;

    let token = &text[word.clone()];
    let is_token = token.starts_with(b"EAA")
        && LENGTHS.contains(&token.len())
        && token.iter().all(u8::is_ascii_alphanumeric)
        && memmem::find(token, b"AAAA").is_none()
        && !is_inside_base64(text, word.start);
    is_token.then_some(word)
}

/// A refresh token of Google, which starts with `1//0`.
fn google_refresh(text: &[u8], word: Range<usize>) -> Option<Range<usize>> {
    const SHORTEST: usize = 40;

    let before = text[..word.start].strip_suffix(b"1//")?;
    let is_token =
        text[word.start] == b'0' && word.len() >= SHORTEST && !is_inside_base64(text, word.start);
    is_token.then_some(before.len()..word.end)
}

/// A personal access token of Airtable: `pat` and an id, a dot, and 64 hexadecimal digits.
fn airtable(text: &[u8], word: Range<usize>) -> Option<Range<usize>> {
    const ID_BYTES: usize = 14;
    const DIGITS: usize = 64;

    let after_id = text[word.clone()].strip_prefix(b"pat")?.get(ID_BYTES..)?;
    let digits = after_id.strip_prefix(b".")?;
    (digits.len() == DIGITS && digits.iter().all(u8::is_ascii_hexdigit)).then_some(word)
}

/// A session of Salesforce, after its organization's id: `00D`, twelve more characters and a `!`.
fn salesforce(text: &[u8], word: Range<usize>) -> Option<Range<usize>> {
    const ID_BYTES: usize = 15;

    let before = text[..word.start].strip_suffix(b"!")?;
    let id = &before[before.len().checked_sub(ID_BYTES)?..];
    id.starts_with(b"00D").then_some(word)
}

/// A session that ASP.NET keeps in the path, as `/(S(id))/`.
fn cookieless_session(text: &[u8], word: Range<usize>) -> Option<Range<usize>> {
    (text[..word.start].ends_with(b"/(S(") && text[word.end..].starts_with(b")")).then_some(word)
}

/// Whether a long run of base64 leads up to `offset`, so that a slash there is no path's.
fn is_inside_base64(text: &[u8], offset: usize) -> bool {
    const LONG_RUN: usize = 40;

    let is_digit = |byte: u8| byte.is_ascii_alphanumeric() || b"+/".contains(&byte);
    offset - run_start(text, offset, LONG_RUN, is_digit) == LONG_RUN
}

/// A long segment in the path of one of the [`WEBHOOKS`]. A number there is its id, which is no secret.
fn webhook(text: &[u8], word: Range<usize>) -> Option<Range<usize>> {
    const LONGEST_ADDRESS: usize = 192;

    text[..word.start].strip_suffix(b"/")?;
    let is_path_byte = |byte| is_word_byte(byte) || b"./@".contains(&byte);
    let address = &text[run_start(text, word.start, LONGEST_ADDRESS, is_path_byte)..word.start];
    // Each has a host before its path, which rules out base64 at little cost.
    memchr::memchr(b'.', address)?;
    let is_webhook = |webhook: &&str| {
        let mut stretches = address.windows(webhook.len());
        stretches
            .any(|stretch| stretch[0] == webhook.as_bytes()[0] && stretch == webhook.as_bytes())
    };
    let is_number = text[word.clone()].iter().all(u8::is_ascii_digit);
    (!is_number && WEBHOOKS.iter().any(is_webhook)).then_some(word)
}

/// A long random segment after one of the [`LINK_SEGMENTS`].
fn link(text: &[u8], word: Range<usize>) -> Option<Range<usize>> {
    const LONGEST_SEGMENT: usize = 16;

    let slash = text[..word.start].strip_suffix(b"/")?.len();
    let segment = &text[run_start(text, slash, LONGEST_SEGMENT, is_word_byte)..slash];
    (is_any_of(segment, LINK_SEGMENTS) && is_generated(&text[word.clone()])).then_some(word)
}
