"""JAX's work on several GPUs at once. Run by an environment's Python."""

import importlib
from typing import Any

from .jax_probe import cards_of
from .probing import say
from .together_probe import TogetherProbe, work_together


class JaxTogether(TogetherProbe):
    jax: Any = None
    np: Any = None

    def load(self) -> None:
        say(step="importing JAX")
        self.jax, self.np = importlib.import_module("jax"), importlib.import_module("numpy")

    def square_across(self, numbers: Any, sender: int, receiver: int) -> Any:
        cards = cards_of(self.jax)
        start = self.jax.device_put(numbers, cards[sender])
        doubled = self.jax.device_put(start + start, cards[receiver])
        return self.np.asarray(doubled * doubled)

    def sum_over_all(self, numbers: Any) -> "list[Any]":
        """XLA makes an all-reduce, by NCCL or RCCL, of a sum over an axis that is spread across the cards."""
        jax, sharding, count = self.jax, self.jax.sharding, len(self._gpus)
        mesh = sharding.Mesh(self.np.array(cards_of(jax)[:count]), ("cards",))
        spread, on_each = (sharding.NamedSharding(mesh, sharding.PartitionSpec(*axes)) for axes in (["cards"], []))
        shares = jax.device_put(self.np.stack([3 * numbers * (index + 1) for index in range(count)]), spread)
        total = jax.jit(lambda rows: rows.sum(axis=0), out_shardings=on_each)(shares)
        by_card = {shard.device: shard.data for shard in total.addressable_shards}
        return [self.np.asarray(by_card[card]) for card in mesh.devices]


def main() -> None:
    work_together(JaxTogether)
