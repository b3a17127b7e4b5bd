//! `pile-check`: holds other programs against the rules of the pile game.
