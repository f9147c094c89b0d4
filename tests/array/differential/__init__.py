"""Random programs, which must give the same bits fused and unfused, and NumPy's values.

| File | Job |
|---|---|
| `shapes`, `operations` | the sizes and the elementwise operations to choose from |
| `views`, `expressions`, `programs` | write a program as text, knowing only types and shapes |
| `runner`, `rounding` | run it three ways and compare |
| `shrinker` | cuts a program that fails down to a few lines |
| `campaign`, `__main__` | many seeds in several processes |
"""
