//! Where a file keeps its global variables. Addresses here are those of the file.

use std::ops::Range;

use object::elf::{R_AARCH64_COPY, R_X86_64_COPY};
use object::{Object, ObjectSection, ObjectSymbol, RelocationFlags, SymbolKind};
use rangemap::{RangeMap, RangeSet};

const SECTIONS: [&str; 4] = [".data", ".bss", ".ldata", ".lbss"];

#[derive(Default)]
pub struct Globals {
    /// Those of the file's own variables. A library's, such as `stdout`, may lie between them.
    bytes: RangeSet<u64>,
    symbols: RangeMap<u64, String>,
}

impl Globals {
    pub fn read<'data>(elf: &impl Object<'data>) -> Self {
        let sections = SECTIONS.iter().filter_map(|name| elf.section_by_name(name));
        let sections = sections.map(|it| it.address()..it.address() + it.size());
        let mut bytes = RangeSet::from_iter(sections.filter(|it| !it.is_empty()));
        let copies = Vec::from_iter(elf.dynamic_relocations().into_iter().flatten().filter_map(
            |(address, it)| {
                let RelocationFlags::Elf { r_type } = it.flags() else { return None };
                [R_X86_64_COPY, R_AARCH64_COPY].contains(&r_type).then_some(address)
            },
        ));
        let mut symbols = RangeMap::new();
        for symbol in elf.symbols().chain(elf.dynamic_symbols()) {
            let addresses = symbol.address()..symbol.address() + symbol.size();
            if symbol.kind() != SymbolKind::Data || addresses.is_empty() {
                continue;
            } else if copies.contains(&addresses.start) {
                bytes.remove(addresses);
            } else if let Ok(name) = symbol.name() {
                symbols.insert(addresses, name.to_owned());
            }
        }
        Self { bytes, symbols }
    }

    pub fn bytes(&self) -> &RangeSet<u64> {
        &self.bytes
    }

    /// The addresses and the mangled name of the variable that has `address` in it.
    pub fn symbol(&self, address: u64) -> Option<(Range<u64>, &str)> {
        self.symbols.get_key_value(&address).map(|(at, name)| (at.clone(), name.as_str()))
    }
}
