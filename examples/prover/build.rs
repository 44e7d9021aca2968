use std::{env, process::Command};

// Like ec-gpu, it reads its arguments for nvcc without asking cargo to watch them.
fn main() {
    println!("cargo:rerun-if-changed=src/kernel.cu");
    if env::var_os("CARGO_FEATURE_CUDA").is_some() {
        let arguments = env::var("EC_GPU_CUDA_NVCC_ARGS").unwrap();
        let status = Command::new("nvcc")
            .args(arguments.split(' '))
            .args(["src/kernel.cu", "--output-file"])
            .arg(env::var("OUT_DIR").unwrap() + "/kernel.fatbin")
            .status()
            .expect("nvcc is not on the PATH");
        assert!(status.success());
    }
}
