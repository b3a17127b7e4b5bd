//! All that is shown of a game: text, JSON, the live view, and the readings of the journal.

pub mod explain;
pub mod format;
pub mod lesson;
pub mod live;
pub mod paced;
pub mod pile;
pub mod post_mortem;
pub mod printer;
pub mod stats;
pub mod trace;
pub mod trick;
