//! Registers of 32-bit words, for values that 16 bits cannot hold.

use std::arch::x86_64::*;

use bytemuck::{Pod, Zeroable, cast};

use super::{with_avx2, with_avx512};
use crate::processor::intrinsics;
use crate::search::words::vector::{Lanes, Words};

#[derive(Clone, Copy)]
#[repr(transparent)]
pub(in crate::search) struct Broad<R>(R);

// SAFETY: it is nothing but an `R`.
unsafe impl<R: Zeroable> Zeroable for Broad<R> {}
// SAFETY: as above.
unsafe impl<R: Pod> Pod for Broad<R> {}

/// Defines the methods that go through reals, in which they are exact.
macro_rules! through_reals {
    () => {
        #[inline(always)]
        fn divide(self, other: Self) -> Self {
            let ([a, b, ..], [c, d, ..]) = (self.to_reals(), other.to_reals());
            Self::from_reals([a.divide(c).floor(), b.divide(d).floor(), a, b])
        }

        #[inline(always)]
        fn root(self) -> Self {
            let [a, b, ..] = self.to_reals();
            Self::from_reals([a.root().floor(), b.root().floor(), a, b])
        }

        #[inline(always)]
        fn floor(self) -> Self {
            self
        }
    };
}

impl Lanes for Broad<__m512i> {
    through_reals!();

    intrinsics! {
        fn constant(number: f64) -> Self { Self(_mm512_set1_epi32(number as i32)) }
        fn add(self, other: Self) -> Self { Self(_mm512_add_epi32(self.0, other.0)) }
        fn subtract(self, other: Self) -> Self { Self(_mm512_sub_epi32(self.0, other.0)) }
        fn multiply(self, other: Self) -> Self { Self(_mm512_mullo_epi32(self.0, other.0)) }
        fn min(self, other: Self) -> Self { Self(_mm512_min_epi32(self.0, other.0)) }
        fn max(self, other: Self) -> Self { Self(_mm512_max_epi32(self.0, other.0)) }
        fn if_less(self, other: Self, yes: Self, no: Self) -> Self {
            Self(_mm512_mask_blend_epi32(_mm512_cmplt_epi32_mask(self.0, other.0), no.0, yes.0))
        }
        fn if_equal(self, other: Self, yes: Self, no: Self) -> Self {
            Self(_mm512_mask_blend_epi32(_mm512_cmpeq_epi32_mask(self.0, other.0), no.0, yes.0))
        }
    }
}

impl Words for Broad<__m512i> {
    const SHUFFLE_COST: usize = 2;
    type Word = i32;
    type Reals = __m512d;

    intrinsics! {
        fn outlined(work: impl FnOnce()) -> () { with_avx512(work) }
        fn splat(word: i64) -> Self { Self(_mm512_set1_epi32(word as i32)) }
        fn shuffle(self, window: [Self; 2]) -> Self {
            Self(_mm512_permutex2var_epi32(window[0].0, self.0, window[1].0))
        }
        fn total(self) -> Self { Self(_mm512_set1_epi32(_mm512_reduce_add_epi32(self.0))) }
        fn at_most(self, other: Self) -> u64 { _mm512_cmple_epi32_mask(self.0, other.0).into() }
        fn to_reals(self) -> [__m512d; 4] {
            let [low, high] = cast(self);
            let (low, high) = (_mm512_cvtepi32_pd(low), _mm512_cvtepi32_pd(high));
            [low, high, low, high]
        }
        fn from_reals(reals: [__m512d; 4]) -> Self {
            cast([_mm512_cvtpd_epi32(reals[0]), _mm512_cvtpd_epi32(reals[1])])
        }
    }

    #[inline(always)]
    unsafe fn gather(self, table: &[i32]) -> Self {
        // SAFETY: the caller vouches for the indices.
        Self(unsafe { _mm512_i32gather_epi32::<4>(self.0, table.as_ptr()) })
    }
}

impl Lanes for Broad<__m256i> {
    through_reals!();

    intrinsics! {
        fn constant(number: f64) -> Self { Self(_mm256_set1_epi32(number as i32)) }
        fn add(self, other: Self) -> Self { Self(_mm256_add_epi32(self.0, other.0)) }
        fn subtract(self, other: Self) -> Self { Self(_mm256_sub_epi32(self.0, other.0)) }
        fn multiply(self, other: Self) -> Self { Self(_mm256_mullo_epi32(self.0, other.0)) }
        fn min(self, other: Self) -> Self { Self(_mm256_min_epi32(self.0, other.0)) }
        fn max(self, other: Self) -> Self { Self(_mm256_max_epi32(self.0, other.0)) }
        fn if_less(self, other: Self, yes: Self, no: Self) -> Self {
            Self(_mm256_blendv_epi8(no.0, yes.0, _mm256_cmpgt_epi32(other.0, self.0)))
        }
        fn if_equal(self, other: Self, yes: Self, no: Self) -> Self {
            Self(_mm256_blendv_epi8(no.0, yes.0, _mm256_cmpeq_epi32(self.0, other.0)))
        }
    }
}

impl Words for Broad<__m256i> {
    const SHUFFLE_COST: usize = 3;
    type Word = i32;
    type Reals = __m256d;

    intrinsics! {
        fn outlined(work: impl FnOnce()) -> () { with_avx2(work) }
        fn splat(word: i64) -> Self { Self(_mm256_set1_epi32(word as i32)) }
        fn shuffle(self, window: [Self; 2]) -> Self {
            let low = _mm256_permutevar8x32_ps(cast(window[0]), self.0);
            let high = _mm256_permutevar8x32_ps(cast(window[1]), self.0);
            cast(_mm256_blendv_ps(low, high, cast(_mm256_slli_epi32::<28>(self.0))))
        }
        fn total(self) -> Self {
            let halves = self.add(Self(_mm256_permute2x128_si256::<1>(self.0, self.0)));
            let twos = halves.add(Self(_mm256_shuffle_epi32::<0b01_00_11_10>(halves.0)));
            twos.add(Self(_mm256_shuffle_epi32::<0b10_11_00_01>(twos.0)))
        }
        fn at_most(self, other: Self) -> u64 {
            (!_mm256_movemask_ps(cast(_mm256_cmpgt_epi32(self.0, other.0))) as u8).into()
        }
        fn to_reals(self) -> [__m256d; 4] {
            let [low, high] = cast(self);
            let (low, high) = (_mm256_cvtepi32_pd(low), _mm256_cvtepi32_pd(high));
            [low, high, low, high]
        }
        fn from_reals(reals: [__m256d; 4]) -> Self {
            cast([_mm256_cvtpd_epi32(reals[0]), _mm256_cvtpd_epi32(reals[1])])
        }
    }

    #[inline(always)]
    unsafe fn gather(self, table: &[i32]) -> Self {
        // SAFETY: the caller vouches for the indices.
        Self(unsafe { _mm256_i32gather_epi32::<4>(table.as_ptr(), self.0) })
    }
}
