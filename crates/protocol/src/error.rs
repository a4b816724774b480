//! What can go wrong in encoding, decoding and framing.

use crate::Channel;

/// The rule of the encoding that a value or a payload breaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Fault {
    /// The payload ends in the middle of a value, or a count promises more than it holds.
    #[error("the payload ends early")]
    Truncated,
    /// The payload goes on after its last field.
    #[error("bytes are left over")]
    TrailingBytes,
    /// A varint is too long, too large or not in its shortest form.
    #[error("a varint is malformed")]
    BadVarint,
    /// A text, list, map or whole payload is longer than the schema allows.
    #[error("the length {length} is over the limit of {limit}")]
    TooLong {
        /// The length found.
        length: usize,
        /// The greatest length allowed.
        limit: usize,
    },
    /// Text is not UTF-8.
    #[error("the text is not UTF-8")]
    NotUtf8,
    /// Text that must be ASCII is not.
    #[error("the text is not plain ASCII")]
    NotAscii,
    /// A float is NaN or infinite.
    #[error("a number is not finite")]
    NotFinite,
    /// An enum value or union tag is not listed in the schema.
    #[error("there is no member {0}")]
    UnknownMember(u32),
    /// A map holds a key twice.
    #[error("a map repeats a key")]
    RepeatedKey,
    /// A field's slot does not point at the end of the field before it.
    #[error("the field's slot holds {0}, which is not where the field is")]
    BadSlot(i32),
    /// Records are nested beyond the depth limit.
    #[error("records are nested too deeply")]
    TooDeep,
    /// The decoded value would take far more memory than its bytes justify, or more than its [budget](crate::Budget).
    #[error("the value would take too much memory")]
    TooLarge,
    /// zstd could not allocate its state.
    #[error("compression failed")]
    Compression,
    /// The value's lists and maps have more items than its [budget](crate::Budget).
    #[error("the lists have too many items")]
    TooMany,
}

/// A payload that does not decode.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{place}, at byte {offset}: {fault}")]
#[non_exhaustive]
pub struct DecodeError {
    /// The record or field that was being read.
    pub place: &'static str,
    /// How far into the payload the reader had come.
    pub offset: usize,
    /// What is wrong there.
    pub fault: Fault,
}

/// A value that the wire cannot carry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{place}: {fault}")]
#[non_exhaustive]
pub struct EncodeError {
    /// The record or field that was being written.
    pub place: &'static str,
    /// What is wrong there.
    pub fault: Fault,
}

/// JSON that is not the form of the wanted record.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("value{path}: {message}")]
pub struct JsonError {
    pub(crate) path: String,
    pub(crate) message: String,
}

/// A frame that must end the connection.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum FrameError {
    /// No packet has this id.
    #[error("there is no packet with the id {0}")]
    UnknownId(i32),
    /// The packet only travels the other way.
    #[error("{0} is not sent in this direction")]
    WrongDirection(&'static str),
    /// The packet belongs on another stream.
    #[error("{0} does not belong on the {1:?} stream")]
    WrongChannel(&'static str, Channel),
    /// The packet is not allowed at this stage of the connection.
    #[error("{name} is not expected at this stage")]
    Unexpected {
        /// The packet's name.
        name: &'static str,
        /// The packet's id.
        id: u16,
    },
    /// The length, before or after inflating, is negative or over the limit.
    #[error("{name} claims {length} bytes; the limit is {limit}")]
    BadLength {
        /// The packet's name.
        name: &'static str,
        /// The length claimed.
        length: i128,
        /// The greatest length allowed.
        limit: usize,
    },
    /// The payload is not one intact zstd frame that states its content size.
    #[error("{0} is not one intact zstd frame that states its size")]
    BadCompression(&'static str),
    /// The payload does not decode.
    #[error(transparent)]
    Decode(#[from] DecodeError),
}
