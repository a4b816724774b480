//! The handle through which a task uses a connection.

use std::any::Any;
use std::future::poll_fn;
use std::sync::Arc;
use std::task::{Poll, Waker};

use bytes::Bytes;
use parking_lot::Mutex;
use quinn_proto::{ConnectionError, VarInt};

use crate::state::State;
use crate::{Handler, Streams};

/// One QUIC connection. Dropping it closes it with the code 0.
pub struct Connection {
    state: Arc<Mutex<State>>,
    waker: Waker,
}

impl Connection {
    /// Also asks for the first visit, which sends the start of the handshake.
    pub(crate) fn new(state: Arc<Mutex<State>>, waker: Waker) -> Self {
        waker.wake_by_ref();
        Self { state, waker }
    }

    /// Completes when the handshake is done.
    pub async fn established(&self) -> Result<(), ConnectionError> {
        self.wait(|state| state.is_established.then_some(())).await
    }

    /// Uses the streams once.
    pub fn with<T>(&self, action: impl FnOnce(&mut Streams) -> T) -> T {
        let mut state = self.state.lock();
        let (result, has_news) = (action(&mut state.streams), state.streams.has_news);
        drop(state);
        if has_news {
            self.waker.wake_by_ref();
        }
        result
    }

    /// Calls `attempt` now and after each event until it gives a value. It is also called on a connection that has ended,
    /// so what arrived before the end can be read. This is safe to cancel.
    pub async fn until<T>(&self, mut attempt: impl FnMut(&mut Streams) -> Option<T>) -> Result<T, ConnectionError> {
        self.wait(|state| attempt(&mut state.streams)).await
    }

    /// Completes when the connection has ended, and tells why.
    pub async fn closed(&self) -> ConnectionError {
        let Err(end) = self.wait(|_| None::<std::convert::Infallible>).await;
        end
    }

    /// Ends the connection at once. What the peer has not acknowledged may be lost.
    pub fn close(&self, code: VarInt, reason: Bytes) {
        self.state.lock().close(code, reason);
        self.waker.wake_by_ref();
    }

    /// From now on the endpoint's thread runs `handler`.
    pub fn set_handler(&self, handler: impl Handler) {
        self.state.lock().handler = Some(Box::new(handler));
        self.waker.wake_by_ref();
    }

    /// Uses the handler if it is an `H`, and then has it run. This works on a connection that has ended too.
    pub fn with_handler<H: Handler, T>(&self, action: impl FnOnce(&mut H, &mut Streams) -> T) -> Option<T> {
        let mut state = self.state.lock();
        let State { handler, streams, .. } = &mut *state;
        let handler: &mut dyn Any = handler.as_deref_mut()?;
        let result = action(handler.downcast_mut()?, streams);
        drop(state);
        self.waker.wake_by_ref();
        Some(result)
    }

    /// What has the [`Handler`] run soon. Any thread can use it.
    pub fn waker(&self) -> &Waker {
        &self.waker
    }

    async fn wait<T>(&self, mut attempt: impl FnMut(&mut State) -> Option<T>) -> Result<T, ConnectionError> {
        poll_fn(|context| {
            let mut state = self.state.lock();
            let outcome = attempt(&mut state).map(Ok).or_else(|| state.end.clone().map(Err));
            if outcome.is_none() && !state.waiting.iter().any(|task| task.will_wake(context.waker())) {
                state.waiting.push(context.waker().clone());
            }
            let has_news = state.streams.has_news;
            drop(state);
            if has_news {
                self.waker.wake_by_ref();
            }
            outcome.map_or(Poll::Pending, Poll::Ready)
        })
        .await
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.close(0u8.into(), Bytes::new());
    }
}
