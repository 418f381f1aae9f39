from fasttag._batches.batch import TokenBatch
from fasttag._chain.predict.records import Records
from fasttag._formats.model_file import Sections

class ReadyRecords:
    def __init__(self, section: Sections, writer: Records) -> None: ...

def ready_section(records: Records, words: TokenBatch) -> Sections: ...
