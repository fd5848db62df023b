//! Where the broker is, and how to be let in. No message here shows a secret.

use std::path::{Path, PathBuf};
use std::time::Duration;

use async_nats::{ConnectError, ConnectErrorKind, ConnectOptions, ServerAddr};
use jazzyk_sdk::{Error, Result, Settings};
use percent_encoding::percent_decode_str;

use super::Trouble;

const GIVE_CREDENTIALS: &str =
    "set NATS_USER and NATS_PASSWORD, NATS_TOKEN, NATS_NKEY or NATS_CREDS to what it accepts";

#[derive(Clone, PartialEq)]
pub struct Access {
    servers: Vec<ServerAddr>,
    user: Option<String>,
    password_file: Option<PathBuf>,
    token_file: Option<PathBuf>,
    nkey_file: Option<PathBuf>,
    creds_file: Option<PathBuf>,
    tls_ca: Option<PathBuf>,
    tls_cert: Option<PathBuf>,
    tls_key: Option<PathBuf>,
}

impl Access {
    pub fn new(urls: &str, settings: &Settings<'_>) -> Result<Access> {
        let server = |url: &str| {
            let server: ServerAddr = url.trim().parse().ok()?;
            let has_path = !matches!(server.clone().into_inner().path(), "" | "/");
            (!server.is_websocket() && !server.host().is_empty() && !has_path).then_some(server)
        };
        let servers = urls.split(',').map(server).collect::<Option<_>>().ok_or_else(|| {
            let error = Error::new("`broker` is not the address of a NATS server");
            let form = "write nats://HOST:PORT or tls://HOST:PORT";
            // Another host than the command line might show the setting's line unmasked.
            if urls.contains('@') {
                error.with_fix(format!("{form}; in a password, write , / ? # as %2C %2F %3F %23"))
            } else {
                error.within(settings.get("broker").origin).with_fix(form)
            }
        })?;
        let text = |name| settings.get(name).string().filter(|text| !text.is_empty());
        let path = |name| text(name).map(|path| settings.get(name).directory.join(path));
        Ok(Access {
            servers,
            user: text("user").map(str::to_owned),
            password_file: path("password_file"),
            token_file: path("token_file"),
            nkey_file: path("nkey_file"),
            creds_file: path("creds_file"),
            tls_ca: path("tls_ca"),
            tls_cert: path("tls_cert"),
            tls_key: path("tls_key"),
        })
    }

    pub fn servers(&self) -> &[ServerAddr] {
        &self.servers
    }

    /// "the broker at …", without credentials.
    pub fn name(&self) -> String {
        let address = |server: &ServerAddr| {
            let url = server.clone().into_inner();
            format!("{}://{}:{}", url.scheme(), url.host_str().unwrap_or_default(), server.port())
        };
        format!("the broker at {}", self.servers.iter().map(address).collect::<Vec<_>>().join(", "))
    }

    /// Reads the files anew, so that a renewed secret takes hold with the next connection.
    pub fn options(&self) -> Result<ConnectOptions> {
        let mut options = self.log_in(ConnectOptions::new())?;
        if let Some(path) = file(&self.nkey_file, "NATS_NKEY") {
            let text = read(&path, "the nkey")?;
            let seed = text.lines().map(str::trim).find(|line| line.starts_with("SU"));
            let cause =
                || format!("{} holds no user's nkey seed, a line that starts with SU", path.display());
            options = options.nkey(seed.ok_or_else(|| Error::new(cause()))?.to_owned());
        }
        if let Some(path) = file(&self.creds_file, "NATS_CREDS") {
            options = options.credentials(&(read(&path, "the credentials")? + "\n")).map_err(|_| {
                Error::new(format!("{} is no .creds file, with a user's JWT and nkey seed", path.display()))
            })?;
        }
        if let Some(path) = file(&self.tls_ca, "NATS_CA") {
            options = options.add_root_certificates(pem(path, "CERTIFICATE")?).require_tls(true);
        }
        match (file(&self.tls_cert, "NATS_CERT"), file(&self.tls_key, "NATS_KEY")) {
            (Some(certificate), Some(key)) => Ok(options
                .add_client_certificate(pem(certificate, "CERTIFICATE")?, pem(key, "PRIVATE KEY")?)
                .require_tls(true)),
            (None, None) => Ok(options),
            _ => Err(Error::new("a client certificate and its key go together")
                .with_fix("set both `tls_cert` and `tls_key`, or NATS_CERT and NATS_KEY")),
        }
    }

    /// By password or token. The address comes first, then the settings, then the environment.
    fn log_in(&self, options: ConnectOptions) -> Result<ConnectOptions> {
        let decoded = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let in_url = self.servers.iter().find_map(|server| Some((server.username()?, server.password())));
        if let Some((user, Some(password))) = in_url {
            return Ok(options.user_and_password(decoded(user), decoded(password)));
        }
        let secret = |path: &Option<PathBuf>, what, name| match path {
            Some(path) => read(path, what).map(Some),
            None => Ok(variable(name)),
        };
        let in_url = in_url.map(|(user, _)| decoded(user));
        let user = in_url.clone().or(self.user.clone()).or_else(|| variable("NATS_USER"));
        let token = secret(&self.token_file, "the token", "NATS_TOKEN")?;
        match (user, secret(&self.password_file, "the password", "NATS_PASSWORD")?, in_url.or(token)) {
            (Some(user), Some(password), _) if self.token_file.is_none() => {
                Ok(options.user_and_password(user, password))
            }
            (.., Some(token)) => Ok(options.token(token)),
            (None, None, None) => Ok(options),
            _ => Err(Error::new("a user and a password go together")
                .with_fix("set both `user` and `password_file`, or NATS_USER and NATS_PASSWORD")),
        }
    }

    pub(super) fn explain(&self, error: &ConnectError) -> Trouble {
        let broker = self.name();
        let detail = std::error::Error::source(error).map_or_else(|| error.to_string(), ToString::to_string);
        match error.kind() {
            ConnectErrorKind::AuthorizationViolation => Trouble::Lasting(
                Error::new(format!("{broker} refuses the credentials, or their absence")).with_fix(GIVE_CREDENTIALS),
            ),
            ConnectErrorKind::Authentication => {
                Trouble::Lasting(Error::new(format!("the nkey seed for {broker} is damaged")))
            }
            // A failed handshake comes as an error of input or output.
            kind if kind == ConnectErrorKind::Tls
                || ["certificate", "alert", "corrupt message"].iter().any(|word| detail.contains(word)) =>
            {
                Trouble::Passing(Error::new(format!("cannot set up TLS with {broker}: {detail}")).with_fix(
                    "see that it speaks TLS, that `tls_ca` names its authority, and that `tls_cert` and `tls_key` \
                     are set if it asks for a client certificate",
                ))
            }
            _ => Trouble::Passing(
                Error::new(format!("cannot reach {broker}: {detail}"))
                    .with_fix("start it, with `nats-server --jetstream`, or correct the address"),
            ),
        }
    }
}

/// A client that reconnected by itself would send what it had queued ahead of the letters that were lost.
pub fn never_reconnecting(options: ConnectOptions) -> ConnectOptions {
    let first_try = std::sync::atomic::AtomicBool::new(true);
    options.reconnect_delay_callback(move |attempt| {
        // Attempts count from 1 again after a connection.
        let is_again = attempt == 1 && !first_try.swap(false, std::sync::atomic::Ordering::Relaxed);
        if is_again { Duration::MAX } else { Duration::ZERO }
    })
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|text| !text.is_empty())
}

fn file(setting: &Option<PathBuf>, name: &str) -> Option<PathBuf> {
    setting.clone().or_else(|| std::env::var_os(name).filter(|path| !path.is_empty()).map(PathBuf::from))
}

/// Without what editors add: a byte-order mark, carriage returns, white space at either end.
fn read(path: &Path, what: &str) -> Result<String> {
    // A secret may have been given in place of its file's name.
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_seed = name.starts_with("SU") && name.len() == 58;
    let shown = if is_seed { "a file, as the seed itself is given".into() } else { path.to_string_lossy() };
    let bytes =
        std::fs::read(path).map_err(|why| Error::new(format!("cannot read {what} from {shown}: {why}")))?;
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(text.trim().replace("\r\n", "\n")),
        _ => Err(Error::new(format!("{shown} is not UTF-8 text"))),
    }
}

fn pem(path: PathBuf, label: &str) -> Result<PathBuf> {
    let what = label.to_lowercase();
    if !read(&path, &format!("the {what}"))?.contains(&format!("{label}-----")) {
        Err(Error::new(format!("{} holds no {what} in PEM form", path.display())))
    } else if encoding_rs::Encoding::for_bom(&std::fs::read(&path)?).is_some() {
        // The client reads the file itself, and would pass over its first entry.
        Err(Error::new(format!("{} starts with a byte-order mark, which PEM does not allow", path.display()))
            .with_fix("save it as plain ASCII"))
    } else {
        Ok(path)
    }
}
