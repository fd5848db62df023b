//! Getting in: addresses, credentials and TLS.

use std::process::Command;

use data_encoding::BASE64URL_NOPAD;
use jazzyk_tests::{Jazzyk, Outcome};
use nkeys::KeyPair;
use serde_json::{Value as Json, json};

use super::process;
use super::server::Server;

const JETSTREAM: &str = "jetstream { store_dir: store }";
const SECRET: &str = "hunter2";
const REFUSED: &str = "refuses the credentials";
const AGENTS: &[(&str, &str)] = &[("ann", "send mail [{ bob, hello }], exit"), ("bob", "skip")];

/// It ends well only once the broker has confirmed its letter.
fn sender(url: &str) -> Jazzyk {
    process(AGENTS, url, "ann")
}

#[track_caller]
fn assert_refused(jazzyk: Jazzyk, status: i32, parts: &[&str]) -> Outcome {
    let outcome = jazzyk.run().has_status(status).says(parts).prints("");
    assert!(!outcome.stderr.contains(SECRET), "{}", outcome.stderr);
    outcome
}

#[test]
fn a_wrong_address_is_refused_without_its_password() {
    for url in
        ["http://127.0.0.1:1", "nats://u:hunter2@127.0.0.1:x", "nats://u:a/hunter2@127.0.0.1:1", "u:hunter2@"]
    {
        assert_refused(sender(url), 2, &["not the address of a NATS server", "nats://HOST:PORT"]);
    }
    let url = "nats://u:hunter2@127.0.0.1:x";
    assert_refused(sender(url).args(&format!("--set mail.brokr={url}")), 2, &["brokr"]);
    let program = format!("declare module mail as mail(broker = \"{url}\") exit");
    assert_refused(Jazzyk::agent(program), 2, &["not the address"]);
}

#[test]
#[ignore = "needs nats-server: make test-all"]
fn a_broker_that_is_down_or_lacks_jetstream_is_named() {
    let mut server = Server::with("");
    assert_refused(sender(&server.url()), 1, &[&server.url(), "has no JetStream", "--jetstream"]);
    server.kill();
    let url = format!("nats://ann:{SECRET}@{}", server.address());
    assert_refused(sender(&url), 1, &[&format!("cannot reach the broker at {}", server.url()), "refused"]);
    let program = format!("declare module mail as mail(broker = \"{url}\") exit");
    assert_refused(Jazzyk::agent(program), 1, &["cannot reach", "nats://***********@"]);
}

#[test]
#[ignore = "needs nats-server: make test-all"]
fn a_password_comes_from_the_address_a_file_or_the_environment() {
    let server =
        Server::with(&format!("{JETSTREAM}\nauthorization {{ user: ann, password: \"{SECRET}/@\" }}"));
    let with = |password: &str| sender(&format!("nats://ann:{password}@{}", server.address()));
    let recorded = with("hunter2%2F%40").args("--record run.jzr").run().has_status(0);
    let recording = std::fs::read(recorded.folder().join("run.jzr")).unwrap();
    assert!(!String::from_utf8_lossy(&recording).contains(SECRET));
    recorded.then().args("replay run.jzr").run().has_status(0);

    let plain = || sender(&server.url());
    plain().env("NATS_USER", "ann").env("NATS_PASSWORD", "hunter2/@").run().has_status(0);
    let from_file = || plain().args("--set mail.user=ann --set mail.password_file=secret");
    from_file().file("secret", "\u{feff}hunter2/@\r\n").run().has_status(0);
    let utf16: Vec<_> = "\u{feff}hunter2/@".encode_utf16().flat_map(u16::to_le_bytes).collect();
    from_file().file("secret", utf16).run().has_status(0);

    assert_refused(with(SECRET), 1, &[&server.url(), REFUSED]);
    assert_refused(plain(), 1, &[REFUSED, "NATS_PASSWORD"]);
    assert_refused(from_file(), 1, &["cannot read the password", "secret"]);
    assert_refused(plain().env("NATS_PASSWORD", SECRET), 1, &["a user and a password go together"]);
}

#[test]
#[ignore = "needs nats-server: make test-all"]
fn so_does_a_token() {
    let server = Server::with(&format!("{JETSTREAM}\nauthorization {{ token: {SECRET} }}"));
    sender(&format!("nats://{SECRET}@{}", server.address())).run().has_status(0);
    sender(&server.url()).env("NATS_TOKEN", SECRET).run().has_status(0);
    sender(&server.url()).args("--set mail.token_file=token").file("token", SECRET).run().has_status(0);
    assert_refused(sender(&format!("nats://{SECRET}x@{}", server.address())), 1, &[REFUSED]);
}

#[test]
#[ignore = "needs nats-server: make test-all"]
fn the_documented_permissions_are_enough_and_fewer_are_named() {
    let user = |name, allowed| {
        format!(
            "{{ user: {name}, password: {SECRET}, permissions: {{ publish: [{allowed}], subscribe: \"_INBOX.>\" }} }}"
        )
    };
    let users = [user("full", r#""jazzyk.team.>", "$JS.>""#), user("mute", r#""$JS.>""#)].join(", ");
    let server = Server::with(&format!("{JETSTREAM}\nauthorization {{ users: [{users}] }}"));
    let named = |name| sender(&format!("nats://{name}:{SECRET}@{}", server.address()));
    named("full").run().has_status(0);
    assert_refused(named("mute"), 1, &["jazzyk.team.bob", "allow this user jazzyk.team.>"]);
}

#[test]
#[ignore = "needs nats-server: make test-all"]
fn an_nkey_signs_in() {
    let user = KeyPair::new_user();
    let server =
        Server::with(&format!("{JETSTREAM}\nauthorization {{ users: [{{ nkey: {} }}] }}", user.public_key()));
    let with =
        |seed: String| sender(&server.url()).args("--set mail.nkey_file=user.nk").file("user.nk", seed);
    with(user.seed().unwrap()).run().has_status(0);
    assert_refused(with(KeyPair::new_user().seed().unwrap()), 1, &[REFUSED]);
    assert_refused(with(format!("SU{SECRET}")), 1, &["seed", "damaged"]);
    assert_refused(with(SECRET.into()), 1, &["user.nk holds no user's nkey seed"]);
}

fn jwt(issuer: &KeyPair, subject: &KeyPair, nats: Json) -> String {
    let claims =
        json!({"jti": "1", "iat": 1, "iss": issuer.public_key(), "sub": subject.public_key(), "nats": nats});
    let encode = |json: Json| BASE64URL_NOPAD.encode(json.to_string().as_bytes());
    let signed = format!("{}.{}", encode(json!({"typ": "JWT", "alg": "ed25519-nkey"})), encode(claims));
    format!("{signed}.{}", BASE64URL_NOPAD.encode(&issuer.sign(signed.as_bytes()).unwrap()))
}

fn creds(account: &KeyPair) -> String {
    let user = KeyPair::new_user();
    let token =
        jwt(account, &user, json!({"type": "user", "version": 2, "subs": -1, "data": -1, "payload": -1}));
    let part = |label, text| format!("-----BEGIN {label}-----\n{text}\n------END {label}------\n\n");
    part("NATS USER JWT", token) + &part("USER NKEY SEED", user.seed().unwrap())
}

#[test]
#[ignore = "needs nats-server: make test-all"]
fn a_creds_file_signs_in() {
    let (operator, system, account) =
        (KeyPair::new_operator(), KeyPair::new_account(), KeyPair::new_account());
    let entry = |account: &KeyPair, storage: i32| {
        let limits = json!({"subs": -1, "data": -1, "payload": -1, "conn": -1, "imports": -1, "exports": -1,
            "wildcards": true, "disk_storage": storage, "mem_storage": storage, "streams": storage, "consumer": storage});
        let token = jwt(&operator, account, json!({"type": "account", "version": 2, "limits": limits}));
        format!("{}: \"{token}\"", account.public_key())
    };
    let server = Server::with(&format!(
        "{JETSTREAM}\noperator: \"{}\"\nsystem_account: {}\nresolver: MEMORY\nresolver_preload: {{ {}, {} }}",
        jwt(&operator, &operator, json!({"type": "operator", "version": 2})),
        system.public_key(),
        entry(&system, 0),
        entry(&account, -1),
    ));
    let with = |text: String| sender(&server.url()).env("NATS_CREDS", "user.creds").file("user.creds", text);
    with(creds(&account)).run().has_status(0);
    with(creds(&account).replace('\n', "\r\n")).run().has_status(0);
    assert_refused(with(creds(&KeyPair::new_account())), 1, &[REFUSED]);
    assert_refused(with(SECRET.into()), 1, &["user.creds is no .creds file"]);
}

#[test]
#[ignore = "needs nats-server and openssl: make test-all"]
fn tls_checks_both_sides() {
    let mut server = Server::start();
    let certify = |name: &str, more: &str| {
        let arguments = format!(
            "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN={name} \
             -keyout {name}.key -out {name}.pem {more}"
        );
        let mut openssl = Command::new("openssl");
        let output =
            openssl.args(arguments.split_whitespace()).current_dir(server.path("")).output().unwrap();
        assert!(output.status.success(), "{output:?}");
    };
    let leaf =
        "-CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE -addext subjectAltName=IP:127.0.0.1";
    for (name, more) in [("ca", ""), ("other", ""), ("server", leaf), ("client", leaf)] {
        certify(name, more);
    }
    let (url, folder) = (format!("tls://{}", server.address()), server.path(""));
    let trusting = |ca: &str| sender(&url).env("NATS_CA", folder.join(ca));
    assert_refused(trusting("ca.pem"), 1, &["cannot set up TLS"]);

    let tls = |more| {
        format!("{JETSTREAM}\ntls {{ cert_file: server.pem, key_file: server.key, timeout: 60 {more} }}")
    };
    server.configure(&tls(""));
    server.restart();
    trusting("ca.pem").run().has_status(0);
    assert_refused(trusting("other.pem"), 1, &["cannot set up TLS", "certificate"]);
    assert_refused(sender(&server.url()), 1, &["cannot set up TLS", "`tls_ca`"]);
    assert_refused(trusting("ca.key"), 1, &["holds no certificate"]);
    let pem = std::fs::read_to_string(folder.join("ca.pem")).unwrap();
    let saved = |text: String| sender(&url).args("--set mail.tls_ca=ca.pem").file("ca.pem", text);
    saved(pem.replace('\n', "\r\n")).run().has_status(0);
    assert_refused(saved(format!("\u{feff}{pem}")), 1, &["byte-order mark"]);

    server.configure(&tls(", ca_file: ca.pem, verify: true"));
    server.restart();
    let certified = || trusting("ca.pem").env("NATS_CERT", folder.join("client.pem"));
    certified().env("NATS_KEY", folder.join("client.key")).run().has_status(0);
    assert_refused(certified(), 1, &["a client certificate and its key go together"]);
    assert_refused(trusting("ca.pem"), 1, &["`tls_cert`"]);
}
