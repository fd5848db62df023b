//! HTTP, for the page alone: an agent can run code, so every request must prove where it comes from.

use std::fs::File;
use std::io::Read;
use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Duration;

use axum::extract::{DefaultBodyLimit, Request, State};
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use jazzyk_sdk::{Error, Result};
use serde_json::{Value, json};

use crate::Options;
use crate::documents::LARGEST_TEXT;
use crate::workshop::{self, Counter};

const HTML: &str = "text/html; charset=utf-8";
const PAGE: [(&str, &str, &[u8]); 5] = [
    ("", HTML, include_bytes!("../dist/index.html")),
    ("studio.js", "text/javascript; charset=utf-8", include_bytes!("../dist/studio.js")),
    ("studio.css", "text/css; charset=utf-8", include_bytes!("../dist/studio.css")),
    ("icon.svg", "image/svg+xml", include_bytes!("../dist/icon.svg")),
    ("licences.txt", "text/plain; charset=utf-8", include_bytes!("../dist/licences.txt")),
];
/// CodeMirror writes its own styles.
const POLICY: &str = "default-src 'none'; script-src 'self'; connect-src 'self'; img-src 'self' data:; \
                      style-src 'self' 'unsafe-inline'; font-src data:; base-uri 'none'; form-action 'none'; \
                      frame-ancestors 'none'";
const LONGEST_POLL: Duration = Duration::from_secs(20);
const LOOK_AT_FILES_EVERY: Duration = Duration::from_millis(200);

pub struct Studio {
    listener: TcpListener,
    gate: Arc<Gate>,
    counter: Counter,
    workshop: JoinHandle<()>,
}

struct Gate {
    port: u16,
    token: String,
}

impl Studio {
    /// Opens the file or folder, and takes the port.
    pub fn open(options: Options) -> Result<Studio> {
        let wanted = options.port;
        let listen = || {
            let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, wanted))?;
            listener.set_nonblocking(true)?;
            listener.local_addr().map(|address| (listener, address.port()))
        };
        let (listener, port) = listen().map_err(|error| {
            Error::new(format!("cannot listen on port {wanted}: {error}"))
                .with_fix("without --port, any free one is taken")
        })?;
        let mut secret = [0; 16];
        File::open("/dev/urandom")
            .and_then(|mut source| source.read_exact(&mut secret))
            .map_err(|error| Error::new(format!("cannot draw a token: {error}")))?;
        let gate = Arc::new(Gate { port, token: format!("{:032x}", u128::from_le_bytes(secret)) });
        let (counter, workshop) = workshop::start(options).map_err(Error::new)?;
        Ok(Studio { listener, gate, counter, workshop })
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}/{}/", self.gate.port, self.gate.token)
    }

    /// What ends [`Studio::serve`] from another thread.
    pub fn stopper(&self) -> impl Fn() + Send + Sync + use<> {
        let counter = self.counter.clone();
        move || counter.close()
    }

    /// Returns once it is stopped and the agent is finalized.
    pub fn serve(self) -> Result<()> {
        let Studio { listener, gate, counter, workshop } = self;
        let serve = async {
            let listener = tokio::net::TcpListener::from_std(listener)?;
            let keep_looking = async {
                while counter.ask(json!({ "do": "look" })).await.is_some() {
                    tokio::time::sleep(LOOK_AT_FILES_EVERY).await;
                }
            };
            tokio::select! {
                served = axum::serve(listener, router(gate, counter.clone())).into_future() => served,
                () = keep_looking => Ok(()),
            }
        };
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let served = runtime.and_then(|runtime| runtime.block_on(serve));
        counter.close();
        workshop.join().map_err(|_| Error::new("the studio has failed"))?;
        served.map_err(|error| Error::new(format!("cannot serve the page: {error}")))
    }
}

fn router(gate: Arc<Gate>, counter: Counter) -> Router {
    let home = format!("/{}/", gate.token);
    let to_home = Redirect::temporary(&home);
    let mut router = Router::new()
        .route(home.trim_end_matches('/'), get(async move || to_home))
        .route(&format!("{home}api"), post(answer));
    for (name, kind, content) in PAGE {
        router = router
            .route(&format!("{home}{name}"), get(async move || ([(header::CONTENT_TYPE, kind)], content)));
    }
    // JSON may spell a byte in six.
    let limit = DefaultBodyLimit::max(7 * LARGEST_TEXT);
    router.with_state(counter).layer(limit).layer(middleware::from_fn_with_state(gate, guard))
}

impl Gate {
    /// Another site's page may send requests here, and by rebinding its name in DNS, read the answers.
    fn objection(&self, method: &Method, path: &str, headers: &HeaderMap) -> Option<&'static str> {
        let text = |name| headers.get(name).map(|value: &HeaderValue| value.to_str().unwrap_or_default());
        let host = text(header::HOST).unwrap_or_default();
        // The port may be another, where it is forwarded.
        let name = host.rsplit_once(':').map_or(host, |(name, _)| name);
        let is_own_origin = match text(header::ORIGIN) {
            Some(origin) => origin.strip_prefix("http://") == Some(host),
            None => matches!(*method, Method::GET | Method::HEAD),
        };
        let given = path.split('/').nth(1).unwrap_or_default();
        // In a time that does not tell how much of it was right.
        let difference =
            given.bytes().zip(self.token.bytes()).fold(0, |sum, (one, other)| sum | (one ^ other));
        if !matches!(name, "127.0.0.1" | "localhost") {
            Some("This is not the host that `jazzyk studio` printed.\n")
        } else if !is_own_origin {
            Some("Only the studio's own page may ask this.\n")
        } else if given.len() != self.token.len() || difference != 0 {
            Some("Open the whole address that `jazzyk studio` printed. Each start has a new one.\n")
        } else {
            None
        }
    }
}

async fn guard(State(gate): State<Arc<Gate>>, request: Request, next: Next) -> Response {
    let mut response = match gate.objection(request.method(), request.uri().path(), request.headers()) {
        Some(why) => (StatusCode::FORBIDDEN, why).into_response(),
        None => next.run(request).await,
    };
    for (name, value) in [
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "same-origin"),
        (header::CACHE_CONTROL, "no-store"),
    ] {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

/// A request with `after` waits until there is something newer than that version.
async fn answer(State(counter): State<Counter>, Json(request): Json<Value>) -> Response {
    if let Some(seen) = request["after"].as_u64() {
        let _ = tokio::time::timeout(LONGEST_POLL, counter.news_after(seen)).await;
    }
    match counter.ask(request).await {
        Some(Ok(answer)) => Json(answer).into_response(),
        Some(Err(cause)) => Json(json!({ "refused": cause })).into_response(),
        None => StatusCode::SERVICE_UNAVAILABLE.into_response(),
    }
}
