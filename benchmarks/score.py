"""The learnt score against the hand-set formula, at foretelling a stand-in gate.

The passages are composed from CFP's people, on whom nothing that ships was fitted. Each shows one
to three of a person's pictures for half a second each, all spoiled in one way.
"""

import itertools
from collections.abc import Iterator

import numpy as np
from sklearn.metrics import roc_auc_score

from coopd.feedback.learning import UNSCORED, cross_validated
from coopd.scoring import predictors_in
from coopd.store.outcomes import Example
from testbed.gate import SAME_PERSON, Gate
from testbed.mated import cfp_people
from testbed.spoiling import SPOILS, spoiled
from training.faces.walkups import Door

PASSAGES_EACH = 4
FRAMES_PER_PICTURE = 4


def examples(people: int | None = None) -> Iterator[Example]:
    gate, door, rng = Gate(), Door(), np.random.default_rng(0)
    for person, (first, *others) in enumerate(itertools.islice(cfp_people(), people)):
        enrolled = gate.embed(first)
        for _ in range(0 if enrolled is None else PASSAGES_EACH):
            assert enrolled is not None
            spoil, strength = SPOILS[rng.integers(len(SPOILS))], rng.random() ** 0.7
            chosen = rng.choice(len(others), rng.integers(1, 3, endpoint=True), replace=False)
            shown = [spoiled(others[each], spoil, strength, rng) for each in chosen]
            row = door.passage([each for each in shown for _ in range(FRAMES_PER_PICTURE)])
            accepted = any(gate.similarity(each, enrolled) >= SAME_PERSON for each in shown)
            yield Example(person, row.score, predictors_in(row.readings), accepted)


def hand_set(example: Example) -> float:
    """Half for a usable face at all, and half for how free of reasons the assessable time was."""
    values = example.predictors
    clean = values.get("cooperation.clean", 0)
    return 50 * values.get("cooperation.cooperative", 0) + 50 * clean


def figures(found: list[Example]) -> dict[str, float]:
    scores = {
        "hand-set": [UNSCORED if each.score is None else hand_set(each) for each in found],
        "shipped": [UNSCORED if each.score is None else each.score for each in found],
        "after `coopd learn`": cross_validated(found).tolist(),
    }
    accepted = [each.accepted for each in found]
    return {name: float(roc_auc_score(accepted, values)) for name, values in scores.items()}


def main() -> None:
    found = list(examples())
    print(f"{len(found)} passages, {sum(each.accepted for each in found)} accepted")
    for name, auc in figures(found).items():
        print(f"AUC, {name}: {auc:.3f}")


if __name__ == "__main__":
    main()
