//! One action's dense features, with their names on request.

/// Features in a fixed order. NaN is a missing value.
#[derive(Default)]
pub struct Row {
    pub values: Vec<f32>,
    /// The heading and the name of each value, if they are wanted.
    names: Option<Vec<(&'static str, &'static str)>>,
}

impl Row {
    /// A row that keeps names.
    pub fn named() -> Self {
        Self { values: Vec::new(), names: Some(Vec::new()) }
    }

    pub fn names(&self) -> Vec<String> {
        self.names.iter().flatten().map(|(heading, name)| format!("{heading}: {name}")).collect()
    }

    /// Adds some features, or as many missing values.
    #[inline]
    pub fn extend<const N: usize>(
        &mut self,
        heading: &'static str,
        names: &[&'static str; N],
        values: Option<[f32; N]>,
    ) {
        self.values.extend(values.unwrap_or([f32::NAN; N]));
        if let Some(all) = &mut self.names {
            all.extend(names.iter().map(|name| (heading, *name)));
        }
    }
}

/// What a feature can be.
pub trait Value {
    fn number(self) -> f32;
}

macro_rules! values {
    ($($kind:ty)*) => {$(
        impl Value for $kind {
            #[inline]
            fn number(self) -> f32 {
                self as f32
            }
        }
    )*};
}
values!(u8 u32 usize f32);

impl Value for bool {
    #[inline]
    fn number(self) -> f32 {
        self.into()
    }
}

impl<T: Value> Value for Option<T> {
    #[inline]
    fn number(self) -> f32 {
        self.map_or(f32::NAN, T::number)
    }
}

/// Adds named features under a heading. With `pattern in option`, all are missing for `None`.
macro_rules! put {
    ($row:expr, $heading:expr, { $($name:literal => $value:expr,)* }) => {
        put!($row, $heading, () in Some(()), { $($name => $value,)* })
    };
    ($row:expr, $heading:expr, $pattern:pat in $option:expr, { $($name:literal => $value:expr,)* }) => {
        $row.extend(
            $heading,
            &[$($name),*],
            $option.map(|$pattern| [$($crate::prune_and_score::row::Value::number($value)),*]),
        )
    };
}

pub(super) use put;
