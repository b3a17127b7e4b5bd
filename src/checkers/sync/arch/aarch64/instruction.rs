//! One instruction, and of what kind it is. See `x86_64` for the meanings.

use yaxpeax_arch::{Decoder, U8Reader};
use yaxpeax_arm::armv8::a64::{InstDecoder, Opcode, Operand as Part};

use crate::checkers::sync::arch::decoded::Exclusive;

pub const LONGEST_INSTRUCTION: usize = LENGTH as usize;
pub(super) const LENGTH: u64 = 4;
/// The numbers of the registers for the return address and for the stack pointer.
pub(super) const LINK: usize = 30;
pub(super) const STACK: usize = 31;

/// `cntpct_el0` and `cntvct_el0`, and their twins that need no barrier.
const COUNTERS: [u16; 4] = [0x5f01, 0x5f02, 0x5f05, 0x5f06];

#[derive(Clone, Copy)]
pub struct Instruction {
    pub(super) address: u64,
    pub(super) word: u32,
    /// `Invalid` for one that the decoder does not know.
    pub(super) opcode: Opcode,
    /// Its operands as they are written, in memory or not.
    pub(super) parts: [Part; 4],
}

/// Where it may go, other than on to the next.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Jump {
    Maybe(u64),
    Always(u64),
    Call(u64),
    /// A jump, a call or a return through this register.
    Through(u16),
}

pub(super) fn decode_all(code: &[u8], address: u64) -> impl Iterator<Item = Instruction> {
    let words =
        code.chunks_exact(LONGEST_INSTRUCTION).zip((address..).step_by(LONGEST_INSTRUCTION));
    words.map(|(bytes, address)| Instruction::decode(bytes, address))
}

impl Instruction {
    pub fn decode(bytes: &[u8], address: u64) -> Self {
        let decoded = InstDecoder::default().decode(&mut U8Reader::new(bytes)).unwrap_or_default();
        let word = bytes.first_chunk().copied().map_or(0, u32::from_le_bytes);
        Self { address, word, opcode: decoded.opcode, parts: decoded.operands }
    }

    pub fn is_syscall(&self) -> bool {
        self.opcode == Opcode::SVC
    }

    pub fn reads_counter(&self) -> bool {
        matches!(self.parts[1], Part::SystemReg(it) if COUNTERS.contains(&it))
    }

    /// It would be done in the tracer, and none is.
    pub fn is_plain_load(&self) -> bool {
        false
    }

    pub fn uses_vectors(&self) -> bool {
        use Part::{SIMDRegister, SIMDRegisterGroup, SIMDRegisterGroupLane};
        matches!(
            self.parts[0],
            SIMDRegister(..) | SIMDRegisterGroup(..) | SIMDRegisterGroupLane(..)
        )
    }

    /// An exclusive load stands for its whole pair.
    pub fn is_locked(&self) -> bool {
        self.exclusive().is_some() || self.compares_and_swaps() || self.fetches_and_changes()
    }

    /// A load that acquires and a store that releases are atomic too.
    pub fn is_atomic(&self) -> bool {
        self.is_locked() || self.acquires() || self.releases()
    }

    pub fn exclusive(&self) -> Option<Exclusive> {
        use Opcode::*;
        match self.opcode {
            LDXR | LDXRB | LDXRH | LDXP | LDAXR | LDAXRB | LDAXRH | LDAXP => Some(Exclusive::Load),
            STXR | STXRB | STXRH | STXP | STLXR | STLXRB | STLXRH | STLXP => Some(Exclusive::Store),
            _ => None,
        }
    }

    pub fn is_masked(&self) -> bool {
        false
    }

    pub(super) fn compares_and_swaps(&self) -> bool {
        matches!(self.opcode, Opcode::CAS(_) | Opcode::CASB(_) | Opcode::CASH(_) | Opcode::CASP(_))
    }

    #[rustfmt::skip]
    fn fetches_and_changes(&self) -> bool {
        use Opcode::*;
        matches!(
            self.opcode,
            SWP(_) | SWPB(_) | SWPH(_) | LDADD(_) | LDADDB(_) | LDADDH(_)
            | LDCLR(_) | LDCLRB(_) | LDCLRH(_) | LDSET(_) | LDSETB(_) | LDSETH(_)
            | LDEOR(_) | LDEORB(_) | LDEORH(_)
            | LDSMAX(_) | LDSMAXB(_) | LDSMAXH(_) | LDSMIN(_) | LDSMINB(_) | LDSMINH(_)
            | LDUMAX(_) | LDUMAXB(_) | LDUMAXH(_) | LDUMIN(_) | LDUMINB(_) | LDUMINH(_)
        )
    }

    #[rustfmt::skip]
    pub(super) fn acquires(&self) -> bool {
        use Opcode::*;
        matches!(
            self.opcode,
            LDAR | LDARB | LDARH | LDAPR | LDAPRB | LDAPRH | LDLAR | LDLARB | LDLARH
            | LDAPUR | LDAPURB | LDAPURH | LDAPURSB | LDAPURSH | LDAPURSW
        )
    }

    pub(super) fn releases(&self) -> bool {
        use Opcode::*;
        matches!(
            self.opcode,
            STLR | STLRB | STLRH | STLLR | STLLRB | STLLRH | STLUR | STLURB | STLURH
        )
    }

    pub(super) fn jump(&self) -> Option<Jump> {
        use Opcode::*;
        Some(match (self.opcode, self.parts[0]) {
            (B, _) => Jump::Always(self.target()?),
            (BL, _) => Jump::Call(self.target()?),
            (Bcc(_) | BCcc(_) | CBZ | CBNZ | TBZ | TBNZ, _) => Jump::Maybe(self.target()?),
            (RETAA | RETAB, _) => Jump::Through(LINK as u16),
            (
                RET | BR | BRAA | BRAAZ | BRAB | BRABZ | BLR | BLRAA | BLRAAZ | BLRAB | BLRABZ,
                Part::Register(_, number),
            ) => Jump::Through(number),
            _ => return None,
        })
    }

    /// The address that it gives relative to its own.
    pub(super) fn target(&self) -> Option<u64> {
        // The page of `adrp` has 4 KiB, whatever the kernel's have.
        let from = if self.opcode == Opcode::ADRP { self.address & !0xfff } else { self.address };
        self.parts.iter().find_map(|part| match *part {
            Part::PCOffset(offset) => Some(from.wrapping_add_signed(offset)),
            _ => None,
        })
    }
}
