"""The models that a config can name: those it trains, those shipped, and files."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from celltrail.core.errors import InputError
from celltrail.core.params import NetworkParams
from celltrail.io.paths import protect
from celltrail.io.sheet import unknown
from celltrail.network.model import DEFAULT, VOLUME, shipped
from celltrail.project.entry import Entry
from celltrail.project.fingerprint import digest, hashed
from celltrail.project.headers import Headers
from celltrail.project.record import Record
from celltrail.project.settings import SECTION_MODELS, section

SUFFIXES = (".safetensors", ".json", ".html")
"""Of a trained model's weights, scores and loss curve."""


def _taught(entry: Entry) -> dict[str, Any]:
    return {
        "source": entry.source,
        "diameter": entry.fields.get("diameter"),
        "border": entry.fields.get("border", 0),
        "labels": entry.file("labels"),
        "truth": entry.file("truth"),
        "masks": entry.file("masks"),
    }


def _check_new_network(spec: dict[str, Any], where: str) -> None:
    if spec["train"]["crop"] % (multiple := NetworkParams.of(spec["network"]).multiple):
        raise InputError(
            f"{where}: `crop` must be a multiple of {multiple} for a network of this depth."
        )


class Models:
    def __init__(
        self, config: dict[str, Any], folder: Path, movies: Iterable[Entry], headers: Headers
    ) -> None:
        self.config, self.folder, self._headers = config, folder, headers
        self.record = Record(folder)
        self.trained: dict[str, dict[str, Any]] = {}
        """By name, what the `train` rule is given."""
        self._movies = {entry.fields["name"]: entry for entry in movies}
        self._digests: dict[Path, str] = {}
        for model in config.get("models", []):
            self.add(model)

    def add(self, model: dict[str, Any], adopt: bool = True) -> None:
        """One of the config's `models`. With `adopt`, one that was trained before there were
        records is taken to be what the config describes."""
        name, where = model["name"], f"Model `{model['name']}`"
        if name in self.trained or name in shipped():
            raise InputError(f"There is already a model named `{name}`. Choose another name.")
        for movie in model["movies"]:
            if movie not in self._movies:
                raise InputError(
                    f"{where}: there is no movie `{movie}`. {unknown(movie, self._movies)}"
                )
        entries = [self._movies[movie] for movie in model["movies"]]
        for entry in entries:
            if not {"labels", "truth"} & set(entry.fields):
                raise InputError(
                    f"{where}: the movie `{entry.fields['name']}` has no `labels` or `truth` to train on. "
                    "`celltrail drafts` writes three frames' masks for you to correct."
                )
        own = {key: model[key] for key in SECTION_MODELS["train"].model_fields if key in model}
        train = section("train", self.config, model | {"train": own})
        axes = {len(entry.header["shape"]) for entry in entries if "fault" not in entry.header}
        if len(axes) > 1:
            raise InputError(
                f"{where}: some of its movies are tracked in 3D and some in 2D. Set their `z` alike."
            )
        if axes == {3} and train["start"] == DEFAULT:
            train["start"] = VOLUME
        start = train["start"]
        if start is not None and "network" in model:
            raise InputError(f"{where}: `network` sizes a new network, so it needs `start: null`.")
        spec = {
            "train": train,
            "network": section("network", self.config, model),
            "movies": list(map(_taught, entries)),
            "start": start and self.param(start),
            "preprocess": section("preprocess", self.config, model),
            "preset": model.get("preset", self.config["preset"]),
        }
        if start is None:
            _check_new_network(spec, where)
        elif start not in self.trained:
            protect(name, [("start", str(self.weights(start)))], [self._output(name)])
        paths = [name + suffix for suffix in SUFFIXES]
        spec |= {"name": name, "folder": str(self.folder), "paths": paths}
        self.trained[name] = spec | {"key": self._key(model, entries, start)}
        if not self.record.read(name) and all((self.folder / path).exists() for path in paths[:2]):
            files = {paths[0]: digest(self._output(name))}
            key = self.trained[name]["key"] if adopt else None
            self.record.write(name, {"key": key, "paths": paths[:1], "files": files})

    def _key(self, model: dict[str, Any], entries: list[Entry], start: str | None) -> str:
        """Of the labels and of what the user has set. Defaults, code and shipped weights change
        with a release, and paths and dates with a copy; none of those asks for a new model."""
        taught = [
            [entry.header["sample"], entry.source["options"]]
            + [entry.fields.get(key) for key in ("diameter", "border")]
            + [
                self._headers.content(entry.fields[key]) if key in entry.marks else None
                for key in ("labels", "truth", "masks")
            ]
            for entry in entries
        ]
        settings = [self.config.get(name) or {} for name in ("train", "network", "preprocess")]
        chosen = [
            {
                key: value
                for key, value in own.items()
                if key not in ("name", "movies", "start", "device")
            }
            for own in (model, *settings)
        ]
        begun = start if start is None or start in shipped() else self.param(start)["mark"]
        return hashed(taught, chosen, model.get("preset", self.config["preset"]), begun)

    def is_stale(self, name: str) -> bool:
        fresh = self.record.read(name).get("key") == self.trained[name]["key"]
        return not (fresh and self._output(name).exists())

    def curves(self) -> list[Path]:
        """Of the models that are trained already."""
        pages = (self.folder / f"{name}.html" for name in self.trained if not self.is_stale(name))
        return [page for page in pages if page.exists()]

    def _output(self, name: str) -> Path:
        return self.folder / f"{name}.safetensors"

    def weights(self, name: str) -> Path:
        """A model's file."""
        if name in self.trained:
            return self._output(name)
        path = shipped().get(name, Path(name).expanduser())
        if not path.is_file():
            raise InputError(
                f"The model `{name}` is no file, and has no entry in `models`. {unknown(name, [*shipped(), *self.trained])}"
            )
        return path

    def param(self, name: str) -> dict[str, str]:
        """For a task. A model that is trained here goes by its key, unless its file was exchanged."""
        path = self.weights(name)
        if path not in self._digests:
            to_come = name in self.trained and self.is_stale(name)
            mark = "" if to_come else digest(path)
            if name in self.trained and mark in (
                "",
                self.record.read(name).get("files", {}).get(path.name),
            ):
                mark = self.trained[name]["key"]
            self._digests[path] = mark
        return {"path": name if name in shipped() else str(path), "mark": self._digests[path]}

    def labels(self, name: str) -> list[str]:
        """The paths of the labels that a model is trained on here."""
        taught = self.trained[name]["movies"] if name in self.trained else []
        return [labelled["labels"]["path"] for labelled in taught if labelled["labels"]]

    def memory(self, name: str) -> int:
        """MB that training takes: the clips, and the activations of a batch."""
        train, network = (self.trained[name][key] for key in ("train", "network"))
        frames = train["shards"] * train["clips"] * train["frames"]
        points = frames * (train["crop"] / network["stride"]) ** 2
        return int(1800 + points * network["filters"][0] * 300e-6)

    def minutes(self, name: str) -> int:
        """That training takes, with room to spare."""
        train = self.trained[name]["train"]
        return int(15 + (train["steps"] / 60 if train["steps"] else train["minutes"]))
