//! What `--personal` takes, and what only looks like personal data.

use serde_json::{Value, json};

use crate::support::{Memory, column, flow, har, header, parse_json, sanitize, view};

const FORM: &str = "application/x-www-form-urlencoded";

fn personal() -> Value {
    json!({"options": {"personal": true}})
}

/// Holds that exactly what is between `«` and `»` is replaced in each body, as data of that kind.
#[track_caller]
fn check(kind: &str, media_type: &str, bodies: &[&str]) {
    for marked in bodies {
        let text = marked.replace(['«', '»'], "");
        let capture =
            har(json!({"/response/content/mimeType": media_type, "/response/content/text": text}));
        let mut expected = String::new();
        for (index, piece) in marked.split(['«', '»']).enumerate() {
            match index % 2 {
                0 => expected.push_str(piece),
                _ => expected.push_str(&format!("REDACTED-{}", index.div_ceil(2))),
            }
        }
        let copy = sanitize(&capture, personal());
        assert_eq!(
            copy.log["entries"][0]["response"]["content"]["text"],
            expected
        );
        let first_kind = copy.report["secrets"]["items"].as_array().unwrap().last();
        assert_eq!(
            first_kind.map_or("", |item| item["kind"].as_str().unwrap()),
            kind,
            "{marked}"
        );
        assert_eq!(
            sanitize(&capture, json!({})).report["secrets"]["values"],
            0,
            "{marked}"
        );
    }
}

#[test]
fn phone_numbers_are_found_by_spelling_or_by_name() {
    check(
        "phone-number",
        "text/plain",
        &[
            "Call «+1 (415) 555-0134».",
            "«+4930901820» or «415-555-0134» or «(415) 555-0135»",
            r#"{"mobilePhone":"«030 901820»","phones":["«0171 2345678»"]}"#,
        ],
    );
    check(
        "phone-number",
        FORM,
        &["a=«%2B44+20+7946+0958»&tel=«0301234567»"],
    );
    check(
        "",
        "text/plain",
        &[
            "10:00:00+0100 +12.34567891 a+123456789 100-200-3000 1767603600",
            r#"{"phone":"Phone number","mobile":true,"cell":"B12"}"#,
        ],
    );
}

#[test]
fn an_iban_needs_its_check_digits() {
    check(
        "iban",
        "text/plain",
        &["«DE89370400440532013000», «GB82 WEST 1234 5698 7654 32» now"],
    );
    check(
        "",
        "text/plain",
        &["DE88370400440532013000 DE893704004405320130001"],
    );
}

#[test]
fn national_numbers_need_their_check_digits_or_a_name() {
    check(
        "national-id",
        "text/plain",
        &[
            "«078-05-1120» «AB123456C» «12345678Z» «X1234567L» «529.982.247-25»",
            "«RSSMRA85T10A562S» «2 55 08 14 168 025 38» «811218-9876» «11010519491231002X»",
            r#"{"pesel":"«44051401359»","passport_number":"«C01234567»"}"#,
        ],
    );
    check(
        "",
        "text/plain",
        &["000-12-3456 12345678A 529.982.247-26 RSSMRA85T10A562T 811218-9877 110105194912310021"],
    );
}

#[test]
fn a_name_is_a_persons_by_its_member_or_by_what_is_around_it() {
    check(
        "person-name",
        "application/json",
        &[
            r#"{"firstName":"«Jane»","billing_last_name":"«Roe»"}"#,
            r#"{"user":{"id":1,"name":"«Jane Roe»","team":{"name":"Sales"}},"note":"Ask Jo"}"#,
            r#"{"customers":[{"id":1},{"name":"«Jo»"}]}"#,
            r#"{"name":"«Jo»","username":"jo1"}"#,
            r#"{"name":{"first":"«Jane»","last":"«Roe»"}}"#,
        ],
    );
    check("person-name", FORM, &["name=«Jo»&email="]);
    check(
        "person-name",
        "text/html",
        &[r#"<input name="email"><input name="surname" value="«Roe»">"#],
    );
    check(
        "",
        "application/json",
        &[
            r#"{"name":"Desk Lamp","price":12,"seller":{"email":null}}"#,
            r#"{"full_name":"acme/shop","first":"a","file_name":"a b.txt"}"#,
            r#"{"firstName":"First name","last_name":{"type":"string"}}"#,
        ],
    );
}

#[test]
fn birth_dates_and_postal_addresses_are_found_by_name() {
    check(
        "birth-date",
        "application/json",
        &[r#"{"dob":"«1980-02-03»","created":"1980-02-03"}"#],
    );
    check(
        "postal-address",
        "application/json",
        &[r#"{"address":{"line1":"«1 Main St»","city":"«Salem»","zip":"«01970»","country":"US"}}"#],
    );
    check(
        "",
        "application/json",
        &[
            r#"{"city":"Salem","temp":3}"#,
            r#"{"address":"0x52ab","zip":"a.zip"}"#,
        ],
    );

    let capture = har(json!({"/response/content/text": r#"{"dob":-86400000}"#}));
    let copy = sanitize(capture, personal());
    assert_eq!(
        copy.log["entries"][0]["response"]["content"]["text"],
        r#"{"dob":"REDACTED-1"}"#
    );
}

#[test]
fn a_clients_address_goes_and_the_servers_stays() {
    check(
        "ip-address",
        "application/json",
        &[r#"{"client_ip":"«2001:db8::1»","server_ip":"198.51.100.1","version":"1.2.3.4"}"#],
    );
    let capture = har(json!({
        "/request/headers": [
            header("X-Forwarded-For", "203.0.113.9, 198.51.100.1"),
            header("Forwarded", "for=\"[2001:db8::1]:4711\";by=10.0.0.1"),
            header("X-Real-IP", "10.0.0.7:5000"),
            header("X-Note", "from 203.0.113.9, not 203.0.113.99"),
        ],
        "/serverIPAddress": "198.51.100.1",
    }));
    let entry = &sanitize(capture, personal()).log["entries"][0];
    let expected = json!([
        "REDACTED-1, REDACTED-2",
        "for=\"[REDACTED-3]:4711\";by=10.0.0.1",
        "REDACTED-4:5000",
        "from REDACTED-1, not 203.0.113.99",
    ]);
    assert_eq!(column(&entry["request"]["headers"], "value"), expected);
    assert_eq!(entry["serverIPAddress"], "198.51.100.1");
}

#[test]
fn a_flows_client_is_found() {
    let client = json!({"peername": ["203.0.113.9", 5000], "sockname": ["10.0.0.1", 8080]});
    let world = Memory::with_input(flow(json!({"/client_conn": client})));
    let findings = world.call("secrets", personal()).unwrap();
    assert_eq!(
        column(&findings["items"], "pointer"),
        json!(["/client_conn/peername/0"])
    );
}

#[test]
fn a_producers_copy_of_a_field_goes_with_it() {
    let form =
        json!({"mimeType": FORM, "text": "name=Jo&email=", "params": [header("name", "Jo")]});
    let copy = sanitize(har(json!({"/request/postData": form})), personal());
    let form = &copy.log["entries"][0]["request"]["postData"];
    assert_eq!(form["params"][0]["value"], "REDACTED-1");
}

#[test]
fn all_of_a_recorded_profile_goes_and_the_view_finds_it() {
    let capture = include_str!("../../../fixtures/cases/diagnosis/login-loop.har");
    let entry = &sanitize(capture, personal()).log["entries"][6];
    let profile = parse_json(entry["response"]["content"]["text"].as_str().unwrap());
    let values = Vec::from_iter(profile.as_object().unwrap().values());
    assert_eq!(values.len(), 8);
    assert!(
        values
            .iter()
            .all(|value| value.as_str().unwrap().starts_with("REDACTED-")),
        "{profile}"
    );
    assert_eq!(entry["serverIPAddress"], "127.0.0.1");

    let viewed = view(capture, json!({"kind": "secrets", "personal": true})).unwrap();
    assert!(viewed.to_string().contains("birth-date"));
}

#[test]
fn a_newer_kind_is_read_as_a_released_one() {
    let capture = har(json!({"/response/content/text": r#"{"dob":"1980-02-03"}"#}));
    let json = Memory::with_input(capture)
        .call("secrets", personal())
        .unwrap();
    let findings: afterwire_core::secrets::Findings = serde_json::from_value(json).unwrap();
    assert_eq!(findings.items[0].kind, afterwire_core::secrets::Kind::Named);
}
