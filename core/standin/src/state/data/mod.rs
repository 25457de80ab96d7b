//! The plain data that passes between the stages.

pub mod call;
pub mod clock;
pub mod location;
pub mod refusal;
pub mod spelling;
pub mod store;
pub mod template;
pub mod tool;
