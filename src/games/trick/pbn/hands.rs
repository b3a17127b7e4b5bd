//! Reads one deal: `N:JT6.AK95.J9.KJ72 Q5.QJ4.K72.AQ964 K98732.72.T85.T8 A4.T863.AQ643.53`.

use crate::games::trick::card::{Card, CardSet, Suit};
use crate::games::trick::rules::Hands;
use crate::games::trick::team::Player;
use crate::support::text::excerpt;

const SEATS: [&str; 4] = ["North", "East", "South", "West"];

pub const MORE_MEMORY: &str = "split the file, or raise the limit on memory (ulimit -v)";

/// What is wrong with a file, and the way out.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Flaw {
    #[error("a comment opens with {{ and never closes; add the }}")]
    OpenComment,
    #[error("the Deal tag is broken; write it as [Deal \"N:hand hand hand hand\"]")]
    BrokenTag,
    #[error("the deal {} names no seat; start it with N:, E:, S: or W:", excerpt(.0))]
    NoSeat(String),
    #[error("the deal needs 4 hands and has {0}; put spaces between hands and none inside them")]
    HandCount(usize),
    #[error("the hand {} is not four suits; write spades.hearts.diamonds.clubs", excerpt(.0))]
    SuitCount(String),
    #[error("{0:?} in the hand {hand} is no rank; use A, 2 to 9, T or 10, J, Q, K", hand = excerpt(.1))]
    Rank(char, String),
    #[error("the card {0} is dealt twice; each of the 52 cards belongs in one hand")]
    Twice(Card),
    #[error("{seat}'s hand has {count} cards, not 13; {way_out}")]
    HandSize { seat: &'static str, count: usize, way_out: String },
    #[error("more than one hand is given as -; write out at least three")]
    Unknowns,
    #[error("the deals up to here fill the memory; {MORE_MEMORY}")]
    NoMemory,
}

/// Splits `N:` off the front.
pub fn seat_and_rest(deal: &str) -> Option<(Player, &str)> {
    let (letter, rest) = deal.split_once(':')?;
    let index = SEATS.iter().position(|seat| seat[..1].eq_ignore_ascii_case(letter.trim()))?;
    Some((Player::ALL[index], rest))
}

/// A Deal that says that the hands are not known.
pub fn is_unknown(deal: &str) -> bool {
    let hands = seat_and_rest(deal).map_or(deal, |(_, rest)| rest);
    matches!(deal, "" | "?") || hands.split_whitespace().eq(["-"; 4])
}

pub fn parse(deal: &str) -> Result<Hands, Flaw> {
    let (first, rest) = seat_and_rest(deal).ok_or_else(|| Flaw::NoSeat(deal.to_owned()))?;
    let count = rest.split_whitespace().count();
    if count != 4 {
        return Err(Flaw::HandCount(count));
    }
    let (mut hands, mut dealt, mut unknown) = (Hands::default(), CardSet::default(), None);
    for (places, hand) in rest.split_whitespace().enumerate() {
        let player = first.after(places);
        if hand != "-" {
            hands[player.index()] = parse_hand(hand, &mut dealt)?;
        } else if unknown.replace(player).is_some() {
            return Err(Flaw::Unknowns);
        }
    }
    let undealt: CardSet = Card::deck().into_iter().filter(|&card| !dealt.contains(card)).collect();
    // A long hand comes second: the cards that no hand has are missing from a short one.
    let wrong =
        Player::ALL.into_iter().filter(|&p| Some(p) != unknown && hands[p.index()].len() != 13);
    if let Some(player) = wrong.min_by_key(|player| hands[player.index()].len()) {
        let missing: Vec<String> = undealt.iter().map(|card| card.to_string()).collect();
        let way_out = match missing.len() {
            1..=4 if unknown.is_none() => format!("add {}, which no hand has", missing.join(" ")),
            _ => "give each hand 13".to_owned(),
        };
        let (seat, count) = (SEATS[player.index()], hands[player.index()].len());
        return Err(Flaw::HandSize { seat, count, way_out });
    }
    if let Some(player) = unknown {
        hands[player.index()] = undealt;
    }
    Ok(hands)
}

fn parse_hand(text: &str, dealt: &mut CardSet) -> Result<CardSet, Flaw> {
    if text.split('.').count() != 4 {
        return Err(Flaw::SuitCount(text.to_owned()));
    }
    let mut hand = CardSet::default();
    // A void is empty, though people also write a dash.
    let suits = Suit::HIGH_TO_LOW.into_iter().zip(text.split('.'));
    for (suit, ranks) in suits.filter(|&(_, ranks)| ranks != "-") {
        let mut ranks = ranks.chars().peekable();
        while let Some(rank) = ranks.next() {
            let rank = if rank == '1' && ranks.next_if_eq(&'0').is_some() { 'T' } else { rank };
            let card =
                Card::from_rank(rank, suit).ok_or_else(|| Flaw::Rank(rank, text.to_owned()))?;
            if dealt.contains(card) {
                return Err(Flaw::Twice(card));
            }
            dealt.insert(card);
            hand.insert(card);
        }
    }
    Ok(hand)
}
