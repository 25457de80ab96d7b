//! Work that a component waits for, and that ends when it is no longer wanted.

use std::ops::Deref;
use std::rc::Rc;

use afterwire_base::error::{Error, Result};
use futures_util::future::abortable;
use yew::platform::spawn_local;
use yew::prelude::*;

/// A value that is equal only to itself, so that a component can take a large one as a property.
pub struct Shared<T>(Rc<T>);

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

pub struct Task<T> {
    /// The latest result. It stays while the next is made, so that nothing flickers.
    pub value: Option<Shared<T>>,
    pub status: Status,
}

#[derive(Clone, Default)]
pub enum Status {
    #[default]
    Idle,
    /// With the share that is done of the current pass.
    Working(f64),
    Failed(Error),
}

/// Runs `work` whenever `wanted` becomes something else, and drops the work before.
#[hook]
pub fn use_task<D, T, W, F>(wanted: Option<D>, work: W) -> Task<T>
where
    D: Clone + PartialEq + 'static,
    T: 'static,
    W: FnOnce(D, Callback<f64>) -> F + 'static,
    F: Future<Output = Result<T>> + 'static,
{
    let (value, status) = (use_state(|| None), use_state(Status::default));
    let (set_value, set_status) = (value.setter(), status.setter());
    use_effect_with(wanted, move |wanted| {
        set_status.set(if wanted.is_some() {
            Status::Working(0.0)
        } else {
            Status::Idle
        });
        if wanted.is_none() {
            set_value.set(None);
        }
        let handle = wanted.clone().map(|wanted| {
            let set_progress = set_status.clone();
            let progress = Callback::from(move |share| set_progress.set(Status::Working(share)));
            let (work, handle) = abortable(work(wanted, progress));
            spawn_local(async move {
                match work.await {
                    Ok(Ok(made)) => {
                        set_value.set(Some(Shared(Rc::new(made))));
                        set_status.set(Status::Idle);
                    }
                    Ok(Err(error)) => set_status.set(Status::Failed(error)),
                    Err(_aborted) => {}
                }
            });
            handle
        });
        move || handle.iter().for_each(|handle| handle.abort())
    });
    Task {
        value: (*value).clone(),
        status: (*status).clone(),
    }
}

/// The same for work that a button starts.
#[hook]
pub fn use_action<T, W, F>(work: W) -> (Task<T>, Callback<MouseEvent>)
where
    T: 'static,
    W: FnOnce(Callback<f64>) -> F + 'static,
    F: Future<Output = Result<T>> + 'static,
{
    let presses = use_state(|| 0);
    let task = use_task((*presses > 0).then_some(*presses), |_, progress| {
        work(progress)
    });
    (task, Callback::from(move |_| presses.set(*presses + 1)))
}
