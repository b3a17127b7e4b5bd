//! `referee --lesson`: the right protocol and five broken ones, one step at a time.
