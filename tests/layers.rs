//! The shape of the source: layers run one way, and no files import each other in a circle.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use syn::visit::{self, Visit};
use syn::{ItemMod, ItemUse, UseTree};

/// Some folders of `src`, each with its parts and the others that a part may import.
const LAYERS: &[(&str, &[(&str, &str)])] = &[
    (
        "crate",
        &[
            ("support", ""),
            ("games", "support"),
            ("checkers", "support games"),
            ("cli", "support games checkers"),
        ],
    ),
    (
        "crate::support",
        &[
            ("error", ""),
            ("text", ""),
            ("os", "error text"),
            ("progress", "os"),
            ("terminal", "error os"),
        ],
    ),
    (
        "crate::games",
        &[
            ("list", ""),
            ("table", ""),
            ("trick", "list table"),
            ("pile", "list table"),
            ("lessons", "list table trick"),
            ("view", "table trick pile lessons"),
        ],
    ),
    (
        "crate::checkers",
        &[
            ("os", ""),
            ("grading", "os"),
            ("sync", "os grading"),
            ("pile", "os grading"),
            ("trick", ""),
        ],
    ),
    (
        "crate::checkers::sync",
        &[
            ("model", ""),
            ("input", ""),
            ("settings", "model"),
            ("explore", "model settings"),
            ("detect", "model settings"),
            ("report", "model settings"),
            ("arch", "model"),
            ("symbols", "model arch"),
            ("isolation", "arch"),
            ("tracer", "model arch symbols isolation"),
            ("run", "model symbols tracer explore"),
            ("output_file", "model isolation"),
            ("judge", "model isolation tracer"),
            (
                "runner",
                "model isolation input output_file judge settings explore detect symbols tracer run",
            ),
            ("explain", "model settings explore detect tracer runner"),
            ("check", "model input settings explore report tracer runner detect explain"),
            ("class", "model input settings report check"),
            (
                "watch",
                "model input settings explore detect report symbols tracer runner explain check",
            ),
        ],
    ),
];

/// The parts of `checkers::sync::tracer`, where each may import all that come before it.
const RUNTIME_LAYERS: &str = "output plan state shell effects stepping syscall \
    time livelock settle step offer terminals next_lock snapshot execution";

type Module = Vec<String>;

/// Collects the paths that one file names, made absolute if they are the crate's own.
struct Paths<'a> {
    module: &'a Module,
    found: BTreeSet<Module>,
}

impl Paths<'_> {
    fn add_tree(&mut self, mut prefix: Module, tree: &UseTree) {
        match tree {
            UseTree::Path(path) => {
                prefix.push(path.ident.to_string());
                self.add_tree(prefix, &path.tree);
            }
            UseTree::Group(group) => {
                group.items.iter().for_each(|item| self.add_tree(prefix.clone(), item));
            }
            UseTree::Name(name) => self.add([prefix, vec![name.ident.to_string()]].concat()),
            UseTree::Rename(_) | UseTree::Glob(_) => self.add(prefix),
        }
    }

    fn add(&mut self, path: Module) {
        let ups = path.iter().take_while(|name| *name == "super").count();
        if ups > 0 {
            self.found.insert([&self.module[..self.module.len() - ups], &path[ups..]].concat());
        } else if path.len() > 1 {
            self.found.insert([&self.module[..], &path].concat());
            self.found.insert(path);
        }
    }
}

impl Visit<'_> for Paths<'_> {
    fn visit_item_use(&mut self, item: &ItemUse) {
        self.add_tree(Vec::new(), &item.tree);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.add(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        visit::visit_path(self, path);
    }

    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    fn visit_item_mod(&mut self, _unit_tests: &ItemMod) {}
}

fn read(folder: &Path, parent: &Module, files: &mut BTreeMap<Module, BTreeSet<Module>>) {
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let stem = path.file_stem().unwrap().to_str().unwrap();
        let mut module = parent.clone();
        module.extend((stem != "mod").then(|| stem.to_owned()));
        if path.is_dir() {
            read(&path, &module, files);
        } else if !["lib", "tests", "testing"].contains(&stem) {
            let mut paths = Paths { module: &module, found: BTreeSet::new() };
            paths.visit_file(&syn::parse_file(&fs::read_to_string(&path).unwrap()).unwrap());
            files.insert(module.clone(), paths.found);
        }
    }
}

/// The paths that each file names.
static SOURCE: LazyLock<BTreeMap<Module, BTreeSet<Module>>> = LazyLock::new(|| {
    let mut files = BTreeMap::new();
    read(Path::new("src"), &vec!["crate".to_owned()], &mut files);
    files
});

/// The other files that each file imports.
fn imports() -> BTreeMap<Module, BTreeSet<Module>> {
    let file_of = |path: &Module| {
        (1..=path.len()).rev().map(|end| path[..end].to_vec()).find(|it| SOURCE.contains_key(it))
    };
    let others = |(file, paths): (&Module, &BTreeSet<Module>)| {
        (file.clone(), paths.iter().filter_map(file_of).filter(|it| it != file).collect())
    };
    SOURCE.iter().map(others).collect()
}

/// The part of `folder` that `file` is in.
fn part<'a>(folder: &str, file: &'a Module) -> Option<&'a str> {
    let depth = folder.split("::").count();
    file.get(depth).filter(|_| file[..depth].join("::") == folder).map(String::as_str)
}

#[test]
fn layers_run_one_way_so_the_games_never_use_the_checkers() {
    for (file, imported) in imports() {
        for (folder, parts) in LAYERS {
            let Some(own) = part(folder, &file) else { continue };
            let (_, allowed) = parts.iter().find(|(name, _)| *name == own).expect(own);
            for other in imported.iter().filter_map(|it| part(folder, it)).filter(|it| *it != own) {
                assert!(allowed.split(' ').any(|it| it == other), "{file:?} imports {other}");
            }
        }
    }
}

#[test]
fn each_part_of_the_tracer_uses_only_those_below_it() {
    let height = |file: &Module| {
        let part = part("crate::checkers::sync::tracer", file)?;
        Some(RUNTIME_LAYERS.split(' ').position(|it| it == part).expect(part))
    };
    for (file, imported) in imports().iter().filter(|(file, _)| height(file).is_some()) {
        for other in imported {
            assert!(height(other) <= height(file), "{file:?} imports {other:?}");
        }
    }
}

#[test]
fn a_system_call_reaches_the_state_of_a_run_only_through_the_traits_that_it_imports() {
    for (file, paths) in SOURCE.iter() {
        let is_handler = part("crate::checkers::sync::tracer", file) == Some("syscall");
        let names = |name: &str| paths.iter().any(|path| path.iter().any(|it| it == name));
        assert!(!is_handler || !names("Machine"), "{file:?}");
    }
}

#[test]
fn the_pure_parts_do_not_touch_the_system_and_only_arch_knows_the_processor() {
    for (file, paths) in SOURCE.iter() {
        let Some(own) = part("crate::checkers::sync", file) else { continue };
        let names = |starts: &[&str]| {
            paths.iter().any(|path| starts.iter().any(|it| path.join("::").starts_with(it)))
        };
        let is_pure = ["model", "explore", "detect"].contains(&own);
        let system = [
            "crate::support::os",
            "crate::checkers::os",
            "procfs",
            "std::fs",
            "std::env",
            "std::time::Instant",
        ];
        assert!(!is_pure || !names(&system), "{file:?}");
        assert!(
            own == "arch"
                || !names(&[
                    "iced_x86",
                    "syscalls::",
                    "gimli::X86_64",
                    "yaxpeax",
                    "gimli::AArch64"
                ]),
            "{file:?}"
        );
    }
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let mut left = imports();
    assert!(left.values().map(BTreeSet::len).sum::<usize>() > left.len());
    while let Some(leaf) =
        left.keys().find(|file| left[*file].iter().all(|it| !left.contains_key(it)))
    {
        left.remove(&leaf.clone());
    }
    while let Some(root) = left.keys().find(|file| left.values().all(|it| !it.contains(*file))) {
        left.remove(&root.clone());
    }
    assert_eq!(Vec::from_iter(left.keys().map(|file| file.join("::"))), [""; 0]);
}

#[test]
fn only_cli_knows_of_clap_and_the_rules_know_nothing_of_json() {
    for (file, paths) in SOURCE.iter() {
        let names = |library: &str| paths.iter().any(|path| path[0].starts_with(library));
        assert!(file[1] == "cli" || !names("clap"), "{file:?}");
        assert!(
            !matches!(part("crate::games", file), Some("trick" | "pile")) || !names("serde"),
            "{file:?}"
        );
    }
}

#[test]
fn the_pile_game_in_one_process_needs_no_table() {
    let imports = imports();
    let module = |path: &str| Vec::from_iter(path.split("::").map(str::to_owned));
    let mut unseen = vec![module("crate::games::pile::solo"), module("crate::games::view::pile")];
    while let Some(file) = unseen.pop() {
        assert_ne!(part("crate::games", &file), Some("table"));
        unseen.extend(imports[&file].iter().cloned());
    }
}
