//! These need no such processor. Each word is what the assembler makes of the comment beside it.

use std::collections::BTreeSet;

use syscalls::x86_64::Sysno;

use super::instruction::{Instruction, decode_all};
use super::registers::Registers;
use super::{calls, routine};
use crate::checkers::sync::arch::decoded::Callee;
use crate::checkers::sync::arch::emulation::Bus;
use crate::checkers::sync::arch::flow::{Cell, deciding_cells};
use crate::checkers::sync::arch::result::Fate;
use crate::checkers::sync::model::program::LoadExtent;
use crate::checkers::sync::model::trace::Direction::{Read, Update, Write};

/// `__aarch64_cas4_acq`.
const COMPARE_AND_SWAP: [u32; 13] = [
    0xd503245f, // bti c
    0x90000010, // adrp x16, .
    0x39423e10, // ldrb w16, [x16, #143]
    0x34000070, // cbz w16, 1f
    0x88e07c41, // casa w0, w1, [x2]
    0xd65f03c0, // ret
    0x2a0003f0, // 1: mov w16, w0
    0x885ffc40, // 2: ldaxr w0, [x2]
    0x6b10001f, // cmp w0, w16
    0x54000061, // b.ne 3f
    0x88117c41, // stxr w17, w1, [x2]
    0x35ffff91, // cbnz w17, 2b
    0xd65f03c0, // 3: ret
];

fn decode(word: u32) -> Instruction {
    Instruction::decode(&word.to_le_bytes(), 0)
}

fn code(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

fn code_at(words: &[u32]) -> impl Fn(u64) -> Vec<u8> {
    |address| code(words.get(address as usize / 4..).unwrap_or_default())
}

#[test]
fn each_form_of_access_gives_its_bytes_and_whether_it_is_atomic() {
    let registers = Registers::beginning_with(&[1000, 0xffff_fffe]);
    for (word, bytes, direction, is_atomic) in [
        (0xb9400802, 1008..1012, Read, false), // ldr w2, [x0, #8]
        (0x381ffc02, 999..1000, Write, false), // strb w2, [x0, #-1]!
        (0x78802402, 1000..1002, Read, false), // ldrsh x2, [x0], #2
        (0xf861d802, 984..992, Read, false),   // ldr x2, [x0, w1, sxtw #3]
        (0x38614802, 0x1_0000_03e6..0x1_0000_03e7, Read, false), // ldrb w2, [x0, w1, uxtw]
        (0x3dc00800, 1032..1048, Read, false), // ldr q0, [x0, #32]
        (0xad3f0400, 968..1000, Write, false), // stp q0, q1, [x0, #-32]
        (0x29408c02, 1004..1012, Read, false), // ldp w2, w3, [x0, #4]
        (0x69400c02, 1000..1008, Read, false), // ldpsw x2, x3, [x0]
        (0x4c40a001, 1000..1032, Read, false), // ld1 {v1.16b, v2.16b}, [x0]
        (0x4d40c800, 1000..1004, Read, false), // ld1r {v0.4s}, [x0]
        (0x0d005800, 1000..1002, Write, false), // st1 {v0.h}[3], [x0]
        (0xfc5f8000, 992..1000, Read, false),  // ldur d0, [x0, #-8]
        (0xd50b7420, 960..1024, Write, false), // dc zva, x0
        (0x08dffc02, 1000..1001, Read, true),  // ldarb w2, [x0]
        (0xc89ffc02, 1000..1008, Write, true), // stlr x2, [x0]
        (0xb8bfc002, 1000..1004, Read, true),  // ldapr w2, [x0]
        (0x995fc002, 996..1000, Read, true),   // ldapur w2, [x0, #-4]
        (0x88e2fc03, 1000..1004, Update, true), // casal w2, w3, [x0]
        (0x48227c04, 1000..1016, Update, true), // casp x2, x3, x4, x5, [x0]
        (0x78220003, 1000..1002, Update, true), // ldaddh w2, w3, [x0]
        (0xf822001f, 1000..1008, Update, true), // stadd x2, [x0]
        (0x38228003, 1000..1001, Update, true), // swpb w2, w3, [x0]
        (0x885ffc02, 1000..1004, Update, true), // ldaxr w2, [x0]
        (0xc87f0c02, 1000..1016, Update, true), // ldxp x2, x3, [x0]
    ] {
        let instruction = decode(word);
        let [operand] = instruction.operands(registers)[..] else { panic!("{word:#x}") };
        let found = (operand.bytes(), operand.direction, instruction.is_atomic());
        assert_eq!(found, (bytes, direction, is_atomic), "{word:#x}");
    }
}

#[test]
fn an_access_that_is_not_known_explains_no_fault_and_proves_no_loop() {
    let registers = Registers::beginning_with(&[1000]);
    // ld1b {z0.b}, p0/z, [x0]; ldraa x2, [x0]
    for instruction in [0xa400a000, 0xf8200402].map(decode) {
        assert!(!instruction.explains_fault(registers, 1000));
        assert!(instruction.flow(registers).is_none());
    }
}

#[test]
fn a_tag_is_no_part_of_an_address() {
    // ldr w2, [x0, #8]
    assert!(decode(0xb9400802).explains_fault(Registers::beginning_with(&[7 << 56 | 1000]), 1008));
}

#[test]
fn a_base_is_not_bent_if_it_is_also_stored_compared_or_added() {
    for (word, base, overwrites) in [
        (0xb9400802, 0, Some(false)), // ldr w2, [x0, #8]
        (0xd50b7420, 0, Some(false)), // dc zva, x0
        (0xf9400000, 0, Some(true)),  // ldr x0, [x0]
        (0xf9000000, 0, None),        // str x0, [x0]
        (0xc8a07c01, 0, None),        // cas x0, x1, [x0]
        (0xf8606802, 0, None),        // ldr x2, [x0, x0]
        (0xf94003e2, 31, None),       // ldr x2, [sp]
    ] {
        assert_eq!(decode(word).overwrites(base), overwrites, "{word:#x}");
    }
}

impl Bus for [u8; 16] {
    fn load(&mut self, address: u64, bytes: &mut [u8]) -> Option<()> {
        self.get(address as usize..)?.get(..bytes.len()).map(|it| bytes.copy_from_slice(it))
    }

    fn store(&mut self, address: u64, bytes: &[u8]) -> Option<()> {
        self.get_mut(address as usize..)?.get_mut(..bytes.len()).map(|it| it.copy_from_slice(bytes))
    }
}

#[test]
fn an_exclusive_pair_moves_its_bytes_and_succeeds() {
    let mut memory: [u8; 16] = std::array::from_fn(|index| index as u8);
    let mut after = |words: &[u32]| {
        let mut registers = Registers::beginning_with(&[0, 0, u64::MAX, 0, 1]);
        words.iter().for_each(|&it| decode(it).emulate(&mut registers, &mut memory).unwrap());
        registers
    };
    // ldaxr w2, [x0]
    assert_eq!(after(&[0x885ffc02]).data(2), 0x0302_0100);
    // ldxp x2, x3, [x0]; stxp w4, x3, x2, [x0]
    let stored = after(&[0xc87f0c02, 0xc8240803]);
    assert_eq!(memory, std::array::from_fn(|index| index as u8 ^ 8));
    assert_eq!((stored.data(4), stored.instruction()), (0, 8));
}

#[test]
fn a_pair_is_over_once_its_comparison_has_failed() {
    let at = |address| Some(Instruction::decode(&code_at(&COMPARE_AND_SWAP)(address), address));
    let leads = [8, 9, 10, 11, 12].map(|index| routine::leads_to_exclusive_store(4 * index, at));
    assert_eq!(leads, [true, true, true, false, false]);
}

#[test]
fn an_outlined_atomic_is_known_without_its_name() {
    let is_one = |skipped| routine::is_outlined_atomic(&code(&COMPARE_AND_SWAP[skipped..]));
    assert_eq!([0, 1, 2].map(is_one), [true, true, false]);
}

#[test]
fn a_count_decides_a_loop_only_if_it_is_compared() {
    let deciding = |words: &[u32]| {
        let flow = |it: Instruction| it.flow(Registers::beginning_with(&[1000])).unwrap();
        deciding_cells(&Vec::from_iter(decode_all(&code(words), 0).map(flow)))
    };
    let flag = (1000..1004).map(Cell::Byte).chain([Cell::Register(0)]);
    // 1: ldr w2, [x0]; add x3, x3, #1; cbz w2, 1b
    assert_eq!(deciding(&[0xb9400002, 0x91000463, 0x34ffffc2]), BTreeSet::from_iter(flag));
    // 1: add x3, x3, #1; cmp x3, x4; b.ne 1b
    assert_eq!(deciding(&[0x91000463, 0xeb04007f, 0x54ffffc1]), [3, 4].map(Cell::Register).into());
}

#[test]
fn the_counter_of_time_comes_from_outside_and_the_thread_pointer_does_not() {
    let traits =
        |it: Instruction| (it.reads_counter(), it.flow(Registers::beginning_with(&[])).is_some());
    // mrs x0, cntvct_el0; mrs x0, tpidr_el0
    assert_eq!([0xd53be040, 0xd53bd040].map(decode).map(traits), [(true, false), (false, true)]);
}

#[test]
fn a_scanning_routine_reads_for_certain_only_where_its_arguments_point() {
    let copy = code(&[
        0x927cec22, // and x2, x1, #-16
        0x4c407040, // ld1 {v0.16b}, [x2]
        0x4e209801, // cmeq v1.16b, v0.16b, #0
        0x3cc10c40, // ldr q0, [x2, #16]!
        0x3dc00021, // ldr q1, [x1]
    ]);
    let reaches = [4, 12, 16].map(|offset| routine::reach_of_load(&copy, offset));
    assert_eq!(reaches, [LoadExtent::FromArgument(1), LoadExtent::Unknown, LoadExtent::FromStart]);
    assert_eq!(routine::reach_of_load(&copy[..8], 4), LoadExtent::All);
    let compare = code(&[
        0xcb00002a, // sub x10, x1, x0
        0xf86a6803, // ldr x3, [x0, x10]
        0xf8408402, // ldr x2, [x0], #8
        0xb200d846, // orr x6, x2, #0x7f7f7f7f7f7f7f7f
        0xf9400002, // ldr x2, [x0]
        0x39400002, // ldrb w2, [x0]
    ]);
    let reaches = [4, 8, 16, 20].map(|offset| routine::reach_of_load(&compare, offset));
    assert_eq!(
        reaches,
        [LoadExtent::FromStart, LoadExtent::FromStart, LoadExtent::Unknown, LoadExtent::All]
    );
}

#[test]
fn a_call_of_a_stub_is_one_of_its_slot() {
    let words = [
        0x94000002, // bl 1f
        0x94000005, // bl 2f
        0x90000010, // 1: adrp x16, .
        0xf9400e11, // ldr x17, [x16, #24]
        0x91006210, // add x16, x16, #24
        0xd61f0220, // br x17
        0xd65f03c0, // 2: ret
    ];
    let callees = [4, 8, 12].map(|address| routine::callee(address, code_at(&words)));
    assert_eq!(callees, [Some(Callee::Imported(24)), Some(Callee::At(24)), None]);
}

#[test]
fn every_system_call_has_a_name_that_leads_back_to_its_number() {
    // Those that follow `kexec_file_load` and come before the common ones are for 32 bits.
    let numbers = syscalls::aarch64::Sysno::iter().map(|it| it.id());
    for number in numbers.filter(|number| !(295..424).contains(number)) {
        for arguments in [[0; 6], [1; 6]] {
            assert_eq!(calls::named(number, arguments).map(calls::number), Some(number));
        }
    }
    let ppoll = |arguments| calls::named(calls::number(Sysno::ppoll), arguments);
    assert_eq!([[0; 6], [1; 6]].map(ppoll), [Some(Sysno::pause), Some(Sysno::ppoll)]);
}

#[test]
fn a_result_may_be_asked_only_for_its_sign() {
    for (word, fate) in [
        (0x7100001f, Fate::Kept(vec![4])),    // cmp w0, #0
        (0x3100041f, Fate::Kept(vec![4])),    // cmn w0, #1
        (0x37f80040, Fate::Kept(vec![4, 8])), // tbnz w0, #31, . + 8
        (0xd2800000, Fate::Dropped),          // mov x0, #0
        (0xb9401fe0, Fate::Dropped),          // ldr w0, [sp, #28]
        (0x71001c1f, Fate::Used),             // cmp w0, #7
        (0x37000040, Fate::Used),             // tbnz w0, #0, . + 8
        (0xb9001fe0, Fate::Used),             // str w0, [sp, #28]
        (0xd65f03c0, Fate::Returned),         // ret
        (0x94000002, Fate::Used),             // bl . + 8
    ] {
        assert_eq!(decode(word).fate_of_result(), fate, "{word:x}");
    }
}
