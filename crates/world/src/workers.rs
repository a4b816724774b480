//! Where the work happens that a tick must not wait for.

use std::io;
use std::num::NonZeroUsize;
use std::thread;

use crossbeam_channel::Sender;

type Job = Box<dyn FnOnce() + Send>;

/// The threads that all worlds share. They end when the last clone is dropped and their queues are empty.
#[derive(Clone)]
pub struct Workers(Option<Lanes>);

#[derive(Clone)]
struct Lanes {
    compute: Sender<Job>,
    disk: Sender<Job>,
}

impl Workers {
    /// One computing thread for each core, and one thread for the disk.
    pub fn threaded() -> io::Result<Self> {
        let cores = thread::available_parallelism().map_or(1, NonZeroUsize::get);
        Ok(Self(Some(Lanes { compute: lane("worker", cores, 12)?, disk: lane("saver", 1, 5)? })))
    }

    /// No threads: each job runs at once on its caller's, which makes a run repeatable.
    pub fn inline() -> Self {
        Self(None)
    }

    /// Runs a job beside any others.
    pub fn compute(&self, job: impl FnOnce() + Send + 'static) {
        submit(self.0.as_ref().map(|lanes| &lanes.compute), Box::new(job));
    }

    /// Runs a job after every earlier job given to this method, so that an old save never lands on a newer one.
    pub fn write(&self, job: impl FnOnce() + Send + 'static) {
        submit(self.0.as_ref().map(|lanes| &lanes.disk), Box::new(job));
    }

    /// Runs a job that may take or wait long, such as a backup, on a thread of its own.
    pub fn background(&self, job: impl FnOnce() + Send + 'static) {
        let lane = self.0.as_ref().and_then(|_| lane("background", 1, 12).ok());
        submit(lane.as_ref(), Box::new(job));
    }
}

fn submit(lane: Option<&Sender<Job>>, job: Job) {
    match lane {
        Some(lane) => lane.send(job).unwrap_or_else(|unsent| run(unsent.0)),
        None => run(job),
    }
}

fn run(job: Job) {
    if let Err(panic) = hylith_ecs::contain(job) {
        tracing::error!("A background job failed: {panic}");
    }
}

fn lane(name: &str, threads: usize, niceness: i32) -> io::Result<Sender<Job>> {
    let (sender, jobs) = crossbeam_channel::unbounded::<Job>();
    for _ in 0..threads {
        let jobs = jobs.clone();
        thread::Builder::new().name(name.into()).spawn(move || {
            yield_to_ticks(niceness);
            jobs.into_iter().for_each(run);
        })?;
    }
    Ok(sender)
}

/// Lowers this thread's priority, so that a burst of generation does not delay ticks or packets.
#[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
fn yield_to_ticks(niceness: i32) {
    // Only Linux keeps a niceness for each thread.
    #[cfg(target_os = "linux")]
    let _ = rustix::process::nice(niceness);
}
