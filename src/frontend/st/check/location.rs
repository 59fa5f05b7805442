//! Direct addresses. Variables at one address are one variable; an overlap of two addresses is refused.

use std::ops::Range;
use std::rc::Rc;

use super::{Checker, Declared};
use crate::diagnostic::Diagnostic;
use crate::frontend::st::syntax::ast::Name;
use crate::frontend::st::syntax::unsupported;
use crate::frontend::st::tree::{GlobalKind, Place};
use crate::frontend::st::types::{Integer, Scalar, Type};

pub struct Location {
    area: char,
    /// Counted as Siemens does, where `%IW2` starts at byte 2. Absent for an address of several levels.
    bits: Option<Range<u64>>,
    width: u32,
    address: Name,
}

impl Checker<'_> {
    /// The variable at `address`. A declaration gives it a name, a key of its own and a type.
    pub(super) fn located(&mut self, address: &Name, declaration: Option<(&Name, String, Declared)>) -> Option<Place> {
        let key = address.key();
        let Some((area, rest)) = key.strip_prefix('%').and_then(|rest| Some((rest.chars().next()?, rest.get(1..)?)))
        else {
            self.diagnostics.push(unsupported(address.span, "overlays of one variable `AT` another"));
            return None;
        };
        let kind = match area {
            'I' => GlobalKind::Input,
            'Q' => GlobalKind::Output,
            _ => GlobalKind::Memory,
        };
        let sized = [("B", 8), ("W", 16), ("D", 32), ("L", 64), ("X", 1), ("", 1)];
        let (width, rest) = sized.iter().find_map(|(mark, width)| Some((*width, rest.strip_prefix(mark)?)))?;
        let Ok(numbers) = rest.split('.').map(str::parse).collect::<Result<Vec<u32>, _>>() else {
            let Some((name, key, declared)) = declaration else {
                return self.fail(address.span, "this address is incomplete");
            };
            return Some(self.in_global(key, name, declared, kind));
        };
        let scalar = if width == 1 { Scalar::Bool } else { Scalar::Integer(Integer::bit_string(width)) };
        let plain = Declared { ty: Type::Scalar(scalar), initial: Rc::new([scalar.zero()]) };
        let is_declared = declaration.is_some();
        let (name, declared) = declaration.map_or((address, plain), |(name, _, declared)| (name, declared));
        if declared.ty.scalar().is_none() {
            self.diagnostics.push(unsupported(address.span, "arrays and structures at a fixed address"));
            return None;
        }
        let key = format!("%{area} {width} {numbers:?}");
        match self.allocated.get(&key).map(|index| &self.project.globals[*index]) {
            Some(first) if !is_declared => {
                let declared = Declared { ty: first.ty.clone(), ..declared };
                return Some(self.in_global(key, name, declared, kind));
            }
            Some(first) if !first.ty.same(&declared.ty) => {
                let error = unsupported(address.span, "variables of two types at one address");
                self.diagnostics.push(error.label(first.name.span, "the other one"));
                return None;
            }
            Some(_) => {}
            None => self.claim(area, width, &numbers, address),
        }
        Some(self.in_global(key, name, declared, kind))
    }

    fn claim(&mut self, area: char, width: u32, numbers: &[u32], address: &Name) {
        let start = match *numbers {
            [byte] if width > 1 => Some(u64::from(byte) * 8),
            [byte, bit] if width == 1 => Some(u64::from(byte) * 8 + u64::from(bit)),
            _ => None,
        };
        let bits = start.map(|start| start..start + u64::from(width));
        // Vendors that count in words put `%IW0` and `%IW1` side by side, and no program means them to overlap.
        let overlaps = |other: &&Location| {
            let meet = |(own, other): (&Range<u64>, &Range<u64>)| own.start < other.end && other.start < own.end;
            other.area == area && other.width != width && bits.as_ref().zip(other.bits.as_ref()).is_some_and(meet)
        };
        if let Some(other) = self.locations.iter().find(overlaps) {
            let error: Diagnostic = unsupported(address.span, "addresses that overlap");
            self.diagnostics.push(error.label(other.address.span, "it overlaps this one"));
        }
        self.locations.push(Location { area, bits, width, address: address.clone() });
    }
}
