//! An URBI server that says what a test tells it to.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::time::Duration;

use jazzyk_tests::{Jazzyk, Outcome, Running};
use rustix::event::{PollFd, PollFlags, Timespec, poll};

const PATIENCE: Duration = Duration::from_secs(60);

/// `program` from line 2 on, with a body `b`.
pub fn agent(program: &str) -> Jazzyk {
    Jazzyk::agent(format!("declare module b as urbi\n{program}"))
}

pub struct Server {
    pub address: String,
    pub agent: Running,
    listener: TcpListener,
    client: BufReader<TcpStream>,
    /// For the commands last heard.
    receipt: String,
}

impl Server {
    pub fn of(jazzyk: Jazzyk) -> Server {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap().to_string();
        let agent = jazzyk.args(&format!("--set b.address={address}")).spawn();
        let Some(client) = accept(&listener) else { panic!("the agent did not connect: {:?}", agent.wait()) };
        Server { address, agent, listener, client, receipt: String::new() }
    }

    /// The commands of one update or round trip, which it does not yet confirm.
    pub fn hear(&mut self) -> String {
        let mut line = String::new();
        self.client.read_line(&mut line).unwrap();
        let (commands, number) = line.rsplit_once(" jzdone: ").expect("the agent has hung up");
        self.receipt = format!("[00000009:jzdone] {}.000000\n", number.trim_end_matches([';', '\n']));
        commands.to_owned()
    }

    pub fn say(&mut self, bytes: impl AsRef<[u8]>) {
        self.client.get_mut().write_all(bytes.as_ref()).unwrap();
    }

    /// Confirms all that it has heard.
    pub fn confirm(&mut self) {
        self.say(self.receipt.clone());
    }

    #[track_caller]
    pub fn answer(&mut self, commands: &str, reply: impl AsRef<[u8]>) {
        assert_eq!(self.hear(), commands);
        self.say(reply);
        self.confirm();
    }

    pub fn hang_up(&mut self) {
        self.client.get_ref().shutdown(std::net::Shutdown::Both).unwrap();
    }

    pub fn accept_again(&mut self) {
        self.client = accept(&self.listener).expect("the agent did not come back");
    }

    pub fn outcome(self) -> Outcome {
        self.agent.wait()
    }
}

fn accept(listener: &TcpListener) -> Option<BufReader<TcpStream>> {
    let patience = Timespec::try_from(PATIENCE).unwrap();
    if poll(&mut [PollFd::new(listener, PollFlags::IN)], Some(&patience)).unwrap() == 0 {
        return None;
    }
    let (mut stream, _) = listener.accept().unwrap();
    stream.set_nodelay(true).unwrap();
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    // An agent that has already ended takes no banner.
    let _ = stream.write_all(b"[00000001:start] *** URBI \"1.x\n[00000001:ident] *** ID: U1\n");
    Some(BufReader::new(stream))
}

/// The address of a server for any number of clients, whose every answer is a new number.
pub fn counting() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    let serve = |mut client: TcpStream| -> std::io::Result<()> {
        client.set_nodelay(true)?;
        for (count, command) in BufReader::new(client.try_clone()?).split(b';').enumerate() {
            let command = String::from_utf8(command?).unwrap();
            let Some((tag, code)) = command.trim().split_once(": ") else { continue };
            let value = if tag == "jzdone" { code.to_owned() } else { (count + 1).to_string() };
            client.write_all(format!("[00000001:{tag}] {value}\n").as_bytes())?;
        }
        Ok(())
    };
    std::thread::spawn(move || {
        for client in listener.incoming().flatten() {
            std::thread::spawn(move || serve(client));
        }
    });
    address
}
