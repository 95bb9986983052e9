//! Compiles and runs the Rust examples of the README and `docs/`. They are included here because a
//! published crate cannot reach files outside its own folder.

macro_rules! pages {
    ($($module:ident: $path:literal,)*) => {
        $(
            #[cfg(doctest)]
            #[doc = include_str!(concat!("../../../", $path))]
            mod $module {}
        )*

        #[test]
        fn every_page_with_an_example_is_listed() {
            let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
            for entry in root.join("docs").read_dir().unwrap() {
                let page = entry.unwrap().path();
                if page.is_file() && std::fs::read_to_string(&page).unwrap().contains("```rust") {
                    assert!([$($path),*].iter().any(|path| page.ends_with(path)), "{page:?}");
                }
            }
        }
    };
}

pages! {
    readme: "README.md",
    deleting: "docs/deleting.md",
    filters: "docs/filters.md",
    frozen: "docs/frozen.md",
    growing: "docs/growing.md",
    guard: "docs/guard.md",
    migrating: "docs/migrating.md",
    sizing: "docs/sizing.md",
    valkey: "docs/valkey.md",
    valkeyprob: "docs/valkeyprob.md",
    windows: "docs/windows.md",
}
