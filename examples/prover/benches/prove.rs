use std::{env, hint::black_box, time::Instant};

fn main() {
    #[cfg(feature = "cuda")]
    black_box(prover::KERNEL);
    let framework = env::var("EC_GPU_FRAMEWORK").unwrap_or("cpu".into());
    let start = Instant::now();
    black_box(prover::prove(black_box(3), 500_000));
    println!("{framework} {} ns", start.elapsed().as_nanos());
}
