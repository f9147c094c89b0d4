//! Runs a [`Pipeline`] as one kernel, in which a group takes a few rows through every stage.

use super::compiled::{Compiled, Joined, PipelineKey};
use super::schedule::{Schedule, Sizes, Variant};
use super::slots::SlotUse;
use super::source;
use crate::target::floor_power;
use crate::writer::Writer;
use crate::{Executor, KernelGenerator};
use anyq_hal::{NdRange, Result};
use anyq_ir::{DType, Pipeline, Stage};
use smallvec::SmallVec;

/// About the points that a group takes in its largest stage. Those of all the groups that run at
/// once should fit the device's cache.
const POINTS: usize = 4096;

impl KernelGenerator {
    /// The most points in a row of a pipeline: as many as one group reduces. A CPU's driver takes
    /// none, since it runs groups with barriers slowly.
    pub fn longest_row(&self) -> usize {
        if self.target.cpu { 0 } else { 32 * self.target.group() }
    }

    /// Runs every stage of `pipeline`, which has no temporaries.
    pub fn pipeline(&mut self, device: &mut dyn Executor, pipeline: &Pipeline) -> Result<()> {
        let key: PipelineKey = pipeline.stages.iter().map(|stage| self.identify(stage)).collect();
        let Some(known) = self.pipelines.get(&key) else {
            let joined = self.join(device, pipeline, &key)?;
            self.pipelines.insert(key, joined);
            return self.pipeline(device, pipeline);
        };
        let Some(joined) = known else {
            let run = |Stage { program, launch, .. }: &Stage| self.run(device, program, launch);
            return pipeline.stages.iter().try_for_each(run);
        };

        let stages = || pipeline.stages.iter().zip(&key).zip(&joined.stages);
        let sizes = stages().map(|((Stage { program, launch, .. }, (_, variant)), (unroll, _))| {
            Sizes::new(&self.target, program, &[], launch, variant.schedule, *unroll).0
        });
        let sizes: Vec<_> = sizes.collect();
        let rows = rows_of_a_group(pipeline.rows, &sizes);
        let (mut pointers, mut values) = (Vec::new(), SmallVec::<[usize; 128]>::new());
        for (((stage, (_, variant)), (_, words)), sizes) in stages().zip(sizes) {
            let Stage { program, launch, .. } = stage;
            let sizes = Sizes { share: sizes.results / pipeline.rows * rows, ..sizes };
            values.extend(words.iter().map(|word| word.value(launch, &sizes, variant.wide)));
            let operands = self.programs[program].operands.iter().zip(&launch.bindings);
            let passed = operands.filter(|(operand, _)| operand.is_pointer());
            pointers.extend(passed.map(|(_, binding)| binding.address));
            if let Some(reduction) = program.reduction {
                let output = launch.bindings[usize::from(reduction.slot)].address;
                match reduction.reducer.is_index() {
                    true => pointers.extend([0, output, 0]),
                    false => pointers.push(output),
                }
            }
        }
        let range = NdRange::groups(pipeline.rows.div_ceil(rows), self.target.group());
        crate::launch(device, joined.id, range, &pointers, &values)
    }

    fn identify(&mut self, Stage { program, launch, .. }: &Stage) -> (usize, Variant) {
        if !self.programs.contains_key(program) {
            let compiled = Compiled::new(self.programs.len(), program, launch.bindings.len());
            self.programs.insert(program.clone(), compiled);
        }
        let Compiled { number, operands, .. } = &self.programs[program];
        let schedule = if program.reduction.is_some() { Schedule::Tree } else { Schedule::Flat };
        (*number, Variant::new(&self.target, program, operands, launch, Some(schedule)))
    }

    /// Builds the kernel, unless it would have too many arguments.
    fn join(
        &self,
        device: &mut dyn Executor,
        pipeline: &Pipeline,
        key: &PipelineKey,
    ) -> Result<Option<Joined>> {
        let mut writer = Writer::new(&self.target);
        let (mut parameters, mut stages) = (Vec::new(), Vec::new());
        let (mut fields, mut calls) = (String::new(), Vec::new());
        for (at, (Stage { program, .. }, (_, variant))) in
            pipeline.stages.iter().zip(key).enumerate()
        {
            let operands: &[SlotUse] = &self.programs[program].operands;
            let (pointers, unroll, words) =
                source::stage(&mut writer, at, program, operands, variant);
            let names = pointers.iter().map(|(_, name)| format!("{name}_{at}, "));
            calls.push(format!("    stage{at}({}p.stage{at}, smem);\n", names.collect::<String>()));
            parameters.extend(pointers.iter().map(|(kind, name)| format!("{kind}{name}_{at}, ")));
            fields += &format!("Words{at} stage{at}; ");
            stages.push((unroll, words));
        }
        let words = stages.iter().map(|(_, words)| words.len()).sum::<usize>();
        if 8 * (parameters.len() + words) > self.target.argument_bytes {
            return Ok(None);
        }
        let (parameters, calls) = (parameters.concat(), calls.join("    GLOBAL_BARRIER;\n"));
        let text = format!(
            "typedef struct {{ {fields}}} Words;\n\n\
             KERNEL(G) void fused_rows({parameters}Words p) {{\n    SHARED u64 smem[3 * G];\n{calls}}}"
        );
        writer.append(&text, DType::U64);
        let id = device.build(&self.target, &writer.finish(), &["fused_rows"])?;
        Ok(Some(Joined { id, stages }))
    }
}

/// Enough of the `rows` for about [`POINTS`], and for every item to have a lane in the largest stages.
fn rows_of_a_group(rows: usize, stages: &[Sizes]) -> usize {
    let points = |sizes: &Sizes| sizes.results / rows * sizes.count;
    let most = stages.iter().map(points).max().unwrap_or(1);
    let largest = stages.iter().filter(|sizes| points(sizes) == most);
    let filling = largest.map(|sizes| sizes.across.div_ceil(sizes.results / rows));
    filling.fold(floor_power(POINTS / most), usize::max)
}
