//! What the extended rules learn, shown by answers to calls that were never recorded.

use super::{parsed, served};

const BOOKS: [&str; 5] = [
    "{id:1,title:'Dune',genre:'sf',year:1965}",
    "{id:2,title:'Emma',genre:'novel',year:1815}",
    "{id:3,title:'Solaris',genre:'sf',year:1961}",
    "{id:4,title:'Odes',genre:'poems',year:1819}",
    "{id:5,title:'Beloved',genre:'novel',year:1987}",
];

/// Puts the list of those books in the place of each `<1 2>`.
fn books(lines: &str) -> String {
    let listed = |found: &regex::Captures<'_>| {
        Vec::from_iter(
            found[1]
                .split_whitespace()
                .map(|id| BOOKS[id.parse::<usize>().unwrap() - 1]),
        )
        .join(",")
    };
    regex::Regex::new(r"<([\d ]*)>")
        .unwrap()
        .replace_all(lines, |found: &regex::Captures<'_>| {
            format!("[{}]", listed(found))
        })
        .into_owned()
}

#[test]
fn filters_and_sorts_are_read_in_their_common_spellings() {
    for (recorded, unseen) in [
        ("year_gte=1961 -> <1 3 5>", "year_gte=1965 -> <1 5>"),
        ("min_year=1961 -> <1 3 5>", "min_year=1966 -> <5>"),
        (
            "filter[year][$lt]=1900 -> <2 4>",
            "filter[year][$lt]=1819 -> <2>",
        ),
        (
            r#"where={"year":{">":1965}} -> <5>"#,
            r#"where={"year":{">":1961}} -> <1 5>"#,
        ),
        (
            r#"q=[{"name":"year","op":"ge","val":1965}] -> <1 5>"#,
            r#"q=[{"name":"year","op":"ge","val":1987}] -> <5>"#,
        ),
        ("year=gte.1961 -> <1 3 5>", "year=lt.1819 -> <2>"),
        (
            "genre__in=sf,poems -> <1 3 4>",
            "genre__in=novel,poems -> <2 4 5>",
        ),
        ("not_genre=sf -> <2 4 5>", "not_genre=novel -> <1 3 4>"),
        ("title_like=OL -> <3>", "title_like=de -> <4>"),
        (
            "filter=genre='sf'%26%26year>1961 -> <1>",
            "filter=genre='poems'||year>=1987 -> <4 5>",
        ),
        ("where=year__gte:1965 -> <1 5>", "where=genre:poems -> <4>"),
        (
            "sort=genre,-year -> <5 2 4 1 3>",
            "sort=-genre,title -> <1 3 4 5 2>",
        ),
        (
            "$sort[year]=-1 -> <5 1 3 4 2>",
            "$sort[year]=1 -> <2 4 3 1 5>",
        ),
        ("_start=1&_end=3 -> <2 3>", "_start=2&_end=5 -> <3 4 5>"),
    ] {
        served(&books(&format!(
            "GET /books -> <1 2 3 4 5>\nGET /books?{recorded}"
        )))
        .check(&books(&format!("GET /books?{unseen}")));
    }
}

#[test]
fn fields_are_selected() {
    for (recorded, unseen) in [
        ("fields=title", "fields=year"),
        ("show=title", "show=year"),
        ("fields[title]=true", "fields[year]=true"),
    ] {
        let mut app = served(&books(&format!(
            "GET /books -> <1 2>\nGET /books?limit=1 -> <1>\nGET /books?{recorded} -> [{{title:'Dune'}},{{title:'Emma'}}]"
        )));
        app.check(&format!(
            "GET /books?{unseen} -> [{{year:1965}},{{year:1815}}]"
        ));
    }
}

#[test]
fn a_parameter_that_was_never_recorded_is_refused_with_the_nearest_recording() {
    let mut app = served(&books(
        "GET /books -> <1 2>\nGET /books?genre=sf&key=secret -> <1>",
    ));
    let error =
        parsed(&app.send_without_estimates("GET /books?genre=sf&color=red"))["error"].take();
    crate::state::notation::assert_has(
        &error,
        "{reason:'unknown-query', nearest:{ordinal:1, method:'GET', path:'/books'}}",
    );
    assert!(
        error["message"].as_str().unwrap().contains("`color`")
            && !error.to_string().contains("secret")
    );
}

#[test]
fn a_default_filter_order_and_page_size_hold_for_other_queries() {
    let mut app = served(
        "GET /issues?state=all&limit=9 -> [{id:4,state:'open',n:1},{id:3,state:'closed',n:1},{id:2,state:'open',n:1},{id:1,state:'open',n:1}]
         GET /issues -> [{id:4,state:'open',n:1},{id:2,state:'open',n:1}]
         GET /issues?limit=8 -> [{id:4,state:'open',n:1},{id:2,state:'open',n:1},{id:1,state:'open',n:1}]
         GET /issues?state=closed -> [{id:3,state:'closed',n:1}]
         POST /issues {n:2} -> 201 {id:5,state:'open',n:2}
         GET /issues -> [{id:5,state:'open',n:2},{id:4,state:'open',n:1}]",
    );
    app.check("POST /issues {n:7} -> 201 {id:5,state:'open',n:7}");
    app.check(
        "GET /issues?limit=3 -> [{id:5,state:'open',n:7},{id:4,state:'open',n:1},{id:2,state:'open',n:1}]",
    );
}

#[test]
fn totals_and_links_follow_the_page_in_bodies_and_headers() {
    let mut app = served(&books(
        "GET /books?page=1&size=2 -> {count:5,next:'https://shop.example/books?page=2&size=2',previous:null,results:<1 2>}
         GET /books?page=2&size=2 -> {count:5,next:'https://shop.example/books?page=3&size=2',previous:'https://shop.example/books?page=1&size=2',results:<3 4>}
         GET /books?page=3&size=2 -> {count:5,next:null,previous:'https://shop.example/books?page=2&size=2',results:<5>}",
    ));
    app.check(&books("GET /books?page=2&size=3 -> {count:5,next:null,previous:'http://localhost:8080/books?page=1&size=3',results:<4 5>}"));

    let mut app = served(&books(
        r#"GET /books?offset=0&limit=3 -> <1 2 3> | X-Total-Count: 5 | Link: </books?offset=3&limit=3>; rel="next"
           GET /books?offset=3&limit=3 -> <4 5> | X-Total-Count: 5"#,
    ));
    app.check(&books(r#"GET /books?offset=1&limit=2 -> <2 3> | X-Total-Count: 5 | Link: </books?offset=3&limit=2>; rel="next""#));
}

#[test]
fn a_list_may_have_an_envelope_only_when_it_is_paged() {
    let mut app = served(&books(
        "GET /books -> <1 2 3 4 5>
         GET /books?genre=sf -> <1 3>
         GET /books?_page=1&_per_page=2 -> {items:5,data:<1 2>}
         GET /books?_page=2&_per_page=3 -> {items:5,data:<4 5>}",
    ));
    app.check(&books("GET /books?genre=novel -> <2 5>"));
    app.check(&books(
        "GET /books?genre=novel&_page=2&_per_page=1 -> {items:2,data:<5>}",
    ));
    assert_eq!(app.tools().as_array().unwrap().len(), 1);
}

#[test]
fn what_a_list_may_not_have_shown_is_not_answered() {
    let mut app = served(&books(
        "GET /books?limit=2 -> {total:5,data:<1 2>}\nGET /books/1 -> {id:1,title:'Dune',genre:'sf',year:1965}\nGET /books/9 -> 404 {}",
    ));
    assert_eq!(
        [
            app.refusal("GET /books?limit=3"),
            app.refusal("GET /books/3")
        ],
        ["unknown-data"; 2]
    );
}

#[test]
fn a_sibling_takes_over_the_roles_and_the_answer_for_what_is_missing() {
    let mut app = served(&books(
        "GET /books -> <1 2 3>
         GET /books?ordering=year -> <2 3 1>
         GET /books?year__gte=1965 -> <1>
         GET /books/1 -> {id:1,title:'Dune',genre:'sf',year:1965}
         GET /books/99 -> 404 {detail:'No Book has the id 99.'}
         GET /authors -> [{id:1,born:1920},{id:2,born:1775}]
         GET /authors/1 -> {id:1,born:1920}",
    ));
    app.check(
        "GET /authors?ordering=born -> [{id:2,born:1775},{id:1,born:1920}]
         GET /authors/7 -> 404 {detail:'No Author has the id 7.'}",
    );
    // An application chooses for each field whether it can be filtered by.
    app.check_estimate("GET /authors?born__gte=1900 -> [{id:1,born:1920}]");
}

#[test]
fn wrappers_epoch_clocks_and_tombstones_are_learned() {
    let mut app = served(
        "GET /notes -> {data:[{id:'n1',text:'a',at:1700000000000}]}
         GET /notes/n1 -> {data:{id:'n1',text:'a',at:1700000000000}}
         PATCH /notes/n1 {data:{text:'b'}} -> {data:{id:'n1',text:'b',at:1767603620001}}
         GET /notes/n1 -> {data:{id:'n1',text:'b',at:1767603620001}}
         DELETE /notes/n1 -> {data:{id:'n1',deleted:true}}
         GET /notes/n1 -> 404 Not Found",
    );
    app.check(
        "PATCH /notes/n1 {data:{text:'c'}} -> {data:{id:'n1',text:'c',at:1767603651000}}
         PATCH /notes/n1 {data:{text:'d'}} -> {data:{id:'n1',text:'d',at:1767603652000}}
         DELETE /notes/n1 -> {data:{id:'n1',deleted:true}}
         GET /notes/n1 -> 404 Not Found
         DELETE /notes/n1 -> 404 Not Found",
    );
}

#[test]
fn a_create_with_an_empty_answer_is_learned_from_its_location() {
    let mut app = served(
        "GET /books -> [{id:1,title:'A',uri:'/books/1'}]
         POST /books {title:'B'} -> 201 | Location: /books/2
         GET /books/2 -> {id:2,title:'B',uri:'/books/2'}",
    );
    app.check("POST /books {title:'C'} -> 201 | Location: /books/2\nPOST /books {title:'D'} -> 201 | Location: /books/3");
    app.check("GET /books/3 -> {id:3,title:'D',uri:'/books/3'}");
}

#[test]
fn children_are_counted_by_their_parent_whose_address_is_not_its_id() {
    let mut app = served(
        "GET /issues -> [{id:70,number:1,comments:1,at:'2020-01-01T00:00:00Z'},{id:80,number:2,comments:0,at:'2020-01-01T00:00:00Z'}]
         GET /issues/1 -> {id:70,number:1,comments:1,at:'2020-01-01T00:00:00Z'}
         GET /issues/1/comments -> [{id:5,text:'a'}]
         GET /issues/2/comments -> []
         POST /issues/1/comments {text:'b'} -> 201 {id:6,text:'b'}
         GET /issues/1/comments -> [{id:5,text:'a'},{id:6,text:'b'}]
         GET /issues/1 -> {id:70,number:1,comments:2,at:'@4Z'}
         DELETE /comments/6 -> 204
         GET /issues/1/comments -> [{id:5,text:'a'}]",
    );
    app.check(
        "POST /issues/2/comments {text:'c'} -> 201 {id:6,text:'c'}
         GET /issues/2 -> {id:80,number:2,comments:1,at:'2026-01-05T09:01:21Z'}
         DELETE /comments/5 -> 204",
    );
    // No issue was read after a delete, so its `at` is a guess.
    app.check_estimate("GET /issues/1 -> {id:70,number:1,comments:0,at:'2026-01-05T09:01:22Z'}");
    app.refusal("POST /issues/3/comments {text:'d'}");
}

#[test]
fn references_are_looked_up_and_follow_their_source() {
    let mut app = served(
        "GET /authors -> [{id:1,name:'Ann'},{id:2,name:'Bo'}]
         GET /tags -> [{id:1,name:'new'},{id:2,name:'old'}]
         GET /books -> []
         POST /books {author:1,tags:[2]} -> 201 {id:1,author:1,author_name:'Ann',tags:[{id:2,name:'old'}]}
         GET /books -> [{id:1,author:1,author_name:'Ann',tags:[{id:2,name:'old'}]}]
         PATCH /authors/2 {name:'Bob'} -> {id:2,name:'Bob'}
         GET /authors -> [{id:1,name:'Ann'},{id:2,name:'Bob'}]
         PATCH /tags/1 {name:'fresh'} -> {id:1,name:'fresh'}
         DELETE /tags/1 -> 204
         GET /tags -> [{id:2,name:'old'}]",
    );
    app.check(
        "POST /books {author:2,tags:[1,2]} -> 201 {id:1,author:2,author_name:'Bo',tags:[{id:1,name:'new'},{id:2,name:'old'}]}
         PATCH /authors/2 {name:'Bea'} -> {id:2,name:'Bea'}
         PATCH /tags/2 {name:'used'} -> {id:2,name:'used'}
         GET /books -> [{id:1,author:2,author_name:'Bea',tags:[{id:1,name:'new'},{id:2,name:'used'}]}]
         DELETE /tags/2 -> 204",
    );
    assert_eq!(app.refusal("GET /books"), "stale");
}

#[test]
fn a_choice_decides_on_another_field_as_the_held_entities_show() {
    let mut app = served(
        "GET /tasks -> [{id:1,state:'open',closed:null},{id:2,state:'open',closed:null}]
         PATCH /tasks/1 {state:'closed'} -> {id:1,state:'closed',closed:'@1Z'}
         GET /tasks/1 -> {id:1,state:'closed',closed:'@1Z'}",
    );
    app.check("PATCH /tasks/2 {state:'closed'} -> {id:2,state:'closed',closed:'2026-01-05T09:00:21Z'}\nPATCH /tasks/2 {state:'open'} -> {id:2,state:'open',closed:null}");
    assert_eq!(
        app.refusal("PATCH /tasks/2 {state:'parked'}"),
        "unknown-body"
    );
}

#[test]
fn an_application_without_a_schema_stores_whatever_it_is_sent() {
    let calls = |left_out: &str| {
        format!(
            "GET /posts -> []
             POST /posts {{a:1,b:2}} -> 201 {{id:1,a:1,b:2}}
             POST /posts {{a:3}} -> 201 {{id:2,a:3{left_out}}}
             PUT /posts/1 {{a:4,b:5}} -> {{id:1,a:4,b:5}}
             GET /posts -> [{{id:1,a:4,b:5}},{{id:2,a:3{left_out}}}]"
        )
    };
    served(&calls(""))
        .check("POST /posts {c:[1]} -> 201 {id:1,c:[1]}\nPUT /posts/1 {d:true} -> {id:1,d:true}");
    let mut app = served(&calls(",b:null"));
    assert_eq!(
        [
            app.refusal("POST /posts {a:1,c:1}"),
            app.refusal("POST /posts {a:'one'}"),
            app.refusal("POST /posts {b:1}")
        ],
        ["unknown-body"; 3]
    );
}

#[test]
fn the_members_of_a_section_are_written_one_by_one() {
    let mut app = served(
        "GET /books -> {data:[{id:'1',attributes:{name:'A',year:1},links:{self:'/books/1'}}]}
         POST /books {data:{attributes:{name:'B'}}} -> 201 {data:{id:'2',attributes:{name:'B',year:0},links:{self:'/books/2'}}}
         PATCH /books/2 {data:{attributes:{year:5}}} -> 204
         GET /books/2 -> {data:{id:'2',attributes:{name:'B',year:5},links:{self:'/books/2'}}}",
    );
    app.check(
        "POST /books {data:{attributes:{name:'C'}}} -> 201 {data:{id:'2',attributes:{name:'C',year:0},links:{self:'/books/2'}}}
         POST /books {data:{attributes:{name:'D'}}} -> 201 {data:{id:'3',attributes:{name:'D',year:0},links:{self:'/books/3'}}}
         PATCH /books/1 {data:{attributes:{name:'E'}}} -> 204
         GET /books/1 -> {data:{id:'1',attributes:{name:'E',year:1},links:{self:'/books/1'}}}",
    );
}

#[test]
fn an_item_gets_what_only_items_have_inside_an_object() {
    let mut app = served(
        "GET /books -> [{id:1,links:{n:1}},{id:2,links:{n:2}},{id:3,links:{n:3}}]
         GET /books/1 -> {id:1,links:{n:1,up:'/books'}}
         GET /books/2 -> {id:2,links:{n:2,up:'/books'}}",
    );
    app.check("GET /books/3 -> {id:3,links:{n:3,up:'/books'}}");
}

#[test]
fn a_value_is_converted_as_it_was_and_text_that_no_rule_makes_is_not_guessed() {
    let mut app = served(
        "GET /tags -> []
         POST /tags {color:'#fff',price:2,text:'some *text*'} -> 201 {id:1,color:'fff',price:'2.00',text:'some *text*',html:'<p>some *text*</p>'}
         GET /tags -> [{id:1,color:'fff',price:'2.00',text:'some *text*',html:'<p>some *text*</p>'}]",
    );
    // One tag does not show how `html` comes from `text`, only what that one text gives.
    app.check_estimate("POST /tags {color:'#000',price:1.5,text:'some *text*'} -> 201 {id:1,color:'000',price:'1.50',text:'some *text*',html:'<p>some *text*</p>'}");
    assert_eq!(
        app.refusal("POST /tags {color:'#000',price:1,text:'other'}"),
        "unknown-body"
    );
}

#[test]
fn what_a_write_changed_without_a_rule_is_refused_from_then_on() {
    let mut app = served(
        "GET /summary -> {weight:17}
         GET /books -> [{id:1,a:0}]
         POST /books {a:1} -> 201 {id:2,a:1}
         GET /books -> [{id:1,a:0},{id:2,a:1}]
         GET /summary -> {weight:52}",
    );
    app.check(
        "GET /summary -> {weight:17}\nPOST /books {a:1} -> 201 {id:2,a:1}\nPOST /books {a:2} -> 201 {id:3,a:2}",
    );
    assert_eq!(app.refusal("GET /summary"), "stale");
}

#[test]
fn collections_under_one_template_are_different_types_if_their_fields_are() {
    let mut app = served(
        "GET /collections/books/records -> [{id:1,collection:'books',title:'A',year:1}]
         GET /collections/authors/records -> [{id:1,collection:'authors',name:'N',born:1}]
         POST /collections/books/records {title:'B'} -> {id:2,collection:'books',title:'B',year:0}
         POST /collections/authors/records {name:'M'} -> {id:2,collection:'authors',name:'M',born:0}
         GET /collections/books/records -> [{id:1,collection:'books',title:'A',year:1},{id:2,collection:'books',title:'B',year:0}]",
    );
    app.check("POST /collections/authors/records {name:'O'} -> {id:2,collection:'authors',name:'O',born:0}");
    app.refusal("POST /collections/authors/records {title:'C'}");
}

#[test]
fn a_put_may_create_and_a_member_or_the_identity_may_be_wrapped() {
    let post = |id: u8, title: &str| {
        format!("{{id:{id},title:{{html:'<b>{title}</b>'}},links:[{{href:'/posts/{id}'}}]}}")
    };
    let mut app = served(&format!(
        "GET /posts -> []\nPUT /posts {{title:'One'}} -> 201 {0}\nGET /posts/1 -> {0}",
        post(1, "One")
    ));
    app.check(&format!(
        "PUT /posts {{title:'Two'}} -> 201 {}\nPUT /posts {{title:'Six'}} -> 201 {}",
        post(1, "Two"),
        post(2, "Six")
    ));
}

#[test]
fn a_status_may_say_that_a_page_is_partial_or_conceal_that_an_item_is_missing() {
    let mut app = served(&books(
        "GET /books -> <1 2 3> | Content-Range: 0-2/3
         GET /books?limit=2 -> 206 <1 2> | Content-Range: 0-1/3
         GET /books/1 -> {id:1,title:'Dune',genre:'sf',year:1965}
         GET /books/9 -> 403 {}",
    ));
    app.check(&books("GET /books?limit=1 -> 206 <1> | Content-Range: 0-0/3\nGET /books?limit=7 -> <1 2 3>\nGET /books/8 -> 403 {}"));
}

#[test]
fn a_fault_in_a_body_has_its_pointer_and_a_number_is_compared_with_numbers_only() {
    let mut app = served(
        "GET /books -> [{id:1,year:1},{id:2,year:5}]
         GET /books?year_gte=3 -> [{id:2,year:5}]
         POST /books {book:{year:2}} -> 201 {id:3,year:2}
         GET /books/3 -> {id:3,year:2}",
    );
    for (sent, status, pointer) in [
        ("[]", 400, "/book"),
        ("{book:7}", 400, "/book"),
        ("{book:{year:'x'}}", 501, "/book/year"),
    ] {
        let answer = app.send_without_estimates(&format!("POST /books {sent}"));
        assert_eq!(
            (answer.status, &parsed(&answer)["error"]["pointer"]),
            (status, &pointer.into()),
            "{sent}"
        );
    }
    assert_eq!(app.refusal("GET /books?year_gte=abc"), "unknown-query");
}

#[test]
fn a_value_that_may_mean_something_else_or_be_turned_down_is_not_sure() {
    let mut app = served(&books(
        "GET /books -> <1 2 3 4 5>
         GET /books?title_like=OL -> <3>
         GET /books?title_like=de -> <4>
         GET /books?limit=2 -> <1 2>
         PATCH /books/1 {year:1966} -> {id:1,title:'Dune',genre:'sf',year:1966}
         PATCH /books/2 {year:1816} -> {id:2,title:'Emma',genre:'novel',year:1816}",
    ));
    for query in [
        "title_like=^Du",
        "title_like=Dune|Emma",
        "title_like=Dune%20OR%20Emma",
        "limit=-1",
    ] {
        assert_eq!(
            app.refusal(&format!("GET /books?{query}")),
            "unknown-query",
            "{query}"
        );
    }
    for year in ["1.5", "-999"] {
        assert_eq!(
            app.refusal(&format!("PATCH /books/3 {{year:{year}}}")),
            "unknown-body"
        );
    }
    app.check("PATCH /books/3 {year:1962} -> {id:3,title:'Solaris',genre:'sf',year:1962}");
}

#[test]
fn a_write_that_was_turned_down_for_one_entity_is_an_estimate_for_the_others() {
    let mut app = served(
        "GET /tasks -> [{id:1,state:'open'},{id:2,state:'done'},{id:3,state:'open'}]
         DELETE /tasks/1 -> 204
         DELETE /tasks/2 -> 409 {error:'it is done'}
         GET /tasks -> [{id:2,state:'done'},{id:3,state:'open'}]",
    );
    app.check_estimate("DELETE /tasks/3 -> 204");
}

#[test]
fn the_records_of_two_tables_are_not_mixed() {
    let mut app = served(
        "GET /collections/books/records -> [{id:1,collection:'books',title:'A'}]
         GET /collections/authors/records -> [{id:1,collection:'authors',name:'N'}]
         PATCH /collections/books/records/1 {title:'B'} -> {id:1,collection:'books',title:'B'}",
    );
    app.check(
        "PATCH /collections/books/records/1 {title:'C'} -> {id:1,collection:'books',title:'C'}
         GET /collections/authors/records -> [{id:1,collection:'authors',name:'N'}]",
    );
}

#[test]
fn a_query_in_rison_is_read_as_its_parameters() {
    let mut app = served(&books(
        "GET /books?q=(page:0,page_size:9) -> <1 2 3 4 5>
         GET /books?q=(page:1,page_size:2) -> <3 4>
         GET /books?q=(filters:!((col:genre,opr:eq,value:sf)),page:0,page_size:9) -> <1 3>",
    ));
    app.check(&books(
        "GET /books?q=(filters:!((col:genre,opr:eq,value:novel)),page:1,page_size:1) -> <5>",
    ));

    let whole = "(filters:!((col:genre,opr:eq,value:'it!'s')),page:0,page_size:9)";
    let cut = (1..whole.len()).map(|end| whole[..end].to_owned());
    for malformed in cut.chain(["(a:".repeat(2000)]) {
        assert_eq!(
            app.refusal(&format!("GET /books?q={malformed}")),
            "unknown-query",
            "{malformed}"
        );
    }
}
