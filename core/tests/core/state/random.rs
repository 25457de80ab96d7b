//! Random visits to a small application, which is the oracle.

use fastrand::Rng;
use serde_json::{Value, json};

use super::notation::{State, capture};
use crate::standin::served_by;

const SHELVES: [&str; 3] = ["top", "low", "box"];

#[derive(Clone)]
struct Library {
    books: Vec<Value>,
    latest: u64,
    is_wrapped: bool,
}

impl Library {
    fn new(random: &mut Rng) -> Self {
        let mut library = Self {
            books: Vec::new(),
            latest: 0,
            is_wrapped: random.bool(),
        };
        (0..random.u8(4..9)).for_each(|_| drop(library.create(&book(random))));
        library
    }

    fn create(&mut self, sent: &Value) -> Value {
        self.latest += 1;
        self.books.push(
            json!({"id": self.latest, "title": sent["title"], "shelf": sent["shelf"], "rev": 1}),
        );
        self.books[self.books.len() - 1].clone()
    }

    /// One call, in the notation.
    fn visit(&mut self, random: &mut Rng, may_write: bool) -> String {
        let (id, sent) = (random.u64(1..self.latest + 2), book(random));
        let at = self.books.iter().position(|own| own["id"] == id);
        match (random.u8(..if may_write { 9 } else { 5 }), at) {
            (0 | 1, Some(at)) => format!("GET /books/{id} -> {}", self.books[at]),
            (0 | 1, None) => format!("GET /books/{id} -> 404 {{error:'no book {id}'}}"),
            (5, _) => format!("POST /books {sent} -> 201 {}", self.create(&sent)),
            (6 | 7, Some(at)) => {
                let (name, book) = (
                    random.choice(["title", "shelf"]).unwrap(),
                    &mut self.books[at],
                );
                (book[name], book["rev"]) =
                    (sent[name].clone(), json!(book["rev"].as_u64().unwrap() + 1));
                format!("PATCH /books/{id} {} -> {book}", json!({name: sent[name]}))
            }
            (8, Some(at)) => format!("DELETE /books/{} -> 204", self.books.remove(at)["id"]),
            _ => self.list(
                random.bool().then(|| sent["shelf"].as_str().unwrap()),
                random.bool(),
                random.bool().then(|| random.usize(1..4)),
            ),
        }
    }

    fn list(&self, shelf: Option<&str>, is_sorted: bool, limit: Option<usize>) -> String {
        let mut books: Vec<_> = self
            .books
            .iter()
            .filter(|own| shelf.is_none_or(|shelf| own["shelf"] == shelf))
            .collect();
        books.sort_by_key(|own| own["title"].as_str().filter(|_| is_sorted));
        let total = books.len();
        books.truncate(limit.unwrap_or(total));
        let query = [
            shelf.map(|own| format!("shelf={own}")),
            is_sorted.then(|| "sort=title".to_owned()),
            limit.map(|own| format!("limit={own}")),
        ];
        let answer = if self.is_wrapped {
            json!({"total": total, "data": books})
        } else {
            json!(books)
        };
        format!(
            "GET /books?{} -> {answer}",
            Vec::from_iter(query.into_iter().flatten()).join("&")
        )
    }
}

fn book(random: &mut Rng) -> Value {
    json!({"title": String::from_iter((0..6).map(|_| random.lowercase())), "shelf": random.choice(SHELVES)})
}

/// The whole list, some reads, then reads and writes.
fn visit(mut library: Library, random: &mut Rng) -> Vec<String> {
    let (first, reads) = (library.list(None, false, None), random.usize(5..20));
    [first]
        .into_iter()
        .chain((0..50).map(|step| library.visit(random, step >= reads)))
        .collect()
}

#[test]
fn every_plan_reproduces_every_recording_that_it_cites() {
    for (seed, rules) in (0..40).zip(["standard", "extended"].into_iter().cycle()) {
        let mut random = Rng::with_seed(seed);
        let calls = visit(Library::new(&mut random), &mut random);
        let state = State::of(&capture(&calls.join("\n")), rules).0;
        let plans = ["views", "writes"]
            .into_iter()
            .flat_map(|name| state[name].as_array().unwrap());
        let cited = plans
            .flat_map(|own| {
                [
                    &own["checked_record_ordinals"],
                    &own["query"]["record_ordinals"],
                ]
            })
            .filter_map(Value::as_array);
        let cited: Vec<_> = cited
            .flatten()
            .map(|own| own.as_u64().unwrap() as usize)
            .collect();
        assert!(
            cited.len() > 5
                && state["writes"]
                    .as_array()
                    .unwrap()
                    .iter()
                    .all(|own| own["contradicted_by"].is_null()),
            "seed {seed}: {state}"
        );

        // The same visit again, in which a withheld write is replayed.
        let mut app = served_by(&calls.join("\n"), rules);
        for (ordinal, call) in calls.iter().enumerate() {
            let is_right = app.is_right(call);
            assert!(
                is_right == Some(true) || (is_right.is_none() && !cited.contains(&ordinal)),
                "seed {seed}, call {ordinal}: {call}"
            );
        }
    }
}

#[test]
fn another_visit_gets_right_answers_up_to_the_first_write_that_is_refused() {
    let mut right = 0;
    for seed in 100..140 {
        let mut random = Rng::with_seed(seed);
        let library = Library::new(&mut random);
        let mut app = served_by(&visit(library.clone(), &mut random).join("\n"), "extended");
        for call in visit(library, &mut random) {
            match app.is_right(&call) {
                None if !call.starts_with("GET") => break,
                verdict => {
                    assert_ne!(verdict, Some(false), "seed {seed}: {call}");
                    right += usize::from(verdict.is_some());
                }
            }
        }
    }
    assert!(right > 1500, "{right} of 2040");
}
