use super::Finding;

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: Args) -> anyhow::Result<Finding> {
    anyhow::bail!("`serve` is not built yet")
}
