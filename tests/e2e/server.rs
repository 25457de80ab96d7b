//! A running stand-in, and as much of an HTTP client as the tests and the benchmark need.
//!
//! The client sends the headers that it is given as they are, so a test can forge `Host` and `Origin`. It reads only
//! bodies that have a `Content-Length`.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, ChildStderr, Command, Stdio};

use serde_json::Value;

/// A stand-in's process, which is killed when this is dropped.
pub struct Server {
    /// Where it listens, such as `127.0.0.1:41234`.
    pub address: String,
    child: Child,
    /// Kept open, since the server goes on writing to it.
    stderr: BufReader<ChildStderr>,
}

impl Server {
    /// Starts a `serve` or `environment-serve` command on any free port, and returns once it is ready.
    pub fn start(command: &mut Command) -> Self {
        let mut child = command
            .env("MCP_PORT", "0")
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();

        // Once it listens, it prints a line that ends with its URL.
        let mut stderr = BufReader::new(child.stderr.take().unwrap());
        let mut first_line = String::new();
        stderr.read_line(&mut first_line).unwrap();
        let (_, address) = first_line.trim().split_once("http://").expect(&first_line);
        Self {
            address: address.to_owned(),
            child,
            stderr,
        }
    }

    /// The peak resident set of its process so far, as Linux reports it.
    pub fn peak_mib(&self) -> f64 {
        self.status_mib("VmHWM:")
    }

    /// Its resident set now, as Linux reports it.
    #[allow(dead_code, reason = "only the benchmark has a use for it")]
    pub fn resident_mib(&self) -> f64 {
        self.status_mib("VmRSS:")
    }

    fn status_mib(&self, label: &str) -> f64 {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.child.id())).unwrap();
        // For example `VmHWM:     1024 kB`.
        let (_, rest) = status.split_once(label).unwrap();
        let kib: f64 = rest.split_whitespace().next().unwrap().parse().unwrap();
        kib / 1024.0
    }

    /// Ends it, and gives what it wrote to standard error after its URL.
    #[allow(dead_code, reason = "the benchmark has no use for it")]
    pub fn stop(mut self) -> String {
        self.child.kill().unwrap();
        std::io::read_to_string(&mut self.stderr).unwrap()
    }

    /// Sends it `SIGTERM`, and waits until it has ended.
    #[cfg(unix)]
    #[allow(dead_code, reason = "the benchmark has no use for it")]
    pub fn terminate(mut self) -> std::process::ExitStatus {
        use rustix::process::{Pid, Signal, kill_process};
        kill_process(Pid::from_child(&self.child), Signal::TERM).unwrap();
        self.child.wait().unwrap()
    }

    /// Opens a connection that can carry many requests.
    pub fn connect(&self) -> Connection {
        let stream = TcpStream::connect(&self.address).unwrap();
        Connection {
            stream: BufReader::new(stream),
        }
    }

    /// Sends a request such as `GET /books` on a new connection. Adds a `Host` header unless `headers` has one.
    pub fn send(&self, method_and_target: &str, headers: &[&str], body: &str) -> Response {
        let default_host = format!("Host: {}", self.address);
        let mut headers = headers.to_vec();
        let has_host = headers.iter().any(|header| header.starts_with("Host:"));
        if !has_host {
            headers.push(&default_host);
        }
        self.connect().send(method_and_target, &headers, body)
    }

    /// Gets `target`, asserts that the status is 200, and returns the body.
    #[track_caller]
    pub fn get_json(&self, target: &str) -> Value {
        let response = self.send(&format!("GET {target}"), &[], "");
        assert_eq!(response.status, 200, "{}", response.json());
        response.json()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if self.child.kill().is_ok() {
            let _ = self.child.wait();
        }
    }
}

/// An HTTP/1.1 connection to a [`Server`], or inside a tunnel to it.
pub struct Connection<Stream = TcpStream> {
    pub stream: BufReader<Stream>,
}

impl<Stream: Read + Write> Connection<Stream> {
    /// Sends a request such as `POST /books` with `body` as JSON, and waits for the response.
    ///
    /// `headers` are whole lines, and must include `Host`.
    pub fn send(&mut self, method_and_target: &str, headers: &[&str], body: &str) -> Response {
        let headers = headers.join("\r\n");
        let length = body.len();
        let request = format!(
            "{method_and_target} HTTP/1.1\r\n\
             {headers}\r\n\
             Content-Type: application/json\r\n\
             Content-Length: {length}\r\n\
             \r\n\
             {body}"
        );
        self.stream.get_mut().write_all(request.as_bytes()).unwrap();

        let mut response = self.read_head();
        if let Some(length) = response.header("content-length") {
            response.body = vec![0; length.parse().unwrap()];
            self.stream.read_exact(&mut response.body).unwrap();
        }
        response
    }

    /// Reads a response's status line and headers, and leaves its body in the stream.
    fn read_head(&mut self) -> Response {
        let mut lines = self.stream.by_ref().lines().map(Result::unwrap);

        // For example `HTTP/1.1 200 OK`.
        let status_line = lines.next().unwrap();
        let status = status_line.split(' ').nth(1).unwrap();

        let mut headers = Vec::new();
        for line in lines.take_while(|line| !line.is_empty()) {
            let (name, value) = line.split_once(": ").unwrap();
            headers.push((name.to_owned(), value.to_owned()));
        }
        Response {
            status: status.parse().unwrap(),
            headers,
            body: Vec::new(),
        }
    }
}

/// What a [`Server`] answered.
pub struct Response {
    /// The status code.
    pub status: u16,
    /// Names and values.
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

impl Response {
    /// The value of the first header called `name`. The server writes names in lower case.
    pub fn header(&self, name: &str) -> Option<&str> {
        let (_, value) = self
            .headers
            .iter()
            .find(|(header_name, _)| header_name == name)?;
        Some(value)
    }

    /// The body, which must be JSON.
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap()
    }
}
