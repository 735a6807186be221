"""inputs.py OUT_DIR COUNT SEED: the package's tests, a function each, then generated scripts."""

import re
import sys
from collections.abc import Callable
from pathlib import Path
from random import Random

LIMIT = 400  # more would only repeat the templates
FILES = "builtin language loop closure bigint base64 domexception queue_microtask".split()
# Tests that need the shell's modules or their own position, are slow, or came from a crash or
# security report.
UNSUITABLE = re.compile(
    r"\b(os|qjs)\.|\bgc\(|test_builtin\.js|source_pos|test_rope|huge|CVE|crash|issues/|fuzz",
    re.IGNORECASE,
)
DEFINITION = re.compile(
    r"^(?:(?://|/\*| \*).*\n)*(?:export )?"
    r"(?P<code>(?:async )?function (?P<function>\w+)\((?s:.*?)^\}|var (?P<variable>\w+) = .*;$)",
    re.MULTILINE,
)

WORDS = "alpha beta gamma delta red green blue one two three key value Hello x y 42 7 3.5".split()
PATTERNS = [
    r"\w+", r"\d+", r"(\w+) (\w+)", r"^\s*(.*?)\s*$", "[aeiou]", r"\b\w", r"(\w)\1", "e*", "(?<first>[a-g])(?=[a-z])",
    "(?<!r)e", "l?u|t.o", r"\p{L}{2,4}", "(?:)", "[^ ]+",
]  # fmt: skip
OPERATORS = "+ - * / % & | ^ << >> >>> < <= == === != && || ?? **".split()
ARRAYS = "Int8 Uint8 Uint8Clamped Int16 Uint16 Int32 Uint32 Float32 Float64".split()

# $name stands for a fresh value from HOLES.
TESTS = [
    "let a = $int, b = $num, c = $value;\nprint($expr, $expr);",
    "let s = 0;\nouter: for (let i = 0; i < $small; i++) for (const j of [$list]) { if (j % 3) continue outer; s += j; }\nprint(s);",
    "switch ($value) { case 1: print('one'); case null: print('none'); break; default: print('other'); }",
    "const o = { $word: $value, [$str]: $int, get twice() { return $int * 2; } };\ndelete o.$word;\nfor (const k in o) print(k, o[k]);",
    "const { $word: a = $int, ...rest } = { one: 1, red: $value, blue: [$list] };\nconst [x, , y = 5, ...z] = [$list];\nprint(a, Object.keys(rest), x, y, z);",
    "function f(a, { b } = { b: $int }, ...more) { return [a, b, more.length, arguments.length]; }\nprint(f.length, f($value), f(1, {}, $list));",
    "function f([a, b], c = eval('a + $int')) { return eval('c + b'); }\nprint(f.length, f([$list]), eval(...['$int * 2']));",
    "const o = { n: $int, add(a, b) { return this.n + a + b; } };\nconst g = o.add.bind(o, $num);\nprint(g($int), g.name, g.length, o.add.apply(o, [$list]));",
    "class A { #v = $int; static made = 0; static { A.made = $small; } get v() { return this.#v; } show() { return 'A' + this.v; } }\nclass B extends A { constructor(w) { super(); this.w = w; } show() { return super.show() + this.w; } }\nprint(new B($value).show(), B.made, new B() instanceof A);",
    "const o = { size: $int, twice() { return this.size * 2; } };\nwith (o) { size += $int; print(size, twice()); }",
    "const tag = (parts, ...v) => parts.raw.join('|') + v;\nprint(`a${$value}b${[$list]}`, tag`x${$int}y`);",
    "function* count(n, step = $small) { try { for (let i = 0; i < n; i += step) yield () => i; } finally { print('end'); } }\nfor (const f of count($size)) { if (f() > 20) break; print(f()); }",
    "function* g(a) { arguments[0] += yield a; yield* [a, $list]; }\nconst it = g($int);\nprint(it.next().value, it.next($int).value, it.return(3).done);",
    "try { try { throw new RangeError($str); } finally { print('cleanup'); } } catch (e) { print(e, e instanceof Error, typeof e.stack); }",
    "let keep;\nfor (let i = 0; i < $size * 8; i++) { const ring = { i }; ring.self = ring; keep = () => ring.i; }\nprint(keep());",
    "const a = [$list];\nprint(a.toSorted(), a.sort((x, y) => y - x), a.indexOf($int), a.findLast(x => x > $int));",
    "const a = [$list];\nprint(a.splice($step, $small, $value), a.map(x => x * 2).filter(x => x % 3).reduce((s, x) => s + x, 0), a.at($step));",
    "print(Array.from($str).reverse().join('-'), [[$list], [[$int]]].flat(2).slice($step), Array($small).fill($value));",
    "const s = $str;\nprint(s.slice($step), s.toUpperCase(), s.padStart($small * 3, '.'), s.split(' '), s.indexOf('e'), s.repeat($small).length);",
    "let s = '';\nfor (let i = 0; i < $size; i++) s += $str + i;\nprint(s.length, s.slice(-12), s < $str, s.lastIndexOf('1'));",
    "const re = new RegExp($pattern, $flags);\nprint(re.exec($str), re.lastIndex, $str.split(re), $str.search(re));",
    "const re = new RegExp($pattern, $flags);\nprint($str.replace(re, $replacement), $str.match(re), RegExp.escape($str));",
    "for (const m of $str.matchAll(new RegExp($pattern, 'g' + $unicode))) print(m.index, m[0]);",
    "const text = JSON.stringify({ a: [$list], b: $value, c: { d: $str } }, null, $gap);\nprint(text, JSON.parse(text, (k, v) => typeof v == 'number' ? v + 1 : v).a);",
    "print(($num).toFixed($small), ($size).toString($small + 1), parseFloat($str), Math.max($list), Math.round($num), Math.hypot($int, $num));",
    "const b = BigInt($int) ** ${small}n - (1n << BigInt($size));\nprint(b, b / 7n, b % 1000n, BigInt.asIntN($size, b), BigInt.asUintN($small, b));",
    "const d = new Date(Date.UTC(1990 + $small, $small, $int, $small));\nd.setUTCMinutes($size, $int);\nd.setUTCDate($small);\nprint(d.toISOString(), d.getUTCDay(), Date.parse(d.toUTCString()));",
    "const m = new Map([$list].map(k => [k, { k }]));\nm.set($value, $str).delete($int);\nfor (const [k] of m) if (k % 2) m.delete(k);\nprint(m.size, m.has($int), [...m.keys()]);\nm.clear();",
    "const a = new Set([$list, $str]), b = new Set([$list]);\nprint([...a.$setop(b)], a.isSubsetOf(b), a.isDisjointFrom(b));",
    "const w = new WeakMap(), keys = [{}, [], Symbol($str)];\nkeys.forEach((k, i) => w.set(k, { i }));\nw.delete(keys.pop());\nprint(w.get(keys[1]).i, new WeakSet(keys).has(keys[0]), new WeakRef(keys).deref().length);",
    "const r = new FinalizationRegistry(print), token = {}, target = {};\nr.register(target, $str, token);\nprint(r.unregister({}), r.unregister(token));",
    "const o = Object.defineProperty({ a: 1 }, 'b', { get() { return $value; }, set(v) { print(v); }, enumerable: $flag });\nObject.$lock(o);\no.b = $int;\nprint(Object.entries(o), Reflect.set(o, 'a', $int), Reflect.set({}, 'c', 1, o), Object.isFrozen(o));",
    "const p = new Proxy({ one: $value, red: 2 }, { has: (t, k) => k == '$word', get: (t, k) => t[k] ?? $int, ownKeys: t => Reflect.ownKeys(t).reverse() });\np.$word = 3;\nprint('one' in p, p.two, Object.keys(p));",
    "print([$list].values().drop($small % 3).filter(x => x % 2).map(x => x + $int).take($small).toArray());",
    "const it = () => [$list].values();\nit().take(2).forEach(x => print(x));\nprint(it().find(x => x > $int), it().some(x => x < 0), it().every(x => x), it().flatMap(x => [x, 1]).reduce((a, b) => a + b));",
    "let n = $small;\nprint([...Iterator.concat([$list], Iterator.from({ next: () => ({ done: n-- == 0, value: n }) }))], Iterator.prototype[Symbol.toStringTag]);",
    "const t = $array.from([$list]);\nt[$small] = $num;\nprint(t.slice($step), t.subarray(1, $small), t.at($step), t.lastIndexOf(t[0]), t.with(0, $num), new $array(t).sort());",
    "const b = new ArrayBuffer(8 * $small, { maxByteLength: 128 }), t = new $array(b).fill($int);\nb.resize(8 * $small);\nprint(t.length, t.includes(0), new DataView(b).getInt16($small % 6, $flag), b.transfer($small).byteLength, b.detached);",
    "const t = BigInt64Array.of(${small}n, -${size}n);\nprint(new BigUint64Array(t), t.toReversed(), Object.isExtensible(Object.preventExtensions(t)));",
    "const s = new DisposableStack();\ns.defer(() => print($str));\ns.adopt([$list], a => print(a.length));\n{ using r = s.move(); print(s.disposed, r.disposed); }",
    "Promise.$combine([$value, Promise.resolve($int), new Promise((_, no) => no($str))]).then(v => print('ok', JSON.stringify(v)), e => print('no', e)).finally(() => print('settled'));",
    "async function* g() { for (const x of [$list]) yield await x; }\n(async () => { for await (const x of g()) { if (x > $size * 4) break; print(x); } print('done'); })();",
    "(async () => { for (await using r of [{ async [Symbol.asyncDispose]() { print($str); } }]) print(await $value); })();",
    "const o = { [Symbol.toPrimitive]: hint => hint == 'number' ? $int : $str };\nprint(+o, `${o}`, o + 1, o?.$word?.x, Symbol.for($str).description, encodeURIComponent($str));",
]  # fmt: skip


def number(r: Random) -> str:
    return r.choice(
        [str(r.randint(-20, 300)), f"{r.uniform(-50, 50):.2f}", "2 ** 53", "0x10", "1e3", "0.5"]
    )


def text(r: Random) -> str:
    words = r.choices(
        [*WORDS, "(a.b)", "\\n", "caf\\xe9", "\\u20ac"], k=r.choice([0, 1, 1, 2, 3, 5, 12])
    )
    return "'" + " ".join(words) + "'"


def expression(r: Random, depth: int = 3) -> str:
    if depth == 0 or r.random() < 0.2:
        return r.choice(["a", "b", "c", f"({number(r)})"])
    if r.random() < 0.1:
        return f"({r.choice(['-', '!', '~', 'typeof '])}{expression(r, depth - 1)})"
    return f"({expression(r, depth - 1)} {r.choice(OPERATORS)} {expression(r, depth - 1)})"


def one_of(*options: str) -> Callable[[Random], str]:
    return lambda r: r.choice(options)


HOLES: dict[str, Callable[[Random], object]] = {
    "int": lambda r: f"({r.randint(-20, 60)})",
    "small": lambda r: r.randint(1, 12),
    "size": lambda r: r.choice([r.randint(1, 20), r.randint(20, 80), r.randint(80, 300)]),
    "step": one_of("0", "1", "2", "7", "-1", "-2"),
    "num": lambda r: f"({number(r)})",
    "str": text,
    "word": one_of(*WORDS[:12]),
    "value": lambda r: r.choice([number(r), number(r), text(r), text(r), "null", "true"]),
    "flag": one_of("true", "false"),
    "list": lambda r: ", ".join(
        str(r.randint(-99, 999)) for _ in range(r.choice([1, 2, 4, 9, 25]))
    ),
    "expr": expression,
    "pattern": one_of(*map(repr, PATTERNS)),
    "flags": one_of("''", "'g'", "'gi'", "'y'", "'gu'", "'dm'", "'v'"),
    "unicode": one_of("''", "'u'", "'v'"),
    "replacement": one_of("'<$&>'", "'$1$1'", "''", "s => s.length"),
    "gap": one_of("0", "2", "'\\t'", "'--'"),
    "setop": one_of("union", "intersection", "difference", "symmetricDifference"),
    "lock": one_of("freeze", "seal", "preventExtensions", "keys"),
    "array": one_of(*(f"{name}Array" for name in ARRAYS)),
    "combine": one_of("all", "allSettled", "any", "race"),
}


def generate(r: Random) -> str:
    tests = r.sample(TESTS, r.randint(1, 4))
    script = "".join(f"try {{\n{test}\n}} catch (e) {{ print(e); }}\n" for test in tests)
    hole = re.compile(r"\$([a-z]+)|\$\{(small|size)\}")
    script = hole.sub(lambda found: str(HOLES[found[1] or found[2]](r)), script)
    if r.random() < 0.05:
        at = r.randrange(len(script))
        script = script[:at] + r.choice(["", " ) " + script[at:], "'" + script[at:]])
    return script


def definitions(path: Path) -> dict[str, re.Match[str]]:
    source = path.read_text(encoding="utf-8")
    return {found["function"] or found["variable"]: found for found in DEFINITION.finditer(source)}


def cut(path: Path) -> list[str]:
    """One script for each test function, with the top-level helpers that it mentions."""
    known = definitions(path.with_name("assert.js")) | definitions(path)
    mode = (
        "'use strict';\n"
        if re.search(r"^import ", path.read_text(encoding="utf-8"), re.MULTILINE)
        else ""
    )
    scripts = []
    for test in known:
        if not test.startswith("test") or not known[test]["code"].partition("(")[2].startswith(")"):
            continue
        needed = [test]
        for name in needed:
            words = dict.fromkeys(re.findall(r"\w+", known[name]["code"]))
            needed += [word for word in words if word in known and word not in needed]
        if not any(UNSUITABLE.search(known[name][0]) for name in needed):
            code = "\n".join(known[name]["code"] for name in reversed(needed))
            scripts.append(
                f"{mode}{code}\nPromise.resolve({test}()).then(() => print('passed'), print);\n"
            )
    return scripts


def main() -> None:
    out, count, seed = Path(sys.argv[1]), min(int(sys.argv[2]), LIMIT), sys.argv[3]
    out.mkdir(parents=True, exist_ok=True)
    scripts = [script for name in FILES for script in cut(Path("tests", f"test_{name}.js"))]
    for index in range(count):
        script = scripts[index] if index < len(scripts) else generate(Random(f"{seed}/{index}"))
        (out / f"{index:05}").write_text(script, encoding="utf-8")


if __name__ == "__main__":
    main()
