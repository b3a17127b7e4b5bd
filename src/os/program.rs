//! Runs somebody else's program within bounds, and leaves none of its processes.
