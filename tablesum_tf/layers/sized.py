from typing import Any

import keras


class SizedLayer(keras.layers.Layer):
    """A layer whose only setting is its number of units."""

    def __init__(self, units: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.units = units

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "units": self.units}
