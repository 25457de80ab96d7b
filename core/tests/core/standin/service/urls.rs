//! Which URLs are answered, and which one a filter sees.

use super::*;

#[test]
fn a_url_is_answered_if_it_is_recorded_or_on_loopback_and_any_other_is_refused() {
    let mut client = client(BOOKS);
    let mut status = |url: &str| {
        let request = ClientRequest::to_url("GET", url, client.service.origins()).unwrap();
        client.run(Command::Request(request)).answer.status
    };
    assert_eq!(status(&format!("{ORIGIN}:443/books/1#top")), 200);
    assert_eq!(status("http://localhost:5173/books/1"), 200);
    assert_eq!(status("https://other.example/books/1"), 403);
    let operations = client.json(Command::Report)["operations"].take();
    assert_eq!(
        column(&operations, "operation"),
        json!(["GET https://other.example/books/{id}"])
    );
}

#[test]
fn on_the_port_a_filter_sees_the_url_that_a_request_stands_for() {
    let mut client = client(&format!(
        "{BOOKS}
         GET https://cdn.example/app.js -> script
         GET https://mirror.example/books -> mirrored"
    ));
    client.add_override(
        "[{match:'domain:cdn.example', status:502}, {match:'domain:mirror.example route:/books', status:503}]",
    );
    let mirrored = "/_origin/https/mirror.example/books";
    assert_eq!(client.status("GET /app.js"), 502);
    assert_eq!(client.status(&format!("GET {mirrored}")), 503);
    assert_eq!(client.status("GET /books"), 200);
    assert_eq!(client.targets("domain:mirror.example"), json!([mirrored]));
    assert_eq!(client.targets("domain:shop.example"), json!(["/books"]));
}
