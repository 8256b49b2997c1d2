//! Finds a Python, and starts a strategy file in it with nothing installed.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use anyhow::Context;

/// Reads the two modules below from the first line of its input, so that nothing is written to disk.
const BOOTSTRAP: &str = "import sys,json;s=json.loads(sys.stdin.buffer.readline());\
m=sys.modules['trustmarket']=sys.modules['trustmarket.strategy']=type(sys)('trustmarket');m.__path__=[];\
exec(compile(s[0],'<trustmarket>','exec'),m.__dict__);exec(compile(s[1],'<trustmarket>','exec'),{'__name__':'__main__'})";

pub const MODULES: [&str; 2] =
    [include_str!("../../python/trustmarket/strategy.py"), include_str!("../../python/trustmarket/_host.py")];

/// The first Python 3.10 or later: `TRUSTMARKET_PYTHON`, the one that we were installed with, or one on the path.
pub fn interpreter() -> anyhow::Result<&'static Path> {
    static FOUND: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
        let beside_us = env::current_exe().ok().map(|exe| exe.with_file_name("python").into_os_string());
        let usual = beside_us.into_iter().chain(["python3", "python", "py"].map(OsString::from));
        env::var_os("TRUSTMARKET_PYTHON")
            .map_or_else(|| usual.collect(), |chosen| vec![chosen])
            .iter()
            .find_map(real_path)
    });
    FOUND.as_deref().context("found no Python 3.10 or later; install one, or set TRUSTMARKET_PYTHON to its path")
}

/// Launchers and shims are slow to start, so the interpreter is asked once where it really is.
fn real_path(candidate: &OsString) -> Option<PathBuf> {
    let probe = "import sys;sys.exit(1) if sys.version_info<(3,10) else print(sys.executable)";
    let output = Command::new(candidate).args(["-X", "utf8", "-c", probe]).stdin(Stdio::null()).output().ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().into())
}

/// The command that hosts the strategy in `file`. Its first line of input must be [`MODULES`], as JSON.
pub fn host(file: &Path) -> anyhow::Result<Command> {
    let mut command = Command::new(interpreter()?);
    // The working folder comes off the path first: a student's own `json.py` or `random.py` must not break the host.
    command.args(["-B", "-c", &format!("import sys;sys.path[:]=filter(None,sys.path);{BOOTSTRAP}")]).arg(file);
    command.env("PYTHONUTF8", "1").env("PYTHONHASHSEED", "0").env("PYTHONIOENCODING", "utf-8");
    Ok(command)
}
