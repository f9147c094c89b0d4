//! Unsigned integers that are ordered as elements are sorted.

use anyq_ir::{DType, Kind};

/// Converts the elements of one real type to keys and back.
#[derive(Clone, Copy)]
pub struct Keys {
    size: usize,
    /// The sign bit, or 0 for an unsigned type.
    sign: u64,
    /// The bits of infinity, or 0 for an integer type.
    infinity: u64,
}

impl Keys {
    pub fn new(dtype: DType) -> Self {
        let infinity = match dtype {
            DType::F16 => anyq_ir::f16::INFINITY.to_bits().into(),
            DType::F32 => f32::INFINITY.to_bits().into(),
            DType::F64 => f64::INFINITY.to_bits(),
            _ => 0,
        };
        let sign = u64::from(dtype.kind() >= Kind::Signed) << (8 * dtype.size() - 1);
        Self { size: dtype.size(), sign, infinity }
    }

    /// The key of an element's bits. Both zeros have one key, and all NaNs the greatest.
    #[inline(always)]
    pub fn encode(self, bits: u64) -> u64 {
        if self.infinity == 0 {
            return bits ^ self.sign;
        }
        let magnitude = bits & !self.sign;
        let negative = u64::from(bits != magnitude).wrapping_neg();
        let number = self.sign.wrapping_add((magnitude ^ negative).wrapping_sub(negative));
        if magnitude > self.infinity { self.sign + self.infinity + 1 } else { number }
    }

    /// The bits of an element with this key.
    #[inline(always)]
    pub fn decode(self, key: u64) -> u64 {
        match self.infinity == 0 || key >= self.sign {
            true => key ^ self.sign,
            false => self.sign | (self.sign - key),
        }
    }

    /// The keys that several patterns of bits share.
    pub fn shared(self) -> impl Iterator<Item = u64> {
        (self.infinity != 0)
            .then_some([self.sign, self.sign + self.infinity + 1])
            .into_iter()
            .flatten()
    }

    /// The bits of element `index` of the vector at `address`.
    #[inline(always)]
    pub unsafe fn read(self, address: usize, index: usize) -> u64 {
        // SAFETY: the caller vouches for the element.
        unsafe {
            match self.size {
                1 => (*(address as *const u8).add(index)).into(),
                2 => (*(address as *const u16).add(index)).into(),
                4 => (*(address as *const u32).add(index)).into(),
                _ => *(address as *const u64).add(index),
            }
        }
    }

    /// Sets the bits of element `index` of the vector at `address`.
    #[inline(always)]
    pub unsafe fn write(self, address: usize, index: usize, bits: u64) {
        // SAFETY: the caller vouches for the element.
        unsafe {
            match self.size {
                1 => *(address as *mut u8).add(index) = bits as u8,
                2 => *(address as *mut u16).add(index) = bits as u16,
                4 => *(address as *mut u32).add(index) = bits as u32,
                _ => *(address as *mut u64).add(index) = bits,
            }
        }
    }

    /// The key of element `index` of the vector at `address`.
    #[inline(always)]
    pub unsafe fn at(self, address: usize, index: usize) -> u64 {
        // SAFETY: the caller vouches for the element.
        self.encode(unsafe { self.read(address, index) })
    }
}
