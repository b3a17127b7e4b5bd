//! Integer arithmetic as the processor does it, flags and all.

use iced_x86::{ConditionCode, Mnemonic};

const CARRY: u64 = 1;
const PARITY: u64 = 1 << 2;
const ADJUST: u64 = 1 << 4;
const ZERO: u64 = 1 << 6;
const SIGN: u64 = 1 << 7;
const OVERFLOW: u64 = 1 << 11;

/// That of an operand, in bytes.
#[derive(Clone, Copy, PartialEq)]
pub struct Width(pub usize);

impl Width {
    fn bits(self) -> u64 {
        8 * self.0 as u64
    }

    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    pub fn signed(self, value: u64) -> i64 {
        (value << (64 - self.bits())).cast_signed() >> (64 - self.bits())
    }
}

/// Gives the result, and sets the flags.
pub fn compute(
    operation: Mnemonic,
    [a, b]: [u64; 2],
    width: Width,
    flags: &mut u64,
) -> Option<u64> {
    let (a, b) = (a & width.mask(), b & width.mask());
    let (left, right) = (i128::from(width.signed(a)), i128::from(width.signed(b)));
    let overflows = |exact: i128| exact != width.signed(exact as u64).into();
    let is_negative = |value: u64| width.signed(value) < 0;
    let (count, carries) = (b & (width.bits().max(32) - 1), *flags & CARRY != 0);
    let (result, carry, overflow) = match operation {
        Mnemonic::Add => (a.wrapping_add(b), b > width.mask() - a, overflows(left + right)),
        Mnemonic::Sub | Mnemonic::Cmp => (a.wrapping_sub(b), b > a, overflows(left - right)),
        Mnemonic::Inc => (a.wrapping_add(1), carries, overflows(left + 1)),
        Mnemonic::Dec => (a.wrapping_sub(1), carries, overflows(left - 1)),
        Mnemonic::Neg => (a.wrapping_neg(), a != 0, overflows(-left)),
        Mnemonic::Imul => (a.wrapping_mul(b), overflows(left * right), overflows(left * right)),
        Mnemonic::And | Mnemonic::Test => (a & b, false, false),
        Mnemonic::Or => (a | b, false, false),
        Mnemonic::Xor => (a ^ b, false, false),
        Mnemonic::Not => return Some(!a),
        Mnemonic::Bt => {
            *flags = *flags & !CARRY | a >> (b % width.bits()) & CARRY;
            return Some(a);
        }
        _ if !(1..width.bits()).contains(&count) => return None,
        Mnemonic::Shl => {
            let carry = is_negative(a << (count - 1));
            (a << count, carry, is_negative(a << count) != carry)
        }
        Mnemonic::Shr => (a >> count, a >> (count - 1) & 1 != 0, is_negative(a)),
        Mnemonic::Sar => ((left >> count) as u64, a >> (count - 1) & 1 != 0, false),
        _ => return None,
    };
    let (result, is_even) = (result & width.mask(), (result as u8).count_ones().is_multiple_of(2));
    let set = [(CARRY, carry), (PARITY, is_even), (ZERO, result == 0), (OVERFLOW, overflow)];
    // Only decimal arithmetic would test `ADJUST`, and 64-bit code has none.
    for (flag, is_set) in set.into_iter().chain([(SIGN, is_negative(result)), (ADJUST, false)]) {
        *flags = if is_set { *flags | flag } else { *flags & !flag };
    }
    Some(result)
}

pub fn holds(condition: ConditionCode, flags: u64) -> bool {
    use ConditionCode::{a, ae, b, be, e, g, ge, l, le, ne, no, np, ns, o, p, s};
    let any = |bits: u64| flags & bits != 0;
    let is_less = any(SIGN) != any(OVERFLOW);
    let affirmed = match condition {
        o | no => any(OVERFLOW),
        b | ae => any(CARRY),
        e | ne => any(ZERO),
        be | a => any(CARRY | ZERO),
        s | ns => any(SIGN),
        p | np => any(PARITY),
        l | ge => is_less,
        le | g => is_less || any(ZERO),
        ConditionCode::None => true,
    };
    affirmed != matches!(condition, no | ae | ne | a | ns | np | ge | g)
}
