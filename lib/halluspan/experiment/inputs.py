"""What a study needs before any head is trained: evidence, and stored features."""

import logging

import pandas as pd

from halluspan.datasets.sample import write_documents
from halluspan.errors import HalluspanError
from halluspan.evidence.retrieve import Retriever
from halluspan.experiment.study import SPLITS, Study
from halluspan.files import write_text
from halluspan.progress import progress

log = logging.getLogger(__name__)


def gather_context(study: Study) -> Retriever:
    """Notebook 02: retrieve every record's evidence from the profile's source, and save it."""
    profile = study.profile
    own = profile.evidence == "sample"
    source = write_documents(study.out / "documents") if own else profile.evidence
    given = profile.evidence == "given"
    options = profile.search.model_dump(exclude_unset=True)
    options.setdefault("results", profile.hits_per_query)
    retriever = Retriever("none" if given else source, **options)
    for split in SPLITS:
        records = study.records(split, "dataset")
        if given:
            study.save("context", split, records)
            continue
        found = list(progress("evidence", retriever.retrieve(records), len(records)))
        if failed := [one for one in found if one.error]:
            raise HalluspanError(
                f"No evidence for {len(failed)} of {len(found)} {split} records, such as "
                f"{failed[0].record.id}: {failed[0].error}. Run again to retry just those."
            )
        study.save("context", split, [one.record for one in found])
    return retriever


def extract_features(study: Study) -> pd.DataFrame:
    """Notebook 03: store each run's training features, and give their sizes."""
    from halluspan.features.store import STORED
    from halluspan.probe.trainer import Trainer

    records, rows = study.records("train"), []
    for name, config in study.profile.configs().items():
        waits = config.start in study.profile.runs  # its features need that run's adapters
        if waits or study.keeps(study.results / "runs" / name):
            continue
        trainer = Trainer(config, records)
        examples, store = trainer.stored_examples(), trainer.store
        if needed := store.bytes_needed(examples):
            log.info(
                "%s needs %.2f GB of %.0f GB free", name, needed / 1e9, store.free_bytes() / 1e9
            )
            if address := study.profile.ray:
                from halluspan.batch.cluster import fill_store

                wanted = [example.record for example in store.missing(examples)]
                fill_store(trainer.config.features, wanted, address)
        store.fill(examples)
        tokens, width = sum(map(len, examples)), store.read(examples[0]).shape[1]
        windows = sum(len(example.windows) for example in examples)
        size = round(tokens * width * STORED.itemsize / 1e9, 2)
        rows.append(
            (name, trainer.extractor.precision, len(examples), windows, tokens, width, size)
        )
    columns = ["run", "precision", "examples", "windows", "answer tokens", "activations", "GB"]
    table = pd.DataFrame(rows, columns=columns).set_index("run")
    write_text(study.out / "features.csv", table.to_csv())
    return table
