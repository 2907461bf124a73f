"""`termwise keywords`."""

from argparse import Namespace

from termwise.cli import arguments, inputs, outputs, printing

SUMMARY = "add the words and phrases that set each row apart"
EXAMPLES = ["articles.csv -o tagged.csv", "articles.csv --top 10 --stop-words german"]


def add_arguments(command: arguments.Arguments) -> None:
    arguments.add_row_output(command)
    command.add("--top", "N", "keywords a row (default: 5)", type=arguments.positive, default=5)
    stop_words = "a language, or a file of words (default: auto, from the texts)"
    command.add("--stop-words", "LIST", stop_words, default="auto")
    arguments.add_data(command, with_labels=False)


def run(options: Namespace) -> None:
    from termwise import workflows

    source, output = inputs.source(options), outputs.rows_target(options)
    counts = workflows.keywords(source, output, options.top, inputs.stop_words(options.stop_words))
    printing.rows_written(options, counts, "Gave keywords to {rows:,} rows")
