"""What a folder on a file server needs, and one on the host's own disk does not."""

from __future__ import annotations

import contextlib
import errno
import os
import re
import shutil
from pathlib import Path

from .._base.sysroot import Sysroot

# Our folders below a store in which another host adds or removes entries. Each comes after its parent.
_CHANGED_BY_OTHERS = (
    *("cache", "gpulab-cache", "tools", "tools/*", "wheels", "wheels/*", "history", "history/*"),
    *("generations", "generations/*", "generations/*/*", "generations/*/*/.gpulab"),
)
_MOUNT = re.compile(r"^[^ \n]* ([^ ]+) ([^ ]+) ([^ ]+) ", re.MULTILINE)  # Its folder, its type and its options.
_REMOTE = re.compile(r"nfs4?|cifs|smb3|lustre|gpfs|beegfs|wekafs|panfs|afs|ceph|fuse\.(ceph.*|glusterfs|sshfs)")
_LOCAL_LOCKS = ("nolock", "local_lock=all", "local_lock=flock")  # From nfs(5).
_EXPORTS = "/var/lib/nfs/etab"  # From exportfs(8). Each line starts with a folder and a tab.


def visit(folder: Path) -> None:
    """Open a folder. Unlike a look at its attributes, that mounts an automount, and makes NFS ask the server."""
    with contextlib.suppress(OSError):
        os.close(os.open(folder, os.O_RDONLY | os.O_DIRECTORY))


def catch_up(store: Path) -> None:
    """See what other hosts have done in a store. NFS remembers for a minute or more that a file was not there."""
    visit(store)
    for pattern in _CHANGED_BY_OTHERS:
        for folder in store.glob(pattern):
            visit(folder)


def local_locking(folder: Path, mounts: str) -> str | None:
    """The mount option that keeps other hosts from seeing locks in this folder, given the text of /proc/mounts."""
    options = _mount_of(folder, mounts)[1].split(",")
    return next((each for each in _LOCAL_LOCKS if each in options), None)


def is_remote(path: Path) -> bool:
    """Whether it is on a file server."""
    return bool(_REMOTE.fullmatch(_mount_of(path.resolve(), Sysroot().text("/proc/self/mounts"))[0]))


def is_shared(path: Path) -> bool:
    """Whether other hosts may see it: it is on a file server, or this host exports it over NFS."""
    real = path.resolve()
    exports = map(_unescaped, re.findall(r"^(/\S*)\t", Sysroot().text(_EXPORTS), re.MULTILINE))
    # Inodes are compared, since an export is often a bind mount of the folder.
    exported = set(map(_inode, exports)) - {None}
    return is_remote(real) or any(_inode(each) in exported for each in (real, *real.parents))


def mount_points() -> list[Path]:
    return [_unescaped(folder) for folder, *__ in _MOUNT.findall(Sysroot().text("/proc/self/mounts"))]


def _inode(path: Path) -> tuple[int, int] | None:
    with contextlib.suppress(OSError):
        status = path.stat()
        return status.st_dev, status.st_ino
    return None


def _unescaped(folder: str) -> Path:
    return Path(re.sub(r"\\([0-7]{3})", lambda found: chr(int(found[1], 8)), folder))


def _mount_of(path: Path, mounts: str) -> tuple[str, str]:
    """The type and the options of the file system that holds it."""
    table = {_unescaped(folder): (kind, options) for folder, kind, options in _MOUNT.findall(mounts)}
    return next((table[each] for each in (path, *path.parents) if each in table), ("", ""))


def remove_tree(folder: Path) -> bool:
    """Delete a folder, and say whether it is gone. NFS keeps a deleted file, under a new name, while it is open."""
    shutil.rmtree(folder, ignore_errors=True)
    try:
        if os.path.lexists(folder):
            shutil.rmtree(folder)
    except OSError as error:
        if error.errno not in (errno.EBUSY, errno.ENOTEMPTY):
            raise
        return False
    return True
