//! `__attribute__((...))`.

use super::{Parser, keywords};
use crate::fault::{Fault, Result, fail};
use crate::lex::TokenKind;

/// Attributes that change no result. The last are those of FPGA and AMD compilers.
const HINTS: &str = "cold const convergent deprecated fallthrough flatten hot may_alias \
    noduplicate nonnull noreturn nosvm nothrow pure unused used visibility warn_unused_result \
    max_global_work_dim max_work_group_size num_compute_units num_simd_work_items \
    xcl_array_partition xcl_dataflow xcl_pipeline_loop xcl_pipeline_workitems \
    amdgpu_flat_work_group_size amdgpu_num_sgpr amdgpu_num_vgpr amdgpu_waves_per_eu";

#[derive(Clone, Copy, Default)]
pub struct Attributes {
    /// An alignment, or 0.
    pub aligned: usize,
    pub packed: bool,
    /// A demand to inline, or not to.
    pub inline: Option<bool>,
    pub overloadable: bool,
    pub required_local: Option<[usize; 3]>,
    /// How many times to unroll a loop; 0 for wholly.
    pub unroll: Option<usize>,
}

impl Parser<'_> {
    /// Reads any number of `__attribute__((...))` into `found`.
    pub(super) fn attributes(&mut self, found: &mut Attributes) -> Result<()> {
        while keywords::is_attribute(&self.peek().text) {
            self.next();
            self.expect("(")?;
            self.expect("(")?;
            self.nested(|this| this.list(")", |this| this.attribute(found)))?;
            self.expect(")")?;
        }
        Ok(())
    }

    fn attribute(&mut self, found: &mut Attributes) -> Result<()> {
        if self.peek().kind != TokenKind::Name {
            return Err(self.expected("the name of an attribute"));
        }
        let name = self.next();
        let bare = name.text.trim_matches('_');
        if HINTS.split(' ').any(|hint| hint == bare) {
            return self.skip_arguments();
        }
        let mut numbers = Vec::new();
        if self.eat("(") {
            numbers = self.list(")", |this| match bare {
                "vec_type_hint" => this.type_name().map(|_| 0),
                "aligned"
                | "reqd_work_group_size"
                | "work_group_size_hint"
                | "opencl_unroll_hint" => this.count("the argument of an attribute"),
                _ => Err(Fault::refused(name.at, format!("the attribute {name}"))),
            })?;
        }
        match (bare, &numbers[..]) {
            ("aligned", []) => found.aligned = found.aligned.max(16),
            ("aligned", &[n]) if n.is_power_of_two() => found.aligned = found.aligned.max(n),
            ("packed", []) => found.packed = true,
            ("always_inline", []) => found.inline = Some(true),
            ("noinline", []) => found.inline = Some(false),
            ("overloadable", []) => found.overloadable = true,
            ("reqd_work_group_size", &[x, y, z]) if !numbers.contains(&0) => {
                found.required_local = Some([x, y, z]);
            }
            ("opencl_unroll_hint", [] | [_]) => found.unroll = Some(numbers.pop().unwrap_or(0)),
            ("vec_type_hint", [_]) | ("work_group_size_hint", [_, _, _]) => {}
            (_, []) => return Err(Fault::refused(name.at, format!("the attribute {name}"))),
            _ => fail!(name.at, "the attribute {name} cannot take these arguments"),
        }
        Ok(())
    }

    fn skip_arguments(&mut self) -> Result<()> {
        let mut depth = usize::from(self.eat("("));
        while depth > 0 {
            if self.peek().kind == TokenKind::End {
                return self.expect(")");
            }
            let text = &*self.next().text;
            depth = depth + usize::from(text == "(") - usize::from(text == ")");
        }
        Ok(())
    }
}
