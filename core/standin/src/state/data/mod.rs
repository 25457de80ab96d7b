//! The plain data that passes between the stages.

pub mod call;
pub mod clock;
pub mod mould;
pub mod path;
pub mod pool;
pub mod store;
pub mod text;
pub mod trim;
pub mod value;
