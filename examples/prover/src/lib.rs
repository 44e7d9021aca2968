const PRIME: u64 = 4_294_967_291;

/// A real prover would load this; the example computes on the CPU, and so runs anywhere.
#[cfg(feature = "cuda")]
pub static KERNEL: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/kernel.fatbin"));

pub fn prove(witness: u64, rounds: u32) -> u64 {
    (0..rounds).fold(witness, |value, _| value * value % PRIME)
}
