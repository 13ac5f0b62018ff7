"""The compiled side of the engine. It works in fixed memory, without recursion.

`layout`, `workspace` and `store` say what the arrays hold, and `running` calls the jobs. A match
(`engine`) lists `seeds`, then either takes the `flat` shortcut or grows `hypotheses`, finds
`kernels` and does the greedy `merge`; `copies` has the last word. `mac` and `sage` build on it.
"""
