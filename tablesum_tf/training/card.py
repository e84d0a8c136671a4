"""The model card: what a model was trained on, and how it scored."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tablesum_tf import files
from tablesum_tf.modeling.folder import CARD
from tablesum_tf.training.run_folder import RunState
from tablesum_tf.visualize.markdown import verbatim


@dataclasses.dataclass(frozen=True)
class Card:
    model: str
    data: Mapping[str, Any]
    settings: Mapping[str, Any]

    def write(self, model_dir: Path, state: RunState) -> None:
        training: dict[str, Any] = {}
        if state.step:
            training = {"steps": state.step, "minutes": state.seconds / 60}
            training["finished"] = bool(state.finished)
        sections: dict[str, Mapping[str, Any]] = {
            "Data": self.data,
            "Training": training,
            "Validation of the kept weights": state.best or {"scores": "none yet"},
            "Settings": self.settings,
        }
        text = f"# {self.model}\n"
        for title, facts in sections.items():
            lines = [f"{name}: {_show(value)}" for name, value in facts.items()]
            text += f"\n## {title}\n\n" + verbatim("\n".join(lines)) + "\n" if lines else ""
        files.write_text(model_dir / CARD, text)


def _show(value: Any) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value)
