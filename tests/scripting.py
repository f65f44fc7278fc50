"""Runs tests/programs/regions/script.c, which makes the calls that a test lists, and
other scripts."""
import os
from pathlib import Path

from support import execute, require, start


def write_script(lines):
    path = Path("script.txt")
    path.write_text("\n".join(lines.split("; ") if isinstance(lines, str) else lines) + "\n")
    return path


def play(program, lines, *prefix, env=None, **options):
    with write_script(lines).open() as script:
        return execute(*prefix, program, stdin=script,
                       env={"PERIGEE_OUTPUT": "run", **(env or {})}, **options)


def start_playing(program, lines, env=None):
    """Returns once the script has printed a line."""
    with write_script(lines).open() as script:
        process = start(program, stdin=script, env={"PERIGEE_OUTPUT": "run", **(env or {})})
    assert process.stdout.readline()
    return process


def escaped(name):
    return "".join(f"%{byte:02x}" for byte in (name if isinstance(name, bytes) else name.encode()))


def on_own_file_system(kind, options, script):
    """Runs a shell script in a mount namespace, with a new file system at ./disk."""
    Path("disk").mkdir()
    unshare = ["unshare", "--mount"] + ([] if os.getuid() == 0 else ["--map-root-user"])
    require(execute(*unshare, "true", status=None).returncode == 0, "mount namespaces")
    return [*unshare, "sh", "-c", f"mount -t {kind} -o {options} none disk && {script}"]
