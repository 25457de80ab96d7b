//! Times as Java prints them.

/// Each offset from UTC, and Java's names for it. `BST`, `CST` and `IST` are left out: zones with many users share them.
const ZONES: &str = "-10:00 HST, -09:00 AKST, -08:00 AKDT PST, -07:00 MST PDT, -06:00 MDT, -05:00 CDT COT EST PET, \
    -04:00 EDT, -03:00 ADT ART BRT, +00:00 GMT UTC WET, +01:00 CET WAT WEST, +02:00 CAT CEST EET SAST, \
    +03:00 EAT EEST IDT MSK TRT, +05:00 PKT, +05:45 NPT, +07:00 ICT WIB, +08:00 AWST HKT MYT PHT SGT, +09:00 JST KST, \
    +09:30 ACST, +10:00 AEST, +10:30 ACDT, +11:00 AEDT, +12:00 NZST, +13:00 NZDT";

/// Reads `Mon Jan 05 09:00:00 CET 2026`, where the zone may also be `GMT+05:30`.
pub fn read(text: &str) -> Option<String> {
    let [_, month, day, clock, zone, year] =
        Vec::from_iter(text.split_whitespace()).try_into().ok()?;
    let mut zones = ZONES.split(", ").filter_map(|own| own.split_once(' '));
    let named = zones
        .find(|(_, names)| names.split(' ').any(|name| name == zone))
        .map(|(offset, _)| offset);
    let offset = named.or_else(|| zone.strip_prefix("GMT"))?;
    let time = jiff::Timestamp::strptime(
        "%Y %b %d %T %:z",
        format!("{year} {month} {day} {clock} {offset}"),
    );
    Some(time.ok()?.to_string())
}
