//! A real Nexuiz server on loopback, with its rcon as a witness.

use std::fs::File;
use std::net::UdpSocket;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use tempfile::TempDir;

const PROGRAM: &str = "/usr/games/darkplaces-server";
pub const GAME: &str = "/usr/share/games/nexuiz";
const PASSWORD: &str = "witness";
const PATIENCE: Duration = Duration::from_secs(90);

pub struct Server {
    child: Child,
    port: u16,
    folder: TempDir,
}

/// Asks until there is an answer.
#[track_caller]
pub fn eventually<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        match attempt() {
            Some(answer) => return answer,
            None => assert!(Instant::now() < deadline, "waited in vain until {what}"),
        }
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// One that nothing listens on.
pub fn free_port() -> u16 {
    UdpSocket::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

impl Server {
    /// `commands` have spaces between their words, as in `+g_ctf 1 +g_dm 0 +map eggandbacon`.
    pub fn start(commands: &str) -> Server {
        assert!(Path::new(PROGRAM).exists(), "install Debian's darkplaces-server and nexuiz-data");
        let (port, folder) = (free_port(), TempDir::new().unwrap());
        // By default it would listen on every interface, and announce itself to public servers. The IPv6
        // address makes that socket fail on purpose.
        let arguments = format!(
            "-nexuiz -basedir {GAME} -ip 127.0.0.1 -port {port} +net_address_ipv6 127.0.0.1:{port} +sv_public 0
            +sv_master1 \"\" +sv_master2 \"\" +sv_master3 \"\" +sv_master4 \"\"
            +sv_masterextra1 \"\" +sv_masterextra2 \"\" +sv_masterextra3 \"\" +sv_curl_defaulturl \"\"
            +rcon_secure 0 +rcon_password {PASSWORD} +g_start_delay 0
            +net_connectfloodblockingtimeout 0 +sys_colortranslation 0 {commands}"
        );
        let log = File::create(folder.path().join("log")).unwrap();
        let mut command = Command::new(PROGRAM);
        command.arg("-userdir").arg(folder.path()).args(arguments.split_whitespace());
        let child =
            command.stdin(Stdio::null()).stderr(log.try_clone().unwrap()).stdout(log).spawn().unwrap();
        let server = Server { child, port, folder };
        server.rcon("status");
        server
    }

    pub fn address(&self) -> String {
        format!("127.0.0.1:{}", self.port)
    }

    /// All that it has printed.
    pub fn log(&self) -> String {
        String::from_utf8_lossy(&std::fs::read(self.folder.path().join("log")).unwrap()).into()
    }

    /// Runs one console command, once, and gives the first packet of its output.
    #[track_caller]
    pub fn rcon(&self, command: &str) -> String {
        let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
        socket.connect(self.address()).unwrap();
        socket.set_read_timeout(Some(PATIENCE)).unwrap();
        let request = [b"\xff\xff\xff\xff", format!("rcon {PASSWORD} {command}").as_bytes()].concat();
        let mut reply = [0; 4096];
        // Until the server listens, the request is refused.
        let size = eventually("the server answers", || {
            socket.send(&request).and_then(|_| socket.recv(&mut reply)).ok()
        });
        String::from_utf8_lossy(&reply[5..size]).trim().into()
    }

    /// A field of an entity. The players are entities 1 and up.
    pub fn field(&self, entity: i64, name: &str) -> String {
        self.rcon(&format!("prvm_edictget server {entity} {name}"))
    }

    pub fn set(&self, entity: i64, name: &str, value: &str) {
        self.rcon(&format!("prvm_edictset server {entity} {name} \"{value}\""));
    }

    #[track_caller]
    pub fn number(&self, entity: i64, name: &str) -> f64 {
        self.field(entity, name).parse().unwrap()
    }

    #[track_caller]
    pub fn vector(&self, entity: i64, name: &str) -> [f64; 3] {
        let numbers: Vec<f64> =
            self.field(entity, name).split_whitespace().map(|n| n.parse().unwrap()).collect();
        numbers.try_into().unwrap()
    }

    /// The game's clock.
    pub fn time(&self) -> f64 {
        self.rcon("prvm_globalget server time").parse().unwrap()
    }

    /// Lets this much of the game's time pass.
    pub fn pass(&self, seconds: f64) {
        let end = self.time() + seconds;
        eventually("the time has passed", || (self.time() >= end).then_some(()));
    }

    /// Where a player comes to rest.
    #[track_caller]
    pub fn resting_place(&self, player: i64) -> [f64; 3] {
        eventually("the player rests", || {
            let place = self.vector(player, "origin");
            self.pass(0.25);
            (self.vector(player, "origin") == place).then_some(place)
        })
    }

    /// Puts a player there, and gives where it comes to rest.
    pub fn put(&self, player: i64, [x, y, z]: [f64; 3]) -> [f64; 3] {
        self.set(player, "velocity", "0 0 0");
        self.set(player, "origin", &format!("{x} {y} {z}"));
        self.resting_place(player)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
