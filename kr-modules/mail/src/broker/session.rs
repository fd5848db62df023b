//! One connection to the broker, from its start until the run ends or something goes wrong.

use std::time::Duration;

use async_nats::header::NATS_MESSAGE_ID;
use async_nats::{Client, Event, HeaderMap, Message, ServerError, Subject, Subscriber};
use futures_util::stream::{StreamExt, select_all};
use jazzyk_sdk::Error;
use tokio::sync::mpsc::unbounded_channel;
use tokio::time::{Instant, interval};

use super::access::never_reconnecting;
use super::claim::{HEARTBEAT, claim};
use super::ledger::{Entry, Ledger};
use super::wire::{self, Unreadable};
use super::{Link, Trouble};
use crate::letter::{Letter, Ticket};
use crate::office::Office;

/// After this long without an answer that is due, a new connection is tried.
const SILENCE: Duration = HEARTBEAT.saturating_mul(3);

/// Returns `Ok` once the link is closing and all is settled.
pub async fn run(office: &Office, link: &Link, ledger: &mut Ledger) -> Result<(), Trouble> {
    let (sender, mut events) = unbounded_channel();
    let options = never_reconnecting(link.access.options().map_err(Trouble::Lasting)?)
        .name(&link.subjects.stream)
        .ping_interval(HEARTBEAT)
        // The broker's flow control bounds it; a full subscription would drop letters.
        .subscription_capacity(usize::MAX >> 8)
        .event_callback(move |event| {
            let _ = sender.send(event);
            std::future::ready(())
        });
    let client = options.connect(link.access.servers()).await.map_err(|why| link.access.explain(&why))?;
    let mishap = async {
        loop {
            match events.recv().await {
                Some(Event::ServerError(ServerError::Other(why)))
                    if why.to_lowercase().contains("permission") =>
                {
                    let fix = format!("allow this user {}>, $JS.> and _INBOX.>", link.subjects.prefix);
                    break Trouble::Lasting(Error::new(format!("{} says: {why}", link.name)).with_fix(fix));
                }
                Some(Event::Disconnected | Event::Closed) | None => {
                    break link.lost("the connection has closed");
                }
                Some(_) => {}
            }
        }
    };
    tokio::select! {
        outcome = Session::run(client, office, link, ledger) => outcome,
        trouble = mishap => Err(trouble),
    }
}

/// The deliveries for one filter.
struct Feed {
    count: u64,
    heard: Instant,
    /// It has shown again all that earlier connections had shown and the broker still has.
    has_caught_up: bool,
}

struct Session<'a> {
    client: Client,
    office: &'a Office,
    link: &'a Link,
    ledger: &'a mut Ledger,
    /// The broker confirms a letter at `INBOX.NUMBER`, by its place in the ledger, and a receipt at `INBOX.r`.
    inbox: String,
    /// The place in the ledger of the next entry to send.
    next: usize,
    unconfirmed_receipts: usize,
    /// When the broker last confirmed something, or had nothing to confirm.
    heard: Instant,
    feeds: Vec<Feed>,
}

impl Session<'_> {
    async fn run(client: Client, office: &Office, link: &Link, ledger: &mut Ledger) -> Result<(), Trouble> {
        ledger.held.values_mut().for_each(|reply| *reply = None);
        let inbox = client.new_inbox();
        let mut answers = client.subscribe(format!("{inbox}.*")).await.map_err(|why| link.lost(why))?;
        let claims = claim(&client, link, &ledger.origin).await?;
        let heard = Instant::now();
        let feeds = claims.iter().zip(&ledger.marks).map(|((_, is_empty), mark)| Feed {
            count: 0,
            heard,
            has_caught_up: *is_empty || *mark == Ticket::default(),
        });
        let feeds = feeds.collect();
        let numbered =
            |(index, (feed, _)): (usize, (Subscriber, _))| feed.map(move |message| (index, message));
        let mut deliveries = select_all(claims.into_iter().enumerate().map(numbered));
        link.connected(client.max_payload());

        let next = ledger.settled;
        let mut session =
            Session { client, office, link, ledger, inbox, next, unconfirmed_receipts: 0, heard, feeds };
        let mut ticks = interval(HEARTBEAT);
        loop {
            let is_closing = link.collect(session.ledger);
            session.send().await?;
            session.settle().await?;
            if is_closing && session.ledger.unsettled.is_empty() && !session.ledger.owes_receipts {
                return Ok(());
            }
            tokio::select! {
                () = link.news.notified() => {}
                Some(answer) = answers.next() => session.confirm(&answer)?,
                Some((filter, message)) = deliveries.next() => session.receive(filter, message).await?,
                _ = ticks.tick() => session.check_silence()?,
            }
        }
    }

    async fn send(&mut self) -> Result<(), Trouble> {
        if self.next == self.ledger.settled && self.unconfirmed_receipts == 0 {
            self.heard = Instant::now();
        }
        while let Some(entry) = self.ledger.unsettled.get(self.next - self.ledger.settled) {
            if let Entry::Letter { subject, id, json, is_confirmed: false } = entry {
                let mut headers = HeaderMap::new();
                headers.insert(NATS_MESSAGE_ID, id.as_str());
                let (reply, payload) = (format!("{}.{}", self.inbox, self.next), json.clone().into());
                let sending =
                    self.client.publish_with_reply_and_headers(subject.clone(), reply, headers, payload);
                sending.await.map_err(|why| self.link.lost(why))?;
            }
            self.next += 1;
        }
        Ok(())
    }

    /// Takes the entries that need wait no longer off the ledger.
    async fn settle(&mut self) -> Result<(), Trouble> {
        while let Some(entry) = self.ledger.unsettled.front() {
            let reply = match entry {
                Entry::Letter { is_confirmed: false, .. } => break,
                Entry::Letter { json, .. } => {
                    self.link.stored(json);
                    None
                }
                Entry::Receipt(ticket) => {
                    self.ledger.owes_receipts = true;
                    // Where it has none, the letter is about to be shown again, and gets its receipt then.
                    self.ledger.held.remove(ticket).flatten()
                }
            };
            self.ledger.unsettled.pop_front();
            self.ledger.settled += 1;
            if let Some(reply) = reply {
                self.acknowledge(reply).await?;
            }
        }
        if self.ledger.owes_receipts && self.unconfirmed_receipts == 0 {
            self.ledger.owes_receipts = !self.feeds.iter().all(|feed| feed.has_caught_up);
        }
        Ok(())
    }

    /// Lets the broker delete a letter.
    async fn acknowledge(&mut self, reply: Subject) -> Result<(), Trouble> {
        self.ledger.owes_receipts = true;
        self.unconfirmed_receipts += 1;
        let sending = self.client.publish_with_reply(reply, format!("{}.r", self.inbox), "+ACK".into());
        sending.await.map_err(|why| self.link.lost(why))
    }

    fn confirm(&mut self, answer: &Message) -> Result<(), Trouble> {
        if answer.status.is_some() {
            return Err(self.link.lost("its stream or consumer is gone"));
        }
        self.heard = Instant::now();
        let Some(Ok(place)) = answer.subject.rsplit('.').next().map(str::parse::<usize>) else {
            self.unconfirmed_receipts = self.unconfirmed_receipts.saturating_sub(1);
            return Ok(());
        };
        let json: serde_json::Value = serde_json::from_slice(&answer.payload).unwrap_or_default();
        if let Some(why) = json["error"]["description"].as_str() {
            let error = Error::new(format!("{} refuses to store a letter: {why}", self.link.name));
            return Err(Trouble::Lasting(
                error.with_fix("give it or the stream more room, or let the receivers run"),
            ));
        }
        let entry =
            place.checked_sub(self.ledger.settled).and_then(|index| self.ledger.unsettled.get_mut(index));
        if let Some(Entry::Letter { is_confirmed, .. }) = entry {
            *is_confirmed |= json["seq"].is_u64();
        }
        Ok(())
    }

    async fn receive(&mut self, filter: usize, mut message: Message) -> Result<(), Trouble> {
        let feed = &mut self.feeds[filter];
        feed.heard = Instant::now();
        let Some(reply) = message.reply.take() else { return Ok(()) };
        if message.status.is_some() {
            // Flow control: the broker asks whether we have come this far.
            return self.client.publish(reply, "".into()).await.map_err(|why| self.link.lost(why));
        }
        feed.count += 1;
        let Some(Delivery { ticket, left, .. }) = Delivery::read(&reply).filter(|it| it.count == feed.count)
        else {
            return Err(self.link.lost("it has skipped a letter"));
        };
        let is_new = self.ledger.is_new_ticket(filter, ticket);
        feed.has_caught_up |= is_new || left == 0;
        if let Some(held) = self.ledger.held.get_mut(&ticket) {
            *held = Some(reply);
            return Ok(());
        }
        let id = message.headers.as_ref().and_then(|headers| headers.get(NATS_MESSAGE_ID));
        if !is_new || id.is_some_and(|id| !self.ledger.is_new_id(id.as_str())) {
            return self.acknowledge(reply).await;
        }
        let to = self.link.subjects.name(&message.subject);
        match wire::read(&message.payload, self.link.host.max_nesting()) {
            Ok(letter) => self.office.arrive(to, Letter { ticket: Some(ticket), ..letter }),
            Err(Unreadable::Newer(version)) => self.office.unreadable(|| {
                format!("one to `{to}` is of version {version}, and stays at the broker for a newer jazzyk")
            }),
            Err(Unreadable::Malformed(why)) => {
                let start: String = String::from_utf8_lossy(&message.payload).chars().take(100).collect();
                self.office.unreadable(|| format!("{start:?} to `{}` is dropped, as it {why}", to.brief()));
                return self.acknowledge(reply).await;
            }
        }
        self.ledger.held.insert(ticket, Some(reply));
        Ok(())
    }

    fn check_silence(&self) -> Result<(), Trouble> {
        let mut times = self.feeds.iter().map(|feed| feed.heard).chain([self.heard]);
        if times.any(|heard| heard.elapsed() > SILENCE) {
            Err(self.link.lost("it does not answer"))
        } else {
            Ok(())
        }
    }
}

/// What the subject for a letter's receipt tells.
struct Delivery {
    ticket: Ticket,
    /// Its number among the consumer's deliveries, and how many more wait.
    count: u64,
    left: u64,
}

impl Delivery {
    /// `$JS.ACK.[DOMAIN.ACCOUNT.]STREAM.CONSUMER.TRIES.SEQUENCE.COUNT.TIME.LEFT[.…]`
    fn read(reply: &str) -> Option<Delivery> {
        let before = if reply.split('.').count() == 9 { 5 } else { 7 };
        let mut numbers = reply.split('.').skip(before).map(|token| token.parse().ok());
        let mut next = || numbers.next().flatten();
        let (sequence, count, time, left) = (next()?, next()?, next()?, next()?);
        Some(Delivery { ticket: Ticket { sequence, time }, count, left })
    }
}
