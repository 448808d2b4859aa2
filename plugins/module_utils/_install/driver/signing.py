"""Making sure that a kernel under Secure Boot will accept a driver's modules."""

from __future__ import annotations

from typing import Callable

from ..._base.errors import StackError
from ..._system import kernels, kmod, secure_boot
from .driver import Driver, PausedError


class ModuleTrust:
    def __init__(self, driver: Driver) -> None:
        self._driver = driver
        self._root = driver.root

    def require_trusted_modules(self, done: Callable[[str], None]) -> None:
        """Sign the modules if needed, and raise if the kernel would reject them. Call it before any disruption."""
        if not secure_boot.is_enforced(self._root):
            return
        if not self._driver.is_managed() and all(map(self._is_signed_by_the_site, self._driver.kernels)):
            return
        source = self._driver.dkms_source()
        for kernel in self._driver.kernels:
            if source and not self._is_signed(kernel):
                self._signing_key().create_if_missing()
                done(f"signed the module for {kernel}")
                kmod.build(*source, kernel)
                kernels.rebuild_initramfs(self._root, kernel)
            if not self._is_signed(kernel):
                raise StackError(
                    f"Secure Boot is on, and the module for {kernel} is not signed by a key that can be enrolled. "
                    "Configure DKMS's signing key in /etc/dkms/framework.conf, or turn Secure Boot off."
                )
        if source:
            self.require_enrolment()

    def _is_signed_by_the_site(self, kernel: str) -> bool:
        """Whether it has a signature that is not from DKMS's key, which a rebuild would destroy."""
        module = self._driver.module(kernel)
        return bool(module and module.key and not self._signing_key().signed(module))

    def _is_signed(self, kernel: str) -> bool:
        module = self._driver.module(kernel)
        if module is None or not self._driver.dkms_source():
            return module is None or bool(module.key)
        return self._signing_key().signed(module)

    def require_enrolment(self) -> None:
        if secure_boot.is_enforced(self._root):
            self._signing_key().create_if_missing()
            step = self._signing_key().missing_step()
            if step:
                raise PausedError("enrolment-pending", step)

    def _signing_key(self) -> secure_boot.SigningKey:
        return secure_boot.SigningKey(self._root)
