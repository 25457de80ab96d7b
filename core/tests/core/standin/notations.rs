//! Data that is written down in another way than as objects with one identity.

use super::served;

#[test]
fn a_list_of_one_array_for_each_field_is_filtered_and_written() {
    let mut app = served(
        "POST /sheets/1/get {} -> {ids:['ash','elm','oak'],heights:[9,12,30]}
        POST /sheets/1/get {ids:['elm']} -> {ids:['elm'],heights:[12]}
        POST /sheets/1/add {ids:['yew'],heights:[40]} -> {}
        POST /sheets/1/get {} -> {ids:['ash','elm','oak','yew'],heights:[9,12,30,40]}",
    );
    app.check(
        "POST /sheets/1/get {ids:['oak']} -> {ids:['oak'],heights:[30]}
        POST /sheets/1/get {ids:['fir']} -> {ids:[],heights:[]}
        POST /sheets/1/add {ids:['fir','box'],heights:[50,2]} -> {}
        POST /sheets/1/get {ids:['fir']} -> {ids:['fir'],heights:[50]}",
    );
}

#[test]
fn rows_with_a_key_of_two_members_are_entities() {
    let mut app = served(
        "GET /loans -> [{book_id:1,reader_id:1,days:3},{book_id:1,reader_id:2,days:3},{book_id:2,reader_id:1,days:5}]
        GET /loans?book_id=eq.2 -> [{book_id:2,reader_id:1,days:5}]
        DELETE /loans?book_id=eq.2&reader_id=eq.1 -> 204
        GET /loans -> [{book_id:1,reader_id:1,days:3},{book_id:1,reader_id:2,days:3}]",
    );
    app.check_right(
        "DELETE /loans?book_id=eq.1&reader_id=eq.1 -> 204
        GET /loans?book_id=eq.1 -> [{book_id:1,reader_id:2,days:3}]",
    );
}

#[test]
fn a_revision_in_every_answer_counts_the_writes_that_raise_it() {
    let mut app = served(
        "GET /notes -> {meta:{revision:7},data:[{id:1,text:'one'}]}
        POST /notes {text:'two'} -> 201 {meta:{revision:8},data:{id:2,text:'two'}}
        GET /notes -> {meta:{revision:8},data:[{id:1,text:'one'},{id:2,text:'two'}]}
        DELETE /notes/2 -> {meta:{revision:9}}
        GET /notes -> {meta:{revision:9},data:[{id:1,text:'one'}]}",
    );
    app.check(
        "DELETE /notes/1 -> {meta:{revision:8}}
        GET /notes -> {meta:{revision:8},data:[]}",
    );
}

#[test]
fn a_range_of_keys_in_base64_is_compared_by_what_they_stand_for() {
    // The keys are `a/1`, `a/~`, `b/1` and `b/2`. In base64 the second sorts before the first.
    let mut app = served(
        "POST /kv/range {key:'YS8=',range_end:'Yy8='} -> {kvs:[{key:'YS8x',n:1},{key:'YS9+',n:2},{key:'Yi8x',n:3},{key:'Yi8y',n:4}],count:4}
        POST /kv/range {key:'Yi8x'} -> {kvs:[{key:'Yi8x',n:3}],count:1}
        POST /kv/range {key:'Yi8=',range_end:'YjA='} -> {kvs:[{key:'Yi8x',n:3},{key:'Yi8y',n:4}],count:2}
        POST /kv/range {key:'YS8=',range_end:'Yy8=',count_only:true} -> {count:4}",
    );
    app.check_right(
        "POST /kv/range {key:'YS8=',range_end:'YTA='} -> {kvs:[{key:'YS8x',n:1},{key:'YS9+',n:2}],count:2}
        POST /kv/range {key:'Yi8y'} -> {kvs:[{key:'Yi8y',n:4}],count:1}
        POST /kv/range {key:'Yi8=',range_end:'YjA=',count_only:true} -> {count:2}",
    );
}

/// Files under a path of any depth. A folder shows its files without their content.
fn files(lines: &str) -> String {
    let file = |found: &regex::Captures<'_>| {
        let name = &found[1];
        let mime = if name.ends_with("md") {
            "text/markdown"
        } else {
            "text/csv"
        };
        let text = &found[3];
        let content = if &found[2] == "=" {
            format!("'{text}'")
        } else {
            "null".to_owned()
        };
        format!(
            "{{name:'{name}',path:'docs/{name}',mime:'{mime}',size:{},content:{content}}}",
            text.len()
        )
    };
    let short = regex::Regex::new(r"<([\w.]+)([=~])(\w+)>").unwrap();
    short.replace_all(lines, file).into_owned()
}

#[test]
fn a_file_has_its_name_type_and_size_from_its_path_and_content() {
    let mut app = served(&files(
        "GET /files/docs/a.md -> <a.md=one>
        GET /files/docs/a.md?content=0 -> <a.md~one>
        GET /files/docs/b.md -> <b.md=three>
        GET /files/docs/c.csv -> <c.csv=four>
        GET /files/docs/d.csv -> <d.csv=eleven>
        PUT /files/docs/e.csv {content:'thirteen'} -> 201 <e.csv~thirteen>
        GET /files/docs/e.csv -> <e.csv=thirteen>",
    ));
    app.check_right(&files(
        "PUT /files/docs/f.md {content:'seventeen'} -> 201 <f.md~seventeen>
        GET /files/docs/f.md -> <f.md=seventeen>",
    ));
}

#[test]
fn a_collection_under_a_key_with_slashes_is_no_part_of_the_key() {
    let mut app = served(&files(
        "GET /files/docs/a.md -> <a.md=one>
        GET /files/docs/a.md/versions -> [{id:1,by:'Ann'}]
        GET /files/docs/b.md -> <b.md=three>
        GET /files/docs/b.md/versions -> []
        POST /files/docs/b.md/versions {by:'Bea'} -> 201 {id:2,by:'Bea'}
        GET /files/docs/b.md/versions -> [{id:2,by:'Bea'}]",
    ));
    app.check_right(
        "POST /files/docs/a.md/versions {by:'Cid'} -> 201 {id:2,by:'Cid'}
        GET /files/docs/a.md/versions -> [{id:1,by:'Ann'},{id:2,by:'Cid'}]",
    );
}

#[test]
fn a_folder_lists_the_keys_that_other_reads_showed_and_a_bare_404_is_learned() {
    let mut app = served(
        "GET /kv/?keys -> ['a/','b/']
        GET /kv/?keys -> ['a/','b/']
        GET /kv/a/?keys -> ['a/one']
        GET /kv/a/one -> {key:'a/one',n:1}
        GET /kv/b/two -> {key:'b/two',n:2}
        GET /kv/a/none -> 404",
    );
    app.check_estimate("GET /kv/b/?keys -> ['b/two']\nGET /kv/b/gone -> 404");
}

#[test]
fn a_new_name_takes_its_place_in_a_list_that_is_nearly_sorted() {
    let mut app = served(
        "GET /rules -> {keys:['ash','box','elm','fir','oak','yew','all']}
        GET /rules/ash -> {name:'ash',text:'first'}
        GET /rules/box -> {name:'box',text:'second'}
        PUT /rules/ivy {text:'third'} -> 204",
    );
    app.check("PUT /rules/gum {text:'fourth'} -> 204");
    app.check_estimate("GET /rules -> {keys:['ash','box','elm','fir','gum','oak','yew','all']}");
}

#[test]
fn how_long_the_server_took_makes_no_answer_an_estimate() {
    let mut app = served(
        "GET /points -> {result:[{id:1,x:4},{id:2,x:5}],time:0.031}
        GET /points/1 -> {result:{id:1,x:4},time:0.012}
        GET /points/1 -> {result:{id:1,x:4},time:0.027}",
    );
    app.check("GET /points/2 -> {result:{id:2,x:5},time:0.031}");
}

#[test]
fn a_duration_of_any_name_is_that_of_the_call_if_it_changes_alone() {
    let mut app = served(
        "GET /points -> {result:[{id:1,x:4},{id:2,x:5}],duration:0.031}
        GET /points/1 -> {result:{id:1,x:4},duration:0.012}
        GET /points/1 -> {result:{id:1,x:4},duration:0.027}",
    );
    app.check("GET /points/2 -> {result:{id:2,x:5},duration:0.031}");
}
