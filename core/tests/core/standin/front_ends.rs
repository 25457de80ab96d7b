//! What the calls of real front ends are like: one of each kind, over several protocols, with parameters that never vary.

use super::served;

/// A line that opens a book over GraphQL, and gets these fields.
fn opened(id: u32, fields: &str) -> String {
    let query = "query($id: ID) { book(id: $id) { __typename bookId title pageCount shelfMarks { __typename roomName } } }";
    format!(
        "POST /graphql {{query:'{query}',variables:{{id:'{id}'}}}} -> {{data:{{book:{{__typename:'ShopBook',bookId:'{id}',{fields}}}}}}}"
    )
}

/// A visit that lists and writes books over REST, and opens them over GraphQL.
fn books_in_two_spellings() -> String {
    let list = "[{book_id:1,title:'Dune',page_count:412,shelf_marks:[{room_name:'Hall'}]},\
        {book_id:2,title:'Emma',page_count:474,shelf_marks:[{room_name:'Attic'}]},\
        {book_id:3,title:'Odes',page_count:190}]";
    let dune = "title:'Dune',pageCount:'412',shelfMarks:[{__typename:'Mark',roomName:'Hall'}]";
    [
        format!("GET /books -> {list}"),
        opened(1, dune),
        "PATCH /books/3 {title:'Poems'} -> {book_id:3,title:'Poems',page_count:190}".to_owned(),
        opened(3, "title:'Poems',pageCount:'190',shelfMarks:[]"),
        "POST /books {title:'Solaris',page_count:204} -> 201 {book_id:4,title:'Solaris',page_count:204,shelf_marks:[]}".to_owned(),
        opened(4, "title:'Solaris',pageCount:'204',shelfMarks:[]"),
    ]
    .join("\n")
}

#[test]
fn an_entity_that_one_protocol_listed_is_opened_over_another_in_its_spelling() {
    let mut app = served(&books_in_two_spellings());
    let emma = "title:'Emma',pageCount:'474',shelfMarks:[{__typename:'Mark',roomName:'Attic'}]";
    app.check_estimate(&opened(2, emma));
    app.check_estimate(&opened(3, "title:'Odes',pageCount:'190',shelfMarks:[]"));
}

#[test]
fn a_write_over_one_protocol_shows_over_another_in_its_spelling() {
    let mut app = served(&books_in_two_spellings());
    app.send("POST /books {title:'Beloved',page_count:324}");
    app.check_estimate(&opened(4, "title:'Beloved',pageCount:'324',shelfMarks:[]"));
    app.send("PATCH /books/1 {title:'Dune II'}");
    let dune = "title:'Dune II',pageCount:'412',shelfMarks:[{__typename:'Mark',roomName:'Hall'}]";
    app.check_estimate(&opened(1, dune));
}

#[test]
fn a_recording_over_one_protocol_is_stale_after_another_write_over_the_other() {
    let dune = "title:'Dune',pageCount:'412',shelfMarks:[{__typename:'Mark',roomName:'Hall'}]";
    let mut app = served(&format!(
        "{}\n{}",
        books_in_two_spellings(),
        opened(1, dune)
    ));
    app.send("PATCH /books/1 {title:'Dune II'}");
    app.check_estimate(&opened(1, &dune.replace("Dune", "Dune II")));
}

#[test]
fn a_graphql_server_that_always_sends_errors_still_does() {
    let query = "query($id: ID) { book(id: $id) { id title } }";
    let mut app = served(&format!(
        "POST /graphql {{query:'{{ books {{ id title }} }}'}} -> {{data:{{books:[{{id:'1',title:'Dune'}},{{id:'2',title:'Emma'}}]}},errors:null}}
        POST /graphql {{query:'{query}',variables:{{id:'1'}}}} -> {{data:{{book:{{id:'1',title:'Dune'}}}},errors:null}}"
    ));
    app.check(&format!(
        "POST /graphql {{query:'{query}',variables:{{id:'2'}}}} -> {{data:{{book:{{id:'2',title:'Emma'}}}},errors:null}}"
    ));
}

#[test]
fn a_field_that_ends_in_a_slash_does_not_make_a_tree_of_its_list() {
    let mut app = served(
        "GET /users -> [{name:'ann',home:'ann/'},{name:'bob',home:'bob/'},{name:'cem',home:'cem/'}]
        GET /users/ann -> {name:'ann',home:'ann/'}",
    );
    app.check("GET /users/bob -> {name:'bob',home:'bob/'}");
}

/// A line with a GraphQL operation and its data.
fn graphql(operation: &str, data: &str) -> String {
    format!("POST /graphql {{query:'{operation}'}} -> {{data:{data}}}")
}

/// A line that moves a book to a shelf.
fn moved(book: u32, title: &str, shelf: u32) -> String {
    graphql(
        &format!(
            "mutation {{ updateBook(id: {book}, shelf_id: {shelf}) {{ id title shelf_id }} }}"
        ),
        &format!("{{updateBook:{{id:{book},title:'{title}',shelf_id:{shelf}}}}}"),
    )
}

/// A line that lists the books, which are on these shelves.
fn shelved([dune, emma]: [u32; 2]) -> String {
    graphql(
        "{ books { id title shelf_id } }",
        &format!(
            "{{books:[{{id:1,title:'Dune',shelf_id:{dune}}},{{id:2,title:'Emma',shelf_id:{emma}}}]}}"
        ),
    )
}

#[test]
fn an_update_that_names_a_parent_with_a_list_of_such_entities_is_not_to_the_parent() {
    let shelves = graphql(
        "{ shelves { id room books { id } } }",
        "{shelves:[{id:5,room:'Hall',books:[{id:1}]},{id:6,room:'Attic',books:[{id:2}]}]}",
    );
    let visit = [
        shelves,
        shelved([5, 6]),
        moved(1, "Dune", 6),
        shelved([6, 6]),
    ];
    let mut app = served(&visit.join("\n"));
    assert_eq!(app.is_right(&moved(2, "Emma", 5)), Some(true));
    assert_eq!(app.is_right(&shelved([5, 5])), Some(true));
}

#[test]
fn the_schema_that_introspection_shows_is_the_same_after_a_write() {
    let introspection = graphql(
        "{ __schema { types { name fields(includeDeprecated: true) { name } } } }",
        "{__schema:{types:[{name:'Book',fields:[{name:'id'},{name:'title'}]},{name:'Shelf',fields:[{name:'room'}]}]}}",
    );
    let visit = [introspection.clone(), shelved([5, 6]), moved(1, "Dune", 6)];
    let mut app = served(&visit.join("\n"));
    app.compare(&moved(2, "Emma", 5));
    app.check(&introspection);
    app.refusal("POST /graphql {query:'{ __schema { types { name fields(includeDeprecated: false) { name } } } }'}");
}

#[test]
fn a_csrf_token_in_the_query_leaves_an_answer_sure() {
    let mut app = served(
        "GET /books?_xsrf=k3Jd9sLq0Zp7 -> [{id:1,title:'Dune'},{id:2,title:'Emma'}]
        DELETE /books/1?_xsrf=k3Jd9sLq0Zp7 -> 204
        GET /books?_xsrf=k3Jd9sLq0Zp7 -> [{id:2,title:'Emma'}]",
    );
    app.check(
        "DELETE /books/2?_xsrf=Tq81mVx5Hc2a -> 204
        GET /books?_xsrf=Tq81mVx5Hc2a -> [{id:1,title:'Dune'}]",
    );
}

#[test]
fn a_filter_by_a_tag_that_no_entity_has_finds_none() {
    let mut app = served(
        "GET /jobs -> [{id:1,tags:[{key:'team',value:'red'}]},{id:2,tags:[{key:'team',value:'blue'}]}]
        GET /jobs?filter=tags.team%3Dred -> [{id:1,tags:[{key:'team',value:'red'}]}]",
    );
    assert_eq!(
        app.is_right("GET /jobs?filter=tags.owner%3Dred -> []"),
        Some(true)
    );
}

#[test]
fn what_goes_with_a_flag_that_no_call_set_is_a_guess() {
    let mut app = served(
        "GET /users -> [{id:1,name:'ann',admin:true,roles:['user','admin']},{id:2,name:'bob',admin:false,roles:['user']},{id:3,name:'cem',admin:false,roles:['user']},{id:4,name:'dag',admin:false,roles:['user']}]
        PATCH /users/2 {name:'bobby',admin:false} -> {id:2,name:'bobby',admin:false,roles:['user']}",
    );
    app.check_estimate(
        "PATCH /users/3 {name:'cem',admin:true} -> {id:3,name:'cem',admin:true,roles:['user','admin']}",
    );
}
