//! A library of books on shelves, behind an API of random conventions. Its calls are lines of the notation.

use fastrand::Rng;
use serde_json::{Value, json};

const SHELVES: usize = 3;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Style {
    /// `GET /books/7`.
    Rest,
    /// `POST /api/books.get`.
    VerbInPath,
    /// `POST /rpc`, with `books.get` in the body.
    JsonRpc,
}

#[derive(Debug, Clone)]
pub struct Conventions {
    style: Style,
    id_name: &'static str,
    limit_name: &'static str,
    sort_name: &'static str,
    /// The member that has a list, beside its total.
    wrapper: Option<&'static str>,
    is_newest_first: bool,
    /// Whether a book counts its changes.
    has_revision: bool,
    /// Whether a shelf counts its books.
    has_counter: bool,
    /// Whether a book has a digest of its title.
    has_odd_field: bool,
    /// The write that also changes some shelf, by no rule.
    odd_effect: Option<Action>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Action {
    ListAll,
    ListSome,
    ListShelves,
    Get,
    Create,
    Update,
    Delete,
}

impl Action {
    pub fn random(random: &mut Rng, may_write: bool) -> Self {
        use Action::*;
        let actions = [
            ListAll,
            ListSome,
            ListSome,
            ListShelves,
            Get,
            Get,
            Create,
            Update,
            Update,
            Delete,
        ];
        actions[random.usize(..if may_write { actions.len() } else { 6 })]
    }
}

#[derive(Clone)]
pub struct Application {
    pub conventions: Conventions,
    books: Vec<Value>,
    /// By shelf: what the odd effect changes.
    wear: [u64; SHELVES],
    last_id: u64,
}

fn digest(text: &str) -> u64 {
    let sum = text.bytes().fold(7_u64, |sum, byte| {
        sum.wrapping_mul(131).wrapping_add(byte.into())
    });
    100 + sum % 9973
}

fn new_fields(random: &mut Rng) -> Value {
    let title = String::from_iter((0..6).map(|_| random.lowercase()));
    json!({"title": title, "shelf_id": random.usize(1..=SHELVES)})
}

impl Application {
    pub fn random(random: &mut Rng) -> Self {
        let effects = [
            None,
            None,
            Some(Action::Create),
            Some(Action::Update),
            Some(Action::Delete),
        ];
        let conventions = Conventions {
            style: random
                .choice([Style::Rest, Style::VerbInPath, Style::JsonRpc])
                .unwrap(),
            id_name: random.choice(["id", "ID", "book_id"]).unwrap(),
            limit_name: random.choice(["limit", "per_page", "max_results"]).unwrap(),
            sort_name: random.choice(["sort", "order_by"]).unwrap(),
            wrapper: random.choice([None, Some("data"), Some("items")]).unwrap(),
            is_newest_first: random.bool(),
            has_revision: random.bool(),
            has_counter: random.bool(),
            has_odd_field: random.bool(),
            odd_effect: random.choice(effects).unwrap(),
        };
        let mut application = Self {
            conventions,
            books: Vec::new(),
            wear: [0; SHELVES],
            last_id: 0,
        };
        for _ in 0..random.u8(5..10) {
            application.create(&new_fields(random));
        }
        application
    }

    /// Makes one call.
    pub fn call(&mut self, action: Action, random: &mut Rng) -> String {
        let fields = new_fields(random);
        if self.books.len() < 3 && action == Action::Delete {
            return self.call(Action::Create, random);
        }
        if self.conventions.odd_effect == Some(action) {
            let roll = digest(&fields.to_string());
            self.wear[roll as usize % SHELVES] += roll;
        }
        let index = random.usize(..self.books.len());
        let id = self.books[index][self.conventions.id_name].as_u64();
        match action {
            Action::ListAll => self.list(None, false, None),
            Action::ListSome => {
                let shelf = random.bool().then(|| &fields["shelf_id"]);
                self.list(
                    shelf,
                    random.bool(),
                    random.bool().then(|| random.usize(1..4)),
                )
            }
            Action::ListShelves => {
                self.line("shelves", "list", None, json!({}), Some(self.shelves()))
            }
            Action::Get => {
                let id = random.u64(1..self.last_id + 2);
                let book = self
                    .books
                    .iter()
                    .find(|book| book[self.conventions.id_name] == id);
                self.line("books", "get", Some(id), json!({}), book.cloned())
            }
            Action::Create => {
                let book = self.create(&fields);
                self.line("books", "create", None, fields, Some(book))
            }
            Action::Update => {
                let name = random.choice(["title", "shelf_id"]).unwrap();
                self.books[index][name] = fields[name].clone();
                self.follow_change(index);
                let book = self.books[index].clone();
                self.line(
                    "books",
                    "update",
                    id,
                    json!({name: fields[name]}),
                    Some(book),
                )
            }
            Action::Delete => {
                self.books.remove(index);
                self.line("books", "delete", id, json!({}), Some(json!({"ok": true})))
            }
        }
    }

    fn create(&mut self, fields: &Value) -> Value {
        self.last_id += 1;
        let mut book = fields.clone();
        book[self.conventions.id_name] = json!(self.last_id);
        self.books.push(book);
        self.follow_change(self.books.len() - 1);
        self.books[self.books.len() - 1].clone()
    }

    /// Sets the fields that the application sets by itself.
    fn follow_change(&mut self, index: usize) {
        let book = &mut self.books[index];
        if self.conventions.has_revision {
            book["rev"] = json!(book["rev"].as_u64().unwrap_or(0) + 1);
        }
        if self.conventions.has_odd_field {
            book["weight"] = json!(digest(book["title"].as_str().unwrap()));
        }
    }

    fn shelves(&self) -> Value {
        let shelves = ["top", "low", "box"]
            .into_iter()
            .enumerate()
            .map(|(index, name)| {
                let mut shelf = json!({"id": index + 1, "name": name, "wear": self.wear[index]});
                if self.conventions.has_counter {
                    let books = self
                        .books
                        .iter()
                        .filter(|book| book["shelf_id"] == index + 1);
                    shelf["book_count"] = json!(books.count());
                }
                shelf
            });
        self.wrapped(shelves.collect(), SHELVES)
    }

    fn list(&self, shelf: Option<&Value>, is_sorted: bool, limit: Option<usize>) -> String {
        let mut books = self.books.clone();
        let mut arguments = json!({});
        if self.conventions.is_newest_first {
            books.reverse();
        }
        if let Some(shelf) = shelf {
            books.retain(|book| book["shelf_id"] == *shelf);
            arguments["shelf_id"] = shelf.clone();
        }
        if is_sorted {
            books.sort_by_key(|book| book["title"].to_string());
            arguments[self.conventions.sort_name] = json!("title");
        }
        let total = books.len();
        if let Some(limit) = limit {
            books.truncate(limit);
            arguments[self.conventions.limit_name] = json!(limit);
        }
        self.line(
            "books",
            "list",
            None,
            arguments,
            Some(self.wrapped(books, total)),
        )
    }

    fn wrapped(&self, items: Vec<Value>, total: usize) -> Value {
        match self.conventions.wrapper {
            Some(wrapper) => json!({"total": total, wrapper: items}),
            None => items.into(),
        }
    }

    /// A call in the application's style. It has no `result` if the book does not exist.
    fn line(
        &self,
        noun: &str,
        verb: &str,
        id: Option<u64>,
        mut arguments: Value,
        result: Option<Value>,
    ) -> String {
        let style = self.conventions.style;
        if let Some(id) = id.filter(|_| style != Style::Rest) {
            arguments[self.conventions.id_name] = json!(id);
        }
        let answer = match &result {
            Some(result) if verb == "create" => format!("201 {result}"),
            Some(result) => result.to_string(),
            None => r#"404 {"error":"no such book"}"#.to_owned(),
        };
        match style {
            Style::Rest => format!("{} -> {answer}", rest_request(noun, verb, id, &arguments)),
            Style::VerbInPath => format!("POST /api/{noun}.{verb} {arguments} -> {answer}"),
            Style::JsonRpc => {
                let request = json!({"jsonrpc": "2.0", "id": 1, "method": format!("{noun}.{verb}"), "params": arguments});
                let response = match result {
                    Some(result) => json!({"jsonrpc": "2.0", "id": 1, "result": result}),
                    None => {
                        json!({"jsonrpc": "2.0", "id": 1, "error": {"code": 404, "message": "no such book"}})
                    }
                };
                format!("POST /rpc {request} -> {response}")
            }
        }
    }
}

fn rest_request(noun: &str, verb: &str, id: Option<u64>, arguments: &Value) -> String {
    let path = id.map_or(format!("/{noun}"), |id| format!("/{noun}/{id}"));
    match verb {
        "create" => format!("POST {path} {arguments}"),
        "update" => format!("PATCH {path} {arguments}"),
        "delete" => format!("DELETE {path}"),
        _ => {
            let pairs = arguments.as_object().unwrap().iter();
            let pairs = pairs
                .map(|(name, value)| format!("{name}={}", value.to_string().trim_matches('"')));
            format!("GET {path}?{}", Vec::from_iter(pairs).join("&"))
        }
    }
}
