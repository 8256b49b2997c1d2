fn main() {
    // The binary embeds this folder, so a file added to it must start a new build.
    println!("cargo::rerun-if-changed=configs");
}
