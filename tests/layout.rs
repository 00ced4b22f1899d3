//! The direction of the imports between the modules of src/.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

/// A module may import only those before it.
const LAYERS: [&str; 13] = [
    "support",
    "design",
    "microcode",
    "data",
    "model",
    "reference",
    "estimate",
    "formats",
    "training",
    "codegen",
    "eda",
    "analysis",
    "cli",
];
/// The float64 solvers check the model, so they must share no code with it.
const FORBIDDEN_IMPORTS: [(&str, &str); 2] = [("reference", "model"), ("reference", "microcode")];
/// The names at the crate root, each with the layer that defines it.
const ROOT_NAMES: [(&str, &str); 5] = [
    ("Error", "support"),
    ("Result", "support"),
    ("error", "support"),
    ("solvers", "reference"),
    ("minimise", "reference"),
];

/// The segments of a path from the crate root.
type ModulePath = Vec<String>;
/// The tokens of each module.
type Sources = BTreeMap<ModulePath, Vec<String>>;

/// Splits code into identifiers and punctuation, without its comment lines.
fn split_tokens(text: &str) -> Vec<String> {
    let is_identifier = |character: &char| character.is_alphanumeric() || *character == '_';
    let lines = text.lines().filter(|line| !line.trim_start().starts_with("//"));
    let characters: Vec<char> = lines.flat_map(|line| line.chars().chain([' '])).collect();
    let tokens = characters.chunk_by(|a, b| (is_identifier(a) && is_identifier(b)) || (*a, *b) == (':', ':'));
    tokens.filter(|token| !token[0].is_whitespace()).map(String::from_iter).collect()
}

fn read_sources(directory: &Path, parent: &[String], sources: &mut Sources) {
    for path in fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path()) {
        let name = path.file_stem().unwrap().to_str().unwrap().to_owned();
        let module = if name == "mod" { parent.to_vec() } else { [parent, &[name]].concat() };
        if path.is_dir() {
            read_sources(&path, &module, sources);
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            sources.insert(module, split_tokens(&fs::read_to_string(path).unwrap()));
        }
    }
}

/// Adds the paths of the `use` tree at the start of `tokens` to `paths`, and returns the tokens after it.
fn expand_use_tree<'a>(
    mut tokens: &'a [String],
    mut prefix: ModulePath,
    paths: &mut Vec<ModulePath>,
) -> &'a [String] {
    while let [first, rest @ ..] = tokens {
        match first.as_str() {
            "{" => {
                while tokens[0] != "}" {
                    tokens = expand_use_tree(&tokens[1..], prefix.clone(), paths);
                    tokens = &tokens[tokens.iter().position(|token| token == "," || token == "}").unwrap()..];
                }
                return &tokens[1..];
            }
            "}" => return tokens,
            "crate" => prefix.clear(),
            "super" => drop(prefix.pop()),
            "self" => {}
            _ => prefix.push(first.clone()),
        }
        if rest.first().is_none_or(|token| token != "::") {
            paths.push(prefix);
            return rest;
        }
        tokens = &rest[1..];
    }
    tokens
}

/// Every path from `crate` or `super` in a module. In an inline module, `super` is the file's own module.
fn list_imports(module: &ModulePath, tokens: &[String]) -> Vec<ModulePath> {
    let inline_start = tokens.windows(3).position(|window| window[0] == "mod" && window[2] == "{");
    let mut paths = Vec::new();
    for (index, window) in tokens.windows(3).enumerate() {
        if window[0] != "::" && ["crate", "super"].contains(&window[1].as_str()) && window[2] == "::" {
            let inline_name =
                inline_start.filter(|&start| start < index).map(|start| tokens[start + 1].clone());
            expand_use_tree(
                &tokens[index + 1..],
                module.iter().cloned().chain(inline_name).collect(),
                &mut paths,
            );
        }
    }
    paths.retain(|path| !path.is_empty());
    paths
}

fn find_layer(name: &str) -> usize {
    let layer = ROOT_NAMES.iter().find(|(root_name, _)| *root_name == name).map_or(name, |(_, layer)| layer);
    LAYERS.iter().position(|other| *other == layer).unwrap_or_else(|| panic!("{name} is not in LAYERS"))
}

fn find_upward_imports(sources: &Sources) -> Vec<String> {
    let mut violations = Vec::new();
    for (module, tokens) in sources {
        for import in list_imports(module, tokens) {
            let (from, to) = (find_layer(&module[0]), find_layer(&import[0]));
            if to > from || FORBIDDEN_IMPORTS.contains(&(LAYERS[from], LAYERS[to])) {
                violations.push(format!("{} imports {}", module.join("::"), import.join("::")));
            }
        }
    }
    violations
}

/// The modules that import themselves through their siblings. A module's imports include its submodules'.
fn find_cyclic_modules(sources: &Sources) -> Vec<String> {
    let mut edges = BTreeMap::<ModulePath, BTreeSet<ModulePath>>::new();
    for (module, tokens) in sources {
        for import in list_imports(module, tokens) {
            if let Some(depth) = module.iter().zip(&import).position(|(a, b)| a != b) {
                edges.entry(module[..=depth].to_vec()).or_default().insert(import[..=depth].to_vec());
            }
        }
    }
    let is_cyclic = |start: &&ModulePath| {
        let (mut visited, mut pending) = (BTreeSet::new(), vec![*start]);
        while let Some(module) = pending.pop() {
            pending.extend(edges.get(module).into_iter().flatten().filter(|&next| visited.insert(next)));
        }
        visited.contains(start)
    };
    edges.keys().filter(is_cyclic).map(|module| module.join("::")).collect()
}

fn read_library() -> Sources {
    let mut sources = Sources::new();
    read_sources(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), &[], &mut sources);
    sources.retain(|module, _| module != &["lib"] && module != &["main"]);
    assert!(
        LAYERS.iter().all(|layer| sources.keys().any(|module| module == &[*layer])),
        "a layer has no source"
    );
    sources
}

#[test]
fn no_module_imports_a_later_layer() {
    assert_eq!(find_upward_imports(&read_library()), [""; 0]);
}

#[test]
fn no_import_cycle_exists() {
    assert_eq!(find_cyclic_modules(&read_library()), [""; 0]);
}

#[test]
fn only_cli_uses_clap() {
    for (module, tokens) in read_library() {
        let uses_clap = tokens.iter().any(|token| token == "clap" || token.starts_with("clap_"));
        assert!(!uses_clap || module[0] == "cli", "{} uses clap", module.join("::"));
    }
}

#[test]
fn upward_imports_and_cycles_are_detected_in_every_form_of_path() {
    let files = [
        ("design::a", "use crate::{Error, data::{self, Task as T}, };\n// crate::cli"),
        ("design::b", "fn f() { super::super::cli::main() }"),
        ("reference", "use crate::model::*;"),
        ("eda::a::inner", "use crate::eda::b::B;"),
        ("eda::b", "use super::c::C;"),
        ("eda::c", "use super::{a::A, d::D};"),
        ("eda::d", "mod tests { use super::b::B; }"),
    ];
    let sources = files
        .map(|(module, text)| (module.split("::").map(String::from).collect(), split_tokens(text)))
        .into();
    let expected = [
        "design::a imports data",
        "design::a imports data::Task",
        "design::b imports cli::main",
        "reference imports model::*",
    ];
    assert_eq!(find_upward_imports(&sources), expected);
    assert_eq!(find_cyclic_modules(&sources), ["eda::a", "eda::b", "eda::c"]);
}
