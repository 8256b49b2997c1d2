"""`python -m trustmarket`, for when pip's scripts folder is not on the path."""

import subprocess
import sys

from trustmarket.commands import binary, environment

try:
    sys.exit(subprocess.run([binary(), *sys.argv[1:]], env=environment()).returncode)
except KeyboardInterrupt:
    sys.exit(130)
