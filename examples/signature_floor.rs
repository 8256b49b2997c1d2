//! What the signature library alone allows, for `scripts/bench.py`: the seconds that every core together needs
//! for so many signatures and so many verifications of a receipt's size.

use std::hint::black_box;
use std::time::Instant;

use ed25519_dalek::{Signer, SigningKey};
use rayon::prelude::*;

fn main() -> anyhow::Result<()> {
    let counts = std::env::args().skip(1).map(|count| count.parse()).collect::<Result<Vec<u32>, _>>()?;
    let [signatures, verifications] = counts[..] else {
        anyhow::bail!("usage: signature_floor SIGNATURES VERIFICATIONS")
    };
    let key = SigningKey::from_bytes(&[7; 32]);
    let message = |number: u32| [number.to_le_bytes(); 20].concat();
    // Verifying takes a time that depends on the signature, and repeating one would train the branch predictor.
    let signed: Vec<_> = (0..4096).map(|number| (message(number), key.sign(&message(number)))).collect();
    let public = key.verifying_key();
    let start = Instant::now();
    (0..signatures).into_par_iter().for_each(|number| drop(black_box(key.try_sign(&message(number)))));
    (0..verifications as usize).into_par_iter().try_for_each(|number| {
        let (message, signature) = &signed[number % signed.len()];
        public.verify_strict(message, signature)
    })?;
    println!("{}", start.elapsed().as_secs_f64());
    Ok(())
}
