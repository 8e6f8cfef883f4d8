"""`halluspan features`."""

import logging

from halluspan.cli.inputs import Column, Encoding, Files, SkipBad, open_inputs
from halluspan.cli.options import Changes, OutputFolder, check_folder

log = logging.getLogger(__name__)


def features(
    files: Files,
    output: OutputFolder,
    config: Changes = None,
    column: Column = None,
    skip_bad: SkipBad = False,
    encoding: Encoding = None,
) -> None:
    """Write each answer token's activations as safetensors, beside a Parquet table of tokens."""
    from halluspan.experiment.profile import read_yaml
    from halluspan.probe.config import RunConfig

    check_folder(output, files, "tokens.parquet", "features.json")
    changes = read_yaml(config) if config else {}
    whole = changes.keys() & RunConfig.model_fields.keys()
    chosen = RunConfig.parse(changes if whole else {"features": changes}, config).features
    with open_inputs(files, column, skip_bad, encoding, needs_context=True) as inputs:
        from halluspan.experiment.export import export_features

        table = export_features(list(inputs), output, chosen)
    log.info("Wrote %d tokens of %d records to %s.", len(table), len(inputs), output)
