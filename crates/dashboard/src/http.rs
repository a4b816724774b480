//! Connections. They have a thread of their own, so that no browser can hold up the game's sockets.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::TcpListener;
use tokio::sync::{Semaphore, oneshot};

/// Connections beyond this many are closed at once.
const MAX_CONNECTIONS: usize = 128;
/// The most bytes of a request's headers.
const MAX_HEADER_BYTES: usize = 16 << 10;
/// How long a client may take to send a request's headers, or stay idle before the next request.
const HEADER_TIMEOUT: Duration = Duration::from_secs(10);
/// After this a connection finishes its request and closes, and after twice this it is cut.
const LIFETIME: Duration = Duration::from_secs(60);
/// How long a stop waits for a response that is being sent, such as that to `stop`.
const SHUTDOWN_GRACE: Duration = Duration::from_millis(100);

/// Serves until the future is dropped.
pub(crate) async fn serve(listener: std::net::TcpListener, routes: Router) {
    let (_running, stopped) = oneshot::channel::<()>();
    let run = move || {
        // Pictures are drawn one at a time, which leaves the other cores to the game.
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().max_blocking_threads(1).build()?;
        let outcome = runtime.block_on(async {
            tokio::spawn(accept(TcpListener::from_std(listener)?, routes));
            _ = stopped.await;
            tokio::time::sleep(SHUTDOWN_GRACE).await;
            io::Result::Ok(())
        });
        runtime.shutdown_background();
        outcome
    };
    let report = |error: io::Error| tracing::error!("The dashboard cannot run: {error}");
    _ = std::thread::Builder::new().name("dashboard".into()).spawn(move || run().map_err(report)).map_err(report);
    std::future::pending().await
}

async fn accept(listener: TcpListener, routes: Router) {
    let permits = Arc::new(Semaphore::new(MAX_CONNECTIONS));
    loop {
        let Ok((stream, _)) = listener.accept().await else {
            // Most likely the process is out of file descriptors for now.
            tokio::time::sleep(Duration::from_secs(1)).await;
            continue;
        };
        let Ok(permit) = permits.clone().try_acquire_owned() else { continue };
        _ = stream.set_nodelay(true);
        let service = TowerToHyperService::new(routes.clone());
        tokio::spawn(async move {
            let mut builder = http1::Builder::new();
            builder.timer(TokioTimer::new()).header_read_timeout(HEADER_TIMEOUT).max_buf_size(MAX_HEADER_BYTES);
            let mut connection = std::pin::pin!(builder.serve_connection(TokioIo::new(stream), service));
            if tokio::time::timeout(LIFETIME, connection.as_mut()).await.is_err() {
                connection.as_mut().graceful_shutdown();
                _ = tokio::time::timeout(LIFETIME, connection).await;
            }
            drop(permit);
        });
    }
}
