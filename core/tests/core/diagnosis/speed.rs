use super::*;

fn get(path: &str) -> Call {
    call(&format!("GET https://shop.test{path}"))
}

fn several(count: i64, make: impl Fn(i64) -> Call) -> Vec<Call> {
    (0..count).map(make).collect()
}

#[test]
fn slow_answers_are_one_finding_that_names_the_slowest() {
    let report = get("/report")
        .during(2000, 4200)
        .gets("Server-Timing: db;dur=3900");
    diagnose(&[
        get("/a").during(0, 1100),
        report,
        get("/b").during(9000, 900),
    ])
    .are(&["warning slow-server [0,1]"])
    .say("record 1, took 4.20 s")
    .say("db;dur=3900");
    diagnose(&[get("/socket.io/?transport=polling").during(0, 25_000)]).are(&[]);
}

#[test]
fn a_seventh_call_waits_for_a_connection_over_http_1() {
    let visit = |version: &str| {
        let mut visit = several(6, |n| get(&format!("/{n}")).during(0, 600));
        let seventh = get("/6").during(0, 1200).set(
            "/timings",
            json!({"blocked": 600, "send": 0, "wait": 600, "receive": 0}),
        );
        visit.push(seventh.set("/response/httpVersion", version));
        visit
    };
    diagnose(&visit("HTTP/1.1"))
        .are(&["info queued [6]"])
        .say("six connections");
    diagnose(&visit("h2")).are(&[]);
}

#[test]
fn one_request_is_repeated_unless_a_write_or_time_is_between() {
    let me = |start_ms| get("/me").during(start_ms, 1);
    diagnose(&several(4, |n| me(n * 50)))
        .are(&["info repeated-calls [0,1,2,3]"])
        .say("4 times");
    diagnose(&several(4, |n| me(n * 5000))).are(&[]);
    diagnose(&[
        me(0),
        me(10),
        call("PUT https://shop.test/me").during(20, 1),
        me(30),
    ])
    .are(&[]);
}

#[test]
fn items_fetched_one_by_one_are_sequential_and_those_fetched_together_are_not() {
    let item = |n, start_ms| get(&format!("/items/{n}")).during(start_ms, 100);
    diagnose(&several(5, |n| item(n, n * 102)))
        .are(&["info sequential-calls [0,1,2,3,4]"])
        .say("508 ms");
    diagnose(&several(5, |n| item(n, n))).are(&[]);
}

#[test]
fn much_text_without_compression_is_noted_unless_it_was_smaller_on_the_wire() {
    let list = || get("/list").answers("application/json", &"[1]".repeat(20_000));
    diagnose(&[list()])
        .are(&["info uncompressed [0]"])
        .say("60.0 kB");
    diagnose(&[list().gets("Content-Encoding: br")]).are(&[]);
    diagnose(&[list().set("/response/_transferSize", 900)]).are(&[]);
    diagnose(&[list().sends("Accept-Encoding: identity")]).are(&[]);
}

#[test]
fn a_file_that_cannot_be_cached_is_noted_when_it_comes_twice() {
    let script = || get("/app.js").answers("text/javascript", &"f();".repeat(1000));
    let twice = |call: Call| [call.clone(), call];
    diagnose(&twice(script())).are(&["info uncached [0,1]"]);
    diagnose(&twice(
        script().gets("ETag: 1").gets("Cache-Control: no-store"),
    ))
    .are(&["info uncached [0,1]"]);
    diagnose(&twice(script().gets("Cache-Control: public, max-age=600"))).are(&[]);
    diagnose(&[script()]).are(&[]);
}
