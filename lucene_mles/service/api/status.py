"""The server and its models."""

from datetime import datetime

import msgspec

from lucene_mles.model import overview
from lucene_mles.service.api.records import MODEL
from lucene_mles.service.operations import Operations
from lucene_mles.service.served import ServedModel
from lucene_mles.service.state import Service

operations = Operations("Status")


class Health(msgspec.Struct):
    """`versions` names the commit being served of each model."""

    status: str
    versions: dict[str, str]


class Model(msgspec.Struct):
    name: str
    version: str
    modified: datetime
    info: overview.Info


class Models(msgspec.Struct):
    """`user` is the name of the request's token, if it has one."""

    models: list[Model]
    read_only: bool
    user: str | None


@operations("GET", "/health")
def health(service: Service) -> Health:
    """Answers once every model is loaded, however busy the server is."""
    return Health("ok", {name: model.current.version for name, model in service.models.items()})


@operations("GET", "/api/token", is_private=True)
def check_token() -> None:
    """Succeeds if the request has the token."""


@operations("GET", "/api/models")
def list_models(service: Service, user: str | None) -> Models:
    """List the models."""
    return Models(list(map(read_model, service.models.values())), service.is_read_only, user)


@operations("GET", MODEL)
def read_model(model: ServedModel) -> Model:
    """Say what one model holds."""
    current = model.current
    return Model(model.name, current.version, current.modified, current.info)
