//! Hooks for work that a component waits for.
//!
//! A function that makes a future goes in, and its latest result and status come out. Work that is
//! no longer wanted is dropped, so a stale result never replaces a newer one.

use std::ops::Deref;
use std::rc::Rc;
use std::time::Duration;

use afterwire_base::error::{Error, Result};
use futures_util::future::{Aborted, abortable};
use yew::platform::spawn_local;
use yew::platform::time::sleep;
use yew::prelude::*;

use crate::engine::Progress;

/// An `Rc` that is compared by address, so that a large value is cheap as a component's property.
pub(crate) struct Shared<T>(Rc<T>);

impl<T> Shared<T> {
    pub(crate) fn new(value: T) -> Self {
        Self(Rc::new(value))
    }
}

impl<T> Clone for Shared<T> {
    fn clone(&self) -> Self {
        Self(Rc::clone(&self.0))
    }
}

impl<T> PartialEq for Shared<T> {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

impl<T> Deref for Shared<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

/// Some work, as it stands when a component is drawn.
pub(crate) struct Task<T> {
    /// The latest result. It stays while the next is made, so that nothing flickers.
    pub value: Option<Shared<T>>,
    pub status: Status,
}

impl<T> Task<T> {
    /// The result of the latest run, once that has succeeded.
    pub(crate) fn current_value(&self) -> Option<&Shared<T>> {
        self.value.as_ref().filter(|_| self.status.is_idle())
    }
}

// These are not derived, since that would ask the same of `T`.
impl<T> Clone for Task<T> {
    fn clone(&self) -> Self {
        Self {
            value: self.value.clone(),
            status: self.status.clone(),
        }
    }
}

impl<T> PartialEq for Task<T> {
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value && self.status == other.status
    }
}

/// How far the latest run of a task has come.
#[derive(Clone, Default, PartialEq)]
pub(crate) enum Status {
    /// It has not started, or has succeeded.
    #[default]
    Idle,
    /// This share of the current pass over the file is done, from 0 to 1.
    Working(f64),
    Failed(Shared<Error>),
}

impl Status {
    /// Whether the task's value, if it has one, comes from its latest run.
    pub(crate) fn is_idle(&self) -> bool {
        matches!(self, Self::Idle)
    }
}

/// Runs `work` whenever `input` changes, and cancels the run before.
///
/// An `input` of `None` runs nothing and clears the result. `Some(())` runs the work once.
#[hook]
pub(crate) fn use_task<I, T, W, F>(input: Option<I>, work: W) -> Task<T>
where
    I: Clone + PartialEq + 'static,
    T: 'static,
    W: FnOnce(I, Progress) -> F + 'static,
    F: Future<Output = Result<T>> + 'static,
{
    let value = use_state(|| None);
    let status = use_state(Status::default);
    let set_value = value.setter();
    let set_status = status.setter();

    use_effect_with(input, move |input| {
        let abort_handle = if let Some(input) = input {
            let progress = start_progress(&set_status);
            let (future, abort_handle) = abortable(work(input.clone(), progress));
            spawn_local(async move {
                match future.await {
                    Ok(Ok(result)) => {
                        set_value.set(Some(Shared::new(result)));
                        set_status.set(Status::Idle);
                    }
                    Ok(Err(error)) => set_status.set(Status::Failed(Shared::new(error))),
                    Err(Aborted) => {}
                }
            });
            Some(abort_handle)
        } else {
            set_status.set(Status::Idle);
            set_value.set(None);
            None
        };

        // Yew calls this before the next run, and when the component goes away.
        move || {
            if let Some(abort_handle) = abort_handle {
                abort_handle.abort();
            }
        }
    });

    Task {
        value: (*value).clone(),
        status: (*status).clone(),
    }
}

/// Waits a moment. A task that begins with this is not done for each key that changes its input.
pub(crate) async fn pause_for_typing() {
    sleep(Duration::from_millis(250)).await;
}

/// Marks a task as working, and gives the callback by which it reports how far it is.
fn start_progress(set_status: &UseStateSetter<Status>) -> Progress {
    set_status.set(Status::Working(0.0));
    let set_status = set_status.clone();
    Callback::from(move |share| set_status.set(Status::Working(share)))
}

/// Runs `work` on each click of a button. Gives the task, and that button's click handler.
#[hook]
pub(crate) fn use_action<T, W, F>(work: W) -> (Task<T>, Callback<MouseEvent>)
where
    T: 'static,
    W: FnOnce(Progress) -> F + 'static,
    F: Future<Output = Result<T>> + 'static,
{
    // The count is the task's input, so each click starts it anew.
    let clicks = use_state(|| 0);
    let input = (*clicks > 0).then_some(*clicks);
    let task = use_task(input, |_, progress| work(progress));
    let onclick = Callback::from(move |_| clicks.set(*clicks + 1));
    (task, onclick)
}
