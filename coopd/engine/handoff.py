"""Which of a passage's ever better shots are handed on to the recogniser."""

from dataclasses import dataclass, replace

from coopd.records import ShotOffer

MAX_EARLY = 3
"""Before the final one."""
BETTER_SHARE = 0.6
"""A shot is clearly better if what it lacks of 100 is under this share of what the last did."""


@dataclass
class Handoff:
    """One passage's best shot so far, and how many have been sent."""

    best: ShotOffer | None = None
    sent: int = 0
    sent_score: float = 0.0

    def take(self, offer: ShotOffer) -> list[ShotOffer]:
        """Note a new best shot, and return it if it is the first or clearly better."""
        self.best = offer
        is_better = 100 - offer.shot.score < BETTER_SHARE * (100 - self.sent_score)
        if self.sent and not (is_better and self.sent < MAX_EARLY):
            return []
        self.sent, self.sent_score = self.sent + 1, offer.shot.score
        return [offer]

    def final(self, passage: int) -> list[ShotOffer]:
        """The best shot, marked as final, if there is one."""
        return [replace(self.best, passage=passage, final=True)] if self.best else []

    def absorb(self, other: Handoff) -> None:
        """Keep the better shot of two merged passages."""
        offers = filter(None, [self.best, other.best])
        self.best = max(offers, key=lambda offer: offer.shot.score, default=None)
        self.sent, self.sent_score = (
            max(self.sent, other.sent),
            max(self.sent_score, other.sent_score),
        )
