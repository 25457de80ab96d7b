//! Tells from a name whether its value is a secret.
//!
//! The name of a header, a parameter or a member goes in. A [`Rule`] comes out, which says what kind of secret the
//! value would be and what it must look like. Values are never looked at here.

use core::cell::Cell;
use core::hash::BuildHasher;

use afterwire_base::prelude::*;
use foldhash::quality::FixedState;

use super::{Kind, words};

/// What a name says of its value.
#[derive(Clone, Copy)]
pub(super) struct Rule {
    pub kind: Kind,
    pub needs: Needs,
}

/// What a value must be like to count as a secret, since many names have innocent uses too.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Needs {
    /// Any value but a blank such as `null`, or a label such as `Enter your password`.
    AnyValue,
    /// Only digits, as a PIN has.
    Digits,
    /// A short code with a digit, such as `482 913` or `K7Q2-XD`, or a value that looks generated.
    OneTimeCode,
    /// A value that looks generated.
    RandomValue,
    /// A long random value, or OAuth's other parameters nearby. The name alone is vague, as `key` is.
    Context,
}

/// Names that end like a secret's, but only say where the next page starts, or mean another kind of pass.
const INNOCENT_ENDINGS: &[&str] = &[
    "boardingpass",
    "daypass",
    "renderpass",
    "seasonpass",
    "pagetoken",
    "nexttoken",
    "pagingtoken",
    "paginationtoken",
    "continuationtoken",
    "synctoken",
    "cursortoken",
    "prevtoken",
    "previoustoken",
    "aftertoken",
    "beforetoken",
    "forwardtoken",
    "backwardtoken",
    "startingtoken",
    "continuetoken",
    "resumptiontoken",
    "scrolltoken",
    "skiptoken",
    "deltatoken",
];

/// The word for a password, its short forms, and its translations without their accents.
const PASSWORD_ENDINGS: &[&str] = &[
    "password",
    "passwd",
    "passphrase",
    "passcode",
    "passw",
    "pword",
    "pswrd",
    "pwd",
    "psw",
    "pswd",
    "pass",
    "pw",
    "passwort",
    "kennwort",
    "motdepasse",
    "passe",
    "mdp",
    "contrasena",
    "contrasenya",
    "contrasenia",
    "claveacceso",
    "clavedeacceso",
    "senha",
    "wachtwoord",
    "parola",
    "parol",
    "haslo",
    "heslo",
    "losenord",
    "passord",
    "adgangskode",
    "kodeord",
    "salasana",
    "jelszo",
    "sifre",
    "lozinka",
    "katasandi",
    "matkhau",
    "mima",
    "пароль",
    "كلمةالمرور",
    "密码",
    "密碼",
    "口令",
    "パスワード",
    "비밀번호",
];

/// What is written before a short ending without a separator, as in `userpass`. The `by` of `bypass` is not.
const OWNERS: &[&str] = &[
    "account", "admin", "confirm", "current", "db", "login", "my", "new", "old", "re", "root",
    "txt", "u", "user", "usr",
];

/// First words that make a name a question or a count, as in `has_password` and `max_token`.
const QUESTION_WORDS: &[&str] = &[
    "allow", "enable", "has", "hide", "is", "max", "min", "needs", "num", "remember", "require",
    "requires", "show", "total", "use",
];

/// How the name of a secret ends, in lower case and without separators. The first row that fits counts.
const SECRET_ENDINGS: &[(&str, Kind, Needs)] = &[
    ("secretanswer", Kind::Password, Needs::AnyValue),
    ("securityanswer", Kind::Password, Needs::AnyValue),
    ("mnemonic", Kind::Password, Needs::AnyValue),
    ("seedphrase", Kind::Password, Needs::AnyValue),
    ("recoveryphrase", Kind::Password, Needs::AnyValue),
    ("pin", Kind::Password, Needs::Digits),
    ("mfa", Kind::Password, Needs::Digits),
    ("2fa", Kind::Password, Needs::Digits),
    ("twofactor", Kind::Password, Needs::Digits),
    ("confirmationcode", Kind::Password, Needs::Digits),
    ("securitycode", Kind::Password, Needs::Digits),
    ("otp", Kind::Password, Needs::OneTimeCode),
    ("totp", Kind::Password, Needs::OneTimeCode),
    ("hotp", Kind::Password, Needs::OneTimeCode),
    ("otpcode", Kind::Password, Needs::OneTimeCode),
    ("otpattempt", Kind::Password, Needs::OneTimeCode),
    ("mfacode", Kind::Password, Needs::OneTimeCode),
    ("2facode", Kind::Password, Needs::OneTimeCode),
    ("tfacode", Kind::Password, Needs::OneTimeCode),
    ("twofactorcode", Kind::Password, Needs::OneTimeCode),
    ("onetimecode", Kind::Password, Needs::OneTimeCode),
    ("authenticatorcode", Kind::Password, Needs::OneTimeCode),
    ("verificationcode", Kind::Password, Needs::OneTimeCode),
    ("verifycode", Kind::Password, Needs::OneTimeCode),
    ("smscode", Kind::Password, Needs::OneTimeCode),
    ("emailcode", Kind::Password, Needs::OneTimeCode),
    ("logincode", Kind::Password, Needs::OneTimeCode),
    ("resetcode", Kind::Password, Needs::OneTimeCode),
    ("accesscode", Kind::Password, Needs::OneTimeCode),
    ("activationcode", Kind::Password, Needs::OneTimeCode),
    ("cvv", Kind::Password, Needs::Digits),
    ("cvc", Kind::Password, Needs::Digits),
    ("backupcode", Kind::Password, Needs::AnyValue),
    ("recoverycode", Kind::Password, Needs::AnyValue),
    ("authorizationcode", Kind::OauthCode, Needs::AnyValue),
    ("authcode", Kind::OauthCode, Needs::AnyValue),
    ("codeverifier", Kind::OauthCode, Needs::AnyValue),
    ("devicecode", Kind::OauthCode, Needs::AnyValue),
    ("oauthverifier", Kind::OauthCode, Needs::AnyValue),
    ("code", Kind::OauthCode, Needs::Context),
    ("ticket", Kind::OauthCode, Needs::Context),
    ("samlresponse", Kind::SamlAssertion, Needs::AnyValue),
    ("samlrequest", Kind::SamlAssertion, Needs::AnyValue),
    ("samlart", Kind::SamlAssertion, Needs::AnyValue),
    ("wresult", Kind::SamlAssertion, Needs::AnyValue),
    ("privatekey", Kind::PrivateKey, Needs::AnyValue),
    ("apikey", Kind::ApiKey, Needs::AnyValue),
    ("secretkey", Kind::ApiKey, Needs::AnyValue),
    ("accesskey", Kind::ApiKey, Needs::AnyValue),
    ("appkey", Kind::ApiKey, Needs::AnyValue),
    ("subscriptionkey", Kind::ApiKey, Needs::AnyValue),
    ("functionskey", Kind::ApiKey, Needs::AnyValue),
    ("licensekey", Kind::ApiKey, Needs::AnyValue),
    ("authkey", Kind::ApiKey, Needs::RandomValue),
    ("signingkey", Kind::ApiKey, Needs::RandomValue),
    ("encryptionkey", Kind::ApiKey, Needs::RandomValue),
    ("masterkey", Kind::ApiKey, Needs::RandomValue),
    ("accountkey", Kind::ApiKey, Needs::RandomValue),
    ("clientkey", Kind::ApiKey, Needs::RandomValue),
    ("consumerkey", Kind::ApiKey, Needs::RandomValue),
    ("adminkey", Kind::ApiKey, Needs::RandomValue),
    ("servicekey", Kind::ApiKey, Needs::RandomValue),
    ("sharedkey", Kind::ApiKey, Needs::RandomValue),
    ("streamkey", Kind::ApiKey, Needs::RandomValue),
    ("writekey", Kind::ApiKey, Needs::RandomValue),
    ("psk", Kind::ApiKey, Needs::RandomValue),
    ("activationkey", Kind::Token, Needs::RandomValue),
    ("recoverykey", Kind::Token, Needs::RandomValue),
    ("resetkey", Kind::Token, Needs::RandomValue),
    ("securitykey", Kind::Token, Needs::RandomValue),
    ("csrfkey", Kind::Token, Needs::RandomValue),
    ("formkey", Kind::Token, Needs::RandomValue),
    ("sesskey", Kind::Token, Needs::RandomValue),
    ("secret", Kind::ApiKey, Needs::AnyValue),
    ("secreto", Kind::ApiKey, Needs::AnyValue),
    ("segredo", Kind::ApiKey, Needs::AnyValue),
    ("segreto", Kind::ApiKey, Needs::AnyValue),
    ("geheimnis", Kind::ApiKey, Needs::AnyValue),
    ("apischluessel", Kind::ApiKey, Needs::AnyValue),
    ("apischlussel", Kind::ApiKey, Needs::AnyValue),
    ("userkey", Kind::ApiKey, Needs::RandomValue),
    ("clave", Kind::ApiKey, Needs::RandomValue),
    ("licence", Kind::ApiKey, Needs::Context),
    ("license", Kind::ApiKey, Needs::Context),
    ("key", Kind::ApiKey, Needs::Context),
    ("access", Kind::Token, Needs::Context),
    ("refresh", Kind::Token, Needs::Context),
    ("tok", Kind::Token, Needs::Context),
    ("tkn", Kind::Token, Needs::Context),
    ("token", Kind::Token, Needs::AnyValue),
    ("jeton", Kind::Token, Needs::RandomValue),
    ("jwt", Kind::Token, Needs::AnyValue),
    ("csrf", Kind::Token, Needs::AnyValue),
    ("xsrf", Kind::Token, Needs::AnyValue),
    ("antiforgery", Kind::Token, Needs::RandomValue),
    ("csrfnonce", Kind::Token, Needs::RandomValue),
    ("wpnonce", Kind::Token, Needs::RandomValue),
    ("ajaxnonce", Kind::Token, Needs::RandomValue),
    ("jenkinscrumb", Kind::Token, Needs::RandomValue),
    ("dtsg", Kind::Token, Needs::RandomValue),
    ("crumb", Kind::Token, Needs::Context),
    ("authorization", Kind::Token, Needs::RandomValue),
    ("auth", Kind::Token, Needs::RandomValue),
    ("bearer", Kind::Token, Needs::RandomValue),
    ("assertion", Kind::Token, Needs::RandomValue),
    ("credential", Kind::Token, Needs::RandomValue),
    ("credentials", Kind::Token, Needs::RandomValue),
    ("tokenhint", Kind::Token, Needs::RandomValue),
    ("session", Kind::Session, Needs::RandomValue),
    ("sessionid", Kind::Session, Needs::RandomValue),
    ("sessionkey", Kind::Session, Needs::RandomValue),
    ("sessioncode", Kind::Session, Needs::RandomValue),
    ("sess", Kind::Session, Needs::RandomValue),
    ("sessid", Kind::Session, Needs::RandomValue),
    ("sid", Kind::Session, Needs::RandomValue),
    ("cookie", Kind::Session, Needs::RandomValue),
    ("signature", Kind::Signature, Needs::RandomValue),
    ("sig", Kind::Signature, Needs::RandomValue),
    ("hmac", Kind::Signature, Needs::RandomValue),
];

/// An ending shorter than this must be a word of its own: `user_pin` is a secret's name, and `spin` is not.
const SHORTEST_SUFFIX: usize = 5;

/// Short endings that no ordinary word has, and longer ones that some do, as `impasse` does.
const UNMISTAKABLE_ENDINGS: &[&str] = &["pwd", "psw", "pswd", "csrf", "xsrf"];
const MISTAKABLE_ENDINGS: &[&str] = &["passe", "parol", "pword"];

/// Words that may follow a secret's name and leave it one, as in `password_confirmation`.
const QUALIFIERS: &[&str] = &[
    "confirmation",
    "confirm",
    "again",
    "repeat",
    "new",
    "old",
    "hash",
    "value",
    "current",
    "field",
    "input",
    "plain",
    "plaintext",
    "cleartext",
    "raw",
    "text",
    "txt",
    "first",
    "second",
    "retype",
    "verify",
    "encrypted",
    "encoded",
    "enc",
    "hashed",
    "md",
    "sha",
    "base",
    "b",
    "digest",
    "confirmed",
    "neu",
    "alt",
    "wdh",
    "actual",
    "atual",
    "nueva",
    "nova",
    "chiave",
    "bestaetigung",
    "wiederholung",
    "wiederholen",
    "confirmacion",
    "confirmacao",
];

/// How many ordinary names are remembered.
const REMEMBERED_NAMES: usize = 1024;

/// The built-in names of secrets, with the user's additions and exceptions.
pub(super) struct Names {
    /// Names that the user says are no secret's, normalized.
    exempt: Vec<String>,
    /// Names that the user says are a secret's, normalized.
    added: Vec<String>,
    /// The last two letters of every secret ending and qualifier. They rule out most names without an allocation.
    last_letters: LetterPairs,
    /// The hashes of names that got past those and are no secret's. A capture has the same few again and again.
    ordinary: Vec<Cell<u64>>,
    /// Whether the names of personal data count in place of all those.
    is_personal: bool,
}

impl Names {
    /// The built-in names, less the `exempt` ones and plus the `added` ones.
    pub fn new(exempt: &[String], added: &[String]) -> Self {
        let mut last_letters = LetterPairs::default();
        for (ending, _, _) in SECRET_ENDINGS {
            last_letters.insert_end_of(ending);
        }
        for word in PASSWORD_ENDINGS.iter().chain(QUALIFIERS) {
            last_letters.insert_end_of(word);
        }
        Self {
            exempt: normalize_all(exempt),
            added: normalize_all(added),
            last_letters,
            ordinary: vec![Cell::new(0); REMEMBERED_NAMES],
            is_personal: false,
        }
    }

    /// The names of personal data, and no others.
    pub fn of_personal_data() -> Self {
        Self {
            is_personal: true,
            ..Self::new(&[], &[])
        }
    }

    /// Whether the user has said that `name` is no reason to take a value for a secret.
    pub fn is_exempt(&self, name: &str) -> bool {
        !self.exempt.is_empty() && self.exempt.contains(&normalize(name))
    }

    /// The rule for a single value called `name`, if that is a secret's name.
    #[inline]
    pub fn rule_for(&self, name: &str) -> Option<Rule> {
        self.look_up(name, name)
    }

    /// The rule for the items of a list or an object called `name`, which may be a plural such as `tokens`.
    #[inline]
    pub fn rule_for_collection(&self, name: &str) -> Option<Rule> {
        let singular = match name.strip_suffix('s') {
            // `pass` is not a plural.
            Some(stem) if !stem.ends_with('s') => stem,
            _ => name,
        };
        self.look_up(name, singular)
    }

    /// Compares `name` with the user's names, and its `singular` with the built-in endings.
    #[inline]
    fn look_up(&self, name: &str, singular: &str) -> Option<Rule> {
        if self.is_personal {
            let needs = Needs::AnyValue;
            return super::personal::kind_for(singular).map(|kind| Rule { kind, needs });
        }
        if !self.added.is_empty() && self.added.contains(&normalize(name)) {
            return Some(Rule {
                kind: Kind::Named,
                needs: Needs::AnyValue,
            });
        }
        let may_fit = self.last_letters.contains_end_of(singular) || !singular.is_ascii();
        if !may_fit || self.is_exempt(name) {
            return None;
        }
        let hash = FixedState::default().hash_one(singular);
        let slot = &self.ordinary[hash as usize % REMEMBERED_NAMES];
        if slot.get() == hash {
            return None;
        }
        let rule = built_in_rule(singular);
        if rule.is_none() {
            slot.set(hash);
        }
        rule
    }
}

/// Whether `name` is a built-in name of a secret. `code` and `key`, which depend on their context, do not count.
pub fn is_secret_name(name: &str) -> bool {
    built_in_rule(name).is_some_and(|rule| rule.needs != Needs::Context)
}

/// The rule of the first built-in ending that `name` has, whatever the user has said of it.
pub(super) fn built_in_rule(name: &str) -> Option<Rule> {
    let words = words::split(name);
    let stem = without_qualifiers(&words);
    let joined_words = stem.concat();
    let last_word = stem.last()?;
    if INNOCENT_ENDINGS
        .iter()
        .any(|ending| joined_words.ends_with(ending))
    {
        return None;
    }

    let (_, kind, needs) = endings().find(|&(ending, _, needs)| {
        let Some(before) = joined_words.strip_suffix(ending) else {
            return false;
        };
        if needs == Needs::Context {
            // `code` and `X-Key` may be secrets, but `country_code` never is.
            return matches!(before, "" | "x");
        }
        let must_be_word = (ending.len() < SHORTEST_SUFFIX || MISTAKABLE_ENDINGS.contains(&ending))
            && !UNMISTAKABLE_ENDINGS.contains(&ending);
        let owner = last_word.strip_suffix(ending);
        !must_be_word
            || before.is_empty()
            || owner.is_some_and(|owner| owner.is_empty() || OWNERS.contains(&owner))
    })?;
    let is_question = stem.len() > 1 && QUESTION_WORDS.contains(&stem[0].as_str());
    let needs = if is_question && needs == Needs::AnyValue {
        Needs::RandomValue
    } else {
        needs
    };
    Some(Rule { kind, needs })
}

/// Every built-in ending, those of passwords first.
fn endings() -> impl Iterator<Item = (&'static str, Kind, Needs)> {
    let passwords = PASSWORD_ENDINGS.iter();
    let rows = passwords.map(|&ending| (ending, Kind::Password, Needs::AnyValue));
    rows.chain(SECRET_ENDINGS.iter().copied())
}

/// Whether `joined_words` are a name for that `kind` of secret and nothing more, as `motdepasse` and `apikey` are.
pub(super) fn is_bare_name(joined_words: &str, kind: Kind) -> bool {
    speaks_of(joined_words, kind) && endings().any(|(ending, _, _)| ending == joined_words)
}

/// Whether `joined_words` have a name for that `kind` of secret in them.
pub(super) fn speaks_of(joined_words: &str, kind: Kind) -> bool {
    endings().any(|(ending, ending_kind, needs)| {
        let is_telling = ending.len() >= SHORTEST_SUFFIX || needs == Needs::Context;
        ending_kind == kind && is_telling && joined_words.contains(ending)
    })
}

/// Takes numbers and [`QUALIFIERS`] off the end of a name: `password_confirm_2` becomes `password`.
fn without_qualifiers(mut words: &[String]) -> &[String] {
    while let [rest @ .., last_word] = words
        && !rest.is_empty()
        && (words::is_number(last_word) || QUALIFIERS.contains(&last_word.as_str()))
    {
        words = rest;
    }
    words
}

/// `name` in lower case and without separators: `X-Api-Key` becomes `xapikey`.
fn normalize(name: &str) -> String {
    name.chars()
        .filter(|character| character.is_alphanumeric())
        .flat_map(char::to_lowercase)
        .collect()
}

fn normalize_all(names: &[String]) -> Vec<String> {
    names.iter().map(|name| normalize(name)).collect()
}

/// A set of pairs of letters: a row for each first letter, and in it a bit for each second letter.
#[derive(Default)]
struct LetterPairs([u32; 26]);

impl LetterPairs {
    /// Adds the last two letters of `name`.
    fn insert_end_of(&mut self, name: &str) {
        if let Some((row, bit)) = Self::locate_end_of(name) {
            self.0[row] |= bit;
        }
    }

    /// Whether the set has the last two letters of `name`.
    #[inline]
    fn contains_end_of(&self, name: &str) -> bool {
        Self::locate_end_of(name).is_some_and(|(row, bit)| self.0[row] & bit != 0)
    }

    /// The row and the bit for the last two letters of `name`, whatever their case. Other characters are skipped.
    #[inline]
    fn locate_end_of(name: &str) -> Option<(usize, u32)> {
        let mut letters_from_end = name
            .bytes()
            .rev()
            .filter(u8::is_ascii_alphabetic)
            .map(|letter| letter.to_ascii_lowercase() - b'a');
        let last = letters_from_end.next()?;
        let second_last = letters_from_end.next()?;
        Some((usize::from(second_last), 1 << last))
    }
}
