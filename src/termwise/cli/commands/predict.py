"""`termwise predict`."""

from argparse import Namespace

from termwise.cli import arguments, inputs, outputs, printing

SUMMARY = "add a prediction and a confidence to every row"
EXAMPLES = ["reviews.termwise new.csv -o routed.xlsx --precision 0.95 --reasons 3"]


def add_arguments(command: arguments.Arguments) -> None:
    arguments.add_model(command)
    arguments.add_row_output(command)
    command.add("--top", "K", "also give runners-up, to K", type=int, default=1)
    command.add("--reasons", "N", "list N deciding terms", type=int, default=0)
    command.add("--precision", "0.95", "add a needs_review column", type=float)
    arguments.add_scheduler(command)
    arguments.add_data(command)


def run(options: Namespace) -> None:
    from termwise import workflows

    file, output = outputs.file(options), outputs.rows_target(options)
    extras = workflows.Extras(options.top, options.reasons, options.precision)
    model, source = inputs.model_and_source(options)
    n_rows = workflows.predict(model, source, output, extras, scheduler=options.scheduler)
    if options.json and file:
        printing.as_json({"output": file, "rows": n_rows})
