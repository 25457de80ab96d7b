//! The real applications in `fixtures/apps`: a stand-in is made from the first visit, and scored on the second.

use std::fs;
use std::path::{Path, PathBuf};

use afterwire_core::serving::{Message, Score};

use super::App;
use crate::support::Memory;

/// How many calls are right, how many of those are sure, and how many are wrong.
type Counts = [usize; 3];

/// What `environment-compare` gives for each application.
const SCORES: &[(&str, Counts)] = &[
    ("airflow", [46, 43, 0]),
    ("aria2", [41, 20, 0]),
    ("chroma", [38, 28, 0]),
    ("consul", [38, 25, 0]),
    ("couchdb", [40, 16, 0]),
    ("datasette", [42, 33, 0]),
    ("directus", [46, 46, 0]),
    ("django-rest-framework", [50, 48, 0]),
    ("django_jsonapi", [46, 46, 0]),
    ("etcd", [45, 37, 0]),
    ("feathers", [45, 45, 0]),
    ("gitea", [50, 46, 0]),
    ("graphene-django", [46, 46, 0]),
    ("json-server", [50, 49, 0]),
    ("json_graphql_server", [45, 32, 0]),
    ("jupyter_server", [32, 14, 0]),
    ("jupyterhub", [43, 41, 0]),
    ("kinto", [47, 46, 0]),
    ("kubernetes", [44, 27, 0]),
    ("label_studio", [42, 31, 0]),
    ("loopback", [45, 41, 0]),
    ("meilisearch", [40, 24, 0]),
    ("mlflow", [45, 36, 0]),
    ("moto", [42, 24, 0]),
    ("node_red", [32, 17, 0]),
    ("parse_server", [46, 43, 0]),
    ("payload", [45, 45, 0]),
    ("postgraphile", [45, 28, 0]),
    ("prefect", [45, 27, 0]),
    ("redmine", [47, 46, 0]),
    ("sap-cap", [45, 45, 0]),
    ("strawberry", [33, 26, 0]),
    ("superset", [36, 16, 0]),
    ("synapse", [37, 22, 0]),
    ("transmission", [42, 32, 0]),
    ("trpc", [45, 45, 0]),
    ("vault", [40, 16, 0]),
    ("wagtail", [30, 22, 0]),
];

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures/apps")
}

fn open(name: &str) -> App {
    let read = |file: &str| fs::read(folder().join(name).join(file)).unwrap();
    let world = Memory::with_input(read("train.har.gz")).with_file("/probe", read("probe.har.gz"));
    App::open(world, None, false).unwrap()
}

fn score(app: &mut App) -> Score {
    let answer = app.handle(Message::Compare("/probe".to_owned()));
    serde_json::from_slice(&answer.body).unwrap()
}

#[test]
fn every_application_has_a_row() {
    let entries = folder().read_dir().unwrap().map(|entry| entry.unwrap());
    let applications = entries.filter(|entry| entry.path().join("train.har.gz").exists());
    let mut names =
        Vec::from_iter(applications.map(|entry| entry.file_name().into_string().unwrap()));
    names.sort();
    assert_eq!(names, Vec::from_iter(SCORES.iter().map(|&(name, _)| name)));
}

/// A gain fails too, so that the table is raised and then holds it.
#[test]
fn each_application_keeps_its_score() {
    let mut changes = Vec::new();
    for &(name, expected) in SCORES {
        let score = score(&mut open(name));
        let counts = [score.right, score.sure, score.wrong];
        if counts != expected {
            let misses = score.misses.iter().map(|miss| (miss.ordinal, miss.verdict));
            let misses = Vec::from_iter(misses);
            changes.push(format!(
                "({name:?}, {counts:?}), // was {expected:?}; misses {misses:?}"
            ));
        }
    }
    assert!(changes.is_empty(), "\n{}", changes.join("\n"));
}

#[test]
fn the_state_of_each_application_is_written_the_same_once_it_is_loaded() {
    for &(name, _) in SCORES {
        let mut app = open(name);
        score(&mut app);
        let document = app.handle(Message::Export).body;
        let loaded = app.handle(Message::Load(document.clone()));
        assert_eq!(loaded.status, 200, "{name}: {}", super::parsed(&loaded));
        assert!(app.handle(Message::Export).body == document, "{name}");
    }
}
