"""Loops that run inside the JVM, composed of method handles, so that they take one JNI call.

A call from Python costs up to 20 microseconds, and an instance method needs `jvm.exclusive`. Here
an expression is a handle of `ARITY` objects, the `argument`s of the `function` that it is part of.
Build them while holding `jvm.exclusive`.
"""

from collections.abc import Callable
from functools import reduce

from lucene_mles import jvm
from lucene_mles.jvm import JavaObject, java

Expression = JavaObject
ARITY = 4

_COLLECTOR = "java.util.stream.Collector"
_PRIMITIVES = {"void": "V", "boolean": "Z", "int": "I", "long": "J", "float": "F", "double": "D"}


def argument(place: int) -> Expression:
    identity = _handles().identity(java("java.lang.Object"))
    return _handles().permuteArguments(identity, _expression_type(identity), place)


def constant(value: JavaObject) -> Expression:
    """A Java object, a string or an int."""
    nothing = _handles().constant(java("java.lang.Object"), value)
    return _handles().permuteArguments(nothing, _expression_type(nothing))


def method(declaration: str, *, static: bool = False) -> JavaObject:
    """The handle of, say, "int java.lang.String.indexOf(java.lang.String)".

    A constructor is "void OWNER.new(...)", and a field has no brackets. "lucene." stands for
    "org.apache.lucene.".
    """
    result, _, rest = declaration.replace("lucene.", "org.apache.lucene.").partition(" ")
    path, is_call, parameters = rest.removesuffix(")").partition("(")
    owner, _, name = path.rpartition(".")
    kind = _type(list(filter(None, parameters.split(", "))), result)
    owner, lookup = _class(owner), _handles().publicLookup()
    if not is_call:
        return lookup.findGetter(owner, name, _result(kind))
    if name == "new":
        return lookup.findConstructor(owner, kind)
    return (lookup.findStatic if static else lookup.findVirtual)(owner, name, kind).asFixedArity()


def call(target: str | JavaObject, *arguments: Expression, static: bool = False) -> Expression:
    """A `method`, receiver first, or a `routine`. Arguments are evaluated in order, and cast."""
    handle = method(target, static=static) if isinstance(target, str) else target
    for place, each in reversed(list(enumerate(arguments))):
        wanted = handle.type().parameterList().get(place)
        handle = _handles().collectArguments(handle, place, _cast(each, wanted))
    places = list(range(ARITY)) * len(arguments)
    return _handles().permuteArguments(handle, _expression_type(handle), *places)


def routine(body: Expression, arity: int) -> JavaObject:
    """For `call`: a handle of `arity` objects, which `body` has as its own first arguments."""
    for place in reversed(range(arity, ARITY)):
        body = _handles().collectArguments(body, place, _handles().zero(java("java.lang.Object")))
    return body


def in_order(*steps: Expression) -> Expression:
    """Its value is the last step's."""
    return reduce(
        lambda rest, step: _handles().foldArguments(rest, _handles().dropReturn(step)),
        reversed(steps),
    )


def repeat(condition: Expression, *steps: Expression) -> Expression:
    """A `while` loop. A condition that is an int holds if it is odd."""
    test = _cast(condition, _class("boolean"))
    return _handles().whileLoop(None, test, _handles().dropReturn(in_order(*steps)))


def function(body: Expression) -> Callable[[JavaObject, JavaObject], JavaObject]:
    """`body` for Python, as a function of two objects. Any thread may call it, with no lock.

    Pass and return strings and Java objects: pyjnius leaks a reference for each array of objects.
    """
    # pyjnius looks up the class of whatever is returned as an `Object`, and a proxy's is hidden.
    # A collector is merely a holder that hands one back under the name of its interface.
    handle, package = routine(body, 2), "java.util.function"
    parts = {"Supplier": routine(constant(""), 0), "BiConsumer": handle, "BinaryOperator": handle}
    holder = call(
        f"{_COLLECTOR} {_COLLECTOR}.of({', '.join(f'{package}.{name}' for name in parts)}, "
        f"{_COLLECTOR}$Characteristics[])",
        *(as_interface(f"{package}.{name}", part) for name, part in parts.items()),
        call(f"{_COLLECTOR}$Characteristics[] {_COLLECTOR}$Characteristics.values()", static=True),
        static=True,
    )
    return jvm.bound_method(
        jvm.cast(_COLLECTOR, evaluate(holder)).combiner(),
        f"{package}.BiFunction",
        "apply",
        "(Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;",
    )


def evaluate(expression: Expression, *arguments: JavaObject) -> JavaObject:
    """For what is done seldom. It holds neither the GIL nor `jvm.exclusive` while it runs."""
    with jvm.exclusive():
        handle, result_type = routine(expression, len(arguments)), java("java.lang.Object")
    invoke = jvm.static_method(  # The one static method that invokes a handle.
        "java.lang.invoke.ConstantBootstraps",
        "invoke",
        "(Ljava/lang/invoke/MethodHandles$Lookup;Ljava/lang/String;Ljava/lang/Class;"
        "Ljava/lang/invoke/MethodHandle;[Ljava/lang/Object;)Ljava/lang/Object;",
    )
    return invoke(None, "", result_type, handle, list(arguments), pass_by_reference=False)


def as_interface(name: str, handle: JavaObject) -> Expression:
    """An object of a Java interface with one method."""
    # Java 21 gives no handle of a method that asks who calls it, so a library calls this one.
    invoke = method(
        "java.lang.Object org.apache.commons.lang3.reflect.MethodUtils.invokeStaticMethod("
        "java.lang.Class, java.lang.String, java.lang.Object[])",
        static=True,
    ).asCollector(_class("java.lang.Object[]"), 2)
    owner = _class("java.lang.invoke.MethodHandleProxies")
    return call(invoke, *map(constant, (owner, "asInterfaceInstance", _class(name), handle)))


def _handles() -> JavaObject:
    return java("java.lang.invoke.MethodHandles")


def _type(parameters: list[str], result: str) -> JavaObject:
    def spelt(name: str) -> str:
        if name.endswith("[]"):
            return "[" + ("B" if name == "byte[]" else spelt(name[:-2]))
        return _PRIMITIVES.get(name) or f"L{name.replace('.', '/')};"

    descriptor = f"({''.join(map(spelt, parameters))}){spelt(result)}"
    loader = java("java.lang.ClassLoader").getSystemClassLoader()
    return java("java.lang.invoke.MethodType").fromMethodDescriptorString(descriptor, loader)


def _class(name: str) -> JavaObject:
    return _result(_type([], name))


def _result(kind: JavaObject) -> JavaObject:
    return jvm.cast("java.lang.Class", kind.returnType())


def _returning(result: JavaObject) -> JavaObject:
    kind = _type(["java.lang.Object"] * ARITY, "void").changeReturnType(result)
    return jvm.cast("java.lang.invoke.MethodType", kind)


def _expression_type(handle: JavaObject) -> JavaObject:
    return _returning(_result(handle.type()))


def _cast(expression: Expression, wanted: JavaObject) -> Expression:
    return _handles().explicitCastArguments(expression, _returning(wanted))
