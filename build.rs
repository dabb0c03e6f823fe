//! Generates the parsers, and tells the loader where libtorch is.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    // Shipped files are built in, so a new one needs a new build.
    for folder in ["grammar", "heuristics", "puzzles"] {
        println!("cargo::rerun-if-changed={folder}");
    }
    lalrpop::Configuration::new()
        .set_in_dir("grammar")
        .set_out_dir(std::env::var("OUT_DIR")?)
        .process()?;
    if let Ok(libtorch) = std::env::var("DEP_TCH_LIBTORCH_LIB") {
        println!("cargo::rustc-link-arg=-Wl,-rpath,{libtorch}");
    }
    Ok(())
}
