//! Registers of 16-bit words.

use std::arch::x86_64::*;

use bytemuck::cast;

use super::{DOWN, with_avx2, with_avx512};
use crate::processor::intrinsics;
use crate::search::words::vector::{Lanes, Words};

/// Applies `$body`, a function of 32-bit lanes, to the even words and to the odd ones. `$widen` is
/// the shift that extends them, with or without their signs.
macro_rules! in_halves {
    ($left:ident, $widen:ident, $blend:expr, |$($word:ident = $words:ident),*| $body:expr) => {{
        let even = { $(let $word = $widen::<16>($left::<16>($words));)* $body };
        let odd = { $(let $word = $widen::<16>($words);)* $body };
        $blend(even, $left::<16>(odd))
    }};
}

#[inline(always)]
fn interleave_512(even: __m512i, odd: __m512i) -> __m512i {
    // SAFETY: only the register's own methods call this.
    unsafe { _mm512_mask_blend_epi16(0xAAAA_AAAA, even, odd) }
}

// The quotient of two words, and a word's root, are far enough from the next integer that rounding
// them to 24 bits leaves their floors as they are.

impl Lanes for __m512i {
    intrinsics! {
        fn constant(number: f64) -> Self { _mm512_set1_epi16(number as i64 as i16) }
        fn add(self, other: Self) -> Self { _mm512_add_epi16(self, other) }
        fn subtract(self, other: Self) -> Self { _mm512_sub_epi16(self, other) }
        fn multiply(self, other: Self) -> Self { _mm512_mullo_epi16(self, other) }
        fn divide(self, other: Self) -> Self {
            in_halves!(_mm512_slli_epi32, _mm512_srai_epi32, interleave_512, |a = self, b = other| {
                _mm512_cvt_roundps_epi32::<DOWN>(_mm512_div_ps(_mm512_cvtepi32_ps(a), _mm512_cvtepi32_ps(b)))
            })
        }
        fn root(self) -> Self {
            in_halves!(_mm512_slli_epi32, _mm512_srai_epi32, interleave_512, |a = self| {
                _mm512_cvttps_epi32(_mm512_sqrt_ps(_mm512_cvtepi32_ps(a)))
            })
        }
        fn min(self, other: Self) -> Self { _mm512_min_epi16(self, other) }
        fn max(self, other: Self) -> Self { _mm512_max_epi16(self, other) }
        fn if_less(self, other: Self, yes: Self, no: Self) -> Self {
            _mm512_mask_blend_epi16(_mm512_cmplt_epi16_mask(self, other), no, yes)
        }
        fn if_equal(self, other: Self, yes: Self, no: Self) -> Self {
            _mm512_mask_blend_epi16(_mm512_cmpeq_epi16_mask(self, other), no, yes)
        }
    }

    #[inline(always)]
    fn floor(self) -> Self {
        self
    }
}

impl Words for __m512i {
    const SHUFFLE_COST: usize = 2;
    type Word = i16;
    type Reals = __m512d;

    intrinsics! {
        fn outlined(work: impl FnOnce()) -> () { with_avx512(work) }
        fn splat(word: i64) -> Self { _mm512_set1_epi16(word as i16) }
        fn shuffle(self, window: [Self; 2]) -> Self { _mm512_permutex2var_epi16(window[0], self, window[1]) }
        fn total(self) -> Self {
            let halves = self.add(_mm512_shuffle_i64x2::<0b01_00_11_10>(self, self));
            let quarters = halves.add(_mm512_shuffle_i64x2::<0b10_11_00_01>(halves, halves));
            let fours = quarters.add(_mm512_shuffle_epi32::<0b01_00_11_10>(quarters));
            let twos = fours.add(_mm512_rol_epi64::<32>(fours));
            twos.add(_mm512_rol_epi32::<16>(twos))
        }
        fn at_most(self, other: Self) -> u64 { _mm512_cmple_epi16_mask(self, other).into() }
        // Word k of each 64 bits goes to register k, so nothing crosses lanes.
        fn to_reals(self) -> [__m512d; 4] {
            [
                _mm512_cvtepi64_pd(_mm512_srai_epi64::<48>(_mm512_slli_epi64::<48>(self))),
                _mm512_cvtepi64_pd(_mm512_srai_epi64::<48>(_mm512_slli_epi64::<32>(self))),
                _mm512_cvtepi64_pd(_mm512_srai_epi64::<48>(_mm512_slli_epi64::<16>(self))),
                _mm512_cvtepi64_pd(_mm512_srai_epi64::<48>(self)),
            ]
        }
        fn from_reals(reals: [__m512d; 4]) -> Self {
            let [a, b, c, d] = reals;
            let low = interleave_512(_mm512_cvtpd_epi64(a), _mm512_slli_epi64::<16>(_mm512_cvtpd_epi64(b)));
            let high = interleave_512(
                _mm512_slli_epi64::<32>(_mm512_cvtpd_epi64(c)),
                _mm512_slli_epi64::<48>(_mm512_cvtpd_epi64(d)),
            );
            _mm512_mask_blend_epi32(0xAAAA, low, high)
        }
    }

    #[inline(always)]
    unsafe fn gather(self, table: &[i16]) -> Self {
        // SAFETY: each lane reads the word that it indexes and the next, which the caller vouches for.
        unsafe {
            in_halves!(_mm512_slli_epi32, _mm512_srli_epi32, interleave_512, |index = self| {
                _mm512_i32gather_epi32::<2>(index, table.as_ptr().cast())
            })
        }
    }
}

impl Lanes for __m256i {
    intrinsics! {
        fn constant(number: f64) -> Self { _mm256_set1_epi16(number as i64 as i16) }
        fn add(self, other: Self) -> Self { _mm256_add_epi16(self, other) }
        fn subtract(self, other: Self) -> Self { _mm256_sub_epi16(self, other) }
        fn multiply(self, other: Self) -> Self { _mm256_mullo_epi16(self, other) }
        fn divide(self, other: Self) -> Self {
            in_halves!(_mm256_slli_epi32, _mm256_srai_epi32, _mm256_blend_epi16::<0xAA>, |a = self, b = other| {
                _mm256_cvtps_epi32(_mm256_floor_ps(_mm256_div_ps(_mm256_cvtepi32_ps(a), _mm256_cvtepi32_ps(b))))
            })
        }
        fn root(self) -> Self {
            in_halves!(_mm256_slli_epi32, _mm256_srai_epi32, _mm256_blend_epi16::<0xAA>, |a = self| {
                _mm256_cvttps_epi32(_mm256_sqrt_ps(_mm256_cvtepi32_ps(a)))
            })
        }
        fn min(self, other: Self) -> Self { _mm256_min_epi16(self, other) }
        fn max(self, other: Self) -> Self { _mm256_max_epi16(self, other) }
        fn if_less(self, other: Self, yes: Self, no: Self) -> Self {
            _mm256_blendv_epi8(no, yes, _mm256_cmpgt_epi16(other, self))
        }
        fn if_equal(self, other: Self, yes: Self, no: Self) -> Self {
            _mm256_blendv_epi8(no, yes, _mm256_cmpeq_epi16(self, other))
        }
    }

    #[inline(always)]
    fn floor(self) -> Self {
        self
    }
}

impl Words for __m256i {
    const SHUFFLE_COST: usize = 5;
    type Word = i16;
    type Reals = __m256d;

    intrinsics! {
        fn outlined(work: impl FnOnce()) -> () { with_avx2(work) }
        fn splat(word: i64) -> Self { _mm256_set1_epi16(word as i16) }
        // A shuffle reaches 16 bytes, and each higher bit of the index picks between two results.
        fn shuffle(self, window: [Self; 2]) -> Self {
            let bytes = _mm256_and_si256(self, Self::splat(31)).multiply(Self::splat(0x0202)).add(Self::splat(0x0100));
            let [a, b, c, d]: [__m128i; 4] = cast(window);
            let mut found = [_mm256_set_m128i(a, a), _mm256_set_m128i(b, b), _mm256_set_m128i(c, c), _mm256_set_m128i(d, d)];
            for quarter in &mut found {
                *quarter = _mm256_shuffle_epi8(*quarter, bytes);
            }
            let (bit_4, bit_5) = (_mm256_slli_epi16::<3>(bytes), _mm256_slli_epi16::<2>(bytes));
            let [a, b, c, d] = found;
            _mm256_blendv_epi8(_mm256_blendv_epi8(a, b, bit_4), _mm256_blendv_epi8(c, d, bit_4), bit_5)
        }
        fn total(self) -> Self {
            let halves = self.add(_mm256_permute2x128_si256::<1>(self, self));
            let fours = halves.add(_mm256_shuffle_epi32::<0b01_00_11_10>(halves));
            let twos = fours.add(_mm256_shuffle_epi32::<0b10_11_00_01>(fours));
            twos.add(_mm256_alignr_epi8::<2>(twos, twos))
        }
        fn at_most(self, other: Self) -> u64 {
            let [low, high] = cast(_mm256_cmpgt_epi16(self, other));
            (!_mm_movemask_epi8(_mm_packs_epi16(low, high)) as u16).into()
        }
        fn to_reals(self) -> [__m256d; 4] {
            let [low, high]: [__m128i; 2] = cast(self);
            let [a, b, c, d] = cast([_mm256_cvtepi16_epi32(low), _mm256_cvtepi16_epi32(high)]);
            [_mm256_cvtepi32_pd(a), _mm256_cvtepi32_pd(b), _mm256_cvtepi32_pd(c), _mm256_cvtepi32_pd(d)]
        }
        fn from_reals(reals: [__m256d; 4]) -> Self {
            let [a, b, c, d] = reals;
            _mm256_setr_m128i(
                _mm_packs_epi32(_mm256_cvtpd_epi32(a), _mm256_cvtpd_epi32(b)),
                _mm_packs_epi32(_mm256_cvtpd_epi32(c), _mm256_cvtpd_epi32(d)),
            )
        }
    }

    #[inline(always)]
    unsafe fn gather(self, table: &[i16]) -> Self {
        // SAFETY: each lane reads the word that it indexes and the next, which the caller vouches for.
        unsafe {
            in_halves!(_mm256_slli_epi32, _mm256_srli_epi32, _mm256_blend_epi16::<0xAA>, |index = self| {
                _mm256_i32gather_epi32::<2>(table.as_ptr().cast(), index)
            })
        }
    }
}
