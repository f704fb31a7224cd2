"""Analysis as data: stock Lucene factories, from which we and any Java host build an analyser."""

from collections.abc import Iterable
from functools import cache
from typing import Any

import msgspec

from lucene_mles import jvm
from lucene_mles.jvm import JavaObject, java


class Step(msgspec.Struct, frozen=True, omit_defaults=True):
    """A factory's SPI name and its parameters.

    `files` are the parameters that name a resource, each with that resource's lines.
    """

    name: str
    parameters: dict[str, str] = {}
    files: dict[str, tuple[str, ...]] = {}


class Chain(msgspec.Struct, frozen=True):
    """What `CustomAnalyzer.Builder` is given, in order."""

    char_filters: tuple[Step, ...]
    tokenizer: Step
    token_filters: tuple[Step, ...] = ()


def step(name: str, **parameters: str | Iterable[str]) -> Step:
    return Step(
        name,
        {key: value for key, value in parameters.items() if isinstance(value, str)},
        {key: tuple(value) for key, value in parameters.items() if not isinstance(value, str)},
    )


@jvm.exclusive()
def build(chain: Chain) -> JavaObject:
    files: list[str] = []

    def arguments(each: Step) -> tuple[str, JavaObject]:
        parameters = java("java.util.HashMap")()
        for key, value in each.parameters.items():
            parameters.put(key, value)
        for key, lines in each.files.items():
            parameters.put(key, str(len(files)))
            files.append("\n".join(lines))
        return each.name, jvm.cast("java.util.Map", parameters)

    loader = _loader_class()(files)
    builder = java("org.apache.lucene.analysis.custom.CustomAnalyzer").builder(loader)
    for each in chain.char_filters:
        builder.addCharFilter(*arguments(each))
    builder.withTokenizer(*arguments(chain.tokenizer))
    for each in chain.token_filters:
        builder.addTokenFilter(*arguments(each))
    return builder.build()


@cache
def _loader_class() -> Any:
    """Lucene's own loaders read files, and a model's reader may have nowhere to write any."""
    classes = java("java.lang.ClassLoader").getSystemClassLoader()
    jar = java("org.apache.lucene.util.ClasspathResourceLoader")(classes)
    from jnius import PythonJavaClass, java_method

    class Loader(PythonJavaClass):
        __javainterfaces__ = ("org/apache/lucene/util/ResourceLoader",)
        __javacontext__ = "system"

        def __init__(self, files: list[str]) -> None:
            super().__init__()
            self._files = files

        @java_method("(Ljava/lang/String;)Ljava/io/InputStream;", name="openResource")
        def open_resource(self, name: str) -> JavaObject:
            # pyjnius hands Java a reference that dies with the Python object, so this keeps it.
            self._stream = (
                java("java.io.ByteArrayInputStream")(self._files[int(name)].encode())
                if name.isdecimal()
                else jar.openResource(name)
            )
            return self._stream

        @java_method("(Ljava/lang/String;Ljava/lang/Class;)Ljava/lang/Class;", name="findClass")
        def find_class(self, name: str, kind: JavaObject) -> JavaObject:
            self._class = classes.loadClass(name)
            return self._class

        @java_method("(Ljava/lang/String;Ljava/lang/Class;)Ljava/lang/Object;", name="newInstance")
        def new_instance(self, name: str, kind: JavaObject) -> JavaObject:
            self._instance = java(name)()
            return self._instance

    return Loader
