//! One editor's connection. It hands over one request at a time, and only while the editor reads its answers.

use std::time::Duration;

use hylith_net::Link;
use hylith_server::Session;

use crate::desk::{Asker, Job, Post};

pub(crate) async fn serve(post: Post, session: Session) {
    let asker = Asker::of(&session);
    post.send(Job::Join(asker.clone()));
    tokio::select! {
        () = requests(&post, &asker) => {}
        () = ping(session.link()) => {}
    }
    // The seat is given up after this, so the same user's next connection joins after it has left.
    post.send(Job::Leave(asker));
}

async fn requests(post: &Post, asker: &Asker) {
    let (link, mut packets) = (&asker.link, Vec::new());
    loop {
        link.arrival().await;
        // What was sent just before the end is still saved.
        let has_ended = link.is_closed();
        link.receive(&mut packets);
        for packet in packets.drain(..) {
            link.room().await;
            if let Some(export) = post.ask(asker, packet).await {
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
