"""Runs programs on the machine that hosts the guest."""
import os
import subprocess


def run(*command, **options):
    """Returns the command's output, or raises an error that quotes it."""
    words = [str(word) for word in command]
    environment = {**os.environ, "LC_ALL": "C"}
    done = subprocess.run(words, capture_output=True, text=True, env=environment, **options)
    if done.returncode != 0:
        output = done.stdout + done.stderr
        raise RuntimeError(f"{' '.join(words)} exited with {done.returncode}:\n{output}")
    return done.stdout
