//! Runs jobs on a board, through its serial bridge, and compares every result with the model.

mod bridge;
mod frame;
mod job;
mod link;
mod port;
mod session;

pub use bridge::Bridge;
pub use frame::{MAX_RESPONSE_PAYLOAD, Request, RequestKind, Response, ResponseParser};
pub use job::{BoardJob, BoardReport};
pub use link::LinkCounts;
pub use port::PortOptions;
