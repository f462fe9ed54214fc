//! Products of 8-bit rows with a panel of weights, for each instruction set. They are sums of
//! integers, so every kernel gives the same answer.

use super::matrix::Row;

/// The outputs in one panel.
pub const PANEL: usize = 32;

/// Four consecutive weights of each of a panel's outputs, with 128 added.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct Group(pub [[u8; 4]; PANEL]);

/// A way to multiply that this processor has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kernel(Set);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Set {
    Portable,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    #[cfg(target_arch = "x86_64")]
    Avx512,
    #[cfg(target_arch = "aarch64")]
    Neon,
}

/// The weights of some outputs, and what their sums are scaled by.
#[derive(Clone, Copy)]
pub struct Panel<'a> {
    pub groups: &'a [Group],
    pub steps: &'a [f32; PANEL],
}

impl Kernel {
    /// The kernel that needs no vector instructions.
    pub const PORTABLE: Self = Self(Set::Portable);

    /// Those that this processor has, the fastest last.
    pub fn available() -> Vec<Self> {
        let mut sets = vec![Set::Portable];
        #[cfg(target_arch = "x86_64")]
        {
            let has_vnni = is_x86_feature_detected!("avx512vnni") && crate::simd::x86::has_avx512();
            sets.extend(crate::simd::x86::has_avx2().then_some(Set::Avx2));
            sets.extend(has_vnni.then_some(Set::Avx512));
        }
        #[cfg(target_arch = "aarch64")]
        sets.extend(std::arch::is_aarch64_feature_detected!("neon").then_some(Set::Neon));
        sets.into_iter().map(Self).collect()
    }

    /// The fastest that this processor has.
    pub fn fastest() -> Self {
        Self::available().pop().unwrap_or(Self::PORTABLE)
    }

    /// Adds each row's products with the panel to `sums`, in which the rows are `stride` apart.
    pub(super) fn add(self, panel: Panel, rows: &[Row], sums: &mut [f32], stride: usize) {
        match self.0 {
            Set::Portable => blocks::<1>(panel, rows, sums, stride, portable).map(drop),
            // SAFETY: only `available` makes this kernel, where the processor has its features.
            #[cfg(target_arch = "x86_64")]
            Set::Avx2 => unsafe { x86::add_avx2(panel, rows, sums, stride) },
            // SAFETY: as above.
            #[cfg(target_arch = "x86_64")]
            Set::Avx512 => unsafe { x86::add_avx512(panel, rows, sums, stride) },
            // SAFETY: as above.
            #[cfg(target_arch = "aarch64")]
            Set::Neon => unsafe { arm::add_neon(panel, rows, sums, stride) },
        };
    }
}

/// Multiplies `N` rows at a time, and returns the rows and sums that are left over, if any.
#[inline(always)]
fn blocks<'a, 'b, const N: usize>(
    panel: Panel,
    rows: &'a [Row<'a>],
    sums: &'b mut [f32],
    stride: usize,
    products: impl Fn(&[Group], &[Row; N]) -> [[i32; PANEL]; N],
) -> Option<(&'a [Row<'a>], &'b mut [f32])> {
    let (whole, rest) = rows.as_chunks::<N>();
    for (block, rows) in whole.iter().enumerate() {
        for (at, (row, products)) in rows.iter().zip(products(panel.groups, rows)).enumerate() {
            let sums = sums[(block * N + at) * stride..].first_chunk_mut::<PANEL>()?;
            let before = *sums;
            *sums = std::array::from_fn(|at| {
                before[at] + products[at] as f32 * (row.step * panel.steps[at])
            });
        }
    }
    (!rest.is_empty()).then(|| (rest, &mut sums[whole.len() * N * stride..]))
}

fn portable(groups: &[Group], [row]: &[Row; 1]) -> [[i32; PANEL]; 1] {
    let mut sums = [0; PANEL];
    for (group, values) in groups.iter().zip(row.values) {
        for (sum, weights) in sums.iter_mut().zip(&group.0) {
            let pairs = weights.iter().zip(values);
            *sum += pairs.map(|(&w, &value)| (i32::from(w) - 128) * i32::from(value)).sum::<i32>();
        }
    }
    [sums]
}

/// The rows' values, cut to the panel's length so that the loops need no bounds checks.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
#[inline(always)]
fn cut<'a, const N: usize>(rows: &[Row<'a>; N], length: usize) -> [&'a [[i8; 4]]; N] {
    let mut cut: [&[[i8; 4]]; N] = [&[]; N];
    for at in 0..N {
        cut[at] = &rows[at].values[..length];
    }
    cut
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use bytemuck::cast;

    use super::{Group, PANEL, Panel, Row, blocks, cut};

    #[target_feature(enable = "avx512f,avx512vnni")]
    #[inline]
    fn avx512<const N: usize>(groups: &[Group], rows: &[Row; N]) -> [[i32; PANEL]; N] {
        let (values, mut sums) = (cut(rows, groups.len()), [[_mm512_setzero_si512(); 2]; N]);
        for row in 0..N {
            sums[row] = [_mm512_set1_epi32(-128 * rows[row].sum); 2];
        }
        for (at, group) in groups.iter().enumerate() {
            let weights: [__m512i; 2] = cast(group.0);
            for row in 0..N {
                let four = _mm512_set1_epi32(cast(values[row][at]));
                for half in 0..2 {
                    sums[row][half] = _mm512_dpbusd_epi32(sums[row][half], weights[half], four);
                }
            }
        }
        sums.map(cast)
    }

    #[target_feature(enable = "avx512f,avx512vnni")]
    pub fn add_avx512(panel: Panel, rows: &[Row], sums: &mut [f32], stride: usize) -> Option<()> {
        let (rows, sums) = blocks::<8>(panel, rows, sums, stride, |a, b| avx512(a, b))?;
        let (rows, sums) = blocks::<4>(panel, rows, sums, stride, |a, b| avx512(a, b))?;
        let (rows, sums) = blocks::<2>(panel, rows, sums, stride, |a, b| avx512(a, b))?;
        blocks::<1>(panel, rows, sums, stride, |a, b| avx512(a, b)).map(drop)
    }

    /// With the weight's sign moved to the value, two products cannot saturate sixteen bits.
    #[target_feature(enable = "avx2")]
    #[inline]
    fn avx2<const N: usize>(groups: &[Group], rows: &[Row; N]) -> [[i32; PANEL]; N] {
        let (values, mut sums) = (cut(rows, groups.len()), [[_mm256_setzero_si256(); 4]; N]);
        let (offset, ones) = (_mm256_set1_epi8(i8::MIN), _mm256_set1_epi16(1));
        for (at, group) in groups.iter().enumerate() {
            for (part, weights) in cast::<_, [__m256i; 4]>(group.0).into_iter().enumerate() {
                let signed = _mm256_xor_si256(weights, offset);
                let sizes = _mm256_abs_epi8(signed);
                for row in 0..N {
                    let four = _mm256_sign_epi8(_mm256_set1_epi32(cast(values[row][at])), signed);
                    let products = _mm256_madd_epi16(_mm256_maddubs_epi16(sizes, four), ones);
                    sums[row][part] = _mm256_add_epi32(sums[row][part], products);
                }
            }
        }
        sums.map(cast)
    }

    #[target_feature(enable = "avx2")]
    pub fn add_avx2(panel: Panel, rows: &[Row], sums: &mut [f32], stride: usize) -> Option<()> {
        let (rows, sums) = blocks::<2>(panel, rows, sums, stride, |a, b| avx2(a, b))?;
        blocks::<1>(panel, rows, sums, stride, |a, b| avx2(a, b)).map(drop)
    }
}

#[cfg(target_arch = "aarch64")]
mod arm {
    use std::arch::aarch64::*;

    use bytemuck::cast;

    use super::{Group, PANEL, Panel, Row, blocks, cut};

    #[target_feature(enable = "neon")]
    #[inline]
    fn neon<const N: usize>(groups: &[Group], rows: &[Row; N]) -> [[i32; PANEL]; N] {
        let (values, mut sums) = (cut(rows, groups.len()), [[vdupq_n_s32(0); 8]; N]);
        for (at, group) in groups.iter().enumerate() {
            for (part, weights) in cast::<_, [int8x16_t; 8]>(group.0).into_iter().enumerate() {
                let signed = veorq_s8(weights, vdupq_n_s8(i8::MIN));
                for row in 0..N {
                    let four = vreinterpretq_s8_s32(vdupq_n_s32(cast(values[row][at])));
                    let low = vmull_s8(vget_low_s8(signed), vget_low_s8(four));
                    let pairs = vpaddq_s16(low, vmull_high_s8(signed, four));
                    sums[row][part] = vpadalq_s16(sums[row][part], pairs);
                }
            }
        }
        sums.map(cast)
    }

    #[target_feature(enable = "neon")]
    pub fn add_neon(panel: Panel, rows: &[Row], sums: &mut [f32], stride: usize) -> Option<()> {
        let (rows, sums) = blocks::<2>(panel, rows, sums, stride, |a, b| neon(a, b))?;
        blocks::<1>(panel, rows, sums, stride, |a, b| neon(a, b)).map(drop)
    }
}
