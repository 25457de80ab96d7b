//! A HAR of a long visit to a simulated bookshop, from which a stand-in can learn its state.

use std::io::Write;
use std::path::PathBuf;

use serde_json::{Value, json};

use super::files::cached_or_written;

/// The shop always has this many books: for each that is deleted, one is created.
const BOOK_COUNT: usize = 2000;
const SHELF_COUNT: usize = 200;
const PAGE_LENGTH: usize = 100;

/// A visit of at least `call_count` calls.
///
/// It pages through all books, and then reads single books and shelves at random. From halfway on it also writes, and
/// reads each write back.
pub fn bookshop_visit(call_count: usize) -> PathBuf {
    cached_or_written(&format!("{call_count}-visit.har"), |file| {
        let mut random = fastrand::Rng::with_seed(3);
        let mut visit = Visit::new();
        visit.read_all_pages();
        while visit.log.len() < call_count {
            let index = random.usize(..BOOK_COUNT);
            // The draws below 10 are reads, and those from 10 on are writes.
            let may_write = visit.log.len() >= call_count / 2;
            let draw_limit = if may_write { 13 } else { 10 };
            match random.u8(..draw_limit) {
                0 => visit.read_shelf_of(index),
                10 | 11 => visit.rename_book(index),
                12 => visit.replace_book(index),
                _ => visit.read_book(index),
            }
        }
        let entries = visit.log.entries.join(",");
        write!(file, r#"{{"log":{{"entries":[{entries}]}}}}"#).unwrap();
    })
}

/// A visit that pages through `book_count` books, 50 at a time, and then creates three.
pub fn paged_visit(book_count: usize) -> PathBuf {
    const LENGTH: usize = 50;
    cached_or_written(&format!("{book_count}-books.har"), |file| {
        let book = |id: usize| {
            let mut book = new_book(id);
            book["blurb"] = json!("A book that fills its place on the page.");
            book
        };
        let mut log = CallLog::default();
        for page in 0..book_count / LENGTH {
            let books = Vec::from_iter((1..=LENGTH).map(|place| book(page * LENGTH + place)));
            let query = format!("?page={}&limit={LENGTH}", page + 1);
            log.add(
                "GET",
                &query,
                None,
                200,
                &json!({"total": book_count, "data": books}),
            );
        }
        for created in (book_count + 1..=book_count + 3).map(book) {
            let fields = json!({"title": created["title"], "shelf": created["shelf"]});
            log.add("POST", "", Some(&fields), 201, &created);
            log.add("GET", &book_path(&created), None, 200, &created);
        }
        let entries = log.entries.join(",");
        write!(file, r#"{{"log":{{"entries":[{entries}]}}}}"#).unwrap();
    })
}

/// The shop's books, and the calls that have been made so far. An `index` below is a position in `books`, not an id.
struct Visit {
    books: Vec<Value>,
    last_id: usize,
    log: CallLog,
}

impl Visit {
    fn new() -> Self {
        Self {
            books: (1..=BOOK_COUNT).map(new_book).collect(),
            last_id: BOOK_COUNT,
            log: CallLog::default(),
        }
    }

    fn read_all_pages(&mut self) {
        for (index, books) in self.books.chunks(PAGE_LENGTH).enumerate() {
            let query = format!("?page={}&limit={PAGE_LENGTH}", index + 1);
            let page = json!({"total": BOOK_COUNT, "data": books});
            self.log.add("GET", &query, None, 200, &page);
        }
    }

    fn read_book(&mut self, index: usize) {
        let book = &self.books[index];
        self.log.add("GET", &book_path(book), None, 200, book);
    }

    /// Lists the books that share a shelf with the one at `index`.
    fn read_shelf_of(&mut self, index: usize) {
        let shelf = self.books[index]["shelf"].as_str().unwrap();
        let books = Vec::from_iter(self.books.iter().filter(|book| book["shelf"] == shelf));
        let page = json!({"total": books.len(), "data": books});
        self.log
            .add("GET", &format!("?shelf={shelf}"), None, 200, &page);
    }

    /// Gives a book a new title, which also raises its revision, and reads it back.
    fn rename_book(&mut self, index: usize) {
        let book = &mut self.books[index];
        book["title"] = json!(format!("Title {}", self.log.len()));
        book["rev"] = json!(book["rev"].as_u64().unwrap() + 1);
        let change = json!({"title": book["title"]});
        self.log
            .add("PATCH", &book_path(book), Some(&change), 200, book);
        self.read_book(index);
    }

    /// Deletes a book and sees that it is gone, then creates another and reads it back.
    fn replace_book(&mut self, index: usize) {
        let deleted_path = book_path(&self.books.remove(index));
        self.log.add("DELETE", &deleted_path, None, 200, &json!({}));
        self.log.add("GET", &deleted_path, None, 404, &json!({}));

        self.last_id += 1;
        let book = new_book(self.last_id);
        let fields = json!({"title": book["title"], "shelf": book["shelf"]});
        self.log.add("POST", "", Some(&fields), 201, &book);
        self.log.add("GET", &book_path(&book), None, 200, &book);
        self.books.push(book);
    }
}

fn new_book(id: usize) -> Value {
    let title = format!("Book {id}");
    let shelf = format!("s{}", id % SHELF_COUNT);
    json!({"id": id, "title": title, "shelf": shelf, "rev": 1})
}

/// The part of a book's URL after `/books`.
fn book_path(book: &Value) -> String {
    format!("/{}", book["id"])
}

/// The calls of a visit, each as the text of a HAR entry.
#[derive(Default)]
struct CallLog {
    entries: Vec<String>,
}

impl CallLog {
    fn len(&self) -> usize {
        self.entries.len()
    }

    /// Adds a call to `https://shop.example/books` followed by `url_suffix`.
    fn add(
        &mut self,
        method: &str,
        url_suffix: &str,
        request_body: Option<&Value>,
        status: u16,
        response_body: &Value,
    ) {
        let url = format!("https://shop.example/books{url_suffix}");
        let request =
            json!({"method": method, "url": url, "postData": request_body.map(har_content)});
        let response = json!({"status": status, "content": har_content(response_body)});
        let entry = json!({"request": request, "response": response});
        self.entries.push(entry.to_string());
    }
}

/// A JSON body as a HAR holds it.
fn har_content(body: &Value) -> Value {
    json!({"mimeType": "application/json", "text": body.to_string()})
}
