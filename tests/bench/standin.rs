//! Learning an application's state, and serving it on loopback.

use std::path::{Path, PathBuf};
use std::time::Instant;

use crate::inputs;
use crate::measure::{Target, afterwire, median, race, report};
use crate::server::Server;

const READS: usize = 20_000;

pub fn run() {
    let state = |calls| {
        afterwire(
            &[
                "view",
                r#"{"kind": "environment-state", "rules": "extended"}"#,
            ],
            &inputs::visit(calls),
        )
    };
    let [few, many] = race(3, [10_000, 100_000].map(state));
    report(
        "state, 10,000 calls over 2,000 entities",
        few,
        " s",
        &Target::AtMost(5.0),
        "",
    );
    report(
        "state, ten times the calls: time against that",
        many / few,
        "x",
        &Target::AtMost(12.0),
        &format!("{many:.2} s"),
    );

    let library = Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures/library/train.har");
    let server = Server::start(&mut afterwire(&["serve"], &library));
    let rates = (0..3).map(|_| {
        let start = Instant::now();
        std::thread::scope(|scope| {
            for mut connection in [(); 4].map(|()| server.connect()) {
                let read = move |book| {
                    connection
                        .send(
                            &format!("GET /api/books/{}/", book % 12 + 1),
                            &["Host: localhost"],
                            "",
                        )
                        .status
                };
                scope.spawn(|| assert!((0..READS / 4).map(read).all(|status| status == 200)));
            }
        });
        READS as f64 / start.elapsed().as_secs_f64()
    });
    report(
        "serve, item reads a second on four connections",
        median(rates.collect()),
        "",
        &Target::AtLeast(5000.0),
        "",
    );

    for (name, capture) in applications()
        .into_iter()
        .chain([("library".to_owned(), library)])
    {
        let ready = |_| {
            let start = Instant::now();
            let _server = Server::start(&mut afterwire(&["serve"], &capture));
            start.elapsed().as_secs_f64() * 1e3
        };
        report(
            &format!("serve, ready on {name}"),
            median((0..7).map(ready).collect()),
            " ms",
            &Target::AtMost(200.0),
            "",
        );
    }
}

/// The real applications beside the corpus, if that is there.
fn applications() -> Vec<(String, PathBuf)> {
    let default = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/captures");
    let folders = std::env::var_os("AFTERWIRE_CORPUS")
        .map_or(default, PathBuf::from)
        .with_file_name("apps")
        .read_dir();
    let captures = folders.into_iter().flatten().flatten().map(|own| {
        (
            own.file_name().display().to_string(),
            own.path().join("train.har"),
        )
    });
    captures.filter(|(_, path)| path.is_file()).collect()
}
