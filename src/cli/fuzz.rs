//! `steelyard fuzz`.

use std::num::{NonZeroU64, NonZeroUsize};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use crate::SetupError;
use crate::config::{Config, Settings};
use crate::fuzz::{Desk, Job, emit_specs};
use crate::signature::Catalog;
use crate::yard::Runtime;

#[derive(clap::Args)]
pub(super) struct Fuzz {
    #[command(flatten)]
    settings: Settings,

    /// What every random choice follows from [default: a new one, which the report names]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,

    /// Calls for each method [default: 1,000 to 20,000; fewer for a slow method]
    #[arg(long, value_name = "N")]
    cases: Option<NonZeroU64>,

    /// Share this much time among the methods
    #[arg(long, value_name = "SECONDS")]
    time: Option<f64>,

    /// Methods to fuzz at once [default: one for each core]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,

    /// Take only the Ith of N parts of the methods
    #[arg(long, value_name = "I/N")]
    shard: Option<String>,

    /// Show notes as findings
    #[arg(long)]
    strict: bool,

    /// Write the findings as RSpec examples that need no Steelyard
    #[arg(long, value_name = "DIR")]
    emit_spec: Option<PathBuf>,

    /// Ruby file with factories and configuration [default: .steelyard.rb]
    #[arg(long, value_name = "FILE")]
    setup: Option<PathBuf>,

    /// Let random calls reach files, programs and the network
    #[arg(long)]
    no_sandbox: bool,

    /// Such as Foo, Foo#bar or Foo.bar [default: every typed public method]
    #[arg(value_name = "TARGET")]
    targets: Vec<String>,
}

impl Fuzz {
    pub fn execute(self, runtime: &Runtime) -> Result<u8, SetupError> {
        let Self { settings, seed, cases, time, jobs, shard, strict, emit_spec, setup, no_sandbox, targets } =
            self;
        let strict = strict.then_some(true);
        let config =
            Config::load(Settings { seed, cases, time, jobs, shard, strict, emit_spec, setup, ..settings })?;
        let job = Job { config, targets, file: None, is_confined: !no_sandbox, is_from_ruby: false };
        let desk = Desk::new(&job)?;
        let catalog = Catalog::load_typed(job.config, runtime.clone())?;

        let mut ruby = Command::new(&runtime.ruby);
        ruby.arg("-I").arg(&runtime.glue).arg("-r").arg(runtime.glue.join("steelyard.rb"));
        ruby.args(["-e", "Steelyard::Native.fuzz_job(ARGV.shift)", "--"]).arg(desk.path());
        // What the project prints as it loads must not get into the report.
        ruby.stdin(Stdio::null()).stdout(std::io::stderr());
        let ended =
            ruby.spawn().and_then(super::child::wait).map_err(SetupError::on("run", &runtime.ruby))?;
        let report = desk.report(ended, &catalog)?;
        let emitted = emit_specs(&report, &catalog);
        let status = report.publish(&catalog.config, std::io::stdout());
        emitted.map(|()| status)
    }
}
