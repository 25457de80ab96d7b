//! Characters that reorder or hide text are spelled out.

use afterwire_base::wording;
use serde_json::{Value, json};

use crate::support::{Memory, PATH, har, parse_json, parse_json_lines};

#[test]
fn an_invisible_control_is_spelled_out_in_text_and_escaped_in_json() {
    for control in "\u{202e}\u{2066}\u{200f}\u{61c}\u{200b}\u{200d}\u{feff}\u{e0041}\u{9b}".chars()
    {
        let text = format!("a{control}é");
        let spelled = format!("a{}é", control.escape_unicode());
        assert_eq!(wording::line(&text), spelled);
        assert_eq!(wording::block(&text), spelled);

        let document = json!([text]);
        let escaped = wording::json(format!("{document:#}").as_bytes()).into_owned();
        assert!(!String::from_utf8_lossy(&escaped).contains(control));
        assert_eq!(parse_json(escaped), document);
    }
}

#[test]
fn writing_that_needs_a_joiner_keeps_it() {
    for text in ["می\u{200c}روم", "👩\u{200d}🔬", "שלום"] {
        assert_eq!(wording::line(text), text);
    }
    assert_eq!(wording::line("é\u{200d}\u{200d}"), "é\u{200d}\\u{200d}");
}

#[test]
fn a_filter_takes_a_control_as_it_is_spelled_out() {
    let capture = har(json!({"/request/url": "https://shop.example/\u{202e}gpj.exe"}));
    let arguments = json!({"capture_path": PATH, "filter": r#"url:"/\u{202e}gpj""#});
    let rows = Memory::with_input(capture).run("list", &arguments).unwrap();
    let rows: Vec<Value> = parse_json_lines(rows);
    assert_eq!(rows.len(), 1);
}
