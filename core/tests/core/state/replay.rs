//! How later reads judge the writes, and the coverage that sums that up.

use serde_json::{Value, json};

use super::notation::{assert_has, capture, state};
use crate::support::view;

const HELD: &str = "GET /books -> [{id:1,a:0,n:0},{id:2,a:0,n:0}]
    GET /books/1 -> {id:1,a:0,n:0}";

const PATCH: &str = "PATCH /books/1 {a:1} -> {id:1,a:1,n:0}";

#[track_caller]
fn verdict(tool: &str, calls: &[&str]) -> Value {
    state(&format!("{HELD}\n{}", calls.join("\n")))
        .write(tool)
        .clone()
}

#[test]
fn each_build_reason_comes_before_any_verdict() {
    for (call, reason) in [
        ("PATCH /books/1 {a:1} -> 409 {}", "no-call"),
        ("PATCH /books/1 {a:1} -> 302 {}", "no-call"),
        ("PATCH /books/1 a=1 -> {id:1,a:1,n:0}", "body-unusable"),
        ("PATCH /books/1 [1] -> {id:1,a:1,n:0}", "body-unusable"),
        (
            "PATCH /books/1 {a:1} -> 204\nDELETE /books/2 -> 204\nGET /books/1 -> {id:1,a:1,n:0}",
            "no-observation",
        ),
        (PATCH, "unconfirmed"),
    ] {
        assert_has(
            &verdict("patch_books_by_id", &[call]),
            &format!("{{served:false, reason:'{reason}'}}"),
        );
    }
}

#[test]
fn the_first_item_read_and_the_first_list_after_a_write_confirm_it() {
    let (item, list) = (
        "GET /books/1 -> {id:1,a:1,n:0}",
        "GET /books -> [{id:1,a:1,n:0},{id:2,a:0,n:0}]",
    );
    assert_has(
        &verdict("patch_books_by_id", &[PATCH, item, item, list, list]),
        "{served:true, checked_record_ordinals:[3,5], exemplar_ordinal:2}",
    );
}

#[test]
fn one_mismatch_contradicts_whatever_confirmed_it() {
    let calls = [
        PATCH,
        "GET /books/1 -> {id:1,a:1,n:0}",
        "GET /books -> [{id:1,a:1,n:0}]",
    ];
    assert_has(
        &verdict("patch_books_by_id", &calls),
        "{reason:'contradicted', contradicted_by:4}",
    );
}

#[test]
fn the_whole_response_is_compared() {
    let state = state(
        "GET /books/1 -> {rev:8, data:{id:1,a:0}}
         PATCH /books/1 {a:1} -> {id:1,a:1}
         GET /books/1 -> {rev:9, data:{id:1,a:1}}",
    );
    assert_eq!(state.write("patch_books_by_id")["reason"], "contradicted");
}

#[test]
fn an_absence_confirms_a_deletion_and_no_earlier_write() {
    for absence in ["404 {}", "400 {}", "410 {}", "200 null"] {
        let calls = [
            PATCH,
            "DELETE /books/1 -> 204",
            &format!("GET /books/1 -> {absence}"),
            "GET /books -> [{id:2,a:0,n:0}]",
        ];
        assert_has(
            &verdict("delete_books_by_id", &calls),
            "{served:true, checked_record_ordinals:[4,5]}",
        );
        assert_has(
            &verdict("patch_books_by_id", &calls),
            "{reason:'unconfirmed'}",
        );
    }
    let calls = ["DELETE /books/1 -> 204", "GET /books/1 -> {id:1,a:0,n:0}"];
    assert_eq!(
        verdict("delete_books_by_id", &calls)["reason"],
        "contradicted"
    );
}

#[test]
fn after_an_unmodelled_write_only_the_sent_members_are_checked() {
    for unmodelled in [
        "PUT /books/1/x/y {} -> {}",
        "POST /books/1/touch {} -> 303 {}",
        "POST /books/import/all {} -> {}",
    ] {
        let verdict = |fields: &str| {
            verdict(
                "patch_books_by_id",
                &[
                    PATCH,
                    unmodelled,
                    &format!("GET /books/1 -> {{id:1,{fields}}}"),
                ],
            )
        };
        assert_eq!(verdict("a:1,n:7")["served"], true, "{unmodelled}");
        assert_eq!(verdict("a:2,n:7")["reason"], "contradicted", "{unmodelled}");
    }
}

#[test]
fn a_mismatch_that_no_write_explains_is_a_side_effect_of_the_related_ones() {
    let calls = [
        "GET /books/2 -> {id:2,a:0,n:0}",
        PATCH,
        "GET /books/1 -> {id:1,a:1,n:0}",
        "GET /books/2 -> {id:2,a:0,n:1}",
    ];
    assert_eq!(
        verdict("patch_books_by_id", &calls)["reason"],
        "side-effect"
    );
}

#[test]
fn a_query_covers_what_it_lists_or_listed_and_a_sort_covers_all() {
    let verdict = |tool: &str, write: &str, read: &str| {
        let state = state(&format!(
            "GET /books -> [{{id:1,s:'a'}},{{id:2,s:'b'}}]
             GET /books?s=a -> [{{id:1,s:'a'}}]
             GET /books?sort=-s -> [{{id:2,s:'b'}},{{id:1,s:'a'}}]
             {write}\n{read}"
        ));
        state.write(tool)["served"].clone()
    };
    assert_eq!(
        verdict(
            "delete_books_by_id",
            "DELETE /books/2 -> 204",
            "GET /books?s=a -> [{id:1,s:'a'}]"
        ),
        false
    );
    assert_eq!(
        verdict(
            "delete_books_by_id",
            "DELETE /books/1 -> 204",
            "GET /books?s=a -> []"
        ),
        true
    );
    assert_eq!(
        verdict(
            "delete_books_by_id",
            "DELETE /books/2 -> 204",
            "GET /books?sort=s -> [{id:1,s:'a'}]"
        ),
        true
    );
    assert_eq!(
        verdict(
            "post_books",
            "POST /books {s:'c'} -> {id:3,s:'c'}",
            "GET /books?s=c -> [{id:3,s:'c'}]"
        ),
        true
    );
}

#[test]
fn a_write_that_answers_with_more_than_any_entity_has_is_withheld() {
    let calls = [
        "PATCH /books/1 {a:1} -> {id:1,a:1,n:0,text:'only here'}",
        "GET /books/1 -> {id:1,a:1,n:0}",
    ];
    assert_eq!(
        verdict("patch_books_by_id", &calls)["reason"],
        "incomplete-entities"
    );
}

#[test]
fn the_coverage_counts_reads_and_has_a_hint_for_each_withheld_write() {
    let calls = format!(
        "{HELD}\nGET /covers/1 -> {{}}\n{PATCH}\nGET /books/1 -> {{id:1,a:9,n:0}}\nDELETE /books/2 -> 204\nGET /books/2 -> 404"
    );
    let coverage =
        view(capture(&calls), json!({"kind": "environment-coverage"})).unwrap()["normalized_result"].take();
    let expected = "{reads:{state:2, recorded:1, recorded_reasons:{'no-identity':1}}, entities:null,
        writes:{served:['delete_books_by_id'], withheld:[{tool:'patch_books_by_id', reason:'contradicted', exemplar_ordinal:3, contradicted_by:4}]}}";
    assert_has(&coverage, expected);
    assert!(
        coverage["writes"]["withheld"][0]["hint"]
            .as_str()
            .unwrap()
            .contains("Record the call again")
    );
}

#[test]
fn an_earlier_unmodelled_write_excuses_nothing_once_its_entity_is_read() {
    let (unmodelled, list) = (
        "POST /books/2/x/y {} -> {}",
        "GET /books -> [{id:1,a:1,n:5},{id:2,a:0,n:0}]",
    );
    assert_eq!(
        verdict("patch_books_by_id", &[unmodelled, PATCH, list])["served"],
        true
    );
    assert_eq!(
        verdict(
            "patch_books_by_id",
            &[unmodelled, "GET /books/2 -> {id:2,a:0,n:0}", PATCH, list]
        )["reason"],
        "contradicted"
    );
}
