//! Where a world is, or where it is awaited.

use std::path::{Path, PathBuf};

use jazzyk_sdk::{Error, Origin, Result, SettingValue};
use tokio_tungstenite::tungstenite::http::Uri;

pub const FORMS: &str = "an address is HOST:PORT, ws://HOST:PORT/PATH, unix:PATH or exec:COMMAND";
const LISTENING_FORMS: &str =
    "an address to listen on is :PORT, HOST:PORT, ws://:PORT, ws://HOST:PORT or unix:PATH";
const TUNNEL: &str = "use ws://, through a tunnel such as `ssh -L` or stunnel if the way must be encrypted";

#[derive(Clone)]
pub struct Address {
    pub written: String,
    pub origin: Origin,
    pub place: Place,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Place {
    Tcp(Endpoint),
    /// With the URL's path and query.
    WebSocket(Endpoint, String),
    Unix(PathBuf),
    Exec {
        command: String,
        directory: PathBuf,
    },
}

/// Only where the agent listens may the host be empty, for loopback, or the port 0, for a free one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Endpoint {
    pub host: String,
    pub port: u16,
}

impl Address {
    pub fn new(setting: SettingValue<'_>, listens: bool) -> Result<Option<Address>> {
        let Some(written) = setting.string() else { return Ok(None) };
        let place = Place::parse(written, setting.directory, listens).map_err(|cause| {
            let forms = if listens { LISTENING_FORMS } else { FORMS };
            let fix = if written.starts_with("wss://") { TUNNEL } else { forms };
            Error::new(format!("the address `{written}` {cause}")).within(setting.origin).with_fix(fix)
        })?;
        Ok(Some(Address { written: written.into(), origin: setting.origin, place }))
    }

    pub fn is_command(&self) -> bool {
        matches!(self.place, Place::Exec { .. })
    }
}

impl Place {
    fn parse(text: &str, directory: &Path, listens: bool) -> Result<Place, &'static str> {
        match text.split_once(':') {
            Some(("unix", "")) => Err("has no path"),
            Some(("unix", path)) => Ok(Place::Unix(directory.join(path))),
            Some(("exec", _)) if listens => Err("starts a world, so there is nothing to `listen` for"),
            Some(("exec", command)) if command.trim().is_empty() => Err("has no command"),
            Some(("exec", command)) => {
                Ok(Place::Exec { command: command.into(), directory: directory.into() })
            }
            Some(("ws", rest)) if rest.starts_with("//") => Place::parse_url(&rest[2..], listens),
            Some(("wss", rest)) if rest.starts_with("//") => Err("needs TLS, which is not supported"),
            Some((_, rest)) if rest.starts_with("//") => Err("is a kind of URL that is not supported"),
            _ => Endpoint::parse(text, listens).map(Place::Tcp),
        }
    }

    fn parse_url(text: &str, listens: bool) -> Result<Place, &'static str> {
        let (authority, resource) = text.split_at(text.find(['/', '?']).unwrap_or(text.len()));
        if authority.contains('@') {
            return Err("has a user's name, which is not supported");
        }
        let has_port = is_number(authority) || (authority.contains(':') && !authority.ends_with(']'));
        let endpoint = Endpoint::parse(&[authority, if has_port { "" } else { ":80" }].concat(), listens)?;
        let resource = format!("/{}", resource.strip_prefix('/').unwrap_or(resource));
        if !resource.is_ascii() || resource.contains('#') || resource.parse::<Uri>().is_err() {
            return Err("has a character in its path that must be written with %, as a space is with %20");
        }
        Ok(Place::WebSocket(endpoint, resource))
    }
}

impl Endpoint {
    fn parse(text: &str, listens: bool) -> Result<Endpoint, &'static str> {
        let (host, port) = match text.rsplit_once(':') {
            Some(parts) => parts,
            None if listens && is_number(text) => ("", text),
            None => return Err(if listens { "needs a port" } else { "needs both a host and a port" }),
        };
        let port =
            port.parse().ok().filter(|&port| port > 0 || listens).ok_or("needs a port from 1 to 65535")?;
        let host = match host.strip_prefix('[').and_then(|host| host.strip_suffix(']')) {
            Some(bracketed) => bracketed,
            None if host.contains(':') => {
                return Err("has several colons; an IPv6 host goes in square brackets");
            }
            None => host,
        };
        if host.contains(char::is_whitespace) {
            return Err("has a space in its host");
        }
        if host.is_empty() && !listens {
            return Err("needs a host, or the setting `listen`");
        }
        Ok(Endpoint { host: host.into(), port })
    }

    /// As a URL has it.
    pub fn authority(&self) -> String {
        let Endpoint { host, port } = self;
        if host.contains(':') { format!("[{host}]:{port}") } else { format!("{host}:{port}") }
    }
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(host: &str, port: u16) -> Endpoint {
        Endpoint { host: host.into(), port }
    }

    #[test]
    fn addresses_are_read_or_refused_with_a_cause() {
        let parse = |text| Place::parse(text, Path::new("agents"), false);
        assert_eq!(parse("[::1]:80"), Ok(Place::Tcp(at("::1", 80))));
        assert_eq!(parse("unix:a:b"), Ok(Place::Unix("agents/a:b".into())));
        assert_eq!(parse("unix:/a"), Ok(Place::Unix("/a".into())));
        assert_eq!(parse("ws://a"), Ok(Place::WebSocket(at("a", 80), "/".into())));
        assert_eq!(parse("ws://[::1]?k=a:b"), Ok(Place::WebSocket(at("::1", 80), "/?k=a:b".into())));
        assert_eq!(parse("ws://a:9/b/c"), Ok(Place::WebSocket(at("a", 9), "/b/c".into())));
        for (text, cause) in [
            ("", "both"),
            ("localhost", "both"),
            ("80", "both"),
            (":80", "`listen`"),
            ("a:0", "65535"),
            ("a:65536", "65535"),
            ("::1:80", "brackets"),
            ("tcp://a:80", "URL"),
            ("wss://a:80", "TLS"),
            ("ws://", "host"),
            ("ws://me:word@a", "user"),
            ("ws://a/b c", "%20"),
            ("unix:", "path"),
            ("exec: ", "command"),
        ] {
            assert!(parse(text).unwrap_err().contains(cause), "{text}");
        }
    }

    #[test]
    fn a_listener_needs_only_a_port() {
        let parse = |text| Place::parse(text, Path::new(""), true);
        assert_eq!(parse("4000"), Ok(Place::Tcp(at("", 4000))));
        assert_eq!(parse(":0"), Ok(Place::Tcp(at("", 0))));
        assert_eq!(parse("ws://:9/a"), Ok(Place::WebSocket(at("", 9), "/a".into())));
        assert!(parse("exec:world").unwrap_err().contains("`listen`"));
        assert!(parse("localhost").unwrap_err().contains("port"));
    }
}
