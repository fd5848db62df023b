//! A real `nats-server` on loopback, and a bare client to look at it with.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use serde_json::Value as Json;
use tempfile::TempDir;

pub struct Server {
    folder: TempDir,
    process: Option<Child>,
    /// -1, for any that is free, until it has run.
    port: i32,
}

/// Only a hang takes this long.
fn eventually<T>(what: impl Fn() -> String, mut attempt: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        match attempt() {
            Some(found) => return found,
            None => assert!(start.elapsed() < Duration::from_secs(90), "{}", what()),
        }
        std::thread::sleep(Duration::from_millis(10));
    }
}

impl Server {
    pub fn start() -> Server {
        Server::with("jetstream { store_dir: store }")
    }

    pub fn with(configuration: &str) -> Server {
        let mut server = Server { folder: TempDir::new().unwrap(), process: None, port: -1 };
        server.configure(configuration);
        server.restart();
        server
    }

    /// For its next start.
    pub fn configure(&self, configuration: &str) {
        std::fs::write(self.path("server.conf"), configuration).unwrap();
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// On the same port and store.
    pub fn restart(&mut self) {
        self.kill();
        let debian = Path::new("/usr/sbin/nats-server");
        let mut command = Command::new(if debian.exists() { debian } else { Path::new("nats-server") });
        command.args(["--config", "server.conf", "--addr", "127.0.0.1", &format!("--port={}", self.port)]);
        command.current_dir(&self.folder).stderr(File::create(self.path("log")).unwrap());
        self.process = Some(command.spawn().expect("nats-server is installed"));
        let log = || std::fs::read_to_string(self.path("log")).unwrap();
        self.port = eventually(log, || {
            let log = Some(log()).filter(|log| log.contains("Server is ready"))?;
            log.split_once("client connections on 127.0.0.1:")?.1.lines().next()?.parse().ok()
        });
    }

    /// With SIGKILL.
    pub fn kill(&mut self) {
        if let Some(mut process) = self.process.take() {
            let _ = process.kill();
            let _ = process.wait();
        }
    }

    pub fn address(&self) -> String {
        format!("127.0.0.1:{}", self.port)
    }

    pub fn url(&self) -> String {
        format!("nats://{}", self.address())
    }

    /// Publishes, and gives JetStream's answer.
    pub fn request(&self, subject: &str, payload: &str) -> Json {
        let mut socket = TcpStream::connect(self.address()).unwrap();
        socket.set_read_timeout(Some(Duration::from_secs(90))).unwrap();
        let (start, size) = ("CONNECT {\"verbose\":false}\r\nSUB answer 1", payload.len());
        write!(socket, "{start}\r\nPUB {subject} answer {size}\r\n{payload}\r\n").unwrap();
        let lines = BufReader::new(socket).lines().map(Result::unwrap);
        serde_json::from_str(&lines.skip_while(|line| !line.starts_with("MSG")).nth(1).unwrap()).unwrap()
    }

    /// Until the team's stream has just this many letters.
    pub fn await_letters(&self, team: &str, count: u64) {
        let info = || self.request(&format!("$JS.API.STREAM.INFO.jazzyk_{team}"), "");
        eventually(|| info().to_string(), || (info()["state"]["messages"] == count).then_some(()));
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.kill();
    }
}
