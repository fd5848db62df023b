//! Which web pages may be the world. A browser lets any page open a WebSocket to this machine, and only
//! says in the `Origin` header which page it is.

use std::net::SocketAddr;

#[derive(Clone, Debug, Default)]
pub struct Origins(Vec<String>);

impl Origins {
    /// Fails with the entry that is no origin.
    pub fn parse(text: &str) -> Result<Origins, &str> {
        let entries = text.split([' ', ',']).filter(|entry| !entry.is_empty());
        entries.map(|entry| normal_form(entry).ok_or(entry)).collect::<Result<_, _>>().map(Origins)
    }

    /// Some libraries outside browsers give the address that they call as their origin. No page can come
    /// from there, since the agent holds that port. A name other than `localhost` proves nothing: its
    /// owner can point it at this machine once the page has loaded.
    pub fn admit(&self, origin: &str, called: SocketAddr) -> bool {
        let Some(origin) = normal_form(origin) else { return false };
        let authority = origin.strip_prefix("http://").or(origin.strip_prefix("ws://")).unwrap_or_default();
        self.0.contains(&origin)
            || authority == SocketAddr::new(called.ip().to_canonical(), called.port()).to_string()
            || (called.ip().to_canonical().is_loopback()
                && authority == format!("localhost:{}", called.port()))
    }
}

/// As a browser writes it. `null` is none, since any site can give that to a frame of its own.
pub fn normal_form(origin: &str) -> Option<String> {
    let origin = origin.strip_suffix('/').unwrap_or(origin).to_ascii_lowercase();
    let (scheme, authority) = origin.split_once("://")?;
    let authority = match scheme {
        "http" => authority.strip_suffix(":80"),
        "https" => authority.strip_suffix(":443"),
        _ => None,
    }
    .unwrap_or(authority);
    let is_plain = |text: &str| {
        !text.is_empty()
            && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._+:[]".contains(&byte))
    };
    (is_plain(scheme) && is_plain(authority)).then(|| format!("{scheme}://{authority}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_listed_pages_and_the_agents_own_address_are_admitted() {
        let origins = Origins::parse("HTTP://localhost:8000/, https://game.example:443").unwrap();
        let admit = |origin| origins.admit(origin, "127.0.0.1:4000".parse().unwrap());
        for origin in [
            "http://localhost:8000",
            "https://game.example",
            "http://127.0.0.1:4000",
            "http://localhost:4000",
        ] {
            assert!(admit(origin), "{origin}");
        }
        for origin in [
            "null",
            "",
            "http://localhost",
            "http://localhost:80000",
            "http://game.example",
            "https://game.example.other.example",
            "http://other.example:4000",
            "http://192.0.2.1:4000",
        ] {
            assert!(!admit(origin), "{origin}");
        }
    }

    #[test]
    fn what_would_admit_any_page_cannot_be_listed() {
        for entry in ["*", "null", "http://*", "localhost:8000", "http://a/page.html", "file://"] {
            assert_eq!(Origins::parse(entry).unwrap_err(), entry);
        }
    }
}
