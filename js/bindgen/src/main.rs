//! `toolwire-bindgen WASM FOLDER`: what the `wasm-bindgen` command does, without installing it.

use std::error::Error;

fn main() -> Result<(), Box<dyn Error>> {
    let [_, wasm, folder] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("give the module and a folder".into());
    };
    wasm_bindgen_cli_support::Bindgen::new()
        .input_path(wasm)
        .out_name("core")
        .web(true)?
        .typescript(true)
        .omit_default_module_path(true)
        .remove_name_section(true)
        // So that a module which has run out of memory can be started anew.
        .reset_state_function(true)
        .generate(folder)?;
    Ok(())
}
