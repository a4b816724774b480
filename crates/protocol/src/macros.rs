//! Macros for the generated code: the part that is the same for every record, enum, union or packet.

/// What a generated module imports.
pub(crate) mod prelude {
    pub(crate) use serde_json::Value;

    pub(crate) use crate::json::{self, Json, ToJson};
    pub(crate) use crate::packet::{Codec, Erased};
    pub(crate) use crate::wire::{DEFAULT_LIMIT, FieldSpec, Read, Reader, Wire, Writer};
    pub(crate) use crate::{
        Budget, Channel, DecodeError, EncodeError, JsonError, Packet, PacketInfo, Recipient, Record,
    };
}

macro_rules! wire_record {
    ($name:ident { $($field:ident $key:literal),* }) => {
        impl Record for $name {}

        impl ToJson for $name {
            fn json(&self) -> Value {
                json::object(&[$($key),*], &[$(&self.$field),*])
            }
        }

        impl Json for $name {
            fn parse(value: &Value) -> Result<Self, JsonError> {
                #[allow(unused_mut, reason = "a record may have no fields")]
                let mut record = Self::default();
                json::set_fields(value, &[$($key),*], &mut [$(&mut record.$field),*])?;
                Ok(record)
            }
        }
    };
}

macro_rules! wire_enum {
    ($name:ident: $size:literal, $($member:ident $text:literal = $value:literal,)*) => {
        /// An enum of the wire. Its default is its first member.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name { $($member = $value,)* }

        impl $name {
            /// Every member, in the schema's order.
            pub const ALL: &'static [Self] = &[$(Self::$member),*];

            /// The member's name in the schema.
            pub fn name(self) -> &'static str {
                match self { $(Self::$member => $text,)* }
            }
        }

        impl Default for $name {
            fn default() -> Self {
                Self::ALL[0]
            }
        }

        impl Wire for $name {
            const MIN_SIZE: usize = $size;

            fn write(&self, w: &mut Writer<'_>) {
                w.bytes(&(*self as u32).to_le_bytes()[..$size]);
            }

            fn read(r: &mut Reader<'_>) -> Read<Self> {
                match r.member($size)? {
                    $($value => Ok(Self::$member),)*
                    other => Err(r.unknown_member(stringify!($name), other)),
                }
            }
        }

        impl ToJson for $name {
            fn json(&self) -> Value {
                self.name().into()
            }
        }

        impl Json for $name {
            fn parse(value: &Value) -> Result<Self, JsonError> {
                json::member(value.as_str(), &[$($text),*]).map(|index| Self::ALL[index])
            }
        }
    };
}

macro_rules! wire_union {
    ($name:ident, $first:ident($first_held:ty) = $first_tag:literal, $($rest:tt)*) => {
        impl Default for $name {
            fn default() -> Self {
                Self::$first(Default::default())
            }
        }

        wire_union!(@members $name, $first($first_held) = $first_tag, $($rest)*);
    };
    (@members $name:ident, $($member:ident($held:ty) = $tag:literal,)*) => {
        /// One of several records. Each converts into it with `into()`.
        #[derive(Clone, Debug, PartialEq)]
        pub enum $name { $($member($held),)* }

        $(impl From<$member> for $name {
            fn from(member: $member) -> Self {
                Self::$member(member.into())
            }
        })*

        impl Wire for $name {
            const MIN_SIZE: usize = 1;

            fn write(&self, w: &mut Writer<'_>) {
                match self {
                    $(Self::$member(member) => {
                        w.varint($tag);
                        member.write(w);
                    })*
                }
            }

            fn read(r: &mut Reader<'_>) -> Read<Self> {
                match r.varint()? {
                    $($tag => Wire::read(r).map(Self::$member),)*
                    other => Err(r.unknown_member(stringify!($name), other)),
                }
            }
        }

        impl ToJson for $name {
            fn json(&self) -> Value {
                match self { $(Self::$member(member) => json::object(&[stringify!($member)], &[member]),)* }
            }
        }

        impl Json for $name {
            fn parse(value: &Value) -> Result<Self, JsonError> {
                match json::union_member(value)? {
                    $((key @ stringify!($member), value) => json::union_value(key, value).map(Self::$member),)*
                    _ => Err(JsonError::new(concat!("expected one of:", $(" ", stringify!($member)),*))),
                }
            }
        }
    };
}

/// Takes the packets in the order of their ids.
macro_rules! wire_packets {
    ($($name:ident($held:ty) = $id:literal, $to:ident, $channel:ident, $zstd:literal, $max:literal;)*) => {
        /// Any packet of this build. Each packet converts into it with `into()`.
        #[derive(Clone, Debug, PartialEq)]
        #[non_exhaustive]
        pub enum AnyPacket { $($name($held),)* }

        $(impl Packet for $name {
            const INFO: &'static PacketInfo = &PacketInfo {
                id: $id,
                name: stringify!($name),
                to: Recipient::$to,
                channel: Channel::$channel,
                compressed: $zstd,
                max_size: $max,
            };
        }

        impl From<$name> for AnyPacket {
            fn from(packet: $name) -> Self {
                Self::$name(packet.into())
            }
        })*

        static CODECS: &[Codec<AnyPacket>] = &[$(Codec::of::<$name>()),*];

        /// A packet's entry in the schema, with the means to decode it.
        #[derive(Clone, Copy)]
        pub struct PacketType(&'static Codec<AnyPacket>);

        impl PacketType {
            /// Every packet, in the order of their ids.
            pub fn all() -> impl ExactSizeIterator<Item = Self> {
                CODECS.iter().map(Self)
            }

            /// The packet that has this id.
            pub fn by_id(id: u16) -> Option<Self> {
                CODECS.binary_search_by_key(&id, |codec| codec.info.id).ok().map(|index| Self(&CODECS[index]))
            }

            /// The packet that has this name.
            pub fn by_name(name: &str) -> Option<Self> {
                Self::all().find(|packet| packet.info().name == name)
            }

            /// What the schema says about the packet.
            pub fn info(self) -> &'static PacketInfo {
                self.0.info
            }

            /// Decodes an uncompressed payload.
            pub fn decode(self, payload: &[u8]) -> Result<AnyPacket, DecodeError> {
                self.decode_within(payload, Budget::ANY).map(|(packet, _)| packet)
            }

            pub(crate) fn decode_within(self, payload: &[u8], budget: Budget) -> Result<(AnyPacket, usize), DecodeError> {
                self.info().check_size(payload.len()).map_err(|EncodeError { place, fault }| {
                    DecodeError { place, offset: 0, fault }
                })?;
                (self.0.decode)(payload, budget)
            }

            /// Reads the JSON form.
            pub fn parse_json(self, value: &Value) -> Result<AnyPacket, JsonError> {
                (self.0.parse)(value)
            }
        }

        impl AnyPacket {
            /// What the schema says about the packet.
            pub fn info(&self) -> &'static PacketInfo {
                self.erased().info()
            }

            /// The packet, if it is a `P`.
            pub fn get<P: Packet>(&self) -> Option<&P> {
                (self.erased() as &dyn std::any::Any).downcast_ref()
            }

            /// The uncompressed payload.
            pub fn encode(&self) -> Result<Vec<u8>, EncodeError> {
                let payload = self.erased().payload()?;
                self.info().check_size(payload.len())?;
                Ok(payload)
            }

            /// The JSON form.
            pub fn to_json(&self) -> Value {
                self.erased().json()
            }

            fn erased(&self) -> &dyn Erased {
                match self { $(Self::$name(packet) => std::borrow::Borrow::<$name>::borrow(packet),)* }
            }
        }
    };
}
