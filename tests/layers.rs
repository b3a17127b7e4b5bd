//! The shape of the source: layers run one way, and no files import each other in a circle.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use syn::visit::{self, Visit};
use syn::{ItemMod, ItemUse, UseTree};

/// Each top module, and those that it may import.
const LAYERS: &[(&str, &str)] = &[
    ("error", ""),
    ("text", ""),
    ("junit", "text"),
    ("list", ""),
    ("os", "error text"),
    ("progress", "os"),
    ("class", "error os progress"),
    ("table", "error os"),
    ("trick", "error text list os table"),
    ("pile", "error text list os table"),
    ("lessons", "error text list os table trick"),
    ("view", "error text os progress table trick pile lessons"),
    ("sync_check", "error text junit os progress class view"),
    ("pile_check", "error text junit list os progress class pile"),
    ("trick_check", "text trick"),
];

/// The same for the parts of `sync_check`.
const CHECKER_LAYERS: &[(&str, &str)] = &[
    ("model", ""),
    ("input", ""),
    ("settings", "model"),
    ("explore", "model settings"),
    ("analysis", "model settings"),
    ("report", "model settings"),
    ("arch", "model"),
    ("symbols", "model arch"),
    ("runtime", "model arch symbols"),
    ("run", "model symbols runtime explore"),
    ("judge", "model"),
    ("runner", "model input judge settings explore analysis symbols runtime run"),
    ("false_alarms", "model explore runner"),
    ("inquiry", "model explore analysis runtime runner false_alarms"),
    ("verdict", "model settings analysis report runner inquiry"),
    ("check", "model input settings explore report runtime runner false_alarms verdict"),
    ("each", "input settings report check"),
    ("watch", "model input settings explore analysis report symbols runtime runner inquiry check"),
];

/// And for those of `sync_check::runtime`, where each may import all that come before it.
const RUNTIME_LAYERS: &str = "output private_names plan state marking stepping syscall \
    time standstill settle step offer terminals snapshot execution";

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

#[test]
fn layers_run_one_way() {
    for (file, imported) in imports().iter().filter(|(file, _)| file[1] != "cli") {
        let (_, allowed) = LAYERS.iter().find(|(layer, _)| *layer == file[1]).unwrap();
        for other in imported.iter().filter(|other| other[1] != file[1]) {
            assert!(allowed.split(' ').any(|it| it == other[1]), "{file:?} imports {other:?}");
        }
    }
}

#[test]
fn running_exploring_and_analysing_meet_only_in_the_model() {
    let part = |file: &Module| file.get(2).filter(|_| file[1] == "sync_check").cloned();
    for (file, imported) in imports() {
        let Some(own) = part(&file) else { continue };
        let (_, allowed) = CHECKER_LAYERS.iter().find(|(layer, _)| *layer == own).unwrap();
        for other in imported.iter().filter_map(part).filter(|other| *other != own) {
            assert!(allowed.split(' ').any(|it| it == other), "{file:?} imports {other}");
        }
    }
}

#[test]
fn each_part_of_the_runtime_uses_only_those_below_it() {
    let height = |file: &Module| {
        let part = file.get(3).filter(|_| file[2] == "runtime")?;
        Some(RUNTIME_LAYERS.split(' ').position(|it| it == part).expect(part))
    };
    for (file, imported) in imports().iter().filter(|(file, _)| height(file).is_some()) {
        for other in imported {
            assert!(height(other) <= height(file), "{file:?} imports {other:?}");
        }
    }
}

#[test]
fn the_pure_parts_do_not_touch_the_system_and_only_arch_knows_the_processor() {
    for (file, paths) in SOURCE.iter().filter(|(file, _)| file.len() > 2 && file[1] == "sync_check")
    {
        let names = |starts: &[&str]| {
            paths.iter().any(|path| starts.iter().any(|it| path.join("::").starts_with(it)))
        };
        let is_pure = ["model", "explore", "analysis"].contains(&file[2].as_str());
        let system = ["crate::os", "procfs", "std::fs", "std::env", "std::time::Instant"];
        assert!(!is_pure || !names(&system), "{file:?}");
        assert!(
            file[2] == "arch"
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
        assert!(!["trick", "pile"].contains(&file[1].as_str()) || !names("serde"), "{file:?}");
    }
}

#[test]
fn the_pile_game_in_one_process_needs_no_table() {
    let imports = imports();
    let module = |path: &str| Vec::from_iter(path.split("::").map(str::to_owned));
    let mut unseen = vec![module("crate::pile::solo"), module("crate::view::pile")];
    while let Some(file) = unseen.pop() {
        assert_ne!(file[1], "table");
        unseen.extend(imports[&file].iter().cloned());
    }
}
