//! The built-in keys. Their names and encodings are part of the stored format.

use super::{Encoder, Key};

impl<K: Key + ?Sized> Key for &K {
    fn type_name() -> String {
        K::type_name()
    }

    #[inline(always)]
    fn encode(&self, encoder: &mut Encoder) {
        K::encode(self, encoder);
    }
}

macro_rules! byte_keys {
    ($([$($generics:tt)*] $key:ty),*) => {$(
        impl<$($generics)*> Key for $key {
            fn type_name() -> String {
                "bytes".into()
            }

            #[inline(always)]
            fn encode(&self, encoder: &mut Encoder) {
                encoder.write_bytes(self.as_ref());
            }
        }
    )*};
}

byte_keys!([] str, [] String, [] [u8], [] Vec<u8>, [const N: usize] [u8; N]);

macro_rules! integer_keys {
    ($($key:ident)*) => {$(
        impl Key for $key {
            fn type_name() -> String {
                stringify!($key).into()
            }

            #[inline(always)]
            fn encode(&self, encoder: &mut Encoder) {
                let wide = *self as u128;
                encoder.write_u64(wide as u64);
                if $key::BITS > 64 {
                    encoder.write_u64((wide >> 64) as u64);
                }
            }
        }
    )*};
}

integer_keys!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);

macro_rules! tuple_keys {
    ($(($($field:ident $index:tt),*))*) => {$(
        impl<$($field: Key),*> Key for ($($field,)*) {
            fn type_name() -> String {
                [$($field::type_name()),*].join(",")
            }

            #[inline(always)]
            fn encode(&self, encoder: &mut Encoder) {
                $(self.$index.encode(encoder);)*
            }
        }
    )*};
}

tuple_keys!((A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3));
