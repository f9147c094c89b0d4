//! The `anyq` command. The cargo binary and the Python package's script both call [`run`].

mod bench;
mod devices;
mod doctor;
mod output;
mod selftest;
mod table;

use clap::{Arg, ArgAction, ArgMatches, Command};
use output::CommandResult;
use std::ffi::OsString;
use std::io::{self, Write};

/// Runs the command and returns its exit code: 0, 1 for a failure, or 2 for wrong usage. The first
/// of `args` is the program's name.
pub fn run(args: impl IntoIterator<Item = impl Into<OsString> + Clone>) -> u8 {
    let matches = match command().try_get_matches_from(args) {
        Ok(matches) => matches,
        Err(usage) => {
            _ = usage.print();
            return usage.exit_code() as u8;
        }
    };
    let out = &mut io::stdout();
    match dispatch(&matches, out).and_then(|()| Ok(out.flush()?)) {
        Ok(()) => 0,
        // The reader has all that it wants, as with `anyq ls | head -1`.
        Err(error) if error.downcast_ref().is_some_and(is_closed_pipe) => 0,
        Err(error) => {
            _ = writeln!(io::stderr(), "anyq: {error}");
            1
        }
    }
}

fn is_closed_pipe(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::BrokenPipe
}

fn command() -> Command {
    let filter = |help| Arg::new("filter").value_name("FILTER").help(help);
    let json = || Arg::new("json").long("json").action(ArgAction::SetTrue).help("Print JSON");
    Command::new("anyq")
        .bin_name("anyq")
        .version(env!("CARGO_PKG_VERSION"))
        .about("Finds, checks and measures the compute devices of this machine")
        .after_help(
            "A FILTER names a back end, a type or an index: cuda, gpu, opencl:cpu:0, gpu,cpu",
        )
        .subcommand_required(true)
        .arg_required_else_help(true)
        .subcommands([
            Command::new("ls")
                .about("List the devices, each with the filter string that selects it")
                .args([filter("List only these devices"), json()]),
            Command::new("info")
                .about("Show every property of one device")
                .args([filter("The device [default: the one that programs get]"), json()]),
            Command::new("doctor")
                .about("Tell what each back end found, and what to install for more"),
            Command::new("selftest")
                .about("Run real work on each device, and print a report for a bug report")
                .arg(filter("Test only these devices")),
            Command::new("bench")
                .about("Measure each device's bandwidth, arithmetic, transfers and launch latency")
                .args([filter("Measure only these devices"), json()]),
        ])
}

fn dispatch(matches: &ArgMatches, out: &mut dyn Write) -> CommandResult {
    let Some((name, options)) = matches.subcommand() else { return Ok(()) };
    let filter = || options.get_one::<String>("filter").map(String::as_str);
    match name {
        "ls" => devices::list(out, filter(), options.get_flag("json")),
        "info" => devices::describe(out, filter(), options.get_flag("json")),
        "bench" => bench::report(out, filter(), options.get_flag("json")),
        "selftest" => selftest::report(out, filter()),
        _ => doctor::report(out),
    }
}
