//! Has the allocator give freed memory back to the system.

use std::time::Duration;

use hylith_server::Server;

/// The time between two rounds.
const INTERVAL: Duration = Duration::from_secs(10);

/// mimalloc tidies a thread's memory only while that thread allocates. The workers allocate the land, and go idle just
/// when its players have left and it is freed. So each thread is asked now and then.
pub(crate) async fn give_back(server: Server) {
    let collect = || mimalloc::collect(true);
    loop {
        collect();
        tokio::time::sleep(INTERVAL).await;
        server.workers().write(collect);
        // Whichever worker is free takes a job, so one may be left out until a later round.
        for _ in 0..std::thread::available_parallelism().map_or(1, usize::from) {
            server.workers().compute(collect);
        }
        // It takes some milliseconds, which only a world without players has to spare.
        if server.players().is_empty() {
            server.worlds().iter().for_each(|world| world.run(move |_| collect()));
        }
    }
}
