//! Makes the team's stream, and takes this process's share of it.

use std::time::Duration;

use async_nats::jetstream::consumer::{AckPolicy, push};
use async_nats::jetstream::stream::{self, RetentionPolicy, Stream};
use async_nats::{Client, Subscriber, jetstream};
use futures_util::TryStreamExt;
use jazzyk_sdk::Error;
use tokio::time::{Instant, sleep};

use super::subjects::overlap;
use super::{Link, Trouble};

pub const HEARTBEAT: Duration = Duration::from_secs(5);
/// How long the broker may take to notice that a process has ended.
const GRACE: Duration = Duration::from_secs(1);
/// An agent may hold a letter for as long as it likes.
const NO_REDELIVERY: Duration = Duration::from_secs(100 * 365 * 24 * 3600);

/// A new consumer for each filter, which starts at the oldest letter that has not been removed. With each
/// comes whether it has no letters.
pub async fn claim(client: &Client, link: &Link, origin: &str) -> Result<Vec<(Subscriber, bool)>, Trouble> {
    let stream = open_stream(client, link).await?;
    clear_the_way(&stream, link, origin).await?;
    let mut claims = Vec::new();
    for filter in &link.subjects.filters {
        let inbox = client.new_inbox();
        // First, so that no other process finds the consumer without a listener.
        let subscriber = client.subscribe(inbox.clone()).await.map_err(|why| link.lost(why))?;
        let config = push::Config {
            deliver_subject: inbox,
            description: Some(origin.to_owned()),
            filter_subject: filter.clone(),
            ack_policy: AckPolicy::Explicit,
            ack_wait: NO_REDELIVERY,
            max_ack_pending: -1,
            flow_control: true,
            idle_heartbeat: HEARTBEAT,
            memory_storage: true,
            ..push::Config::default()
        };
        let consumer = stream.create_consumer(config).await.map_err(|why| {
            let mail = link.subjects.name(filter);
            Trouble::Passing(Error::new(format!(
                "{} does not hand out the mail of `{mail}`: {why}",
                link.name
            )))
        })?;
        let info = consumer.cached_info();
        claims.push((subscriber, info.num_pending == 0 && info.delivered.consumer_sequence == 0));
    }
    Ok(claims)
}

async fn open_stream(client: &Client, link: &Link) -> Result<Stream, Trouble> {
    let (broker, name, subject) = (&link.name, &link.subjects.stream, format!("{}>", link.subjects.prefix));
    let config = stream::Config {
        name: name.clone(),
        subjects: vec![subject.clone()],
        retention: RetentionPolicy::WorkQueue,
        ..stream::Config::default()
    };
    let stream = jetstream::new(client.clone()).get_or_create_stream(config).await.map_err(|why| {
        Trouble::Passing(if client.server_info().jetstream {
            Error::new(format!("{broker} cannot open the stream `{name}`: {why}"))
                .with_fix("see that this account may use JetStream, with file storage")
        } else {
            Error::new(format!("{broker} has no JetStream"))
                .with_fix("start it with `nats-server --jetstream`")
        })
    })?;
    let config = &stream.cached_info().config;
    if config.retention != RetentionPolicy::WorkQueue || !config.subjects.contains(&subject) {
        let cause = format!("{broker} has a stream `{name}`, but it is no work queue for `{subject}`");
        return Err(Trouble::Lasting(Error::new(cause).with_fix("delete it, or give the team another name")));
    }
    Ok(stream)
}

/// Deletes the consumers that earlier connections have left for this process's agents.
async fn clear_the_way(stream: &Stream, link: &Link, origin: &str) -> Result<(), Trouble> {
    let deadline = Instant::now() + GRACE;
    loop {
        let consumers: Vec<_> = stream.consumers().try_collect().await.map_err(|why| link.lost(why))?;
        let mut taken = None;
        for consumer in &consumers {
            let theirs = Some(&*consumer.config.filter_subject).filter(|it| !it.is_empty()).unwrap_or(">");
            let Some(ours) = link.subjects.filters.iter().find(|ours| overlap(ours, theirs)) else {
                continue;
            };
            let is_pulled = consumer.config.deliver_subject.is_none();
            if is_pulled || (consumer.push_bound && consumer.config.description.as_deref() != Some(origin)) {
                taken = Some(if theirs.ends_with(['*', '>']) { ours } else { theirs });
            } else {
                // It may have expired meanwhile. If it is still there, making its successor fails.
                let _ = stream.delete_consumer(&consumer.name).await;
            }
        }
        let Some(filter) = taken else { return Ok(()) };
        if Instant::now() > deadline {
            let cause =
                format!("another process already runs `{}` on {}", link.subjects.name(filter), link.name);
            let fix = "give each process its own agents with --only, or each team its own name";
            return Err(Trouble::Lasting(Error::new(cause).with_fix(fix)));
        }
        sleep(GRACE / 10).await;
    }
}
