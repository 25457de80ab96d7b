//! A running stand-in, and as much of an HTTP client as the tests and the benchmark need.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, ChildStderr, Command, Stdio};

use serde_json::Value;

pub struct Server {
    pub address: String,
    child: Child,
    /// Kept open, since the server has more to say.
    _messages: BufReader<ChildStderr>,
}

pub struct Response {
    pub status: u16,
    headers: Vec<(String, String)>,
    body: Vec<u8>,
}

impl Server {
    /// Returns once it is ready, on any free port.
    pub fn start(command: &mut Command) -> Self {
        let mut child = command
            .env("MCP_PORT", "0")
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let (mut messages, mut line) =
            (BufReader::new(child.stderr.take().unwrap()), String::new());
        messages.read_line(&mut line).unwrap();
        let address = line
            .trim()
            .split_once("http://")
            .unwrap_or_else(|| panic!("{line}"))
            .1
            .to_owned();
        Self {
            address,
            child,
            _messages: messages,
        }
    }

    pub fn connect(&self) -> Connection {
        Connection(BufReader::new(TcpStream::connect(&self.address).unwrap()))
    }

    /// `line` is a method and a target.
    pub fn send(&self, line: &str, headers: &[&str], body: &str) -> Response {
        let host = format!("Host: {}", self.address);
        let host =
            Some(host.as_str()).filter(|_| !headers.iter().any(|own| own.starts_with("Host:")));
        self.connect()
            .send(line, &[headers, host.as_slice()].concat(), body)
    }

    #[track_caller]
    pub fn get(&self, target: &str) -> Value {
        let response = self.send(&format!("GET {target}"), &[], "");
        assert_eq!(response.status, 200, "{}", response.json());
        response.json()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        drop(self.child.kill().and_then(|()| self.child.wait()));
    }
}

pub struct Connection(BufReader<TcpStream>);

impl Connection {
    pub fn send(&mut self, line: &str, headers: &[&str], body: &str) -> Response {
        let (headers, length) = (headers.join("\r\n"), body.len());
        let request = format!(
            "{line} HTTP/1.1\r\n{headers}\r\nContent-Type: application/json\r\nContent-Length: {length}\r\n\r\n{body}"
        );
        self.0.get_mut().write_all(request.as_bytes()).unwrap();
        let mut lines = self
            .0
            .by_ref()
            .lines()
            .map(Result::unwrap)
            .take_while(|line| !line.is_empty());
        let status = lines.next().unwrap()[9..12].parse().unwrap();
        let headers = lines.map(|line| {
            line.split_once(": ")
                .map(|(name, value)| (name.to_owned(), value.to_owned()))
                .unwrap()
        });
        let mut response = Response {
            status,
            headers: headers.collect(),
            body: Vec::new(),
        };
        response.body = vec![
            0;
            response
                .header("content-length")
                .map_or(0, |own| own.parse().unwrap())
        ];
        self.0.read_exact(&mut response.body).unwrap();
        response
    }
}

impl Response {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers
            .iter()
            .find(|(own, _)| own == name)
            .map(|(_, value)| value.as_str())
    }

    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap()
    }
}
