"""The built wheel, installed in a clean environment away from the checkout."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
# pip's own settings may be kept under the real home, which the other tests hide.
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith(("KUBE", "PYTHON"))}


def test_the_wheel_has_all_that_the_program_needs(tmp_path):
    def run(*command, check=True):
        environment = ENVIRONMENT | {"KUBECONFIG": os.devnull}
        return subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=check
        )

    run(sys.executable, "-m", "venv", "clean")
    scripts = tmp_path / "clean/bin"
    run(scripts / "pip", "wheel", "--quiet", "--no-deps", ROOT)
    run(scripts / "pip", "install", "--quiet", "--no-compile", *tmp_path.glob("kschedctl-*.whl"))

    demo = run(scripts / "kschedctl", "explain", "--demo", "-A", check=False)
    assert (demo.returncode, demo.stderr) == (1, "")
    assert "pending pods" in demo.stdout
    assert "__complete" in run(scripts / "kschedctl", "completion", "zsh").stdout
    assert run(scripts / "kubectl_complete-ksched", "expl").stdout == "explain\n:4\n"
    assert "kubectl ksched" in run(scripts / "kubectl-ksched", "-h").stdout
