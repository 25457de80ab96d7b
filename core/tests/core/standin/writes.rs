//! Writes that are never read back, that change more than one entity, or whose names mislead.

use super::served;

#[test]
fn entities_that_are_sent_inside_another_are_made_with_it() {
    let mut app = served(
        "GET /lines -> [{id:'l-1',item:'pen',n:1,order_id:1}]
        GET /orders/1 -> {id:1,who:'Ann',lines:[{id:'l-1',item:'pen',n:1,order_id:1}]}
        POST /orders {who:'Bea',lines:[{id:'l-2',item:'ink',n:2}]} -> 201 {id:2,who:'Bea',lines:[{id:'l-2',item:'ink',n:2,order_id:2}]}",
    );
    app.check_estimate(
        "POST /orders {who:'Cid',lines:[{id:'l-7',item:'nib',n:5}]} -> 201 {id:2,who:'Cid',lines:[{id:'l-7',item:'nib',n:5,order_id:2}]}
        GET /lines -> [{id:'l-1',item:'pen',n:1,order_id:1},{id:'l-7',item:'nib',n:5,order_id:2}]",
    );
}

#[test]
fn an_object_that_each_create_makes_anew_is_a_part_of_its_entity() {
    let mut app = served(
        "GET /jobs -> [{id:1,state:{id:11,step:'done'}}]
        POST /jobs {state:{step:'queued'}} -> 201 {id:2,state:{id:12,step:'queued'}}
        POST /jobs {state:{step:'paused'}} -> 201 {id:3,state:{id:13,step:'paused'}}",
    );
    app.check("POST /jobs {state:{step:'held'}} -> 201 {id:2,state:{id:12,step:'held'}}");
}

#[test]
fn a_put_under_a_new_name_creates_though_it_was_never_read_back() {
    let mut app = served(
        "GET /secrets/11 -> {data:{text:'first'},meta:{version:4,locked:false}}
        GET /secrets/12 -> {data:{text:'second'},meta:{version:2,locked:false}}
        GET /secrets/13 -> 404 {}
        POST /secrets/13 {data:{text:'third'}} -> {result:{version:1,locked:false}}
        POST /secrets/11 {data:{text:'fourth'}} -> {result:{version:5,locked:false}}",
    );
    app.check_right(
        "POST /secrets/14 {data:{text:'fifth'}} -> {result:{version:1,locked:false}}
        GET /secrets/14 -> {data:{text:'fifth'},meta:{version:1,locked:false}}",
    );
}

#[test]
fn a_field_may_be_one_parameter_of_a_url_that_was_sent() {
    let mut app = served(
        "GET /loads -> [{id:1,name:'old.zip'}]
        POST /loads {url:'load:?file=map.zip&v=1'} -> 201 {id:2,name:'map.zip'}",
    );
    app.check("POST /loads {url:'load:?v=2&file=song.ogg'} -> 201 {id:2,name:'song.ogg'}");
}

#[test]
fn an_object_that_an_update_sends_in_part_keeps_the_rest() {
    let mut app = served(
        "GET /books -> [{id:1,meta:{city:'Graz',year:1}},{id:2,meta:{city:'Leeds',year:2}}]
        GET /books/1 -> {id:1,meta:{city:'Graz',year:1}}
        PATCH /books/1 {meta:{year:30}} -> 204",
    );
    app.send("PATCH /books/2 {meta:{year:40}}");
    app.check_estimate("GET /books/2 -> {id:2,meta:{city:'Leeds',year:40}}");
}

#[test]
fn a_slug_that_callers_choose_does_not_follow_the_title() {
    let mut app = served(
        "GET /pages -> [{id:1,title:'Old Mill',slug:'old-mill'},{id:2,title:'Low Tide',slug:'low-tide'}]
        GET /pages/1 -> {id:1,title:'Old Mill',slug:'old-mill'}
        POST /pages {title:'Salt Road',slug:'salt-road'} -> 201 {id:3}
        PATCH /pages/1 {title:'New Mill'} -> 204",
    );
    app.send("PATCH /pages/2 {title:'High Tide'}");
    app.check_right("GET /pages/2 -> {id:2,title:'High Tide',slug:'low-tide'}");
}

#[test]
fn a_write_under_one_entity_may_be_to_those_that_its_body_names() {
    let mut app = served(
        "GET /boards/main -> {name:'main',color:'red'}
        GET /boards/main/cards -> [{id:1,text:'one'},{id:2,text:'two'},{id:3,text:'six'}]
        POST /boards/main/cards/delete {cards:[1]} -> {ok:true}
        GET /boards/main/cards -> [{id:2,text:'two'},{id:3,text:'six'}]",
    );
    app.check(
        "POST /boards/main/cards/delete {cards:[2,3]} -> {ok:true}
        GET /boards/main/cards -> [{id:1,text:'one'}]",
    );
}

#[test]
fn a_write_may_add_to_a_list_of_names() {
    let mut app = served(
        "POST /role/list {} -> {roles:['reader','writer']}
        POST /role/add {name:'keeper'} -> {}
        POST /role/list {} -> {roles:['keeper','reader','writer']}",
    );
    app.send("POST /role/add {name:'typist'}");
    app.check_right("POST /role/list {} -> {roles:['reader','typist','writer']}");
}

#[test]
fn a_setting_that_repeats_a_field_of_its_entity_changes_that_too() {
    let mut app = served(
        "GET /jobs -> [{id:1,dir:'/music'},{id:2,dir:'/books'}]
        GET /jobs/1 -> {id:1,dir:'/music'}
        GET /jobs/1/options -> {dir:'/music',speed:0}
        GET /jobs/2/options -> {dir:'/books',speed:0}
        PATCH /jobs/1/options {dir:'/maps'} -> 204",
    );
    app.send("PATCH /jobs/2/options {dir:'/films'}");
    app.check_estimate("GET /jobs/2 -> {id:2,dir:'/films'}");
}

#[test]
fn a_get_may_delete() {
    let mut app = served(
        "GET /notes -> [{id:1,text:'one'},{id:2,text:'two'}]
        GET /notes/1/delete -> {ok:true}
        GET /notes -> [{id:2,text:'two'}]",
    );
    app.check("GET /notes/2/delete -> {ok:true}\nGET /notes -> [{id:1,text:'one'}]");
}

#[test]
fn posting_a_message_creates_one() {
    let mut app = served(
        "GET /api/messages -> [{id:1,text:'first'}]
        POST /api/chat.postMessage {text:'second'} -> {ok:true}",
    );
    app.send("POST /api/chat.postMessage {text:'third'}");
    app.check_estimate("GET /api/messages -> [{id:1,text:'first'},{id:2,text:'third'}]");
}

#[test]
fn an_action_that_starts_with_un_only_clears_a_flag_that_is_named_without_it() {
    let mut app = served(
        "GET /mails -> [{id:1,unread:false,locked:true},{id:2,unread:false,locked:true}]
        POST /mails/1/unread -> 204
        POST /mails/1/unlock -> 204",
    );
    app.send("POST /mails/2/unread");
    app.send("POST /mails/2/unlock");
    app.check_estimate(
        "GET /mails -> [{id:1,unread:false,locked:true},{id:2,unread:true,locked:false}]",
    );
}

#[test]
fn a_write_may_answer_with_the_entity_as_it_was() {
    let mut app = served(
        "GET /notes -> [{id:1,text:'one'},{id:2,text:'two'}]
        GET /notes/1 -> {id:1,text:'one'}
        PATCH /notes/1 {text:'first'} -> {previous:{id:1,text:'one'}}
        GET /notes/1 -> {id:1,text:'first'}",
    );
    app.check_estimate("PATCH /notes/2 {text:'second'} -> {previous:{id:2,text:'two'}}");
    app.check("GET /notes/2 -> {id:2,text:'second'}");
}
