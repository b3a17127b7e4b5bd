//! `tests/c/sync/arithmetic.c` holds the results against the processor's. Here is what that cannot show.

use nix::libc::user_regs_struct;

use super::instruction::Instruction;
use super::registers::Registers;
use super::routine::callee;
use crate::checkers::sync::arch::decoded::Callee;
use crate::checkers::sync::arch::emulation::Bus;
use crate::checkers::sync::model::trace::Direction::{Read, Update, Write};

#[rustfmt::skip]
const START: Registers = Registers(user_regs_struct {
    rax: 1, rbx: 2, rcx: 3, rdx: 4, rsi: 0x100, rdi: 0x200, rbp: 0x300, rsp: 0x400,
    r8: 0, r9: 0, r10: 0, r11: 0, r12: 0, r13: 0, r14: 0, r15: 0,
    rip: 0, eflags: 0, orig_rax: 0, fs_base: 0x1000, gs_base: 0,
    cs: 0, ss: 0, ds: 0, es: 0, fs: 0, gs: 0,
});

/// Allows so many loads and stores. Every byte is 7.
struct Rationed(usize);

impl Bus for Rationed {
    fn load(&mut self, address: u64, bytes: &mut [u8]) -> Option<()> {
        bytes.fill(7);
        self.store(address, bytes)
    }

    fn store(&mut self, _: u64, _: &[u8]) -> Option<()> {
        self.0.checked_sub(1).map(|left| self.0 = left)
    }
}

fn decode(code: &[u8]) -> Instruction {
    Instruction::decode(code, 0)
}

#[test]
fn an_instruction_that_is_refused_its_memory_leaves_the_registers_as_they_were() {
    for (code, accesses) in [
        (&[0x50][..], 1),               // push rax
        (&[0x58], 1),                   // pop rax
        (&[0xc9], 1),                   // leave
        (&[0xc3], 1),                   // ret
        (&[0xff, 0x17], 2),             // call [rdi]
        (&[0x29, 0x07], 2),             // sub [rdi], eax
        (&[0x87, 0x07], 2),             // xchg [rdi], eax
        (&[0xf0, 0x0f, 0xc1, 0x07], 2), // lock xadd [rdi], eax
        (&[0xf0, 0x0f, 0xb1, 0x1f], 2), // lock cmpxchg [rdi], ebx
    ] {
        for allowed in 0..=accesses {
            let mut registers = START;
            let is_done = decode(code).emulate(&mut registers, &mut Rationed(allowed)).is_some();
            assert_eq!([is_done, registers != START], [allowed == accesses; 2], "{code:x?}");
        }
    }
}

#[test]
fn each_form_of_access_gives_its_bytes() {
    for (code, expected) in [
        (&[0x8b, 0x44, 0x9f, 0x04][..], &[(0x20c, 4, Read)][..]), // mov eax, [rdi + 4 * rbx + 4]
        (&[0x64, 0xfe, 0x07], &[(0x1200, 1, Update)]),            // inc byte [fs:rdi]
        (&[0x0f, 0x11, 0x07], &[(0x200, 16, Write)]),             // movups [rdi], xmm0
        (&[0xf3, 0xa5], &[(0x200, 4, Write), (0x100, 4, Read)]),  // rep movsd
        (&[0x8d, 0x07], &[]),                                     // lea eax, [rdi]
    ] {
        let operands = decode(code).operands(START).into_iter();
        assert_eq!(
            Vec::from_iter(operands.map(|it| (it.address, it.size, it.direction))),
            expected
        );
    }
}

#[test]
fn a_base_is_bent_only_if_it_is_nothing_else_and_is_straightened_unless_it_is_replaced() {
    let bend = |code: &[u8]| {
        let bend = decode(code).bent(START, |operand| operand.address + 0x10)?;
        let bent = bend.registers;
        Some([bent.0.rdi, bend.straighten(bent).0.rdi])
    };
    assert_eq!(bend(&[0x0f, 0x11, 0x07]), Some([0x210, 0x200])); // movups [rdi], xmm0
    assert_eq!(bend(&[0x48, 0x8b, 0x3f]), Some([0x210, 0x210])); // mov rdi, [rdi]
    assert_eq!(bend(&[0x48, 0x89, 0x3f]), None); // mov [rdi], rdi
}

#[test]
fn a_call_of_a_stub_is_one_of_its_slot() {
    // call 10; call 16; jmp [rip + 0x20]; ret
    let code = [0xe8, 5, 0, 0, 0, 0xe8, 6, 0, 0, 0, 0xff, 0x25, 0x20, 0, 0, 0, 0xc3];
    let returning_to = |address| callee(address, |it| code[it as usize..].to_vec());
    assert_eq!(
        [5, 10, 16].map(returning_to),
        [Some(Callee::Imported(0x30)), Some(Callee::At(16)), None]
    );
}
