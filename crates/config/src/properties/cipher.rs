//! The ciphers of secure properties, as Mule sets up Java's: PKCS #5 padding, and the key's own bytes as the key.

use aes::cipher::{Block, BlockCipherDecrypt, BlockCipherEncrypt, KeyInit};
use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;

pub(crate) const ALGORITHMS: &[&str] = &["AES", "Blowfish", "DES", "DESede", "RC2"];
pub(crate) const MODES: &[&str] = &["CBC", "CFB", "ECB", "OFB"];

/// Whether Mule or its Java has a cipher of this name, and we don't.
pub(crate) fn is_lacking(name: &str) -> bool {
    const OTHERS: &str = "RSA RCA Camellia CAST5 CAST6 Noekeon RC5 RC6 Rijndael SEED Serpent Skipjack TEA Twofish XTEA";
    name.starts_with("PBE") || OTHERS.split(' ').any(|other| other == name)
}

/// One block cipher with its key.
trait Blocks {
    fn size(&self) -> usize;
    fn forward(&self, block: &[u8]) -> Option<Vec<u8>>;
    fn backward(&self, block: &[u8]) -> Option<Vec<u8>>;
}

impl<C: BlockCipherEncrypt + BlockCipherDecrypt> Blocks for C {
    fn size(&self) -> usize {
        C::block_size()
    }

    fn forward(&self, block: &[u8]) -> Option<Vec<u8>> {
        let mut block = Block::<C>::try_from(block).ok()?;
        self.encrypt_block(&mut block);
        Some(block.to_vec())
    }

    fn backward(&self, block: &[u8]) -> Option<Vec<u8>> {
        let mut block = Block::<C>::try_from(block).ok()?;
        self.decrypt_block(&mut block);
        Some(block.to_vec())
    }
}

fn keyed<C: KeyInit + Blocks + 'static>(key: &[u8]) -> Option<Box<dyn Blocks>> {
    Some(Box::new(C::new_from_slice(key).ok()?))
}

pub(crate) struct Cipher {
    blocks: Box<dyn Blocks>,
    mode: String,
    /// `None` if each text begins with its own.
    vector: Option<Vec<u8>>,
}

impl Cipher {
    /// The error says which keys the algorithm takes.
    pub fn new(algorithm: &str, mode: &str, key: &str, has_random_vectors: bool) -> Result<Self, String> {
        let key = key.as_bytes();
        let (blocks, lengths) = match algorithm {
            "Blowfish" => (keyed::<blowfish::Blowfish>(key), "4 to 56"),
            "DES" => (keyed::<des::Des>(key), "8"),
            "DESede" => (keyed::<des::TdesEde3>(key), "24"),
            "RC2" => (keyed::<rc2::Rc2>(key), "1 to 128"),
            _ => (
                keyed::<aes::Aes128>(key).or_else(|| keyed::<aes::Aes192>(key)).or_else(|| keyed::<aes::Aes256>(key)),
                "16, 24 or 32",
            ),
        };
        let blocks =
            blocks.ok_or_else(|| format!("the key has {} bytes, and {algorithm} takes {lengths}", key.len()))?;
        let from_key = || key.iter().copied().chain(std::iter::repeat(0)).take(blocks.size()).collect();
        let vector = (!has_random_vectors || mode == "ECB").then(from_key);
        Ok(Self { blocks, mode: mode.into(), vector })
    }

    /// `None` unless this is Base64 that was encrypted with these settings, as far as its padding can tell.
    pub fn decrypt(&self, base64: &str) -> Option<Vec<u8>> {
        let digits: String = base64.split_whitespace().collect();
        let bytes = STANDARD_NO_PAD.decode(digits.trim_end_matches('=')).ok()?;
        let size = self.blocks.size();
        let (vector, body) = match &self.vector {
            Some(vector) => (&vector[..], &bytes[..]),
            None => bytes.split_at_checked(size)?,
        };
        if body.len() % size != 0 {
            return None;
        }
        let (mut plain, mut previous) = (Vec::with_capacity(body.len()), vector.to_vec());
        for block in body.chunks(size) {
            let (text, mask) = match self.mode.as_str() {
                "ECB" => (self.blocks.backward(block)?, vec![0; size]),
                "CBC" => (self.blocks.backward(block)?, previous),
                _ => (block.to_vec(), self.blocks.forward(&previous)?),
            };
            plain.extend(text.iter().zip(&mask).map(|(byte, mask)| byte ^ mask));
            previous = if self.mode == "OFB" { mask } else { block.to_vec() };
        }
        let padding = plain.last().copied().filter(|count| (1..=size).contains(&usize::from(*count)))?;
        let tail = plain.split_off(plain.len() - usize::from(padding));
        tail.iter().all(|byte| *byte == padding).then_some(plain)
    }
}
