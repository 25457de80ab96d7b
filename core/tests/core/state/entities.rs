//! Types, identities, and how sightings merge.

use super::notation::{assert_has, state, value};

#[test]
fn an_item_read_proves_the_identity_wherever_its_entity_is_wrapped() {
    for (answer, pointer, field) in [
        ("{id:9,number:7}", "", "number"),
        ("{book:{id:7}}", "/book", "id"),
        ("[{id:7}]", "/0", "id"),
        ("{books:[{id:7}]}", "/books/0", "id"),
    ] {
        let state = state(&format!("GET /books/7/ -> {answer}"));
        assert_has(
            &state.0["types"],
            &format!(
                "[{{collection_template:'/books', id_field:'{field}', id_basis:'path-parameter'}}]"
            ),
        );
        assert_eq!(state.read("get_books_by_id")["pointer"], pointer);
    }
}

#[test]
fn a_list_of_one_that_repeats_its_parent_proves_nothing() {
    assert_has(
        state("GET /books/7 -> [{shelfId:7}]").read("get_books_by_id"),
        "{shape:'recorded', reason:'no-identity'}",
    );
}

#[test]
fn a_list_is_identified_by_the_first_name_that_is_distinct() {
    for (items, field) in [
        ("{name:'a',uid:'x',id:1},{name:'b',uid:'y',id:1}", "uid"),
        ("{name:'a',slug:'x'},{name:'b',slug:'y'}", "slug"),
        (
            "{org_id:1,userId:1,otherId:1},{org_id:1,userId:2,otherId:2}",
            "userId",
        ),
    ] {
        let state = state(&format!("GET /books?none -> []\nGET /books -> [{items}]"));
        assert_has(
            &state.0["types"],
            &format!("[{{id_field:'{field}', id_basis:'field-name'}}]"),
        );
    }
    assert_eq!(
        state("GET /books -> [{userId:1}]").read("get_books")["shape"],
        "document"
    );
}

#[test]
fn the_list_in_an_envelope_is_the_best_identified_one_unless_the_envelope_is_an_entity() {
    let state = state(
        "GET /books -> {facets:[{tagId:1},{tagId:2}], data:[{id:1}]}
         GET /me -> {id:5, roles:[{id:1},{id:2}]}",
    );
    assert_has(state.read("get_books"), "{shape:'list', pointer:'/data'}");
    assert_has(state.read("get_me"), "{shape:'document'}");
}

#[test]
fn an_item_wins_over_a_list_which_keeps_what_it_shows_otherwise() {
    let state = state(
        "GET /books/1 -> {id:1, text:'in full', pages:9}
         GET /books -> [{id:1, text:'in…', rank:3}]",
    );
    let entity = "{type:'books', collection:'/books', fields:{text:'in full', pages:9, rank:3}, record_ordinals:[0,1]}";
    assert_has(&state.0["entities"][0], entity);
    assert_eq!(
        state.0["entities"][0]["view_fields"],
        value("{get_books:{text:'in…'}}")
    );
}

#[test]
fn a_field_that_changes_by_itself_is_volatile_and_keeps_its_latest_value() {
    let state = state("GET /books/1 -> {id:1, views:1}\nGET /books/1 -> {id:1, views:2}");
    assert_has(
        &state.0,
        "{types:[{volatile_fields:['views']}], entities:[{fields:{views:2}}], views:[{shape:'item'}]}",
    );
}

#[test]
fn a_sparse_line_erases_no_field() {
    let state = state("GET /books -> [{id:1,title:'A'}]\nGET /books?fields=id -> [{id:1}]");
    assert_eq!(state.entities(), value("[{id:1,title:'A'}]"));
}

#[test]
fn one_identity_in_two_collections_is_two_entities() {
    let state = state("GET /shelves/1/books -> [{id:1,n:1}]\nGET /shelves/2/books -> [{id:1,n:2}]");
    assert_has(
        &state.0["entities"],
        "[{collection:'/shelves/1/books'},{collection:'/shelves/2/books'}]",
    );
}

#[test]
fn the_state_order_is_that_of_the_first_whole_list_that_asks_for_none() {
    let sorted = "GET /books?sort=-id -> [{id:3},{id:2},{id:1}]\nGET /books?shuffle=1 -> [{id:3},{id:1},{id:2}]";
    assert_eq!(
        state(&format!(
            "{sorted}\nGET /books -> [{{id:2}},{{id:1}},{{id:3}}]"
        ))
        .entities(),
        value("[{id:2},{id:1},{id:3}]")
    );
    assert_eq!(state(sorted).entities(), value("[{id:3},{id:2},{id:1}]"));
}

#[test]
fn an_array_that_is_always_empty_does_not_make_a_list_of_a_document() {
    for calls in [
        "GET /me -> {errors:[], items:[{orgId:1}]}",
        "GET /me -> {a:1, tags:[]}\nPUT /me {a:2} -> {}",
        "GET /me -> null",
    ] {
        assert_eq!(state(calls).read("get_me")["shape"], "document", "{calls}");
    }
}
