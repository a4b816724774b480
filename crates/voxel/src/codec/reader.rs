//! A cursor over bytes from outside.

use std::fmt;

/// Bytes that do not hold what they should.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{problem} at byte {offset}")]
#[non_exhaustive]
pub struct DecodeError {
    /// How far into the bytes the problem was found.
    pub offset: usize,
    /// What is wrong there.
    pub problem: String,
}

/// The byte order of a palette.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Endian {
    /// As in packets.
    Little,
    /// As in saves.
    Big,
}

impl Endian {
    pub(crate) fn bytes(self, value: u16) -> [u8; 2] {
        if self == Self::Big { value.to_be_bytes() } else { value.to_le_bytes() }
    }
}

/// Reads bytes in order, and fails rather than pass their end.
#[derive(Clone, Debug)]
pub struct Reader<'a> {
    rest: &'a [u8],
    len: usize,
}

impl<'a> Reader<'a> {
    /// Starts at the first of `bytes`.
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { rest: bytes, len: bytes.len() }
    }

    /// Returns the bytes not read yet.
    pub fn rest(&self) -> &'a [u8] {
        self.rest
    }

    /// Makes an error at the current position.
    #[cold]
    pub fn error(&self, problem: impl fmt::Display) -> DecodeError {
        DecodeError { offset: self.len - self.rest.len(), problem: problem.to_string() }
    }

    /// Reads `len` bytes.
    #[inline]
    pub fn take(&mut self, len: usize) -> Result<&'a [u8], DecodeError> {
        let (taken, rest) = self.rest.split_at_checked(len).ok_or_else(|| self.error("the data ends early"))?;
        self.rest = rest;
        Ok(taken)
    }

    /// Reads `N` bytes.
    #[inline]
    pub fn array<const N: usize>(&mut self) -> Result<[u8; N], DecodeError> {
        let (taken, rest) = self.rest.split_first_chunk().ok_or_else(|| self.error("the data ends early"))?;
        self.rest = rest;
        Ok(*taken)
    }

    /// Reads one byte.
    #[inline]
    pub fn u8(&mut self) -> Result<u8, DecodeError> {
        self.array().map(|[byte]| byte)
    }

    /// Reads a byte that must be 0 or 1.
    pub fn flag(&mut self) -> Result<bool, DecodeError> {
        match self.u8()? {
            flag @ (0 | 1) => Ok(flag == 1),
            other => Err(self.error(format_args!("a flag is {other}, not 0 or 1"))),
        }
    }

    /// Reads a 16-bit number.
    #[inline]
    pub fn u16(&mut self, endian: Endian) -> Result<u16, DecodeError> {
        self.array().map(if endian == Endian::Big { u16::from_be_bytes } else { u16::from_le_bytes })
    }

    /// Reads a number below 2^31 from groups of seven bits, lowest first.
    #[inline]
    pub fn varint(&mut self) -> Result<u32, DecodeError> {
        let mut value = 0;
        for shift in [0, 7, 14, 21, 28] {
            let byte = self.u8()?;
            if shift == 28 && byte > 7 {
                break;
            }
            value |= u32::from(byte & 127) << shift;
            if byte < 128 {
                return Ok(value);
            }
        }
        Err(self.error("a varint is too large"))
    }

    /// Fails if any bytes are left.
    pub fn finish(&self) -> Result<(), DecodeError> {
        match self.rest.len() {
            0 => Ok(()),
            left => Err(self.error(format_args!("{left} bytes follow the end of the data"))),
        }
    }
}
