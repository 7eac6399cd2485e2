//! The header of a `.npy` file.

use super::raw::unsigned;
use super::{Element, Float, Raw, Reason};
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar};

/// NumPy's own limit.
const MAX_HEADER_BYTES: usize = 10_000;
pub(crate) const MAGIC: &[u8] = b"\x93NUMPY";
const NOT_NUMBERS: &str = "its entries are not plain numbers, but such things as objects, strings or records";
const DAMAGED: &str = "its header is damaged, or is not as `numpy.save` writes it";

/// The array, if it has at most `2^size_bits` entries.
pub(super) fn parse(bytes: &[u8], size_bits: u32) -> Result<Raw<'_>, Reason> {
    let (header, data) = header(bytes, size_bits)?;
    let DType::Plain(kind) = header.dtype() else { return Err(NOT_NUMBERS.into()) };
    let element = match (kind.type_char(), kind.size_field() as usize) {
        (TypeChar::Bool, 1) => Element::Bool,
        (TypeChar::Int, size @ 1..=8) => Element::Signed(size),
        (TypeChar::Uint, size @ 1..=8) => Element::Unsigned(size),
        (TypeChar::Float, 2) => Element::Real(Float::Half),
        (TypeChar::Float, 4) => Element::Real(Float::Single),
        (TypeChar::Float, 8) => Element::Real(Float::Double),
        (TypeChar::Complex, 8) => Element::Complex(Float::Single),
        (TypeChar::Complex, 16) => Element::Complex(Float::Double),
        (TypeChar::Float | TypeChar::Complex, _) => {
            return Err("it holds long doubles, and does not say which machine's; save them as float64".into());
        }
        _ => return Err(format!("{NOT_NUMBERS}; save each array of numbers under a name of its own").into()),
    };
    let mut raw = Raw::new(header.shape().iter().map(|&size| size as usize).collect(), element, data)?;
    (raw.big_endian, raw.column_major) = (kind.endianness() == Endianness::Big, header.order() == Order::Fortran);
    Ok(raw)
}

/// The header and what follows it. `npyz` trusts a header's length, nesting and sizes, so they are checked first.
fn header(bytes: &[u8], size_bits: u32) -> Result<(NpyHeader, &[u8]), Reason> {
    const SHORT: &str = "it ends within its header";
    let Some([version, _, rest @ ..]) = bytes.strip_prefix(MAGIC) else {
        return Err("it is not a NumPy file; write it with `numpy.save` or `numpy.savez`".into());
    };
    let (length, rest) = rest.split_at_checked(if *version == 1 { 2 } else { 4 }).ok_or(SHORT)?;
    let length = unsigned(length.iter().rev()) as usize;
    if length > MAX_HEADER_BYTES {
        return Err(format!("its header is longer than {MAX_HEADER_BYTES} bytes").into());
    }
    let (text, data) = rest.split_at_checked(length).ok_or(SHORT)?;
    if text.iter().filter(|byte| b"([{".contains(byte)).count() > 2 {
        return Err(NOT_NUMBERS.into());
    }
    // An empty array's other axes are bounded too: it still has that many rows.
    let count = sizes(text).ok_or(DAMAGED)?.into_iter().fold(1u64, |count, size| count.saturating_mul(size.max(1)));
    if count > 1 << size_bits {
        return Err(format!("it has more than 2^{size_bits} entries").into());
    }
    Ok((NpyHeader::from_reader(bytes).map_err(|_| DAMAGED)?, data))
}

/// The numbers in a header's one list, if they are plain decimals.
fn sizes(header: &[u8]) -> Option<Vec<u64>> {
    let list = str::from_utf8(header).ok()?.split(['(', '[']).nth(1)?.split([')', ']']).next()?;
    list.split(',').map(str::trim).filter(|size| !size.is_empty()).map(|size| size.parse().ok()).collect()
}
