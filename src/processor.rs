//! The sets of vector instructions that code is compiled for, and which of them this processor has.

/// Each set includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Instructions {
    /// Whatever the crate was built for.
    Portable,
    /// As on Haswell and Zen.
    Avx2,
    /// As on Ice Lake and Zen 4.
    Avx512,
}

/// Compiles a function for a set. It may be called only where that set `is_available`.
#[cfg(target_arch = "x86_64")]
macro_rules! compiled_for {
    (Avx2, $function:item) => {
        #[target_feature(enable = "avx2,fma,bmi1,bmi2,popcnt")]
        $function
    };
    (Avx512, $function:item) => {
        #[target_feature(enable = "avx2,fma,bmi1,bmi2,popcnt")]
        #[target_feature(enable = "avx512bw,avx512dq,avx512vl,avx512vbmi,avx512vnni")]
        $function
    };
}

/// Defines a register's methods, whose bodies are intrinsics. Code that is generic over the register
/// must be reached only where its set `is_available`.
#[cfg(target_arch = "x86_64")]
macro_rules! intrinsics {
    ($(fn $name:ident $(<const $len:ident: usize>)? ($($parameters:tt)*) -> $result:ty $body:block)*) => {$(
        #[inline(always)]
        fn $name $(<const $len: usize>)? ($($parameters)*) -> $result {
            // SAFETY: a kernel is built for a register only where the processor has it.
            unsafe { $body }
        }
    )*};
}

#[cfg(target_arch = "x86_64")]
pub(crate) use {compiled_for, intrinsics};

impl Instructions {
    pub fn is_available(self) -> bool {
        #[cfg(target_arch = "x86_64")]
        macro_rules! has {
            ($($feature:tt),*) => { $(is_x86_feature_detected!($feature))&&* };
        }
        #[cfg(not(target_arch = "x86_64"))]
        macro_rules! has {
            ($($feature:tt),*) => {
                false
            };
        }
        match self {
            Self::Portable => true,
            Self::Avx2 => has!("avx2", "fma", "bmi1", "bmi2", "popcnt"),
            Self::Avx512 => {
                Self::Avx2.is_available()
                    && has!("avx512bw", "avx512dq", "avx512vl", "avx512vbmi", "avx512vnni")
            }
        }
    }

    /// The sets that this processor has, the widest first.
    pub fn available() -> impl Iterator<Item = Self> {
        [Self::Avx512, Self::Avx2, Self::Portable].into_iter().filter(|set| set.is_available())
    }
}
