"""What the office demo's agents write: notes for the board, and artifacts."""

PLAN = """\
1. Stream the tokenizer
2. Turn bug reports into fixtures
3. Green on every Python
4. Tag 2.0.0-rc1"""

RULES = """\
Keep parse(text) working.
No new dependencies.
Every fix comes with a fixture."""

SWEEP = """\
Same seed and data for both runs.
Stop one if its loss passes 4."""

GUIDE = """\
# Upgrading to 2.0

The tokenizer now **streams**, so a file no longer has to fit in memory.

```python
with open("big.log") as file:
    for token in tokenize(file):
        print(token.kind, token.text)
```

| in 1.x | in 2.0 |
|---|---|
| `tokenize(text)` gives a list | `tokenize(chunks)` gives an iterator |
| `Lexer` | gone: use `tokenize` |

- `parse(text)` works as before.
- A token may span two chunks.
"""

DIFF = '''\
diff --git a/src/tokenizer.py b/src/tokenizer.py
--- a/src/tokenizer.py
+++ b/src/tokenizer.py
@@ -12,6 +12,8 @@ class Token(NamedTuple):
-def tokenize(text: str) -> list[Token]:
+def tokenize(chunks: Iterable[str]) -> Iterator[Token]:
     """Split source text into tokens."""
-    tokens = []
-    for match in PATTERN.finditer(text):
-        tokens.append(Token(match.lastgroup, match[0]))
-    return tokens
+    rest = ""
+    for chunk in chunks:
+        *whole, last = PATTERN.finditer(rest + chunk)
+        for match in whole:
+            yield Token(match.lastgroup, match[0])
+        rest = last[0]
@@ -40,2 +42,2 @@ class Parser:
 def parse(text: str) -> Tree:
-    return Parser(tokenize(text)).run()
+    return Parser(tokenize([text])).run()
'''

REMARK = "After the last chunk, this token is never yielded."
