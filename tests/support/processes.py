"""The state of a process that a test did not start itself."""

import psutil


def has_ended(pid):
    """A zombie counts as ended: in a container, nothing may collect an orphan."""
    found = [each for each in psutil.process_iter() if each.pid == pid]
    _, alive = psutil.wait_procs(found, timeout=0.5)
    return all(each.status() == psutil.STATUS_ZOMBIE for each in alive)
