//! Products of 8-bit rows with a panel of weights, for each instruction set. They are sums of
//! integers, so every kernel gives the same answer. A [`Row`] is scaled so that the products of two
//! neighbours fit sixteen bits, which spares processors without VNNI half of their work.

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
    #[cfg(target_arch = "x86_64")]
    Vnni,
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
            use crate::simd::x86::{has_avx2, has_avx512};
            sets.extend(has_avx2().then_some(Set::Avx2));
            sets.extend(has_avx512().then_some(Set::Avx512));
            let has_vnni = has_avx512() && is_x86_feature_detected!("avx512vnni");
            sets.extend(has_vnni.then_some(Set::Vnni));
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
            #[cfg(target_arch = "x86_64")]
            Set::Vnni => unsafe { x86::add_vnni(panel, rows, sums, stride) },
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

    /// A kernel whose panel is `$parts` registers, and which takes `$rows` rows at a time. `$add`
    /// adds to each lane of `sums` the four products of unsigned `weights` and signed `values`.
    macro_rules! kernel {
        ($name:ident, $features:literal, [$register:ty; $parts:literal], $splat:ident,
         [$($rows:literal),*], |$sums:ident, $weights:ident, $values:ident| $add:expr) => {
            #[target_feature(enable = $features)]
            pub fn $name(panel: Panel, rows: &[Row], sums: &mut [f32], stride: usize) -> Option<()> {
                #[target_feature(enable = $features)]
                #[inline]
                fn products<const N: usize>(groups: &[Group], rows: &[Row; N]) -> [[i32; PANEL]; N] {
                    let (values, mut sums) = (cut(rows, groups.len()), [[$splat(0); $parts]; N]);
                    for row in 0..N {
                        sums[row] = [$splat(-128 * rows[row].sum); $parts];
                    }
                    for at in 0..groups.len() {
                        let weights: [$register; $parts] = cast(groups[at].0);
                        for row in 0..N {
                            let $values = $splat(cast(values[row][at]));
                            for part in 0..$parts {
                                let ($sums, $weights) = (sums[row][part], weights[part]);
                                sums[row][part] = $add;
                            }
                        }
                    }
                    sums.map(cast)
                }
                $(let (rows, sums) = blocks::<$rows>(panel, rows, sums, stride, |a, b| products(a, b))?;)*
                blocks::<1>(panel, rows, sums, stride, |a, b| products(a, b)).map(drop)
            }
        };
    }

    kernel!(
        add_vnni,
        "avx512f,avx512vnni",
        [__m512i; 2],
        _mm512_set1_epi32,
        [8, 4, 2],
        |sums, weights, values| _mm512_dpbusd_epi32(sums, weights, values)
    );
    kernel!(
        add_avx512,
        "avx512f,avx512bw",
        [__m512i; 2],
        _mm512_set1_epi32,
        [8, 4, 2],
        |sums, weights, values| {
            let pairs = _mm512_maddubs_epi16(weights, values);
            _mm512_add_epi32(sums, _mm512_madd_epi16(pairs, _mm512_set1_epi16(1)))
        }
    );
    kernel!(add_avx2, "avx2", [__m256i; 4], _mm256_set1_epi32, [2], |sums, weights, values| {
        let pairs = _mm256_maddubs_epi16(weights, values);
        _mm256_add_epi32(sums, _mm256_madd_epi16(pairs, _mm256_set1_epi16(1)))
    });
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
