//! One editor's connection. It queues one request at a time, and only while the editor keeps reading the answers.

use std::time::Duration;

use hylith_net::Link;
use hylith_server::Session;

use crate::service::{Job, JobQueue, Requester};

pub(crate) async fn serve(queue: JobQueue, session: Session) {
    let requester = Requester::of(&session);
    queue.send(Job::Join(requester.clone()));
    tokio::select! {
        () = requests(&queue, &requester) => {}
        () = ping(session.link()) => {}
    }
    // The session is dropped only after this, so if the same user reconnects, the new `Join` is queued after this
    // `Leave`.
    queue.send(Job::Leave(requester));
}

async fn requests(queue: &JobQueue, requester: &Requester) {
    let (link, mut packets) = (&requester.link, Vec::new());
    loop {
        link.arrival().await;
        // What was sent just before the end is still saved.
        let has_ended = link.is_closed();
        link.receive(&mut packets);
        for packet in packets.drain(..) {
            link.room().await;
            if let Some(export) = queue.request(requester, packet).await {
                export.send(link).await;
            }
        }
        if has_ended {
            return;
        }
    }
}

async fn ping(link: &Link) {
    loop {
        tokio::time::sleep(Duration::from_secs(1)).await;
        link.ping();
        link.flush();
    }
}
