"""Uses much of what a process can have, and knows nothing of preemption.

It prints 1, 2, 3... to both streams and to a file, until the file "go" exists. Every number passes through
a thread, a child and shared memory, and waits for a timer, so the count stops if any of them is lost.
"""

import fcntl
import mmap
import os
import queue
import signal
import socket
import sys
import tempfile
import threading
import time


def echo(link: socket.socket, shared: mmap.mmap) -> None:
    while link.recv(1):
        shared[8:16] = shared[:8]
        link.send(b".")


def main() -> None:
    shared = mmap.mmap(-1, 16)
    ours, theirs = socket.socketpair()
    if os.fork() == 0:
        ours.close()
        echo(theirs, shared)
        os._exit(7)

    ticks = queue.SimpleQueue[None]()
    signal.signal(signal.SIGALRM, lambda *_: ticks.put(None))
    signal.setitimer(signal.ITIMER_REAL, 0.02, 0.02)
    numbers = queue.Queue[int](maxsize=1)

    def count() -> None:
        for number in range(1, sys.maxsize):
            numbers.put(number)

    threading.Thread(target=count, daemon=True).start()
    memory = os.urandom(20_000_000)
    with open("numbers", "w") as file, tempfile.TemporaryFile() as hidden:
        fcntl.flock(file, fcntl.LOCK_EX)
        hidden.write(memory)
        while not os.path.exists("go"):
            time.sleep(0.01)
            ticks.get()
            shared[:8] = numbers.get().to_bytes(8)
            ours.send(b".")
            ours.recv(1)
            for stream in (sys.stdout, sys.stderr, file):
                stream.write(f"{int.from_bytes(shared[8:16])}\n")
                stream.flush()
        signal.setitimer(signal.ITIMER_REAL, 0)
        hidden.seek(0)
        assert hidden.read() == memory
    ours.close()
    assert os.waitstatus_to_exitcode(os.wait()[1]) == 7


main()
