//! The variables that a folder's commands get: a short list of ours, and none of the user's secrets.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, iter};

use super::copy::WorkingCopy;
use super::loopback_proxy::LoopbackProxy;
use crate::remote::model::Relayed;
use crate::remote::{ahead_of, is_secret};

pub const SEED: &str = "TRUSTMARKET_SEED";

/// What programs need in order to start at all.
const PASSED_ON: [&str; 14] = [
    "COMSPEC",
    "CONDA_PREFIX",
    "LANG",
    "LC_ALL",
    "LC_CTYPE",
    "LD_LIBRARY_PATH",
    "PATHEXT",
    "SYSTEMDRIVE",
    "SYSTEMROOT",
    "TRUSTMARKET_PYTHON",
    "TRUSTMARKET_TIMEOUT",
    "TZ",
    "VIRTUAL_ENV",
    "WINDIR",
];
const HOMES: [&str; 4] = ["HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA"];
const PROXIES: [&str; 6] = ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "http_proxy", "https_proxy", "all_proxy"];

/// Python runs this at start-up. A buyer that explores with `random` then makes the same choices in a replay.
const SITE_CUSTOMIZE: &str = "import os, random\nrandom.seed(os.environ.get('TRUSTMARKET_SEED'))\n";

/// Whether a command's own `NAME=value` would carry a secret or undo [`confine`].
pub fn is_guarded(name: &str) -> bool {
    let name = name.to_uppercase();
    ["HARNESS_CMD", "MARKET_URL", "MARKET_DIR", "PATH"].iter().chain(&HOMES).any(|ours| *ours == name)
        || name.ends_with("_PROXY")
        || name.starts_with("TRUSTMARKET_MODEL")
        || is_secret(&name)
}

/// Makes the places that [`confine`] points to.
pub fn make_folders(copy: &WorkingCopy) -> anyhow::Result<()> {
    ["home", "tmp", "site", "no-certificates"].iter().try_for_each(|name| fs::create_dir(copy.beside(name)))?;
    Ok(fs::write(copy.beside("site").join("sitecustomize.py"), SITE_CUSTOMIZE)?)
}

/// For asking an interpreter where it is. A version manager's shim needs the real home and its own variables. An
/// interpreter that the student's folder brings is the student's code, and gets neither.
pub fn confine_probe(command: &mut Command, copy: &WorkingCopy, is_the_folders: bool) {
    let is_a_managers = |name: &str| {
        HOMES.contains(&name)
            || ["PYENV", "ASDF", "MISE", "XDG", "PYTHONUSERBASE"].iter().any(|start| name.starts_with(start))
    };
    let is_needed =
        |name: &str| name == "PATH" || PASSED_ON.contains(&name) || (!is_the_folders && is_a_managers(name));
    command.env_clear().envs(HOMES.map(|name| (name, copy.beside("home"))));
    command.envs(env::vars_os().filter(|(name, _)| is_needed(&name.to_string_lossy().to_uppercase())));
}

/// `user_base` is where `pip install --user` puts packages for this `python`.
pub fn confine(
    command: &mut Command,
    copy: &WorkingCopy,
    (proxy, model): (&LoopbackProxy, &Relayed),
    python: Option<&Path>,
    user_base: Option<&Path>,
) {
    let beside_python = python.and_then(|path| path.parent()).map(PathBuf::from);
    // A folder made by `new --agent` runs this program by name.
    let beside_us = env::current_exe().ok().and_then(|exe| exe.parent().map(PathBuf::from));
    command.current_dir(copy.folder()).env_clear();
    command.envs(PASSED_ON.iter().filter_map(|name| Some((name, env::var_os(name)?))));
    model.lead_here(command, beside_python.into_iter().chain(beside_us));
    command.envs(HOMES.map(|name| (name, copy.beside("home"))));
    command.envs(["TMPDIR", "TEMP", "TMP"].map(|name| (name, copy.beside("tmp"))));

    command.env("MARKET_URL", proxy.url()).env("MARKET_DIR", copy.market_dir());
    command.envs(PROXIES.map(|name| (name, proxy.url()))).env("NODE_USE_ENV_PROXY", "1");
    command.envs(["NO_PROXY", "no_proxy"].map(|name| (name, "127.0.0.1,localhost,::1")));
    // No site can be reached, and `httpx` would load every certificate again for each proxy, on every order.
    command.env("SSL_CERT_DIR", copy.beside("no-certificates"));

    command.envs([("PYTHONUTF8", "1"), ("PYTHONUNBUFFERED", "1"), ("PYTHONHASHSEED", "0")]);
    command.env("PYTHONPATH", ahead_of("PYTHONPATH", iter::once(copy.beside("site"))));
    // The scratch home would otherwise hide what `pip install --user` put in the real one.
    command.envs(user_base.map(|base| ("PYTHONUSERBASE", base)));
}
