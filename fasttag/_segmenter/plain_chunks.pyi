FRAMES: list[tuple[str, str]]
