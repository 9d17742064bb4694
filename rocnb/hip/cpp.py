"""C++ names and types, as far as a launch needs them."""

import re

# Each type's other spellings: the demangler's, HIP's and the standard library's.
_SPELLINGS = {
    "float16": r"_Float16|__half|half|std::float16_t",
    "bfloat16": r"__bf16|std::bfloat16_t|(__)?hip_bfloat16",
    "float32": "float",
    "float64": "double",
    "uint64": r"unsigned long( long)?( int)?|(std::)?(uint64_t|size_t)|ulong",
    "uint16": r"unsigned short( int)?|(std::)?uint16_t|ushort",
    "uint8": r"unsigned char|(std::)?uint8_t",
    "uint32": r"unsigned( int)?|(std::)?uint32_t|uint",
    "int64": r"long( long)?( int)?|(std::)?(int64_t|ptrdiff_t)",
    "int16": r"short( int)?|(std::)?int16_t",
    "int8": r"(signed )?char|(std::)?int8_t",
    "int32": r"(signed )?int|(std::)?int32_t",
    "bool": "bool",
}
_TYPE = re.compile("|".join(rf"\b(?P<{name}>{words})\b" for name, words in _SPELLINGS.items()))
_QUALIFIER = re.compile(r"\b(const|volatile|__restrict__|__restrict|AS\d+)\b")


def canonical(name: str) -> str:
    """One spelling for a kernel's name, whatever the spacing, aliases and suffixes in it."""
    name = _TYPE.sub(lambda found: f"{found.lastgroup}", " ".join(name.split()))
    name = re.sub(r"\(u?int\d+\)|(?<=\d)[uUlL]+\b", "", name)
    return re.sub(r" (?!\w)|(?<!\w) ", "", name)


def scalar_type(declared: str) -> str | None:
    """NumPy's name for a parameter's type or, for a pointer, for what it points to."""
    words = " ".join(_QUALIFIER.sub("", declared).replace("*", " * ").split())
    found = _TYPE.match(words)
    simple = found and re.fullmatch(r"( \*)?( \w+)?", words[found.end() :])
    return found.lastgroup if found and simple else None


def split_signature(signature: str) -> tuple[str, str | None]:
    """A demangled kernel's name and parameters. One that is `extern "C"` shows none."""
    depth = 0
    for bracket in reversed(list(re.finditer(r"[()]", signature)) * signature.endswith(")")):
        depth += 1 if bracket[0] == ")" else -1
        if depth == 0:
            name = signature[: bracket.start()].removeprefix("void ")
            return name, signature[bracket.end() : -1]
    return signature, None


def declared_parameters(signature: str, source: str) -> list[str]:
    """From the demangled name or, for `extern "C"`, from the source."""
    listed = split_signature(signature)[1]
    if listed is None:
        code = re.sub(r"//.*|/\*[\s\S]*?\*/", "", source)
        found = re.search(rf"\b{re.escape(signature)}\s*\(([^()]*)\)\s*{{", code)
        listed = found[1] if found else ""
    return [part.strip() for part in re.split(r",(?![^<]*>)", listed)]
