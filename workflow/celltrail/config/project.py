"""A checked config, as the questions that the workflow's rules ask of it."""

import hashlib
import json
from pathlib import Path
from typing import Any

from celltrail import model as models
from celltrail.config import movies
from celltrail.config.check import checked, section
from celltrail.config.entry import READING, Entry
from celltrail.config.headers import Headers, movie_fingerprint
from celltrail.config.schema import CONFIG, OUTPUTS, SECTION_SCHEMAS, TOP
from celltrail.config.versions import version
from celltrail.errors import InputError
from celltrail.params import STAGES, Network
from celltrail.paths import protect
from celltrail.sheet import unknown

DEMO = {"name": "demo", "group": "simulated", "pixel_size": 0.65, "frame_interval": 1200.0}
DEMO_HEADER = {"position": 0, "suffix": "", "count": 48, "shape": [400, 560]}


class Project:
    def __init__(self, config: dict[str, Any]) -> None:
        self.config = {name: about["default"] for name, about in TOP.items()} | checked(
            config, CONFIG
        )
        self.results, self.work = Path(self.config["results"]), Path(self.config["work"])
        listed = self.config.get("movies") or []
        listed = movies.read_sheet(Path(listed).expanduser()) if isinstance(listed, str) else listed
        self.is_demo = not listed
        self.movies: dict[str, Entry] = {}
        """By the name of their folder."""
        self._named: dict[str, dict[str, Any]] = {}
        if self.is_demo:
            made = self.work / "demo" / "simulated"
            self._add(
                DEMO | {"path": str(made / "movie.tif"), "truth": str(made / "truth")},
                DEMO_HEADER,
                {},
            )
        headers = Headers(self.work / "headers.json", version("config.headers"))
        found = [movie for row in listed for movie in movies.expanded(row)]
        for movie in found:
            marks = {key: movie_fingerprint(movie[key]) for key in movies.FILES if key in movie}
            options = {key: movie[key] for key in READING if key in movie}
            for header in headers.of(
                movie["path"], options, movie.get("masks"), [marks["path"], marks.get("masks")]
            ):
                self._add(movie | {"name": movie["name"] + header["suffix"]}, header, marks)
        self.models: dict[str, dict[str, Any]] = {}
        self._digests: dict[Path, str] = {}
        for model in self.config.get("models", []):
            self._add_model(model)
        for folder, entry in self.movies.items():
            self.weights(entry.fields.get("model"))
            if not self.is_demo:
                self._protect_inputs(folder, entry)
        headers.save()

    def _add(self, movie: dict[str, Any], header: dict[str, Any], marks: dict[str, str]) -> None:
        folder = movies.folder_name(movie["name"])
        # Letter case does not tell folders apart on every system.
        if (other := self._named.setdefault(folder.casefold(), movie)) is not movie:
            raise InputError(
                f"Two movies have the name `{folder}`: {other['path']} and {movie['path']}. Give each its own `name`."
            )
        self.movies[folder] = Entry(
            movie, header, {name: section(name, self.config, movie) for name in STAGES}, marks
        )

    def _add_model(self, model: dict[str, Any]) -> None:
        name, by_name = (
            model["name"],
            {entry.fields["name"]: entry for entry in self.movies.values()},
        )
        if name in self.models or name in models.shipped():
            raise InputError(f"There is already a model named `{name}`. Choose another name.")
        for movie in model["movies"]:
            if movie not in by_name:
                raise InputError(
                    f"Model `{name}`: there is no movie `{movie}`. {unknown(movie, by_name)}"
                )
        own = {
            key: value
            for key, value in model.items()
            if key in SECTION_SCHEMAS["train"]["properties"]
        }
        train, network = (
            section("train", self.config, model | {"train": own}),
            section("network", self.config, model),
        )
        if train["start"] is None and train["crop"] % (multiple := Network.of(network).multiple):
            raise InputError(
                f"Model `{name}`: `crop` must be a multiple of {multiple} for a network of this depth."
            )
        if train["start"] is not None and "network" in model:
            raise InputError(
                f"Model `{name}`: `network` sizes a new network, so it needs `start: null`."
            )
        lessons = []
        for entry in map(by_name.__getitem__, model["movies"]):
            if train["start"] is None and not {"labels", "truth"} & set(entry.fields):
                raise InputError(
                    f"Model `{name}`: the movie `{entry.fields['name']}` has no `labels` or `truth` to train on."
                )
            files = {key: entry.file(key) for key in ("labels", "truth")}
            sizes = {
                "diameter": entry.fields.get("diameter"),
                "border": entry.fields.get("border", 0),
            }
            lessons.append({"source": entry.source, **sizes, **files})
        if train["start"] and train["start"] not in self.models:
            protect(
                name,
                [("start", str(self.weights(train["start"])))],
                [self.results / "models" / f"{name}.safetensors"],
            )
        self.models[name] = {
            "train": train,
            "network": network,
            "lessons": lessons,
            "start": train["start"] and self.model(train["start"]),
            "preprocess": section("preprocess", self.config, model),
            "preset": model.get("preset", self.config["preset"]),
        }

    def _protect_inputs(self, folder: str, entry: Entry) -> None:

        replaced = [
            self.work / folder,
            *(self.results / folder / name for names in OUTPUTS.values() for name in names),
        ]
        inputs = [
            (key, entry.fields[key])
            for key in movies.FILES
            if key in entry.fields and key != "labels"
        ]
        lessons = self.models.get(entry.fields.get("model", ""), {}).get("lessons", [])
        inputs += [("labels", lesson["labels"]["path"]) for lesson in lessons if lesson["labels"]]
        protect(entry.fields["name"], inputs, replaced)

    def weights(self, name: str | None) -> Path:
        """The file of a model that is trained here, shipped, or given by its path."""
        name = name or models.DEFAULT
        if name in self.models:
            return self.results / "models" / f"{name}.safetensors"
        path = models.shipped().get(name, Path(name).expanduser())
        if not path.is_file():
            raise InputError(
                f"The model `{name}` is no file, and has no entry in `models`. {unknown(name, [*models.shipped(), *self.models])}"
            )
        return path

    def model(self, name: str | None) -> dict[str, str]:
        """As a rule's parameter. A model trained here is also that rule's input."""
        name = name or models.DEFAULT
        path = self.weights(name)
        if name in self.models:
            return {"path": str(path), "mark": ""}
        if path not in self._digests:
            self._digests[path] = hashlib.sha256(path.read_bytes()).hexdigest()[:16]
        return {
            "path": name if name in models.shipped() else str(path),
            "mark": self._digests[path],
        }

    def recipe(self, folder: str) -> Path:
        """A file named by a hash of all that a movie's results depend on."""
        entry = self.movies[folder]
        fields = {key: value for key, value in entry.fields.items() if key != "group"}
        parts = [
            fields,
            entry.marks,
            entry.sections,
            self.model(fields.get("model")),
            version("driver", "stages.lineage"),
        ]
        digest = hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]
        return self.results / ".recipes" / folder / digest

    def readable(self) -> list[str]:
        return [folder for folder, entry in self.movies.items() if "fault" not in entry.header]

    def faults(self) -> dict[str, str]:
        return {
            e.fields["name"]: e.header["fault"] for e in self.movies.values() if "fault" in e.header
        }

    def captions(self) -> list[dict[str, str]]:
        """Of the readable movies."""
        fields = {folder: self.movies[folder].fields for folder in self.readable()}
        return [
            {"folder": folder, "name": f["name"], "group": f.get("group", "")}
            for folder, f in fields.items()
        ]

    def about(self, folder: str) -> dict[str, Any]:
        """What made a movie's result, for its report."""
        entry = self.movies[folder]
        shown = {
            key: entry.fields[key]
            for key in ("name", "border", "masks", *READING)
            if key in entry.fields
        }
        return shown | {
            "model": self.model(entry.fields.get("model"))["path"],
            "parameters": entry.sections,
        }

    def training_memory(self, name: str) -> int:
        """MB: the footage, and the activations of a batch."""
        train, network = (self.models[name][key] for key in ("train", "network"))
        points = (
            train["shards"]
            * train["clips"]
            * train["frames"]
            * (train["crop"] / network["stride"]) ** 2
        )
        return int(1800 + points * network["filters"][0] * 300e-6)

    def training_minutes(self, name: str) -> int:
        train = self.models[name]["train"]
        return int(15 + (train["steps"] / 60 if train["steps"] else train["minutes"]))

    def targets(self) -> list[str]:
        outputs, files = self.config["outputs"], []
        for folder, entry in self.movies.items():
            if "fault" in entry.header:
                files.append(self.work / folder / "readable")
                continue
            files.append(self.recipe(folder))
            wanted = [name for name in outputs if name != "scores" or "truth" in entry.fields]
            files += [self.results / folder / file for name in wanted for file in OUTPUTS[name]]
        pooled = {"tables": "tracks.csv", "report": "report.html"} if self.readable() else {}
        return [
            str(file)
            for file in files
            + [self.results / file for name, file in pooled.items() if name in outputs]
        ]
