"""`coopd learn`: fit the score to the gate's outcomes."""

from typing import Annotated

import typer

from coopd.cli.terminal import selection
from coopd.cli.terminal.options import ConfigOption, FormatOption
from coopd.cli.terminal.output import Format, conclude, say, show
from coopd.cli.terminal.period import period
from coopd.config.locate import locate
from coopd.errors import CoopdError
from coopd.store.database import reading
from coopd.store.queries import Filter

HOLDER = "coopd learn"

app = typer.Typer()


@app.command(epilog=selection.examples("coopd learn", "coopd learn --since 30d --dry-run"))
def learn(
    sources: selection.SourcesOption = None,
    since: selection.SinceOption = None,
    until: selection.UntilOption = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", description="Compare, but adopt nothing.")
    ] = False,
    reset: Annotated[
        bool, typer.Option("--reset", description="Go back to the shipped score.")
    ] = False,
    form: FormatOption = Format.TABLE,
    config: ConfigOption = None,
) -> None:
    """Refit the score to the gate's imported outcomes, and adopt it if it predicts them better."""
    from coopd.daemon.ipc.control import writing
    from coopd.feedback.learning import try_refit
    from coopd.store import outcomes

    state_dir = locate(config).state_dir
    if reset and dry_run:
        raise CoopdError("give either --reset or --dry-run")
    if reset:
        with writing(state_dir, HOLDER) as writer:
            writer.adopt_score(None)
        conclude({"adopted": False}, "New passages get the shipped score.", form)
        return
    start, end = period(since, until)
    with reading(state_dir) as db:
        examples = outcomes.examples(db, Filter(tuple(sources or ()), since=start, until=end))
    trial = try_refit(examples)
    if adopted := trial.is_better and not dry_run:
        with writing(state_dir, HOLDER) as writer:
            writer.adopt_score(trial.model)
    row = {
        "passages": len(examples),
        "accepted": sum(each.accepted for each in examples),
        "auc_before": round(trial.auc_before, 3),
        "auc_after": round(trial.auc_after, 3),
        "better": trial.is_better,
        "adopted": adopted,
    }
    if form is not Format.TABLE:
        show([row], (), form)
        return
    say(f"The gate accepted {row['accepted']:,} of {row['passages']:,} passages.")
    say("How often an accepted passage outscores a refused one (AUC):")
    say(f"  before  {trial.auc_before:.3f}  the scores that they were given")
    say(f"  after   {trial.auc_after:.3f}  refitted, and cross-validated by person")
    if adopted:
        say("Adopted: a new passage's score is the chance that this gate accepts it.")
    elif trial.is_better:
        say("It is better, and would be adopted without --dry-run.")
    else:
        say("Not adopted: it is not clearly better.")
