//! The other end of an agent's connection.

use std::fmt;
use std::io::{BufRead, BufReader, ErrorKind, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use jazzyk_tests::{Jazzyk, Outcome, Running};
use rustix::event::{PollFd, PollFlags, Timespec, poll};

const PATIENCE: Duration = Duration::from_secs(60);

/// Far below what an unbounded queue reaches in these tests.
pub const MOST_KIB: u64 = 64 << 10;

/// `program`, with a body `w`, and a last word that shows that `finalize` ran.
pub fn agent(program: &str) -> Jazzyk {
    let header = "declare module io as io notify io on finalize [{ finalized }] declare module w as socket";
    Jazzyk::agent(format!("{header}\n{program}"))
}

/// Waits for an [`agent`] to end, and takes its last word off its output.
#[track_caller]
pub fn finalized(agent: Running) -> Outcome {
    let mut outcome = agent.wait();
    let Some(before) = outcome.stdout.strip_suffix("finalized\n") else { panic!("no finalize: {outcome:?}") };
    outcome.stdout = before.to_owned();
    outcome
}

#[track_caller]
pub fn eventually<T>(mut attempt: impl FnMut() -> Option<T>) -> T {
    let began = Instant::now();
    loop {
        if let Some(outcome) = attempt() {
            return outcome;
        }
        assert!(began.elapsed() < PATIENCE, "it never came about");
        thread::sleep(Duration::from_millis(5));
    }
}

/// All that comes until the other end closes.
pub fn rest_of(mut stream: TcpStream) -> String {
    let mut text = String::new();
    if let Err(error) = stream.read_to_string(&mut text) {
        assert_eq!(error.kind(), ErrorKind::ConnectionReset);
    }
    text
}

/// A port on loopback where nothing listens. A connection holds it, so the system gives it to no other
/// test, but a listener that asks for it by number gets it.
pub struct Port {
    pub number: u16,
    _holder: [TcpStream; 2],
}

impl Port {
    pub fn reserve() -> Port {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        let holder = [TcpStream::connect(address).unwrap(), listener.accept().unwrap().0];
        drop(listener);
        // A process that another test is starting may have the listener for a moment.
        eventually(|| TcpStream::connect(address).err());
        Port { number: address.port(), _holder: holder }
    }

    /// As soon as something listens.
    pub fn call(&self) -> TcpStream {
        let stream = eventually(|| TcpStream::connect(self.to_string()).ok());
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream
    }
}

impl fmt::Display for Port {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "127.0.0.1:{}", self.number)
    }
}

pub struct World {
    pub stream: TcpStream,
    pub address: String,
    pub agent: Running,
    lines: BufReader<TcpStream>,
    listener: Option<TcpListener>,
}

impl World {
    pub fn of(jazzyk: Jazzyk) -> World {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap().to_string();
        let agent = jazzyk.args(&format!("--set w.address={address}")).spawn();
        World::accept(listener, agent)
    }

    pub fn accept(listener: TcpListener, agent: Running) -> World {
        let patience = Timespec::try_from(PATIENCE).unwrap();
        if poll(&mut [PollFd::new(&listener, PollFlags::IN)], Some(&patience)).unwrap() == 0 {
            panic!("the agent did not connect: {:?}", agent.wait());
        }
        let (stream, _) = listener.accept().unwrap();
        let address = listener.local_addr().unwrap().to_string();
        World { listener: Some(listener), ..World::over(stream, address, agent) }
    }

    /// The agent's next connection.
    pub fn again(self) -> World {
        World::accept(self.listener.unwrap(), self.agent)
    }

    pub fn calling(port: &Port, agent: Running) -> World {
        World::over(port.call(), port.to_string(), agent)
    }

    fn over(stream: TcpStream, address: String, agent: Running) -> World {
        stream.set_nodelay(true).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        World { lines: BufReader::new(stream.try_clone().unwrap()), stream, address, agent, listener: None }
    }

    /// Adds the last line end.
    pub fn send(&mut self, lines: &str) {
        self.stream.write_all(format!("{lines}\n").as_bytes()).unwrap();
    }

    /// Sends `text` again and again, until that fails.
    pub fn flood(&self, text: String, times: usize) -> JoinHandle<()> {
        let mut stream = self.stream.try_clone().unwrap();
        thread::spawn(move || drop((0..times).try_for_each(|_| stream.write_all(text.as_bytes()))))
    }

    /// Empty once the agent has closed its side.
    pub fn line(&mut self) -> String {
        let mut line = String::new();
        self.lines.read_line(&mut line).unwrap();
        line.trim_end().to_owned()
    }

    #[track_caller]
    pub fn expect(&mut self, lines: &[&str]) {
        for line in lines {
            assert_eq!(self.line(), *line);
        }
    }

    pub fn hang_up(self) -> Outcome {
        drop((self.stream, self.lines));
        finalized(self.agent)
    }

    pub fn end(mut self) -> Outcome {
        self.send(r#"{"end": "enough"}"#);
        finalized(self.agent).has_status(0).says(&["enough"])
    }
}
