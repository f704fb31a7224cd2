"""The indexing loop, composed of Java method handles so that a batch takes one JNI call.

Run from Python, the same steps would take several calls per document, and all under one lock.
"""

from lucene_mles import jvm
from lucene_mles.jvm import JavaObject, java

_ITERABLE = "Ljava/lang/Iterable;"


@jvm.exclusive()
def indexing_loop(generator: JavaObject, writer: JavaObject) -> JavaObject:
    """For Anserini's document generator and an `IndexWriter`, the `MethodHandle` of:

    (jsons, fields) -> {
        var rest = fields.iterator();
        for (String json : jsons)
            writer.addDocument(concat(generator.createDocument(fromString(json)), rest.next()));
    }
    """
    handles = java("java.lang.invoke.MethodHandles")
    parse = _method(
        "io.anserini.collection.JsonCollection$Document",
        "fromString",
        "(Ljava/lang/String;)Lio/anserini/collection/JsonCollection$Document;",
        static=True,
    )
    create = _method(
        "io.anserini.index.generator.LuceneDocumentGenerator",
        "createDocument",
        "(Lio/anserini/collection/SourceDocument;)Lorg/apache/lucene/document/Document;",
    )
    concat = _method(
        "com.google.common.collect.Iterables",
        "concat",
        f"({_ITERABLE * 2}){_ITERABLE}",
        static=True,
    )
    add = _method("org.apache.lucene.index.IndexWriter", "addDocument", f"({_ITERABLE})J")
    body = handles.dropReturn(add.bindTo(writer))
    for supplier in (concat, create.bindTo(generator), parse):
        body = _supplied(body, 0, supplier)
    body = _supplied(body, 1, _method("java.util.Iterator", "next", "()Ljava/lang/Object;"))
    body = handles.dropArguments(body, 1, _type(f"({_ITERABLE})V").parameterList())
    iterator = _method("java.lang.Iterable", "iterator", "()Ljava/util/Iterator;")
    return _supplied(handles.iteratedLoop(None, None, body), 1, iterator)


def run_loop(loop: JavaObject, jsons: list[str], fields: list[JavaObject]) -> None:
    """Holds neither the GIL nor `jvm.exclusive`, so several threads can be at it together."""
    result_type = java("java.lang.Object")
    invoke = jvm.static_method(  # The one static method that invokes a handle.
        "java.lang.invoke.ConstantBootstraps",
        "invoke",
        "(Ljava/lang/invoke/MethodHandles$Lookup;Ljava/lang/String;Ljava/lang/Class;"
        "Ljava/lang/invoke/MethodHandle;[Ljava/lang/Object;)Ljava/lang/Object;",
    )
    invoke(
        None, "", result_type, loop, [java_list(jsons), java_list(fields)], pass_by_reference=False
    )


def java_list(items: list[JavaObject]) -> JavaObject:
    """In one call, without `jvm.exclusive`, and without pyjnius copying the items back."""
    jvm.attach()
    signature = "([Ljava/lang/Object;)Ljava/util/List;"
    return jvm.static_method("java.util.Arrays", "asList", signature)(
        items, pass_by_reference=False
    )


def _method(owner: str, name: str, descriptor: str, *, static: bool = False) -> JavaObject:
    lookup = java("java.lang.invoke.MethodHandles").publicLookup()
    if static:
        return lookup.findStatic(java(owner), name, _type(descriptor))
    return lookup.findVirtual(java(owner), name, _type(descriptor))


def _type(descriptor: str) -> JavaObject:
    loader = java("java.lang.ClassLoader").getSystemClassLoader()
    return java("java.lang.invoke.MethodType").fromMethodDescriptorString(descriptor, loader)


def _supplied(target: JavaObject, place: int, supplier: JavaObject) -> JavaObject:
    """The target, with one of its arguments replaced by those of the supplier."""
    wanted = target.type().parameterList().get(place)
    kind = jvm.cast("java.lang.invoke.MethodType", supplier.type().changeReturnType(wanted))
    handles = java("java.lang.invoke.MethodHandles")
    return handles.collectArguments(target, place, supplier.asType(kind))
