from fasttag._text.batch import Batch

class LanguageCheck:
    def inspect(self, batch: Batch) -> None: ...
