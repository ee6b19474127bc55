"""Runs programs on the machine that hosts the guest."""
import os
import subprocess


def run(*command, **options):
    """Returns the command's output, or raises an error that quotes it."""
    words = [str(word) for word in command]
    done = subprocess.run(words, capture_output=True, text=True, env={**os.environ, "LC_ALL": "C"}, **options)
    if done.returncode != 0:
        raise RuntimeError(f"{' '.join(words)} exited with {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout
