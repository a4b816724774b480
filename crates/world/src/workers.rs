//! Where the work happens that a tick must not wait for.

use std::io;
use std::num::NonZeroUsize;
use std::thread;

use crossbeam_channel::Sender;

/// How much lower than the ticks the priority of computing threads is, on the scale of `nice`.
const COMPUTE_NICENESS: i32 = 12;
/// The same for the thread that saves, which goes before those.
const DISK_NICENESS: i32 = 5;

type Job = Box<dyn FnOnce() + Send>;

/// The threads that all worlds share. They end when the last clone is dropped and their queues are empty.
#[derive(Clone)]
pub struct Workers(Option<Queues>);

#[derive(Clone)]
struct Queues {
    compute: Sender<Job>,
    disk: Sender<Job>,
}

impl Workers {
    /// One computing thread for each core, and one thread for the disk.
    pub fn threaded() -> io::Result<Self> {
        let cores = thread::available_parallelism().map_or(1, NonZeroUsize::get);
        Ok(Self(Some(Queues {
            compute: start_threads("worker", cores, COMPUTE_NICENESS)?,
            disk: start_threads("saver", 1, DISK_NICENESS)?,
        })))
    }

    /// No threads: each job runs at once on its caller's, which makes a run repeatable.
    pub fn inline() -> Self {
        Self(None)
    }

    /// Runs a job beside any others.
    pub fn compute(&self, job: impl FnOnce() + Send + 'static) {
        submit(self.0.as_ref().map(|queues| &queues.compute), Box::new(job));
    }

    /// Runs a job after every earlier job given to this method, so that an old save never lands on a newer one.
    pub fn write(&self, job: impl FnOnce() + Send + 'static) {
        submit(self.0.as_ref().map(|queues| &queues.disk), Box::new(job));
    }

    /// Runs a job that may take or wait long, such as a backup, on a thread of its own.
    pub fn background(&self, job: impl FnOnce() + Send + 'static) {
        let queue = if self.0.is_some() { start_threads("background", 1, COMPUTE_NICENESS).ok() } else { None };
        submit(queue.as_ref(), Box::new(job));
    }
}

fn submit(queue: Option<&Sender<Job>>, job: Job) {
    match queue {
        Some(queue) => queue.send(job).unwrap_or_else(|unsent| run(unsent.0)),
        None => run(job),
    }
}

fn run(job: Job) {
    if let Err(panic) = hylith_ecs::contain(job) {
        tracing::error!("A background job failed: {panic}");
    }
}

/// Starts threads that take jobs from one queue.
fn start_threads(name: &str, threads: usize, niceness: i32) -> io::Result<Sender<Job>> {
    let (sender, jobs) = crossbeam_channel::unbounded::<Job>();
    for _ in 0..threads {
        let jobs = jobs.clone();
        thread::Builder::new().name(name.into()).spawn(move || {
            yield_to_ticks(niceness);
            for job in jobs {
                run(job);
            }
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
