//! A result that another thread will give.

use std::pin::Pin;
use std::sync::{Arc, mpsc};
use std::task::{Context, Poll, Waker};

use parking_lot::Mutex;

type Then<T> = Box<dyn FnOnce(Option<T>) + Send>;

/// A result that is on its way. Await it, or give it a callback. The work goes on if this is dropped.
///
/// It gives `None` if the work was dropped undone, as when its world has stopped.
pub struct Promise<T>(Arc<Mutex<State<T>>>);

/// The end of a [`Promise`] that gives the result.
pub struct Resolver<T> {
    state: Arc<Mutex<State<T>>>,
    value: Option<T>,
}

enum State<T> {
    Waiting(Waker),
    Then(Then<T>),
    Done(Option<T>),
}

impl<T: Send + 'static> Promise<T> {
    /// A promise and its other end.
    pub fn pair() -> (Resolver<T>, Self) {
        let state = Arc::new(Mutex::new(State::Waiting(Waker::noop().clone())));
        (Resolver { state: state.clone(), value: None }, Self(state))
    }

    /// A promise whose result is there already.
    pub fn ready(value: T) -> Self {
        Self(Arc::new(Mutex::new(State::Done(Some(value)))))
    }

    /// Calls `then` with the result: at once if it is there, and otherwise on the thread that gives it.
    pub fn then(self, then: impl FnOnce(Option<T>) + Send + 'static) {
        let mut state = self.0.lock();
        let State::Done(value) = &mut *state else {
            *state = State::Then(Box::new(then));
            return;
        };
        let value = value.take();
        drop(state);
        then(value);
    }

    /// Blocks until the result is there. Never call this from a world's thread.
    pub fn wait(self) -> Option<T> {
        let (sender, result) = mpsc::channel();
        self.then(move |value| _ = sender.send(value));
        result.recv().ok()?
    }
}

impl<T> Future for Promise<T> {
    type Output = Option<T>;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<T>> {
        match &mut *self.0.lock() {
            State::Done(value) => Poll::Ready(value.take()),
            state => {
                *state = State::Waiting(context.waker().clone());
                Poll::Pending
            }
        }
    }
}

impl<T> Resolver<T> {
    /// Gives the result.
    pub fn resolve(mut self, value: T) {
        self.value = Some(value);
    }
}

impl<T> Drop for Resolver<T> {
    fn drop(&mut self) {
        let mut state = self.state.lock();
        match std::mem::replace(&mut *state, State::Done(None)) {
            State::Then(then) => {
                drop(state);
                then(self.value.take());
            }
            State::Waiting(waker) => {
                *state = State::Done(self.value.take());
                waker.wake();
            }
            State::Done(_) => {}
        }
    }
}
