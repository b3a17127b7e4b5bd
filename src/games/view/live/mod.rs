//! The live view: the game and the processes behind it, on the full screen.

mod cards;
mod colours;
mod frame;
mod frontend;
mod lesson;
mod lesson_frame;
mod lesson_panels;
mod list;
mod listing;
mod machinery;
mod pile;
mod ring;
mod scene;
mod trick;
mod trick_table;
mod way;

pub use frontend::Live;
pub use lesson::teach;
pub use pile::PileScene;
pub use scene::Scene;
pub use trick::TrickScene;
