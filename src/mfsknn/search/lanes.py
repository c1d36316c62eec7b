"""Fixed-width vectors for Numba. LLVM splits them into whatever registers the processor has.

Arithmetic and comparisons use Python's operators, and a scalar operand stands for itself in every lane.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

Vector = Any  # exists only inside compiled code

FEATURES = frozenset((get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES).split(","))
WIDE_REGISTERS = "+avx512bw" in FEATURES
BYTE_PRODUCTS = "+avx2" in FEATURES
FUSED_BYTE_PRODUCTS = ("+avx512vnni" if WIDE_REGISTERS else "+avxvnni") in FEATURES


class Lanes(types.Type):
    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"Lanes({dtype}, {count})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, ir.VectorType(manager.lookup(lanes.dtype).get_value_type(), lanes.count))


def _call(builder: Any, name: str, result: Any, *arguments: Any, fastmath: tuple[str, ...] = ()) -> Any:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments, fastmath=fastmath)


def _float_call(builder: Any, name: str, *arguments: Any) -> Any:
    vector = arguments[0].type
    return _call(builder, f"llvm.{name}.v{vector.count}f32", vector, *arguments)


def _pick(builder: Any, first: Any, second: Any, lanes: Any) -> Any:
    lanes = list(lanes)
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(ir.IntType(32), len(lanes)), lanes))


def _as_lanes(context: Any, builder: Any, value: Any, given: Any, wanted: Lanes) -> Any:
    if isinstance(given, Lanes):
        return value
    empty = ir.Constant(context.get_value_type(wanted), ir.Undefined)
    single = builder.insert_element(empty, context.cast(builder, value, given, wanted.dtype), ir.IntType(32)(0))
    return _pick(builder, single, empty, [0] * wanted.count)


def _is_float(vector: Any) -> bool:
    return isinstance(vector.type.element, ir.FloatType)


def _compare(builder: Any, relation: str, left: Any, right: Any) -> Any:
    return (builder.fcmp_ordered if _is_float(left) else builder.icmp_signed)(relation, left, right)


def _lanewise(function: Any, arity: int, build: Callable[..., Any], result: Any = None) -> None:
    """Teach Numba `function` on vectors. `build` emits its code; `result` is its lane type, if not the operands'."""

    def operand_type(operands: Any) -> Lanes | None:
        return next((given for given in operands if isinstance(given, Lanes)), None)

    def typed(*operands: Any) -> Lanes | None:
        lanes = operand_type(operands)
        return Lanes(result or lanes.dtype, lanes.count) if lanes else None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes = operand_type(signature.args)
        assert lanes is not None
        operands = zip(values, signature.args, strict=True)
        return build(builder, *(_as_lanes(context, builder, value, given, lanes) for value, given in operands))

    typers = {1: lambda a: typed(a), 2: lambda a, b: typed(a, b), 3: lambda a, b, c: typed(a, b, c)}
    type_callable(function)(lambda _: typers[arity])
    shapes: dict[int, Any] = {
        1: [(Lanes,)],
        2: [(Lanes, Lanes), (Lanes, types.Number), (types.Number, Lanes)],
        3: [(Lanes,) * 3],
    }
    for shape in shapes[arity]:
        lower_builtin(function, *shape)(lower)


def _operation(name: str, arity: int, build: Callable[..., Any], result: Any = None) -> Callable[..., Vector]:
    def function(*operands: Vector) -> Vector:
        raise TypeError(f"{name} exists only in compiled code")

    _lanewise(function, arity, build, result)
    return function


# No fast-math flags: the error bounds rely on equal inputs giving equal products.
_lanewise(operator.add, 2, lambda code, a, b: code.fadd(a, b) if _is_float(a) else code.add(a, b))
_lanewise(operator.sub, 2, lambda code, a, b: code.fsub(a, b) if _is_float(a) else code.sub(a, b))
_lanewise(operator.mul, 2, lambda code, a, b: code.fmul(a, b) if _is_float(a) else code.mul(a, b))
_lanewise(operator.and_, 2, lambda code, a, b: code.and_(a, b))
_lanewise(operator.lshift, 2, lambda code, a, b: code.shl(a, b))
_lanewise(operator.rshift, 2, lambda code, a, b: code.ashr(a, b))
_lanewise(operator.le, 2, lambda code, a, b: _compare(code, "<=", a, b), types.boolean)
_lanewise(operator.ge, 2, lambda code, a, b: _compare(code, ">=", a, b), types.boolean)

lesser = _operation("lesser", 2, lambda code, a, b: code.select(_compare(code, "<", a, b), a, b))
greater = _operation("greater", 2, lambda code, a, b: code.select(_compare(code, ">", a, b), a, b))
magnitude = _operation("magnitude", 1, lambda code, a: _float_call(code, "fabs", a))
root = _operation("root", 1, lambda code, a: _float_call(code, "sqrt", a))
multiply_add = _operation("multiply_add", 3, lambda code, a, b, c: _float_call(code, "fmuladd", a, b, c))
# Each lane takes the value of the one after it; the last takes the first of the second operand.
shifted = _operation("shifted", 2, lambda code, a, b: _pick(code, a, b, range(1, a.type.count + 1)))
as_floats = _operation(
    "as_floats", 1, lambda code, a: code.sitofp(a, ir.VectorType(ir.FloatType(), a.type.count)), types.float32
)
truncated = _operation(
    "truncated", 1, lambda code, a: code.fptosi(a, ir.VectorType(ir.IntType(32), a.type.count)), types.int32
)


def _emit_byte_products(builder: Any, total: Any, unsigned: Any, signed: Any) -> Any:
    if not BYTE_PRODUCTS:
        return total  # never reached: the search asks for bytes only where the instructions exist
    count = 16 if WIDE_REGISTERS else 8
    multiply, widen = (
        ("avx512.pmaddubs.w.512", "avx512.pmaddw.d.512") if WIDE_REGISTERS else ("avx2.pmadd.ub.sw", "avx2.pmadd.wd")
    )
    words, halves, octets = (ir.VectorType(ir.IntType(size), count * 32 // size) for size in (32, 16, 8))
    parts = []
    for start in range(0, total.type.count, count):
        part, left, right = (_pick(builder, v, v, range(start, start + count)) for v in (total, unsigned, signed))
        left, right = builder.bitcast(left, octets), builder.bitcast(right, octets)
        if FUSED_BYTE_PRODUCTS:
            parts.append(_call(builder, f"llvm.x86.avx512.vpdpbusd.{32 * count}", words, part, left, right))
        else:
            pairs = _call(builder, f"llvm.x86.{multiply}", halves, left, right)
            ones = ir.Constant(halves, [1] * halves.count)
            parts.append(builder.add(part, _call(builder, f"llvm.x86.{widen}", words, pairs, ones)))
    while len(parts) > 1:
        parts = [_pick(builder, a, b, range(2 * a.type.count)) for a, b in zip(parts[::2], parts[1::2], strict=True)]
    return parts[0]


# total + the four products of each lane's unsigned and signed bytes. Unless fused, a pair's sum must fit 16 bits.
add_byte_products = _operation("add_byte_products", 3, _emit_byte_products)


def _emit_unequal_bytes(builder: Any, left: Any, right: Any) -> Any:
    octets = ir.VectorType(ir.IntType(8), 4 * left.type.count)
    differences, ones = builder.bitcast(builder.xor(left, right), octets), ir.Constant(octets, [1] * octets.count)
    return builder.bitcast(_call(builder, f"llvm.umin.v{octets.count}i8", octets, differences, ones), left.type)


# 1 in each byte in which two vectors of integers differ, else 0.
unequal_bytes = _operation("unequal_bytes", 2, _emit_unequal_bytes)


def _address(context: Any, builder: Any, signature: Any, values: Any, checked: bool = True) -> Any:
    array_type, index_type = signature.args[:2]
    array = context.make_array(array_type)(context, builder, values[0])
    parts = zip(cgutils.unpack_tuple(builder, values[1]), index_type, strict=True)
    index = [context.cast(builder, part, given, types.intp) for part, given in parts]
    checked = checked and context.enable_boundscheck
    return cgutils.get_item_pointer(context, builder, array_type, array, index, boundscheck=checked)


@intrinsic(prefer_literal=True)
def load(_: Any, array: Any, index: Any, count: Any) -> Any:
    """`count` neighbouring elements of an array, starting at the tuple `index`."""
    lanes = Lanes(array.dtype, count.literal_value)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointer = _address(context, builder, signature, values)
        return builder.load(builder.bitcast(pointer, context.get_value_type(lanes).as_pointer()), align=4)

    return lanes(array, index, count), emit


@intrinsic(prefer_literal=True)
def load_repeated(_: Any, array: Any, index: Any, count: Any) -> Any:
    """One element of an array in each of `count` lanes."""
    lanes = Lanes(array.dtype, count.literal_value)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        element = builder.load(_address(context, builder, signature, values))
        return _as_lanes(context, builder, element, array.dtype, lanes)

    return lanes(array, index, count), emit


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start fetching an element's cache line. It is only a hint, so `index` may lie outside the array."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        pointer = builder.bitcast(_address(context, builder, signature, values, checked=False), cgutils.voidptr_t)
        to_read, into_second_level, as_data = map(ir.IntType(32), (0, 2, 1))
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), pointer, to_read, into_second_level, as_data)

    return types.none(array, index), emit


@intrinsic
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        pointer = _address(context, builder, signature, values)
        builder.store(values[2], builder.bitcast(pointer, values[2].type.as_pointer()), align=4)

    return (types.none(array, index, vector), emit) if vector.dtype == array.dtype else None


@intrinsic(prefer_literal=True)
def repeated(_: Any, value: Any, count: Any) -> Any:
    """A scalar in each of `count` lanes: a float as float32, an integer as int32."""
    lanes = Lanes(types.float32 if isinstance(value, types.Float) else types.int32, count.literal_value)
    return lanes(value, count), lambda context, builder, _, values: _as_lanes(context, builder, values[0], value, lanes)


@intrinsic
def where(_: Any, mask: Any, chosen: Any, otherwise: Any) -> Any:
    """`chosen` (a vector or scalar) in the lanes that `mask` (a comparison, or bits) marks; else `otherwise`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        marks = values[0]
        if not isinstance(mask, Lanes):
            narrowed = builder.trunc(marks, ir.IntType(otherwise.count))
            marks = builder.bitcast(narrowed, ir.VectorType(ir.IntType(1), otherwise.count))
        return builder.select(marks, _as_lanes(context, builder, values[1], chosen, otherwise), values[2])

    return otherwise(mask, chosen, otherwise), emit


@intrinsic
def bits(_: Any, mask: Any) -> Any:
    """A comparison as an integer, lane 0 in the lowest bit."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.zext(builder.bitcast(values[0], ir.IntType(mask.count)), ir.IntType(64))

    return types.int64(mask), emit


@intrinsic
def smallest(_: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        name = f"llvm.vector.reduce.fmin.v{vector.count}f32"
        return _call(builder, name, ir.FloatType(), values[0], fastmath=("nnan", "nsz"))

    return types.float32(vector), emit


@intrinsic
def lowest_bit(_: Any, marks: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, _, values: builder.cttz(values[0], cgutils.true_bit)


@intrinsic
def add_atomically(_: Any, array: Any, index: Any, amount: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.atomic_rmw("add", _address(context, builder, signature, values), values[2], "monotonic")

    return types.none(array, index, array.dtype), emit


@intrinsic
def load_atomically(_: Any, array: Any, index: Any) -> Any:
    """Read an int64 that another thread may change."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load_atomic(_address(context, builder, signature, values), "monotonic", 8)

    return types.int64(array, index), emit
