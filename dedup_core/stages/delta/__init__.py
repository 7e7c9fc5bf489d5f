"""Updates that resolve only the records which their changes can reach.

A *delta version* stands on a full one, its *base*. It holds a *working set*: every record that was changed since the
base, and every record that a chain of scored pairs or decisions ties to one of those. No other record's entity can
differ from the base's, so the usual stages run on the working set alone. A reader that needs whole tables has the
version *filled in* first.
"""
