//! The GPUs' own instructions, as NVIDIA's PTX manual and AMD's manuals of its instruction sets state them.
//!
//! A kernel is evaluated as the only thread of its grid.

use super::lane::{Lane, Lanes};

/// The result, from the operands in the order of the intrinsic.
pub type Meaning = fn(&[u32]) -> u32;

/// Looks an intrinsic up by its name without `llvm.`.
pub fn meaning(name: &str) -> Option<Meaning> {
    Some(match name {
        "nvvm.prmt" => |x| prmt(x[0], x[1], x[2]),
        "nvvm.idp4a.u.u" => |x| dot(8, (false, x[0]), (false, x[1]), x[2], false),
        "nvvm.idp4a.u.s" => |x| dot(8, (false, x[0]), (true, x[1]), x[2], false),
        "nvvm.idp4a.s.u" => |x| dot(8, (true, x[0]), (false, x[1]), x[2], false),
        "nvvm.idp4a.s.s" => |x| dot(8, (true, x[0]), (true, x[1]), x[2], false),
        "amdgcn.perm" => |x| v_perm(x[0], x[1], x[2]),
        "amdgcn.udot4" => |x| unsigned_dot(8, x),
        "amdgcn.udot8" => |x| unsigned_dot(4, x),
        "amdgcn.sdot4" => |x| dot(8, (true, x[0]), (true, x[1]), x[2], x[3] == 1),
        "amdgcn.sdot8" => |x| dot(4, (true, x[0]), (true, x[1]), x[2], x[3] == 1),
        "amdgcn.sudot4" => |x| dot(8, (x[0] == 1, x[1]), (x[2] == 1, x[3]), x[4], x[5] == 1),
        "amdgcn.sudot8" => |x| dot(4, (x[0] == 1, x[1]), (x[2] == 1, x[3]), x[4], x[5] == 1),
        _ => match name.rsplit_once('.').filter(|(_, axis)| matches!(*axis, "x" | "y" | "z"))?.0 {
            "nvvm.read.ptx.sreg.tid" | "nvvm.read.ptx.sreg.ctaid" => |_| 0,
            "nvvm.read.ptx.sreg.ntid" | "nvvm.read.ptx.sreg.nctaid" => |_| 1,
            "amdgcn.workitem.id" | "amdgcn.workgroup.id" => |_| 0,
            _ => return None,
        },
    })
}

pub fn apply(meaning: Meaning, operands: &[&[Lane]]) -> Lanes {
    let word = |operand: &&[Lane]| operand[0].bits().and_then(|bits| bits.try_into().ok()).ok_or(operand[0].spoiled());
    let words: Result<Vec<u32>, Lane> = operands.iter().map(word).collect();
    [words.map_or_else(|poison| poison, |words| Lane::known(meaning(&words)))].into()
}

fn bytes(low: u32, high: u32) -> [u8; 8] {
    (u64::from(high) << 32 | u64::from(low)).to_le_bytes()
}

fn sign_of(byte: u8) -> u8 {
    if byte >= 0x80 { 0xFF } else { 0 }
}

/// `prmt.b32 d, a, b, c`, in its generic form.
fn prmt(a: u32, b: u32, c: u32) -> u32 {
    let select = |control: u32| {
        let byte = bytes(a, b)[control as usize & 7];
        if control & 8 == 0 { byte } else { sign_of(byte) }
    };
    u32::from_le_bytes([0, 4, 8, 12].map(|shift| select(c >> shift)))
}

/// `v_perm_b32`. Its first source is the more significant.
fn v_perm(s0: u32, s1: u32, s2: u32) -> u32 {
    let data = bytes(s1, s0);
    u32::from_le_bytes(s2.to_le_bytes().map(|selector| match selector {
        13.. => 0xFF,
        12 => 0,
        11 => sign_of(data[7]),
        10 => sign_of(data[5]),
        9 => sign_of(data[3]),
        8 => sign_of(data[1]),
        _ => data[selector as usize],
    }))
}

/// The sum of the products of the fields of two words, each of which comes with whether it is signed.
fn products(size: u32, a: (bool, u32), b: (bool, u32)) -> i64 {
    let field = |(is_signed, word): (bool, u32), start: u32| {
        let bits = i64::from(word >> start) % (1 << size);
        if is_signed && bits >= 1 << (size - 1) { bits - (1 << size) } else { bits }
    };
    (0..32).step_by(size as usize).map(|start| field(a, start) * field(b, start)).sum()
}

fn dot(size: u32, a: (bool, u32), b: (bool, u32), sum: u32, clamps: bool) -> u32 {
    let exact = i64::from(sum as i32) + products(size, a, b);
    (if clamps { exact.clamp(i32::MIN.into(), i32::MAX.into()) } else { exact }) as u32
}

fn unsigned_dot(size: u32, x: &[u32]) -> u32 {
    let exact = i64::from(x[2]) + products(size, (false, x[0]), (false, x[1]));
    (if x[3] == 1 { exact.min(u32::MAX.into()) } else { exact }) as u32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn instructions_give_the_values_worked_out_from_the_manuals() {
        let (low, high) = (0x8302_8100, 0x0706_8504);
        let cases: [(&str, &[u32], u32); 11] = [
            ("nvvm.prmt", &[low, high, 0xFFFF_7541], 0x0785_0481),
            ("nvvm.prmt", &[low, high, 0xDA98], 0xFF00_FF00),
            ("amdgcn.perm", &[high, low, 0x0705_0401], 0x0785_0481),
            ("amdgcn.perm", &[high, low, 0x0B0A_0908], 0x00FF_FFFF),
            ("amdgcn.perm", &[high, low, 0x800D_0C03], 0xFFFF_0083),
            ("nvvm.idp4a.u.s", &[0x0000_02FF, 0x0000_03FF, 1000], 1000 - 255 + 6),
            ("nvvm.idp4a.s.s", &[0x8000_0000, 0x8000_0000, u32::MAX], 16383),
            ("amdgcn.sdot8", &[0x8000_007F, 0x7000_0021, 100, 0], 100 - 56 + 14 - 1),
            ("amdgcn.sudot8", &[0, 0xF, 1, 0xE, 100, 0], 70),
            ("amdgcn.udot4", &[2, 3, u32::MAX, 1], u32::MAX),
            ("amdgcn.sdot4", &[2, 3, i32::MAX as u32, 1], i32::MAX as u32),
        ];
        for (name, operands, expected) in cases {
            assert_eq!(meaning(name).unwrap()(operands), expected, "{name} {operands:x?}");
        }
    }
}
