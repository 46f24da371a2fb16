"""The frequencies at which a bearing's faults show."""

from dataclasses import astuple, dataclass


@dataclass(frozen=True)
class FaultOrders:
    """A bearing's fault frequencies, in multiples of the shaft's speed. Any may be unknown."""

    bpfo: float | None = None
    """Ball pass frequency of the outer race."""
    bpfi: float | None = None
    """Ball pass frequency of the inner race."""
    bsf: float | None = None
    """Ball spin frequency. A damaged ball strikes both races, so at twice this."""
    ftf: float | None = None
    """Fundamental train (cage) frequency."""

    @property
    def strikes(self) -> dict[str, float]:
        """The order at which each fault strikes, for the faults whose order is known."""
        orders = {
            "outer": self.bpfo,
            "inner": self.bpfi,
            "ball": 2 * self.bsf if self.bsf else None,
            "cage": self.ftf,
        }
        return {fault: order for fault, order in orders.items() if order}

    def times(self, ratio: float) -> "FaultOrders":
        """The same frequencies, for a bearing whose shaft turns `ratio` times as fast."""
        return FaultOrders(*(order and order * ratio for order in astuple(self)))
