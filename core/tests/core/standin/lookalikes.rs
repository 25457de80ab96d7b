//! Visits that look a little like what a rule is for, and are not.

use super::served;

#[test]
fn the_duration_of_an_entity_is_not_that_of_the_call() {
    let mut app = served(
        "GET /runs -> [{run_id:1,result:'pass',elapsed:1.5},{run_id:2,result:'fail',elapsed:2.25},{run_id:3,result:'pass',elapsed:3.75},{run_id:4,result:'pass',elapsed:9.5}]
        GET /runs/1 -> {run_id:1,result:'pass',elapsed:1.5}
        GET /runs/2 -> {run_id:2,result:'fail',elapsed:2.25}
        GET /runs/3 -> {run_id:3,result:'pass',elapsed:3.75}",
    );
    app.check("GET /runs/4 -> {run_id:4,result:'pass',elapsed:9.5}");
}

#[test]
fn a_duration_that_the_arguments_decide_is_not_that_of_the_call() {
    let mut app = served(
        "GET /albums/1/tracks -> {items:[{id:1,title:'Rain'}],duration:1.5}
        GET /albums/2/tracks -> {items:[{id:2,title:'Snow'}],duration:2.25}
        GET /albums/3/tracks -> {items:[{id:3,title:'Hail'}],duration:3.75}",
    );
    app.check_right("GET /albums/2/tracks -> {items:[{id:2,title:'Snow'}],duration:2.25}");
}

#[test]
fn the_version_of_the_only_entity_is_not_that_of_the_application() {
    let mut app = served(
        "POST /docs {text:'one'} -> 201 {data:{id:1,version:1,text:'one',locked:false}}
        PATCH /docs/1 {text:'uno'} -> {data:{id:1,version:2,text:'uno',locked:false}}
        POST /docs/1/lock -> {data:{id:1,version:3,text:'uno',locked:true}}
        GET /docs/1 -> {data:{id:1,version:3,text:'uno',locked:true}}",
    );
    app.check(
        "POST /docs {text:'a'} -> 201 {data:{id:1,version:1,text:'a',locked:false}}
        PATCH /docs/1 {text:'eins'} -> {data:{id:1,version:2,text:'eins',locked:false}}
        POST /docs {text:'b'} -> 201 {data:{id:2,version:1,text:'b',locked:false}}",
    );
}

#[test]
fn two_lists_of_an_entity_are_no_columns() {
    let mut app = served(
        "GET /teams -> [{team_id:1,title:'Red',ids:[1,2],tags:['a','b']},{team_id:2,title:'Blue',ids:[3],tags:['x','y','z']}]
        GET /teams/1 -> {team_id:1,title:'Red',ids:[1,2],tags:['a','b']}",
    );
    app.check("GET /teams/2 -> {team_id:2,title:'Blue',ids:[3],tags:['x','y','z']}");
}

#[test]
fn a_write_beside_columns_may_be_about_something_else() {
    let mut app = served(
        "GET /games/1/scores -> {ids:[1,2],points:[5,7]}
        GET /games/2/scores -> {ids:[1,3],points:[1,2]}
        POST /games/1/invite {ids:[4,5]} -> {invited:[4,5]}",
    );
    app.check_right("POST /games/1/invite {ids:[6,7]} -> {invited:[6,7]}");
}

#[test]
fn a_get_that_is_about_deleting_only_reads() {
    let visit = "GET /books -> [{id:1,title:'Dune'},{id:2,title:'Emma'}]
        GET /books/delete_reasons -> [{id:1,label:'lost'},{id:2,label:'sold'}]
        GET /audit?action=delete -> [{id:8,what:'an old book'}]
        GET /remove-rules/4 -> {id:4,days:3}";
    let mut app = served(visit);
    app.check(visit);
    app.check(visit);
}

#[test]
fn a_length_is_sure_only_where_bytes_and_characters_agree() {
    let mut app = served(
        "GET /notes -> [{id:1,text:'abc',length:3}]
        POST /notes {text:'hello'} -> 201 {id:2,text:'hello',length:5}
        POST /notes {text:'hi'} -> 201 {id:3,text:'hi',length:2}",
    );
    app.check("POST /notes {text:'four'} -> 201 {id:2,text:'four',length:4}");
    app.check_estimate("POST /notes {text:'é'} -> 201 {id:3,text:'é',length:2}");
}

#[test]
fn the_name_of_a_file_is_sure_unless_it_is_escaped() {
    let mut app = served(
        "GET /files -> [{id:1,url:'http://x.test/a.png',name:'a.png'}]
        POST /files {url:'http://x.test/cat.png'} -> 201 {id:2,url:'http://x.test/cat.png',name:'cat.png'}",
    );
    app.check("POST /files {url:'http://x.test/Q&A.png'} -> 201 {id:2,url:'http://x.test/Q&A.png',name:'Q&A.png'}");
    app.check_estimate("POST /files {url:'http://x.test/a%20b'} -> 201 {id:3,url:'http://x.test/a%20b',name:'a%20b'}");
}
