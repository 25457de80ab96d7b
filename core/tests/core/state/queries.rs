//! The roles of query parameters, by the standard rules.

use serde_json::{Value, json};

use super::notation::{assert_has, state, value};

const BOOKS: [&str; 4] = [
    "{id:1,title:'dune',shelf:'a',year:1965,tags:['sf'],by:[{slug:'fh'}],url:'/b/rain'}",
    "{id:2,title:'Emma',shelf:'b',year:null,tags:['old'],by:[],url:'/b/2'}",
    "{id:3,title:'Rain',shelf:'a',year:999,tags:['sf','new'],by:[],url:'/b/rain3'}",
    "{id:4,title:'Beloved',shelf:'c',year:1965,tags:[],by:[{slug:'tm'}],url:'/b/4'}",
];

/// The `query` of the plan, after the whole list and these lines, each with the identities that it listed.
fn query(lines: &[(&str, &[usize])]) -> Value {
    let all: [(&str, &[usize]); 1] = [("", &[1, 2, 3, 4])];
    let calls = all.iter().chain(lines).map(|(query, ids)| {
        format!(
            "GET /books?{query} -> [{}]\n",
            Vec::from_iter(ids.iter().map(|id| BOOKS[id - 1])).join(",")
        )
    });
    state(&calls.collect::<String>()).read("get_books")["query"].clone()
}

#[test]
fn a_filter_compares_a_field_as_text_or_looks_into_its_list() {
    let query = query(&[
        ("shelf_id=a", &[1, 3]),
        ("year=1965", &[1, 4]),
        ("tag=sf", &[1, 3]),
        ("by=tm", &[4]),
    ]);
    assert_has(
        &query,
        "{parameters:[{name:'shelf_id',role:'filter',field:'shelf'},{field:'year'},{field:'tags'},{field:'by'}], record_ordinals:[1,2,3,4]}",
    );
}

#[test]
fn a_filter_of_another_name_needs_two_values_that_agree() {
    assert!(query(&[("where=a", &[1, 3])]).is_null());
    assert_has(
        &query(&[("where=a", &[1, 3]), ("where=b", &[2])]),
        "{parameters:[{role:'filter',field:'shelf'}]}",
    );
}

#[test]
fn a_search_looks_where_it_matched_and_in_urls_only_if_nowhere_else() {
    assert_has(
        &query(&[("q=EMM", &[2]), ("q=new", &[3])]),
        "{parameters:[{role:'search',fields:['title','tags']}]}",
    );
    assert_has(
        &query(&[("keyword=b/4", &[4])]),
        "{parameters:[{role:'search',fields:['url']}]}",
    );
    assert_has(
        &query(&[("q=zzz", &[1, 2, 3, 4])]),
        "{parameters:[{role:'inert',values:['zzz']}]}",
    );
    assert_has(
        &query(&[("q=zzz", &[1, 2, 3, 4]), ("q=emm", &[2])]),
        "{parameters:[{role:'search'}]}",
    );
}

#[test]
fn a_sort_has_many_spellings_and_folds_case() {
    for name in [
        "sort",
        "_sort",
        "sort[]",
        "sort[0][field]",
        "sorters[0]",
        "sortBy",
        "sort-column",
        "sortKey",
        "order",
        "orderBy",
        "ordering",
    ] {
        assert_has(
            &query(&[(&format!("{name}=title"), &[4, 1, 2, 3])]),
            "{parameters:[{role:'sort'}]}",
        );
    }
    for value in ["-title", "title:desc", "title-DESC"] {
        assert_has(
            &query(&[(&format!("sort={value}"), &[3, 2, 1, 4])]),
            "{record_ordinals:[1]}",
        );
    }
}

#[test]
fn numbers_sort_by_value_with_null_last_and_ties_in_state_order() {
    assert_has(
        &query(&[("sort=year", &[3, 1, 4, 2])]),
        "{record_ordinals:[1]}",
    );
    assert!(query(&[("sort=year", &[3, 4, 1, 2])]).is_null());
}

#[test]
fn a_direction_turns_the_sort() {
    for name in [
        "dir",
        "direction",
        "sortDir",
        "sortOrder",
        "sortDirection",
        "order_direction",
        "_order",
        "order",
    ] {
        assert_has(
            &query(&[(&format!("sort=title&{name}=descending"), &[3, 2, 1, 4])]),
            "{parameters:[{role:'sort'},{role:'direction'}]}",
        );
    }
    assert_has(
        &query(&[("direction=north", &[1, 2, 3, 4])]),
        "{parameters:[{role:'inert'}]}",
    );
}

#[test]
fn limits_offsets_and_pages_cut_the_matches() {
    for name in [
        "limit",
        "per_page",
        "perPage",
        "page_size",
        "size",
        "count",
        "take",
        "itemsPerPage",
    ] {
        assert_has(
            &query(&[
                (&format!("{name}=2"), &[1, 2]),
                (&format!("{name}=-1&shelf=a"), &[1, 3]),
            ]),
            "{record_ordinals:[1,2]}",
        );
    }
    for name in ["offset", "start", "_start", "skip"] {
        assert_has(
            &query(&[(&format!("{name}=3"), &[4])]),
            "{parameters:[{role:'offset'}]}",
        );
    }
    assert_has(
        &query(&[("page=2&limit=2", &[3, 4])]),
        "{parameters:[{role:'page',first:1},{role:'limit'}]}",
    );
    assert_has(
        &query(&[("page=1&limit=2", &[3, 4])]),
        "{parameters:[{role:'page',first:0},{role:'limit'}]}",
    );
}

#[test]
fn an_inert_parameter_gathers_its_values_and_is_never_an_order_or_a_bad_page() {
    let all: &[usize] = &[1, 2, 3, 4];
    assert_eq!(
        query(&[("lang=en", all), ("lang=de", all)])["parameters"],
        value("[{name:'lang',role:'inert',values:['en','de']}]")
    );
    for line in ["sort=relevance", "reverse=true", "limit=many&lang=en"] {
        assert!(query(&[(line, all)]).is_null(), "{line}");
    }
}

#[test]
fn lines_that_disagree_drop_the_role() {
    let query = query(&[
        ("page=2&limit=2", &[3, 4]),
        ("page=1&limit=1", &[2]),
        ("limit=3", &[1, 2, 3]),
    ]);
    assert_has(&query, "{parameters:[{name:'limit'}], record_ordinals:[3]}");
}

#[test]
fn no_two_parameters_take_one_paging_role() {
    assert_has(
        &query(&[("limit=2&size=2", &[1, 2])]),
        "{parameters:[{role:'limit'},{role:'inert'}]}",
    );
}

#[test]
fn twelve_parameters_on_each_of_many_lines_are_explained_and_thirteen_are_not() {
    let line = |count: usize, value: usize| {
        (1..count)
            .map(|own| format!("p{own}={value}&"))
            .collect::<String>()
            + "shelf=b"
    };
    let lines: Vec<_> = (100..400)
        .map(|value| line(12, value))
        .chain([line(13, 0)])
        .collect();
    let query = query(&Vec::from_iter(
        lines.iter().map(|own| (own.as_str(), &[2][..])),
    ));
    assert_eq!(query["record_ordinals"], json!(Vec::from_iter(1..=300)));
}

#[test]
fn a_total_counts_every_match_and_a_number_of_items_the_page() {
    let state = state(
        "GET /books -> {list:[{id:1},{id:2},{id:3}], pageInfo:{totalRows:3}, numberOfElements:3}
         GET /books?limit=2 -> {list:[{id:1},{id:2}], pageInfo:{totalRows:3}, numberOfElements:2}",
    );
    assert_has(
        state.read("get_books"),
        "{query:{totals:['/pageInfo/totalRows'], record_ordinals:[1]}, counters:['/numberOfElements']}",
    );
}
