pub fn is_prime(number: u64) -> bool {
    number > 1 && (2..number).all(|divisor| number % divisor != 0)
}

pub fn power_mod(base: u64, exponent: u32, modulus: u64) -> u64 {
    let (mut result, mut square, mut rest) = (1, base % modulus, exponent);
    while rest > 0 {
        if rest & 1 == 1 {
            result = result * square % modulus;
        }
        square = square * square % modulus;
        rest >>= 1;
    }
    result
}

pub fn digits_mod(digits: &[u8], modulus: u64) -> u64 {
    digits.iter().fold(0, |rest, &digit| (rest * 10 + u64::from(digit)) % modulus)
}
