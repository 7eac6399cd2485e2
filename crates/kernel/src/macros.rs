//! Operators and conversions, each given by one expression.

macro_rules! operator {
    ($name:ident::$method:ident for $kind:ty: |$a:ident $(, $b:ident)?| $value:expr) => {
        impl std::ops::$name for $kind {
            type Output = $kind;
            fn $method(self $(, $b: $kind)?) -> $kind {
                let $a = self;
                $value
            }
        }
    };
    ($name:ident::$method:ident for $kind:ty: |$a:ident, $b:ident: impl Into| $value:expr) => {
        impl<T: Into<$kind>> std::ops::$name<T> for $kind {
            type Output = $kind;
            fn $method(self, other: T) -> $kind {
                let ($a, $b): ($kind, $kind) = (self, other.into());
                $value
            }
        }
    };
}

macro_rules! conversion {
    ($kind:ty: |$a:ident: $source:ty| $value:expr) => {
        impl From<$source> for $kind {
            fn from($a: $source) -> $kind {
                $value
            }
        }
    };
}
