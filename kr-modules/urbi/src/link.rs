//! The agent's tie to its server, over one connection after another.

use std::net::TcpStream;

use jazzyk_sdk::{Call, Error, Origin, Result, Stream, Waiting};

use crate::Fault;
use crate::configuration::Configuration;
use crate::dial::{Attempt, Redial};
use crate::remarks::{Level, Remark, Remarks};
use crate::session::{Answer, Session, Stop};

/// How often a resting agent looks for the server's errors, or for the server, in seconds.
const LOOK: f64 = 0.05;

struct Told {
    code: String,
    is_background: bool,
    origin: Origin,
}

pub struct Link {
    pub address: String,
    configuration: Configuration,
    session: Option<Session>,
    redial: Redial,
    /// The notifications on initialize. What they define ends with a connection, so each new one gets them.
    setup: Vec<Told>,
    /// Those of sessions that are over.
    remarks: Vec<Remarks>,
    /// What the agent senses: it changes only between steps.
    pub is_connected: bool,
    /// The user has been told that the server is away.
    is_missed: bool,
}

impl Link {
    pub fn open(configuration: &Configuration, call: &mut Call<'_>) -> Result<Link> {
        let address = configuration.address.clone().ok_or_else(|| {
            Error::new("the module has no `address`").with_fix(
                "declare it with (address = \"localhost:54000\"), or pass --set MODULE.address=HOST:PORT",
            )
        })?;
        let attempt = Attempt::start(&address, configuration.timeout, call.host())?;
        let mut link = Link {
            address,
            configuration: configuration.clone(),
            session: None,
            redial: Redial::new(),
            setup: Vec::new(),
            remarks: Vec::new(),
            is_connected: false,
            is_missed: false,
        };
        match attempt.wait(call.host()).ok_or_else(Error::interrupted)? {
            Ok(stream) => link.adopt(stream, call)?,
            Err(error) => {
                let fix = "start it first, or set `reconnect = true` to wait for it";
                let fault = Fault::away(format!("cannot be reached: {error}"), fix);
                if !configuration.reconnect {
                    return Err(link.explain(&fault).within(configuration.address_origin));
                }
                link.lose(&fault, call)?;
            }
        }
        Ok(link)
    }

    pub fn start_step(&mut self, call: &mut Call<'_>) -> Result<()> {
        // Each loss shows for at least a step.
        let may_return = self.configuration.reconnect && self.session.is_none() && !self.is_connected;
        if may_return
            && let Some(stream) = self.redial.poll(&self.address, self.configuration.timeout, call.host())
        {
            self.adopt(stream, call)?;
        }
        let outcome = self.with_session(call, |session| session.exchange().map_err(Stop::Lost));
        self.is_connected = self.session.is_some();
        outcome.map(drop)
    }

    pub fn tell(
        &mut self,
        code: &str,
        is_background: bool,
        origin: Origin,
        call: &mut Call<'_>,
    ) -> Result<()> {
        self.with_session(call, |session| session.tell(code, is_background, origin)).map(drop)
    }

    pub fn tell_each_connection(&mut self, code: String, is_background: bool, origin: Origin) {
        self.setup.push(Told { code, is_background, origin });
    }

    /// `None` while the server is away.
    pub fn ask(&mut self, expressions: &[&str], call: &mut Call<'_>) -> Result<Option<Vec<Answer>>> {
        self.with_session(call, |session| session.ask(expressions))
    }

    pub fn waiting(&self, now: f64) -> Waiting {
        let is_idle = self.session.as_ref().map_or(!self.configuration.reconnect, Session::is_settled);
        if is_idle { Waiting::Input } else { Waiting::Time(now + LOOK) }
    }

    /// Reports what the server has said of its own accord, or about updates.
    pub fn pass_on_remarks(&mut self, call: &mut Call<'_>) {
        let newest = self.session.as_mut().map(|session| std::mem::take(&mut session.remarks));
        if self.session.as_ref().is_some_and(|it| it.has_spoken) && std::mem::take(&mut self.is_missed) {
            let note = format!("jazzyk: connected to the URBI server at `{}`", self.address);
            call.host().print(Stream::Error, &note);
        }
        for remarks in std::mem::take(&mut self.remarks).into_iter().chain(newest) {
            self.report(remarks, call);
        }
    }

    fn report(&self, remarks: Remarks, call: &mut Call<'_>) {
        let address = self.configuration.address_origin;
        for Remark { origin, level, text } in remarks.held {
            let remark = self.says(&text).within(origin.unwrap_or(address));
            match level {
                Level::Banner => call.trace(self.says(&text)),
                Level::Warning => call.warn(remark),
                Level::Error => call.error(remark),
            }
        }
        let (lines, errors) = (remarks.left_out, remarks.errors_left_out);
        if lines > 0 {
            let deed = format!(
                "said more than one step can hold (lines left out: {lines}, errors among them: {errors})"
            );
            let summary = self.explain(&Fault::broken(deed, "")).within(address);
            if errors > 0 { call.error(summary) } else { call.warn(summary) }
        }
    }

    /// Closing a connection stops its commands, so the last ones get time to run.
    pub fn close(&mut self, call: &mut Call<'_>) {
        if let Some(session) = &mut self.session {
            if let Err(Stop::Lost(fault)) = session.settle() {
                let deed = format!("{}, and may not have run the last commands", fault.deed);
                call.warn(self.explain(&Fault::away(deed, "")));
            } else {
                // Commands in the background may have spoken since. A server that has left now is no loss.
                let _ = session.catch_up();
            }
        }
        self.pass_on_remarks(call);
        self.session = None;
    }

    pub fn says(&self, text: &str) -> Error {
        Error::new(format!("the URBI server at `{}` says: {}", self.address, crate::excerpt(text.as_bytes())))
    }

    pub fn explain(&self, fault: &Fault) -> Error {
        Error::new(format!("the URBI server at `{}` {}", self.address, fault.deed)).with_fix(fault.fix)
    }

    fn adopt(&mut self, stream: TcpStream, call: &mut Call<'_>) -> Result<()> {
        self.session = Some(Session::new(
            stream,
            self.configuration.timeout,
            self.configuration.max_reply,
            call.host().clone(),
        ));
        let setup = std::mem::take(&mut self.setup);
        let outcome = setup.iter().try_for_each(|it| self.tell(&it.code, it.is_background, it.origin, call));
        self.setup = setup;
        outcome
    }

    fn with_session<T>(
        &mut self,
        call: &mut Call<'_>,
        work: impl FnOnce(&mut Session) -> Result<T, Stop>,
    ) -> Result<Option<T>> {
        match self.session.as_mut().map(work).transpose() {
            Ok(outcome) => Ok(outcome),
            Err(Stop::Interrupted) => Err(Error::interrupted()),
            Err(Stop::Lost(fault)) => self.lose(&fault, call).map(|()| None),
        }
    }

    fn lose(&mut self, fault: &Fault, call: &mut Call<'_>) -> Result<()> {
        self.remarks.extend(self.session.take().map(|session| session.remarks));
        if !self.configuration.reconnect || fault.would_recur {
            self.pass_on_remarks(call);
            // Even with `--keep-going`.
            call.end_run("the connection is lost");
            return Err(self.explain(fault));
        }
        self.redial.back_off();
        if !std::mem::replace(&mut self.is_missed, true) {
            let note = format!("jazzyk: {}; trying again", self.explain(fault).cause());
            call.host().print(Stream::Error, &note);
        }
        Ok(())
    }
}
