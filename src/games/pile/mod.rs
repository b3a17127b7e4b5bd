//! The pile game. [`rules`] is shared by `cards` ([`solo`]) and `pile-game` ([`referee`]).
//!
//! | Job | Routine |
//! |---|---|
//! | The main loop | [`solo::main_loop`]; at a table, [`crate::games::table::supervise`] |
//! | Reading the next random number | [`dice::Dice::next_number`] |
//! | Weighing a pile | [`stack::weigh`] |
//! | Discarding a card | [`stack::Stack::discard`] |
//! | Accepting a card | [`stack::Stack::accept`] |

mod board;
pub mod dice;
mod player;
pub mod record;
pub mod referee;
pub mod rules;
pub mod solo;
pub mod stack;
mod stream;
