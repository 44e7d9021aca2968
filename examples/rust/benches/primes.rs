use criterion::{criterion_group, criterion_main, Criterion};
use std::hint::black_box;

fn benches(c: &mut Criterion) {
    let digits = [7; 1000];
    c.bench_function("is_prime", |b| b.iter(|| primes::is_prime(black_box(10_007))));
    c.bench_function("power_mod", |b| {
        b.iter(|| primes::power_mod(black_box(3), black_box(500), black_box(1_000_003)))
    });
    c.bench_function("digits_mod", |b| {
        b.iter(|| primes::digits_mod(black_box(&digits), black_box(1_000_003)))
    });
}

criterion_group!(all, benches);
criterion_main!(all);
