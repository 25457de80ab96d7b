//! Protobuf with a schema.

use afterwire_core::protobuf::wire;
use prost_reflect::prost::Message;
use prost_reflect::prost_types::{FileDescriptorProto, FileDescriptorSet};
use prost_reflect::{DescriptorPool, DynamicMessage};
use serde_json::{Value, json};

use crate::support::*;

const SOURCE: &str = r#"
syntax = "proto3";
package shop;
import "google/protobuf/timestamp.proto";
enum Size { option allow_alias = true; NONE = 0; BIG = 1; LARGE = 1; }
message Item {
  uint64 id = 1; string title = 2; repeated sint32 steps = 3; Item part = 4; Size size = 5;
  double price = 6; sfixed32 shelf = 7; bytes blob = 8; map<string, int32> stock_by_shop = 9;
  google.protobuf.Timestamp seen = 10; int64 balance = 536870911;
}
message Query { string text = 1; }
service Shop { rpc Find(Query) returns (Item); }
"#;

fn set() -> FileDescriptorSet {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("shop.proto"), SOURCE).unwrap();
    protox::compile(["shop.proto"], [folder.path()]).unwrap()
}

fn call(path: &str, response: &[u8]) -> Vec<u8> {
    let headers = json!([["b:content-type", "b:application/protobuf"]]);
    flow(json!({
        "/request/path": format!("b:{path}"), "/request/headers": headers, "/request/content": "x:0a0161",
        "/response/headers": headers, "/response/content": format!("x:{}", hex::encode(response)),
    }))
}

fn options(path: &str, message_type: Option<&str>) -> Value {
    json!({"schema": {"descriptor_set_path": path, "message_type": message_type}})
}

fn inspect_with(world: &Memory, message_type: Option<&str>) -> Result<Value, Value> {
    let mut protobuf = options("/shop.pb", message_type);
    protobuf["body_pointers"] = json!(["/response/content"]);
    world
        .call(
            "inspect",
            json!({"record_ordinals": [0], "protobuf": protobuf}),
        )
        .map(|mut evidence| evidence["normalized_result"]["records"][0].take())
}

fn fields(response: &[u8]) -> Value {
    inspect_with(
        &Memory::with(call("/", response)).and("/shop.pb", set().encode_to_vec()),
        Some("shop.Item"),
    )
    .unwrap()["protobuf"]["fields"]
        .take()
}

fn column(fields: &Value, name: &str) -> Value {
    fields
        .as_array()
        .unwrap()
        .iter()
        .map(|field| field[name].clone())
        .collect()
}

#[test]
fn a_schema_adds_names_and_values_beside_unchanged_wire_facts() {
    let message = b"\x12\x04\xef\xbb\xbfa\x1a\x02\x01\x04\x18\x03\x22\x02\x08\x07\x28\x01\x28\x09\x31\0\0\0\0\0\0\xf0\x7f";
    let fields = fields(message);
    assert_eq!(
        column(&fields, "schema_name"),
        json!([
            "title", "steps", "steps", "part", "id", "size", "size", "price"
        ])
    );
    assert_eq!(
        column(&fields, "schema_value"),
        json!(["\u{feff}a", [-1, 2], -2, null, "7", "BIG", 9, "Infinity"])
    );
    assert_eq!(
        (
            &fields[4]["parent_field_id"],
            &fields[5]["schema_enum_names"]
        ),
        (&fields[3]["field_id"], &json!(["BIG", "LARGE"]))
    );

    let mut bare = selected(
        call("/", message),
        json!({"protobuf": {"body_pointers": ["/response/content"]}}),
    );
    let outer = fields
        .as_array()
        .unwrap()
        .iter()
        .filter(|field| field.get("parent_field_id").is_none());
    let wire_facts = outer.map(|field| {
        field
            .as_object()
            .unwrap()
            .clone()
            .into_iter()
            .filter(|(name, _)| !name.starts_with("schema_"))
            .collect::<Value>()
    });
    assert_eq!(
        wire_facts.collect::<Value>(),
        bare["records"][0]["protobuf"]["fields"].take()
    );
}

#[test]
fn each_disagreement_is_named_and_later_fields_go_on() {
    let fields = fields(b"\x0a\x00\x12\x01\xff\x1a\x01\x80\x22\x01\x08\x78\x01\x08\x01");
    assert_eq!(
        column(&fields, "schema_status"),
        json!([
            "wire-type-mismatch",
            "invalid-utf8",
            "invalid-packed",
            "invalid-message",
            "unknown-field",
            "matched"
        ])
    );
    assert_eq!(
        fields[3]["schema_error"],
        "a varint that is cut short at byte 11"
    );
}

#[test]
fn a_body_names_the_whole_descriptor_set_and_its_parser() {
    let twice = set().encode_to_vec().repeat(2);
    let record = inspect_with(
        &Memory::with(call("/shop.Shop/Find?a=b", b"")).and("/shop.pb", &twice),
        None,
    )
    .unwrap();
    let expected = json!({
        "descriptor_set_path": "/shop.pb", "bytes": twice.len(), "sha256": sha256(&twice),
        "message_type": "shop.Item", "parser": "prost-reflect@0.16",
    });
    assert_eq!(record["protobuf"]["bodies"][0]["schema"], expected);
    assert!(
        include_str!("../../../Cargo.lock").contains("name = \"prost-reflect\"\nversion = \"0.16.")
    );
}

#[test]
fn a_refused_schema_names_its_argument_and_keeps_the_captures_evidence() {
    let edited = |edit: fn(&mut FileDescriptorProto)| {
        let mut set = set();
        edit(set.file.last_mut().unwrap());
        set.encode_to_vec()
    };
    let (sound, file) = (set().encode_to_vec(), set().file.pop().unwrap());
    let with_opaque = |opaque: &[u8]| {
        let file = [&file.encode_to_vec(), opaque].concat();
        let mut entry = vec![0x0a];
        prost_reflect::prost::encode_length_delimiter(file.len(), &mut entry).unwrap();
        [entry, file].concat()
    };
    let imports = FileDescriptorSet {
        file: set().file[..1].to_vec(),
    }
    .encode_to_vec();
    for (schema, reason) in [
        (b"\x0a\x03\x22\x01\x08".to_vec(), "cut short at byte 5"),
        (Vec::new(), "no file"),
        (
            FileDescriptorSet {
                file: vec![file.clone()],
            }
            .encode_to_vec(),
            "timestamp.proto",
        ),
        (
            edited(|file| file.message_type[0].field[3].number = Some(1)),
            "duplicate field number",
        ),
        (
            edited(|file| file.message_type[0].nested_type[0].field[1].number = Some(1)),
            "duplicate field number",
        ),
        (
            edited(|file| file.message_type[0].nested_type[0].field.clear()),
            "map entry",
        ),
        (
            edited(|file| file.message_type[1].name = Some("Size".into())),
            "shop.Size",
        ),
        (
            edited(|file| file.service[0].name = Some("Query".into())),
            "shop.Query",
        ),
        (
            edited(|file| file.syntax = Some("editions".into())),
            "syntax",
        ),
        (
            [
                sound.clone(),
                edited(|file| file.message_type[1].field[0].proto3_optional = Some(false)),
            ]
            .concat(),
            "conflicting",
        ),
        (
            [
                imports.clone(),
                with_opaque(b"\xa0\x06\x01\xa8\x06\x01"),
                with_opaque(b"\xa8\x06\x01\xa0\x06\x01"),
            ]
            .concat(),
            "conflicting",
        ),
    ] {
        let world = Memory::with(call("/", b"\x08\x01")).and("/shop.pb", schema);
        let error = inspect_with(&world, Some("shop.Item")).unwrap_err();
        assert_eq!(place(&error), "protobuf.schema.descriptor_set_path");
        assert!(
            error["message"].as_str().unwrap().contains(reason),
            "{error}"
        );
        assert_eq!(
            world.output()["normalized_result"]["artifact"]["sha256"],
            sha256(call("/", b"\x08\x01"))
        );
    }
    let same_twice = Memory::with(call("/", b"")).and(
        "/shop.pb",
        [imports, with_opaque(b"\xa0\x06\x01").repeat(2)].concat(),
    );
    assert!(inspect_with(&same_twice, Some("shop.Item")).is_ok());
    assert_eq!(
        place(&inspect_with(&same_twice, Some("Item")).unwrap_err()),
        "protobuf.schema.message_type"
    );
}

#[test]
fn show_gives_protobuf_json_by_the_methods_types_from_a_proto_file() {
    let item = b"\x08\x07\x4a\x05\x0a\x01a\x10\x02\x52\x02\x08\x3c";
    let shown = |path: &str| {
        let world = Memory::with(call(path, item)).and("/api/shop.proto", SOURCE);
        world
            .call(
                "show",
                json!({"ordinal": 0, "protobuf": options("/api/shop.proto", None)}),
            )
            .unwrap()
    };
    let known = shown("/v1/shop.Shop/Find");
    assert_eq!(known["request"]["messages"], json!([{"text": "a"}]));
    assert_eq!(
        known["response"]["messages"],
        json!([{"id": "7", "stock_by_shop": {"a": 2}, "seen": "1970-01-01T00:01:00Z"}])
    );
    assert!(
        shown("/other")["response"]["body"]["notes"]
            .to_string()
            .contains("names no method")
    );
}

#[test]
fn imports_are_found_under_a_folder_above_and_a_fault_names_its_line() {
    let compile = |imported: &str| {
        let world = Memory::with(call("/", b""))
            .and(
                "/apis/v1/a.proto",
                "\u{feff}syntax = \"proto3\"; import \"v1/b.proto\";",
            )
            .and("/apis/v1/b.proto", utf16(imported));
        world.call(
            "show",
            json!({"ordinal": 0, "protobuf": options("/apis/v1/a.proto", Some("B"))}),
        )
    };
    assert_eq!(
        compile("syntax = \"proto3\"; message B {}").unwrap()["response"]["message_type"],
        "B"
    );
    assert!(
        compile("syntax = \"proto3\";\nmessage {").unwrap_err()["message"]
            .as_str()
            .unwrap()
            .contains("v1/b.proto:2:")
    );
}

#[test]
fn the_wire_reader_finds_what_prost_reflect_encoded() {
    fn item(random: &mut fastrand::Rng, depth: usize) -> Value {
        let members = [
            (
                "id",
                json!((random.u64(..) >> random.u32(..63) | 1).to_string()),
            ),
            ("title", json!("é".repeat(random.usize(1..100)))),
            (
                "steps",
                (0..random.usize(1..5)).map(|_| random.i32(..)).collect(),
            ),
            (
                "part",
                if depth > 0 {
                    item(random, depth - 1)
                } else {
                    json!({})
                },
            ),
            ("price", json!(random.f64() + 0.5e-3)),
            ("shelf", json!(random.i32(..) | 1)),
            ("blob", json!(base64(random.u64(..).to_le_bytes()))),
            ("balance", json!((random.i64(..) | 1).to_string())),
        ];
        members.into_iter().filter(|_| random.bool()).collect()
    }

    fn rebuilt(fields: &Value, parent: &Value) -> Value {
        let children = fields
            .as_array()
            .unwrap()
            .iter()
            .filter(|field| field["parent_field_id"] == *parent);
        let value = |field: &Value| {
            field
                .get("schema_value")
                .cloned()
                .unwrap_or_else(|| rebuilt(fields, &field["field_id"]))
        };
        children
            .map(|field| (field["schema_name"].as_str().unwrap(), value(field)))
            .collect()
    }

    let (mut random, set) = (fastrand::Rng::with_seed(8), set());
    let descriptor = DescriptorPool::from_file_descriptor_set(set.clone())
        .unwrap()
        .get_message_by_name("shop.Item")
        .unwrap();
    for _ in 0..150 {
        let item = item(&mut random, 3);
        let mut bytes = DynamicMessage::deserialize(descriptor.clone(), &item)
            .unwrap()
            .encode_to_vec();
        let record = inspect_with(
            &Memory::with(call("/", &bytes)).and("/shop.pb", set.encode_to_vec()),
            Some("shop.Item"),
        )
        .unwrap();
        assert_eq!(rebuilt(&record["protobuf"]["fields"], &Value::Null), item);

        // Damaged, it is fields to us exactly if it is to a message type that knows none of them.
        bytes.insert(random.usize(..=bytes.len()), random.u8(..));
        assert_eq!(
            wire::is_message(&bytes),
            <()>::decode(&bytes[..]).is_ok(),
            "{bytes:02x?}"
        );
    }
}
