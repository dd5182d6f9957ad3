"""Stands in for `docker compose exec … knp COMMAND`: it relays input, and no kill gets through."""

import os
import subprocess
import sys
import threading


def relay(process):
    while data := os.read(0, 1 << 16):
        process.stdin.write(data)
    process.stdin.close()


if __name__ == "__main__":
    command = sys.argv[sys.argv.index("knp") + 1 :]
    process = subprocess.Popen(command, stdin=subprocess.PIPE, bufsize=0, start_new_session=True)
    threading.Thread(target=relay, args=[process], daemon=True).start()
    sys.exit(process.wait())
