//! Protobuf with a schema.

use afterwire_core::protobuf::wire;
use prost_reflect::prost::Message;
use prost_reflect::prost_types::{FileDescriptorProto, FileDescriptorSet};
use prost_reflect::{DescriptorPool, DynamicMessage};
use serde_json::{Value, json};

use crate::support::{
    Memory, assert_contains, base64, column, error_path, flow, inspect_first_record, items, sha256,
    utf16_with_bom,
};

/// The schema of these tests, with a field of most kinds.
const SHOP_PROTO: &str = r#"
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

/// [`SHOP_PROTO`], compiled. The set has two files: the one that it imports, and then itself.
fn descriptor_set() -> FileDescriptorSet {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("shop.proto"), SHOP_PROTO).unwrap();
    protox::compile(["shop.proto"], [folder.path()]).unwrap()
}

/// A flow that sends the message `{1: "a"}` to `path`, and is answered with `response`.
fn protobuf_call(path: &str, response: &[u8]) -> Vec<u8> {
    let headers = json!([["b:content-type", "b:application/protobuf"]]);
    flow(json!({
        "/request/path": format!("b:{path}"),
        "/request/headers": headers,
        "/request/content": "x:0a0161",
        "/response/headers": headers,
        "/response/content": format!("x:{}", hex::encode(response)),
    }))
}

/// The `protobuf` argument for the schema at `path`. Without a message type, the method gives one.
fn schema_options(path: &str, message_type: Option<&str>) -> Value {
    json!({"schema": {"descriptor_set_path": path, "message_type": message_type}})
}

/// A world with this capture, and this descriptor set at `/shop.pb`.
fn world_with_schema(capture: &[u8], schema: &[u8]) -> Memory {
    Memory::with_input(capture).with_file("/shop.pb", schema)
}

/// Record 0 of the world's capture, with its response read by the schema at `/shop.pb`.
fn inspect_with_schema(world: &Memory, message_type: Option<&str>) -> Result<Value, Value> {
    let mut protobuf = schema_options("/shop.pb", message_type);
    protobuf["body_pointers"] = json!(["/response/content"]);
    let arguments = json!({"record_ordinals": [0], "protobuf": protobuf});
    let mut evidence = world.call("inspect", arguments)?;
    Ok(evidence["normalized_result"]["records"][0].take())
}

/// The facts of the fields of a response that is read as a `shop.Item`.
fn item_fields(response: &[u8]) -> Value {
    let world = world_with_schema(
        &protobuf_call("/", response),
        &descriptor_set().encode_to_vec(),
    );
    let mut record = inspect_with_schema(&world, Some("shop.Item")).unwrap();
    record["protobuf"]["fields"].take()
}

#[test]
fn a_schema_adds_names_and_values_beside_unchanged_wire_facts() {
    let message = b"\x12\x04\xef\xbb\xbfa\x1a\x02\x01\x04\x18\x03\x22\x02\x08\x07\x28\x01\x28\x09\x31\0\0\0\0\0\0\xf0\x7f";
    let fields = item_fields(message);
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
    assert_eq!(fields[4]["parent_field_id"], fields[3]["field_id"]);
    assert_eq!(fields[5]["schema_enum_names"], json!(["BIG", "LARGE"]));

    // Without a schema, nested fields are not read, and no fact has a name that starts with `schema_`.
    let mut wire_facts = Vec::new();
    for field in items(&fields) {
        if field.get("parent_field_id").is_none() {
            let mut facts = field.as_object().unwrap().clone();
            facts.retain(|name, _| !name.starts_with("schema_"));
            wire_facts.push(facts);
        }
    }
    let arguments = json!({"protobuf": {"body_pointers": ["/response/content"]}});
    let without_schema = inspect_first_record(protobuf_call("/", message), arguments);
    assert_eq!(
        json!(wire_facts),
        without_schema["records"][0]["protobuf"]["fields"]
    );
}

#[test]
fn each_disagreement_is_named_and_later_fields_go_on() {
    let fields = item_fields(b"\x0a\x00\x12\x01\xff\x1a\x01\x80\x22\x01\x08\x78\x01\x08\x01");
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
    let doubled_set = descriptor_set().encode_to_vec().repeat(2);
    let world = world_with_schema(&protobuf_call("/shop.Shop/Find?a=b", b""), &doubled_set);
    let record = inspect_with_schema(&world, None).unwrap();
    let expected = json!({
        "descriptor_set_path": "/shop.pb",
        "bytes": doubled_set.len(),
        "sha256": sha256(&doubled_set),
        "message_type": "shop.Item",
        "parser": "prost-reflect@0.16",
    });
    assert_eq!(record["protobuf"]["bodies"][0]["schema"], expected);

    // The version that Evidence names must be the one that is built in.
    let lock_file = include_str!("../../../Cargo.lock");
    assert!(lock_file.contains("name = \"prost-reflect\"\nversion = \"0.16."));
}

/// The encoded [`descriptor_set`], after an edit to its `shop.proto`.
fn edited(edit: fn(&mut FileDescriptorProto)) -> Vec<u8> {
    let mut set = descriptor_set();
    edit(set.file.last_mut().unwrap());
    set.encode_to_vec()
}

/// An encoded descriptor set of only this file.
fn set_of_one(file: &FileDescriptorProto) -> Vec<u8> {
    let set = FileDescriptorSet {
        file: vec![file.clone()],
    };
    set.encode_to_vec()
}

/// An encoded descriptor set of only this file, with fields appended to it that no parser knows.
fn with_unknown_fields(file: &FileDescriptorProto, unknown_fields: &[u8]) -> Vec<u8> {
    let encoded_file = [&file.encode_to_vec(), unknown_fields].concat();
    // The tag of the set's field 1, `file`.
    let mut head = vec![0x0a];
    prost_reflect::prost::encode_length_delimiter(encoded_file.len(), &mut head).unwrap();
    [head, encoded_file].concat()
}

#[test]
fn a_refused_schema_names_its_argument_and_keeps_the_captures_evidence() {
    let set = descriptor_set();
    let sound = set.encode_to_vec();
    let imports = set_of_one(&set.file[0]);
    let shop = set.file.last().unwrap();
    for (schema, reason) in [
        (b"\x0a\x03\x22\x01\x08".to_vec(), "cut short at byte 5"),
        (Vec::new(), "no file"),
        (set_of_one(shop), "timestamp.proto"),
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
                with_unknown_fields(shop, b"\xa0\x06\x01\xa8\x06\x01"),
                with_unknown_fields(shop, b"\xa8\x06\x01\xa0\x06\x01"),
            ]
            .concat(),
            "conflicting",
        ),
    ] {
        let capture = protobuf_call("/", b"\x08\x01");
        let world = world_with_schema(&capture, &schema);
        let error = inspect_with_schema(&world, Some("shop.Item")).unwrap_err();
        assert_eq!(error_path(&error), "protobuf.schema.descriptor_set_path");
        assert_contains(&error["message"], reason);
        assert_eq!(
            world.output()["normalized_result"]["artifact"]["sha256"],
            sha256(&capture)
        );
    }

    // Two copies of a file do not conflict if their bytes are the same.
    let schema = [
        imports,
        with_unknown_fields(shop, b"\xa0\x06\x01").repeat(2),
    ]
    .concat();
    let same_twice = world_with_schema(&protobuf_call("/", b""), &schema);
    assert!(inspect_with_schema(&same_twice, Some("shop.Item")).is_ok());
    let error = inspect_with_schema(&same_twice, Some("Item")).unwrap_err();
    assert_eq!(error_path(&error), "protobuf.schema.message_type");
}

#[test]
fn show_gives_protobuf_json_by_the_methods_types_from_a_proto_file() {
    let item = b"\x08\x07\x4a\x05\x0a\x01a\x10\x02\x52\x02\x08\x3c";
    let show_call_to = |path: &str| {
        let world =
            Memory::with_input(protobuf_call(path, item)).with_file("/api/shop.proto", SHOP_PROTO);
        let protobuf = schema_options("/api/shop.proto", None);
        world
            .call("show", json!({"ordinal": 0, "protobuf": protobuf}))
            .unwrap()
    };
    let known = show_call_to("/v1/shop.Shop/Find");
    assert_eq!(known["request"]["messages"], json!([{"text": "a"}]));
    assert_eq!(
        known["response"]["messages"],
        json!([{"id": "7", "stock_by_shop": {"a": 2}, "seen": "1970-01-01T00:01:00Z"}])
    );
    let unknown = show_call_to("/other");
    let notes = unknown["response"]["body"]["notes"].to_string();
    assert!(notes.contains("names no method"));
}

#[test]
fn imports_are_found_under_a_folder_above_and_a_fault_names_its_line() {
    let show_importing = |imported: &str| {
        let world = Memory::with_input(protobuf_call("/", b""))
            .with_file(
                "/apis/v1/a.proto",
                "\u{feff}syntax = \"proto3\"; import \"v1/b.proto\";",
            )
            .with_file("/apis/v1/b.proto", utf16_with_bom(imported));
        world.call(
            "show",
            json!({"ordinal": 0, "protobuf": schema_options("/apis/v1/a.proto", Some("B"))}),
        )
    };
    assert_eq!(
        show_importing("syntax = \"proto3\"; message B {}").unwrap()["response"]["message_type"],
        "B"
    );
    let error = show_importing("syntax = \"proto3\";\nmessage {").unwrap_err();
    assert_contains(&error["message"], "v1/b.proto:2:");
}

/// A `shop.Item` as JSON, with about half of its fields, and parts nested up to `depth` levels.
///
/// No scalar is 0 or empty, since protobuf would not write it.
fn random_item(random: &mut fastrand::Rng, depth: usize) -> Value {
    let id = random.u64(..) >> random.u32(..63) | 1;
    let title = "é".repeat(random.usize(1..100));
    let steps: Value = (0..random.usize(1..5)).map(|_| random.i32(..)).collect();
    let part = if depth > 0 {
        random_item(random, depth - 1)
    } else {
        json!({})
    };
    let members = [
        ("id", json!(id.to_string())),
        ("title", json!(title)),
        ("steps", steps),
        ("part", part),
        ("price", json!(random.f64() + 0.5e-3)),
        ("shelf", json!(random.i32(..) | 1)),
        ("blob", json!(base64(random.u64(..).to_le_bytes()))),
        ("balance", json!((random.i64(..) | 1).to_string())),
    ];
    members.into_iter().filter(|_| random.bool()).collect()
}

/// Puts the message under the field `parent_id` together again from the flat list of field facts.
/// A null `parent_id` gives the outermost message.
fn message_from_facts(fields: &Value, parent_id: &Value) -> Value {
    let mut message = json!({});
    for field in items(fields) {
        if field["parent_field_id"] != *parent_id {
            continue;
        }
        let name = field["schema_name"].as_str().unwrap();
        message[name] = match field.get("schema_value") {
            Some(value) => value.clone(),
            None => message_from_facts(fields, &field["field_id"]),
        };
    }
    message
}

#[test]
fn the_wire_reader_finds_what_prost_reflect_encoded() {
    let mut random = fastrand::Rng::with_seed(8);
    let set = descriptor_set();
    let schema = set.encode_to_vec();
    let pool = DescriptorPool::from_file_descriptor_set(set).unwrap();
    let descriptor = pool.get_message_by_name("shop.Item").unwrap();
    for _ in 0..150 {
        let item = random_item(&mut random, 3);
        let message = DynamicMessage::deserialize(descriptor.clone(), &item).unwrap();
        let mut bytes = message.encode_to_vec();
        let world = world_with_schema(&protobuf_call("/", &bytes), &schema);
        let record = inspect_with_schema(&world, Some("shop.Item")).unwrap();
        let fields = &record["protobuf"]["fields"];
        assert_eq!(message_from_facts(fields, &Value::Null), item);

        // After damage, both readers must agree on whether it is still a message. To prost, `()` is
        // the message type with no known fields.
        bytes.insert(random.usize(..=bytes.len()), random.u8(..));
        let prost_accepts = <()>::decode(&bytes[..]).is_ok();
        assert_eq!(wire::is_message(&bytes), prost_accepts, "{bytes:02x?}");
    }
}

/// The messages of `response`, read as an `example.Response` by this descriptor set.
fn shown_as_response(schema: &[u8], response: &[u8]) -> Result<Value, Value> {
    let world = world_with_schema(&protobuf_call("/", response), schema);
    let protobuf = schema_options("/shop.pb", Some("example.Response"));
    let mut shown = world.call("show", json!({"ordinal": 0, "protobuf": protobuf}))?;
    Ok(shown["response"]["messages"].take())
}

#[test]
fn files_of_one_name_that_differ_in_a_newer_option_are_refused() {
    let schema = include_bytes!("../../../fixtures/cases/rules/conflicting-option.pb");
    let error = shown_as_response(schema, b"\x08\x01").unwrap_err();
    assert_contains(
        &error["message"],
        "conflicting definitions of the file a.proto",
    );

    let first_file = &schema[..schema.len() / 2];
    let twice = shown_as_response(&first_file.repeat(2), b"\x08\x01");
    assert_eq!(twice.unwrap(), json!([{"a": 1}]));
}

#[test]
fn a_descriptor_of_edition_2023_is_read() {
    let schema = include_bytes!("../../../fixtures/cases/rules/edition-2023.pb");
    let response = b"\x08\x00\x12\x02\x08\x07\x1a\x02\x01\x02\x22\x02hi";
    assert_eq!(
        shown_as_response(schema, response).unwrap(),
        json!([{"id": "0", "sub": {"a": 7}, "ns": [1, 2], "s": "hi"}])
    );
}

#[test]
fn an_editions_delimited_messages_are_groups_but_its_maps_are_not() {
    // `fixtures/proto/delimited.proto`, as protoc compiles it.
    let schema = include_bytes!("../../../fixtures/proto/delimited.pb");
    let group = b"\x0b\x08\x07\x0c";
    let prefixed = b"\x12\x02\x08\x08";
    let map = b"\x1a\x07\x0a\x01k\x12\x02\x08\x09";
    assert_eq!(
        shown_as_response(schema, &[&group[..], prefixed, map].concat()).unwrap(),
        json!([{"grouped": {"a": 7}, "prefixed": {"a": 8}, "by_name": {"k": {"a": 9}}}])
    );
}

#[test]
fn the_source_of_an_edition_is_refused_with_the_way_to_compile_it() {
    let source = include_str!("../../../fixtures/proto/delimited.proto");
    let world = Memory::with_input(protobuf_call("/", b"")).with_file("/a.proto", source);
    let arguments = json!({"ordinal": 0, "protobuf": schema_options("/a.proto", None)});
    let error = world.call("show", arguments).unwrap_err();
    assert_contains(&error["message"], "of an edition");
}
