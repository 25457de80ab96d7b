//! The stand-in as an HTTP proxy: its tunnels, its certificate authority and its guard.
//!
//! Every connection here goes to the stand-in on loopback. The hosts are made up, and are only named to it.

use std::fs::{self, Permissions};
use std::io::{BufReader, ErrorKind, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::sync::Arc;

use serde_json::{Value, json};
use tokio_rustls::rustls::crypto::ring;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, ServerName};
use tokio_rustls::rustls::{ClientConfig, ClientConnection, RootCertStore, StreamOwned};

use crate::server::{Connection, Response, Server};
use crate::support::{
    TempFolder, afterwire, array_items, assert_contains, assert_lacks, entry_with_body, fixture,
    read_json,
};

type TlsConnection = Connection<StreamOwned<ClientConnection, TcpStream>>;

const NEW_AUTHOR: &str = r#"{"name": "Ada Brandt", "country": "DE"}"#;
const PAGE: &str = r#"<script src="https://cdn.test/app.js"></script>"#;

/// A user's home, with a capture of the library's API at `https://api.test` and of a few files elsewhere.
struct Home(TempFolder);

impl Home {
    fn new() -> Self {
        let mut har = read_json(&fixture("library/train.har"));
        let first_url = har["log"]["entries"][0]["request"]["url"].as_str().unwrap();
        let library = url::Url::parse(first_url).unwrap().origin();
        let moved = har.to_string();
        let moved = moved.replace(&library.ascii_serialization(), "https://api.test");
        har = serde_json::from_str(&moved).unwrap();

        let files = [
            file_entry("http://shop.test/", "text/html", PAGE),
            file_entry("http://shop.test/app.js", "text/javascript", "// shop"),
            file_entry("https://cdn.test/app.js", "text/javascript", "// cdn"),
            file_entry("http://shop.test/mcp", "text/html", "the shop's own"),
            file_entry("https://[::1]:8443/a.js", "text/javascript", "// address"),
        ];
        let entries = har["log"]["entries"].as_array_mut().unwrap();
        entries.splice(..0, files);
        let folder = TempFolder::new();
        folder.write("visit.har", har.to_string());
        Self(folder)
    }

    fn serve(&self) -> Server {
        let mut command = afterwire("serve", self.0.path("visit.har"), "");
        Server::start(command.env("XDG_DATA_HOME", self.0.path("data")))
    }

    fn authority_file(&self) -> PathBuf {
        self.0.path("data/afterwire/authority.pem")
    }
}

fn file_entry(url: &str, media_type: &str, body: &str) -> Value {
    let mut entry = entry_with_body(body);
    entry["request"]["url"] = url.into();
    entry["response"]["content"]["mimeType"] = media_type.into();
    entry["response"]["headers"] = json!([{"name": "Content-Type", "value": media_type}]);
    entry
}

fn text(response: &Response) -> &str {
    str::from_utf8(&response.body).unwrap()
}

#[track_caller]
fn assert_refused(response: &Response, status: u16, reason: &str) {
    assert_eq!(response.status, status, "{}", text(response));
    assert_eq!(response.header("x-afterwire-source"), Some("refused"));
    assert_eq!(response.json()["error"]["reason"], reason);
}

fn get_certificate(server: &Server) -> String {
    text(&server.send("GET /_afterwire/ca.pem", &[], "")).to_owned()
}

/// Opens a tunnel to a host and port such as `shop.test:80`.
#[track_caller]
fn tunnel(server: &Server, authority: &str, header: &str) -> Connection {
    let mut connection = server.connect();
    let response = connection.send(&format!("CONNECT {authority}"), &[header], "");
    assert_eq!(response.status, 200, "{}", text(&response));
    connection
}

/// Opens a tunnel, and speaks TLS in it as a client that trusts only `certificate`.
#[track_caller]
fn tls_tunnel(server: &Server, authority: &str, certificate: &str) -> TlsConnection {
    let mut roots = RootCertStore::empty();
    let certificate = CertificateDer::from_pem_slice(certificate.as_bytes()).unwrap();
    roots.add(certificate).unwrap();
    #[expect(deprecated, reason = "ring has no post-quantum key exchange")]
    let provider = ring::default_provider();
    let config = ClientConfig::builder_with_provider(provider.into())
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_root_certificates(roots)
        .with_no_client_auth();
    let (host, _port) = authority.rsplit_once(':').unwrap();
    let name = ServerName::try_from(host.trim_matches(['[', ']']).to_owned()).unwrap();
    let client = ClientConnection::new(Arc::new(config), name).unwrap();
    let plain = tunnel(server, authority, &format!("Host: {authority}"));
    Connection {
        stream: BufReader::new(StreamOwned::new(client, plain.stream.into_inner())),
    }
}

#[track_caller]
fn assert_trusted(server: &Server, certificate: &str) {
    let mut connection = tls_tunnel(server, "api.test:443", certificate);
    let books = connection.send("GET /api/books/", &["Host: api.test"], "");
    assert_eq!(books.status, 200);
}

#[test]
fn each_origin_is_served_under_its_recorded_urls() {
    let home = Home::new();
    let server = home.serve();
    for (url, body) in [
        ("http://shop.test/", PAGE),
        ("http://SHOP.test:80/app.js", "// shop"),
        ("https://cdn.test/app.js", "// cdn"),
        ("http://shop.test/mcp", "the shop's own"),
    ] {
        // The URL decides, whatever `Host` says.
        let response = server.send(&format!("GET {url}"), &["Host: other.test"], "");
        assert_eq!(text(&response), body, "{url}");
    }
}

#[test]
fn a_tunnel_ends_in_the_stand_in_under_the_authoritys_certificate() {
    let home = Home::new();
    let server = home.serve();
    let certificate = get_certificate(&server);
    let mut api = tls_tunnel(&server, "api.test:443", &certificate);
    let created = api.send("POST /api/authors/", &["Host: api.test"], NEW_AUTHOR);
    assert_eq!(created.status, 201);

    let page = api.send("GET /api/books/?page_size=2", &["Host: api.test"], "");
    assert_contains(text(&page), "https://api.test/api/books/?page=2");

    // The port and the proxy share one state.
    let path = format!("/api/authors/{}/", created.json()["id"]);
    assert_eq!(server.get_json(&path)["name"], "Ada Brandt");

    let mut by_address = tls_tunnel(&server, "[::1]:8443", &certificate);
    let script = by_address.send("GET /a.js", &["Host: [::1]:8443"], "");
    assert_eq!(text(&script), "// address");
}

#[test]
fn a_tunnel_carries_plain_http_for_its_own_host_only() {
    let home = Home::new();
    let server = home.serve();
    let mut shop = tunnel(&server, "shop.test:80", "Host: shop.test:80");
    let script = shop.send("GET /app.js", &["Host: shop.test"], "");
    assert_eq!(text(&script), "// shop");
    for (request, host) in [
        ("GET /app.js", "Host: cdn.test"),
        ("GET /_afterwire/state", "Host: localhost"),
        ("GET https://cdn.test/app.js", "Host: shop.test"),
        ("CONNECT shop.test:80", "Host: shop.test"),
    ] {
        assert_refused(&shop.send(request, &[host], ""), 421, "misdirected");
    }
    assert!(!home.authority_file().exists());
}

#[test]
fn a_request_or_else_its_tunnel_names_the_session() {
    let home = Home::new();
    let server = home.serve();
    let mut shop = tunnel(&server, "shop.test:80", "x-afterwire-session: tunnel");
    shop.send("GET /app.js", &["Host: shop.test"], "");
    shop.send(
        "GET /",
        &["Host: shop.test", "x-afterwire-session: request"],
        "",
    );

    for (session, target) in [("tunnel", "/app.js"), ("request", "/")] {
        let header = format!("x-afterwire-session: {session}");
        let journal = server
            .send("GET /_afterwire/requests", &[&header], "")
            .json();
        let requests = array_items(&journal["requests"]);
        assert_eq!(requests.len(), 1);
        assert_eq!(requests[0]["target"], target);
    }
}

#[test]
fn any_other_host_is_refused_and_never_contacted() {
    let home = Home::new();
    let server = home.serve();
    let bystander = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = bystander.local_addr().unwrap();
    for request in [
        "GET http://other.test/",
        "GET http://other.test/again",
        "GET http://shop.test:81/",
        "GET http://cdn.test/app.js",
        "GET http://shop.test@other.test/",
        "CONNECT other.test:443",
        "CONNECT api.test:22",
        &format!("GET http://{address}/"),
        &format!("CONNECT {address}"),
    ] {
        assert_refused(&server.send(request, &[], ""), 403, "unknown-host");
    }
    for request in ["GET ftp://shop.test/", "CONNECT api.test", "CONNECT /"] {
        assert_refused(&server.send(request, &[], ""), 400, "malformed-target");
    }

    bystander.set_nonblocking(true).unwrap();
    let contact = bystander.accept().unwrap_err();
    assert_eq!(contact.kind(), ErrorKind::WouldBlock);
    let warnings = server.stop();
    assert_contains(&warnings, "other.test:443 is not in the capture");
    assert_eq!(warnings.matches("http://other.test ").count(), 1);
}

#[test]
fn a_failed_handshake_closes_only_its_tunnel() {
    let home = Home::new();
    let server = home.serve();
    // The second was recorded without TLS.
    for authority in ["api.test:443", "shop.test:80"] {
        let mut stream = tunnel(&server, authority, "Host: x").stream.into_inner();
        stream.write_all(b"\x16 is no handshake").unwrap();
        let mut reply = Vec::new();
        stream.read_to_end(&mut reply).unwrap();
        assert!(!reply.starts_with(b"HTTP"));
    }
    assert_trusted(&server, &get_certificate(&server));
}

#[test]
fn control_routes_are_only_at_the_stand_ins_own_address() {
    let home = Home::new();
    let server = home.serve();
    let address = &server.address;
    let reset = server.send("POST https://api.test/_afterwire/reset", &[], "");
    assert_refused(&reset, 403, "control-route");

    // A client may send that address through the proxy too.
    let reset = server.send(&format!("POST http://{address}/_afterwire/reset"), &[], "");
    assert_eq!(reset.status, 200);
    let host = format!("Host: {address}");
    let mut own = tunnel(&server, address, &host);
    assert_eq!(own.send("POST /_afterwire/reset", &[&host], "").status, 200);
    let from_page = [&host, "Origin: http://shop.test"];
    let reset = own.send("POST /_afterwire/reset", &from_page, "");
    assert_refused(&reset, 403, "origin");
}

#[test]
fn only_recorded_and_local_pages_may_call_through_the_proxy() {
    let home = Home::new();
    let server = home.serve();
    for origin in ["http://shop.test", "http://localhost:5173"] {
        let origin_header = format!("Origin: {origin}");
        let preflight_headers = [
            &origin_header,
            "Access-Control-Request-Method: POST",
            "Access-Control-Request-Headers: content-type,x-afterwire-session",
        ];
        let preflight = server.send("OPTIONS https://api.test/api/", &preflight_headers, "");
        let allowed = preflight.header("access-control-allow-headers").unwrap();
        assert_contains(allowed, "x-afterwire-session");
        let books = server.send("GET https://api.test/api/books/", &[&origin_header], "");
        assert_eq!(books.header("access-control-allow-origin"), Some(origin));
    }

    let before = server.get_json("/_afterwire/requests");
    for origin in ["https://other.test", "https://shop.test", "null"] {
        let origin = format!("Origin: {origin}");
        let post = server.send("POST https://api.test/api/authors/", &[&origin], NEW_AUTHOR);
        assert_refused(&post, 403, "origin");
        assert_eq!(post.header("access-control-allow-origin"), None);
        let upgrade = [&origin, "Connection: Upgrade", "Upgrade: websocket"];
        let socket = tunnel(&server, "shop.test:80", "Host: x").send("GET /", &upgrade, "");
        assert_refused(&socket, 403, "origin");
    }
    assert_eq!(server.get_json("/_afterwire/requests"), before);
}

#[test]
fn a_page_that_sends_no_origin_is_told_by_its_other_headers() {
    const CROSS_SITE: &str = "Sec-Fetch-Site: cross-site";
    const FOREIGN: &str = "Referer: https://other.test/page";
    const RECORDED: &str = "Referer: http://shop.test/";
    const SCRIPT: &str = "Sec-Fetch-Dest: script";
    const DOCUMENT: &str = "Sec-Fetch-Dest: document";
    const CLICKED: &str = "Sec-Fetch-User: ?1";

    let home = Home::new();
    let server = home.serve();
    let targets = [
        "/_afterwire/state",
        "/api/books/",
        "https://api.test/api/books/",
    ];
    // Whether each of those is served.
    let cases: &[(&[&str], [bool; 3])] = &[
        (&["Sec-Fetch-Site: none", DOCUMENT], [true; 3]),
        (&["Sec-Fetch-Site: same-origin", "Origin: null"], [true; 3]),
        (&[CROSS_SITE, "Referer: http://localhost:5173/"], [true; 3]),
        (&[CROSS_SITE, "Origin: null"], [false; 3]),
        (&[CROSS_SITE, FOREIGN, SCRIPT], [false; 3]),
        (&[CROSS_SITE, FOREIGN, DOCUMENT], [false; 3]),
        (&[CROSS_SITE, "Sec-Fetch-Dest: empty"], [false; 3]),
        (
            &[CROSS_SITE, FOREIGN, DOCUMENT, CLICKED],
            [false, true, true],
        ),
        (&[CROSS_SITE, RECORDED, SCRIPT], [false, false, true]),
        (&[CROSS_SITE, SCRIPT], [false, false, true]),
        (&["Origin: http://shop.test"], [false, false, true]),
        (&[FOREIGN], [true, true, false]),
    ];
    for (headers, expected) in cases {
        let statuses =
            targets.map(|target| server.send(&format!("GET {target}"), headers, "").status);
        let expected = expected.map(|is_served| if is_served { 200 } else { 403 });
        assert_eq!(statuses, expected, "{headers:?}");
    }
}

#[test]
fn the_authority_is_made_when_first_needed_and_kept_for_its_user_alone() {
    let home = Home::new();
    let server = home.serve();
    assert!(!array_items(&server.get_json("/api/books/")["results"]).is_empty());
    assert!(!home.0.path("data").exists());

    let certificate = get_certificate(&server);
    assert_eq!(certificate.matches("-----BEGIN").count(), 1);
    assert_lacks(&certificate, "PRIVATE");
    let mode = |path: PathBuf| path.metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!(mode(home.authority_file()), 0o600);
    assert_eq!(mode(home.0.path("data/afterwire")), 0o700);

    assert_trusted(&home.serve(), &certificate);
    assert_ne!(get_certificate(&Home::new().serve()), certificate);
}

#[test]
fn stand_ins_that_need_the_authority_at_once_get_the_same() {
    let home = Home::new();
    let servers: [Server; 4] = std::array::from_fn(|_| home.serve());
    let certificates = std::thread::scope(|scope| {
        let requests = servers
            .each_ref()
            .map(|server| scope.spawn(|| get_certificate(server)));
        requests.map(|request| request.join().unwrap())
    });
    for server in &servers {
        assert_trusted(server, &certificates[0]);
    }
    let files = fs::read_dir(home.0.path("data/afterwire")).unwrap();
    assert_eq!(files.count(), 1);
}

#[test]
fn without_a_writable_home_the_authority_lasts_for_one_run() {
    let home = Home::new();
    home.0.write(
        "data",
        "a file, so that not even root can make a folder in it",
    );
    let server = home.serve();
    assert_trusted(&server, &get_certificate(&server));
    assert_contains(&server.stop(), "authority.pem cannot be written");
}

#[test]
fn an_authority_that_is_exposed_or_damaged_is_neither_used_nor_replaced() {
    let home = Home::new();
    let first_certificate = get_certificate(&home.serve());
    let path = home.authority_file();
    let stored = fs::read_to_string(&path).unwrap();
    let (key, _certificate) = stored.split_once("-----BEGIN CERTIFICATE").unwrap();
    let mismatched = key.to_owned() + &get_certificate(&Home::new().serve());

    for (content, mode, problem) in [
        (stored.as_str(), 0o644, "other users have access to it"),
        (key, 0o600, "not a key and a certificate"),
        (&mismatched, 0o600, "not a key and a certificate"),
    ] {
        fs::write(&path, content).unwrap();
        fs::set_permissions(&path, Permissions::from_mode(mode)).unwrap();
        let server = home.serve();
        let certificate = get_certificate(&server);
        assert_ne!(certificate, first_certificate);
        assert_trusted(&server, &certificate);
        assert_contains(&server.stop(), problem);
        assert_eq!(fs::read_to_string(&path).unwrap(), content);
    }
}
