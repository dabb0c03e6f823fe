//! Searches compiled for AVX-512 and for AVX2, and the wide walker on each.

use std::arch::x86_64::*;
use std::marker::PhantomData;

use num_traits::PrimInt;

use super::whole::Whole;
use super::wide::{Register, Shuffles, Wide};
use super::windows::Windows;
use super::{Engine, LayerWalker, Walker, WidePlan};
use crate::processor::{Instructions, compiled_for, intrinsics};
use crate::search::beam::{self, Beam, Layers};
use crate::search::ida::{Request, Tally, Trail, search};

/// Defines the two searches for one set of instructions.
macro_rules! searches {
    ($set:ident, $search:ident, $beam:ident) => {
        compiled_for!(
            $set,
            pub(super) fn $search<W: Walker>(
                walker: &mut W,
                trail: &mut Trail<W::Node>,
                request: Request,
            ) -> Tally {
                search(walker, trail, request)
            }
        );
        compiled_for!(
            $set,
            pub(super) fn $beam<W: LayerWalker>(
                walker: &mut W,
                layers: &mut Layers<W::Cell>,
                path: &mut Vec<u32>,
                beam: Beam,
                request: Request,
            ) -> Tally {
                beam::search(walker, layers, path, beam, request)
            }
        );
    };
}

searches!(Avx2, search_with_avx2, beam_with_avx2);
searches!(Avx512, search_with_avx512, beam_with_avx512);

impl WidePlan<'_> {
    /// The engine, if this processor has the instructions.
    pub fn engine(&self, set: Instructions) -> Option<Box<dyn Engine + '_>> {
        use Instructions::{Avx2, Avx512};
        set.is_available().then_some(())?;
        // SAFETY: the instructions were detected above.
        Some(unsafe {
            match (set, self.lanes(), self.table_len()) {
                (Avx512, ..=64, 64) => self.boxed::<__m512i, u64, Whole<_, 1, 1>, 1>(),
                (Avx512, ..=64, _) => self.boxed::<__m512i, u64, Whole<_, 1, 4>, 1>(),
                (Avx512, _, ..=128) => self.boxed::<__m512i, u128, Whole<_, 2, 2>, 2>(),
                (Avx512, _, _) => self.boxed::<__m512i, u128, Whole<_, 2, 4>, 2>(),
                (Avx2, ..=32, 64) => self.boxed::<__m256i, u64, Whole<_, 1, 2>, 1>(),
                (Avx2, ..=64, 64) => self.boxed::<__m256i, u64, Whole<_, 2, 2>, 2>(),
                (Avx2, ..=64, 128) => self.boxed::<__m256i, u64, Whole<_, 2, 4>, 2>(),
                (Avx2, ..=64, _) => self.boxed::<__m256i, u64, Windows<2>, 2>(),
                (Avx2, ..=96, _) => self.boxed::<__m256i, u128, Windows<3>, 3>(),
                (Avx2, _, _) => self.boxed::<__m256i, u128, Windows<4>, 4>(),
                (Instructions::Portable, ..) => return None,
            }
        })
    }

    /// # Safety
    /// The processor must have `R`'s instructions.
    unsafe fn boxed<R, Bits, S, const K: usize>(&self) -> Box<dyn Engine + '_>
    where
        R: Register,
        Bits: PrimInt + Send + 'static,
        S: Shuffles<R, K> + 'static,
    {
        // SAFETY: passed on to the caller.
        unsafe { Box::new(VectorEngine::<_, R>::new(Wide::<R, Bits, S, K>::new(self))) }
    }
}

/// The engine of a walker that works in registers of type `R`.
pub(in crate::search) struct VectorEngine<W: LayerWalker, R> {
    walker: W,
    trail: Trail<W::Node>,
    layers: Option<Layers<W::Cell>>,
    register: PhantomData<R>,
}

impl<W: LayerWalker, R> VectorEngine<W, R> {
    /// # Safety
    /// The processor must have `R`'s instructions.
    pub unsafe fn new(walker: W) -> Self {
        Self { walker, trail: Trail::default(), layers: None, register: PhantomData }
    }
}

impl<W: LayerWalker, R: Send> Engine for VectorEngine<W, R> {
    fn search(&mut self, request: Request) -> Tally {
        // SAFETY: an engine is built only after its instructions were detected.
        unsafe {
            match const { size_of::<R>() == size_of::<__m512i>() } {
                true => search_with_avx512(&mut self.walker, &mut self.trail, request),
                false => search_with_avx2(&mut self.walker, &mut self.trail, request),
            }
        }
    }

    fn beam_search(&mut self, beam: Beam, request: Request) -> Tally {
        let (walker, layers) = (&mut self.walker, self.layers.get_or_insert_default());
        // SAFETY: an engine is built only after its instructions were detected.
        unsafe {
            match const { size_of::<R>() == size_of::<__m512i>() } {
                true => beam_with_avx512(walker, layers, &mut self.trail.path, beam, request),
                false => beam_with_avx2(walker, layers, &mut self.trail.path, beam, request),
            }
        }
    }

    fn path(&self) -> &[u32] {
        &self.trail.path
    }
}

impl Register for __m512i {
    const LANES: usize = 64;

    intrinsics! {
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

    intrinsics! {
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
