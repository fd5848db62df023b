//! The thread that owns the open file and its run. It answers requests between bursts of steps.

use std::cell::OnceCell;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use jazzyk_runtime::Stopper;
use serde_json::{Value, json};
use tokio::sync::{oneshot, watch};

use crate::folder::Folder;
use crate::project::Project;
use crate::{Options, Outcome, catalogue, lock, text_of};

/// Programs are walked and freed by recursion. Only what is used of it takes memory.
const STACK_BYTES: usize = 256 << 20;
const SHORTEST_REST: Duration = Duration::from_millis(20);
const LONGEST_REST: Duration = Duration::from_secs(2);

type Request = (Value, oneshot::Sender<Outcome<Value>>);

/// Ends a lone agent's wait for its world, so that a request is heard.
pub type Bell = Arc<Mutex<Option<Stopper>>>;

/// Where requests are handed in.
#[derive(Clone)]
pub struct Counter {
    /// `None` closes the workshop.
    requests: Sender<Option<Request>>,
    bell: Bell,
    version: watch::Receiver<u64>,
}

/// What outlasts a project.
pub struct Setting {
    pub options: Options,
    pub folder: Arc<Folder>,
    pub bell: Bell,
    /// Of the examples, once they have been drawn.
    pub thumbnails: OnceCell<Vec<Option<String>>>,
}

struct Workshop {
    setting: Setting,
    project: Option<Project>,
    version: watch::Sender<u64>,
    /// The version has moved on since a page last had a frame.
    has_news: bool,
}

impl Counter {
    /// `None` once the workshop has closed.
    pub async fn ask(&self, request: Value) -> Option<Outcome<Value>> {
        let (sender, answer) = oneshot::channel();
        self.requests.send(Some((request, sender))).ok()?;
        lock(&self.bell).iter().for_each(Stopper::pause);
        answer.await.ok()
    }

    pub async fn news_after(&self, seen: u64) {
        let _ = self.version.clone().wait_for(|version| *version != seen).await;
    }

    pub fn close(&self) {
        let _ = self.requests.send(None);
        lock(&self.bell).iter().for_each(|stopper| {
            stopper.pause();
            stopper.stop();
        });
    }
}

pub fn start(options: Options) -> Outcome<(Counter, JoinHandle<()>)> {
    let (folder, file) = Folder::around(&options.path)?;
    let ((requests, inbox), (version, seen)) = (mpsc::channel(), watch::channel(1));
    let setting =
        Setting { options, folder: Arc::new(folder), bell: Bell::default(), thumbnails: OnceCell::new() };
    let counter = Counter { requests, bell: Arc::clone(&setting.bell), version: seen };
    let (opened, verdict) = mpsc::channel();
    let work = move || match file.map(|name| Project::open(&setting, &name, None, false)).transpose() {
        Ok(project) => {
            let _ = opened.send(Ok(()));
            Workshop { setting, project, version, has_news: true }.work(&inbox);
        }
        Err(cause) => _ = opened.send(Err(cause)),
    };
    let thread = thread::Builder::new().name("workshop".to_owned()).stack_size(STACK_BYTES).spawn(work);
    let thread = thread.map_err(|error| format!("cannot start a thread: {error}"))?;
    verdict.recv().map_err(|_| "the studio has failed")??;
    Ok((counter, thread))
}

impl Workshop {
    fn work(&mut self, inbox: &Receiver<Option<Request>>) {
        loop {
            let patience = self.project.as_ref().and_then(Project::time_to_work);
            match inbox.recv_timeout(patience.unwrap_or(Duration::MAX)) {
                Ok(Some((request, answer))) => _ = answer.send(self.answer(&request)),
                Ok(None) | Err(RecvTimeoutError::Disconnected) => return,
                Err(RecvTimeoutError::Timeout) => {
                    if self.project.as_mut().is_some_and(Project::work) {
                        self.announce();
                    }
                }
            }
        }
    }

    fn announce(&mut self) {
        if !std::mem::replace(&mut self.has_news, true) {
            self.version.send_modify(|version| *version += 1);
        }
    }

    fn answer(&mut self, request: &Value) -> Outcome<Value> {
        let Workshop { setting, project, .. } = self;
        let answer = match text_of(request, "do")? {
            "frame" => return Ok(self.frame(request)),
            "catalogue" => return Ok(catalogue::list(setting)),
            "look" if !project.as_mut().is_some_and(|project| project.look_at_files(setting)) => {
                return Ok(Value::Null);
            }
            "look" => Ok(Value::Null),
            "close" => {
                *project = None;
                Ok(Value::Null)
            }
            "open" => self.open(request).map(|()| Value::Null),
            verb => project.as_mut().ok_or("no file is open")?.obey(setting, verb, request),
        };
        self.announce();
        answer
    }

    fn open(&mut self, request: &Value) -> Outcome {
        // Two runs must not share a world.
        self.project = None;
        let (setting, file) = (&self.setting, text_of(request, "file")?);
        request["example"].as_str().map(|example| catalogue::copy(setting, example)).transpose()?;
        let is_blank = request["isBlank"] == true;
        self.project = Some(Project::open(setting, file, request["program"].as_str(), is_blank)?);
        Ok(())
    }

    /// It tells the page how long to rest, so that frames take a small share of a busy agent's time.
    fn frame(&mut self, request: &Value) -> Value {
        let began = Instant::now();
        let project = self.project.as_mut().map(|project| project.frame(request["edition"].as_u64()));
        let thrift = self.project.as_ref().map_or(0, Project::thrift);
        self.has_news = false;
        let rest = (began.elapsed() * thrift).clamp(SHORTEST_REST, LONGEST_REST);
        let mut frame = json!({ "version": *self.version.borrow(), "rest": rest.as_millis() as u64 });
        frame["project"] = project.into();
        frame
    }
}
