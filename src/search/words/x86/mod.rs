//! The registers of AVX-512 and AVX2.

mod broad;
mod narrow;

use std::arch::x86_64::*;

pub(in crate::search) use broad::Broad;

use super::vector::Lanes;
use crate::processor::{compiled_for, intrinsics};

const DOWN: i32 = _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC;

compiled_for!(
    Avx512,
    #[inline(never)]
    fn with_avx512(work: impl FnOnce()) {
        work();
    }
);

compiled_for!(
    Avx2,
    #[inline(never)]
    fn with_avx2(work: impl FnOnce()) {
        work();
    }
);

impl Lanes for __m512d {
    intrinsics! {
        fn constant(number: f64) -> Self { _mm512_set1_pd(number) }
        fn add(self, other: Self) -> Self { _mm512_add_pd(self, other) }
        fn subtract(self, other: Self) -> Self { _mm512_sub_pd(self, other) }
        fn multiply(self, other: Self) -> Self { _mm512_mul_pd(self, other) }
        fn divide(self, other: Self) -> Self { _mm512_div_pd(self, other) }
        fn root(self) -> Self { _mm512_sqrt_pd(self) }
        fn floor(self) -> Self { _mm512_roundscale_pd::<DOWN>(self) }
        fn min(self, other: Self) -> Self { _mm512_min_pd(self, other) }
        fn max(self, other: Self) -> Self { _mm512_max_pd(self, other) }
        fn if_less(self, other: Self, yes: Self, no: Self) -> Self {
            _mm512_mask_blend_pd(_mm512_cmp_pd_mask::<_CMP_LT_OQ>(self, other), no, yes)
        }
        fn if_equal(self, other: Self, yes: Self, no: Self) -> Self {
            _mm512_mask_blend_pd(_mm512_cmp_pd_mask::<_CMP_EQ_OQ>(self, other), no, yes)
        }
    }
}

impl Lanes for __m256d {
    intrinsics! {
        fn constant(number: f64) -> Self { _mm256_set1_pd(number) }
        fn add(self, other: Self) -> Self { _mm256_add_pd(self, other) }
        fn subtract(self, other: Self) -> Self { _mm256_sub_pd(self, other) }
        fn multiply(self, other: Self) -> Self { _mm256_mul_pd(self, other) }
        fn divide(self, other: Self) -> Self { _mm256_div_pd(self, other) }
        fn root(self) -> Self { _mm256_sqrt_pd(self) }
        fn floor(self) -> Self { _mm256_floor_pd(self) }
        fn min(self, other: Self) -> Self { _mm256_min_pd(self, other) }
        fn max(self, other: Self) -> Self { _mm256_max_pd(self, other) }
        fn if_less(self, other: Self, yes: Self, no: Self) -> Self {
            _mm256_blendv_pd(no, yes, _mm256_cmp_pd::<_CMP_LT_OQ>(self, other))
        }
        fn if_equal(self, other: Self, yes: Self, no: Self) -> Self {
            _mm256_blendv_pd(no, yes, _mm256_cmp_pd::<_CMP_EQ_OQ>(self, other))
        }
    }
}
