//! `lanepack completions`.

use clap::{Args, CommandFactory};
use clap_complete::Shell;

use super::{Outcome, Verdict, files};

const EXAMPLES: &str = "\
Examples:
  source <(lanepack completions bash)
  lanepack completions fish > ~/.config/fish/completions/lanepack.fish";

/// Print a script that completes this command in a shell
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    shell: Shell,
}

pub fn run(arguments: Arguments) -> Outcome {
    // The generator would offer the hidden subcommands, which only lanepack itself starts.
    let whole = super::Arguments::command();
    let mut visible = clap::Command::new("lanepack")
        .version(super::VERSION.as_str())
        .subcommands(whole.get_subcommands().filter(|command| !command.is_hide_set()).cloned());
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut visible, "lanepack", &mut script);
    files::print(script)?;
    Ok(Verdict::Success)
}
