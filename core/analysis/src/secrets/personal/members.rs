//! Tells from its name whether a member, a parameter or a header holds personal data.
//!
//! A name goes in, and a [`Kind`] comes out. Then the value must look like that kind. A name such as `name` or `city`
//! says too little, so it also needs a person or an address around it.

use core::ops::Range;

use afterwire_api::words::snake_case;
use afterwire_base::prelude::*;

use super::surroundings::Surroundings;
use crate::search::Syntax;
use crate::secrets::Kind;

/// How the names of each kind end, in whole words and without separators: `billing_first_name` has `firstname`.
#[rustfmt::skip]
const ENDINGS: &[(Kind, &[&str])] = &[
    (Kind::IpAddress, &[
        "ip", "ips", "ipaddress", "ipaddr", "ipv4", "ipv6", "clientip", "remoteip", "forwardedfor", "for",
        "remoteaddr", "remoteaddress", "clientaddr", "clientaddress", "vieweraddress", "externaladdress", "origin",
    ]),
    (Kind::PhoneNumber, &[
        "phone", "phonenumber", "phoneno", "telephone", "telephonenumber", "tel", "mobile", "mobilenumber", "cell",
        "cellphone", "fax", "msisdn", "telefon", "telefono",
    ]),
    (Kind::Iban, &["iban"]),
    (Kind::NationalId, &[
        "ssn", "socialsecuritynumber", "nationalid", "nationalidnumber", "nationalinsurancenumber", "nino", "taxid",
        "passport", "passportnumber", "passportno", "idcardnumber", "socialinsurancenumber", "sin", "bsn", "pesel",
        "personnummer", "steuerid", "codicefiscale", "nir", "dni", "nie", "cpf", "curp", "aadhaar", "aadhaarnumber",
    ]),
    (Kind::BirthDate, &[
        "birthdate", "dateofbirth", "birthday", "dob", "born", "bornon", "geburtsdatum", "datedenaissance",
        "datenaissance", "fechadenacimiento", "fechanacimiento",
    ]),
    (Kind::PersonName, &[
        "firstname", "lastname", "givenname", "familyname", "middlename", "maidenname", "surname", "forename", "fname",
        "lname", "realname", "legalname", "customername", "contactname", "recipientname", "patientname",
        "employeename", "passengername", "guestname", "personname", "authorname", "billingname", "shippingname",
        "holdername", "cardholder", "cardholdername", "accountholder", "nameoncard", "vorname", "nachname", "prenom",
        "apellido", "apellidos",
    ]),
    (Kind::PostalAddress, &[
        "street", "streetname", "streetaddress", "address", "addresse", "addressline", "housenumber", "postalcode",
        "postcode", "zip", "zipcode", "strasse", "plz", "adresse", "direccion",
    ]),
];

/// Whole names that are a person's name only in a person. A product and a repository have them too.
const VAGUE_NAMES: &[&str] = &["name", "fullname", "displayname", "nickname"];

/// Whole names that are a person's name only inside a member `name`.
const NAME_PARTS: &[&str] = &["first", "last", "given", "family", "middle", "full"];

/// Whole names that are part of a postal address only in one.
const ADDRESS_PARTS: &[&str] = &["city", "town", "locality", "line", "suite", "apartment"];

/// What a member is called that holds a person.
#[rustfmt::skip]
const PEOPLE: &[&str] = &[
    "user", "customer", "person", "people", "profile", "author", "contact", "member", "employee", "patient",
    "recipient", "passenger", "guest", "student", "me", "viewer", "assignee", "buyer", "billing", "shipping",
];

/// Words that make an IP address a server's.
#[rustfmt::skip]
const SERVER_WORDS: &[&str] = &[
    "server", "host", "upstream", "backend", "destination", "dest", "dst", "target", "gateway", "dns", "node", "pod",
    "cluster", "listen", "bind",
];

/// The kind of personal data that a value called `name` may be.
pub(in crate::secrets) fn kind_for(name: &str) -> Option<Kind> {
    let words = words_of(name);
    let joined = words.concat();
    if VAGUE_NAMES.contains(&&*joined) || NAME_PARTS.contains(&&*joined) {
        return Some(Kind::PersonName);
    }
    if ADDRESS_PARTS.contains(&&*joined) {
        return Some(Kind::PostalAddress);
    }
    let kind = kind_by_ending(&words)?;
    let is_of_server = words.iter().any(|word| SERVER_WORDS.contains(&&**word));
    (kind != Kind::IpAddress || !is_of_server).then_some(kind)
}

/// The words of `name` in lower case, without a last number: `addressLine2` has `address` and `line`.
fn words_of(name: &str) -> Vec<String> {
    let name = snake_case(name).to_ascii_lowercase();
    let stem = if name.ends_with("v4") || name.ends_with("v6") {
        &name
    } else {
        name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '_')
    };
    let words = stem.split('_').filter(|word| !word.is_empty());
    words.map(str::to_owned).collect()
}

/// The kind of the longest of the [`ENDINGS`] that `words` have: `ip_address` is no postal address.
fn kind_by_ending(words: &[String]) -> Option<Kind> {
    (0..words.len()).find_map(|start| {
        let ending = words[start..].concat();
        let row = ENDINGS.iter().find(|(_, names)| names.contains(&&*ending));
        row.map(|&(kind, _)| kind)
    })
}

/// Whether `value`, which is called `name`, looks like data of that kind, and not like a label or a setting.
pub(super) fn is_plausible(kind: Kind, name: &str, value: &[u8]) -> bool {
    const FEWEST_DIGITS: usize = 6;
    const DIGITS_OF_YEAR: usize = 4;
    const LONGEST: usize = 200;
    const LABEL_WORDS: &[&str] = &["name", "address", "string", "required"];

    let text = String::from_utf8_lossy(value).to_lowercase();
    let digits = value.iter().filter(|byte| byte.is_ascii_digit()).count();
    let letters: String = text.chars().filter(|c| c.is_alphabetic()).collect();
    let joined_name = words_of(name).concat();
    let mut words = text.split(|c: char| !c.is_alphabetic());
    let is_label =
        digits == 0 && (letters == joined_name || words.any(|word| LABEL_WORDS.contains(&word)));
    if is_label || value.len() > LONGEST || text.contains("://") || text.contains("{{") {
        return false;
    }
    match kind {
        Kind::PhoneNumber => digits >= FEWEST_DIGITS && letters.len() <= "ext".len(),
        Kind::Iban | Kind::NationalId => digits >= FEWEST_DIGITS,
        Kind::BirthDate => digits >= DIGITS_OF_YEAR,
        // A mailbox, a wallet and a socket have an `address` too, which is one word.
        Kind::PostalAddress if joined_name.ends_with("address") => {
            text.contains([' ', '+', ',']) || !text.is_ascii()
        }
        Kind::PostalAddress if joined_name.ends_with("zip") => digits >= 2,
        Kind::PostalAddress => true,
        _ => !letters.is_empty(),
    }
}

/// Whether `name` says too little by itself.
pub(super) fn needs_surroundings(name: &str) -> bool {
    let joined = words_of(name).concat();
    [VAGUE_NAMES, NAME_PARTS, ADDRESS_PARTS]
        .iter()
        .any(|names| names.contains(&&*joined))
}

/// Whether the value at `span`, whose `name` says too little, stands in a person or in a postal address.
pub(super) fn is_shown_by_surroundings(
    name: &str,
    text: &[u8],
    span: &Range<usize>,
    syntax: Syntax,
) -> bool {
    // In `<input name="email">`, that is the name of a field.
    let before = &text[..span.start];
    let attribute_starts: [&[u8]; 3] = [b"name=\"", b"name='", b" name="];
    if attribute_starts.iter().any(|start| before.ends_with(start)) {
        return false;
    }

    let Surroundings { parent, siblings } = Surroundings::around(text, span, syntax);
    let parent = words_of(parent.unwrap_or_default());
    let parent_word = parent.last().map_or("", String::as_str);
    let is_in_address = kind_by_ending(&parent) == Some(Kind::PostalAddress);
    let mut siblings = siblings.into_iter().map(words_of);

    let joined = words_of(name).concat();
    if NAME_PARTS.contains(&&*joined) {
        parent_word == "name"
    } else if ADDRESS_PARTS.contains(&&*joined) {
        is_in_address || siblings.any(|words| kind_by_ending(&words) == Some(Kind::PostalAddress))
    } else {
        let singular = parent_word.strip_suffix('s').unwrap_or(parent_word);
        PEOPLE.contains(&singular) || is_in_address || siblings.any(|words| is_of_person(&words))
    }
}

/// Whether only a person has a member of these words. A shop has an address too.
fn is_of_person(words: &[String]) -> bool {
    const NAMES: &[&str] = &["email", "emailaddress", "mail", "username", "gender"];

    let kind = kind_by_ending(words);
    let is_own_name = kind == Some(Kind::PersonName) && words.concat() != "authorname";
    NAMES.contains(&&*words.concat())
        || matches!(
            kind,
            Some(Kind::PhoneNumber | Kind::NationalId | Kind::BirthDate | Kind::Iban)
        )
        || is_own_name
}
