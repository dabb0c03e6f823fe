//! The wide walker on AVX-512 and on AVX2, chosen at run time.

use std::arch::x86_64::*;

use num_traits::PrimInt;

use super::wide::{Instructions, Register, Wide, WideNode};
use super::{Engine, LayerWalker, Walker, WidePlan};
use crate::search::beam::{self, Beam, Layers};
use crate::search::ida::{Request, Tally, Trail, search};

pub(super) fn has_avx2() -> bool {
    is_x86_feature_detected!("avx2")
        && is_x86_feature_detected!("bmi1")
        && is_x86_feature_detected!("bmi2")
        && is_x86_feature_detected!("popcnt")
}

#[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
pub(super) fn search_with_avx2<W: Walker>(
    walker: &mut W,
    trail: &mut Trail<W::Node>,
    request: Request,
) -> Tally {
    search(walker, trail, request)
}

#[target_feature(enable = "avx512bw,avx512vbmi,bmi1,bmi2,popcnt")]
fn search_with_avx512<W: Walker>(
    walker: &mut W,
    trail: &mut Trail<W::Node>,
    request: Request,
) -> Tally {
    search(walker, trail, request)
}

#[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
pub(super) fn beam_with_avx2<W: LayerWalker>(
    walker: &mut W,
    layers: &mut Layers<W::Cell>,
    path: &mut Vec<u32>,
    beam: Beam,
    request: Request,
) -> Tally {
    beam::search(walker, layers, path, beam, request)
}

#[target_feature(enable = "avx512bw,avx512vbmi,bmi1,bmi2,popcnt")]
fn beam_with_avx512<W: LayerWalker>(
    walker: &mut W,
    layers: &mut Layers<W::Cell>,
    path: &mut Vec<u32>,
    beam: Beam,
    request: Request,
) -> Tally {
    beam::search(walker, layers, path, beam, request)
}

impl Instructions {
    /// The engine for `plan`, if this processor has the instructions and the plan suits them.
    pub fn engine<'a>(self, plan: &'a WidePlan) -> Option<Box<dyn Engine + 'a>> {
        let has_avx512 =
            is_x86_feature_detected!("avx512bw") && is_x86_feature_detected!("avx512vbmi");
        if !has_avx2() || (self == Self::Avx512 && !has_avx512) {
            return None;
        }
        // SAFETY: the instructions were detected above.
        Some(unsafe {
            match (self, plan.lanes(), plan.table_len()) {
                (Self::Avx512, ..=64, 64) => boxed::<__m512i, u64, 1, 1>(plan),
                (Self::Avx512, ..=64, _) => boxed::<__m512i, u64, 1, 4>(plan),
                (Self::Avx512, _, ..=128) => boxed::<__m512i, u128, 2, 2>(plan),
                (Self::Avx512, _, _) => boxed::<__m512i, u128, 2, 4>(plan),
                (Self::Avx2, ..=32, 64) => boxed::<__m256i, u64, 1, 2>(plan),
                (Self::Avx2, ..=64, 64) => boxed::<__m256i, u64, 2, 2>(plan),
                (Self::Avx2, ..=64, 128) => boxed::<__m256i, u64, 2, 4>(plan),
                (Self::Avx2, _, _) => return None,
            }
        })
    }
}

struct WideEngine<'a, R, Bits, const K: usize, const T: usize> {
    walker: Wide<'a, R, Bits, K, T>,
    trail: Trail<WideNode<R, Bits, K>>,
    layers: Option<Layers<R>>,
}

/// # Safety
/// The processor must have `R`'s instructions.
unsafe fn boxed<'a, R: Register, Bits: PrimInt + Send + 'a, const K: usize, const T: usize>(
    plan: &'a WidePlan,
) -> Box<dyn Engine + 'a> {
    Box::new(WideEngine::<R, Bits, K, T> {
        // SAFETY: passed on to the caller.
        walker: unsafe { Wide::new(plan) },
        trail: Trail::default(),
        layers: None,
    })
}

impl<R: Register, Bits: PrimInt + Send, const K: usize, const T: usize> Engine
    for WideEngine<'_, R, Bits, K, T>
{
    fn search(&mut self, request: Request) -> Tally {
        // SAFETY: an engine is built only after its instructions were detected.
        unsafe {
            match R::LANES {
                64 => search_with_avx512(&mut self.walker, &mut self.trail, request),
                _ => search_with_avx2(&mut self.walker, &mut self.trail, request),
            }
        }
    }

    fn beam_search(&mut self, beam: Beam, request: Request) -> Tally {
        let (walker, layers) = (&mut self.walker, self.layers.get_or_insert_default());
        // SAFETY: an engine is built only after its instructions were detected.
        unsafe {
            match R::LANES {
                64 => beam_with_avx512(walker, layers, &mut self.trail.path, beam, request),
                _ => beam_with_avx2(walker, layers, &mut self.trail.path, beam, request),
            }
        }
    }

    fn path(&self) -> &[u32] {
        &self.trail.path
    }
}

/// Defines a method whose body is intrinsics.
macro_rules! intrinsic {
    ($(fn $name:ident $(<const $len:ident: usize>)? ($($parameters:tt)*) -> $result:ty $body:block)*) => {$(
        #[inline(always)]
        fn $name $(<const $len: usize>)? ($($parameters)*) -> $result {
            // SAFETY: only `Wide` calls these, and it is built only where the instructions exist.
            unsafe { $body }
        }
    )*};
}

impl Register for __m512i {
    const LANES: usize = 64;

    intrinsic! {
        fn splat(byte: u8) -> Self { _mm512_set1_epi8(byte as i8) }
        fn add(self, other: Self) -> Self { _mm512_add_epi8(self, other) }
        fn subtract(self, other: Self) -> Self { _mm512_sub_epi8(self, other) }
        fn exceeds(self, other: Self) -> u64 { _mm512_cmpgt_epi8_mask(self, other) }
        fn select<const LEN: usize>(self, table: &[Self; LEN]) -> Self {
            match table[..] {
                [only] => _mm512_permutexvar_epi8(self, only),
                [low, high] => _mm512_permutex2var_epi8(low, self, high),
                [a, b, c, d] => _mm512_mask_blend_epi8(
                    _mm512_movepi8_mask(self),
                    _mm512_permutex2var_epi8(a, self, b),
                    _mm512_permutex2var_epi8(c, self, d),
                ),
                _ => unreachable!("a table has 64, 128 or 256 bytes"),
            }
        }
    }
}

impl Register for __m256i {
    const LANES: usize = 32;

    intrinsic! {
        fn splat(byte: u8) -> Self { _mm256_set1_epi8(byte as i8) }
        fn add(self, other: Self) -> Self { _mm256_add_epi8(self, other) }
        fn subtract(self, other: Self) -> Self { _mm256_sub_epi8(self, other) }
        fn exceeds(self, other: Self) -> u64 {
            _mm256_movemask_epi8(_mm256_cmpgt_epi8(self, other)).cast_unsigned().into()
        }
        // A shuffle reaches 16 bytes, and each higher bit of the index picks between two results.
        fn select<const LEN: usize>(self, table: &[Self; LEN]) -> Self {
            let index = _mm256_and_si256(self, _mm256_set1_epi8(15));
            let mut found = *table;
            for register in &mut found {
                let low = _mm256_shuffle_epi8(_mm256_permute2x128_si256::<0x00>(*register, *register), index);
                let high = _mm256_shuffle_epi8(_mm256_permute2x128_si256::<0x11>(*register, *register), index);
                *register = _mm256_blendv_epi8(low, high, _mm256_slli_epi16::<3>(self));
            }
            let (bit_5, bit_6) = (_mm256_slli_epi16::<2>(self), _mm256_slli_epi16::<1>(self));
            match found[..] {
                [only] => only,
                [low, high] => _mm256_blendv_epi8(low, high, bit_5),
                [a, b, c, d] => {
                    _mm256_blendv_epi8(_mm256_blendv_epi8(a, b, bit_5), _mm256_blendv_epi8(c, d, bit_5), bit_6)
                }
                _ => unreachable!("a table has 32, 64 or 128 bytes"),
            }
        }
    }
}
