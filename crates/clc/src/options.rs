//! OpenCL's build options, and what they become for NVRTC and hipRTC.

use anyq_hal::Language;

use crate::fault::{Fault, Position, Result, fail};

/// Options that permit something, ask for something that always holds, or tune messages.
const WITHOUT_EFFECT: [&str; 14] = [
    "-cl-mad-enable",
    "-cl-no-signed-zeros",
    "-cl-unsafe-math-optimizations",
    "-cl-finite-math-only",
    "-cl-strict-aliasing",
    "-cl-uniform-work-group-size",
    "-cl-no-subgroup-ifp",
    "-cl-kernel-arg-info",
    "-cl-opt-disable",
    "-cl-nv-verbose",
    "-w",
    "-Werror",
    "-g",
    "",
];

#[derive(Debug, Default)]
pub struct BuildOptions {
    /// Each `-D` and `-U` as a directive, in order.
    pub directives: Vec<String>,
    /// Each `-I`.
    pub folders: Vec<String>,
    /// The value of `__OPENCL_C_VERSION__`.
    pub version: u32,
    pub single_precision_constants: bool,
    pub fast_math: bool,
    /// Set by `#pragma OPENCL FP_CONTRACT OFF`. Contraction is optional, so it covers the program.
    pub no_contraction: bool,
    flush_denormals: bool,
    exact_division: bool,
    max_registers: Option<u32>,
}

impl BuildOptions {
    pub fn parse(words: &[String]) -> Result<Self> {
        let mut options = Self { version: 120, ..Self::default() };
        let mut words = words.iter().map(|word| word.trim());
        while let Some(word) = words.next() {
            if let Some((flag @ ("-D" | "-U" | "-I"), joined)) = word.split_at_checked(2) {
                let Some(value) = Some(joined).filter(|v| !v.is_empty()).or_else(|| words.next())
                else {
                    fail!(Position::NONE, "the option {flag} needs a value")
                };
                let (name, body) = value.split_once('=').unwrap_or((value, "1"));
                match flag {
                    "-D" => options.directives.push(format!("define {name} {body}")),
                    "-U" => options.directives.push(format!("undef {value}")),
                    _ => options.folders.push(value.into()),
                }
                continue;
            }
            match word.split_once('=').unwrap_or((word, "")) {
                ("-cl-single-precision-constant", "") => options.single_precision_constants = true,
                ("-cl-fast-relaxed-math", "") => options.fast_math = true,
                ("-cl-denorms-are-zero", "") => options.flush_denormals = true,
                ("-cl-fp32-correctly-rounded-divide-sqrt", "") => options.exact_division = true,
                ("-cl-std", version) => {
                    options.version = match version.to_ascii_uppercase().as_str() {
                        "CL1.0" => 100,
                        "CL1.1" => 110,
                        "CL1.2" => 120,
                        "CL2.0" => 200,
                        "CL3.0" => 300,
                        _ => fail!(Position::NONE, "'{word}' is not one of CL1.0 to CL3.0"),
                    }
                }
                ("-cl-nv-maxrregcount", count) if count.parse::<u32>().is_ok() => {
                    options.max_registers = count.parse().ok();
                }
                _ if WITHOUT_EFFECT.contains(&word) => {}
                _ => {
                    let what = format!("'{word}' is not an OpenCL build option, and");
                    return Err(Fault::refused(Position::NONE, what));
                }
            }
        }
        Ok(options)
    }

    /// Skips the options that only a driver may know.
    pub fn parse_leniently(words: &[String]) -> Self {
        let (mut known, mut rest) = (Vec::new(), words);
        while let [word, ..] = rest {
            let count = if matches!(word.trim(), "-D" | "-U" | "-I") { 2 } else { 1 };
            let option;
            (option, rest) = rest.split_at(count.min(rest.len()));
            if Self::parse(option).is_ok() {
                known.extend_from_slice(option);
            }
        }
        Self::parse(&known).unwrap_or_default()
    }

    pub fn for_compiler(&self, target: Language) -> Vec<String> {
        // Warnings would be about generated text. Division and square root are as exact as OpenCL
        // demands, which is faster than IEEE's. OpenCL's vectors may alias anything. C++20
        // defines shifts of negative numbers, and has the designators that unions need.
        let flags = [
            (true, "-std=c++20", "-std=c++20"),
            (true, "-w", "-w"),
            (true, "", "-fno-strict-aliasing"),
            (self.fast_math, "--use_fast_math", "-ffast-math"),
            (!self.exact_division && !self.fast_math, "--prec-div=false", ""),
            (!self.exact_division && !self.fast_math, "--prec-sqrt=false", ""),
            (self.flush_denormals, "--ftz=true", "-fgpu-flush-denormals-to-zero"),
            (self.no_contraction, "--fmad=false", "-ffp-contract=off"),
        ];
        let cuda = target == Language::Cuda;
        (flags.into_iter())
            .map(|(wanted, nvrtc, hiprtc)| (wanted, if cuda { nvrtc } else { hiprtc }))
            .filter(|(wanted, flag)| *wanted && !flag.is_empty())
            .map(|(_, flag)| flag.to_owned())
            .chain(self.max_registers.filter(|_| cuda).map(|n| format!("--maxrregcount={n}")))
            .collect()
    }
}
