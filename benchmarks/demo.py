"""`make run`, from the start of the server to its table"""

import subprocess
import sys
import time

from benchmarks.options import Options
from benchmarks.processes import ENVIRONMENT, OVERACT, scratch


def run(options: Options) -> None:
    with scratch() as folder:
        command = [*OVERACT, "serve", "--demo", "--port", "0", "--db", str(folder / "demo.db")]
        start, printed = time.perf_counter(), ""
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, env=ENVIRONMENT
        ) as server:
            try:
                for line in server.stdout or ():
                    printed += line
                    if line.startswith("Now try your own agent"):  # It follows the table.
                        return print(f"{time.perf_counter() - start:.1f} seconds")
                    if line.startswith("The demo stopped"):
                        break
            finally:
                server.terminate()
    sys.exit(f"The demo printed no table.\n{printed}")
