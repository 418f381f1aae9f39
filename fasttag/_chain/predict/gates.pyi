from collections.abc import Sequence

class Gates:
    def __init__(
        self,
        n_labels: int,
        *,
        word: Sequence[bool] | None = None,
        handle: Sequence[bool] | None = None,
        foreign_word: Sequence[bool] | None = None,
        foreign_mark: Sequence[bool] | None = None,
        lone_bracket: Sequence[bool] | None = None,
        continues_span: Sequence[bool] = (),
    ) -> None: ...
