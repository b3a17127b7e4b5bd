//! Plain data, in which running, exploring and analysing meet.

pub mod bug;
pub mod cause;
pub mod coverage;
pub mod effect;
pub mod evidence;
pub mod fact;
pub mod fix;
pub mod footprint;
pub mod ids;
pub mod kind;
pub mod layouts;
pub mod library;
pub mod place;
pub mod program;
pub mod record;
pub mod resource;
pub mod schedule;
pub mod snapshot;
pub mod status;
pub mod step;
pub mod trace;
