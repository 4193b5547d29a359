"""Container engines with a private root. They run as an ordinary user, and end with the test."""

import os
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from cleanfw.testing import Home

NOBODY = 65534
AS_NOBODY = ("setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups")
_DAEMON = """
mount -t tmpfs run /run && mount -t tmpfs data data &&
exec dockerd --host "unix://$PWD/docker.sock" --group 0 \
  --data-root "$PWD/data" --exec-root /run/exec --pidfile /run/pid --config-file daemon.json \
  --storage-driver vfs --bridge none --iptables=false
"""


@contextmanager
def nobodys_folder():
    """pytest's own temporary folder is closed to other users."""
    with tempfile.TemporaryDirectory() as folder:
        os.chown(folder, NOBODY, NOBODY)
        yield Path(folder).resolve()


@contextmanager
def docker_daemon(home: Home):
    """Start a daemon without a network, and point `home` at it. Yields its socket."""
    with nobodys_folder() as folder:
        (folder / "daemon.json").write_text(f'{{"deprecated-key-path": "{folder}/key.json"}}')
        (folder / "data").mkdir()
        apart = ("unshare", "-rmn", "--pid", "--fork", "--kill-child", "--mount-proc")
        home.environ["DOCKER_HOST"] = f"unix://{folder}/docker.sock"
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        env = {"PATH": home.environ["PATH"], "HOME": str(folder)}
        with subprocess.Popen(
            [*AS_NOBODY, *apart, "sh", "-c", _DAEMON], cwd=folder, env=env, **quiet
        ) as daemon:
            try:
                while subprocess.run(("docker", "version"), env=home.environ, **quiet).returncode:
                    assert daemon.poll() is None, "dockerd did not start"
                    time.sleep(0.3)
                yield folder / "docker.sock"
            finally:
                daemon.kill()


@contextmanager
def podman_home():
    """A home whose `podman` runs as its owner, who is not root."""
    with nobodys_folder() as folder:
        home = Home(folder / "home")
        engine = '[engine]\ncgroup_manager = "cgroupfs"\nevents_logger = "none"\n'
        engine += f'conmon_path = ["{shutil.which("conmon")}"]\nruntime = "{shutil.which("runc")}"\n'
        home.write(".config/containers/containers.conf", f'{engine}[network]\nnetwork_backend = "cni"\n')
        roots = f'runroot = "{folder}/run/store"\ngraphroot = "{home / ".local/share/containers/storage"}"\n'
        home.write(".config/containers/storage.conf", f'[storage]\ndriver = "vfs"\n{roots}')
        home.write(".config/containers/policy.json", '{"default": [{"type": "insecureAcceptAnything"}]}')
        run = f"exec {' '.join(AS_NOBODY)}"
        home.write(folder / "bin/podman", f'#!/bin/sh\n{run} {shutil.which("podman")} "$@"\n').chmod(0o755)
        (folder / "run").mkdir()
        home.environ |= {"PATH": f"{folder}/bin:{home.environ['PATH']}", "XDG_RUNTIME_DIR": f"{folder}/run"}
        home.run("chown", "-R", f"{NOBODY}:{NOBODY}", folder)
        try:
            yield home
        finally:
            # Rootless Podman leaves a process behind, to hold its namespace.
            for file in folder.glob("run/**/pause.pid"):
                os.kill(int(file.read_text()), signal.SIGKILL)
