//! What `std`'s prelude would bring, and the error type.

pub use alloc::borrow::{Cow, ToOwned};
pub use alloc::boxed::Box;
pub use alloc::string::{String, ToString};
pub use alloc::vec::Vec;

pub use crate::error::{Code, Error, Result};
