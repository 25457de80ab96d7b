//! Reads that are more than a plain list or item, and what tells their entities apart.

use super::served;

#[test]
fn a_read_may_show_one_field_of_an_entity_or_what_that_refers_to() {
    let mut app = served(
        "GET /books -> [{id:1,authorId:7,tags:['old']},{id:2,authorId:8,tags:['new']},{id:3,authorId:8,tags:['rare']}]
        GET /authors -> [{id:7,name:'Ann'},{id:8,name:'Bea'}]
        GET /books/1 -> {id:1,authorId:7,tags:['old']}
        GET /books/1/author -> {id:7,name:'Ann'}
        GET /books/2/author -> {id:8,name:'Bea'}
        GET /books/1/tags -> ['old']
        GET /books/2/tags -> ['new']",
    );
    app.check("GET /books/3/author -> {id:8,name:'Bea'}\nGET /books/3/tags -> ['rare']");
}

#[test]
fn entities_are_not_one_kind_for_having_the_same_identities_and_author() {
    let mut app = served(
        "GET /shelves -> [{id:1,by:'Ann Lee',room:'hall'},{id:2,by:'Ann Lee',room:'attic'}]
        GET /lamps -> [{id:1,by:'Ann Lee',watts:40},{id:2,by:'Ann Lee',watts:60}]
        DELETE /lamps/1 -> 204
        GET /lamps -> [{id:2,by:'Ann Lee',watts:60}]",
    );
    app.check(
        "DELETE /lamps/2 -> 204
        GET /shelves -> [{id:1,by:'Ann Lee',room:'hall'},{id:2,by:'Ann Lee',room:'attic'}]",
    );
}

#[test]
fn a_count_takes_in_the_entities_that_no_page_showed() {
    let mut app = served(
        "GET /books?limit=2 -> [{id:1,year:1965},{id:2,year:1815}]
        GET /books/count -> {count:40}
        POST /books {year:2001} -> 201 {id:41,year:2001}",
    );
    app.check_right(
        "POST /books {year:2002} -> 201 {id:41,year:2002}\nGET /books/count -> {count:41}",
    );
}

#[test]
fn the_number_of_entities_looked_at_ignores_the_filter_and_not_the_limit() {
    let mut app = served(
        "GET /books -> {items:[{id:1,year:5},{id:2,year:6},{id:3,year:6}],scanned:3}
        GET /books?year=5 -> {items:[{id:1,year:5}],scanned:3}
        GET /books?limit=2 -> {items:[{id:1,year:5},{id:2,year:6}],scanned:2}",
    );
    app.check(
        "GET /books?year=6 -> {items:[{id:2,year:6},{id:3,year:6}],scanned:3}
        GET /books?limit=1 -> {items:[{id:1,year:5}],scanned:1}",
    );
}

#[test]
fn identities_may_be_hashes_too_and_give_the_order() {
    let rows = |ids: &[usize]| {
        let row = |id: &usize| format!("{{id:{id},hash:'{}'}}", format!("{id}a7c").repeat(5));
        format!("[{}]", Vec::from_iter(ids.iter().map(row)).join(","))
    };
    let mut app = served(&format!(
        "GET /jobs -> {}\nGET /jobs?ids=3,1 -> {}\nGET /jobs?ids=2 -> {}",
        rows(&[1, 2, 3]),
        rows(&[3, 1]),
        rows(&[2])
    ));
    app.check_right(&format!("GET /jobs?ids=3,2 -> {}", rows(&[3, 2])));
    let mut app = served(&format!(
        "GET /jobs -> {}\nGET /jobs?ids=1 -> {}\nGET /jobs?ids={} -> {}",
        rows(&[1, 2, 3]),
        rows(&[1]),
        "2a7c".repeat(5),
        rows(&[2])
    ));
    app.check_right(&format!(
        "GET /jobs?ids={} -> {}",
        "3a7c".repeat(5),
        rows(&[3])
    ));
}

#[test]
fn a_filter_may_name_a_member_in_its_value_or_be_the_opposite_of_a_recorded_flag() {
    let mut app = served(
        "GET /hosts -> [{id:1,meta:{rack:'a'},owner:null},{id:2,meta:{rack:'b'},owner:'Ann'}]
        GET /hosts?meta=rack:a -> [{id:1,meta:{rack:'a'},owner:null}]
        GET /hosts?taken=true -> [{id:2,meta:{rack:'b'},owner:'Ann'}]",
    );
    app.check("GET /hosts?meta=rack:b -> [{id:2,meta:{rack:'b'},owner:'Ann'}]");
    app.check_right("GET /hosts?taken=false -> [{id:1,meta:{rack:'a'},owner:null}]");
}

#[test]
fn a_relative_time_is_never_sure() {
    let mut app = served(
        "GET /books -> [{id:1,seen:'5 minutes ago'},{id:2,seen:'an hour ago'}]
        GET /books/1 -> {id:1,seen:'5 minutes ago'}",
    );
    app.check_estimate("GET /books/2 -> {id:2,seen:'an hour ago'}");
}

#[test]
fn a_choice_of_fields_is_not_sure_where_a_recorded_one_was_not_obeyed() {
    let mut app = served(
        "GET /books -> [{id:1,title:'Dune',inPrint:true,onLoan:false}]
        GET /books?fields=title -> [{id:1,title:'Dune'}]
        GET /books?fields=title,inPrint -> [{id:1,title:'Dune'}]",
    );
    assert_eq!(app.refusal("GET /books?fields=onLoan"), "unknown-data");
}

#[test]
fn a_field_that_only_items_show_is_taken_from_the_path_of_the_list() {
    let mut app = served(
        "GET /shelves/1/books -> [{id:1,title:'Dune'},{id:2,title:'Emma'}]
        GET /shelves/2/books -> [{id:3,title:'Odes'},{id:4,title:'Ulysses'}]
        GET /shelves/1/books/1 -> {id:1,title:'Dune',shelf:1}
        GET /shelves/2/books/3 -> {id:3,title:'Odes',shelf:2}",
    );
    app.check("GET /shelves/2/books/4 -> {id:4,title:'Ulysses',shelf:2}");
}

#[test]
fn a_filter_by_known_identities_is_sure_though_the_list_was_not_seen_whole() {
    let mut app = served(
        "GET /books?limit=2 -> [{id:1,year:1965},{id:2,year:1815}]
        GET /books?id=eq.1 -> [{id:1,year:1965}]",
    );
    app.check("GET /books?id=eq.2 -> [{id:2,year:1815}]");
    assert_eq!(app.refusal("GET /books?id=eq.3"), "unknown-data");
}

#[test]
fn a_filter_that_the_total_ignores_is_not_sure() {
    let mut app = served(
        "GET /books -> {total:3,data:[{id:1,year:5},{id:2,year:6},{id:3,year:7}]}
        GET /books?min_year=7 -> {total:3,data:[{id:3,year:7}]}",
    );
    assert_eq!(app.refusal("GET /books?min_year=6"), "unknown-query");
}

#[test]
fn a_repeat_is_an_estimate_where_it_has_a_time_relative_to_the_present() {
    let call = "GET /books -> [{id:1,seen:'less than a minute ago'},{id:2,seen:'Long ago'}]";
    let (answer, is_right) = served(call).compare(call);
    assert!(is_right);
    assert_eq!(answer.header("x-afterwire-estimated"), Some("/0/seen"));
}

#[test]
fn the_id_of_an_error_is_drawn_anew_and_is_no_guess() {
    let mut app = served(
        "GET /books -> [{id:1,title:'Dune'},{id:2,title:'Emma'}]
        GET /books/1 -> {id:1,title:'Dune'}
        GET /books/8 -> 404 {id:'c1dd5460-4146-4b76-8d50-877e5896e104',detail:'Not found'}
        GET /books/9 -> 404 {id:'d25c4a63-fae5-4d4c-9b97-cce873b6eda6',detail:'Not found'}",
    );
    let answer = app.send("GET /books/7");
    assert_eq!(answer.status, 404);
    assert_eq!(answer.header("x-afterwire-estimated"), None);
}
