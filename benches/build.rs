//! Compiles the Boost.Bloom contender, when it is asked for.

fn main() {
    println!("cargo::rerun-if-changed=src/boost.cpp");
    println!("cargo::rerun-if-env-changed=BOOST_INCLUDE");
    #[cfg(feature = "boost")]
    cc::Build::new()
        .cpp(true)
        .std("c++17")
        .opt_level(3)
        .flag("-march=native")
        .define("NDEBUG", None)
        .includes(std::env::var_os("BOOST_INCLUDE"))
        .file("src/boost.cpp")
        .compile("boost_bloom");
}
