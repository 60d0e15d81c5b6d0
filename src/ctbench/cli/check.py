"""`ctbench check`."""

from itertools import pairwise
from pathlib import Path

import click

from ctbench.analysis.load.options import ReadOptions
from ctbench.cli import _analysis, _answer


class _Check(click.Command):
    """Whatever goes wrong, the last check's JUnit file must not be taken for this one's."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        words = [part for word in args for part in word.split("=", word.startswith("--"))]
        try:
            return super().parse_args(ctx, args)
        except click.UsageError:
            for option, value in pairwise(words):
                if option == "--junit":
                    _remove_report(Path(value))
            raise


def _remove_report(junit: Path) -> None:
    if junit.is_file():
        with junit.open("rb") as file:
            is_report = b"<testsuite" in file.read(1024)
        if is_report:
            junit.unlink()


@click.command("check", cls=_Check)
@_analysis.reads_results
@click.option(
    "--budget",
    "budget_file",
    required=True,
    type=_analysis.INPUT_FILE,
    help="Check the limits in this TOML file.",
)
@_analysis.baseline_option
@_analysis.against_option
@click.option(
    "--allow",
    multiple=True,
    type=click.Choice(["inconclusive", "missing", "failed"]),
    help="Let a limit pass if it has this outcome.",
)
@click.option("--junit", type=_analysis.OUTPUT_FILE, help="Also write JUnit XML here.")
@_answer.details_option
@_analysis.format_option("markdown", help="Markdown is for a job's summary.")
def command(
    paths: tuple[Path, ...],
    options: ReadOptions,
    budget_file: Path,
    baseline: str | None,
    earlier_paths: tuple[Path, ...],
    allow: tuple[str, ...],
    junit: Path | None,
    details: bool,
    output_format: str,
) -> None:
    """Exit with 1 when a budget is broken, or cannot be shown to hold.

    PATH is a results folder, a mounted card, an image file or a samples table.

    \b
    A budget has a table like this for each limit:
      [[limit]]
      metric = "workload.memory_corrected"
      max_overhead = "20 MiB"   # or "10 %"; also max, min and max_regression

    A [device] table with its RAM, flash, endurance and data allowance sets limits too.

    \b
    Examples:
      ctbench check results --budget budget.toml --junit check.xml
      ctbench check results --budget budget.toml --against results-1.4
    """
    from ctbench.analysis.budget.budget_file import read_budget
    from ctbench.analysis.compare import releases
    from ctbench.analysis.load.sources import load, load_earlier
    from ctbench.analysis.model.notice import sentences
    from ctbench.output.answer import provenance
    from ctbench.output.answer.decision import decide
    from ctbench.output.answer.explanation import explanation
    from ctbench.output.junit import as_junit
    from ctbench.output.markdown import outcomes_as_markdown, tables_as_markdown
    from ctbench.output.terminal import print_outcomes

    _analysis.refuse_overwriting(junit, (*paths, *earlier_paths, budget_file))
    if junit:
        _remove_report(junit)
    budget = read_budget(budget_file)
    evidence = load(paths, options)
    earlier = load_earlier(earlier_paths, options, evidence)
    answer = decide(evidence, budget, baseline=baseline, earlier=earlier, allow=allow)
    outcomes, growth = answer.choice.outcomes, answer.choice.findings.growth

    context = provenance.lines(answer.choice.findings)
    notices = [*evidence.notices, *(one.notice for one in growth)]
    context += [*explanation(answer.choice), *releases.change_lines(evidence)]
    _analysis.show_notices(notices)
    if output_format == "markdown":
        text = outcomes_as_markdown(outcomes, [str(answer), *context, *sentences(notices)])
        _analysis.deliver(text + tables_as_markdown(answer.tables))
    else:
        print_outcomes(answer, details=details)
    if junit:
        context += [line for table in answer.tables for line in table.as_lines()]
        _analysis.deliver(as_junit(outcomes, [str(answer), *context, *sentences(notices)]), junit)
    if not all(outcome.passes for outcome in outcomes):
        raise SystemExit(1)
