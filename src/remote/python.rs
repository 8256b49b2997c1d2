//! Finds a Python, and starts a strategy file in it with nothing installed.

use std::env;
use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use anyhow::Context;

use crate::lang::msg;
use crate::plugin::python::MODULES;

/// Turns [`MODULES`], as JSON, into bytecode, as hex.
const COMPILER: &str = "import json,marshal,sys;sources=json.load(sys.stdin.buffer);\
print(marshal.dumps({name:compile(text,'<trustmarket>','exec') for name,text in sources}).hex())";

/// Reads that bytecode from the first line of its input, so that nothing is written to disk. The working folder
/// comes off the path first: a student's own `random.py` must not break the host.
const BOOTSTRAP: &str = "import marshal,sys;sys.path[:]=filter(None,sys.path);\
modules=marshal.loads(bytes.fromhex(sys.stdin.buffer.readline()[1:-2].decode()));\
exec(modules['_boot']);install(modules);sys.modules['trustmarket._host'].main()";

/// The first Python 3.10 or later: `TRUSTMARKET_PYTHON`, the one that we were installed with, or one on the path.
pub fn interpreter() -> anyhow::Result<&'static Path> {
    static FOUND: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
        let ours = env::current_exe().unwrap_or_default();
        // Outside a virtual environment, Windows keeps programs in `Scripts`, below the interpreter.
        let installed_with =
            ["python", "python3", "../python.exe"].map(|name| ours.with_file_name(name).into_os_string());
        let usual = installed_with.into_iter().chain(["python3", "python", "py"].map(OsString::from));
        env::var_os("TRUSTMARKET_PYTHON")
            .map_or_else(|| usual.collect(), |chosen| vec![chosen])
            .iter()
            .find_map(real_path)
    });
    FOUND.as_deref().with_context(|| {
        msg!(
            "found no Python 3.10 or later; install one, or set TRUSTMARKET_PYTHON to its path",
            "Python 3.10 이상을 찾지 못했습니다. 설치하거나 TRUSTMARKET_PYTHON에 경로를 적으세요"
        )
    })
}

/// Launchers and shims are slow to start, so the interpreter is asked once where it really is.
fn real_path(candidate: &OsString) -> Option<PathBuf> {
    let probe = "import sys;sys.exit(1) if sys.version_info<(3,10) else print(sys.executable)";
    let output = Command::new(candidate).args(["-X", "utf8", "-c", probe]).stdin(Stdio::null()).output().ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().into())
}

/// The host's bytecode. A batch starts hundreds of hosts, so it is compiled once for them all.
pub fn compiled_host() -> anyhow::Result<&'static str> {
    static COMPILED: LazyLock<Option<String>> = LazyLock::new(|| {
        let mut command = Command::new(interpreter().ok()?);
        command.args(["-I", "-S", "-B", "-c", COMPILER]).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut compiler = command.spawn().ok()?;
        let sent = compiler.stdin.take()?.write_all(&serde_json::to_vec(&MODULES).ok()?);
        let output = compiler.wait_with_output().ok()?;
        (sent.is_ok() && output.status.success()).then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
    });
    let python = interpreter()?.display();
    COMPILED
        .as_deref()
        .with_context(|| msg!("this Python does not work: {python}", "이 Python이 동작하지 않습니다: {python}"))
}

/// The command that hosts the strategy in `file`. Its first line of input must be [`compiled_host`], as a JSON string.
pub fn host(file: &Path) -> anyhow::Result<Command> {
    let mut command = Command::new(interpreter()?);
    command.args(["-B", "-c", BOOTSTRAP]).arg(file);
    command.env("PYTHONUTF8", "1").env("PYTHONHASHSEED", "0").env("PYTHONIOENCODING", "utf-8");
    Ok(command)
}
